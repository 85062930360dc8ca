"""One entry on one data set: the search, the folds' predictions, and the sweeps."""

import time
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from typing import NamedTuple

import numpy as np
from scipy import sparse
from sklearn.base import BaseEstimator
from sklearn.utils import get_tags

from lsmm._support.entries import NEIGHBOR_CLASSIFIERS, Entry, build, neighbor_classifier, resolve
from lsmm._support.validation import check_labels, dense
from lsmm.evaluation.choice import Scored, is_near_tie, mean_ranks
from lsmm.evaluation.fold import Fold, Outcome, fit_arguments, run_fold
from lsmm.evaluation.metric_names import BUILT_IN
from lsmm.evaluation.metrics import evaluate
from lsmm.evaluation.splits import derive_seed
from lsmm.neighbors.search import SharedSearch
from lsmm.study.batches import searched_on
from lsmm.study.predictions import Predicted
from lsmm.study.records import (
    ALONE,
    HOLDOUT,
    TRAINING_ROWS,
    WHOLE_GRID,
    FitRow,
    Point,
    SearchRow,
    Setting,
    SweepRow,
    SweepSpec,
    TaskSpec,
    target_of,
)


class _Trial(NamedTuple):
    classifier: str
    point: Point  # of the entry
    vote: Point  # of the classifier on top


class Task:
    """An entry as a job is told of it."""

    def __init__(self, spec: TaskSpec, threads: int) -> None:
        self.entry = Entry(**spec["entry"])
        self.points, self.classifiers, self.neighbors = spec["points"], spec["classifiers"], spec["neighbors"]
        self.seed, self.dataset, self.threads = spec["seed"], spec["dataset"], threads

    def method(self, classifier: str) -> str:
        return next(name for name, on_top in self.entry.methods().items() if (on_top or ALONE) == classifier)

    def estimator(self, point: Point, fold: Fold) -> BaseEstimator | None:
        """Unfitted; None for the Euclidean distance."""
        estimator = build(self.entry, point, derive_seed(self.seed, self.dataset, fold.name))
        if estimator is not None and "n_jobs" in estimator.get_params():
            # Others' results can depend on their threads, and a study's must not.
            estimator.set_params(n_jobs=self.threads if str(self.entry.estimator).startswith("lsmm.") else 1)
        return estimator

    def fitted(self, point: Point, fold: Fold) -> BaseEstimator | None:
        estimator = self.estimator(point, fold)
        if estimator is not None:
            estimator.fit(fold.X_train, fold.Y_train, **fit_arguments(estimator, fold))
        return estimator

    def predict(self, fitted: BaseEstimator | None, classifier: str, fold: Fold, vote: Point | None = None) -> Outcome:
        """By the fitted entry, or by a neighbour classifier on top of it, whose settings `vote` may change."""
        if classifier == ALONE:
            return run_fold(fitted, fold, fitted=True)
        on_top = neighbor_classifier(classifier, None, self.neighbors).set_params(n_jobs=self.threads, **vote or {})
        return run_fold(on_top, fold, learner=fitted)

    @contextmanager
    def working_on(self, fold: Fold) -> Iterator[Fold]:
        """Gives the fold in a form that the entry accepts, and says in any error what was being done."""
        try:
            estimator = self.estimator(self.points[0], fold)
            takes_sparse = hasattr(estimator, "__sklearn_tags__") and get_tags(estimator).input_tags.sparse
            if sparse.issparse(fold.X_train) and not takes_sparse:
                fold = fold._replace(X_train=dense(fold.X_train), X_test=dense(fold.X_test))
            yield fold
        except Exception as error:
            error.add_note(f"{self.entry.name} on {self.dataset}, fold {fold.name}:")
            raise


def _by_point(trials: list[_Trial]) -> list[list[int]]:
    """The positions of the trials that one fit of the entry serves."""
    positions: dict[str, list[int]] = {}
    for position, trial in enumerate(trials):
        positions.setdefault(repr(sorted(trial.point.items())), []).append(position)
    return list(positions.values())


def _fits(task: Task, points: list[Point], fold: Fold) -> Iterator[tuple[int, BaseEstimator | None]]:
    """Each point's position with its fit, in the order that shares most work."""
    if task.entry.path:
        unfitted = task.estimator({}, fold)
        return resolve(task.entry.path)(unfitted, fold.X_train, fold.Y_train, points, **fit_arguments(unfitted, fold))
    return enumerate(task.fitted(point, fold) for point in points)


def _try(task: Task, trials: list[_Trial], stored: Fold) -> list[Scored]:
    """Each trial's scores for the fold's test rows."""
    served, found = _by_point(trials), {}
    with task.working_on(stored) as fold:
        for number, fitted in _fits(task, [trials[positions[0]].point for positions in served], fold):
            shared = SharedSearch(fitted)
            for position in served[number]:
                classifier, _, vote = trials[position]
                outcome = task.predict(shared if classifier in NEIGHBOR_CLASSIFIERS else fitted, classifier, fold, vote)
                found[position] = Scored(outcome.scores, outcome.predictions)
    return [found[position] for position in range(len(trials))]


def _judged(task: Task, classifier: str, candidates: list[Scored], fold: Fold) -> Iterator[SearchRow]:
    metrics = [evaluate(fold.Y_test, *scored) for scored in candidates]
    ranks, seed = mean_ranks(metrics), derive_seed(task.seed, task.dataset, fold.name)
    best, *others = sorted(range(len(ranks)), key=ranks.__getitem__)
    close = bool(others) and is_near_tie(fold.Y_test, candidates[best], candidates[others[0]], seed)
    for position, point in enumerate(task.points):
        yield SearchRow(
            classifier=classifier,
            fold=fold.name,
            settings=point,
            metrics=metrics[position],
            mean_rank=ranks[position],
            chosen=position == best,
            near_tie=position == best and close,
        )


def search(task: Task, folds: Iterable[Fold]) -> list[SearchRow]:
    """The grid on each hold-out. Each classifier chooses its lowest mean rank, the earliest point among equals."""
    trials = [_Trial(classifier, point, {}) for point in task.points for classifier in task.classifiers]
    rows: list[SearchRow] = []
    for fold in folds:
        scored = _try(task, trials, fold)
        for number, classifier in enumerate(task.classifiers):
            rows += _judged(task, classifier, scored[number :: len(task.classifiers)], fold)
    return rows


def _chosen(task: Task, search: list[SearchRow], classifier: str, fold: Fold) -> Point:
    """From the fold's own search, or the shared one. Without a search there is only one point."""
    if not search:
        return task.points[0]
    searches = (searched_on(fold.name, nested=True), HOLDOUT)
    chosen = (row for row in search if row["chosen"] and row["classifier"] == classifier)
    return next(row["settings"] for row in chosen if row["fold"] in searches)


def _fit_row(trial: _Trial, fold: Fold, fitted: BaseEstimator | None, seconds: float, outcome: Outcome) -> FitRow:
    steps = getattr(fitted, "n_iter_", None)
    return FitRow(
        classifier=trial.classifier,
        fold=fold.name,
        settings=trial.point,
        fit_seconds=seconds + outcome.fit_seconds,
        predict_seconds=outcome.predict_seconds,
        n_iter=None if steps is None else int(np.max(steps)),
        stop_reason=getattr(fitted, "stop_reason_", ""),
        objective_curve=[float(f"{value:.6g}") for value in getattr(fitted, "objective_curve_", [])],
        skewness=float(outcome.model.skewness_.mean()) if trial.classifier == "ML-KNN" else None,
    )


def _train_fold(task: Task, trials: list[_Trial], fold: Fold) -> Iterator[tuple[FitRow, Outcome]]:
    """Classifiers that chose alike share a fit. Nothing else is shared, so that each time is that of its method."""
    for positions in _by_point(trials):
        started = time.process_time()
        fitted = task.fitted(trials[positions[0]].point, fold)
        seconds = time.process_time() - started
        for trial in (trials[position] for position in positions):
            outcome = task.predict(fitted, trial.classifier, fold)
            yield _fit_row(trial, fold, fitted, seconds, outcome), outcome


def train_folds(task: Task, folds: Iterable[Fold], search: list[SearchRow], fits: list[FitRow]) -> Iterator[Predicted]:
    """What each classifier predicts on each fold, at the settings that it chose. `fits` receives what each one cost.

    No metric is computed here, so that a new one refits nothing.
    """
    for stored in folds:
        trials = [_Trial(each, _chosen(task, search, each, stored), {}) for each in task.classifiers]
        with task.working_on(stored) as fold:
            for row, outcome in _train_fold(task, trials, fold):
                fits.append(row)
                yield Predicted(
                    task.dataset,
                    task.method(row["classifier"]),
                    int(fold.name),
                    fold.test_rows,
                    fold.labels,
                    fold.Y_test,
                    outcome.scores,
                    check_labels(outcome.predictions, "predictions"),
                )


def _moved(task: Task, sweep: SweepSpec, value: Setting, search: list[SearchRow], fold: Fold) -> _Trial:
    """The search's choice, with the swept setting at that value."""
    classifier = sweep["classifier"]
    if sweep["setting"] == WHOLE_GRID and isinstance(value, dict):
        return _Trial(classifier, value, {})
    chosen = _chosen(task, search, classifier, fold)
    if sweep["setting"] == TRAINING_ROWS:
        return _Trial(classifier, chosen, {})
    estimator = task.estimator(chosen, fold)
    parameter, of_vote = target_of(sweep, {} if estimator is None else estimator.get_params())
    moved = {parameter: value}
    return _Trial(classifier, chosen, moved) if of_vote else _Trial(classifier, chosen | moved, {})


def _sweep_fold(
    task: Task, moves: list[tuple[SweepSpec, Setting]], search: list[SearchRow], fold: Fold
) -> list[SweepRow]:
    trials = [_moved(task, sweep, value, search, fold) for sweep, value in moves]
    return [
        SweepRow(
            classifier=trial.classifier,
            fold=fold.name,
            settings=trial.point,
            metrics=evaluate(fold.Y_test, scored.scores, scored.predictions, BUILT_IN),
            setting=sweep["setting"],
            value=value,
        )
        for (sweep, value), trial, scored in zip(moves, trials, _try(task, trials, fold), strict=True)
    ]


def sweep_folds(
    task: Task, sweeps: list[SweepSpec], folds: Iterable[Fold], subsets: Iterable[Fold], search: list[SearchRow]
) -> list[SweepRow]:
    """Scores on every fold as one setting moves. They feed no choice. `subsets` are folds with fewer training rows."""
    moves = [(sweep, value) for sweep in sweeps for value in sweep["values"]]
    of_settings = [(sweep, value) for sweep, value in moves if sweep["setting"] != TRAINING_ROWS]
    of_rows = [(sweep, value) for sweep, value in moves if sweep["setting"] == TRAINING_ROWS]
    rows = [row for fold in folds for row in _sweep_fold(task, of_settings, search, fold)]
    for fold in subsets:
        rows += _sweep_fold(task, [(sweep, size) for sweep, size in of_rows if size == len(fold.Y_train)], search, fold)
    return rows
