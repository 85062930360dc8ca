"""What is checked and planned before any job starts."""

from pathlib import Path

import pandas as pd
import pytest
from studies_in_process import planned

from lsmm._support.entries import resolve
from lsmm._support.files import REFERENCE, ROOT
from lsmm.errors import InputError
from lsmm.evaluation.choice import mean_ranks
from lsmm.study.planning.config import read_config
from lsmm.study.planning.studies import Studies
from lsmm.study.results import open_table, read_table, write_table


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("fold: 3", "config.yaml: unknown key 'fold'. Did you mean 'folds'"),
        (
            "datasets: [{name: a, path: a.csv, lables: 2}]",
            r"unknown key 'lables' in datasets\[1\]. Did you mean 'labels'",
        ),
        ("folds: ten", "folds must be a whole number, not 'ten'"),
        ("folds:", "folds must be a whole number, not empty"),
        ("", "config.yaml is empty"),
        ("folds: 1", "folds: 1 is less than the minimum of 2"),
        ("folds: 3\nfolds: 4", "line 2: 'folds' is given twice"),
        ("datasets:\n\t- digits", "line 2"),
        ("- digits", "the file must be keys with values"),
        ("datasets: [emotion]", "no data set 'emotion'.*Did you mean 'emotions'"),
        ("datasets: [digits, digits]", "lists 'digits' twice"),
        ("datasets: [{name: a, path: a.csv}]", "there is no file .*a.csv"),
        ("methods: [BRKNN]", "Did you mean 'BR-KNN'"),
        ("settings: {LSMM_SE: {lambda1: 1}}", "Did you mean 'LSMM-SE'"),
        ("settings: {LSMM-SE: {lamda1: 1}}", "no setting 'lamda1'. Did you mean 'lambda1'"),
        ("settings: {LSMM-SE: {lambda1: [1, -1]}}", "lambda1=-1 is not allowed"),
        ("settings: {LSMM-SE: {lambda1: []}}", "settings.LSMM-SE.lambda1"),
        ("holdout: 0", "has a grid to search, but holdout is 0"),
        ("study: paper", "cannot name a folder"),
        ("study: ../up", "cannot name a folder"),
        ("methods: [{name: Mine, classifier: nowhere.Mine}]", "cannot be imported"),
        ("methods: [{name: Mine, classifier: sklearn.linear_model.Ridge}]", "Mine gives no scores"),
        ("methods: [{name: Mine, learner: sklearn.linear_model.Ridge}]", "has no transform"),
        ("methods: [{name: BR-KNN, classifier: sklearn.linear_model.Ridge}]", "already a method called 'BR-KNN'"),
        ("control: Mine", "`control` names 'Mine', which is not in the study"),
        ("control: LSMM-SE", "stands for BR-KNN-LSMM-SE and ML-KNN-LSMM-SE"),
        ("show: [MLKNN]", "`show` names 'MLKNN'.*Did you mean 'ML-KNN'"),
        ("metrics: [micro_f]", "Did you mean 'micro_f1'"),
        ("metrics: [math.sqrt]", "math.sqrt.*TypeError"),
        ("split: given", "digit-pairs has no `test` file"),
        ("split: given\ndatasets: [bibtex]\nrepeats: 2", "cannot be repeated"),
        ("split: given\ndatasets: [{name: a, path: a.csv, test: ./a.csv}]", "in both `path` and `test`"),
        ("datasets: [{name: bibtex, test: a.csv}]", "built in, so 'test' does not apply"),
        ("nested: true\npca_rows: all", "lets them in"),
        ("sensitivity: [{method: LIFT, settings: {ratio: [1, 2]}}]", "`sensitivity` names 'LIFT'"),
        ("sensitivity: [{method: BR-KNN, settings: {neighbours: [1, 2]}}]", "Did you mean 'neighbors'"),
        ("sensitivity: [{method: BR-KNN, settings: {neighbors: [0, 2]}}]", "n_neighbors=0"),
        ("sensitivity: [{method: LSMM-SE, settings: {gamma: [-1, 2]}}]", "gamma=-1"),
        ("sensitivity: [{method: BR-KNN, settings: {neighbors: [1, 2]}, datasets: [x]}]", "'x', which is no data set"),
        ("sensitivity: [{method: BR-KNN, settings: {training_rows: [0.5, 20]}}]", "whole numbers of rows.*not 0.5"),
        ("sensitivity: [{method: BR-KNN, settings: {training_rows: [20, 40]}}]\npca_rows: all", "those rows alone"),
        ("extends: nowhere", "Name the folder of a finished study"),
    ],
)
def test_a_mistake_is_named(text, message):
    with pytest.raises(InputError, match=message):
        planned(text)


def test_text_becomes_what_the_schema_asks_for():
    study = planned(
        "study: 2024\nholdout: 2e-1\ncenter: Yes\nsplit: Stratified\nsensitivity:\n"
        "settings: {LSMM-SE: {lambda1: 1e2, lambda2: [1e-3, .5], n_components: full, use_global_map: false}}",
        folds="3",
        datasets="digits, emotions",
        methods="LSMM-SE",
    )
    assert [study.config[key] for key in ("holdout", "center", "split", "folds")] == [0.2, True, "stratified", 3]
    assert list(study.methods) == ["BR-KNN-LSMM-SE", "ML-KNN-LSMM-SE", "SoftKNN-LSMM-SE"]
    fixed = {"lambda1": 100.0, "n_components": "full", "use_global_map": False}
    assert study.fits[1].points == [{**fixed, "lambda2": 0.001}, {**fixed, "lambda2": 0.5}]


def test_column_names_stay_text():
    Path("c.yaml").write_text("datasets: [{name: no, path: a.csv, labels: [yes, 007, 1.50], id: on}]")
    item = {"name": "no", "path": "a.csv", "labels": ["yes", "007", "1.50"], "id": "on"}
    assert read_config(Path("c.yaml")) == {"datasets": [item]}


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "cp1252"])
def test_a_config_as_windows_saves_it(encoding):
    Path("c.yaml").write_bytes("study: Étude \r\n\r\nfolds: 3\r\n".encode(encoding))
    assert read_config(Path("c.yaml")) == {"study": "Étude", "folds": 3}


def test_a_subset_has_its_own_folder_over_the_same_fits():
    whole, subset = (Studies([], each).target("paper") for each in ({}, {"datasets": "emotions,scene"}))
    assert (whole.name, subset.name) == ("paper", "paper-emotions-scene")
    assert {fit.folder for fit in subset.fits} < {fit.folder for fit in whole.fits}
    assert {fit.folder for fit in Studies([], {}).target("paper-quick").fits} < {fit.folder for fit in whole.fits}
    assert Studies([], {"threads": 4, "mirror": "x"}).target("paper").name == "paper"
    assert Studies([], {"methods": "BR-KNN"}).target("paper").name not in ("paper", subset.name)
    (enron,) = Studies([], {"datasets": "enron", "methods": "LSMM-SE"}).target("paper-fixed").fits
    assert enron.points[0]["lambda2"] == 0.1


def test_the_paper_has_its_published_methods_alone_and_the_extended_study_shares_their_fits():
    paper, extended = map(Studies([], {}).target, ("paper", "paper-extended"))
    assert set(paper.methods) == set(read_table(ROOT / "data/published.csv")["method"])
    assert set(extended.methods) >= set(open_table(REFERENCE, "methods")["method"])
    assert {fit.folder for fit in paper.fits} < {fit.folder for fit in extended.fits}


def test_the_config_file_leaves_the_paper_alone():
    Path("config.yaml").write_text("folds: 3\ndatasets: [digits]\nthreads: 2")
    paper = Studies([], {}).target("paper")
    assert (paper.config["folds"], len(paper.data), paper.config["threads"]) == (10, 9, 2)


def test_batches_cover_the_folds():
    assert planned("folds_per_job: 4").batches == ["0-3", "4-7", "8-9"]


def test_mean_rank_respects_directions_ties_and_gaps():
    losses, gains = ("hamming_loss", "ranking_loss", "coverage"), ("average_precision", "macro_f1", "macro_auc")
    good, bad = (dict.fromkeys(losses, x) | dict.fromkeys(gains, 1 - x) for x in (0.1, 0.2))
    assert mean_ranks([bad, good, good, dict.fromkeys(good, float("nan"))]) == [3, 1.5, 1.5, 4]


def test_names_survive_a_table_and_never_start_a_formula():
    table = pd.DataFrame({"dataset": ["=1+1", "NA", "'q", "007"], "value": [0.1, float("nan"), -1, 1 / 3]})
    write_table(table, "t.csv")
    assert Path("t.csv").read_text().splitlines()[1] == "'=1+1,0.1"
    pd.testing.assert_frame_equal(read_table("t.csv"), table)


def test_the_many_labels_study_tests_on_each_sets_own_file():
    study = Studies([], {}).named("many-labels")
    assert [Path(*data.source["test"]).name for data in study.data] == ["bibtex-test.arff", "delicious-test.arff"]
    assert study.batches == ["0-0"]
    assert {fit.entry.name: fit.classifiers for fit in study.fits}["VoteLSMM"] == ["BR-KNN", "SoftKNN"]


def test_a_fit_depends_on_the_code_of_its_votes():
    (fit,) = planned("methods: [SoftKNN-LM]").fits
    assert [resolve(path).__name__ for path in fit.import_paths] == ["LM", "BRKNN", "MLKNN", "SoftKNN"]
