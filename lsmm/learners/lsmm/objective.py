"""Eq. 4 and 7 of the LSMM paper, with their gradient, and the memory that minimising them takes."""

import threading
from typing import NamedTuple

import numpy as np
from numpy.typing import DTypeLike, NDArray
from scipy import sparse

from lsmm._support.arrays import Floats, Indices, Matrix
from lsmm._support.memory import require_memory
from lsmm._support.threads import TaskMap
from lsmm.compiled.lanes import WIDTH, aligned_zeros, padded
from lsmm.compiled.pair_loss import add_penalties, part_loss
from lsmm.errors import InputError
from lsmm.learners.lbfgs import WORKSPACE
from lsmm.learners.lsmm.pairs import Pairs
from lsmm.neighbors.products import csr_parts
from lsmm.preparation.reduction import Factors

# An entry of a sparse row takes as long as so many of a dense one.
_SPARSE_COST = 2.5


class Constants(NamedTuple):
    gamma: float
    alpha: float
    global_penalty: float  # lambda2
    local_penalty: float  # lambda1 / (parts x labels)


class _Part(NamedTuple):
    slot: int
    n_touched: int
    rows: tuple[NDArray, ...]  # these two are runs of `part_loss`'s arguments
    pairs: tuple[NDArray | float, ...]


def checked_factors(factors: Factors | None, X: Matrix) -> Factors | None:
    """Refuses those of other rows. Well-filled columns are centred, so that a large mean cannot swamp float32."""
    if factors is None:
        return None
    rows, directions = sparse.csr_array(factors.rows, dtype=np.float64, copy=True), np.asarray(factors.directions)
    if rows.shape[0] != len(X) or directions.shape != (rows.shape[1], X.shape[1]):
        raise InputError(f"factors of the shapes {rows.shape} and {directions.shape} cannot give X's {X.shape}.")
    rows.sum_duplicates()
    probe = np.random.default_rng(0).normal(size=X.shape[1])
    expected, given = X @ probe, rows @ (directions @ probe)
    if not np.ptp(given - expected) <= 1e-6 * max(np.abs(given).max(), np.abs(expected).max()):
        raise InputError("The product of `factors` is not X, less a constant row. Give those of these rows, or none.")
    means = rows.mean(axis=0) * (np.bincount(rows.indices, minlength=rows.shape[1]) > len(X) / 2)
    return Factors(rows - sparse.csr_array(np.ones((len(X), 1))) @ sparse.csr_array(means[None]), directions)


def factors_in_unit(factors: Factors | None, unit: float) -> Factors | None:
    return factors and Factors(factors.rows, factors.directions / unit)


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
    O(touched x d x r + pairs x r), where the paper counts O(pairs x d^2). Where X is sparse rows times directions,
    as `factors` says, a part with many rows multiplies the directions by its map first.
    """

    def __init__(
        self,
        X: Floats,
        pairs: Pairs,
        parts: Indices,
        n_parts: int,
        constants: Constants,
        run: TaskMap = map,
        factors: Factors | None = None,
        label_weights: Matrix | None = None,
    ) -> None:
        self._X, self._n_labels, self._constants, self._run = X, parts.shape[1], constants, run
        self._longest_list = max(pairs.target_lists.shape[1], pairs.imposters.shape[2])
        self._n_sources = len(factors.directions) if factors else 0
        self._per_thread = threading.local()
        no_csr = np.empty(0, np.int64), np.empty(0, np.int32), np.empty(0, X.dtype)
        factored: tuple[NDArray, ...] = ()
        costs = np.full(len(X), np.inf)
        if factors:
            sources, csr = np.arange(self._n_sources, dtype=np.int32), csr_parts(factors.rows.astype(X.dtype))
            factored = (np.array(factors.directions, X.dtype, order="C"), sources, *csr)
            costs = _SPARSE_COST * np.diff(factors.rows.indptr) / X.shape[1]
        self._parts = []
        for label, list_of, imposters in zip(pairs.labels, pairs.target_list_of, pairs.imposters, strict=True):
            for part in np.unique(parts[:, label]):
                marks = parts[:, label] == part
                anchors = np.flatnonzero(marks).astype(np.int32)
                marks[pairs.target_lists[list_of[anchors]]] = marks[imposters[anchors]] = True
                touched = np.flatnonzero(marks).astype(np.int32)
                is_cheaper = self._n_sources + costs[touched].sum() < len(touched)
                rows = factored if is_cheaper else (X, touched, *no_csr)
                weight = (1 if label_weights is None else float(label_weights[label])) / len(anchors)
                lists = (anchors, touched, pairs.target_lists, list_of, imposters, weight)
                self._parts.append(_Part(int(1 + label * n_parts + part), len(touched), rows, lists))
        # Largest first, so that threads finish together.
        self._parts.sort(key=lambda part: -part.n_touched)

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
                aligned_zeros((self._n_sources, width), dtype),
                np.empty(n, np.int32),
                aligned_zeros((WIDTH * (self._longest_list + 1),), dtype),
            )
        return by_width[width]

    def __call__(self, maps: Floats, gradient: Floats) -> float:
        """The value at `maps`. The gradient is written into `gradient`."""
        gamma, alpha, global_penalty, local_penalty = map(float, self._constants)

        def loss(part: _Part) -> float:
            scratch = self._scratch(maps.shape[2])
            return part_loss(*part.rows, maps, part.slot, *part.pairs, gamma, alpha, gradient, *scratch)

        idle = np.ones(len(maps), bool)
        idle[self.slots_with_pairs] = False
        gradient[idle] = 0
        mean_loss = sum(self._run(loss, self._parts)) / self._n_labels
        return mean_loss + add_penalties(maps, gradient, self._n_labels, global_penalty, local_penalty)


class FitSize(NamedTuple):
    rows: int
    features: int
    labels: int
    parts: int
    rank: int
    partners: int  # targets and imposters of one row
    itemsize: int
    threads: int

    def bytes_by_remedy(self) -> dict[str, int]:
        """The peak, beyond the caller's X, split by the setting that would shrink each share."""
        n, d, axes, width = self.rows, self.features, min(self.rows, self.features), padded(self.rank)
        entries = (1 + self.labels * self.parts) * width
        fewer_features = "Reduce the features first, as with PCA or TruncatedSVD."
        maps_remedy = "Lower n_components to 32." if self.rank > 32 else "Fit fewer labels at a time, or use PCA."
        return {
            maps_remedy: entries * d * self.itemsize * WORKSPACE + self.threads * 2 * n * width * self.itemsize,
            "Lower n_targets and n_imposters, or fit fewer labels or rows.": self.labels
            * n
            * (4 * min(self.partners, 2 * n) + 20),
            fewer_features: 8 * d * (3 * n + 3 * axes + 3 * 2048) + self.threads * 320 * n,
        }

    def require(self) -> None:
        shares = self.bytes_by_remedy()
        require_memory(
            sum(shares.values()),
            f"LSMM on {self.rows:,} rows, {self.features:,} features and {self.labels:,} labels at rank {self.rank}",
            max(shares, key=shares.__getitem__),
        )
