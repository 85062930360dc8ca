"""Centred rows. Wide sparse ones are never made dense: their centring is carried through each product."""

from dataclasses import dataclass
from typing import Annotated, Any

import numpy as np
from numpy.typing import DTypeLike, NDArray
from scipy import sparse

from lsmm._support.arrays import Features, Indices, Matrix
from lsmm._support.stored import Sizes, Stored, require
from lsmm._support.threads import blocks

# Of float32 or float64, by what it was made from.
Array = NDArray[Any]

_DISTANCES_PER_BLOCK = 2**22


@dataclass(frozen=True)
class Rows:
    """The matrix `values - outer(shift, centre)`. Dense values are centred already, and have neither."""

    values: Annotated[Features, Stored("rows features")]
    shift: Annotated[Matrix | None, Stored("rows")] = None
    centre: Annotated[Matrix | None, Stored("features")] = None

    def _check_stored(self, sizes: Sizes) -> None:
        is_dense = isinstance(self.values, np.ndarray)
        require(is_dense == (self.shift is None) == (self.centre is None), "only sparse rows have a centre")
        require(is_dense or (type(self.values), self.values.dtype) == (sparse.csr_array, float), "rows are not float64")

    def __len__(self) -> int:
        return self.values.shape[0]

    def __getitem__(self, chosen: Indices | slice) -> "Rows":
        return Rows(self.values[chosen], None if self.shift is None else self.shift[chosen], self.centre)

    def astype(self, dtype: DTypeLike) -> "Rows":
        """Sparse rows stay in float64, as their centring is a difference of large terms."""
        return self if sparse.issparse(self.values) else Rows(self.values.astype(dtype, copy=False))

    def centring(self) -> tuple[Matrix, Matrix]:
        """The shift and the centre, which for dense rows are zeros."""
        if self.shift is None or self.centre is None:
            return np.zeros(len(self)), np.zeros(self.values.shape[1])
        return self.shift, self.centre

    def with_columns(self, chosen: Indices) -> "Rows":
        return Rows(self.values[:, chosen], self.shift, None if self.centre is None else self.centre[chosen])

    def columns(self, chosen: Indices | slice) -> Array:
        if isinstance(self.values, np.ndarray):
            return self.values[:, chosen]
        shift, centre = self.centring()
        return self.values[:, chosen].toarray() - np.outer(shift, centre[chosen])

    def times(self, matrix: Array) -> Array:
        product = self.values @ matrix
        return product if self.shift is None else product - np.outer(self.shift, self.centre @ matrix)

    def squared_lengths(self) -> Array:
        if isinstance(self.values, np.ndarray):
            return np.einsum("ij,ij->i", self.values, self.values)
        shift, centre = self.centring()
        correction = shift * (shift * (centre @ centre) - 2 * (self.values @ centre))
        return np.maximum(self.values.power(2).sum(axis=1) + correction, 0)


def query_blocks(n_queries: int, n_rows: int) -> list[slice]:
    """Blocks of queries whose distances to all rows take bounded memory."""
    return blocks(n_queries, min(1024, max(64, _DISTANCES_PER_BLOCK // n_rows)))
