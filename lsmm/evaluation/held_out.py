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


def cross_validated(
    classifier: BaseEstimator, X: Features, Y: Labels, all_rows: bool = False, n_folds: int = 5
) -> HeldOut:
    """Each fold's scores from a copy of the classifier that was fitted on the other folds.

    Without `all_rows`, it stops after the fold that brings the scored rows to ENOUGH_ROWS.
    """
    n_folds = min(n_folds, len(Y))
    folds, parts = assign_folds(Y, n_folds), []
    for fold in range(n_folds):
        seen, new = np.flatnonzero(folds != fold), np.flatnonzero(folds == fold)
        fitted = clone(classifier).fit(X[seen], Y[seen])
        parts.append(HeldOut(new, scores_and_predictions(fitted, X[new])[0]))
        if not all_rows and sum(len(part.rows) for part in parts) >= ENOUGH_ROWS:
            break
    rows = np.concatenate([part.rows for part in parts])
    order = np.argsort(rows)
    return HeldOut(rows[order], np.vstack([part.scores for part in parts])[order])
