"""Paired tests over folds. They read long tables of dataset, method, fold, metric and value."""

from itertools import permutations
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy.special import stdtr

from lsmm.evaluation.metric_names import METRICS

SIGNIFICANCE = 0.05
TEST_COLUMNS = ["dataset", "metric", "method", "against", "difference", "p_value", "outcome"]


def paired_t_test(differences: NDArray[Any]) -> tuple[float, float]:
    """The mean and the two-sided p-value, over the folds where the difference is defined.

    With under two such folds p is NaN. Without variance it is 1 if the difference is 0, and otherwise 0.
    """
    differences = differences[~np.isnan(differences)]
    if len(differences) < 2:
        return float(differences[0]) if len(differences) else np.nan, np.nan
    mean, error = float(differences.mean()), differences.std(ddof=1) / np.sqrt(len(differences))
    if np.abs(differences).max() < 1e-12:  # rounding, not evidence
        return mean, 1.0
    return mean, float(2 * stdtr(len(differences) - 1, -abs(mean) / error)) if error else 0.0


def outcome(metric: str, difference: float, p_value: float) -> str:
    if np.isnan(p_value):
        return "undefined"
    if p_value >= SIGNIFICANCE:
        return "tie"
    return "win" if (difference > 0) == METRICS[metric].higher_is_better else "loss"


def pairwise_tests(scores: pd.DataFrame) -> pd.DataFrame:
    """Every method against every other, for each data set and metric."""
    rows = []
    for (dataset, metric), cell in scores.groupby(["dataset", "metric"], sort=False):
        by_fold = cell.pivot(index="fold", columns="method", values="value")
        values = {method: by_fold[method].to_numpy() for method in cell["method"].unique()}
        for method, against in permutations(values, 2):
            difference, p_value = paired_t_test(values[method] - values[against])
            rows.append((dataset, metric, method, against, difference, p_value, outcome(metric, difference, p_value)))
    return pd.DataFrame(rows, columns=TEST_COLUMNS)


def win_tie_loss(tests: pd.DataFrame) -> pd.DataFrame:
    """For each pair of methods, the counts over data sets and metrics."""
    counts = tests[["method", "against"]].assign(
        **{name: (tests["outcome"] == name).astype(int) for name in ("win", "tie", "loss", "undefined")}
    )
    return counts.groupby(["method", "against"], sort=False).sum().reset_index()


def summarize(scores: pd.DataFrame) -> pd.DataFrame:
    """Mean and sample deviation over the folds where a metric is defined, and their number."""
    cells = scores.groupby(["dataset", "method", "metric"], sort=False)["value"]
    return cells.agg(mean="mean", std="std", folds="count").reset_index()
