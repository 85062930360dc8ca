"""From the voters' scores, and from how well the labels' names match, to probabilities.

One logistic regression is shared by all labels, so that a rare label borrows its calibration from the others.
Each label then corrects it, under a strong penalty, and may draw on the probabilities of related labels.
"""

from dataclasses import dataclass
from functools import cached_property
from typing import Annotated, NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy import sparse
from scipy.optimize import lsq_linear
from scipy.special import expit, logit

from lsmm._support.arrays import Indices, Matrix
from lsmm._support.stored import TINY, Sizes, Stored, require
from lsmm._support.threads import blocks
from lsmm.auto.labels import known_cells, known_priors
from lsmm.auto.linear import sigmoid
from lsmm.auto.voters import Scores
from lsmm.preparation.rows import Array

N_INPUTS = 11  # without those of the names, which follow
_SHARED_PENALTY, _OWN_PENALTY = 3.0, 30.0
_RELATED_LABELS, _RELATED_SCALE = 32, 4.0
# An input that hardly varies holds little but the trace of the row left out, which must not be magnified.
_LEAST_DEVIATION = 0.1
# The voters' places among the inputs, between two constants and two of the rivals.
_VOTERS = slice(2, N_INPUTS - 2)
_CELLS_PER_BLOCK, _SCORES_PER_BLOCK = 8192, 2**19  # the first stay in the processor's cache
# The shared regression reads a sample of the plain negatives, if there are more cells than this.
_MOST_CELLS, _PLAIN_SCORE, _PLAIN_DEVIATIONS = 30_000, 0.05, 2
_MOST_NEWTON_STEPS, _LEAST_DECREMENT = 50, 0.1


class Evidence(NamedTuple):
    """All that speaks for or against each label of some rows."""

    scores: Scores
    priors: Array  # rows x labels: each label's frequency, in rows that are not this one's
    names: Array  # rows x labels x measures of the name's match, which may be none, and are NaN without a name

    def take(self, rows: slice | Indices) -> "Evidence":
        return Evidence(Scores(*(each[rows] for each in self.scores)), self.priors[rows], self.names[rows])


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
    never: Annotated[NDArray[np.bool_], Stored("labels")]  # labels with no example, and no name to go by
    always: Annotated[NDArray[np.bool_], Stored("labels")]
    stretches: Stretches
    means: Annotated[Matrix, Stored("inputs")]
    deviations: Annotated[Matrix, Stored("inputs", TINY)]
    shared: Annotated[Matrix, Stored("inputs")]
    related: Annotated[Indices, Stored("labels related?", below="labels")]
    related_scale: float
    own: Annotated[Matrix, Stored("labels inputs+related")]

    @property
    def n_name_inputs(self) -> int:
        return len(self.shared) - N_INPUTS

    def evidence(self, scores: Scores, names: Array) -> Evidence:
        """Of rows that the calibration has not met."""
        return Evidence(scores, np.broadcast_to(self.priors, scores.ridge.shape), names)

    def logits(self, evidence: Evidence) -> Matrix:
        """Rows x labels."""
        inputs = _inputs(evidence, self.stretches, np.float64)
        _standardize(inputs, self.means, self.deviations)
        logits = np.tensordot(self.shared, inputs, 1)
        logits += self._relations @ (self.related_scale * (expit(logits) - self.priors[:, None]))
        logits += np.einsum("li,ilr->lr", self.own[:, : len(inputs)], inputs)
        # A label that never varied stays beyond its prior. The bound is soft, so that its rows keep their order.
        bound = logit(self.priors)[:, None]
        logits[self.never] = -np.logaddexp(-logits[self.never], -bound[self.never])
        logits[self.always] = np.logaddexp(logits[self.always], bound[self.always])
        return logits.T

    def probabilities(self, evidence: Evidence) -> Matrix:
        result = np.empty(evidence.priors.shape)
        for block in blocks(len(result), max(1, _SCORES_PER_BLOCK // len(self.priors))):
            result[block] = expit(self.logits(evidence.take(block)))
        return result

    @cached_property
    def _relations(self) -> sparse.csr_array:
        n_labels, n_related = self.related.shape
        entries = self.own[:, len(self.shared) :].ravel(), self.related.ravel(), n_related * np.arange(n_labels + 1)
        return sparse.csr_array(entries, shape=(n_labels, n_labels))

    def _check_stored(self, sizes: Sizes) -> None:
        require(sizes["inputs"] >= N_INPUTS, "the calibration has too few inputs")


def _losses(logits: Array, signs: Array, counts: Array) -> Matrix:
    return -(counts * np.log(sigmoid(signs * logits))).sum(axis=1, dtype=np.float64)


def _logistic_regressions(
    inputs: Array, truth: Array, counts: Array, offsets: Array, penalty: float, least: Matrix | None = None
) -> Matrix:
    """Newton's method with step halving, for several regressions at once, with weights of at least `least`.

    `inputs` is regressions x inputs x cases. The other arrays are regressions x cases, where a case counts `counts`
    times.
    """
    weights, penalties = np.zeros(inputs.shape[:2]), np.tile(penalty * np.eye(inputs.shape[1]), (len(inputs), 1, 1))
    logits, signs = offsets.astype(np.float32), 2 * truth - 1
    values = _losses(logits, signs, counts)
    for _ in range(_MOST_NEWTON_STEPS):
        expected = sigmoid(logits)
        gradients = penalty * weights + (inputs @ (counts * (expected - truth))[:, :, None])[:, :, 0]
        roots, hessians = np.sqrt(counts * expected * (1 - expected))[:, None], penalties
        for block in blocks(inputs.shape[2], _CELLS_PER_BLOCK):
            weighted = inputs[:, :, block] * roots[:, :, block]
            hessians = hessians + weighted @ weighted.mT
        if least is None:
            steps = np.linalg.solve(hessians, gradients[:, :, None])[:, :, 0]
        else:
            steps = np.array(list(map(_bounded_step, hessians, gradients, weights - least)))
        moves, lengths = (steps[:, None].astype(np.float32) @ inputs)[:, 0], np.ones((len(steps), 1), np.float32)
        decrements = (gradients * steps).sum(axis=1)
        for _ in range(30):
            trial_weights, trial_logits = weights - lengths * steps, logits - lengths * moves
            reached = _losses(trial_logits, signs, counts) + penalty * np.square(trial_weights).sum(axis=1) / 2
            # So near the optimum the whole step is safe, and its gain may be lost in rounding.
            if not (worse := (reached > values) & (decrements > _LEAST_DECREMENT)).any():
                break
            lengths[worse] /= 2
        weights, logits, values = trial_weights, trial_logits, reached
        if decrements.max() < _LEAST_DECREMENT:
            break
    return weights


def _bounded_step(hessian: Matrix, gradient: Matrix, longest: Matrix) -> Matrix:
    spread, axes = np.linalg.eigh(hessian)
    roots = np.sqrt(np.maximum(spread, 1e-3))  # float32 sums can outweigh the penalty
    return lsq_linear(roots[:, None] * axes.T, axes.T @ gradient / roots, (-np.inf, longest), "bvls").x


def _rivals(scores: Array) -> list[Array]:
    """For each entry, the highest and the sum of its row's other scores."""
    scores = np.clip(scores, 0, 1)
    ranked = np.sort(np.column_stack([np.zeros(len(scores), scores.dtype), scores]), axis=1)
    best, second = ranked[:, -1:], ranked[:, -2:-1]
    return [np.where(scores == best, second, best), scores.sum(axis=1, keepdims=True) - scores]


def _inputs(evidence: Evidence, stretches: Stretches, dtype: type[np.floating]) -> Array:
    """Inputs x labels x rows: each voter's score on a linear and a logarithmic scale, the rivals, and the names."""
    ridge, vote, linear, priors = (each.astype(dtype, copy=False) for each in (*evidence.scores, evidence.priors))
    inputs = [
        np.ones_like(ridge),
        np.log(priors / (1 - priors)),
        ridge,
        vote,
        sigmoid(linear),
        np.arcsinh(stretches.ridge * ridge),
        np.arcsinh(stretches.ridge_against_prior * (ridge - priors) / np.sqrt(priors * (1 - priors))),
        np.log(vote + stretches.vote_prior_share * priors + stretches.least_vote),
        np.clip(linear, -stretches.surest_logit, stretches.surest_logit),
        *_rivals(ridge),
        *np.moveaxis(evidence.names, 2, 0),
    ]
    return np.array([each.T for each in inputs], dtype, order="C")


def _standardize(inputs: Array, means: Matrix, deviations: Matrix) -> None:
    inputs -= means[:, None, None].astype(inputs.dtype)
    inputs /= deviations[:, None, None].astype(inputs.dtype)
    inputs[N_INPUTS:][np.isnan(inputs[N_INPUTS:])] = 0


def _shared_weights(inputs: Array, evidence: Evidence, Y: Array) -> Matrix:
    inputs, ridge = inputs.reshape(len(inputs), -1), evidence.scores.ridge.T.ravel()
    truth, counts = (each.T.ravel().astype(np.float32) for each in (Y == 1, known_cells(Y)))
    offset = float(logit(evidence.priors.mean(dtype=np.float64)))
    if (stride := len(truth) // _MOST_CELLS) > 1:
        plain = (truth == 0) & (ridge < _PLAIN_SCORE) & (inputs[N_INPUTS:] < _PLAIN_DEVIATIONS).all(axis=0)
        counts[plain] *= stride * (np.random.default_rng(0).integers(stride, size=plain.sum()) == 0)
    cells = np.flatnonzero(counts)
    # Leaving a positive out lowers its label's scores. Where features say little, a negative weight would read that.
    least = np.full(len(inputs), -np.inf)
    least[_VOTERS] = 0
    cases = inputs.take(cells, axis=1)[None], truth[None, cells], counts[None, cells]
    weights = _logistic_regressions(*cases, np.full((1, len(cells)), offset), _SHARED_PENALTY, least)[0]
    weights[0] += offset
    return weights


def _standard_inputs(evidence: Evidence) -> tuple[Array, Matrix, Matrix]:
    """The standardized inputs, and the means and deviations that they had."""
    inputs = _inputs(evidence, Stretches(), np.float32)
    present = [each[~np.isnan(each)] if place >= N_INPUTS else each for place, each in enumerate(inputs)]
    means = np.array([each.mean() for each in present], np.float64)
    deviations = np.maximum([each.std() for each in present], _LEAST_DEVIATION, dtype=np.float64)
    means[0], deviations[0] = 0, 1  # the intercept
    _standardize(inputs, means, deviations)
    return inputs, means, deviations


def shared_logits(evidence: Evidence, truth: Array) -> Array:
    """Rows x labels, by the shared regression alone, fitted on these same rows."""
    inputs = _standard_inputs(evidence)[0]
    return np.tensordot(_shared_weights(inputs, evidence, truth).astype(np.float32), inputs, 1).T


def fit_calibration(evidence: Evidence, truth: Array, Y: Array, by_name: NDArray[np.bool_]) -> Calibration:
    """`evidence` must owe nothing to the `truth` of its own rows, which is NaN in cells that are not to count.

    Y has all the rows that the voters learned from. The labels under the mask `by_name` need no example.
    """
    priors, (inputs, means, deviations) = known_priors(Y), _standard_inputs(evidence)
    shared = _shared_weights(inputs, evidence, truth)
    logits = np.tensordot(shared.astype(np.float32), inputs, 1)
    truth, counts = (np.array(each.T, np.float32, order="C") for each in (truth == 1, known_cells(truth)))
    departures = _RELATED_SCALE * (sigmoid(logits) - priors[:, None].astype(np.float32))
    related = np.argsort(-np.abs(departures @ departures.T), axis=1, kind="stable")[:, :_RELATED_LABELS].copy()
    own = []
    for labels in blocks(len(truth), max(1, _CELLS_PER_BLOCK // truth.shape[1])):
        own_inputs = np.concatenate([inputs[:, labels].swapaxes(0, 1), departures[related[labels]]], axis=1)
        own.append(_logistic_regressions(own_inputs, truth[labels], counts[labels], logits[labels], _OWN_PENALTY))
    has_example = (Y == 1).any(axis=0)
    never, always = ~has_example & ~by_name, has_example & ~(Y == 0).any(axis=0)
    return Calibration(
        priors, never, always, Stretches(), means, deviations, shared, related, _RELATED_SCALE, np.vstack(own)
    )
