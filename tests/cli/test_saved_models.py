"""What the commands say of a saved model, and who may read it."""

import os
import re
import shutil
import stat
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from lsmm import fit_model, load_dataset, load_model, save_model

DATA = Path(__file__).parents[1] / "data"
FIT = "fit songs.csv --labels is_* --id id --method BR-KNN -o m.lsmm"


def mode(file):
    return stat.S_IMODE(Path(file).stat().st_mode)


def test_the_command_that_describe_shows_fits_the_model_again(lsmm, songs, tmp_path):
    songs.new.to_csv("it's checked.csv", index=False)
    options = "--labels -3 --id id --method ML-KNN --set n_neighbors=4 --no-standardize --seed 3 --threshold macro_f1"
    rest = f"""--label-threshold is_calm=0.3 --validation "{tmp_path}/it's checked.csv" -o m.lsmm"""
    assert lsmm(f"fit {tmp_path}/songs.csv {options} {rest}").status == 0
    shown, before = lsmm(f"describe {tmp_path}/m.lsmm").out, load_model("m.lsmm")
    assert str(tmp_path) not in shown
    assert re.search(
        r"Fitted +20\d\d-.* UTC, by lsmm \d.*Files +'songs.csv'.*from 12 validation rows", shown, re.DOTALL
    )
    Path("m.lsmm").unlink()
    assert lsmm(shown.splitlines()[-1].strip().removeprefix("lsmm ")).status == 0
    after = load_model("m.lsmm")
    assert after.origin.options == before.origin.options
    assert np.array_equal(after.predict_proba("new.csv"), before.predict_proba("new.csv"))
    assert np.array_equal(after.rule.thresholds, before.rule.thresholds)


@pytest.mark.parametrize("file", ["models-v1/text", "models-v1/lsmm-cl", "models-v3/encoder", "models-v3/own-rule"])
def test_older_models_are_described_without_their_encoder(lsmm, file):
    result = lsmm(f"describe {DATA / file}.lsmm")
    assert result.status == 0, result.err
    assert re.search(r"Fitted +by lsmm 0.1.0, with no record", result.out)
    assert ("MiniLM" in result.out) == ("encoder" in file)


@pytest.mark.parametrize(("given", "expected"), [(0o600, 0o600), (0o640, 0o640), (0o644, 0o644), (0o400, 0o600)])
def test_what_quotes_rows_is_no_more_readable_than_they_are(lsmm, songs, given, expected):
    before = os.umask(0o022)
    try:
        Path("songs.csv").chmod(given)
        Path("m.lsmm").touch()
        lsmm(f"{FIT} --held-out held.csv")
        lsmm("audit songs.csv --labels is_* --method BR-KNN -o audit.xlsx")
        lsmm("explain m.lsmm new.csv -o why.csv")
        save_model(fit_model(load_dataset("songs.csv", labels="is_*"), "BR-KNN", folds=0), "python.lsmm")
        shutil.copyfile("m.lsmm", "public.lsmm")
        lsmm("predict public.lsmm songs.csv --keep a -o tagged.csv")
    finally:
        os.umask(before)
    written = ["m.lsmm", "held.csv", "audit.xlsx", "why.csv", "python.lsmm", "tagged.csv"]
    assert list(map(mode, written)) == [expected] * 6


def test_score_counts_the_training_rows_however_few(lsmm, songs):
    lsmm(FIT)
    pd.concat([songs.new, songs.train[:1].assign(id="other")]).to_csv("checked.csv", index=False)
    result = lsmm("score m.lsmm checked.csv")
    assert "It was trained on 1 of them" in result.out and "too optimistic" in result.err


def test_explain_counts_rows_as_predict_does(lsmm, songs):
    lsmm(FIT)
    lines = songs.new[list("abcd")].to_csv(index=False).splitlines()
    Path("gap.csv").write_text("\n".join([*lines[:2], "", *lines[2:]]))
    predicted = {row["row"]: row["score_is_calm"] for row in lsmm("predict m.lsmm gap.csv").table}
    [explained, *_] = lsmm("explain m.lsmm gap.csv --row 13 --label is_calm -o -").table
    assert (explained["row"], explained["score"]) == ("13", predicted["13"])
    assert "--row '2' is not in the file" in lsmm("explain m.lsmm gap.csv --row 2").err


def test_fit_lists_each_label_and_those_that_cannot_keep_the_rule_of_the_rest(lsmm, songs):
    generator = np.random.default_rng(0)
    frame = pd.DataFrame(generator.normal(size=(400, 2)), columns=["a", "b"])
    frame.assign(**{"is=easy": frame.a > 0, "is_noise": generator.random(400) < 0.2}).to_csv("songs.csv", index=False)
    line = "fit songs.csv --labels is* --method BR-KNN -o m.lsmm --label-threshold"
    shown = lsmm(f"{line} *=precision=0.8").out
    assert re.search(rf"is=easy +400 +{(frame.a > 0).sum()} +0\.[89]", shown)
    assert "Never predicted, as too few rows support precision=0.8: 'is_noise'." in shown
    assert not load_model("m.lsmm").predict(frame, at_least_one=True)[:, 1].any()
    assert "Hardly ever predicted: 'is_noise'." in lsmm(f"{line} is=easy=recall=0.8 --threshold 0.95").out
    assert "For the label 'is_noise', precision=0.8 is out of reach" in lsmm(f"{line} is_noise=precision=0.8").err
