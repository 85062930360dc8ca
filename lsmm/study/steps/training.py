"""An entry's fit on each fold at the chosen settings, and the predictions that follow from it.

No metric is computed here, so that a new one refits nothing.
"""

import time
from collections.abc import Iterable, Iterator
from typing import NamedTuple

import numpy as np
from sklearn.base import BaseEstimator

from lsmm._support.validation import check_labels
from lsmm.evaluation.fold import Fold, Outcome
from lsmm.study.predictions import Predicted
from lsmm.study.records import FitRow, Point, SearchRow
from lsmm.study.steps.fitting import Task, Trial, by_point, chosen_point


class Trained(NamedTuple):
    """One fit on one fold, with the classifiers that chose its point."""

    point: Point
    classifiers: list[str]
    estimator: BaseEstimator | None
    seconds: float


def _trained(task: Task, point: Point, classifiers: list[str], fold: Fold) -> Trained:
    started = time.process_time()
    estimator = task.fitted(point, fold)
    seconds = time.process_time() - started
    if clustering := task.clustering(point, fold):
        seconds += clustering["seconds"]
    return Trained(point, classifiers, estimator, seconds)


def train_fold(task: Task, stored: Fold, search: list[SearchRow]) -> list[Trained]:
    """Classifiers that chose alike share a fit. Each is charged its whole time, with that of k-means."""
    trials = [Trial(each, chosen_point(task, search, each, stored), {}) for each in task.classifiers]
    with task.working_on(stored) as fold:
        return [
            _trained(task, trials[positions[0]].point, [trials[each].classifier for each in positions], fold)
            for positions in by_point(trials)
        ]


def _fit_row(trained: Trained, classifier: str, fold: Fold, outcome: Outcome) -> FitRow:
    steps = getattr(trained.estimator, "n_iter_", None)
    return FitRow(
        classifier=classifier,
        fold=fold.name,
        settings=trained.point,
        fit_seconds=trained.seconds + outcome.fit_seconds,
        predict_seconds=outcome.predict_seconds,
        n_iter=None if steps is None else int(np.max(steps)),
        stop_reason=getattr(trained.estimator, "stop_reason_", ""),
        objective_curve=[float(f"{value:.6g}") for value in getattr(trained.estimator, "objective_curve_", [])],
        skewness=float(outcome.model.skewness_.mean()) if classifier == "ML-KNN" else None,
    )


def _predict_fold(task: Task, stored: Fold, all_trained: list[Trained], fits: list[FitRow]) -> Iterator[Predicted]:
    with task.working_on(stored) as fold:
        for trained in all_trained:
            for classifier in trained.classifiers:
                outcome = task.predict(trained.estimator, classifier, fold)
                fits.append(_fit_row(trained, classifier, fold, outcome))
                yield Predicted(
                    task.dataset,
                    task.method(classifier),
                    int(fold.name),
                    fold.test_rows,
                    fold.labels,
                    fold.Y_test,
                    outcome.scores,
                    check_labels(outcome.predictions, "predictions"),
                )


def train_and_predict(
    task: Task, folds: Iterable[Fold], search: list[SearchRow], fits: list[FitRow]
) -> Iterator[Predicted]:
    """Each fold's predictions, straight after its fit. `fits` receives what each one cost."""
    for fold in folds:
        yield from _predict_fold(task, fold, train_fold(task, fold, search), fits)


def evaluate_folds(
    task: Task, folds: Iterable[Fold], metrics: Iterable[list[Trained]], fits: list[FitRow]
) -> Iterator[Predicted]:
    """The neighbour classifiers' predictions, under the metrics that `train_fold` gave for each fold.

    The Euclidean distance needs none. `fits` receives what each method cost in all.
    """
    if task.entry.estimator is None:
        yield from train_and_predict(task, folds, [], fits)
        return
    for fold, trained in zip(folds, metrics, strict=True):
        yield from _predict_fold(task, fold, trained, fits)
