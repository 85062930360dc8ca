import zipfile

import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from sklearn.decomposition import PCA, TruncatedSVD
from sklearn.frozen import FrozenEstimator
from sklearn.impute import SimpleImputer
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import MaxAbsScaler, MinMaxScaler, Normalizer, RobustScaler, StandardScaler

from lsmm import BRKNN, LSMM, MLKNN, AutoLSMM, load_model, save_model
from lsmm._support.entries import resolve
from lsmm.evaluation.fold import scores_and_predictions
from lsmm.hubness import UnitCentering
from lsmm.registry import ENTRIES, build_method
from lsmm.storage.classes import CLASSES, stored_name


def problem(seed=0, rows=70, features=9, labels=3):
    generator = np.random.default_rng(seed)
    X = generator.normal(size=(rows, features)) * (generator.random((rows, features)) < 0.6)
    Y = (X @ generator.normal(size=(features, labels)) > 0.3).astype(int)
    return X[:-20], Y[:-20], X[-20:]


def reloaded(model, folder):
    save_model(model, folder / "model.lsmm")
    return load_model(folder / "model.lsmm")


def assert_same_predictions(model, copy, X):
    assert type(copy) is type(model)
    assert repr(copy) == repr(model)
    assert copy.predict_proba(X).tobytes() == model.predict_proba(X).tobytes()
    assert np.array_equal(copy.predict(X), model.predict(X))


FORMS = {
    "array": np.asarray,
    "float32": lambda X: np.asfortranarray(X, np.float32),
    "frame": lambda X: pd.DataFrame(X, columns=[f"é {i}" for i in range(X.shape[1])]),
    "csr_matrix": sparse.csr_matrix,
    "coo_array": sparse.coo_array,
}


@pytest.mark.parametrize("form", FORMS.values(), ids=FORMS)
@pytest.mark.parametrize("classifier", [BRKNN, MLKNN])
@pytest.mark.parametrize("partition", [None, "semantic", "cluster"])
def test_classifiers_predict_the_same_bits(tmp_path, form, classifier, partition):
    X, Y, queries = problem()
    model = classifier(5, metric=partition and LSMM(partition, max_iter=5)).fit(form(X), Y)
    assert_same_predictions(model, reloaded(model, tmp_path), form(queries))


@pytest.mark.parametrize("seed", range(8))
def test_random_shapes_and_settings(tmp_path, seed):
    generator = np.random.default_rng(seed)
    X, Y, queries = problem(seed, *generator.integers([35, 1, 1], [90, 40, 7]))
    metric = LSMM(
        generator.choice(["semantic", "cluster"]),  # NumPy's own strings and numbers, as a grid gives them
        lambda1=generator.choice([0.1, 10]),
        n_components=generator.integers(1, 6),
        use_global_map=bool(seed % 3),
        max_iter=4,
    )
    model = (MLKNN if seed % 2 else BRKNN)(generator.integers(1, 9), metric=metric).fit(X, Y)
    assert_same_predictions(model, reloaded(model, tmp_path), queries)


@pytest.mark.parametrize(
    "step",
    [
        StandardScaler(),
        MinMaxScaler(),
        MaxAbsScaler(),
        RobustScaler(),
        Normalizer(),
        UnitCentering(3),
        PCA(0.9, whiten=True),
        *(PCA(4, svd_solver=solver, random_state=0) for solver in ("full", "arpack", "randomized", "covariance_eigh")),
        *(TruncatedSVD(4, algorithm=algorithm, random_state=0) for algorithm in ("arpack", "randomized")),
    ],
    ids=repr,
)
def test_pipelines_predict_the_same_bits(tmp_path, step):
    X, Y, queries = problem(features=30)
    model = make_pipeline(step, "passthrough", BRKNN(5)).fit(X, Y)
    copy = reloaded(model, tmp_path)
    assert_same_predictions(model, copy, queries)
    assert_same_predictions(model, copy, queries[:1])


@pytest.mark.parametrize("strategy", ["mean", "most_frequent", "constant"])
def test_an_imputer_with_named_output(tmp_path, strategy):
    X, Y, queries = problem()
    X[::7, 2] = queries[::3, 2] = np.nan
    model = make_pipeline(SimpleImputer(strategy=strategy, add_indicator=True), StandardScaler(), MLKNN(5))
    model.set_output(transform="pandas").fit(FORMS["frame"](X), Y)
    copy = reloaded(model, tmp_path)
    assert_same_predictions(model, copy, FORMS["frame"](queries))
    with pytest.raises(ValueError, match="same order"):
        copy.predict(FORMS["frame"](queries).iloc[:, ::-1])


def test_autolsmm_on_wide_sparse_rows(tmp_path):
    X = sparse.random_array((50, 2100), density=0.02, format="csr", random_state=0)
    model = AutoLSMM().fit(X[:40], problem()[1][:40])
    assert_same_predictions(model, reloaded(model, tmp_path), X[40:])


def test_a_learner_alone_keeps_its_state_and_can_be_refitted(tmp_path):
    X, Y, _ = problem()
    metric = LSMM("cluster", max_iter=5, random_state=np.random.RandomState(3)).fit(X, Y)
    copy = reloaded(metric, tmp_path)
    assert vars(copy).keys() == vars(metric).keys()
    for name in vars(metric).keys() - {"random_state"}:
        assert type(getattr(copy, name)) is type(getattr(metric, name))
        assert np.array_equal(getattr(copy, name), getattr(metric, name))
    assert copy.random_state.get_state()[2] == metric.random_state.get_state()[2]
    assert np.array_equal(copy.fit(X, Y).local_maps_, metric.fit(X, Y).local_maps_)


def test_a_frozen_metric_from_other_rows_is_stored_once(tmp_path):
    X, Y, queries = problem()
    metric = LSMM("cluster", max_iter=5).fit(X[:30], Y[:30])
    model = MLKNN(5, metric=FrozenEstimator(metric)).fit(X, Y)
    copy = reloaded(model, tmp_path)
    assert_same_predictions(model, copy, queries)
    assert copy.metric.local_maps_ is copy.metric_.local_maps_


def test_equal_models_give_equal_files_of_json_and_arrays(tmp_path):
    X, Y, _ = problem()
    save_model(reloaded(MLKNN(5, metric=LSMM(max_iter=2)).fit(X, Y), tmp_path), tmp_path / "new" / "again")
    assert (tmp_path / "new" / "again").read_bytes() == (tmp_path / "model.lsmm").read_bytes()
    with zipfile.ZipFile(tmp_path / "model.lsmm") as archive:
        first, *others = archive.namelist()
        assert first == "lsmm-model.json"
        assert all(np.load(archive.open(name), allow_pickle=False).size for name in others)


@pytest.mark.parametrize("name", [name for name, entry in ENTRIES.items() if entry.estimator in CLASSES.values()])
def test_every_listed_method_predicts_the_same_bits(tmp_path, name):
    X, Y, queries = problem()
    model = build_method(next(iter(ENTRIES[name].methods())), seed=0).fit(X, Y)
    before, after = (scores_and_predictions(each, queries) for each in (model, reloaded(model, tmp_path)))
    assert [each.tobytes() for each in after] == [each.tobytes() for each in before]


@pytest.mark.parametrize("name", CLASSES)
def test_every_listed_class_exists(name):
    assert stored_name(resolve(CLASSES[name])) == name
