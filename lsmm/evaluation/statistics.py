"""Paired tests over folds. They read long tables of dataset, method, fold, metric and value."""

from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy.special import stdtr

from lsmm.evaluation.metric_names import METRICS

SIGNIFICANCE = 0.05
ROUNDING = 1e-12  # scores this close are equal
OUTCOMES = ["win", "tie", "loss", "undefined"]
TEST_COLUMNS = [
    *("dataset", "metric", "method", "against", "difference", "p_value", "outcome"),
    *("corrected_p_value", "holm_p_value", "corrected_outcome"),
]


def paired_t_tests(differences: NDArray[Any], overlap: float = 0.0) -> tuple[NDArray[Any], NDArray[Any]]:
    """Means and two-sided p-values along the last axis, over the folds where the difference is defined.

    With under two such folds p is NaN. Without variance it is 1 if the difference is 0, and otherwise 0.
    `overlap`, test rows over training rows, gives Nadeau and Bengio's correction: the mean's variance is
    s^2 (1 / folds + overlap).
    """
    folds = np.sum(~np.isnan(differences), axis=-1)
    with np.errstate(divide="ignore", invalid="ignore"):
        mean = np.nansum(differences, axis=-1) / folds
        variance = np.nansum((differences - mean[..., None]) ** 2, axis=-1) / (folds - 1)
        p_values = 2 * stdtr(folds - 1, -np.abs(mean) / np.sqrt(variance * (1 / folds + overlap)))
    differs = np.any(np.abs(differences) >= ROUNDING, axis=-1)
    return mean, np.where(folds < 2, np.nan, np.where(differs, p_values, 1.0))


def paired_t_test(differences: NDArray[Any]) -> tuple[float, float]:
    """The mean and the p-value of one pair of methods."""
    mean, p_value = paired_t_tests(differences)
    return float(mean), float(p_value)


def holm(p_values: NDArray[Any]) -> NDArray[Any]:
    """Holm's adjusted p-values, each row a family. NaN stays NaN and is no member."""
    order = np.argsort(p_values, axis=-1)  # NaN sorts last
    remaining = np.sum(~np.isnan(p_values), axis=-1, keepdims=True) - np.arange(p_values.shape[-1])
    stepped = np.maximum.accumulate(np.take_along_axis(p_values, order, axis=-1) * remaining, axis=-1)
    return np.take_along_axis(np.minimum(stepped, 1.0), np.argsort(order, axis=-1), axis=-1)


def outcome(metric: str, difference: float, p_value: float) -> str:
    if np.isnan(p_value):
        return "undefined"
    if p_value >= SIGNIFICANCE:
        return "tie"
    return "win" if (difference > 0) == METRICS[metric].higher_is_better else "loss"


def pairwise_tests(scores: pd.DataFrame) -> pd.DataFrame:
    """Every method against every other, for each data set and metric: the plain test, and the corrected one.

    A family for Holm's adjustment is one method against all the others on one data set and metric.
    """
    rows = []
    for (dataset, metric), cell in scores.groupby(["dataset", "metric"], sort=False):
        methods = list(cell["method"].unique())
        values = cell.pivot(index="method", columns="fold", values="value").loc[methods].to_numpy(dtype=float)
        differences = values[:, None] - values[None]  # method x against x fold
        np.einsum("iif->if", differences)[:] = np.nan
        mean, plain = paired_t_tests(differences)
        _, corrected = paired_t_tests(differences, overlap=1 / max(values.shape[1] - 1, 1))
        adjusted = holm(corrected)
        for at in zip(*np.nonzero(~np.eye(len(methods), dtype=bool)), strict=True):
            pair = (dataset, metric, methods[at[0]], methods[at[1]], mean[at])
            verdicts = outcome(metric, mean[at], plain[at]), outcome(metric, mean[at], adjusted[at])
            rows.append((*pair, plain[at], verdicts[0], corrected[at], adjusted[at], verdicts[1]))
    return pd.DataFrame(rows, columns=TEST_COLUMNS)


def win_tie_loss(tests: pd.DataFrame, column: str = "outcome") -> pd.DataFrame:
    """For each pair of methods, the counts of `column` (or "corrected_outcome") over data sets and metrics."""
    counts = tests[["method", "against"]].assign(**{name: (tests[column] == name).astype(int) for name in OUTCOMES})
    return counts.groupby(["method", "against"], sort=False).sum().reset_index()


def summarize(scores: pd.DataFrame) -> pd.DataFrame:
    """Mean and sample deviation over the folds where a metric is defined, and their number."""
    cells = scores.groupby(["dataset", "method", "metric"], sort=False)["value"]
    return cells.agg(mean="mean", std="std", folds="count").reset_index()
