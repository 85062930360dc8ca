"""Comparing methods across data sets by their ranks: Friedman's test and Nemenyi's critical difference."""

import numpy as np
import pandas as pd
from scipy.special import chdtrc

from lsmm.evaluation.metric_names import METRICS
from lsmm.evaluation.statistics import SIGNIFICANCE

FEWEST = 3  # data sets and methods, below which the chi-squared approximation is useless
FRIEDMAN_COLUMNS = ["metric", "method", "mean_rank", "datasets", "statistic", "p_value", "critical_difference"]


def complete_means(summary: pd.DataFrame, metric: str) -> pd.DataFrame:
    """Mean scores, data sets x methods, without the methods that have none and the data sets that then lack one."""
    means = summary[summary["metric"] == metric].pivot(index="dataset", columns="method", values="mean")
    return means.reindex(columns=summary["method"].unique()).dropna(axis=1, how="all").dropna()


def ranks(means: pd.DataFrame, metric: str) -> pd.DataFrame:
    """Rank 1 is a data set's best method. Scores equal up to rounding share the mean of their ranks."""
    return means.round(12).rank(axis=1, ascending=not METRICS[metric].higher_is_better)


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


def friedman_tests(summary: pd.DataFrame) -> pd.DataFrame:
    """A row for each metric and method, from `summarize`. A metric with too few data sets or methods has none."""
    rows = []
    for metric in summary["metric"].unique():
        ranked = ranks(complete_means(summary, metric), metric)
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
