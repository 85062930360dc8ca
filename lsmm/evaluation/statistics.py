"""Paired tests within a data set. They read long tables of dataset, method, fold, metric and value."""

from collections.abc import Mapping

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy.special import ndtr, stdtr

from lsmm.evaluation.metric_names import METRICS, Metric

Values = NDArray[np.float64]
SIGNIFICANCE = 0.05
ROUNDING = 1e-12  # scores this close are equal
OUTCOMES = ["win", "tie", "loss", "undefined"]
TEST_COLUMNS = [
    *("dataset", "metric", "method", "against", "difference", "p_value", "outcome"),
    *("corrected_p_value", "holm_p_value", "corrected_outcome"),
]


def paired_t_tests(differences: Values, overlap: float = 0.0) -> tuple[Values, Values]:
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


def bootstrap_tests(observed: Values, resampled: Values) -> Values:
    """Two-sided p-values of differences, from their deviation over the resamples on the last axis.

    The difference over that deviation is referred to the normal distribution. A count of resamples would give no
    p below 1 / resamples, which Holm's adjustment could then never call significant among many methods.
    """
    count = np.sum(~np.isnan(resampled), axis=-1)
    with np.errstate(divide="ignore", invalid="ignore"):
        centred = resampled - (np.nansum(resampled, axis=-1) / count)[..., None]
        p_values = 2 * ndtr(-np.abs(observed) / np.sqrt(np.nansum(centred**2, axis=-1) / (count - 1)))
    return np.where(count < 2, np.nan, np.where(np.abs(observed) < ROUNDING, 1.0, p_values))


def holm(p_values: Values) -> Values:
    """Holm's adjusted p-values, each row a family. NaN stays NaN and is no member."""
    order = np.argsort(p_values, axis=-1)  # NaN sorts last
    remaining = np.sum(~np.isnan(p_values), axis=-1, keepdims=True) - np.arange(p_values.shape[-1])
    stepped = np.maximum.accumulate(np.take_along_axis(p_values, order, axis=-1) * remaining, axis=-1)
    return np.take_along_axis(np.minimum(stepped, 1.0), np.argsort(order, axis=-1), axis=-1)


def outcome(metric: str, difference: float, p_value: float, metrics: Mapping[str, Metric] = METRICS) -> str:
    if np.isnan(p_value):
        return "undefined"
    if p_value >= SIGNIFICANCE:
        return "tie"
    return "win" if (difference > 0) == metrics[metric].higher_is_better else "loss"


def _differences(values: pd.DataFrame, methods: list[str]) -> Values:
    """Method x against x column, from methods x columns. A method is not compared with itself."""
    ordered = values.reindex(methods).to_numpy(dtype=float)
    differences = ordered[:, None] - ordered[None]
    differences[np.diag_indices(len(methods))] = np.nan
    return differences


def pairwise_tests(
    scores: pd.DataFrame,
    metrics: Mapping[str, Metric] = METRICS,
    repeats: int = 1,
    resamples: pd.DataFrame | None = None,
    plain: bool = False,
) -> pd.DataFrame:
    """Every method against every other, for each data set and metric: each pair alone, and by the stricter test.

    A pair alone gets the corrected t-test, and the stricter test adds Holm's adjustment. With `plain`, a pair alone
    gets the uncorrected test that papers use, except under repeats, which add folds but no data. Both tests are the
    bootstrap if there are `resamples`, a table of dataset, method, resample and each metric. Holm's family is one
    method against all others in one case.
    """
    rows = []
    for (dataset, metric), cell in scores.groupby(["dataset", "metric"], sort=False):
        methods = list(cell["method"].unique())
        differences = _differences(cell.pivot(index="method", columns="fold", values="value"), methods)
        folds = differences.shape[-1] // repeats
        mean, corrected = paired_t_tests(differences, overlap=1 / max(folds - 1, 1))
        alone = paired_t_tests(differences)[1] if plain and repeats == 1 else corrected
        if resamples is not None and metric in resamples:
            drawn = resamples[resamples["dataset"] == dataset].pivot(index="method", columns="resample", values=metric)
            alone = corrected = bootstrap_tests(mean, _differences(drawn, methods))
        adjusted = holm(corrected)
        for at in zip(*np.nonzero(~np.eye(len(methods), dtype=bool)), strict=True):
            pair = (dataset, metric, methods[at[0]], methods[at[1]], mean[at])
            verdict, strict_verdict = (outcome(metric, mean[at], p[at], metrics) for p in (alone, adjusted))
            rows.append((*pair, alone[at], verdict, corrected[at], adjusted[at], strict_verdict))
    return pd.DataFrame(rows, columns=TEST_COLUMNS)


def win_tie_loss(tests: pd.DataFrame, column: str = "outcome") -> pd.DataFrame:
    """For each pair of methods, the counts of `column` (or "corrected_outcome") over data sets and metrics."""
    counts = tests[["method", "against"]].assign(**{name: (tests[column] == name).astype(int) for name in OUTCOMES})
    return counts.groupby(["method", "against"], sort=False).sum().reset_index()


def summarize(scores: pd.DataFrame) -> pd.DataFrame:
    """Mean and sample deviation over the folds where a metric is defined, and their number."""
    cells = scores.groupby(["dataset", "method", "metric"], sort=False)["value"]
    return cells.agg(mean="mean", std="std", folds="count").reset_index()
