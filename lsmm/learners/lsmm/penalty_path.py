"""LSMM over a grid of settings, sharing all that the fits have in common."""

from collections.abc import Iterator, Mapping, Sequence
from itertools import groupby

from numpy.typing import ArrayLike
from sklearn.base import clone

from lsmm._support.arrays import Matrix, MatrixLike
from lsmm.learners.lsmm.estimator import LSMM

_PENALTIES = ("lambda1", "lambda2")
# A fit that starts near its minimum has no slow opening to get through, so it may stop sooner.
_WARM_TOLERANCE_FACTOR = 4


def _other_settings(point: Mapping[str, object]) -> str:
    """Equal for the points that can share their pairs."""
    return repr(sorted((name, repr(value)) for name, value in point.items() if name not in _PENALTIES))


def fit_apart(
    learner: LSMM,
    X: MatrixLike,
    Y: MatrixLike,
    points: Sequence[Mapping[str, object]],
    clusters: ArrayLike | None = None,
) -> Iterator[tuple[int, LSMM]]:
    """Yield each point's position with its fit, which is the same to the bit as a fit of its own."""
    families = [_other_settings(point) for point in points]
    for _, family in groupby(sorted(range(len(points)), key=families.__getitem__), families.__getitem__):
        pairs = None
        for position in family:
            model = clone(learner).set_params(**points[position])
            pairs = pairs or model.find_pairs(X, Y)
            yield position, model.fit(X, Y, clusters=clusters, pairs=pairs)


def fit_path(
    learner: LSMM,
    X: MatrixLike,
    Y: MatrixLike,
    points: Sequence[Mapping[str, object]],
    clusters: ArrayLike | None = None,
) -> Iterator[tuple[int, LSMM]]:
    """Yield each point's position with its fit. Pairs are found once, and a fit starts from its neighbours.

    The global map depends mostly on lambda2 and the local maps on lambda1, so each comes from the latest fit
    with the same penalty. Local maps grow from 0 as lambda1 falls, and the global map shrinks as lambda2 rises.
    """
    unfitted = [clone(learner).set_params(**point) for point in points]
    families = [_other_settings(point) for point in points]
    order = sorted(range(len(points)), key=lambda i: (families[i], -unfitted[i].lambda1, unfitted[i].lambda2))
    for _, family in groupby(order, families.__getitem__):
        pairs, row_head = None, None
        global_maps: dict[float, Matrix] = {}
        for _, row in groupby(family, lambda i: unfitted[i].lambda1):
            previous = row_head
            for column, position in enumerate(row):
                model, start = clone(unfitted[position]), None
                pairs = pairs or model.find_pairs(X, Y)
                # Without a global map, strong penalties leave the local maps at the fixed point 0.
                if previous and model.use_global_map:
                    start = global_maps.get(model.lambda2, previous.global_map_), previous.local_maps_
                    model.tol *= _WARM_TOLERANCE_FACTOR
                previous = model.fit(X, Y, clusters=clusters, pairs=pairs, initial_maps=start)
                global_maps[model.lambda2], row_head = model.global_map_, row_head if column else model
                yield position, model
