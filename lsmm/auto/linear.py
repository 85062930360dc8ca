"""Logistic regression in which each label leans on its own features.

One distance for all labels blurs a label that hangs on a few features, as a diagnosis may on one word.
"""

import numpy as np
from scipy.special import logit

from lsmm._support.arrays import Labels
from lsmm._support.threads import blocks
from lsmm.auto.selection import sample_of_labels
from lsmm.auto.split_rows import SplitRows
from lsmm.learners.lbfgs import minimize
from lsmm.preparation.moments import label_frequencies
from lsmm.preparation.rows import Array

LABELS_PER_BLOCK = 32
# Many features that say the same, as runs of characters do, need a smaller one.
_PRIOR_VARIANCES = (10.0, 2.5, 0.6)
_LEAST_RELEVANCE, _INTERCEPT_PENALTY = 0.02, 0.1
_MOST_STEPS, _TOLERANCE = 30, 1e-3
# Keeps float32 clear of subnormal numbers, which are slow to compute with.
_FLATTEST_LOGIT = 50


def log_loss(logits: Array, Y: Array) -> tuple[float, Array]:
    """The loss summed over all entries, and the probabilities. SciPy's functions take several times as long."""
    losses = np.clip(logits, -_FLATTEST_LOGIT, _FLATTEST_LOGIT)
    inverses = np.exp(-losses)  # of the probabilities, once 1 is added
    inverses += 1
    losses *= 1 - Y
    losses += np.log(inverses)
    return float(losses.sum()), np.reciprocal(inverses, out=inverses)


def linear_logits(rows: SplitRows, weights: Array) -> Array:
    return rows.times(weights[:-1], weights[-1])


def weight_variances(rows: SplitRows, Y: Array, spread: Array, prior_variance: float) -> Array:
    """A weight's prior variance, features x labels, grows with the squared correlation of its feature and label."""
    relevance = np.square(rows.transposed_times(Y - Y.mean(axis=0))) / (spread[:, None] + 1e-8)
    relevance /= spread @ relevance + 1e-12
    return prior_variance * (relevance + _LEAST_RELEVANCE)


def _fit_block(rows: SplitRows, Y: Array, spread: Array, prior_variance: float) -> Array:
    variances = weight_variances(rows, Y, spread, prior_variance)
    penalties = np.vstack([1 / variances, np.full(Y.shape[1], _INTERCEPT_PENALTY)], dtype=np.float32)
    priors = label_frequencies(Y).astype(np.float32)
    offsets, ones = logit(priors), np.ones(len(Y), np.float32)

    def objective(weights: Array, gradient: Array) -> float:
        loss, errors = log_loss(rows.times(weights[:-1], weights[-1] + offsets), Y)
        errors -= Y
        np.multiply(penalties, weights, out=gradient)
        penalty = float(np.vdot(gradient, weights)) / 2
        gradient[:-1] += rows.transposed_times(errors)
        gradient[-1] += ones @ errors
        return loss + penalty

    curvature = penalties + len(Y) * np.outer(np.append(spread, 1), priors * (1 - priors))
    start, steps = np.zeros_like(penalties), (1 / curvature).astype(np.float32)
    weights = minimize(objective, start, steps, _MOST_STEPS, _TOLERANCE).point
    weights[-1] += offsets
    return weights


def fit_linear(rows: SplitRows, Y: Labels, prior_variance: float) -> Array:
    """Weights, features x labels, with the intercepts as one more row."""
    spread, labels = rows.column_mean_squares(), blocks(Y.shape[1], LABELS_PER_BLOCK)
    return np.hstack([_fit_block(rows, Y[:, block].astype(np.float32), spread, prior_variance) for block in labels])


def choose_prior_variance(rows: SplitRows, Y: Labels, new_rows: SplitRows, new_Y: Labels) -> float:
    """Lower it while the new rows' loss falls, on one block of labels."""
    labels = sample_of_labels(Y, LABELS_PER_BLOCK)
    chosen, least = _PRIOR_VARIANCES[0], np.inf
    for variance in _PRIOR_VARIANCES:
        loss = log_loss(linear_logits(new_rows, fit_linear(rows, Y[:, labels], variance)), new_Y[:, labels])[0]
        if loss >= least:
            break
        chosen, least = variance, loss
    return chosen
