"""An entry's fit on each fold at the chosen settings, and the predictions that follow from it.

No metric is computed here, so that a new one refits nothing.
"""

import time
from collections.abc import Iterable, Iterator
from typing import NamedTuple

import numpy as np
from sklearn.base import BaseEstimator

from lsmm.evaluation.fold import Fold, Outcome
from lsmm.study.predictions import Predicted
from lsmm.study.records import FitRow, Point, SearchRow
from lsmm.study.steps.deciding import Cut, cut_finder, decisions
from lsmm.study.steps.fitting import Task, Trial, by_point, chosen_point


class Trained(NamedTuple):
    """One fit on one fold."""

    point: Point
    estimator: BaseEstimator | None
    seconds: float
    # The classifiers that chose that point, each with its cut under the study's `threshold`, if there is one.
    cuts: dict[str, Cut | None]


def _fits(task: Task, trials: list[Trial], fold: Fold) -> Iterator[Trained]:
    find_cut = cut_finder(task, trials, fold)
    for positions in by_point(trials):
        point = trials[positions[0]].point
        started = time.process_time()
        estimator = task.fitted(point, fold)
        seconds = time.process_time() - started
        if clustering := task.clustering(point, fold):
            seconds += clustering["seconds"]
        cuts = {trials[position].classifier: find_cut(position, estimator) for position in positions}
        yield Trained(point, estimator, seconds, cuts)


def train_fold(task: Task, stored: Fold, search: list[SearchRow]) -> list[Trained]:
    """Classifiers that chose alike share a fit. Each is charged its whole time, with that of k-means."""
    trials = [Trial(each, chosen_point(task, search, each, stored), {}) for each in task.classifiers]
    with task.working_on(stored) as fold:
        return list(_fits(task, trials, fold))


def _fit_row(trained: Trained, classifier: str, fold: Fold, outcome: Outcome) -> FitRow:
    steps = getattr(trained.estimator, "n_iter_", None)
    cut = trained.cuts[classifier]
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
        refusal=cut.refusal if cut else "",
    )


def _predict_fold(task: Task, stored: Fold, all_trained: list[Trained], fits: list[FitRow]) -> Iterator[Predicted]:
    with task.working_on(stored) as fold:
        for trained in all_trained:
            for classifier, cut in trained.cuts.items():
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
                    decisions(outcome.scores, outcome.predictions, cut, fold),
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
