"""What a study's figures share: colours and markers, the control's emphasis, legends and logarithmic axes."""

import math
from collections.abc import Iterator, Mapping
from typing import Literal, TypedDict

from matplotlib.axis import Axis
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.ticker import FuncFormatter, LogLocator, NullLocator

from lsmm.reporting.canvas import COLORS, MARKERS, literal
from lsmm.reporting.study import Study

# What a function that draws yields for each figure: its file's stem, the figure and its caption.
Drawn = Iterator[tuple[str, Figure, str]]
Dash = Literal["", "-", "--", ":", "-."]


class Look(TypedDict, total=False):
    """Arguments of matplotlib's `plot`."""

    color: str
    marker: str
    linestyle: Dash
    linewidth: float
    markersize: float
    zorder: int


def look(position: int) -> Look:
    # The two lengths share no factor, so 56 positions look different.
    return Look(color=COLORS[position % len(COLORS)], marker=MARKERS[position % len(MARKERS)])


def looks(names: list[str], control: str = "") -> dict[str, Look]:
    """The control is the only one in the first colour, and is drawn heavier and on top."""
    if control not in names:
        return {name: look(position) for position, name in enumerate(names)}
    others = [look(position) for position in range(2 * len(names)) if position % len(COLORS)]
    heavy = look(0) | Look(linewidth=2.8, markersize=8, zorder=3)
    return {control: heavy, **dict(zip([name for name in names if name != control], others, strict=False))}


def control_note(study: Study, drawn: list[str]) -> str:
    """For the caption of a figure with those methods."""
    if study.control not in drawn:
        return ""
    return f" The control, {study.label[study.control]}, is drawn thicker and in dark blue."


def legend(figure: Figure, by_label: Mapping[str, Look]) -> None:
    """To the right of the panels; saving widens the figure to fit it."""
    handles = [Line2D([], [], **each) for each in by_label.values()]
    columns = math.ceil(len(by_label) / (4.5 * figure.get_figheight()))
    figure.legend(handles, list(map(literal, by_label)), loc="center left", bbox_to_anchor=(1, 0.5), ncols=columns)


def plain_log_ticks(axis: Axis) -> None:
    low, high = axis.get_view_interval()
    axis.set_major_locator(LogLocator(subs=(1.0,) if high / low > 50 else (1.0, 2.0, 5.0), numticks=7))
    axis.set_major_formatter(FuncFormatter(lambda value, _: f"{value:g}"))
    axis.set_minor_locator(NullLocator())
