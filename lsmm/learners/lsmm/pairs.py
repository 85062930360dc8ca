"""LSMM's side information: for each label and row, its nearest rows that agree and that disagree."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from lsmm._support.arrays import Labels, Matrix
from lsmm._support.progress import progress_bar
from lsmm._support.threads import TaskMap, blocks
from lsmm.compiled.selection import search_by_class
from lsmm.neighbors.index import Index, Neighbors

_ANCHORS_PER_TASK = 72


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
