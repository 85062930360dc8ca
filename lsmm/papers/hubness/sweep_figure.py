"""Skewness and accuracy from cosine through each beta to commute time."""

from collections.abc import Mapping

import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D

from lsmm.papers.hubness.corpora import SOURCES
from lsmm.papers.hubness.settings import BETAS, TITLES
from lsmm.reporting.canvas import COLORS, GREY, MARKERS, panels

_TICKS = ["Cosine", *(f"β = {beta:g}" for beta in BETAS), "Commute", "Centred"]


def sweep_figure(curves: Mapping[str, pd.DataFrame], published: pd.DataFrame) -> Figure:
    """Two panels per corpus, each with the labelled `curves` and with the published one if there is one."""
    names = list(pd.concat(curves)["corpus"].unique())
    places = [(name, score) for score in ("skewness", "accuracy") for name in names]
    figure, axes = panels(len(places), columns=max(2, len(names)), size=(3.4 if len(names) > 2 else 4.2, 2.9))
    lines = {}
    for panel, (name, score) in zip(axes, places, strict=True):
        for (label, results), color, marker in zip(curves.items(), COLORS, MARKERS, strict=False):
            lines[label] = _curve(panel, results[results["corpus"] == name], score, color, marker)
        if len(theirs := published[published["corpus"] == name]):
            lines["Published"] = _curve(panel, theirs, score, GREY, "s", dotted=True)
        panel.set_xticks(range(len(_TICKS)), _TICKS, rotation=60, ha="right", rotation_mode="anchor")
        panel.set(title=SOURCES[name].title, ylabel=score.capitalize())
        panel.grid(axis="y")
    figure.legend(lines.values(), lines.keys(), loc="outside upper center", ncols=3)
    return figure


def _curve(panel: Axes, results: pd.DataFrame, score: str, color: str, marker: str, dotted: bool = False) -> Line2D:
    *sweep, centered = results.set_index("measure").loc[list(TITLES), score]
    # Centring is no step of the sweep, so its point stands alone.
    (line,) = panel.plot(sweep)
    (point,) = panel.plot(len(sweep), centered)
    for each in (line, point):
        each.set(color=color, marker=marker, fillstyle="none")  # hollow, since curves can coincide
        if dotted:
            each.set(markersize=7, linestyle=":")
    return line
