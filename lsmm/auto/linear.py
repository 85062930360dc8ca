"""Logistic regression in which each label leans on its own features.

One distance for all labels blurs a label that hangs on a few features, as a diagnosis may on one word.
"""

import numpy as np
from scipy.special import expit, logit

from lsmm._support.threads import blocks
from lsmm.learners.lbfgs import minimize
from lsmm.preparation.rows import Array, Rows

_LABELS_PER_BLOCK = 64
_PRIOR_VARIANCE, _LEAST_RELEVANCE, _INTERCEPT_PENALTY = 10, 0.02, 0.1


def label_priors(Y: Array) -> Array:
    return (Y.sum(axis=0) + 0.5) / (len(Y) + 1)


def log_loss(logits: Array, Y: Array) -> float:
    """Summed over all entries."""
    return float((np.maximum(logits, 0) + np.log1p(np.exp(-np.abs(logits))) - Y * logits).sum(dtype=np.float64))


def linear_logits(rows: Rows, weights: Array) -> Array:
    return rows.times(weights[:-1]) + weights[-1]


def _penalties(rows: Rows, Y: Array, spread: Array) -> Array:
    """A weight's prior variance grows with the squared correlation of its feature and label."""
    relevance = np.square(rows.transposed_times(Y - Y.mean(axis=0))) / (spread[:, None] + 1e-8)
    relevance /= spread @ relevance + 1e-12
    penalties = 1 / (_PRIOR_VARIANCE * (relevance + _LEAST_RELEVANCE))
    return np.vstack([penalties, np.full(Y.shape[1], _INTERCEPT_PENALTY)]).astype(np.float32)


def _fit_block(rows: Rows, Y: Array, spread: Array) -> Array:
    priors, penalties = label_priors(Y).astype(np.float32), _penalties(rows, Y, spread)
    offsets = logit(priors)

    def objective(weights: Array, gradient: Array) -> float:
        logits = linear_logits(rows, weights) + offsets
        errors = expit(logits) - Y
        gradient[:-1], gradient[-1] = rows.transposed_times(errors), errors.sum(axis=0)
        gradient += penalties * weights
        return log_loss(logits, Y) + float((penalties * weights**2).sum(dtype=np.float64)) / 2

    curvature = penalties + len(Y) * np.outer(np.append(spread, 1), priors * (1 - priors))
    weights = minimize(objective, np.zeros_like(penalties), (1 / curvature).astype(np.float32), 30, 1e-3).point
    weights[-1] += offsets
    return weights


def fit_linear(rows: Rows, Y: Array) -> Array:
    """Weights, features x labels, with the intercepts as one more row."""
    spread, labels = rows.column_mean_squares(), blocks(Y.shape[1], _LABELS_PER_BLOCK)
    return np.hstack([_fit_block(rows, Y[:, block].astype(np.float32), spread) for block in labels])
