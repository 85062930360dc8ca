import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from lsmm import load_model
from lsmm._support.files import ROOT
from lsmm.model import explanations

FIT = "fit songs.csv --labels -3 --id id -o m.lsmm"


def explained(lsmm, options=""):
    assert lsmm(f"explain m.lsmm new.csv -o why.csv {options}")[:2] == (0, "")
    return pd.read_csv("why.csv", dtype={"id": str, "training_id": str})


def test_the_rows_are_the_nearest_under_each_label_s_metric(lsmm, songs, monkeypatch):
    monkeypatch.setattr(explanations, "_NEIGHBORS_PER_BLOCK", 150)  # five rows a block
    lsmm(f"{FIT} --method BR-KNN-LSMM-SE")
    model, why = load_model("m.lsmm"), explained(lsmm)
    metric, scores = model.classifier.metric_, model.predict_proba(songs.X_new)
    assert len(why) == 12 * 3 * 10
    for (name, label_name), found in why.groupby(["id", "label"]):
        query, label = songs.new["id"].tolist().index(name), model.label_names.index(label_name)
        maps = metric.global_map_ + metric.local_maps_[label, songs.Y[:, label]]
        distances = np.linalg.norm(np.einsum("nd,ndr->nr", songs.X - songs.X_new[query], maps), axis=1)
        nearest = distances.argsort()[:10]
        assert found["training_id"].tolist() == songs.train["id"][nearest].tolist()
        assert found["training_row"].tolist() == (nearest + 1).tolist()
        assert found["has_label"].tolist() == songs.Y[nearest, label].tolist()
        np.testing.assert_allclose(found["distance"], distances[nearest], rtol=1e-5)
        np.testing.assert_allclose(found["score"], scores[query, label], atol=1e-6)
        assert found["weight"] @ found["has_label"] == pytest.approx(scores[query, label], abs=1e-5)


def test_ml_knn_s_score_follows_from_the_rows_shown(lsmm, songs):
    lsmm(f"{FIT} --method ML-KNN --center")
    model = load_model("m.lsmm")
    for (_, label), found in explained(lsmm).groupby(["id", "label"]):
        posterior = model.classifier[-1].posteriors_[model.label_names.index(label), found["has_label"].sum()]
        np.testing.assert_allclose(found["score"], posterior, atol=1e-6)


def test_choosing_rows_and_labels(lsmm, songs):
    lsmm(f"{FIT} --method BR-KNN")
    everything, chosen = explained(lsmm), explained(lsmm, "--row 040,035 --label IS_LOUD --top 2")
    expected = everything.query("id in ['040', '035'] and label == 'is_loud' and rank <= 2")
    assert chosen.equals(expected.reset_index(drop=True))
    text = lsmm("explain m.lsmm new.csv --row 040 --label is_loud --top 2").out.splitlines()
    assert text[:2] == ["id 040", f"  is_loud: {['no', 'yes'][chosen['predicted'][0]]}, score {chosen['score'][0]:.3f}"]
    assert [line.split()[0] for line in text[3:5]] == chosen["training_id"][:2].tolist()
    # The identifiers are numbers, so 2 is not taken for the second row.
    assert "--row '2' is not in the file" in lsmm("explain m.lsmm new.csv --row 2").err


def test_row_numbers_are_those_of_the_file_when_untagged_rows_were_left_out(lsmm):
    Path("a.csv").write_text("text,tags\nnothing yet,\nred apple pie,food\nfast red car,cars\n")
    Path("new.csv").write_text("text\napple\nfast car\n")
    lsmm("fit a.csv --text text --tags tags --empty-labels untagged --method BR-KNN --set n_neighbors=1 -o m.lsmm")
    (found,) = lsmm("explain m.lsmm new.csv --row 2 --label cars -o -").table
    assert (found["row"], found["training_row"], found["text"]) == ("2", "3", "fast red car")


def test_a_linear_method_predicts_but_has_no_rows_to_show(lsmm, songs):
    assert "WRAP (reconstructed)" in lsmm(f"{FIT} --method WRAP").err
    assert len(lsmm("predict m.lsmm new.csv").table) == 12
    result = lsmm("explain m.lsmm new.csv -o -")
    assert (result.status, result.out) == (2, "")
    assert "WRAP does not predict from training rows" in result.err


def test_the_default_method_shows_the_rows_that_push_each_label_up_and_down(lsmm, songs):
    lsmm(FIT)
    why = explained(lsmm, "--top 4 --row 040")
    (influence,) = load_model("m.lsmm").classifier.explain_labels(songs.X_new[[1]])
    for label, name in enumerate(["is_calm", "is_fast", "is_loud"]):
        found, ranked = why[why["label"] == name], np.argsort(-influence.rows[label])
        expected = [*ranked[:2], *ranked[-2:]]
        assert (found["training_row"] - 1).tolist() == expected
        assert found["has_label"].tolist() == [1, 1, 0, 0]
        np.testing.assert_allclose(found["weight"], influence.rows[label, expected], rtol=1e-5)
        features = json.loads(found["features"].iloc[0])
        assert [features[column] for column in "abcd"] == pytest.approx(influence.features[label], rel=1e-5)
    assert why.groupby("label")["training_row"].agg(frozenset).nunique() == 3


def test_the_words_that_count_are_those_of_the_label(lsmm):
    lsmm(f"fit {ROOT}/examples/tickets.csv --tags topics --text message --id ticket -o m.lsmm")
    table = lsmm(f"explain m.lsmm {ROOT}/examples/new_tickets.csv --row N-4 --top 1 -o -").table
    strongest = {row["label"]: next(iter(json.loads(row["features"]))) for row in table}
    assert strongest["damage"] in ("cracked", "broken")
    assert strongest["billing"] in ("refund", "payment", "card")


def test_explain_decides_by_the_model_s_rule(lsmm, songs):
    lsmm(f"{FIT} --method BR-KNN --threshold 0.15")
    why = explained(lsmm)
    assert why["predicted"].tolist() == (why["score"] > 0.15).tolist() != (why["score"] >= 0.5).tolist()
