"""Wins, ties and losses, a control against its rivals, Friedman's test and Demšar's diagrams."""

import math

import pandas as pd
from matplotlib.figure import Figure

from lsmm.evaluation.statistics import SIGNIFICANCE, control_difference, indistinct_groups, wilcoxon_tests, win_tie_loss
from lsmm.reporting.canvas import COLORS, GREY, Drawn, file_stems, literal
from lsmm.reporting.study import Study, counted, listed, significance_text
from lsmm.reporting.table import MISSING, Band, Cell, Row, Table, number

MOST_COLUMNS = 6  # when no method is in the foreground
FEWEST_FOR_WILCOXON = 6  # data sets; with fewer, not even a win on all of them is significant
TESTS = {"outcome": "win_tie_loss", "corrected_outcome": "win_tie_loss_corrected"}
NO_DIFFERENCE = " Friedman's test finds no difference among the methods, so none should be read from this diagram."
LINE = 0.19  # inches between two names
BAR = 0.42  # lines between two bars
AXIS = 4.2  # inches


def win_tie_loss_table(study: Study, column: str) -> Table | None:
    """`column` is one of `TESTS`. The CSV file has every pair of methods."""
    if (study.tests[column] == "undefined").all():
        return None
    name, test = TESTS[column], significance_text(study, strict=column != "outcome")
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


def rank_figures(study: Study) -> Drawn:
    """For each metric Nemenyi's diagram, and with a control that of the Bonferroni-Dunn test."""
    emphasised, stems = {study.label[method] for method in study.foreground}, file_stems(study.metrics)
    for metric, ranks in study.friedman.groupby("metric", sort=False):
        test, methods = ranks.iloc[0], list(ranks["method"])
        mean_ranks = ranks.set_index("method")["mean_rank"].rename(study.label)
        title = study.metrics[metric].title
        start = f"{title}: mean rank over {test['datasets']} data sets, with the best on the left."
        end = NO_DIFFERENCE if test["p_value"] >= SIGNIFICANCE else ""
        if study.control in methods:
            control, difference = study.label[study.control], control_difference(len(ranks), test["datasets"])
            caption = (
                f"{start} The blue bar reaches one critical difference to each side of {control}. A method beyond it "
                f"differs from the control by the Bonferroni-Dunn test at 0.05.{end}"
            )
            yield f"control_{stems[metric]}", control_diagram(mean_ranks, difference, control), caption
        caption = f"{start} A bar joins methods that Nemenyi's test cannot tell apart at 0.05."
        if blue := list(dict.fromkeys(study.entry[method] for method in study.foreground if method in methods)):
            caption += f" Blue marks {'the control' if study.control else listed(blue)}."
        yield f"ranks_{stems[metric]}", rank_diagram(mean_ranks, test["critical_difference"], emphasised), caption + end


def rank_diagram(mean_ranks: pd.Series, difference: float, emphasised: set[str]) -> Figure:
    """For Nemenyi's test. `mean_ranks` is indexed by the names to show. A bar joins those under `difference` apart."""
    ranks = sorted(mean_ranks)
    bars = [(ranks[first], ranks[last]) for first, last in indistinct_groups(ranks, difference)]
    return _diagram(mean_ranks, difference, emphasised, bars, "black")


def control_diagram(mean_ranks: pd.Series, difference: float, control: str) -> Figure:
    """For the Bonferroni-Dunn test. One bar reaches `difference` to each side of the control, or to the axis's end."""
    bar = max(mean_ranks[control] - difference, 1), min(mean_ranks[control] + difference, len(mean_ranks))
    return _diagram(mean_ranks, difference, {control}, [bar], COLORS[0])


def _diagram(
    mean_ranks: pd.Series, difference: float, emphasised: set[str], bars: list[tuple[float, float]], bar_color: str
) -> Figure:
    mean_ranks, count = mean_ranks.sort_values(kind="stable"), len(mean_ranks)
    first_name, on_left = 1.2 + BAR * len(bars), math.ceil(count / 2)
    top, bottom = -2.8, first_name + on_left - 0.5
    # The names overhang the figure, and saving widens it to fit them.
    figure = Figure(figsize=(AXIS, (bottom - top) * LINE))
    axes = figure.add_axes((0, 0, 1, 1), xlim=(1, count), ylim=(bottom, top))
    axes.set_axis_off()

    def line(x: list[float], y: list[float], color: str = "black", width: float = 0.8, layer: int = 2) -> None:
        axes.plot(x, y, color=color, linewidth=width, clip_on=False, zorder=layer)

    line([1, count], [0, 0])
    for tick in range(1, count + 1):
        numbered = count <= 15 or tick == 1 or tick % 5 == 0
        line([tick, tick], [0, -0.35 if numbered else -0.18])
        if numbered:
            axes.text(tick, -0.5, str(tick), ha="center", va="bottom")
    line([1, 1 + min(difference, count - 1)], [-1.7, -1.7], width=2.2)
    axes.text(1, -1.95, f"Critical difference {difference:.2f}", va="bottom")
    for position, ends in enumerate(bars):
        line(list(ends), [0.6 + BAR * position] * 2, bar_color, width=2.2, layer=3)
    overhang = 0.03 * (count - 1)
    for position, (name, rank) in enumerate(mean_ranks.items()):
        left = position < on_left
        height = first_name + (position if left else count - 1 - position)
        edge = 1 - overhang if left else count + overhang
        line([rank, rank, edge], [0, height, height], COLORS[0] if name in emphasised else GREY)
        text = f"{literal(name)}  {rank:.2f} " if left else f" {rank:.2f}  {literal(name)}"
        color = COLORS[0] if name in emphasised else "black"
        axes.text(edge, height, text, ha="right" if left else "left", va="center", color=color)
    return figure
