"""How a model does: on labelled rows, for `lsmm score`, and as expected from its held-out scores, for `lsmm fit`."""

import math
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from lsmm._support.arrays import Indices, Labels, Matrix
from lsmm.datasets.dataset import Dataset
from lsmm.datasets.messages import listed, notice
from lsmm.evaluation.fold import narrowed
from lsmm.evaluation.measures import LabelScores, label_scores
from lsmm.evaluation.metrics import FoundMetric, evaluate
from lsmm.evaluation.thresholds import Decisions, OutOfReachError, Rates, Rule, expected_rates, parse_rule, rates
from lsmm.model.named_model import NamedModel, can, excerpts, held_out_record, predicted_blocks

_USUAL_RULES = ("hamming_loss", "micro_f1", "macro_f1", "precision=0.8", "precision=0.9", "recall=0.9")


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


def score_model(
    model: NamedModel,
    data: Dataset,
    metrics: list[FoundMetric],
    threshold: str | None = None,
    top: int | None = None,
    at_least_one: bool = False,
) -> Scorecard:
    """The labels of `data` are the model's, and then any that it has never seen."""
    known = len(model.label_names)
    unseen = dict(zip(data.label_names[known:], (data.Y[:, known:] == 1).sum(axis=0).tolist(), strict=True))
    if unseen:
        notice(f"The model has never seen {listed(unseen)}. The figures cover only the labels that it knows.")
    # Some repeated texts are natural, so it takes most of the rows.
    trained = set(model.excerpts or [])
    if 2 * sum(text in trained for text in excerpts(data) or []) > len(data):
        notice(
            "Most of these rows have the text of a training row, so the figures are too optimistic. Score other rows."
        )
    scores, decisions, _ = map(
        np.concatenate, zip(*predicted_blocks(model, data, threshold, top, at_least_one), strict=True)
    )
    return Scorecard(model.label_names, narrowed(data.Y[:, :known]), scores, decisions, metrics, unseen)


class Expectations(NamedTuple):
    n_rows: int
    by_rule: dict[str, Rates | None]  # None where a target is out of reach


def expectations(model: NamedModel, chosen: Rule | None) -> Expectations | None:
    """Under the usual rules and the chosen one. None if the model has no held-out scores at hand."""
    if not (model.cross_validation or can(model.classifier, "holds_out_in_fit")):
        return None
    record = held_out_record(model)
    by_rule: dict[str, Rates | None] = dict.fromkeys([*_USUAL_RULES, *([str(chosen)] if chosen else [])])
    for name in by_rule:
        with suppress(OutOfReachError):
            by_rule[name] = expected_rates(parse_rule(name), *record)
    return Expectations(len(record.Y), by_rule)
