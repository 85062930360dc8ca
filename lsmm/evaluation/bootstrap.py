"""Metrics on resamples of the test rows, for the paired bootstrap.

A resample is a count for each row, so a built-in metric needs one ranking and then only weighted sums.
"""

from collections.abc import Iterable, Iterator

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from lsmm._support.arrays import Labels, Matrix, MatrixLike
from lsmm.evaluation.measures import ratio, row_values
from lsmm.evaluation.metrics import OVER_LABELS, MetricSpec, check_scored, find_metrics

RESAMPLES = 1000
_COUNTS_PER_BLOCK = 1 << 23
# Rows x resamples: how often each row was drawn. Single precision holds such counts and their sums exactly.
Draws = NDArray[np.float32]
Values = NDArray[np.float64]


def draw_resamples(n_rows: int, seed: int, resamples: int = RESAMPLES) -> Iterator[Draws]:
    """In blocks. They depend on the seed and the number of rows alone, which pairs the methods."""
    random, step = np.random.default_rng(seed), max(_COUNTS_PER_BLOCK // n_rows, 1)
    for start in range(0, resamples, step):
        block = np.empty((n_rows, min(step, resamples - start)), np.float32)
        for counts in block.T:
            counts[:] = np.bincount(random.integers(n_rows, size=n_rows), minlength=n_rows)
        yield block


def resampled_scores(
    Y: MatrixLike,
    scores: MatrixLike,
    predictions: MatrixLike,
    metrics: Iterable[MetricSpec],
    seed: int,
    resamples: int = RESAMPLES,
) -> dict[str, Values]:
    """Each metric's value on each resample. A user's own function is called once per resample."""
    wanted = find_metrics(metrics)
    truth, values, predicted = scored = check_scored(Y, scores, predictions)
    by_row = row_values(*scored, [each.name for each in wanted if each.built_in and each.name not in OVER_LABELS])
    yes, no = truth == 1, truth == 0
    predicted_known = (predicted == 1) & (yes | no)
    blocks: dict[str, list[Values]] = {metric.name: [] for metric in wanted}
    for draws in draw_resamples(len(truth), seed, resamples):
        for metric in wanted:
            if not metric.built_in:
                drawn = (np.repeat(np.arange(len(truth)), counts.astype(int)) for counts in draws.T)
                block = np.array([metric.function(truth[rows], values[rows], predicted[rows]) for rows in drawn])
            elif metric.name in by_row:
                defined = ~np.isnan(by_row[metric.name])
                block = ratio(np.where(defined, by_row[metric.name], 0) @ draws, defined @ draws)
            elif metric.name == "hamming_loss":
                block = ratio((yes != predicted_known).sum(axis=1) @ draws, (yes | no).sum(axis=1) @ draws)
            elif metric.name == "macro_auc":
                aucs = [_aucs(truth[:, label], values[:, label], draws) for label in range(truth.shape[1])]
                block = _mean_over_labels(np.array(aucs))
            else:
                block = _f1(yes.view(np.int8), predicted_known.view(np.int8), draws, pooled=metric.name == "micro_f1")
            blocks[metric.name].append(block)
    return {name: np.concatenate(parts) for name, parts in blocks.items()}


def _mean_over_labels(values: Matrix) -> Values:
    return ratio(np.nansum(values, axis=0), (~np.isnan(values)).sum(axis=0))


def _f1(Y: Labels, predictions: Labels, draws: Draws, pooled: bool) -> Values:
    found = (sparse.csr_array((Y & predictions).T) @ draws).astype(np.float64)
    sizes = (sparse.csr_array((Y + predictions).T) @ draws).astype(np.float64)
    return ratio(2 * found.sum(axis=0), sizes.sum(axis=0)) if pooled else _mean_over_labels(ratio(2 * found, sizes))


def _aucs(answers: Labels, scores: Values, draws: Draws) -> Values:
    """One label's AUC on each resample."""
    positive, negatives = answers == 1, np.flatnonzero(answers == 0)
    levels, level_of_positive = np.unique(scores[positive], return_inverse=True)
    # A negative row falls in group 2i if it lies just below level i of the positives' scores, and in 2i + 1 if on it.
    groups = np.searchsorted(levels, scores[negatives], "left") + np.searchsorted(levels, scores[negatives], "right")
    shape = (2 * len(levels) + 1, len(scores))
    in_group = sparse.csr_array((np.ones(len(groups), np.float32), (groups, negatives)), shape=shape) @ draws
    up_to_group = np.cumsum(in_group, axis=0, dtype=np.float64)
    beaten = up_to_group[1::2] - in_group[1::2] / 2
    of_positives = draws[positive].astype(np.float64)
    right = (beaten[level_of_positive] * of_positives).sum(axis=0)
    return ratio(right, of_positives.sum(axis=0) * up_to_group[-1])
