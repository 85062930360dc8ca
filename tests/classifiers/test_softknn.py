import numpy as np
import pytest
from scipy import sparse
from scipy.spatial.distance import cdist
from sklearn.frozen import FrozenEstimator
from sklearn.preprocessing import StandardScaler

from lsmm import LSMM, SoftKNN, VoteLSMM, load_model, save_model
from lsmm.errors import InputError
from lsmm.registry import ENTRIES, build_method

GENERATOR = np.random.default_rng(0)
ROWS = GENERATOR.normal(size=(75, 6))
LABELS = (ROWS[:, :3] + 0.5 * GENERATOR.normal(size=(75, 3)) > 0.4).astype(int)
X, Y, QUERIES = ROWS[:60], LABELS[:60], ROWS[60:]


@pytest.fixture(scope="module", params=["Euclidean", "scaler", "LSMM", "VoteLSMM"])
def model(request):
    learners = {"scaler": StandardScaler(), "LSMM": LSMM(max_iter=3), "VoteLSMM": VoteLSMM(8)}
    return SoftKNN(25, metric=learners.get(request.param), prior_share=0.1).fit(X, Y)


@pytest.mark.parametrize("form", [np.asarray, sparse.csr_matrix])
@pytest.mark.parametrize("k", [1, 7, 200])
def test_scores_are_the_stated_vote(form, k):
    expected = []
    for distances in cdist(QUERIES, X, "sqeuclidean"):
        voters = np.argsort(distances)[:k]
        weights = np.exp(-0.7 * distances[voters])
        expected.append(0.9 * weights @ Y[voters] / weights.sum() + 0.1 * (Y.sum(axis=0) + 0.5) / 61)
    model = SoftKNN(k, sharpness=0.7, prior_share=0.1).fit(form(X), Y)
    np.testing.assert_allclose(model.predict_proba(form(QUERIES)), expected)
    assert np.array_equal(model.predict(QUERIES), np.array(expected) >= 0.5)


def test_explain_accounts_for_the_whole_score(model):
    why = model.explain(QUERIES, 1000)
    assert why.rows.shape == (15, 3, 25) and np.array_equal(why.has_label, Y[why.rows, np.arange(3)[:, None]])
    votes = (why.weights * why.has_label).sum(axis=2)
    np.testing.assert_allclose(0.9 * votes + 0.1 * model.frequencies_, model.predict_proba(QUERIES))
    weights = np.exp(-model.sharpness_[:, None] * (why.distances**2 - why.distances[..., :1] ** 2))
    np.testing.assert_allclose(why.weights, weights / weights.sum(axis=2, keepdims=True), atol=1e-12)
    assert (np.diff(why.weights) <= 0).all()
    for few, whole in zip(model.explain(QUERIES, 4, labels=[2, 0]), why, strict=True):
        assert np.array_equal(few, whole[:, [2, 0], :4])


def test_a_frozen_learner_a_saved_model_and_other_blocks_give_the_same_bits(model, tmp_path, monkeypatch):
    scores = model.predict_proba(QUERIES)
    metric = model.metric_ and FrozenEstimator(model.metric_)
    assert np.array_equal(SoftKNN(25, metric=metric, prior_share=0.1).fit(X, Y).predict_proba(QUERIES), scores)
    save_model(model, tmp_path / "model.lsmm")
    monkeypatch.setattr("lsmm.classifiers.base._QUERIES_PER_BLOCK", 7)
    monkeypatch.setattr("lsmm.classifiers.softknn._QUERIES_PER_TALLY", 3)
    assert np.array_equal(load_model(tmp_path / "model.lsmm").predict_proba(QUERIES), scores)


def test_the_sharpness_follows_the_scale_of_the_features():
    small, large = (SoftKNN().fit(X * scale, Y).predict_proba(QUERIES * scale) for scale in (1e-6, 1e6))
    np.testing.assert_allclose(small, large)


def test_the_sharpness_is_chosen_without_a_rows_own_vote():
    noise = np.random.default_rng(1).integers(2, size=Y.shape)
    assert SoftKNN().fit(X, noise).sharpness_[0] < SoftKNN().fit(X, Y).sharpness_[0] / 2


def test_held_out_scores_have_not_seen_their_labels():
    generator = np.random.default_rng(2)
    rows, noise = generator.normal(size=(22, 30)), generator.integers(2, size=(22, 8))
    model = SoftKNN(metric=VoteLSMM(8)).fit(rows, noise)
    held_out = model.held_out_scores()
    assert held_out.rows.tolist() == list(range(22))
    assert np.mean((held_out.scores > 0.5) == noise) < 0.62 < 0.9 < np.mean(model.predict(rows) == noise)


@pytest.mark.parametrize("rows", [X[:1], X[:2], np.ones((5, 6))])
def test_one_row_two_rows_and_equal_rows(rows):
    scores = SoftKNN(prior_share=0).fit(rows, np.tile([1, 0], (len(rows), 1))).predict_proba(QUERIES)
    np.testing.assert_allclose(scores, np.tile([1, 0], (15, 1)))


@pytest.mark.parametrize(
    "setting", [{"sharpness": -1}, {"sharpness": "best"}, {"prior_share": 2}, {"n_neighbors": 0}, {"metric": "cosine"}]
)
def test_bad_settings_are_named(setting):
    with pytest.raises(InputError, match=next(iter(setting))):
        SoftKNN(**setting).fit(X, Y)


def test_it_stands_on_any_learner_by_name():
    assert list(ENTRIES["LSMM-SE"].methods()) == ["BR-KNN-LSMM-SE", "ML-KNN-LSMM-SE", "SoftKNN-LSMM-SE"]
    built = build_method("SoftKNN-LSMM-CL", seed=3)
    assert (type(built), built.n_neighbors, built.metric.partition) == (SoftKNN, 200, "cluster")
    assert build_method("SoftKNN", seed=3).metric is None


def test_a_very_sharp_vote_under_local_maps_gives_sound_scores():
    X = np.random.default_rng(0).normal(size=(40, 3))
    scores = SoftKNN(metric=VoteLSMM(4), sharpness=1e6).fit(X, X[:, :2] > 0).predict_proba(X + 0.1)
    assert ((scores >= 0) & (scores <= 1)).all()
