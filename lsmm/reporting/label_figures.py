"""Each label's score against its frequency."""

import numpy as np
import pandas as pd
from matplotlib.ticker import FuncFormatter

from lsmm.reporting.canvas import literal, panels
from lsmm.reporting.label_tables import label_frame, label_methods, omissions
from lsmm.reporting.looks import Drawn, control_note, legend, looks, plain_log_ticks
from lsmm.reporting.study import Study

GROUPS = 8
MOST_FAINT_POINTS = 1500  # in a panel, beyond which they would hide the lines
SCORES = {"f1": "F1", "auc": "AUC"}


def _group_means(points: pd.DataFrame, score: str) -> pd.DataFrame:
    """Over groups of about equally many labels. Labels of one frequency stay together."""
    group = (points["frequency"].rank(method="min") - 1) * GROUPS // len(points)
    means = points.assign(frequency=np.log(points["frequency"])).groupby(group)[["frequency", score]].mean()
    return means.assign(frequency=np.exp(means["frequency"]))


def frequency_figures(study: Study) -> Drawn:
    frame, methods = label_frame(study), label_methods(study)
    frame = frame[frame["method"].isin(methods) & (frame["frequency"] > 0)]
    by_method = looks(methods, study.control)
    for score, title in SCORES.items():
        by_dataset = frame.dropna(subset=score).groupby("dataset", sort=False)
        if not len(by_dataset):
            continue
        figure, all_axes = panels(len(by_dataset))
        for axes, (dataset, part) in zip(all_axes, by_dataset, strict=True):
            for method, points in part.groupby("method", sort=False):
                if len(part) <= MOST_FAINT_POINTS:
                    axes.scatter(points["frequency"], points[score], 6, by_method[method]["color"], alpha=0.25, lw=0)
                means = _group_means(points, score)
                axes.plot(means["frequency"], means[score], **by_method[method])
            axes.set(title=literal(dataset), xlabel="Label frequency", ylabel=title)
            if part["frequency"].max() > 5 * part["frequency"].min():
                axes.set_xscale("log")
                plain_log_ticks(axes.xaxis)
            else:
                axes.locator_params("x", nbins=5)
            axes.xaxis.set_major_formatter(FuncFormatter(lambda share, _: f"{100 * share:.4g}%"))
            axes.grid()
        legend(figure, {study.label[method]: each for method, each in by_method.items()})
        caption = (
            f"{title} per label against the share of rows that have the label. A line joins the means of up to "
            f"{GROUPS} groups of labels of similar frequency. Faint points, where there is room, are single labels."
        )
        yield f"label_{score}", figure, caption + control_note(study, methods) + omissions(study)
