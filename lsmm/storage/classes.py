"""The only classes that a model file can name, and how each is taken apart and put together.

lsmm's own classes state what they store (see `_support/stored.py`). Of scikit-learn's, all attributes are stored.
"""

import inspect
from typing import Any

import numpy as np
from sklearn.base import is_classifier
from sklearn.utils import check_array

from lsmm._support.arrays import MatrixLike
from lsmm._support.entries import resolve
from lsmm._support.memory import require_memory
from lsmm._support.stored import Sizes, fields_of, require, restore, settings_of, state_of

# Files hold the names on the left, so those never change; the import paths may.
CLASSES = {
    "NamedModel": "lsmm.model.named_model.NamedModel",
    "FeaturePreparation": "lsmm.preparation.features.FeaturePreparation",
    "NameMatcher": "lsmm.preparation.label_names.NameMatcher",
    "UnitCentering": "lsmm.hubness.centering.UnitCentering",
    "LSMM": "lsmm.learners.lsmm.estimator.LSMM",
    "VoteLSMM": "lsmm.learners.vote.estimator.VoteLSMM",
    "SoftKNN": "lsmm.classifiers.softknn.SoftKNN",
    "BRKNN": "lsmm.classifiers.brknn.BRKNN",
    "MLKNN": "lsmm.classifiers.mlknn.MLKNN",
    "AutoLSMM": "lsmm.auto.estimator.AutoLSMM",
    "LM": "lsmm.methods.lm.LM",
    "LJE": "lsmm.methods.lje.LJE",
    "COMMU": "lsmm.methods.commu.COMMU",
    "LIMIC": "lsmm.methods.limic.LIMIC",
    "ILIA": "lsmm.methods.ilia.ILIA",
    "LIFT": "lsmm.methods.lift.LIFT",
    "RELIAB": "lsmm.methods.reliab.RELIAB",
    "WRAP": "lsmm.methods.wrap.WRAP",
    "HOMI": "lsmm.methods.homi.HOMI",
    "sklearn.Pipeline": "sklearn.pipeline.Pipeline",
    "sklearn.FrozenEstimator": "sklearn.frozen.FrozenEstimator",
    "sklearn.StandardScaler": "sklearn.preprocessing.StandardScaler",
    "sklearn.MinMaxScaler": "sklearn.preprocessing.MinMaxScaler",
    "sklearn.MaxAbsScaler": "sklearn.preprocessing.MaxAbsScaler",
    "sklearn.RobustScaler": "sklearn.preprocessing.RobustScaler",
    "sklearn.Normalizer": "sklearn.preprocessing.Normalizer",
    "sklearn.SimpleImputer": "sklearn.impute.SimpleImputer",
    "sklearn.MissingIndicator": "sklearn.impute.MissingIndicator",
    "sklearn.PCA": "sklearn.decomposition.PCA",
    "sklearn.TruncatedSVD": "sklearn.decomposition.TruncatedSVD",
}
# The arrays of scikit-learn's transformers that NumPy would stretch to fit a row. An option may leave one None.
_SKLEARN_AXES = {
    **dict.fromkeys(["mean_", "scale_", "min_", "center_", "statistics_"], "features"),
    "components_": "rank features",
    "explained_variance_": "rank",
}
_SET_OUTPUT = "_sklearn_output_config"


def stored_name(kind: type) -> str | None:
    """None for a class that is not listed. A subclass is not: it would come back as its parent."""
    namesakes = (name for name, path in CLASSES.items() if path.endswith(f".{kind.__name__}"))
    return next((name for name in namesakes if resolve(CLASSES[name]) is kind), None)


def take_apart(name: str, instance: object) -> dict[str, Any]:
    if name.startswith("sklearn."):
        return vars(instance)
    kind: type = type(instance)
    known = {*settings_of(kind), *(each.attribute for each in fields_of(kind).values())}
    others = {key: value for key, value in vars(instance).items() if key not in known and not hasattr(kind, key)}
    for key in others:
        if key.startswith("_") and key.endswith("_"):
            raise TypeError(f"{name}.{key} is fitted, but is not annotated with Stored.")
    return state_of(instance) | {key: value for key, value in others.items() if _is_attached(key)}


def put_together(name: str, state: dict[str, Any]) -> object:
    """The instance, checked. Any estimator that it holds has been checked by then."""
    kind = resolve(CLASSES[name])
    known = {*settings_of(kind), *fields_of(kind)}
    for key in state.keys() - known:
        require(not hasattr(kind, key), f"{key} would hide a member of {name}")
    if name.startswith("sklearn."):
        # A setting that scikit-learn has gained since takes its default, which by their rules is the old behaviour.
        settings = inspect.signature(kind).parameters.values()
        instance = object.__new__(kind)
        vars(instance).update({each.name: each.default for each in settings if each.default is not each.empty} | state)
    else:
        attached = {key: value for key, value in state.items() if key not in known and _is_attached(key)}
        instance = restore(kind, {key: value for key, value in state.items() if key not in attached})
        vars(instance).update(attached)
    if "feature_names_in_" in state:
        names = state["feature_names_in_"]
        one_each = isinstance(names, np.ndarray) and names.shape == (state["n_features_in_"],)
        require(one_each and all(isinstance(each, str) for each in names), "feature_names_in_ does not fit")
    if name == "sklearn.Pipeline":
        _check_pipeline(instance)
    elif name == "sklearn.FrozenEstimator":
        require(hasattr(state["estimator"], "fit"), "what is frozen is no estimator")
    elif name.startswith("sklearn.") and any(key.endswith("_") for key in state):
        _check_transformer(instance)
    return instance


def _is_attached(key: str) -> bool:
    """Whether an attribute that its class does not declare is scikit-learn's or the user's own, and not a cache."""
    return key == _SET_OUTPUT or not key.startswith("_")


def _trial_row(step: Any) -> MatrixLike:
    """What scikit-learn's transformers read changes between its releases, so they are tried on a row."""
    row = np.broadcast_to(1.0, (1, step.n_features_in_))
    require_memory(4 * row.nbytes, "One row of its features", "Fit the model again.")
    if not hasattr(step, "feature_names_in_"):
        return row.copy()
    import pandas as pd

    return pd.DataFrame(row.copy(), columns=step.feature_names_in_)


def _check_transformer(step: Any) -> None:
    sizes, state = Sizes(features=step.n_features_in_), vars(step)
    for name, axes in _SKLEARN_AXES.items():
        if state.get(name) is not None:
            sizes.fit(name, state[name].shape, axes)
            require(name == "statistics_" or state[name].dtype.kind == "f", f"{name} does not hold floats")
    if "features_" in state:  # a MissingIndicator, which its imputer tries
        require(np.isin(step.features_, np.arange(np.size(_trial_row(step)))).all(), "features_ does not fit")
    else:
        step.transform(_trial_row(step))


def _check_pipeline(pipeline: Any) -> None:
    pipeline._validate_params()
    pipeline._validate_steps()
    steps = [step for _, step in pipeline.steps if step not in (None, "passthrough")]
    if not all(hasattr(step, "n_features_in_") for step in steps):
        return
    row = _trial_row(steps[0])
    for step in steps[:-1]:
        row = step.transform(row)
    require(np.shape(row) == (1, steps[-1].n_features_in_), "the steps of its Pipeline do not fit each other")
    if is_classifier(steps[-1]):
        check_array(row, accept_sparse=True)
