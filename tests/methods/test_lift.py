import numpy as np
import pytest
from scipy.optimize import linprog
from scipy.spatial.distance import cdist
from scipy.special import expit
from sklearn.exceptions import ConvergenceWarning
from sklearn.svm import SVC

from lsmm.datasets.loading import load_dataset
from lsmm.methods.general import logistic_regression
from lsmm.methods.lift import LIFT, fit_calibrated_svm, fit_sigmoid, fit_svm


def hinge_losses(features, positive, weights, bias):
    return np.maximum(0, 1 - np.where(positive, 1, -1) * (features @ weights + bias)).sum()


@pytest.mark.parametrize("label", range(4))
def test_the_svm_is_libsvms(data, label):
    features, positive = cdist(data[0], data[0][:6]), data[1][:, label] == 1
    plane, reference = fit_svm(features, positive), SVC(kernel="linear", tol=1e-8).fit(features, positive)
    assert plane.converged
    np.testing.assert_allclose(features @ plane.weights + plane.bias, reference.decision_function(features), atol=0.01)
    # LIBSVM keeps its kernel in float32, so the objective tells which of the two is nearer the optimum.
    ours, theirs = (
        w @ w / 2 + hinge_losses(features, positive, w, b)
        for w, b in (plane[:2], (reference.coef_[0], reference.intercept_[0]))
    )
    assert ours <= theirs * (1 + 1e-6)


def test_on_huge_features_the_svm_minimises_the_hinge_alone(data):
    features, positive = data[0][:, :2], data[1][:, 0] == 1
    signed = np.where(positive, 1, -1)[:, None] * np.column_stack([features, np.ones(60)])
    bounds = [(None, None)] * 3 + [(0, None)] * 60
    least = linprog([0] * 3 + [1] * 60, -np.hstack([signed, np.eye(60)]), -np.ones(60), bounds=bounds).fun
    plane = fit_svm(features * 1e6, positive)
    assert plane.converged
    assert hinge_losses(features * 1e6, positive, plane.weights, plane.bias) == pytest.approx(least, rel=1e-5)


@pytest.mark.parametrize("seed", range(3))
def test_a_rare_label_whose_row_has_copies_without_it_is_fitted(seed):
    random = np.random.default_rng(seed)
    X = 10.0 * (random.random((1200, 30)) < random.uniform(0.02, 0.5, (1200, 1)))
    X[:4] = 30 * random.random(30)
    positive = np.arange(1200) == 0
    features = cdist(X, [X[0], X[1:].mean(axis=0)])
    features -= features.mean(axis=0)
    weights, bias, converged = fit_svm(features, positive)
    assert converged
    # The row and a copy lose 2 between them under any plane, and the plane that always says no loses no more.
    assert weights @ weights / 2 + hinge_losses(features, positive, weights, bias) == pytest.approx(2, rel=1e-5)
    model = LIFT(unit=1).fit(X, np.column_stack([positive, X[:, 0] > 0]))
    assert model.stop_reason_ == "converged"
    assert not model.predict(X)[:, 0].any()


def test_the_sigmoid_is_logistic_regression_on_platts_targets(data):
    decisions, positive = 3 * data[0][:, 0] + 1, data[1][:, 0] == 1
    targets = np.where(positive, (positive.sum() + 1) / (positive.sum() + 2), 1 / ((~positive).sum() + 2))
    reference = logistic_regression(1e12, tol=1e-10)
    reference.fit(np.tile(decisions, 2)[:, None], np.repeat([1, 0], 60), np.concatenate([targets, 1 - targets]))
    np.testing.assert_allclose(fit_sigmoid(decisions, positive), [*reference.coef_[0], *reference.intercept_], 1e-3)
    slope, offset = fit_sigmoid(decisions * 1e-9, positive)
    assert (slope, expit(offset)) == (0, pytest.approx(targets.mean()))


def test_calibration_uses_values_from_outside_each_fold(data):
    features, positive = cdist(data[0], data[0][:6]), data[1][:, 0] == 1
    folds, decisions, svm = np.random.RandomState(0).permutation(60) % 5, np.empty(60), SVC(kernel="linear", tol=1e-8)
    for fold in range(5):
        svm.fit(features[folds != fold], positive[folds != fold])
        decisions[folds == fold] = svm.decision_function(features[folds == fold])
    slope, offset = fit_sigmoid(decisions, positive)
    plane = fit_calibrated_svm(features, positive, np.random.RandomState(0))
    expected = slope * svm.fit(features, positive).decision_function(features) + offset
    np.testing.assert_allclose(features @ plane.weights + plane.bias, expected, atol=5e-3)


def test_scores_come_from_plain_distances_to_the_centres_of_each_class(data):
    X, Y = data[0], np.column_stack([np.ones(60), data[1][:, :2], np.zeros(60)])
    model = LIFT(unit=1).fit(X, Y)
    scores = model.predict_proba(X)
    assert (scores[:, [0, 3]] == [1, 0]).all()
    for label in (1, 2):
        own, positive = model.label_of_centre_ == label, Y[:, label] == 1
        centres = model.centres_[own] + model.mean_
        assert len(centres) == 2 * -(-min(positive.sum(), (~positive).sum()) // 10)
        for rows, half in zip((X[positive], X[~positive]), np.split(centres, 2), strict=True):
            cluster = cdist(rows, half).argmin(axis=1)
            np.testing.assert_allclose(half, [rows[cluster == each].mean(axis=0) for each in range(len(half))])
        odds = cdist(X, centres) @ model.coef_[own] + model.intercept_[label]
        np.testing.assert_allclose(scores[:, label], expit(odds), atol=1e-6)


def test_an_unfinished_svm_is_reported(data, monkeypatch):
    monkeypatch.setattr("lsmm.methods.lift._MAX_STEPS", 2)
    with pytest.warns(ConvergenceWarning, match=r"columns \[0, 1, 2, 3\]"):
        assert LIFT().fit(*data).stop_reason_ == "failed"


def test_the_svms_converge_on_raw_birds(shared):
    birds = load_dataset(shared / "data/birds.mat")
    assert LIFT().fit(birds.X, birds.Y).stop_reason_ == "converged"
