from dataclasses import replace

import numpy as np
import pytest
from reader_support import read, write
from scipy import sparse
from sklearn.base import clone
from sklearn.decomposition import PCA
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.preprocessing import StandardScaler, normalize
from threadpoolctl import threadpool_limits

from lsmm import load_model, save_model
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


def test_a_large_number_beside_text_is_standardized(tmp_path):
    data = read(write(tmp_path, "a.csv", "b,price,t\naa,10,a\nbb,20,a\n"), tags="t", text="b")
    with pytest.warns(DataWarning, match="standardized, since the scale of 'price'"):
        assert FeaturePreparation().fit_transform(data).tolist() == [[1, 0, -1], [0, 1, 1]]
    assert FeaturePreparation(standardize=False).fit_transform(data).tolist() == [[1, 0, 10], [0, 1, 20]]


@pytest.mark.parametrize("store", [np.asarray, sparse.csr_matrix])
@pytest.mark.parametrize("units", [[1, 4], [1, 1, 1000, 1], [1e4, 1e4, 1, 1, 1], [50, 70, 100, 60, 0.01]])
def test_columns_in_other_units_are_standardized(units, store):
    X = np.random.default_rng(0).normal(size=(500, len(units)))
    with pytest.warns(DataWarning, match="`standardize=False`"):
        fitted = FeaturePreparation().fit(dataset(store(X * units)))
    assert fitted.standardized_
    np.testing.assert_allclose(fitted.transform(dataset(X * units)), StandardScaler().fit_transform(X), atol=1e-12)


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize(
    "X",
    [
        np.random.default_rng(0).normal(size=(500, 1)) * 1000,
        np.random.default_rng(0).normal(size=(500, 50)) / np.arange(1, 51),
        np.random.default_rng(0).normal(size=(500, 20)) * np.r_[np.ones(19), 1e-3],
        np.random.default_rng(0).random((500, 3)) < [0.5, 0.005, 0.005],
        np.column_stack([np.arange(500), np.full(500, 7)]),
    ],
    ids=["one column", "a steady decay", "one that hardly varies", "yes or no", "beside a constant"],
)
def test_columns_in_like_units_keep_their_scales(X):
    fitted = FeaturePreparation().fit(dataset(X))
    assert not fitted.standardized_
    np.testing.assert_array_equal(fitted.transform(dataset(X * 100)), X * 100)


def test_evidence_is_a_known_word_a_known_category_or_a_value(tmp_path):
    rows = ["tap drips!,red,1", "tap leaks!,blue,2", "the tap,,", ",red,", ",,0", ",,", "taps!,green,"]
    file = write(tmp_path, "a.csv", "b,colour,v,t\n" + "".join(f"{row},a\n" for row in rows))
    data = read(file, tags="t", text="b", nominal="colour", numeric="v")
    fitted = FeaturePreparation(rich_text=True).fit(data.take([0, 1]))
    assert fitted.has_evidence(data).tolist() == [True] * 5 + [False] * 2
    for store in np.asarray, sparse.csr_matrix:
        numbers = dataset(store([[0, 0], [np.nan, -1], [np.nan, np.nan]]))
        assert FeaturePreparation().fit(numbers).has_evidence(numbers).tolist() == [True, True, False]


@pytest.fixture
def embedded(posts):
    """The first row's text is empty."""
    vectors = normalize(np.random.default_rng(0).normal(size=(len(posts), 6)) + 1).astype(np.float32)
    vectors[0] = 0
    return replace(posts, embeddings=vectors)


@pytest.mark.parametrize("standardize", [False, True])
def test_embeddings_stand_beside_the_words(posts, embedded, standardize):
    fitted = FeaturePreparation("none", standardize=standardize, embedding_weight=2).fit(embedded.take(slice(25)))
    X = fitted.transform(embedded)
    expected = 2 * normalize(embedded.embeddings - embedded.embeddings[1:25].mean(axis=0))
    expected[0] = 0
    np.testing.assert_allclose(X[:, fitted.embedding_columns_], expected, atol=1e-6)
    np.testing.assert_array_equal(X[:, :-6], clone(fitted).fit(posts.take(slice(25))).transform(posts))
    assert fitted.feature_names(posts)[-6:] == [f"(meaning){n}" for n in range(1, 7)]
    named = fitted.named_effects(embedded.take([1]), np.ones((1, X.shape[1])))
    assert (named.names[-1], named.effects[0, -1]) == ("(meaning)", 6)
    with pytest.raises(InputError, match="lack embeddings of 6 numbers"):
        fitted.transform(posts)


def test_a_reduction_takes_words_and_embeddings_together(embedded, tmp_path):
    save_model(FeaturePreparation("pca").fit(embedded), tmp_path / "a.lsmm")
    fitted = load_model(tmp_path / "a.lsmm")
    twin = PCA(0.95, svd_solver="full").fit_transform(FeaturePreparation("none").fit_transform(embedded))
    np.testing.assert_allclose(fitted.transform(embedded), twin, atol=1e-9)
    assert not twin[:, fitted.embedding_columns_].size


def test_with_embeddings_only_an_empty_text_is_without_evidence(tmp_path):
    data = read(write(tmp_path, "a.csv", "b,t\ntap,a\nfaucet,a\n,a\n"), tags="t", text="b")
    data = replace(data, embeddings=np.eye(3, 2, dtype=np.float32))
    assert FeaturePreparation().fit(data.take([0])).has_evidence(data).tolist() == [True, True, False]


def test_the_factors_give_the_reduced_rows(posts):
    fitted = FeaturePreparation("pca").fit(posts)
    rows, directions = fitted.factors(posts)
    np.testing.assert_allclose(rows @ directions - fitted.offset_, fitted.transform(posts), atol=1e-12)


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


def test_a_second_fit_keeps_nothing_of_the_first(posts):
    used = FeaturePreparation("pca")
    used.fit_transform(posts.take(slice(5)))
    np.testing.assert_array_equal(used.fit_transform(posts), FeaturePreparation("pca").fit_transform(posts))


@pytest.mark.parametrize("reduce", ["pca", "svd"])
@pytest.mark.parametrize("shape", [(1, 3), (4, 3), (3, 5), (12, 12)])
def test_rows_that_do_not_vary(shape, reduce, randomized):
    result = FeaturePreparation(reduce).fit_transform(dataset(np.ones(shape)))
    np.testing.assert_array_equal(result, np.zeros((shape[0], 1)))


@pytest.mark.parametrize("reduce", ["pca", "none"])
def test_wide_sparse_data_is_never_made_dense(reduce):
    with pytest.raises(TooLargeError, match="Use `reduce=svd`"):
        FeaturePreparation(reduce).fit(dataset(sparse.eye(20_000, 50_000)))


@pytest.mark.parametrize(
    "settings",
    [{"reduce": "lda"}, {"variance": 95}, {"max_components": 0}, {"standardize": "no"}, {"embedding_weight": -1}],
)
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
    assert FeaturePreparation("pca" if width else "none", standardize=False).fit(data).n_features_out_ == (
        width or shape[1]
    )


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
