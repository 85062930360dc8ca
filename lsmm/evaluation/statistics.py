"""Paired tests within a data set, and the tests by ranks across data sets that Demšar (2006) recommends.

They read long tables of dataset, method, fold, metric and value.
"""

from collections.abc import Mapping

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy.special import chdtrc, ndtr, ndtri, stdtr

from lsmm.evaluation.metric_names import METRICS, Metric

Values = NDArray[np.float64]
SIGNIFICANCE = 0.05
ROUNDING = 1e-12  # scores this close are equal
OUTCOMES = ["win", "tie", "loss", "undefined"]
TEST_COLUMNS = [
    *("dataset", "metric", "method", "against", "difference", "p_value", "outcome"),
    *("corrected_p_value", "holm_p_value", "corrected_outcome"),
]
FEWEST = 3  # data sets and methods, below which the chi-squared approximation is useless
FRIEDMAN_COLUMNS = ["metric", "method", "mean_rank", "datasets", "statistic", "p_value", "critical_difference"]
WILCOXON_COLUMNS = ["metric", "method", "against", "datasets", "difference", "p_value", "holm_p_value"]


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


def complete_means(summary: pd.DataFrame, metric: str) -> pd.DataFrame:
    """Mean scores, data sets x methods, without the methods that have none and the data sets that then lack one."""
    means = summary[summary["metric"] == metric].pivot(index="dataset", columns="method", values="mean")
    return means.reindex(columns=summary["method"].unique()).dropna(axis=1, how="all").dropna()


def ranks(means: pd.DataFrame, metric: Metric) -> pd.DataFrame:
    """Rank 1 is a data set's best method. Scores equal up to rounding share the mean of their ranks."""
    return means.round(12).rank(axis=1, ascending=not metric.higher_is_better)


def friedman(ranked: pd.DataFrame) -> tuple[float, float]:
    """The statistic, corrected for ties, and its chi-squared p-value. If all ranks tie they are 0 and 1."""
    methods = ranked.shape[1]
    centred = ranked.to_numpy() - (methods + 1) / 2
    spread = np.sum(centred**2)
    statistic = float((methods - 1) * np.sum(centred.sum(axis=0) ** 2) / spread) if spread else 0.0
    return statistic, float(chdtrc(methods - 1, statistic))


def critical_difference(methods: int, datasets: int) -> float:
    """The least difference in mean rank that Nemenyi's test calls significant."""
    from scipy.stats import studentized_range  # slow to import, and small studies never need it

    quantile = studentized_range.ppf(1 - SIGNIFICANCE, methods, np.inf)
    return float(quantile * np.sqrt(methods * (methods + 1) / (12 * datasets)))


def control_difference(methods: int, datasets: int) -> float:
    """The least difference from one control's mean rank that the Bonferroni-Dunn test calls significant."""
    quantile = ndtri(1 - SIGNIFICANCE / (2 * (methods - 1)))
    return float(quantile * np.sqrt(methods * (methods + 1) / (6 * datasets)))


def wilcoxon(differences: pd.Series) -> float:
    """The two-sided p-value of Wilcoxon's signed-rank test, exact also with tied ranks. Zeros are left out."""
    defined = differences.dropna().round(12)
    nonzero = defined[defined != 0]
    doubled_ranks = (2 * nonzero.abs().rank()).astype(int)  # whole numbers, even where ties share a rank
    chances = np.zeros(doubled_ranks.sum() + 1)  # of each sum of the positive ranks, if each sign is a coin's toss
    chances[0] = 1
    for rank in doubled_ranks:
        chances = (chances + np.roll(chances, rank)) / 2
    smaller_sum = min(doubled_ranks[nonzero > 0].sum(), doubled_ranks[nonzero < 0].sum())
    return min(1.0, 2 * float(chances[: smaller_sum + 1].sum())) if len(defined) > 1 else float("nan")


def wilcoxon_tests(summary: pd.DataFrame, control: str) -> pd.DataFrame:
    """The control against each other method across data sets, from `summarize`. Each metric is a family for Holm."""
    rows = []
    for metric, cells in summary.groupby("metric", sort=False):
        means = cells.pivot(index="dataset", columns="method", values="mean")
        gaps = {name: means[control] - means[name] for name in cells["method"].unique() if name != control}
        p_values = np.array([wilcoxon(gap) for gap in gaps.values()])
        for (against, gap), p_value, adjusted in zip(gaps.items(), p_values, holm(p_values), strict=True):
            rows.append((metric, control, against, gap.count(), gap.mean(), p_value, adjusted))
    return pd.DataFrame(rows, columns=WILCOXON_COLUMNS)


def friedman_tests(summary: pd.DataFrame, metrics: Mapping[str, Metric] = METRICS) -> pd.DataFrame:
    """A row for each metric and method, from `summarize`. A metric with too few data sets or methods has none."""
    rows = []
    for metric in summary["metric"].unique():
        ranked = ranks(complete_means(summary, metric), metrics[metric])
        datasets, methods = ranked.shape
        if min(datasets, methods) >= FEWEST:
            test = (datasets, *friedman(ranked), critical_difference(methods, datasets))
            rows += [(metric, method, rank, *test) for method, rank in ranked.mean().items()]
    return pd.DataFrame(rows, columns=FRIEDMAN_COLUMNS)


def indistinct_groups(sorted_ranks: list[float], difference: float) -> list[tuple[int, int]]:
    """First and last index of each longest run of two or more ranks that span less than `difference`."""
    groups: list[tuple[int, int]] = []
    for first, rank in enumerate(sorted_ranks):
        last = int(np.searchsorted(sorted_ranks, rank + difference)) - 1
        if last > first and (not groups or last > groups[-1][1]):
            groups.append((first, last))
    return groups
