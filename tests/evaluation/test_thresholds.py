import re

import numpy as np
import pytest
from sklearn.metrics import f1_score, precision_score, recall_score

from lsmm.errors import InputError
from lsmm.evaluation.thresholds import OutOfReachError, Rule, find_thresholds, limited, parse_rule, rates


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

    assert kept(10_000, 0) == pytest.approx(rule.value, abs=0.015)
    assert np.mean([kept(400, seed) >= rule.value - 0.03 for seed in range(40)]) >= 0.9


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
