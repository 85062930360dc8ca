"""Centred rows. Wide sparse ones are never made dense: their centring is carried through each product."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import DTypeLike, NDArray
from scipy import sparse

from lsmm._support.arrays import Features, Indices, Matrix
from lsmm._support.threads import blocks

# Of float32 or float64, by what it was made from.
Array = NDArray[Any]

_DISTANCES_PER_BLOCK = 2**22


@dataclass(frozen=True)
class Rows:
    """The matrix `values - outer(shift, centre)`. Dense values are centred already, and have neither."""

    values: Features
    shift: Matrix | None = None
    centre: Matrix | None = None

    def __len__(self) -> int:
        return self.values.shape[0]

    def __getitem__(self, chosen: Indices | slice) -> "Rows":
        return Rows(self.values[chosen], None if self.shift is None else self.shift[chosen], self.centre)

    def astype(self, dtype: DTypeLike) -> "Rows":
        """Sparse rows stay in float64, as their centring is a difference of large terms."""
        return self if sparse.issparse(self.values) else Rows(self.values.astype(dtype, copy=False))

    def with_columns(self, chosen: Indices) -> "Rows":
        return Rows(self.values[:, chosen], self.shift, None if self.centre is None else self.centre[chosen])

    def columns(self, chosen: Indices | slice) -> Array:
        if self.shift is None:
            return self.values[:, chosen]
        return self.values[:, chosen].toarray() - np.outer(self.shift, self.centre[chosen])

    def times(self, matrix: Array) -> Array:
        product = self.values @ matrix
        return product if self.shift is None else product - np.outer(self.shift, self.centre @ matrix)

    def squared_lengths(self) -> Array:
        if self.shift is None:
            return np.einsum("ij,ij->i", self.values, self.values)
        correction = self.shift * (self.shift * (self.centre @ self.centre) - 2 * (self.values @ self.centre))
        return np.maximum(self.values.power(2).sum(axis=1) + correction, 0)


def query_blocks(n_queries: int, n_rows: int) -> list[slice]:
    """Blocks of queries whose distances to all rows take bounded memory."""
    return blocks(n_queries, min(1024, max(64, _DISTANCES_PER_BLOCK // n_rows)))
