"""Which point of a grid a search chooses."""

import math
from itertools import permutations

import pytest

from lsmm.evaluation.choice import Candidate, choose
from lsmm.evaluation.metric_names import METRICS


def candidate(settings, quality, collapsed=False, **metrics):
    values = {name: quality if metric.higher_is_better else 1 - quality for name, metric in METRICS.items()}
    return Candidate(settings, values | metrics, collapsed)


def chosen_in_any_order(candidates, *criterion):
    (found,) = {repr(order[choose(order, *criterion).best].settings) for order in permutations(candidates)}
    return found


def test_a_collapsed_point_is_passed_over_and_takes_no_rank():
    choice = choose([candidate({"c": 1}, 0.5), candidate({"c": 2}, 0.6), candidate({"c": 3}, 0.9, collapsed=True)])
    assert (choice.best, choice.margin, choice.edge) == (1, 1, [])
    assert choice.mean_ranks == pytest.approx([2, 1, math.nan], nan_ok=True)
    assert math.isnan(choose([candidate({"c": 1}, 0.5), candidate({"c": 2}, 0.6, collapsed=True)]).margin)
    assert choose([candidate({"c": 1}, 0.5, True), candidate({"c": 2}, 0.6, True)]).best == 1


def test_an_exact_tie_goes_to_the_higher_average_precision():
    tied = [candidate({"c": 1}, 0.5, macro_f1=0.9), candidate({"c": 2}, 0.5, average_precision=0.51)]
    assert choose(tied).mean_ranks == [1.5, 1.5]
    assert choose(tied).margin == 0
    assert chosen_in_any_order(tied) == chosen_in_any_order(tied, "coverage", False) == "{'c': 2}"


def test_the_grid_s_order_does_not_even_decide_between_equal_scores():
    assert chosen_in_any_order([candidate({"c": value}, 0.5) for value in (10, "auto", 9, None)]) == "{'c': 9}"


def test_a_metric_can_be_the_criterion_and_an_undefined_value_is_last():
    costs = {0.9: math.nan, 0.8: 3, 0.7: 1, 0.6: 1.5}
    candidates = [candidate({"c": quality}, quality, cost=cost) for quality, cost in costs.items()]
    lowest, highest = choose(candidates, "cost", False), choose(candidates, "cost", True)
    assert (lowest.best, lowest.margin, highest.best, highest.margin) == (2, 0.5, 1, 1.5)


def test_only_a_number_that_varies_can_lie_on_the_edge():
    points = [
        {"low": 1, "middle": 2, "high": 3, "fixed": 5, "flag": True, "word": "auto"},
        {"low": 2, "middle": 1, "high": 2, "fixed": 5, "flag": False, "word": 1},
        {"low": 3, "middle": 3, "high": 1, "fixed": 5, "flag": False, "word": 2},
    ]
    assert choose([candidate(point, 1 / point["low"]) for point in points]).edge == ["low", "high"]
