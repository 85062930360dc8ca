"""This package's own methods against the best published cells, and against general-purpose classifiers."""

import pandas as pd

from lsmm.evaluation.metric_names import METRICS
from lsmm.registry import ENTRIES
from lsmm.reporting.protocol import WIN_AND_LOSS_MARKS
from lsmm.reporting.score_tables import MARKS, overall_means
from lsmm.reporting.study import MAIN_METRIC, Study
from lsmm.reporting.table import Band, Cell, Row, Table, number, ranked

AUTO = "AutoLSMM"


def _on_raw_features(study: Study) -> list[str]:
    return [method for method, entry in study.entry.items() if ENTRIES[entry].raw_features]


def best_published(study: Study) -> pd.Series:
    """The best published mean of any method, by data set and metric."""
    means = study.published.groupby(["dataset", "metric"])["mean"]
    highest, lowest = means.max(), means.min()
    return highest.where([METRICS[metric].higher_is_better for _, metric in highest.index], lowest)


def _beside_best_published(study: Study, method: str) -> pd.DataFrame:
    """By data set and metric: the method's mean to three decimals, the best one, and whether it is reached."""
    ours = study.summary[study.summary["method"] == method].set_index(["dataset", "metric"])["mean"].round(3)
    cells = pd.DataFrame({"ours": ours, "best": best_published(study)}).dropna()
    signs = [1 if METRICS[metric].higher_is_better else -1 for _, metric in cells.index]
    return cells.assign(reached=(cells["ours"] - cells["best"]) * signs >= 0)


def _published_metrics(study: Study) -> list[str]:
    return [metric for metric in METRICS if metric in set(study.published["metric"])]


def best_published_table(study: Study) -> Table:
    cells = _beside_best_published(study, AUTO)
    rows: list[Row] = []
    for metric in _published_metrics(study):
        part = cells.xs(metric, level="metric").loc[study.dataset_names]
        ours = [Cell(number(cell.ours), bold=cell.reached) for cell in part.itertuples()]
        source = "of BR-KNN with LSMM" if metric == MAIN_METRIC else "of any method"
        published = [f"Best published, {source}", *map(number, part["best"])]
        rows += [Band(METRICS[metric].heading), [AUTO, *ours], published]
    caption = (
        f"{AUTO} beside the best figure that the paper prints for each cell, in bold where it is at least as good."
    )
    return Table("best_published", caption, ["", *study.dataset_names], rows)


def cells_reached_table(study: Study) -> Table:
    metrics, rows = _published_metrics(study), []
    for method in _on_raw_features(study):
        reached = _beside_best_published(study, method)["reached"]
        by_metric = reached.groupby(level="metric").sum()
        rows.append([method, *(str(by_metric[metric]) for metric in metrics), f"{reached.sum()} of {len(reached)}"])
    caption = "On how many data sets each method is at least as good as the best figure that the paper prints."
    return Table("cells_reached", caption, ["Method", *(METRICS[name].title for name in metrics), "All cells"], rows)


def peer_means_table(study: Study) -> Table:
    means = overall_means(study).loc[_on_raw_features(study)]
    columns = [
        ranked([number(mean, 4) for mean in means[metric]], list(means[metric]), METRICS[metric].higher_is_better, 4)
        for metric in METRICS
    ]
    rows = [[method, *cells] for method, *cells in zip(means.index, *columns, strict=True)]
    caption = f"The methods that take the raw features, as means over the data sets. {MARKS}."
    return Table("peer_means", caption, ["Method", *(metric.heading for metric in METRICS.values())], rows)


def peer_tests_table(study: Study) -> Table:
    means = study.summary[study.summary["metric"] == MAIN_METRIC].set_index(["method", "dataset"])["mean"]
    tests = study.outcomes([AUTO], _on_raw_features(study))
    outcomes = tests[tests["metric"] == MAIN_METRIC].set_index(["against", "dataset"])["outcome"]

    def marked(method: str, name: str) -> str:
        return f"{WIN_AND_LOSS_MARKS.get(outcomes.get((method, name)), '')} {number(means[method, name])}".strip()

    rows = [[method, *(marked(method, name) for name in study.dataset_names)] for method in _on_raw_features(study)]
    caption = (
        f"The same methods' average precision on each data set. • (◦) marks where {AUTO} is significantly better "
        "(worse), by the paired t-test at 0.05."
    )
    return Table("peer_tests", caption, ["Method", *study.dataset_names], rows)
