"""AutoLSMM's routines against slow, obvious versions."""

import numpy as np
import pytest
from scipy import sparse
from scipy.optimize import minimize
from scipy.spatial.distance import cdist
from scipy.special import expit
from scipy.stats import rankdata
from sklearn.kernel_ridge import KernelRidge

from lsmm.auto import cross_fit
from lsmm.auto import metric as metrics
from lsmm.auto.calibration import _logistic_regression, _rivals, fit_calibration
from lsmm.auto.cross_fit import CrossFit, rows_to_score
from lsmm.auto.linear import choose_prior_variance, fit_linear, linear_logits, log_loss
from lsmm.auto.metric import embed, learn_metric
from lsmm.auto.selection import Choice, choose
from lsmm.auto.split_rows import SplitRows
from lsmm.auto.voters import Scores
from lsmm.classifiers.ridge import heavy_tailed_kernel, solve_ridge
from lsmm.evaluation.metrics import macro_auc
from lsmm.hubness import UnitCentering
from lsmm.preparation.scaling import fit_scaling, scaled_rows, suitable_kinds, working_form


def scaled(X, kind="none", unit_length=True):
    return scaled_rows(X, fit_scaling(X, kind, unit_length))


@pytest.fixture
def rng():
    return np.random.default_rng(0)


@pytest.mark.parametrize("unit_length", [True, False])
@pytest.mark.parametrize("kind", ["none", "standard", "root", "idf"])
def test_sparse_rows_act_as_the_dense_centred_ones(rng, kind, unit_length):
    X = rng.poisson(0.4, (30, 12)) * rng.choice([-1.0, 1.0], 12)
    X[:, 0], X[:, 1], X[3, 2:] = 0, 0.1, 0
    plain = scaled_rows(X, fit_scaling(X, kind, unit_length)).values
    rows = scaled_rows(X, fit_scaling(sparse.csr_array(X), kind, unit_length))
    right = rng.normal(size=(12, 2))
    assert sparse.issparse(rows.values)
    assert np.square(plain).sum(axis=1).mean() == pytest.approx(1)
    for fast, slow in [
        (rows.columns([5, 2]), plain[:, [5, 2]]),
        (rows.times(right), plain @ right),
        (rows.with_columns([5, 2]).times(right[:2]), plain[:, [5, 2]] @ right[:2]),
        (rows.squared_lengths(), np.square(plain).sum(axis=1)),
    ]:
        np.testing.assert_allclose(fast, slow, atol=1e-12)


@pytest.mark.parametrize("store", [np.asarray, sparse.csr_array])
@pytest.mark.parametrize(("dtype", "tolerance"), [(np.float64, 1e-7), (np.float32, 1e-4)])
def test_split_rows_act_as_the_dense_centred_ones(rng, store, dtype, tolerance):
    X = rng.poisson(0.08, (60, 50)).astype(float)
    X[:, 7], X[:, 20] = rng.normal(2020, 1, 60), rng.normal(size=60)
    plain, rows = scaled(X).values, scaled(store(X))
    split = SplitRows.of(rows, dtype)
    right, left = rng.normal(size=(50, 35)).astype(dtype), rng.normal(size=(60, 3)).astype(dtype)
    assert split.dense_columns.tolist() == (list(range(50)) if store is np.asarray else [7, 20])
    for fast, slow in [
        (split.times(right), plain @ right),
        (split.transposed_times(left), plain.T @ left),
        (split[10:].column_mean_squares(), np.square(plain[10:]).mean(axis=0)),
        (split.distances_from(SplitRows.of(rows[:3], dtype, split)), cdist(plain[:3], plain, "sqeuclidean")),
    ]:
        assert fast.dtype == dtype
        np.testing.assert_allclose(fast, slow, atol=tolerance)


def test_each_scaling_is_its_formula(rng):
    X = rng.poisson(1.5, (40, 5)).astype(float)
    idf = 1 + np.log(41 / (1 + (X > 0).sum(axis=0)))
    formulas = {"none": X, "standard": X / X.std(0), "root": X**0.5, "rank": rankdata(X, axis=0), "idf": X**0.5 * idf}
    for kind, expected in formulas.items():
        found = scaled_rows(X, fit_scaling(X, kind, True)).values
        np.testing.assert_allclose(found, UnitCentering().fit_transform(expected), atol=1e-12)


def test_only_wide_and_mostly_zero_features_are_kept_sparse():
    assert sparse.issparse(working_form(np.eye(20, 3000)))
    assert not sparse.issparse(working_form(sparse.eye_array(20, 100)))
    assert not sparse.issparse(working_form(sparse.csr_array(np.ones((2, 3000)))))
    assert suitable_kinds(np.eye(5)) == ["none", "standard", "idf"]
    assert "rank" not in suitable_kinds(working_form(2 * np.eye(20, 3000)))


def test_leave_one_out_scores_are_those_of_refitting(rng):
    X, targets = rng.normal(size=(25, 3)), rng.normal(size=(25, 2))
    kernel = heavy_tailed_kernel(cdist(X, X, "sqeuclidean"), 0.5)
    np.testing.assert_allclose(kernel, (1 + 0.5 * cdist(X, X) ** 2) ** -2)
    solution = solve_ridge(kernel, targets, 0.3, 6)
    np.testing.assert_allclose(solution.fitted, kernel[19:] @ solution.coefficients, atol=1e-5)
    for row, score in zip(range(19, 25), solution.left_out, strict=True):
        rest = np.arange(25) != row
        model = KernelRidge(alpha=0.3, kernel="precomputed").fit(kernel[rest][:, rest], targets[rest])
        np.testing.assert_allclose(score, model.predict(kernel[[row]][:, rest])[0], atol=1e-5)


def test_a_ridge_too_weak_to_factor_is_raised():
    kernel, targets = np.array([[1, 1.05], [1.05, 1]]), np.array([[1.0], [0.0]])
    expected = np.linalg.solve(kernel + 0.1 * np.eye(2), targets)
    np.testing.assert_allclose(solve_ridge(kernel, targets, 0.01, 0).coefficients, expected, rtol=1e-4)


def test_the_choice_follows_the_data(rng):
    X = rng.normal(size=(300, 4))
    Y, order = (X[:, :1] > 0).astype(np.int8), np.arange(300)
    assert choose(X * [1, 1e4, 1e4, 1e4], Y, order).scaling in ("standard", "rank")
    assert choose(X * [30, 1, 1, 1], Y, order).scaling in ("none", "root")
    assert not choose(X, (np.linalg.norm(X, axis=1, keepdims=True) > 1.8).astype(np.int8), order).unit_length
    assert choose(X[:, :1], (np.sin(9 * X[:, :1]) > 0).astype(np.int8), order).sharpness >= 4


def test_the_learned_map_favours_the_features_that_matter(rng, monkeypatch):
    monkeypatch.setattr(metrics, "_MOST_FEATURES", 40)
    X = (rng.random((300, 300)) < 0.05).astype(float)
    y = rng.integers(0, 2, 300, np.int8)
    X[:, 290] = 1e6 + y + rng.normal(0, 0.2, 300)
    metric = learn_metric(scaled(sparse.csr_array(X)), y[:, None], 0)
    assert len(metric.columns) == 40
    assert metric.columns[np.linalg.norm(metric.map, axis=1).argmax()] == 290


@pytest.mark.parametrize("interacts", [True, False])
def test_a_metric_is_kept_only_where_it_pays(rng, interacts):
    X = rng.normal(size=(1000, 20))
    Y = (X[:, :1] * X[:, 1:2] > 0 if interacts else X[:, :1] + rng.logistic(size=(1000, 1)) > 0).astype(np.int8)
    fit = CrossFit(scaled(X), Y, np.arange(1000), 1000, Choice("none", True, 0.5, 0.2))
    fit.fit_linear(10)
    assert len(fit.learn_metrics()) == (3 if interacts else 0)


def test_the_linear_voter_finds_a_label_that_hangs_on_one_word(rng):
    X = (rng.random((400, 300)) < 0.05).astype(float)
    rows, Y = SplitRows.of(scaled(sparse.csr_array(X)), np.float32), X[:, :70].astype(np.int8)
    weights = fit_linear(rows[:300], Y[:300], 10)
    assert weights[:-1].argmax(axis=0).tolist() == list(range(70))
    assert macro_auc(Y[300:], linear_logits(rows[300:], weights)) > 0.99


def test_the_prior_is_tighter_where_features_say_less(rng):
    X = rng.normal(size=(400, 100))
    rows = SplitRows.of(scaled(X), np.float32)
    clear, noise = (X[:, :4] > 0).astype(np.int8), rng.integers(0, 2, (400, 4))
    assert [choose_prior_variance(rows[:200], Y[:200], rows[200:], Y[200:]) for Y in (clear, noise)] == [10, 0.6]


def test_the_log_loss_is_its_formula(rng):
    logits, y = rng.normal(0, 15, 200).clip(-45, 45), rng.integers(0, 2, 200)
    loss, probabilities = log_loss(logits, y)
    assert loss == pytest.approx((np.logaddexp(0, logits) - y * logits).sum())
    np.testing.assert_allclose(probabilities, expit(logits))


@pytest.mark.parametrize("with_metrics", [False, True])
@pytest.mark.parametrize(("n_groups", "n_scored"), [(1, 90), (3, 45)])
def test_training_rows_are_scored_as_if_they_were_new(rng, monkeypatch, n_groups, n_scored, with_metrics):
    monkeypatch.setattr(cross_fit, "ROWS_PER_KERNEL", 90 // n_groups)
    X, order = rng.normal(size=(90, 6)), rng.permutation(90)
    Y, rows = (X[:, :2] + rng.normal(size=(90, 2)) > 0).astype(np.int8), scaled(X)
    fit = CrossFit(rows, Y, order, n_scored, Choice("none", True, 0.5, 0.2))
    fit.fit_linear(10)
    fit.fit_regressions([fit.learn_metric(fold) for fold in fit.folds] if with_metrics else [])

    for place in 0, 40:
        row, mean = order[place], Y.mean(axis=0)
        seen = order[~np.isin(order, order[place % 3 : n_scored : 3])]
        joined, alpha = rows.values, 0.2
        if with_metrics:
            metric = learn_metric(rows[seen], Y[seen], int(order[place % 3]))
            embedded = embed(rows, metric, np.float64).dense
            joined, alpha = np.hstack([(1 - metric.share) ** 0.5 * joined, metric.share**0.5 * embedded]), 0.3
        squared = cdist(joined, joined, "sqeuclidean")
        kernel, ridge = (1 + 0.5 * squared) ** -2, []
        for group in (group[group != row] for group in np.split(order, n_groups)):
            model = KernelRidge(alpha=alpha / n_groups, kernel="precomputed").fit(
                kernel[np.ix_(group, group)], Y[group] - mean
            )
            ridge.append(mean + model.predict(kernel[np.ix_([row], group)])[0])
        np.testing.assert_allclose(fit.scores.ridge[place], np.mean(ridge, axis=0), atol=1e-4)

        nearest = np.argsort(squared[row])[1:51]
        excess = squared[row, nearest] - squared[row, nearest[0]]
        vote = np.average(Y[nearest], axis=0, weights=np.exp(-2 * excess / excess.mean()))
        np.testing.assert_allclose(fit.scores.vote[place], vote, atol=1e-4)
        linear = linear_logits(fit.split[[row]], fit_linear(fit.split[seen], Y[seen], 10))
        np.testing.assert_allclose(fit.scores.linear[place], linear[0], atol=1e-4)


def test_the_rows_to_score_are_bounded():
    shapes = [(600, 5000), (40_000, 30), (40_000, 500), (40_000, 5000), (1_000_000, 5)]
    assert [rows_to_score(*shape) for shape in shapes] == [600, 40_000, 8388, 4096, 4096]


def test_newtons_method_finds_the_bounded_optimum(rng):
    inputs, offsets = rng.normal(size=(3, 200)), rng.normal(size=200)
    y = rng.random(200) < expit([2, -1, -1] @ inputs)

    def objective(weights):
        logits = offsets + weights @ inputs
        return (np.logaddexp(0, logits) - y * logits).sum() + weights @ weights

    expected = minimize(objective, np.zeros(3), bounds=[(0, None), (0, None), (None, None)]).x
    found = _logistic_regression(inputs, y, offsets, 2, np.array([0, 0, -np.inf]))
    np.testing.assert_allclose(found, expected, atol=0.01)
    assert found[1] == pytest.approx(0)


def test_rivals_leave_out_the_label_itself():
    best, total = _rivals(np.array([[0.5, 0.2, -1.0], [0.3, 0.3, 0.1]]))
    np.testing.assert_allclose(best, [[0.2, 0.5, 0.5], [0.3, 0.3, 0.3]])
    np.testing.assert_allclose(total, [[0.2, 0.5, 0.7], [0.4, 0.4, 0.6]])


def test_calibration_recovers_probabilities_from_overconfident_scores(rng):
    logits = rng.normal(-1, 1.5, (3000, 4))
    Y, silent = (rng.random(logits.shape) < expit(logits)).astype(np.int8), np.zeros_like(logits)
    scores = Scores(ridge=silent, vote=silent, linear=2 * logits + 1)
    found = fit_calibration(scores, Y, np.arange(3000)).probabilities(scores)
    assert np.abs(found - expit(logits)).mean() < np.abs(expit(scores.linear) - expit(logits)).mean() / 4
