"""From a data set to a model that can be saved."""

import os
from collections.abc import Mapping
from dataclasses import replace

import numpy as np
from scipy import sparse
from sklearn.pipeline import Pipeline
from sklearn.utils.validation import has_fit_parameter

from lsmm._support.validation import check_integer
from lsmm.datasets.dataset import Dataset
from lsmm.datasets.messages import counted, listed, notice
from lsmm.errors import InputError
from lsmm.evaluation.fold import takes_names
from lsmm.evaluation.groups import group_sums, join_copies
from lsmm.evaluation.thresholds import Rule, needs_held_out, parse_rule
from lsmm.model.held_out import cross_validate
from lsmm.model.named_model import NamedModel, blank_rows, can, excerpts, last_step, rule_thresholds
from lsmm.model.recipe import Recipe, check_settings, method_name
from lsmm.preparation.encoders import Encoder, open_encoder
from lsmm.preparation.label_names import NameMatcher
from lsmm.preparation.moments import label_frequencies


def fit_model(
    data: Dataset,
    method: str = "AutoLSMM",
    *,
    settings: Mapping[str, object] | None = None,
    threshold: str | float | None = None,
    folds: int | None = None,
    encoder: str | os.PathLike[str] | None = None,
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
    folds : int, optional
        Compute the held-out scores of all rows by cross-validation with this many folds, keeping each of the data's
        groups, and the copies of a row, in one fold. 0 skips any cross-validation that would run by default.
    encoder : str or path, optional
        A sentence-transformers model, by its name on the Hugging Face Hub or its folder. Its embeddings of the texts
        stand beside their words. It needs the extra lsmm[encoders].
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
    recipe = Recipe(method_name(method), settings or {}, standardize, reduce, max_components, center, seed)
    check_settings([recipe])
    rule = chosen_rule(recipe, threshold)
    if folds not in (None, 0):
        check_integer("folds", folds, 2)
    data, opened = training_set(data, [recipe], encoder)
    return with_rule(with_held_out(fit_recipe(recipe, data, opened), recipe, data, folds, rule), rule)


def chosen_rule(recipe: Recipe, threshold: str | float | None) -> Rule | None:
    """None leaves the decisions to the classifier."""
    classifier = recipe.classifier()
    if threshold is not None:
        return parse_rule(threshold, hasattr(classifier, "predict_proba"))
    # Calibrated scores are seldom above a half where examples are few, which would leave many rows untagged.
    return Rule("micro_f1") if can(classifier, "calibrated") and "threshold" not in recipe.settings else None


def training_set(
    data: Dataset, recipes: list[Recipe], encoder: str | os.PathLike[str] | None = None
) -> tuple[Dataset, Encoder | None]:
    """The data with its copied rows in groups and its texts embedded, which is done once for all folds."""
    for recipe in recipes:
        recipe.check_labels(data)
    groups = join_copies(data.X, data.groups)
    n_given = len(data) if data.groups is None else len(set(data.groups))
    if groups is not None and (n_joined := n_given - groups.max() - 1):
        joined = counted(n_joined, "copied row" if data.groups is None else "group")
        notice(f"Copies are held out together with their originals. This concerns {joined}.")
    opened = None if encoder is None else open_encoder(encoder)
    return replace(opened.embed(data) if opened else data, groups=groups), opened


def fit_recipe(recipe: Recipe, data: Dataset, encoder: Encoder | None = None) -> NamedModel:
    """`data` and `encoder` are what `training_set` returned."""
    preparation, classifier = recipe.preparation(data), recipe.centered_classifier()
    matcher = NameMatcher().fit(data) if data.texts and takes_names(last_step(classifier)) else None
    matches = None if matcher is None else matcher.transform(data)
    learned = (data.Y == 1).any(axis=0) | (matcher is not None and matcher.named_)
    if unused := [name for name, is_learned in zip(data.label_names, learned, strict=True) if not is_learned]:
        notice(f"No row has {listed(unused)}. The model cannot learn a label without examples.")
    X = preparation.fit_transform(data)
    step = "classify__" if isinstance(classifier, Pipeline) else ""
    extras = {"groups": data.groups, "name_matches": matches}
    taken = {step + name: each for name, each in extras.items() if has_fit_parameter(last_step(classifier), name)}
    return NamedModel(
        recipe.method,
        data.layout,
        data.label_names,
        preparation,
        classifier.fit(X, data.Y, **taken),
        row_numbers=data.row_numbers,
        ids=None if data.ids is None else list(map(str, data.ids)),
        excerpts=excerpts(data),
        groups=data.groups,
        blank=blank_rows(preparation, _as_if_new(data), matches),
        frequencies=label_frequencies(data.Y, added=0),
        encoder=encoder,
        matcher=None if matches is None else matcher,
    )


def _as_if_new(data: Dataset) -> Dataset:
    """Without the words that only a row's own group has, which would be unknown if it were held out."""
    if not data.texts or not sparse.issparse(data.X):
        return data
    X = data.X.copy()
    users = X > 0 if data.groups is None else group_sums(X > 0, data.groups) > 0
    private = np.zeros(X.shape[1], bool)
    for span in data.spans("text").values():
        private[span] = np.ravel(users[:, span].sum(axis=0)) < 2
    X.data[private[X.indices]] = 0
    return replace(data, X=X)


def with_held_out(
    model: NamedModel,
    recipe: Recipe,
    data: Dataset,
    folds: int | None,
    rule: Rule | None = None,
    all_rows: bool = False,
) -> NamedModel:
    """Add cross-validated scores where `folds`, `rule` or `all_rows` call for them, or where they come cheap."""
    if folds == 0 or (not folds and can(model.classifier, "holds_out_in_fit")):
        return model
    is_wanted = folds or all_rows or (rule is not None and needs_held_out(rule, can(model.classifier, "calibrated")))
    if not (is_wanted or recipe.entry.estimator is None or recipe.entry.raw_features):
        return model
    try:
        return replace(model, cross_validation=cross_validate(recipe, data, folds, all_rows or bool(folds)))
    except InputError:
        if is_wanted:
            raise
        return model  # too few rows for folds, which nobody asked for


def with_rule(model: NamedModel, rule: Rule | None) -> NamedModel:
    if rule is None:
        return model
    return replace(model, threshold=str(rule), fitted_thresholds=rule_thresholds(model, rule))
