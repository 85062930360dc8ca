"""One entry on one data set, as the search, the training and the sweeps all fit and apply it."""

import warnings
from collections.abc import Hashable, Iterable, Iterator
from contextlib import contextmanager
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy import sparse
from sklearn.base import BaseEstimator
from sklearn.utils import get_tags

from lsmm._support.arrays import Matrix
from lsmm._support.entries import NEIGHBOR_CLASSIFIERS, Entry, build, neighbor_classifier, resolve
from lsmm._support.validation import dense
from lsmm.evaluation.fold import Fold, Outcome, fit_arguments, run_fold
from lsmm.evaluation.splits import derive_seed
from lsmm.model.blank_rows import without_guesses
from lsmm.neighbors.search import SharedSearch
from lsmm.preparation.moments import label_frequencies
from lsmm.study.batches import searched_on
from lsmm.study.records import ALONE, HOLDOUT, Clustering, Point, SearchRow, TaskSpec


class Trial(NamedTuple):
    classifier: str
    point: Point  # of the entry
    vote: Point  # of the classifier on top


class Tried(NamedTuple):
    position: int  # of the trial
    fitted: BaseEstimator | None
    outcome: Outcome


class Scored(NamedTuple):
    """What a trial gave for a fold's test rows."""

    scores: Matrix
    predictions: NDArray[np.integer]
    collapsed: bool


class Task:
    """An entry as a job is told of it, with whatever k-means has found for it."""

    def __init__(self, spec: TaskSpec, threads: int, clusterings: Iterable[Clustering] = ()) -> None:
        self.entry = Entry(**spec["entry"])
        self.points = spec["points"]
        self.classifiers = spec["classifiers"]
        self.neighbors = spec["neighbors"]
        self.select_by = spec["select_by"]
        self.threshold = spec["threshold"]
        self.seed = spec["seed"]
        self.dataset = spec["dataset"]
        self.threads = threads
        self._clusterings = {(each["fold"], each["n_clusters"], each["seed"]): each for each in clusterings}

    def method(self, classifier: str) -> str:
        return next(name for name, on_top in self.entry.methods().items() if (on_top or ALONE) == classifier)

    def estimator(self, point: Point, fold: Fold) -> BaseEstimator | None:
        """Unfitted; None for the Euclidean distance."""
        estimator = build(self.entry, point, derive_seed(self.seed, self.dataset, fold.name))
        if estimator is not None and "n_jobs" in estimator.get_params():
            # Others' results can depend on their threads, and a study's must not.
            estimator.set_params(n_jobs=self.threads if str(self.entry.estimator).startswith("lsmm.") else 1)
        return estimator

    def clustering(self, point: Point, fold: Fold) -> Clustering | None:
        """The clusters that LSMM would find at that point, if they have been found already."""
        learner = self.estimator(point, fold) if self._clusterings else None
        if learner is None or learner.partition != "cluster":
            return None
        return self._clusterings.get((fold.name, learner.n_clusters, learner.random_state))

    def fit_arguments(self, point: Point, fold: Fold) -> dict[str, object]:
        arguments = fit_arguments(self.estimator(point, fold), fold)
        if clustering := self.clustering(point, fold):
            arguments["clusters"] = clustering["clusters"]
        return arguments

    def fitted(self, point: Point, fold: Fold) -> BaseEstimator | None:
        estimator = self.estimator(point, fold)
        if estimator is not None:
            estimator.fit(fold.X_train, fold.Y_train, **self.fit_arguments(point, fold))
        return estimator

    def on_top(self, classifier: str, vote: Point | None = None) -> BaseEstimator:
        """An unfitted neighbour classifier, whose settings `vote` may change."""
        return neighbor_classifier(classifier, None, self.neighbors).set_params(n_jobs=self.threads, **vote or {})

    def predict(self, fitted: BaseEstimator | None, classifier: str, fold: Fold, vote: Point | None = None) -> Outcome:
        """By the fitted entry, or by a neighbour classifier on top. A blank row scores the labels' frequencies."""
        if classifier == ALONE:
            outcome = run_fold(fitted, fold, fitted=True)
        else:
            outcome = run_fold(self.on_top(classifier, vote), fold, learner=fitted)
        if fold.blank_test is None:
            return outcome
        frequencies = label_frequencies(fold.Y_train, added=0)
        return outcome._replace(scores=without_guesses(outcome.scores, fold.blank_test, frequencies))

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


def _positions_of_equals(keys: Iterable[Hashable]) -> list[list[int]]:
    positions: dict[Hashable, list[int]] = {}
    for position, key in enumerate(keys):
        positions.setdefault(key, []).append(position)
    return list(positions.values())


def by_point(trials: list[Trial]) -> list[list[int]]:
    """The positions of the trials that one fit of the entry serves."""
    return _positions_of_equals(repr(sorted(trial.point.items())) for trial in trials)


def _fits(task: Task, points: list[Point], fold: Fold) -> Iterator[tuple[int, BaseEstimator | None]]:
    """Each point's position with its fit, in the order that shares most work."""
    if not task.entry.path:
        yield from enumerate(task.fitted(point, fold) for point in points)
        return
    fit_path = resolve(task.entry.path)
    # The points of one path are all given the same clusters.
    for positions in _positions_of_equals(id(task.clustering(point, fold)) for point in points):
        alike = [points[position] for position in positions]
        given = task.fit_arguments(alike[0], fold)
        for number, fitted in fit_path(task.estimator({}, fold), fold.X_train, fold.Y_train, alike, **given):
            yield positions[number], fitted


def each_outcome(task: Task, trials: list[Trial], stored: Fold) -> Iterator[Tried]:
    """Every trial on the fold, in the order that shares most work."""
    served = by_point(trials)
    with task.working_on(stored) as fold, warnings.catch_warnings():
        warnings.filterwarnings("ignore", ".*collapsed")  # a grid is meant to reach too far, and the tables say where
        for number, fitted in _fits(task, [trials[positions[0]].point for positions in served], fold):
            shared = SharedSearch(fitted)
            for position in served[number]:
                classifier, _, vote = trials[position]
                outcome = task.predict(shared if classifier in NEIGHBOR_CLASSIFIERS else fitted, classifier, fold, vote)
                yield Tried(position, fitted, outcome)


def chosen_point(task: Task, search: list[SearchRow], classifier: str, fold: Fold) -> Point:
    """From the fold's own search, or the shared one. Without a search there is only one point."""
    if not search:
        return task.points[0]
    searches = (searched_on(fold.name, nested=True), HOLDOUT)
    chosen = (row for row in search if row["chosen"] and row["classifier"] == classifier)
    return next(row["settings"] for row in chosen if row["fold"] in searches)
