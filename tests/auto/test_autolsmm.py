import pickle
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from scipy import sparse
from scipy.special import expit
from sklearn.base import clone
from sklearn.exceptions import NotFittedError
from sklearn.metrics import precision_score, recall_score
from sklearn.utils.estimator_checks import check_estimator

from lsmm import BRKNN, AutoLSMM, evaluate, load_dataset, load_model, save_model
from lsmm._support import memory
from lsmm.auto import folds, regression
from lsmm.errors import InputError, TooLargeError
from lsmm.evaluation.fold import scores_and_predictions
from lsmm.methods.general import KernelRidge

pytestmark = pytest.mark.filterwarnings("error")


def made_up(n_rows, seed=0):
    """Features in units far apart, labels from common to rare, and the labels' true probabilities."""
    generator = np.random.default_rng(seed)
    X = generator.normal(size=(n_rows, 8))
    truth = expit(2 * X[:, :5] + X[:, 1:6] - np.arange(5) * 1.3)
    return X * np.logspace(-3, 4, 8) + 1e6, (generator.random(truth.shape) < truth).astype(int), truth


def wide_words(n_rows):
    generator = np.random.default_rng(0)
    Y = (generator.random((n_rows, 3)) < 0.3).astype(int)
    X = generator.poisson(0.005, (n_rows, 3000))
    X[:, -30:] += generator.poisson(0.5, (n_rows, 30)) * Y.repeat(10, axis=1)
    return X, Y


def metrics(model, X, Y):
    return evaluate(Y, *scores_and_predictions(model, X))


@pytest.fixture(scope="module")
def model():
    return AutoLSMM(verbose=False).fit(*made_up(600)[:2])


def test_probabilities_are_near_the_true_ones(model):
    X, Y, truth = made_up(1500, seed=1)
    probabilities = model.predict_proba(X)
    assert np.abs(probabilities - truth).mean() < 0.04
    np.testing.assert_allclose(probabilities.mean(axis=0), Y.mean(axis=0), atol=0.04)
    np.testing.assert_array_equal(model.predict(X), probabilities > 0.5)


def test_each_threshold_wins_its_own_metric(model, monkeypatch):
    X, Y, _ = made_up(1500, seed=1)
    for_hamming = metrics(model, X, Y)
    monkeypatch.setattr(model, "threshold", "macro_f1")
    for_f1 = metrics(model, X, Y)
    assert for_f1["macro_f1"] > for_hamming["macro_f1"]
    assert for_f1["hamming_loss"] > for_hamming["hamming_loss"]
    np.testing.assert_array_equal(model.predict(X), model.predict_proba(X) > model.thresholds_)


@pytest.mark.parametrize(("rule", "measure"), [("precision=0.85", precision_score), ("recall=0.9", recall_score)])
def test_a_promise_holds_on_new_rows_with_no_refit(model, monkeypatch, rule, measure):
    X, Y, _ = made_up(1500, seed=1)
    monkeypatch.setattr(model, "threshold", rule)
    assert -0.03 <= measure(Y, model.predict(X), average="micro") - float(rule.split("=")[1]) < 0.08


def test_a_number_is_a_threshold(model, monkeypatch):
    X = made_up(100, seed=1)[0]
    monkeypatch.setattr(model, "threshold", 0.2)
    np.testing.assert_array_equal(model.predict(X), model.predict_proba(X) > 0.2)


def test_held_out_scores_are_as_good_as_new_rows_and_no_better(model):
    X, Y, truth = made_up(600)
    rows, scores = model.held_out_scores()
    held_out, best, fitted = (np.square(each - Y).mean() for each in (scores, truth, model.predict_proba(X)))
    assert rows.tolist() == list(range(600))
    assert fitted < best < held_out < 1.07 * best


def test_rows_that_the_fit_did_not_score_are_scored_on_request(model, monkeypatch):
    monkeypatch.setattr(folds, "_FEWEST_SCORED", 300)
    monkeypatch.setattr(folds, "_MOST_SCORES", 0)
    X, Y, truth = made_up(600)
    fitted = clone(model).fit(X, Y)
    before, every, kept = fitted.predict_proba(X), fitted.held_out_scores(all_rows=True), fitted.held_out_scores()
    assert (len(kept.rows), every.rows.tolist()) == (300, list(range(600)))
    for rows, scores in kept, every:
        assert np.abs(scores - truth[rows]).mean() < 0.05
    np.testing.assert_array_equal(fitted.predict_proba(X), before)


def test_all_rows_are_scored_in_the_fit_or_with_their_name_matches(monkeypatch):
    monkeypatch.setattr(folds, "_FEWEST_SCORED", 60)
    monkeypatch.setattr(folds, "_MOST_SCORES", 0)
    X, Y, truth = made_up(120)
    sampled = AutoLSMM(verbose=False).fit(X, Y, name_matches=truth[:, :, None])
    with pytest.raises(InputError, match="`name_matches` again"):
        sampled.held_out_scores(all_rows=True)
    whole = clone(sampled).fit(X, Y, name_matches=truth[:, :, None], score_all_rows=True).held_out_scores()
    assert whole.rows.tolist() == list(range(120))
    np.testing.assert_allclose(sampled.held_out_scores(True, truth[:, :, None]).scores, whole.scores, atol=1e-5)


@pytest.mark.parametrize("data", [made_up(120)[:2], wide_words(120)], ids=["narrow", "wide"])
def test_use_from_many_threads_changes_nothing(data, monkeypatch):
    monkeypatch.setattr(folds, "_FEWEST_SCORED", 60)
    monkeypatch.setattr(folds, "_MOST_SCORES", 0)
    X, Y = data
    stored = pickle.dumps(AutoLSMM(verbose=False).fit(X, Y).set_params(threshold="micro_f1"))
    fitted = pickle.loads(stored)
    before = pickle.dumps(fitted)
    with ThreadPoolExecutor(8) as pool:
        found = list(pool.map(fitted.predict, [X] * 8))
    np.testing.assert_array_equal(found, [pickle.loads(stored).predict(X)] * 8)
    fitted.held_out_scores(all_rows=True)
    next(fitted.explain_labels(X[:1]))
    assert pickle.dumps(fitted) == before


def test_results_depend_on_neither_threads_nor_batches(model):
    X, Y, _ = made_up(600)
    queries = made_up(1100, seed=1)[0]
    expected = model.predict_proba(queries)
    np.testing.assert_array_equal(clone(model).set_params(n_jobs=3).fit(X, Y).predict_proba(queries), expected)
    np.testing.assert_allclose(model.predict_proba(queries[-1:]), expected[-1:], atol=1e-7)


def test_explain_names_the_rows_and_weights_of_the_vote(model):
    X, Y, _ = made_up(600)
    rows, distances, weights = model.explain(X[:20], 1000)
    assert rows.shape == (20, 50)
    assert rows[:, 0].tolist() == list(range(20))
    assert not distances[:, 0].any()
    assert (np.diff(distances) >= 0).all()
    np.testing.assert_allclose(weights.sum(axis=1), 1)
    np.testing.assert_array_equal(model.explain(X[:20], 3).weights, weights[:, :3])
    votes = np.vstack(model._by_block(X[:20], lambda panel, queries, _: panel.scores(queries).vote))
    np.testing.assert_allclose((weights[:, :, None] * Y[rows]).sum(axis=1), votes, atol=1e-12)


@pytest.mark.parametrize("data", [made_up(150)[:2], wide_words(150)], ids=["narrow", "wide"])
def test_sparse_input_and_a_saved_model_change_nothing(data, tmp_path):
    X, Y = data
    fitted = AutoLSMM(threshold="macro_f1", verbose=False).fit(X[:100], Y[:100])
    save_model(clone(fitted).fit(sparse.csr_matrix(X[:100]), 2 * Y[:100] - 1), tmp_path / "auto.lsmm")
    loaded, queries = load_model(tmp_path / "auto.lsmm"), sparse.csr_array(X[100:])
    np.testing.assert_array_equal(loaded.predict_proba(queries), fitted.predict_proba(X[100:]))
    np.testing.assert_array_equal(loaded.predict(queries), fitted.predict(X[100:]))
    np.testing.assert_array_equal(loaded.explain(queries).rows, fitted.explain(X[100:]).rows)
    np.testing.assert_array_equal(loaded.held_out_scores().scores, fitted.held_out_scores().scores)
    assert metrics(loaded, queries, Y[100:])["average_precision"] > 0.85


def test_more_rows_than_one_kernel_holds_cost_little(model, monkeypatch):
    monkeypatch.setattr(regression, "ROWS_PER_KERNEL", 200)
    X, _, truth = made_up(1500, seed=1)
    assert np.abs(clone(model).fit(*made_up(600)[:2]).predict_proba(X) - truth).mean() < 0.05


def test_labels_with_no_one_or_only_positives():
    X, Y, _ = made_up(120)
    Y = np.column_stack([np.zeros(120), np.ones(120), np.arange(120) == 7, Y[:, 0]])
    fitted, queries = AutoLSMM(threshold="macro_f1", verbose=False).fit(X, Y), made_up(200, seed=1)[0]
    probabilities = fitted.predict_proba(queries)
    assert probabilities[:, 0].max() < 1 / 200 < 199 / 200 < probabilities[:, 1].min()
    assert probabilities[:, 2].mean() < 0.03
    assert fitted.predict(queries)[:, :2].tolist() == [[0, 1]] * 200


@pytest.mark.parametrize(
    ("X", "Y"),
    [
        (np.arange(3.0)[:, None], [[0], [1], [1]]),
        (np.full((30, 4), 0.1), np.arange(60).reshape(30, 2) % 3 == 0),
        (np.zeros((30, 2500)), np.arange(60).reshape(30, 2) % 3 == 0),
        (np.eye(30), np.zeros((30, 2))),
        (np.eye(30), np.ones((30, 1))),
        (np.eye(3).repeat(20, axis=0) * 1e140, np.eye(3).repeat(20, axis=0)),
        (np.eye(3).repeat(20, axis=0) * 1e-140, np.eye(3).repeat(20, axis=0)),
    ],
    ids=["three rows", "constant", "wide zeros", "no positive", "no negative", "huge twins", "tiny twins"],
)
def test_degenerate_data_gives_about_the_labels_frequencies(X, Y):
    fitted = AutoLSMM(verbose=False).fit(X, Y)
    np.testing.assert_allclose(fitted.predict_proba(X).mean(axis=0), np.mean(Y, axis=0), atol=0.5 / len(X) ** 0.5)
    assert np.isfinite(fitted.predict_proba(np.full_like(X, 1e150))).all()


def test_labels_without_signal_get_their_frequencies():
    generator = np.random.default_rng(0)
    X, Y = generator.normal(size=(600, 20)), generator.random((300, 30)) < np.linspace(0.02, 0.5, 30)
    probabilities = AutoLSMM(verbose=False).fit(X[:300], Y).predict_proba(X[300:])
    assert np.abs(probabilities - Y.mean(axis=0)).mean() < 0.03


def test_bad_input_is_refused(model, monkeypatch):
    X, Y, _ = made_up(20)
    with pytest.raises(InputError, match="'best' is not allowed"):
        AutoLSMM(threshold="best").fit(X, Y)
    with pytest.raises(InputError, match="at least 3 training rows"):
        AutoLSMM().fit(X[:2], Y[:2])
    with pytest.raises(InputError, match="n_neighbors=0"):
        model.explain(X, 0)
    with pytest.raises(NotFittedError):
        AutoLSMM().explain(X)
    monkeypatch.setattr(memory, "available_bytes", lambda: 10**8)
    with pytest.raises(TooLargeError, match="AutoLSMM on 9,000 rows"):
        AutoLSMM().fit(*made_up(9000)[:2])


class CheckedAutoLSMM(AutoLSMM):
    """Most of scikit-learn's checks hand over class numbers."""

    def fit(self, X, Y):
        if Y is not None and np.asarray(Y).ndim == 2:
            numbers = np.asarray(Y).astype(float)
            Y = numbers % 2 if np.isfinite(numbers).all() and numbers.max(initial=0) > 1 else Y
        return super().fit(X, Y)


def test_scikit_learns_checks_pass_but_for_those_of_one_class_a_row():
    results = check_estimator(CheckedAutoLSMM(verbose=False), on_skip=None, on_fail=None)
    assert {each["check_name"] for each in results if each["status"] == "failed"} == {
        "check_classifiers_classes",
        "check_classifiers_train",
        "check_classifiers_regression_target",
        "check_classifier_not_supporting_multiclass",
        "check_estimator_sparse_array",
        "check_estimator_sparse_matrix",
    }


def test_it_beats_neighbours_and_kernel_ridge_on_raw_birds(shared):
    data = load_dataset(shared / "data/birds.mat")
    train, test = np.split(np.random.default_rng(1000).permutation(len(data.Y)), [430])
    ours, ridge, neighbors = (
        metrics(each.fit(data.X[train], data.Y[train]), data.X[test], data.Y[test])
        for each in (AutoLSMM(verbose=False), KernelRidge(), BRKNN())
    )
    assert ours["hamming_loss"] < ridge["hamming_loss"] < neighbors["hamming_loss"]
    assert ours["average_precision"] > neighbors["average_precision"] + 0.25
