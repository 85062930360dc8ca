"""HOMI: multi-label classification with high-rank and high-order label correlations (Si et al., IEEE TKDE 2024)."""

from typing import NamedTuple

import numpy as np
from scipy import sparse
from scipy.linalg import solve
from sklearn.utils import check_random_state

from lsmm._support.arrays import Labels, Matrix, Seed, Sparse
from lsmm._support.threads import blocks
from lsmm._support.validation import check_integer, check_number
from lsmm.classifiers.staged import LinearClassifier
from lsmm.methods.algebra import cooccurrences, principal_axes
from lsmm.neighbors.search import smallest

# Whitened values, and correlations, that differ by less are equal but for rounding.
_ROUNDING = 1e-10


def correlation_graph(X: Matrix, k: int) -> Sparse:
    """Sparse and symmetric: each row's positive correlations with other rows, from its k-th largest up."""
    centred = X - X.sum(axis=1, keepdims=True) / max(1, X.shape[1])
    lengths = np.linalg.norm(centred, axis=1, keepdims=True)
    unit = np.divide(centred, lengths, out=np.zeros_like(centred), where=lengths > _ROUNDING)
    strips = []
    for block in blocks(len(X), 256):
        correlations = unit[block] @ unit.T
        np.fill_diagonal(correlations[:, block], 0)
        least = -smallest(-correlations, min(k, len(X))).distances[:, -1:]
        correlations[correlations < np.maximum(least - _ROUNDING, 0)] = 0
        strips.append(sparse.csr_array(correlations))
    graph = sparse.vstack(strips)
    return (graph + graph.T) / 2


class _Prepared(NamedTuple):
    """With Z = (X - mean) @ whitening: Z^T 1 = 0, Z^T Z = (n - 1) I, and Z^T L Z = diag(roughness)."""

    n: int
    mean: Matrix
    whitening: Matrix
    roughness: Matrix
    cross: Matrix  # Z^T Y
    both: Matrix  # Y^T Y


class HOMI(LinearClassifier):
    """A linear model (W, z) of whitened features, followed by a linear model (B, t) from labels to labels.

    With G = (X W + z) B + t, and L the Laplacian of a graph of correlated rows, it minimises half of

        |Y - X W - z|^2 + beta |Y - Y B - t|^2 + gamma tr(G^T L G) + penalty (|W|^2 + |B|^2 + |z|^2 + |t|^2).

    `decision_function` gives G - 0.5, so that a label is predicted above 0.

    Parameters
    ----------
    beta, gamma, penalty : float
        The weights in the objective above. `penalty` is the paper's lambda.
    n_neighbors : int
        The number of neighbours per row in the graph, the paper's s.
    max_iter, tol : int, float
        The fit stops after max_iter rounds, or after a round that changes the authors' stopping criterion by at
        most tol. That criterion is the sum above with its norms not squared.
    random_state : int, RandomState or None
        Seeds the initial values of B and t.

    Attributes
    ----------
    coef_, intercept_ : ndarray
        The whole model, for the features as they were passed.
    objective_curve_, n_iter_, stop_reason_ : ndarray, int, str
        The objective after each round, the number of rounds, and "converged" or "max_iter".

    Examples
    --------
    >>> from sklearn.datasets import make_multilabel_classification
    >>> from lsmm.methods import HOMI
    >>> X, Y = make_multilabel_classification(60, n_classes=3, random_state=0)
    >>> HOMI().fit(X[:50], Y[:50]).predict(X[50:]).shape
    (10, 3)
    """

    _solver_settings = ("beta", "gamma", "penalty", "max_iter", "tol", "random_state")

    def __init__(
        self,
        *,
        beta: float = 2,
        gamma: float = 1,
        penalty: float = 1,
        n_neighbors: int = 10,
        max_iter: int = 100,
        tol: float = 5e-6,
        random_state: Seed = 0,
    ) -> None:
        self.beta = beta
        self.gamma = gamma
        self.penalty = penalty
        self.n_neighbors = n_neighbors
        self.max_iter = max_iter
        self.tol = tol
        self.random_state = random_state

    def _check_settings(self) -> None:
        for name in ("beta", "gamma", "penalty", "tol"):
            check_number(name, getattr(self, name), zero_allowed=name in ("gamma", "tol"))
        for name in ("n_neighbors", "max_iter"):
            check_integer(name, getattr(self, name), 1)

    def _peak_bytes(self, n: int, d: int, q: int) -> int:
        return 8 * (n * (5 * d + 1024) + 5 * min(n, d) ** 2 + q * (n + 5 * d + 10 * q))

    def _prepare(self, X: Matrix, Y: Labels) -> _Prepared:
        mean, scores, lengths, axes = principal_axes(X)
        unit = np.sqrt(len(X) - 1)
        white = scores * unit
        graph = correlation_graph(white, self.n_neighbors)
        roughness, basis = np.linalg.eigh(white.T @ (graph.sum(axis=1)[:, None] * white - graph @ white))
        whitening = (axes.T * (unit / lengths)) @ basis
        return _Prepared(len(X), mean, whitening, np.maximum(roughness, 0), basis.T @ (white.T @ Y), cooccurrences(Y))

    def _solve(self, prepared: _Prepared) -> None:
        n, mean, whitening, roughness, cross, both = prepared
        counts, identity, random = both.diagonal(), np.eye(len(both)), check_random_state(self.random_state)
        B, t = random.uniform(size=both.shape), random.uniform(size=len(both))
        z = counts / (n + self.penalty)  # the features are centred, so z and W do not depend on each other
        factors = np.array([1, self.beta, *[self.penalty] * 4])
        values: list[float] = []
        monitor, settled = 0.0, False
        while len(values) < self.max_iter and not settled:
            scales, axes = np.linalg.eigh(B @ B.T)
            W = (cross @ axes / (n - 1 + self.penalty + self.gamma * np.outer(roughness, scales))) @ axes.T
            smoothing = self.gamma * (W.T * roughness) @ W
            system = self.beta * both + self.penalty * identity + smoothing
            B = solve(system, self.beta * (both - np.outer(counts, t)), assume_a="pos", check_finite=False)
            rest = identity - B
            t = self.beta * (counts @ rest) / (self.beta * n + self.penalty)

            regression = counts.sum() + z @ (n * z - 2 * counts) + np.vdot(W, (n - 1) * W - 2 * cross)
            representation = np.vdot(rest, both @ rest) + t @ (n * t - 2 * counts @ rest)
            squares = np.maximum([regression, representation, *(np.vdot(each, each) for each in (W, B, z, t))], 0)
            graph_term = np.vdot(B, smoothing @ B)
            values.append((factors @ squares + graph_term) / 2)
            previous, monitor = monitor, factors @ np.sqrt(squares) + graph_term
            settled = abs(monitor - previous) <= self.tol
        self.coef_ = (W @ B).T @ whitening.T
        self.intercept_ = z @ B + t - 0.5 - self.coef_ @ mean
        self.objective_curve_, self.n_iter_ = np.array(values), len(values)
        self.stop_reason_ = "converged" if settled else "max_iter"
