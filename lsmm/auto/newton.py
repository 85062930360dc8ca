"""Many small logistic regressions at once, by Newton's method, as the calibration needs them."""

import numpy as np
from scipy.optimize import lsq_linear

from lsmm._support.arrays import Matrix
from lsmm._support.threads import blocks
from lsmm.auto.linear import sigmoid
from lsmm.preparation.rows import Array

CELLS_PER_BLOCK = 8192  # these stay in the processor's cache
_MOST_NEWTON_STEPS = 50
_LEAST_DECREMENT = 0.1
_LEAST_REMAINDER = 0.05


def _losses(logits: Array, signs: Array, counts: Array) -> Matrix:
    return -(counts * np.log(sigmoid(signs * logits))).sum(axis=1, dtype=np.float64)


def logistic_regressions(
    inputs: Array, truth: Array, counts: Array, offsets: Array, penalty: float, least: Matrix | None = None
) -> Matrix:
    """Newton's method with step halving, for several regressions at once, with weights of at least `least`.

    `inputs` is regressions x inputs x cases. The other arrays are regressions x cases, where a case counts `counts`
    times.
    """
    weights = np.zeros(inputs.shape[:2])
    logits = offsets.astype(np.float32)
    signs = 2 * truth - 1
    values = _losses(logits, signs, counts)
    for _ in range(_MOST_NEWTON_STEPS):
        expected = sigmoid(logits)
        gradients = penalty * weights + (inputs @ (counts * (expected - truth))[:, :, None])[:, :, 0]
        hessians = _hessians(inputs, counts * expected * (1 - expected), penalty)
        if least is None:
            steps = np.linalg.solve(hessians, gradients[:, :, None])[:, :, 0]
        else:
            steps = np.array(list(map(_bounded_step, hessians, gradients, weights - least)))
        moves = (steps[:, None].astype(np.float32) @ inputs)[:, 0]
        lengths = np.ones((len(steps), 1), np.float32)
        decrements = (gradients * steps).sum(axis=1)
        for _ in range(30):
            trial_weights = weights - lengths * steps
            trial_logits = logits - lengths * moves
            reached = _losses(trial_logits, signs, counts) + penalty * np.square(trial_weights).sum(axis=1) / 2
            # So near the optimum the whole step is safe, and its gain may be lost in rounding.
            if not (worse := (reached > values) & (decrements > _LEAST_DECREMENT)).any():
                break
            lengths[worse] /= 2
        weights = trial_weights
        logits = trial_logits
        values = reached
        if decrements.max() < _LEAST_DECREMENT:
            break
    return weights


def _bounded_step(hessian: Matrix, gradient: Matrix, longest: Matrix) -> Matrix:
    spread, axes = np.linalg.eigh(hessian)
    roots = np.sqrt(np.maximum(spread, 1e-3))  # float32 sums can outweigh the penalty
    return lsq_linear(roots[:, None] * axes.T, axes.T @ gradient / roots, (-np.inf, longest), "bvls").x


def _hessians(inputs: Array, curvatures: Array, penalty: float) -> Matrix:
    roots = np.sqrt(curvatures)[:, None]
    hessians = np.tile(penalty * np.eye(inputs.shape[1]), (len(inputs), 1, 1))
    for block in blocks(inputs.shape[2], CELLS_PER_BLOCK):
        weighted = inputs[:, :, block] * roots[:, :, block]
        hessians += weighted @ weighted.mT
    return hessians


def left_out_logits(
    inputs: Array, truth: Array, counts: Array, offsets: Array, penalty: float, weights: Matrix
) -> Array:
    """Each case's logit under weights that were fitted without it, as one Newton step from `weights` estimates it."""
    logits = offsets + (weights[:, None].astype(np.float32) @ inputs)[:, 0]
    expected = sigmoid(logits)
    curvatures = expected * (1 - expected)
    inverses = np.linalg.inv(_hessians(inputs, counts * curvatures, penalty)).astype(np.float32)
    leverages = np.einsum("ric,ric->rc", inputs, inverses @ inputs)
    return logits + leverages * (expected - truth) / np.maximum(1 - curvatures * leverages, _LEAST_REMAINDER)
