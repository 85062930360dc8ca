"""The sentences of docs/hubness-results.md are written, not generated. New stored results must still bear them out."""

import pandas as pd
import pytest

from lsmm._support.files import REFERENCE
from lsmm.papers.hubness.centering import compare_studies
from lsmm.papers.hubness.settings import KERNELS, read_frame

MEASURED = REFERENCE / "hubness/measured"
BETA = "regularized_laplacian_{}".format


@pytest.fixture(scope="module")
def scores():
    results = pd.concat(map(read_frame, MEASURED.glob("documents-*.csv")))
    return results.pivot(index=["preprocessing", "corpus"], columns="measure")


def test_centring_lowers_the_skewness_with_one_exception(scores):
    skewness = scores["skewness"]
    assert skewness.index[skewness["centered"] >= skewness["cosine"]].tolist() == [("log_counts", "tdt2")]


def test_a_moderate_beta_helps_and_commute_time_overcorrects(scores):
    main = scores.loc["counts"]
    assert main["skewness"][list(KERNELS)].idxmin(axis=1).tolist() == [BETA(1)] * 3
    gains = main["accuracy"].sub(main["accuracy", "cosine"], axis=0) > 0
    assert gains.index[gains["centered"]].tolist() == gains.index[gains[BETA(1)]].tolist() == ["r52"]
    assert not gains["commute_time"].any()
    assert (main["centroid_correlation", "commute_time"] < 0).all()


def test_log_counts_raise_the_accuracy(scores):
    accuracy = scores["accuracy", "cosine"]
    assert (accuracy["log_counts"] > accuracy["counts"]).all()


def test_only_a_relative_beta_starts_near_cosine(scores):
    skewness = scores["skewness"].xs("mini_newsgroups", level="corpus")
    assert (skewness[BETA(0.01)] > 0.95 * skewness["cosine"]).all()
    assert (skewness["absolute_laplacian_0.01"] < 0.75 * skewness["cosine"]).all()


def test_the_degree_of_a_terms_neighbour_falls_with_beta():
    terms = read_frame(MEASURED / "genia-terms.csv")
    for degree in ("degree", "weighted_degree"):
        means = [terms[degree][terms[measure]].mean() for measure in ("cosine", *KERNELS)]
        assert means == sorted(means, reverse=True) and means[-1] < means[0]


def test_centring_never_harms_the_euclidean_distance_and_harms_lsmm_where_there_are_no_hubs():
    changes = compare_studies(REFERENCE / "hubness/plain", REFERENCE / "hubness/centered").query("metric != 'skewness'")
    with_lsmm = changes["method"].str.contains("LSMM")
    assert "loss" not in set(changes.loc[~with_lsmm, "outcome"])
    counts = pd.crosstab(changes.loc[with_lsmm, "dataset"], changes.loc[with_lsmm, "outcome"])
    assert 1 < counts["win"].sum() / counts["loss"].sum() < 1.5
    assert set(counts["loss"].nlargest(2).index) == {"emotions", "birds"}
