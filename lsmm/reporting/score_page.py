"""The page of `lsmm score --html`: its tables, with precision-recall and reliability plots."""

from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
from matplotlib.axes import Axes
from scipy.stats import binomtest
from sklearn.metrics import precision_recall_curve

from lsmm._support.arrays import Labels, Matrix
from lsmm.model.scorecard import Scorecard
from lsmm.reporting.canvas import COLORS, GREY, literal, panels, save, style
from lsmm.reporting.page import Block, Picture, Section, write_page
from lsmm.reporting.table import Table

_MOST_PANELS, _BINS, _TITLE_LENGTH = 30, 10, 22
_CURVE = "The curve shows the precision and recall at every threshold, and the dot marks the scored predictions."
_RELIABILITY = (
    "The reliability plot sorts the scores into ten bins, and shows how often the label was present in each, with a "
    "95% interval. Scores on the diagonal can be read as probabilities."
)


def write_score_page(path: Path, title: str, summary: str, card: Scorecard) -> None:
    label_headings, *label_rows = card.label_cells()
    lower = ", ".join(metric.title for metric in card.metrics if not metric.higher_is_better)
    caption = "Precision and recall count all labels together." + (f" Lower is better for {lower}." if lower else "")
    overall: list[Block] = [Table("overall", caption, ["Metric", "Value"], card.overall_cells())]
    per_label: list[Block] = [
        Table(
            "labels", "The commonest label comes first. A dash marks an undefined figure.", label_headings, label_rows
        )
    ]
    unseen_headings, *unseen_rows = card.unseen_cells()
    unseen = Table(
        "unseen", "The model cannot predict these labels, and no figure includes them.", unseen_headings, unseen_rows
    )
    with TemporaryDirectory() as folder, style():
        if card.by_label.positives.any():
            overall.append(_pooled_picture(card, folder))
            per_label.append(_label_picture(card, folder))
        sections = [
            Section("Overall", overall),
            Section("Labels never seen", [unseen] if card.unseen else []),
            Section("Per label", per_label),
        ]
        write_page(path, title, summary, sections)


def _pooled_picture(card: Scorecard, folder: str) -> Picture:
    are_probabilities = card.scores.min() >= 0 and card.scores.max() <= 1
    known = card.Y >= 0
    figure, axes = panels(1 + are_probabilities, size=(3.8, 3.3))
    _curve(axes[0], card.Y[known], card.scores[known], card.pooled.recall, card.pooled.precision)
    axes[0].set(title="Precision and recall", xlabel="Recall", ylabel="Precision")
    if are_probabilities:
        _reliability(axes[1], card.Y[known], card.scores[known])
    second = (
        _RELIABILITY if are_probabilities else "These scores are not probabilities, so there is no reliability plot."
    )
    return Picture(save(figure, folder, "overall"), f"All labels are counted together. {_CURVE} {second}")


def _label_picture(card: Scorecard, folder: str) -> Picture:
    present = [label for label in card.commonest_first if card.by_label.positives[label]]
    shown = present[:_MOST_PANELS]
    figure, axes = panels(len(shown), columns=5, size=(1.9, 1.8))
    recall, precision = card.by_label.recall, card.by_label.precision
    for panel, label in zip(axes, shown, strict=True):
        known = card.Y[:, label] >= 0
        _curve(panel, card.Y[known, label], card.scores[known, label], recall[label], precision[label])
        name = card.label_names[label]
        panel.set_title(literal(name if len(name) <= _TITLE_LENGTH else name[: _TITLE_LENGTH - 1] + "…"), size=9)
        panel.set(xticks=[0, 0.5, 1], yticks=[0, 0.5, 1])
    figure.supxlabel("Recall", size=9)
    figure.supylabel("Precision", size=9)
    which = "label that occurs" if shown == present else f"of the {len(shown)} commonest labels"
    return Picture(save(figure, folder, "labels"), f"There is one panel for each {which}. {_CURVE}")


def _curve(axes: Axes, y: Labels, scores: Matrix, chosen_recall: float, chosen_precision: float) -> None:
    precision, recall, _ = precision_recall_curve(y, scores, drop_intermediate=True)
    # Its last point, of no predictions at all, is a convention.
    axes.plot(recall[:-1], precision[:-1], marker="." if len(recall) < 20 else "")
    axes.plot(chosen_recall, chosen_precision, "o", color=COLORS[1], clip_on=False)
    axes.set(xlim=(0, 1.02), ylim=(0, 1.02))
    axes.grid()


def _reliability(axes: Axes, y: Labels, scores: Matrix) -> None:
    bins = np.minimum(scores * _BINS, _BINS - 1).astype(int)
    axes.plot([0, 1], [0, 1], "--", color=GREY, linewidth=1)
    for inside in (bins == each for each in np.unique(bins)):
        interval = binomtest(int(y[inside].sum()), int(inside.sum())).proportion_ci(method="wilson")
        axes.vlines(scores[inside].mean(), interval.low, interval.high, color=COLORS[0], linewidth=1)
        axes.plot(scores[inside].mean(), y[inside].mean(), "o", color=COLORS[0], clip_on=False)
    axes.set(title="Reliability", xlabel="Mean score", ylabel="Share with the label", xlim=(0, 1.02), ylim=(0, 1.02))
    axes.grid()
