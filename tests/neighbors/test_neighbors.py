import numpy as np
import pytest
import slow_twins
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from sklearn.decomposition import PCA
from sklearn.frozen import FrozenEstimator

from lsmm import BRKNN, MLKNN
from lsmm._support.threads import task_map
from lsmm.errors import InputError
from lsmm.learners.lsmm.pairs import mine_pairs
from lsmm.neighbors import search
from lsmm.neighbors.search import nearest, smallest
from lsmm.neighbors.spaces import LinearMap, Space

SHAPES = {
    "plain": lambda draw: draw.normal(size=(150, 7)),
    "wide": lambda draw: draw.normal(size=(70, 101)),
    "ties": lambda draw: draw.integers(2, size=(200, 5)).astype(float),
    "all equal": lambda draw: np.ones((140, 3)),
    "outliers": lambda draw: draw.normal(size=(150, 4)) + 1e6 * (draw.random((150, 1)) < 0.3),
    "far from the origin": lambda draw: draw.normal(size=(90, 4)) + 1e9,
    "tiny": lambda draw: draw.normal(size=(90, 4)) * 1e-40,
    "huge": lambda draw: draw.normal(size=(90, 4)) * 1e40,
}


@pytest.mark.parametrize("k", [1, 10, 22, 59])
@pytest.mark.parametrize("shape", SHAPES)
def test_search_equals_sorting(shape, k):
    rows = SHAPES[shape](np.random.default_rng(k))
    X, queries = rows[10:], rows[:10]
    assert_array_equal(nearest(X, None, k).rows, slow_twins.neighbors(X, None, k))
    found = nearest(X, queries, k)
    assert_array_equal(found.rows, slow_twins.neighbors(X, queries, k))
    assert_allclose(found.distances, ((X[found.rows] - queries[:, None]) ** 2).sum(axis=2), rtol=1e-12)


def test_queries_that_overflow_float32():
    X = np.random.default_rng(0).normal(size=(40, 3))
    queries = np.array([[1e60, 0, 0], [0, -1e25, 1e25]])
    assert_array_equal(nearest(X, queries, 5).rows, slow_twins.neighbors(X, queries, 5))


def test_a_row_is_measured_by_the_map_of_its_own_part():
    draw = np.random.default_rng(1)
    X, maps, parts = draw.normal(size=(80, 6)), draw.normal(size=(3, 6, 40)), draw.choice([0, 2], 80)
    found = nearest(X, None, 7, Space([0], [LinearMap(each) for each in maps], parts))
    for i, x in enumerate(X):
        distances = (np.einsum("jd,jdr->jr", X - x, maps[parts]) ** 2).sum(axis=1)
        assert found.rows[i].tolist() == slow_twins.by_distance(distances, i)[:7]


def test_duplicates_tie_under_a_learned_map():
    draw = np.random.default_rng(2)
    X = np.tile(draw.normal(size=(7, 45)), (9, 1))
    found = nearest(X, X[3:4], 9, Space([0], [LinearMap(draw.normal(size=(45, 5)))]))
    assert found.rows.tolist() == [list(range(3, 63, 7))]
    assert not found.distances.any()


def test_wide_sparse_rows_stay_sparse(monkeypatch):
    X = (np.random.default_rng(3).random((90, 5000)) < 0.002).astype(float)
    monkeypatch.setattr(search, "Index", None)
    assert_array_equal(nearest(sparse.csr_array(X), None, 6).rows, slow_twins.neighbors(X, None, 6))
    assert_array_equal(nearest(sparse.csr_array(X), X[:5], 6).rows, slow_twins.neighbors(X, X[:5], 6))


def test_threads_change_nothing():
    X = np.random.default_rng(4).normal(size=(1300, 9))
    with task_map(3) as run:
        assert_array_equal(nearest(X, None, 10, run=run), nearest(X, None, 10))


def test_smallest_breaks_ties_by_index_and_leaves_out():
    found = smallest(np.array([[2.0, 1, 1, 1], [0, 0, 5, -1]]), 2, excluded=np.array([1, 3]))
    assert found.rows.tolist() == [[2, 3], [0, 1]]
    with pytest.raises(InputError, match="k=4 needs at least 5 rows"):
        smallest(np.zeros((1, 4)), 4, excluded=np.array([0]))


@pytest.mark.parametrize(("n_targets", "n_imposters"), [(20, 20), (3, 45), (300, 1)])
@pytest.mark.parametrize("shape", ["plain", "wide", "ties", "all equal", "outliers"])
def test_pairs_equal_sorting(shape, n_targets, n_imposters):
    draw = np.random.default_rng(5)
    X = SHAPES[shape](draw)
    Y = (draw.random((len(X), 7)) < [0.5, 0.2, 0.05, 0.95, 0, 1, 0]).astype(int)
    Y[0, 6] = 1
    with task_map(2) as run:
        pairs = mine_pairs(X, Y, n_targets, n_imposters, run)
    found = [[] for _ in Y.T]
    for position, label in enumerate(pairs.labels):
        for i in range(len(X)):
            found[label] += [(i, j, 1) for j in pairs.target_lists[pairs.target_list_of[position, i]] if j != i]
            found[label] += [(i, j, -1) for j in pairs.imposters[position, i] if j != i]
    assert list(map(sorted, found)) == list(map(sorted, slow_twins.pairs(X, Y, n_targets, n_imposters)))


def test_rare_labels_share_their_target_lists():
    draw = np.random.default_rng(6)
    Y = np.zeros((600, 30), int)
    Y[np.arange(60), np.arange(60) // 2] = 1
    assert len(mine_pairs(draw.normal(size=(600, 4)), Y, 20, 20).target_lists) < Y.size / 5


@pytest.mark.parametrize("learner", [None, PCA(3)], ids=["Euclidean", "PCA"])
def test_classifiers_that_share_a_search_find_each_query_once_and_score_as_alone(learner, monkeypatch):
    X, Y = slow_twins.random_problem(7)
    fitted, searched = learner and FrozenEstimator(learner.fit(X)), []
    trials = [(BRKNN(), X[:9]), (MLKNN(), X[:9]), (BRKNN(4), X[:9]), (BRKNN(), X[9:18])]
    alone = [model.set_params(metric=fitted).fit(X, Y).predict_proba(queries) for model, queries in trials]
    monkeypatch.setattr(search, "nearest", lambda *arguments: searched.append(arguments[1]) or nearest(*arguments))
    shared = FrozenEstimator(search.SharedSearch(fitted))
    for (model, queries), expected in zip(trials, alone, strict=True):
        assert_array_equal(model.set_params(metric=shared).fit(X, Y).predict_proba(queries), expected)
    assert sum(queries is not None for queries in searched) == 3
