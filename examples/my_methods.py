"""A classifier and a metric learner of one's own, as examples/own_methods.yaml uses them."""

from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator, ClassifierMixin, TransformerMixin
from sklearn.linear_model import Ridge


class LabelRidge(ClassifierMixin, BaseEstimator):
    """A classifier needs fit, predict, and predict_proba or decision_function, each rows x labels."""

    def __init__(self, alpha: float = 1.0) -> None:
        self.alpha = alpha

    def fit(self, X: Any, Y: Any) -> Self:
        self.ridge_ = Ridge(self.alpha).fit(X, 2 * Y - 1)
        return self

    def decision_function(self, X: Any) -> Any:
        return self.ridge_.predict(X)

    def predict(self, X: Any) -> Any:
        return (self.decision_function(X) > 0).astype(int)


class FeatureWeights(TransformerMixin, BaseEstimator):
    """A metric learner needs fit and transform. BR-KNN and ML-KNN then search among the transformed rows."""

    def __init__(self, power: float = 1.0) -> None:
        self.power = power

    def fit(self, X: Any, Y: Any) -> Self:
        covariances = (X - X.mean(axis=0)).T @ Y / len(X)
        self.weights_ = np.linalg.norm(covariances, axis=1) ** self.power
        return self

    def transform(self, X: Any) -> Any:
        return X * self.weights_
