"""The learned part of AutoLSMM's distance: the global map of a short LSMM fit."""

from typing import Any

import numpy as np

from lsmm.learners.lsmm import LSMM
from lsmm.preparation.rows import Array, Rows, squared_distances
from lsmm.preparation.unit_length import unit_rows

Metric = dict[str, Any]

# These bound LSMM's cost. The plain part of the distance still holds every feature.
_MOST_ROWS, _MOST_FEATURES, _MOST_LABELS = 8000, 512, 32
# The length of a row on which LSMM's margins and these penalties were set.
_LENGTH = 3


def _largest(values: Array, count: int) -> Array:
    return np.sort(np.argsort(-values, kind="stable")[:count])


def learn_metric(rows: Rows, Y: Array, unit_length: bool) -> Metric:
    """Fit LSMM-SE on the most balanced labels and the features that vary most with the labels.

    The local maps take up what only one label needs. They are dropped, which leaves one distance for all labels.
    """
    rows, Y = rows[:_MOST_ROWS], Y[:_MOST_ROWS]
    covariances = rows.transposed_times((Y - Y.mean(axis=0)).astype(np.float32))
    columns = _largest(np.square(covariances).sum(axis=1), _MOST_FEATURES)
    features = rows.columns(columns).astype(np.float64)
    learner = LSMM(lambda1=40, lambda2=0.04, n_targets=10, n_imposters=10, max_iter=10, n_jobs=1, verbose=False)
    learner.fit(features * (_LENGTH / _typical_length(features)), Y[:, _largest(Y.var(axis=0), _MOST_LABELS)])
    matrix = learner.global_map_ / _typical_length(features @ learner.global_map_)
    return {"columns": columns, "map": matrix, "unit_length": unit_length}


def _typical_length(rows: Array) -> float:
    return float(np.sqrt(rows.var(axis=0).sum())) or 1.0


def embed(rows: Rows, metric: Metric) -> Rows:
    embedded = rows.columns(metric["columns"]) @ metric["map"]
    return Rows(unit_rows(embedded) if metric["unit_length"] else embedded).astype(rows.values.dtype)


def joined_distances(plain: Array, queries: Rows, rows: Rows, learned_share: float) -> Array:
    """A mix of the `plain` squared distances and those between the embedded queries and rows."""
    joined = squared_distances(queries, rows)
    joined -= plain
    joined *= learned_share
    joined += plain
    return joined
