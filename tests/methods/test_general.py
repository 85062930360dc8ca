import pickle

import numpy as np
import pytest
from scipy.spatial.distance import cdist
from sklearn import kernel_ridge

from lsmm._support.entries import build, resolve
from lsmm.errors import InputError
from lsmm.evaluation.fold import scores_and_predictions
from lsmm.evaluation.metrics import macro_auc
from lsmm.methods.general import ExtraTrees, KernelRidge, LabelPowerset, Logistic
from lsmm.preparation.scaling import scaled_rows
from lsmm.registry import ENTRIES

PEERS = ["Kernel-ridge", "Logistic", "Extra-trees", "Classifier-chain", "Label-powerset"]


@pytest.fixture(scope="module")
def data():
    """Only scaling reveals the features that matter. The first label has no positive, and the second no negative."""
    X = np.random.default_rng(0).normal(size=(240, 5))
    return X * [1, 1, 1, 1e4, 1e4], np.column_stack([np.zeros(240), np.ones(240), X[:, :3] > 0.3]).astype(int)


def peer(name):
    return build(ENTRIES[name], {"n_estimators": 30} if name == "Extra-trees" else {}, 0)


@pytest.mark.parametrize("n_labels", [3, 5])
@pytest.mark.parametrize("name", PEERS)
def test_a_peer_learns_from_raw_features(data, name, n_labels):
    X, Y = data[0], data[1][:, :n_labels]
    scores, predictions = scores_and_predictions(pickle.loads(pickle.dumps(peer(name).fit(X[:160], Y[:160]))), X[160:])
    assert ENTRIES[name].raw_features
    assert macro_auc(Y[160:], scores) > 0.95
    assert (predictions == Y[160:]).mean() > 0.93
    assert predictions[:, :2].tolist() == [[0, 1]] * 80


@pytest.mark.parametrize("name", PEERS[1:])
def test_a_grid_shares_work_without_changing_a_fit(data, name):
    points = [{key: values[place] for key, values in ENTRIES[name].grid.items()} for place in (0, -1)]
    along = dict(resolve(ENTRIES[name].path)(peer(name), *data, points))
    alone = peer(name).set_params(**points[1]).fit(*data).predict_proba(data[0])
    np.testing.assert_array_equal(along[1].predict_proba(data[0]), alone)
    assert not np.allclose(along[0].predict_proba(data[0]), alone)


def test_kernel_ridge_is_scikit_learns_at_the_settings_it_chose(data):
    X, Y = data
    model = KernelRidge().fit(X[:160], Y[:160])
    rows, settings, mean = scaled_rows(X, model.scaling_).dense, model.settings_, Y[:160].mean(axis=0)
    kernel = np.exp(-settings["gamma"] * cdist(rows, rows[:160]) ** (2 if settings["kernel"] == "gaussian" else 1))
    slow = kernel_ridge.KernelRidge(alpha=settings["ridge"], kernel="precomputed").fit(kernel[:160], Y[:160] - mean)
    np.testing.assert_allclose(model.decision_function(X[160:]) + 0.5, mean + slow.predict(kernel[160:]), atol=1e-3)


def test_the_powersets_probabilities_are_the_librarys(data):
    model = LabelPowerset().fit(*data)
    expected = model.model_.predict_proba(scaled_rows(data[0][:10], model.scaling_).dense).toarray()
    np.testing.assert_allclose(model.predict_proba(data[0][:10])[:, 2:], expected, atol=1e-6)


@pytest.mark.parametrize("model", [Logistic(C=0), ExtraTrees(0), ExtraTrees(rescale="yes")])
def test_bad_settings_are_refused(data, model):
    with pytest.raises(InputError, match="is not allowed"):
        model.fit(*data)
