"""The one interface between metric learners and whatever searches for neighbours.

A learner is either a transformer, whose `transform` gives one embedding for all labels, or it has
`spaces(X, Y)`, which says for the reference rows X and Y how each label measures distance.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Protocol, cast

import numpy as np
from numpy.typing import NDArray

from lsmm._support.arrays import Features, Floats, Indices, Labels, Matrix, MatrixLike
from lsmm._support.validation import dense
from lsmm.compiled.lanes import aligned_zeros, padded
from lsmm.compiled.products import project
from lsmm.errors import InputError
from lsmm.neighbors.index import check_parts

Embedding = Callable[[Features], MatrixLike]


@dataclass(frozen=True)
class Space:
    """How a group of labels measures distance.

    The distance from a query x to training row j is the length of e(x) - e(x_j), where e is the embedding of row j's
    part. A learner with one metric per label has a method `spaces(X, Y)`, which receives the classifier's training
    rows and returns a list of Space objects. Each label must be in exactly one of them.

    Parameters
    ----------
    labels : list of int
        The columns of Y that use this space.
    embeddings : list of functions
        Each function maps rows x features to rows x dimensions. With an empty list, the distance is Euclidean.
    parts : ndarray of int, optional
        For each training row, the index of the embedding that measures distances to it. The default is the first.

    Examples
    --------
    >>> from sklearn.base import BaseEstimator
    >>> from lsmm import BRKNN
    >>> class OneFeaturePerLabel(BaseEstimator):
    ...     def fit(self, X, Y):
    ...         return self
    ...     def spaces(self, X, Y):
    ...         return [Space([0], [lambda rows: rows[:, :1]]), Space([1], [lambda rows: rows[:, 1:]])]
    >>> model = BRKNN(1, metric=OneFeaturePerLabel()).fit([[0, 0], [9, 9]], [[0, 0], [1, 1]])
    >>> model.predict([[8, 1]])
    array([[1, 0]])
    """

    labels: Sequence[int]
    embeddings: Sequence[Embedding] = ()
    parts: Indices | None = None


class SharedLearner(Protocol):
    """A learner with one embedding for all labels, such as any scikit-learn transformer."""

    def fit(self, X: Features, Y: Labels, /) -> object: ...

    def transform(self, X: Features, /) -> MatrixLike: ...


class LabelLearner(Protocol):
    """A learner with a metric for each label."""

    def fit(self, X: Features, Y: Labels, /) -> object: ...

    def spaces(self, X: Features, Y: Labels, /) -> Sequence[Space]: ...


Learner = SharedLearner | LabelLearner


class LinearMap:
    """x -> x @ (the sum of the matrices), with zero columns added up to a whole vector.

    Equal rows give equal results. The sum is formed only while in use, as there may be thousands of maps.
    """

    def __init__(self, *matrices: NDArray[np.floating]) -> None:
        self.matrices = matrices

    def __call__(self, X: Features, rows: Indices | None = None) -> Matrix:
        """The image of X, or of X[rows] without copying those."""
        (n, d), rank = X.shape, self.matrices[0].shape[1]
        if d != len(self.matrices[0]):
            raise InputError(f"The metric was fitted on {len(self.matrices[0])} features, but X has {d}. Refit it.")
        if rows is not None and len(rows) and not 0 <= rows.min() <= rows.max() < n:
            raise InputError(f"Rows from {rows.min()} to {rows.max()} were asked for, but X has {n}.")
        matrix, Z = aligned_zeros((d, padded(rank)), np.float64), aligned_zeros((n, padded(rank)), np.float64)
        matrix[:, :rank] = sum(self.matrices)
        chosen = np.arange(n) if rows is None else rows
        project(dense(X), chosen.astype(np.int32), matrix, Z)
        return Z if rows is None else Z[rows]


def spaces_of(learner: Learner | None, X: Features, Y: Labels) -> list[Space]:
    """The spaces of a fitted learner, or the Euclidean one for None."""
    if learner is None:
        return [Space(range(Y.shape[1]))]
    if not hasattr(learner, "spaces"):
        return [Space(range(Y.shape[1]), [learner.transform])]
    spaces = list(cast(LabelLearner, learner).spaces(X, Y))
    source = f"{type(learner).__name__}.spaces"
    if not all(isinstance(space, Space) for space in spaces):
        raise InputError(f"{source} must return a list of lsmm.Space.")
    if sorted(label for space in spaces for label in space.labels) != list(range(Y.shape[1])):
        raise InputError(f"{source} must put each label from 0 to {Y.shape[1] - 1} in exactly one Space.")
    for space in spaces:
        giver = f"{source} gave label {space.labels[0]}" if len(space.labels) else f"{source} gave"
        check_parts(space.parts, len(Y), max(1, len(space.embeddings)), giver)
    return spaces


def map_spaces(
    global_map: Floats,
    local_maps: Floats,
    X: Features,
    Y: Labels,
    find_parts: Callable[[], Indices] | None = None,
) -> list[Space]:
    """`local_maps` is labels x parts x d x r, and `find_parts` gives rows x labels where there are several parts.

    Labels without a local map share one search, which is Euclidean if there is no global map either.
    """
    n_labels, _, d, _ = local_maps.shape
    if (X.shape[1], Y.shape[1]) != (d, n_labels):
        raise InputError(
            f"The metric was fitted on {d} features and {n_labels} labels, but the classifier has "
            f"{X.shape[1]} and {Y.shape[1]}. Fit both on the same columns."
        )
    parts, has_local = find_parts().T if find_parts else [None] * n_labels, local_maps.any(axis=(1, 2, 3))
    spaces = [
        Space([label], [LinearMap(global_map, local) for local in local_maps[label]], parts[label])
        for label in np.flatnonzero(has_local).tolist()
    ]
    if not has_local.all():
        spaces.append(Space(np.flatnonzero(~has_local).tolist(), [LinearMap(global_map)] if global_map.any() else []))
    return spaces
