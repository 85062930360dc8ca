"""Comparing methods across data sets by their ranks: the tests that Demšar (2006) recommends."""

from collections.abc import Mapping

import numpy as np
import pandas as pd
from scipy.special import chdtrc, ndtri

from lsmm.evaluation.metric_names import METRICS, Metric
from lsmm.evaluation.statistics import SIGNIFICANCE, holm

FEWEST = 3  # data sets and methods, below which the chi-squared approximation is useless
FRIEDMAN_COLUMNS = ["metric", "method", "mean_rank", "datasets", "statistic", "p_value", "critical_difference"]
WILCOXON_COLUMNS = ["metric", "method", "against", "datasets", "difference", "p_value", "holm_p_value"]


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
