"""The precision and the recall that held-out scores can promise for new rows, at each threshold.

A confidence bound holds for one threshold, not for the best of many. So thresholds are tested in a fixed order, and
a failure ends the run (Learn then Test; Angelopoulos and others, 2021). The independent units are groups of rows:
the decisions on one row, or on its copies, tend to be right or wrong together.
"""

import numpy as np
from numpy.typing import NDArray
from scipy.special import stdtrit

from lsmm._support.arrays import Floats, Indices, Matrix

# New rows may fall short of a target by the tolerance. Most bounds leave some of it for what they cannot see: the
# chance in the new rows themselves, and that another model scores them than scored those held out. That model's
# scores may all lie a little lower, which costs recall above all.
_TOLERANCE, _RISK = 0.03, 0.05
_PRECISION_SLACK = _TOLERANCE / 2
# The first few decisions prove little, so the tests of precision start anew at several depths, which share the risk.
_FIRST_START, _START_FACTOR, _MOST_STARTS = 20, 3, 5


def supported_precisions(
    scores: Matrix, present: NDArray[np.bool_], groups: Indices, lowest: float
) -> tuple[Matrix, Matrix]:
    """The distinct scores from the highest to `lowest`, each with the target that it supports as the last to pass."""
    levels, right, groups, ends = _in_order(scores, present, groups, scores >= lowest)
    trials_before, hits_before = _earlier_in_group(np.ones_like(right), groups), _earlier_in_group(right, groups)
    steps = right, 2 * trials_before + 1, hits_before + right * (trials_before + 1), right * (2 * hits_before + 1)
    hits, trial_squares, products, hit_squares = (np.cumsum(each)[ends] for each in steps)

    depths = max(_FIRST_START, present.sum() / _START_FACTOR**_MOST_STARTS) * _START_FACTOR ** np.arange(_MOST_STARTS)
    starts = np.unique(np.searchsorted(ends + 1, depths[depths <= max(_FIRST_START, present.sum())]))
    bound = _lower_bound(hits, ends + 1.0, trial_squares, products, hit_squares, _RISK / len(starts))
    alone, supported = np.minimum(bound + _PRECISION_SLACK, hits / (ends + 1)), np.zeros(len(ends))
    for start in starts:  # a later start is never worse than the run from an earlier one
        supported[start:] = np.minimum.accumulate(alone[start:])
    # Without any error there is no rate to estimate, and the bound is exact in the number of groups.
    n_groups = np.cumsum(trials_before == 0)[ends]
    flawless = (hits == ends + 1) & (n_groups >= _FIRST_START)
    return levels, np.maximum(supported, flawless * np.minimum(1, _RISK ** (1 / n_groups) + _TOLERANCE))


def supported_recalls(scores: Matrix, present: NDArray[np.bool_], groups: Indices) -> tuple[Matrix, Matrix]:
    """The positives' distinct scores from the highest, each with the target that it supports as the last to pass."""
    levels, right, groups, ends = _in_order(scores, present, groups, present)
    trials = np.bincount(groups, right)[groups]
    products = np.cumsum(trials, dtype=float)[ends]
    squares = np.cumsum(2 * _earlier_in_group(right, groups) + 1)[ends]
    n_positives, trial_squares = np.full(len(ends), right.sum()), np.full(len(ends), trials.sum(), float)
    alone = _lower_bound(ends + 1.0, n_positives, trial_squares, products, squares, _RISK / 2)
    return levels, np.minimum.accumulate(alone[::-1])[::-1]


def _in_order(
    scores: Matrix, present: NDArray[np.bool_], groups: Indices, chosen: NDArray[np.bool_]
) -> tuple[Matrix, Matrix, Indices, Indices]:
    """The chosen cells from the highest score down: the distinct scores, truths, groups, and where each tie ends."""
    order = np.argsort(-scores[chosen], kind="stable")
    ranked = scores[chosen][order]
    ends = np.flatnonzero(np.append(ranked[1:] != ranked[:-1], True))
    return ranked[ends], present[chosen][order].astype(np.float64), groups[np.nonzero(chosen)[0][order]], ends


def _earlier_in_group(values: Matrix, groups: Indices) -> Matrix:
    order, result = np.argsort(groups, kind="stable"), np.empty(len(values))
    before = np.cumsum(values[order]) - values[order]
    result[order] = before - before[np.searchsorted(groups[order], groups[order])]
    return result


def _lower_bound(
    hits: Floats, trials: Floats, trial_squares: Floats, products: Floats, hit_squares: Floats, risk: float
) -> Matrix:
    """Wilson's lower bound on the rate of hits.

    The last three arrays are sums over the groups, of trials^2, trials x hits and hits^2. From them comes the design
    effect: how many trials are worth an independent one. Without errors to judge by, a whole group counts as one.
    """
    rate = hits / trials
    scatter = hit_squares - 2 * rate * products + rate**2 * trial_squares
    design_effect = np.maximum(1, (scatter + trial_squares / trials) / (trials * rate * (1 - rate) + 1))
    # Student's quantile allows for a scatter that was seen in few groups. Whole degrees are few to look up.
    degrees, places = np.unique(np.clip(trials**2 // trial_squares - 1, 1, 200), return_inverse=True)
    size, z = trials / design_effect, stdtrit(degrees, 1 - risk)[places]
    return (rate * size + z**2 / 2 - z * np.sqrt(size * rate * (1 - rate) + z**2 / 4)) / (size + z**2)
