"""From the voters' scores to probabilities, and from those to thresholds.

One logistic regression is shared by all labels, so that a rare label borrows its calibration from the others.
Each label then corrects it, under a strong penalty, and may draw on the probabilities of related labels.
"""

from typing import Any

import numpy as np
from scipy.optimize import lsq_linear
from scipy.special import expit, logit

from lsmm.auto.linear import label_priors, log_loss
from lsmm.preparation.rows import Array

Calibration = dict[str, Any]

_SHARED_PENALTY, _OWN_PENALTY = 3.0, 30.0
_RELATED_LABELS, _RELATED_SCALE = 32, 4.0
_SUREST_LOGIT = 9.0
# An input that hardly varies holds little but the trace of the row left out, which must not be magnified.
_LEAST_DEVIATION = 0.1
# The voters' places among the inputs, between two constants and two of the rivals.
_VOTERS = slice(2, -2)


def _logistic_regression(inputs: Array, y: Array, offsets: Any, penalty: float, least: Any = -np.inf) -> Array:
    """Newton's method with step halving, for weights of at least `least`. `inputs` is inputs x cases."""
    weights, logits = np.zeros(len(inputs)), offsets + np.zeros(len(y))
    value = log_loss(logits, y)
    for _ in range(50):
        probabilities = expit(logits)
        gradient = inputs @ (probabilities - y) + penalty * weights
        weighted = inputs * np.sqrt(probabilities * (1 - probabilities))
        factor = np.linalg.cholesky(weighted @ weighted.T + penalty * np.eye(len(weights)))
        step = lsq_linear(factor.T, np.linalg.solve(factor, gradient), (-np.inf, weights - least), "bvls").x
        if gradient @ step < 1e-3:
            break
        for length in 0.5 ** np.arange(30):
            trial = weights - length * step
            logits = offsets + trial @ inputs
            if (reached := log_loss(logits, y) + penalty * trial @ trial / 2) < value:
                break
        weights, value = trial, reached
    return weights


def _rivals(scores: Array) -> list[Array]:
    """For each entry, the highest and the sum of its row's other scores."""
    scores = np.clip(scores, 0, 1)
    ranked = np.sort(np.column_stack([np.zeros(len(scores)), scores]), axis=1)
    best, second = ranked[:, -1:], ranked[:, -2:-1]
    return [np.where(scores == best, second, best), scores.sum(axis=1, keepdims=True) - scores]


def _inputs(scores: dict[str, Array], priors: Array) -> Array:
    """Inputs x rows x labels: each voter's score on a linear and on a logarithmic scale, and the label's rivals."""
    plain, stretched = [], []
    if (ridge := scores.get("ridge")) is not None:
        plain.append(ridge)
        stretched += [np.arcsinh(10 * ridge), np.arcsinh(3 * (ridge - priors) / np.sqrt(priors * (1 - priors)))]
    if (vote := scores.get("vote")) is not None:
        plain.append(vote)
        stretched.append(np.log(vote + 0.2 * priors + 0.002))
    if (linear := scores.get("linear")) is not None:
        plain.append(expit(linear))
        stretched.append(np.clip(linear, -_SUREST_LOGIT, _SUREST_LOGIT))
    constants = [np.broadcast_to(each, plain[0].shape) for each in (1.0, logit(priors))]
    return np.stack([*constants, *plain, *stretched, *_rivals(plain[0])], dtype=np.float64)


def _standardize(inputs: Array, calibration: Calibration) -> None:
    inputs -= calibration["means"][:, None, None]
    inputs /= calibration["deviations"][:, None, None]


def _own_inputs(inputs: Array, departures: Array, label: int, calibration: Calibration) -> Array:
    return np.vstack([inputs[:, :, label], _RELATED_SCALE * departures[:, calibration["related"][label]].T])


def fit_calibration(scores: dict[str, Array], Y: Array, scored: Array) -> Calibration:
    """`scores` are those of the rows `scored` of Y, which the voters must have taken for new."""
    priors, never, always, Y = label_priors(Y), ~Y.any(axis=0), Y.all(axis=0), Y[scored]
    inputs = _inputs(scores, priors)
    means, deviations = inputs.mean(axis=(1, 2)), np.array([max(each.std(), _LEAST_DEVIATION) for each in inputs])
    means[0], deviations[0] = 0, 1  # the intercept
    calibration: Calibration = {
        "priors": priors,
        "never": never,
        "always": always,
        "means": means,
        "deviations": deviations,
    }
    _standardize(inputs, calibration)
    offset = float(logit(priors.mean()))
    # Leaving a positive out lowers its label's scores. Where features say little, a negative weight would read that.
    least = np.full(len(inputs), -np.inf)
    least[_VOTERS] = 0
    shared = _logistic_regression(inputs.reshape(len(inputs), -1), Y.ravel(), offset, _SHARED_PENALTY, least)
    shared[0] += offset
    logits = np.tensordot(shared, inputs, 1)
    departures = expit(logits) - priors
    related = np.argsort(-np.abs(departures.T @ departures), axis=1, kind="stable")[:, :_RELATED_LABELS]
    calibration |= {"shared": shared, "related": related.copy()}
    own = [
        _logistic_regression(_own_inputs(inputs, departures, label, calibration), y, logits[:, label], _OWN_PENALTY)
        for label, y in enumerate(Y.T)
    ]
    return calibration | {"own": np.array(own)}


def calibrated(scores: dict[str, Array], calibration: Calibration) -> Array:
    inputs = _inputs(scores, calibration["priors"])
    _standardize(inputs, calibration)
    logits = np.tensordot(calibration["shared"], inputs, 1)
    departures = expit(logits) - calibration["priors"]
    for label, weights in enumerate(calibration["own"]):
        logits[:, label] += weights @ _own_inputs(inputs, departures, label, calibration)
    # A label that never varied stays beyond its prior. The bound is soft, so that its rows keep their order.
    never, always, bound = calibration["never"], calibration["always"], logit(calibration["priors"])
    logits[:, never] = -np.logaddexp(-logits[:, never], -bound[never])
    logits[:, always] = np.logaddexp(logits[:, always], bound[always])
    return expit(logits)


def f1_thresholds(probabilities: Array) -> Array:
    """For each label, the threshold with the highest expected F1, which is half that F1.

    Expected counts are steadier than observed ones where a label has few positives.
    """
    hits = np.cumsum(-np.sort(-probabilities, axis=0), axis=0)
    return (hits / (hits[-1] + np.arange(1, len(hits) + 1)[:, None])).max(axis=0)
