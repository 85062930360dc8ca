"""LIBSVM's calibrated linear SVM, solved by an interior-point method.

LIFT's features are few, unscaled and nearly collinear. LIBSVM's time grows with their scale, while a step here
costs O(rows x features^2) and a few dozen steps suffice at any scale.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.linalg import LinAlgError, cho_factor, cho_solve
from scipy.special import expit

from lsmm._support.arrays import Matrix
from lsmm.learners.lbfgs import minimize_with_scipy

_MAX_STEPS = 200
_TOLERANCE = 1e-6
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
        if gap <= _TOLERANCE * value and (np.abs(imbalance) <= _TOLERANCE * sizes * duals[0].sum()).all():
            return Hyperplane(plane[:p], float(plane[p]), True)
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
