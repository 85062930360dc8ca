"""The six metrics of fitted entries on their test rows."""

import time
from collections.abc import Iterable, Iterator
from typing import Any

import numpy as np
from sklearn.frozen import FrozenEstimator

from lsmm.classifiers.brknn import BRKNN
from lsmm.classifiers.mlknn import MLKNN
from lsmm.evaluation.metrics import evaluate
from lsmm.evaluation.scoring import scores_and_predictions
from lsmm.study.steps.store import Fold
from lsmm.study.steps.task import ALONE, Task
from lsmm.study.steps.training import Trained


def score(task: Task, estimator: Any, classifier: str, fold: Fold) -> dict[str, Any]:
    """The metrics, and what it cost to get from the fitted entry to them."""
    model, started = estimator, time.perf_counter()
    if classifier != ALONE:
        metric = None if estimator is None else FrozenEstimator(estimator)
        model = {"BR-KNN": BRKNN, "ML-KNN": MLKNN}[classifier](task.neighbors, metric=metric, n_jobs=task.threads)
        model.fit(fold.X_train, fold.Y_train)
    fitted = time.perf_counter()
    scores, predictions = scores_and_predictions(model, fold.X_test)
    return {
        "classifier": classifier,
        "fold": fold.name,
        "fit_seconds": fitted - started,
        "predict_seconds": time.perf_counter() - fitted,
        "skewness": float(model.skewness_.mean()) if isinstance(model, MLKNN) else None,
        "metrics": evaluate(fold.Y_test, scores, predictions),
    }


def score_folds(task: Task, folds: Iterable[Fold], trained: Iterator[dict[str, Trained]]) -> list[dict[str, Any]]:
    rows = []
    for fold in folds:
        untrained = dict.fromkeys(task.classifiers, Trained(None, {}, 0.0))
        for classifier, (estimator, settings, seconds) in (
            next(trained) if task.entry.estimator else untrained
        ).items():
            with task.working_on(fold):
                row = score(task, estimator, classifier, fold)
            steps = getattr(estimator, "n_iter_", None)
            row["fit_seconds"] += seconds
            row["settings"] = settings
            row["n_iter"] = None if steps is None else int(np.max(steps))
            row["stop_reason"] = getattr(estimator, "stop_reason_", "")
            row["objective_curve"] = [float(f"{value:.6g}") for value in getattr(estimator, "objective_curve_", [])]
            rows.append(row)
    return rows
