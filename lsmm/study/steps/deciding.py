"""A study's `threshold`: each method's thresholds from the held-out scores of a fold's training rows."""

from collections.abc import Callable
from functools import cache
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from sklearn.base import BaseEstimator

from lsmm._support.arrays import Labels, Matrix
from lsmm._support.validation import check_labels
from lsmm.evaluation.fold import Fold, inner_fold
from lsmm.evaluation.held_out import HeldOut, cross_validated
from lsmm.evaluation.rules import OutOfReachError, Rule, Rules, parse_rule
from lsmm.evaluation.splits import derive_seed
from lsmm.evaluation.thresholds import Evidence, find_thresholds
from lsmm.model.decisions import Decider
from lsmm.study.records import ALONE
from lsmm.study.steps.fitting import Scored, Task, Trial, each_outcome


class Cut(NamedTuple):
    """One threshold per label. Under a target that is refused, no label is predicted, and `refusal` says why."""

    rule: Rule
    thresholds: Matrix
    refusal: str = ""


# The cut for the trial at a position, given its entry's fit. None leaves the decisions to the classifier.
CutFinder = Callable[[int, BaseEstimator | None], Cut | None]


def _cross_validated(task: Task, trials: list[Trial], fold: Fold) -> list[HeldOut]:
    """For all trials at once, so that they share their fits."""

    def score(held: NDArray[np.bool_]) -> Matrix:
        found = {each.position: each.outcome.scores for each in each_outcome(task, trials, inner_fold(fold, held))}
        return np.hstack([found[position] for position in range(len(trials))])

    side_by_side = np.tile(fold.Y_train, len(trials))
    seed = derive_seed(task.seed, task.dataset, fold.name)
    rows, scores = cross_validated(score, side_by_side, fold.groups, all_rows=False, seed=seed)
    return [HeldOut(rows, part) for part in np.hsplit(scores, len(trials))]


def _evidence(held_out: HeldOut, fold: Fold, calibrated: bool) -> Evidence:
    rows = held_out.rows
    evidence = Evidence(
        held_out.scores,
        fold.Y_train[rows],
        calibrated,
        groups=None if fold.groups is None else fold.groups[rows],
        blank=None if fold.blank_train is None else fold.blank_train[rows],
        unfamiliar=None if fold.unfamiliar_train is None else fold.unfamiliar_train[rows],
        doubt=fold.doubt,
    )
    return evidence.without_idle_rows(None if fold.parted is None else fold.parted[rows])


def cut_finder(task: Task, trials: list[Trial], fold: Fold) -> CutFinder:
    """It cross-validates the trials once, and only if some classifier's own fit leaves no held-out scores."""
    validated = cache(lambda: _cross_validated(task, trials, fold))

    def find(position: int, fitted: BaseEstimator | None) -> Cut | None:
        if not task.threshold:
            return None
        trial = trials[position]
        classifier = fitted if trial.classifier == ALONE else task.on_top(trial.classifier, trial.vote)
        rule = parse_rule(task.threshold, probabilities=hasattr(classifier, "predict_proba"))
        calibrated = getattr(classifier, "calibrated", False)
        n_labels = len(fold.labels)
        if not rule.needs_evidence(calibrated):
            evidence = Evidence.empty(n_labels, calibrated)
        elif getattr(classifier, "holds_out_in_fit", False):
            evidence = _evidence(classifier.held_out_, fold, calibrated)  # type: ignore[union-attr]
        else:
            evidence = _evidence(validated()[position], fold, calibrated)
        try:
            return Cut(rule, find_thresholds(rule, evidence))
        except OutOfReachError as error:
            return Cut(rule, np.full(n_labels, np.inf), error.verdict)

    return find


def decisions(scores: Matrix, own: NDArray[np.integer], cut: Cut | None, fold: Fold) -> Labels:
    """By the cut, or else the classifier's `own`, as a saved model decides."""
    n_rows, n_labels = scores.shape
    thresholds = np.full(n_labels, np.nan) if cut is None else cut.thresholds
    rules = Rules(None if cut is None else cut.rule)
    decider = Decider(rules, thresholds, np.array(rules.promise_precision(list(map(str, fold.labels)))))
    no_row = np.zeros(n_rows, bool)
    blank = no_row if fold.blank_test is None else fold.blank_test
    unfamiliar = no_row if fold.unfamiliar_test is None else fold.unfamiliar_test
    return decider.decide(scores, check_labels(own, "predictions") == 1, blank, unfamiliar).astype(np.int8)


def try_out(task: Task, trials: list[Trial], fold: Fold) -> list[Scored]:
    """Each trial's scores and decisions for the fold's test rows."""
    find_cut = cut_finder(task, trials, fold)
    found: dict[int, Scored] = {}
    for position, fitted, outcome in each_outcome(task, trials, fold):
        decided = decisions(outcome.scores, outcome.predictions, find_cut(position, fitted), fold)
        found[position] = Scored(outcome.scores, decided, getattr(fitted, "stop_reason_", "") == "collapsed")
    return [found[position] for position in range(len(trials))]
