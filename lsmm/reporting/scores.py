"""The tables of data sets and of scores."""

import math
from collections.abc import Callable
from dataclasses import dataclass, field, replace

import pandas as pd

from lsmm.evaluation.statistics import complete_means, ranks
from lsmm.registry import ENTRIES
from lsmm.reporting.study import WIN_AND_LOSS_MARKS, Study, folds_text, scores_text, significance_text
from lsmm.reporting.table import MISSING, Band, Cell, Row, Table, mean_std, number, ranked

MARKS = "The best is in bold and the second best is underlined"
FEW_DATASETS = 2
MOST_METRICS_ACROSS = 11


@dataclass(frozen=True)
class Comparison:
    """Methods that share a table of scores. Best and second are marked within each group."""

    name: str
    title: str
    groups: dict[str, list[str]]
    # For each method whose cells carry win and loss marks, the method that wins or loses against it.
    tested_by: dict[str, str] = field(default_factory=dict)
    is_ablation: bool = False


def dataset_table(study: Study) -> Table:
    frame = study.datasets

    def whole(value: float) -> str:
        return MISSING if pd.isna(value) else f"{value:,.0f}"

    columns: dict[str, tuple[str, Callable[[float], str]]] = {
        "rows": ("Rows", whole),
        "features": ("Features", whole),
        "features_used": ("Features used", whole),
        "variance_kept": ("Variance kept", lambda share: MISSING if pd.isna(share) else f"{share:.1%}"),
        "all_labels": ("Labels", whole),
        "labels": ("Labels used", whole),
        "cardinality": ("Label cardinality", number),
    }
    rows = [
        [row["dataset"], row["domain"], *(show(row[key]) for key, (_, show) in columns.items())]
        for row in frame.to_dict("records")
    ]
    notes = zip(frame["dataset"], frame["note"], strict=True)
    over = "" if study.design.given else ", as means over the folds"
    start = (
        f"The data sets. The features used and the variance kept are those after PCA or another reduction{over}. "
        "The labels used are those that some row has. Label cardinality is the mean number of labels that a row is "
        "known to have."
    )
    caption = " ".join([start, *(f"{name}: {note.rstrip('.')}." for name, note in notes if note)])
    header = ["Data set", "Domain", *(title for title, _ in columns.values())]
    return Table("table1", caption, header, rows, text_columns=2, data=frame)


def comparisons(study: Study) -> list[Comparison]:
    """The score tables. Every method is in at least one, and a study with a control has them all in the first."""
    if study.control:
        rivals = {method: study.control for method in study.entry if method != study.control}
        found = [Comparison("scores", "All methods", {"": list(study.entry)}, rivals)]
    else:
        found = _by_kind(study)
    if study.full_method:
        pairs = {full: [full, variant] for variant, full in study.full_method.items()}
        found.append(
            Comparison("table4", "Each method beside its -N variant", pairs, study.full_method, is_ablation=True)
        )
    return sorted(found, key=lambda comparison: comparison.name == "beyond_the_paper")


def _by_kind(study: Study) -> list[Comparison]:
    ablated = [variant for variant, full in study.full_method.items() if full in study.proposed]
    neighbors = [method for method in study.entry if study.classifier[method] and method not in ablated]
    alone = [method for method in study.entry if not study.classifier[method]]
    general = [method for method in alone if method not in study.own and ENTRIES[study.entry[method]].raw_features]
    references = [method for method in neighbors if method in study.own + study.proposed or not study.proposed]
    found = []
    if neighbors:
        names = dict.fromkeys(study.classifier[method] for method in neighbors)
        groups = {name: [method for method in neighbors if study.classifier[method] == name] for name in names}
        found.append(Comparison("table2", "Neighbour classifiers under each distance", groups))
    if rivals := [method for method in alone if method not in general]:
        found.append(Comparison("table3", "Stand-alone classifiers", {"": rivals + references}))
    if general:
        peers = general + [method for method in alone if method in study.own] + references
        found.append(Comparison("beyond_the_paper", "General classifiers", {"": peers}))
    return found


def has_a_band_per_metric(study: Study) -> bool:
    """Then the data sets go across a score table. Otherwise the metrics do, under a band per data set."""
    return len(study.dataset_names) > FEW_DATASETS or len(study.metrics) > MOST_METRICS_ACROSS


def score_table(study: Study, comparison: Comparison, metrics: list[str] | None = None) -> Table:
    """Mean ± standard deviation of the comparison's methods, for `metrics` or else all of them."""
    metrics = metrics or list(study.metrics)
    cells = ScoreCells(study, comparison)
    by_metric = has_a_band_per_metric(study)
    rows: list[Row] = []
    for part in metrics if by_metric else study.dataset_names:
        columns = [(name, part) for name in study.dataset_names] if by_metric else [(part, each) for each in metrics]
        title = study.metrics[part].heading if by_metric else part
        for position, (group, methods) in enumerate(comparison.groups.items()):
            if not comparison.is_ablation:
                rows.append(Band(f"{title}, {group}" if group else title))
            elif position == 0:
                rows.append(Band(title))
            body = zip(*(cells.column(dataset, metric, methods) for dataset, metric in columns), strict=True)
            rows += [[study.label[method], *line] for method, line in zip(methods, body, strict=True)]
    header = study.dataset_names if by_metric else [study.metrics[metric].heading for metric in metrics]
    data = cells.data(metrics)
    return Table(comparison.name, _caption(study, comparison, data), ["Method", *header], rows, data=data)


class ScoreCells:
    """A comparison's cells, with their marks."""

    def __init__(self, study: Study, comparison: Comparison) -> None:
        methods = [method for group in comparison.groups.values() for method in group]
        self.summary = study.with_remarks(study.summary[study.summary["method"].isin(methods)])
        self.keys = list(zip(self.summary["dataset"], self.summary["metric"], self.summary["method"], strict=True))
        self.values = dict(zip(self.keys, zip(self.summary["mean"], self.summary["std"], strict=True), strict=True))
        self.metrics = study.metrics
        self.digits = 4 if study.design.given else 3  # with no deviation beside it, a score has room for more
        self.outcome_column = "outcome_of_full_method" if comparison.is_ablation else "outcome_of_control"
        self.outcomes = {
            (test.dataset, test.metric, method): test.outcome
            for method, tester in comparison.tested_by.items()
            for test in study.outcomes([tester], [method]).itertuples()
        }

    def column(self, dataset: str, metric: str, methods: list[str]) -> list[Cell]:
        keys = [(dataset, metric, method) for method in methods]
        values = [self.values.get(key, (math.nan, math.nan)) for key in keys]
        texts, means = [mean_std(mean, std, self.digits) for mean, std in values], [mean for mean, _ in values]
        cells = ranked(texts, means, self.metrics[metric].higher_is_better, self.digits)
        marks = [WIN_AND_LOSS_MARKS.get(self.outcomes.get(key, ""), "") for key in keys]
        return [replace(cell, text=f"{mark} {cell.text}".strip()) for cell, mark in zip(cells, marks, strict=True)]

    def data(self, metrics: list[str]) -> pd.DataFrame:
        frame = self.summary
        if self.outcomes:
            frame = frame.assign(**{self.outcome_column: [self.outcomes.get(key, "") for key in self.keys]})
        return frame[frame["metric"].isin(metrics)]


def _caption(study: Study, comparison: Comparison, data: pd.DataFrame) -> str:
    sentences = [f"{comparison.title}: {scores_text(study)}."]
    test = significance_text(study)
    if comparison.is_ablation:
        sentences.append(
            "The better of each pair is in bold. • (◦) marks where the full method is significantly better (worse) "
            f"than its -N variant, by {test}."
        )
    else:
        sentences.append(f"{MARKS}{', for each classifier' if len(comparison.groups) > 1 else ''}.")
        if comparison.tested_by:
            control = study.label[study.control]
            sentences.append(f"• (◦) marks where {control} is significantly better (worse), by {test}.")
    if (data["folds"] < study.folds).any():
        undefined = "Folds where a metric is undefined are left out. A dash means that it is undefined on all folds."
        sentences.append("A dash means that the metric is undefined." if study.design.given else undefined)
    return " ".join(sentences)


def overall_means(study: Study) -> pd.DataFrame:
    """Methods x metrics, averaged over data sets, and the mean rank over both, best first."""
    means = {metric: complete_means(study.summary, metric) for metric in study.metrics}
    frame = pd.DataFrame({metric: each.mean() for metric, each in means.items()}).reindex(list(study.entry))
    # Ranks among fewer methods are smaller, so only the cases in which all take part are averaged.
    mean_rank = pd.concat([ranks(each, study.metrics[metric]) for metric, each in means.items()]).dropna().mean()
    return frame.assign(mean_rank=mean_rank).rename_axis("method").sort_values("mean_rank", kind="stable")


def means_text(study: Study) -> str:
    """What the overview holds."""
    count = len(study.dataset_names)
    return f"Means over {count} data sets" if count > 1 else f"Means over {folds_text(study)}"


def overview_table(study: Study) -> Table:
    frame = overall_means(study)
    columns = [ranked([number(rank, 1) for rank in frame["mean_rank"]], list(frame["mean_rank"]), False, 1)]
    for metric in study.metrics:
        columns.append(
            ranked(list(map(number, frame[metric])), list(frame[metric]), study.metrics[metric].higher_is_better)
        )
    rows = [[study.label[method], *line] for method, *line in zip(frame.index, *columns, strict=True)]
    cases = "data sets and metrics" if len(study.dataset_names) > 1 else "metrics"
    caption = f"{means_text(study)}, with the methods in order of their mean rank over the {cases}."
    if study.summary["mean"].isna().any():
        caption += " The mean rank leaves out the cases in which some method has no value."
    header = ["Method", "Mean rank ↓", *(study.metrics[metric].heading for metric in study.metrics)]
    return Table("overview", f"{caption} {MARKS}.", header, rows, data=study.with_remarks(frame.reset_index()))
