import numpy as np
import pytest
from scipy.spatial.distance import cdist
from scipy.special import softmax

from lsmm.methods.reliab import RELIAB, propagate, ranking_costs, softmax_objective


def slow_importance(X, Y, tau):
    W = np.exp(-cdist(X, X, "sqeuclidean") / 2) - np.eye(len(X))
    P = W / np.sqrt(np.outer(W.sum(axis=1), W.sum(axis=1)))
    F = 0.5 * np.linalg.inv(np.eye(len(X)) - 0.5 * P) @ np.column_stack([np.full(len(X), tau), Y])
    return F / F.sum(axis=1, keepdims=True)


def slow_objective(logits, importance, Y, weight):
    total = 0
    for f, u, y in zip(softmax(logits, axis=1), importance, Y == 1, strict=True):
        ratio = 0 if y.all() else y.sum() / (~y).sum()
        total -= u @ np.log(f) + weight * ((f[1:][y] - f[0]).sum() + ratio * (f[0] - f[1:][~y]).sum())
    return total


def test_propagation_survives_weights_that_underflow():
    # Rows 0 and 1 are each other's nearest, and nothing reaches row 2.
    F = propagate(np.array([[0.0], [1e3], [1e5]]), np.array([[1], [0], [1]]))
    np.testing.assert_allclose(F, [[1, 2 / 3], [1, 1 / 3], [0.5, 0.5]])


def test_objective_and_gradient_follow_the_definition(data, numeric_gradient):
    X, Y = data
    importance, theta = slow_importance(X, Y, 0.2), np.random.default_rng(0).normal(size=(5, 5))

    def slow(theta):
        return slow_objective(X @ theta, importance, Y, 0.7)

    value, gradient = softmax_objective(theta, X, importance, 0.7 * ranking_costs(Y))
    assert value == pytest.approx(slow(theta))
    np.testing.assert_allclose(gradient, numeric_gradient(slow, theta), atol=1e-5)


def test_the_model_is_stationary_and_predicts_against_the_threshold_label(data, numeric_gradient):
    X, Y = data
    model, importance = RELIAB(tau=0.2, ranking_weight=0.5, unit=1).fit(X, Y), slow_importance(X, Y, 0.2)
    theta = np.vstack([model.coef_.T, model.intercept_])

    def slow(theta):
        return slow_objective(X @ theta[:-1] + theta[-1], importance, Y, 0.5)

    assert model.objective_curve_[-1] == pytest.approx(slow(theta))
    assert np.abs(numeric_gradient(slow, theta)).max() < 0.01
    scores = model.predict_proba(X)
    np.testing.assert_allclose(scores, softmax(X @ theta[:-1] + theta[-1], axis=1)[:, 1:])
    np.testing.assert_array_equal(model.predict(X), scores > 1 - scores.sum(axis=1, keepdims=True))
