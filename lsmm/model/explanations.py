"""What made each score: the training rows, and the words or features where the method can name them."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from sklearn.base import BaseEstimator
from sklearn.pipeline import Pipeline

from lsmm._support.arrays import Indices, Matrix, MatrixLike
from lsmm.datasets.dataset import Dataset
from lsmm.errors import InputError
from lsmm.model.named_model import NamedModel, is_auto

_MOST_FEATURES = 8


class Evidence(NamedTuple):
    """For one row and one label. A weight is a share of the vote or, from AutoLSMM, a push in log-odds."""

    rows: Indices
    has_label: Indices
    distances: Matrix
    weights: Matrix
    features: dict[str, float]


def through_steps(classifier: BaseEstimator, X: MatrixLike) -> tuple[BaseEstimator, MatrixLike]:
    """The classifier at the end of a Pipeline, and the rows as it sees them."""
    while isinstance(classifier, Pipeline):
        X, classifier = classifier[:-1].transform(X) if len(classifier) > 1 else X, classifier[-1]
    return classifier, X


def gather(model: NamedModel, data: Dataset, X: MatrixLike, labels: list[int], top: int) -> Iterator[list[Evidence]]:
    """For each row of `data`, whose prepared features are X, the evidence on each of the labels."""
    classifier, X = through_steps(model.classifier, X)
    if is_auto(model):
        for row, influence in enumerate(classifier.explain_labels(X, labels)):
            names, effects = _named_effects(model, data.take([row]), influence.features)
            evidence = []
            for label, pushes, by_feature in zip(labels, influence.rows, effects, strict=True):
                has_label = classifier.Y_train_[:, label]
                # Ridge regression gives some rows a push against their own tag, only to offset their neighbours.
                rows = _strongest(np.where((pushes > 0) == has_label, pushes, 0), top)
                features = {names[each]: float(by_feature[each]) for each in _strongest(by_feature, _MOST_FEATURES)}
                evidence.append(Evidence(rows, has_label[rows], influence.distances[rows], pushes[rows], features))
            yield evidence
    elif hasattr(classifier, "explain"):
        found = classifier.explain(X, top, labels=labels)
        for row in range(len(data)):
            by_label = zip(found.rows[row], found.has_label[row], found.distances[row], found.weights[row], strict=True)
            yield [Evidence(*of_label, features={}) for of_label in by_label]
    else:
        raise InputError(
            f"{type(classifier).__name__} does not predict from training rows, so there are none to show. "
            "Fit a nearest-neighbour method."
        )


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
