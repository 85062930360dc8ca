"""Checks of the model of `lsmm fit`: its names, its parts and its held-out scores must fit each other."""

from typing import TYPE_CHECKING

from lsmm.storage.classes import stored_name
from lsmm.storage.shapes import Sizes, count, require

if TYPE_CHECKING:
    from lsmm.model.named_model import CrossValidation, NamedModel


def _texts(sizes: Sizes, name: str, value: object, axis: str) -> None:
    if not isinstance(value, list) or not all(isinstance(each, str) for each in value):
        raise ValueError(f"{name} is not a list of text")
    sizes.shape(name, (len(value),), axis)


def _check_cross_validation(found: "CrossValidation") -> None:
    sizes = Sizes()
    sizes.array("rows", found.rows, "scored", "iu")
    sizes.floats("scores", found.scores, "scored labels")
    sizes.labels("labels", found.labels, "scored labels")
    count("the number of held-out rows", sizes["scored"])


def _check_named_model(model: "NamedModel") -> None:
    from lsmm.datasets.layout import check_layout
    from lsmm.evaluation.thresholds import parse_rule
    from lsmm.model.named_model import last_step

    require(isinstance(model.method, str), "method is not text")
    require(hasattr(model.classifier, "predict"), "its classifier cannot predict")
    width, classifier = check_layout(model.layout), last_step(model.classifier)
    if model.preparation is not None:
        require(stored_name(type(model.preparation)) == "FeaturePreparation", "preparation is of another class")
        require(model.preparation.n_features_in_ == width, "preparation does not fit the layout")
        width = model.preparation.n_features_out_
    require(model.classifier.n_features_in_ == width, "classifier was fitted on other features")

    sizes = Sizes(labels=len(classifier.classes_))
    _texts(sizes, "label_names", model.label_names, "labels")
    if hasattr(classifier, "Y_train_"):
        sizes["rows"] = len(classifier.Y_train_)
    if model.row_numbers is not None:
        sizes.array("row_numbers", model.row_numbers, "rows", "iu")
    for name in ("ids", "excerpts"):
        if getattr(model, name) is not None:
            _texts(sizes, name, getattr(model, name), "rows")
    if model.cross_validation is not None:
        require(stored_name(type(model.cross_validation)) == "CrossValidation", "cross_validation is of another class")
        sizes.shape("the held-out scores", model.cross_validation.scores.shape, "scored labels")
        sizes.indices("the held-out rows", model.cross_validation.rows, "scored", sizes["rows"])
    if model.threshold is not None or model.fitted_thresholds is not None:
        parse_rule(model.threshold)
        sizes.floats("fitted_thresholds", model.fitted_thresholds, "labels", -float("inf"), float("inf"))


CHECKS = {"NamedModel": _check_named_model, "CrossValidation": _check_cross_validation}
