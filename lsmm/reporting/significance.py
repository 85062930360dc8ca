"""Tables of win/tie/loss counts, of a control against its rivals, and of Friedman's test."""

import pandas as pd

from lsmm.evaluation.ranks import wilcoxon_tests
from lsmm.evaluation.statistics import SIGNIFICANCE, win_tie_loss
from lsmm.reporting.protocol import significance_text
from lsmm.reporting.study import Study, counted
from lsmm.reporting.table import MISSING, Band, Cell, Row, Table, number

MOST_COLUMNS = 6  # when no method is in the foreground
FEWEST_FOR_WILCOXON = 6  # data sets; with fewer, not even a win on all of them is significant
TESTS = {"outcome": "win_tie_loss", "corrected_outcome": "win_tie_loss_corrected"}


def win_tie_loss_table(study: Study, column: str) -> Table | None:
    """`column` is one of `TESTS`. The CSV file has every pair of methods."""
    if (study.tests[column] == "undefined").all():
        return None
    name, test = TESTS[column], significance_text(study, strict=column != "outcome")
    if study.of_the_paper and column == "outcome" and study.folds == study.design.folds > 1:
        test = f"the paper's test, {test}"
    counts = win_tie_loss(study.tests, column)
    cells = {
        (row.method, row.against): Cell(f"{row.win} / {row.tie} / {row.loss}", tone=_tone(row.win, row.tie, row.loss))
        for row in counts.itertuples()
    }
    columns = study.foreground or list(study.entry)[-MOST_COLUMNS:]
    rows: list[Row] = [
        [study.label[against], *(cells.get((method, against), Cell(MISSING)) for method in columns)]
        for against in study.entry
        if [against] != columns
    ]
    caption = (
        f"Wins / ties / losses of the method in each column against the method in each row, over "
        f"{counted(len(study.dataset_names), 'data set')} and {counted(len(study.metrics), 'metric')}, by {test}."
    )
    if (study.tests.loc[study.tests["metric"].isin(list(study.metrics)), column] == "undefined").any():
        caption += " Cases with too few defined scores for the test are not counted."
    data = study.with_remarks(counts).assign(against_remark=counts["against"].map(study.remark))
    return Table(name, caption, ["Against", *(study.label[method] for method in columns)], rows, data=data)


def control_table(study: Study) -> Table | None:
    """The control against each rival, by metric: the counts over data sets, and Wilcoxon's test across them."""
    if not study.control or len(study.entry) < 2 or len(study.dataset_names) < 2:
        return None
    frame = wilcoxon_tests(study.summary[study.summary["metric"].isin(list(study.metrics))], study.control)
    own = study.tests[study.tests["method"] == study.control]
    counts = pd.concat(win_tie_loss(part).assign(metric=name) for name, part in own.groupby("metric", sort=False))
    frame = frame.merge(counts, on=["metric", "method", "against"])
    rows: list[Row] = []
    for name, metric in study.metrics.items():
        rows.append(Band(metric.heading))
        for test in frame[frame["metric"] == name].itertuples():
            outcomes = Cell(f"{test.win} / {test.tie} / {test.loss}", tone=_tone(test.win, test.tie, test.loss))
            p_values = [Cell(p_value_text(p), bold=p < SIGNIFICANCE) for p in (test.p_value, test.holm_p_value)]
            rows.append([study.label[test.against], outcomes, number(test.difference, signed=True), *p_values])
    datasets = len(study.dataset_names)
    caption = (
        f"{study.label[study.control]} against each other method on {datasets} data sets. Wins, ties and losses are "
        f"decided by {significance_text(study)}. The difference is the control's score minus the other method's, "
        "averaged over the data sets. Wilcoxon's signed-rank test compares the two across the data sets, and a "
        "p-value below 0.05 is in bold."
    )
    if datasets < FEWEST_FOR_WILCOXON:
        caption += f" With fewer than {FEWEST_FOR_WILCOXON} data sets that test cannot reach 0.05."
    header = ["Against", "Wins / ties / losses", "Difference", "Wilcoxon's p", "Holm-adjusted p"]
    data = study.with_remarks(frame).assign(against_remark=frame["against"].map(study.remark))
    return Table("control", caption, header, rows, data=data)


def friedman_table(study: Study) -> Table | None:
    if study.friedman.empty:
        return None
    rows = []
    for metric, ranks in study.friedman.groupby("metric", sort=False):
        test, best = ranks.iloc[0], ranks.loc[ranks["mean_rank"] == ranks["mean_rank"].min(), "method"]
        first = study.label[best.iloc[0]] + (f" and {len(best) - 1} more" if len(best) > 1 else "")
        sizes = [str(len(ranks)), str(test["datasets"])]
        results = [number(test["statistic"], 1), p_value_text(test["p_value"]), number(test["critical_difference"], 2)]
        rows.append([study.metrics[metric].title, first, *sizes, *results])
    caption = (
        "Friedman's test of whether the methods rank alike across data sets. The critical difference is the smallest "
        "difference in mean rank that Nemenyi's test finds significant at 0.05."
    )
    header = ["Metric", "Best mean rank", "Methods", "Data sets", "χ²", "p", "Critical difference"]
    return Table("friedman", caption, header, rows, text_columns=2, data=study.with_remarks(study.friedman))


def p_value_text(p_value: float) -> str:
    return "< 0.001" if p_value < 0.001 else number(p_value)


def _tone(wins: int, ties: int, losses: int) -> str:
    return "good" if wins > ties + losses else "bad" if losses > wins + ties else ""
