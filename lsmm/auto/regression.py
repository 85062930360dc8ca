"""AutoLSMM's kernel ridge: on known cells alone, in shards, and with each row's group left out of its score."""

from typing import NamedTuple

import numpy as np

from lsmm._support.arrays import Indices
from lsmm.auto.folds import Folds, Part
from lsmm.auto.labels import known_cells
from lsmm.classifiers.ridge import solve_ridge
from lsmm.preparation.rows import Array


class _Pattern(NamedTuple):
    """Labels that are known on the same rows, and so share a solution."""

    known: np.ndarray  # for each row
    columns: Indices  # of the targets


class Targets:
    """The labels, and a column of ones for each pattern. Its solution centres them on any means afterwards."""

    def __init__(self, Y: Array) -> None:
        known = known_cells(Y)
        self.has_unknown, (n_rows, self.n_labels) = not known.all(), Y.shape
        numbers: dict[bytes, int] = {}
        packed = np.packbits(known, axis=0).T
        self._ones = self.n_labels + np.array([numbers.setdefault(each.tobytes(), len(numbers)) for each in packed])
        self.values = np.hstack([Y == 1, np.ones((n_rows, len(numbers)), bool)])
        self.pattern_of_column = np.append(self._ones - self.n_labels, np.arange(len(numbers)))
        self.patterns = []
        for ones in np.unique(self._ones):
            labels = np.flatnonzero(self._ones == ones)
            self.patterns.append(_Pattern(known[:, labels[0]], np.append(labels, ones)))

    def recentred(self, solved: Array, means: Array) -> Array:
        """What anything linear in the targets would be for the labels minus `means`."""
        return solved[:, : self.n_labels] - means * solved[:, self._ones]


class RoundFit:
    """Kernel ridge on the known cells of one round's rows."""

    def __init__(self, targets: Targets, folds: Folds, part: Part, arranged: Indices, shards: list[slice]) -> None:
        self.targets, self.groups, self.arranged, self.shards = targets, folds.groups, arranged, shards
        self.takes_part = np.isin(arranged, folds.rows(part.round))
        self.is_new = np.isin(self.groups[arranged], self.groups[part.new])
        self.coefficients, self.left_out = np.zeros((2, *targets.values.shape), np.float32)
        # For each shard and pattern, the groups and the rows that it was solved on.
        self.has_group, self.has_row = np.zeros((2, len(shards), len(targets.patterns), len(arranged)), bool)

    def solve(self, number: int, kernel: Array, ridge: float) -> None:
        shard = self.shards[number]
        rows, is_new = self.arranged[shard], self.is_new[shard]
        for pattern, (known, columns) in enumerate(self.targets.patterns):
            used = self.takes_part[shard] & known[rows]
            new = np.flatnonzero(used & is_new)
            members = np.concatenate([np.flatnonzero(used & ~is_new), new])
            if not len(members):
                continue
            is_whole = np.array_equal(members, np.arange(len(rows)))
            own_kernel = kernel if is_whole else kernel.take(members, axis=0).take(members, axis=1)
            values = self.targets.values[np.ix_(rows[members], columns)]
            solution = solve_ridge(own_kernel, values, ridge, len(new), self.groups[rows[new]])
            self.coefficients[np.ix_(shard.start + members, columns)] = solution.coefficients
            self.left_out[np.ix_(rows[new], columns)] = solution.left_out
            self.has_group[number, pattern, self.groups[rows[members]]] = True
            self.has_row[number, pattern, rows[members]] = True

    def scores(self, new: Indices, kernel: Array | None, means: Array) -> Array:
        """The mean over the shards. One that has a row's group, but cannot leave it out, has no say."""
        total = self.left_out[new]
        if kernel is not None:
            for shard, has_group in zip(self.shards, self.has_group, strict=True):
                used = slice(shard.start + int(self.takes_part[shard].argmax()), shard.stop)
                total += (kernel[:, used] @ self.coefficients[used]) * self._by_column(~has_group[:, self.groups[new]])
            counts = (self.has_row[:, :, new] | ~self.has_group[:, :, self.groups[new]]).sum(axis=0)
            total /= self._by_column(np.maximum(counts, 1))
        return means + self.targets.recentred(total, means)

    def _by_column(self, by_pattern: np.ndarray) -> np.ndarray:
        return by_pattern.T[:, self.targets.pattern_of_column]
