"""AutoLSMM's kernel ridge: on known cells alone, in shards, and with each row's group left out of its score."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from lsmm._support.arrays import Indices
from lsmm._support.threads import TaskMap, blocks
from lsmm.auto.folds import SPARE, WHOLE, Folds, Members, Part, RowNumbers, Slots
from lsmm.auto.labels import known_cells
from lsmm.auto.selection import Choice
from lsmm.classifiers.ridge import SharedRows, heavy_tailed_kernel, solve_ridge
from lsmm.preparation.rows import Array, Rows

# More rows than this are dealt into shards, whose ridge regressions are averaged.
ROWS_PER_KERNEL = 8192
_ROWS_PER_STRIP = 768


class _Targets:
    """The labels, and a column of ones for each pattern, whose solution centres them on any means afterwards.

    A pattern is a set of labels that are known on the same rows, and so share one system of equations.
    """

    def __init__(self, Y: Array) -> None:
        known = known_cells(Y)
        self.n_labels = Y.shape[1]
        numbers: dict[bytes, int] = {}
        packed = np.packbits(known, axis=0).T
        pattern_of_label = np.array([numbers.setdefault(each.tobytes(), len(numbers)) for each in packed])
        self._ones = self.n_labels + pattern_of_label
        self.values = np.hstack([Y == 1, np.ones((len(Y), len(numbers)), bool)])
        self.pattern_of_column = np.append(pattern_of_label, np.arange(len(numbers)))
        self.known = known[:, np.unique(pattern_of_label, return_index=True)[1]]  # rows x patterns

    def recentred(self, solved: Array, means: Array) -> Array:
        """What anything linear in the targets would be for the labels minus `means`."""
        return solved[:, : self.n_labels] - means * solved[:, self._ones]


class _Solved(NamedTuple):
    """One shard's regressions in one round."""

    coefficients: Array  # slots x targets
    left_out: Array  # slots x targets: the scores of those that the round scores, where their cells are known
    has_group: NDArray[np.bool_]  # places x patterns: whether any row of that row's group was solved on


class KernelRidge:
    """The regressions of every round. `shards` holds the rows of each shard, by their slots."""

    def __init__(self, rows: Rows, Y: Array, folds: Folds, choice: Choice, run: TaskMap = map) -> None:
        self._rows = rows
        self._folds = folds
        self._sharpness = choice.sharpness
        self._targets = _Targets(Y)
        self.shards = _shards(folds)
        # The mean over shards smooths too, so each needs only its part of the ridge.
        self._ridge = choice.ridge / len(self.shards)
        self._solved = list(run(self._solve_shard, self.shards))  # by shard, then by round

    def coefficients(self, means: Array) -> Array:
        """The whole round's coefficients, rows x labels, for the labels minus `means`."""
        coefficients = np.empty((len(self._rows), len(means)), np.float32)
        for shard, by_round in zip(self.shards, self._solved, strict=True):
            coefficients[shard] = self._targets.recentred(by_round[WHOLE].coefficients, means) / len(self.shards)
        return coefficients

    def scores(self, part: Part, distances: Array, means: Array) -> Array:
        """Score a part, given its rows' squared distances to all rows, as the mean over the shards.

        A shard that has a row's group, but not the row itself, cannot leave the group out, and has no say.
        """
        columns = self._targets.pattern_of_column
        total = np.zeros((len(part.rows), len(columns)), np.float32)
        n_shards = np.zeros((len(part.rows), self._targets.known.shape[1]), np.float32)
        for shard, by_round in zip(self.shards, self._solved, strict=True):
            solved = by_round[part.round]
            _, inside, slots = np.intersect1d(part.rows, shard, assume_unique=True, return_indices=True)
            total[inside] += solved.left_out[slots]
            n_shards[inside] += self._targets.known[part.rows[inside]]
            is_new = ~solved.has_group[part.places]
            n_shards += is_new
            new = np.flatnonzero(is_new.any(axis=1))
            kernel = heavy_tailed_kernel(distances[new].take(shard, axis=1), self._sharpness)
            total[new] += (kernel @ solved.coefficients) * is_new[new][:, columns]
        total /= np.maximum(n_shards, 1)[:, columns]
        return means + self._targets.recentred(total, means)

    def _solve_shard(self, shard: RowNumbers) -> list[_Solved]:
        folds = self._folds
        targets = self._targets
        kernel = _upper_kernel(self._rows[shard], self._sharpness)
        n_patterns = targets.known.shape[1]
        by_round = [
            _Solved(
                coefficients=np.zeros((len(shard), targets.values.shape[1]), np.float32),
                left_out=np.zeros((len(shard), targets.values.shape[1]), np.float32),
                has_group=np.zeros((len(each.scored), n_patterns), bool),
            )
            for each in folds.rounds
        ]
        for pattern in range(n_patterns):
            columns = np.flatnonzero(targets.pattern_of_column == pattern)
            slots: Slots = np.flatnonzero(targets.known[shard, pattern])
            values = targets.values[shard[slots]][:, columns]
            n_spare = int(np.sum(folds.fold[shard[slots]] == SPARE))
            shared = SharedRows(_restricted(kernel, slots), values, self._ridge, n_spare)
            later_rows: RowNumbers = shard[slots[n_spare:]]
            explained = values[n_spare:] - shared.targets
            for (teaches, scored), solved in zip(folds.rounds, by_round, strict=True):
                members: Members = np.flatnonzero(teaches[later_rows])
                groups = folds.groups[later_rows[members]]
                n_last = int(np.isin(groups, folds.groups[scored]).sum())
                last = members[len(members) - n_last :]
                own_kernel = _restricted(shared.kernel, members)
                last_groups = folds.groups[later_rows[last]]
                found = solve_ridge(own_kernel, shared.targets[members], self._ridge, n_last, last_groups)
                _put(solved.coefficients, slots[:n_spare], columns, shared.coefficients(members, found.coefficients))
                _put(solved.coefficients, slots[n_spare + members], columns, found.coefficients)
                _put(solved.left_out, slots[n_spare + last], columns, found.left_out + explained[last])
                solved.has_group[:, pattern] = np.isin(folds.groups[scored], groups)
        return by_round


def _shards(folds: Folds) -> list[RowNumbers]:
    """Deal the rows into shards, each with its share of the scored rows, keeping most groups whole.

    A shard starts with its spare rows, and ends with the groups that the most rounds score. So each round's scored
    groups are its last, where they take only the end of a matrix.
    """
    groups = folds.groups
    n_shards = -(-len(groups) // ROWS_PER_KERNEL)
    lateness = np.zeros(len(groups), int)
    lateness[folds.fold != SPARE] = 1
    lateness[np.isin(groups, groups[folds.rounds[WHOLE].scored])] = 2
    lateness[np.isin(groups, groups[np.concatenate([each.scored for each in folds.rounds[:WHOLE]])])] = 3
    first_places = np.unique(groups[folds.order], return_index=True)[1]
    by_group = np.argsort(first_places[groups], kind="stable")
    shares = [np.array_split(by_group[lateness[by_group] == level], n_shards) for level in range(4)]
    return [np.concatenate(pieces) for pieces in zip(*shares, strict=True)]


def _upper_kernel(rows: Rows, sharpness: float) -> Array:
    """The kernel among the rows, of which only the upper triangle is to be read."""
    kernel = np.zeros((len(rows), len(rows)), np.float32)
    for strip in blocks(len(rows), _ROWS_PER_STRIP):
        distances = rows[strip].distances_from(rows[: strip.stop])
        kernel[: strip.stop, strip] = heavy_tailed_kernel(distances, sharpness)
    return kernel


def _restricted(kernel: Array, kept: Indices) -> Array:
    return kernel if len(kept) == len(kernel) else kernel[kept].take(kept, axis=1)


def _put(matrix: Array, rows: Indices, columns: Indices, values: Array) -> None:
    """Where all columns are set, whole rows are copied, which is several times as fast."""
    matrix[rows if len(columns) == matrix.shape[1] else np.ix_(rows, columns)] = values
