import numpy as np
import pytest
from scipy.linalg import solve_sylvester, sqrtm
from scipy.spatial.distance import pdist

from lsmm.methods.ilia import ILIA, distinct_neighbors, geometric_mean_metric, reconstruction_weights


def slow_embedding(X, Y, queries, k, reindex, by_distance):
    (n, q), S = Y.shape, np.zeros((len(X), len(X)))
    near_in_X = np.array([by_distance(X, i, range(n))[:k] for i in range(n)])
    for i, near in enumerate(near_in_X):
        inverse = np.linalg.pinv((X[i] - X[near]) @ (X[i] - X[near]).T)
        S[i, near] = inverse.sum(axis=1) / (inverse.sum() + 1e-10)
    F = np.linalg.solve((np.eye(n) - S).T @ (np.eye(n) - S) / n + 1e-3 * np.eye(n), 1e-3 * Y)
    F, X, queries = F - F.mean(axis=0), X - X.mean(axis=0), queries - X.mean(axis=0)
    near_in_F = np.array([by_distance(F, i, range(n))[:k] for i in range(n)])
    K, M, rounds, moved = (0.1 * X @ X.T + 10) ** 2, np.eye(q), 0, np.inf
    while moved > 0.1:
        theta = solve_sylvester(K, n * 0.01 * np.linalg.inv(M), F)
        P = K @ theta
        apart = [P - F[pi] for pi in near_in_F.T]
        apart += [F - (K[np.ix_(pi, pi)] @ theta if reindex else P[pi]) for pi in near_in_X.T]
        A = (P - F).T @ (P - F) / n + 0.01 * np.eye(q)
        B = sum(each.T @ each for each in apart) / (n * k) + 0.01 * np.eye(q)
        previous, M = M, np.linalg.inv(A) @ sqrtm(A @ B).real
        rounds, moved = rounds + 1, np.linalg.norm(M - previous)
    return (0.1 * queries @ X.T + 10) ** 2 @ theta @ np.linalg.cholesky(M), rounds


@pytest.mark.parametrize("reindex", [True, False])
def test_distances_equal_those_of_the_dense_formulas(data, by_distance, reindex):
    # With more features the kernel has full rank, so that no direction is cut.
    X, Y = np.hstack([data[0], np.random.default_rng(1).normal(size=(60, 15))]), data[1]
    expected, rounds = slow_embedding(X, Y, X[:15] + 0.3, 6, reindex, by_distance)
    model = ILIA(n_neighbors=6, reindex_kernel=reindex, unit=1).fit(X, Y)
    assert model.n_iter_ == rounds > 1
    np.testing.assert_allclose(pdist(model.transform(X[:15] + 0.3)), pdist(expected), rtol=1e-6)


def test_directions_that_a_pseudo_inverse_drops_are_dropped(data):
    X, Y = data[0] / 10, data[1]
    model = ILIA(unit=1).fit(X, Y)
    K = (0.1 * model.rows_ @ model.rows_.T + 10) ** 2
    kept = np.linalg.pinv(K @ K, 60 * np.finfo(float).eps, hermitian=True) @ K @ K
    assert round(np.trace(kept)) == 6 < np.linalg.matrix_rank(K)
    np.testing.assert_allclose(kept @ model.dual_coef_, model.dual_coef_, atol=1e-4)


def test_the_metric_solves_its_riccati_equation():
    A, B = (np.cov(each) for each in np.random.default_rng(0).normal(size=(2, 4, 9)))
    M = geometric_mean_metric(A, B)
    np.testing.assert_allclose(M @ A @ M, B, atol=1e-12)
    assert np.linalg.eigvalsh(M)[0] > 0


def test_duplicates_share_the_weight_and_count_as_one_neighbour():
    X = np.array([[5.0], [0], [5], [1], [5], [-0.0]])
    np.testing.assert_array_equal(reconstruction_weights(X, 3).toarray()[0], [0, 0, 0.5, 0, 0.5, 0])
    np.testing.assert_array_equal(distinct_neighbors(X, 3), [[3, 1], [3, 0], [3, 1], [1, 0], [3, 1], [3, 0]])
