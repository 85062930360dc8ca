import pickle
import tracemalloc

import numpy as np
import pandas as pd
import pytest
import slow_twins
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from sklearn.decomposition import PCA
from sklearn.model_selection import GridSearchCV, cross_val_predict
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from lsmm import BRKNN, LSMM, MLKNN
from lsmm.classifiers import base
from lsmm.errors import InputError

X, Y = slow_twins.random_problem(0, n=80)
METRICS = [None, LSMM(), LSMM("cluster"), LSMM(use_global_map=False), LSMM("cluster", use_global_map=False)]
each_classifier = pytest.mark.parametrize("classifier", [BRKNN, MLKNN])
each_metric = pytest.mark.parametrize("metric", METRICS, ids=["Euclidean", "SE", "CL", "SE-N", "CL-N"])
pytestmark = pytest.mark.filterwarnings("error")

AWKWARD_FEATURES = {
    "duplicate rows": np.repeat(X[:20], 4, axis=0),
    "constant features": np.hstack([X, np.full((80, 2), 0.1)]),
    "more features than rows": np.hstack([X, 0.02 * np.random.default_rng(0).normal(size=(80, 120))]),
    "integers": (X * 20 + 128).astype(np.uint8),
    "one feature": X[:, :1],
}


@each_classifier
@each_metric
@pytest.mark.parametrize("kind", AWKWARD_FEATURES)
def test_awkward_features_and_labels(classifier, metric, kind):
    rows = AWKWARD_FEATURES[kind].copy()
    separated = rows[:, 0] > np.median(rows[:, 0])
    rows[separated, 0] += 60
    labels = np.column_stack([separated, np.zeros(80), np.ones(80), np.arange(80) == 3])
    model = classifier(metric=metric).fit(rows, labels)
    scores = model.predict_proba(rows)
    assert ((scores >= 0) & (scores <= 1)).all()
    assert_array_equal(model.predict(rows), labels * [1, 1, 1, 0])


@each_classifier
@each_metric
def test_nothing_to_learn_from(classifier, metric):
    assert not classifier(metric=metric).fit(X, np.zeros((80, 2))).predict(X).any()
    labels = (np.arange(80) % 5 > 0)[:, None]
    assert classifier(metric=metric).fit(np.ones((80, 3)), labels).predict(np.ones((2, 3))).all()


@each_classifier
@pytest.mark.parametrize("metric", METRICS[:2])
def test_every_form_of_input_gives_the_same_scores(classifier, metric):
    expected = classifier(metric=metric).fit(X, Y).predict_proba(X)
    frame = pd.DataFrame(X, columns=list("abcde"))
    for rows, labels in [
        (frame, pd.DataFrame(Y.astype(bool))),
        (sparse.csc_matrix(X), sparse.csr_matrix(Y)),
        (sparse.coo_array(X), 2 * Y - 1),
        (np.asfortranarray(X), np.asfortranarray(Y, dtype=float)),
        (X.tolist(), pd.DataFrame(Y).astype("Int64")),
    ]:
        model = pickle.loads(pickle.dumps(classifier(metric=metric).fit(rows, labels)))
        assert_array_equal(model.predict_proba(rows), expected)


@each_classifier
@pytest.mark.parametrize("n_labels", [2, 3])
def test_pipeline_grid_search_and_scorers(classifier, n_labels):
    pipeline = make_pipeline(StandardScaler(), classifier(metric=LSMM()))
    grid = {f"{classifier.__name__.lower()}__metric__lambda1": [1, 100]}
    search = GridSearchCV(pipeline, grid, scoring="roc_auc", cv=2, error_score="raise").fit(X, Y[:, :n_labels])
    assert search.best_score_ > 0.8
    assert cross_val_predict(pipeline, X, Y[:, :n_labels], cv=2, method="predict_proba").shape == (80, n_labels)


@each_classifier
def test_any_transformer_is_a_metric(classifier):
    embedded = PCA(2).fit(X).transform(X + 0.1), PCA(2).fit(X).transform(X)
    expected = classifier().fit(embedded[1], Y).predict_proba(embedded[0])
    assert_allclose(classifier(metric=PCA(2)).fit(X, Y).predict_proba(X + 0.1), expected)


def test_votes():
    rows, labels = [[0], [1], [3]], [[1], [0], [0]]
    assert BRKNN(3).fit(rows, labels).predict_proba([[0]]).item() == pytest.approx(1 / (1 + 0.9 + 0.1))
    assert BRKNN(3, weights="uniform").fit(rows, labels).predict_proba([[0]]).item() == 1 / 3
    assert BRKNN(1).fit(rows, labels).predict_proba([[0.2]]).item() == 1
    even_split = BRKNN(10).fit(np.eye(10) * 0.3, np.arange(10)[:, None] % 2)
    assert even_split.predict_proba(np.zeros((1, 10))).item() == 0.5
    assert even_split.predict(np.zeros((1, 10))).item() == 1


def test_mlknn_with_other_smoothing_equals_the_loops():
    expected = slow_twins.mlknn(lambda x, label: ((X - x) ** 2).sum(axis=1), X, Y, X[:9] + 0.2, 4, s=0.5)
    assert_allclose(MLKNN(4, smoothing=0.5).fit(X, Y).predict_proba(X[:9] + 0.2), expected)


def test_the_model_keeps_its_own_rows():
    rows = X.copy()
    model = BRKNN().fit(rows, Y)
    rows[:] = 0
    assert_array_equal(model.predict_proba(X), BRKNN().fit(X, Y).predict_proba(X))


def test_prediction_goes_in_blocks(monkeypatch):
    model = MLKNN(metric=LSMM(max_iter=3), n_jobs=1).fit(X, Y)
    queries = np.random.default_rng(0).normal(size=(6000, 5))
    whole = model.predict_proba(queries)
    monkeypatch.setattr(base, "_QUERIES_PER_BLOCK", 300)
    tracemalloc.start()
    scores = model.predict_proba(queries)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert_array_equal(scores, whole)
    assert peak < len(queries) * 32 * 8  # one embedding of them all


def changed(array, value):
    array = array.astype(float)
    array[4, 1] = value
    return array


@pytest.mark.parametrize("estimator", [BRKNN(), MLKNN(), LSMM()])
@pytest.mark.parametrize(
    ("rows", "labels", "message"),
    [
        (changed(X, np.nan), Y, r"X\[4, 1\] is NaN"),
        (sparse.csr_array(changed(X, -np.inf)), Y, r"X\[4, 1\] is infinity"),
        (X, changed(Y, np.nan), r"Y\[4, 1\] is NaN"),
        (X, changed(Y, 2), r"Y\[4, 1\] is 2"),
        (X, changed(Y, -1), r"Y\[4, 1\] is -1"),
        (X, Y.T, "X has 80 rows but Y has 3. Transpose Y"),
        (X, Y[:, 0], "must be rows x labels"),
    ],
)
def test_bad_data_is_named(estimator, rows, labels, message):
    with pytest.raises(InputError, match=message):
        estimator.fit(rows, labels)


def test_too_few_rows_wrong_width_and_a_wrong_metric():
    BRKNN(10).fit(X[:10], Y[:10])
    with pytest.raises(InputError, match="n_neighbors=10 needs at least 11 training rows, but n_samples=10"):
        MLKNN(10).fit(X[:10], Y[:10])
    with pytest.raises(ValueError, match="X has 4 features, but BRKNN is expecting 5"):
        BRKNN().fit(X, Y).predict(X[:, :4])
    with pytest.raises(InputError, match="metric='cosine' is not a metric learner"):
        BRKNN(metric="cosine").fit(X, Y)
