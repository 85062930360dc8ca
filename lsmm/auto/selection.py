"""Choosing the scaling and the kernel by leave-one-out error, before any metric is learned."""

from functools import partial
from typing import NamedTuple

import numpy as np

from lsmm._support.arrays import Features, Indices
from lsmm._support.threads import TaskMap
from lsmm.auto.labels import centred, known_cells, sample_of_labels
from lsmm.classifiers.ridge import heavy_tailed_kernel, solve_ridge
from lsmm.preparation.rows import Array
from lsmm.preparation.scaling import ScalingTrial, View, compared

_ROWS_FOR_KERNEL = 2000
LABELS_FOR_TRIALS = 200
_SHARPNESS = [2.0**power for power in range(-4, 7)]
_RIDGE = [0.2 * 2.0**power for power in range(-4, 6)]
_START = _SHARPNESS.index(0.5), _RIDGE.index(0.2)
# A step must lower the error by this share, so that the search does not wander along a flat valley.
_GAIN = 1e-3
_VIEWS_TRIED_AGAIN = 4

_Point = tuple[int, int]  # on the grid of sharpness and ridge


class Choice(NamedTuple):
    scaling: str
    unit_length: bool
    sharpness: float
    ridge: float


def _error(distances: Array, Y: Array, groups: Indices, point: _Point) -> float:
    targets = centred(Y)
    kernel = heavy_tailed_kernel(distances.copy(), _SHARPNESS[point[0]])
    left_out = solve_ridge(kernel, targets, _RIDGE[point[1]], len(Y), groups).left_out
    return float(np.square(left_out - targets).sum(where=known_cells(Y), dtype=np.float64))


def _descend(distances: Array, Y: Array, groups: Indices, here: _Point, run: TaskMap) -> _Point:
    """Walk over the grid of sharpness and ridge to the best neighbour, while that gains."""
    errors: dict[_Point, float] = {}
    while True:
        steps = [(here[0] + i, here[1] + j) for i, j in ((1, 0), (-1, 0), (0, 1), (0, -1))]
        around = [(i, j) for i, j in steps if 0 <= i < len(_SHARPNESS) and 0 <= j < len(_RIDGE)]
        untried = [point for point in [here, *around] if point not in errors]
        errors.update(zip(untried, run(partial(_error, distances, Y, groups), untried), strict=True))
        best = min(around, key=errors.__getitem__)
        if errors[best] >= (1 - _GAIN) * errors[here]:
            return here
        here = best


def choose(X: Features, Y: Array, groups: Indices, order: Indices, run: TaskMap = map) -> Choice:
    """The settings under which kernel ridge best predicts the first rows of `order`, each group left out in turn."""
    trial = ScalingTrial(X, order, run=run)
    more = order[:_ROWS_FOR_KERNEL]
    Y = Y[:, sample_of_labels(Y, LABELS_FOR_TRIALS)]

    def best_view(point: _Point) -> View:
        error = partial(_error, Y=Y[trial.sample], groups=groups[trial.sample], point=point)
        return trial.best(error, keep=_VIEWS_TRIED_AGAIN)

    def best_point(view: View, start: _Point) -> _Point:
        return _descend(compared(X[more], view), Y[more], groups[more], start, run)

    view = best_view(_START)
    point = best_point(view, _START)
    # A kernel that is far from the best can favour the wrong scaling.
    if point != _START and (better := best_view(point)) != view:
        view = better
        point = best_point(view, point)
    return Choice(*view, _SHARPNESS[point[0]], _RIDGE[point[1]])
