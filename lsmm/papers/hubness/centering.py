"""Centring on the multi-label data sets: two studies on the same folds, without and with UnitCentering."""

from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import FixedLocator

from lsmm.errors import InputError
from lsmm.evaluation.metric_names import METRICS
from lsmm.evaluation.statistics import SIGNIFICANCE, outcome, paired_t_tests
from lsmm.registry import find_method
from lsmm.reporting.canvas import COLORS, GREY, literal, panels, save
from lsmm.reporting.page import Block, Picture, Section
from lsmm.reporting.table import Band, Cell, Row, Table, number
from lsmm.study.results import open_table, read_design

KEYS = ["dataset", "method", "metric"]
SKEWNESS = "skewness"
_MARKS = {"win": (" ●", "good"), "loss": (" ○", "bad")}
_TEST = f"the t-test corrected for overlapping training folds, at the {SIGNIFICANCE:g} level"
_LEGEND = (
    "Each cell gives the mean over the folds without centring → with centring. ● (○) marks where centring is "
    f"significantly better (worse), by {_TEST}, with no adjustment for the number of tests."
)
_HEADLINE = "average_precision"


class Change(NamedTuple):
    """A row of the comparison. `difference` is centred - plain, and `outcome` is centring's win, tie or loss."""

    dataset: str
    method: str
    metric: str
    folds: int
    plain: float
    centered: float
    difference: float
    p_value: float
    outcome: str


def compare_studies(plain: Path, centered: Path) -> pd.DataFrame:
    """For each data set, method and metric (the paper's six, and skewness): both means, and the corrected t-test."""
    values = {"plain": _values(plain), "centered": _values(centered)}
    if set(values["plain"].index) != set(values["centered"].index):
        raise InputError(f"{plain} and {centered} differ in data sets, methods or folds. Run both with one config.")
    paired = values["plain"].to_frame("plain").assign(centered=values["centered"])
    records, overlap = [], 1 / max(read_design(plain).folds - 1, 1)
    for (dataset, method, metric), folds in paired.groupby(KEYS, sort=False):
        folds = folds.dropna()
        difference, p_value = map(float, paired_t_tests((folds["centered"] - folds["plain"]).to_numpy(), overlap))
        if metric == SKEWNESS and p_value < SIGNIFICANCE:
            result = "win" if difference < 0 else "loss"
        else:
            result = outcome(metric, difference, p_value)
        before, after = folds.mean()
        records.append(Change(dataset, method, metric, len(folds), before, after, difference, p_value, result))
    return pd.DataFrame(records)


def _values(folder: Path) -> pd.Series:
    scores = open_table(folder, "scores")
    scores = scores[scores["metric"].isin(METRICS)]
    fits = open_table(folder, "fits").dropna(subset=[SKEWNESS])
    skewness = fits.assign(metric=SKEWNESS, value=fits[SKEWNESS])
    both = [table[[*KEYS, "fold", "value"]] for table in (scores, skewness)]
    return pd.concat(both).set_index([*KEYS, "fold"])["value"].astype(float)


def multilabel_section(comparison: pd.DataFrame, figures: Path) -> Section:
    scores = comparison[comparison["metric"] != SKEWNESS]
    blocks: list[Block] = [
        "Two studies share their folds and each searches its own settings. In the second, the prepared features "
        "(after PCA, where there is one) are centred on the training rows' mean and scaled to one length. The "
        "skewness is that of the training rows' k-occurrence. Under a learned metric it is averaged over the labels.",
        _summary(comparison),
        Picture(
            save(_changes(comparison), figures, "centering"),
            "Means over the folds without and with centring. Skewness is on a scale that is logarithmic above 1.",
        ),
        _outcomes(scores),
        _all_metrics(scores, comparison),
    ]
    return Section("Centring on multi-label data", blocks)


def _cell(result: Change) -> Cell:
    digits = 2 if result.metric == SKEWNESS else 3
    mark, tone = _MARKS.get(result.outcome, ("", ""))
    return Cell(f"{number(result.plain, digits)} → {number(result.centered, digits)}{mark}", tone=tone)


def _column_title(method: str, metric: str) -> str:
    return f"Skewness, {find_method(method)[0].name}" if metric == SKEWNESS else method


def _headlines(comparison: pd.DataFrame) -> pd.DataFrame:
    return pd.concat(comparison[comparison["metric"] == metric] for metric in (SKEWNESS, _HEADLINE))


def _summary(comparison: pd.DataFrame) -> Table:
    shown = _headlines(comparison)
    columns = list(dict.fromkeys(zip(shown["method"], shown["metric"], strict=True)))
    cells = {(each.dataset, each.method, each.metric): _cell(each) for each in shown.itertuples()}
    return Table(
        "centering_summary",
        f"The skewness under each distance, where lower is better, and each method's average precision. {_LEGEND}",
        ["Data set", *(_column_title(*column) for column in columns)],
        [[name, *(cells[name, *column] for column in columns)] for name in shown["dataset"].unique()],
        data=shown,
    )


def _outcomes(scores: pd.DataFrame) -> Table:
    def tally(results: pd.DataFrame) -> str:
        return " / ".join(str((results["outcome"] == name).sum()) for name in ("win", "tie", "loss"))

    rows = [
        [str(method), *(tally(results[results["metric"] == metric]) for metric in METRICS), tally(results)]
        for method, results in scores.groupby("method", sort=False)
    ]
    return Table(
        "centering_outcomes",
        f"The number of data sets on which centring wins / ties / loses, by {_TEST}.",
        ["Method", *(metric.title for metric in METRICS.values()), "All"],
        rows,
    )


def _all_metrics(scores: pd.DataFrame, comparison: pd.DataFrame) -> Table:
    rows: list[Row] = []
    for dataset, of_dataset in scores.groupby("dataset", sort=False):
        rows.append(Band(str(dataset)))
        for method, results in of_dataset.groupby("method", sort=False):
            cells = {each.metric: _cell(each) for each in results.itertuples()}
            rows.append([str(method), *(cells[metric] for metric in METRICS)])
    header = ["Method", *(metric.heading for metric in METRICS.values())]
    return Table("centering_metrics", f"The six metrics. {_LEGEND}", header, rows, data=comparison)


def _changes(comparison: pd.DataFrame) -> Figure:
    groups = _headlines(comparison).groupby(["method", "metric"], sort=False)
    names = list(comparison["dataset"].unique())
    figure, axes = panels(groups.ngroups, columns=2, size=(4.2, 0.95 + 0.2 * len(names)))
    first_of_metric: dict[str, Axes] = {}
    for panel, ((method, metric), results) in zip(axes, groups, strict=True):
        panel.sharex(first_of_metric.setdefault(metric, panel))
        places = np.array([names.index(name) for name in results["dataset"]])
        panel.hlines(places, results["plain"], results["centered"], color=GREY, linewidth=1, zorder=1)
        panel.plot(results["plain"], places, "o", color=COLORS[0], label="Without centring", clip_on=False)
        panel.plot(results["centered"], places, "s", color=COLORS[1], label="With centring", clip_on=False)
        panel.set_yticks(range(len(names)), map(literal, names))
        panel.set(ylim=(len(names) - 0.5, -0.5), title=literal(_column_title(method, metric)))
        panel.grid(axis="x")
        if metric == SKEWNESS:
            panel.set_xscale("symlog", linthresh=1, linscale=0.5)
            panel.xaxis.set_major_locator(FixedLocator([-1, 0, 1, 2, 5, 10, 20, 50, 100]))
            panel.xaxis.set_major_formatter("{x:g}")
        panel.set_xlabel("Skewness" if metric == SKEWNESS else METRICS[metric].heading)
    figure.legend(*axes[0].get_legend_handles_labels(), loc="outside upper center", ncols=2)
    return figure
