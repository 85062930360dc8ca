"""The training rows behind a nearest-neighbour classifier's scores."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from lsmm._support.arrays import Indices, Labels, Matrix
from lsmm.errors import InputError


class Explanation(NamedTuple):
    """The training rows behind each score. Each array is queries x labels x neighbours, with the nearest first.

    Attributes
    ----------
    rows : ndarray of int
        The neighbours' indices among the training rows.
    has_label : ndarray of int
        1 where the neighbour has the label, and 0 elsewhere.
    distances : ndarray of float
        The distances under that label's metric, not squared.
    weights : ndarray of float
        The neighbours' shares of the vote.
    """

    rows: Indices
    has_label: Labels
    distances: Matrix
    weights: Matrix


def chosen_labels(labels: Sequence[int] | None, n_labels: int) -> NDArray[np.intp]:
    """Columns of Y, checked. None stands for all of them."""
    chosen = np.arange(n_labels) if labels is None else np.asarray(labels)
    if chosen.ndim != 1 or chosen.dtype.kind not in "iu" or not ((chosen >= 0) & (chosen < n_labels)).all():
        raise InputError(f"labels={labels!r} is not allowed. Use a list of columns of Y, from 0 to {n_labels - 1}.")
    return chosen.astype(np.intp)
