"""Raw features and splits for AutoLSMM's benchmarks."""

from typing import Any, NamedTuple

from benchmarks.common import data_files
from lsmm import load_dataset
from lsmm._support.validation import dense
from lsmm.datasets.catalog import known_datasets
from lsmm.evaluation.splits import assign_folds

NINE = [name for name, row in known_datasets().items() if row.published]
# The seed of no study, and none that the procedure was designed on.
_SEED = 2000


class Split(NamedTuple):
    X: Any
    Y: Any
    X_test: Any
    Y_test: Any


def raw_splits(name: str) -> list[Split]:
    """Five folds of one of the paper's sets, or the first two of them if it has over 3,000 rows."""
    data = load_dataset(data_files(name))
    X, Y = dense(data.X), data.Y[:, data.Y.any(axis=0)]
    folds = assign_folds(Y, 5, seed=_SEED)
    tests = [folds == fold for fold in range(2 if len(Y) > 3000 else 5)]
    return [Split(X[~test], Y[~test], X[test], Y[test]) for test in tests]
