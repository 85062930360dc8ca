"""Demšar's critical-difference diagrams."""

import math

import pandas as pd
from matplotlib.figure import Figure

from lsmm.evaluation.ranks import indistinct_groups
from lsmm.reporting.canvas import COLORS, GREY, literal

LINE = 0.19  # inches between two names
BAR = 0.42  # lines between two bars
AXIS = 4.2  # inches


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
