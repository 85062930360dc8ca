"""LIFT: multi-label learning with label-specific features (Zhang and Wu, IEEE TPAMI 2015).

It uses LIBSVM's calibrated linear SVM, solved here by an interior-point method. LIFT's features are few, unscaled and
nearly collinear. LIBSVM's time grows with their scale, while a step here costs O(rows x features^2) and a few dozen
steps suffice at any scale.
"""

import warnings
from typing import Annotated, NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.linalg import LinAlgError, cho_factor, cho_solve
from scipy.special import expit
from sklearn.cluster import KMeans
from sklearn.exceptions import ConvergenceWarning
from sklearn.utils import check_random_state
from threadpoolctl import ThreadpoolController

from lsmm._support.arrays import Indices, Labels, Matrix, MatrixLike, Seed
from lsmm._support.stored import Sizes, Stored, require
from lsmm._support.threads import blocks, task_map, thread_count
from lsmm._support.validation import check_number, check_settings
from lsmm.classifiers.base import MultiLabelClassifier
from lsmm.classifiers.staged import Method, product
from lsmm.learners.lbfgs import minimize_with_scipy
from lsmm.learners.units import AUTO, POSITIVE_OR_AUTO, in_unit, unit_of
from lsmm.methods.algebra import column_means, share_of

_AUTO_SPREAD = 100
_MAX_STEPS = 200
_TOLERANCE = 1e-6
# Copies of a row in both classes make the system singular, and the imbalance then stalls above the tolerance.
_STALLED_TOLERANCE = 1e-4
_CALIBRATION_FOLDS = 5
# Decision values that differ by less than this (the margin is 1) are the solver's noise around w = 0.
_FLAT = 1e-3


class Hyperplane(NamedTuple):
    weights: Matrix
    bias: float
    converged: bool


def _longest_step(values: Matrix, changes: Matrix) -> float:
    """The length, at most 1, at which the first of the positive values reaches 0."""
    return 1 / max(1.0, float((-changes / values).max()))


def fit_svm(features: Matrix, positive: NDArray[np.bool_]) -> Hyperplane:
    """Minimise |w|^2 / 2 + the sum of the hinge losses, with a free bias, by Mehrotra's predictor and corrector."""
    n, p = features.shape
    if positive.all() or not positive.any():
        return Hyperplane(np.zeros(p), 1.0 if positive.any() else -1.0, True)
    A = np.column_stack([features, np.ones(n)]) * np.where(positive, 1.0, -1.0)[:, None]
    penalised, plane, scaled = np.append(np.ones(p), 0), np.zeros(p + 1), np.empty_like(A)
    # Row 0: each margin's surplus, and its multiplier. Row 1: each hinge loss, and its multiplier.
    slacks, duals = np.array([np.ones(n), np.full(n, 2.0)]), np.full((2, n), 0.5)
    sizes = np.abs(A).max(axis=0)

    def direction(wanted: Matrix) -> tuple[Matrix, Matrix, Matrix]:
        """Newton's step toward changing slacks x duals by `wanted`."""
        push = wanted[0] / duals[0] - wanted[1] / duals[1]
        move = cho_solve(factor, (weights * push) @ A - imbalance, check_finite=False)
        shift = weights * (push - A @ move)
        shifts = np.array([shift, -shift])
        return move, (wanted - slacks * shifts) / duals, shifts

    for _ in range(_MAX_STEPS):
        imbalance, products = penalised * plane - duals[0] @ A, slacks * duals
        gap, value = products.sum(), plane[:p] @ plane[:p] / 2 + slacks[1].sum()
        # Once the gap is lost in the rounding, further steps only shrink it until the weights overflow.
        has_stalled = gap <= np.finfo(float).eps * value
        tolerance = _STALLED_TOLERANCE if has_stalled else _TOLERANCE
        if gap <= _TOLERANCE * value and (np.abs(imbalance) <= tolerance * sizes * duals[0].sum()).all():
            return Hyperplane(plane[:p], float(plane[p]), True)
        if has_stalled:
            break
        weights = 1 / (slacks / duals).sum(axis=0)
        np.multiply(A, np.sqrt(weights)[:, None], out=scaled)
        system = scaled.T @ scaled
        # The last term outweighs the rounding in the product, and does not move the optimum.
        system[np.diag_indices(p + 1)] += penalised + 1e-13 * system.diagonal()
        try:
            factor = cho_factor(system, check_finite=False)
        except LinAlgError:
            break
        _, slack_change, dual_change = direction(-products)
        length = min(_longest_step(slacks, slack_change), _longest_step(duals, dual_change))
        hoped = np.vdot(slacks + length * slack_change, duals + length * dual_change)
        centre = (hoped / gap) ** 3 * gap / (2 * n)
        move, slack_change, dual_change = direction(centre - products - slack_change * dual_change)
        length = 0.99 * min(_longest_step(slacks, slack_change), _longest_step(duals, dual_change))
        plane, slacks, duals = plane + length * move, slacks + length * slack_change, duals + length * dual_change
    return Hyperplane(plane[:p], float(plane[p]), False)


def fit_sigmoid(decisions: Matrix, positive: NDArray[np.bool_]) -> tuple[float, float]:
    """Platt's scaling: the slope and offset that take a decision value to log-odds."""
    n_positive, n = int(positive.sum()), len(positive)
    targets = np.where(positive, (n_positive + 1) / (n_positive + 2), 1 / (n - n_positive + 2))
    prior = float(np.log(targets.sum() / (1 - targets).sum()))
    if np.ptp(decisions) < _FLAT:
        return 0.0, prior
    mean, deviation = decisions.mean(), decisions.std()
    design = np.column_stack([(decisions - mean) / deviation, np.ones(n)])

    def cross_entropy(line: Matrix) -> tuple[float, Matrix]:
        odds = design @ line
        return float((np.logaddexp(0, odds) - targets * odds).sum()), (expit(odds) - targets) @ design

    slope, offset = minimize_with_scipy(cross_entropy, np.array([0, prior]), 100).point
    return slope / deviation, offset - slope * mean / deviation


def fit_calibrated_svm(features: Matrix, positive: NDArray[np.bool_], random: np.random.RandomState) -> Hyperplane:
    """Log-odds: the SVM of all rows, scaled by a sigmoid fitted to decision values from five random folds."""
    mean = features.mean(axis=0)
    centred = features - mean
    # Neither a shift nor a rotation changes the optimum, and uncorrelated columns keep the steps accurate.
    axes = np.linalg.eigh(centred.T @ centred)[1]
    rotated, decisions, converged = centred @ axes, np.empty(len(features)), True
    fold_of = random.permutation(len(features)) % _CALIBRATION_FOLDS
    for fold in np.unique(fold_of):
        held_out = fold_of == fold
        plane = fit_svm(rotated[~held_out], positive[~held_out])
        decisions[held_out] = rotated[held_out] @ plane.weights + plane.bias
        converged &= plane.converged
    slope, offset = fit_sigmoid(decisions, positive)
    plane = fit_svm(rotated, positive)
    weights = slope * (axes @ plane.weights)
    return Hyperplane(weights, slope * plane.bias + offset - mean @ weights, converged and plane.converged)


def cluster_centres(X: Matrix, count: int, random: np.random.RandomState) -> Matrix:
    if count == 1:
        return X.mean(axis=0, keepdims=True)
    return KMeans(count, n_init=1, max_iter=100, tol=0, random_state=random).fit(X).cluster_centers_


def distances_to(centres: Matrix, X: Matrix) -> Matrix:
    """Rows x centres, not squared."""
    squares = np.einsum("ij,ij->i", X, X)[:, None] - 2 * product(X, centres.T) + (centres**2).sum(axis=1)
    return np.sqrt(np.maximum(squares, 0))


class LIFT(MultiLabelClassifier, Method):
    """For each label, a calibrated linear SVM on the distances to k-means centres of its positives and negatives.

    A label that is constant in training keeps that value, with a score of 0 or 1.

    Parameters
    ----------
    ratio : float
        The paper's r. The positives and the negatives each get ceil(ratio x the smaller group's size) centres.
    unit : float or "auto"
        The features are divided by this. "auto" gives the training rows a spread of 100, as LSMM defines it, so that
        their units do not matter. 1 is the published method.
    n_jobs : int or None
        The number of threads, which does not affect the results. None uses as many as BLAS is allowed.
    random_state : int, RandomState or None
        Seeds k-means and the calibration folds.

    Attributes
    ----------
    mean_, centres_ : ndarray
        The training mean, and all labels' centres relative to it.
    label_of_centre_, coef_, intercept_ : ndarray
        Each centre's label, each centre's weight in that label's log-odds, and each label's intercept.
    stop_reason_ : str
        "converged", or "failed" if an SVM fell short of its tolerance, which also warns.

    Examples
    --------
    >>> from sklearn.datasets import make_multilabel_classification
    >>> from lsmm.methods import LIFT
    >>> X, Y = make_multilabel_classification(60, n_classes=3, random_state=0)
    >>> LIFT().fit(X[:50], Y[:50]).predict(X[50:]).shape
    (10, 3)
    """

    mean_: Annotated[Matrix, Stored("features")]
    centres_: Annotated[Matrix, Stored("centres? features")]
    label_of_centre_: Annotated[Indices, Stored("centres?", below="labels")]
    coef_: Annotated[Matrix, Stored("centres?")]
    intercept_: Annotated[Matrix, Stored("labels", -np.inf, np.inf)]  # a label that never varied has infinite odds

    def __init__(
        self, *, ratio: float = 0.1, unit: float | str = AUTO, n_jobs: int | None = None, random_state: Seed = 0
    ) -> None:
        self.ratio = ratio
        self.unit = unit
        self.n_jobs = n_jobs
        self.random_state = random_state

    def predict_proba(self, X: MatrixLike) -> Matrix:
        """Return the calibrated probabilities, rows x labels."""
        X = self._queries(X)
        odds = np.tile(self.intercept_, (len(X), 1))
        labels, starts = np.unique(self.label_of_centre_, return_index=True)
        for block in blocks(len(X) if len(labels) else 0, 512):
            terms = distances_to(self.centres_, X[block] - self.mean_) * self.coef_
            odds[block, labels] += np.add.reduceat(terms, starts, axis=1)
        return expit(odds)

    def predict(self, X: MatrixLike) -> NDArray[np.int64]:
        """Return the predicted labels as 0/1, rows x labels."""
        return self._decide(self.predict_proba(X)).astype(np.int64)

    def _decide(self, scores: Matrix) -> NDArray[np.bool_]:
        return scores > 0.5

    def _check_settings(self) -> None:
        check_number("ratio", self.ratio, zero_allowed=False, most=1)
        check_settings(self, {"unit": POSITIVE_OR_AUTO})

    def _check_stored(self, sizes: Sizes) -> None:
        require((np.diff(self.label_of_centre_) >= 0).all(), "label_of_centre_ is out of order")

    def _peak_bytes(self, n: int, d: int, q: int) -> int:
        most_centres = share_of(n, self.ratio) + 2
        return 8 * n * (d + min(q, thread_count(self.n_jobs)) * (3 * d + 7 * most_centres))

    def _solve(self, prepared: tuple[Matrix, Labels]) -> None:
        X, Y = prepared
        mean, openmp = column_means(X), ThreadpoolController().select(user_api="openmp")
        unit = unit_of(self.unit, X, _AUTO_SPREAD)
        rows = X - mean if self.unit == 1 else in_unit(X - mean, unit)
        seeds = check_random_state(self.random_state).randint(2**31 - 1, size=Y.shape[1])

        def fit_label(label: int) -> tuple[Matrix, Hyperplane]:
            positive, random = Y[:, label] == 1, np.random.RandomState(seeds[label])
            count = share_of(min(positive.sum(), (~positive).sum()), self.ratio)
            if not count:
                return rows[:0], Hyperplane(np.empty(0), np.inf if positive.any() else -np.inf, True)
            with openmp.limit(limits=1):  # the sums of k-means depend on its number of threads
                centres = np.vstack([cluster_centres(rows[side], count, random) for side in (positive, ~positive)])
            return centres, fit_calibrated_svm(distances_to(centres, rows), positive, random)

        # The outer limit covers builds of OpenMP whose setting is not a thread's own.
        with warnings.catch_warnings(), openmp.limit(limits=1), task_map(thread_count(self.n_jobs)) as run:
            # Fewer distinct rows than clusters repeats a centre, which does no harm.
            warnings.simplefilter("ignore", ConvergenceWarning)
            centres, planes = zip(*run(fit_label, range(Y.shape[1])), strict=True)
        self.mean_, self.centres_ = mean, np.vstack(centres) * unit
        self.label_of_centre_ = np.repeat(np.arange(Y.shape[1]), [len(each) for each in centres])
        self.coef_ = np.concatenate([plane.weights for plane in planes]) / unit
        self.intercept_ = np.array([plane.bias for plane in planes])
        self._require_finite(self.coef_)
        unfinished = [label for label, plane in enumerate(planes) if not plane.converged]
        self.stop_reason_ = "failed" if unfinished else "converged"
        if unfinished:
            warnings.warn(
                f"LIFT's SVMs fell short of their tolerance for the labels in columns {unfinished}. "
                "Rescale the features, as with StandardScaler.",
                ConvergenceWarning,
                stacklevel=3,
            )
