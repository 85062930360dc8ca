"""Which training rows may teach, and which are scored, so that no row's score owes anything to its own labels.

The rows to score are dealt into three folds, by whole groups. On large data the others are spare, and always teach.
A linear model or a metric is fitted without one fold, and scores it. Kernel ridge and the vote leave out just the
row's group. The calibration is fitted on all those scores, which make up the whole round.

A held-out probability needs a calibration that has not met the row, not even through the other rows' scores. So each
fold has a smaller round of its own, in which the other two folds score each other as if it did not exist.
"""

from collections.abc import Iterable
from typing import NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray

from lsmm._support.arrays import Indices
from lsmm.preparation.moments import label_frequencies
from lsmm.preparation.rows import Array

# The cross-fit numbers rows in four ways.
RowNumbers: TypeAlias = Indices  # in the training set
Places: TypeAlias = Indices  # among a round's scored rows, and so in its arrays of scores
Slots: TypeAlias = Indices  # in the order of one shard's kernel
Members: TypeAlias = Indices  # among the rows of one system of equations

N_FOLDS = 3
# The round of all rows. The others have the number of the fold that they lack.
WHOLE = N_FOLDS
SPARE = -1
# Beyond the fewest rows, the scores that a model keeps and the distances that they take are bounded.
_FEWEST_SCORED = 4096
_MOST_SCORED = 24_576
_MOST_SCORES = 2**22
_MOST_DISTANCES = 2**31
# Beyond this many rows, the smaller rounds score only every other one.
_FEWEST_IN_SMALLER_ROUNDS = 2000


class Round(NamedTuple):
    teaches: NDArray[np.bool_]  # for each row, whether the round may use its labels
    scored: RowNumbers  # in shuffled order


class Part(NamedTuple):
    """Some of one round's scored rows."""

    round: int
    places: Places
    rows: RowNumbers


class Lesson(NamedTuple):
    """Rows to fit on, in shuffled order, and what that fit may score."""

    seen: RowNumbers
    parts: list[Part]


def rows_to_score(n_rows: int, n_labels: int) -> int:
    affordable = min(_MOST_SCORED, _MOST_SCORES // n_labels, _MOST_DISTANCES // n_rows)
    return min(n_rows, max(_FEWEST_SCORED, affordable))


class Folds:
    """The folds, the rounds and the lessons, all drawn once.

    `order` is a shuffle of the rows. Its first `n_scored` are scored, and `n_calibrating` of those calibrate.
    """

    def __init__(self, order: RowNumbers, groups: Indices, n_scored: int, n_calibrating: int) -> None:
        self.order = order
        self.groups = groups
        self.n_calibrating = n_calibrating
        self.fold = _deal(order, groups, n_scored)
        early = order[: min(n_calibrating, max(_FEWEST_IN_SMALLER_ROUNDS, n_calibrating // 2))]
        self.rounds = [Round(self.fold != fold, early[self.fold[early] != fold]) for fold in range(N_FOLDS)]
        self.rounds.append(Round(np.ones(len(order), bool), order[:n_scored]))
        self.whole_lessons = [
            Lesson(order[self.fold[order] != fold], [self._part(WHOLE, fold)]) for fold in range(N_FOLDS)
        ]
        self.smaller_lessons = [self._smaller_lesson(fold) for fold in range(N_FOLDS)]
        # What is fitted on the spare rows alone may score every row of every round.
        self.spare_lesson = Lesson(
            order[self.fold[order] == SPARE],
            [Part(number, np.arange(len(each.scored)), each.scored) for number, each in enumerate(self.rounds)],
        )

    def fallbacks(self, Y: Array) -> list[Array]:
        """For each round, the labels' frequencies on which its scores fall back. None counts a held-out row."""
        outside = np.array([label_frequencies(Y[lesson.seen], added=0) for lesson in self.whole_lessons], np.float32)
        smaller = [np.broadcast_to(outside[f], (len(self.rounds[f].scored), Y.shape[1])) for f in range(N_FOLDS)]
        return [*smaller, outside[self.fold[self.rounds[WHOLE].scored]]]

    def gather(self, scored_parts: Iterable[tuple[Part, Array]], n_labels: int) -> list[Array]:
        """Put the scores of parts together into one array for each round."""
        gathered = [np.zeros((len(each.scored), n_labels), np.float32) for each in self.rounds]
        for part, scores in scored_parts:
            gathered[part.round][part.places] = scores
        return gathered

    def _part(self, round: int, fold: int) -> Part:
        scored = self.rounds[round].scored
        places = np.flatnonzero(self.fold[scored] == fold)
        return Part(round, places, scored[places])

    def _smaller_lesson(self, fold: int) -> Lesson:
        """A lesson on one fold and the spare rows scores either other fold, in the round that lacks the third."""
        one = (fold + 1) % N_FOLDS
        other = (fold + 2) % N_FOLDS
        seen = self.order[np.isin(self.fold[self.order], (fold, SPARE))]
        return Lesson(seen, [self._part(one, other), self._part(other, one)])


def _deal(order: RowNumbers, groups: Indices, n_scored: int) -> Indices:
    """Each row's fold. A scored row's group goes to the fold that is smallest so far."""
    fold_of_group = np.full(groups.max() + 1, SPARE)
    sizes = np.bincount(groups)
    loads = [0] * N_FOLDS
    for n_dealt, group in enumerate(groups[order].tolist()):
        if n_dealt >= n_scored and all(loads):
            break
        if fold_of_group[group] == SPARE:
            fold = loads.index(min(loads))
            fold_of_group[group] = fold
            loads[fold] += sizes[group]
    return fold_of_group[groups]
