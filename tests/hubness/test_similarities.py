import tracemalloc

import numpy as np
import pytest
from scipy import linalg, sparse
from sklearn.metrics.pairwise import cosine_similarity

from lsmm.errors import InputError, TooLargeError
from lsmm.hubness import k_occurrence, laplacian_kernels, measure_hubness, similarity_matrix
from lsmm.hubness.laplacian import Graph
from lsmm.hubness.similarities import SIMILARITIES, most_similar


def counts(n=40, d=30, seed=0):
    rng = np.random.default_rng(seed)
    return rng.random((n, d)) * (rng.random((n, d)) < 0.3)


def disconnected():
    """Two components, a row alone and a row of zeros, shuffled."""
    X = linalg.block_diag(counts(15), counts(12, seed=1), [[2.0], [0.0]])
    return np.random.default_rng(0).permutation(X)


def by_formula(X, measure, beta):
    A, identity = cosine_similarity(X), np.eye(len(X))
    Z, L = identity - 1 / len(X), np.diag(A.sum(axis=1)) - A
    return {
        "cosine": A,
        "centered": Z @ A @ Z,
        "regularized_laplacian": np.linalg.inv(identity + beta * L),
        "commute_time": np.linalg.pinv(L, rcond=1e-10, hermitian=True),
    }[measure]


GRAPHS = {"connected": counts(300), "disconnected": disconnected(), "zeros": np.zeros((3, 2)), "one": np.ones((1, 2))}


@pytest.mark.parametrize("layout", [np.asarray, sparse.csr_matrix, sparse.coo_array])
@pytest.mark.parametrize("graph", GRAPHS)
@pytest.mark.parametrize("measure", SIMILARITIES)
def test_matches_the_dense_formula(measure, graph, layout):
    X = GRAPHS[graph]
    S = similarity_matrix(layout(X), measure, beta=0.7)
    np.testing.assert_allclose(S, by_formula(X, measure, 0.7), atol=1e-12)
    assert np.array_equal(S, S.T)


@pytest.mark.parametrize("graph", GRAPHS)
def test_a_sweep_matches_the_formula_at_any_beta(graph):
    X, betas = GRAPHS[graph], [0, 1e-4, 0.01, 1, 1000, None]
    for beta, kernel in zip(betas, laplacian_kernels(X, betas), strict=True):
        expected = by_formula(X, "commute_time" if beta is None else "regularized_laplacian", beta or 0)
        np.testing.assert_allclose(kernel, expected, atol=1e-11)


@pytest.mark.parametrize("graph", [*GRAPHS, "pair", "equal rows"])
def test_a_relative_beta_is_divided_by_the_largest_eigenvalue_of_the_whole_graph(graph):
    X = {**GRAPHS, "pair": np.array([[1, 0], [3, 4]]), "equal rows": np.ones((40, 2))}[graph]
    A = cosine_similarity(X)
    largest = np.linalg.eigvalsh(np.diag(A.sum(axis=1)) - A)[-1] or 1
    betas = [0, 0.1, 30]
    *kernels, commute_time = laplacian_kernels(X, [*betas, None], relative_beta=True)
    np.testing.assert_allclose(commute_time, by_formula(X, "commute_time", 0), atol=1e-11)
    for beta, kernel in zip(betas, kernels, strict=True):
        np.testing.assert_allclose(kernel, by_formula(X, "regularized_laplacian", beta / largest), atol=1e-11)
    single = similarity_matrix(X, "regularized_laplacian", beta=30, relative_beta=True)
    np.testing.assert_allclose(single, kernels[-1], atol=1e-13)


def test_a_relative_beta_reaches_the_measures():
    X, options = counts(100), {"metric": "regularized_laplacian", "beta": 0.5}
    expected = k_occurrence(similarity_matrix(X, "regularized_laplacian", beta=0.5, relative_beta=True))
    assert np.array_equal(measure_hubness(X, relative_beta=True, **options).k_occurrence, expected)
    assert not np.array_equal(measure_hubness(X, **options).k_occurrence, expected)


@pytest.mark.parametrize("graph", ["connected", "disconnected"])
@pytest.mark.parametrize(("measure", "total"), [("centered", 0), ("commute_time", 0), ("regularized_laplacian", 1)])
def test_every_row_is_equally_similar_to_the_centroid(measure, total, graph):
    np.testing.assert_allclose(similarity_matrix(GRAPHS[graph], measure, beta=5).sum(axis=1), total, atol=1e-11)


def test_beta_leads_from_the_cosine_ranking_to_that_of_commute_time():
    X, betas = counts(150), [1e-18, 0.01, 1, 1e18]
    rankings = [Graph(X).nearest(beta, 10) for beta in betas]
    agreement = [np.mean(each == most_similar(X, None, 10, "commute_time", 1)) for each in rankings]
    assert agreement[0] < agreement[1] < agreement[2] < agreement[3] == 1
    assert np.array_equal(rankings[0], most_similar(X, None, 10, "cosine", 1))


def test_commute_time_neighbours_stay_in_their_component():
    X = linalg.block_diag(counts(12), counts(12, seed=1))
    found = most_similar(X, None, 11, "commute_time", 1)
    assert (found[:12] < 12).all() and (found[12:] >= 12).all()


@pytest.mark.parametrize("measure", SIMILARITIES)
def test_the_search_in_blocks_agrees_with_the_matrix(measure, monkeypatch):
    monkeypatch.setattr("lsmm.hubness.cosine._ENTRIES_PER_BLOCK", 1)
    X = counts(300)
    found = measure_hubness(sparse.csr_array(X), metric=measure, beta=0.1)
    assert np.array_equal(found.k_occurrence, k_occurrence(by_formula(X, measure, 0.1), 10))


@pytest.mark.parametrize("layout", [np.asarray, sparse.csr_array])
@pytest.mark.parametrize("measure", ["cosine", "centered"])
def test_equal_rows_tie_exactly(measure, layout):
    X = np.tile(counts(37, 50), (3, 1))
    found = most_similar(layout(X), None, 2, measure, 1)
    assert found.tolist() == [[j for j in range(i % 37, 111, 37) if j != i] for i in range(111)]


@pytest.mark.parametrize("measure", SIMILARITIES)
def test_sparse_features_stay_sparse(measure):
    X = sparse.hstack([sparse.csr_array(counts(200)), sparse.csr_array((200, 100_000))], format="csr")
    similarity_matrix(X[:5], measure)  # imports take memory too
    tracemalloc.start()
    similarity_matrix(X, measure)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 8 * 200 * 100_000 / 20


def test_leaves_its_input_alone():
    X = counts()
    given = sparse.csr_array(X)
    similarity_matrix(given, "commute_time")
    assert np.array_equal(given.toarray(), X)


@pytest.mark.parametrize("measure", ["regularized_laplacian", "commute_time"])
def test_negative_cosines_are_refused_but_not_negative_features(measure):
    with pytest.raises(InputError, match="Rows 0 and 2 have the cosine -1"):
        similarity_matrix([[1, 0], [0, 1], [-1, 0]], measure)
    rotation = np.linalg.qr(np.random.default_rng(0).normal(size=(61, 61)))[0]
    np.testing.assert_allclose(
        similarity_matrix(disconnected() @ rotation, measure), by_formula(disconnected(), measure, 1), atol=1e-11
    )


@pytest.mark.parametrize("measure", SIMILARITIES)
def test_refuses_a_size_that_cannot_fit(measure):
    with pytest.raises(TooLargeError, match="3,000,000 rows"):
        similarity_matrix(sparse.csr_array((3_000_000, 2)), measure)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: similarity_matrix(counts(), "centred"), "'centered'"),
        (lambda: similarity_matrix(counts(), "regularized_laplacian", beta=-1), "beta=-1"),
        (lambda: similarity_matrix(counts(), "regularized_laplacian", beta=None), "beta=None"),
        (lambda: similarity_matrix([[1, np.nan]]), r"X\[0, 1\] is NaN"),
        (lambda: laplacian_kernels(counts(), [1, np.inf]), "beta=inf"),
        (lambda: laplacian_kernels(counts(), 1), "not a list"),
        (lambda: laplacian_kernels(counts(), [1], relative_beta="no"), "relative_beta='no'"),
    ],
)
def test_bad_input(call, message):
    with pytest.raises(InputError, match=message):
        call()
