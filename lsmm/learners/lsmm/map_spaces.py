"""The distances that a global map and each label's local maps define."""

from collections.abc import Callable

import numpy as np

from lsmm._support.arrays import Features, Floats, Indices, Labels
from lsmm.errors import InputError
from lsmm.neighbors.spaces import LinearMap, Space


def map_spaces(
    global_map: Floats,
    local_maps: Floats,
    X: Features,
    Y: Labels,
    find_parts: Callable[[], Indices] | None = None,
) -> list[Space]:
    """`local_maps` is labels x parts x d x r, and `find_parts` gives rows x labels where there are several parts.

    Labels without a local map share one search, which is Euclidean if there is no global map either.
    """
    n_labels, _, d, _ = local_maps.shape
    if (X.shape[1], Y.shape[1]) != (d, n_labels):
        raise InputError(
            f"The metric was fitted on {d} features and {n_labels} labels, but the classifier has "
            f"{X.shape[1]} and {Y.shape[1]}. Fit both on the same columns."
        )
    parts, has_local = find_parts().T if find_parts else [None] * n_labels, local_maps.any(axis=(1, 2, 3))
    spaces = [
        Space([label], [LinearMap(global_map, local) for local in local_maps[label]], parts[label])
        for label in np.flatnonzero(has_local).tolist()
    ]
    if not has_local.all():
        spaces.append(Space(np.flatnonzero(~has_local).tolist(), [LinearMap(global_map)] if global_map.any() else []))
    return spaces
