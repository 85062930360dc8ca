"""Choosing one point of a grid by its scores on a hold-out."""

import json
import math
from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np

from lsmm.evaluation.metric_names import MEAN_RANK, METRICS

_DECIMALS = 12  # scores that agree to these differ only by rounding


class Candidate(NamedTuple):
    settings: Mapping[str, object]
    metrics: Mapping[str, float]
    collapsed: bool = False


class Choice(NamedTuple):
    """The chosen candidate's position, and how clear the choice was."""

    best: int
    # For each candidate. One that was passed over has no rank.
    mean_ranks: list[float]
    criteria: list[float]
    # The lead over the runner-up in the criterion, or NaN if there is none.
    margin: float
    # The numeric settings whose chosen value is the lowest or the highest of the grid.
    edge: list[str]


def mean_ranks(metrics: Sequence[Mapping[str, float]]) -> list[float]:
    """Each candidate's rank, 1 the best, averaged over the six metrics. Ties share; an undefined value is last."""
    signs = [-metric.sign for metric in METRICS.values()]
    losses = np.nan_to_num(np.array([[each[name] for name in METRICS] for each in metrics]) * signs, nan=np.inf)
    better = (losses[None] < losses[:, None]).sum(axis=1)
    equal = (losses[None] == losses[:, None]).sum(axis=1)
    return (better + (equal + 1) / 2).mean(axis=1).tolist()


def _loss(value: float, higher_is_better: bool) -> float:
    if math.isnan(value):
        return math.inf
    return round(-value if higher_is_better else value, _DECIMALS)


def _as_number(value: object) -> float | None:
    return float(value) if isinstance(value, int | float) and not isinstance(value, bool) else None


def _sortable(settings: Mapping[str, object]) -> list[tuple[float, str]]:
    """Numbers ascend, and other values follow them in the order of their text."""
    values = [settings[name] for name in sorted(settings)]
    return [(math.inf if (number := _as_number(value)) is None else number, json.dumps(value)) for value in values]


def _edge(chosen: Candidate, candidates: Sequence[Candidate]) -> list[str]:
    names = []
    for name, value in chosen.settings.items():
        tried = {number for each in candidates if (number := _as_number(each.settings[name])) is not None}
        if len(tried) > 1 and _as_number(value) in (min(tried), max(tried)):
            names.append(name)
    return names


def choose(candidates: Sequence[Candidate], select_by: str = MEAN_RANK, higher_is_better: bool = False) -> Choice:
    """The best candidate by the mean rank or by one of its metrics, whatever the candidates' order.

    Collapsed fits are passed over, unless there is no other. A tie goes to the higher average precision, then to the
    better mean rank, and last to the smaller settings.
    """
    positions = range(len(candidates))
    eligible = [position for position in positions if not candidates[position].collapsed] or list(positions)
    rank_of = dict(zip(eligible, mean_ranks([candidates[position].metrics for position in eligible]), strict=True))
    ranks = [rank_of.get(position, math.nan) for position in positions]
    criteria = ranks if select_by == MEAN_RANK else [each.metrics[select_by] for each in candidates]

    def badness(position: int) -> tuple[float, float, float, list[tuple[float, str]]]:
        candidate = candidates[position]
        return (
            _loss(criteria[position], higher_is_better),
            _loss(candidate.metrics["average_precision"], higher_is_better=True),
            ranks[position],
            _sortable(candidate.settings),
        )

    best, *others = sorted(eligible, key=badness)
    margin = round(abs(criteria[best] - criteria[others[0]]), _DECIMALS) if others else math.nan
    return Choice(best, ranks, criteria, margin, _edge(candidates[best], candidates))
