"""Cross-validation of two methods that are equally good, so that every mark is a false one."""

from dataclasses import replace

import numpy as np
from made_up_studies import add_tables, made_up_study

from lsmm.reporting.scores import comparisons, score_table

SIMULATIONS, ROWS, FOLDS, FEATURES = 600, 200, 10, 5


def nearest_neighbor_errors(random):
    """By method and fold. Each method has features of its own, which say equally much about the one label."""
    y, fold = random.integers(2, size=ROWS), np.arange(ROWS) % FOLDS
    X = random.normal(size=(2, ROWS, FEATURES)) + 0.3 * y[:, None]
    distances = (X**2).sum(axis=2)[:, None] - 2 * X @ X.transpose(0, 2, 1)
    distances[:, fold[:, None] == fold] = np.inf
    return (y[distances.argmin(axis=2)] != y).reshape(2, -1, FOLDS).mean(axis=1)


def share_marked(study):
    cells = score_table(study, comparisons(study)[0]).data.query("method == 'B'")
    assert len(cells) == SIMULATIONS
    return cells["outcome_of_control"].isin(["win", "loss"]).mean()


def test_a_users_study_keeps_false_marks_under_the_level_which_the_plain_test_does_not(tmp_path):
    random = np.random.default_rng(0)
    errors = np.array([nearest_neighbor_errors(random) for _ in range(SIMULATIONS)])
    simulation, method, fold = np.indices(errors.shape).reshape(3, -1)
    scores = {"dataset": simulation, "method": np.array(["A", "B"])[method], "fold": fold, "metric": "hamming_loss"}
    datasets = made_up_study(tmp_path, ["a"], classifiers=["A", "B"], folds=FOLDS, control="A").datasets
    datasets = datasets.loc[[0] * SIMULATIONS].assign(dataset=range(SIMULATIONS))
    study = add_tables(tmp_path, scores=scores | {"value": errors.ravel()}, datasets=datasets)
    assert share_marked(study) <= 0.05
    assert share_marked(replace(study, plain_test=True)) > 0.08
