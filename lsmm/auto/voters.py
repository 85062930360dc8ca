"""The three voters: kernel ridge and a soft vote under the joined distance, and a linear model for each label.

A metric has seen the labels of the rows that it was fitted on, so leaving such a row out of a vote still
flatters it. The rows are therefore dealt into three folds, and a fold is scored with a metric and a linear model
fitted on the other two. New rows get the mean of the three.
"""

from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

import numpy as np

from lsmm._support.threads import TaskMap
from lsmm.auto.linear import fit_linear, linear_logits
from lsmm.auto.metric import embed, joined_distances, learn_metric
from lsmm.auto.selection import Choice
from lsmm.classifiers.ridge import heavy_tailed_kernel, solve_ridge
from lsmm.neighbors.search import smallest
from lsmm.preparation.rows import Array, Rows, query_blocks, squared_distances

Voters = dict[str, Any]
Scores = dict[str, Array]  # each voter's, rows x labels

N_FOLDS, N_VOTES = 3, 50
LEARNED_SHARE = 0.3
# More rows than this are dealt into groups, whose ridge regressions are averaged.
ROWS_PER_KERNEL = 8192
_ROUNDING = 1e-12  # what is left of the squared distance between equal rows
# The learned distance fits the training rows better than new ones, which a stronger ridge offsets.
_RIDGE_FACTOR = 1.5


class Vote(NamedTuple):
    """Each is queries x neighbours, the nearest first."""

    rows: Array
    distances: Array
    weights: Array


def soft_vote(squared: Array, left_out: Array | None = None) -> Vote:
    """The nearest rows, with shares that fall exponentially, at a rate set by each query's own neighbourhood."""
    count = min(N_VOTES, squared.shape[1] - 1)
    # Rounded, so that duplicate rows tie however the product was blocked.
    found = smallest(squared.astype(np.float32, copy=False), count, left_out)
    excess = found.distances - found.distances[:, :1]
    weights = np.exp(-excess / (excess.mean(axis=1, keepdims=True) / 2 + 1e-6))
    distances = np.sqrt(np.where(found.distances > _ROUNDING, found.distances, 0))
    return Vote(found.rows, distances, weights / weights.sum(axis=1, keepdims=True))


def _shares(vote: Vote, Y: Array) -> Array:
    return np.einsum("ik,ikq->iq", vote.weights, Y[vote.rows])


def _kernel(rows: Rows, embedded: Rows, voters: Voters) -> Array:
    kernel = np.empty((len(rows), len(rows)), np.float32)
    for block in query_blocks(len(rows), len(rows)):
        plain = squared_distances(rows[block], rows)
        joined = joined_distances(plain, embedded[block], embedded, voters["learned_share"])
        kernel[block] = heavy_tailed_kernel(joined, voters["sharpness"])
    return kernel


def _fit_fold(
    rows: Rows, Y: Array, groups: list[Array], seen: Array, scored: Array, choice: Choice, voters: Voters
) -> tuple[dict[str, Any], Scores]:
    """Learn from the rows `seen`, and score the rows `scored`, which are of the first group."""
    metric, linear = learn_metric(rows[seen], Y[seen], choice.unit_length), fit_linear(rows[seen], Y[seen])
    embedded, coefficients = embed(rows, metric), np.empty(Y.shape, np.float32)
    scores = {"ridge": np.tile(voters["mean"], (len(scored), 1)), "vote": np.empty((len(scored), Y.shape[1]))}
    for position, group in enumerate(groups):
        last = scored[: 0 if position else None]
        group = np.concatenate([group[~np.isin(group, last)], last])
        kernel = _kernel(rows[group], embedded[group], voters)
        solution = solve_ridge(kernel, Y[group] - voters["mean"], _RIDGE_FACTOR * choice.ridge, len(last))
        coefficients[group] = solution.coefficients / len(groups)
        scores["ridge"][: len(last)] += (solution.left_out - solution.fitted) / len(groups)
    for block in query_blocks(len(scored), len(rows)):
        own = scored[block]
        joined = joined_distances(squared_distances(rows[own], rows), embedded[own], embedded, voters["learned_share"])
        scores["vote"][block] = _shares(soft_vote(joined, own), Y)
        scores["ridge"][block] += heavy_tailed_kernel(joined, voters["sharpness"]) @ coefficients
    scores["linear"] = linear_logits(rows[scored], linear)
    return {"metric": metric, "coefficients": coefficients, "linear": linear}, scores


def fit_voters(
    rows: Rows,
    Y: Array,
    order: Array,
    choice: Choice,
    run: TaskMap = map,
    on_fold: Callable[[], Any] = lambda: None,
    learned_share: float = LEARNED_SHARE,
    n_folds: int = N_FOLDS,
) -> tuple[Voters, Scores, Array]:
    """The voters, their scores for some training rows as if those were new, and which rows they are.

    `order` is a shuffle of the rows. Up to ROWS_PER_KERNEL of them, all are scored. The last two arguments serve
    the ablation: a single fold learns from the rows that it scores.
    """
    rows, groups = rows.astype(np.float32), np.array_split(order, -(-len(order) // ROWS_PER_KERNEL))
    voters: Voters = {"mean": Y.mean(axis=0), "sharpness": choice.sharpness, "learned_share": learned_share}
    scored = [groups[0][fold::n_folds] for fold in range(n_folds)]

    def fit_fold(own: Array) -> tuple[dict[str, Any], Scores]:
        seen = order[~np.isin(order, own)] if n_folds > 1 else order
        result = _fit_fold(rows, Y, groups, seen, own, choice, voters)
        on_fold()
        return result

    folds, scores = zip(*run(fit_fold, scored), strict=True)
    voters |= {
        "rows": dict(vars(rows)),
        "metrics": [fold["metric"] for fold in folds],
        "coefficients": [fold["coefficients"] for fold in folds],
        "linear": sum(fold["linear"] for fold in folds) / n_folds,
    }
    return voters, {name: np.vstack([each[name] for each in scores]) for name in scores[0]}, np.concatenate(scored)


class Panel:
    """Fitted voters, laid out for new rows. It works in float64, so a score hardly depends on the rows beside it."""

    def __init__(self, voters: Voters, Y: Array) -> None:
        self.voters, self.Y, self.rows = voters, Y, Rows(**voters["rows"]).astype(np.float64)
        self.embedded = [embed(self.rows, metric) for metric in voters["metrics"]]

    def _distances(self, queries: Rows) -> Iterator[Array]:
        plain = squared_distances(queries, self.rows)
        for metric, embedded in zip(self.voters["metrics"], self.embedded, strict=True):
            yield joined_distances(plain, embed(queries, metric), embedded, self.voters["learned_share"])

    def vote(self, queries: Rows) -> Vote:
        return soft_vote(np.divide(sum(self._distances(queries)), len(self.embedded)))

    def scores(self, queries: Rows) -> Scores:
        total, ridge = np.zeros((len(queries), len(self.rows))), np.zeros((len(queries), self.Y.shape[1]))
        for joined, coefficients in zip(self._distances(queries), self.voters["coefficients"], strict=True):
            total += joined
            ridge += heavy_tailed_kernel(joined, self.voters["sharpness"]) @ coefficients
        return {
            "ridge": self.voters["mean"] + ridge / len(self.embedded),
            "vote": _shares(soft_vote(total / len(self.embedded)), self.Y),
            "linear": linear_logits(queries, self.voters["linear"]),
        }
