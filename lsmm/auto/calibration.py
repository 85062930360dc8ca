"""From the voters' scores to probabilities.

One logistic regression is shared by all labels, so that a rare label borrows its calibration from the others.
Each label then corrects it, under a strong penalty, and may draw on the probabilities of related labels.
"""

from dataclasses import dataclass
from typing import Annotated

import numpy as np
from numpy.typing import NDArray
from scipy import sparse
from scipy.optimize import lsq_linear
from scipy.special import expit, logit

from lsmm._support.arrays import Indices, Labels, Matrix
from lsmm._support.stored import TINY, Stored
from lsmm._support.threads import blocks
from lsmm.auto.linear import log_loss
from lsmm.auto.voters import Scores
from lsmm.preparation.moments import label_frequencies
from lsmm.preparation.rows import Array

N_INPUTS = 11
_SHARED_PENALTY, _OWN_PENALTY = 3.0, 30.0
_RELATED_LABELS, _RELATED_SCALE = 32, 4.0
# An input that hardly varies holds little but the trace of the row left out, which must not be magnified.
_LEAST_DEVIATION = 0.1
# The voters' places among the inputs, between two constants and two of the rivals.
_VOTERS = slice(2, -2)
_CASES_PER_BLOCK = 8192  # these stay in the processor's cache
_SCORES_PER_BLOCK = 2**20


@dataclass(frozen=True)
class Stretches:
    """How each voter's score is put on a logarithmic scale."""

    ridge: Annotated[float, Stored(least=TINY)] = 10.0
    ridge_against_prior: Annotated[float, Stored(least=TINY)] = 3.0
    vote_prior_share: Annotated[float, Stored(least=TINY)] = 0.2
    least_vote: Annotated[float, Stored(least=TINY)] = 0.002
    surest_logit: Annotated[float, Stored(least=TINY)] = 9.0


@dataclass(frozen=True)
class Calibration:
    priors: Annotated[Matrix, Stored("labels", TINY, np.nextafter(1, 0))]
    never: Annotated[NDArray[np.bool_], Stored("labels")]  # labels that no training row has
    always: Annotated[NDArray[np.bool_], Stored("labels")]
    stretches: Stretches
    means: Annotated[Matrix, Stored(f"{N_INPUTS}")]  # of the inputs, as are the next two
    deviations: Annotated[Matrix, Stored(f"{N_INPUTS}", TINY)]
    shared: Annotated[Matrix, Stored(f"{N_INPUTS}")]
    related: Annotated[Indices, Stored("labels related?", below="labels")]
    related_scale: float
    own: Annotated[Matrix, Stored(f"labels {N_INPUTS}+related")]

    def logits(self, scores: Scores) -> Matrix:
        """Rows x labels."""
        inputs = _inputs(scores, self.priors, self.stretches)
        _standardize(inputs, self.means, self.deviations)
        logits = np.tensordot(self.shared, inputs, 1)
        departures = self.related_scale * (expit(logits) - self.priors[:, None])
        n_labels, n_related = self.related.shape
        entries = self.own[:, N_INPUTS:].ravel(), self.related.ravel(), n_related * np.arange(n_labels + 1)
        logits += sparse.csr_array(entries, shape=(n_labels, n_labels)) @ departures
        logits += np.einsum("li,ilr->lr", self.own[:, :N_INPUTS], inputs)
        # A label that never varied stays beyond its prior. The bound is soft, so that its rows keep their order.
        bound = logit(self.priors)[:, None]
        logits[self.never] = -np.logaddexp(-logits[self.never], -bound[self.never])
        logits[self.always] = np.logaddexp(logits[self.always], bound[self.always])
        return logits.T

    def probabilities(self, scores: Scores) -> Matrix:
        result = np.empty(scores.ridge.shape)
        for block in blocks(len(result), max(1, _SCORES_PER_BLOCK // len(self.priors))):
            result[block] = expit(self.logits(Scores(*(each[block] for each in scores))))
        return result


def _expansion(inputs: Matrix, y: Array, offsets: Matrix, weights: Matrix) -> tuple[float, Matrix, Matrix]:
    """The log-loss at these weights, its gradient and its Hessian."""
    value, gradient, hessian = 0.0, np.zeros(len(weights)), np.zeros((len(weights), len(weights)))
    for block in blocks(len(y), _CASES_PER_BLOCK):
        loss, probabilities = log_loss(offsets[block] + weights @ inputs[:, block], y[block])
        weighted = inputs[:, block] * np.sqrt(probabilities * (1 - probabilities))
        value += loss
        gradient += inputs[:, block] @ (probabilities - y[block])
        hessian += weighted @ weighted.T
    return value, gradient, hessian


def _logistic_regression(
    inputs: Matrix, y: Array, offsets: Matrix, penalty: float, least: Matrix | None = None
) -> Matrix:
    """Newton's method with step halving, for weights of at least `least`. `inputs` is inputs x cases."""
    weights = np.zeros(len(inputs))
    value, gradient, hessian = _expansion(inputs, y, offsets, weights)
    for _ in range(50):
        gradient, hessian = gradient + penalty * weights, hessian + penalty * np.eye(len(weights))
        if least is None:
            step = np.linalg.solve(hessian, gradient)
        else:
            factor = np.linalg.cholesky(hessian)
            step = lsq_linear(factor.T, np.linalg.solve(factor, gradient), (-np.inf, weights - least), "bvls").x
        if gradient @ step < 1e-3:
            break
        for length in 0.5 ** np.arange(30):
            trial = weights - length * step
            loss, gradient, hessian = _expansion(inputs, y, offsets, trial)
            if (reached := loss + penalty * trial @ trial / 2) < value:
                break
        weights, value = trial, reached
    return weights


def _rivals(scores: Array) -> list[Array]:
    """For each entry, the highest and the sum of its row's other scores."""
    scores = np.clip(scores, 0, 1)
    ranked = np.sort(np.column_stack([np.zeros(len(scores)), scores]), axis=1)
    best, second = ranked[:, -1:], ranked[:, -2:-1]
    return [np.where(scores == best, second, best), scores.sum(axis=1, keepdims=True) - scores]


def _inputs(scores: Scores, priors: Matrix, stretches: Stretches) -> Matrix:
    """Inputs x labels x rows: each voter's score on a linear and on a logarithmic scale, and the label's rivals."""
    ridge, vote, linear = scores
    inputs = [
        1.0,
        logit(priors),
        ridge,
        vote,
        expit(linear),
        np.arcsinh(stretches.ridge * ridge),
        np.arcsinh(stretches.ridge_against_prior * (ridge - priors) / np.sqrt(priors * (1 - priors))),
        np.log(vote + stretches.vote_prior_share * priors + stretches.least_vote),
        np.clip(linear, -stretches.surest_logit, stretches.surest_logit),
        *_rivals(ridge),
    ]
    return np.array([np.broadcast_to(each, ridge.shape).T for each in inputs], np.float64, order="C")


def _standardize(inputs: Matrix, means: Matrix, deviations: Matrix) -> None:
    inputs -= means[:, None, None]
    inputs /= deviations[:, None, None]


def fit_calibration(scores: Scores, Y: Labels, scored: Indices) -> Calibration:
    """`scores` are those of the rows `scored` of Y, which the voters must have taken for new."""
    priors, stretches, truth = label_frequencies(Y), Stretches(), np.ascontiguousarray(Y[scored].T)
    inputs = _inputs(scores, priors, stretches)
    means, deviations = inputs.mean(axis=(1, 2)), np.array([max(each.std(), _LEAST_DEVIATION) for each in inputs])
    means[0], deviations[0] = 0, 1  # the intercept
    _standardize(inputs, means, deviations)

    # Leaving a positive out lowers its label's scores. Where features say little, a negative weight would read that.
    least = np.full(N_INPUTS, -np.inf)
    least[_VOTERS] = 0
    offsets = np.broadcast_to(logit(priors.mean()), truth.size)
    shared = _logistic_regression(inputs.reshape(N_INPUTS, -1), truth.ravel(), offsets, _SHARED_PENALTY, least)
    shared[0] += offsets[0]

    logits = np.tensordot(shared, inputs, 1)
    departures = _RELATED_SCALE * (expit(logits) - priors[:, None])
    related = np.argsort(-np.abs(departures @ departures.T), axis=1, kind="stable")[:, :_RELATED_LABELS].copy()
    own = [
        _logistic_regression(np.vstack([inputs[:, label], departures[related[label]]]), y, logits[label], _OWN_PENALTY)
        for label, y in enumerate(truth)
    ]
    never, always = Y.max(axis=0) == 0, Y.min(axis=0) == 1
    return Calibration(
        priors, never, always, stretches, means, deviations, shared, related, _RELATED_SCALE, np.array(own)
    )
