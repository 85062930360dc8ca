"""Fitting a model. `fit_model`, `lsmm fit`, the audit and each fold of a comparison all call `fit`."""

import os
import warnings
from collections.abc import Mapping
from dataclasses import replace

import numpy as np
from numpy.typing import NDArray
from sklearn.frozen import FrozenEstimator
from sklearn.pipeline import Pipeline
from sklearn.utils.validation import has_fit_parameter

from lsmm._support.arrays import Matrix
from lsmm._support.validation import check_integer
from lsmm.datasets.dataset import Dataset
from lsmm.datasets.loading import Source
from lsmm.datasets.messages import listed, notice
from lsmm.errors import DataWarning, InputError
from lsmm.evaluation.fold import narrowed, takes_names
from lsmm.evaluation.held_out import cross_validated
from lsmm.evaluation.rules import LabelThresholds, OutOfReachError, Rules, Threshold
from lsmm.evaluation.together import held_together
from lsmm.model.blank_rows import blank_if_new
from lsmm.model.decisions import Decider, SavedRule
from lsmm.model.fingerprints import fingerprints
from lsmm.model.held_out import scored_by_classifier
from lsmm.model.named_model import NamedModel, Predicted
from lsmm.model.pipelines import can, last_step
from lsmm.model.recipe import Recipe, check_settings, method_name
from lsmm.model.record import ScoredRows, TrainingRows
from lsmm.model.training_set import TrainingSet, training_set
from lsmm.preparation.familiarity import learn_familiarity
from lsmm.preparation.label_names import NameMatcher
from lsmm.preparation.moments import label_frequencies


class UnmetTargetError(OutOfReachError):
    """The fit may have taken long, so the refusal brings the `model`, under its default rule."""

    def __init__(self, refusal: OutOfReachError, model: NamedModel) -> None:
        super().__init__(str(refusal), refusal.verdict)
        self.model = model

    def __reduce__(self) -> tuple[object, ...]:
        return OutOfReachError, (str(self), self.verdict)


def fit_model(
    data: Dataset,
    method: str = "AutoLSMM",
    *,
    settings: Mapping[str, object] | None = None,
    threshold: Threshold | None = None,
    label_thresholds: LabelThresholds | None = None,
    validation: "Source | Dataset | None" = None,
    folds: int | None = None,
    encoder: str | os.PathLike[str] | None = None,
    encoder_prompt: str | None = None,
    standardize: bool | str = "auto",
    reduce: str = "auto",
    max_components: int | None = None,
    center: bool = False,
    seed: int = 0,
) -> NamedModel:
    """Prepare the features and fit a method on them, as `lsmm fit` does.

    Parameters
    ----------
    data : Dataset
        What `load_dataset` returned.
    method : str
        A name that `lsmm fit --help` lists.
    settings : dict, optional
        Settings (hyperparameters) of the classifier or its metric learner, such as ``{"n_neighbors": 15}``.
    threshold : str or float, optional
        The model's threshold rule, such as "macro_f1" or "precision=0.8". `predict` can be given another. The
        default is "micro_f1" for AutoLSMM, and the classifier's own rule for the other methods.
    label_thresholds : dict, optional
        Rules for single labels, as in ``{"refund": "precision=0.9", "spam": 0.7}``. "*" gives its rule to each label
        that is not named, and one that cannot support it is never predicted.
    validation : path, DataFrame or Dataset, optional
        Labelled rows like those to come. The thresholds, the promises and the estimates then rest on them alone, and
        the model is not trained on them.
    folds : int, optional
        Compute the held-out scores of all rows by cross-validation with this many folds, keeping each of the data's
        groups, and the copies of a row, in one fold. 0 skips any cross-validation that would run by default.
    encoder : str or path, optional
        A sentence-transformers model, by its name on the Hugging Face Hub or its folder. Its embeddings of the texts
        stand beside their words. "name@revision" pins a branch, a tag or a commit. It needs the extra lsmm[encoders].
    encoder_prompt : str, optional
        What to put before each text and each label's name, such as "query: " for e5. By default, the encoder's own.
    standardize : "auto", True or False
        Give every feature mean 0 and variance 1, except the words of a text. "auto" does so, and says so, where one
        column's scale would drown out the others.
    reduce, max_components, center
        How the features are prepared, as with the flags of the same names of `lsmm fit`.
    seed : int
        Seeds the reduction, the method and the folds.

    Returns
    -------
    NamedModel
        A model with `predict`, `predict_proba`, `held_out_scores` and `label_names`, which `save_model` can save.

    Examples
    --------
    >>> import pandas as pd
    >>> from lsmm import load_dataset
    >>> frame = pd.DataFrame(
    ...     {
    ...         "message": ["my parcel is late", "the bill is wrong", "late parcel, wrong bill", "a lost parcel"],
    ...         "topics": ["delivery", "billing", "billing;delivery", "delivery"],
    ...     }
    ... )
    >>> model = fit_model(load_dataset(frame, text="message", tags="topics"), "BR-KNN", settings={"n_neighbors": 1})
    >>> model.label_names, model.predict(["Why is the bill so high?"]).tolist()
    (['billing', 'delivery'], [[1, 0]])
    """
    if not isinstance(data, Dataset):
        raise InputError(f"The data is a {type(data).__name__}. Pass load_dataset(data, text=..., tags=...).")
    if folds not in (None, 0):
        check_integer("folds", folds, 2)
    recipe = Recipe(
        method_name(method),
        settings or {},
        standardize=standardize,
        reduce=reduce,
        max_components=max_components,
        center=center,
        seed=seed,
        threshold=threshold,
        label_thresholds=label_thresholds,
        folds=folds,
    )
    check_settings([recipe])
    return fit(recipe, training_set(data, [recipe], encoder, encoder_prompt, validation))


def fit(recipe: Recipe, training: TrainingSet, *, all_rows: bool = False, estimates: bool = True) -> NamedModel:
    """The model, with its record and its rule.

    With `all_rows`, the record has every training row. Without `estimates`, it is made only if the rule needs it.
    """
    model = _scorer(recipe, training, all_rows)
    rules = recipe.rules(training.data)
    needs_record = all_rows or rules.needs_evidence(can(model.classifier, "calibrated"))
    if needs_record or estimates:
        model.record = _record(model, recipe, training, all_rows, needs_record)
    model.origin = training.origin(recipe)
    try:
        model.adopt(rules, is_default=recipe.chosen_rule() is None and not rules.by_label)
    except OutOfReachError as refusal:
        model.adopt(Rules(recipe.default_rule()), is_default=True)
        raise UnmetTargetError(refusal, model) from None
    return model


def _scorer(recipe: Recipe, training: TrainingSet, all_rows: bool = False) -> NamedModel:
    """The model as far as its scores, with the decisions left to its classifier."""
    data, groups = training.data, training.together.groups
    classifier = recipe.centered_classifier()
    last = last_step(classifier)
    matcher = NameMatcher().fit(data, training.has_label_list) if data.texts and takes_names(last) else None
    learned = (data.Y == 1).any(axis=0) | (matcher is not None and matcher.named_)
    if unused := [name for name, is_learned in zip(data.shown_labels, learned, strict=True) if not is_learned]:
        notice(f"No row has {listed(unused)}. The model cannot learn a label without examples.")

    prepared = training.prepared(recipe)
    score_all_rows = all_rows and not recipe.folds
    matches = None
    if matcher is not None:
        if hasattr(last, "require_room"):
            last.require_room(prepared.X, len(data.label_names), matcher.n_measures, score_all_rows)
        matches = matcher.transform(data)
    learner_key = recipe.entry.name, recipe.center
    if learner_key in prepared.learners:
        last.set_params(metric=FrozenEstimator(prepared.learners[learner_key]))
    step = "classify__" if isinstance(classifier, Pipeline) else ""
    extras = {"groups": groups, "name_matches": matches, "score_all_rows": score_all_rows}
    taken = {step + name: each for name, each in extras.items() if has_fit_parameter(last, name)}
    classifier.fit(prepared.X, narrowed(data.Y), **taken)
    if training.shares_fits and recipe.entry.kind == "learner" and last.metric_ is not None:
        prepared.learners.setdefault(learner_key, last.metric_)

    blank = blank_if_new(prepared.preparation, data, groups, matches)
    familiarity, unfamiliar = learn_familiarity(data, groups)
    rows = TrainingRows.of(data, training.together, blank, unfamiliar)
    held_out = getattr(last, "held_out_", None)
    if matcher is not None and matches is not None and held_out is not None and len(held_out.rows) < len(data):
        rows = replace(rows, gist=matcher.gist(data))
    return NamedModel(
        recipe.method,
        data.layout,
        data.label_names,
        prepared.preparation,
        classifier,
        SavedRule.classifiers_own(len(data.label_names)),
        training=rows,
        familiarity=familiarity,
        frequencies=label_frequencies(data.Y, added=0),
        encoder=training.encoder,
        matcher=None if matches is None else matcher,
    )


def _record(
    model: NamedModel, recipe: Recipe, training: TrainingSet, all_rows: bool, is_needed: bool
) -> ScoredRows | None:
    """From the validation rows, from the classifier's own fit, or by a cross-validation that is wanted or cheap."""
    if training.validation is not None:
        return _validated(model, training.validation)
    if not recipe.folds and can(model.classifier, "holds_out_in_fit"):
        return scored_by_classifier(model)
    is_wanted = is_needed or bool(recipe.folds)
    is_cheap = recipe.entry.estimator is None or recipe.entry.raw_features
    if recipe.folds == 0 or not (is_wanted or is_cheap):
        return None
    try:
        return _cross_validated(recipe, training, all_rows or bool(recipe.folds))
    except InputError:
        if is_wanted:
            raise
        return None  # too few rows for folds, which nobody asked for


def _validated(model: NamedModel, rows: Dataset) -> ScoredRows:
    found = _scored(model, rows)
    groups = held_together(rows).groups
    return ScoredRows(None, found.scores, narrowed(rows.Y), groups, found.blank, found.unfamiliar, fingerprints(rows))


def _cross_validated(recipe: Recipe, training: TrainingSet, all_rows: bool) -> ScoredRows:
    """Unlike a classifier's own `held_out_scores`, this prepares each fold's features anew."""
    data = training.data

    def score(test: NDArray[np.bool_]) -> Matrix:
        with warnings.catch_warnings(action="ignore", category=DataWarning):  # the fit on all rows has said it all
            return _scored(_scorer(recipe, training.without(test)), data.take(test)).scores

    rows, scores = cross_validated(score, data.Y, training.together.groups, all_rows, recipe.folds, recipe.seed)
    return ScoredRows(rows, scores, narrowed(data.Y[rows]))


def _scored(model: NamedModel, rows: Dataset) -> Predicted:
    return Predicted.joined(model.blocks(rows, Decider.without_rule(len(model.label_names))))
