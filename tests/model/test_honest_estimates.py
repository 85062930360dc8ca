"""What a model says of itself must hold on new rows."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from sklearn.pipeline import make_pipeline

from lsmm import BRKNN, evaluate, fit_model, load_dataset, load_model, save_model
from lsmm._support.files import ROOT
from lsmm.datasets.dataset import Dataset
from lsmm.errors import DataWarning, InputError
from lsmm.evaluation.metric_names import METRICS
from lsmm.evaluation.metrics import find_metric, macro_auc
from lsmm.methods import LM
from lsmm.model.audit import audit
from lsmm.model.comparison import compare, comparison_folds, standings
from lsmm.model.expectations import expectations
from lsmm.model.named_model import unnamed_model
from lsmm.model.recipe import Recipe
from lsmm.model.training_set import training_set
from lsmm.storage.migrations import Instance
from lsmm.storage.migrations.named_model import scores_from_format_2

METHODS = ["AutoLSMM", "BR-KNN"]
pytestmark = pytest.mark.filterwarnings("ignore::lsmm.errors.DataWarning")


def dataset(X, Y, groups=None):
    return Dataset(X, Y, [f"x{n}" for n in range(X.shape[1])], [f"y{n}" for n in range(Y.shape[1])], groups=groups)


def families(n_groups, blur, named):
    """Four rows each, which share their random labels."""
    generator, family = np.random.default_rng(0), np.repeat(np.arange(n_groups), 4)
    X = generator.normal(size=(n_groups, 10))[family] + generator.normal(0, blur, (len(family), 10))
    return dataset(X, (generator.random((n_groups, 20)) < 0.3)[family], family.astype(str) if named else None)


def held_out_auc(model, data):
    rows, scores = model.held_out_scores(all_rows=True)
    assert len(rows) == len(data)
    return macro_auc(data.Y, scores)


@pytest.mark.parametrize("method", METHODS)
def test_noise_is_not_taken_for_skill(method):
    generator = np.random.default_rng(0)
    data = dataset(generator.normal(size=(150, 10)), generator.random((150, 20)) < 0.3)
    assert held_out_auc(fit_model(data, method), data) <= 0.53


@pytest.mark.parametrize("options", [{}, {"center": True}, {"folds": 2}, {"folds": 0}], ids=str)
@pytest.mark.parametrize("data", [families(100, 0.01, True), families(100, 0, False)], ids=["groups", "copies"])
@pytest.mark.parametrize("method", METHODS)
def test_groups_and_copies_are_held_out_together(method, data, options, tmp_path):
    save_model(fit_model(data, method, **options), tmp_path / "m.lsmm")
    model = load_model(tmp_path / "m.lsmm")
    assert held_out_auc(model, data) <= 0.53
    with pytest.raises(InputError, match="out of reach"):
        model.predict(data, threshold="precision=0.6")


def test_the_rows_that_a_large_fit_did_not_score_follow_the_groups_too():
    data = families(1500, 0.01, True)
    model = fit_model(data, "BR-KNN")
    assert len(model.held_out_scores().rows) < len(data)
    assert held_out_auc(model, data) <= 0.53


def test_a_comparison_holds_copies_out_together():
    recipes = [Recipe("BR-KNN")]
    with pytest.warns(DataWarning, match="concerns 300 copied rows"):
        training = training_set(families(100, 0, False), recipes)
    for stratify in (False, True):
        folds = comparison_folds(training, 5, stratify, seed=0)
        assert compare(recipes, training, [find_metric("macro_auc")], folds).values.mean() <= 0.53


@pytest.mark.parametrize("method", METHODS)
def test_a_table_that_repeats_by_nature_keeps_its_accuracy_and_its_estimate(method):
    """Each pattern of answers has chances of its own, so only its equals can tell."""
    generator = np.random.default_rng(0)
    patterns, chances = generator.integers(32, size=3800), generator.choice([0.1, 0.9], (32, 4))
    data = dataset((patterns[:, None] >> np.arange(5)) & 1, generator.random((3800, 4)) < chances[patterns])
    training, new = data.take(slice(800)), data.take(slice(800, None))
    model = fit_model(training, method, threshold="micro_f1")
    truth = evaluate(new.Y, model.predict_proba(new), model.predict(new), ["macro_auc", "micro_f1"])
    assert truth["macro_auc"] >= macro_auc(new.Y, chances[patterns[800:]]) - 0.02
    assert held_out_auc(model, training) == pytest.approx(truth["macro_auc"], abs=0.03)
    assert expectations(model, None).by_rule["micro_f1"].value.micro_f1 == pytest.approx(truth["micro_f1"], abs=0.03)


def test_a_pipeline_that_has_learned_from_the_labels_gives_no_held_out_scores():
    data = families(10, 1, False)
    with pytest.raises(InputError, match="has seen the training rows' labels"):
        unnamed_model(make_pipeline(LM(), BRKNN()).fit(data.X, data.Y)).held_out_scores()


def test_a_star_needs_the_corrected_test():
    lead = np.array([0.03, 0.01, 0.02, 0.005, 0.035])  # plain p = .025, corrected p = .08
    values = 0.8 + np.array([lead, 0 * lead, -3 * np.ones(5) / 10])
    assert [each.holds_up for each in standings(METRICS["macro_f1"], values)] == [True, True, False]


@pytest.fixture(scope="module")
def tickets():
    return pd.read_csv(ROOT / "examples" / "tickets.csv")


@pytest.mark.parametrize("method", METHODS)
def test_a_text_that_says_nothing_gets_the_frequencies_and_no_tag(tickets, method):
    data = load_dataset(tickets, text="message", tags="topics", id="ticket")
    model, texts = fit_model(data, method), ["", "Qué tal, señor?", "my parcel is late"]
    np.testing.assert_allclose(model.predict_proba(texts)[:2], [data.Y.mean(axis=0)] * 2)
    for threshold in (None, 0.01, "recall=0.8"):
        assert model.predict(texts, threshold=threshold).any(axis=1).tolist() == [False, False, True]
    assert model.predict(texts, top=2).sum(axis=1).tolist() == [0, 0, 2]
    assert model.predict(texts, threshold=0.999, at_least_one=True).sum(axis=1).tolist() == [0, 0, 1]


@pytest.mark.parametrize("missing", [None, np.nan])
def test_a_missing_text_can_be_predicted_alone(tickets, missing):
    data = load_dataset(tickets, text="message", tags="topics", id="ticket")
    np.testing.assert_allclose(fit_model(data, "BR-KNN", folds=0).predict_proba([missing]), [data.Y.mean(axis=0)])


def test_training_texts_that_say_nothing_score_the_others_frequencies_and_are_audited_last(tickets):
    messages = ["", "zzyzx qwghlm", *tickets["message"][2:]]
    data = load_dataset(tickets.assign(message=messages), text="message", tags="topics", id="ticket")
    model = fit_model(data)
    np.testing.assert_allclose(model.held_out_scores().scores[:2], [data.Y[2:].mean(axis=0)] * 2)
    assert {finding.row for finding in list(audit(model, data, len(data)))[-2:]} == {0, 1}


def test_texts_that_say_nothing_count_against_a_target_recall(tickets):
    messages = tickets["message"].mask(tickets.index % 3 == 0, "of the")
    model = fit_model(load_dataset(tickets.assign(message=messages), text="message", tags="topics", id="ticket"))
    with pytest.raises(InputError, match=r"a recall of at most 0\.[456]"):
        model.predict(["late"], threshold="recall=0.8")


def test_a_column_in_other_units_is_standardized_unless_that_is_turned_off():
    generator = np.random.default_rng(0)
    X = generator.normal(size=(300, 4))
    data = dataset(X * [1, 1, 1, 1000], X[:, :3] > 0.3)
    with pytest.warns(DataWarning, match="standardize=False"):
        assert held_out_auc(fit_model(data, "ML-KNN"), data) > 0.9
    assert held_out_auc(fit_model(data, "ML-KNN", standardize=False), data) < 0.6


def test_only_a_method_that_can_learns_from_partly_known_labels():
    generator = np.random.default_rng(0)
    X = generator.normal(size=(2600, 4))
    data = dataset(X, X[:, :3] + generator.normal(0, 0.5, (2600, 3)) > 0.3)
    partly = replace(data.take(slice(600)), Y=np.where(generator.random((600, 3)) < 0.5, np.nan, data.Y[:600]))
    for folds in (None, 5):
        predictions = fit_model(partly, threshold="precision=0.8", folds=folds).predict(X[600:])
        assert 0.77 <= data.Y[600:][predictions == 1].mean() <= 0.9, folds
    with pytest.raises(InputError, match="ML-KNN needs every label"):
        fit_model(partly, "ML-KNN")


@pytest.mark.parametrize(("copies", "kept"), [(0, 100), (2, 96), (50, None)])
@pytest.mark.parametrize("form", [np.asarray, sparse.csr_array])
def test_format_2_loses_the_cross_validated_scores_that_copies_flattered(form, copies, kept):
    rows = np.arange(100)
    rows[100 - copies :] %= 50
    classifier = Instance("BRKNN", {"X_train_": form(np.random.default_rng(0).normal(size=(100, 3))[rows])})
    scored = {"rows": np.arange(100), "scores": np.zeros((100, 2)), "labels": np.zeros((100, 2))}
    left = scores_from_format_2({"classifier": classifier, "cross_validation": scored})["cross_validation"]
    assert (left and len(left["scores"])) == kept
