"""A study that extends a stored one takes what is there, and fits only what is missing."""

import json
import shutil
from pathlib import Path

import pandas as pd
import pytest
from studies_in_process import fitted, planned, run

from lsmm import evaluate
from lsmm._support.files import REFERENCE, ROOT
from lsmm.errors import InputError
from lsmm.study.planning.manifest import manifest, manifest_files
from lsmm.study.planning.studies import Studies
from lsmm.study.results import TABLES, open_table, read_design
from lsmm.study.steps.fitting import Task
from lsmm.study.steps.preparing import prepare_folds
from lsmm.study.steps.splitting import split_dataset

VOTE = "{name: Vote, classifier: lsmm.BRKNN, settings: {n_neighbors: [2, 6]}}"
PROTOCOL = "folds: 2\nrepeats: 2\nholdout: 0.2\n"
EXTENDS = "study: mine\nextends: results/first\n"
BOTH = "datasets: [toy, {name: more, path: train.npz}]\n"


@pytest.fixture
def first(toy):
    return run(PROTOCOL + f"study: first\ndatasets: [{{name: toy, path: toy.npz}}]\nmethods: [BR-KNN, ML-KNN, {VOTE}]")


@pytest.fixture
def format_1():
    shutil.copy(ROOT / "examples/tickets.csv", ".")
    return shutil.copytree(ROOT / "tests/data/study-v1", "old")


def in_order(folder, name):
    table = open_table(folder, name)
    return table.sort_values(list(table.columns[:4])).reset_index(drop=True)


def test_further_data_and_methods_give_what_one_whole_study_gives(first):
    config = EXTENDS + BOTH + "methods: [BR-KNN, {name: New, classifier: lsmm.MLKNN}]\nmetrics: [one_error, ndcg_at_2]"
    assert fitted(planned(config)) == {"toy": 1, "more": 4}
    mine = run(config)
    whole = run(
        PROTOCOL + "datasets: [{name: toy, path: toy.npz}, {name: more, path: train.npz}]\n"
        f"methods: [BR-KNN, ML-KNN, {VOTE}, {{name: New, classifier: lsmm.MLKNN}}]\nmetrics: [one_error, ndcg_at_2]"
    )
    for name in set(TABLES) - {"fits", "jobs"}:
        pd.testing.assert_frame_equal(in_order(mine, name), in_order(whole, name), obj=name)
    assert len(pd.read_parquet(mine / "predictions.parquet")) == len(pd.read_parquet(whole / "predictions.parquet"))
    fits = open_table(mine, "fits")
    assert (fits["measured_in"] == "first").equals((fits["dataset"] == "toy") & (fits["method"] != "New"))


def test_show_spares_the_fits_that_nobody_will_see_until_they_are_asked_for(first):
    assert fitted(planned(EXTENDS + BOTH + "show: [BR-KNN]\ncontrol: Vote")) == {"more": 2}
    run(EXTENDS + BOTH + "show: [BR-KNN]")
    later = planned("study: later\nextends: results/mine")
    assert {method: fit.points for fit in later.fits for method in fit.methods} == {
        "ML-KNN": [{}],
        "Vote": [{"n_neighbors": 2}, {"n_neighbors": 6}],
    }


def test_built_in_metrics_need_neither_predictions_nor_data(first):
    for file in (first / "predictions.parquet", Path("toy.npz")):
        file.unlink()
    config = EXTENDS + "metrics: [brier]"
    assert manifest_files(manifest(planned(config))) == []
    scores = open_table(run(config), "scores")
    assert scores.query("metric == 'brier'")["value"].tolist() == open_table(first, "all_metrics")["brier"].tolist()
    assert scores["metric"][5:8].tolist() == ["macro_auc", "brier", "hamming_loss"]
    with pytest.raises(InputError, match=r"neither ndcg_at_2 nor the predictions .* for BR-KNN, ML-KNN, Vote on toy"):
        planned(EXTENDS + "metrics: [ndcg_at_2]")


@pytest.mark.parametrize(
    ("more", "refits"),
    [
        ("methods: [Vote, BR-KNN]", {}),
        (f"methods: [{VOTE}]", {"toy": 1}),
        ("methods: [Vote]\nsettings: {Vote: {n_neighbors: 3}}", {"toy": 1}),
        ("methods: [Vote]\ndatasets: [{name: toy, path: toy.npz, standardize: true}]", {"toy": 1}),
    ],
)
def test_a_stored_method_is_fitted_anew_only_if_it_may_have_changed(first, more, refits):
    assert fitted(planned(EXTENDS + more)) == refits


def test_a_stored_method_can_be_swept_without_losing_its_scores(first):
    mine = run(EXTENDS + "sensitivity: [{method: BR-KNN, settings: {neighbors: [1, 10]}}]")
    assert (mine / "scores.csv").read_text() == (first / "scores.csv").read_text()
    at_ten = open_table(mine, "sweeps").query("setting_value == '10'")["coverage"]
    assert at_ten.tolist() == open_table(first, "all_metrics").query("method == 'BR-KNN'")["coverage"].tolist()


def test_a_given_split_is_resampled_alike_in_both_studies(toy):
    run("study: first\ndatasets: [{name: toy, path: train.npz, test: test.npz}]\nsplit: given\nmethods: [BR-KNN]")
    resampled = open_table(run(EXTENDS + "methods: [{name: Same, classifier: lsmm.BRKNN}]"), "bootstrap")
    stored, new = (part["macro_f1"].tolist() for _, part in resampled.groupby("method"))
    assert len(stored) == 1000
    assert stored == new


def test_format_1_opens_and_says_what_it_cannot_give(format_1):
    assert open_table(format_1, "label_counts").empty
    assert set(open_table(format_1, "search")["fold"]) == {-1}
    assert (read_design(format_1).folds, read_design(format_1).repeats) == (3, 1)
    with pytest.raises(InputError, match=r"old has neither micro_f1 nor .* BR-KNN-LSMM-SE and 1 more on Tickets"):
        planned("extends: old\nmetrics: [micro_f1]")
    folder = run("extends: old\nmetrics: [micro_f1]\nmethods: [BR-KNN]\nshow: [BR-KNN]")
    assert set(open_table(folder, "all_metrics")["method"]) == {"BR-KNN"}
    six = in_order(folder, "scores").query("metric != 'micro_f1'").reset_index(drop=True)
    pd.testing.assert_frame_equal(six, in_order(format_1, "scores"))
    assert (folder / "folds.csv").read_text() == Path(format_1, "folds.csv").read_text()


def test_results_from_other_features_are_named(first):
    changed = planned(EXTENDS + "datasets: [{name: toy, path: toy.npz, standardize: true}]\nmethods: [Vote]")
    assert (changed.data[0].outdated, planned(EXTENDS).data[0].outdated) == (["BR-KNN", "ML-KNN"], [])


def test_the_shipped_reference_is_extended_without_a_fit():
    study = planned("extends: results/reference\ndatasets: [emotions]\nshow: [LSMM-SE, LIFT]")
    assert (study.fits, study.shown) == ([], ["BR-KNN-LSMM-SE", "ML-KNN-LSMM-SE", "LIFT"])


def test_the_protocol_cannot_be_changed(format_1):
    with pytest.raises(InputError, match="repeats is 2, but old was run with 1"):
        planned("extends: old\nrepeats: 2")
    assert planned("seed: 0", extends="old").config["folds"] == 3


def test_a_method_that_keeps_its_revision_gives_the_stored_scores(shared):
    """If this fails, raise the entry's `revision`, or a study that extends another would mix the two unsaid."""
    Path("data").mkdir()
    Path("data/downloads").symlink_to(shared / "data")
    (data,) = planned("extends: results/reference\ndatasets: [emotions]").data
    split = split_dataset(data.source, data.split, [])
    fits, scores = (
        open_table(REFERENCE, name).query("dataset == 'emotions' and fold == 0").set_index("method")
        for name in ("fits", "all_metrics")
    )
    found = {}
    for fit in Studies([], {"datasets": "emotions"}).target("paper-extended").fits:
        method, classifier = next(iter(fit.methods.items()))
        if method in fits.index and method not in data.outdated:
            (fold,) = prepare_folds(data.source, split, fit.preparation, "0-0", [])
            task = Task(fit.task, threads=1)
            outcome = task.predict(task.fitted(json.loads(fits.loc[method, "settings"]), fold), classifier, fold)
            found[method] = evaluate(fold.Y_test, outcome.scores, outcome.predictions)["macro_auc"]
    assert len(found) > 5
    assert found == pytest.approx(scores.loc[list(found), "macro_auc"].to_dict(), abs=1e-3)
