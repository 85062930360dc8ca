"""Choosing the scaling and the kernel by leave-one-out error, before any metric is learned."""

from functools import cache, partial
from typing import NamedTuple

import numpy as np

from lsmm._support.arrays import Features, Indices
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


class Choice(NamedTuple):
    scaling: str
    unit_length: bool
    sharpness: float
    ridge: float


def _error(distances: Array, Y: Array, groups: Indices, place: tuple[int, int]) -> float:
    targets, kernel = centred(Y), heavy_tailed_kernel(distances.copy(), _SHARPNESS[place[0]])
    left_out = solve_ridge(kernel, targets, _RIDGE[place[1]], len(Y), groups).left_out
    return float(np.square(left_out - targets).sum(where=known_cells(Y), dtype=np.float64))


def _descend(distances: Array, Y: Array, groups: Indices, here: tuple[int, int]) -> tuple[int, int]:
    """Walk over the grid of sharpness and ridge to the best neighbour, while that gains."""
    error = cache(lambda place: _error(distances, Y, groups, place))
    while True:
        around = [(here[0] + i, here[1] + j) for i, j in ((1, 0), (-1, 0), (0, 1), (0, -1))]
        best = min(((i, j) for i, j in around if 0 <= i < len(_SHARPNESS) and 0 <= j < len(_RIDGE)), key=error)
        if error(best) >= (1 - _GAIN) * error(here):
            return here
        here = best


def choose(X: Features, Y: Array, groups: Indices, order: Indices) -> Choice:
    """The settings under which kernel ridge best predicts the first rows of `order`, each group left out in turn."""
    trial, more = ScalingTrial(X, order), order[:_ROWS_FOR_KERNEL]
    Y = Y[:, sample_of_labels(Y, LABELS_FOR_TRIALS)]

    def best_view(place: tuple[int, int]) -> View:
        error = partial(_error, Y=Y[trial.sample], groups=groups[trial.sample], place=place)
        return trial.best(error, keep=_VIEWS_TRIED_AGAIN)

    view = best_view(_START)
    place = _descend(compared(X[more], view), Y[more], groups[more], _START)
    # A kernel that is far from the best can favour the wrong scaling.
    if place != _START and (better := best_view(place)) != view:
        view, place = better, _descend(compared(X[more], better), Y[more], groups[more], place)
    return Choice(*view, _SHARPNESS[place[0]], _RIDGE[place[1]])
