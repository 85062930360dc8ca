"""Checks of a Pipeline, and of the steps that may stand before its classifier."""

from collections.abc import Callable
from itertools import pairwise
from typing import TYPE_CHECKING

import numpy as np
from scipy import sparse

from lsmm.storage.shapes import Sizes, fitted_width, number, require

if TYPE_CHECKING:
    from sklearn.base import BaseEstimator
    from sklearn.frozen import FrozenEstimator
    from sklearn.impute import MissingIndicator, SimpleImputer
    from sklearn.pipeline import Pipeline

    from lsmm.hubness.centering import UnitCentering


def _check_transforms(step: "BaseEstimator", width: int) -> None:
    """What scikit-learn's transformers read changes between its releases, so they are tried on a row."""
    step._validate_params()
    row = np.ones((1, width))
    if hasattr(step, "feature_names_in_"):
        import pandas as pd

        row = pd.DataFrame(row, columns=step.feature_names_in_)
    result = step.transform(row)
    require(sparse.issparse(result) or np.ndim(result) == 2, f"{type(step).__name__} gives no rows")


def _transformer(**arrays: str) -> Callable[["BaseEstimator"], None]:
    """The check of a transformer whose arrays have these shapes. An option may leave any of them None."""

    def check(step: "BaseEstimator") -> None:
        if width := fitted_width(step):
            sizes = Sizes(features=width)
            for name, axes in arrays.items():
                if getattr(step, name) is not None:
                    sizes.array(name, getattr(step, name), axes, "f")
            if arrays:
                _check_transforms(step, width)

    return check


def _check_imputer(step: "SimpleImputer") -> None:
    if width := fitted_width(step):
        Sizes(features=width).array("statistics_", step.statistics_, "features", "biufO")
        _check_transforms(step, width)


def _check_indicator(step: "MissingIndicator") -> None:
    if width := fitted_width(step):
        Sizes().indices("features_", step.features_, "marked", width)


def _check_centering(step: "UnitCentering") -> None:
    if width := fitted_width(step):
        Sizes(features=width).floats("mean_", step.mean_, "features")
        number("length_", step.length_, least=np.finfo(float).tiny)


def _check_pipeline(pipeline: "Pipeline") -> None:
    pipeline._validate_params()
    pipeline._validate_steps()
    steps = [step for _, step in pipeline.steps if step not in (None, "passthrough")]
    for step, following in pairwise(steps):
        are_fitted = hasattr(step, "n_features_in_") and hasattr(following, "n_features_in_")
        if are_fitted and hasattr(step, "get_feature_names_out"):
            require(len(step.get_feature_names_out()) == following.n_features_in_, "its steps do not fit each other")


def _check_frozen(frozen: "FrozenEstimator") -> None:
    require(hasattr(vars(frozen)["estimator"], "fit"), "what is frozen is no estimator")


CHECKS = {
    "UnitCentering": _check_centering,
    "sklearn.Pipeline": _check_pipeline,
    "sklearn.FrozenEstimator": _check_frozen,
    "sklearn.StandardScaler": _transformer(mean_="features", scale_="features"),
    "sklearn.MinMaxScaler": _transformer(min_="features", scale_="features"),
    "sklearn.MaxAbsScaler": _transformer(scale_="features"),
    "sklearn.RobustScaler": _transformer(center_="features", scale_="features"),
    "sklearn.Normalizer": _transformer(),
    "sklearn.SimpleImputer": _check_imputer,
    "sklearn.MissingIndicator": _check_indicator,
    "sklearn.PCA": _transformer(components_="rank features", mean_="features", explained_variance_="rank"),
    "sklearn.TruncatedSVD": _transformer(components_="rank features"),
}
