import numpy as np
import pytest
import slow_twins
from numpy.testing import assert_allclose
from scipy.optimize import rosen, rosen_der

from lsmm.learners.lbfgs import minimize
from lsmm.learners.lsmm.objective import Constants, Objective, checked_factors, stack_maps
from lsmm.learners.lsmm.pairs import mine_pairs
from lsmm.preparation.reduction import sparse_factors


@pytest.mark.parametrize(("n", "d", "rank", "n_parts"), [(45, 5, 3, 2), (70, 9, 9, 3), (21, 43, 37, 4)])
def test_value_equals_the_loops_and_gradient_equals_differences(n, d, rank, n_parts):
    X, Y = slow_twins.random_problem(n, n, d, q=4)
    Y[:, 2] = np.arange(n) == 0
    draw = np.random.default_rng(d)
    parts = draw.integers(min(n_parts, 3), size=Y.shape)
    scale = 1 / np.sqrt(d * rank)
    global_map, local_maps = draw.normal(0, scale, (d, rank)), draw.normal(0, scale, (4, n_parts, d, rank))
    objective = Objective(X, mine_pairs(X, Y, 6, 9), parts, n_parts, Constants(1.5, 0.7, 0.3, 2 / (4 * n_parts)))
    maps = stack_maps(global_map, local_maps, np.float64)
    gradient, scratch = np.empty_like(maps), np.empty_like(maps)

    expected = slow_twins.objective(X, slow_twins.pairs(X, Y, 6, 9), parts, global_map, local_maps, 2, 0.3, 1.5, 0.7)
    assert objective(maps, gradient) == pytest.approx(expected, abs=1e-10)
    for slot in range(len(maps)):
        step = np.zeros_like(maps)
        step[slot, :, :rank] = 1e-7 * draw.normal(size=(d, rank))
        difference = objective(maps + step, scratch) - objective(maps - step, scratch)
        assert difference / 2 == pytest.approx((gradient * step).sum(), rel=1e-4, abs=1e-13)


@pytest.mark.parametrize(("dtype", "rank", "tolerance"), [("float64", 37, 1e-7), ("float32", 5, 1e-4)])
def test_sparse_factors_give_the_dense_value_and_gradient(dtype, rank, tolerance):
    draw = np.random.default_rng(0)
    words = draw.poisson(0.08, (300, 50)).astype(float)
    words[:, 0] = 1e6 + draw.normal(size=300)
    directions = draw.normal(size=(50, 40)) / 4
    X, Y = (words - words.mean(axis=0)) @ directions, (draw.random((300, 2)) < [0.5, 0.01]).astype(np.int8)
    maps = stack_maps(draw.normal(0, 0.1, (40, rank)), draw.normal(0, 0.03, (2, 2, 40, rank)), dtype)
    arguments = X.astype(dtype), mine_pairs(X, Y, 3, 6), Y, 2, Constants(2, 0.4, 0, 0)
    plain, factored = (
        Objective(*arguments, map, checked_factors(f, X)) for f in (None, sparse_factors(words, directions))
    )
    assert [len(part.rows[0]) for part in factored._parts] == [50, 50, 50, 300]
    expected, found = np.empty_like(maps), np.empty_like(maps)
    for _ in range(2):  # the second call meets used scratch
        assert factored(maps, found) == pytest.approx(plain(maps, expected), rel=tolerance)
        assert_allclose(found, expected, atol=tolerance * np.abs(expected).max())


def valley(point, gradient):
    gradient[:] = rosen_der(point)
    return rosen(point) + 1


def test_lbfgs_descends_to_the_minimum():
    found = minimize(valley, np.full(6, -0.5), np.ones(6), 500, 0)
    assert found.reason == "converged"
    assert (np.diff(found.values) < 0).all()
    assert_allclose(found.point, 1, atol=1e-5)


def test_lbfgs_records_the_step_limit():
    found = minimize(valley, np.full(6, -0.5), np.ones(6), 4, 0)
    assert (found.reason, len(found.values)) == ("max_iter", 5)


def test_lbfgs_fails_on_a_wrong_gradient():
    def uphill(point, gradient):
        gradient[:] = -2 * point
        return float(point @ point)

    assert minimize(uphill, np.ones(3), np.ones(3), 50, 0).reason == "failed"
