"""Scoring every point of a grid, and choosing one."""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

from sklearn.base import BaseEstimator

from lsmm._support.entries import resolve
from lsmm.evaluation.choice import Scored, is_near_tie, mean_ranks
from lsmm.evaluation.fold import Fold
from lsmm.evaluation.metrics import evaluate
from lsmm.evaluation.splits import derive_seed
from lsmm.study.records import PointRow, SearchRow
from lsmm.study.steps.task import Clusters, Task, cluster_argument


class _Candidate(NamedTuple):
    row: PointRow
    scored: Scored
    seconds: float


def _fit_points(
    task: Task, fold: Fold, clusters: Clusters, share_work: bool
) -> Iterator[tuple[int, BaseEstimator | None]]:
    if task.entry.path and share_work:
        estimator, extra = task.estimator(task.points[0], fold), cluster_argument(clusters, fold)
        yield from resolve(task.entry.path)(estimator, fold.X_train, fold.Y_train, task.points, **extra)
    else:
        yield from enumerate(task.fitted(point, fold, clusters) for point in task.points)


def _candidates(task: Task, stored: Fold, clusters: Clusters, share_work: bool) -> dict[str, list[_Candidate]]:
    """For each classifier, every point in the grid's order."""
    found: dict[tuple[str, int], _Candidate] = {}
    with task.working_on(stored) as fold:
        for position, fitted in _fit_points(task, fold, clusters, share_work):
            for classifier in task.classifiers:
                outcome = task.predict(fitted, classifier, fold)
                metrics = evaluate(fold.Y_test, outcome.scores, outcome.predictions)
                row = PointRow(classifier=classifier, fold=fold.name, settings=task.points[position], metrics=metrics)
                scored, seconds = (
                    Scored(outcome.scores, outcome.predictions),
                    outcome.fit_seconds + outcome.predict_seconds,
                )
                found[classifier, position] = _Candidate(row, scored, seconds)
    return {each: [found[each, position] for position in range(len(task.points))] for each in task.classifiers}


def score_grid(task: Task, folds: Iterable[Fold], clusters: Clusters) -> list[PointRow]:
    """Every point on every fold, each fitted apart."""
    by_fold = (_candidates(task, fold, clusters, share_work=False) for fold in folds)
    return [each.row for by_classifier in by_fold for candidates in by_classifier.values() for each in candidates]


def _judged(candidates: list[_Candidate], fold: Fold, seed: int) -> Iterator[SearchRow]:
    ranks = mean_ranks([each.row["metrics"] for each in candidates])
    best, *others = sorted(range(len(ranks)), key=ranks.__getitem__)
    close = bool(others) and is_near_tie(fold.Y_test, candidates[best].scored, candidates[others[0]].scored, seed)
    for position, each in enumerate(candidates):
        chosen = position == best
        yield SearchRow(
            **each.row,
            scoring_seconds=each.seconds,
            mean_rank=ranks[position],
            chosen=chosen,
            near_tie=chosen and close,
        )


def search(task: Task, folds: Iterable[Fold], clusters: Clusters) -> list[SearchRow]:
    """The grid on each hold-out. Each classifier chooses its lowest mean rank, the earliest point among equals."""
    rows: list[SearchRow] = []
    for fold in folds:
        for candidates in _candidates(task, fold, clusters, share_work=True).values():
            rows += _judged(candidates, fold, derive_seed(task.seed, task.dataset, fold.name))
    return rows
