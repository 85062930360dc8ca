"""Scores and predictions from any scikit-learn classifier, as rows x labels."""

from typing import Any

import numpy as np
from numpy.typing import NDArray


def gives_scores(classifier: Any) -> bool:
    return hasattr(classifier, "predict_proba") or hasattr(classifier, "decision_function")


def _as_matrix(values: Any) -> NDArray[Any]:
    values = np.asarray(values.toarray() if hasattr(values, "toarray") else values)
    return values.reshape(len(values), -1)


def scores_and_predictions(classifier: Any, X: Any) -> tuple[NDArray[np.float64], NDArray[Any]]:
    if hasattr(classifier, "_decide"):  # ours predict from their scores, which spares a second search
        scores = classifier.predict_proba(X)
        return scores, classifier._decide(scores).astype(np.int64)
    predictions = _as_matrix(classifier.predict(X))
    if not hasattr(classifier, "predict_proba"):
        return _as_matrix(classifier.decision_function(X)), predictions
    scores = classifier.predict_proba(X)
    classes: Any = getattr(classifier, "classes_", None)
    if predictions.shape[1] == 1 and not isinstance(scores, list) and np.ndim(classes) == 1:
        scores, classes = [scores], [classes]  # a single label is taken for a binary target
    if isinstance(scores, list):
        # One array a label, with a column for each class that the label showed in training.
        classes = [[0, 1]] * len(scores) if classes is None else classes
        columns = [each[:, np.equal(seen, 1)].sum(axis=1) for each, seen in zip(scores, classes, strict=True)]
        scores = np.column_stack(columns)
    return _as_matrix(scores), predictions
