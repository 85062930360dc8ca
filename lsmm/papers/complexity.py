"""The measured time of one step of LSMM, beside the cost that the paper's analysis of complexity gives it."""

import numpy as np
import pandas as pd

from lsmm._support.files import REFERENCE
from lsmm.reporting.canvas import GREY, Drawn, Look, legend, looks, panels, plain_log_ticks
from lsmm.study.results import read_table

STEP_TIMES = REFERENCE / "complexity.csv"
# The sizes of the benchmark's rows while another one varies.
BASE = {"rows": 1000, "features": 128, "labels": 4}
# The highest power of each size in the paper's O(q (n kt ki d² + C d n² + C d³)).
PUBLISHED_POWERS = {"rows": 2, "features": 3, "labels": 1}
_PUBLISHED_LOOK = Look(color=GREY, linestyle="--", linewidth=1)


def powers(times: pd.DataFrame) -> pd.Series:
    """By varied size and learner: the slope of the least-squares line through the logarithms."""
    lines = times.groupby(["varied", "learner"], sort=False)[["size", "seconds"]]
    return lines.apply(lambda line: np.polyfit(np.log(line["size"]), np.log(line["seconds"]), 1)[0])


def complexity_figure() -> Drawn:
    times = read_table(STEP_TIMES)
    times["milliseconds"] = 1000 * times["seconds"]
    slopes, by_learner = powers(times), looks(list(times["learner"].unique()))
    figure, all_axes = panels(len(BASE), size=(2.7, 2.7))
    for axes, varied in zip(all_axes, BASE, strict=True):
        lines = times[times["varied"] == varied]
        for learner, line in lines.groupby("learner", sort=False):
            label = f"{slopes[varied, learner]:.1f}"
            axes.plot(line["size"], line["milliseconds"], label=label, **by_learner[learner])
        axes.set(xscale="log", yscale="log", xlabel=varied.capitalize())
        axes.set_ylim(0.6 * times["milliseconds"].min(), 1.6 * times["milliseconds"].max())
        sizes = np.unique(lines["size"])
        growth = (sizes / sizes[0]) ** PUBLISHED_POWERS[varied]
        start = lines.loc[lines["size"] == sizes[0], "milliseconds"].max()
        axes.plot(sizes, start * growth, label=str(PUBLISHED_POWERS[varied]), **_PUBLISHED_LOOK)
        plain_log_ticks(axes.yaxis)
        axes.set_xticks(sizes, map(str, sizes), size=8)
        axes.set_xticks([], minor=True)
        axes.legend(title="Slope", loc="lower right", fontsize=7, title_fontsize=7, labelspacing=0.2)
        axes.grid()
    all_axes[0].set_ylabel("CPU milliseconds per step")
    legend(figure, by_learner | {"Published: the highest power": _PUBLISHED_LOOK})
    base = ", ".join(f"{size:,} {name}" for name, size in BASE.items())
    caption = (
        f"The time of one L-BFGS step on random rows ({base}) as one size varies, in our stored measurement on one "
        "thread. The paper gives a step the cost O(q (n kt ki d² + C d n² + C d³)), for n rows, d features, q labels, "
        "C local maps per label, kt targets and ki imposters. The dashed lines show only the growth of its highest "
        "power. Ours projects the rows before it subtracts the pairs, and so takes O(q C n r (d + kt + ki)) at the "
        "rank r. The search for pairs is quadratic in the rows, but runs once per fit and is not included. The "
        "base sizes are timed anew in each panel, so their three times show the noise."
    )
    yield "complexity", figure, caption
