"""What multi-label classifiers share, and what the nearest-neighbour ones share on top of that."""

from collections.abc import Iterator, Sequence
from itertools import repeat
from typing import Annotated, Any, ClassVar, NamedTuple, Self
from weakref import WeakKeyDictionary

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy import sparse
from sklearn.base import BaseEstimator, ClassifierMixin, clone
from sklearn.frozen import FrozenEstimator
from sklearn.utils import Tags
from sklearn.utils.validation import check_is_fitted

from lsmm._support.arrays import Features, Indices, Labels, Matrix, MatrixLike
from lsmm._support.stored import Sizes, Stored, Width, require
from lsmm._support.threads import blocks, serial_blas, thread_count
from lsmm._support.validation import check_features, check_integer, check_labels, check_training_data, dense
from lsmm.classifiers.explanation import Explanation, chosen_labels
from lsmm.errors import InputError
from lsmm.evaluation.groups import group_numbers, join_copies
from lsmm.evaluation.held_out import HeldOut, cross_validated
from lsmm.evaluation.metrics import in_order_of
from lsmm.neighbors.index import Neighbors
from lsmm.neighbors.search import SearchingSpace, nearest_in_spaces
from lsmm.neighbors.spaces import Learner, Space, spaces_of

# Queries held at once. Each block embeds the training rows anew, so it should not be small.
_QUERIES_PER_BLOCK = 8192
# Spaces that hold their embedded rows are kept beside their classifier, so that they are not copied or pickled with it.
_KEPT_SPACES: WeakKeyDictionary[BaseEstimator, list[Space]] = WeakKeyDictionary()


class Voters(NamedTuple):
    """Under one label: queries x neighbours, the nearest first."""

    rows: Indices
    squared_distances: Matrix
    shares: Matrix


class MultiLabelClassifier(ClassifierMixin, BaseEstimator):
    """Y and every prediction are rows x labels; predictions are 0/1 however Y was coded."""

    # Whether its scores can be taken for the chances of the labels, and whether its fit leaves held-out scores.
    calibrated: ClassVar[bool] = False
    holds_out_in_fit: ClassVar[bool] = False

    n_features_in_: Width
    classes_: Annotated[Indices, Stored("labels 2", 0, 1)]

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = tags.target_tags.multi_output = tags.classifier_tags.multi_label = True
        tags.target_tags.single_output = tags.classifier_tags.multi_class = False
        return tags

    def score(self, X: MatrixLike, y: MatrixLike, sample_weight: ArrayLike | None = None) -> float:
        """Return the subset accuracy: the share of rows with every known label right.

        `y` is coded as for `fit`. If both were DataFrames, their columns are matched by name.
        """
        Y = check_labels(in_order_of(getattr(self, "label_names_in_", []), y, "y"), "y", allow_unknown=True)
        predictions, unknown = self.predict(X), np.isnan(Y)
        if predictions.shape != Y.shape:
            raise InputError(f"y has the shape {Y.shape}, but the predictions for X have {predictions.shape}.")
        weights = ~unknown.all(axis=1) * (1 if sample_weight is None else np.asarray(sample_weight))
        return float(np.average(((predictions == Y) | unknown).all(axis=1), weights=weights))

    def _checked(self, X: MatrixLike, Y: MatrixLike) -> tuple[Features, Labels]:
        self.__dict__.pop("label_names_in_", None)
        if hasattr(Y, "columns") and all(isinstance(name, str) for name in Y.columns):
            self.label_names_in_ = list(Y.columns)
        X, Y = check_training_data(self, X, Y)
        # One row per label: scikit-learn's scorers would take arange(2) for a single binary target.
        self.classes_ = np.tile([0, 1], (Y.shape[1], 1))
        return X, Y


class NeighborClassifier(MultiLabelClassifier):
    n_neighbors: int
    metric: Learner | None
    n_jobs: int | None
    X_train_: Annotated[Features, Stored("rows features")]
    Y_train_: Annotated[Labels, Stored("rows labels", 0, 1)]
    metric_: Annotated[BaseEstimator | None, Stored()]
    groups_: Annotated[Indices | None, Stored("rows", below="rows")]
    # Rows needed beyond k.
    _spare_rows = 0

    def fit(self, X: MatrixLike, y: MatrixLike, groups: ArrayLike | None = None) -> Self:
        """Fit a copy of `metric`, if any, and store the rows. To reuse a fitted metric, wrap it in FrozenEstimator.

        `groups` names each row's group, such as its author. `held_out_scores` holds a group out as a whole.
        """
        self._check_settings()
        X, Y = self._checked(X, y)
        if len(Y) < (needed := self._rows_needed()):
            raise InputError(
                f"n_neighbors={self.n_neighbors} needs at least {needed} training rows, but n_samples={len(Y)}. "
                "Lower `n_neighbors` or give more rows."
            )
        _KEPT_SPACES.pop(self, None)
        self.groups_ = None if groups is None else group_numbers(groups, len(Y))
        self.metric_ = None if self.metric is None else clone(self.metric)
        if self.metric_ is not None:
            self.metric_.fit(X, Y)
        # A copy, so that a later change to the caller's array cannot change the model.
        self.X_train_ = X.copy() if sparse.issparse(X) else np.array(X, np.float64, order="C")
        self.Y_train_ = Y
        self._fit_votes()
        return self

    def predict_proba(self, X: MatrixLike) -> Matrix:
        """Return the scores, from 0 to 1, rows x labels."""
        X = self._queries(X)
        scores = np.empty((X.shape[0], len(self.classes_)))
        for block, space, found in self._search(X):
            scores[block, space.labels] = self._scores(space, found)
        return scores

    def predict(self, X: MatrixLike) -> NDArray[np.int64]:
        """Return the predicted labels as 0/1, rows x labels."""
        return self._decide(self.predict_proba(X)).astype(np.int64)

    def explain(self, X: MatrixLike, n_neighbors: int = 10, *, labels: Sequence[int] | None = None) -> Explanation:
        """Return the training rows behind each score.

        The weights of all the neighbours add up to 1. Those of the neighbours with the label add up to its vote.

        Parameters
        ----------
        X : array, DataFrame or sparse matrix
            The rows to explain.
        n_neighbors : int
            How many training rows to return per label, up to the number that vote.
        labels : list of int, optional
            The columns of Y to explain. By default, all of them.

        Returns
        -------
        Explanation
            The arrays `rows`, `has_label`, `distances` and `weights`, each queries x labels x neighbours.
        """
        check_integer("n_neighbors", n_neighbors, 1)
        X = self._queries(X)
        chosen = chosen_labels(labels, len(self.classes_))
        shape = X.shape[0], len(chosen), min(n_neighbors, self._n_voters())
        rows, distances, weights = np.empty(shape, np.intp), np.empty(shape), np.empty(shape)
        for block, space, found in self._search(X, chosen):
            places = np.flatnonzero(np.isin(chosen, space.labels))
            for place, voters in zip(places, self._voters(space, found, X[block], chosen[places]), strict=True):
                rows[block, place], squares, weights[block, place] = (each[:, :n_neighbors] for each in voters)
                distances[block, place] = np.sqrt(squares)
        return Explanation(rows, self.Y_train_[rows, chosen[:, None]], distances, weights)

    def held_out_scores(self, all_rows: bool = False) -> HeldOut:
        """Return the scores of training rows as if they were new, by five-fold cross-validation.

        The rows of a group, and copies of a row, are held out together. A frozen metric cannot be fitted without
        them, so it raises InputError.

        Parameters
        ----------
        all_rows : bool
            Whether to score every row. By default, scoring stops after the fold that reaches 4,000 rows.

        Returns
        -------
        HeldOut
            The indices of the scored training rows as `rows`, and their `scores`.
        """
        check_is_fitted(self)
        if any(isinstance(each, FrozenEstimator) for each in self.get_params().values()):
            raise InputError(
                "A frozen metric may have seen the training rows' labels, so their held-out scores would be too good. "
                "Fit the classifier with a metric that is not frozen, or set `threshold` to a number."
            )
        X, Y = self.X_train_, self.Y_train_

        def score(new: NDArray[np.bool_]) -> Matrix:
            return clone(self).fit(X[~new], Y[~new]).predict_proba(X[new])

        return cross_validated(score, Y, join_copies(X, self.groups_), all_rows)

    def _check_settings(self) -> None:
        check_integer("n_neighbors", self.n_neighbors, 1)
        is_learner = hasattr(self.metric, "fit") and any(hasattr(self.metric, way) for way in ("transform", "spaces"))
        if self.metric is not None and (not is_learner or isinstance(self.metric, type)):
            raise InputError(
                f"metric={self.metric!r} is not a metric learner. Use None for Euclidean, LSMM(), "
                "or an estimator with fit and transform."
            )

    def _check_stored(self, sizes: Sizes) -> None:
        thread_count(self.n_jobs)
        require(self._rows_needed() <= sizes["rows"], "n_neighbors exceeds the training rows")
        require((self.metric is None) == (self.metric_ is None), "metric_ does not match metric")
        if self.metric_ is not None:
            require(hasattr(self.metric_, "spaces") or hasattr(self.metric_, "transform"), "metric_ is no learner")
            require(self.metric_.n_features_in_ == sizes["features"], "metric_ was fitted on other features")

    def _rows_needed(self) -> int:
        return self.n_neighbors + self._spare_rows

    def _n_voters(self) -> int:
        return min(self.n_neighbors, len(self.Y_train_))

    def _queries(self, X: MatrixLike) -> Features:
        check_is_fitted(self)
        return check_features(self, X, fitting=False)

    def _spaces(self) -> list[Space]:
        if self in _KEPT_SPACES:
            return _KEPT_SPACES[self]
        with serial_blas:
            spaces = spaces_of(self.metric_, self.X_train_, self.Y_train_)
        if all(isinstance(space, SearchingSpace) for space in spaces):
            _KEPT_SPACES[self] = spaces
        return spaces

    def _search(self, X: Features | None, labels: Indices | None = None) -> Iterator[tuple[slice, Space, Neighbors]]:
        """Neighbours by block of queries and by space; with X=None, those of the training rows among themselves."""
        n_threads, rows, spaces = thread_count(self.n_jobs), self.X_train_, self._spaces()
        stay_sparse = len(spaces) == 1 and sparse.issparse(rows)
        if labels is not None:
            spaces = [space for space in spaces if np.isin(space.labels, labels).any()]
        rows = rows if stay_sparse else dense(rows)
        for block in [slice(None)] if X is None else blocks(X.shape[0], _QUERIES_PER_BLOCK):
            queries = None if X is None else X[block] if stay_sparse else dense(X[block])
            for space, found in nearest_in_spaces(rows, queries, self._n_voters(), spaces, n_threads):
                yield block, space, found

    def _positives(self, space: Space, found: Neighbors, weights: Matrix | None = None) -> NDArray[Any]:
        """For each query and each label of the space, the count (or weight) of its positive neighbours."""
        labels = self.Y_train_[:, space.labels]
        total = np.zeros((len(found.rows), labels.shape[1]), np.intp if weights is None else np.float64)
        for rank, rows in enumerate(found.rows.T):
            total += labels[rows] if weights is None else labels[rows] * weights[:, rank, None]
        return total

    def _voters(self, space: Space, found: Neighbors, queries: Features, labels: Indices) -> Iterator[Voters]:
        """For each of those labels of the space."""
        votes = self._vote_weights(found.distances)
        return repeat(Voters(*found, votes / votes.sum(axis=1, keepdims=True)), len(labels))

    def _vote_weights(self, distances: Matrix) -> Matrix:
        """Each neighbour's weight, not yet normalised, from the squared distances."""
        return np.ones_like(distances)

    def _fit_votes(self) -> None:
        """Learn whatever `_scores` needs beyond the rows."""

    def _scores(self, space: Space, found: Neighbors) -> Matrix:
        raise NotImplementedError

    def _decide(self, scores: Matrix) -> NDArray[np.bool_]:
        raise NotImplementedError
