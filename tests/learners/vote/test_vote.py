import copy
import pickle
import tracemalloc
import weakref
from dataclasses import replace

import numpy as np
import pytest
from scipy import sparse
from sklearn.frozen import FrozenEstimator

from lsmm import BRKNN, MLKNN, SoftKNN, VoteLSMM, load_model, save_model
from lsmm.errors import InputError, TooLargeError
from lsmm.evaluation.metrics import average_precision
from lsmm.hubness import UnitCentering
from lsmm.learners.vote.training import VoteRecipe, train_maps
from lsmm.neighbors.blend import hub_terms
from lsmm.neighbors.soft_vote import sparse_labels


def words(n, seed=0):
    """Each of six labels has four words of its own among 120, and the rest are noise."""
    generator = np.random.default_rng(seed)
    Y = np.eye(6, dtype=np.int8)[generator.integers(6, size=n)] | (generator.random((n, 6)) < 0.1)
    chances = np.full((n, 120), 0.2)
    chances[:, :24] = 0.03 + 0.5 * np.repeat(Y, 4, axis=1)
    return (generator.random((n, 120)) < chances).astype(float), Y


X, Y = words(120)
QUERIES, TRUTH = words(200, seed=1)


@pytest.fixture(scope="module")
def learner():
    return VoteLSMM(16, n_jobs=1).fit(X, Y)


def scores(learner, rows=X, labels=Y, queries=QUERIES, **settings):
    return SoftKNN(metric=FrozenEstimator(learner), **settings).fit(rows, labels).predict_proba(queries)


@pytest.mark.parametrize("classifier", [SoftKNN, BRKNN, MLKNN])
def test_it_beats_the_euclidean_distance_under_each_classifier(learner, classifier):
    learned, plain = (
        average_precision(TRUTH, classifier(metric=metric).fit(X, Y).predict_proba(QUERIES))
        for metric in (FrozenEstimator(learner), None)
    )
    assert learned > plain + 0.05


def test_neither_threads_nor_the_form_of_the_input_change_a_bit(learner, capsys):
    rows, queries = sparse.coo_matrix(X.astype(bool)), sparse.csr_matrix(QUERIES, dtype=np.float32)
    other = VoteLSMM(16, n_jobs=3, verbose=True).fit(rows, sparse.csr_array(Y))
    assert "Fitting VoteLSMM" in capsys.readouterr().err
    assert np.array_equal(other.transform(queries), learner.transform(QUERIES))
    assert np.array_equal(scores(other, rows, queries=queries, n_jobs=3), scores(learner, n_jobs=1))


def test_the_training_rows_are_embedded_once_for_each_fit(learner, monkeypatch):
    expected, sizes, place = scores(learner), [], VoteLSMM._place
    monkeypatch.setattr(VoteLSMM, "_place", lambda self, rows: sizes.append(rows.shape[0]) or place(self, rows))
    model = SoftKNN(metric=FrozenEstimator(learner)).fit(X, Y)
    assert np.array_equal(np.vstack([model.predict_proba([row]) for row in QUERIES[:3]]), expected[:3])
    assert sizes == [120, 1, 1, 1]
    assert np.array_equal(pickle.loads(pickle.dumps(model)).predict_proba(QUERIES), expected)
    assert np.array_equal(model.fit(X[:60], Y[:60]).predict_proba(QUERIES), scores(learner, X[:60], Y[:60]))
    alive = weakref.ref(model)
    del model
    assert alive() is None


def test_transform_gives_unit_rows_whatever_their_company(learner):
    Z = learner.transform(QUERIES)
    assert Z.shape == (200, 16) and np.array_equal(learner.transform(QUERIES[7:8]), Z[7:8])
    np.testing.assert_allclose(np.linalg.norm(Z, axis=1), 1)


def test_other_reference_rows_get_hub_terms_of_their_own(learner):
    for rows in (X, X[::-1], QUERIES):
        (space,) = learner.spaces(rows, np.zeros((len(rows), 6), np.int8))
        assert np.array_equal(space.hubs, hub_terms(space.rows, learner.blend_))


def test_the_commonest_labels_get_the_local_maps_that_fit():
    rows = UnitCentering().fit_transform(X)
    maps = train_maps(rows, sparse_labels(Y), VoteRecipe(8, most_local_entries=2 * 120), seed=0)
    assert maps.local_labels.tolist() == np.argsort(-Y.sum(axis=0), kind="stable")[:2].tolist()
    for local_map, label in zip(maps.local_maps.T, maps.local_labels, strict=True):
        assert local_map.argmax() // 4 == label


def test_without_local_maps_all_labels_have_the_same_voters():
    rows = SoftKNN(metric=VoteLSMM(8, use_local_maps=False)).fit(X[:19], Y[:19]).explain(QUERIES).rows
    assert (rows == rows[:, :1]).all()


def test_wide_sparse_rows_are_never_made_dense():
    narrow = sparse.csr_array(X[:19])
    wide = sparse.csr_array((narrow.data, narrow.indices * 4000, narrow.indptr), (19, 480_000))
    SoftKNN(metric=VoteLSMM(8)).fit(narrow, Y[:19]).predict(narrow)  # compiling takes memory too
    tracemalloc.start()
    SoftKNN(metric=VoteLSMM(8)).fit(wide, Y[:19]).predict(wide)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 19 * 480_000 * 8


def test_a_filled_column_among_sparse_ones_is_centred():
    rows = np.c_[X[:19], np.zeros((19, 200)), 2000 + np.arange(19) % 7]
    learner = VoteLSMM(4).fit(rows, Y[:19])
    scaled = learner.spaces(rows, Y[:19])[0].rows.plain
    assert scaled.nnz < 1.1 * np.count_nonzero(rows) and scaled.shape[1] <= 121
    assert np.array_equal(np.sign(scaled.toarray()[:, -1]), np.sign(rows[:, -1] - rows[:, -1].mean()))


DENSE = np.random.default_rng(3).normal(size=(19, 4))
AWKWARD = {
    "two rows": (DENSE[:2], Y[:2]),
    "one feature and one label": (DENSE[:, :1], Y[:19, :1]),
    "wide and all zeros": (np.zeros((19, 300)), Y[:19]),
    "wide and huge": (np.eye(19, 300) * 1e149, Y[:19]),
    "wide and tiny": (np.eye(19, 300) * 1e-160, Y[:19]),
    "all zeros": (np.zeros((19, 4)), Y[:19]),
    "equal rows": (np.ones((19, 4)), Y[:19]),
    "no positives": (X[:25], np.zeros((25, 2))),
    "no negatives": (DENSE, np.ones((19, 2))),
    "huge values": (DENSE * 1e149, Y[:19]),
    "tiny values": (DENSE * 1e-160, Y[:19]),
    "an outlier": (np.r_[DENSE[:18], [[1e30] * 4]], Y[:19]),
}


@pytest.mark.parametrize("case", AWKWARD)
def test_awkward_data_gives_scores_even_for_absurd_queries(case, tmp_path):
    rows, labels = AWKWARD[case]
    save_model(SoftKNN(metric=VoteLSMM(4)).fit(rows, labels), tmp_path / "model.lsmm")
    given = load_model(tmp_path / "model.lsmm").predict_proba(np.r_[rows, 0 * rows[:1], 0 * rows[:1] + 1e150])
    assert ((given > 0) & (given < 1)).all()


@pytest.mark.parametrize(
    ("settings", "rows", "labels", "message"),
    [
        ({}, X[:1], Y[:1], "n_samples=1"),
        ({}, np.where(X, np.nan, 0), Y, r"X\[0, \d+\] is NaN"),
        ({}, X, Y.T, "Transpose Y"),
        ({}, X, 2 * Y, "Unknown label type"),
        ({"n_components": 0}, X, Y, "n_components=0"),
        ({"n_epochs": 0.5}, X, Y, "n_epochs=0.5"),
        ({"use_local_maps": "no"}, X, Y, "use_local_maps='no'"),
    ],
)
def test_bad_input_is_named(settings, rows, labels, message):
    with pytest.raises(InputError, match=message):
        VoteLSMM(**settings).fit(rows, labels)


def test_a_frozen_learner_refuses_other_features_and_labels(learner):
    with pytest.raises(InputError, match="fitted on 120 features and 6 labels, but these rows have 120 and 2"):
        scores(learner, labels=Y[:, :2])
    with pytest.raises(InputError, match="but these rows have 9 and 6"):
        scores(learner, X[:, :9], queries=QUERIES[:, :9])


@pytest.mark.parametrize(("n_features", "rank"), [(10**12, 8), (3, 10**11)])
def test_a_fit_too_large_is_refused_first(n_features, rank):
    rows = sparse.csr_array(([1.0, 1.0], [0, n_features - 1], [0, 1, 2]), (2, n_features))
    with pytest.raises(TooLargeError, match="Fitting VoteLSMM on 2 rows"):
        VoteLSMM(rank).fit(rows, Y[:2])


DAMAGE = {
    "scaling_": lambda part: replace(part, weights=part.weights[1:]),
    "columns_": lambda columns: columns + 1,
    "maps_": lambda part: replace(part, local_labels=part.local_labels + 1),
    "blend_": lambda part: replace(part, plain=float("nan")),
    "hubs_": np.negative,
    "n_features_in_": lambda width: width + 1,
}


@pytest.mark.parametrize("name", DAMAGE)
def test_a_damaged_model_is_refused(learner, name, tmp_path):
    damaged = copy.copy(learner)
    setattr(damaged, name, DAMAGE[name](getattr(learner, name)))
    with pytest.raises(InputError, match="parts do not fit"):
        save_model(damaged, tmp_path / "model.lsmm")
