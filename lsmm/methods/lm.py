"""LM: large margin metric learning for multi-label prediction (Liu and Tsang, AAAI 2015)."""

import numpy as np

from lsmm._support.arrays import Labels, Matrix
from lsmm._support.validation import check_integer, check_number
from lsmm.classifiers.staged import LinearLearner
from lsmm.errors import InputError
from lsmm.learners.collapse import COLLAPSED, warn_of_collapse
from lsmm.neighbors.search import nearest

_RETRIES = 50
_CALM_STEPS = 3


class MarginLoss:
    """C x the mean over rows of the squared worst violation, as a function of Q (labels x labels). O(n k q^2).

    Under Q, row i's fitted labels h_i should be nearer to y_i than to a neighbour's y_j, by |y_i - y_j|_1.
    """

    def __init__(self, fitted: Matrix, Y: Labels, neighbors: np.ndarray, C: float) -> None:
        self._own, self._others = fitted - Y, fitted[:, None] - Y[neighbors]
        self._margins = (Y[:, None] != Y[neighbors]).sum(axis=2)
        self._weight = C / len(Y)

    def __call__(self, Q: Matrix) -> tuple[float, Matrix]:
        own, others = self._own, self._others
        to_others = np.einsum("ijq,ijq->ij", (others.reshape(-1, len(Q)) @ Q).reshape(others.shape), others)
        violations = self._margins + np.einsum("iq,iq->i", own @ Q, own)[:, None] - to_others
        slacks = np.maximum(violations.max(axis=1), 0)
        worst = others[np.arange(len(own)), violations.argmax(axis=1)]
        gradient = 2 * self._weight * ((own.T * slacks) @ own - (worst.T * slacks) @ worst)
        return self._weight * float(slacks @ slacks), gradient


def _semidefinite_root(matrix: Matrix) -> Matrix:
    """R such that R R^T is the nearest positive semidefinite matrix."""
    values, vectors = np.linalg.eigh(matrix)
    return vectors * np.sqrt(np.maximum(values, 0))


class LM(LinearLearner):
    """Least-squares regression into label space, followed by a large-margin metric Q in that space.

    Under Q, a row's fitted labels should be nearer to its own labels than to its neighbours' labels, by a margin.
    Q minimises tr(Q) / 2 plus C times the mean over rows of the squared worst violation of that margin.

    Parameters
    ----------
    C : float
        The weight of the loss.
    eta : float
        The factor on the curvature estimate of the line search, between 0 and 1.
    n_neighbors : int
        The number of Euclidean neighbours whose labels each row is kept away from.
    max_iter, tol : int, float
        The fit stops after max_iter steps, or after three in a row that change the objective by at most tol of it.

    Attributes
    ----------
    map_ : ndarray
        The learned map, features x labels. A map of 0 is replaced by the identity, with a warning.
    objective_curve_ : ndarray
        The objective at the start and after each step. It can rise, so the iterate with the lowest value is kept.
    n_iter_, stop_reason_ : int, str
        The number of steps, and "converged", "max_iter", or "collapsed" if the map was 0.

    Examples
    --------
    >>> from sklearn.datasets import make_multilabel_classification
    >>> from lsmm import MLKNN
    >>> from lsmm.methods import LM
    >>> X, Y = make_multilabel_classification(60, n_classes=3, random_state=0)
    >>> model = MLKNN(metric=LM(max_iter=5)).fit(X[:50], Y[:50])
    >>> model.predict(X[50:]).shape
    (10, 3)
    """

    def __init__(
        self, *, C: float = 10, eta: float = 0.4, n_neighbors: int = 10, max_iter: int = 500, tol: float = 1e-3
    ) -> None:
        self.C = C
        self.eta = eta
        self.n_neighbors = n_neighbors
        self.max_iter = max_iter
        self.tol = tol

    def _check_settings(self) -> None:
        for name in ("C", "eta", "tol"):
            check_number(name, getattr(self, name), zero_allowed=name == "tol")
        if self.eta >= 1:
            raise InputError(f"eta={self.eta!r} is not allowed. Use a number between 0 and 1.")
        for name in ("n_neighbors", "max_iter"):
            check_integer(name, getattr(self, name), 1)

    def _peak_bytes(self, n: int, d: int, q: int) -> int:
        return 8 * (3 * n * d + 3 * n * min(self.n_neighbors, n) * q + 10 * q * q)

    def _solve(self, prepared: tuple[Matrix, Labels]) -> None:
        X, Y = prepared
        regression = np.linalg.lstsq(X, Y.astype(np.float64))[0]
        neighbors = nearest(X, None, min(self.n_neighbors, len(X) - 1)).rows
        Q = self._descend(MarginLoss(X @ regression, Y, neighbors, self.C), *Y.shape)
        self.map_ = regression @ _semidefinite_root(Q)
        if not self.map_.any():
            self.map_ = np.eye(X.shape[1])
            self.stop_reason_ = COLLAPSED
            warn_of_collapse("LM", "A larger `C` may help.")

    def _descend(self, loss: MarginLoss, n: int, q: int) -> Matrix:
        """Accelerated proximal gradient with backtracking, from the identity."""
        best = previous = Q = np.eye(q)
        values, curvature = [q / 2 + loss(Q)[0]], 0.01 * n * self.C
        momentum, last_momentum, calm = 1.0, 1.0, 0
        while len(values) <= self.max_iter and calm < _CALM_STEPS:
            ahead = Q + (last_momentum - 1) / momentum * (Q - previous)
            value, gradient = loss(ahead)
            previous, curvature = Q, curvature * self.eta
            for _ in range(_RETRIES):
                root = _semidefinite_root(ahead - (gradient + np.eye(q) / 2) / curvature)
                Q = root @ root.T
                reached, step = loss(Q)[0], Q - ahead
                if reached <= value + np.vdot(gradient + curvature / 2 * step, step):
                    break
                curvature /= self.eta
            last_momentum, momentum = momentum, (1 + np.sqrt(1 + 4 * momentum**2)) / 2
            reached += np.trace(Q) / 2
            calm = calm + 1 if abs(reached - values[-1]) <= self.tol * values[-1] else 0
            best = Q if reached < min(values) else best
            values.append(reached)
        self.objective_curve_, self.n_iter_ = np.array(values), len(values) - 1
        self.stop_reason_ = "converged" if calm == _CALM_STEPS else "max_iter"
        return best
