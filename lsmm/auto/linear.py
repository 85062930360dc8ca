"""Logistic regression in which each label leans on its own features.

One distance for all labels blurs a label that hangs on a few features, as a diagnosis may on one word.
"""

import numpy as np
from scipy.special import logit

from lsmm._support.threads import blocks
from lsmm.auto.labels import centred, known_cells, known_priors, sample_of_labels
from lsmm.preparation.rows import Array, Rows

LABELS_PER_BLOCK = 32
# Many features that say the same, as runs of characters do, need a smaller one.
_PRIOR_VARIANCES = (10.0, 2.5, 0.6, 0.15)
_LEAST_RELEVANCE, _INTERCEPT_VARIANCE = 0.02, 10.0
_MOST_STEPS, _TOLERANCE = 30, 1e-3
# Keeps float32 clear of subnormal numbers, which are slow to compute with.
_FLATTEST_LOGIT = 50
_TINY = 1e-20


def sigmoid(logits: Array) -> Array:
    """SciPy's expit takes several times as long."""
    inverses = np.clip(logits, -_FLATTEST_LOGIT, _FLATTEST_LOGIT)
    np.exp(np.negative(inverses, out=inverses), out=inverses)
    inverses += 1
    return np.reciprocal(inverses, out=inverses)


def log_loss(logits: Array, Y: Array) -> float:
    """Summed over the known cells."""
    return float(np.nansum(-np.log(sigmoid((2 * Y - 1) * logits)), dtype=np.float64))


def linear_logits(rows: Rows, weights: Array) -> Array:
    return rows.times(weights[:-1], weights[-1])


def weight_variances(rows: Rows, Y: Array, spread: Array, prior_variance: float) -> Array:
    """A weight's prior variance, features x labels, grows with the squared correlation of its feature and label."""
    relevance = np.square(rows.transposed_times(centred(Y))) / (spread[:, None] + 1e-8)
    relevance /= spread @ relevance + 1e-12
    return prior_variance * (relevance + _LEAST_RELEVANCE)


def _dots(left: Array, right: Array) -> Array:
    return np.einsum("ij,ij->j", left, right)


def _fit_block(rows: Rows, Y: Array, spread: Array, prior_variance: float) -> Array:
    """Preconditioned conjugate gradients, with a direction and a step length for each label.

    L-BFGS would spend most of its time on its history, since texts have many more features than rows.
    """
    variances = weight_variances(rows, Y, spread, prior_variance)
    penalties = 1 / np.vstack([variances, np.full(Y.shape[1], _INTERCEPT_VARIANCE)], dtype=np.float32)
    priors, known, truth = known_priors(Y).astype(np.float32), known_cells(Y).astype(np.float32), Y == 1
    scales = 1 / (penalties + np.outer(np.append(spread, np.float32(1)), known.sum(axis=0) * priors * (1 - priors)))
    pulls, direction, gradient, earlier, scratch = np.zeros((5, *penalties.shape), np.float32)
    logits, size, gained = np.tile(logit(priors), (len(Y), 1)), np.ones_like(priors), 0.0
    expected, truth = known * priors, truth.astype(np.float32)
    for _ in range(_MOST_STEPS):
        errors, gradient, earlier = expected - truth, earlier, gradient
        np.add(rows.transposed_times(errors), pulls[:-1], out=gradient[:-1])  # pulls are penalties x weights
        gradient[-1] = np.einsum("ij->j", errors) + pulls[-1]
        descent = np.multiply(scales, gradient, out=scratch)
        size, earlier_size = _dots(gradient, descent), size
        direction *= np.maximum(size - _dots(earlier, descent), 0) / (earlier_size + _TINY)
        direction -= descent

        moves, pulled = linear_logits(rows, direction), np.multiply(penalties, direction, out=scratch)
        stiffness, resistance = _dots(pulled, direction), _dots(pulls, direction)
        squares, largest = np.square(moves), np.abs(moves).max(axis=0) + _TINY
        length, gain = np.zeros_like(priors), 0.0
        for _ in range(2):
            slope = resistance + length * stiffness + _dots(moves, expected - truth)
            newton = -slope / (stiffness + _dots(squares, expected * (1 - expected)) + _TINY)
            # Damped like this, a Newton step cannot raise a logistic loss.
            step = np.sign(newton) * np.log1p(largest * np.abs(newton)) / largest
            logits += step * moves
            expected, length, gain = known * sigmoid(logits), length + step, gain - float(step @ slope) / 2
        pulls += np.multiply(pulled, length, out=pulled)
        gained += gain
        if gain <= _TOLERANCE * gained:
            break
    weights = pulls / penalties
    weights[-1] += logit(priors)
    return weights


def fit_linear(rows: Rows, Y: Array, prior_variance: float) -> Array:
    """Weights, features x labels, with the intercepts as one more row."""
    spread, weights = rows.column_mean_squares(), np.zeros((len(rows.centre) + 1, Y.shape[1]), np.float32)
    weights[-1] = logit(known_priors(Y))
    with_examples = np.flatnonzero((Y == 1).any(axis=0))
    for block in blocks(len(with_examples), LABELS_PER_BLOCK):
        labels = with_examples[block]
        weights[:, labels] = _fit_block(rows, np.ascontiguousarray(Y[:, labels]), spread, prior_variance)
    return weights


def choose_prior_variance(rows: Rows, Y: Array, new_rows: Rows, new_Y: Array) -> float:
    """The one under which the new rows' loss is least, on one block of labels."""
    labels = sample_of_labels(Y, LABELS_PER_BLOCK)

    def loss(variance: float) -> float:
        return log_loss(linear_logits(new_rows, fit_linear(rows, Y[:, labels], variance)), new_Y[:, labels])

    loosest, loose, tight, tightest = _PRIOR_VARIANCES
    losses = {variance: loss(variance) for variance in (tight, loose)}
    further = tightest if losses[tight] <= losses[loose] else loosest
    losses[further] = loss(further)
    return min(losses, key=losses.__getitem__)
