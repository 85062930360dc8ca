"""Whether the authors' optimiser, on features as large as 1e5, explains why birds beats the paper. Nothing is timed."""

from dataclasses import replace

import pandas as pd

from benchmarks.authors_code import Options, reference_folds, scores_with
from benchmarks.common import scores_under

_ALL_FOLDS = "0-9"


def main() -> None:
    means = {}
    for features, standardize in (("Raw", False), ("Standardised", True)):
        ours = Options(their_grid=True, standardize=standardize)
        theirs = replace(ours, random_start=True, plain_steps=True)
        euclidean = (scores_under(None, fold) for fold in reference_folds("birds", _ALL_FOLDS, ours))
        means[features, "Euclidean"] = pd.DataFrame(euclidean).mean()
        means[features, "Our optimiser"] = pd.DataFrame(scores_with("birds", _ALL_FOLDS, ours)).mean()
        means[features, "Their optimiser"] = pd.DataFrame(scores_with("birds", _ALL_FOLDS, theirs)).mean()
    print(pd.DataFrame(means).T.round(3).to_string())
