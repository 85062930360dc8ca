import subprocess
import sys

import numpy as np
import pytest
from scipy import sparse
from sklearn.pipeline import make_pipeline
from sklearn.utils.estimator_checks import check_estimator

from lsmm import BRKNN, LSMM, MLKNN
from lsmm.errors import InputError, TooLargeError
from lsmm.hubness import UnitCentering, measure_hubness


def test_matches_the_formula_with_the_training_mean():
    train, new = np.random.default_rng(0).random((2, 30, 5))
    centred = new - train.mean(axis=0)
    expected = 3 * centred / np.linalg.norm(centred, axis=1, keepdims=True)
    np.testing.assert_allclose(UnitCentering(3).fit(train).transform(new), expected, atol=1e-13)


@pytest.mark.parametrize("width", [1, 7, 300, 40_000])
def test_a_row_depends_on_neither_batch_nor_layout(width):
    X = np.random.default_rng(0).random((31, width)).round(1)
    model = UnitCentering().fit(X)
    whole = model.transform(X)
    assert np.array_equal(whole, np.vstack([model.transform(row[None]) for row in X]))
    assert np.array_equal(whole, model.transform(np.asfortranarray(X)))
    assert np.array_equal(whole, UnitCentering().fit_transform(sparse.csc_matrix(X)))


def test_a_row_at_the_mean_is_not_given_the_direction_of_its_rounding():
    assert UnitCentering().fit_transform([[0.1], [0.2], [0.3]]).ravel().tolist() == [-1, 0, 1]
    assert not UnitCentering().fit_transform(np.full((1000, 3), 0.1)).any()


@pytest.mark.parametrize("scale", [1e-200, 1e140])
def test_the_scale_of_the_features_does_not_matter(scale):
    X = np.random.default_rng(0).random((10, 4))
    np.testing.assert_allclose(UnitCentering().fit_transform(X * scale), UnitCentering().fit_transform(X), atol=1e-13)


def test_lowers_euclidean_hubness():
    X = np.random.default_rng(0).normal(size=(500, 100))
    assert measure_hubness(UnitCentering().fit_transform(X)).skewness < 0.5 < 2 < measure_hubness(X).skewness


@pytest.mark.parametrize("classifier", [BRKNN(), MLKNN(), BRKNN(metric=LSMM())])
def test_goes_before_each_classifier(classifier):
    X = np.random.default_rng(0).random((120, 4))
    Y = X[:, :2] > 0.5
    model = make_pipeline(UnitCentering(), classifier).fit(X[:90], Y[:90])
    assert np.mean(model.predict(X[90:]) == Y[90:]) > 0.8


def test_refuses_a_dense_result_that_cannot_fit(monkeypatch):
    monkeypatch.setattr("lsmm._support.memory.available_bytes", lambda: 10**8)
    X = sparse.eye_array(10_000, format="csr")
    with pytest.raises(TooLargeError, match="TruncatedSVD"):
        UnitCentering().fit(X[:2]).transform(X)


@pytest.mark.parametrize("length", [0, -1, np.nan, "1"])
def test_refuses_a_bad_length(length):
    with pytest.raises(InputError, match="length="):
        UnitCentering(length).fit(np.eye(3))


def test_is_a_scikit_learn_transformer():
    check_estimator(UnitCentering(), on_skip=None)


def test_importing_it_loads_no_compiled_code():
    code = "import sys; from lsmm.hubness import UnitCentering; sys.exit('numba' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0


def test_rms_keeps_the_scale():
    centred = UnitCentering("rms").fit_transform([[1, 0], [-1, 0], [0, 7], [0, -7]])
    np.testing.assert_allclose(centred, [[5, 0], [-5, 0], [0, 5], [0, -5]])
