"""From a DataFrame to a saved model, and back to predictions."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from lsmm import fit_model, load_dataset, load_model, save_model
from lsmm._support.files import ROOT
from lsmm._support.stored import restore, state_of
from lsmm.cli import main
from lsmm.errors import DataWarning, InputError

EXAMPLES = ROOT / "examples"


@pytest.fixture(scope="module")
def data():
    return load_dataset(pd.read_csv(EXAMPLES / "tickets.csv"), text="message", tags="topics", id="ticket")


@pytest.fixture(scope="module")
def model(data):
    return fit_model(data, "br-knn", settings={"n_neighbors": 5}, threshold="micro_f1")


def test_a_frame_gives_the_model_of_the_command_line(data, tmp_path):
    save_model(fit_model(data, threshold="macro_f1"), tmp_path / "python.lsmm")
    flags = ["--text", "message", "--tags", "topics", "--id", "ticket", "--threshold", "macro_f1"]
    assert main(["fit", str(EXAMPLES / "tickets.csv"), *flags, "-o", str(tmp_path / "cli.lsmm")]) == 0
    python, cli = (load_model(tmp_path / name) for name in ("python.lsmm", "cli.lsmm"))
    new = pd.read_csv(EXAMPLES / "new_tickets.csv")
    expected = cli.predict_proba(EXAMPLES / "new_tickets.csv")
    for rows in (new, new["message"], new["message"].tolist(), new["message"].to_numpy(str), tuple(new["message"])):
        assert np.array_equal(python.predict_proba(rows), expected)
    assert np.array_equal(python.rule.thresholds, cli.rule.thresholds)
    assert python.held_out_scores(all_rows=True).rows.tolist() == list(range(120))


def test_every_string_gets_a_row(model):
    with pytest.warns(DataWarning, match="no word that training had"):
        assert model.predict(["", "Total", "my parcel is late", None]).shape == (4, 4)


def test_a_large_set_is_cross_validated_in_part_unless_all_rows_are_asked_for(data, monkeypatch):
    monkeypatch.setattr("lsmm.evaluation.held_out.ENOUGH_ROWS", 40)
    part, whole = fit_model(data, "BR-KNN").held_out_scores(), fit_model(data, "BR-KNN", folds=5).held_out_scores()
    assert (len(part.rows), len(whole.rows)) == (48, 120)
    assert np.array_equal(part.scores, whole.scores[part.rows])


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda data, model: fit_model(pd.DataFrame()), "Pass load_dataset"),
        (lambda data, model: fit_model(data, model.classifier), "Give a method's name"),
        (lambda data, model: fit_model(data, settings={"treshold": 1}), "Did you mean 'threshold'"),
        (lambda data, model: fit_model(data, folds=1), "at least 2"),
        (lambda data, model: model.predict(["late"], top=0), "at least 1"),
        (lambda data, model: model.predict([]), "no texts"),
    ],
)
def test_mistakes(data, model, call, message):
    with pytest.raises(InputError, match=message):
        call(data, model)


@pytest.mark.parametrize(
    "edit",
    [
        lambda model: {"label_names": model.label_names[1:]},
        lambda model: {"training": replace(model.training, ids=model.training.ids[1:])},
        lambda model: {"training": replace(model.training, excerpts=[1] * 120)},
        lambda model: {"training": replace(model.training, numbers=model.training.numbers[1:])},
        lambda model: {"preparation": model.classifier},
        lambda model: {"layout": model.layout | {"columns": [{"name": "a", "kind": "numeric"}]}},
        lambda model: {"rule": replace(model.rule, thresholds=model.rule.thresholds * np.nan)},
        lambda model: {"rule": replace(model.rule, threshold=None)},
        lambda model: {"rule": replace(model.rule, label_thresholds={"no such label": "0.5"})},
        lambda model: {"record": replace(model.record, rows=model.record.rows + 1)},
    ],
)
def test_parts_that_do_not_fit_each_other_are_refused(model, edit):
    restore(type(model), state_of(model))
    with pytest.raises(ValueError):
        restore(type(model), state_of(replace(model, **edit(model))))
