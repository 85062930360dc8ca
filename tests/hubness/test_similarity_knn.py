from collections import Counter

import numpy as np
import pytest
from scipy import sparse
from sklearn.preprocessing import normalize
from sklearn.utils.estimator_checks import check_estimator

from lsmm.errors import InputError
from lsmm.hubness import SimilarityKNN, similarity_matrix
from lsmm.hubness.similarities import SIMILARITIES

X = np.random.default_rng(0).random((90, 8)) ** 3
CLASSES = np.random.default_rng(1).choice(["ant", "bee", "cat"], 60)


@pytest.mark.parametrize("query_layout", [np.asarray, sparse.csr_array])
@pytest.mark.parametrize("layout", [np.asarray, sparse.csr_matrix])
@pytest.mark.parametrize("similarity", SIMILARITIES)
def test_matches_a_plain_vote(similarity, layout, query_layout):
    if similarity == "centered":
        centred = normalize(X) - normalize(X[:60]).mean(axis=0)
        S = centred @ centred.T
    else:
        S = similarity_matrix(X, similarity, beta=0.2)
    # Counter keeps the order of first appearance among equal counts.
    votes = [Counter(CLASSES[np.argsort(-row[:60])[:4]]) for row in S[60:]]
    model = SimilarityKNN(4, similarity=similarity, beta=0.2).fit(layout(X[:60]), CLASSES)
    assert model.predict(query_layout(X[60:])).tolist() == [vote.most_common(1)[0][0] for vote in votes]
    shares = [[vote[name] / 4 for name in model.classes_] for vote in votes]
    np.testing.assert_allclose(model.predict_proba(query_layout(X[60:])), shares)


def test_a_relative_beta_is_that_of_the_graph_with_the_queries():
    S = similarity_matrix(X, "regularized_laplacian", beta=0.5, relative_beta=True)
    expected = CLASSES[S[60:, :60].argmax(axis=1)].tolist()
    model = SimilarityKNN(1, similarity="regularized_laplacian", beta=0.5, relative_beta=True).fit(X[:60], CLASSES)
    assert model.predict(X[60:]).tolist() == expected
    assert model.set_params(relative_beta=False).predict(X[60:]).tolist() != expected


@pytest.mark.parametrize("similarity", SIMILARITIES)
def test_a_query_that_shares_nothing_takes_the_first_rows(similarity):
    model = SimilarityKNN(1, similarity=similarity).fit([[1, 0, 0], [0, 1, 0]], ["b", "a"])
    assert model.predict([[0, 0, 1], [0, 0, 0], [0, 2, 0]]).tolist() == ["b", "b", "a"]


def test_is_a_scikit_learn_classifier():
    check_estimator(SimilarityKNN(3, similarity="centered"), on_skip=None)


@pytest.mark.parametrize(
    ("model", "y", "message"),
    [
        (SimilarityKNN(), np.ones((60, 2)), "BRKNN"),
        (SimilarityKNN(), CLASSES[:9], "y has 9"),
        (SimilarityKNN(61), CLASSES, "n_samples=60"),
        (SimilarityKNN(similarity="euclidean"), CLASSES, "similarity="),
    ],
)
def test_bad_input(model, y, message):
    with pytest.raises(InputError, match=message):
        model.fit(X[:60], y)
