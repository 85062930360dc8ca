"""Scores of training rows as if they were new. Thresholds and the search for wrong tags are functions of these."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from lsmm._support.arrays import Indices, Matrix
from lsmm._support.progress import progress_bar
from lsmm.evaluation.splits import assign_folds

DEFAULT_FOLDS = 5
# They put the standard error of a precision near .01.
ENOUGH_ROWS = 4000


class HeldOut(NamedTuple):
    """The scores of training rows, each from a model that was fitted without that row's labels.

    Attributes
    ----------
    rows : ndarray of int
        The indices of the training rows that were scored, in ascending order.
    scores : ndarray of shape (len(rows), n_labels)
        `scores[i]` holds each label's score for the training row `rows[i]`.
    """

    rows: Indices
    scores: Matrix


def cross_validated(
    score: Callable[[NDArray[np.bool_]], Matrix],
    Y: NDArray[np.number],
    groups: Indices | None,
    all_rows: bool,
    n_folds: int | None = None,
    seed: int = 0,
) -> HeldOut:
    """Each group stays in one fold. `score` fits on the rows outside a mask, and scores those under it.

    Without `all_rows`, it stops after the fewest folds that hold ENOUGH_ROWS.
    """
    n_units = len(Y) if groups is None else len(np.unique(groups))
    folds = assign_folds(Y, n_folds or max(2, min(DEFAULT_FOLDS, n_units)), seed=seed, groups=groups)
    so_far, scores = np.bincount(folds).cumsum(), np.empty(Y.shape)
    n_scored = len(so_far) if all_rows else min(len(so_far), 1 + int(np.searchsorted(so_far, ENOUGH_ROWS)))
    with progress_bar("Cross-validating", n_scored, "fold") as bar:
        for fold in range(n_scored):
            scores[folds == fold] = score(folds == fold)
            bar.update()
    rows = np.flatnonzero(folds < n_scored)
    return HeldOut(rows, scores[rows])
