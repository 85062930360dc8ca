"""From scores to yes and no. A rule finds its thresholds on held-out scores, and a label is predicted above its own."""

import math
from contextlib import suppress
from numbers import Real
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from lsmm._support.arrays import Indices, Matrix
from lsmm.errors import InputError

Decisions = NDArray[np.bool_]
Truth = NDArray[np.integer] | Decisions

_AIMS, _TARGETS = ("hamming_loss", "macro_f1", "micro_f1"), ("precision", "recall")
# A target counts as reached only if new rows fall short of it by at most the tolerance, with 95% confidence.
_TOLERANCE, _NORMAL_QUANTILE = 0.03, 1.645
# With fewer held-out positives, a label's own best threshold is mostly luck.
_LEAST_POSITIVES = 5


class OutOfReachError(InputError):
    """A target precision or recall that the held-out scores cannot support."""


class Rule(NamedTuple):
    """`name` is one of the aims, "precision", "recall" or "number". The last three have a `value`."""

    name: str
    value: float = math.nan

    def __str__(self) -> str:
        if self.name in _AIMS:
            return self.name
        return str(self.value) if self.name == "number" else f"{self.name}={self.value}"


class Rates(NamedTuple):
    """How decisions fare. All but `macro_f1` pool the labels. One that nothing defines is NaN."""

    precision: float
    recall: float
    micro_f1: float
    macro_f1: float
    untagged: float  # the share of rows that get no label


class _Cuts(NamedTuple):
    """Thresholds just under each positive's score, the highest first, with the counts above them."""

    thresholds: Matrix
    hits: Indices
    predicted: Indices


def parse_rule(given: object) -> Rule:
    """The rule that a user wrote, such as "macro_f1", 0.3 or "precision=0.8"."""
    if isinstance(given, str | Real) and not isinstance(given, bool):
        name, equals, value = (part.strip() for part in str(given).lower().partition("="))
        if not equals and name.replace("-", "_") in _AIMS:
            return Rule(name.replace("-", "_"))
        with suppress(ValueError):
            if not equals and math.isfinite(float(name)):
                return Rule("number", float(name))
            if name in _TARGETS and 0 < float(value) <= 1:
                return Rule(name, float(value))
    raise InputError(
        f"threshold={given!r} is not allowed. Set `threshold` to {', '.join(_AIMS)}, a number such as 0.3, "
        "or a target above 0 and at most 1, such as precision=0.8 or recall=0.9."
    )


def needs_held_out(rule: Rule, calibrated: bool) -> bool:
    return not (rule.name == "number" or (calibrated and rule.name == "hamming_loss"))


def find_thresholds(rule: Rule, scores: Matrix, Y: Truth, calibrated: bool = False) -> Matrix:
    """One threshold per label, from held-out `scores` and their rows' labels Y. Only macro_f1's differ by label.

    Scores that are `calibrated` probabilities stand in for the labels under hamming_loss and macro_f1.
    Where `needs_held_out` is false, arrays of no rows will do.
    """
    n_labels, present = scores.shape[1], Y.astype(bool, copy=False)
    if not needs_held_out(rule, calibrated):
        return np.full(n_labels, rule.value if rule.name == "number" else 0.5)
    if calibrated and rule.name == "macro_f1":
        return f1_thresholds(scores)
    if not present.any():
        raise OutOfReachError(f"{rule} is out of reach: no held-out row has a label. Set `threshold` to a number.")
    cuts = _cuts(scores, present)
    if rule.name in _TARGETS:
        return np.full(n_labels, _reaching(rule, cuts, scores.size))
    if rule.name == "hamming_loss":
        gains = 2 * cuts.hits - cuts.predicted  # errors saved over predicting nothing
        return np.full(n_labels, cuts.thresholds[gains.argmax()] if gains.max() > 0 else float(scores.max()))
    thresholds = np.full(n_labels, _best_f1(cuts))
    if rule.name == "macro_f1":
        for label in np.flatnonzero(present.sum(axis=0) >= _LEAST_POSITIVES):
            thresholds[label] = _best_f1(_cuts(scores[:, label], present[:, label]))
    return thresholds


def f1_thresholds(probabilities: Matrix) -> Matrix:
    """For each label, the threshold with the highest expected F1, which is half that F1.

    Expected counts are steadier than observed ones where a label has few positives.
    """
    hits = np.cumsum(-np.sort(-probabilities, axis=0), axis=0, dtype=np.float64)
    return (hits / (hits[-1] + np.arange(1, len(hits) + 1)[:, None])).max(axis=0)


def best_labels(scores: Matrix, count: int) -> Indices:
    """Each row's `count` highest-scoring labels, the best first. Among equal scores the earlier label comes first."""
    return np.argsort(-scores, axis=1, kind="stable")[:, :count]


def limited(decisions: Decisions, scores: Matrix, top: int | None = None, at_least_one: bool = False) -> Decisions:
    """Keep the `top` highest-scoring of a row's labels. With `at_least_one`, a row that has none gets its best."""
    kept = decisions.copy()
    if top is not None:
        among_best = np.zeros_like(kept)
        np.put_along_axis(among_best, best_labels(np.where(kept, scores, -np.inf), top), True, axis=1)
        kept &= among_best
    if at_least_one:
        untagged = np.flatnonzero(~kept.any(axis=1))
        kept[untagged, scores[untagged].argmax(axis=1)] = True
    return kept


def rates(decisions: Decisions, Y: Truth) -> Rates:
    hits, predicted, positives = (np.count_nonzero(each, axis=0) for each in (decisions & (Y == 1), decisions, Y))
    sizes = predicted + positives
    return Rates(
        precision=float(hits.sum() / predicted.sum()) if predicted.any() else math.nan,
        recall=float(hits.sum() / positives.sum()) if positives.any() else math.nan,
        micro_f1=float(2 * hits.sum() / sizes.sum()) if sizes.any() else math.nan,
        macro_f1=float(np.mean(2 * hits[sizes > 0] / sizes[sizes > 0])) if sizes.any() else math.nan,
        untagged=float(np.mean(~decisions.any(axis=1))),
    )


def _cuts(scores: Matrix, Y: Decisions) -> _Cuts:
    """No other threshold can be best: lowering one past negatives alone gains nothing."""
    ranked = np.sort(scores, axis=None)
    levels, counts = (each[::-1] for each in np.unique(scores[Y], return_counts=True))
    n_below = np.searchsorted(ranked, levels)
    levels, next_lower = levels.astype(np.float64), ranked[np.maximum(n_below - 1, 0)].astype(np.float64)
    halfway = np.minimum((levels + next_lower) / 2, np.nextafter(levels, -np.inf))
    return _Cuts(halfway, np.cumsum(counts), len(ranked) - n_below)


def _best_f1(cuts: _Cuts) -> float:
    return float(cuts.thresholds[np.argmax(cuts.hits / (cuts.predicted + cuts.hits[-1]))])


def _reaching(rule: Rule, cuts: _Cuts, n_scores: int) -> float:
    """The lowest threshold that reaches a target precision, or the highest that reaches a target recall."""
    trials = cuts.predicted if rule.name == "precision" else np.full_like(cuts.hits, cuts.hits[-1])
    safe = np.minimum(cuts.hits / trials, _wilson_lower_bound(cuts.hits, trials) + _TOLERANCE)
    if rule.name == "recall":
        safe[cuts.predicted == n_scores] = 0  # every label on every row is no prediction
    keeping = cuts.thresholds[safe >= rule.value]
    if not len(keeping):
        most = math.floor(100 * safe.max()) / 100
        way_out = f"Set `threshold` to {rule.name}={most:g} or less" if most else "Choose another `threshold`"
        raise OutOfReachError(
            f"{rule} is out of reach: the held-out rows support a {rule.name} of at most {most:g}. "
            f"{way_out}, or train on more rows."
        )
    return float(keeping[-1] if rule.name == "precision" else keeping[0])


def _wilson_lower_bound(hits: Indices, trials: Indices) -> Matrix:
    z = _NORMAL_QUANTILE
    return (hits + z**2 / 2 - z * np.sqrt(hits * (1 - hits / trials) + z**2 / 4)) / (trials + z**2)
