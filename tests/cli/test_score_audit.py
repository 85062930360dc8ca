import re
from pathlib import Path

import pandas as pd
import pytest
from sklearn.metrics import f1_score, precision_recall_fscore_support, roc_auc_score

from lsmm import load_model
from lsmm._support.files import ROOT

LABELS = ["is_calm", "is_fast", "is_loud"]
TICKETS = "--tags topics --text message --id ticket"


@pytest.fixture
def tickets():
    return pd.read_csv(ROOT / "examples/tickets.csv")


def test_the_figures_are_scikit_learn_s(lsmm, songs):
    lsmm("fit songs.csv --labels -3 --id id --method BR-KNN -o m.lsmm")
    songs.new.iloc[:, ::-1].to_csv("checked.csv", index=False)
    result = lsmm("score m.lsmm checked.csv --threshold 0.3 -o figures.csv")
    figures = pd.read_csv("figures.csv").fillna({"label": ""}).set_index(["label", "metric"])["value"]
    Y, scores = songs.new[LABELS].to_numpy(), load_model("m.lsmm").predict_proba(songs.X_new)
    expected = [*precision_recall_fscore_support(Y, scores > 0.3), roc_auc_score(Y, scores, average=None)]
    for metric, values in zip(["precision", "recall", "f1", "rows", "auc"], expected, strict=True):
        assert [figures[label, metric] for label in LABELS] == pytest.approx(values)
    micro_f1 = f1_score(Y, scores > 0.3, average="micro")
    assert figures["", "micro_f1"] == pytest.approx(micro_f1)
    assert result.out.startswith("BR-KNN on 12 rows, with --threshold 0.3. It was trained on none of them.\n")
    assert re.search(rf"Micro-F1 +{micro_f1:.3f}\n", result.out)


def test_unseen_labels_are_named_and_the_page_keeps_text_as_text(lsmm, tickets):
    tickets["topics"] = tickets["topics"].str.replace("damage", "<b>$x_$")
    tickets[:90].to_csv("train.csv", index=False)
    checked = tickets[90:].copy()
    checked.to_csv("plain.csv", index=False)
    checked.loc[[91, 92], "topics"] += ";<i>legal"
    checked.to_csv("checked.csv", index=False)
    lsmm(f"fit train.csv {TICKETS} --method BR-KNN -o m.lsmm")
    result = lsmm("score m.lsmm checked.csv --html page.html")
    assert "never seen '<i>legal'" in result.err
    assert "too optimistic" not in result.err
    assert "too optimistic" in lsmm("score m.lsmm train.csv").err
    assert result.out.startswith(lsmm("score m.lsmm plain.csv").out)
    assert re.search(r"<i>legal +2\n", result.out)
    page = Path("page.html").read_text(encoding="utf-8")
    assert page.count("data:image/png") == 2
    assert "&lt;i&gt;legal" in page
    assert "<b>$" not in page


def test_scores_that_are_no_probabilities_get_no_reliability_plot(lsmm, songs):
    lsmm("fit songs.csv --labels -3 --id id --method WRAP -o m.lsmm")
    songs.new[:1].assign(is_calm=1).to_csv("one.csv", index=False)
    assert lsmm("score m.lsmm one.csv --html page.html").status == 0
    assert "no reliability plot" in Path("page.html").read_text(encoding="utf-8")


@pytest.mark.parametrize("method", ["AutoLSMM", "BR-KNN-LSMM-SE", "WRAP"])
def test_the_audit_finds_a_wrong_tag_and_a_missing_one(lsmm, tickets, method):
    assert tickets["topics"][:3].tolist() == ["billing", "damage", "delivery"]
    tickets.loc[:2, "topics"] = ["billing;biling", "damage;account", ""]
    tickets.to_csv("tickets.csv", index=False)
    result = lsmm(f"audit tickets.csv {TICKETS} --empty-labels absent --method {method} --top 9 -o -")
    assert "Only one row has 'biling'" in result.err
    table = result.table
    found = {row["ticket"]: row for row in table}
    assert [row["rank"] for row in table] == list("123456789")
    assert [found["T-002"][column] for column in ("problem", "label", "tags")] == ["wrong", "account", "account;damage"]
    assert [found["T-003"][column] for column in ("problem", "label")] == ["missing", "delivery"]
    nearest = tickets.set_index("ticket").loc[found["T-002"]["nearest"]]
    assert "account" not in nearest["topics"] == found["T-002"]["nearest_tags"]
