"""Rules, limits and held-out scores, on the command line and in Python."""

import re
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from sklearn.frozen import FrozenEstimator
from sklearn.metrics import precision_score, recall_score

from lsmm import BRKNN, LSMM, AutoLSMM, load_model, save_model
from lsmm.evaluation.splits import assign_folds

LABELS = ["is_calm", "is_fast", "is_loud"]
FIT = "fit songs.csv --labels is_* --id id -o m.lsmm"
DATA = Path(__file__).parents[1] / "data"


def decided(table, column="labels"):
    return np.array([[label in row[column].split(";") for label in LABELS] for row in table])


def scores_of(table):
    return np.array([[float(row[f"score_{label}"]) for label in LABELS] for row in table])


@pytest.mark.parametrize("rule", ["hamming_loss", "macro_f1", "micro_f1", "0.2", "precision=0.7", "recall=0.9"])
def test_a_rule_decides_alike_everywhere(lsmm, songs, rule):
    expected = AutoLSMM(threshold=rule).fit(songs.X, songs.Y).predict(songs.X_new)
    lsmm(f"{FIT} --threshold {rule}")
    assert np.array_equal(decided(lsmm("predict m.lsmm new.csv").table), expected)
    assert np.array_equal(load_model("m.lsmm").predict(songs.new), expected)
    lsmm(f"{FIT} --threshold 0.99")
    assert np.array_equal(decided(lsmm(f"predict m.lsmm new.csv --threshold {rule}").table), expected)
    assert np.array_equal(load_model("m.lsmm").predict(songs.new, threshold=rule), expected)


@pytest.mark.parametrize("method", ["AutoLSMM", "ML-KNN", "BR-KNN-LM --folds 5", "WRAP --folds 5"])
def test_a_promise_holds_on_new_rows(lsmm, method):
    generator = np.random.default_rng(0)
    frame = pd.DataFrame(generator.normal(size=(3600, 4)), columns=list("abcd"))
    frame[LABELS] = Y = (frame.to_numpy()[:, :3] + generator.normal(0, 0.6, (3600, 3)) > 0.7).astype(int)
    frame[:600].to_csv("songs.csv", index=False)
    assert lsmm(f"fit songs.csv --labels is_* -o m.lsmm --method {method}").status == 0
    model = load_model("m.lsmm")
    for rule, measure in (("precision", precision_score), ("recall", recall_score)):
        predictions = model.predict(frame[600:], threshold=f"{rule}=0.8")
        assert 0.77 <= measure(Y[600:], predictions, average="micro") <= 0.9


def test_the_closing_table_tells_how_the_held_out_scores_fare(lsmm, songs):
    shown = lsmm(f"{FIT} --method BR-KNN --threshold 0.35 --held-out held.csv").out
    held, folds = pd.read_csv("held.csv", dtype=str, keep_default_na=False).to_dict("records"), assign_folds(songs.Y, 5)
    assert [row["id"] for row in held] == songs.train["id"].tolist()
    assert np.array_equal(decided(held, "tags"), songs.Y)
    for test in (folds == fold for fold in range(5)):
        expected = BRKNN().fit(songs.X[~test], songs.Y[~test]).predict_proba(songs.X[test])
        np.testing.assert_allclose(scores_of(held)[test], expected, atol=1e-6)
    decisions, cells = scores_of(held) > 0.35, shown.splitlines()[-1].split()
    measured = [f"{measure(songs.Y, decisions, average='micro'):.3f}" for measure in (precision_score, recall_score)]
    assert [cells[0], cells[1], cells[3], cells[9]] == ["0.35", *measured, f"{np.mean(~decisions.any(axis=1)):.1%}"]
    assert cells[-1] == "saved"


@pytest.mark.parametrize("option", ["--group id", "--ignore id"])
def test_neither_groups_nor_copies_flatter_the_closing_table(lsmm, songs, option):
    noise = np.random.default_rng(1).integers(2, size=(60, 3))
    pd.concat([songs.train.assign(**dict(zip(LABELS, noise.T, strict=True)))] * 3).to_csv("songs.csv", index=False)
    result = lsmm(f"fit songs.csv --labels is_* {option} -o m.lsmm")
    assert re.search(r"precision=0.8 +out of reach", result.out)
    assert ("concerns 120 copied rows" in result.err) == ("ignore" in option)


def test_a_promise_out_of_reach_is_reported_and_the_fit_is_kept(lsmm, songs):
    result = lsmm(f"{FIT} --method BR-KNN --threshold precision=1")
    assert result.status == 2
    assert re.search(r"out of reach: .* Set --threshold to precision=0\.\d+ or less.* saved without", result.err)
    assert load_model("m.lsmm").threshold is None


@pytest.mark.parametrize(
    "flag", ["--threshold precision=1", "--set threshold=precision=1", "--label-threshold is_calm=precision=1"]
)
def test_a_promise_out_of_reach_leaves_an_existing_model_alone(lsmm, songs, flag):
    lsmm(FIT)
    before = Path("m.lsmm").read_bytes()
    result = lsmm(f"{FIT} {flag}")
    assert (result.status, Path("m.lsmm").read_bytes()) == (2, before)
    assert re.search("out of reach.* was left as it was", result.err)


def test_another_rule_rescues_a_classifier_whose_own_is_out_of_reach(lsmm, songs):
    save_model(AutoLSMM(threshold="precision=1").fit(songs.train[list("abcd")], songs.Y), "m.lsmm")
    assert "out of reach" in lsmm("predict m.lsmm new.csv").err
    assert len(lsmm("predict m.lsmm new.csv --threshold 0.4").table) == 12


def test_top_alone_gives_the_best_labels_where_nobody_chose_a_rule(lsmm, songs):
    lsmm(FIT)
    table = lsmm("predict m.lsmm new.csv --top 2").table
    assert np.array_equal(decided(table), np.argsort(np.argsort(-scores_of(table))) < 2)


def test_top_at_least_one_and_best(lsmm, songs):
    lsmm(f"{FIT} --threshold 0.5")
    scores = scores_of(lsmm("predict m.lsmm new.csv").table)
    ranks = np.argsort(np.argsort(-scores))
    for flags, options, expected in [
        ("--top 1", {"top": 1}, (ranks < 1) & (scores > 0.5)),
        ("--top 1 --threshold 0.5", {"top": 1, "threshold": 0.5}, (ranks < 1) & (scores > 0.5)),
        ("--at-least-one", {"at_least_one": True}, (ranks < 1) | (scores > 0.5)),
    ]:
        assert np.array_equal(decided(lsmm(f"predict m.lsmm new.csv {flags}").table), expected)
        assert np.array_equal(load_model("m.lsmm").predict("new.csv", **options), expected)
        assert not np.array_equal(expected, scores > 0.5)
    table = lsmm("predict m.lsmm new.csv --best 2").table
    assert list(table[0]) == ["id", "labels", "label_1", "score_1", "label_2", "score_2"]
    assert [row["label_2"] for row in table] == [LABELS[label] for label in np.argsort(-scores)[:, 1]]
    assert [float(row["score_1"]) for row in table] == scores.max(axis=1).tolist()


def test_a_model_without_held_out_scores_refits_or_names_the_way_out(lsmm, songs):
    assert "fit with --folds 5" in lsmm(f"{FIT} --method WRAP").out
    assert "Fit it again with --folds 5" in lsmm("predict m.lsmm new.csv --threshold micro_f1").err
    assert lsmm("predict m.lsmm new.csv --threshold 0").table == lsmm("predict m.lsmm new.csv").table

    result = lsmm(f"predict {DATA}/model-v1.lsmm {DATA}/model-v1-rows.csv --threshold micro_f1")
    assert (len(result.table), "is cross-validated now" in result.err) == (4, True)

    frozen = BRKNN(metric=FrozenEstimator(LSMM(max_iter=1).fit(songs.X, songs.Y)))
    save_model(frozen.fit(songs.train[list("abcd")], songs.Y), "m.lsmm")
    assert "frozen metric" in lsmm("predict m.lsmm new.csv --threshold micro_f1").err
