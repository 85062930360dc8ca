"""LIMIC: label-specific multi-semantics metric learning (Mao, Wang and Zhang, IJCAI 2023)."""

import warnings
from dataclasses import replace
from typing import Annotated, NamedTuple, Self

import numpy as np
from scipy.sparse.csgraph import laplacian
from sklearn.exceptions import ConvergenceWarning
from sklearn.utils.validation import check_is_fitted

from lsmm._support.arrays import Features, Floats, Labels, Matrix, MatrixLike
from lsmm._support.stored import Curve, Steps, Stored
from lsmm._support.threads import TaskMap, task_map, thread_count
from lsmm._support.validation import Allowed, check_settings
from lsmm.classifiers.staged import Method
from lsmm.compiled.algebra import dot
from lsmm.compiled.lanes import aligned_zeros, padded
from lsmm.learners.collapse import COLLAPSED, warn_of_collapse, zeroed_if_collapsed
from lsmm.learners.lbfgs import Function, Minimum, minimize
from lsmm.learners.lsmm.objective import Constants, FitSize, Objective, checked_factors, factors_in_unit, stack_maps
from lsmm.learners.lsmm.pairs import PairedRows, Pairs, mine_pairs, pair_rows
from lsmm.learners.units import AUTO, PENALTY, in_unit, penalty_in_unit, unit_of
from lsmm.methods.algebra import label_affinity
from lsmm.neighbors.products import times
from lsmm.neighbors.spaces import Space, map_spaces
from lsmm.preparation.reduction import Factors

# The preconditioner counts in parts of LSMM's loss, which sums 40 pairs at alpha = 0.4 where LIMIC's averages at 1.
_PARTS_PER_LABEL = 1 / 16
_HALVINGS = 100
# "auto" takes the lambdas of the authors' demonstration, on rows that are scaled to this spread.
_AUTO_SPREAD = 100
_AUTO_LAMBDA1 = 1
_AUTO_LAMBDA2 = 100
_SETTINGS = {
    "lambda1": PENALTY,
    "lambda2": PENALTY,
    "gamma": Allowed(float),
    "n_neighbors": Allowed(int),
    "solver": Allowed(choices=("lbfgs", "descent")),
    "n_components": Allowed(int),
    "max_iter": Allowed(int),
    "tol": Allowed(float, zero=True),
}


class _Prepared(NamedTuple):
    X: Matrix
    Y: Labels
    factors: Factors | None
    by_rescaling: dict[bool, PairedRows]  # as in LSMM's SharedPairs


def penalty_matrix(Y: Labels, lambda1: float, lambda2: float) -> Matrix:
    """P such that both penalties together are the sum of P[p, r] <L_p, L_r>."""
    return lambda1 * np.eye(Y.shape[1]) + 2 * lambda2 * laplacian(label_affinity(Y))


class LimicObjective:
    """The sum over labels of the mean smooth hinge of their pairs, plus the penalties on the local maps.

    The maps are stacked by `stack_maps`: the global one, then one for each label that has pairs. A label's loss
    is LSMM's with a single part, divided by its pairs instead of its rows.
    """

    def __init__(
        self,
        X: Floats,
        pairs: Pairs,
        gamma: float,
        penalties: Matrix,
        run: TaskMap = map,
        factors: Factors | None = None,
    ) -> None:
        n, q, rows = len(X), len(pairs.labels), np.arange(len(X))[:, None]
        lists = zip(pairs.target_list_of, pairs.imposters, strict=True)
        n_pairs = np.array([(pairs.target_lists[of] != rows).sum() + (others != rows).sum() for of, others in lists])
        pairs, one_part = replace(pairs, labels=np.arange(q)), np.zeros((n, q), np.int8)
        self._loss = Objective(X, pairs, one_part, 1, Constants(gamma, 1, 0, 0), run, factors, n * q / n_pairs)
        self._penalties = penalties

    def __call__(self, maps: Floats, gradient: Floats) -> float:
        """The value at `maps`. The gradient is written into `gradient`."""
        value = self._loss(maps, gradient)
        # In float64: under a large lambda2 this is a small difference of large terms.
        local = maps[1:].reshape(-1, maps[0].size).astype(np.float64)
        pull = times(self._penalties, local)
        gradient[1:] += 2 * pull.reshape(gradient[1:].shape)
        return value + dot(local.ravel(), pull.ravel())


def gradient_descent(function: Function, point: Floats, max_iter: int, tol: float) -> Minimum:
    """The authors' optimiser. Its step is halved until the value does not rise, and then grows by 1%."""
    gradient, trial, trial_gradient = (aligned_zeros(point.shape, point.dtype) for _ in range(3))
    values, length = [function(point, gradient)], 0.1
    while len(values) <= max_iter:
        for _ in range(_HALVINGS):
            np.subtract(point, length * gradient, out=trial)
            if (reached := function(trial, trial_gradient)) <= values[-1]:
                break
            length /= 2
        else:
            return Minimum(point, values, "failed")
        point, trial, gradient, trial_gradient = trial, point, trial_gradient, gradient
        values.append(reached)
        length *= 1.01
        if len(values) - 1 > 50 and values[-2] - reached < tol:
            return Minimum(point, values, "converged")
    return Minimum(point, values, "max_iter")


class LIMIC(Method):
    """A global map L0 and one map Lp per label. A label's squared distance is |(L0 + Lp)^T (x - x')|^2.

    A label with fewer than 2 positives or 2 negatives takes no part in the fit, and uses L0 alone. If that is true
    of all labels, distances are Euclidean.

    Parameters
    ----------
    lambda1, lambda2 : float or "auto"
        The penalties on the labels' maps, and on the differences between the maps of co-occurring labels. "auto"
        means 0.01 and 1 times the spread of the training rows, as LSMM defines it.
    gamma : float
        The squared distance that should separate pairs that agree on a label from pairs that disagree.
    n_neighbors : int
        Each row is paired with this many nearest rows that agree with it on the label, and as many that disagree.
    solver : {"lbfgs", "descent"}
        "lbfgs" is our variant: LSMM's low-rank maps, initialisation and optimiser. "descent" is the authors' own
        gradient descent on square maps, starting from the identity. It is far slower on many features.
    n_components : int
        The maximum rank of each map. "descent" ignores it.
    max_iter, tol : int, float
        "lbfgs" stops as LSMM does. "descent" stops when a step after the 50th lowers the objective by less than tol.
    n_jobs : int or None
        The number of threads, which does not affect the results. None uses as many as BLAS is allowed.

    Attributes
    ----------
    global_map_, local_maps_ : ndarray
        The global map, features x rank, and the labels' maps, labels x features x rank.
    objective_curve_, n_iter_, stop_reason_ : ndarray, int, str
        The objective at the start and after each step, the number of steps, and why the fit stopped, as in LSMM.

    Examples
    --------
    >>> from sklearn.datasets import make_multilabel_classification
    >>> from lsmm import MLKNN
    >>> from lsmm.methods import LIMIC
    >>> X, Y = make_multilabel_classification(60, n_classes=3, random_state=0)
    >>> model = MLKNN(metric=LIMIC(max_iter=5)).fit(X[:50], Y[:50])
    >>> model.predict(X[50:]).shape
    (10, 3)
    """

    global_map_: Annotated[Matrix, Stored("features rank")]
    local_maps_: Annotated[Matrix, Stored("labels features rank")]
    objective_curve_: Curve
    n_iter_: Steps

    _solver_settings = ("lambda1", "lambda2", "gamma", "n_components", "max_iter", "tol")

    def __init__(
        self,
        *,
        lambda1: float | str = AUTO,
        lambda2: float | str = AUTO,
        gamma: float = 2,
        n_neighbors: int = 10,
        solver: str = "lbfgs",
        n_components: int = 32,
        max_iter: int = 500,
        tol: float = 1e-3,
        n_jobs: int | None = None,
    ) -> None:
        self.lambda1 = lambda1
        self.lambda2 = lambda2
        self.gamma = gamma
        self.n_neighbors = n_neighbors
        self.solver = solver
        self.n_components = n_components
        self.max_iter = max_iter
        self.tol = tol
        self.n_jobs = n_jobs

    def fit(self, X: MatrixLike, y: MatrixLike, *, factors: Factors | None = None) -> Self:
        """Learn from X (rows x features) and y (rows x labels). `factors` speeds the fit up, as in `LSMM.fit`."""
        return self._fit(X, y, factors=factors)

    def spaces(self, X: Features, Y: Labels) -> list[Space]:
        """Return how each label measures distance."""
        check_is_fitted(self)
        return map_spaces(self.global_map_, self.local_maps_[:, None], X, Y)

    def _check_settings(self) -> None:
        check_settings(self, _SETTINGS)

    @property
    def _dtype(self) -> np.dtype[np.floating]:
        return np.dtype(np.float32 if self.solver == "lbfgs" else np.float64)

    def _rank(self, d: int) -> int:
        return min(d, self.n_components) if self.solver == "lbfgs" else d

    def _peak_bytes(self, n: int, d: int, q: int) -> int:
        rank, itemsize, threads = self._rank(d), self._dtype.itemsize, thread_count(self.n_jobs)
        as_lsmm = FitSize(n, d, q, 1, rank, 2 * self.n_neighbors, itemsize, threads).bytes_by_remedy()
        return sum(as_lsmm.values()) + q * padded(rank) * 24 * d

    def _prepare(self, X: Matrix, Y: Labels, factors: Factors | None = None) -> _Prepared:
        return _Prepared(X, Y, checked_factors(factors, X), {})

    def _pair(self, X: Matrix, Y: Labels) -> PairedRows:
        with task_map(thread_count(self.n_jobs)) as run:
            pairs = mine_pairs(X, Y, self.n_neighbors, self.n_neighbors, run)
        return pair_rows(X, pairs, self._dtype)

    def _solve(self, prepared: _Prepared) -> None:
        X, Y, factors, by_rescaling = prepared
        is_auto = AUTO in (self.lambda1, self.lambda2)
        unit = unit_of(AUTO, X, _AUTO_SPREAD) if is_auto else 1.0
        if is_auto not in by_rescaling:
            by_rescaling[is_auto] = self._pair(in_unit(X - X.min(axis=0), unit) if is_auto else X, Y)
        paired = by_rescaling[is_auto]
        self._require_finite(paired.spread)
        labels, d = paired.pairs.labels, paired.rows.shape[1]
        if len(labels):
            maps, values, self.stop_reason_ = self._minimize(paired, unit, Y[:, labels], factors_in_unit(factors, unit))
            self._require_finite(values)
            self.global_map_ = maps[0, :, : self._rank(d)].astype(np.float64) / unit
            self.local_maps_ = np.zeros((Y.shape[1], *self.global_map_.shape))
            self.local_maps_[labels] = maps[1:, :, : self._rank(d)]
            self.local_maps_ /= unit
        else:
            values, self.stop_reason_ = [0.0], "converged"
            self.global_map_, self.local_maps_ = np.zeros((d, 1)), np.zeros((Y.shape[1], d, 1))
        self.objective_curve_, self.n_iter_ = np.array(values), len(values) - 1
        if self.stop_reason_ == COLLAPSED:
            warn_of_collapse("LIMIC", "A larger `gamma` or a smaller `lambda1` may help.")
        if self.stop_reason_ == "failed":
            warnings.warn(
                f"LIMIC failed after {self.n_iter_} steps: no step lowers the objective, although it is not at a "
                "minimum. Rescale the features, as with StandardScaler.",
                ConvergenceWarning,
                stacklevel=3,
            )

    def _minimize(self, paired: PairedRows, unit: float, Y: Labels, factors: Factors | None) -> Minimum:
        d = paired.rows.shape[1]
        lambda1 = penalty_in_unit(self.lambda1, unit, _AUTO_LAMBDA1)
        lambda2 = penalty_in_unit(self.lambda2, unit, _AUTO_LAMBDA2)
        penalties = penalty_matrix(Y, lambda1, lambda2)
        no_local = np.zeros((Y.shape[1], 1, d, self._rank(d)))
        with task_map(thread_count(self.n_jobs)) as run, np.errstate(over="ignore", invalid="ignore"):
            objective = LimicObjective(paired.rows, paired.pairs, self.gamma, penalties, run, factors)
            if self.solver == "descent":
                start = stack_maps(np.eye(d), no_local, self._dtype)
                return zeroed_if_collapsed(objective, gradient_descent(objective, start, self.max_iter, self.tol))
            shared = paired.inverse_curvature(Y.shape[1] * _PARTS_PER_LABEL, 0)
            local = [paired.inverse_curvature(_PARTS_PER_LABEL, penalty) for penalty in penalties.diagonal()]
            start = stack_maps(paired.leading_map(self._rank(d), shared, self.gamma), no_local, self._dtype)
            weights = np.array([shared, *local], self._dtype)[:, :, None]
            return zeroed_if_collapsed(objective, minimize(objective, start, weights, self.max_iter, self.tol))
