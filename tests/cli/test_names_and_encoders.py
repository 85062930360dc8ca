"""The labels' names and a sentence encoder, through every command."""

import shutil

import numpy as np
import pandas as pd
import pytest

from lsmm import load_model
from lsmm._support.files import ROOT
from lsmm.preparation.encoders import Encoder

TOPICS = ["garden", "plumbing", "wiring", "roofing", "painting", "heating", "flooring", "glazing"]
TICKETS = "tickets.csv --tags topics --text message --id ticket"


@pytest.mark.parametrize("option", ["", "--center", "--folds 3"])
def test_a_label_with_a_name_but_no_example_is_predicted_and_explained(lsmm, option):
    generator = np.random.default_rng(0)
    topics, filler = generator.choice(TOPICS, 48), generator.choice(["please", "soon", "help", "old", "new"], (48, 2))
    texts = [f"{filler[row, 0]} {topic} {filler[row, 1]} job{row}" for row, topic in enumerate(topics)]
    labels = {name: topics == name for name in [*TOPICS, "carpentry"]}
    pd.DataFrame({"text": texts, **labels}).to_csv("jobs.csv", index=False)
    pd.DataFrame({"text": ["carpentry", "please help carpentry"]}).to_csv("new.csv", index=False)
    fitted = lsmm(f"fit jobs.csv --labels -9 --text text -o m.lsmm {option}")
    assert (fitted.status, "cannot learn" in fitted.err) == (0, False)
    assert [row["labels"] for row in lsmm("predict m.lsmm new.csv").table] == ["carpentry"] * 2
    assert float(lsmm("explain m.lsmm new.csv --label carpentry -o -").table[0]["name_weight"]) > 1
    assert "The label's name: +" in lsmm("explain m.lsmm new.csv --label carpentry").out


def test_texts_are_embedded_once_and_the_model_finds_its_encoder_again(lsmm, encoder, monkeypatch):
    shutil.copytree(ROOT / "examples", ".", dirs_exist_ok=True)
    sizes, embed = [], Encoder.embed
    monkeypatch.setattr(Encoder, "embed", lambda self, data: sizes.append(len(data)) or embed(self, data))
    for line in ("evaluate --methods ML-KNN,AutoLSMM", "audit", "fit -o knn.lsmm --method BR-KNN", "fit -o m.lsmm"):
        result = lsmm(f"{line} {TICKETS} --encoder {encoder.name} --folds 2")
        assert result.status == 0, result.err
    assert sizes == [120] * 4
    for name in ("m.lsmm", "knn.lsmm"):
        model = load_model(name)
        assert model.encoder.revision == encoder.revision
        scores = model.predict_proba(["shipment overdue", ""])
        assert model.label_names[scores[0].argmax()] == "delivery"
        assert scores[1].tolist() == model.frequencies.tolist()
    assert lsmm(f"score m.lsmm checked_tickets.csv --encoder {encoder.name}").status == 0
    assert "(meaning)" in lsmm("explain m.lsmm new_tickets.csv").out
