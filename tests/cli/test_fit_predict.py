import json
from pathlib import Path

import numpy as np
import openpyxl
import pandas as pd
import pytest
from scipy import sparse
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from lsmm import BRKNN, LSMM, MLKNN, AutoLSMM, load_dataset, load_model, save_model
from lsmm.errors import InputError
from lsmm.hubness import UnitCentering

LABELS = ["is_calm", "is_fast", "is_loud"]
FIT = "fit songs.csv --labels is_* --id id -o m.lsmm"


def scores_of(table, labels=LABELS):
    return np.array([[float(row[f"score_{label}"]) for label in labels] for row in table])


@pytest.mark.parametrize(
    ("options", "twin"),
    [
        ("", AutoLSMM(threshold="micro_f1")),
        ("--set threshold=macro_f1 --seed 2", AutoLSMM(threshold="macro_f1", random_state=2)),
        ("--method ml-knn", MLKNN()),
        ("--method BR-KNN --set n_neighbors=3 --set weights=uniform", BRKNN(3, weights="uniform")),
        ("--method BR-KNN --standardize --center", make_pipeline(StandardScaler(), UnitCentering("rms"), BRKNN())),
        (
            "--method BR-KNN-LSMM-CL --set lambda2=1e-1 --set n_clusters=5 --seed 7",
            BRKNN(metric=LSMM("cluster", lambda2=0.1, n_clusters=5, random_state=7)),
        ),
    ],
)
def test_predictions_are_those_of_the_library(lsmm, songs, options, twin):
    fitted = lsmm(f"{FIT} {options}")
    assert fitted.status == 0
    table = lsmm("predict m.lsmm new.csv").table  # its columns are in another order
    twin.fit(songs.X, songs.Y)
    assert list(table[0]) == ["id", "labels", *(f"score_{label}" for label in LABELS)]
    assert [row["id"] for row in table] == songs.new["id"].tolist()
    np.testing.assert_allclose(scores_of(table), twin.predict_proba(songs.X_new), atol=1e-6)
    assert [row["labels"] for row in table] == [";".join(np.array(LABELS)[y == 1]) for y in twin.predict(songs.X_new)]


@pytest.mark.parametrize("labels", ["-3", "is_calm,is_fast --labels is_loud", "is_"])
def test_ways_to_name_the_labels(lsmm, songs, labels):
    assert lsmm(f"fit --labels {labels} songs.csv --method BR-KNN -o m.lsmm").status == 0
    assert load_model("m.lsmm").label_names == LABELS


def test_a_missing_value_takes_the_training_mean_and_rows_without_ids_are_numbered(lsmm, songs):
    lsmm(f"{FIT} --method BR-KNN")
    Path("gap.csv").write_text("a,b,c,d\n,1,0,1\n9,0.5,1,0\n")
    result = lsmm("predict m.lsmm gap.csv")
    assert "1 missing value" in result.err
    assert [row["row"] for row in result.table] == ["1", "2"]
    expected = BRKNN().fit(songs.X, songs.Y).predict_proba([[songs.X[:, 0].mean(), 1, 0, 1]])
    np.testing.assert_allclose(scores_of(result.table)[:1], expected, atol=1e-6)


def test_every_kind_of_table_holds_the_same_and_text_stays_text(lsmm, songs):
    names = ["=SUM(1)", "é & <b>", "a;b"]
    songs.train.rename(columns=dict(zip(LABELS, names, strict=True))).to_csv("songs.csv", index=False)
    songs.new.assign(id=["=1+1", "007", *songs.new["id"][2:]]).to_csv("new.csv", index=False)
    lsmm("fit songs.csv --labels -3 --id id --method BR-KNN -o m.lsmm")
    printed = lsmm("predict m.lsmm new.csv")
    assert [row["id"] for row in printed.table[:2]] == ["'=1+1", "007"]
    expected = [np.array(names)[y == 1].tolist() for y in BRKNN().fit(songs.X, songs.Y).predict(songs.X_new)]
    assert [json.loads(row["labels"]) for row in printed.table] == expected
    for suffix in ("csv", "tsv", "xlsx"):
        assert lsmm(f"predict m.lsmm new.csv -o out/p.{suffix}")[:2] == (0, "")
    assert Path("out/p.csv").read_text(encoding="utf-8") == printed.out
    assert pd.read_csv("out/p.tsv", sep="\t").equals(pd.read_csv("out/p.csv"))
    sheet = openpyxl.load_workbook("out/p.xlsx").active
    assert [(cell.value, cell.data_type) for cell in sheet["A"][1:3]] == [("=1+1", "s"), ("007", "s")]
    assert np.array_equal(pd.read_excel("out/p.xlsx").iloc[:, 2:], scores_of(printed.table, names))


def test_wide_data_is_reduced_and_the_variance_is_reported(lsmm, songs):
    variances = np.linalg.eigvalsh(np.cov(songs.X.T))
    kept = variances[-2:].sum() / variances.sum()
    assert f"SVD reduces 4 features to 2, with {kept:.1%}" in lsmm(f"{FIT} --method BR-KNN --max-components 2").err


def test_a_feature_that_swamps_the_rest_is_standardized_with_one_notice(lsmm, songs):
    songs.train.assign(d=songs.train["d"] * 1000.5).to_csv("songs.csv", index=False)
    for line in (f"{FIT} --method BR-KNN", "evaluate songs.csv --labels -3 --id id --methods BR-KNN,ML-KNN"):
        assert lsmm(line).err.count("'d' would drown out the others. Set --no-standardize") == 1
        assert "note" not in lsmm(f"{line} --no-standardize").err


def test_the_command_line_s_model_in_python(lsmm, songs):
    lsmm(f"{FIT} --method BR-KNN")
    model, twin = load_model("m.lsmm"), BRKNN().fit(songs.X, songs.Y)
    songs.new.to_csv("whole.csv", index=False)
    for rows in ("new.csv", songs.X_new, songs.new.iloc[:, ::-1], load_dataset("whole.csv", labels=-3, id="id")):
        assert np.array_equal(model.predict_proba(rows), twin.predict_proba(songs.X_new))
        assert np.array_equal(model.predict(rows), twin.predict(songs.X_new))
    with pytest.raises(InputError, match="lacks columns that the model was trained on: 'a'"):
        model.predict(songs.new.drop(columns="a"))
    for rows in (songs.X_new[:, :3], songs.X_new[0], load_dataset("whole.csv", labels=-2, id="id")):
        with pytest.raises(InputError, match="the model's 4 features"):
            model.predict(rows)


def test_python_s_models_on_the_command_line(lsmm, songs):
    numbered = ["label1", "label2", "label3"]
    model = make_pipeline(StandardScaler(), BRKNN()).fit(songs.train[list("abcd")], songs.Y)
    save_model(model, "named.lsmm")
    result, expected = lsmm("predict named.lsmm new.csv"), model.predict_proba(songs.new[list("abcd")])
    np.testing.assert_allclose(scores_of(result.table, numbered), expected, atol=1e-6)
    assert result.err == ""
    assert len(lsmm("explain named.lsmm new.csv -o -").table) == 12 * 3 * 10

    save_model(model.fit(songs.X, songs.Y), "bare.lsmm")
    np.savez("new.npz", X=songs.X_new)
    np.testing.assert_allclose(scores_of(lsmm("predict bare.lsmm new.npz").table, numbered), expected, atol=1e-6)
    assert "fitted in Python on an array" in lsmm("predict bare.lsmm new.csv").err

    save_model(LSMM(max_iter=1).fit(songs.X, songs.Y), "metric.lsmm")
    assert "cannot predict" in lsmm("predict metric.lsmm new.csv").err


def test_a_real_mulan_file(lsmm, shared):
    (path,) = (shared / "formats").rglob("emotions.arff")
    assert lsmm(f"fit {path} --method ML-KNN --no-standardize -o m.lsmm").status == 0
    data = load_dataset(path)
    scores = scores_of(lsmm(f"predict m.lsmm {path}").table, data.label_names)
    np.testing.assert_allclose(scores, MLKNN().fit(data.X, data.Y).predict_proba(data.X), atol=1e-6)


def test_rows_are_predicted_in_blocks(lsmm, songs, monkeypatch):
    lsmm(f"{FIT} --method BR-KNN")
    at_once = lsmm("predict m.lsmm new.csv").table
    monkeypatch.setattr("lsmm.model.named_model.MOST_UNPACKED_ENTRIES", 20)
    assert lsmm("predict m.lsmm new.csv").table == at_once


def test_sparse_rich_text_reaches_the_methods_that_take_it(lsmm, monkeypatch):
    generator = np.random.default_rng(0)
    texts = [" ".join(f"w{word}" for word in generator.integers(900, size=30)) for _ in range(24)]
    pd.DataFrame({"text": texts, "tags": ["a", "b", "a;b"] * 8}).to_csv("a.csv", index=False)
    monkeypatch.setattr("lsmm.model.features.MOST_UNPACKED_ENTRIES", 1000)
    for method in ("AutoLSMM", "SoftKNN-VoteLSMM --folds 0"):
        assert "SVD" not in lsmm(f"fit a.csv --text text --tags tags -o m.lsmm --method {method}").err
        model = load_model("m.lsmm")
        assert model.classifier.n_features_in_ > len(model.feature_names)
        assert sparse.issparse(model.preparation.transform(load_dataset("a.csv", text="text", tags="tags")))
    reduced = lsmm("evaluate a.csv --text text --tags tags --folds 2 --methods BR-KNN,Kernel-ridge,AutoLSMM").err
    assert reduced.endswith("of the variance, for BR-KNN, Kernel-ridge\n")


def test_every_row_with_data_gets_a_line(lsmm):
    Path("a.csv").write_text("id,text,tags\nA,red apple pie,food\nB,fast red car,cars\nC,apple tart,food\n")
    Path("new.csv").write_text("id,text\nN1,apple\nN2,\n,fast car\nN4,unheard words\nN5,!!\nTotal,total recall\n")
    lsmm("fit a.csv --text text --tags tags --id id --method BR-KNN --set n_neighbors=1 -o m.lsmm")
    assert [row["id"] for row in lsmm("predict m.lsmm new.csv").table] == ["N1", "N2", "", "N4", "N5", "Total"]
    Path("new.csv").write_text("text\napple\nNote: fast car\nTotal\n* see the car above\n")
    assert [row["row"] for row in lsmm("predict m.lsmm new.csv").table] == ["1", "2", "3", "4"]
