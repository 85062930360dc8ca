"""Small files that the commands once misjudged, with the right values."""

import re
import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy import sparse

from lsmm import load_dataset, load_model
from lsmm.errors import InputError
from lsmm.model.recipe import Recipe
from lsmm.registry import ENTRIES
from lsmm.storage.model_file import check_savable

JOBS = "label_columns.csv --labels garden,plumbing,wiring --text text --id id"
PARTLY = "partly_known.csv --labels billing,login,shipping --text text --id id --empty-labels unknown"


@pytest.fixture(autouse=True)
def inputs(tmp_path):
    shutil.copytree(Path(__file__).parents[1] / "datasets" / "inputs", tmp_path, dirs_exist_ok=True)


def test_texts_without_a_known_word_get_no_tag(lsmm):
    lsmm(f"fit {JOBS} -o jobs.lsmm")
    shares = pd.read_csv("label_columns.csv")[["garden", "plumbing", "wiring"]].mean()
    for option in ("", "--threshold precision=0.5"):
        table = lsmm(f"predict jobs.lsmm unknown_words.csv {option}").table
        assert [row["labels"].partition(";")[0] for row in table] == ["", "", "plumbing"]
        assert [float(table[1][f"score_{label}"]) for label in shares.index] == pytest.approx(shares.tolist())
    assert "is its frequency" in lsmm("explain jobs.lsmm unknown_words.csv --row n2").out
    assert [row["rank"] for row in lsmm("explain jobs.lsmm unknown_words.csv --row n2 -o -").table] == [""] * 3
    with pytest.raises(InputError, match="put it in a list"):
        load_model("jobs.lsmm").predict("the kitchen tap drips. " * 30)


def test_folds_can_follow_groups_and_be_stratified(lsmm):
    result = lsmm("evaluate grouped.csv --tags topics --text text --id id --group customer --stratify --methods BR-KNN")
    assert result.out.startswith("24 rows, 5 folds by group and stratified")


def test_every_command_takes_partly_known_labels(lsmm):
    data = load_dataset(
        "partly_known.csv", labels="billing,login,shipping", text="text", id="id", empty_labels="unknown"
    )
    assert re.search("Unknown labels +18 of 72 cells", lsmm(f"describe {PARTLY}").out)
    assert {row["method"] for row in lsmm(f"evaluate {PARTLY} --folds 2 -o -").table} == {"AutoLSMM"}
    assert "ML-KNN needs every label" in lsmm(f"evaluate {PARTLY} --methods AutoLSMM,ML-KNN").err
    held_out = lsmm(f"fit {PARTLY} -o m.lsmm --held-out -").table
    assert sum(len(row["tags"].split(";")) for row in held_out if row["tags"]) == 22
    scored = lsmm("score m.lsmm partly_known.csv --html page.html -o -").table
    assert sum(float(row["value"]) for row in scored if row["metric"] == "rows") == 22
    assert "Traceback" not in lsmm("explain m.lsmm partly_known.csv --top 2").err
    rows = dict(zip(data.ids, data.Y, strict=True))
    findings = lsmm(f"audit {PARTLY} -o -").table
    assert {rows[each["id"]][data.label_names.index(each["label"])] for each in findings} <= {0, 1}


@pytest.mark.parametrize("name", ["rows.npy", "rows.npz"])
def test_features_and_labels_in_files_of_their_own(lsmm, songs, name):
    songs.train.iloc[:, -3:].to_csv("labels.csv", index=False)
    np.save("rows.npy", songs.X)
    sparse.save_npz("rows.npz", sparse.csr_array(songs.X))
    fitted = lsmm(f"fit {name} --label-file labels.csv --labels is_* --method BR-KNN --set n_neighbors=1 -o m.lsmm")
    assert fitted.status == 0, fitted.err
    assert [float(row["score_is_calm"]) for row in lsmm(f"predict m.lsmm {name}").table] == songs.Y[:, 0].tolist()


def test_the_help_of_fit_offers_just_the_methods_that_can_be_saved(lsmm):
    offered = {command: re.findall(r"[\w-]+", lsmm(f"{command} --help").out) for command in ("fit", "evaluate")}
    for entry in (each for each in ENTRIES.values() if each.estimator):
        assert entry.name in offered["evaluate"]
        classifier = Recipe(next(iter(entry.methods()))).classifier()
        if entry.name in offered["fit"]:
            check_savable(classifier)
        else:
            with pytest.raises(InputError):
                check_savable(classifier)


def test_short_texts_that_differ_in_a_number_are_copies(lsmm):
    line = "evaluate tags_twice.csv --tags topics --text text --id id --methods BR-KNN --metrics average_precision"
    assert "concerns 15 copied rows" in lsmm(line).err
