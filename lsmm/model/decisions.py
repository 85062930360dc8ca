"""A model's saved rule, and the one place where its scores become tags."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Annotated

import numpy as np
from numpy.typing import NDArray

from lsmm._support.arrays import Indices, Matrix
from lsmm._support.stored import Stored, require
from lsmm.evaluation.rules import Rules, parse_rule
from lsmm.evaluation.thresholds import Decisions


@dataclass(frozen=True, eq=False)
class SavedRule:
    """Rules as they are written, and the thresholds that they found."""

    threshold: str | None
    label_thresholds: dict[str, str]
    # NaN leaves a label to the classifier's own rule, and infinity never predicts it.
    thresholds: Annotated[Matrix, Stored("labels", -np.inf, np.inf, gaps=True)]
    is_default: bool  # nobody asked for it

    @classmethod
    def of(cls, rules: Rules, thresholds: Matrix, is_default: bool = False) -> "SavedRule":
        by_label = {label: str(rule) for label, rule in rules.by_label.items()}
        return cls(None if rules.pooled is None else str(rules.pooled), by_label, thresholds, is_default)

    @classmethod
    def classifiers_own(cls, n_labels: int) -> "SavedRule":
        return cls(None, {}, np.full(n_labels, np.nan), is_default=True)

    @property
    def rules(self) -> Rules:
        by_label = {label: parse_rule(rule) for label, rule in self.label_thresholds.items()}
        return Rules(None if self.threshold is None else parse_rule(self.threshold), by_label)

    def check_against(self, label_names: Sequence[str]) -> None:
        rules = self.rules
        require(self.label_thresholds.keys() <= {*label_names, "*"}, "its rule names other labels")
        undecided = [rules.deciding(label) is None for label in label_names]
        require(np.array_equal(np.isnan(self.thresholds), undecided), "its rule does not fit its thresholds")


@dataclass(frozen=True, eq=False)
class Decider:
    """Thresholds as in a SavedRule, and the limits of one call."""

    rules: Rules
    thresholds: Matrix
    promises_precision: NDArray[np.bool_]  # for each label
    top: int | None = None
    at_least_one: bool = False

    @classmethod
    def without_rule(cls, n_labels: int, top: int | None = None) -> "Decider":
        """Every label passes. The classifier is not asked, whose own rule may be out of reach."""
        return cls(Rules(), np.full(n_labels, -np.inf), np.zeros(n_labels, bool), top)

    @property
    def asks_classifier(self) -> bool:
        return bool(np.isnan(self.thresholds).any())

    def decide(
        self, scores: Matrix, by_classifier: Decisions | None, blank: NDArray[np.bool_], unfamiliar: NDArray[np.bool_]
    ) -> Decisions:
        """No limit gives a tag to a blank row, to an unfamiliar one under a promise, or of a label that is barred."""
        allowed = ~blank[:, None] & ~np.outer(unfamiliar, self.promises_precision) & (self.thresholds != np.inf)
        decisions = scores > self.thresholds
        if by_classifier is not None:
            decisions = np.where(np.isnan(self.thresholds), by_classifier, decisions)
        decisions &= allowed
        if self.top is not None:
            decisions &= _among_best(scores, decisions, self.top)
        if self.at_least_one:
            untagged = ~decisions.any(axis=1)
            decisions[untagged] = allowed[untagged] & _among_best(scores[untagged], allowed[untagged], 1)
        return decisions


def best_labels(scores: Matrix, count: int) -> Indices:
    """Each row's `count` highest-scoring labels, the best first. Among equal scores the earlier label comes first."""
    return np.argsort(-scores, axis=1, kind="stable")[:, :count]


def _among_best(scores: Matrix, candidates: Decisions, count: int) -> Decisions:
    among = np.zeros_like(candidates)
    np.put_along_axis(among, best_labels(np.where(candidates, scores, -np.inf), count), True, axis=1)
    return among
