"""The ways to scale and centre features, and the trial by which AutoLSMM, VoteLSMM and the peers choose one."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import Annotated, NamedTuple

import numpy as np
from scipy import sparse
from scipy.stats import rankdata

from lsmm._support.arrays import Features, Indices, Matrix, Sparse
from lsmm._support.stored import HUGE, Sizes, Stored, require
from lsmm._support.threads import TaskMap
from lsmm._support.validation import dense, sparse_copy
from lsmm.preparation.moments import column_moments, unit_rows
from lsmm.preparation.rows import Array, Rows

KINDS = ("none", "standard", "root", "rank", "idf")
_TRIAL_ROWS = 1200
_MOST_DENSE_FEATURES, _SPARSE_SHARE = 200, 0.1
# A column that this share of the sparse rows fill costs about the same either way.
_DENSE_COLUMN_SHARE = 0.2
_QUANTILES = 128


class View(NamedTuple):
    kind: str
    unit_length: bool


class Knots(NamedTuple):
    """A feature's different quantiles, and their places among all of them."""

    values: Matrix
    places: Matrix


@dataclass(frozen=True)
class Scaling:
    """A non-linear step by `kind`, then `(x - mean) * weights`, then unit length if asked."""

    kind: str
    unit_length: bool
    quantiles: Annotated[Matrix | None, Stored("features quantiles")]  # for ranks
    mean: Annotated[Matrix, Stored("features")]
    weights: Annotated[Matrix, Stored("features", 0, HUGE)]
    # The columns of sparse rows that are centred outright. None if the rows are dense.
    dense_columns: Annotated[Indices | None, Stored("dense?", below="features", ascending=True)]
    # In units of a training row's length. The first keeps the squares of an absurd query finite.
    farthest: Annotated[float, Stored(least=1)] = 1e12
    shortest: Annotated[float, Stored(least=0, most=1)] = 1e-6  # a shorter sparse row is rounding, with no direction

    @property
    def sparse(self) -> bool:
        return self.dense_columns is not None

    @cached_property
    def _centre(self) -> Matrix:
        """What the other columns of sparse rows carry through their products."""
        centre = self.mean * self.weights
        centre[self.dense_columns] = 0
        return centre

    @cached_property
    def _knots(self) -> list[Knots]:
        return _knots(self.quantiles)

    def _check_stored(self, sizes: Sizes) -> None:
        require(self.kind in KINDS, f"{self.kind!r} is no scaling")
        require((self.kind == "rank") == (self.quantiles is not None), "only ranks have quantiles")
        require(self.kind != "rank" or not self.sparse, "ranks need dense rows")


def _stored(X: Features) -> Array:
    return X if isinstance(X, np.ndarray) else X.data


def _filled_share(X: Features) -> float:
    return (np.count_nonzero(X) if isinstance(X, np.ndarray) else X.count_nonzero()) / (X.shape[0] * X.shape[1])


def is_mostly_empty(X: Features) -> bool:
    """Whether X is wide and mostly zero, and so is best held sparse."""
    return X.shape[1] > _MOST_DENSE_FEATURES and _filled_share(X) < _SPARSE_SHARE


def working_form(X: Features) -> Features:
    """Sparse or dense. The values decide, so the format given changes no result."""
    return sparse_copy(X) if is_mostly_empty(X) else dense(X)


def column_fill(X: sparse.csr_array) -> Matrix:
    """For each column, the share of the rows that store a value in it."""
    return np.bincount(X.indices, minlength=X.shape[1]) / X.shape[0]


def suitable_kinds(X: Features) -> list[str]:
    """The kinds of scaling that can differ on X, which is in its working form."""
    values = _stored(X)
    kinds = ["none", "standard"]
    if not ((values == 0) | (values == 1)).all():
        kinds += ["root"] if sparse.issparse(X) else ["root", "rank"]
    return [*kinds, "idf"] if _filled_share(X) < 0.5 else kinds


def _knots(quantiles: Matrix | None) -> list[Knots]:
    """A repeated quantile takes its middle place."""
    if quantiles is None:
        return []
    return list(map(Knots, quantiles, rankdata(quantiles, axis=1) - 1))


def _reshaped(X: Features, kind: str, as_sparse: bool, knots: list[Knots]) -> Features:
    """A copy of X after the scaling's non-linear step."""
    if knots:
        return np.array([np.interp(column, *each) for column, each in zip(dense(X).T, knots, strict=True)]).T.copy()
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
    mean, variance = column_moments(_reshaped(X, kind, is_sparse, _knots(quantiles)))
    weights = (variance > 0).astype(np.float64)
    if kind == "standard":
        weights /= np.sqrt(np.where(variance > 0, variance, 1))
    elif kind == "idf":
        weights *= 1 + np.log((1 + X.shape[0]) / (1 + (X != 0).sum(axis=0)))
    if is_sparse and kind in ("root", "idf"):
        weights *= _balance(X, variance * weights**2)
    weights /= np.linalg.norm(weights * np.sqrt(variance)) or 1
    dense_columns = np.flatnonzero(column_fill(X) > _DENSE_COLUMN_SHARE) if is_sparse else None
    return Scaling(kind, unit_length, quantiles, mean, weights, dense_columns)


def _balance(X: Sparse, variances: Matrix) -> Matrix:
    """Factors that give the signed columns, such as embeddings, the share of the variance that they have in X.

    Roots and idf are meant for the counts beside them, and would upset the weight of one kind against the other.
    """
    is_signed = np.bincount(X.indices[X.data < 0], minlength=X.shape[1]) > 0
    if not is_signed.any():
        return np.ones(X.shape[1])
    before, after = (np.bincount(is_signed, each) for each in (column_moments(X)[1], variances))
    return np.sqrt(before / np.where(after > 0, after, 1))[is_signed.astype(int)]


def _weighted(values: Array, weights: Matrix, farthest: float) -> Array:
    with np.errstate(over="ignore"):
        values *= weights
    return np.clip(values, -farthest, farthest, out=values)


def scaled_rows(X: Features, scaling: Scaling) -> Rows:
    """X, dense or sparse, scaled and centred in float64."""
    X, columns = _reshaped(X, scaling.kind, scaling.sparse, scaling._knots), scaling.dense_columns
    if columns is None or isinstance(X, np.ndarray):
        values = _weighted(np.subtract(X, scaling.mean, out=X), scaling.weights, scaling.farthest)
        return Rows.of(unit_rows(values) if scaling.unit_length else values)
    values = _weighted(X[:, columns].toarray() - scaling.mean[columns], scaling.weights[columns], scaling.farthest)
    _weighted(X.data, np.where(np.isin(X.indices, columns), 0, scaling.weights[X.indices]), scaling.farthest)
    X.eliminate_zeros()
    rows = Rows(columns, values, X, np.ones(len(values)), scaling._centre)
    if not scaling.unit_length:
        return rows
    lengths = np.sqrt(np.maximum(rows.squared_lengths, 0))
    shrink = np.divide(1, lengths, out=np.zeros_like(lengths), where=lengths > scaling.shortest)
    values *= shrink[:, None]
    X.data *= np.repeat(shrink, np.diff(X.indptr))
    return Rows(columns, values, X, shrink, rows.centre)


def squared_distances(rows: Rows) -> Array:
    return rows.distances_from(rows)


def compared(X: Features, view: View, compare: Callable[[Rows], Array] = squared_distances) -> Array:
    """The rows of X under a scaling that is learned from them, compared with each other in float32."""
    return compare(scaled_rows(X, fit_scaling(X, *view)).astype(np.float32))


class ScalingTrial:
    """Compares the first rows of `order`, its `sample`, with each other under every scaling that suits X."""

    def __init__(
        self, X: Features, order: Indices, compare: Callable[[Rows], Array] = squared_distances, run: TaskMap = map
    ) -> None:
        self.sample = order[:_TRIAL_ROWS]
        views = [View(kind, unit_length) for kind in suitable_kinds(X) for unit_length in (True, False)]
        self._run = run
        self._tables = dict(zip(views, run(lambda view: compared(X[self.sample], view, compare), views), strict=True))

    def best(self, error: Callable[[Array], float], handicap: float = 1, keep: int | None = None) -> View:
        """The view whose table has the least error. Lacking idf, or unit length, multiplies that by `handicap`.

        With `keep`, only that many of the best views stay in the trial.
        """

        def judged(view: View) -> float:
            return error(self._tables[view]) * handicap ** ((view.kind != "idf") + (not view.unit_length))

        errors = dict(zip(self._tables, self._run(judged, self._tables), strict=True))
        ranked = sorted(errors, key=errors.__getitem__)
        self._tables = {view: table for view, table in self._tables.items() if view in ranked[:keep]}
        return ranked[0]
