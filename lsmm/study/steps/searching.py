"""Scoring every point of a grid, and choosing one."""

from collections.abc import Iterable, Iterator
from typing import Any

from lsmm._support.entries import resolve
from lsmm.evaluation.choice import mean_ranks
from lsmm.study.steps.scoring import score
from lsmm.study.steps.store import Fold
from lsmm.study.steps.task import Task, cluster_argument


def _fit_points(task: Task, fold: Fold, extra: dict[str, Any], share_work: bool) -> Iterator[tuple[int, Any]]:
    if task.entry.path and share_work:
        estimator = task.estimator(task.points[0], fold)
        yield from resolve(task.entry.path)(estimator, fold.X_train, fold.Y_train, task.points, **extra)
        return
    for position, point in enumerate(task.points):
        estimator = task.estimator(point, fold)
        estimator.fit(fold.X_train, fold.Y_train, **extra)
        yield position, estimator


def score_grid(
    task: Task, folds: Iterable[Fold], clusters: dict[str, Any], share_work: bool = True
) -> list[dict[str, Any]]:
    rows = []
    for fold in folds:
        with task.working_on(fold):
            scored = [
                {"point": point, "settings": task.points[point], **score(task, estimator, classifier, fold)}
                for point, estimator in _fit_points(task, fold, cluster_argument(clusters, fold), share_work)
                for classifier in task.classifiers
            ]
        rows += sorted(scored, key=lambda row: row["point"])
    return rows


def search(task: Task, folds: Iterable[Fold], clusters: dict[str, Any]) -> list[dict[str, Any]]:
    """The grid on the hold-out. Each classifier chooses its lowest mean rank, the earliest point among equals."""
    rows = score_grid(task, folds, clusters)
    for classifier in task.classifiers:
        own = [row for row in rows if row["classifier"] == classifier]
        ranks = mean_ranks([row["metrics"] for row in own])
        for position, row in enumerate(own):
            row.update(mean_rank=ranks[position], chosen=position == ranks.index(min(ranks)))
    return rows
