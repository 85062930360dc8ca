import re
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy import stats
from scipy.spatial.distance import cdist
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from lsmm import BRKNN, LSMM, MLKNN, evaluate
from lsmm.evaluation.splits import assign_folds
from lsmm.hubness import UnitCentering

EVALUATE = "evaluate songs.csv --labels -3 --id id"


def cells(text):
    """Each line's cells, by its first."""
    return {first: rest for first, *rest in (re.split(r"\s{2,}", line.strip()) for line in text.splitlines())}


def test_describe_counts(lsmm):
    Path("a.csv").write_text("id,size,colour,tags\nA,1.5,red,x;y\nB,,blue,x\nC,2.5,red,\nD,4.5,blue,y;x\n")
    result = lsmm("describe a.csv --tags tags --id id --empty-labels absent")
    shown = cells(result.out)
    assert [shown[name][0] for name in ("Rows", "Features", "Missing values", "Labels")] == ["4", "3", "1", "2"]
    assert shown["Label cardinality"] == ["1.250 labels per row"]
    assert (shown["Distinct label sets"], shown["Rows without labels"]) == (["3"], ["1"])
    assert shown["Rare labels"] == ["2 with fewer than 10 rows: 'x', 'y'"]
    assert (shown["x"], shown["y"]) == (["3", "75.0%"], ["2", "50.0%"])
    assert "Measuring hubness needs more than 10 rows" in result.out


def test_describe_hubness(lsmm, songs):
    def skewness(X):
        distances = cdist(X, X) + np.diag(np.full(len(X), np.inf))
        return f"{stats.skew(np.bincount(distances.argsort(axis=1)[:, :10].ravel(), minlength=len(X))):.2f}"

    centred = songs.X - songs.X.mean(axis=0)
    expected = [skewness(songs.X), skewness(centred / np.linalg.norm(centred, axis=1, keepdims=True))]
    assert cells(lsmm("describe songs.csv --labels -3").out)["Skewness of N10 (near 0 without hubs)"] == expected


def cross_validate(model, songs, folds):
    results = []
    for fold in range(folds.max() + 1):
        model.fit(songs.X[folds != fold], songs.Y[folds != fold])
        X, Y = songs.X[folds == fold], songs.Y[folds == fold]
        results.append(evaluate(Y, model.predict_proba(X), model.predict(X)))
    return pd.DataFrame(results)


def test_each_fold_is_scored_by_a_model_that_never_saw_it(lsmm, songs):
    twins = {
        "BR-KNN": BRKNN(5),
        "BR-KNN-LSMM-SE": BRKNN(5, metric=LSMM(lambda1=1)),
        "ML-KNN-LSMM-SE": MLKNN(5, metric=LSMM(lambda1=1)),
    }
    options = "--folds 3 --seed 4 --standardize --center --set n_neighbors=5 --set lambda1=1 -o folds.csv"
    result = lsmm(f"{EVALUATE} --methods {','.join(twins)} {options}")
    assert (result.status, result.err) == (0, "")
    written, shown = pd.read_csv("folds.csv"), cells(result.out)
    for method, twin in twins.items():
        model = make_pipeline(StandardScaler(), UnitCentering("rms"), twin)
        expected = cross_validate(model, songs, assign_folds(songs.Y, 3, seed=4))
        found = written[written["method"] == method].pivot(index="fold", columns="metric", values="value")
        np.testing.assert_allclose(found[expected.columns], expected)
        summary = [f"{expected[metric].mean():.3f} ({expected[metric].std():.3f})" for metric in expected]
        assert [cell.rstrip("*") for cell in shown[method]] == summary


def test_stars_follow_the_corrected_t_test(lsmm, songs):
    songs.train.assign(d=songs.train["d"] * 30).to_csv("songs.csv", index=False)
    shown = cells(lsmm(f"{EVALUATE} --methods BR-KNN,BR-KNN-LSMM-SE --no-standardize -o folds.csv").out)
    values = pd.read_csv("folds.csv").query("metric == 'hamming_loss'").pivot(index="fold", columns="method")["value"]
    plain = stats.ttest_rel(values["BR-KNN"], values["BR-KNN-LSMM-SE"]).statistic
    assert stats.t(4).sf(plain / np.sqrt(1 + 5 / 4)) < 0.025
    assert [shown[method][0][-1] for method in values] == [")", "*"]


@pytest.mark.parametrize("option", ["--group album", "--stratify --ignore album"])
def test_kinds_of_folds(lsmm, songs, option):
    albums = np.array([f"album {row // 4}" for row in range(60)])
    songs.train.assign(album=albums).to_csv("songs.csv", index=False)
    table = lsmm(f"{EVALUATE} --method BR-KNN {option} -o -").table
    folds = assign_folds(songs.Y, 5, **({"groups": albums} if "group" in option else {"stratify": True}))
    expected = cross_validate(BRKNN(), songs, folds).to_numpy().ravel()
    np.testing.assert_allclose([float(row["value"]) for row in table], expected)


def test_a_metric_that_no_fold_defines(lsmm, songs):
    shown = cells(lsmm("evaluate songs.csv --labels is_calm --methods BR-KNN,ML-KNN").out)
    assert shown["BR-KNN"][1:4] == ["undefined"] * 3


def test_chosen_metrics_and_one_of_the_user_s_own(lsmm, songs, monkeypatch):
    monkeypatch.setattr("sys.path", list(sys.path))
    Path("my_song_metrics.py").write_text(
        "def miss_error(Y, scores, predictions):\n    return (Y > predictions).mean()\n"
    )
    result = lsmm(f"{EVALUATE} --method BR-KNN --metrics precision_at_2,my_song_metrics.miss_error -o folds.csv")
    assert "Lower is better for miss_error;" in result.out
    written, test = pd.read_csv("folds.csv").query("fold == 0"), assign_folds(songs.Y, 5) == 0
    model, Y = BRKNN().fit(songs.X[~test], songs.Y[~test]), songs.Y[test]
    scores, predictions = model.predict_proba(songs.X[test]), model.predict(songs.X[test])
    expected = evaluate(Y, scores, predictions, ["precision_at_2"])
    expected["my_song_metrics.miss_error"] = (predictions < Y).mean()
    assert dict(zip(written["metric"], written["value"], strict=True)) == pytest.approx(expected)
