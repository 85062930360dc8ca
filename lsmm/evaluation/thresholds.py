"""From scores to yes and no. A rule finds its thresholds on held-out scores, and a label is predicted above its own.

A cell of Y that is NaN is unknown, and counts nowhere. A score of minus infinity is one that no threshold lets pass.

A target precision or recall rests on a confidence bound, which holds for one threshold, not for the best of many. So
thresholds are tested in a fixed order, and a failure ends the run (Learn then Test; Angelopoulos and others, 2021).
The independent units are groups of rows: the decisions on a row and its copies tend to be right or wrong together.
"""

import math
from contextlib import suppress
from numbers import Real
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.special import stdtrit

from lsmm._support.arrays import Floats, Indices, Matrix
from lsmm.errors import InputError
from lsmm.evaluation.measures import ratio
from lsmm.evaluation.splits import assign_folds

Decisions = NDArray[np.bool_]
Truth = NDArray[np.number] | Decisions

_AIMS, _TARGETS = ("hamming_loss", "macro_f1", "micro_f1"), ("precision", "recall")
# With fewer held-out positives, a label's own best threshold is mostly luck.
_LEAST_POSITIVES = 5
_JUDGING_FOLDS = 5
# New rows may fall short of a target by the tolerance. Most bounds leave some of it for what they cannot see: the
# chance in the new rows themselves, and that another model scores them than scored those held out. That model's
# scores may all lie a little lower, which costs recall above all.
_TOLERANCE, _RISK = 0.03, 0.05
_PRECISION_SLACK = _TOLERANCE / 2
# The first few decisions prove little, so the tests of precision start anew at several depths, which share the risk.
_FIRST_START, _START_FACTOR, _MOST_STARTS = 20, 3, 5


class OutOfReachError(InputError):
    """A target precision or recall that the held-out scores cannot support."""


class Rule(NamedTuple):
    """`name` is one of the aims, "precision", "recall" or "number". The last three have a `value`."""

    name: str
    value: float = math.nan

    def __str__(self) -> str:
        if self.name in _AIMS:
            return self.name
        return str(self.value) if self.name == "number" else f"{self.name}={self.value}"


class Rates(NamedTuple):
    """How decisions fare. All but `macro_f1` pool the labels. One that nothing defines is NaN."""

    precision: float
    recall: float
    micro_f1: float
    macro_f1: float
    untagged: float  # the share of rows that get no label


def parse_rule(given: object, probabilities: bool = False) -> Rule:
    """The rule that a user wrote, such as "macro_f1", 0.3 or "precision=0.8", for scores that may be probabilities."""
    if isinstance(given, str | Real) and not isinstance(given, bool):
        name, equals, value = (part.strip() for part in str(given).lower().partition("="))
        if not equals and name.replace("-", "_") in _AIMS:
            return Rule(name.replace("-", "_"))
        number = math.nan
        with suppress(ValueError):
            number = float(value if equals else name)
        if not equals and probabilities and 1 <= number < math.inf:
            raise InputError(
                f"No score is above the threshold {number:g}, since the scores lie between 0 and 1. "
                "Set `threshold` to a number below 1, such as 0.6."
            )
        if not equals and math.isfinite(number):
            return Rule("number", number)
        if name in _TARGETS and 0 < number <= 1:
            return Rule(name, number)
    raise InputError(
        f"threshold={given!r} is not allowed. Set `threshold` to {', '.join(_AIMS)}, a number such as 0.3, "
        "or a target above 0 and at most 1, such as precision=0.8 or recall=0.9."
    )


def needs_held_out(rule: Rule, calibrated: bool) -> bool:
    return not (rule.name == "number" or (calibrated and rule.name == "hamming_loss"))


def find_thresholds(
    rule: Rule, scores: Matrix, Y: Truth, calibrated: bool = False, groups: Indices | None = None
) -> Matrix:
    """One threshold per label, from held-out `scores`, and their rows' labels and group numbers.

    Only macro_f1's differ by label. Scores that are `calibrated` probabilities stand in for the labels under
    hamming_loss and macro_f1. Where `needs_held_out` is false, arrays of no rows will do.
    """
    n_labels, present = scores.shape[1], Y == 1
    if not needs_held_out(rule, calibrated):
        return np.full(n_labels, rule.value if rule.name == "number" else 0.5)
    if calibrated and rule.name == "macro_f1":
        # Its expected F1 would have a label predicted that is never there.
        return np.where(present.any(axis=0), f1_thresholds(np.maximum(scores, 0)), 0.5)
    scores = np.where(np.isnan(Y), -np.inf, scores) if Y.dtype.kind == "f" else scores
    if not (scores[present] > -np.inf).any():
        if calibrated and rule.name == "micro_f1":
            return np.full(n_labels, 0.5)
        raise OutOfReachError(f"{rule} is out of reach: no held-out row has a label. Set `threshold` to a number.")
    if rule.name in _TARGETS:
        return np.full(n_labels, _reaching(rule, scores, present, np.arange(len(Y)) if groups is None else groups))
    if rule.name == "hamming_loss":
        thresholds, hits, predicted = _cuts(scores, present)
        gains = 2 * hits - predicted  # errors saved over predicting nothing
        return np.full(n_labels, thresholds[gains.argmax()] if gains.max() > 0 else float(scores.max()))
    thresholds = np.full(n_labels, _best_f1(scores, present))
    if rule.name == "macro_f1":
        for label in np.flatnonzero((present & (scores > -np.inf)).sum(axis=0) >= _LEAST_POSITIVES):
            thresholds[label] = _best_f1(scores[:, label], present[:, label])
    return thresholds


def expected_rates(
    rule: Rule, scores: Matrix, Y: Truth, calibrated: bool = False, groups: Indices | None = None
) -> Rates:
    """How the rule fares on rows that did not choose its thresholds: each fifth is judged by those of the others.

    A fifth is left out if the others are too few to support a target. If more than one is, all rates are NaN, for
    those that remain tend to be the ones with the errors.
    """
    find_thresholds(rule, scores, Y, calibrated, groups)
    groups = np.arange(len(Y)) if groups is None else groups
    folds = assign_folds(scores, min(_JUDGING_FOLDS, len(np.unique(groups))), groups=groups)
    decisions, judged = np.zeros(scores.shape, bool), np.zeros(len(Y), bool)
    for new in (folds == fold for fold in range(folds.max() + 1) if folds.any()):
        with suppress(OutOfReachError):
            decisions[new] = scores[new] > find_thresholds(rule, scores[~new], Y[~new], calibrated, groups[~new])
            judged[new] = True
    judged &= len(np.unique(folds[~judged])) <= 1
    return rates(decisions[judged], Y[judged])


def f1_thresholds(probabilities: Matrix) -> Matrix:
    """For each label, the threshold with the highest expected F1, which is half that F1.

    Expected counts are steadier than observed ones where a label has few positives.
    """
    hits = np.cumsum(-np.sort(-probabilities, axis=0), axis=0, dtype=np.float64)
    return (hits / (hits[-1] + np.arange(1, len(hits) + 1)[:, None])).max(axis=0)


def best_labels(scores: Matrix, count: int) -> Indices:
    """Each row's `count` highest-scoring labels, the best first. Among equal scores the earlier label comes first."""
    return np.argsort(-scores, axis=1, kind="stable")[:, :count]


def limited(decisions: Decisions, scores: Matrix, top: int | None = None, at_least_one: bool = False) -> Decisions:
    """Keep the `top` highest-scoring of a row's labels. With `at_least_one`, a row that has none gets its best."""
    kept = decisions.copy()
    if top is not None:
        among_best = np.zeros_like(kept)
        np.put_along_axis(among_best, best_labels(np.where(kept, scores, -np.inf), top), True, axis=1)
        kept &= among_best
    if at_least_one:
        untagged = np.flatnonzero(~kept.any(axis=1))
        kept[untagged, scores[untagged].argmax(axis=1)] = True
    return kept


def rates(decisions: Decisions, Y: Truth) -> Rates:
    hits, false_alarms = (np.count_nonzero(decisions & cells, axis=0) for cells in (Y == 1, Y == 0))
    predicted, positives = hits + false_alarms, np.count_nonzero(Y == 1, axis=0)
    sizes = predicted + positives
    return Rates(
        precision=float(ratio(hits.sum(), predicted.sum())),
        recall=float(ratio(hits.sum(), positives.sum())),
        micro_f1=float(ratio(2 * hits.sum(), sizes.sum())),
        macro_f1=float(np.mean(2 * hits[sizes > 0] / sizes[sizes > 0])) if sizes.any() else math.nan,
        untagged=float(np.mean(~decisions.any(axis=1))) if len(Y) else math.nan,
    )


def _just_under(levels: Matrix, ranked: Matrix) -> Matrix:
    """Halfway from each of these scores to the next lower one. `ranked` holds all scores, in ascending order."""
    next_lower = ranked[np.maximum(np.searchsorted(ranked, levels) - 1, 0)].astype(np.float64)
    levels = levels.astype(np.float64)
    halfway = np.where(next_lower > -np.inf, (levels + next_lower) / 2, levels)
    return np.minimum(halfway, np.nextafter(levels, -np.inf))


def _cuts(scores: Matrix, present: Decisions) -> tuple[Matrix, Indices, Indices]:
    """Thresholds just under each positive's score, the highest first, with the hits and all decisions above them.

    No other threshold can be best: lowering one past negatives alone gains nothing.
    """
    ranked = np.sort(scores, axis=None)
    levels, counts = np.unique(scores[present & (scores > -np.inf)], return_counts=True)
    levels = levels[::-1]
    return _just_under(levels, ranked), np.cumsum(counts[::-1]), len(ranked) - np.searchsorted(ranked, levels)


def _best_f1(scores: Matrix, present: Decisions) -> float:
    thresholds, hits, predicted = _cuts(scores, present)
    return float(thresholds[np.argmax(hits / (predicted + present.sum()))])


def _reaching(rule: Rule, scores: Matrix, present: Decisions, groups: Indices) -> float:
    """The lowest threshold that supports a target precision, or the highest that supports a target recall."""
    ranked = np.sort(scores, axis=None)
    ranked = ranked[np.searchsorted(ranked, -np.inf, "right") :]
    if rule.name == "precision":
        # Any more decisions than these could not be right often enough, even with every positive among them.
        most_decisions = min(len(ranked), math.ceil(present.sum() / min(rule.value, 0.2)))
        levels, supported = supported_precisions(scores, present, groups, ranked[-most_decisions])
        supported[~np.isin(levels, scores[present])] = 0  # to let negatives alone pass gains nothing
    else:
        levels, supported = supported_recalls(scores, present, groups)
        supported[levels <= ranked[0]] = 0  # every label on every row is no prediction
    if not len(keeping := levels[supported >= rule.value]):
        most = math.floor(100 * supported.max()) / 100
        way_out = f"Set `threshold` to {rule.name}={most:g} or less" if most else "Choose another `threshold`"
        raise OutOfReachError(
            f"{rule} is out of reach: the held-out rows support a {rule.name} of at most {most:g}. "
            f"{way_out}, or train on more rows."
        )
    return float(_just_under(keeping, ranked)[-1 if rule.name == "precision" else 0])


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
