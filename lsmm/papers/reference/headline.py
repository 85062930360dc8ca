"""The README's picture."""

import numpy as np
from matplotlib.artist import Artist
from matplotlib.container import Container

from lsmm._support.files import PathLike
from lsmm.papers.reference.auto_tables import AUTO, best_published
from lsmm.reporting.canvas import COLORS, panels, save, style
from lsmm.reporting.study import MAIN_METRIC, Study

_BARS = {
    "BR-KNN": ("BR-KNN, Euclidean", "#C4C9D1"),
    "BR-KNN-LSMM-SE": ("BR-KNN with LSMM-SE", COLORS[5]),
    "Kernel-ridge": ("Kernel ridge", COLORS[4]),
    "SoftKNN-VoteLSMM": ("SoftKNN with VoteLSMM", COLORS[2]),
    AUTO: ("AutoLSMM", COLORS[0]),
}
_GROUP_WIDTH = 0.8


def write_headline(study: Study, folder: PathLike) -> None:
    """headline.png and headline.pdf."""
    names = study.dataset_names
    means = study.summary[study.summary["metric"] == MAIN_METRIC].pivot(
        index="dataset", columns="method", values="mean"
    )
    best, places = best_published(study).xs(MAIN_METRIC, level="metric")[names], np.arange(len(names))
    bars = {method: look for method, look in _BARS.items() if method in means}
    width = _GROUP_WIDTH / len(bars)
    with style():
        figure, (axes,) = panels(1, size=(8.6, 2.8))
        first = places - (_GROUP_WIDTH - width) / 2
        handles: list[Artist | Container] = [
            axes.bar(first + position * width, means.loc[names, method], width, label=title, color=ink)
            for position, (method, (title, ink)) in enumerate(bars.items())
        ]
        reach, title = _GROUP_WIDTH / 2, "Published: BR-KNN with the better LSMM"
        handles.append(axes.hlines(best, places - reach, places + reach, "black", label=title))
        axes.set_xticks(places, names)
        axes.set(ylabel="Average precision", ylim=(0, 1), xlim=(-0.55, len(names) - 0.45))
        axes.tick_params(length=0)
        axes.grid(axis="y")
        figure.legend(handles=handles, loc="outside upper center", ncols=3)
        save(figure, folder, "headline")
