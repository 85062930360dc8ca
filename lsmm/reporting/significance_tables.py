"""Tables of win/tie/loss counts and of Friedman's test."""

from lsmm.evaluation.metric_names import METRICS
from lsmm.evaluation.statistics import win_tie_loss
from lsmm.reporting.study import Study, counted
from lsmm.reporting.table import MISSING, Cell, Row, Table, number

MOST_COLUMNS = 6  # when no method is in the foreground
TESTS = {
    "outcome": ("win_tie_loss", "the paper's test, a paired t-test over folds at 0.05"),
    "corrected_outcome": (
        "win_tie_loss_corrected",
        "the t-test corrected for overlapping training folds, with Holm's adjustment, at 0.05",
    ),
}


def win_tie_loss_table(study: Study, column: str) -> Table | None:
    """`column` is one of `TESTS`. The CSV file has every pair of methods."""
    if (study.tests[column] == "undefined").all():
        return None
    name, test = TESTS[column]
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
        f"Wins / ties / losses of the column's method against the row's, over "
        f"{counted(len(study.dataset_names), 'data set')} and {counted(len(study.metrics), 'metric')}, by {test}."
    )
    if (study.tests.loc[study.tests["metric"].isin(study.metrics), column] == "undefined").any():
        caption += " Cases with under two defined folds are not counted."
    data = study.with_remarks(counts).assign(against_remark=counts["against"].map(study.remark))
    return Table(name, caption, ["Against", *(study.label[method] for method in columns)], rows, data=data)


def friedman_table(study: Study) -> Table | None:
    if study.friedman.empty:
        return None
    rows = []
    for metric, ranks in study.friedman.groupby("metric", sort=False):
        test, best = ranks.iloc[0], ranks.loc[ranks["mean_rank"] == ranks["mean_rank"].min(), "method"]
        first = study.label[best.iloc[0]] + (f" and {len(best) - 1} more" if len(best) > 1 else "")
        sizes = [str(len(ranks)), str(test["datasets"])]
        results = [number(test["statistic"], 1), p_value_text(test["p_value"]), number(test["critical_difference"], 2)]
        rows.append([METRICS[metric].title, first, *sizes, *results])
    caption = (
        "Friedman's test of whether the methods rank alike across data sets, and the difference in mean rank that "
        "Nemenyi's test needs at 0.05."
    )
    header = ["Metric", "Best mean rank", "Methods", "Data sets", "χ²", "p", "Critical difference"]
    return Table("friedman", caption, header, rows, text_columns=2, data=study.with_remarks(study.friedman))


def p_value_text(p_value: float) -> str:
    return "< 0.001" if p_value < 0.001 else number(p_value)


def _tone(wins: int, ties: int, losses: int) -> str:
    return "good" if wins > ties + losses else "bad" if losses > wins + ties else ""
