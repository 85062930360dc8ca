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
    below, at_most, pairs = np.zeros((3, Y.shape[1]), np.int64)
    for label in range(Y.shape[1]):
        column, answers = scores[:, label].copy(), Y[:, label].copy()
        negatives, positives = np.sort(column[answers == 0]), column[answers == 1]
        pairs[label] = len(negatives) * len(positives)
        below[label] = np.searchsorted(negatives, positives, side="left").sum()
        at_most[label] = np.searchsorted(negatives, positives, side="right").sum()
    wrong_or_tied, right_or_tied = ratio(pairs - below, pairs), ratio(at_most, pairs)
    return (1 - wrong_or_tied + right_or_tied) / 2


def label_counts(Y: Labels, predictions: Labels) -> tuple[Counts, Counts, Counts, Counts]:
    """The first four fields of LabelScores."""
    yes, no, predicted = Y == 1, Y == 0, predictions == 1
    found, false_alarms = np.count_nonzero(yes & predicted, axis=0), np.count_nonzero(no & predicted, axis=0)
    return found, false_alarms, np.count_nonzero(yes, axis=0) - found, np.count_nonzero(no, axis=0) - false_alarms


def label_scores(Y: Labels, scores: Matrix, predictions: Labels) -> LabelScores:
    """From arrays of rows x labels. The labels and predictions are 0/1 or booleans, and an unknown label is NaN."""
    return LabelScores(*label_counts(Y, predictions), label_aucs(Y, scores))
