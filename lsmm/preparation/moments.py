"""Statistics of columns: the mean and variance of each feature, and the frequency of each label."""

import numpy as np
from scipy import sparse

from lsmm._support.arrays import Features, Matrix, Sparse


def label_frequencies(Y: Features) -> Matrix:
    """Of 0/1 labels, dense or sparse. Half a row is added on each side, so that no frequency is 0 or 1."""
    return (Y.sum(axis=0, dtype=np.float64) + 0.5) / (Y.shape[0] + 1)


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
