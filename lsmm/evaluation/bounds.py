"""What precision or recall the decisions on some rows support for new rows.

A confidence bound holds for one threshold, not for the best of many. So thresholds are tested in a fixed order, and a
failure ends the run (Learn then Test; Angelopoulos and others, 2021). The independent units are groups of rows: the
decisions on a row and its copies tend to be right or wrong together.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.special import stdtrit

from lsmm._support.arrays import Floats, Indices, Matrix

RISK = 0.05
# New rows may fall short of a target by this much. Most bounds leave some of it for what they cannot see: the chance
# in the new rows themselves, and that another model scores them than scored those held out. That model's scores may
# all lie a little lower, which costs recall above all.
TOLERANCE = 0.03
_PRECISION_SLACK = TOLERANCE / 2
# The first few decisions prove little, so the tests of precision start anew at several depths, which share the risk.
_FIRST_START = 20
_START_FACTOR = 3
_MOST_STARTS = 5
# A kind of row that a sample would hold three times on average is missing from one sample in twenty. So a precision
# must survive that many more rows that are as bad as the worst one, up to this many wrong tags.
_UNSEEN_ROWS = 3
_MOST_WRONG_TAGS = 8


class Tally(NamedTuple):
    """Hits and trials, and the sums over the groups of trials^2, trials x hits and hits^2."""

    hits: Floats
    trials: Floats
    trial_squares: Floats
    products: Floats
    hit_squares: Floats

    @classmethod
    def of(cls, hits: Matrix, trials: Matrix) -> "Tally":
        """From each group's counts, which lie along the first axis."""
        terms = (hits, trials, trials * trials, trials * hits, hits * hits)
        return cls(*(np.atleast_1d(each.sum(axis=0, dtype=np.float64)) for each in terms))

    def interval(self, risk: float) -> tuple[Matrix, Matrix]:
        """Wilson's bounds on the rate of hits, each of which fails with that risk.

        The design effect is how many trials are worth an independent one. Without errors to judge by, a whole group
        counts as one.
        """
        rate = self.hits / self.trials
        scatter = self.hit_squares - 2 * rate * self.products + rate**2 * self.trial_squares
        design_effect = (scatter + self.trial_squares / self.trials) / (self.trials * rate * (1 - rate) + 1)
        size = self.trials / np.maximum(1, design_effect)
        # Student's quantile allows for a scatter that was seen in few groups. Whole degrees are few to look up.
        degrees, places = np.unique(np.clip(self.trials**2 // self.trial_squares - 1, 1, 200), return_inverse=True)
        z = stdtrit(degrees, 1 - risk)[places]
        middle = rate * size + z**2 / 2
        margin = z * np.sqrt(size * rate * (1 - rate) + z**2 / 4)
        return (middle - margin) / (size + z**2), (middle + margin) / (size + z**2)


class _Ranking(NamedTuple):
    """Some cells from the highest score down."""

    right: Matrix
    groups: Indices
    levels: Floats  # the distinct scores
    ends: Indices  # the last cell of each


def supported_precisions(
    scores: Floats, present: NDArray[np.bool_], groups: Indices, lowest: float
) -> tuple[Floats, Matrix]:
    """The distinct scores from the highest to `lowest`, each with the target that it supports as the last to pass."""
    right, groups, levels, ends = _ranking(scores, present, groups, scores >= lowest)
    trials_before = _earlier_in_group(np.ones_like(right), groups)
    hits_before = _earlier_in_group(right, groups)
    tally = Tally(
        hits=np.cumsum(right)[ends],
        trials=ends + 1.0,
        trial_squares=np.cumsum(2 * trials_before + 1)[ends],
        products=np.cumsum(hits_before + right * (trials_before + 1))[ends],
        hit_squares=np.cumsum(right * (2 * hits_before + 1))[ends],
    )
    depths = max(_FIRST_START, present.sum() / _START_FACTOR**_MOST_STARTS) * _START_FACTOR ** np.arange(_MOST_STARTS)
    starts = np.unique(np.searchsorted(tally.trials, depths[depths <= max(_FIRST_START, present.sum())]))
    alone = np.minimum(tally.interval(RISK / len(starts))[0] + _PRECISION_SLACK, tally.hits / tally.trials)
    supported = np.zeros(len(ends))
    for start in starts:  # a later start is never worse than the run from an earlier one
        supported[start:] = np.minimum.accumulate(alone[start:])

    # Without any error there is no rate to estimate, and the bound is exact in the number of groups.
    n_groups = np.cumsum(trials_before == 0)[ends]
    flawless = (tally.hits == tally.trials) & (n_groups >= _FIRST_START)
    supported = np.maximum(supported, flawless * np.minimum(1, RISK ** (1 / n_groups) + TOLERANCE))

    unseen_errors = _UNSEEN_ROWS * _wrong_tags_of_bad_row(scores, present)
    return levels, np.minimum(supported, tally.hits / (tally.trials + unseen_errors) + TOLERANCE)


def supported_recalls(scores: Floats, present: NDArray[np.bool_], groups: Indices) -> tuple[Floats, Matrix]:
    """The positives' distinct scores from the highest, each with the target that it supports as the last to pass."""
    right, groups, levels, ends = _ranking(scores, present, groups, present)
    in_own_group = np.bincount(groups, right)[groups]
    tally = Tally(
        hits=ends + 1.0,
        trials=np.full(len(ends), right.sum()),
        trial_squares=np.full(len(ends), in_own_group.sum(), float),
        products=np.cumsum(in_own_group, dtype=float)[ends],
        hit_squares=np.cumsum(2 * _earlier_in_group(right, groups) + 1)[ends],
    )
    alone = tally.interval(RISK / 2)[0]
    return levels, np.minimum.accumulate(alone[::-1])[::-1]


def _wrong_tags_of_bad_row(scores: Floats, present: NDArray[np.bool_]) -> float:
    """Those of the worst row, among as many decisions as there are positives. Few rows with errors prove little."""
    n_positives = np.count_nonzero(present)
    last_to_pass = np.partition(scores, -n_positives, axis=None)[-n_positives]
    wrong = np.count_nonzero((scores >= last_to_pass) & (scores > -np.inf) & ~present, axis=1)
    most = min(_MOST_WRONG_TAGS, scores.shape[1])
    return float(np.clip(wrong.max(), max(1, most / (1 + np.count_nonzero(wrong))), most))


def _ranking(scores: Floats, present: NDArray[np.bool_], groups: Indices, chosen: NDArray[np.bool_]) -> _Ranking:
    order = np.argsort(-scores[chosen], kind="stable")
    ranked = scores[chosen][order]
    ends = np.flatnonzero(np.append(ranked[1:] != ranked[:-1], True))
    rows = np.nonzero(chosen)[0][order]
    return _Ranking(present[chosen][order].astype(np.float64), groups[rows], ranked[ends], ends)


def _earlier_in_group(values: Matrix, groups: Indices) -> Matrix:
    order = np.argsort(groups, kind="stable")
    before = np.cumsum(values[order]) - values[order]
    result = np.empty(len(values))
    result[order] = before - before[np.searchsorted(groups[order], groups[order])]
    return result
