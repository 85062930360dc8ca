"""Each label's counts and scores, and the metrics that follow from them. What a label does not define is NaN."""

from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from lsmm._support.arrays import Labels, Matrix

Counts = NDArray[np.int64]
Values = NDArray[np.float64]


class LabelScores(NamedTuple):
    """One value per label in each field."""

    true_positives: Counts
    false_positives: Counts
    false_negatives: Counts
    true_negatives: Counts
    auc: Values

    @property
    def positives(self) -> Counts:
        return self.true_positives + self.false_negatives

    @property
    def frequency(self) -> Values:
        return ratio(self.positives, self.positives + self.false_positives + self.true_negatives)

    @property
    def precision(self) -> Values:
        return ratio(self.true_positives, self.true_positives + self.false_positives)

    @property
    def recall(self) -> Values:
        return ratio(self.true_positives, self.positives)

    @property
    def f1(self) -> Values:
        return ratio(2 * self.true_positives, self.positives + self.true_positives + self.false_positives)


def ratio(part: ArrayLike, whole: ArrayLike) -> Values:
    """NaN, and no warning, for 0 / 0."""
    with np.errstate(divide="ignore", invalid="ignore"):
        return np.true_divide(part, whole)


def label_aucs(Y: Labels, scores: Matrix) -> Values:
    """The share of a label's (positive, negative) pairs of rows in the right order; a tie counts half."""
    below, at_most = np.zeros((2, Y.shape[1]), np.int64)
    for label in range(Y.shape[1]):
        column, positive = scores[:, label].copy(), Y[:, label] == 1
        negatives, positives = np.sort(column[~positive]), column[positive]
        below[label] = np.searchsorted(negatives, positives, side="left").sum()
        at_most[label] = np.searchsorted(negatives, positives, side="right").sum()
    n_positive = Y.sum(axis=0)
    pairs = n_positive * (len(Y) - n_positive)
    wrong_or_tied, right_or_tied = ratio(pairs - below, pairs), ratio(at_most, pairs)
    return (1 - wrong_or_tied + right_or_tied) / 2


def label_scores(Y: Labels, scores: Matrix, predictions: Labels) -> LabelScores:
    """From arrays of rows x labels; the labels and predictions are 0/1 or booleans."""
    found = np.logical_and(Y, predictions).sum(axis=0)
    false_positives = np.count_nonzero(predictions, axis=0) - found
    missed = np.count_nonzero(Y, axis=0) - found
    true_negatives = len(Y) - found - false_positives - missed
    return LabelScores(found, false_positives, missed, true_negatives, label_aucs(Y, scores))
