import numpy as np
import pandas as pd
import pytest
from scipy import stats

from lsmm.evaluation.ranks import critical_difference, friedman_tests, indistinct_groups
from lsmm.evaluation.statistics import holm, paired_t_test, paired_t_tests, pairwise_tests, summarize, win_tie_loss

NAN = np.nan


def long_table(by_method, metric="average_precision", dataset="toy"):
    rows = [
        (dataset, method, fold, metric, value)
        for method, folds in by_method.items()
        for fold, value in enumerate(folds)
    ]
    return pd.DataFrame(rows, columns=["dataset", "method", "fold", "metric", "value"])


def summary_of(means, metric="hamming_loss"):
    """From an array of data sets x methods."""
    parts = [
        long_table({f"m{j}": [mean] for j, mean in enumerate(row)}, metric, f"d{i}") for i, row in enumerate(means)
    ]
    return summarize(pd.concat(parts))


def slow_holm(p_values):
    ascending = sorted(p for p in p_values if not np.isnan(p))
    return [
        NAN if np.isnan(p) else min(1, max((len(ascending) - i) * q for i, q in enumerate(ascending) if q <= p))
        for p in p_values
    ]


@pytest.mark.parametrize("folds", [2, 3, 10])
def test_every_pair_matches_scipy_and_the_corrected_formula(folds):
    random = np.random.default_rng(folds)
    values = {name: random.normal(0.5 + shift, 0.02, folds) for name, shift in zip("zab", [0, 0.01, 0.1], strict=True)}
    tests = pairwise_tests(long_table(values).sample(frac=1, random_state=0))
    assert len(tests) == 6
    for test in tests.itertuples():
        ours, theirs = values[test.method], values[test.against]
        differences = ours - theirs
        t = differences.mean() / np.sqrt(differences.var(ddof=1) * (1 / folds + 1 / (folds - 1)))
        assert test.difference == pytest.approx(differences.mean())
        assert test.p_value == pytest.approx(stats.ttest_rel(ours, theirs).pvalue)
        assert test.corrected_p_value == pytest.approx(2 * stats.t.sf(abs(t), folds - 1))
    for _, family in tests.groupby("method"):
        assert list(family["holm_p_value"]) == pytest.approx(slow_holm(family["corrected_p_value"]))


@pytest.mark.parametrize(
    ("differences", "expected"),
    [
        ([0, 0, 0], (0, 1)),
        ([1e-16, 1e-16, 1e-16], (0, 1)),
        ([0.25, 0.25, 0.25], (0.25, 0)),
        ([0.25, NAN, NAN], (0.25, NAN)),
        ([NAN, NAN], (NAN, NAN)),
        ([1, NAN, 2, 4], (7 / 3, stats.ttest_1samp([1, 2, 4], 0).pvalue)),
    ],
)
@pytest.mark.filterwarnings("error")
def test_zero_variance_and_undefined_folds(differences, expected):
    assert paired_t_test(np.array(differences, dtype=float)) == pytest.approx(expected, nan_ok=True)


def test_the_plain_test_keeps_its_level_and_the_corrected_one_is_stricter():
    noise = np.random.default_rng(0).normal(size=(20_000, 10))
    plain, corrected = paired_t_tests(noise)[1], paired_t_tests(noise, overlap=1 / 9)[1]
    assert np.mean(plain < 0.05) == pytest.approx(0.05, abs=0.005)
    assert (corrected > plain).all()


def test_holm_matches_its_definition():
    p_values = np.random.default_rng(0).choice([NAN, 0, 0.001, 0.01, 0.02, 0.04, 0.3, 1], size=(200, 6))
    np.testing.assert_allclose(holm(p_values), [slow_holm(row) for row in p_values])
    np.testing.assert_allclose(holm(np.array([0.04, 0.01, 0.03])), [0.06, 0.03, 0.06])


def test_counts_follow_each_metrics_direction():
    higher = {"a": [0.8, 0.9, 0.85], "b": [0.5, 0.61, 0.54]}
    borderline = {"a": [0.57, 0.6, 0.63], "b": [0.5, 0.5, 0.5]}  # p is 0.029, and 0.068 once corrected
    scores = pd.concat(
        [
            long_table(higher, "average_precision"),
            long_table(borderline, "macro_f1"),
            long_table(higher, "hamming_loss"),
            long_table({"a": [0.1, 0.2, 0.3], "b": [0.2, 0.1, 0.3]}, "coverage"),
            long_table({"a": [NAN] * 3, "b": [0.5] * 3}, "macro_auc"),
        ]
    )
    tests = pairwise_tests(scores)
    assert win_tie_loss(tests).to_numpy().tolist() == [["a", "b", 2, 1, 1, 1], ["b", "a", 1, 1, 2, 1]]
    assert win_tie_loss(tests, "corrected_outcome").to_numpy().tolist()[0] == ["a", "b", 1, 2, 1, 1]


def test_one_method_has_nothing_to_be_tested_against():
    tests = pairwise_tests(long_table({"a": [0.1, 0.2]}))
    assert tests.empty
    assert win_tie_loss(tests).empty


@pytest.mark.parametrize("seed", range(3))
def test_friedman_matches_scipy_with_ties(seed):
    means = np.random.default_rng(seed).integers(0, 5, size=(8, 5)) / 10
    result, expected = friedman_tests(summary_of(means)), stats.friedmanchisquare(*means.T)
    assert result.loc[0, ["statistic", "p_value"]].tolist() == pytest.approx([expected.statistic, expected.pvalue])
    np.testing.assert_allclose(result["mean_rank"], stats.rankdata(means, axis=1).mean(axis=0))


def test_friedman_ranks_high_precision_first_and_leaves_out_what_is_undefined():
    means = [[0.1, 0.2, 0.3, NAN]] * 3 + [[0.9, NAN, 0.1, NAN]]
    result = friedman_tests(summary_of(means, "average_precision"))
    assert result[["method", "mean_rank", "datasets"]].to_numpy().tolist() == [["m0", 3, 3], ["m1", 2, 3], ["m2", 1, 3]]


def test_friedman_with_all_equal_or_too_little():
    assert friedman_tests(summary_of(np.ones((3, 3)))).loc[0, ["statistic", "p_value"]].tolist() == [0, 1]
    assert friedman_tests(summary_of(np.eye(2, 5))).empty
    assert friedman_tests(summary_of(np.eye(5, 2))).empty


def test_critical_difference_bounds_the_range_of_random_mean_ranks():
    assert critical_difference(2, 9) == pytest.approx(stats.norm.ppf(0.975) / 3)
    ranks = np.random.default_rng(0).permuted(np.tile(np.arange(6), (20_000, 40, 1)), axis=-1).mean(axis=1)
    assert np.mean(np.ptp(ranks, axis=1) >= critical_difference(6, 40)) == pytest.approx(0.05, abs=0.01)


def test_bars_join_exactly_the_pairs_that_are_too_close():
    assert indistinct_groups([1, 1.5, 2, 2.4, 5], 1.2) == [(0, 2), (1, 3)]
    for ranks in np.sort(np.random.default_rng(0).integers(0, 12, size=(30, 7))):
        groups = indistinct_groups(list(ranks), 3)
        for i, j in zip(*np.triu_indices(7, 1), strict=True):
            assert any(first <= i and j <= last for first, last in groups) == (ranks[j] - ranks[i] < 3)
