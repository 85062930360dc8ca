"""The defaults in any unit of the features, beside fixed numbers and the Euclidean distance. Nothing here is timed."""

import numpy as np
from sklearn.base import BaseEstimator

from benchmarks.common import folds_of, show
from lsmm import LSMM, MLKNN, evaluate
from lsmm._support.arrays import Matrix
from lsmm.datasets.catalog import known_datasets
from lsmm.evaluation.fold import Fold, run_fold
from lsmm.registry import build_method

_UNITS = (0.001, 1000)
_FIXED = MLKNN(metric=LSMM(lambda1=10, lambda2=0.01, verbose=False))
_AUTO = MLKNN(metric=LSMM(verbose=False))
_LEARNERS = ("LSMM-CL", "LSMM-CL-N", "LM", "LJE", "COMMU", "LIMIC", "ILIA", "VoteLSMM")
_OTHERS = (*(f"ML-KNN-{name}" for name in _LEARNERS), "SoftKNN", "LIFT", "RELIAB", "WRAP", "HOMI")


def average_precision(classifier: BaseEstimator, fold: Fold, unit: float = 1) -> float:
    scaled = fold._replace(X_train=fold.X_train * unit, X_test=fold.X_test * unit)
    outcome = run_fold(classifier, scaled)
    return evaluate(fold.Y_test, outcome.scores, outcome.predictions)["average_precision"]


def range_over_units(classifier: BaseEstimator, fold: Fold, *known: float) -> float:
    return float(np.ptp([*known, *(average_precision(classifier, fold, unit) for unit in _UNITS)]))


def lsmm_on(name: str) -> Matrix:
    """Means over three folds under the Euclidean distance, fixed lambdas and "auto", and the last one's range."""
    folds = list(folds_of(name, "1-3"))
    scores = np.array([[average_precision(each, fold) for each in (MLKNN(), _FIXED, _AUTO)] for fold in folds])
    return np.append(scores.mean(axis=0), range_over_units(_AUTO, folds[0], scores[0, -1]))


def main() -> None:
    found = {name: lsmm_on(name) for name, entry in known_datasets().items() if entry.published}
    found["the nine sets"] = np.mean(list(found.values()), axis=0)
    for name, (euclidean, fixed, auto, moved) in found.items():
        detail = f"Euclidean {euclidean:.3f}, lambdas 10 and 0.01 {fixed:.3f}, range over units {moved:.4f}"
        show(f"ML-KNN with LSMM's defaults on {name}", auto, "avg. precision", detail)
    folds = [next(folds_of(name)) for name in ("emotions", "medical")]
    for method in _OTHERS:
        moved = max(range_over_units(build_method(method, 0), fold) for fold in folds)
        show(f"Range of {method} over units, on emotions or medical", moved, "avg. precision")
