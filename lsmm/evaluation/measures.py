"""Each label's counts and each row's values, of which the metrics are means. What is not defined is NaN."""

from collections.abc import Sequence
from functools import cached_property
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from lsmm._support.arrays import Labels, Matrix
from lsmm.evaluation.metric_names import at_k

Counts = NDArray[np.int64]
Values = NDArray[np.float64]
# Rows are ranked in blocks of this many cells, which bounds the memory at any number of labels.
_CELLS_PER_BLOCK = 1 << 18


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


class _Ranking(NamedTuple):
    """Each row from its highest score down."""

    relevant: Labels
    ranks: NDArray[np.int64]  # how many labels score at least as high
    hits: NDArray[np.int64]  # how many of those are relevant


class _Rows:
    """A block of rows. Each public method is the metric of that name; all share one sort."""

    def __init__(self, Y: Labels, scores: Matrix, predictions: Labels) -> None:
        # An unknown label is ranked after all others, and is neither relevant nor predicted.
        self._known = ~np.isnan(Y) if Y.dtype.kind == "f" else np.ones(Y.shape, bool)
        self._Y, self._predictions = (Y == 1).view(np.int8), predictions & self._known
        self._scores = np.where(self._known, scores, -np.inf)
        self._n_known, self._n_relevant = self._known.sum(axis=1), self._Y.sum(axis=1)

    @cached_property
    def _ranking(self) -> _Ranking:
        order = np.argsort(-self._scores, axis=1)
        relevant, scores = np.take_along_axis(self._Y, order, 1), np.take_along_axis(self._scores, order, 1)
        ends_a_tie = np.ones(scores.shape, bool)
        ends_a_tie[:, :-1] = scores[:, :-1] != scores[:, 1:]
        ends = np.where(ends_a_tie, np.arange(1, scores.shape[1] + 1), scores.shape[1])
        ranks = np.minimum.accumulate(ends[:, ::-1], axis=1)[:, ::-1]
        return _Ranking(relevant, ranks, np.take_along_axis(relevant.cumsum(axis=1), ranks - 1, 1))

    def _if_mixed(self, values: Values) -> Values:
        """Only a row with a relevant and an irrelevant label has an order to get wrong."""
        return np.where((self._n_relevant > 0) & (self._n_relevant < self._n_known), values, np.nan)

    def _gains(self, k: int) -> Matrix:
        """The chance that each of the first k places holds a relevant label, if ties are broken at random."""
        ranks, hits = self._ranking.ranks[:, :k], self._ranking.hits[:, :k]
        tied, relevant = np.diff(ranks, axis=1, prepend=0), np.diff(hits, axis=1, prepend=0)
        # Both counts stand at the first place of a tie, and are 0 at its other places.
        first_place = np.maximum.accumulate(np.where(tied > 0, np.arange(ranks.shape[1]), 0), axis=1)
        return np.take_along_axis(relevant, first_place, 1) / np.take_along_axis(tied, first_place, 1)

    def ranking_loss(self) -> Values:
        relevant, ranks, hits = self._ranking
        pairs = self._n_relevant * (self._n_known - self._n_relevant)
        return self._if_mixed((relevant * (ranks - hits)).sum(axis=1) / pairs)

    def coverage(self) -> Values:
        relevant, ranks, _ = self._ranking
        return self._if_mixed(((relevant * ranks).max(axis=1) - 1) / self._n_known)

    def average_precision(self) -> Values:
        relevant, ranks, hits = self._ranking
        return self._if_mixed((relevant * hits / ranks).sum(axis=1) / self._n_relevant)

    def one_error(self) -> Values:
        return self._if_mixed(1 - self.precision(1))

    def precision(self, k: int) -> Values:
        return self._gains(k).sum(axis=1) / k

    def ndcg(self, k: int) -> Values:
        gains = self._gains(k)
        discounts = 1 / np.log2(np.arange(gains.shape[1]) + 2)
        best = np.cumsum(discounts)[np.clip(self._n_relevant, 1, len(discounts)) - 1]
        return (gains * discounts).sum(axis=1) / best

    def example_f1(self) -> Values:
        found = (self._Y & self._predictions).sum(axis=1)
        return 2 * found / (self._n_relevant + self._predictions.sum(axis=1))

    def subset_accuracy(self) -> Values:
        return (self._predictions == self._Y).all(axis=1).astype(np.float64)

    def brier(self) -> Values:
        return np.sum((self._scores - self._Y) ** 2, axis=1, where=self._known) / self._n_known


def row_values(Y: Labels, scores: Matrix, predictions: Labels, names: Sequence[str]) -> dict[str, Values]:
    """Each row's value of each named metric."""
    values = {name: np.empty(len(Y)) for name in names}
    step = max(_CELLS_PER_BLOCK // Y.shape[1], 1)
    for start in range(0, len(Y), step):
        block = slice(start, start + step)
        rows = _Rows(Y[block], scores[block], predictions[block])
        for name in names:
            method, *arguments = at_k(name) or (name,)
            with np.errstate(divide="ignore", invalid="ignore", over="ignore"):
                values[name][block] = getattr(rows, method)(*arguments)
    for each in values.values() if Y.dtype.kind == "f" else ():
        each[np.isnan(Y).all(axis=1)] = np.nan
    # The margin lets through a probability that rounding has pushed just past an end.
    if "brier" in values and not -1e-6 <= scores.min() <= scores.max() <= 1 + 1e-6:
        values["brier"][:] = np.nan
    return values
