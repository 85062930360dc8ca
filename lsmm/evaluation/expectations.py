"""What to expect of some rules on new rows: their rates on the evidence, each with an interval."""

import math
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from typing import NamedTuple

import numpy as np
from scipy import sparse
from scipy.special import ndtri

from lsmm._support.arrays import Indices, Matrix
from lsmm.evaluation.bounds import RISK, Tally
from lsmm.evaluation.measures import ratio
from lsmm.evaluation.rules import OutOfReachError, Rules
from lsmm.evaluation.splits import assign_folds
from lsmm.evaluation.thresholds import Decisions, Evidence, Truth, choose_thresholds

_JUDGING_FOLDS = 5
_RESAMPLES = 200
_FEWEST_POSITIVES = 3


class Rates(NamedTuple):
    """How decisions fare. All but `macro_f1` pool the labels. One that nothing defines is NaN."""

    precision: float
    recall: float
    micro_f1: float
    macro_f1: float
    untagged: float  # the share of rows that get no label


class Estimate(NamedTuple):
    """Each bound fails one time in twenty, so that they span a 90% interval."""

    value: Rates
    low: Rates
    high: Rates


def rates(decisions: Decisions, Y: Truth) -> Rates:
    hits = np.count_nonzero(decisions & (Y == 1), axis=0)
    predicted = hits + np.count_nonzero(decisions & (Y == 0), axis=0)
    positives = np.count_nonzero(Y == 1, axis=0)
    sizes = predicted + positives
    return Rates(
        precision=float(ratio(hits.sum(), predicted.sum())),
        recall=float(ratio(hits.sum(), positives.sum())),
        micro_f1=float(ratio(2 * hits.sum(), sizes.sum())),
        macro_f1=float(np.mean(2 * hits[sizes > 0] / sizes[sizes > 0])) if sizes.any() else math.nan,
        untagged=float(np.mean(~decisions.any(axis=1))) if len(Y) else math.nan,
    )


def expected_decisions(rules: Rules, label_names: Sequence[str], thresholds: Matrix, evidence: Evidence) -> Decisions:
    """The decisions on the evidence's rows, under the `thresholds` that the rules found on them.

    A label's best threshold for its own few positives would flatter it. So where that is the rule, each fifth of the
    rows is judged by the thresholds of the others. A target has a bound that allows for the choice.
    """
    cuts = np.broadcast_to(thresholds, evidence.scores.shape)
    is_tuned = np.array([_is_tuned(rules, name, evidence.calibrated) for name in label_names])
    n_folds = min(_JUDGING_FOLDS, len(np.unique(evidence.group_numbers)))
    if is_tuned.any() and n_folds > 1:
        cuts = cuts.copy()
        folds = assign_folds(evidence.scores, n_folds, groups=evidence.group_numbers)
        for fold in range(n_folds):
            with suppress(OutOfReachError):  # the others lack the label, so that there is nothing to tune
                found = choose_thresholds(_aims(rules), label_names, evidence.of_rows(folds != fold))
                cuts[np.ix_(folds == fold, is_tuned)] = found[is_tuned]
    decisions = evidence.scores_under(None) > cuts
    if evidence.unfamiliar is not None:
        decisions &= ~np.outer(evidence.unfamiliar, rules.promise_precision(label_names))
    return decisions


def _is_tuned(rules: Rules, label: str, calibrated: bool) -> bool:
    rule = rules.deciding(label)
    if rule is None or rule.is_target or not rule.needs_evidence(calibrated):
        return False
    return not calibrated if rule.name == "macro_f1" else rules.own(label) is not None


def _aims(rules: Rules) -> Rules:
    """The same rules with a number in the place of each target, which a part of the rows may not support."""
    own = {name: rule._replace(name="number") if rule.is_target else rule for name, rule in rules.by_label.items()}
    return replace(rules, pooled=None if rules.pooled is None or rules.pooled.is_target else rules.pooled, by_label=own)


def estimate(decisions: Decisions, Y: Truth, groups: Indices) -> Estimate:
    """The rates with their intervals, for which the groups are the independent units."""
    numbers = np.unique(groups, return_inverse=True)[1]
    members = sparse.csr_array((np.ones(len(Y)), (numbers, np.arange(len(Y)))))

    def by_group(cells: Decisions) -> sparse.csr_array:
        return members @ sparse.csr_array(cells)

    hits = by_group(decisions & (Y == 1))
    predicted = hits + by_group(decisions & (Y == 0))
    positives = by_group(Y == 1)
    n_hits, n_predicted, n_positives = (each.sum(axis=1) for each in (hits, predicted, positives))
    value = rates(decisions, Y)
    # Micro-F1 is no share of trials, but it rises with the share of hits among the cells that either side names.
    overlap = _interval(n_hits, n_predicted + n_positives - n_hits)
    margin = -ndtri(RISK) * _macro_f1_deviation(hits, predicted + positives)
    # A rare label loses half or all of its examples with a held-out row, and new rows may lack it altogether.
    is_judged = positives.sum(axis=0) >= _FEWEST_POSITIVES
    without_rare = np.fmax(value.macro_f1, rates(decisions[:, is_judged], Y[:, is_judged]).macro_f1)
    intervals = [
        _interval(n_hits, n_predicted),
        _interval(n_hits, n_positives),
        2 * overlap / (1 + overlap),
        np.clip([value.macro_f1 - margin, without_rare + margin], 0, 1),
        _interval(members @ ~decisions.any(axis=1), members.sum(axis=1)),
    ]
    low, high = np.transpose(intervals).tolist()
    return Estimate(value, Rates(*low), Rates(*high))


def _interval(hits: Matrix, trials: Matrix) -> Matrix:
    if not trials.any():
        return np.full(2, np.nan)
    return np.clip(np.concatenate(Tally.of(hits, trials).interval(RISK)), 0, 1)


def _macro_f1_deviation(hits: sparse.csr_array, sizes: sparse.csr_array) -> float:
    """By a Bayesian bootstrap of the groups, in which no rare label drops out."""
    used = np.flatnonzero(sizes.sum(axis=0))
    if not len(used):
        return math.nan
    weights = np.random.default_rng(0).standard_exponential((hits.shape[0], _RESAMPLES), np.float32)
    return float((2 * (hits.T @ weights)[used] / (sizes.T @ weights)[used]).mean(axis=0).std())
