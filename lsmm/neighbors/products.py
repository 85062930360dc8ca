"""Rows, dense or sparse, times a narrow matrix. Equal rows give equal results, wherever they stand."""

from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from lsmm.compiled.lanes import aligned_zeros, padded
from lsmm.compiled.products import project
from lsmm.compiled.sparse_products import sparse_project

Floats: TypeAlias = NDArray[np.floating]
FloatRows: TypeAlias = Floats | sparse.csr_array


def times(rows: FloatRows, matrix: Floats) -> Floats:
    """rows @ matrix, in the precision of the rows."""
    (n, d), width = rows.shape, matrix.shape[1]
    if d != len(matrix):
        raise ValueError(f"{d} columns cannot be multiplied with {len(matrix)} rows")
    if isinstance(rows, sparse.csr_array):
        product = np.empty((n, width), rows.dtype)
        # One type of index, so that the loop is compiled once.
        indptr, indices = rows.indptr.astype(np.int64, copy=False), rows.indices.astype(np.int32, copy=False)
        sparse_project(indptr, indices, rows.data, np.ascontiguousarray(matrix, rows.dtype), product)
        return product
    right, product = aligned_zeros((d, padded(width)), rows.dtype), aligned_zeros((n, padded(width)), rows.dtype)
    right[:, :width] = matrix
    project(np.ascontiguousarray(rows), np.arange(n, dtype=np.int32), np.arange(d, dtype=np.int32), right, product)
    return product[:, :width]


def inner_products(rows: FloatRows, queries: FloatRows) -> Floats:
    """rows @ queries.T for a few queries, which are in the same form as the rows."""
    if not isinstance(rows, sparse.csr_array) or not isinstance(queries, sparse.csr_array):
        return times(rows, queries.T)
    # Only the columns that these queries use are unpacked. All others point to one row of zeros.
    used, places = np.unique(queries.indices, return_inverse=True)
    unpacked = aligned_zeros((len(used) + 1, padded(queries.shape[0])), rows.dtype)
    unpacked[places, np.repeat(np.arange(queries.shape[0]), np.diff(queries.indptr))] = queries.data
    place_of = np.full(rows.shape[1], len(used), np.int32)
    place_of[used] = np.arange(len(used))
    product = np.empty((rows.shape[0], unpacked.shape[1]), rows.dtype)
    sparse_project(rows.indptr.astype(np.int64), place_of.take(rows.indices), rows.data, unpacked, product)
    return product[:, : queries.shape[0]]


def squared_lengths(rows: FloatRows) -> Floats:
    if isinstance(rows, sparse.csr_array):
        return rows.power(2).sum(axis=1)
    return np.einsum("ij,ij->i", rows, rows)
