"""What using a model works out. It is kept beside the model, so that no use changes that, and is safe from threads."""

import threading
from typing import TYPE_CHECKING
from weakref import WeakKeyDictionary

import numpy as np

from lsmm._support.arrays import Matrix
from lsmm.datasets.loading import RowReader
from lsmm.errors import InputError
from lsmm.evaluation.rules import Rules
from lsmm.evaluation.thresholds import Evidence, choose_thresholds
from lsmm.model.confidence import Confidence
from lsmm.model.decisions import Decider
from lsmm.model.held_out import evidence_of, scored_by_classifier
from lsmm.model.pipelines import can
from lsmm.model.tagging import TagCells

if TYPE_CHECKING:
    from lsmm.model.named_model import NamedModel

# A service may be asked for ever new rules.
_MOST_KEPT_RULES = 256


class Workspace:
    """Its methods are given the model, since to hold it would keep both alive for good."""

    def __init__(self, model: "NamedModel") -> None:
        self.reader = RowReader(model.layout)
        self.tag_cells = TagCells(model.label_names)
        self._lock = threading.RLock()
        self._evidence: Evidence | None = None
        self._thresholds: dict[str, Matrix] = {}
        self._confidences: dict[str, Confidence] = {}

    def evidence(self, model: "NamedModel") -> Evidence:
        with self._lock:
            if self._evidence is None:
                self._evidence = evidence_of(model, model.record or scored_by_classifier(model))
            return self._evidence

    def thresholds(self, model: "NamedModel", rules: Rules, refit: bool = True) -> Matrix:
        """What is saved stays as it is, wherever its rule does. Without `refit`, no further fit is made."""
        saved = model.rule.rules
        if repr(rules) == repr(saved):
            return model.rule.thresholds
        keeps_aim = rules.pooled and not rules.pooled.is_target and repr(Rules(rules.pooled)) == repr(saved)
        if keeps_aim:
            own = self.thresholds(model, Rules(None, rules.by_label), refit)
            return np.where(np.isnan(own), model.rule.thresholds, own)
        calibrated = can(model.classifier, "calibrated")
        if not rules.needs_evidence(calibrated):
            return choose_thresholds(rules, model.label_names, Evidence.empty(len(model.label_names), calibrated))
        if not (refit or model.has_evidence):
            raise InputError(
                f"This {model.method} model holds no held-out scores for another rule. Fit it again, with `folds=5` "
                "unless it is AutoLSMM, or set `model.threshold` once."
            )
        with self._lock:
            if repr(rules) not in self._thresholds:
                self._make_room()
                self._thresholds[repr(rules)] = choose_thresholds(rules, model.label_names, self.evidence(model))
            return self._thresholds[repr(rules)]

    def confidence(self, model: "NamedModel", decider: Decider) -> Confidence:
        if not model.has_evidence:
            return Confidence(model.gives_probabilities)
        key = repr((decider.rules, decider.top, decider.at_least_one))
        with self._lock:
            if key not in self._confidences:
                self._make_room()
                self._confidences[key] = Confidence.fitted(self.evidence(model), decider, model.gives_probabilities)
            return self._confidences[key]

    def _make_room(self) -> None:
        for by_rule in (self._thresholds, self._confidences):
            if len(by_rule) >= _MOST_KEPT_RULES:
                by_rule.clear()


_WORKSPACES: WeakKeyDictionary["NamedModel", Workspace] = WeakKeyDictionary()
_LOCK = threading.Lock()


def workspace(model: "NamedModel") -> Workspace:
    with _LOCK:
        if model not in _WORKSPACES:
            _WORKSPACES[model] = Workspace(model)
        return _WORKSPACES[model]
