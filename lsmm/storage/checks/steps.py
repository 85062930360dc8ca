"""Checks of a Pipeline, and of the steps that may stand before its classifier."""

from collections.abc import Callable
from typing import TYPE_CHECKING

import numpy as np
from sklearn.base import is_classifier
from sklearn.utils import check_array

from lsmm._support.arrays import MatrixLike
from lsmm._support.memory import require_memory
from lsmm.storage.shapes import Sizes, fitted_width, number, require

if TYPE_CHECKING:
    from sklearn.base import BaseEstimator
    from sklearn.frozen import FrozenEstimator
    from sklearn.impute import MissingIndicator, SimpleImputer
    from sklearn.pipeline import Pipeline

    from lsmm.hubness.centering import UnitCentering


def _trial_row(step: "BaseEstimator") -> MatrixLike:
    """What scikit-learn's transformers read changes between its releases, so they are tried on a row."""
    row = np.broadcast_to(1.0, (1, step.n_features_in_))
    require_memory(4 * row.nbytes, "One row of its features", "Fit the model again.")
    if not hasattr(step, "feature_names_in_"):
        return row.copy()
    import pandas as pd

    return pd.DataFrame(row.copy(), columns=step.feature_names_in_)


def _transformer(**arrays: str) -> Callable[["BaseEstimator"], None]:
    """The check of a transformer whose arrays have these shapes. An option may leave any of them None."""

    def check(step: "BaseEstimator") -> None:
        if width := fitted_width(step):
            sizes = Sizes(features=width)
            for name, axes in arrays.items():
                if getattr(step, name) is not None:
                    sizes.array(name, getattr(step, name), axes, "f")
            step.transform(_trial_row(step))

    return check


def _check_imputer(step: "SimpleImputer") -> None:
    if width := fitted_width(step):
        Sizes(features=width).array("statistics_", step.statistics_, "features", "biufO")
        step.transform(_trial_row(step))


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
    if not all(hasattr(step, "n_features_in_") for step in steps):
        return
    row = _trial_row(steps[0])
    for step in steps[:-1]:
        row = step.transform(row)
    require(np.shape(row) == (1, steps[-1].n_features_in_), "the steps of its Pipeline do not fit each other")
    if is_classifier(steps[-1]):
        check_array(row, accept_sparse=True)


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
