"""COMMU, reconstructed from the abstract of Sun and Zhang (Frontiers of Computer Science, 2021).

This is not the published algorithm: every formula is our choice. See docs/methods.md.
"""

from typing import Annotated, NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.optimize import Bounds
from sklearn.base import TransformerMixin

from lsmm._support.arrays import Floats, Indices, Labels, Matrix, MatrixLike
from lsmm._support.stored import HUGE, Curve, Steps, Stored
from lsmm._support.threads import blocks
from lsmm._support.validation import check_integer, check_number, check_settings
from lsmm.classifiers.staged import Method
from lsmm.learners.collapse import COLLAPSED, warn_of_collapse
from lsmm.learners.lbfgs import Minimum, minimize_with_scipy
from lsmm.learners.lsmm.pairs import fingerprint
from lsmm.learners.units import AUTO, POSITIVE_OR_AUTO, in_unit, unit_of
from lsmm.methods.algebra import distinct_rows, label_affinity, squared_distances
from lsmm.neighbors.search import smallest

# "auto" takes the LSMM paper's C, on rows that are scaled to this spread.
_AUTO_SPREAD = 100
_AUTO_C = 10
_FAR = np.finfo(np.float64).max
_ROWS_PER_BLOCK = 16  # their differences stay in the cache between the value and the gradient


def label_similarity(label_sets: Labels, affinity: Matrix, alpha: float) -> Matrix:
    """The cosine of label sets under alpha I + (1 - alpha) affinity. Empty sets resemble only each other."""
    products = label_sets @ (alpha * np.eye(len(affinity)) + (1 - alpha) * affinity) @ label_sets.T
    empty = ~label_sets.any(axis=1)
    products[np.ix_(empty, empty)] = 1
    lengths = np.sqrt(products.diagonal())
    return products / np.outer(lengths, lengths)


def find_partners(distances: Matrix, similar: NDArray[np.bool_], set_of: NDArray[np.intp], k: int) -> Indices:
    """Rows x 2 x k: each row's nearest similar rows, then its nearest others, with -1 where there are too few."""
    partners = np.empty((len(distances), 2, k), np.intp)
    for block in blocks(len(distances), 64):
        alike = similar[set_of[block]][:, set_of]
        for side, allowed in enumerate((alike, ~alike)):
            found = smallest(np.where(allowed, distances[block], _FAR), k, np.arange(block.start, block.stop))
            partners[block, side] = np.where(found.distances < _FAR, found.rows, -1)
    return partners


class TripletObjective:
    """|w|^2 / 2 + C x the mean over triplets of max(0, 1 + d_w(row, target) - d_w(row, imposter))^2. O(n k d)."""

    def __init__(self, X: Matrix, partners: Indices, C: float) -> None:
        self._real = (partners[:, 0, :, None] >= 0) & (partners[:, 1, None, :] >= 0)
        self._weight = C / max(1, int(self._real.sum()))
        self._squares = X[partners]
        self._squares -= X[:, None, None]
        self._squares **= 2

    def __call__(self, weights: Matrix) -> tuple[float, Matrix]:
        loss, pull = 0.0, np.zeros_like(weights)
        for block in blocks(len(self._real), _ROWS_PER_BLOCK):
            real, squares = self._real[block], self._squares[block].reshape(-1, len(weights))
            distances = (squares @ weights).reshape(len(real), 2, -1)
            hinges = np.maximum(1 + distances[:, 0, :, None] - distances[:, 1, None, :], 0) * real
            loss += float(np.vdot(hinges, hinges))
            pull += np.hstack([hinges.sum(axis=2), -hinges.sum(axis=1)]).ravel() @ squares
        return float(weights @ weights) / 2 + self._weight * loss, weights + 2 * self._weight * pull


class _Prepared(NamedTuple):
    X: Matrix  # in `unit`
    unit: float
    distances: Matrix
    label_sets: Labels
    set_of: NDArray[np.intp]
    affinity: Matrix
    solved: dict[tuple[object, ...], Minimum]  # many points of a grid give the same triplets


class COMMU(TransformerMixin, Method):
    """A metric with one weight per feature, reconstructed from the abstract of Sun and Zhang (2021).

    It is fitted to triplets of a row, a target (a near row with similar labels) and an imposter (a near row with
    dissimilar labels).

    Parameters
    ----------
    alpha : float
        From 0 to 1. At 1, only shared labels make two label sets similar. Below 1, co-occurring labels count too.
    theta : float
        Rows whose label sets are at least this similar can be targets. The others can be imposters.
    C : float or "auto"
        The weight of the loss. "auto" means 10, on rows that are scaled to a spread of 100, as LSMM defines it.
    n_neighbors : int
        The number of targets per row, and the number of imposters.
    max_iter : int
        The maximum number of steps of L-BFGS-B.

    Attributes
    ----------
    weights_ : ndarray
        Each feature's factor in the squared distance.
    objective_curve_, n_iter_, stop_reason_ : ndarray, int, str
        The objective at the start and after each step, the number of steps, and why the fit stopped, as in LSMM.

    Examples
    --------
    >>> from sklearn.datasets import make_multilabel_classification
    >>> from lsmm import MLKNN
    >>> from lsmm.methods import COMMU
    >>> X, Y = make_multilabel_classification(60, n_classes=3, random_state=0)
    >>> model = MLKNN(metric=COMMU(max_iter=5)).fit(X[:50], Y[:50])
    >>> model.predict(X[50:]).shape
    (10, 3)
    """

    weights_: Annotated[Floats, Stored("features", 0, HUGE)]
    objective_curve_: Curve
    n_iter_: Steps

    _solver_settings = ("alpha", "theta", "n_neighbors", "max_iter")

    def __init__(
        self,
        *,
        alpha: float = 0.4,
        theta: float = 0.4,
        C: float | str = AUTO,
        n_neighbors: int = 10,
        max_iter: int = 200,
    ) -> None:
        self.alpha = alpha
        self.theta = theta
        self.C = C
        self.n_neighbors = n_neighbors
        self.max_iter = max_iter

    def transform(self, X: MatrixLike) -> Matrix:
        """Map the rows so that their Euclidean distances are the learned distances."""
        return self._queries(X) * np.sqrt(self.weights_)

    def _check_settings(self) -> None:
        for name in ("alpha", "theta"):
            check_number(name, getattr(self, name), zero_allowed=True, most=1)
        check_settings(self, {"C": POSITIVE_OR_AUTO})
        for name in ("n_neighbors", "max_iter"):
            check_integer(name, getattr(self, name), 1)

    def _peak_bytes(self, n: int, d: int, q: int) -> int:
        return 8 * n * (2 * n + (2 * min(self.n_neighbors, n) + 2) * d)

    def _prepare(self, X: Matrix, Y: Labels) -> _Prepared:
        first, set_of = distinct_rows(Y)
        unit = 1.0
        if self.C == AUTO:
            unit = unit_of(AUTO, X, _AUTO_SPREAD)
            X = in_unit(X - X.min(axis=0), unit)
        return _Prepared(X, unit, squared_distances(X), Y[first], set_of, label_affinity(Y), {})

    def _solve(self, prepared: _Prepared) -> None:
        # The allowance keeps a similarity that equals theta from falling on either side by rounding.
        similar = label_similarity(prepared.label_sets, prepared.affinity, self.alpha) >= self.theta - 1e-12
        problem = (fingerprint(similar), self.n_neighbors, self.max_iter)
        if problem not in prepared.solved:
            k = min(self.n_neighbors, len(prepared.X) - 1)
            partners = find_partners(prepared.distances, similar, prepared.set_of, k)
            prepared.solved[problem] = self._minimize(prepared.X, partners)
        weights, values, self.stop_reason_ = prepared.solved[problem]
        self.weights_ = weights / prepared.unit**2
        self.objective_curve_, self.n_iter_ = np.array(values), len(values) - 1
        if not weights.any():
            self.weights_ = np.ones_like(weights)
            self.stop_reason_ = COLLAPSED
            warn_of_collapse("COMMU", "It found no triplets, or no feature that helps with them. Try another `theta`.")

    def _minimize(self, X: Matrix, partners: Indices) -> Minimum:
        objective = TripletObjective(X, partners, _AUTO_C if self.C == AUTO else float(self.C))
        scale = X.var(axis=0) + 0.01  # leaves the optimum alone, and conditions raw features

        def rescaled(point: Matrix) -> tuple[float, Matrix]:
            value, gradient = objective(point / scale)
            return value, gradient / scale

        found = minimize_with_scipy(rescaled, np.zeros_like(scale), self.max_iter, Bounds(0, np.inf))
        return found._replace(point=found.point / scale)
