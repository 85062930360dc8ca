"""Threshold rules as users write them: one for all labels together, and others for single labels."""

import math
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from numbers import Real
from typing import NamedTuple

from lsmm._support.suggestions import suggestion
from lsmm.datasets.cells import key
from lsmm.errors import InputError

ALL_OTHERS = "*"
_AIMS = ("hamming_loss", "macro_f1", "micro_f1")
_TARGETS = ("precision", "recall")

Threshold = str | float
LabelThresholds = Mapping[str, Threshold]


class OutOfReachError(InputError):
    """A target precision or recall that the evidence cannot support. `verdict` says why, in a few words."""

    def __init__(self, message: str, verdict: str = "out of reach") -> None:
        super().__init__(message)
        self.verdict = verdict


class Rule(NamedTuple):
    """`name` is one of the aims, "precision", "recall" or "number". The last three have a `value`."""

    name: str
    value: float = math.nan

    def __str__(self) -> str:
        if self.name in _AIMS:
            return self.name
        return str(self.value) if self.name == "number" else f"{self.name}={self.value}"

    @property
    def is_target(self) -> bool:
        return self.name in _TARGETS

    def needs_evidence(self, calibrated: bool) -> bool:
        return not (self.name == "number" or (calibrated and self.name == "hamming_loss"))


@dataclass(frozen=True)
class Rules:
    """The rules of single labels, and the `pooled` one of the rest. Without one, those are left to the classifier."""

    pooled: Rule | None = None
    by_label: Mapping[str, Rule] = field(default_factory=dict)

    def own(self, label: str) -> Rule | None:
        return self.by_label.get(label, self.by_label.get(ALL_OTHERS))

    def deciding(self, label: str) -> Rule | None:
        return self.own(label) or self.pooled

    def all(self) -> list[Rule]:
        """Those that decide on some label."""
        if self.pooled is None or ALL_OTHERS in self.by_label:
            return list(self.by_label.values())
        return [*self.by_label.values(), self.pooled]

    def promise_precision(self, label_names: Sequence[str]) -> list[bool]:
        """For each label, whether a target precision decides on it."""
        return [rule is not None and rule.name == "precision" for rule in map(self.deciding, label_names)]

    def needs_evidence(self, calibrated: bool) -> bool:
        return any(rule.needs_evidence(calibrated) for rule in self.all())


def parse_rule(given: object, probabilities: bool = False, option: str = "threshold") -> Rule:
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
                f"Set `{option}` to a number below 1, such as 0.6."
            )
        if not equals and math.isfinite(number):
            return Rule("number", number)
        if name in _TARGETS and 0 < number <= 1:
            return Rule(name, number)
    raise InputError(
        f"The rule {given!r} is not allowed. Set `{option}` to {', '.join(_AIMS)}, a number such as 0.3, "
        "or a target above 0 and at most 1, such as precision=0.8 or recall=0.9."
    )


def parse_label_rules(
    given: LabelThresholds, label_names: Sequence[str], shown_names: Sequence[str], probabilities: bool
) -> dict[str, Rule]:
    """The rules by their labels' own names. A user may also write a shown name, or either in another letter case."""
    if not isinstance(given, Mapping):
        raise InputError(f"`label_thresholds` is a {type(given).__name__}. Give a dict, as in {{'spam': 0.7}}.")
    spellings = [*zip(shown_names, label_names, strict=True), *zip(label_names, label_names, strict=True)]
    exact = dict(spellings) | {ALL_OTHERS: ALL_OTHERS}
    loose = {key(spelling): label for spelling, label in spellings}
    rules: dict[str, Rule] = {}
    for name, rule in given.items():
        label = exact.get(str(name), loose.get(key(str(name))))
        if label is None:
            advice = suggestion(str(name), list(dict.fromkeys([*shown_names, *label_names])))
            raise InputError(f"`label_thresholds` names {name!r}, which is not one of the labels. {advice}")
        if label in rules:
            raise InputError(f"`label_thresholds` names {label!r} twice. Give it one rule.")
        rules[label] = parse_rule(rule, probabilities, "label_thresholds")
    return rules
