from itertools import combinations

import numpy as np
import pytest
from sklearn.exceptions import ConvergenceWarning

from lsmm.methods.wrap import WRAP, best_embedding


def smooth_part(X, Y, V, U, b, lambda1, lambda2):
    cosines = (Y.T @ Y.astype(float)) / np.sqrt(np.outer(Y.sum(axis=0), Y.sum(axis=0)))
    coupling = sum(cosines[a, c] * ((U[:, a] - U[:, c]) ** 2).sum() for a, c in combinations(range(Y.shape[1]), 2))
    return (((X @ V @ U + b - (2 * Y - 1)) ** 2).sum() + lambda1 * coupling + lambda2 * (V**2).sum()) / 2


@pytest.mark.parametrize("lambda2", [0, 2])
def test_the_embedding_step_solves_its_equation_even_with_a_dead_row(lambda2):
    random = np.random.default_rng(0)
    scatter, cross, U = np.logspace(12, -2, 5), random.normal(size=(5, 4)), random.normal(size=(3, 4))
    U[1] = 0
    V = best_embedding(scatter, cross, U, lambda2)
    np.testing.assert_allclose(scatter[:, None] * V @ U @ U.T + lambda2 * V, cross @ U.T, atol=1e-9)


def test_the_objective_falls_to_a_point_that_meets_the_optimality_conditions(data, numeric_gradient):
    X, Y = data
    model = WRAP(lambda1=2, lambda2=3, lambda3=4, alpha=0.7, tol=1e-13, max_iter=2000).fit(X, Y)
    V, U, b = model.embedding_, model.label_models_, model.intercept_
    assert U.shape == (3, 4)
    assert 0 < np.count_nonzero(U) < U.size
    assert model.objective_curve_[-1] == pytest.approx(smooth_part(X, Y, V, U, b, 2, 3) + 4 * np.abs(U).sum())
    assert (np.diff(model.objective_curve_) < 1e-9).all()
    assert np.abs(numeric_gradient(lambda V: smooth_part(X, Y, V, U, b, 2, 3), V)).max() < 1e-3
    assert np.abs(numeric_gradient(lambda b: smooth_part(X, Y, V, U, b, 2, 3), b)).max() < 1e-3
    slopes = numeric_gradient(lambda U: smooth_part(X, Y, V, U, b, 2, 3), U)
    np.testing.assert_allclose(slopes[U != 0], -4 * np.sign(U[U != 0]), atol=1e-3)
    assert (np.abs(slopes[U == 0]) <= 4).all()
    np.testing.assert_allclose(model.decision_function(X), X @ V @ U + b)


def test_a_penalty_that_zeroes_every_model_leaves_the_label_means(data):
    X, Y = data
    with pytest.warns(ConvergenceWarning, match="WRAP collapsed"):
        model = WRAP(lambda3=1e6).fit(X, Y)
    assert model.stop_reason_ == "collapsed"
    np.testing.assert_allclose(model.decision_function(X[:1])[0], 2 * Y.mean(axis=0) - 1)
