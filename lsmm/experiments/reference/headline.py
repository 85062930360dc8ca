"""The README's picture."""

from typing import Any

import numpy as np

from lsmm._support.files import PathLike
from lsmm.experiments.reference.auto_tables import AUTO, best_published
from lsmm.reporting.canvas import COLORS, panels, save, style
from lsmm.reporting.study import MAIN_METRIC, Study

_BARS = {
    "BR-KNN": ("BR-KNN, Euclidean", "#C4C9D1"),
    "BR-KNN-LSMM-SE": ("BR-KNN with LSMM-SE", COLORS[5]),
    AUTO: ("AutoLSMM", COLORS[0]),
}
_BAR_WIDTH = 0.26


def write_headline(study: Study, folder: PathLike) -> None:
    """headline.png and headline.pdf."""
    names = study.dataset_names
    means = study.summary[study.summary["metric"] == MAIN_METRIC].pivot(
        index="dataset", columns="method", values="mean"
    )
    best, places = best_published(study).xs(MAIN_METRIC, level="metric")[names], np.arange(len(names))
    with style():
        figure, (axes,) = panels(1, size=(8.6, 2.5))
        handles: list[Any] = [
            axes.bar(places + (position - 1) * _BAR_WIDTH, means.loc[names, method], _BAR_WIDTH, label=title, color=ink)
            for position, (method, (title, ink)) in enumerate(_BARS.items())
        ]
        reach = 1.6 * _BAR_WIDTH
        handles.append(axes.hlines(best, places - reach, places + reach, "black", label="Best published"))
        axes.set_xticks(places, names)
        axes.set(ylabel="Average precision", ylim=(0, 1), xlim=(-0.55, len(names) - 0.45))
        axes.tick_params(length=0)
        axes.grid(axis="y")
        figure.legend(handles=handles, loc="outside upper center", ncols=len(handles))
        save(figure, folder, "headline")
