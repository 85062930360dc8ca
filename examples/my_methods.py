"""A classifier and two metric learners of one's own, as examples/own_methods.yaml uses them."""

from functools import partial
from typing import Self

import numpy as np
from sklearn.base import BaseEstimator, ClassifierMixin, TransformerMixin
from sklearn.linear_model import Ridge

from lsmm import Space


class LabelRidge(ClassifierMixin, BaseEstimator):
    """A classifier needs fit, predict, and predict_proba or decision_function, each rows x labels."""

    def __init__(self, alpha: float = 1.0) -> None:
        self.alpha = alpha

    def fit(self, X: np.ndarray, Y: np.ndarray) -> Self:
        self.ridge_ = Ridge(self.alpha).fit(X, 2 * Y - 1)
        return self

    def decision_function(self, X: np.ndarray) -> np.ndarray:
        return self.ridge_.predict(X)

    def predict(self, X: np.ndarray) -> np.ndarray:
        return (self.decision_function(X) > 0).astype(int)


class FeatureWeights(TransformerMixin, BaseEstimator):
    """A metric learner needs fit and transform. BR-KNN and ML-KNN then search among the transformed rows."""

    def __init__(self, power: float = 1.0) -> None:
        self.power = power

    def fit(self, X: np.ndarray, Y: np.ndarray) -> Self:
        covariances = (X - X.mean(axis=0)).T @ Y / len(X)
        self.weights_ = np.linalg.norm(covariances, axis=1) ** self.power
        return self

    def transform(self, X: np.ndarray) -> np.ndarray:
        return X * self.weights_


class LabelWeights(BaseEstimator):
    """A learner with a metric for each label needs fit and spaces. With per_label=False, all labels share one."""

    def __init__(self, power: float = 1.0, per_label: bool = True) -> None:
        self.power = power
        self.per_label = per_label

    def fit(self, X: np.ndarray, Y: np.ndarray) -> Self:
        covariances = np.abs(Y.T @ (X - X.mean(axis=0))) / len(X)
        self.weights_ = (covariances if self.per_label else covariances.mean(axis=0, keepdims=True)) ** self.power
        return self

    def spaces(self, X: np.ndarray, Y: np.ndarray) -> list[Space]:
        stretches = [partial(np.multiply, weights) for weights in self.weights_]
        if not self.per_label:
            return [Space(range(Y.shape[1]), stretches)]
        return [Space([label], [stretch]) for label, stretch in enumerate(stretches)]
