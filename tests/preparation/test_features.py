import json

import numpy as np
import pytest
from reader_support import read, write
from scipy import sparse
from sklearn.base import clone
from sklearn.decomposition import PCA
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.preprocessing import StandardScaler
from threadpoolctl import threadpool_limits

from lsmm.datasets.dataset import Dataset
from lsmm.errors import DataWarning, InputError, TooLargeError
from lsmm.preparation import features
from lsmm.preparation.features import FeaturePreparation


def dataset(X):
    rows, width = np.shape(X)
    return Dataset(X=X, Y=np.zeros((rows, 0)), feature_names=list(map(str, range(width))), label_names=[])


def decaying(rows, width, seed=0):
    rng = np.random.default_rng(seed)
    return (rng.normal(size=(rows, width)) + 2) * (rng.random((rows, width)) < 0.3) * 0.93 ** np.arange(width)


@pytest.fixture
def randomized(monkeypatch):
    monkeypatch.setattr(features, "EXACT_SVD_SIDE", 10)


@pytest.fixture
def posts(tmp_path):
    rng = np.random.default_rng(0)
    cells = [[" ".join(f"w{n}" for n in rng.zipf(1.5, size)) for size in (3, 12)] for _ in range(40)]
    rows = [f"{title},{'' if n % 9 == 0 else n / 50},{body},a\n" for n, (title, body) in enumerate(cells)]
    return read(write(tmp_path, "a.csv", "title,v,body,tags\n" + "".join(rows)), tags="tags", text="title,body")


@pytest.mark.parametrize("store", [np.asarray, sparse.csr_matrix])
@pytest.mark.parametrize("shape", [(1100, 30), (25, 60)])
def test_pca_agrees_with_scikit_learn(shape, store):
    X, new = decaying(*shape), decaying(7, shape[1], seed=1)
    twin = PCA(0.95, svd_solver="full").fit(X)
    fitted = FeaturePreparation("pca", max_components=2).fit(dataset(store(X)))
    np.testing.assert_allclose(fitted.transform(dataset(store(new))), twin.transform(new), atol=1e-9)
    assert fitted.variance_kept_ == pytest.approx(twin.explained_variance_ratio_.sum())


def test_the_randomized_svd_is_close_to_the_exact_one(randomized):
    X = decaying(200, 150)
    twin = PCA(10, svd_solver="full").fit(X)
    fitted = FeaturePreparation("svd", max_components=10).fit(dataset(sparse.csr_matrix(X)))
    np.testing.assert_allclose(fitted.transform(dataset(X)), twin.transform(X), atol=1e-3)
    assert fitted.variance_kept_ == pytest.approx(twin.explained_variance_ratio_.sum(), rel=1e-5)


def test_auto_reduces_only_above_the_cap():
    X = decaying(50, 20)
    narrow = FeaturePreparation(max_components=20).fit(dataset(X))
    assert (narrow.reduction_, narrow.variance_kept_) == ("none", 1)
    np.testing.assert_array_equal(narrow.transform(dataset(X)), X)
    wide = FeaturePreparation(max_components=19).fit(dataset(X))
    assert (wide.reduction_, wide.transform(dataset(X)).shape) == ("svd", (50, 19))


@pytest.mark.parametrize("store", [np.asarray, sparse.csr_matrix])
def test_imputation_and_scaling_come_from_the_training_rows(store):
    train = np.array([[0, 0.1, np.nan], [np.nan, 0.1, np.nan], [6, 0.1, np.nan]])
    new = dataset(store(np.array([[np.nan, 1.1, np.nan], [100, np.nan, 2]])))
    given = dataset(store(train))
    filled = FeaturePreparation().fit(given).transform(new)
    np.testing.assert_allclose(filled, [[3, 1.1, 0], [100, 0.1, 2]])
    twin = StandardScaler().fit([[0, 0.1, 0], [3, 0.1, 0], [6, 0.1, 0]])
    scaled = FeaturePreparation(standardize=True).fit(given).transform(new)
    np.testing.assert_allclose(scaled, twin.transform(filled), atol=1e-12)
    assert np.isnan(given.X[1, 0]) and np.isnan(new.X[0, 0])


def test_tfidf_is_that_of_the_training_rows_alone(posts):
    train, test = posts.take(slice(25)), posts.take(slice(25, None))
    title, body = (
        TfidfVectorizer(sublinear_tf=True).fit(train.texts[name]).transform(test.texts[name]).toarray()
        for name in ("title", "body")
    )
    known = [n / 50 for n in range(25) if n % 9]
    v = [[np.mean(known) if n % 9 == 0 else n / 50] for n in range(25, 40)]
    result = FeaturePreparation("none").fit(train).transform(test)
    assert result.shape[1] < posts.X.shape[1]
    np.testing.assert_allclose(result, np.hstack([title, v, body]), atol=1e-12)


def test_a_text_keeps_its_commonest_words(tmp_path, monkeypatch):
    monkeypatch.setattr(features, "MAX_TERMS", 2)
    data = read(write(tmp_path, "a.csv", "b,t\naa bb cc,a\nbb cc,a\ncc dd,a\n"), tags="t", text="b")
    assert [data.feature_names[i] for i in FeaturePreparation().fit(data).columns_] == ["b:bb", "b:cc"]


def test_a_large_number_beside_text_is_reported(tmp_path):
    data = read(write(tmp_path, "a.csv", "b,price,t\naa,10,a\nbb,900,a\n"), tags="t", text="b")
    with pytest.warns(DataWarning, match="'price' drowns out the text"):
        FeaturePreparation().fit(data)
    assert FeaturePreparation(standardize=True).fit_transform(data).tolist() == [[1, 0, -1], [0, 1, 1]]


@pytest.mark.parametrize("reduce", ["pca", "svd"])
def test_a_rows_bits_depend_on_neither_its_batch_nor_the_threads(reduce, randomized):
    X = np.random.default_rng(0).normal(size=(403, 201))
    X[[7, 202, 402]] = X[0]
    results = []
    for threads in 1, 2:
        with threadpool_limits(threads):
            fitted = FeaturePreparation(reduce, max_components=37).fit(dataset(X))
            results.append(fitted.transform(dataset(X)))
    np.testing.assert_array_equal(*results)
    alone = fitted.transform(dataset(sparse.csr_matrix(X[:1])))
    assert (results[0][[0, 7, 202, 402]] == alone).all()


@pytest.mark.parametrize("reduce", ["none", "pca", "svd"])
def test_the_fitted_state_is_plain_data(tmp_path, posts, reduce, randomized):
    fitted = FeaturePreparation(reduce, max_components=5, standardize=True).fit(posts)
    state = {name: value for name, value in vars(fitted).items() if name.endswith("_")}
    arrays = {name: value for name, value in state.items() if isinstance(value, np.ndarray)}
    np.savez(tmp_path / "state.npz", **arrays)
    restored = clone(fitted)
    vars(restored).update(json.loads(json.dumps({name: state[name] for name in state.keys() - arrays.keys()})))
    with np.load(tmp_path / "state.npz", allow_pickle=False) as saved:
        vars(restored).update(saved)
    np.testing.assert_array_equal(restored.transform(posts), fitted.transform(posts))


@pytest.mark.parametrize("reduce", ["pca", "svd"])
@pytest.mark.parametrize("shape", [(1, 3), (4, 3), (3, 5), (12, 12)])
def test_rows_that_do_not_vary(shape, reduce, randomized):
    result = FeaturePreparation(reduce).fit_transform(dataset(np.ones(shape)))
    np.testing.assert_array_equal(result, np.zeros((shape[0], 1)))


@pytest.mark.parametrize("reduce", ["pca", "none"])
def test_wide_sparse_data_is_never_made_dense(reduce):
    with pytest.raises(TooLargeError, match="Use `reduce=svd`"):
        FeaturePreparation(reduce).fit(dataset(sparse.eye(20_000, 50_000)))


@pytest.mark.parametrize("settings", [{"reduce": "lda"}, {"variance": 95}, {"max_components": 0}])
def test_wrong_settings(settings):
    with pytest.raises(InputError, match=next(iter(settings))):
        FeaturePreparation(**settings).fit(dataset(np.eye(3)))


def test_unfit_rows():
    fitted = FeaturePreparation().fit(dataset(np.eye(3)))
    with pytest.raises(InputError, match="2 features, but training had 3"):
        fitted.transform(dataset(np.eye(2)))
    with pytest.raises(InputError, match="infinite"):
        fitted.transform(dataset(np.full((1, 3), np.inf)))


@pytest.mark.parametrize(
    ("name", "shape", "width", "cardinality"),
    [
        ("emotions", (593, 72), None, 1.868),
        ("birds", (645, 258), None, 1.014),
        ("medical", (978, 1449), 348, 1.245),
        ("enron", (1702, 1001), 382, 3.378),
        ("image", (2000, 294), 90, 1.236),
        ("scene", (2407, 294), 128, 1.074),
        ("slashdot", (3782, 1079), 809, 1.177),
        ("arts", (5000, 462), 352, 1.636),
        ("education", (5000, 550), 397, 1.461),
    ],
)
def test_the_papers_sets(shared, name, shape, width, cardinality):
    data = read(sorted((shared / "data").glob(f"{name}-*.arff")) or shared / "data" / f"{name}.mat")
    assert (data.X.shape, round(data.Y.sum() / len(data), 3)) == (shape, cardinality)
    assert FeaturePreparation("pca" if width else "none").fit(data).n_features_out_ == (width or shape[1])


def test_sparse_features_can_stay_sparse_at_any_size():
    X = sparse.eye(20_000, 50_000, format="csr")
    assert (FeaturePreparation("none", keep_sparse=True).fit_transform(dataset(X)) != X).nnz == 0
    assert isinstance(FeaturePreparation("none", keep_sparse=True).fit_transform(dataset(np.eye(3))), np.ndarray)


def test_a_category_of_the_test_rows_alone_changes_no_training_matrix(tmp_path):
    training = "colour,v,t\nred,1,a\nblue,2,a\n,3,a\nred,4,a\n"
    alone, joined = (
        read(write(tmp_path, "a.csv", training + test), tags="t", nominal="colour", numeric="v")
        for test in ("", "green,5,a\n")
    )
    fitted = FeaturePreparation().fit(joined.take(slice(4)))
    np.testing.assert_array_equal(fitted.transform(joined)[:4], FeaturePreparation().fit_transform(alone))
    assert fitted.transform(joined)[4].tolist() == [0, 0, 5]
