"""AutoLSMM against the best published cells, and against its peers."""

import pandas as pd

from lsmm.evaluation.metric_names import METRICS
from lsmm.registry import ENTRIES
from lsmm.reporting.score_tables import SIGNIFICANCE_MARKS, overall_means
from lsmm.reporting.study import MAIN_METRIC, Study
from lsmm.reporting.table import Band, Cell, Row, Table, number, ranked

AUTO = "AutoLSMM"
_ON_RAW_FEATURES = [name for name, entry in ENTRIES.items() if entry.raw_features]


def best_published(study: Study) -> pd.Series:
    """The best published mean of any method, by data set and metric."""
    means = study.published.groupby(["dataset", "metric"])["mean"]
    highest, lowest = means.max(), means.min()
    return highest.where([METRICS[metric].higher_is_better for _, metric in highest.index], lowest)


def best_published_table(study: Study) -> Table:
    best = best_published(study)
    ours = study.summary[study.summary["method"] == AUTO].set_index(["dataset", "metric"])["mean"].round(3)
    rows: list[Row] = []
    reached = []
    for metric in (each for each in METRICS if each in best.index.get_level_values("metric")):
        pairs = [(ours[name, metric], best[name, metric]) for name in study.dataset_names]
        sign = 1 if METRICS[metric].higher_is_better else -1
        cells = [Cell(number(own), bold=sign * (own - theirs) >= 0) for own, theirs in pairs]
        reached += [cell.bold for cell in cells]
        published = [number(theirs) for _, theirs in pairs]
        rows += [Band(METRICS[metric].heading), [AUTO, *cells], ["Best published", *published]]
    caption = (
        f"{AUTO} is at or better than the best published figure of any method in {sum(reached)} of the "
        f"{len(reached)} cells, shown in bold."
    )
    return Table("best_published", caption, ["", *study.dataset_names], rows)


def peer_means_table(study: Study) -> Table:
    means = overall_means(study).loc[_ON_RAW_FEATURES]
    columns = [
        ranked([number(mean, 4) for mean in means[metric]], list(means[metric]), METRICS[metric].higher_is_better, 4)
        for metric in study.metrics
    ]
    rows = [[method, *cells] for method, *cells in zip(means.index, *columns, strict=True)]
    caption = f"{AUTO} and its peers, as means over the data sets. Best in bold, second underlined."
    return Table("peer_means", caption, ["Method", *(METRICS[metric].heading for metric in study.metrics)], rows)


def peer_tests_table(study: Study) -> Table:
    means = study.summary[study.summary["metric"] == MAIN_METRIC].set_index(["method", "dataset"])["mean"]
    tests = study.outcomes([AUTO], _ON_RAW_FEATURES)
    outcomes = tests[tests["metric"] == MAIN_METRIC].set_index(["against", "dataset"])["outcome"]

    def marked(peer: str, name: str) -> str:
        return f"{SIGNIFICANCE_MARKS.get(outcomes.get((peer, name)), '')} {number(means[peer, name])}".strip()

    rows = [[peer, *(marked(peer, name) for name in study.dataset_names)] for peer in _ON_RAW_FEATURES if peer != AUTO]
    caption = (
        f"The peers' average precision. • (◦) marks where {AUTO} is significantly better (worse), by the paired "
        "t-test at 0.05."
    )
    return Table("peer_tests", caption, ["Method", *study.dataset_names], rows)
