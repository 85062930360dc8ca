"""The commands with the real all-MiniLM-L6-v2."""

from functools import cache
from pathlib import Path

import pytest

from lsmm import load_model
from lsmm.preparation import encoders

pytestmark = pytest.mark.encoders
TICKETS = f"'{Path(__file__).parents[2] / 'examples/tickets.csv'}' --text message --tags topics --id ticket"
# The training rows have none of these words.
UNSEEN = {"overpriced costly expenses": "billing", "smashed fractured splintered": "damage", "": ""}


@pytest.fixture
def new(lsmm):
    Path("new.csv").write_text("ticket,message\n" + "".join(f"n{n},{text}\n" for n, text in enumerate(UNSEEN)))


def best_tags(lsmm):
    return [row["labels"] for row in lsmm("predict m.lsmm new.csv --top 1 --threshold 0.1").table]


@pytest.mark.parametrize("method", ["AutoLSMM", "BR-KNN-LSMM-SE", "SoftKNN-VoteLSMM"])
def test_any_method_tags_words_that_it_has_never_seen(lsmm, new, encoder, method):
    fit = lsmm(f"fit {TICKETS} --method {method} --folds 0 --encoder all-MiniLM-L6-v2 -o m.lsmm")
    assert fit.status == 0, fit.err
    assert best_tags(lsmm) == list(UNSEEN.values())
    assert load_model("m.lsmm").encoder.revision == encoder.revision


def test_without_the_encoder_those_words_say_nothing(lsmm, new):
    lsmm(f"fit {TICKETS} --method BR-KNN -o m.lsmm")
    assert best_tags(lsmm) == ["", "", ""]


def test_a_model_follows_its_encoder_to_another_folder_and_explains_by_it(lsmm, new, monkeypatch):
    encoders.fetch_encoder("all-MiniLM-L6-v2", "here")
    lsmm(f"fit {TICKETS} --encoder here -o m.lsmm")
    expected = lsmm("predict m.lsmm new.csv").table
    Path("here").rename("there")
    monkeypatch.setattr(encoders, "_load", cache(encoders._load.__wrapped__))  # as in a new process
    assert "is gone. Name its new place with --encoder." in lsmm("predict m.lsmm new.csv").err
    assert lsmm("predict m.lsmm new.csv --encoder there").table == expected
    assert "(meaning)" in lsmm("explain m.lsmm new.csv --encoder there --label billing").out
