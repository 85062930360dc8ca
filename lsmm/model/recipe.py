"""All that a user chooses about a model, from which follow its preparation, its classifier and its rules."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace

import numpy as np
from sklearn.base import BaseEstimator
from sklearn.pipeline import Pipeline

from lsmm._support.entries import Entry
from lsmm._support.suggestions import suggestion
from lsmm.datasets.columns.labels import nothing_tagged
from lsmm.datasets.dataset import Dataset
from lsmm.errors import InputError
from lsmm.evaluation.rules import LabelThresholds, Rule, Rules, Threshold, parse_label_rules, parse_rule
from lsmm.evaluation.unknown_cells import notice_mostly_ticked, refuse_only_ticked
from lsmm.hubness.centering import UnitCentering
from lsmm.model.features import preparation_for
from lsmm.model.pipelines import can
from lsmm.preparation.features import FeaturePreparation
from lsmm.registry import ENTRIES, build_method, find_method


@dataclass(frozen=True)
class Recipe:
    """`settings` are named as in Python. Those that the method lacks are passed over: see `check_settings`."""

    method: str
    settings: Mapping[str, object] = field(default_factory=dict)
    standardize: bool | str = "auto"
    reduce: str = "auto"
    max_components: int | None = None
    center: bool = False
    seed: int = 0
    threshold: Threshold | None = None
    label_thresholds: LabelThresholds | None = None
    folds: int | None = None

    @property
    def entry(self) -> Entry:
        return find_method(self.method)[0]

    @property
    def title(self) -> str:
        return f"{self.method} ({self.entry.remark})" if self.entry.remark else self.method

    def options(self) -> dict[str, object]:
        """What differs from the defaults, by the names of `fit_model`'s arguments, but for the rules."""
        usual = vars(Recipe("AutoLSMM"))
        settings = {name: value for name, value in self.settings.items() if name in self._own_settings().values()}
        own = vars(replace(self, settings=settings, threshold=None, label_thresholds=None))
        return {name: value for name, value in own.items() if value != usual[name]}

    def check_labels(self, data: Dataset) -> None:
        if (unknown := np.isnan(data.Y)).any() and not can(self.classifier(), "takes_unknown_labels"):
            raise InputError(
                f"{self.method} needs every label of every row, but {unknown.sum():,} of {unknown.size:,} are unknown. "
                "Use `method=AutoLSMM`, which learns from the rest, or read them as no with `empty_labels=absent`."
            )
        if not (data.Y == 1).any():
            raise nothing_tagged("The data")
        refuse_only_ticked(data.Y, data.shown_labels)
        notice_mostly_ticked(data.Y, data.shown_labels)
        self.rules(data)

    def chosen_rule(self) -> Rule | None:
        """The pooled rule that the user asked for. A calibrated classifier's setting `threshold` is that rule too."""
        classifier = self.classifier()
        given = self.threshold
        if given is None and can(classifier, "calibrated"):
            given = self.settings.get("threshold")  # type: ignore[assignment]
        return None if given is None else parse_rule(given, hasattr(classifier, "predict_proba"))

    def default_rule(self) -> Rule | None:
        """Calibrated scores are seldom above a half where examples are few, which would leave many rows untagged."""
        return Rule("micro_f1") if can(self.classifier(), "calibrated") else None

    def rules(self, data: Dataset) -> Rules:
        probabilities = hasattr(self.classifier(), "predict_proba")
        given = {} if self.label_thresholds is None else self.label_thresholds
        by_label = parse_label_rules(given, data.label_names, data.shown_labels, probabilities)
        return Rules(self.chosen_rule() or self.default_rule(), by_label)

    def setting_paths(self) -> dict[str, str]:
        """The name of the setting for each of the classifier's and its learner's parameters that a user may set."""
        fixed = {"metric", *self.entry.fixed}  # these are what the method's name means
        names = {path: path.removeprefix("metric__") for path in build_method(self.method, self.seed).get_params()}
        return {path: name for path, name in names.items() if name not in fixed}

    def classifier(self) -> BaseEstimator:
        """Without the centring."""
        chosen = {path: self.settings[name] for path, name in self._own_settings().items() if name in self.settings}
        return build_method(self.method, self.seed).set_params(**chosen)

    def _own_settings(self) -> dict[str, str]:
        """A calibrated classifier only scores, and its `threshold` is the model's."""
        is_calibrated = can(build_method(self.method, self.seed), "calibrated")
        return {
            path: name for path, name in self.setting_paths().items() if not (is_calibrated and name == "threshold")
        }

    def centered_classifier(self) -> BaseEstimator:
        if not self.center:
            return self.classifier()
        return Pipeline([("center", UnitCentering("rms")), ("classify", self.classifier())])

    def preparation(self, data: Dataset) -> FeaturePreparation:
        options = self.standardize, self.reduce, self.max_components, self.center
        return preparation_for(data, self.entry.raw_features, self.entry.accepts_sparse, *options, seed=self.seed)


def method_name(given: str) -> str:
    """The registry's spelling of a name in any letter case."""
    if not isinstance(given, str):
        raise InputError(f"`method` is a {type(given).__name__}. Give a method's name, such as 'AutoLSMM'.")
    names = {name.lower(): name for entry in ENTRIES.values() for name in entry.methods()}
    name = names.get(given.lower(), given)
    find_method(name)
    return name


def check_settings(recipes: Iterable[Recipe]) -> None:
    """Refuse a setting that none of the methods has."""
    recipes = list(recipes)
    known = {name for recipe in recipes for name in recipe.setting_paths().values()}
    for name in (name for recipe in recipes for name in recipe.settings if name not in known):
        methods = " or ".join(recipe.method for recipe in recipes)
        raise InputError(f"{name!r} is not a setting of {methods}. {suggestion(name, sorted(known))}")
