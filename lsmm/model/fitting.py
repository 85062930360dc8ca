"""From a data set to a model that can be saved."""

from collections.abc import Mapping
from dataclasses import replace

import numpy as np
from sklearn.base import clone

from lsmm._support.validation import check_integer
from lsmm.datasets.dataset import Dataset
from lsmm.datasets.messages import listed, notice
from lsmm.errors import InputError
from lsmm.evaluation.fold import prepare_fold, run_fold
from lsmm.evaluation.held_out import DEFAULT_FOLDS, cross_validated
from lsmm.evaluation.thresholds import Rule, needs_held_out, parse_rule
from lsmm.model.named_model import CrossValidation, NamedModel, excerpts, is_auto, rule_thresholds
from lsmm.model.recipe import Recipe, check_settings, method_name


def fit_model(
    data: Dataset,
    method: str = "AutoLSMM",
    *,
    settings: Mapping[str, object] | None = None,
    threshold: str | float | None = None,
    folds: int | None = None,
    standardize: bool = False,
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
        The model's threshold rule, such as "macro_f1" or "precision=0.8". `predict` can be given another.
    folds : int, optional
        Compute the held-out scores of all rows by cross-validation with this many folds, keeping each of the data's
        groups in one fold. 0 skips any cross-validation that would run by default.
    standardize, reduce, max_components, center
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
    recipe = Recipe(method_name(method), settings or {}, standardize, reduce, max_components, center, seed)
    check_settings([recipe])
    rule = None if threshold is None else parse_rule(threshold)
    if folds not in (None, 0):
        check_integer("folds", folds, 2)
    model = with_held_out(fit_recipe(recipe, data), recipe, data, folds, rule)
    return model if rule is None else with_rule(model, rule)


def fit_recipe(recipe: Recipe, data: Dataset) -> NamedModel:
    if unused := [name for name, count in zip(data.label_names, data.Y.sum(axis=0), strict=True) if not count]:
        notice(f"No row has {listed(unused)}. The model cannot learn a label without examples.")
    preparation = recipe.preparation(data)
    classifier = recipe.centered_classifier().fit(preparation.fit_transform(data), data.Y)
    ids = None if data.ids is None else list(map(str, data.ids))
    return NamedModel(
        recipe.method, data.layout, data.label_names, preparation, classifier, data.row_numbers, ids, excerpts(data)
    )


def with_held_out(
    model: NamedModel,
    recipe: Recipe,
    data: Dataset,
    folds: int | None,
    rule: Rule | None = None,
    all_rows: bool = False,
) -> NamedModel:
    """Add cross-validated scores where `folds`, `rule` or `all_rows` call for them, or where they come cheap.

    AutoLSMM has held-out scores of its own, which take no account of groups.
    """
    if folds == 0:
        return model
    has_its_own = is_auto(model)
    wanted = all_rows or (rule is not None and needs_held_out(rule, has_its_own))
    if folds or (wanted and (data.groups is not None or not has_its_own)):
        found = cross_validate(recipe, data, folds or DEFAULT_FOLDS, all_rows or bool(folds))
        return replace(model, cross_validation=found)
    if has_its_own or not (recipe.entry.estimator is None or recipe.entry.raw_features):
        return model
    try:
        return replace(model, cross_validation=cross_validate(recipe, data, DEFAULT_FOLDS, all_rows=False))
    except InputError:  # too few rows for folds, which nobody asked for
        return model


def with_rule(model: NamedModel, rule: Rule) -> NamedModel:
    return replace(model, threshold=str(rule), fitted_thresholds=rule_thresholds(model, rule))


def cross_validate(recipe: Recipe, data: Dataset, n_folds: int, all_rows: bool) -> CrossValidation:
    """Unlike a classifier's own `held_out_scores`, this follows the groups and prepares each fold's features anew."""
    preparation = recipe.preparation(data)

    def score(test: np.ndarray) -> np.ndarray:
        fold = prepare_fold("", data, ~test, test, clone(preparation), center=recipe.center)
        return run_fold(recipe.classifier(), fold).scores

    rows, scores = cross_validated(score, data.Y, data.groups, all_rows, n_folds, recipe.seed)
    return CrossValidation(rows, scores, data.Y[rows].astype(np.int8))
