"""Which training rows may teach, and which are scored, so that no row's score owes anything to its own labels.

The rows are dealt into three folds, by whole groups. A linear model or a metric is fitted without one fold, and scores
it. Kernel ridge and the vote leave out just the row's group. The calibration is fitted on all those scores.

A held-out probability needs a calibration that has not met the row, not even through the other rows' scores. So each
fold has a round of its own, in which the other two folds score each other as if it did not exist.
"""

from typing import NamedTuple

import numpy as np

from lsmm._support.arrays import Indices

N_FOLDS = 3
# The round of all rows. The others have the number of the fold that they lack.
WHOLE = N_FOLDS
# Beyond the fewest rows, the scores that a model keeps and the distances that they take are bounded.
_FEWEST_SCORED, _MOST_SCORES, _MOST_DISTANCES = 4096, 2**22, 2**31
# Of the rows in no fold, and of the unscored ones beyond this many, only one in four joins the smaller rounds.
_ALL_TEACH_UP_TO, _LATE_STRIDE = 4500, 4
# Beyond this many rows, the smaller rounds score only every other one. That saves almost half of their ridge's time.
_FEWEST_IN_SMALLER_ROUNDS = 2000
_SPARE = -1


class Part(NamedTuple):
    """Rows to score in one round."""

    round: int
    new: Indices


class Lesson(NamedTuple):
    """Rows to fit on, and what that fit may score."""

    seen: Indices
    parts: list[Part]


def rows_to_score(n_rows: int, n_labels: int) -> int:
    return min(n_rows, max(_FEWEST_SCORED, min(_MOST_SCORES // n_labels, _MOST_DISTANCES // n_rows)))


class Folds:
    """`order` is a shuffle of the rows. Its first `n_scored` are scored, and `n_calibrating` of those calibrate."""

    def __init__(self, order: Indices, groups: Indices, n_scored: int, n_calibrating: int) -> None:
        self.order, self.groups, self.place = order, groups, np.argsort(order)
        self.n_calibrating = n_calibrating
        self.counts = [min(n_calibrating, max(_FEWEST_IN_SMALLER_ROUNDS, n_calibrating // 2))] * N_FOLDS + [n_scored]
        fold_of_group, sizes, loads = np.full(groups.max() + 1, _SPARE), np.bincount(groups), [0] * N_FOLDS
        for place, group in enumerate(groups[order].tolist()):
            if place >= n_scored and all(loads):
                break
            if fold_of_group[group] == _SPARE:
                fold_of_group[group] = fold = loads.index(min(loads))
                loads[fold] += sizes[group]
        self.fold = fold_of_group[groups]
        is_early = (self.fold != _SPARE) & (self.place < max(self.counts[0], _ALL_TEACH_UP_TO))
        self.in_smaller_rounds = is_early | (self.place % _LATE_STRIDE == 0)

    def rows(self, round: int) -> Indices:
        """Those whose labels the round may use."""
        return self.order if round == WHOLE else self._shuffled(self.in_smaller_rounds & (self.fold != round))

    def scored(self, round: int, fold: int | None = None) -> Indices:
        chosen = self.fold != round if fold is None else self.fold == fold
        return self._shuffled(chosen & (self.place < self.counts[round]))

    def whole_lessons(self) -> list[Lesson]:
        return [
            Lesson(self._shuffled(self.fold != fold), [Part(WHOLE, self.scored(WHOLE, fold))])
            for fold in range(N_FOLDS)
        ]

    def smaller_lessons(self) -> list[Lesson]:
        """Each is of one fold, and scores either other fold in the round that lacks the third."""
        lessons = []
        for fold in range(N_FOLDS):
            one, other = (fold + 1) % N_FOLDS, (fold + 2) % N_FOLDS
            seen = self._shuffled(self.in_smaller_rounds & (self.fold != one) & (self.fold != other))
            lessons.append(Lesson(seen, [Part(one, self.scored(one, other)), Part(other, self.scored(other, one))]))
        return lessons

    def _shuffled(self, chosen: np.ndarray) -> Indices:
        return self.order[chosen[self.order]]
