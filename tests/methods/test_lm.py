import numpy as np
import pytest
from scipy.optimize import minimize
from sklearn.exceptions import ConvergenceWarning

from lsmm.methods.lm import LM, MarginLoss


@pytest.fixture
def problem(data, by_distance):
    X, Y = data
    return X @ np.linalg.pinv(X) @ Y, Y, np.array([by_distance(X, i, range(60))[:10] for i in range(60)])


def test_loss_and_gradient_follow_the_definition(problem, numeric_gradient):
    fitted, Y, neighbors = problem

    def slow(Q):
        total = 0
        for h, y, near in zip(fitted, Y, neighbors, strict=True):
            violations = [abs(y - z).sum() + (h - y) @ Q @ (h - y) - (h - z) @ Q @ (h - z) for z in Y[near]]
            total += max(0, *violations) ** 2
        return 10 * total / len(Y)

    Q = np.cov(np.random.default_rng(0).normal(size=(4, 9)))
    value, gradient = MarginLoss(*problem, 10)(Q)
    assert value == pytest.approx(slow(Q))
    np.testing.assert_allclose(gradient, numeric_gradient(slow, Q), atol=1e-5)


def test_the_map_holds_the_lowest_iterate_which_is_near_the_optimum(data, problem):
    X, Y = data
    loss, model = MarginLoss(*problem, 10), LM(tol=1e-7).fit(X, Y)

    def objective(root):
        Q = root.reshape(4, 4) @ root.reshape(4, 4).T
        return np.trace(Q) / 2 + loss(Q)[0]

    reached = objective(np.linalg.pinv(np.linalg.pinv(X) @ Y) @ model.map_)
    assert reached == pytest.approx(model.objective_curve_.min())
    assert reached == pytest.approx(minimize(objective, np.eye(4).ravel()).fun, rel=5e-3)
    assert reached < 0.95 * model.objective_curve_[0]


def test_a_metric_of_zero_falls_back_to_the_euclidean_distance(data):
    X, Y = data
    with pytest.warns(ConvergenceWarning, match="LM collapsed"):
        model = LM(C=1e-4).fit(X, Y)
    assert model.stop_reason_ == "collapsed"
    np.testing.assert_array_equal(model.transform(X), X)
