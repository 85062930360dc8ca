"""A study of a user's file against `fit_model` on each fold's training rows."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from studies_in_process import planned, run

from lsmm import BRKNN, fit_model, load_dataset
from lsmm._support.files import ROOT
from lsmm.errors import DataWarning, InputError
from lsmm.reporting.report import findings
from lsmm.reporting.study import read_study
from lsmm.study.results import open_table
from lsmm.study.steps.splitting import fold_masks, read_source, split_dataset

pytestmark = pytest.mark.filterwarnings("ignore::lsmm.errors.DataWarning")

ITEM = "name: t, path: t.csv, tags: topics, text: message, id: ticket"
TWO_FOLDS = "folds: 2\nholdout: 0\n"


@pytest.fixture
def tickets():
    """With near copies, and rows that say nothing."""
    table = pd.read_csv(ROOT / "examples/tickets.csv")[["ticket", "message", "topics"]].astype(str)
    copies = table[:6].assign(ticket=lambda rows: "re" + rows["ticket"], message=lambda rows: "Re: " + rows["message"])
    table.loc[[10, 20, 30, 40], "message"] = ["zzyzx", "qwfp", "xyzzy", "plugh"]
    pd.concat([table, copies]).to_csv("t.csv", index=False)
    return load_dataset("t.csv", tags="topics", text="message", id="ticket")


def predicted(folder, fold=0):
    kept = pd.read_parquet(folder / "predictions.parquet").query("fold == @fold")
    return kept["row"].to_numpy(), np.stack(kept["scores"]), np.stack(kept["decisions"])


@pytest.mark.parametrize(
    ("method", "threshold"), [("AutoLSMM", "micro_f1"), ("AutoLSMM", "recall=0.6"), ("ML-KNN", None), ("ML-KNN", 0.2)]
)
def test_a_fold_scores_and_decides_as_the_model_of_its_training_rows(tickets, method, threshold):
    config = f"datasets: [{{{ITEM}}}]\nmethods: [{method}]\n{TWO_FOLDS}threshold: {threshold or ''}\n"
    folder = run(config + "settings: {AutoLSMM: {random_state: 0}}")
    test, scores, decisions = predicted(folder)
    model = fit_model(tickets.take(np.setdiff1d(np.arange(len(tickets)), test)), method, threshold=threshold, folds=0)
    assert_allclose(scores, model.predict_proba(tickets.take(test)), atol=1e-6)
    assert_array_equal(decisions, model.predict(tickets.take(test)))
    blank = np.isin(test, [10, 20, 30, 40])
    assert blank.any() and decisions.any() and not decisions[blank].any()
    folds = open_table(folder, "folds")["fold"].to_numpy()
    assert_array_equal(folds[:6], folds[-6:])


def test_under_a_target_precision_an_unfamiliar_row_gets_no_tag_as_in_a_model():
    X = np.random.default_rng(0).normal(size=(340, 4))
    X[-1] = 40
    for name, rows in {"train": X[:300], "test": X[300:]}.items():
        np.savez(f"{name}.npz", X=rows, Y=rows[:, :2] > 0)
    config = "datasets: [{name: toy, path: train.npz, test: test.npz}]\nsplit: given\nmethods: [AutoLSMM]\n"
    _, scores, decisions = predicted(run(config + "threshold: precision=0.8\nsettings: {AutoLSMM: {random_state: 0}}"))
    assert_array_equal(decisions, fit_model(load_dataset("train.npz"), threshold="precision=0.8").predict(X[300:]))
    assert scores[-1].max() > scores[decisions].min() and not decisions[-1].any()


def test_blank_rows_can_be_left_to_the_classifier(tickets):
    config = f"datasets: [{{{ITEM}, tag_blank_rows: true}}]\nmethods: [BR-KNN]\nneighbors: 1\n{TWO_FOLDS}"
    test, _, decisions = predicted(run(config))
    assert decisions[np.isin(test, [10, 20, 30, 40])].any()


def test_thresholds_come_from_the_training_rows_alone(toy):
    X, Y = toy
    config = "datasets: [{name: toy, path: train.npz, test: test.npz}]\nsplit: given\nmethods: [BR-KNN]\n"
    _, scores, own = predicted(run(config))
    assert_array_equal(own, BRKNN().fit(X[:80], Y[:80]).predict(X[80:]))
    _, ruled_scores, ruled = predicted(run(config + "threshold: recall=0.8"))
    assert_array_equal(ruled_scores, scores)
    assert ruled[Y[80:] == 1].mean() >= 0.8 - 0.03 > own[Y[80:] == 1].mean()
    np.savez("test.npz", X=X[80:], Y=1 - Y[80:])
    assert_array_equal(predicted(run(config + "threshold: recall=0.8"))[2], ruled)


def test_a_refused_target_predicts_nothing_and_the_report_says_so(toy):
    config = "datasets: [{name: toy, path: toy.npz}]\nmethods: [BR-KNN-LSMM-CL]\nfolds: 2\nholdout: 0.2\n"
    config += "settings: {LSMM-CL: {lambda1: [1, 10], lambda2: 1, max_iter: 1}}\n"
    folder = run(config + "threshold: precision=1")
    assert not predicted(folder)[2].any()
    assert "BR-KNN-LSMM-CL could not promise precision=1 in 2 folds of toy" in " ".join(findings(read_study(folder)))
    with pytest.raises(InputError, match="Set `threshold` to"):
        planned(config + "threshold: best")


def test_rows_in_order_of_time_are_dealt_in_blocks_under_the_default_protocol():
    X = np.random.default_rng(0).normal(size=(520, 20)).cumsum(axis=0)
    table = pd.DataFrame(X).add_prefix("x").assign(day=np.arange(520), y=(X[:, 0] > np.median(X[:, 0])) * 1)
    table.to_csv("d.csv", index=False)
    (data,) = planned("datasets: [{name: d, path: d.csv, labels: y, time: day}]").data
    with pytest.warns(DataWarning) as caught:
        (folds,) = split_dataset(data.source, data.split, [])["folds"]
    assert any("blocks of time" in str(each.message) for each in caught)
    assert set(folds) == set(range(-1, 10))
    assert np.count_nonzero(np.diff(folds)) <= 12


def test_no_copy_of_a_test_row_is_trained_on_where_the_copies_chain_the_groups():
    X = np.random.default_rng(0).normal(size=(200, 4))
    X[10::10] = X[9:-1:10]
    table = pd.DataFrame(X).add_prefix("x").assign(y=(X[:, 0] > 0) * 1, who=np.arange(200) // 10)
    table.to_csv("d.csv", index=False)
    (data,) = planned(f"datasets: [{{name: d, path: d.csv, labels: y, group: who}}]\n{TWO_FOLDS}methods: [BR-KNN]").data
    train, test = fold_masks(split_dataset(data.source, data.split, []), "0")
    assert not set(table["who"][train]) & set(table["who"][test])
    assert not set(X[train, 0]) & set(X[test, 0])
    assert 80 < train.sum() < 100


def test_the_readers_options_reach_a_study_and_corrections_are_inputs_of_its_jobs():
    lines = [f"r{row},{row % 7}.5,{'Ja' if row % 2 else 'Nein'}" for row in range(12)]
    Path("d.csv").write_text("\n".join(["key,size,good", "Key,How large,Good?", *lines]))
    Path("fixes.csv").write_text("key,good\nr0,Ja\n")
    options = "id: key, labels: good, label_values: {Ja: yes, Nein: no}, skip_rows: 2, trust_quotes: true"
    config = f"datasets: [{{name: d, path: d.csv, {options}, corrections: fixes.csv}}]"
    (data,) = planned(config).data
    assert data.inputs == data.own_files == ["d.csv", "fixes.csv"]
    assert read_source(data.source)[0].Y[:, 0].tolist() == [1, 1, *[0, 1] * 5]
    with pytest.raises(InputError, match=r"no file .*none\.csv. Mend its `corrections`"):
        planned(config.replace("fixes", "none"))


def test_a_correction_cannot_make_a_training_row_of_a_test_row():
    for name, rows in {"train": range(12), "test": range(12, 16), "fixes": [3, 13]}.items():
        Path(f"{name}.csv").write_text("key,size,tags\n" + "".join(f"r{row},{row}.5,{'ab'[row % 2]}\n" for row in rows))
    item = "name: d, path: train.csv, test: test.csv, id: key, tags: tags, corrections: fixes.csv"
    with pytest.raises(InputError, match="`corrections` has the row 'r13' of `test`"):
        read_source(planned(f"datasets: [{{{item}}}]\nsplit: given").data[0].source)
