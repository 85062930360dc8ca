"""Centred rows, laid out for speed: well-filled columns go through BLAS, and the others through sparse loops.

So words joined with dense columns cost what the two cost apart. It also makes float32 safe: a column with a large
mean is centred outright, and the mean of a mostly empty one, which is carried through each product, is too small to
cancel anything.
"""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Annotated, Any, Self

import numpy as np
from numpy.typing import DTypeLike, NDArray
from scipy import sparse

from lsmm._support.arrays import Indices
from lsmm._support.stored import Sizes, Stored, require
from lsmm._support.threads import blocks
from lsmm.compiled.sparse_rows import add_sparse_product, add_times, add_transposed_times
from lsmm.neighbors.products import padded_columns
from lsmm.preparation.moments import label_frequencies

# Of float32 or float64, by what it was made from.
Array = NDArray[Any]

_BYTES_PER_BLOCK = 2**24


@dataclass(frozen=True)
class Rows:
    """The matrix `rest - outer(shift, centre)`, which is 0 in `dense_columns`, with `dense` put in their place."""

    dense_columns: Annotated[Indices, Stored("dense?", ascending=True)]
    dense: Annotated[Array, Stored("rows dense?")]
    rest: Annotated[sparse.csr_array, Stored("rows features")]
    shift: Annotated[Array, Stored("rows")]
    centre: Annotated[Array, Stored("features")]

    @classmethod
    def of(cls, values: Array) -> Self:
        """Of a dense matrix that is centred already."""
        n_rows, width = values.shape
        dtype = values.dtype
        empty = sparse.csr_array((n_rows, width), dtype=dtype)
        return cls(np.arange(width), values, empty, np.zeros(n_rows, dtype), np.zeros(width, dtype))

    def __len__(self) -> int:
        return len(self.dense)

    def __getitem__(self, chosen: Indices | slice) -> Self:
        return replace(self, dense=self.dense[chosen], rest=self.rest[chosen], shift=self.shift[chosen])

    def astype(self, dtype: DTypeLike) -> "Rows":
        """Always a new object, so that what it keeps for its products goes when it does."""
        # SciPy tidies a sparse matrix in place as it converts it, which must not happen to a fitted model's.
        parts = (each.astype(dtype, copy=False) for each in (self.dense, self.rest.copy(), self.shift, self.centre))
        return Rows(self.dense_columns, *parts)

    def with_columns(self, chosen: Indices) -> "Rows":
        is_dense = np.isin(chosen, self.dense_columns)
        dense = self.dense[:, np.searchsorted(self.dense_columns, chosen[is_dense])]
        return Rows(np.flatnonzero(is_dense), dense, self.rest[:, chosen], self.shift, self.centre[chosen])

    def toarray(self) -> Array:
        values = self.rest.toarray() - np.outer(self.shift, self.centre)
        values[:, self.dense_columns] = self.dense
        return values

    def partly_centred(self) -> Array | sparse.csr_array:
        """As one matrix in which only the dense columns are centred, so that it is sparse if the rows are."""
        if not self.is_sparse:
            return self.dense
        dense = sparse.csr_array(self.dense)
        columns = self.dense_columns.astype(self.rest.indices.dtype)[dense.indices]
        return self.rest + sparse.csr_array((dense.data, columns, dense.indptr), self.rest.shape)

    def times(self, matrix: Array, offsets: Array | float = 0) -> Array:
        """The product, plus `offsets` in each row."""
        factors = np.vstack([matrix[self.dense_columns], -self.centre @ matrix, np.zeros_like(matrix[0]) + offsets])
        product = self._with_shift @ self._padded(factors)
        if self.is_sparse:
            add_times(self.rest.indptr, self.rest.indices, self.rest.data, self._padded(matrix), product)
        return product[:, : matrix.shape[1]]

    def times_sparse(self, matrix: sparse.csr_array) -> Array:
        """The product with a sparse matrix, which must have the rows' precision."""
        product = self.dense @ matrix[self.dense_columns].toarray()
        if self.is_sparse:
            product -= np.outer(self.shift, self.centre @ matrix)
            add_product(self.rest, matrix, product)
        return product

    def transposed_times(self, matrix: Array) -> Array:
        if not self.is_sparse:
            return self.dense.T @ matrix
        wide = self._padded(matrix)
        product = np.einsum("i,j->ij", self.centre, -self.shift @ wide)
        add_transposed_times(self.rest.indptr, self.rest.indices, self.rest.data, wide, product)
        product[self.dense_columns] = self.dense.T @ wide
        return product[:, : matrix.shape[1]]

    def covariances(self, labels: Array) -> Array:
        """Labels x features: the sums of each feature times each centred label, over the cells that are not NaN.

        Most labels are mostly 0, so they are multiplied as they are, and their means are taken off afterwards.
        """
        dtype = self.dense.dtype
        means = label_frequencies(labels, added=0).astype(dtype)
        filled = np.where(np.isnan(labels), means, labels).T
        sums = np.column_stack([-means, means * self.shift.sum() - filled @ self.shift]) @ self._sums_and_centre
        if self.is_sparse:
            add_product(sparse.csr_array(filled), self.rest, sums)
        sums[:, self.dense_columns] = (filled - means[:, None]) @ self.dense
        return sums

    def column_mean_squares(self) -> Array:
        correction = self.centre * (self.centre * (self.shift @ self.shift) - 2 * (self.shift @ self.rest))
        squares = np.maximum(np.bincount(self.rest.indices, self.rest.data**2, len(self.centre)) + correction, 0)
        squares[self.dense_columns] = np.einsum("ij,ij->j", self.dense, self.dense)
        return (squares / len(self)).astype(self.dense.dtype)

    @cached_property
    def squared_lengths(self) -> Array:
        correction = self.shift * (self.shift * (self.centre @ self.centre) - 2 * self._along_centre)
        owners = np.repeat(np.arange(len(self)), np.diff(self.rest.indptr))
        of_rest = np.bincount(owners, np.square(self.rest.data), len(self)).astype(self.rest.dtype)
        return np.einsum("ij,ij->i", self.dense, self.dense) + of_rest + correction

    def distances_from(self, queries: "Rows") -> Array:
        """Squared distances, queries x these rows. One dense product also holds the centring and the lengths."""
        centred = queries._along_centre - queries.shift * (self.centre @ self.centre)
        further = [2 * queries.shift, 2 * centred, queries.squared_lengths, np.ones_like(centred)]
        distances = np.column_stack([-2 * queries.dense, *further]) @ self._extended.T
        if self.is_sparse:
            add_product(queries.rest, self._by_column, distances, -2)
        return np.maximum(distances, 0, out=distances)

    @property
    def is_sparse(self) -> bool:
        return len(self.dense_columns) < len(self.centre)

    @cached_property
    def _along_centre(self) -> Array:
        return self.rest @ self.centre

    @cached_property
    def _sums_and_centre(self) -> Array:
        return np.array([self.rest.sum(axis=0), self.centre])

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
        return padded_columns(matrix, dtype) if self.is_sparse else np.ascontiguousarray(matrix, dtype)

    def _check_stored(self, sizes: Sizes) -> None:
        require((self.dense_columns < sizes["features"]).all(), "dense_columns does not fit the rows")
        require(self.rest.dtype.kind == "f", "the rows do not hold floats")


def add_product(left: sparse.csr_array, right: sparse.csr_array, out: Array, factor: int = 1) -> None:
    """out += factor x left @ right"""
    add_sparse_product(left.indptr, left.indices, factor * left.data, right.indptr, right.indices, right.data, out)


def query_blocks(n_queries: int, n_rows: int, dtype: DTypeLike = np.float32) -> list[slice]:
    """Blocks of queries whose distances to all rows take bounded memory."""
    return blocks(n_queries, min(1024, max(64, _BYTES_PER_BLOCK // (n_rows * np.dtype(dtype).itemsize))))
