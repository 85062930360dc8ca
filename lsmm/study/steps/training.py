"""Fitting an entry on each fold, at the settings that the search chose."""

import time
from collections.abc import Iterable, Iterator
from typing import Any, NamedTuple

from lsmm.study.steps.store import Fold
from lsmm.study.steps.task import Task, cluster_argument


class Trained(NamedTuple):
    estimator: Any
    settings: dict[str, Any]
    seconds: float


def train_folds(
    task: Task, folds: Iterable[Fold], clusters: dict[str, Any], search: list[dict[str, Any]]
) -> Iterator[dict[str, Trained]]:
    """For each fold, what each classifier will use. Classifiers that chose alike share one fit."""
    chosen = dict.fromkeys(task.classifiers, 0) | {row["classifier"]: row["point"] for row in search if row["chosen"]}
    for fold in folds:
        fits = {}
        for point in dict.fromkeys(chosen.values()):
            with task.working_on(fold):
                estimator, started = task.estimator(task.points[point], fold), time.perf_counter()
                estimator.fit(fold.X_train, fold.Y_train, **cluster_argument(clusters, fold))
            fits[point] = Trained(estimator, task.points[point], time.perf_counter() - started)
        yield {classifier: fits[point] for classifier, point in chosen.items()}
