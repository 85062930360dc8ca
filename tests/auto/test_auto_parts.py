"""AutoLSMM's routines against slow, obvious versions."""

import numpy as np
import pytest
from scipy import sparse
from scipy.optimize import minimize
from scipy.spatial.distance import cdist
from scipy.special import expit
from scipy.stats import rankdata
from sklearn.kernel_ridge import KernelRidge

from lsmm import AutoLSMM
from lsmm.auto import calibration, linear, regression
from lsmm.auto import metric as metrics
from lsmm.auto.calibration import Evidence, _rivals, fit_bend, fit_calibration
from lsmm.auto.cross_fit import CrossFit
from lsmm.auto.folds import WHOLE, Folds, rows_to_score
from lsmm.auto.linear import choose_prior_variance, fit_linear, linear_logits, log_loss, screen, sigmoid
from lsmm.auto.metric import embed, learn_metric
from lsmm.auto.newton import left_out_logits, logistic_regressions
from lsmm.auto.selection import Choice, choose
from lsmm.auto.vote import nearest
from lsmm.auto.voters import Scores
from lsmm.classifiers.ridge import heavy_tailed_kernel, solve_ridge
from lsmm.compiled import triangular
from lsmm.compiled.logistic import move_logits
from lsmm.errors import InputError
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
    X = -1.0 * rng.poisson(0.4, (30, 12))
    X[:, 0], X[:, 1], X[3, 2:] = 0, 0.1, 0
    plain = scaled_rows(X, fit_scaling(X, kind, unit_length)).dense
    rows = scaled_rows(X, fit_scaling(sparse.csr_array(X), kind, unit_length))
    right = rng.normal(size=(12, 2))
    assert rows.is_sparse
    assert np.square(plain).sum(axis=1).mean() == pytest.approx(1)
    for fast, slow in [
        (rows.toarray(), plain),
        (rows.times(right), plain @ right),
        (rows.with_columns(np.array([5, 2])).times(right[:2]), plain[:, [5, 2]] @ right[:2]),
        (rows.squared_lengths, np.square(plain).sum(axis=1)),
    ]:
        np.testing.assert_allclose(fast, slow, atol=1e-12)


@pytest.mark.parametrize("store", [np.asarray, sparse.csr_array])
@pytest.mark.parametrize(("dtype", "tolerance"), [(np.float64, 1e-7), (np.float32, 1e-4)])
def test_split_rows_act_as_the_dense_centred_ones(rng, store, dtype, tolerance):
    X = rng.poisson(0.08, (60, 50)).astype(float)
    X[:, 7], X[:, 20] = rng.normal(2020, 1, 60), rng.normal(size=60)
    plain, rows = scaled(X).dense, scaled(store(X))
    split = rows.astype(dtype)
    right, left = rng.normal(size=(50, 35)).astype(dtype), rng.normal(size=(60, 3)).astype(dtype)
    labels = np.where(left > 1, np.nan, left < 0).astype(dtype)
    assert split.dense_columns.tolist() == (list(range(50)) if store is np.asarray else [7, 20])
    for fast, slow in [
        (split.times(right), plain @ right),
        (split.transposed_times(left), plain.T @ left),
        (split[10:].covariances(labels[10:]), np.nan_to_num(labels - np.nanmean(labels[10:], 0))[10:].T @ plain[10:]),
        (split.times_sparse(sparse.csr_array(right)), plain @ right),
        (split[10:].column_mean_squares(), np.square(plain[10:]).mean(axis=0)),
        (split.distances_from(rows[:3].astype(dtype)), cdist(plain[:3], plain, "sqeuclidean")),
    ]:
        assert fast.dtype == dtype
        np.testing.assert_allclose(fast, slow, atol=tolerance)


def test_each_scaling_is_its_formula(rng):
    X = rng.poisson(1.5, (40, 5)).astype(float)
    idf = 1 + np.log(41 / (1 + (X > 0).sum(axis=0)))
    formulas = {"none": X, "standard": X / X.std(0), "root": X**0.5, "rank": rankdata(X, axis=0), "idf": X**0.5 * idf}
    for kind, expected in formulas.items():
        found = scaled_rows(X, fit_scaling(X, kind, True)).dense
        np.testing.assert_allclose(found, UnitCentering().fit_transform(expected), atol=1e-12)


@pytest.mark.parametrize("kind", ["root", "idf"])
def test_roots_leave_embeddings_their_share_beside_the_words(rng, kind):
    X = np.hstack([0.05 * rng.poisson(0.1, (50, 40)), rng.normal(0, 0.02, (50, 8))])
    variances = scaled(sparse.csr_array(X), kind, False).toarray().var(axis=0)
    assert variances[40:].sum() == pytest.approx(X[:, 40:].var(axis=0).sum() / X.var(axis=0).sum())


def test_only_wide_and_mostly_zero_features_are_kept_sparse():
    assert sparse.issparse(working_form(np.eye(20, 3000)))
    assert not sparse.issparse(working_form(sparse.eye_array(20, 100)))
    assert not sparse.issparse(working_form(sparse.csr_array(np.ones((2, 3000)))))
    assert suitable_kinds(np.eye(5)) == ["none", "standard", "idf"]
    assert "rank" not in suitable_kinds(working_form(2 * np.eye(20, 3000)))


@pytest.mark.parametrize("groups", [None, np.array([4, 0, 4, 9, 0, 4])])
def test_left_out_scores_are_those_of_refitting(rng, groups):
    X, targets = rng.normal(size=(25, 3)), rng.normal(size=(25, 2))
    kernel = heavy_tailed_kernel(cdist(X, X, "sqeuclidean"), 0.5)
    np.testing.assert_allclose(kernel, (1 + 0.5 * cdist(X, X) ** 2) ** -2)
    numbers = np.append(np.full(19, -1), np.arange(6) if groups is None else groups)
    for row, score in zip(range(19, 25), solve_ridge(kernel, targets, 0.3, 6, groups).left_out, strict=True):
        rest = numbers != numbers[row]
        model = KernelRidge(alpha=0.3, kernel="precomputed").fit(kernel[rest][:, rest], targets[rest])
        np.testing.assert_allclose(score, model.predict(kernel[[row]][:, rest])[0], atol=1e-5)


def test_a_ridge_too_weak_to_factor_is_raised():
    kernel, targets = np.array([[1, 1.05], [1.05, 1]]), np.array([[1.0], [0.0]])
    expected = np.linalg.solve(kernel + 0.1 * np.eye(2), targets)
    np.testing.assert_allclose(solve_ridge(kernel, targets, 0.01, 0).coefficients, expected, rtol=1e-4)
    with pytest.raises(InputError, match="overflow"):
        solve_ridge(-1e30 * kernel, targets, 0.01, 0)


def test_the_choice_follows_the_data(rng):
    X = rng.normal(size=(300, 4))
    Y, order = (X[:, :1] > 0).astype(np.int8), np.arange(300)
    assert choose(X * [1, 1e4, 1e4, 1e4], Y, order, order).scaling in ("standard", "rank")
    assert choose(X * [30, 1, 1, 1], Y, order, order).scaling in ("none", "root")
    assert not choose(X, (np.linalg.norm(X, axis=1, keepdims=True) > 1.8).astype(np.int8), order, order).unit_length
    assert choose(X[:, :1], (np.sin(9 * X[:, :1]) > 0).astype(np.int8), order, order).sharpness >= 4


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
    assert AutoLSMM(verbose=False).fit(X, Y).settings_["learned_metric"] == interacts


def test_the_linear_voter_reaches_the_optimum_on_the_known_cells(rng, monkeypatch):
    monkeypatch.setattr(linear, "_TOLERANCE", 1e-7)
    X = rng.normal(size=(80, 5))
    Y = np.where(rng.random((80, 2)) < 0.3, np.nan, X[:, :2] + rng.logistic(size=(80, 2)) > 1)
    rows = scaled(X).astype(np.float32)
    variances = screen(rows, Y, rows.column_mean_squares(), 10, False).variances
    for label, found in enumerate(fit_linear(rows, Y, 10).toarray().T):
        known = ~np.isnan(Y[:, label])
        y, penalties = Y[known, label], 1 / np.append(variances[:, label], 10)
        offset = np.log((y.sum() + 0.5) / ((1 - y).sum() + 0.5))

        def objective(weights, known=known, y=y, penalties=penalties, offset=offset):
            logits = rows.dense[known] @ weights[:-1] + weights[-1] + offset
            return (np.logaddexp(0, logits) - y * logits).sum() + penalties @ weights**2 / 2

        np.testing.assert_allclose(found - np.eye(6)[-1] * offset, minimize(objective, np.zeros(6)).x, atol=0.01)


def test_the_linear_voter_finds_a_label_that_hangs_on_one_word(rng):
    X = (rng.random((400, 300)) < 0.05).astype(float)
    rows, Y = scaled(sparse.csr_array(X)).astype(np.float32), X[:, :70].astype(np.int8)
    weights = fit_linear(rows[:300], Y[:300], 10)
    assert weights[:-1].argmax(axis=0).tolist() == list(range(70))
    assert macro_auc(Y[300:], linear_logits(rows[300:], weights)) > 0.99


def test_the_prior_is_tighter_where_features_say_less(rng):
    X = rng.normal(size=(400, 100))
    rows = scaled(X).astype(np.float32)
    clear, noise = (X[:, :4] > 0).astype(np.int8), rng.integers(0, 2, (400, 4))
    assert [choose_prior_variance(rows[:200], Y[:200], rows[200:], Y[200:]) for Y in (clear, noise)] == [10, 0.15]


def test_the_log_loss_is_its_formula(rng):
    logits, y = rng.normal(0, 15, 200).clip(-45, 45), rng.integers(0, 2, 200)
    assert log_loss(logits, y) == pytest.approx((np.logaddexp(0, logits) - y * logits).sum())
    np.testing.assert_allclose(sigmoid(logits), expit(logits))


@pytest.mark.parametrize("round", [WHOLE, 1])
@pytest.mark.parametrize(("n_shards", "n_scored", "group_size"), [(1, 90, 1), (1, 40, 2), (3, 45, 2)])
def test_training_rows_are_scored_as_if_they_were_new(rng, monkeypatch, n_shards, n_scored, group_size, round):
    monkeypatch.setattr(regression, "ROWS_PER_KERNEL", 90 // n_shards)
    monkeypatch.setattr(regression, "_ROWS_PER_STRIP", 16)
    X, order, groups = rng.normal(size=(90, 6)), rng.permutation(90), np.arange(90) // group_size
    Y, rows = (X[:, :2] + rng.normal(size=(90, 2)) > 0).astype(float), scaled(X)
    Y[::4, 1] = np.nan
    folds = Folds(order, groups, n_scored, n_scored)
    fit = CrossFit(rows, Y, folds)
    neighbours, linear_scores = fit.neighbours(Choice("none", True, 0.5, 0.2)), fit.linear(10).scores
    squared = cdist(rows.dense, rows.dense, "sqeuclidean")
    kernel, shards = (1 + 0.5 * squared) ** -2, regression._shards(folds)
    assert sorted(np.concatenate(shards)) == list(range(90)) and len(shards) == n_shards

    def ridge(row, label, mean, usable):
        found = []
        for shard in shards:
            used = shard[usable[shard] & ~np.isnan(Y[shard, label])]
            model = KernelRidge(alpha=0.2 / n_shards, kernel="precomputed")
            model.fit(kernel[np.ix_(used, used)], Y[used, label] - mean)
            if row in shard or usable[row] or groups[row] not in groups[shard]:
                found.append(mean + model.predict(kernel[np.ix_([row], used)])[0])
        return np.mean(found)

    final = kernel[0] @ neighbours.coefficients[:, 1] + np.nanmean(Y[:, 1])
    assert final == pytest.approx(ridge(0, 1, np.nanmean(Y[:, 1]), np.ones(90, bool)), abs=1e-4)
    teaches, scored = folds.rounds[round]
    for place in np.flatnonzero(~np.isnan(Y[scored, 1]))[::10]:
        row = scored[place]
        others = groups != groups[row]
        for label, mean in enumerate(
            np.nanmean(Y[folds.fold != (folds.fold[row] if round == WHOLE else round)], axis=0)
        ):
            expected = ridge(row, label, mean, others & teaches)
            assert neighbours.ridge_scores[round][place, label] == pytest.approx(expected, abs=1e-4)
        seen = teaches & (folds.fold != folds.fold[row])
        logits = linear_logits(fit.rows[[row]], fit_linear(fit.rows[order[seen[order]]], Y[order[seen[order]]], 10))
        np.testing.assert_allclose(linear_scores[round][place], logits[0], atol=1e-4)
        if round == WHOLE:
            nearest = np.argsort(np.where(others, squared[row], np.inf))[:50]
            excess = squared[row, nearest] - squared[row, nearest[0]]
            vote = np.average(Y[nearest, 0], weights=np.exp(-2 * excess / excess.mean()))
            assert neighbours.vote_scores[WHOLE][place, 0] == pytest.approx(vote, abs=1e-4)


def test_the_learned_vote_goes_by_the_joined_distance(rng):
    X = rng.normal(size=(150, 6))
    Y, rows = (X[:, :2] > 0).astype(np.int8), scaled(X)
    folds = Folds(rng.permutation(150), np.arange(150), 30, 30)
    fit = CrossFit(rows, Y, folds)
    metric = fit.learn_metric(folds.spare_lesson)
    found = fit.gather(fit.learned_votes(metric, folds.spare_lesson.parts))[WHOLE]
    joined = np.hstack([0.3**0.5 * rows.dense, 0.7**0.5 * embed(rows, metric, np.float64).dense])
    for shares, squared in zip(found, cdist(joined[folds.order[:30]], joined, "sqeuclidean"), strict=True):
        nearest = np.argsort(squared)[1:201]
        excess = squared[nearest] - squared[nearest[0]]
        weights = np.exp(-excess / (0.3 * excess.mean()))
        np.testing.assert_allclose(shares, np.average(Y[nearest], axis=0, weights=weights), atol=1e-4)


def test_the_nearest_rows_are_those_of_a_stable_sort(rng):
    squared = (rng.integers(0, 40, (7, 300)) / 7).astype(np.float32)
    found = nearest(squared, 60)
    np.testing.assert_array_equal(found.rows, np.argsort(squared, axis=1, kind="stable")[:, :60])
    np.testing.assert_array_equal(found.distances, np.sort(squared, axis=1)[:, :60])


def test_lapack_is_given_no_matrix_that_it_would_misread():
    for matrix in (np.eye(3, order="F"), np.eye(6, dtype=np.float32)[::2, ::2]):
        with pytest.raises(TypeError, match="Fortran"):
            triangular.factor(matrix)


def test_a_step_of_the_line_search_is_its_formula(rng):
    logits, moves = rng.normal(0, 12, (2, 50, 32)).astype(np.float32)
    steps, known = rng.random(32, np.float32), (rng.random((50, 32)) < 0.8).astype(np.float32)
    truth, errors, along = known * (moves > 3), np.empty_like(known), np.empty((3, 32), np.float32)
    expected = known * expit(logits.astype(float) + steps * moves)
    move_logits(logits, moves, steps, known, truth, errors, along)
    np.testing.assert_allclose(errors, expected - truth, atol=1e-5)
    sums = [(moves * (expected - truth)).sum(0), (moves**2 * expected * (1 - expected)).sum(0), abs(moves).max(0)]
    np.testing.assert_allclose(along, sums, atol=2e-3, rtol=1e-4)


def test_screening_keeps_few_weights_and_the_scores(rng):
    X = sparse.random_array((900, 3000), density=0.02, rng=rng, format="csr").ceil()
    Y = (X[:, :120].toarray().reshape(900, 40, 3).any(axis=2) & (rng.random((900, 40)) < 0.9)).astype(np.int8)
    rows = scaled(X).astype(np.float32)
    assert linear.needs_screening(rows, 40) and not linear.needs_screening(rows, 32)
    few = fit_linear(rows[:600], Y[:600], 2.5, drops_features=True)
    every = fit_linear(rows[:600], Y[:600], 2.5)
    assert few.nnz < every.nnz / 10
    assert log_loss(linear_logits(rows[600:], few), Y[600:]) < 1.05 * log_loss(
        linear_logits(rows[600:], every), Y[600:]
    )


def test_left_out_logits_are_near_those_of_refitting(rng):
    inputs, truth = rng.normal(size=(1, 8, 40)).astype(np.float32), 1.0 * (rng.random((1, 40)) < 0.5)
    counts, offsets = np.ones((1, 40)), np.zeros((1, 40))
    weights = logistic_regressions(inputs, truth, counts, offsets, 2)
    refitted = [logistic_regressions(inputs, truth, counts - each, offsets, 2)[0] for each in np.eye(40)]
    expected = np.einsum("ci,ic->c", refitted, inputs[0])
    error = np.abs(left_out_logits(inputs, truth, counts, offsets, 2, weights) - expected).mean()
    assert error < np.abs(weights @ inputs[0] - expected).mean() / 10


def test_a_sample_of_the_plain_negatives_calibrates_like_all(rng, monkeypatch):
    logits = rng.normal(-5, 3, (2000, 10)).astype(np.float32)
    Y, silent = (rng.random(logits.shape) < expit(logits + np.arange(10) / 5)).astype(np.int8), np.zeros_like(logits)
    evidence = Evidence(Scores(silent, silent, logits), silent + Y.mean(axis=0), np.empty((2000, 10, 0)))
    every = fit_calibration(evidence, Y, Y, np.zeros(10, bool)).probabilities(evidence)
    monkeypatch.setattr(calibration, "_SCORES_PER_BLOCK", Y.size - 1)
    sampled = fit_calibration(evidence, Y, Y, np.zeros(10, bool)).probabilities(evidence)
    assert 1e-5 < np.abs(sampled - every).max() < 0.02


def test_the_bend_rises_and_recovers_a_ceiling(rng):
    logits = rng.normal(0, 3, 20_000).astype(np.float32)
    truth = (rng.random(20_000) < np.minimum(expit(logits), 0.85)).astype(np.float32)
    bend = fit_bend(logits, truth, np.ones_like(truth))
    bent = expit(bend(np.linspace(-8, 8, 33)))
    assert (np.diff(bent) > 0).all()
    assert bent[16] == pytest.approx(0.5, abs=0.03)
    assert expit(bend(logits[logits > 2.2].astype(float))).mean() == pytest.approx(0.85, abs=0.03)


def test_the_rows_to_score_are_bounded():
    shapes = [(600, 5000), (40_000, 30), (40_000, 500), (40_000, 5000), (1_000_000, 5)]
    assert [rows_to_score(*shape) for shape in shapes] == [600, 24_576, 8388, 4096, 4096]


def test_newtons_method_finds_the_bounded_optimum(rng):
    inputs, offsets = rng.normal(size=(3, 200)), rng.normal(size=200)
    y = rng.random(200) < expit([2, -1, -1] @ inputs)

    def objective(weights):
        logits = offsets + weights @ inputs
        return (np.logaddexp(0, logits) - y * logits).sum() + weights @ weights

    expected = minimize(objective, np.zeros(3), bounds=[(0, None), (0, None), (None, None)]).x
    cases = inputs[None], 1.0 * y[None], np.ones((1, 200)), offsets[None]
    (found,) = logistic_regressions(*cases, 2, np.array([0, 0, -np.inf]))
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
    evidence = Evidence(scores, silent + Y.mean(axis=0), np.empty((3000, 4, 0)))
    found = fit_calibration(evidence, Y, Y, np.zeros(4, bool)).probabilities(evidence)
    assert np.abs(found - expit(logits)).mean() < np.abs(expit(scores.linear) - expit(logits)).mean() / 4
