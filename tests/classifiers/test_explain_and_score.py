import numpy as np
import pandas as pd
import pytest
from sklearn.base import BaseEstimator, clone
from sklearn.frozen import FrozenEstimator

from lsmm import BRKNN, LSMM, MLKNN
from lsmm.errors import InputError
from lsmm.evaluation import held_out
from lsmm.methods import LM
from lsmm.neighbors.spaces import Space

RANDOM = np.random.default_rng(0)
X, QUERIES = RANDOM.normal(size=(60, 4)), RANDOM.normal(size=(7, 4))
Y = (X[:, :3] + RANDOM.normal(size=(60, 3)) > 0).astype(int)
METRICS = [None, LSMM(max_iter=5), LSMM("cluster", max_iter=5)]


@pytest.mark.parametrize("metric", METRICS, ids=repr)
def test_an_explanation_adds_up_to_the_score(metric):
    model = BRKNN(6, metric=metric).fit(X, Y)
    why = model.explain(QUERIES)
    assert why.rows.shape == (7, 3, 6)
    np.testing.assert_allclose((why.weights * why.has_label).sum(axis=2), model.predict_proba(QUERIES))


def test_mlknn_is_explained_by_the_count_behind_its_posterior():
    model = MLKNN(6, metric=LSMM(max_iter=5)).fit(X, Y)
    counts = model.explain(QUERIES).has_label.sum(axis=2)
    assert np.array_equal(model.posteriors_[np.arange(3), counts], model.predict_proba(QUERIES))


def test_an_explanation_can_be_narrowed():
    model = BRKNN(6, metric=LSMM(max_iter=5)).fit(X, Y)
    for part, whole in zip(model.explain(QUERIES, 2, labels=[2, 0]), model.explain(QUERIES), strict=True):
        assert np.array_equal(part, whole[:, [2, 0], :2])
    with pytest.raises(InputError, match="from 0 to 2"):
        model.explain(QUERIES, labels=[3])


@pytest.mark.parametrize("settings", [{}, {"partition": "cluster"}, {"use_global_map": False}], ids=repr)
def test_a_labels_distances_and_matrices_are_those_of_its_neighbours(settings):
    labels = np.column_stack([Y, np.zeros(60, int)])
    model = BRKNN(6, metric=LSMM(max_iter=5, **settings)).fit(X, labels)
    metric, why = model.metric_, model.explain(QUERIES)
    for label in range(4):
        distances = metric.distances(QUERIES, X, labels, label)
        np.testing.assert_allclose(np.sort(distances)[:, :6], why.distances[:, label], rtol=1e-5)
        matrices, differences = metric.mahalanobis(label)[metric.parts_[:, label]], QUERIES[:, None] - X
        np.testing.assert_allclose(np.einsum("qja,jab,qjb->qj", differences, matrices, differences), distances**2)
    with pytest.raises(InputError, match="from 0 to 3"):
        metric.mahalanobis(4)
    with pytest.raises(InputError, match="Give the labels of X"):
        metric.distances(QUERIES, X, Y, 0)


@pytest.mark.parametrize("metric", METRICS[:2], ids=repr)
def test_a_rows_own_labels_do_not_reach_its_held_out_score(metric):
    model, changed = BRKNN(20, metric=metric), Y.copy()
    changed[11] = 1 - changed[11]
    before, after = (clone(model).fit(X, labels).held_out_scores() for labels in (Y, changed))
    assert before.rows.tolist() == list(range(60))
    assert np.array_equal(before.scores[11], after.scores[11])
    assert not np.array_equal(before.scores, after.scores)


def test_only_enough_rows_are_scored_unless_all_are_asked_for(monkeypatch):
    monkeypatch.setattr(held_out, "ENOUGH_ROWS", 20)
    model = BRKNN(3).fit(X, Y)
    some, everything = model.held_out_scores(), model.held_out_scores(all_rows=True)
    assert (len(some.rows), len(everything.rows)) == (24, 60)
    assert np.array_equal(some.scores, everything.scores[some.rows])


@pytest.mark.parametrize("coded", [2 * Y - 1, Y.astype(bool)], ids=["signed", "boolean"])
def test_score_takes_every_coding_of_the_labels(coded):
    model = MLKNN().fit(X, coded)
    assert model.score(X, coded) == (model.predict(X) == Y).all(axis=1).mean() > 0


@pytest.mark.parametrize(
    "tags", [[["a"], ["a", "b"], []], [["a", "b"]] * 3, [[0, 2], [1, 3], [0, 1]], [{"a"}, {"b"}, set()]], ids=repr
)
def test_lists_of_tags_are_sent_to_the_binarizer(tags):
    with pytest.raises(InputError, match="MultiLabelBinarizer"):
        BRKNN(1).fit(X[:3], tags)


class GivenSpaces(BaseEstimator):
    def __init__(self, given):
        self.given = given

    def fit(self, X, Y):
        return self

    def spaces(self, X, Y):
        return self.given


@pytest.mark.parametrize(
    ("spaces", "message"),
    [
        ([np.abs], "a list of lsmm.Space"),
        ([Space([0, 1])], "each label from 0 to 2 in exactly one"),
        ([Space([0, 1, 2]), Space([1])], "each label from 0 to 2 in exactly one"),
        ([Space([0, 1, 2], [np.abs], np.ones(60, int))], "from 0 to 0 for each of the 60"),
        ([Space([0, 1, 2], [np.abs], np.zeros(59, int))], "from 0 to 0 for each of the 60"),
    ],
)
def test_spaces_that_do_not_fit_are_refused(spaces, message):
    with pytest.raises(InputError, match=message):
        BRKNN(3, metric=GivenSpaces(spaces)).fit(X, Y).predict(QUERIES)


def test_score_matches_label_columns_by_name_and_skips_unknown_cells():
    Y = pd.DataFrame(np.eye(3, dtype=int), columns=["garden", "plumbing", "wiring"])
    model = BRKNN(1).fit(np.eye(3), Y)
    assert model.score(np.eye(3), Y[["wiring", "garden", "plumbing"]]) == 1
    assert model.score(np.eye(3), [[1, np.nan, 0], [np.nan] * 3, [np.nan, 0, 0]]) == 0.5
    assert model.fit(np.eye(3), Y.to_numpy()).score(np.eye(3), Y[["wiring", "garden", "plumbing"]]) == 0


def test_held_out_scores_under_a_frozen_metric_are_refused():
    X, Y = np.random.default_rng(0).normal(size=(30, 3)), np.eye(2)[np.arange(30) % 2]
    with pytest.raises(InputError, match="frozen metric"):
        BRKNN(metric=FrozenEstimator(LM().fit(X, Y))).fit(X, Y).held_out_scores()
