"""From the voters' scores, and from how well the labels' names match, to probabilities.

One logistic regression is shared by all labels, so that a rare label borrows its calibration from the others.
Each label then corrects it, under a strong penalty, and may draw on the probabilities of related labels.
Last, one rising curve bends the logits, since even the surest tags are often wrong where the tags are noisy.
"""

from dataclasses import dataclass
from functools import cached_property
from typing import Annotated, NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy import sparse
from scipy.special import expit, logit

from lsmm._support.arrays import Indices, Matrix
from lsmm._support.stored import TINY, Sizes, Stored, require
from lsmm._support.threads import blocks
from lsmm.auto.labels import known_cells, known_priors
from lsmm.auto.linear import sigmoid
from lsmm.auto.newton import CELLS_PER_BLOCK, left_out_logits, logistic_regressions
from lsmm.auto.voters import Scores
from lsmm.preparation.rows import Array

N_INPUTS = 11  # without those of the names, which follow
_SHARED_PENALTY = 3.0
_OWN_PENALTY = 30.0
_RELATED_LABELS = 32
_RELATED_SCALE = 4.0
# An input that hardly varies holds little but the trace of the row left out, which must not be magnified.
_LEAST_DEVIATION = 0.1
# The voters' places among the inputs, between two constants and two of the rivals.
_VOTERS = slice(2, N_INPUTS - 2)
_SCORES_PER_BLOCK = 2**19
_FEWEST_FOR_MOMENTS = 500
# The shared regression reads a sample of the plain negatives, if there are more cells than this.
_MOST_CELLS = 30_000
_PLAIN_SCORE = 0.05
_PLAIN_DEVIATIONS = 2
# Beyond _SCORES_PER_BLOCK cells, a label's own regression reads a sample of the negatives below this probability.
_SAMPLED_BELOW = 0.02
_LEAST_CHANCE = 1 / 32
_KNOTS = np.array([-3.0, -1.0, 0.5, 2.0])
_BEND_PENALTY = 5.0
_LEAST_SLOPE = 0.05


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
class Bend:
    """A rising, piecewise linear map of logits. Below its first knot it changes nothing."""

    knots: Annotated[Matrix, Stored("knots?", ascending=True)]
    slopes: Annotated[Matrix, Stored("knots?", TINY)]  # each from its knot on

    def __call__(self, logits: Matrix) -> Matrix:
        bent = logits.copy()
        if len(self.knots):
            beyond = logits > self.knots[0]
            bent[beyond] += (self.slopes - 1) @ _segments(logits[beyond], self.knots)
        return bent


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
    bend: Bend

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
        logits = self.bend(logits)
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


def _rivals(scores: Array) -> list[Array]:
    """For each entry, the highest and the sum of its row's other scores."""
    scores = np.clip(scores, 0, 1)
    ranked = np.sort(np.column_stack([np.zeros(len(scores), scores.dtype), scores]), axis=1)
    best = ranked[:, -1:]
    second = ranked[:, -2:-1]
    return [np.where(scores == best, second, best), scores.sum(axis=1, keepdims=True) - scores]


def _inputs(evidence: Evidence, stretches: Stretches, dtype: type[np.floating]) -> Array:
    """Inputs x labels x rows: each voter's score on a linear and a logarithmic scale, the rivals, and the names."""
    n_rows, n_labels, n_measures = evidence.names.shape
    inputs = np.empty((N_INPUTS + n_measures, n_labels, n_rows), dtype)
    for block in blocks(n_rows, max(128, CELLS_PER_BLOCK // n_labels)):
        scores, priors, names = evidence.take(block)
        ridge, vote, linear, priors = (each.astype(dtype, copy=False) for each in (*scores, priors))
        by_row = [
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
        ]
        for number, each in enumerate(by_row):
            inputs[number, :, block] = each.T
        inputs[N_INPUTS:, :, block] = names.T
    return inputs


def _standardize(inputs: Array, means: Matrix, deviations: Matrix) -> None:
    inputs -= means[:, None, None].astype(inputs.dtype)
    inputs /= deviations[:, None, None].astype(inputs.dtype)
    np.copyto(inputs[N_INPUTS:], 0, where=np.isnan(inputs[N_INPUTS:]))


def _shared_weights(inputs: Array, evidence: Evidence, Y: Array) -> Matrix:
    inputs = inputs.reshape(len(inputs), -1)
    ridge = evidence.scores.ridge.T.ravel()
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
    weights = logistic_regressions(*cases, np.full((1, len(cells)), offset), _SHARED_PENALTY, least)[0]
    weights[0] += offset
    return weights


def _standard_inputs(evidence: Evidence) -> tuple[Array, Matrix, Matrix]:
    """The standardized inputs, and the means and deviations that they had."""
    inputs = _inputs(evidence, Stretches(), np.float32)
    sample = inputs[:, :, : max(_FEWEST_FOR_MOMENTS, _SCORES_PER_BLOCK // inputs.shape[1])]
    present = [each[~np.isnan(each)] for each in sample]
    means = np.array([each.mean() for each in present], np.float64)
    deviations = np.maximum([each.std() for each in present], _LEAST_DEVIATION, dtype=np.float64)
    # The intercept stays as it is.
    means[0] = 0
    deviations[0] = 1
    _standardize(inputs, means, deviations)
    return inputs, means, deviations


def shared_logits(evidence: Evidence, truth: Array) -> Array:
    """Rows x labels, by the shared regression alone, fitted on these same rows."""
    inputs = _standard_inputs(evidence)[0]
    return np.tensordot(_shared_weights(inputs, evidence, truth).astype(np.float32), inputs, 1).T


def _sampled_counts(logits: Array, truth: Array, counts: Array) -> Array:
    """Drop most of the cells that are plainly negative, and count the others the more. Each is labels x rows."""
    if logits.size <= _SCORES_PER_BLOCK:
        return counts
    chances = np.clip(sigmoid(logits) / _SAMPLED_BELOW + truth, _LEAST_CHANCE, 1)
    return counts / chances * (np.random.default_rng(0).random(logits.shape, np.float32) < chances)


def _own_weights(
    inputs: Array, departures: Array, related: Indices, logits: Array, truth: Array, counts: Array
) -> tuple[Matrix, Array]:
    """Each label's correction of the shared `logits`, from its inputs and from its related labels' departures.

    Also the corrected logit of each cell that counts, as it would be if that cell were left out.
    """
    left_out = logits.copy()
    sizes = np.count_nonzero(counts, axis=1)
    own = np.zeros((len(sizes), len(inputs) + related.shape[1]))
    waiting = np.argsort(-sizes, kind="stable")[: np.count_nonzero(sizes)]
    while len(waiting):
        size = sizes[waiting[0]]
        labels, waiting = np.split(waiting, [max(1, CELLS_PER_BLOCK // size)])
        rows = np.argsort(counts[labels] == 0, axis=1, kind="stable")[:, :size]
        own_inputs = [
            np.vstack([inputs[:, label].take(own_rows, axis=1), departures[related[label]].take(own_rows, axis=1)])
            for label, own_rows in zip(labels, rows, strict=True)
        ]
        cells = labels[:, None], rows
        cases = np.array(own_inputs), truth[cells], counts[cells], logits[cells]
        own[labels] = logistic_regressions(*cases, _OWN_PENALTY)
        left_out[cells] = left_out_logits(*cases, _OWN_PENALTY, own[labels])
    return own, left_out


def _segments(logits: Array, knots: Matrix) -> Array:
    """Knots x logits: how much of the stretch from each knot to the next lies below each logit."""
    return np.clip(logits - knots[:, None], 0, np.append(np.diff(knots), np.inf)[:, None])


def fit_bend(logits: Array, truth: Array, counts: Array) -> Bend:
    """Fit the bend to logits that owe nothing to their own cells' `truth`."""
    cells = (logits > _KNOTS[0]) & (counts > 0)
    inputs = _segments(logits[cells], _KNOTS).astype(np.float32)
    cases = inputs[None], truth[cells][None], counts[cells][None], logits[cells][None]
    changes = logistic_regressions(*cases, _BEND_PENALTY, np.full(len(_KNOTS), _LEAST_SLOPE - 1))[0]
    return Bend(_KNOTS.copy(), 1 + changes)


def fit_calibration(evidence: Evidence, truth: Array, Y: Array, by_name: NDArray[np.bool_]) -> Calibration:
    """`evidence` must owe nothing to the `truth` of its own rows, which is NaN in cells that are not to count.

    Y has all the rows that the voters learned from. The labels under the mask `by_name` need no example.
    """
    priors = known_priors(Y)
    inputs, means, deviations = _standard_inputs(evidence)
    shared = _shared_weights(inputs, evidence, truth)
    logits = np.tensordot(shared.astype(np.float32), inputs, 1)
    truth, counts = (np.array(each.T, np.float32, order="C") for each in (truth == 1, known_cells(truth)))
    counts = _sampled_counts(logits, truth, counts)
    departures = _RELATED_SCALE * (sigmoid(logits) - priors[:, None].astype(np.float32))
    related = np.argsort(-np.abs(departures @ departures.T), axis=1, kind="stable")[:, :_RELATED_LABELS].copy()
    own, left_out = _own_weights(inputs, departures, related, logits, truth, counts)
    bend = fit_bend(left_out, truth, counts)
    has_example = (Y == 1).any(axis=0)
    never = ~has_example & ~by_name
    always = has_example & ~(Y == 0).any(axis=0)
    return Calibration(
        priors, never, always, Stretches(), means, deviations, shared, related, _RELATED_SCALE, own, bend
    )
