"""The ways to scale and centre features, among which AutoLSMM and its peers choose."""

from dataclasses import dataclass
from typing import Annotated

import numpy as np
from scipy import sparse

from lsmm._support.arrays import Features, Matrix
from lsmm._support.stored import HUGE, Sizes, Stored, require
from lsmm._support.validation import dense, sparse_copy
from lsmm.preparation.moments import column_moments
from lsmm.preparation.rows import Array, Rows
from lsmm.preparation.unit_length import unit_rows

KINDS = ("none", "standard", "root", "rank", "idf")
# A scaling is judged on a sample of this many rows.
ROWS_FOR_SCALING = 1200
_MOST_DENSE_FEATURES = 200
_SPARSE_SHARE = 0.1
_QUANTILES = 128


@dataclass(frozen=True)
class Scaling:
    """A non-linear step by `kind`, then `(x - mean) * weights`, then unit length if asked."""

    kind: str
    unit_length: bool
    sparse: bool
    quantiles: Annotated[Matrix | None, Stored("features quantiles")]  # for ranks
    mean: Annotated[Matrix, Stored("features")]
    weights: Annotated[Matrix, Stored("features", 0, HUGE)]
    # In units of a training row's length. The first keeps the squares of an absurd query finite.
    farthest: Annotated[float, Stored(least=1)] = 1e12
    shortest: Annotated[float, Stored(least=0, most=1)] = 1e-6  # a shorter sparse row is rounding, with no direction

    def _check_stored(self, sizes: Sizes) -> None:
        require(self.kind in KINDS, f"{self.kind!r} is no scaling")
        require((self.kind == "rank") == (self.quantiles is not None), "only ranks have quantiles")
        require(self.kind != "rank" or not self.sparse, "ranks need dense rows")


def _stored(X: Features) -> Array:
    return X if isinstance(X, np.ndarray) else X.data


def filled_share(X: Features) -> float:
    return (np.count_nonzero(X) if isinstance(X, np.ndarray) else X.count_nonzero()) / (X.shape[0] * X.shape[1])


def working_form(X: Features) -> Features:
    """Sparse if wide and mostly zero, else dense. The values decide, so the format given changes no result."""
    return sparse_copy(X) if X.shape[1] > _MOST_DENSE_FEATURES and filled_share(X) < _SPARSE_SHARE else dense(X)


def suitable_kinds(X: Features) -> list[str]:
    """The kinds of scaling that can differ on X, which is in its working form."""
    values = _stored(X)
    kinds = ["none", "standard"]
    if not ((values == 0) | (values == 1)).all():
        kinds += ["root"] if sparse.issparse(X) else ["root", "rank"]
    return [*kinds, "idf"] if filled_share(X) < 0.5 else kinds


def _ranks(X: Array, quantiles: Array) -> Array:
    """Each value's place among its feature's quantiles. A repeated quantile takes its middle place."""
    ranks = np.empty(X.shape, order="F")
    for column, known in enumerate(quantiles):
        knots, first, counts = np.unique(known, return_index=True, return_counts=True)
        ranks[:, column] = np.interp(X[:, column], knots, first + (counts - 1) / 2)
    return np.ascontiguousarray(ranks)


def _reshaped(X: Features, kind: str, as_sparse: bool, quantiles: Matrix | None) -> Features:
    """A copy of X after the scaling's non-linear step."""
    if quantiles is not None:
        return _ranks(dense(X), quantiles)
    X = sparse_copy(X) if as_sparse else dense(X).copy()
    if kind in ("root", "idf"):
        values = _stored(X)
        np.copysign(np.sqrt(np.abs(values)), values, out=values)
    return X


def fit_scaling(X: Features, kind: str, unit_length: bool) -> Scaling:
    """Learn a scaling from X, in its working form. Scaled rows have mean 0 and a mean squared length of 1.

    The kinds are "none", "standard" (equal variances), "root" (signed square roots), "rank" (quantiles) and
    "idf" (roots times the inverse document frequency). With `unit_length`, every centred row gets length 1.
    """
    is_sparse, quantiles = sparse.issparse(X), None
    if kind == "rank":
        places = np.linspace(0, len(X) - 1, min(len(X), _QUANTILES)).round().astype(int)
        quantiles = np.sort(X, axis=0)[places].T.copy()
    mean, variance = column_moments(_reshaped(X, kind, is_sparse, quantiles))
    weights = (variance > 0).astype(np.float64)
    if kind == "standard":
        weights /= np.sqrt(np.where(variance > 0, variance, 1))
    elif kind == "idf":
        weights *= 1 + np.log((1 + X.shape[0]) / (1 + (X != 0).sum(axis=0)))
    weights /= np.linalg.norm(weights * np.sqrt(variance)) or 1
    return Scaling(kind, unit_length, is_sparse, quantiles, mean, weights)


def scaled_rows(X: Features, scaling: Scaling) -> Rows:
    """X, dense or sparse, scaled and centred in float64."""
    X, weights = _reshaped(X, scaling.kind, scaling.sparse, scaling.quantiles), scaling.weights
    values = np.subtract(X, scaling.mean, out=X) if isinstance(X, np.ndarray) else X.data
    with np.errstate(over="ignore"):
        values *= weights if isinstance(X, np.ndarray) else weights[X.indices]
    np.clip(values, -scaling.farthest, scaling.farthest, out=values)
    if isinstance(X, np.ndarray):
        return Rows(unit_rows(X) if scaling.unit_length else X)
    rows = Rows(X, np.ones(X.shape[0]), scaling.mean * weights)
    if not scaling.unit_length:
        return rows
    lengths = np.sqrt(rows.squared_lengths())
    shrink = np.divide(1, lengths, out=np.zeros_like(lengths), where=lengths > scaling.shortest)
    X.data *= np.repeat(shrink, np.diff(X.indptr))
    return Rows(X, shrink, rows.centre)
