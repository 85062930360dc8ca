"""Released model files give the same scores for good. Never write them again: a new format gets files of its own.

The AutoLSMM files of format 1 were fitted with the scaling in their name forced on them. `text` is from `lsmm fit`.
`auto-metric` of format 2 was made to keep its learned metric, and `names-partly-scored` of format 3 to score only some
of its rows, as a large fit does.
"""

import json
from pathlib import Path

import numpy as np
import pytest
from scipy import sparse

from lsmm import load_model, save_model

FOLDERS = sorted((Path(__file__).parents[1] / "data").glob("models-v*"))
CASES = [
    pytest.param(
        folder / f"{name}.lsmm",
        expected,
        id=f"{folder.name}-{name}",
        marks=[pytest.mark.encoders] * (name == "encoder"),
    )
    for folder in FOLDERS
    for name, expected in json.loads((folder / "expected.json").read_text()).items()
]

pytestmark = pytest.mark.filterwarnings("ignore:.*from scikit-learn", "ignore::lsmm.errors.DataWarning")


def rows_for(file, expected):
    if expected["rows"].endswith(".csv"):
        return file.parent / expected["rows"]
    return np.load(file.with_name("rows.npz"))[expected["rows"]]


def assert_predicts_as_released(model, rows, expected):
    score = model.predict_proba if hasattr(model, "predict_proba") else model.decision_function
    # An encoder's own vectors differ by about 1e-6 between processors.
    np.testing.assert_allclose(score(rows), expected["scores"], rtol=0, atol=1e-4 if "encoder" in expected else 1e-6)
    assert model.predict(rows).tolist() == expected["predictions"]


@pytest.mark.parametrize(("file", "expected"), CASES)
def test_a_released_model_predicts_as_it_did(file, expected):
    rows = rows_for(file, expected)
    assert_predicts_as_released(load_model(file), rows, expected)
    if expected["rows"] == "wide":
        assert_predicts_as_released(load_model(file), sparse.csr_array(rows), expected)


@pytest.mark.parametrize(("file", "expected"), CASES)
def test_it_does_so_after_saving_it_in_the_current_format(file, expected, tmp_path):
    save_model(load_model(file), tmp_path / "again.lsmm")
    assert_predicts_as_released(load_model(tmp_path / "again.lsmm"), rows_for(file, expected), expected)


@pytest.mark.parametrize(("file", "expected"), [case for case in CASES if "training" in case.values[1]])
def test_it_still_reads_its_own_training_file(file, expected):
    scores = load_model(file).predict_proba(file.parent / expected["training"])
    np.testing.assert_allclose(scores.sum(axis=0), expected["training_sums"], rtol=0, atol=1e-4)
