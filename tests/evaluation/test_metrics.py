from functools import partial
from itertools import permutations

import numpy as np
import pandas as pd
import pytest
from sklearn import metrics

from lsmm import evaluate
from lsmm.errors import InputError
from lsmm.evaluation import bootstrap, measures
from lsmm.evaluation.measures import label_scores
from lsmm.evaluation.metric_names import BUILT_IN, METRICS
from lsmm.evaluation.metrics import check_metric, find_metric


def example(seed, levels):
    """With tied scores, an empty row, and for odd seeds a full row and for even ones an empty label."""
    draw = np.random.default_rng(seed)
    Y = (draw.random((40, 5)) < [0.5, 0.3, 0.1, 0.8, 0.5 * (seed % 2)]).astype(int)
    Y[0], Y[1] = 0, [1, 1, 1, 1, seed % 2]
    scores = draw.integers(levels, size=Y.shape) / levels
    return Y, scores, (scores > 0.5) & [True, True, True, True, False]


@pytest.mark.parametrize("levels", [1, 2, 4, 1000])
@pytest.mark.parametrize("seed", range(4))
def test_agrees_with_scikit_learn_ties_included(seed, levels):
    Y, scores, predictions = example(seed, levels)
    rows, labels = (Y.sum(axis=1) % 5 > 0), (Y.sum(axis=0) % 40 > 0)
    assert evaluate(Y, scores, predictions) == pytest.approx(
        {
            "hamming_loss": metrics.hamming_loss(Y, predictions),
            "ranking_loss": metrics.label_ranking_loss(Y[rows], scores[rows]),
            "coverage": (metrics.coverage_error(Y[rows], scores[rows]) - 1) / 5,
            "average_precision": metrics.label_ranking_average_precision_score(Y[rows], scores[rows]),
            "macro_f1": metrics.f1_score(Y, predictions, average="macro", zero_division=np.nan),
            "macro_auc": metrics.roc_auc_score(Y[:, labels], scores[:, labels]),
        },
        abs=1e-12,
    )


@pytest.mark.filterwarnings("error")
def test_what_nothing_defines_is_nan():
    found = evaluate(np.zeros((3, 2)), np.ones((3, 2)), np.zeros((3, 2)))
    assert found.pop("hamming_loss") == 0
    assert np.isnan(list(found.values())).all()


def test_bad_input_is_named():
    Y = np.eye(3)
    with pytest.raises(InputError, match=r"scores has \(3, 2\)"):
        evaluate(Y, Y[:, :2], Y)
    with pytest.raises(InputError, match=r"scores\[0, 1\] is NaN"):
        evaluate(Y, np.where(Y, 1, np.nan), Y)
    with pytest.raises(InputError, match=r"predictions\[0, 0\] is 0.5"):
        evaluate(Y, Y, Y / 2)


@pytest.mark.parametrize("levels", [1, 3, 1000])
@pytest.mark.parametrize("seed", range(2))
def test_the_further_metrics_agree_with_scikit_learn(seed, levels):
    Y, scores, predictions = example(seed, levels)
    expected = {
        "micro_f1": metrics.f1_score(Y, predictions, average="micro"),
        "example_f1": metrics.f1_score(Y, predictions, average="samples", zero_division=np.nan),
        "subset_accuracy": metrics.accuracy_score(Y, predictions),
        "brier": metrics.brier_score_loss(Y.ravel(), scores.ravel()),
        **{f"ndcg_at_{k}": metrics.ndcg_score(Y, scores, k=k) for k in (1, 3, 5, 8)},
    }
    assert evaluate(Y, scores, predictions, metrics=list(expected)) == pytest.approx(expected, abs=1e-12)


@pytest.mark.parametrize("levels", [1, 3, 1000])
def test_tied_labels_count_as_the_mean_over_their_orders(levels):
    Y, scores, predictions = example(1, levels)
    orders = [list(order) for order in permutations(range(5))]
    ranked = np.array([np.take_along_axis(Y[:, o], np.argsort(-scores[:, o], kind="stable"), 1) for o in orders])
    expected = {f"precision_at_{k}": ranked[:, :, :k].sum(axis=2).mean() / k for k in (1, 2, 5, 7)}
    expected["one_error"] = 1 - ranked[:, Y.sum(axis=1) % 5 > 0, 0].mean()
    assert evaluate(Y, scores, predictions, metrics=list(expected)) == pytest.approx(expected, abs=1e-12)


def test_blocks_of_rows_change_no_value(monkeypatch):
    whole = evaluate(*example(1, 4), metrics=BUILT_IN)
    monkeypatch.setattr(measures, "_CELLS_PER_BLOCK", 15)
    assert evaluate(*example(1, 4), metrics=BUILT_IN) == whole


def test_scores_that_are_no_probabilities_have_no_brier_score():
    assert np.isnan(evaluate(np.eye(3), 2 * np.eye(3) - 1, np.eye(3), metrics=["brier"])["brier"])


def test_each_label_agrees_with_scikit_learn():
    Y, scores, predictions = example(0, 4)
    found = label_scores(Y, scores, predictions)
    counts = [found.true_negatives, found.false_positives, found.false_negatives, found.true_positives]
    assert (np.column_stack(counts) == metrics.multilabel_confusion_matrix(Y, predictions).reshape(5, 4)).all()
    expected = metrics.precision_recall_fscore_support(Y, predictions, zero_division=np.nan)
    np.testing.assert_allclose([found.precision, found.recall, found.f1, found.positives], expected)
    np.testing.assert_allclose(found.auc, [*metrics.roc_auc_score(Y[:, :4], scores[:, :4], average=None), np.nan])
    np.testing.assert_allclose(found.frequency, Y.mean(axis=0))


OWN_METRICS = """
def missed_error(Y, scores, predictions):
    Y -= predictions
    return (Y > 0).sum()

def gap(Y, scores, predictions):
    return abs(Y - scores).mean()

gap.title, gap.higher_is_better = "Mean gap", False
"""


def test_functions_and_import_paths_are_metrics(tmp_path, monkeypatch):
    (tmp_path / "own_metrics.py").write_text(OWN_METRICS)
    monkeypatch.syspath_prepend(tmp_path)

    def together(Y, scores, predictions):
        return (Y.T @ predictions).max()

    ones = np.ones((300, 2))
    found = evaluate(ones, ones, ones * [1, 0], metrics=["own_metrics.missed_error", together, "hamming_loss"])
    assert list(found.items()) == [("own_metrics.missed_error", 300), ("together", 300), ("hamming_loss", 0.5)]
    specs = ["own_metrics.missed_error", "own_metrics.gap", partial(together), "precision_at_12", "one_error"]
    headings = ["missed_error ↓", "Mean gap ↓", "together ↑", "Precision@12 ↑", "One-error ↓"]
    assert [check_metric(spec).heading for spec in specs] == headings
    assert find_metric("micro_f1").function(*example(0, 4)) == evaluate(*example(0, 4), "micro_f1")["micro_f1"]
    assert list(evaluate(ones, ones, ones)) == list(METRICS)


@pytest.mark.parametrize(
    ("spec", "message"),
    [
        ("Micro-F1", "Did you mean 'micro_f1'"),
        ("precision_at_0", "There is no metric 'precision_at_0'"),
        ("nowhere.metric", "cannot be imported"),
        ("math.pi", "neither a built-in name nor a function"),
        ("sklearn.metrics.f1_score", r"failed \(TypeError.*\(Y, scores, predictions\)"),
        (lambda Y, scores, predictions: Y.mean(axis=0), "returned a value of type ndarray"),
        (lambda Y, scores, predictions: np.inf, "returned infinity"),
    ],
)
def test_a_bad_metric_is_refused(spec, message):
    with pytest.raises(InputError, match=message):
        check_metric(spec)


def test_two_metrics_of_one_name_are_refused():
    with pytest.raises(InputError, match="Two metrics are called '<lambda>'"):
        evaluate(*example(0, 2), metrics=[lambda *_: 0, lambda *_: 1])


@pytest.mark.parametrize(("seed", "levels"), [(0, 3), (1, 1000)])
def test_a_resample_scores_as_its_rows_would(seed, levels, monkeypatch):
    monkeypatch.setattr(bootstrap, "_COUNTS_PER_BLOCK", 200)
    scored, wanted = example(seed, levels), [*BUILT_IN, lambda Y, scores, predictions: scores[Y == 1].mean()]
    found = bootstrap.resampled_scores(*scored, wanted, seed=5, resamples=12)
    random = np.random.default_rng(5)
    for resample in range(12):
        rows = random.integers(40, size=40)
        expected = evaluate(*(each[rows] for each in scored), metrics=wanted)
        assert {name: values[resample] for name, values in found.items()} == pytest.approx(expected, abs=1e-12)


def test_unknown_labels_count_in_no_metric():
    generator = np.random.default_rng(0)
    scores = generator.random((40, 7)).round(1)
    Y, names = (generator.random((40, 7)) < scores).astype(float), [*BUILT_IN]
    known = evaluate(Y[:30, 1:6], scores[:30, 1:6], scores[:30, 1:6] > 0.5, names)
    Y[30:] = Y[:, [0, 6]] = np.nan
    assert evaluate(Y, scores, scores > 0.5, names) == pytest.approx(known)

    Y[generator.random(Y.shape) < 0.3] = np.nan
    counts = next(bootstrap.draw_resamples(40, 0, 1))[:, 0].astype(int)
    rows = np.repeat(np.arange(40), counts)
    resampled = bootstrap.resampled_scores(Y, scores, scores > 0.5, names, 0, 1)
    by_hand = evaluate(Y[rows], scores[rows], scores[rows] > 0.5, names)
    assert {name: values[0] for name, values in resampled.items()} == pytest.approx(by_hand)


def test_the_columns_of_frames_are_matched_by_name():
    Y = pd.DataFrame(np.eye(3, dtype=int), columns=["garden", "plumbing", "wiring"])
    other_order = Y[["wiring", "garden", "plumbing"]]
    for scores in (other_order, other_order.add_prefix("score_"), pd.DataFrame(Y.to_numpy()), Y.to_numpy()):
        assert evaluate(Y, scores, other_order, ["macro_f1", "macro_auc"]) == {"macro_f1": 1, "macro_auc": 1}
    with pytest.raises(InputError, match="'roof', 'wiring'"):
        evaluate(Y, Y, Y.rename(columns={"wiring": "roof"}))
