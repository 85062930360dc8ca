"""From scores to yes and no. A rule finds its thresholds on evidence, and a label is predicted above its own."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from lsmm._support.arrays import Floats, Indices, Matrix
from lsmm.datasets.messages import listed
from lsmm.evaluation.bounds import supported_precisions, supported_recalls
from lsmm.evaluation.rules import OutOfReachError, Rule, Rules
from lsmm.evaluation.unknown_cells import unfairly_known

Decisions = NDArray[np.bool_]
Truth = NDArray[np.number] | Decisions

# With fewer positives, a label's own best threshold is mostly luck.
_LEAST_POSITIVES = 5
VALIDATION_ADVICE = "Give `validation` a fair sample of new rows, with all their labels."


@dataclass(frozen=True, eq=False)
class Evidence:
    """The scores of rows that were new to the model that scored them, and their labels, which are NaN if unknown."""

    scores: Floats
    Y: Truth
    calibrated: bool = False  # the scores are probabilities
    groups: Indices | None = None
    # Blank rows get no tag, and unfamiliar ones none under a target precision.
    blank: NDArray[np.bool_] | None = None
    unfamiliar: NDArray[np.bool_] | None = None
    label_names: Sequence[str] | None = None
    doubt: str | None = None  # why these rows cannot vouch for new ones

    @classmethod
    def empty(cls, n_labels: int, calibrated: bool) -> "Evidence":
        """Enough for rules that need no evidence."""
        return cls(np.empty((0, n_labels)), np.empty((0, n_labels)), calibrated)

    @property
    def names(self) -> Sequence[str]:
        return self.label_names or [f"label{number + 1}" for number in range(self.Y.shape[1])]

    @property
    def group_numbers(self) -> Indices:
        return np.arange(len(self.Y)) if self.groups is None else self.groups

    def of_rows(self, rows: NDArray[np.bool_]) -> "Evidence":
        per_row = {name: getattr(self, name) for name in ("scores", "Y", "groups", "blank", "unfamiliar")}
        return replace(self, **{name: values[rows] for name, values in per_row.items() if values is not None})

    def without_idle_rows(self, parted: NDArray[np.bool_] | None = None) -> "Evidence":
        """Without the rows that prove nothing: those with no known label, and those `parted` from a copy."""
        counts = np.count_nonzero(~np.isnan(self.Y), axis=1) > 0
        if parted is not None and not self.doubt:
            counts &= ~parted
        return self if counts.all() else self.of_rows(counts)

    def of_labels(self, labels: Sequence[int]) -> "Evidence":
        names = self.names
        chosen = [names[label] for label in labels]
        return replace(self, scores=self.scores[:, labels], Y=self.Y[:, labels], label_names=chosen)

    def scores_under(self, rule: Rule | None) -> Floats:
        """The scores, with minus infinity on the rows that get no tag under that rule."""
        scores = self.scores
        for rows in (self.blank, self.unfamiliar if rule and rule.name == "precision" else None):
            if rows is not None and rows.any():
                scores = np.where(rows[:, None], scores.dtype.type(-np.inf), scores)
        return scores


def choose_thresholds(rules: Rules, label_names: Sequence[str], evidence: Evidence) -> Matrix:
    """One threshold per label. It is NaN where no rule decides, and infinite where that of `*` is out of reach."""
    thresholds = np.full(len(label_names), np.nan)
    pooled = [label for label, name in enumerate(label_names) if rules.own(name) is None]
    if rules.pooled and pooled:
        if rules.pooled.is_target and len(pooled) < len(label_names):
            thresholds[pooled] = find_thresholds(rules.pooled, evidence.of_labels(pooled))
        else:  # so that a label's own rule changes nothing for the others
            thresholds[pooled] = find_thresholds(rules.pooled, evidence)[pooled]
    for label, name in enumerate(label_names):
        if (rule := rules.own(name)) is None:
            continue
        try:
            thresholds[label] = find_thresholds(rule, evidence.of_labels([label]), "label_thresholds")[0]
        except OutOfReachError as error:
            if name in rules.by_label or evidence.doubt:
                raise OutOfReachError(f"For the label {name!r}, {error}", error.verdict) from None
            thresholds[label] = np.inf
    return thresholds


def find_thresholds(rule: Rule, evidence: Evidence, option: str = "threshold") -> Matrix:
    """One threshold per label under one rule for them all. Only macro_f1's differ by label.

    Probabilities stand in for the labels under hamming_loss and macro_f1. A refusal advises on that `option`.
    """
    n_labels = evidence.Y.shape[1]
    if not rule.needs_evidence(evidence.calibrated):
        return np.full(n_labels, rule.value if rule.name == "number" else 0.5)
    if rule.is_target:
        return np.full(n_labels, _promising(rule, evidence, option))
    present = evidence.Y == 1
    scores = evidence.scores_under(rule)
    if evidence.calibrated and rule.name == "macro_f1":
        # Its expected F1 would have a label predicted that is never there.
        return np.where(present.any(axis=0), f1_thresholds(np.maximum(scores, 0)), 0.5)
    scores = _known_only(scores, evidence.Y)
    if evidence.calibrated and not (scores[present] > -np.inf).any():
        return np.full(n_labels, 0.5)
    _require_positives(rule, scores, present, option)
    if rule.name == "hamming_loss":
        thresholds, hits, predicted = _cuts(scores, present)
        gains = 2 * hits - predicted  # errors saved over predicting nothing
        return np.full(n_labels, thresholds[gains.argmax()] if gains.max() > 0 else float(scores.max()))
    thresholds = np.full(n_labels, _best_f1(scores, present))
    if rule.name == "macro_f1":
        for label in np.flatnonzero((present & (scores > -np.inf)).sum(axis=0) >= _LEAST_POSITIVES):
            thresholds[label] = _best_f1(scores[:, label], present[:, label])
    return thresholds


def f1_thresholds(probabilities: Floats) -> Matrix:
    """For each label, the threshold with the highest expected F1, which is half that F1.

    Expected counts are steadier than observed ones where a label has few positives.
    """
    hits = np.cumsum(-np.sort(-probabilities, axis=0), axis=0, dtype=np.float64)
    return (hits / (hits[-1] + np.arange(1, len(hits) + 1)[:, None])).max(axis=0)


def _known_only(scores: Floats, Y: Truth) -> Floats:
    return np.where(np.isnan(Y), scores.dtype.type(-np.inf), scores) if Y.dtype.kind == "f" else scores


def _require_positives(rule: Rule, scores: Floats, present: Decisions, option: str) -> None:
    if not (scores[present] > -np.inf).any():
        raise OutOfReachError(f"{rule} is out of reach: no held-out row has a label. Set `{option}` to a number.")


def _just_under(levels: Floats, ranked: Floats) -> Matrix:
    """Halfway from each of these scores to the next lower one. `ranked` holds all scores, in ascending order."""
    next_lower = ranked[np.maximum(np.searchsorted(ranked, levels) - 1, 0)].astype(np.float64)
    levels = levels.astype(np.float64)
    halfway = np.where(next_lower > -np.inf, (levels + next_lower) / 2, levels)
    return np.minimum(halfway, np.nextafter(levels, -np.inf))


def _cuts(scores: Floats, present: Decisions) -> tuple[Matrix, Indices, Indices]:
    """Thresholds just under each positive's score, the highest first, with the hits and all decisions above them.

    No other threshold can be best: lowering one past negatives alone gains nothing.
    """
    ranked = np.sort(scores, axis=None)
    levels, counts = np.unique(scores[present & (scores > -np.inf)], return_counts=True)
    levels = levels[::-1]
    return _just_under(levels, ranked), np.cumsum(counts[::-1]), len(ranked) - np.searchsorted(ranked, levels)


def _best_f1(scores: Floats, present: Decisions) -> float:
    thresholds, hits, predicted = _cuts(scores, present)
    return float(thresholds[np.argmax(hits / (predicted + present.sum()))])


def _promising(rule: Rule, evidence: Evidence, option: str) -> float:
    """The threshold that reaches a target, if the evidence can vouch for new rows."""
    if evidence.doubt:
        raise OutOfReachError(f"{rule} cannot be promised: {evidence.doubt}", "cannot be promised")
    present = evidence.Y == 1
    scores = evidence.scores_under(rule)
    known_scores = _known_only(scores, evidence.Y)
    _require_positives(rule, known_scores, present, option)
    threshold = _reaching(rule, known_scores, present, evidence.group_numbers, option)
    if evidence.Y.dtype.kind != "f":
        return threshold
    if len(unfair := unfairly_known(scores, scores > np.float64(threshold), evidence.Y)):
        names = listed([evidence.names[label] for label in unfair])
        raise OutOfReachError(
            f"{rule} cannot be promised: the rows with a known cell of {names} are no fair sample of all rows, since "
            f"they lean toward yes or toward no. {VALIDATION_ADVICE}",
            "no fair sample",
        )
    return threshold


def _reaching(rule: Rule, scores: Floats, present: Decisions, groups: Indices, option: str) -> float:
    """The lowest threshold that supports a target precision, or the highest that supports a target recall."""
    ranked = np.sort(scores, axis=None)
    ranked = ranked[np.searchsorted(ranked, ranked.dtype.type(-np.inf), "right") :]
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
        way_out = f"Set `{option}` to {rule.name}={most:g} or less" if most else f"Choose another rule in `{option}`"
        raise OutOfReachError(
            f"{rule} is out of reach: the held-out rows support a {rule.name} of at most {most:g}. "
            f"{way_out}, or label more rows.",
            f"out of reach: {most:.2f} at most" if most else "out of reach",
        )
    return float(_just_under(keeping, ranked)[-1 if rule.name == "precision" else 0])
