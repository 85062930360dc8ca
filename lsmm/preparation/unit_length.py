"""Scaling rows to unit length."""

import numpy as np
from scipy import sparse

from lsmm._support.arrays import Features
from lsmm._support.validation import dense, sparse_copy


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
