"""How a model does on labelled rows, for `lsmm score`."""

import math
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from lsmm._support.arrays import Indices, Labels, Matrix
from lsmm.datasets.dataset import Dataset
from lsmm.datasets.messages import listed, notice
from lsmm.evaluation.expectations import Rates, rates
from lsmm.evaluation.fold import narrowed
from lsmm.evaluation.measures import LabelScores, label_scores
from lsmm.evaluation.metrics import FoundMetric, evaluate
from lsmm.evaluation.thresholds import Decisions
from lsmm.model.decisions import Decider
from lsmm.model.fingerprints import fingerprints
from lsmm.model.named_model import NamedModel, Predicted
from lsmm.model.pipelines import can


class OverallFigure(NamedTuple):
    name: str
    title: str
    value: float


class LabelColumn(NamedTuple):
    name: str
    title: str
    values: NDArray[np.number]


@dataclass(frozen=True, eq=False)
class Scorecard:
    label_names: list[str]
    Y: Labels  # or NaN where unknown
    scores: Matrix
    decisions: Decisions
    metrics: list[FoundMetric]
    unseen: dict[str, int]  # labels that the model lacks, with their numbers of rows
    n_trained: int | None = None  # the rows that equal a training row, if the model can tell

    @cached_property
    def pooled(self) -> Rates:
        return rates(self.decisions, self.Y)

    @cached_property
    def by_label(self) -> LabelScores:
        return label_scores(self.Y, self.scores, self.decisions.astype(np.int8))

    @cached_property
    def overall(self) -> list[OverallFigure]:
        values = evaluate(self.Y, self.scores, self.decisions, [metric.name for metric in self.metrics])
        return [
            OverallFigure("precision", "Precision", self.pooled.precision),
            OverallFigure("recall", "Recall", self.pooled.recall),
            OverallFigure("untagged", "Share of untagged rows", self.pooled.untagged),
            *(OverallFigure(metric.name, metric.title, values[metric.name]) for metric in self.metrics),
        ]

    @cached_property
    def per_label(self) -> list[LabelColumn]:
        return [
            LabelColumn("rows", "Rows", self.by_label.positives),
            LabelColumn("predicted", "Predicted", self.by_label.true_positives + self.by_label.false_positives),
            LabelColumn("precision", "Precision", self.by_label.precision),
            LabelColumn("recall", "Recall", self.by_label.recall),
            LabelColumn("f1", "F1", self.by_label.f1),
            LabelColumn("auc", "AUC", self.by_label.auc),
        ]

    @property
    def commonest_first(self) -> Indices:
        return np.argsort(-self.by_label.positives, kind="stable")

    def overall_cells(self) -> list[list[str]]:
        return [[each.title, figure(each.value)] for each in self.overall]

    def label_cells(self) -> list[list[str]]:
        """The headings, and then a line for each label."""
        forms = [",d" if column.values.dtype.kind == "i" else ".3f" for column in self.per_label]
        lines = [["Label", *(column.title for column in self.per_label)]]
        for label in self.commonest_first:
            values = (column.values[label].item() for column in self.per_label)
            lines.append([self.label_names[label], *map(figure, values, forms)])
        return lines

    def unseen_cells(self) -> list[list[str]]:
        return [["Label never seen", "Rows"], *([name, f"{count:,}"] for name, count in self.unseen.items())]


def figure(value: float, form: str = ".3f") -> str:
    return "-" if math.isnan(value) else format(value, form)


def score_model(model: NamedModel, data: Dataset, metrics: list[FoundMetric], decider: Decider) -> Scorecard:
    """The labels of `data` are the model's, and then any that it has never seen."""
    known = len(model.label_names)
    unseen = dict(zip(data.label_names[known:], (data.Y[:, known:] == 1).sum(axis=0).tolist(), strict=True))
    if unseen:
        notice(f"The model has never seen {listed(unseen)}. The figures cover only the labels that it knows.")
    recognised = model.training.recognises(data)
    n_trained = None if recognised is None else int(recognised.sum())
    if n_trained:
        notice(
            f"The model was trained on {n_trained:,} of these {len(data):,} rows, or on rows equal to them, which "
            "makes the figures too optimistic. Score other rows."
        )
    _notice_validation_rows(model, data, decider)
    found = Predicted.joined(model.blocks(data, decider))
    Y = narrowed(data.Y[:, :known])
    return Scorecard(model.shown_labels, Y, found.scores, found.decisions, metrics, unseen, n_trained)


def _notice_validation_rows(model: NamedModel, data: Dataset, decider: Decider) -> None:
    validated = None if model.record is None else model.record.fingerprints
    if validated is None or not decider.rules.needs_evidence(can(model.classifier, "calibrated")):
        return
    if n_rows := int(np.isin(fingerprints(data), validated).sum()):
        notice(
            f"The thresholds were chosen on {n_rows:,} of these {len(data):,} rows, which were given as `validation`. "
            "That makes the figures somewhat too optimistic."
        )
