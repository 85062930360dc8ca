"""On sheets as people have them, a target is met on new rows to within .03, or refused with its cause."""

from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from lsmm import AutoLSMM, fit_model, load_dataset
from lsmm.datasets.dataset import Dataset
from lsmm.errors import DataWarning, InputError
from lsmm.evaluation.expectations import estimate, rates
from lsmm.evaluation.metrics import evaluate, find_metric
from lsmm.evaluation.together import held_together
from lsmm.evaluation.unknown_cells import unfairly_known
from lsmm.model.comparison import compare, comparison_folds
from lsmm.model.expectations import expectations
from lsmm.model.recipe import Recipe
from lsmm.model.training_set import training_set

INPUTS = Path(__file__).parents[1] / "datasets/inputs"
LABELS = list("pqr")
WORDS = np.array(["".join(letters) for letters in np.random.default_rng(0).choice(list("abdegiklmnorstu"), (900, 6))])
pytestmark = pytest.mark.filterwarnings("ignore::lsmm.errors.DataWarning")


def texts(n_rows, seed):
    """Thirteen words each. A label has three words of its own, which four in five of its texts show."""
    generator = np.random.default_rng(seed)
    Y = generator.random((n_rows, 3)) < 0.3
    words = generator.integers(30, 900, (n_rows, 13))
    shows = generator.random(Y.shape) < np.where(Y, 0.8, 0.08)
    words[:, :3] = np.where(shows, generator.integers(3, size=Y.shape) + np.array([0, 10, 20]), words[:, :3])
    return pd.DataFrame(Y, columns=LABELS).assign(text=[" ".join(WORDS[row]) for row in words])


def reposted(change):
    frame = pd.concat([texts(200, 0)] * 3, ignore_index=True)
    return frame.assign(text=[change(text, row) for row, text in enumerate(frame["text"])])


def numbers(X, Y, **more):
    return Dataset(X, Y, [f"x{n}" for n in range(X.shape[1])], LABELS, **more)


def noisy(n_rows, seed):
    generator = np.random.default_rng(seed)
    X = generator.normal(size=(n_rows, 4))
    return numbers(X, X[:, :3] + generator.normal(0, 0.6, (n_rows, 3)) > 0.7)


CHANGES = {
    "a ticket number": lambda text, row: f"{text} T-{row:05}",
    "Re and Fwd": lambda text, row: ["", "Re: ", "Fwd: "][row // 200] + text,
    "a date": lambda text, row: f"{text} on {row % 28 + 1} {['May', 'June', 'July'][row // 200]} 2031",
    "one word": lambda text, row: text[:-6] + WORDS[30 + row],
}


@pytest.mark.parametrize("change", CHANGES)
def test_reposts_are_held_out_together(change):
    groups = held_together(load_dataset(reposted(CHANGES[change]), text="text", labels=LABELS)).groups
    assert groups.tolist() == list(range(200)) * 3


@pytest.mark.parametrize("kind", ["nominal", "text"])
def test_whatever_another_column_holds(kind):
    frame = reposted(lambda text, row: text)
    frame["other"] = [" ".join(row) for row in np.random.default_rng(1).choice(WORDS, (600, 9))]
    options = {"text": ["text", "other"]} if kind == "text" else {"text": "text", "nominal": "other"}
    assert held_together(load_dataset(frame, labels=LABELS, **options)).groups.tolist() == list(range(200)) * 3


def test_a_target_holds_on_a_sheet_with_reposts():
    model = fit_model(load_dataset(reposted(CHANGES["a date"]), text="text", labels=LABELS), threshold="precision=0.6")
    new = texts(2000, 1)
    assert rates(model.predict(new) == 1, new[LABELS].to_numpy()).precision >= 0.57
    with pytest.raises(InputError, match="out of reach"):
        model.predict(new, threshold="precision=0.9")


@pytest.mark.parametrize("n_templates", [8, 30])
def test_a_sheet_of_templates_keeps_its_accuracy(n_templates):
    generator = np.random.default_rng(0)
    templates = texts(n_templates, 0).assign(**{label: generator.random(n_templates) < 0.4 for label in LABELS})
    frame = templates.iloc[generator.integers(n_templates, size=800)].reset_index(drop=True)
    frame["text"] += [f" on host {number}" for number in generator.integers(10**6, size=800)]
    model = fit_model(load_dataset(frame[:500], text="text", labels=LABELS))
    assert rates(model.predict(frame[500:]) == 1, frame[LABELS][500:].to_numpy()).micro_f1 > 0.95


def test_annotators_of_one_text_stay_together():
    with pytest.raises(InputError, match=r"precision=0\.8 is out of reach"):
        fit_model(load_dataset(INPUTS / "annotators_leak.csv", tags="topic", text="text"), threshold="precision=0.8")


def test_copies_that_chain_the_groups_are_refused_and_compared_apart():
    frame = reposted(lambda text, row: text).assign(customer=np.random.default_rng(0).integers(60, size=600))
    data = load_dataset(frame, text="text", labels=LABELS, group="customer")
    with pytest.raises(InputError, match=r"cannot be promised: .* a copy in another `group`"):
        fit_model(data, "BR-KNN", threshold="precision=0.6")
    training = training_set(data, [])
    test = comparison_folds(training, 5, False, 0) == 0
    taught = training.without(test).data
    assert set(taught.groups).isdisjoint(data.groups[test])
    assert set(taught.joined_texts()).isdisjoint(data.take(test).joined_texts())


def windows(n_rows, seed):
    """Overlapping windows of a sensor, under labels that last a while and have nothing to do with it."""
    generator = np.random.default_rng(seed)
    X = np.lib.stride_tricks.sliding_window_view(generator.normal(size=(n_rows + 19, 12)), 20, axis=0).mean(axis=2)
    return numbers(X, (generator.random((n_rows // 20, 3)) < 0.4).repeat(20, axis=0), times=np.arange(n_rows))


def incidents(weeks, seed):
    """Half of a week's rows are about its incident, which has labels of its own."""
    generator, plain = np.random.default_rng(seed), noisy(20 * weeks, seed)
    week, is_about = np.arange(20 * weeks) // 20, generator.random((20 * weeks, 1)) < 0.5
    marks = 2 * generator.normal(size=(weeks, 8))[week] * is_about + 0.3 * generator.normal(size=(20 * weeks, 8))
    Y = np.where(is_about, (generator.random((weeks, 3)) < 0.3)[week], plain.Y)
    return numbers(np.hstack([plain.X, marks]), Y, times=week)


def test_overlapping_windows_promise_nothing():
    with pytest.warns(DataWarning, match="10 blocks of time"), pytest.raises(InputError, match=r"precision=0\.9"):
        fit_model(windows(600, 0), threshold="precision=0.9")
    fit_model(replace(windows(600, 0), times=None), threshold="precision=0.9")  # what the times guard against


def test_a_row_without_a_time_stays_with_its_neighbours():
    data = windows(600, 0)
    is_undated = np.arange(600) % 10 == 3
    groups = held_together(replace(data, times=np.where(is_undated, np.nan, data.times))).groups
    assert len(set(groups)) == 10
    assert np.mean(groups[is_undated] == groups[np.roll(is_undated, 1)]) > 0.9


def test_a_target_holds_after_weekly_incidents():
    model, new = fit_model(incidents(40, 0), threshold="precision=0.6"), incidents(300, 1)
    assert rates(model.predict(new) == 1, new.Y).precision >= 0.57


def test_times_that_do_not_matter_change_nothing():
    data = noisy(400, 0)
    clock = np.arange(400.0)
    assert held_together(replace(data, times=clock)).groups is None
    assert held_together(numbers(np.column_stack([data.X[:, 0], clock]), data.Y, times=clock)).groups is None


def test_a_label_that_was_only_ticked_is_refused_by_name():
    options = {"labels": "billing,delivery,account,vouchers", "id": "id", "text": "text"}
    data = load_dataset(INPUTS / "ticks_only.csv", **options, empty_labels="unknown")
    with pytest.raises(InputError, match=r"lack 'vouchers'.*`empty_labels=absent`"):
        fit_model(data)
    with pytest.raises(InputError, match="lack 'column 3'"):
        AutoLSMM().fit(data.X, data.Y)
    model = fit_model(load_dataset(INPUTS / "ticks_only.csv", **options, empty_labels="absent"))
    assert model.predict(data)[:, 3].mean() < 0.2


@pytest.mark.parametrize("known_zeros", [0.01, 0.05, 0.12])
def test_a_few_zeros_among_the_ticks_earn_no_promise(known_zeros):
    data = noisy(800, 0)
    is_known = (data.Y == 1) | (np.random.default_rng(0).random((800, 3)) < known_zeros)
    with pytest.raises(InputError, match="no fair sample"):
        fit_model(replace(data, Y=np.where(is_known, data.Y, np.nan)), threshold="precision=0.7")


def test_a_common_label_that_is_unknown_at_random_is_fairly_known():
    generator = np.random.default_rng(0)
    scores = generator.random((2000, 20)) ** 0.5
    Y = np.where(generator.random(scores.shape) < 0.3, generator.random(scores.shape) < scores, np.nan)
    assert not len(unfairly_known(scores, scores > 0.1, Y))


def test_validation_is_the_way_out_where_the_known_cells_are_no_fair_sample():
    data, checked, new = noisy(800, 0), noisy(800, 1), noisy(5000, 2)
    partly = replace(
        data, Y=np.where((data.Y == 1) | (np.random.default_rng(0).random((800, 3)) < 0.2), data.Y, np.nan)
    )
    with pytest.raises(InputError, match=r"no fair sample.*`validation`"):
        fit_model(partly, threshold="precision=0.9")
    model = fit_model(partly, threshold="precision=0.8", validation=checked)
    truth = rates(model.predict(new) == 1, new.Y)
    expected = expectations(model)
    assert truth.precision >= 0.77 and (expected.n_rows, expected.is_validation) == (800, True)
    assert expected.by_rule["precision=0.8"].value.micro_f1 == pytest.approx(truth.micro_f1, abs=0.04)
    assert np.array_equal(model.predict_proba(new), fit_model(partly).predict_proba(new))


def test_validation_rows_are_read_alike_in_any_form_and_never_trained_on():
    frame, checked = texts(100, 0), texts(60, 1)
    data = load_dataset(
        pd.concat([frame, checked[:5].assign(text="Re: " + checked["text"])]), text="text", labels=LABELS
    )
    with pytest.warns(DataWarning, match="not trained on 5 rows"):
        model = fit_model(data, "BR-KNN", validation=checked)
    loaded = fit_model(data, "BR-KNN", validation=load_dataset(checked, text="text", labels=LABELS[::-1]))
    assert len(model.classifier.Y_train_) == 100
    assert np.array_equal(model.record.scores, model.predict_proba(checked))
    assert np.array_equal(model.record.scores, loaded.record.scores)
    assert np.array_equal(model.record.labels, loaded.record.labels)


@pytest.mark.parametrize(
    "options",
    [{}, {"settings": {"threshold": "recall=0.7"}}, {"method": "ML-KNN-LM", "threshold": "macro_f1", "center": True}],
    ids=str,
)
def test_a_fold_of_a_comparison_decides_as_the_saved_model_would(options):
    data = load_dataset(texts(120, 0), text="text", labels=LABELS)
    recipes = [Recipe("BR-KNN-LM", center=True), Recipe(**{"method": "AutoLSMM"} | options)]
    training, names = training_set(data, recipes), ["micro_f1", "average_precision"]
    folds = comparison_folds(training, 2, False, 0)
    found = compare(recipes, training, list(map(find_metric, names)), folds).values[1, 0]
    model, test = fit_model(data.take(folds != 0), **options), data.take(folds == 0)
    assert found.tolist() == list(evaluate(test.Y, model.predict_proba(test), model.predict(test), names).values())


def test_the_interval_of_macro_f1_allows_for_labels_too_rare_to_hold_out():
    Y = np.column_stack([np.arange(200) % 2, np.arange(200) % 3 == 0, np.eye(200)[:, :2]]).astype(int)
    found = estimate((Y == 1) & [True, True, False, False], Y, np.arange(200))
    assert (found.value.macro_f1, found.high.macro_f1) == (0.5, 1)
