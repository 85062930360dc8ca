"""Kernel ridge regression on 0/1 labels, tuned inside `fit` by closed-form leave-one-out."""

from collections.abc import Sequence
from itertools import groupby, product
from typing import TypedDict

import numpy as np

from lsmm._support.arrays import MatrixLike, Seed
from lsmm.classifiers.ridge import solve_ridge
from lsmm.classifiers.staged import Labels, Matrix
from lsmm.evaluation.choice import mean_ranks
from lsmm.evaluation.metrics import evaluate
from lsmm.methods.general import Peer
from lsmm.preparation.rows import Array, query_blocks

Point = tuple[str, float, float]  # kernel, gamma, ridge

_ROWS_FOR_GRID = 1500
_GRID = list(product(("gaussian", "exponential"), (0.15, 0.45, 1.35, 4.05), (0.02, 0.08, 0.32, 1.28)))


class Settings(TypedDict):
    kernel: str
    gamma: float
    ridge: float


def _kernel(squared: Array, name: str, gamma: float) -> Array:
    # The floor keeps float32 clear of subnormal numbers, which are slow to compute with.
    return np.exp(np.maximum(-gamma * (squared if name == "gaussian" else np.sqrt(squared)), -25))


def _squared_distances(queries: Array, rows: Array) -> Array:
    """In the rows' own precision. Scikit-learn's would work in float64."""
    distances = -2 * (queries @ rows.T)
    distances += np.einsum("ij,ij->i", queries, queries)[:, None]
    distances += np.einsum("ij,ij->i", rows, rows)
    return np.maximum(distances, 0, out=distances)


def _distances(rows: Array) -> Array:
    squared = _squared_distances(rows, rows)
    np.fill_diagonal(squared, 0)
    return squared


def _best(rows: Array, Y: Labels, points: Sequence[Point]) -> Point:
    """The point whose leave-one-out scores have the lowest mean rank over the six metrics."""
    squared, means, metrics = _distances(rows), Y.mean(axis=0), []
    for shape, family in groupby(points, lambda point: point[:2]):
        kernel = _kernel(squared, *shape)
        for _, _, ridge in family:
            scores = means + solve_ridge(kernel, Y - means, ridge, len(Y)).left_out
            metrics.append(evaluate(Y, scores, scores > 0.5))
    return points[int(np.argmin(mean_ranks(metrics)))]


class KernelRidge(Peer):
    """It chooses a scaling, then the kernel (Gaussian or exponential), its width and the ridge.

    A coarse grid of 32 points on up to 1,500 rows is followed by a fine one of 9 on all rows. `random_state`
    seeds the samples, and `settings_` holds the choice.
    """

    _probe_ridges = (0.1, 0.5)

    def __init__(self, *, random_state: Seed = 0) -> None:
        self.random_state = random_state

    @staticmethod
    def _probe(rows: Array) -> Array:
        return _kernel(_distances(rows), "gaussian", 0.7)

    def _check_settings(self) -> None:
        """It has none but the seed."""

    def _peak_bytes(self, n: int, d: int, q: int) -> int:
        return 20 * n**2 + 32 * n * d + 64 * n * q

    def _fit_rows(self, rows: Array, Y: Labels) -> None:
        sample = self._shuffle(len(Y))[:_ROWS_FOR_GRID]
        name, gamma, ridge = _best(rows[sample], Y[sample], _GRID)
        finer = list(product([name], (gamma / 1.6, gamma, gamma * 1.6), (ridge / 2, ridge, ridge * 2)))
        name, gamma, ridge = _best(rows, Y, finer)
        self.settings_ = Settings(kernel=name, gamma=gamma, ridge=ridge)
        solution = solve_ridge(_kernel(_distances(rows), name, gamma), Y - Y.mean(axis=0), ridge, 0)
        self.rows_, self.coefficients_ = rows, solution.coefficients

    def _score_rows(self, rows: Matrix) -> Array:
        known, shape = self.rows_.astype(np.float64), (self.settings_["kernel"], self.settings_["gamma"])
        parts = [
            _kernel(_squared_distances(rows[block], known), *shape) @ self.coefficients_
            for block in query_blocks(len(rows), len(known))
        ]
        return self.means_[self.varying_] + np.vstack(parts)

    def decision_function(self, X: MatrixLike) -> Matrix:
        """Return the scores, rows x labels. A label is predicted if its score is above 0."""
        return self._scores(X) - 0.5
