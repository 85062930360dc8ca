"""Scores of training rows as if they were new. Thresholds and the search for wrong tags are functions of these."""

from typing import NamedTuple

import numpy as np
from sklearn.base import BaseEstimator, clone

from lsmm._support.arrays import Features, Indices, Labels, Matrix
from lsmm.evaluation.scoring import scores_and_predictions
from lsmm.evaluation.splits import assign_folds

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


def folds_to_score(folds: Indices, all_rows: bool) -> int:
    """How many of the first folds to score: all of them, or the fewest that hold ENOUGH_ROWS."""
    scored = np.bincount(folds).cumsum()
    return len(scored) if all_rows else min(len(scored), 1 + int(np.searchsorted(scored, ENOUGH_ROWS)))


def cross_validated(
    classifier: BaseEstimator, X: Features, Y: Labels, all_rows: bool = False, n_folds: int = 5
) -> HeldOut:
    """Each fold's scores from a copy of the classifier that was fitted on the other folds."""
    folds, scores = assign_folds(Y, min(n_folds, len(Y))), np.empty(Y.shape)
    n_scored = folds_to_score(folds, all_rows)
    for fold in range(n_scored):
        seen, new = np.flatnonzero(folds != fold), np.flatnonzero(folds == fold)
        fitted = clone(classifier).fit(X[seen], Y[seen])
        scores[new] = scores_and_predictions(fitted, X[new])[0]
    rows = np.flatnonzero(folds < n_scored)
    return HeldOut(rows, scores[rows])
