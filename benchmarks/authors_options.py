"""Whether the options of the authors' code explain why three data sets fall short of the paper. Nothing is timed.

It changes one thing at a time in the reference run's BR-KNN-LSMM-CL, on its first two folds, and then all at once.
Full rank makes it slow: an hour or more.
"""

import pandas as pd

from benchmarks.authors_code import SHORT, Options, scores_with

VARIANTS = {
    "The reference run": Options(),
    "Their grid": Options(their_grid=True),
    "Random start": Options(random_start=True),
    "Random start and 200 plain steps": Options(random_start=True, plain_steps=True),
    "Full rank": Options(full_rank=True),
    "PCA on all rows": Options(pca_on_all_rows=True),
    "Rare labels dropped": Options(drop_rare_labels=True),
    "All of these": Options(True, True, True, True, True, True),
    "Trained on the hold-out too": Options(no_holdout=True),
    "Centring (not theirs)": Options(center=True),
}


def main() -> None:
    means = {
        (name, variant): pd.DataFrame(scores_with(name, "0-1", options)).mean()
        for name in SHORT
        for variant, options in VARIANTS.items()
    }
    print(pd.DataFrame(means).T.round(3).to_string())
