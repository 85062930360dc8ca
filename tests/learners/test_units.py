import numpy as np
import pytest
import slow_twins
from numpy.testing import assert_allclose, assert_array_equal

from lsmm import LSMM, MLKNN
from lsmm.learners.units import spread

X, Y = slow_twins.random_problem(0)
QUERIES = slow_twins.random_problem(1, n=20)[0]


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("learner", [LSMM(), LSMM("cluster"), LSMM("cluster", use_global_map=False)])
@pytest.mark.parametrize("rows", [X, np.round(X), X * [1e5, 1, 1, 1e-2, 1] + 1e3], ids=["plain", "ties", "mixed"])
def test_default_scores_are_the_same_in_any_unit(learner, rows):
    queries = rows.mean(axis=0) + QUERIES * rows.std(axis=0)
    expected = MLKNN(metric=learner).fit(rows, Y).predict_proba(queries)
    for unit in (1e-20, 0.001, 1000, 1e20):
        assert_array_equal(MLKNN(metric=learner).fit(rows * unit, Y).predict_proba(queries * unit), expected)


def test_auto_is_in_proportion_to_the_spread_and_a_number_is_meant_for_the_rows_as_given():
    rows = 30 * X
    total = rows.var(axis=0).sum()
    auto = LSMM(max_iter=3).fit(rows, Y)
    assert (auto.lambda1_, auto.lambda2_) == pytest.approx((100 * total, 0.01 * total))
    assert LSMM(use_global_map=False, max_iter=0).fit(rows, Y).lambda1_ == pytest.approx(0.1 * total)
    for settings in ({"lambda1": 100 * total}, {"lambda1": 100 * total, "lambda2": 0.01 * total}):
        fixed = LSMM(max_iter=3, **settings).fit(rows, Y)
        assert_allclose(fixed.objective_curve_, auto.objective_curve_, rtol=1e-4)
        assert_allclose(fixed.global_map_, auto.global_map_, atol=1e-5)
    resumed = LSMM(max_iter=0).fit(rows, Y, initial_maps=(auto.global_map_, auto.local_maps_))
    assert resumed.objective_ == pytest.approx(auto.objective_)


def test_pairs_serve_fits_with_any_penalties():
    rows = np.round(X) / 10
    pairs = LSMM().find_pairs(rows, Y)
    learner = LSMM(lambda1=1, lambda2=0.001, max_iter=3)
    assert_array_equal(learner.fit(rows, Y, pairs=pairs).global_map_, learner.fit(rows, Y).global_map_)


def test_neither_a_huge_feature_nor_constant_ones_set_the_spread():
    signs = np.array([[-1.0], [1.0]])
    assert spread(signs * [1, 2, 3]) == 14
    assert spread(signs * [1, 2, 1e6, 0, 0, 0, 0, 1e-17]) == 1 + 4 + 100
    assert spread(np.full((3, 2), 0.1)) == 1
