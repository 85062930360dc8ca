import numpy as np
import pytest
import slow_twins
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from sklearn.exceptions import ConvergenceWarning

from lsmm import BRKNN, LSMM, MLKNN, load_model, save_model
from lsmm.methods import LIMIC
from lsmm.registry import build_method

X, Y = slow_twins.random_problem(0)
QUERIES = slow_twins.random_problem(1, n=20)[0]
pytestmark = pytest.mark.filterwarnings("error")


@pytest.mark.parametrize(
    "learner",
    [
        LSMM(lambda1=1e5, lambda2=1e3),
        LSMM("cluster", lambda1=1e5, lambda2=1e3, dtype="float64"),
        LSMM(lambda1=1e4, use_global_map=False),
        LSMM("cluster", lambda1=1e4, use_global_map=False, tol=0, max_iter=30),
    ],
)
def test_a_collapsed_fit_says_so_and_acts_as_the_euclidean_distance(learner, tmp_path):
    with pytest.warns(ConvergenceWarning, match="LSMM collapsed.*Euclidean.*lambda1"):
        model = MLKNN(metric=learner).fit(X, Y)
    save_model(model, tmp_path / "model.lsmm")
    for each in (model, load_model(tmp_path / "model.lsmm")):
        assert each.metric_.stop_reason_ == "collapsed"
        assert_array_equal(each.predict_proba(QUERIES), MLKNN().fit(X, Y).predict_proba(QUERIES))
        assert_array_equal(each.metric_.mahalanobis(0)[0], np.eye(5))


def test_limic_collapses_where_any_distance_costs_more_than_it_gains():
    alternating = np.arange(60)[:, None] % 2
    with pytest.warns(ConvergenceWarning, match="LIMIC collapsed"):
        model = BRKNN(metric=LIMIC(gamma=0.01)).fit(np.arange(60.0)[:, None], alternating)
    assert model.metric_.stop_reason_ == "collapsed"
    assert not model.metric_.global_map_.any()


def test_a_fit_that_is_unfinished_or_keeps_one_kind_of_map_or_has_no_pairs_has_not_collapsed():
    assert LSMM(lambda1=1e5, lambda2=1e3, max_iter=0).fit(X, Y).stop_reason_ == "max_iter"
    assert LSMM(lambda1=1e9, lambda2=0.01).fit(X, Y).stop_reason_ == "converged"
    assert LSMM(lambda1=1, lambda2=1e9).fit(X, Y).stop_reason_ == "converged"
    assert LSMM().fit(X, 0 * Y).stop_reason_ == "converged"


@pytest.mark.parametrize("form", [np.asarray, sparse.csr_array])
def test_standardized_is_the_euclidean_distance_on_features_of_equal_variance(form, tmp_path):
    units = np.array([1e4, 1, 1e-3, 7, 1])
    model = build_method("BR-KNN-Standardized", 0).fit(form(X * units + 5), Y)
    save_model(model, tmp_path / "model.lsmm")
    expected = BRKNN().fit(X / X.std(axis=0), Y).predict_proba(QUERIES / X.std(axis=0))
    assert_allclose(load_model(tmp_path / "model.lsmm").predict_proba(form(QUERIES * units + 5)), expected, atol=1e-9)
