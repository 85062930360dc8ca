"""What every LSMM fit on the same rows shares: the pairs, and the start and preconditioner that follow from them."""

import hashlib
from dataclasses import dataclass, field

import numpy as np
from numpy.typing import DTypeLike, NDArray

from lsmm._support.arrays import Floats, Labels, Matrix
from lsmm._support.progress import progress_bar
from lsmm._support.threads import TaskMap, blocks
from lsmm.compiled.lanes import aligned_zeros
from lsmm.compiled.selection import search_by_class
from lsmm.neighbors.index import Index, Neighbors
from lsmm.neighbors.products import times
from lsmm.preparation.reduction import exact_directions

_ANCHORS_PER_TASK = 72
_SAMPLED_PAIRS = 2048
# Roughly the second derivative of a part's loss along a feature, for each unit of that feature's spread.
_CURVATURE = 4
# Features count as being in different units once the largest spread is this many times the median.
_MIXED_UNITS = 1000


@dataclass(frozen=True)
class Pairs:
    """Partners of each row under each label that has pairs. Short lists are padded with the row itself.

    Most rows agree with all their nearest rows on a rare label, so labels share those lists of targets.
    """

    labels: NDArray[np.intp]  # the columns of Y with at least 2 positives and 2 negatives
    target_lists: NDArray[np.int32]  # lists x n_targets
    target_list_of: NDArray[np.int32]  # len(labels) x rows
    imposters: NDArray[np.int32]  # len(labels) x rows x n_imposters


def labels_with_pairs(Y: Labels) -> NDArray[np.intp]:
    positives = Y.sum(axis=0)
    return np.flatnonzero((positives >= 2) & (len(Y) - positives >= 2))


def mine_pairs(
    X: Matrix,
    Y: Labels,
    n_targets: int,
    n_imposters: int,
    run: TaskMap = map,
    verbose: bool | str = False,
) -> Pairs:
    """Exact Euclidean pairs for all labels from one pass over the distances, O(n^2 d)."""
    n, active = len(X), labels_with_pairs(Y)
    n_targets, n_imposters = min(n_targets, n - 1), min(n_imposters, n - 1)
    list_of = np.empty((len(active), n), np.int32)
    imposters = np.empty((len(active), n, n_imposters), np.int32)
    if not len(active):
        return Pairs(active, np.empty((0, n_targets), np.int32), list_of, imposters)
    labels = np.ascontiguousarray(Y.T[active], dtype=np.int8)
    members = np.argsort(labels, axis=1, kind="stable").astype(np.int32)
    n_negatives = n - labels.sum(axis=1)
    index = Index(X)
    queries = index.queries(X[None])
    n_shared = min(n - 1, max(n_targets, n_imposters) * 8 // 5)

    def mine(block: slice) -> NDArray[np.int32]:
        anchors = np.arange(block.start, block.stop, dtype=np.int32)
        bounds, shared = index.scratch(len(anchors)), Neighbors.empty(len(anchors), n_shared)
        index.search(queries, block, True, bounds, shared)
        targets = np.empty((len(active), len(anchors), n_targets), np.int32)
        opponents = np.empty((len(active), len(anchors), n_imposters), np.int32)
        search_by_class(
            *(X, labels, members, n_negatives, anchors, shared.rows),
            *(bounds, index.rounding, queries.norms[0], targets, opponents),
        )
        imposters[:, block] = opponents
        common = shared.rows[:, :n_targets]
        differs = (targets != common).any(axis=2)
        own_list = len(anchors) - 1 + np.cumsum(differs).reshape(differs.shape)
        list_of[:, block] = np.where(differs, own_list, np.arange(len(anchors)))
        return np.concatenate([common, targets[differs]])

    tasks, lists, n_lists = blocks(n, _ANCHORS_PER_TASK), [], 0
    with progress_bar("Finding pairs", n, "row", verbose) as bar:
        for block, found in zip(tasks, run(mine, tasks), strict=True):
            list_of[:, block] += n_lists
            lists.append(found)
            n_lists += len(found)
            bar.update(block.stop - block.start)
    return Pairs(active, np.concatenate(lists), list_of, imposters)


def fingerprint(*arrays: np.ndarray) -> str:
    digest = hashlib.sha256()
    for array in arrays:
        digest.update(f"{array.shape}".encode())
        digest.update(np.ascontiguousarray(array).data)
    return digest.hexdigest()


@dataclass(frozen=True)
class PairedRows:
    pairs: Pairs
    rows: Floats  # centred in float64, then cast to the working precision
    sampled_targets: NDArray[np.intp]  # 2 x pairs: anchors, and a target of each
    spread: Matrix  # each feature's mean squared difference over pairs
    _directions: dict[str, Matrix] = field(default_factory=dict)

    def inverse_curvature(self, n_parts: float, penalty: float) -> Matrix:
        """The diagonal preconditioner of a map whose loss weighs as much as `n_parts` parts."""
        curvature = _CURVATURE * n_parts * self.spread + 2 * penalty
        return np.divide(1, curvature, out=np.zeros_like(curvature), where=curvature > 0)

    def leading_map(self, rank: int, inverse_curvature: Matrix, median: float) -> Matrix:
        """The leading directions of the rows, scaled to that median squared target distance.

        In mixed units those would be a few large columns and nothing else, so the rows are preconditioned first.
        Otherwise they are not, as that would blow up faint directions, whose noise lingers in the fit.
        """
        varying = self.spread[self.spread > 0]
        mixed_units = len(varying) and varying.max() > _MIXED_UNITS * np.median(varying)
        weights = np.sqrt(inverse_curvature) if mixed_units else np.ones_like(self.spread)
        directions = self._leading_directions(rank, weights)
        leading = weights[:, None] * directions
        anchors, targets = (self.rows[rows] * weights for rows in self.sampled_targets)
        distances = (times(anchors - targets, directions) ** 2).sum(axis=1)
        distances = distances[distances > 0]  # duplicates say nothing about scale
        typical = np.median(distances) if len(distances) else (self.spread[:, None] * leading**2).sum()
        return leading * np.sqrt(median / typical) if typical > 0 else leading

    def _leading_directions(self, rank: int, weights: Matrix) -> Matrix:
        """Kept, since the fits of a grid mostly ask for the same ones."""
        key = fingerprint(np.array(rank), weights)
        if key not in self._directions:
            found, _ = exact_directions(self.rows * weights, np.zeros_like(weights), 1.0, rank)
            self._directions[key] = np.pad(found, [(0, 0), (0, rank - found.shape[1])])
        return self._directions[key]


@dataclass(frozen=True)
class SharedPairs:
    """What fits on the same rows share. It is filled by the first fit that needs an entry."""

    made_for: tuple[object, ...]
    by_rescaling: dict[bool, PairedRows]  # by whether the fit rescales the rows, which breaks some ties otherwise


def pair_rows(X: Matrix, pairs: Pairs, dtype: DTypeLike) -> PairedRows:
    rows = aligned_zeros(X.shape, dtype)
    # A constant column is centred on its own value, so that it becomes exactly 0.
    with np.errstate(over="ignore"):
        np.subtract(X, np.where(np.ptp(X, axis=0) > 0, X.mean(axis=0), X[0]), out=rows, casting="same_kind")
    overall = 2 * np.einsum("ij,ij->j", rows, rows, dtype=np.float64) / len(X)
    if not len(pairs.labels):
        return PairedRows(pairs, rows, np.empty((2, 0), np.intp), overall)

    # A fixed sample: it only steers the optimiser, and no fit should depend on a seed for that.
    generator = np.random.default_rng(0)
    bounds = (len(pairs.labels), len(X), pairs.target_lists.shape[1], pairs.imposters.shape[2])
    label, anchor, which_target, which_imposter = (generator.integers(n, size=_SAMPLED_PAIRS) for n in bounds)
    target = pairs.target_lists[pairs.target_list_of[label, anchor], which_target]
    spread = np.zeros(X.shape[1])
    for partner in (target, pairs.imposters[label, anchor, which_imposter]):
        differences = X[anchor] - X[partner]
        spread += np.einsum("ij,ij->j", differences, differences) / (2 * _SAMPLED_PAIRS)
    # The sample can miss a rare feature altogether.
    return PairedRows(pairs, rows, np.array([anchor, target]), np.maximum(spread, overall / 10))
