import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import linalg, sparse

from lsmm.preparation.reduction import exact_directions, randomized_directions, sparse_factors

SHAPES = {
    "tall": lambda draw: draw.normal(size=(1100, 140)),
    "wide": lambda draw: draw.normal(size=(35, 90)),
    "one column": lambda draw: draw.normal(size=(9, 1)),
    "equal variances": lambda draw: np.tile(np.eye(40), (2, 1)),
    "repeated and empty columns": lambda draw: np.tile(draw.poisson(0.1, (80, 20)) * (np.arange(20) > 3), 3) * 1.0,
    "huge": lambda draw: draw.normal(size=(30, 6)) * 1e140,
    "tiny": lambda draw: draw.normal(size=(30, 6)) * 1e-140,
}


def assert_principal(X, directions, variances):
    """Among equal variances any directions are right, so they are judged by what they do."""
    scores = (X - X.mean(axis=0)) @ directions
    assert_allclose(directions.T @ directions, np.eye(len(variances)), atol=1e-10)
    assert_allclose(scores.T @ scores / len(X) / variances[0], np.diag(variances / variances[0]), atol=1e-10)


@pytest.mark.parametrize("form", [np.asarray, sparse.csr_matrix])
@pytest.mark.parametrize("shape", SHAPES)
def test_exact_directions_are_those_of_the_svd(shape, form):
    X = SHAPES[shape](np.random.default_rng(0))
    directions, variances = exact_directions(form(X), X.mean(axis=0), 1.0, 1000)
    centred = X - X.mean(axis=0)
    assert_allclose(variances, linalg.svdvals(centred)[: np.linalg.matrix_rank(centred)] ** 2 / len(X), rtol=1e-9)
    assert_principal(X, directions, variances)


def test_the_slow_method_takes_over_where_the_quick_one_gives_up(monkeypatch):
    def solve(*matrix, lapack_driver, original=linalg.eigh_tridiagonal):
        if lapack_driver == "stemr":
            raise linalg.LinAlgError
        return original(*matrix, lapack_driver=lapack_driver)

    monkeypatch.setattr(linalg, "eigh_tridiagonal", solve)
    X = SHAPES["wide"](np.random.default_rng(0))
    assert_principal(X, *exact_directions(X, X.mean(axis=0), 0.9, 1000))


@pytest.mark.parametrize("form", [np.asarray, sparse.csr_matrix])
@pytest.mark.parametrize("first_unit", [1, 1e5])
def test_randomized_directions_keep_the_variance_of_the_exact_ones(first_unit, form):
    X = np.random.default_rng(1).normal(size=(300, 120)) / np.arange(1, 121) + 5
    X[:, 0] *= first_unit
    directions = randomized_directions(form(X), X.mean(axis=0), 10, 0)
    assert_allclose((X @ directions).var(axis=0), linalg.svdvals(X - X.mean(axis=0))[:10] ** 2 / 300, rtol=1e-3)


def test_equal_rows_have_one_finite_direction():
    X = np.ones((30, 40))
    for directions in (exact_directions(X, X[0], 0.95, 5)[0], randomized_directions(X, X[0], 5, 0)):
        assert directions.shape == (40, 1)
        assert np.isfinite(directions).all()


def test_only_sparse_rows_that_were_reduced_have_factors():
    assert sparse_factors(np.eye(9), np.ones((9, 2))).rows.nnz == 9
    assert sparse_factors(np.eye(9), np.ones((9, 0))) is None
    assert sparse_factors(np.eye(9) + 1, np.ones((9, 2))) is None
