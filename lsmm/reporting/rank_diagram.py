"""Demšar's critical-difference diagram."""

import math

import pandas as pd
from matplotlib.figure import Figure

from lsmm.evaluation.ranks import indistinct_groups
from lsmm.reporting.canvas import COLORS, GREY, literal

LINE = 0.19  # inches between two names
BAR = 0.42  # lines between two bars
AXIS = 4.2  # inches


def rank_diagram(mean_ranks: pd.Series, difference: float, emphasised: set[str]) -> Figure:
    """`mean_ranks` is indexed by the names to show. A bar joins names less than `difference` apart."""
    mean_ranks = mean_ranks.sort_values(kind="stable")
    count, ranks = len(mean_ranks), list(mean_ranks)
    groups = indistinct_groups(ranks, difference)
    first_name, on_left = 1.2 + BAR * len(groups), math.ceil(count / 2)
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
    for position, (first, last) in enumerate(groups):
        line([ranks[first], ranks[last]], [0.6 + BAR * position] * 2, width=2.2, layer=3)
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
