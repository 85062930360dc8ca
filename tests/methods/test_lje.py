import numpy as np
import pytest

from lsmm.methods.lje import LJE, jaccard_distances


def test_jaccard_distances():
    left, right = np.array([[[0, 0, 0], [0, 0, 0], [1, 1, 0], [1, 0, 1]], [[0, 0, 0], [0, 1, 0], [0, 1, 1], [1, 0, 1]]])
    np.testing.assert_allclose(jaccard_distances(left, right), [0, 1, 2 / 3, 0])


@pytest.mark.parametrize("scale", [1, 5])  # at 5, many disjoint pairs are past their margin
def test_epochs_are_adam_on_half_the_gradient_of_each_pair(data, numeric_gradient, scale):
    X, Y = data[0] * scale, data[1]
    random, losses = np.random.RandomState(4), []
    G, first, second = random.normal(scale=1 / 7, size=(2, 5)), 0, 0
    for _ in range(3):
        losses.append(0)
        for i, j in enumerate(random.randint(60, size=60)):

            def loss(G, i=i, j=j):
                distance, wanted = ((G @ (X[i] - X[j])) ** 2).sum(), jaccard_distances(Y[[i]], Y[[j]])[0]
                return (distance - wanted) ** 2 if wanted < 1 else -min(1, distance)

            losses[-1] += loss(G)
            gradient = numeric_gradient(loss, G) / 2
            first, second = 0.9 * first + 0.1 * gradient, 0.999 * second + 0.001 * gradient**2
            G = G - 1e-4 * first / np.sqrt(second + 1e-8)
    model = LJE(n_components=2, max_iter=3, unit=1, random_state=4).fit(X, Y)
    np.testing.assert_allclose(model.transform(X), X @ G.T, atol=1e-7)
    np.testing.assert_allclose(model.objective_curve_, losses, rtol=1e-6)
    assert model.stop_reason_ == "max_iter"


def test_it_stops_once_its_patience_runs_out(data):
    model = LJE(patience=4).fit(*data)
    assert (model.stop_reason_, model.n_iter_) == ("converged", model.objective_curve_.argmin() + 5)
