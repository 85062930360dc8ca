"""AutoLSMM's held-out scores owe nothing to their own rows, and unknown labels count for nothing."""

import numpy as np
import pytest
from scipy.special import expit
from sklearn.linear_model import LogisticRegression

from lsmm import AutoLSMM
from lsmm.auto import cross_fit, fitting, folds, regression
from lsmm.auto.selection import Choice
from lsmm.errors import InputError
from lsmm.evaluation.metrics import average_precision, macro_auc
from lsmm.preparation.scaling import fit_scaling, scaled_rows

pytestmark = pytest.mark.filterwarnings("error")


@pytest.mark.parametrize("case", ["plain", "groups", "shards", "sample", "metric", "spare metric", "unknown", "names"])
def test_other_labels_in_a_group_leave_its_held_out_scores_as_they_were(monkeypatch, case):
    rng = np.random.default_rng(0)
    X = rng.normal(size=(120, 6))
    Y = (X[:, :4] + rng.normal(size=(120, 4)) > 0.5).astype(float)
    groups, order = np.arange(120) // (1 if case == "plain" else 7), rng.permutation(120)
    names = rng.normal(size=(120, 4, 2 * (case == "names"))).astype(np.float32)
    monkeypatch.setattr(cross_fit.CrossFit, "prior_variance", lambda _: 2.5)
    if case == "shards":
        monkeypatch.setattr(regression, "ROWS_PER_KERNEL", 40)
    if case in ("sample", "spare metric"):
        monkeypatch.setattr(folds, "_FEWEST_SCORED", 12)
        monkeypatch.setattr(folds, "_MOST_SCORES", 0)
    if case.endswith("metric"):
        monkeypatch.setattr(fitting, "_ENOUGH_SPARE_ROWS", 20)
        monkeypatch.setattr(fitting, "_FEWEST_FOR_METRIC", 0)
        monkeypatch.setattr(fitting, "metric_gains", lambda *_: np.ones(2))
    if case == "unknown":
        Y[rng.random(Y.shape) < 0.4] = np.nan

    def held_out(Y):
        training = fitting.Training(scaled_rows(X, fit_scaling(X, "none", True)), Y, groups, names, order)
        choice = Choice("none", True, 0.5, 0.2)
        return fitting.fit_parts(training, folds.rows_to_score(*Y.shape), choice, map, lambda: None).held_out

    rows, before = held_out(Y)
    for row in order[:3]:
        own = groups == groups[row]
        changes = np.abs(held_out(np.where(own[:, None], 1 - Y, Y)).scores - before)
        assert changes[own[rows]].max() < 1e-4 < 1e-2 < changes[~own[rows]].max()


@pytest.mark.parametrize("case", ["noise", "groups", "copies"])
def test_random_labels_look_random(case):
    rng = np.random.default_rng(1)
    groups = np.arange(150) if case == "noise" else np.arange(400) // 4
    X, Y = rng.normal(size=(150, 30))[groups], (rng.random((150, 20)) < 0.3)[groups]
    if case == "groups":
        X += rng.normal(0, 0.01, X.shape)
    model = AutoLSMM(verbose=False).fit(X, Y, groups=groups.astype(str) if case == "groups" else None)
    assert 0.4 < macro_auc(Y.astype(np.int8), model.held_out_scores().scores) <= 0.53
    assert np.abs(model.predict_proba(rng.normal(size=(200, 30))) - 0.3).mean() < 0.07


def test_rows_that_repeat_by_nature_teach_each_other():
    rng = np.random.default_rng(0)
    X = rng.integers(0, 2, (1400, 4))
    Y = (rng.random((16, 3)) < 0.5)[X @ [1, 2, 4, 8]] ^ (rng.random((1400, 3)) < 0.1)
    model = AutoLSMM(verbose=False).fit(X[:400], Y[:400])
    assert np.mean(model.predict(X[400:]) == Y[400:]) == pytest.approx(0.9, abs=0.02)
    assert np.mean((model.held_out_scores().scores > 0.5) == Y[:400]) == pytest.approx(0.9, abs=0.03)


def test_two_groups_are_too_few():
    with pytest.raises(InputError, match="at least 3, but there are 2"):
        AutoLSMM().fit(np.eye(6), np.eye(6), groups=list("aaabbb"))


@pytest.mark.parametrize("hidden", ["half of the cells", "a later label's older rows"])
def test_partly_known_labels_are_learned_from_their_known_cells(hidden):
    rng = np.random.default_rng(0)
    X = rng.normal(size=(2500, 12))
    truth = expit(2 * X[:, :8] + 1.5 * X[:, 1:9] * X[:, 2:10] - 2)
    Y = (rng.random(truth.shape) < truth).astype(np.int8)
    given = Y[:500].astype(float)
    given[rng.random(given.shape) < 0.5 if hidden.startswith("half") else np.s_[:400, 0]] = np.nan
    model = AutoLSMM(verbose=False).fit(X[:500], given)
    ours, known = model.predict_proba(X[500:]), ~np.isnan(given)
    plain = [LogisticRegression().fit(X[:500][rows], y[rows]) for rows, y in zip(known.T, given.T, strict=True)]
    theirs = np.column_stack([each.predict_proba(X[500:])[:, 1] for each in plain])
    assert average_precision(Y[500:], ours) > average_precision(Y[500:], theirs)
    np.testing.assert_allclose(ours.mean(axis=0), Y[500:].mean(axis=0), atol=0.07)
    assert Y[500:][ours > 0.5].mean() == pytest.approx(ours[ours > 0.5].mean(), abs=0.05)
    assert np.isfinite(next(model.explain_labels(X[:1])).rows).all()


def test_one_known_row_is_enough_and_none_is_refused():
    X, Y = np.random.default_rng(0).normal(size=(30, 3)), np.full((30, 2), np.nan)
    with pytest.raises(InputError, match="Every cell of y is unknown"):
        AutoLSMM().fit(X, Y)
    Y[0] = 0
    assert not AutoLSMM(verbose=False).fit(X, Y).predict(X).any()
