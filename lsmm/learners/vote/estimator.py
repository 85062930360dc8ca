"""VoteLSMM, this project's learner: a metric that is trained on the loss of the neighbours' vote."""

import hashlib
from concurrent.futures import CancelledError
from copy import copy
from dataclasses import replace
from threading import Event
from typing import Annotated, Self, cast

import numpy as np
from scipy import sparse
from sklearn.base import BaseEstimator, TransformerMixin
from sklearn.utils import Tags, check_random_state
from sklearn.utils.validation import check_is_fitted

from lsmm._support.arrays import Features, Indices, Labels, Matrix, MatrixLike, Seed, Sparse
from lsmm._support.memory import require_memory
from lsmm._support.progress import progress_bar
from lsmm._support.stored import Steps, Stored, Width
from lsmm._support.threads import TaskMap, task_map, thread_count
from lsmm._support.validation import (
    check_choice,
    check_features,
    check_integer,
    check_training_data,
    dense,
    needing_labels,
    sparse_copy,
)
from lsmm.classifiers.ridge import heavy_tailed_kernel, solve_ridge
from lsmm.errors import InputError
from lsmm.learners.vote.blend import Rehearsal, choose_blend, held_out_parts, rehearse
from lsmm.learners.vote.training import Maps, VoteRecipe, mostly_filled, train_maps
from lsmm.neighbors.blend import LARGEST_WEIGHT, Blend, BlendedSpace, Points, hub_terms
from lsmm.neighbors.products import FloatRows, compacted
from lsmm.neighbors.soft_vote import N_VOTERS, sparse_labels
from lsmm.neighbors.spaces import Space
from lsmm.preparation.rows import Array
from lsmm.preparation.scaling import Scaling, ScalingTrial, fit_scaling, scaled_rows, working_form

_TRIAL_ROWS, _TRIAL_LABELS = 800, 100
_TRIAL_SHARPNESS, _TRIAL_RIDGE = 0.5, 0.2
# A small sample undervalues rare words. So on sparse rows, doing without idf or unit length must gain this much.
_HANDICAP = 1.01


class VoteLSMM(TransformerMixin, BaseEstimator):
    """A metric learner trained on the loss of the neighbours' vote. Use it as `metric` in SoftKNN, BRKNN or MLKNN.

    It takes raw features, dense or sparse, and needs no tuning. The squared distance to a training row is a weighted
    sum of three terms: the squared distance in a learned global embedding, the squared distance between the scaled
    rows, and a penalty on hubs. SoftKNN adds a fourth term from each label's local map, which moves either the
    label's positives or its negatives away from the query. The four weights are chosen on held-out training rows.

    Parameters
    ----------
    n_components : int
        The number of dimensions of the global embedding.
    use_local_maps : bool
        With False, only the global map is learned.
    n_epochs : int
        The number of passes over the rows. Small data sets get more, so that training has at least 120 steps.
    n_jobs : int, optional
        The number of threads, which does not affect the results. None uses as many as BLAS is allowed.
    verbose : bool or "auto"
        Whether to show a progress bar. "auto" shows it when a fit takes long.
    random_state : int, RandomState or None
        Seeds the initial maps, the batches and the choice of held-out rows.

    Attributes
    ----------
    blend_ : record
        The weights of the four terms, as the attributes `learned`, `plain`, `hub` and `local`.
    hubs_ : ndarray of float
        Each training row's hub term. It is at least 0, and is larger the nearer the row is to the other rows.
    n_iter_ : int
        The number of gradient steps in the fit on all rows.

    Examples
    --------
    >>> from sklearn.datasets import make_multilabel_classification
    >>> from lsmm import SoftKNN, VoteLSMM
    >>> X, Y = make_multilabel_classification(60, n_classes=3, random_state=0)
    >>> model = SoftKNN(metric=VoteLSMM(16)).fit(X[:50], Y[:50])
    >>> model.predict_proba(X[50:]).shape
    (10, 3)
    >>> model.metric_.transform(X[50:]).shape
    (10, 16)
    """

    n_features_in_: Width
    n_labels_: Annotated[int, Stored("labels")]
    scaling_: Annotated[Scaling, Stored()]
    columns_: Annotated[Indices, Stored("columns", below="features", ascending=True)]
    maps_: Annotated[Maps, Stored()]
    blend_: Annotated[Blend, Stored()]
    hubs_: Annotated[Matrix, Stored("rows", 0, LARGEST_WEIGHT)]
    fingerprint_: Annotated[str, Stored()]
    n_iter_: Steps

    # Tells SoftKNN that a sharpness of 1 is right.
    _scaled_for_votes = True

    def __init__(
        self,
        n_components: int = 128,
        *,
        use_local_maps: bool = True,
        n_epochs: int = 10,
        n_jobs: int | None = None,
        verbose: bool | str = "auto",
        random_state: Seed = 0,
    ) -> None:
        self.n_components = n_components
        self.use_local_maps = use_local_maps
        self.n_epochs = n_epochs
        self.n_jobs = n_jobs
        self.verbose = verbose
        self.random_state = random_state

    def __sklearn_tags__(self) -> Tags:
        return needing_labels(super().__sklearn_tags__())

    def fit(self, X: MatrixLike, y: MatrixLike) -> Self:
        """Learn the metric from X (rows x features) and y (rows x labels)."""
        self._check_settings()
        X, Y = check_training_data(self, X, y)
        if len(Y) < 2:
            raise InputError("VoteLSMM learns from the votes of other rows, but n_samples=1. Give it more rows.")
        recipe, n_threads = self._recipe(), thread_count(self.n_jobs)
        _require_memory(X, Y, recipe, n_threads)
        seed = check_random_state(self.random_state).randint(2**31)
        order, labels = np.random.default_rng(seed).permutation(len(Y)), sparse_labels(Y)
        X = working_form(X)
        # Hashed features leave most columns empty, and each column costs a row of the maps.
        self.columns_ = compacted(X, n_always=1)[1] if sparse.issparse(X) else np.arange(X.shape[1])
        with task_map(n_threads) as run:
            self.scaling_ = _choose_scaling(X, labels, order)
            rows = self._scaled(X)
            self.maps_, rehearsals = self._learn(rows, labels, held_out_parts(order), seed, run)
            self.blend_ = choose_blend(rehearsals)
            self.hubs_ = hub_terms(Points.of(self.maps_.embed(rows), rows), self.blend_, run)
        self.n_labels_, self.n_iter_, self.fingerprint_ = Y.shape[1], recipe.n_steps(len(Y)), _fingerprint(X)
        return self

    def transform(self, X: MatrixLike) -> Matrix:
        """Return the global embedding, rows x n_components. Each row has length 1."""
        check_is_fitted(self)
        return self.maps_.embed(self._scaled(check_features(self, X, fitting=False)))

    def spaces(self, X: Features, Y: Labels) -> list[Space]:
        """Return how the labels measure the distance to a classifier's training rows X, whose labels are Y."""
        check_is_fitted(self)
        if X.shape[1] != self.n_features_in_ or Y.shape[1] != self.n_labels_:
            raise InputError(
                f"The metric was fitted on {self.n_features_in_} features and {self.n_labels_} labels, "
                f"but these rows have {X.shape[1]} and {Y.shape[1]}. Refit it."
            )
        rows = self._place(X)
        as_in_fit = sparse_copy if self.scaling_.sparse else dense
        is_own = len(Y) == len(self.hubs_) and _fingerprint(as_in_fit(X)) == self.fingerprint_
        fitted = copy(self)  # the space outlives this call, and must not follow a later fit
        space = BlendedSpace(
            labels=range(self.n_labels_),
            embeddings=[lambda queries: fitted._place(queries).embedded],
            rows=rows,
            hubs=self.hubs_ if is_own else hub_terms(rows, self.blend_),
            blend=self.blend_,
            place=fitted._place,
            local_labels=self.maps_.local_labels,
            leanings=lambda queries: fitted.blend_.local * fitted.maps_.lean(fitted._scaled(queries)),
        )
        return [space]

    def _scaled(self, X: Features) -> FloatRows:
        rows = scaled_rows(X, self.scaling_).partly_centred()
        if len(self.columns_) == self.n_features_in_:
            return rows
        return rows[:, self.columns_]

    def _place(self, X: Features) -> Points:
        rows = self._scaled(X)
        return Points.of(self.maps_.embed(rows), rows)

    def _check_settings(self) -> None:
        check_integer("n_components", self.n_components, 1)
        check_integer("n_epochs", self.n_epochs, 1)
        check_choice("use_local_maps", self.use_local_maps, (True, False))
        check_choice("verbose", self.verbose, ("auto", True, False))

    def _recipe(self) -> VoteRecipe:
        most_local_maps = VoteRecipe.most_local_maps if self.use_local_maps else 0
        return VoteRecipe(rank=int(self.n_components), n_epochs=int(self.n_epochs), most_local_maps=most_local_maps)

    def _learn(
        self, rows: FloatRows, labels: sparse.csr_array, parts: list[Indices], seed: int, run: TaskMap
    ) -> tuple[Maps, list[Rehearsal]]:
        """The maps from all rows, and a rehearsal without each of the parts. They run side by side."""
        n, recipe, stopped = rows.shape[0], self._recipe(), Event()
        n_steps = recipe.n_steps(n) + sum(recipe.n_steps(n - len(part)) for part in parts)

        def advance() -> None:
            if stopped.is_set():
                raise CancelledError
            bar.update()

        def task(part: Indices | None) -> Maps | Rehearsal:
            if part is None:
                return train_maps(rows, labels, recipe, seed, advance)
            seen = np.setdiff1d(np.arange(n), part)
            seen_rows, seen_labels = rows[seen], labels[seen]
            maps = train_maps(seen_rows, seen_labels, recipe, seed, advance)
            return rehearse(maps, seen_rows, seen_labels, rows[part], labels[part])

        with progress_bar("Fitting VoteLSMM", n_steps, "step", self.verbose) as bar:
            try:
                maps, *rehearsals = run(task, [None, *parts])
            finally:
                stopped.set()  # or an interrupt would wait for the other threads' fits
        return cast(Maps, maps), cast(list[Rehearsal], rehearsals)


def _choose_scaling(X: FloatRows, labels: sparse.csr_array, order: Indices) -> Scaling:
    """The one under which kernel ridge best predicts the commonest labels of rows that are left out in turn."""
    trial = ScalingTrial(X, order[:_TRIAL_ROWS])
    commonest = np.argsort(-labels.sum(axis=0), kind="stable")[:_TRIAL_LABELS]
    targets = labels[trial.sample][:, commonest].toarray()
    targets -= targets.mean(axis=0)

    def error(distances: Array) -> float:
        solution = solve_ridge(heavy_tailed_kernel(distances, _TRIAL_SHARPNESS), targets, _TRIAL_RIDGE, len(targets))
        return float(np.square(solution.left_out - targets).sum())

    if not isinstance(X, sparse.csr_array):
        return fit_scaling(X, *trial.best(error))
    scaling = fit_scaling(X, *trial.best(error, _HANDICAP))
    # Sparse rows are to stay sparse, so only their mostly filled columns are centred.
    return replace(scaling, mean=np.where(mostly_filled(X), scaling.mean, 0))


def _fingerprint(X: FloatRows) -> str:
    parts = (X.indptr.astype("<i8"), X.indices.astype("<i8"), X.data) if isinstance(X, sparse.csr_array) else (X,)
    digest = hashlib.sha256()
    for part in parts:
        digest.update(part.data)
    return digest.hexdigest()


def _require_memory(X: Features, Y: Labels, recipe: VoteRecipe, n_threads: int) -> None:
    (n, d), n_labels = X.shape, Y.shape[1]
    n_values, n_used = (X.nnz, min(d, X.nnz + 1)) if isinstance(X, Sparse) else (X.size, d)
    map_entries = n_used * (recipe.rank + recipe.n_local_maps(n_used, n_labels))
    parts = held_out_parts(np.arange(n))
    n_queries = sum(map(len, parts))
    # All in bytes. One fit holds its maps in both precisions, its rows, their embeddings and a block of distances.
    one_fit = 16 * map_entries + 24 * n_values + n * (24 * recipe.rank + 2048)
    scalings = 40 * n_values + 120 * d
    rehearsals = n_queries * (20 * n_labels + 40 * N_VOTERS * (1 + np.count_nonzero(Y) / n))
    require_memory(
        min(n_threads, 1 + len(parts)) * one_fit + scalings + rehearsals,
        f"Fitting VoteLSMM on {n:,} rows, {d:,} features and {n_labels:,} labels",
        "Lower `n_components` or `n_jobs`, or use fewer rows or features.",
    )
