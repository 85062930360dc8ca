"""WRAP, linear version, reconstructed from the abstract of Yu and Zhang (IEEE TPAMI 2022) and from memory.

The details are our choices. See docs/methods.md.
"""

from typing import Annotated, NamedTuple

import numpy as np
from scipy.sparse.csgraph import laplacian

from lsmm._support.arrays import Labels, Matrix
from lsmm._support.stored import Stored
from lsmm._support.validation import check_integer, check_number, check_settings
from lsmm.classifiers.staged import LinearClassifier
from lsmm.learners.collapse import COLLAPSED, warn_of_collapse
from lsmm.learners.units import AUTO, PENALTY, penalty_in_unit, unit_of
from lsmm.methods.algebra import cooccurrences, principal_axes, share_of

_PROXIMAL_STEPS = 20
# "auto" takes this lambda2, on rows that are scaled to this spread.
_AUTO_SPREAD = 100
_AUTO_LAMBDA2 = 1


class _Prepared(NamedTuple):
    """Centred X and centred -1/+1 labels, in the basis of X's principal axes, where X^T X is diagonal."""

    mean: Matrix
    axes: Matrix
    scatter: Matrix  # that diagonal
    cross: Matrix  # X^T Y
    label_means: Matrix
    label_energy: float  # |Y|^2
    laplacian: Matrix
    auto_unit: float


def best_embedding(scatter: Matrix, cross: Matrix, U: Matrix, lambda2: float) -> Matrix:
    """The shortest V that solves diag(scatter) V U U^T + lambda2 V = cross U^T."""
    values, vectors = np.linalg.eigh(U @ U.T)
    used = values > 1e-12 * values[-1]
    values, vectors = values[used], vectors[:, used]
    return (cross @ (U.T @ vectors) / (np.outer(scatter, values) + lambda2)) @ vectors.T


def improve_models(U: Matrix, gram: Matrix, cross: Matrix, coupling: Matrix, lambda3: float, bound: float) -> Matrix:
    """FISTA steps on <U, gram U + U coupling> / 2 - <cross, U> + lambda3 |U|_1; `bound` is its top curvature."""
    ahead, momentum, threshold = U, 1.0, lambda3 / bound
    for _ in range(_PROXIMAL_STEPS):
        moved = ahead - (gram @ ahead + ahead @ coupling - cross) / bound
        previous, U = U, moved - moved.clip(-threshold, threshold)
        last_momentum, momentum = momentum, (1 + (1 + 4 * momentum**2) ** 0.5) / 2
        ahead = U + (last_momentum - 1) / momentum * (U - previous)
    return U


class WRAP(LinearClassifier):
    """An embedding V that all labels share, followed by one sparse linear model per label.

    The labels' models are the columns of U. With Y coded as -1/+1, the fit minimises

        |X V U + b - Y|^2 / 2 + lambda1 tr(U L U^T) / 2 + lambda2 |V|^2 / 2 + lambda3 |U|_1,

    where L is the Laplacian of the cosines between labels.

    Parameters
    ----------
    lambda1, lambda2, lambda3 : float
        The weights in the objective above. lambda2 may be "auto", which means 0.01 times the spread of the training
        rows, as LSMM defines it.
    alpha : float
        V has ceil(alpha x min(features, labels)) columns.
    max_iter, tol : int, float
        The fit stops after max_iter rounds, or after one that changes the objective by less than tol of it.

    Attributes
    ----------
    embedding_, label_models_ : ndarray
        V and U.
    coef_, intercept_ : ndarray
        (V U)^T and b.
    objective_curve_, n_iter_, stop_reason_ : ndarray, int, str
        The objective after each round, the number of rounds, and "converged", "max_iter", or "collapsed" if U is 0.

    Examples
    --------
    >>> from sklearn.datasets import make_multilabel_classification
    >>> from lsmm.methods import WRAP
    >>> X, Y = make_multilabel_classification(60, n_classes=3, random_state=0)
    >>> WRAP().fit(X[:50], Y[:50]).predict(X[50:]).shape
    (10, 3)
    """

    embedding_: Annotated[Matrix, Stored("features rank?")]
    label_models_: Annotated[Matrix, Stored("rank? labels")]

    _solver_settings = ("lambda1", "lambda2", "lambda3", "alpha", "max_iter", "tol")

    def __init__(
        self,
        *,
        lambda1: float = 1,
        lambda2: float | str = AUTO,
        lambda3: float = 10,
        alpha: float = 0.9,
        max_iter: int = 100,
        tol: float = 1e-5,
    ) -> None:
        self.lambda1 = lambda1
        self.lambda2 = lambda2
        self.lambda3 = lambda3
        self.alpha = alpha
        self.max_iter = max_iter
        self.tol = tol

    def _check_settings(self) -> None:
        for name in ("lambda1", "lambda3", "tol"):
            check_number(name, getattr(self, name), zero_allowed=True)
        check_settings(self, {"lambda2": PENALTY})
        check_number("alpha", self.alpha, zero_allowed=False, most=1)
        check_integer("max_iter", self.max_iter, 1)

    def _peak_bytes(self, n: int, d: int, q: int) -> int:
        return 8 * (4 * n * d + 5 * min(n, d) ** 2 + q * (3 * n + 5 * d + 10 * q))

    def _prepare(self, X: Matrix, Y: Labels) -> _Prepared:
        mean, scores, lengths, axes = principal_axes(X)
        signs, both = 2.0 * Y - 1, cooccurrences(Y)
        centred, sizes = signs - signs.mean(axis=0), np.sqrt(np.maximum(both.diagonal(), 1))
        cross, energy = lengths[:, None] * (scores.T @ centred), float(np.vdot(centred, centred))
        coupling = laplacian(both / np.outer(sizes, sizes))
        auto_unit = unit_of(AUTO, X, _AUTO_SPREAD)
        return _Prepared(mean, axes, lengths**2, cross, signs.mean(axis=0), energy, coupling, auto_unit)

    def _solve(self, prepared: _Prepared) -> None:
        unit = prepared.auto_unit if self.lambda2 == AUTO else 1.0
        lambda2 = penalty_in_unit(self.lambda2, unit, _AUTO_LAMBDA2)
        scatter = prepared.scatter / unit**2
        cross = prepared.cross / unit
        coupling = self.lambda1 * prepared.laplacian
        rank = share_of(min(len(prepared.mean), len(coupling)), self.alpha)
        _, strengths, directions = np.linalg.svd(cross / (scatter[:, None] + 1), full_matrices=False)
        U = np.sqrt(strengths[:rank, None]) * directions[:rank]
        V, top_coupling = np.zeros((len(scatter), len(U))), np.linalg.eigvalsh(coupling)[-1]
        values: list[float] = []
        settled = False
        while len(values) < self.max_iter and U.any() and not settled:
            V = best_embedding(scatter, cross, U, lambda2)
            gram, embedded = (V.T * scatter) @ V, V.T @ cross
            if (bound := np.linalg.eigvalsh(gram)[-1] + top_coupling) <= 0:
                U = np.zeros_like(U)
            else:
                U = improve_models(U, gram, embedded, coupling, self.lambda3, bound)
            squares = np.vdot(U, gram @ U + U @ coupling - 2 * embedded) + lambda2 * np.vdot(V, V)
            values.append((prepared.label_energy + squares) / 2 + self.lambda3 * np.abs(U).sum())
            settled = len(values) > 1 and abs(values[-2] - values[-1]) < self.tol * values[-1]
        self.embedding_, self.label_models_ = prepared.axes.T @ V / unit, U
        self.coef_ = U.T @ self.embedding_.T
        self.intercept_ = prepared.label_means - self.coef_ @ prepared.mean
        self.objective_curve_, self.n_iter_ = np.array(values), len(values)
        self.stop_reason_ = "converged" if settled else "max_iter"
        if not U.any():
            self.stop_reason_ = COLLAPSED
            warn_of_collapse("WRAP", "Lower `lambda2` or `lambda3`.", "all rows get the same scores")
