"""The ways to scale and centre features, among which AutoLSMM and its peers choose.

A fitted scaling is a dict of plain arrays, so that a model file can hold it.
"""

from typing import Any

import numpy as np
from scipy import sparse

from lsmm._support.validation import dense
from lsmm.preparation.rows import Array, Rows
from lsmm.preparation.unit_length import unit_rows

Scaling = dict[str, Any]

# A scaling is judged on a sample of this many rows.
ROWS_FOR_SCALING = 1200
_MOST_DENSE_FEATURES = 2000
_SPARSE_SHARE = 0.1
_QUANTILES = 128
# In units of a training row's length. Keeps the squares of an absurd query finite.
_FARTHEST = 1e12


def _filled_share(X: Any) -> float:
    return (X.count_nonzero() if sparse.issparse(X) else np.count_nonzero(X)) / (X.shape[0] * X.shape[1])


def _as_sparse(X: Any) -> Any:
    X = sparse.csr_array(X, dtype=np.float64, copy=True)
    X.sum_duplicates()
    X.eliminate_zeros()
    return X


def working_form(X: Any) -> Any:
    """Sparse if wide and mostly zero, else dense. The values decide, so the format given changes no result."""
    return _as_sparse(X) if X.shape[1] > _MOST_DENSE_FEATURES and _filled_share(X) < _SPARSE_SHARE else dense(X)


def suitable_kinds(X: Any) -> list[str]:
    """The kinds of scaling that can differ on X, which is in its working form."""
    values = X.data if sparse.issparse(X) else X
    kinds = ["none", "standard"]
    if not ((values == 0) | (values == 1)).all():
        kinds += ["root"] if sparse.issparse(X) else ["root", "rank"]
    return [*kinds, "idf"] if _filled_share(X) < 0.5 else kinds


def _ranks(X: Array, quantiles: Array) -> Array:
    """Each value's place among its feature's quantiles. A repeated quantile takes its middle place."""
    ranks = np.empty(X.shape, order="F")
    for column, known in enumerate(quantiles):
        knots, first, counts = np.unique(known, return_index=True, return_counts=True)
        ranks[:, column] = np.interp(X[:, column], knots, first + (counts - 1) / 2)
    return np.ascontiguousarray(ranks)


def _reshaped(X: Any, scaling: Scaling) -> Any:
    """A copy of X after the scaling's non-linear step."""
    if scaling["kind"] == "rank":
        return _ranks(dense(X), scaling["quantiles"])
    X = _as_sparse(X) if scaling["sparse"] else dense(X).copy()
    if scaling["kind"] in ("root", "idf"):
        values = X.data if scaling["sparse"] else X
        np.copysign(np.sqrt(np.abs(values)), values, out=values)
    return X


def _moments(X: Any) -> tuple[Array, Array]:
    """Each column's mean and variance. A constant column has a variance of exactly 0."""
    if not sparse.issparse(X):
        differences = X - X[0]
        return X[0] + differences.mean(axis=0), differences.var(axis=0)
    n, d = X.shape
    mean, zeros = X.sum(axis=0) / n, n - np.bincount(X.indices, minlength=d)
    variance = (np.bincount(X.indices, (X.data - mean[X.indices]) ** 2, d) + zeros * mean**2) / n
    return mean, np.where(variance > 1e-12 * mean**2, variance, 0)


def fit_scaling(X: Any, kind: str, unit_length: bool) -> Scaling:
    """Learn a scaling from X, in its working form. Scaled rows have mean 0 and a mean squared length of 1.

    The kinds are "none", "standard" (equal variances), "root" (signed square roots), "rank" (quantiles) and
    "idf" (roots times the inverse document frequency). With `unit_length`, every centred row gets length 1.
    """
    scaling: Scaling = {"kind": kind, "unit_length": unit_length, "sparse": sparse.issparse(X)}
    if kind == "rank":
        places = np.linspace(0, len(X) - 1, min(len(X), _QUANTILES)).round().astype(int)
        scaling["quantiles"] = np.sort(X, axis=0)[places].T.copy()
    mean, variance = _moments(_reshaped(X, scaling))
    weights = (variance > 0).astype(np.float64)
    if kind == "standard":
        weights /= np.sqrt(np.where(variance > 0, variance, 1))
    elif kind == "idf":
        weights *= 1 + np.log((1 + X.shape[0]) / (1 + (X != 0).sum(axis=0)))
    return scaling | {"mean": mean, "weights": weights / (np.linalg.norm(weights * np.sqrt(variance)) or 1)}


def scaled_rows(X: Any, scaling: Scaling) -> Rows:
    """X, dense or sparse, scaled and centred in float64."""
    X, weights = _reshaped(X, scaling), scaling["weights"]
    values = X.data if scaling["sparse"] else np.subtract(X, scaling["mean"], out=X)
    with np.errstate(over="ignore"):
        values *= weights[X.indices] if scaling["sparse"] else weights
    np.clip(values, -_FARTHEST, _FARTHEST, out=values)
    if not scaling["sparse"]:
        return Rows(unit_rows(X) if scaling["unit_length"] else X)
    rows = Rows(X, np.ones(X.shape[0]), scaling["mean"] * weights)
    if not scaling["unit_length"]:
        return rows
    lengths = np.sqrt(rows.squared_lengths())
    shrink = np.divide(1, lengths, out=np.zeros_like(lengths), where=lengths > 1e-6)
    X.data *= np.repeat(shrink, np.diff(X.indptr))
    return Rows(X, shrink, rows.centre)
