import numpy as np
import pandas as pd
import pytest
from scipy import sparse, stats
from scipy.spatial.distance import cdist
from sklearn.decomposition import PCA

from lsmm import LSMM, MLKNN
from lsmm.errors import InputError
from lsmm.hubness import k_occurrence, measure_hubness

X = np.random.default_rng(0).normal(size=(90, 20))
Y = (X[:, :3] > 0).astype(int)


def neighbours(distances, k):
    n = len(distances)
    return np.array([sorted(set(range(n)) - {i}, key=lambda j: (distances[i, j], j))[:k] for i in range(n)])


def assert_measures(found, distances, to_centroid, targets, k):
    lists = neighbours(distances, k)
    counts = np.array([(lists == row).sum() for row in range(len(lists))])
    assert np.array_equal(found.k_occurrence, counts)
    assert found.skewness == pytest.approx(stats.skew(counts))
    assert found.hubs.tolist() == sorted(np.flatnonzero(counts > 2 * k), key=lambda row: -counts[row])
    assert found.antihubs.tolist() == np.flatnonzero(counts == 0).tolist()
    np.testing.assert_allclose(found.centroid_similarity, to_centroid, atol=1e-9)
    assert found.centroid_correlation == pytest.approx(stats.spearmanr(counts, to_centroid).statistic)
    wrong = [np.mean(targets[i] != targets[j]) for i, row in enumerate(lists) for j in row]
    assert found.wrong_label_share == pytest.approx(np.mean(wrong))


@pytest.mark.parametrize("layout", [np.asarray, sparse.csr_matrix, pd.DataFrame])
@pytest.mark.parametrize("y", [Y, np.array(["a", "b", "c", "d"])[Y.sum(axis=1)]])
def test_euclidean(y, layout):
    found = measure_hubness(layout(X), y, k=4)
    assert_measures(found, cdist(X, X), -np.linalg.norm(X - X.mean(axis=0), axis=1), y, 4)
    assert len(found.hubs) and len(found.antihubs) and found.centroid_correlation > 0.5


def test_cosine():
    distances = cdist(X + 1, X + 1, "cosine")
    found = measure_hubness(X + 1, Y, k=4, metric="cosine", label=1)
    assert_measures(found, distances, 1 - distances.mean(axis=1), Y[:, 1], 4)


@pytest.mark.filterwarnings("error")
def test_a_transformer_fitted_on_named_columns():
    frame = pd.DataFrame(X).add_prefix("x")
    pca = PCA(5).fit(frame)
    Z = pca.transform(frame)
    assert_measures(measure_hubness(frame, Y, metric=pca), cdist(Z, Z), -np.linalg.norm(Z, axis=1), Y, 10)


@pytest.mark.parametrize("partition", ["semantic", "cluster"])
def test_lsmm_measures_each_row_in_its_own_part(partition):
    model = MLKNN(metric=LSMM(partition=partition)).fit(X, Y)
    metric, label = model.metric_, 2
    maps = metric.global_map_ + metric.local_maps_[label, metric.parts_[:, label]]
    distances = np.linalg.norm(np.einsum("ijd,jdr->ijr", X[:, None] - X, maps), axis=2)
    to_centroid = -np.linalg.norm(np.einsum("jd,jdr->jr", X - X.mean(axis=0), maps), axis=1)
    found = measure_hubness(X, Y, metric=metric, label=label)
    assert_measures(found, distances, to_centroid, Y[:, label], 10)
    assert found.skewness == model.skewness_[label]
    with pytest.raises(InputError, match="label=0 to 2"):
        measure_hubness(X, Y, metric=metric)
    with pytest.raises(InputError, match="Pass y"):
        measure_hubness(X, metric=metric)


def test_k_occurrence_skips_the_diagonal_and_breaks_ties_by_index():
    assert k_occurrence(np.ones((4, 4)), 2).tolist() == [3, 3, 2, 0]
    S = np.random.default_rng(0).integers(0, 9, (300, 300)).astype(np.uint8)
    expected = np.bincount(neighbours(-S.astype(int), 5).ravel(), minlength=300)
    assert np.array_equal(k_occurrence(S, 5), expected)
    assert np.array_equal(k_occurrence(sparse.csr_array(S), 5), expected)


@pytest.mark.filterwarnings("error")
def test_undefined_measures_are_nan():
    found = measure_hubness(np.eye(4), k=3)
    assert found.skewness == 0 and np.isnan(found.centroid_correlation) and np.isnan(found.wrong_label_share)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: k_occurrence(X, 3), "square"),
        (lambda: k_occurrence(np.eye(3), 3), "at least 4 rows"),
        (lambda: measure_hubness(X, k=0), "k=0"),
        (lambda: measure_hubness(X, k=90), "at least 91 rows"),
        (lambda: measure_hubness(X, Y[:5]), "y has 5"),
        (lambda: measure_hubness(X, X[:, 0]), "continuous"),
        (lambda: measure_hubness(X, ["a"] * 89 + [None]), "missing"),
        (lambda: measure_hubness(X, Y, label=3), "label=3"),
        (lambda: measure_hubness(X, metric="manhattan"), "'euclidean'"),
        (lambda: measure_hubness(X, metric=MLKNN()), "metric_"),
    ],
)
def test_bad_input(call, message):
    with pytest.raises(InputError, match=message):
        call()
