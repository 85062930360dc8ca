"""Checks of the nearest-neighbour classifiers, and of LSMM."""

from typing import TYPE_CHECKING

from lsmm._support.threads import thread_count
from lsmm.storage.shapes import Sizes, classifier_sizes, count, fitted_width, require

if TYPE_CHECKING:
    from lsmm.classifiers.base import NeighborClassifier
    from lsmm.classifiers.mlknn import MLKNN
    from lsmm.learners.lsmm.estimator import LSMM


def check_neighbor_classifier(model: "NeighborClassifier") -> Sizes | None:
    """Returns its `rows`, `features` and `labels`, if it is fitted."""
    if (sizes := classifier_sizes(model)) is None:
        return None
    model._check_settings()
    thread_count(model.n_jobs)
    sizes.features("X_train_", model.X_train_, "rows features")
    sizes.labels("Y_train_", model.Y_train_)
    require((model.metric is None) == (model.metric_ is None), "metric_ does not match metric")
    if model.metric_ is not None:
        require(hasattr(model.metric_, "spaces") or hasattr(model.metric_, "transform"), "metric_ is no learner")
        require(model.metric_.n_features_in_ == sizes["features"], "metric_ was fitted on other features")
    return sizes


def _check_brknn(model: "NeighborClassifier") -> None:
    if sizes := check_neighbor_classifier(model):
        require(model.n_neighbors <= sizes["rows"], "n_neighbors exceeds the training rows")


def _check_mlknn(model: "MLKNN") -> None:
    if sizes := check_neighbor_classifier(model):
        require(model.n_neighbors < sizes["rows"], "n_neighbors exceeds the training rows")
        sizes.floats("posteriors_", model.posteriors_, f"labels {model.n_neighbors + 1}", 0, 1)


def _check_lsmm(model: "LSMM") -> None:
    if (width := fitted_width(model)) is None:
        return
    model._check_settings()
    sizes = Sizes(features=width, parts=2 if model.partition == "semantic" else model.n_clusters)
    sizes.floats("global_map_", model.global_map_, "features rank")
    sizes.floats("local_maps_", model.local_maps_, "labels parts features rank")
    sizes.indices("parts_", model.parts_, "rows labels", sizes["parts"])
    for name in ("rank", "labels", "rows"):
        count(f"the number of {name}", sizes[name])
    if model.partition == "cluster":
        sizes.floats("_centres_", model._centres_, f"{len(set(model.parts_[:, 0].tolist()))} features")
        require(isinstance(model._rows_, str), "_rows_ is not a digest")


CHECKS = {"BRKNN": _check_brknn, "MLKNN": _check_mlknn, "LSMM": _check_lsmm}
