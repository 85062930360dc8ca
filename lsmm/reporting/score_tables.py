"""The paper's Tables 1 to 4, for whichever data sets and methods a study has."""

import math
from collections.abc import Callable
from dataclasses import dataclass, field, replace

import pandas as pd

from lsmm.evaluation.metric_names import METRICS
from lsmm.evaluation.ranks import complete_means, ranks
from lsmm.reporting.study import WITHOUT_GLOBAL_MAP, Study, counted
from lsmm.reporting.table import MISSING, Band, Cell, Row, Table, mean_std, number, ranked

MARKS = "Best in bold, second underlined"
SIGNIFICANCE_MARKS = {"win": "•", "loss": "◦"}
FEW_DATASETS = 2  # up to here the metrics go across a table, and beyond it the data sets do, as in the paper


@dataclass(frozen=True)
class Comparison:
    """Methods that share a table of scores. Best and second are marked within each group."""

    name: str
    title: str
    groups: dict[str, list[str]]
    # For a variant, the full method that it is tested against.
    full_method: dict[str, str] = field(default_factory=dict)


def dataset_table(study: Study) -> Table:
    """Table 1."""
    frame = study.datasets

    def whole(value: float) -> str:
        return MISSING if pd.isna(value) else f"{value:,.0f}"

    columns: dict[str, tuple[str, Callable[[float], str]]] = {
        "rows": ("Rows", whole),
        "features": ("Features", whole),
        "features_used": ("Features used", whole),
        "variance_kept": ("Variance kept", lambda share: MISSING if pd.isna(share) else f"{share:.1%}"),
        "labels": ("Labels", whole),
        "cardinality": ("Labels a row", number),
    }
    rows = [
        [row["dataset"], row["domain"], *(show(row[key]) for key, (_, show) in columns.items())]
        for row in frame.to_dict("records")
    ]
    notes = zip(frame["dataset"], frame["note"], strict=True)
    start = "The data sets. Features used and variance kept are after any reduction, as means over the folds."
    caption = " ".join([start, *(f"{name}: {note.rstrip('.')}." for name, note in notes if note)])
    header = ["Data set", "Domain", *(title for title, _ in columns.values())]
    return Table("table1", caption, header, rows, text_columns=2, data=frame)


def comparisons(study: Study) -> list[Comparison]:
    """Tables 2 to 4 and the classifiers from beyond the paper. Every method is in at least one."""
    full_method = {
        variant: method
        for method in study.proposed
        if (variant := study.method(WITHOUT_GLOBAL_MAP[study.entry[method]], study.classifier[method]))
    }
    neighbors = [method for method in study.entry if study.classifier[method] and method not in full_method]
    alone = [method for method in study.entry if not study.classifier[method]]
    beyond = [method for method in alone if method not in {*study.published["method"], *study.own}]
    references = [method for method in neighbors if method in study.own + study.proposed or not study.proposed]

    def by_classifier(methods: list[str]) -> dict[str, list[str]]:
        names = dict.fromkeys(study.classifier[method] for method in methods)
        return {name: [method for method in methods if study.classifier[method] == name] for name in names}

    found = []
    if neighbors:
        found.append(Comparison("table2", "Neighbour classifiers under each distance", by_classifier(neighbors)))
    if rivals := [method for method in alone if method not in beyond]:
        found.append(Comparison("table3", "Stand-alone classifiers", {"": rivals + references}))
    if full_method:
        pairs = {full: [full, variant] for variant, full in full_method.items()}
        found.append(Comparison("table4", "LSMM with and without its global map", pairs, full_method))
    if beyond:
        peers = beyond + [method for method in alone if method in study.own] + references
        found.append(Comparison("beyond_the_paper", "Classifiers from beyond the paper", {"": peers}))
    return found


def score_table(study: Study, comparison: Comparison, metrics: list[str] | None = None) -> Table:
    """Mean ± deviation of the comparison's methods, for `metrics` or else all of them."""
    metrics = metrics or study.metrics
    cells = _ScoreCells(study, comparison)
    by_metric = len(study.dataset_names) > FEW_DATASETS
    rows: list[Row] = []
    for part in metrics if by_metric else study.dataset_names:
        columns = [(name, part) for name in study.dataset_names] if by_metric else [(part, each) for each in metrics]
        title = METRICS[part].heading if by_metric else part
        for position, (group, methods) in enumerate(comparison.groups.items()):
            if not comparison.full_method:
                rows.append(Band(f"{title}, {group}" if group else title))
            elif position == 0:
                rows.append(Band(title))
            body = zip(*(cells.column(dataset, metric, methods) for dataset, metric in columns), strict=True)
            rows += [[study.label[method], *line] for method, line in zip(methods, body, strict=True)]
    header = study.dataset_names if by_metric else [METRICS[metric].heading for metric in metrics]
    data = cells.data(metrics)
    return Table(comparison.name, _caption(study, comparison, data), ["Method", *header], rows, data=data)


class _ScoreCells:
    def __init__(self, study: Study, comparison: Comparison) -> None:
        methods = [method for group in comparison.groups.values() for method in group]
        self.summary = study.with_remarks(study.summary[study.summary["method"].isin(methods)])
        self.keys = list(zip(self.summary["dataset"], self.summary["metric"], self.summary["method"], strict=True))
        self.values = dict(zip(self.keys, zip(self.summary["mean"], self.summary["std"], strict=True), strict=True))
        self.outcomes = {
            (test.dataset, test.metric, variant): test.outcome
            for variant, full in comparison.full_method.items()
            for test in study.outcomes([full], [variant]).itertuples()
        }

    def column(self, dataset: str, metric: str, methods: list[str]) -> list[Cell]:
        keys = [(dataset, metric, method) for method in methods]
        values = [self.values.get(key, (math.nan, math.nan)) for key in keys]
        cells = ranked([mean_std(*each) for each in values], [m for m, _ in values], METRICS[metric].higher_is_better)
        marks = [SIGNIFICANCE_MARKS.get(self.outcomes.get(key, ""), "") for key in keys]
        return [replace(cell, text=f"{mark} {cell.text}".strip()) for cell, mark in zip(cells, marks, strict=True)]

    def data(self, metrics: list[str]) -> pd.DataFrame:
        frame = self.summary
        if self.outcomes:
            frame = frame.assign(outcome_of_full_method=[self.outcomes.get(key, "") for key in self.keys])
        return frame[frame["metric"].isin(metrics)]


def _caption(study: Study, comparison: Comparison, data: pd.DataFrame) -> str:
    sentences = [f"{comparison.title}: mean ± standard deviation over {counted(study.folds, 'fold')}."]
    if comparison.full_method:
        sentences.append(
            "The better of each pair is in bold. • (◦) marks where the method with the global map is significantly "
            "better (worse) than its -N variant, by the paired t-test at 0.05."
        )
    else:
        sentences.append(f"{MARKS}{', for each classifier' if len(comparison.groups) > 1 else ''}.")
    if (data["folds"] < study.folds).any():
        sentences.append("Folds where a metric is undefined are left out; a dash means that all were.")
    return " ".join(sentences)


def overall_means(study: Study) -> pd.DataFrame:
    """Methods x metrics, averaged over data sets, and the mean rank over both, best first."""
    means = {metric: complete_means(study.summary, metric) for metric in study.metrics}
    frame = pd.DataFrame({metric: each.mean() for metric, each in means.items()}).reindex(list(study.entry))
    # Ranks among fewer methods are smaller, so only the cases in which all take part are averaged.
    mean_rank = pd.concat([ranks(each, metric) for metric, each in means.items()]).dropna().mean()
    return frame.assign(mean_rank=mean_rank).rename_axis("method").sort_values("mean_rank", kind="stable")


def overview_table(study: Study) -> Table:
    frame = overall_means(study)
    columns = [ranked([number(rank, 1) for rank in frame["mean_rank"]], list(frame["mean_rank"]), False, 1)]
    for metric in study.metrics:
        columns.append(ranked(list(map(number, frame[metric])), list(frame[metric]), METRICS[metric].higher_is_better))
    rows = [[study.label[method], *line] for method, *line in zip(frame.index, *columns, strict=True)]
    count = len(study.dataset_names)
    over = f"{count} data sets" if count > 1 else counted(study.folds, "fold")
    caption = f"All methods by mean rank over {'data sets and ' * (count > 1)}metrics, with their means over {over}."
    if study.summary["mean"].isna().any():
        caption += " A data set and metric where some method has no value count for no method's rank."
    header = ["Method", "Mean rank ↓", *(METRICS[metric].heading for metric in study.metrics)]
    return Table("overview", f"{caption} {MARKS}.", header, rows, data=study.with_remarks(frame.reset_index()))
