"""Whether the authors' optimiser, on features as large as 1e5, explains why birds beats the paper. Nothing is timed.

It fits BR-KNN-LSMM-CL on the reference run's ten folds, at the lambdas chosen on the authors' grid. Standardised
features are the control: if their scale is what hinders an optimiser, it should do well on those.
"""

from dataclasses import replace

import pandas as pd

from benchmarks.authors_code import Options, reference_folds, scores_with
from benchmarks.common import scores_under

_ALL_FOLDS = "0-9"
OPTIMISERS = {
    "Ours": Options(their_grid=True),
    "The authors'": Options(their_grid=True, random_start=True, plain_steps=True),
}


def main() -> None:
    means = {}
    for features, standardize in (("Raw", False), ("Standardised", True)):
        folds = reference_folds("birds", _ALL_FOLDS, Options(standardize=standardize))
        means[features, "None (Euclidean)"] = pd.DataFrame(scores_under(None, fold) for fold in folds).mean()
        for name, options in OPTIMISERS.items():
            scores = scores_with("birds", _ALL_FOLDS, replace(options, standardize=standardize))
            means[features, name] = pd.DataFrame(scores).mean()
    print(pd.DataFrame(means).T.rename_axis(["features", "optimiser"]).round(3).to_string())
