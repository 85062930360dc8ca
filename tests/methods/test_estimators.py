"""What every compared method promises, whatever its mathematics."""

import pickle
import warnings

import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from sklearn.base import clone
from sklearn.exceptions import NotFittedError
from sklearn.model_selection import ParameterGrid

from lsmm._support.entries import build, neighbor_classifier, resolve
from lsmm.errors import InputError, TooLargeError
from lsmm.evaluation.fold import scores_and_predictions
from lsmm.evaluation.metrics import evaluate
from lsmm.methods.algebra import share_of, squared_distances
from lsmm.registry import ENTRIES, find_method

NAMES = ["LM", "LJE", "COMMU", "LIMIC", "ILIA", "LIFT", "RELIAB", "WRAP", "HOMI"]
each_method = pytest.mark.parametrize("name", NAMES)
pytestmark = pytest.mark.filterwarnings("error")


def classifier(name, seed=0, n_neighbors=5, **settings):
    estimator = build(ENTRIES[name], settings, seed)
    return neighbor_classifier("BR-KNN", estimator, n_neighbors) if ENTRIES[name].kind == "learner" else estimator


def state(model):
    return {name: value for name, value in vars(model).items() if name.endswith("_")}


def awkward(kind, X, Y):
    if kind == "rare labels":
        return X, np.column_stack([Y, np.zeros(60), np.ones(60), np.arange(60) == 7, np.arange(60) < 2])
    return {
        "duplicates": (X[np.arange(60) % 4], Y),
        "constant features": (np.column_stack([X, np.full(60, 0.1), np.zeros(60), X[:, 0]]), Y),
        "equal rows": (np.full_like(X, 0.1), Y),
        "no label at all": (X, 0 * Y),
        "one feature and label": (X[:, :1], Y[:, :1]),
        "two rows": (X[:2], Y[:2]),
        "wide": (np.random.default_rng(0).normal(size=(12, 40)), Y[:12]),
        "raw scales": (X * [1e5, 1e3, 1, 1e-2, 1e-4] + 1e3, Y),
    }[kind]


@each_method
@pytest.mark.parametrize(
    "kind",
    [
        *("rare labels", "duplicates", "constant features", "equal rows", "no label at all"),
        *("one feature and label", "two rows", "wide", "raw scales"),
    ],
)
def test_awkward_data_give_finite_scores(name, kind, data):
    X, Y = awkward(kind, *data)
    warnings.filterwarnings("ignore", f"{name} collapsed")
    model = classifier(name, n_neighbors=min(5, len(X))).fit(X, Y)
    scores, predictions = scores_and_predictions(model, np.vstack([X, X + 0.01]))
    assert scores.shape == predictions.shape == (2 * len(X), Y.shape[1])
    assert np.isfinite(scores).all()
    assert not predictions[:, ~Y.any(axis=0)].any()


@each_method
def test_it_learns_what_holds_for_new_rows(name):
    random = np.random.default_rng(1)
    X = random.normal(size=(300, 12))
    Y = X[:, :3] > 0
    found, euclidean = (
        evaluate(Y[200:], *scores_and_predictions(classifier(each).fit(X[:200], Y[:200]), X[200:]))["macro_auc"]
        for each in (name, "Euclidean")
    )
    assert found > euclidean


@each_method
def test_a_seed_fixes_the_fit_whatever_the_input_form_and_threads(name, data):
    X, Y = data
    first = build(ENTRIES[name], {}, 3).fit(X.copy(), Y)
    threads = {"n_jobs": 2} if "n_jobs" in first.get_params() else {}
    second = clone(first).set_params(**threads).fit(sparse.csr_array(X), 2 * Y - 1)
    np.testing.assert_equal(state(first), state(second))
    assert all(isinstance(value, np.ndarray | int | float | str) for value in state(first).values())


@pytest.mark.parametrize("name", ["LJE", "LIFT", "HOMI"])
def test_the_seed_is_used(name, data):
    first, second = (scores_and_predictions(classifier(name, seed).fit(*data), data[0])[0] for seed in (0, 1))
    assert (first != second).any()


@each_method
def test_a_pickled_model_gives_equal_rows_equal_scores_and_the_data_are_untouched(name, data):
    X, Y = data
    X.flags.writeable = False
    model = classifier(name).fit(X, Y)
    scores, predictions = scores_and_predictions(pickle.loads(pickle.dumps(model)), np.vstack([X[:7], X[:7]]))
    np.testing.assert_array_equal(scores[:7], scores[7:])
    np.testing.assert_allclose(scores[:7], scores_and_predictions(model, X)[0][:7], atol=1e-9)
    np.testing.assert_array_equal(predictions[:7], model.predict(X[:7]))


@pytest.mark.parametrize(
    ("name", "other_preparation"),
    [("COMMU", {"C": 1}), ("LIMIC", {"n_neighbors": 3}), ("RELIAB", {}), ("WRAP", {}), ("HOMI", {"n_neighbors": 3})],
)
def test_a_path_equals_separate_fits(name, other_preparation, data):
    entry = ENTRIES[name]
    points = list(ParameterGrid({setting: values[:: len(values) - 1] for setting, values in entry.grid.items()}))
    points.insert(1, {**points[0], **other_preparation})
    fits = dict(resolve(entry.path)(build(entry, {}, 0), *data, points))
    assert sorted(fits) == list(range(len(points)))
    for position, point in enumerate(points):
        np.testing.assert_equal(vars(fits[position]), vars(build(entry, point, 0).fit(*data)))


def test_a_path_prepares_once(data, monkeypatch):
    model, calls = build(ENTRIES["WRAP"], {}, 0), []
    prepare = type(model)._prepare
    monkeypatch.setattr(type(model), "_prepare", lambda *arguments: calls.append(1) or prepare(*arguments))
    fits = list(resolve(ENTRIES["WRAP"].path)(model, *data, [{"lambda1": 0}, {"lambda2": 3}, {}]))
    assert (len(fits), len(calls)) == (3, 1)


@each_method
def test_every_setting_is_checked(name, data):
    model = build(ENTRIES[name], {}, 0)
    for setting in model.get_params().keys() - {"random_state", "n_jobs"}:
        with pytest.raises(InputError, match=f"{setting}=-1 is not allowed"):
            clone(model).set_params(**{setting: -1}).fit(*data)


@pytest.mark.parametrize(
    ("name", "setting"), [("LM", "eta"), ("COMMU", "alpha"), ("COMMU", "theta"), ("LIFT", "ratio"), ("WRAP", "alpha")]
)
def test_a_share_cannot_exceed_one(name, setting, data):
    with pytest.raises(InputError, match=f"{setting}=2 is not allowed"):
        build(ENTRIES[name], {setting: 2}, 0).fit(*data)


@each_method
def test_misuse_is_refused(name, data, monkeypatch):
    X, Y = data
    model = build(ENTRIES[name], {}, 0)
    use = getattr(model, "predict", None) or getattr(model, "transform", None) or (lambda X: model.spaces(X, Y))
    with pytest.raises(NotFittedError):
        use(X)
    with pytest.raises(InputError, match="n_samples=1"):
        model.fit(X[:1], Y[:1])
    model.fit(X, Y)
    with pytest.raises(ValueError, match="5 features"):
        use(X[:, :4])
    monkeypatch.setattr("lsmm._support.memory.available_bytes", lambda: 0)
    with pytest.raises(TooLargeError, match=f"{name} on 20,000 rows"):
        model.fit(sparse.csr_array((20_000, 5_000)), np.zeros((20_000, 2)))


@each_method
def test_the_defaults_do_not_depend_on_the_features_units(name, data):
    X, Y = data
    if name != "LM":  # its neighbours are Euclidean in the given unit, where rounding breaks the ties
        X = np.round(2 * X)
    queries = np.random.default_rng(0).normal(size=(20, 5))
    small, large = (
        scores_and_predictions(classifier(name).fit(X * unit, Y), queries * unit)[0] for unit in (0.001, 1000)
    )
    np.testing.assert_allclose(small, large, atol=1e-5)


@pytest.mark.parametrize("name", ["LJE", "ILIA", "LIFT", "RELIAB"])
def test_a_unit_divides_the_features(name, data):
    X, Y = data
    X = X.astype(np.float32).astype(np.float64)
    expected = scores_and_predictions(classifier(name, unit=1).fit(X / 4, Y), X[:9] / 4 + 0.25)[0]
    found = scores_and_predictions(classifier(name, unit=4).fit(X, Y), X[:9] + 1)[0]
    np.testing.assert_allclose(found, expected, atol=0.01)


@pytest.mark.parametrize(
    ("name", "settings"), [("LJE", {"unit": 1}), ("LIMIC", {"lambda1": 1, "lambda2": 1}), ("ILIA", {"unit": 1})]
)
def test_overflow_is_an_error_and_not_a_result(name, settings, data):
    with pytest.raises(InputError, match="Rescale"):
        build(ENTRIES[name], settings, 0).fit(data[0] * 1e100, data[1])


def test_every_published_method_is_registered_with_its_grid_and_remark(request):
    published = pd.read_csv(request.config.rootpath / "data/published.csv").method.unique()
    assert {find_method(method)[0].name for method in published} >= set(NAMES) - {"ILIA"}
    sizes = {name: len(ParameterGrid(ENTRIES[name].grid)) for name in NAMES if ENTRIES[name].grid}
    assert sizes == {"COMMU": 16, "LIMIC": 16, "RELIAB": 25, "WRAP": 121, "HOMI": 25}
    remarks = {name: ENTRIES[name].remark for name in NAMES if ENTRIES[name].remark}
    assert remarks == {"COMMU": "reconstructed", "WRAP": "reconstructed", "LIMIC": "variant"}


def test_a_share_is_rounded_up_but_not_for_rounding():
    assert [share_of(count, 0.1) for count in (0, 1, 30, 31, 70)] == [0, 1, 3, 4, 7]
    assert share_of(100, 0.07) == 7


def test_distances_between_integers_are_exact():
    X = np.random.default_rng(0).integers(3, size=(40, 3)) + 1e6
    np.testing.assert_array_equal(squared_distances(X), ((X[:, None] - X) ** 2).sum(axis=2))
