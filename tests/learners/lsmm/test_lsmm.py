import numpy as np
import pytest
import slow_twins
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from sklearn.base import clone
from sklearn.cluster import KMeans
from sklearn.exceptions import ConvergenceWarning
from sklearn.frozen import FrozenEstimator
from threadpoolctl import threadpool_info, threadpool_limits

from lsmm import BRKNN, LSMM, MLKNN, evaluate
from lsmm._support import memory
from lsmm._support.threads import thread_count
from lsmm.errors import InputError, TooLargeError
from lsmm.learners.lbfgs import Minimum
from lsmm.learners.lsmm import estimator as module
from lsmm.learners.lsmm.clusters import cluster_rows
from lsmm.learners.lsmm.estimator import fit_apart
from lsmm.preparation.reduction import Factors

VARIANTS = [(partition, shared) for partition in ("semantic", "cluster") for shared in (True, False)]
X, Y = slow_twins.random_problem(0)


@pytest.mark.parametrize(("partition", "use_global_map"), VARIANTS)
def test_a_fit_reports_the_objective_of_its_maps_and_classifiers_use_them(partition, use_global_map):
    metric = LSMM(partition, use_global_map=use_global_map, n_components=3, lambda1=2).fit(X, Y)
    assert metric.local_maps_.shape == (3, 2 if partition == "semantic" else 3, 5, 3)
    assert metric.global_map_.any() == use_global_map
    assert metric.stop_reason_ == "converged"
    assert len(metric.objective_curve_) == metric.n_iter_ + 1
    maps = (metric.global_map_, metric.local_maps_)
    expected = slow_twins.objective(X, slow_twins.pairs(X, Y), metric.parts_, *maps, 2, metric.lambda2_)
    assert metric.objective_ == pytest.approx(expected, abs=1e-4)

    def distances_to(x, label):
        return slow_twins.learned_distances(metric, X, x, label)

    queries, frozen = slow_twins.random_problem(1, n=8)[0], FrozenEstimator(metric)
    assert_allclose(
        BRKNN(metric=frozen).fit(X, Y).predict_proba(queries), slow_twins.brknn(distances_to, Y, queries, 10)
    )
    assert_allclose(
        MLKNN(metric=frozen).fit(X, Y).predict_proba(queries), slow_twins.mlknn(distances_to, X, Y, queries, 10)
    )


@pytest.mark.parametrize(("partition", "use_global_map"), VARIANTS)
def test_it_learns_to_ignore_loud_noise(partition, use_global_map):
    signal, labels = slow_twins.random_problem(2, n=400, d=3)
    rows = np.hstack([signal, np.random.default_rng(0).normal(0, 20, (400, 8))])

    def auc(metric):
        model = BRKNN(metric=metric).fit(rows[:300], labels[:300])
        return evaluate(labels[300:], model.predict_proba(rows[300:]), model.predict(rows[300:]))["macro_auc"]

    assert auc(None) < 0.65
    assert auc(LSMM(partition) if use_global_map else LSMM(partition, lambda1=10, use_global_map=False)) > 0.8


@pytest.mark.parametrize("partition", ["semantic", "cluster"])
def test_threads_change_no_bit(partition):
    rows, labels = slow_twins.random_problem(3, n=700, d=40, q=5)
    models = []
    for n_jobs in (1, 3):
        with threadpool_limits(n_jobs):
            models.append(MLKNN(metric=LSMM(partition, max_iter=8, n_jobs=n_jobs), n_jobs=n_jobs).fit(rows, labels))
    assert_array_equal(models[0].metric_.local_maps_, models[1].metric_.local_maps_)
    assert_array_equal(models[0].predict_proba(rows), models[1].predict_proba(rows))


def test_threads_follow_the_blas_limit_and_leave_it_as_it_was():
    LSMM(max_iter=1).fit(X, Y)
    before = threadpool_info()
    LSMM(max_iter=1, n_jobs=2).fit(X, Y)
    assert threadpool_info() == before
    with threadpool_limits(1):
        assert thread_count(None) == 1


@pytest.mark.parametrize(("n_components", "rank"), [("auto", 32), ("full", 40), (7, 7), (99, 40)])
def test_rank(n_components, rank):
    metric = LSMM(n_components=n_components, max_iter=2).fit(*slow_twins.random_problem(4, d=40))
    assert metric.global_map_.shape == (40, rank)


def test_the_start_puts_the_median_target_on_the_threshold():
    start = LSMM(max_iter=0).fit(X, Y)
    triples = [each for label in slow_twins.pairs(X, Y) for each in label]
    distances = [(((X[i] - X[j]) @ start.global_map_) ** 2).sum() for i, j, sign in triples if sign == 1]
    assert np.median(distances) == pytest.approx(2 / 0.4, rel=0.1)
    assert not start.local_maps_.any()


def test_handed_work_gives_the_same_fit_and_foreign_work_is_refused():
    plain = LSMM("cluster").fit(X, Y)
    pairs = LSMM().find_pairs(X, Y)
    assert_array_equal(
        LSMM("cluster").fit(X, Y, pairs=pairs, clusters=plain.parts_[:, 0]).local_maps_, plain.local_maps_
    )
    with pytest.raises(InputError, match="pairs were found for other rows"):
        LSMM().fit(X + 1, Y, pairs=pairs)
    with pytest.raises(InputError, match="clusters must give each of the 60 rows"):
        LSMM("cluster").fit(X, Y, clusters=np.full(60, 3))
    with pytest.raises(InputError, match="initial_maps must be"):
        LSMM().fit(X, Y, initial_maps=(plain.global_map_, plain.local_maps_))


@pytest.mark.parametrize("partition", ["semantic", "cluster"])
def test_a_frozen_metric_serves_other_rows(partition):
    metric = FrozenEstimator(LSMM(partition).fit(X, Y))
    forwards, backwards = (BRKNN(metric=metric).fit(X[::step], Y[::step]) for step in (1, -1))
    assert_allclose(forwards.predict_proba(X + 0.1), backwards.predict_proba(X + 0.1))
    with pytest.raises(InputError, match="fitted on 5 features and 3 labels"):
        MLKNN(metric=metric).fit(X, Y[:, :2])


@pytest.mark.parametrize("use_global_map", [True, False])
def test_a_label_without_pairs_falls_back(use_global_map):
    labels = np.column_stack([Y, np.arange(60) == 0])
    model = BRKNN(metric=LSMM(use_global_map=use_global_map)).fit(X, labels)
    embedded = X @ model.metric_.global_map_ if use_global_map else X
    assert not model.metric_.local_maps_[3].any()
    assert_allclose(model.predict_proba(X)[:, 3], BRKNN().fit(embedded, labels).predict_proba(embedded)[:, 3])


@pytest.mark.parametrize("last_unit", [1, 1e4], ids=["one unit", "mixed units"])
@pytest.mark.parametrize("learner", [LSMM(), LSMM("cluster", use_global_map=False)], ids=["SE", "CL-N"])
def test_the_exact_search_gives_the_bits_of_separate_fits(learner, last_unit):
    rows = np.column_stack([X[:, :-1], X[:, -1] * last_unit])
    points = [{"lambda1": a, "lambda2": b, "n_targets": c} for a in (1, "auto") for b in (0.01, 1) for c in (5, 20)]
    fits = dict(fit_apart(learner, rows, Y, points))
    for position, point in enumerate(points):
        separate = clone(learner).set_params(**point).fit(rows, Y)
        assert np.array_equal(fits[position].global_map_, separate.global_map_)
        assert np.array_equal(fits[position].local_maps_, separate.local_maps_)


@pytest.mark.filterwarnings("error")
def test_only_a_failed_fit_warns(monkeypatch):
    assert LSMM(max_iter=2).fit(X, Y).stop_reason_ == "max_iter"
    monkeypatch.setattr(module, "minimize", lambda function, start, *rest: Minimum(start, [3.0], "failed"))
    with pytest.warns(ConvergenceWarning, match="LSMM failed after 0 steps"):
        LSMM().fit(X, Y)


def test_features_beyond_float32_name_the_way_out():
    with pytest.raises(InputError, match='dtype="float64"'):
        LSMM(lambda1=10, lambda2=1).fit(X * 1e30, Y)
    assert LSMM(lambda1=10, lambda2=1, dtype="float64").fit(X * 1e30, Y).stop_reason_ == "converged"


def test_progress_goes_to_standard_error(capsys):
    LSMM().fit(X, Y)
    assert capsys.readouterr() == ("", "")
    LSMM(verbose=True).fit(X, Y)
    assert "Fitting LSMM" in capsys.readouterr().err


def test_a_fit_too_large_is_refused_before_any_work(monkeypatch):
    monkeypatch.setattr(memory, "available_bytes", lambda: 10**9)
    monkeypatch.setattr(module, "mine_pairs", None)
    with pytest.raises(TooLargeError, match=r"about 16\.\d GB .* 1\.0 GB is available\. Lower n_components"):
        LSMM(n_components="full").fit(np.zeros((50, 1000)), np.zeros((50, 100)))


@pytest.mark.parametrize(
    "setting",
    [{"partition": "kmeans"}, {"lambda1": -1}, {"lambda2": np.nan}, {"n_components": 0}, {"n_components": "all"},
     {"alpha": 0}, {"n_targets": 2.5}, {"dtype": "int"}, {"n_jobs": 0}, {"n_components": None}],
)  # fmt: skip
def test_a_bad_setting_is_named(setting):
    with pytest.raises(InputError, match=next(iter(setting))):
        LSMM(**setting).fit(X, Y)


def test_one_outlier_gets_no_cluster_of_its_own():
    rows = np.random.default_rng(0).normal(size=(300, 4)) + 3 * np.eye(4)[np.arange(300) % 3]
    rows[0, 3] = 36
    assert np.bincount(KMeans(3, n_init=10, random_state=0).fit_predict(rows)).min() == 1
    assert np.bincount(cluster_rows(rows, 3, 0)).min() > 50


@pytest.mark.parametrize("seed", range(3))
def test_clusters_are_as_tight_as_scikit_learns_and_each_row_is_at_its_nearest_centre(seed):
    rows = np.random.default_rng(seed).normal(size=(200, 6)) + 2 * np.eye(6)[np.arange(200) % 4] + 1e8
    clusters = cluster_rows(rows, 4, seed)
    centres = np.array([rows[clusters == each].mean(axis=0) for each in range(4)])
    distances = ((rows[:, None] - centres) ** 2).sum(axis=2)
    assert_array_equal(distances.argmin(axis=1), clusters)
    expected = KMeans(4, init="random", n_init=10, random_state=seed).fit(rows).inertia_
    assert distances.min(axis=1).sum() == pytest.approx(expected, rel=1e-6)


def test_fewer_distinct_rows_than_clusters_leave_one_empty():
    assert sorted(np.bincount(cluster_rows(np.eye(2)[np.arange(20) % 2], 3, 0), minlength=3)) == [0, 10, 10]


def test_factors_give_the_same_steps_and_those_of_other_rows_are_refused():
    words, directions = (
        sparse.csr_array(np.eye(60, 8) + np.eye(60, 8, -30)),
        np.random.default_rng(0).normal(size=(8, 8)),
    )
    rows, factors = words @ directions + 3, Factors(words, directions)
    plain, factored = (LSMM(max_iter=3).fit(rows, Y, factors=each) for each in (None, factors))
    assert_allclose(factored.objective_curve_, plain.objective_curve_, rtol=1e-4)
    with pytest.raises(InputError, match="The product of `factors` is not X"):
        LSMM().fit(rows[::-1], Y, factors=factors)
    with pytest.raises(InputError, match=r"cannot give X's \(60, 5\)"):
        LSMM().fit(X, Y, factors=factors)
