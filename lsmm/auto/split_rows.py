"""Centred rows, laid out for speed: well-filled columns go through BLAS, and the others through sparse loops.

So words joined with dense columns cost what the two cost apart. It also makes float32 safe: a column with a large
mean is centred outright, and the mean of a mostly empty one is too small to cancel anything.
"""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np
from numpy.typing import DTypeLike
from scipy import sparse

from lsmm._support.arrays import Indices
from lsmm.compiled.sparse_rows import add_sparse_product, add_times, add_transposed_times
from lsmm.neighbors.products import padded_columns
from lsmm.preparation.rows import Array, Rows

# A column that this share of the rows fill costs about the same either way.
_DENSE_SHARE = 0.2


@dataclass(frozen=True)
class SplitRows:
    """The matrix `rest - outer(shift, centre)`, which is 0 in `dense_columns`, with `dense` put in their place."""

    dense_columns: Indices
    dense: Array
    rest: sparse.csr_array
    shift: Array
    centre: Array

    @classmethod
    def of(cls, rows: Rows, dtype: DTypeLike, like: "SplitRows | None" = None) -> Self:
        """Queries must be split `like` the rows that they are measured against."""
        n_rows, width = rows.values.shape
        if isinstance(rows.values, np.ndarray):
            values, empty = rows.values.astype(dtype, copy=False), sparse.csr_array((n_rows, width), dtype=dtype)
            return cls(np.arange(width), values, empty, np.zeros(n_rows, dtype), np.zeros(width, dtype))
        filled = np.bincount(rows.values.indices, minlength=width)
        columns = np.flatnonzero(filled > _DENSE_SHARE * n_rows) if like is None else like.dense_columns
        is_sparse = np.ones(width, bool)
        is_sparse[columns] = False
        rest = sparse.csr_array(rows.values, dtype=dtype, copy=True)
        rest.data *= is_sparse[rest.indices]
        rest.eliminate_zeros()
        shift, centre = (each.astype(dtype) for each in rows.centring())
        return cls(columns, rows.columns(columns).astype(dtype), rest, shift, centre * is_sparse)

    def __len__(self) -> int:
        return len(self.dense)

    def __getitem__(self, chosen: Indices | slice) -> Self:
        return replace(self, dense=self.dense[chosen], rest=self.rest[chosen], shift=self.shift[chosen])

    def times(self, matrix: Array, offsets: Array | float = 0) -> Array:
        """The product, plus `offsets` in each row."""
        factors = np.vstack([matrix[self.dense_columns], -self.centre @ matrix, np.zeros_like(matrix[0]) + offsets])
        product = self._with_shift @ self._padded(factors)
        if self._is_sparse:
            add_times(self.rest.indptr, self.rest.indices, self.rest.data, self._padded(matrix), product)
        return product[:, : matrix.shape[1]]

    def transposed_times(self, matrix: Array) -> Array:
        if not self._is_sparse:
            return self.dense.T @ matrix
        wide = self._padded(matrix)
        product = np.einsum("i,j->ij", self.centre, -self.shift @ wide)
        add_transposed_times(self.rest.indptr, self.rest.indices, self.rest.data, wide, product)
        product[self.dense_columns] = self.dense.T @ wide
        return product[:, : matrix.shape[1]]

    def column_mean_squares(self) -> Array:
        correction = self.centre * (self.centre * (self.shift @ self.shift) - 2 * (self.shift @ self.rest))
        squares = np.maximum(np.bincount(self.rest.indices, self.rest.data**2, len(self.centre)) + correction, 0)
        squares[self.dense_columns] = np.einsum("ij,ij->j", self.dense, self.dense)
        return (squares / len(self)).astype(self.dense.dtype)

    @cached_property
    def squared_lengths(self) -> Array:
        correction = self.shift * (self.shift * (self.centre @ self.centre) - 2 * self._along_centre)
        return np.einsum("ij,ij->i", self.dense, self.dense) + self.rest.power(2).sum(axis=1) + correction

    def distances_from(self, queries: "SplitRows") -> Array:
        """Squared distances, queries x these rows. One dense product also holds the centring and the lengths."""
        centred = queries._along_centre - queries.shift * (self.centre @ self.centre)
        further = [2 * queries.shift, 2 * centred, queries.squared_lengths, np.ones_like(centred)]
        distances = np.column_stack([-2 * queries.dense, *further]) @ self._extended.T
        if self._is_sparse:
            left, right = queries.rest, self._by_column
            add_sparse_product(
                left.indptr, left.indices, -2 * left.data, right.indptr, right.indices, right.data, distances
            )
        return np.maximum(distances, 0, out=distances)

    @property
    def _is_sparse(self) -> bool:
        return len(self.dense_columns) < len(self.centre)

    @cached_property
    def _along_centre(self) -> Array:
        return self.rest @ self.centre

    @cached_property
    def _extended(self) -> Array:
        further = [self._along_centre, self.shift, np.ones_like(self.shift), self.squared_lengths]
        return np.column_stack([self.dense, *further])

    @cached_property
    def _by_column(self) -> sparse.csr_array:
        return self.rest.T.tocsr()

    @cached_property
    def _with_shift(self) -> Array:
        return np.column_stack([self.dense, self.shift, np.ones_like(self.shift)])

    def _padded(self, matrix: Array) -> Array:
        """In the rows' precision and, for the sparse loops, a whole number of vectors wide."""
        dtype = self.dense.dtype
        return padded_columns(matrix, dtype) if self._is_sparse else np.ascontiguousarray(matrix, dtype)
