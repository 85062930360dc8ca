"""A classifier may stand alone or at the end of a Pipeline. These functions see it either way."""

from sklearn.base import BaseEstimator
from sklearn.pipeline import Pipeline

from lsmm._support.arrays import MatrixLike


def steps(classifier: BaseEstimator) -> list[BaseEstimator]:
    if not isinstance(classifier, Pipeline):
        return [classifier]
    return [inner for _, step in classifier.steps if step not in (None, "passthrough") for inner in steps(step)]


def last_step(classifier: BaseEstimator) -> BaseEstimator:
    return steps(classifier)[-1]


def can(classifier: BaseEstimator, capability: str) -> bool:
    """Whether the classifier has that method, or that flag set: see MultiLabelClassifier."""
    return bool(getattr(last_step(classifier), capability, False))


def through_steps(classifier: BaseEstimator, X: MatrixLike) -> tuple[BaseEstimator, MatrixLike]:
    """The classifier at the end of a Pipeline, and the rows as it sees them."""
    *transformers, last = steps(classifier)
    for step in transformers:
        X = step.transform(X)
    return last, X


def own_rule(classifier: BaseEstimator) -> str | None:
    """The rule that a user gave a calibrated classifier as its setting `threshold`."""
    given = last_step(classifier).threshold if can(classifier, "calibrated") else "hamming_loss"
    return None if given == "hamming_loss" else str(given)
