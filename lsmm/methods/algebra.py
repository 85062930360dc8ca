"""Small pieces of linear algebra that several of the compared methods use."""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.linalg import svd
from sklearn.utils.extmath import svd_flip

from lsmm._support.arrays import Labels, Matrix

EPSILON = float(np.finfo(np.float64).eps)


def share_of(count: int, share: float) -> int:
    """ceil(share x count), where 0.1 x 30 is 3 in spite of rounding."""
    return math.ceil(share * count * (1 - 4 * EPSILON))


def column_means(X: Matrix) -> Matrix:
    """Exact for a constant column, which centring then turns into exactly 0."""
    return np.where(np.ptp(X, axis=0) > 0, X.mean(axis=0), X[0])


def cooccurrences(Y: Labels) -> Matrix:
    """Labels x labels: the rows that have both."""
    labels = Y.astype(np.float64)
    return labels.T @ labels


def label_affinity(Y: Labels) -> Matrix:
    """The mean of P(l | h) and P(h | l), or 0 for a label without positives."""
    both = cooccurrences(Y)
    conditional = both / np.maximum(both.diagonal(), 1)
    return (conditional + conditional.T) / 2


def distinct_rows(X: NDArray[np.number]) -> tuple[NDArray[np.intp], NDArray[np.intp]]:
    """The first row of each group of equal rows, in rising order, and each row's group."""
    groups: dict[bytes, int] = {}
    # Adding 0 turns -0.0 into 0.0.
    group_of = np.array([groups.setdefault((row + 0).tobytes(), len(groups)) for row in X])
    return np.unique(group_of, return_index=True)[1], group_of


def squared_distances(X: Matrix) -> Matrix:
    """All pairs, symmetric. Equal rows tie exactly, and so do equal distances between rows of integers."""
    first, group_of = distinct_rows(X)
    rows = X[first] - np.median(X, axis=0)
    distances = rows @ rows.T
    norms = distances.diagonal().copy()
    distances *= -2
    for row, norm in zip(distances, norms, strict=True):
        row += norms + norm
    np.maximum(distances, 0, out=distances)
    return distances if len(first) == len(X) else distances[np.ix_(group_of, group_of)]


class PrincipalAxes(NamedTuple):
    """X = mean + (scores x lengths) @ axes, without the directions that are only rounding."""

    mean: Matrix
    scores: Matrix  # rows x rank, orthonormal columns
    lengths: Matrix
    axes: Matrix  # rank x features; each one's largest entry is positive


def principal_axes(X: Matrix) -> PrincipalAxes:
    """By SVD: the scatter matrix would lose the small directions of raw features."""
    mean = column_means(X)
    scores, lengths, axes = svd(X - mean, full_matrices=False, overwrite_a=True, check_finite=False)
    scores, axes = svd_flip(scores, axes, u_based_decision=False)
    rank = int((lengths > lengths[0] * max(X.shape) * EPSILON).sum())
    return PrincipalAxes(mean, scores[:, :rank], lengths[:rank], axes[:rank])
