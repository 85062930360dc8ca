"""The effects of rows and features, against what really changes a score."""

from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from scipy import sparse
from scipy.special import logit

from lsmm import AutoLSMM, load_model
from lsmm.auto.influence import Explainer
from lsmm.auto.voters import Panel
from lsmm.errors import InputError
from lsmm.preparation.scaling import scaled_rows

RELEASED = Path(__file__).parents[1] / "data/models-v1"

pytestmark = pytest.mark.filterwarnings("error")


@pytest.fixture(scope="module")
def words():
    """Label p mostly follows word p."""
    generator = np.random.default_rng(0)
    X = (generator.random((300, 250)) < 0.04).astype(float)
    X[:, :3] = generator.random((300, 3)) < 0.15
    Y = (X[:, :3] == 1) ^ (generator.random((300, 3)) < 0.06)
    query = np.zeros((1, 250))
    query[0, [0, 1, 40, 41, 42, 43, 44]] = 1
    return X, Y.astype(int), query, AutoLSMM(verbose=False).fit(sparse.csr_array(X), Y)


def test_each_label_has_its_own_features_and_rows(words):
    X, Y, query, model = words
    (found,) = model.explain_labels(query)
    assert found.features[:2].argmax(axis=1).tolist() == [0, 1]
    for label in 0, 1:
        ranked = np.argsort(found.rows[label])
        assert Y[ranked[-5:], label].all() and not Y[ranked[:2], label].any()
        assert X[ranked[0], label] and X[ranked[-10:], label].mean() > 0.5
    np.testing.assert_allclose(np.sort(found.distances)[:10], model.explain(query).distances[0], rtol=1e-6)
    np.testing.assert_allclose(next(model.explain_labels(query, [1])).rows[0], found.rows[1], atol=1e-9)


def test_a_words_effect_is_about_what_its_removal_takes(words):
    _, _, query, model = words
    without = query.copy()
    without[0, 0] = 0
    lost = logit(model.predict_proba(query)[0, 0]) - logit(model.predict_proba(without)[0, 0])
    assert next(model.explain_labels(query)).features[0, 0] == pytest.approx(lost, rel=0.3)


def test_a_refit_without_the_named_rows_moves_the_score_their_way(words):
    X, Y, query, model = words
    ranked = np.argsort(next(model.explain_labels(query)).rows[0])
    without_up, without_down = (
        AutoLSMM(verbose=False).fit(X[kept], Y[kept]).predict_proba(query)[0, 0] for kept in (ranked[:-20], ranked[20:])
    )
    assert without_up < model.predict_proba(query)[0, 0] < without_down


@pytest.mark.parametrize(("name", "rows"), [("auto-none", "narrow"), ("auto-sparse", "wide")])
def test_a_voters_shares_add_up_to_its_departure(name, rows):
    """These models have learned metrics."""
    model = load_model(RELEASED / f"{name}.lsmm")
    panel, scaling = Panel(model._voters_, model.Y_train_), model._scaling_
    query = scaled_rows(np.load(RELEASED / "rows.npz")[rows][:1], scaling)
    explainer = Explainer(panel, model._calibration_, np.arange(len(model.classes_)))
    x, plain = query.toarray()[0], panel.rows.distances_from(query)
    distances = [space.distances(query, plain)[0] for space in panel.ridge_spaces]
    scores, means = panel.scores(query), model._voters_.label_means
    at_centre = panel.scores(replace(query, dense=0 * query.dense, rest=0 * query.rest, shift=np.zeros(1)))
    ridge, vote = explainer._ridge(query, x, distances), explainer._vote(x, np.mean(distances, axis=0))
    for shares, departure in [
        (ridge.features, scores.ridge - at_centre.ridge),
        (vote.rows, scores.vote - means),
        (explainer._linear(x).features, scores.linear - at_centre.linear),
    ]:
        np.testing.assert_allclose(shares.sum(axis=0), departure[0], atol=1e-4)


def test_a_wrong_label_is_refused_at_once(words):
    _, _, query, model = words
    with pytest.raises(InputError, match="from 0 to 2"):
        model.explain_labels(query, [3])
