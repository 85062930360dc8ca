"""LSMM over a grid of settings, sharing all that the fits have in common."""

from collections.abc import Iterator, Sequence
from itertools import groupby
from typing import Any

from sklearn.base import clone

_PENALTIES = ("lambda1", "lambda2")


def fit_path(
    learner: Any,
    X: Any,
    Y: Any,
    points: Sequence[dict[str, Any]],
    clusters: Any = None,
    warm_steps: int | None = None,
) -> Iterator[tuple[int, Any]]:
    """Yield each point's position with its fit. Pairs are found once, and a fit starts from its neighbour's.

    With `warm_steps`, a fit that starts from a neighbour takes at most that many steps.
    """
    models = [clone(learner).set_params(**point) for point in points]

    def other_settings(position: int) -> str:
        return repr(sorted((name, repr(value)) for name, value in points[position].items() if name not in _PENALTIES))

    # Local maps grow from 0 as lambda1 falls. A large lambda2 can flatten the global map for good, so it
    # rises last, and each lambda1 starts from the one before at the lowest lambda2.
    order = sorted(range(len(points)), key=lambda i: (other_settings(i), -models[i].lambda1, models[i].lambda2))
    for _, family in groupby(order, other_settings):
        pairs = row_start = None
        for _, row in groupby(family, lambda i: models[i].lambda1):
            start = row_start
            for column, position in enumerate(row):
                model = clone(models[position])
                pairs = pairs or model.find_pairs(X, Y)
                if start and warm_steps:
                    model.max_iter = min(model.max_iter, warm_steps)
                model.fit(X, Y, clusters=clusters, pairs=pairs, initial_maps=start)
                # Without a global map, strong penalties leave local maps at the fixed point 0.
                start = (model.global_map_, model.local_maps_) if model.use_global_map else None
                row_start = row_start if column else start
                yield position, model
