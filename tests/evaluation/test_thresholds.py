import re

import numpy as np
import pytest
from sklearn.metrics import f1_score, precision_score, recall_score

from lsmm.errors import InputError
from lsmm.evaluation.thresholds import (
    OutOfReachError,
    Rule,
    expected_rates,
    find_thresholds,
    limited,
    parse_rule,
    rates,
)


def draw(n_rows, seed, digits=12):
    """Probabilities, and labels that follow them."""
    generator = np.random.default_rng(seed)
    scores = generator.beta([0.3, 0.5, 0.15], [1, 0.7, 1], (n_rows, 3)).round(digits)
    return scores, (generator.random(scores.shape) < scores).astype(int)


def f1(Y, decisions):
    return 2 * (Y & decisions).sum() / (Y.sum() + decisions.sum())


@pytest.mark.parametrize(
    ("given", "rule"),
    [
        ("Macro-F1", Rule("macro_f1")),
        (0.3, Rule("number", 0.3)),
        (np.float32(0.5), Rule("number", 0.5)),
        ("-1e-1", Rule("number", -0.1)),
        ("precision = .8", Rule("precision", 0.8)),
        ("recall=1", Rule("recall", 1.0)),
    ],
)
def test_rules_as_people_write_them(given, rule):
    assert str(parse_rule(given)) == str(rule) == str(parse_rule(str(rule)))


@pytest.mark.parametrize("given", ["f1", "precision", "precision=80", "recall=0", "macro_f1=1", "nan", "", None, True])
def test_other_rules_are_refused(given):
    with pytest.raises(InputError, match=r"precision=0\.8"):
        parse_rule(given)


@pytest.mark.parametrize("digits", [1, 12])
def test_each_aim_is_met_as_well_as_by_trying_every_threshold(digits):
    scores, Y = draw(80, 0, digits)
    tried = [scores > threshold for threshold in [-1, *np.unique(scores)]]
    hamming, micro, macro = (
        scores > find_thresholds(Rule(name), scores, Y) for name in ("hamming_loss", "micro_f1", "macro_f1")
    )
    assert (hamming != Y).sum() == min((each != Y).sum() for each in tried)
    assert f1(Y, micro) == max(f1(Y, each) for each in tried)
    for label, y in enumerate(Y.T):
        assert f1(y, macro[:, label]) == max(f1(y, each[:, label]) for each in tried)


def test_a_rare_label_takes_the_shared_threshold():
    scores, Y = draw(80, 0)
    Y[:, 2] = np.arange(80) == scores[:, 2].argmin()
    assert find_thresholds(Rule("macro_f1"), scores, Y)[2] == find_thresholds(Rule("micro_f1"), scores, Y)[2]


def test_probabilities_stand_in_for_the_labels():
    scores, Y = draw(20_000, 0)
    assert find_thresholds(Rule("hamming_loss"), scores[:0], Y[:0], calibrated=True).tolist() == [0.5] * 3
    expected, observed = (find_thresholds(Rule("macro_f1"), scores, Y, calibrated) for calibrated in (True, False))
    assert rates(scores > expected, Y).macro_f1 == pytest.approx(rates(scores > observed, Y).macro_f1, abs=0.003)


@pytest.mark.parametrize("rule", [Rule("precision", 0.7), Rule("precision", 0.9), Rule("recall", 0.9)])
def test_a_promise_holds_on_new_rows(rule):
    new_scores, new_Y = draw(20_000, 99)

    def kept(n_rows, seed):
        return getattr(rates(new_scores > find_thresholds(rule, *draw(n_rows, seed)), new_Y), rule.name)

    assert kept(10_000, 0) == pytest.approx(rule.value, abs=0.02)
    granted = [seed for seed in range(40) if is_granted(rule, *draw(1000, seed))]
    assert len(granted) >= 30
    assert np.mean([kept(1000, seed) >= rule.value - 0.03 for seed in granted]) >= 0.95


def test_a_promise_out_of_reach_names_the_most_that_can_be_had():
    scores, Y = draw(60, 0)
    with pytest.raises(OutOfReachError, match=r"precision=0\.99 is out of reach") as refusal:
        find_thresholds(Rule("precision", 0.99), scores, Y)
    most = parse_rule(re.search(r"to (\S+) or less", str(refusal.value))[1])
    assert rates(scores > find_thresholds(most, scores, Y), Y).precision >= most.value
    with pytest.raises(OutOfReachError):
        find_thresholds(Rule("precision", most.value + 0.01), scores, Y)


def test_recall_is_not_bought_by_predicting_everything():
    scores, Y = draw(2000, 0)
    with pytest.raises(OutOfReachError):
        find_thresholds(Rule("recall", 0.95), np.where(scores > 0.5, scores, 0), Y)


def test_top_and_at_least_one():
    scores = np.array([[0.9, 0.6, 0.6, 0.7], [0.1, 0.3, 0.3, 0.0], [0.45, 0.2, 0.0, 0.0]])
    decisions = scores > [0.5, 0.5, 0.5, 0.8]
    decisions[2, 1] = True
    assert limited(decisions, scores, top=2).tolist() == [[1, 1, 0, 0], [0, 0, 0, 0], [0, 1, 0, 0]]
    assert limited(decisions, scores, 1, at_least_one=True).tolist() == [[1, 0, 0, 0], [0, 1, 0, 0], [0, 1, 0, 0]]


def test_the_rates_are_scikit_learn_s():
    scores, Y = draw(50, 0)
    decisions = scores > 0.4
    pooled = [measure(Y, decisions, average="micro") for measure in (precision_score, recall_score, f1_score)]
    untagged = sum(not row.any() for row in decisions) / 50
    assert rates(decisions, Y) == pytest.approx([*pooled, f1_score(Y, decisions, average="macro"), untagged])


def is_granted(*arguments, **options):
    try:
        find_thresholds(*arguments, **options)
    except OutOfReachError:
        return False
    return True


@pytest.mark.parametrize("n_rows", [30, 300, 3000])
def test_a_precision_that_no_threshold_has_is_seldom_granted(n_rows):
    generator = np.random.default_rng(0)
    draws = ((generator.random((n_rows, 1)), generator.random((n_rows, 1)) < 0.76) for _ in range(200))
    assert np.mean([is_granted(Rule("precision", 0.8), *each) for each in draws]) <= 0.03


@pytest.mark.parametrize("rule", [Rule("precision", 0.7), Rule("recall", 0.7)])
def test_copies_of_a_row_or_of_a_label_are_no_further_evidence(rule):
    scores, Y = draw(300, 0)
    scores, Y = scores[:, 1:2], Y[:, 1:2]
    alone, rows = find_thresholds(rule, scores, Y)[0], np.repeat(np.arange(300), 9)
    assert find_thresholds(rule, scores[rows], Y[rows], groups=rows)[0] == pytest.approx(alone, abs=0.03)
    assert find_thresholds(rule, scores[:, [0] * 9], Y[:, [0] * 9])[0] == pytest.approx(alone, abs=0.03)
    assert find_thresholds(rule, scores[rows], Y[rows])[0] != pytest.approx(alone, abs=0.03)


def test_seven_right_decisions_promise_nothing_but_two_dozen_do():
    scores = np.linspace(1, 0, 200)[:, None]
    assert not is_granted(Rule("precision", 0.7), scores, np.arange(200)[:, None] < 7)
    assert is_granted(Rule("precision", 0.9), scores, np.arange(200)[:, None] < 24)


@pytest.mark.parametrize("rule", ["hamming_loss", "micro_f1", "macro_f1", "precision=0.7", "recall=0.8"])
def test_unknown_labels_count_nowhere(rule):
    scores, Y = draw(400, 0)
    partly = np.where(np.arange(400)[:, None] < 300, Y, np.nan)
    thresholds = find_thresholds(parse_rule(rule), scores, partly)
    assert thresholds.tolist() == find_thresholds(parse_rule(rule), scores[:300], Y[:300]).tolist()
    assert rates(scores > thresholds, partly)[:4] == rates(scores[:300] > thresholds, Y[:300])[:4]


def test_rows_that_get_no_tag_count_against_a_recall():
    scores, Y = draw(2000, 0)
    scores[::4] = -np.inf
    assert rates(scores > find_thresholds(Rule("recall", 0.6), scores, Y), Y).recall >= 0.6
    assert not is_granted(Rule("recall", 0.8), scores, Y)


def test_a_rule_is_judged_on_rows_that_did_not_choose_its_thresholds():
    generator, rule = np.random.default_rng(0), Rule("macro_f1")
    (scores, Y), new = ((generator.random((n, 200)), generator.random((n, 200)) < 0.15) for n in (60, 3000))
    thresholds = find_thresholds(rule, scores, Y)
    truth = rates(new[0] > thresholds, new[1]).macro_f1
    assert rates(scores > thresholds, Y).macro_f1 > truth + 0.08
    assert expected_rates(rule, scores, Y).macro_f1 == pytest.approx(truth, abs=0.025)


@pytest.mark.parametrize("number", [1, 60])
def test_a_threshold_that_no_probability_passes_is_refused(number):
    assert parse_rule(number) == Rule("number", number)
    with pytest.raises(InputError, match="between 0 and 1"):
        parse_rule(number, probabilities=True)


def test_a_target_that_only_all_the_rows_support_is_not_judged():
    scores, Y = np.linspace(1, 0, 200)[:, None], np.arange(200)[:, None] < 24
    assert np.isnan(expected_rates(Rule("precision", 0.9), scores, Y)).all()
