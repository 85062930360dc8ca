"""Fitting an entry on each fold, at the settings that the search chose."""

import time
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from sklearn.base import BaseEstimator

from lsmm.evaluation.fold import Fold
from lsmm.study.batches import searched_on
from lsmm.study.records import HOLDOUT, Point, SearchRow
from lsmm.study.steps.task import Clusters, Task


class Trained(NamedTuple):
    estimator: BaseEstimator | None
    settings: Point
    seconds: float


def chosen_point(task: Task, search: list[SearchRow], classifier: str, fold: Fold) -> Point:
    """From the fold's own search, or the shared one. Without a search there is only one point."""
    if not search:
        return task.points[0]
    searches = (searched_on(fold.name, nested=True), HOLDOUT)
    chosen = (row for row in search if row["chosen"] and row["classifier"] == classifier)
    return next(row["settings"] for row in chosen if row["fold"] in searches)


def train_folds(
    task: Task, folds: Iterable[Fold], clusters: Clusters, search: list[SearchRow]
) -> Iterator[dict[str, Trained]]:
    """For each fold, what each classifier will use. Classifiers that chose alike share one fit."""
    for stored in folds:
        points = {classifier: chosen_point(task, search, classifier, stored) for classifier in task.classifiers}
        fits: dict[str, Trained] = {}
        with task.working_on(stored) as fold:
            for key, point in {repr(point): point for point in points.values()}.items():
                task.estimator(point, fold)  # so that importing its module is not timed
                started = time.process_time()
                fits[key] = Trained(task.fitted(point, fold, clusters), point, time.process_time() - started)
        yield {classifier: fits[repr(point)] for classifier, point in points.items()}
