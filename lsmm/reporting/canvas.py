"""The figures' style, and saving them as PDF and PNG. It needs no display and leaves pyplot's state alone.

with style():
    figure, axes = panels(2)
    axes[0].set_title(literal(name))
    save(figure, folder, "skewness")  # skewness.pdf, skewness.png
"""

import math
import re
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from functools import cache
from pathlib import Path
from typing import Literal, TypedDict

import matplotlib.style
from matplotlib import font_manager
from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.rcsetup import cycler
from matplotlib.ticker import FuncFormatter, LogLocator, NullLocator

from lsmm._support.files import PathLike, atomic_path, one_line

# Okabe and Ito's colours, which readers with a colour deficiency can tell apart.
COLORS = ["#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00", "#56B4E9", "#000000"]
MARKERS = ["o", "s", "^", "D", "v", "P", "X", "*"]
GREY = "#6B7280"
DPI = 160
# Used where installed, for the characters that matplotlib's own font lacks.
FALLBACK_FONTS = [
    "Arial Unicode MS", "WenQuanYi Micro Hei", "WenQuanYi Zen Hei", "Droid Sans Fallback", "Noto Sans CJK JP",
    "Hiragino Sans",
]  # fmt: skip
SETTINGS = {
    "font.size": 9,
    "axes.titlesize": 10,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.edgecolor": GREY,
    "axes.axisbelow": True,
    "axes.prop_cycle": cycler(color=COLORS),
    "figure.constrained_layout.h_pad": 0.08,
    "figure.constrained_layout.w_pad": 0.08,
    "grid.color": "#E5E7EB",
    "legend.frameon": False,
    "lines.linewidth": 1.4,
    "lines.markersize": 5,
    "pdf.fonttype": 42,
}
# What a function that draws yields for each figure: its file's stem, the figure and its caption.
Drawn = Iterator[tuple[str, Figure, str]]
Dash = Literal["", "-", "--", ":", "-."]
Fill = Literal["full", "left", "none"]


@contextmanager
def style() -> Iterator[None]:
    """Draw and save inside this block. It ignores the user's own matplotlib settings."""
    with matplotlib.style.context(["default", {**SETTINGS, "font.family": _families()}]):
        yield


def panels(count: int, columns: int = 3, size: tuple[float, float] = (3.3, 2.7)) -> tuple[Figure, list[Axes]]:
    """A figure of `count` panels, each `size` inches, in even rows of at most `columns`."""
    rows = math.ceil(count / columns)
    columns = math.ceil(count / rows)
    figure = Figure(figsize=(size[0] * columns, size[1] * rows), layout="constrained")
    grid = figure.add_gridspec(rows, columns)
    return figure, [figure.add_subplot(grid[divmod(i, columns)]) for i in range(count)]


def literal(text: str) -> str:
    """A user's text for a title, label or legend. A character that no installed font has becomes its code point."""
    shown = "".join(each if _drawable(each) else f"[U+{ord(each):04X}]" for each in one_line(text))
    # Matplotlib reads $...$ as mathematics, and drops a legend's labels that start with an underscore.
    return ("\N{ZERO WIDTH SPACE}" if shown.startswith("_") else "") + shown.replace("$", r"\$")


def file_stems(names: Iterable[str]) -> dict[str, str]:
    """A user's names of metrics or settings as parts of file names, distinct on any system and safe in LaTeX."""
    stems: dict[str, str] = {}
    for name in names:
        stem = re.sub(r"[^a-z0-9]+", "_", name.lower())[:80]
        while stem in stems.values():
            stem += "_"
        stems[name] = stem
    return stems


def save(figure: Figure, folder: PathLike, name: str) -> Path:
    """Write `name`.pdf and `name`.png, the same bytes for the same figure, and return the PNG's path."""
    figure.draw_without_rendering()
    figure.set_layout_engine("none")  # lay out once for both formats
    box = figure.get_tightbbox().padded(0.08)
    with atomic_path(Path(folder) / f"{name}.pdf") as scratch:
        figure.savefig(scratch, bbox_inches=box, metadata={"CreationDate": None})
    png = Path(folder) / f"{name}.png"
    with atomic_path(png) as scratch:
        figure.savefig(scratch, bbox_inches=box, dpi=DPI)
    return png


class Look(TypedDict, total=False):
    """Arguments of matplotlib's `plot`."""

    color: str
    marker: str
    linestyle: Dash
    fillstyle: Fill
    alpha: float
    linewidth: float
    markersize: float
    zorder: int


POINTS = Look(linestyle="")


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


@cache
def _families() -> list[str]:
    installed = {font.name for font in font_manager.fontManager.ttflist}
    return ["DejaVu Sans", *(name for name in FALLBACK_FONTS if name in installed)]


@cache
def _drawable(character: str) -> bool:
    paths = (font_manager.findfont(font_manager.FontProperties(family=[name])) for name in _families())
    return character.isascii() or any(font_manager.get_font(path).get_char_index(ord(character)) for path in paths)
