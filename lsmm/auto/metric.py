"""The learned part of AutoLSMM's distance, and the test of whether it pays."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import DTypeLike

from lsmm._support.arrays import Indices, Labels, Matrix
from lsmm.auto.selection import Choice
from lsmm.auto.split_rows import SplitRows
from lsmm.classifiers.ridge import heavy_tailed_kernel, solve_ridge
from lsmm.learners.lsmm import LSMM
from lsmm.preparation.rows import Array, Rows
from lsmm.preparation.unit_length import unit_rows

# The learned distance fits the training rows better than new ones, which a stronger ridge offsets.
RIDGE_FACTOR = 1.5
_SHARE = 0.3
# These bound LSMM's cost. The plain part of the distance still holds every feature.
_MOST_ROWS, _MOST_FEATURES, _MOST_LABELS = 8000, 512, 32
# The length of a row on which LSMM's margins and these penalties were set.
_LENGTH = 3
_ROWS_FOR_TEST, _LEAST_GAIN, _STANDARD_ERRORS = 1500, 0.01, 2


@dataclass(frozen=True)
class Metric:
    columns: Indices
    map: Array  # columns x dimensions
    unit_length: bool
    share: float  # of the joined squared distance


def _largest(values: Array, count: int) -> Indices:
    return np.sort(np.argsort(-values, kind="stable")[:count])


def learn_metric(rows: Rows, Y: Labels, unit_length: bool) -> Metric:
    """Fit LSMM-SE on the most balanced labels and the features that vary most with the labels.

    The local maps take up what only one label needs. They are dropped, which leaves one distance for all labels.
    """
    rows, Y = rows[:_MOST_ROWS], Y[:_MOST_ROWS]
    covariances = rows.transposed_times((Y - Y.mean(axis=0)).astype(np.float32))
    columns = _largest(np.square(covariances).sum(axis=1), _MOST_FEATURES)
    features = rows.columns(columns).astype(np.float64)
    learner = LSMM(lambda1=40, lambda2=0.04, n_targets=10, n_imposters=10, max_iter=10, n_jobs=1, verbose=False)
    learner.fit(features * (_LENGTH / _typical_length(features)), Y[:, _largest(Y.var(axis=0), _MOST_LABELS)])
    return Metric(columns, learner.global_map_ / _typical_length(features @ learner.global_map_), unit_length, _SHARE)


def _typical_length(rows: Matrix) -> float:
    return float(np.sqrt(rows.var(axis=0).sum())) or 1.0


def embed(rows: Rows, metric: Metric, dtype: DTypeLike) -> SplitRows:
    embedded = rows.columns(metric.columns) @ metric.map.astype(np.float64)
    return SplitRows.of(Rows(unit_rows(embedded) if metric.unit_length else embedded), dtype)


def joined_distances(plain: Array, learned: Array, share: float) -> Array:
    """A mix of the two squared distances, in the place of `learned`."""
    learned -= plain
    learned *= share
    learned += plain
    return learned


def pays(metric: Metric, rows: Rows, Y: Labels, seen: Indices, new: Indices, choice: Choice) -> bool:
    """Whether kernel ridge scores rows that are `new` to the metric clearly better with it than without."""
    new = new[:_ROWS_FOR_TEST]
    sample = np.concatenate([seen[:_ROWS_FOR_TEST], new])
    split, embedded = SplitRows.of(rows[sample], np.float32), embed(rows[sample], metric, np.float32)
    plain, targets = split.distances_from(split), Y[sample] - Y.mean(axis=0)
    joined = joined_distances(plain, embedded.distances_from(embedded), metric.share)

    def errors(distances: Array, ridge: float) -> Matrix:
        solution = solve_ridge(heavy_tailed_kernel(distances, choice.sharpness), targets, ridge, len(new))
        return np.square(solution.left_out - targets[-len(new) :]).sum(axis=1)

    without = errors(plain, choice.ridge)
    gains = without - errors(joined, RIDGE_FACTOR * choice.ridge)
    return bool(gains.mean() > max(_LEAST_GAIN * without.mean(), _STANDARD_ERRORS * gains.std() / np.sqrt(len(new))))
