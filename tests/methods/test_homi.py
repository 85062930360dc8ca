import numpy as np
import pytest
from numpy.linalg import norm, solve
from scipy.linalg import solve_sylvester
from sklearn.decomposition import PCA

from lsmm.methods.homi import HOMI, correlation_graph


def slow_graph(X, k):
    S = np.corrcoef(X) - np.eye(len(X))
    S = np.where(np.sort(S)[:, [-k]] <= S, S, 0).clip(min=0)
    return (S + S.T) / 2


@pytest.mark.parametrize(("n", "k"), [(300, 10), (6, 5)])  # several blocks; negative entries among the largest
def test_the_graph_keeps_each_rows_largest_positive_correlations(n, k):
    X = np.random.default_rng(0).normal(size=(n, 6))
    np.testing.assert_allclose(correlation_graph(X, k).toarray(), slow_graph(X, k), atol=1e-12)


def test_the_fit_equals_the_dense_block_updates(data):
    (raw, Y), beta, gamma, penalty = data, 2, 0.1, 1.5
    whiten, Y = PCA(whiten=True, svd_solver="full").fit(raw), Y.astype(float)
    X, random = whiten.transform(raw), np.random.RandomState(0)
    S = slow_graph(X, 10)
    L = np.diag(S.sum(axis=1)) - S
    H, B, t, z = X.T @ L @ X, random.uniform(size=(4, 4)), random.uniform(size=4), random.uniform(size=4)
    values, monitors = [], [np.inf, 0]
    while abs(monitors[-1] - monitors[-2]) > 5e-6:
        W = solve_sylvester(solve(gamma * H, X.T @ X + penalty * np.eye(5)), B @ B.T, solve(gamma * H, X.T @ (Y - z)))
        z = (Y - X @ W).sum(axis=0) / (60 + penalty)
        B = solve(beta * Y.T @ Y + penalty * np.eye(4) + gamma * W.T @ H @ W, beta * Y.T @ (Y - t))
        t = beta * (Y - Y @ B).sum(axis=0) / (beta * 60 + penalty)
        G, factors = (X @ W + z) @ B + t, np.array([1, beta, *[penalty] * 4])
        norms = np.array([norm(each) for each in (Y - X @ W - z, Y - Y @ B - t, W, B, z, t)])
        values.append((factors @ norms**2 + gamma * np.trace(G.T @ L @ G)) / 2)
        monitors.append(factors @ norms + gamma * np.trace(G.T @ L @ G))
    model = HOMI(beta=beta, gamma=gamma, penalty=penalty).fit(raw, Y)
    np.testing.assert_allclose(model.objective_curve_, values)
    assert (np.diff(model.objective_curve_) < 1e-9).all()
    np.testing.assert_allclose(model.decision_function(raw), G - 0.5, atol=1e-9)
    np.testing.assert_array_equal(model.predict(raw), G > 0.5)
