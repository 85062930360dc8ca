"""The figures of `lsmm score`, for its text, its table and its page."""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from lsmm._support.arrays import Indices, Labels, Matrix
from lsmm.cli.outputs import figure
from lsmm.evaluation.metrics import FoundMetric, evaluate
from lsmm.evaluation.per_label import LabelScores, label_scores
from lsmm.evaluation.thresholds import Decisions, Rates, rates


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
    Y: Labels
    scores: Matrix
    decisions: Decisions
    metrics: list[FoundMetric]
    unseen: dict[str, int]  # labels that the model lacks, with their numbers of rows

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
            LabelColumn("predicted", "Predicted", self.decisions.sum(axis=0)),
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
