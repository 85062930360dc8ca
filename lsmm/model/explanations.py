"""What made each score: the training rows, and the words or features where the method can name them."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from sklearn.pipeline import Pipeline

from lsmm._support.arrays import Indices, Matrix
from lsmm._support.threads import blocks
from lsmm.datasets.dataset import Dataset
from lsmm.errors import InputError
from lsmm.model.named_model import NamedModel, PreparedRows
from lsmm.model.pipelines import can, through_steps

_MOST_FEATURES = 8
_NEIGHBORS_PER_BLOCK = 2**21


class Neighbor(NamedTuple):
    """A weight is a share of the vote or, where the classifier explains its labels, a push in log-odds."""

    training_row: int
    training_id: str | None
    has_label: int
    distance: float
    weight: float
    text: str | None


class Evidence(NamedTuple):
    """`features` and the label's `name` push in log-odds."""

    neighbors: list[Neighbor]
    features: dict[str, float]
    name: float | None = None


class Verdict(NamedTuple):
    """On one row and one label. A blank row has no evidence."""

    label: str
    score: float
    predicted: int
    evidence: Evidence | None


def verdicts(model: NamedModel, data: Dataset, labels: list[int], top: int) -> Iterator[list[Verdict]]:
    """For each row, those labels from the highest score down, each with at most `top` training rows."""
    names = model.shown_labels
    gather = _pushes if can(model.classifier, "explain_labels") else _votes
    for block in blocks(len(data), max(1, min(model.rows_per_block, _NEIGHBORS_PER_BLOCK // (len(labels) * top)))):
        part = model.embedded(data.take(block))
        rows = model.prepared(part)
        found = model.predicted(rows, model.decider())
        for scores, decisions, blank, _, of_row in zip(*found, gather(model, part, rows, labels, top), strict=True):
            on_labels = [
                Verdict(names[label], float(scores[label]), int(decisions[label]), None if blank else each)
                for label, each in zip(labels, of_row, strict=True)
            ]
            yield sorted(on_labels, key=lambda verdict: -verdict.score)


def _votes(
    model: NamedModel, data: Dataset, rows: PreparedRows, labels: list[int], top: int
) -> Iterator[list[Evidence]]:
    classifier, X = through_steps(model.classifier, rows.X)
    if not hasattr(classifier, "explain"):
        raise InputError(
            f"{type(classifier).__name__} does not predict from training rows, so there are none to show. "
            "Fit a nearest-neighbour method."
        )
    for of_row in zip(*classifier.explain(X, top, labels=labels), strict=True):
        yield [Evidence(_neighbors(model, *of_label), {}) for of_label in zip(*of_row, strict=True)]


def _pushes(
    model: NamedModel, data: Dataset, rows: PreparedRows, labels: list[int], top: int
) -> Iterator[list[Evidence]]:
    classifier, X = through_steps(model.classifier, rows.X)
    for row, influence in enumerate(classifier.explain_labels(X, labels, **rows.named)):
        names, effects = _named_effects(model, data.take([row]), influence.features)
        evidence = []
        for place, (pushes, by_feature) in enumerate(zip(influence.rows, effects, strict=True)):
            answers = classifier.Y_train_[:, labels[place]]
            # Ridge regression gives some rows a push against their own tag, only to offset their neighbours.
            shown = _strongest(np.where((pushes > 0) == answers, pushes, 0), top)
            neighbors = _neighbors(model, shown, answers[shown] == 1, influence.distances[shown], pushes[shown])
            features = {names[each]: float(by_feature[each]) for each in _strongest(by_feature, _MOST_FEATURES)}
            evidence.append(Evidence(neighbors, features, float(influence.name[place]) if rows.named else None))
        yield evidence


def _neighbors(
    model: NamedModel, rows: Indices, has_label: Indices, distances: Matrix, weights: Matrix
) -> list[Neighbor]:
    training = model.training
    return [
        Neighbor(
            row + 1 if training.numbers is None else int(training.numbers[row]),
            training.ids[row] if training.ids else None,
            int(answer),
            distance,
            weight,
            training.excerpts[row] if training.excerpts else None,
        )
        for row, answer, distance, weight in zip(
            *map(np.ndarray.tolist, (rows, has_label, distances, weights)), strict=True
        )
    ]


def _named_effects(model: NamedModel, row: Dataset, effects: Matrix) -> tuple[list[str], Matrix]:
    """No names where the classifier's features are not the file's: after a reduction or a step of a Pipeline."""
    if isinstance(model.classifier, Pipeline) or (model.preparation and model.preparation.reduction_ != "none"):
        return [], effects[:, :0]
    if model.preparation is None:
        return row.feature_names, effects
    names, effects = model.preparation.named_effects(row, effects)
    if len(model.layout["columns"]) == 1:
        names = [name.removeprefix(f"{model.layout['columns'][0]['name']}:") for name in names]
    return names, effects


def _strongest(pushes: Matrix, count: int) -> Indices:
    """From the strongest push up to the strongest push down. Each side gets half of `count`, and the stronger more."""
    order = np.argsort(-np.abs(pushes), kind="stable")[: max(1, np.count_nonzero(pushes))]
    sides = [order[pushes[order] > 0][: count // 2], order[pushes[order] < 0][: count // 2]]
    rest = order[~np.isin(order, np.concatenate(sides))]
    chosen = np.concatenate([*sides, rest])[:count]
    return chosen[np.argsort(-pushes[chosen], kind="stable")]
