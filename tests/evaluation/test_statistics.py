from itertools import product

import numpy as np
import pandas as pd
import pytest
from scipy import stats

from lsmm import evaluate
from lsmm.evaluation.bootstrap import resampled_scores
from lsmm.evaluation.metric_names import built_in_metric
from lsmm.evaluation.statistics import (
    control_difference,
    critical_difference,
    friedman_tests,
    holm,
    indistinct_groups,
    paired_t_tests,
    pairwise_tests,
    summarize,
    wilcoxon,
    wilcoxon_tests,
    win_tie_loss,
)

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
    tests = pairwise_tests(long_table(values).sample(frac=1, random_state=0), plain=True)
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
    assert paired_t_tests(np.array(differences, dtype=float)) == pytest.approx(expected, nan_ok=True)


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
    tests = pairwise_tests(scores, plain=True)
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


def test_repeats_take_the_overlap_of_one_repeats_folds_and_never_the_plain_test():
    ours, theirs = np.random.default_rng(0).normal([[0.51], [0.5]], 0.02, (2, 15))
    test = pairwise_tests(long_table({"a": ours, "b": theirs}), repeats=3, plain=True).iloc[0]
    t = (ours - theirs).mean() / np.sqrt((ours - theirs).var(ddof=1) * (1 / 15 + 1 / 4))
    assert [test.p_value, test.corrected_p_value] == pytest.approx([2 * stats.t.sf(abs(t), 14)] * 2)


def test_the_bootstrap_is_paired_and_agrees_with_a_t_test_over_the_rows():
    random = np.random.default_rng(0)
    Y, noise = random.random((400, 4)) < 0.3, random.random((400, 4))
    # The two methods err on the same cells but for a few, which an unpaired test could not see.
    predictions = {"a": Y ^ (noise < 0.2), "b": Y ^ (noise < 0.2), "same": Y ^ (noise < 0.2)}
    predictions["b"][:20] = ~Y[:20]
    values = {name: [evaluate(Y, P, P, ["subset_accuracy"])["subset_accuracy"]] for name, P in predictions.items()}
    resamples = pd.concat(
        pd.DataFrame(resampled_scores(Y, P, P, ["subset_accuracy"], 0)).assign(method=name, resample=range(1000))
        for name, P in predictions.items()
    ).assign(dataset="toy")
    metrics = {"subset_accuracy": built_in_metric("subset_accuracy")}
    tests = pairwise_tests(long_table(values, "subset_accuracy"), metrics, resamples=resamples)
    right = {name: (P == Y).all(axis=1).astype(float) for name, P in predictions.items()}
    assert stats.norm.isf(tests["p_value"][0] / 2) == pytest.approx(stats.ttest_rel(right["a"], right["b"])[0], rel=0.1)
    assert stats.ttest_ind(right["a"], right["b"]).pvalue > 0.3
    assert list(tests["outcome"][:3]) == ["win", "tie", "loss"]
    assert tests["p_value"][1] == 1


@pytest.mark.parametrize("seed", range(4))
def test_wilcoxon_matches_scipy_and_every_choice_of_signs(seed):
    random = np.random.default_rng(seed)
    distinct, tied = random.normal(0.5, 1, 12), random.integers(-2, 5, 9) / 10
    assert wilcoxon(pd.Series(distinct)) == pytest.approx(stats.wilcoxon(distinct, method="exact").pvalue)
    nonzero = tied[tied != 0]
    ranks = stats.rankdata(abs(nonzero))
    sums = np.array(list(product([-1, 1], repeat=len(ranks)))) @ ranks
    assert wilcoxon(pd.Series([*tied, NAN])) == pytest.approx(np.mean(abs(sums) >= abs(np.sign(nonzero) @ ranks)))


def test_wilcoxon_against_a_control():
    means = np.arange(1, 7)[:, None] * [0.1, 0.05, 0.1, NAN]
    found = wilcoxon_tests(summary_of(means), "m0")
    assert list(found["against"]) == ["m1", "m2", "m3"]
    expected = [[6, 0.175, 2 / 64, 4 / 64], [6, 0, 1, 1], [0, NAN, NAN, NAN]]
    np.testing.assert_allclose(found[["datasets", "difference", "p_value", "holm_p_value"]], expected)


def test_the_bonferroni_dunn_difference_splits_the_level_among_the_rivals():
    assert control_difference(4, 14) == pytest.approx(stats.norm.isf(0.025 / 3) * np.sqrt(4 * 5 / (6 * 14)))
    assert control_difference(2, 9) == pytest.approx(critical_difference(2, 9))
