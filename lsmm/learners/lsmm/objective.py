"""Eq. 4 and 7 of the LSMM paper, with their gradient."""

import threading
from typing import NamedTuple

import numpy as np
from numpy.typing import DTypeLike, NDArray

from lsmm._support.arrays import Floats, Indices
from lsmm._support.threads import TaskMap
from lsmm.compiled.lanes import WIDTH, aligned_zeros, padded
from lsmm.compiled.pair_loss import add_penalties, mark_touched, part_loss
from lsmm.learners.lsmm.pairs import Pairs


class Constants(NamedTuple):
    gamma: float
    alpha: float
    global_penalty: float  # lambda2
    local_penalty: float  # lambda1 / (parts x labels)


class _Part(NamedTuple):
    slot: int
    anchors: NDArray[np.int32]
    touched: NDArray[np.int32]
    lists: tuple[NDArray[np.int32], ...]


def stack_maps(global_map: Floats, local_maps: Floats, dtype: DTypeLike) -> Floats:
    """The optimiser's variables: the global map in slot 0, then each label's parts, with padded columns."""
    n_labels, n_parts, d, rank = local_maps.shape
    maps = aligned_zeros((1 + n_labels * n_parts, d, padded(rank)), dtype)
    maps[0, :, :rank] = global_map
    maps[1:, :, :rank] = local_maps.reshape(-1, d, rank)
    return maps


def unstack_maps(maps: Floats, n_labels: int, rank: int) -> tuple[Floats, Floats]:
    exact = maps[:, :, :rank].astype(np.float64)
    return exact[0], exact[1:].reshape(n_labels, -1, maps.shape[1], rank)


class Objective:
    """Value and gradient at maps stacked by `stack_maps`, in the precision of X (rows x features).

    Rows are projected first and subtracted after, on only the rows that a part's pairs touch. A part costs
    O(touched x d x r + pairs x r), where the paper counts O(pairs x d^2).
    """

    def __init__(
        self,
        X: Floats,
        pairs: Pairs,
        parts: Indices,
        n_parts: int,
        constants: Constants,
        run: TaskMap = map,
    ) -> None:
        self._X, self._n_labels, self._constants, self._run = X, parts.shape[1], constants, run
        self._features = np.arange(X.shape[1], dtype=np.int32)
        self._longest_list = max(pairs.target_lists.shape[1], pairs.imposters.shape[2])
        self._per_thread = threading.local()
        self._parts = []
        for position, label in enumerate(pairs.labels):
            lists = (pairs.target_lists, pairs.target_list_of[position], pairs.imposters[position])
            for part in range(n_parts):
                anchors = np.flatnonzero(parts[:, label] == part).astype(np.int32)
                if len(anchors):
                    marks = np.zeros(len(X), bool)
                    mark_touched(anchors, *lists, marks)
                    touched = np.flatnonzero(marks).astype(np.int32)
                    self._parts.append(_Part(int(1 + label * n_parts + part), anchors, touched, lists))
        # Largest first, so that threads finish together.
        self._parts.sort(key=lambda part: -len(part.touched))

    @property
    def slots_with_pairs(self) -> list[int]:
        return sorted(part.slot for part in self._parts)

    def _scratch(self, width: int) -> tuple[Floats, ...]:
        by_width = vars(self._per_thread).setdefault("by_width", {})
        if width not in by_width:
            n, dtype = len(self._X), self._X.dtype
            by_width[width] = (
                aligned_zeros((n, width), dtype),
                aligned_zeros((n, width), dtype),
                np.empty(n, np.int32),
                aligned_zeros((WIDTH * (self._longest_list + 1),), dtype),
            )
        return by_width[width]

    def __call__(self, maps: Floats, gradient: Floats) -> float:
        """The value at `maps`. The gradient is written into `gradient`."""
        gamma, alpha, global_penalty, local_penalty = map(float, self._constants)

        def loss(part: _Part) -> float:
            return part_loss(
                *(self._X, self._features, maps, part.slot, part.anchors, part.touched, *part.lists),
                *(gamma, alpha, gradient, *self._scratch(maps.shape[2])),
            )

        idle = np.ones(len(maps), bool)
        idle[self.slots_with_pairs] = False
        gradient[idle] = 0
        mean_loss = sum(self._run(loss, self._parts)) / self._n_labels
        return mean_loss + add_penalties(maps, gradient, self._n_labels, global_penalty, local_penalty)
