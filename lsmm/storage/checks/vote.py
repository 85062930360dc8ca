"""Checks of SoftKNN, and of VoteLSMM with its parts."""

from typing import TYPE_CHECKING

from lsmm.storage.checks.neighbors import check_neighbor_classifier
from lsmm.storage.checks.preparation import check_scaling, flag
from lsmm.storage.shapes import Sizes, count, fitted_width, number, require

if TYPE_CHECKING:
    from lsmm.classifiers.softknn import SoftKNN
    from lsmm.learners.vote.estimator import VoteLSMM
    from lsmm.learners.vote.rows import RowScaling
    from lsmm.learners.vote.training import Maps
    from lsmm.neighbors.blend import Blend

# Far beyond any fitted weight, and small enough to keep every distance finite.
_LARGEST = 1e12


def _check_row_scaling(scaling: "RowScaling") -> None:
    sizes = Sizes()
    check_scaling(scaling.features, sizes)
    sizes.indices("columns", scaling.columns, "columns", sizes["features"])
    require((scaling.columns[:-1] < scaling.columns[1:]).all(), "columns are not in order")
    sizes.floats("centre", scaling.centre, "columns")
    flag("unit_length", scaling.unit_length)


def _check_maps(maps: "Maps") -> None:
    sizes = Sizes()
    sizes.floats("global_map", maps.global_map, "columns rank", -_LARGEST, _LARGEST)
    sizes.floats("global_offsets", maps.global_offsets, "rank", -_LARGEST, _LARGEST)
    count("the rank", sizes["rank"])
    require(maps.global_offsets[0] > 1e-6 and not maps.global_map[:, 0].any(), "an embedding could have no length")
    sizes.floats("local_maps", maps.local_maps, "columns local", -_LARGEST, _LARGEST)
    sizes.floats("local_offsets", maps.local_offsets, "local", -_LARGEST, _LARGEST)
    sizes.array("local_labels", maps.local_labels, "local", "iu")
    require(len(set(maps.local_labels.tolist())) == sizes["local"], "a label has two local maps")
    number("largest_leaning", maps.largest_leaning, 0, 100)


def _check_blend(blend: "Blend") -> None:
    for name in ("learned", "plain", "hub", "local", "hub_sharpness"):
        number(name, getattr(blend, name), 0, _LARGEST)
    count("n_anchors", blend.n_anchors, 2)
    number("least_hub_quantile", blend.least_hub_quantile, 0, 1)


def _check_vote_lsmm(model: "VoteLSMM") -> None:
    if (width := fitted_width(model)) is None:
        return
    model._check_settings()
    # Again, in case one of them holds a part of another kind.
    _check_row_scaling(model.scaling_)
    _check_maps(model.maps_)
    _check_blend(model.blend_)
    sizes = Sizes(features=width, columns=len(model.scaling_.columns))
    check_scaling(model.scaling_.features, sizes)
    sizes.shape("global_map", model.maps_.global_map.shape, "columns rank")
    sizes.indices("local_labels", model.maps_.local_labels, "local", count("n_labels_", model.n_labels_))
    sizes.floats("hubs_", model.hubs_, "rows", 0, _LARGEST)
    require(isinstance(model.fingerprint_, str), "fingerprint_ is not a digest")


def _check_softknn(model: "SoftKNN") -> None:
    if sizes := check_neighbor_classifier(model):
        count("the number of training rows", sizes["rows"])
        sizes.floats("sharpness_", model.sharpness_, "labels", 0, 1e308)
        sizes.floats("frequencies_", model.frequencies_, "labels", 0, 1)


CHECKS = {
    "VoteLSMM": _check_vote_lsmm,
    "VoteLSMM.RowScaling": _check_row_scaling,
    "VoteLSMM.Maps": _check_maps,
    "VoteLSMM.Blend": _check_blend,
    "SoftKNN": _check_softknn,
}
