"""Cosine and centred cosine to fixed reference rows, a block of queries at a time."""

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from lsmm._support.arrays import Features, Matrix, MatrixLike
from lsmm._support.threads import blocks
from lsmm._support.validation import check_features
from lsmm.neighbors.search import smallest
from lsmm.neighbors.spaces import LinearMap
from lsmm.preparation.moments import unit_rows

_ENTRIES_PER_BLOCK = 2**21


def check_rows(X: MatrixLike) -> Features:
    """The estimators' check of X, for plain functions."""
    from sklearn.preprocessing import FunctionTransformer

    return check_features(FunctionTransformer(), X, fitting=True)


class Cosine:
    """With u the unit rows and m the mean of the reference ones: <u_i, u_j>, or centred, <u_i - m, u_j - m>.

    The centred form is expanded into the cosine and two products with m, so sparse rows stay sparse.
    Equal rows get equal values, which BLAS would not promise.
    """

    def __init__(self, X: Features, centered: bool = False) -> None:
        self.unit, self.centered, self.n_rows = unit_rows(X), centered, X.shape[0]
        self.mean = self.unit.sum(axis=0) / self.n_rows
        self.to_centroid = self._along_mean(self.unit)
        self._columns = sparse.csr_array(self.unit.T) if sparse.issparse(X) else np.ascontiguousarray(self.unit.T)

    def matrix(self) -> Matrix:
        """Among the reference rows."""
        result = np.empty((self.n_rows, self.n_rows))
        for block in self._blocks(self.n_rows):
            result[block] = self._values(self.unit[block])
        return result

    def nearest(self, queries: Features | None, k: int) -> NDArray[np.int32]:
        """The k most similar reference rows; with queries=None, to each of them, itself left out."""
        unit = self.unit
        if queries is not None:
            unit = unit_rows(sparse.csr_array(queries) if sparse.issparse(self.unit) else queries)
        found = []
        for block in self._blocks(unit.shape[0]):
            own = np.arange(block.start, block.stop) if queries is None else None
            found.append(smallest(-self._values(unit[block]), k, own).rows)
        return np.concatenate(found)

    def _blocks(self, n_queries: int) -> list[slice]:
        return blocks(n_queries, max(64, _ENTRIES_PER_BLOCK // self.n_rows))

    def _along_mean(self, unit: Features) -> Matrix:
        return unit @ self.mean if sparse.issparse(unit) else (unit * self.mean).sum(axis=1)

    def _values(self, unit: Features) -> Matrix:
        if not sparse.issparse(unit):
            values = LinearMap(self._columns)(unit)[:, : self.n_rows]
        else:
            values = unit @ self._columns
            values = values.toarray() if sparse.issparse(values) else values
        if self.centered:
            values -= self._along_mean(unit)[:, None] + self.to_centroid
            values += np.square(self.mean).sum()
        return values
