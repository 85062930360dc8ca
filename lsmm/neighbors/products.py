"""Rows, dense or sparse, times a narrow matrix. Equal rows give equal results, wherever they stand."""

from typing import TypeAlias

import numpy as np
from numpy.typing import DTypeLike
from scipy import sparse

from lsmm._support.arrays import Floats, Indices
from lsmm.compiled.lanes import WIDTH, aligned_zeros, padded
from lsmm.compiled.products import back_project, project
from lsmm.compiled.sparse_rows import add_times, add_transposed_times
from lsmm.errors import InputError

FloatRows: TypeAlias = Floats | sparse.csr_array


def padded_columns(matrix: Floats, dtype: DTypeLike) -> Floats:
    """With columns of zeros up to whole vectors. It is copied only where it has to be."""
    if matrix.shape[1] % WIDTH == 0 and matrix.dtype == dtype and matrix.flags.c_contiguous:
        return matrix
    copy = aligned_zeros((len(matrix), padded(matrix.shape[1])), dtype)
    copy[:, : matrix.shape[1]] = matrix
    return copy


def _check_inner(left: int, right: int) -> None:
    if left != right:
        raise InputError(f"A matrix of {left} columns cannot be multiplied with one of {right} rows.")


def csr_parts(rows: sparse.csr_array) -> tuple[Indices, Indices, Floats]:
    """With one type for each index, so that the loops are compiled once."""
    starts, columns = np.ascontiguousarray(rows.indptr, np.int64), np.ascontiguousarray(rows.indices, np.int32)
    return starts, columns, np.ascontiguousarray(rows.data)


def times(rows: FloatRows, matrix: Floats) -> Floats:
    """rows @ matrix, in the precision of the rows."""
    n, d = rows.shape
    _check_inner(d, len(matrix))
    right = padded_columns(matrix, rows.dtype)
    product = aligned_zeros((n, right.shape[1]), rows.dtype)
    if isinstance(rows, sparse.csr_array):
        add_times(*csr_parts(rows), right, product)
    else:
        project(np.ascontiguousarray(rows), np.arange(n, dtype=np.int32), right, product)
    return product[:, : matrix.shape[1]]


def transposed_times(rows: FloatRows, matrix: Floats) -> Floats:
    """rows.T @ matrix, in the precision of the rows."""
    _check_inner(rows.shape[0], len(matrix))
    right = padded_columns(matrix, rows.dtype)
    product = aligned_zeros((rows.shape[1], right.shape[1]), rows.dtype)
    if isinstance(rows, sparse.csr_array):
        add_transposed_times(*csr_parts(rows), right, product)
    else:
        back_project(np.ascontiguousarray(rows), np.arange(len(rows), dtype=np.int32), right, product)
    return product[:, : matrix.shape[1]]


def add_transposed(rows: sparse.csr_array, matrix: Floats, target: Floats) -> None:
    """target += rows.T @ matrix, touching only the columns in use. Both are a whole number of vectors wide."""
    if target.shape != (rows.shape[1], padded(matrix.shape[1])) or matrix.shape != (rows.shape[0], target.shape[1]):
        raise InputError(f"The shapes {rows.shape}, {matrix.shape} and {target.shape} do not fit.")
    add_transposed_times(*csr_parts(rows), matrix, target)


def compacted(rows: sparse.csr_array, n_always: int = 0) -> tuple[sparse.csr_array, Indices]:
    """The rows without their empty columns, but for the first `n_always`, and which columns those are."""
    is_kept = np.zeros(rows.shape[1], bool)
    is_kept[:n_always] = is_kept[rows.indices] = True
    places, kept = np.cumsum(is_kept, dtype=np.int32) - 1, np.flatnonzero(is_kept)
    return sparse.csr_array((rows.data, places.take(rows.indices), rows.indptr), (rows.shape[0], len(kept))), kept


def inner_products(rows: FloatRows, queries: FloatRows) -> Floats:
    """rows @ queries.T for a few queries, which are in the same form as the rows."""
    if not isinstance(rows, sparse.csr_array) or not isinstance(queries, sparse.csr_array):
        return times(rows, queries.T)
    _check_inner(rows.shape[1], queries.shape[1])
    # Only the columns that these queries use are unpacked. All others point to one row of zeros.
    queries, used = compacted(queries)
    unpacked = aligned_zeros((len(used) + 1, padded(queries.shape[0])), rows.dtype)
    unpacked[:-1, : queries.shape[0]] = queries.T.toarray()
    places = np.full(rows.shape[1], len(used), np.int32)
    places[used] = np.arange(len(used))
    moved = sparse.csr_array((rows.data, places.take(rows.indices), rows.indptr), (rows.shape[0], len(unpacked)))
    return times(moved, unpacked)[:, : queries.shape[0]]


def squared_lengths(rows: FloatRows) -> Floats:
    if isinstance(rows, sparse.csr_array):
        return rows.copy().power(2).sum(axis=1)  # SciPy would sort the rows in place
    return np.einsum("ij,ij->i", rows, rows)
