"""Scores and predictions from any scikit-learn classifier, as rows x labels."""

import numpy as np
from numpy.typing import NDArray
from scipy import sparse
from sklearn.base import BaseEstimator

from lsmm._support.arrays import Features, Matrix, MatrixLike


def gives_scores(classifier: object) -> bool:
    return hasattr(classifier, "predict_proba") or hasattr(classifier, "decision_function")


def _as_matrix(values: MatrixLike) -> np.ndarray:
    array = np.asarray(sparse.csr_array(values).toarray() if sparse.issparse(values) else values)
    return array.reshape(len(array), -1)


def scores_and_predictions(
    classifier: BaseEstimator, X: Features, **named: object
) -> tuple[Matrix, NDArray[np.integer]]:
    if hasattr(classifier, "_decide"):  # ours predict from their scores, which spares a second search
        scores = classifier.predict_proba(X, **named)
        return scores, classifier._decide(scores).astype(np.int64)
    predictions = _as_matrix(classifier.predict(X, **named))
    if not hasattr(classifier, "predict_proba"):
        return _as_matrix(classifier.decision_function(X, **named)), predictions
    scores = classifier.predict_proba(X, **named)
    classes = getattr(classifier, "classes_", [])
    if predictions.shape[1] == 1 and not isinstance(scores, list) and len(classes) and np.ndim(classes[0]) == 0:
        scores, classes = [scores], [classes]  # a single label is taken for a binary target
    if isinstance(scores, list):
        # One array per label, with a column for each class that the label showed in training.
        classes = classes if len(classes) else [[0, 1]] * len(scores)
        columns = [each[:, np.equal(seen, 1)].sum(axis=1) for each, seen in zip(scores, classes, strict=True)]
        scores = np.column_stack(columns)
    return _as_matrix(scores), predictions
