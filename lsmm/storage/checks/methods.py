"""Checks of the methods that the paper compares with."""

from typing import TYPE_CHECKING

import numpy as np

from lsmm.storage.shapes import Sizes, classifier_sizes, count, fitted_width, require

if TYPE_CHECKING:
    from lsmm.classifiers.staged import LinearClassifier, LinearLearner
    from lsmm.methods import COMMU, ILIA, LIFT, LIMIC, RELIAB


def _check_linear_learner(model: "LinearLearner") -> None:
    if width := fitted_width(model):
        Sizes(features=width).floats("map_", model.map_, "features rank")
        count("the rank", model.map_.shape[1])


def _check_commu(model: "COMMU") -> None:
    if width := fitted_width(model):
        Sizes(features=width).floats("weights_", model.weights_, "features", least=0)


def _check_ilia(model: "ILIA") -> None:
    if width := fitted_width(model):
        sizes = Sizes(features=width)
        sizes.floats("mean_", model.mean_, "features")
        sizes.floats("rows_", model.rows_, "rows features")
        sizes.floats("dual_coef_", model.dual_coef_, "rows labels")


def _check_limic(model: "LIMIC") -> None:
    if width := fitted_width(model):
        sizes = Sizes(features=width)
        sizes.floats("global_map_", model.global_map_, "features rank")
        sizes.floats("local_maps_", model.local_maps_, "labels features rank")


def _check_linear_classifier(model: "LinearClassifier") -> None:
    if sizes := classifier_sizes(model):
        sizes.floats("coef_", model.coef_, "labels features")
        sizes.floats("intercept_", model.intercept_, "labels")


def _check_reliab(model: "RELIAB") -> None:
    if sizes := classifier_sizes(model):
        sizes["outputs"] = sizes["labels"] + 1
        sizes.floats("coef_", model.coef_, "outputs features")
        sizes.floats("intercept_", model.intercept_, "outputs")


def _check_lift(model: "LIFT") -> None:
    if sizes := classifier_sizes(model):
        sizes.floats("mean_", model.mean_, "features")
        sizes.floats("centres_", model.centres_, "centres features")
        sizes.floats("coef_", model.coef_, "centres")
        sizes.indices("label_of_centre_", model.label_of_centre_, "centres", sizes["labels"])
        require((model.label_of_centre_[:-1] <= model.label_of_centre_[1:]).all(), "label_of_centre_ is out of order")
        # A label that never varied has infinite odds.
        sizes.floats("intercept_", model.intercept_, "labels", -np.inf, np.inf)


CHECKS = {
    "LM": _check_linear_learner,
    "LJE": _check_linear_learner,
    "COMMU": _check_commu,
    "ILIA": _check_ilia,
    "LIMIC": _check_limic,
    "LIFT": _check_lift,
    "RELIAB": _check_reliab,
    "WRAP": _check_linear_classifier,
    "HOMI": _check_linear_classifier,
}
