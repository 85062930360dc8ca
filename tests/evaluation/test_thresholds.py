import re

import numpy as np
import pytest
from sklearn.metrics import f1_score, precision_score, recall_score

from lsmm.errors import InputError
from lsmm.evaluation.expectations import estimate, expected_decisions, rates
from lsmm.evaluation.rules import OutOfReachError, Rule, Rules, parse_rule
from lsmm.evaluation.thresholds import Evidence, choose_thresholds
from lsmm.evaluation.thresholds import find_thresholds as found_on


def find_thresholds(rule, scores, Y, calibrated=False, groups=None):
    return found_on(rule, Evidence(scores, Y, calibrated, groups))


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
    names = list(map(str, range(200)))
    assert rates(expected_decisions(Rules(rule), names, thresholds, Evidence(scores, Y)), Y).macro_f1 == pytest.approx(
        truth, abs=0.025
    )


@pytest.mark.parametrize("number", [1, 60])
def test_a_threshold_that_no_probability_passes_is_refused(number):
    assert parse_rule(number) == Rule("number", number)
    with pytest.raises(InputError, match="between 0 and 1"):
        parse_rule(number, probabilities=True)


@pytest.mark.parametrize("n_rows", [40, 100, 200, 400, 1000])
@pytest.mark.parametrize("spread", [0, 0.1], ids=["one score", "several"])
def test_a_rare_row_with_many_wrong_tags_is_allowed_for(n_rows, spread):
    """Two rows in a hundred get eight confident wrong tags, so the true precision is .86."""
    generator, granted = np.random.default_rng(0), []
    for _ in range(100):
        Y = np.eye(10, dtype=bool)[generator.integers(2, size=n_rows)]
        tagged = Y | (generator.random((n_rows, 1)) < 0.02) * (np.arange(10) >= 2)
        scores = tagged * (generator.uniform(0.8, 0.9, (n_rows, 1)) + generator.uniform(0, spread, Y.shape))
        granted.append(is_granted(Rule("precision", 0.9), scores, Y))
    assert np.mean(granted) <= 0.06


def test_each_labels_own_promise_holds():
    names, rules = ["a", "b", "c"], Rules(by_label={"*": Rule("precision", 0.7)})
    new_scores, new_Y = draw(20_000, 99)
    kept = []
    for seed in range(40):
        decisions = new_scores > choose_thresholds(rules, names, Evidence(*draw(600, seed)))
        kept += [new_Y[rows, label].mean() >= 0.67 for label, rows in enumerate(decisions.T) if rows.any()]
    assert len(kept) >= 80
    assert np.mean(kept) >= 0.95


def test_a_label_without_support_is_an_error_if_it_is_named_and_else_never_predicted():
    scores, Y = draw(1000, 0)
    Y[:, 2] = np.random.default_rng(0).random(1000) < 0.1
    names, target, evidence = ["a", "b", "noise"], Rule("precision", 0.7), Evidence(scores, Y)
    found = choose_thresholds(Rules(by_label={"*": target, "a": Rule("number", 0.3)}), names, evidence)
    assert found.tolist() == [0.3, find_thresholds(target, scores[:, [1]], Y[:, [1]])[0], np.inf]
    with pytest.raises(OutOfReachError, match="For the label 'noise'"):
        choose_thresholds(Rules(by_label={"noise": target}), names, evidence)


def test_a_pooled_target_covers_only_the_labels_that_it_decides_on():
    scores, Y = draw(2000, 0)
    rules = Rules(Rule("precision", 0.7), {"b": Rule("number", 0.99)})
    found = choose_thresholds(rules, ["a", "b", "c"], Evidence(scores, Y))
    assert rates(scores[:, ::2] > found[::2], Y[:, ::2]).precision >= 0.7


@pytest.mark.parametrize(("ones", "zeros", "is_fair"), [(1, 0.2, False), (0.3, 1, False), (0.4, 0.4, True)])
def test_known_cells_that_are_no_fair_sample_promise_nothing(ones, zeros, is_fair):
    for seed in range(20):
        scores, Y = draw(1000, seed)
        partly = np.where(np.random.default_rng(seed).random(Y.shape) < np.where(Y, ones, zeros), Y, np.nan)
        if is_fair:
            assert is_granted(Rule("recall", 0.7), scores, partly)
        else:
            with pytest.raises(OutOfReachError, match=r"no fair sample.*`validation`"):
                find_thresholds(Rule("recall", 0.7), scores, partly)


def test_the_intervals_hold_the_true_rates_nine_times_in_ten():
    scores, Y = draw(50_000, 99)
    truth, held = np.array(rates(scores > 0.4, Y)), []
    for seed in range(60):
        scores, Y = draw(150, seed)
        copies = np.repeat(np.arange(150), 3)
        _, low, high = estimate(scores[copies] > 0.4, Y[copies], copies)
        held.append((np.array(low) <= truth) & (truth <= np.array(high)))
    assert (np.mean(held, axis=0) >= 0.8).all()
    assert np.mean(held) <= 0.97
