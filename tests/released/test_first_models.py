"""Files of format version 1 must load for ever. Never write them again: add files for a new version beside them."""

import json
from pathlib import Path

import numpy as np
import pytest

from lsmm import load_model
from lsmm.cli import main
from lsmm.errors import DataWarning

DATA = Path(__file__).parents[1] / "data"
EXPECTED = json.loads((DATA / "model-v1-expected.json").read_text())


def test_a_model_from_the_command_line():
    """Text, a category and a number with gaps; standardised, reduced and centred; ML-KNN on LSMM-CL."""
    model = load_model(DATA / "model-v1.lsmm")
    assert model.label_names == ["account", "billing", "damage", "delivery"]
    with pytest.warns(DataWarning, match="missing value"):
        scores = model.predict_proba(DATA / "model-v1-rows.csv")
    np.testing.assert_allclose(scores, EXPECTED["model-v1.lsmm"]["scores"], atol=1e-7)


def test_it_still_names_its_training_rows(capsys):
    assert main(["explain", str(DATA / "model-v1.lsmm"), str(DATA / "model-v1-rows.csv")]) == 0
    assert capsys.readouterr().out.count("    T-0") == 4 * 4 * 5


@pytest.mark.parametrize(("file", "tolerance"), [("model-v1-python.lsmm", 1e-7), ("model-v1-auto.lsmm", 1e-4)])
def test_a_model_from_python(file, tolerance):
    """BR-KNN on LSMM-SE, fitted on sparse rows; and AutoLSMM, whose float32 products vary with the processor."""
    scores = load_model(DATA / file).predict_proba(EXPECTED[file]["rows"])
    np.testing.assert_allclose(scores, EXPECTED[file]["scores"], atol=tolerance)
