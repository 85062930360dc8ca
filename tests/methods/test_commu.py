from itertools import product

import numpy as np
import pytest
from sklearn.exceptions import ConvergenceWarning

from lsmm.methods.algebra import label_affinity, squared_distances
from lsmm.methods.commu import COMMU, TripletObjective, find_partners, label_similarity


def slow_similarity(Y, alpha):
    affinity = [[((a & b).sum() / a.sum() + (a & b).sum() / b.sum()) / 2 for a in Y.T] for b in Y.T]
    G = alpha * np.eye(Y.shape[1]) + (1 - alpha) * np.array(affinity)

    def cosine(y, z):
        return y @ G @ z / np.sqrt((y @ G @ y) * (z @ G @ z)) if y.any() and z.any() else float(y.any() == z.any())

    return np.array([[cosine(y, z) for z in Y] for y in Y])


@pytest.fixture
def slow_objective(data, by_distance):
    X, Y = data
    differences, similar = [], slow_similarity(Y, 0.6) >= 0.8
    for i in range(60):
        targets, impostors = (by_distance(X, i, np.flatnonzero(side))[:10] for side in (similar[i], ~similar[i]))
        differences += [(X[i] - X[j]) ** 2 - (X[i] - X[k]) ** 2 for j, k in product(targets, impostors)]
    assert len(differences) < 6000, "some rows should be short of partners"
    differences = np.array(differences)
    return lambda w: w @ w / 2 + 10 * np.mean(np.maximum(0, 1 + differences @ w) ** 2)


def test_objective_and_gradient_equal_the_sum_over_triplets(data, slow_objective, numeric_gradient):
    X, Y = data
    similarity, w = label_similarity(Y, label_affinity(Y), 0.6), np.linspace(0, 1, 5)
    np.testing.assert_allclose(similarity, slow_similarity(Y, 0.6))
    partners = find_partners(squared_distances(X), similarity >= 0.8, np.arange(60), 10)
    value, gradient = TripletObjective(X, partners, 10)(w)
    assert value == pytest.approx(slow_objective(w))
    np.testing.assert_allclose(gradient, numeric_gradient(slow_objective, w), rtol=1e-5)


def test_the_weights_are_the_constrained_minimum(data, slow_objective, numeric_gradient):
    model = COMMU(alpha=0.6, theta=0.8, C=10).fit(*data)
    w = model.weights_
    np.testing.assert_allclose(np.maximum(w - numeric_gradient(slow_objective, w), 0), w, atol=2e-3)
    assert model.objective_curve_[-1] == pytest.approx(slow_objective(w))
    np.testing.assert_allclose(model.transform(np.eye(5)) ** 2, np.diag(w))


def test_without_triplets_it_is_euclidean(data):
    with pytest.warns(ConvergenceWarning, match="COMMU collapsed.*Euclidean"):
        model = COMMU(theta=0).fit(*data)
    assert model.stop_reason_ == "collapsed"
    np.testing.assert_array_equal(model.transform(data[0]), data[0])
