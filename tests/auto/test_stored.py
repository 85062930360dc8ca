"""What a saved AutoLSMM holds, and what is refused."""

from dataclasses import fields, replace
from pathlib import Path

import numpy as np
import pytest

from lsmm import load_model, save_model
from lsmm._support.stored import restore, state_of
from lsmm.errors import InputError

RELEASED = Path(__file__).parents[1] / "data/models-v1"


@pytest.fixture
def model():
    return load_model(RELEASED / "auto-rank.lsmm")


def changed(model, path, change):
    """Replace the part of the model at a path of attributes."""
    first, *rest = path.split(".")

    def inside(record, names):
        if not names:
            return change(record)
        if isinstance(record, list):
            return [inside(each, names) for each in record]
        return replace(record, **{names[0]: inside(getattr(record, names[0]), names[1:])})

    setattr(model, first, inside(getattr(model, first), rest))
    return model


def test_a_model_of_format_1_keeps_its_thresholds_and_refuses_a_new_rule(model):
    queries = np.load(RELEASED / "rows.npz")["narrow"]
    expected = model.predict_proba(queries) > model._thresholds_["macro_f1"]
    np.testing.assert_array_equal(model.set_params(threshold="macro_f1").predict(queries), expected)
    with pytest.raises(InputError, match="Fit it again"):
        model.set_params(threshold="micro_f1").predict(queries)


def test_prediction_reads_its_constants_from_the_file(tmp_path):
    queries, model = np.load(RELEASED / "rows.npz")["narrow"], load_model(RELEASED / "auto-rank.lsmm")
    paths = [f"_calibration_.stretches.{each.name}" for each in fields(model._calibration_.stretches)]
    paths += [f"_voters_.vote_rule.{name}" for name in ("n_votes", "reach")]
    for path in [*paths, "_calibration_.related_scale", "_voters_.regressions.metric.share"]:
        edited = changed(load_model(RELEASED / "auto-rank.lsmm"), path, lambda value: type(value)(value / 9))
        save_model(edited, tmp_path / "edited.lsmm")
        scores = load_model(tmp_path / "edited.lsmm").predict_proba(queries)
        assert np.abs(scores - model.predict_proba(queries)).max() > 1e-6, path


@pytest.mark.parametrize(
    ("path", "change", "fault"),
    [
        ("Y_train_", lambda Y: Y[1:], "rows.dense"),
        ("_scaling_.kind", lambda _: "log", "no scaling"),
        ("_scaling_.quantiles", lambda quantiles: quantiles[1:], "quantiles"),
        ("_voters_.linear", lambda weights: weights * np.nan, "voters.linear"),
        ("_voters_.regressions", lambda _: [], "regressions"),
        ("_voters_.regressions.metric.columns", lambda columns: columns + 1, "columns"),
        ("_voters_.vote_rule.n_votes", lambda _: 0, "n_votes"),
        ("_calibration_.related", lambda related: related + 1, "related"),
        ("_calibration_.own", lambda own: own[:, 1:], "calibration.own"),
        ("_thresholds_", lambda thresholds: {"macro_f1": thresholds["macro_f1"][1:]}, "thresholds"),
        ("_held_out_rows_", lambda _: np.array([10**6]), "held_out_rows"),
    ],
)
def test_damage_is_named(model, path, change, fault):
    with pytest.raises(ValueError, match=fault):
        restore(type(model), state_of(changed(model, path, change)))
