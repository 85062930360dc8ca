"""Moments that need no compiled code: of features, of labels, and the lengths of rows."""

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from lsmm._support.arrays import Features, Matrix, Sparse
from lsmm._support.validation import dense, sparse_copy


def label_frequencies(Y: Features, added: float = 0.5) -> Matrix:
    """Of 0/1 labels, dense or sparse, among the cells that are not NaN. Each side gets `added` rows more."""
    known = Y.shape[0] - (Y != Y).sum(axis=0)
    return ((Y == 1).sum(axis=0) + added) / np.maximum(known + 2 * added, 1)


def count_present(X: Features, columns: NDArray[np.bool_] | Matrix) -> np.ndarray:
    """How many of those columns are above 0 in each row, or the sum of their weights. A sparse X must be CSR."""
    if isinstance(X, np.ndarray):
        return ((X > 0) * columns).sum(axis=1)
    so_far = np.concatenate([[0], np.cumsum((X.data > 0) * columns[X.indices])])
    return np.diff(so_far[X.indptr])


def column_moments(X: Features) -> tuple[Matrix, Matrix]:
    """Each column's mean and variance over its values that are not NaN, or 0 if it has none.

    A constant column has a variance of exactly 0, however its mean is rounded.
    """
    if sparse.issparse(X):
        return _sparse_moments(X)
    known = np.maximum((~np.isnan(X)).sum(axis=0), 1)
    mean = np.nansum(X, axis=0) / known
    varies = np.fmax.reduce(X, axis=0) > np.fmin.reduce(X, axis=0)
    return mean, np.where(varies, np.nansum(np.square(X - mean), axis=0) / known, 0)


def _sparse_moments(X: Sparse) -> tuple[Matrix, Matrix]:
    n_rows, width = X.shape
    zeros = n_rows - np.bincount(X.indices, minlength=width)
    is_known = ~np.isnan(X.data)
    columns, values = X.indices[is_known], X.data[is_known]
    known = np.maximum(zeros + np.bincount(columns, minlength=width), 1)
    mean = np.bincount(columns, values, width) / known
    squares = np.bincount(columns, (values - mean[columns]) ** 2, width) + zeros * mean**2
    one_value = np.zeros(width)
    one_value[columns] = values
    one_value[zeros > 0] = 0
    varies = np.bincount(columns, values != one_value[columns], width) > 0
    return mean, np.where(varies, squares / known, 0)


def unit_rows(X: Features) -> Features:
    """A float64 copy with rows of length 1. Rows of zeros stay zero, and sparse stays sparse.

    Each row is first divided by its largest entry, so that no square underflows.
    """
    if sparse.issparse(X):
        unit = sparse_copy(X)
        rows = np.repeat(np.arange(unit.shape[0]), np.diff(unit.indptr))
        unit.data /= abs(unit).max(axis=1).toarray().ravel()[rows]
        unit.data /= np.sqrt(np.bincount(rows, unit.data**2))[rows]
        return unit
    X = dense(X)
    largest = np.abs(X).max(axis=1, keepdims=True)
    unit = X / np.where(largest > 0, largest, 1)
    unit /= np.maximum(np.sqrt(np.square(unit).sum(axis=1, keepdims=True)), 1)
    return unit
