"""The training rows behind each score, from any classifier that can name them."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from sklearn.pipeline import Pipeline

from lsmm.classifiers.base import NeighborClassifier
from lsmm.errors import InputError


class Evidence(NamedTuple):
    """Each is queries x labels x neighbours, the weightiest neighbour first."""

    rows: NDArray[Any]
    has_label: NDArray[Any]
    distances: NDArray[np.float64]
    weights: NDArray[np.float64]  # shares of the vote


def last_step(model: Any, X: Any) -> tuple[Any, Any]:
    """The classifier at the end of a Pipeline, and the rows as it sees them."""
    while isinstance(model, Pipeline):
        X, model = model[:-1].transform(X) if len(model) > 1 else X, model[-1]
    return model, X


def gather(classifier: Any, X: Any, labels: list[int], top: int) -> Evidence:
    if isinstance(classifier, NeighborClassifier):
        rows, distances, weights = _by_label(classifier, X, labels, top)
    elif hasattr(classifier, "explain"):  # one list of rows serves all labels
        rows, distances, weights = (each[:, None].repeat(len(labels), 1) for each in classifier.explain(X, top))
    else:
        raise InputError(
            f"{type(classifier).__name__} does not predict from training rows, so there are none to show. "
            "Fit a nearest-neighbour method."
        )
    return Evidence(rows, classifier.Y_train_[rows, np.array(labels)[:, None]], distances, weights)


def _by_label(classifier: NeighborClassifier, X: Any, labels: list[int], top: int) -> tuple[NDArray[Any], ...]:
    X = classifier._queries(X)
    shape = X.shape[0], len(labels), min(top, classifier.n_neighbors)
    rows, distances, weights = np.empty(shape, np.intp), np.empty(shape), np.empty(shape)
    for block, space, found in classifier._search(X):
        # ML-KNN counts its neighbours, so each weighs the same.
        votes = getattr(classifier, "_vote_weights", np.ones_like)(found.distances)
        places = np.isin(labels, space.labels)
        rows[block, places] = found.rows[:, None, :top]
        distances[block, places] = np.sqrt(found.distances[:, None, :top])
        weights[block, places] = (votes / votes.sum(axis=1, keepdims=True))[:, None, :top]
    return rows, distances, weights
