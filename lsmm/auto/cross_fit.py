"""Fitting the voters, and scoring training rows as if they were new.

Kernel ridge and the vote can leave a row out exactly. A linear model or a metric has seen the labels of its rows,
so the rows are dealt into three folds, and a fold is scored with those fitted on the other rows. New rows get the
mean of the three.
"""

from typing import NamedTuple

import numpy as np
from scipy.special import expit

from lsmm._support.arrays import Indices, Labels
from lsmm._support.threads import TaskMap
from lsmm.auto.linear import choose_prior_variance, fit_linear, linear_logits
from lsmm.auto.metric import RIDGE_FACTOR, LearnedMetric, embed, joined_distances, learn_metric, pays
from lsmm.auto.selection import LABELS_FOR_TRIALS, Choice, sample_of_labels
from lsmm.auto.split_rows import SplitRows
from lsmm.auto.vote import VoteRule
from lsmm.auto.voters import Regression, Scores
from lsmm.classifiers.ridge import heavy_tailed_kernel, solve_ridge
from lsmm.preparation.rows import Array, Rows, query_blocks

N_FOLDS = 3
# More rows than this are dealt into groups, whose ridge regressions are averaged.
ROWS_PER_KERNEL = 8192
# Beyond the fewest rows, the scores that a model keeps and the distances that they take are bounded.
_FEWEST_SCORED, _MOST_SCORES, _MOST_DISTANCES = 4096, 2**22, 2**31
# Fewer rows can hardly show that a metric pays, and its trial would take longer than the rest of the fit.
_FEWEST_FOR_METRIC = 1000


class HiddenFold(NamedTuple):
    seen: Indices
    new: Indices


def rows_to_score(n_rows: int, n_labels: int) -> int:
    return min(n_rows, max(_FEWEST_SCORED, min(_MOST_SCORES // n_labels, _MOST_DISTANCES // n_rows)))


class CrossFit:
    """It scores the first `n_scored` rows of `order`, a shuffle of the rows. Each fit fills its part of `scores`."""

    def __init__(self, rows: Rows, Y: Labels, order: Indices, n_scored: int, choice: Choice, run: TaskMap = map):
        self.rows, self.Y, self.choice, self.run = rows, Y, choice, run
        self.split, self.label_means, self.vote_rule = SplitRows.of(rows, np.float32), Y.mean(axis=0), VoteRule()
        self.scored, self._place = order[:n_scored], np.argsort(order)
        self.groups = np.array_split(order, -(-len(order) // ROWS_PER_KERNEL))
        new_rows = [self.scored[fold::N_FOLDS] for fold in range(N_FOLDS)]
        self.folds = [HiddenFold(order[~np.isin(order, new)], new) for new in new_rows]
        self.scores = Scores(*np.zeros((len(Scores._fields), n_scored, Y.shape[1]), np.float32))

    def prior_variance(self) -> float:
        seen, new = self.folds[0]
        return choose_prior_variance(self.split[seen], self.Y[seen], self.split[new], self.Y[new])

    def fit_linear(self, prior_variance: float) -> Array:
        def fit(fold: HiddenFold) -> Array:
            weights = fit_linear(self.split[fold.seen], self.Y[fold.seen], prior_variance)
            self.scores.linear[self._place[fold.new]] = linear_logits(self.split[fold.new], weights)
            return weights

        return np.mean(list(self.run(fit, self.folds)), axis=0)

    def learn_metrics(self) -> list[LearnedMetric]:
        """One for each fold, or none if the first does not pay. The linear voter must have been fitted."""
        if len(self.Y) < _FEWEST_FOR_METRIC:
            return []
        seen, new = self.folds[0]
        first, labels = self.learn_metric(self.folds[0]), sample_of_labels(self.Y, LABELS_FOR_TRIALS)
        linear = expit(self.scores.linear[self._place[new]][:, labels])
        if not pays(first, self.rows, self.Y[:, labels], seen, new, linear, self.choice):
            return []
        return [first, *self.run(self.learn_metric, self.folds[1:])]

    def learn_metric(self, fold: HiddenFold) -> LearnedMetric:
        return learn_metric(self.rows[fold.seen], self.Y[fold.seen], seed=int(fold.new[0]))

    def fit_regressions(self, metrics: list[LearnedMetric]) -> list[Regression]:
        """This also takes the vote, which needs the same distances."""
        if not metrics:
            return [self._fit_regression(None, self.scored)]
        return [self._fit_regression(metric, fold.new) for metric, fold in zip(metrics, self.folds, strict=True)]

    def _fit_regression(self, metric: LearnedMetric | None, new: Indices) -> Regression:
        space = _Space(self.split, None, 0)
        if metric:
            space = _Space(self.split, embed(self.rows, metric, np.float32), metric.share)
        # The mean over groups smooths too, so each needs only its part of the ridge.
        ridge = self.choice.ridge * (RIDGE_FACTOR if metric else 1) / len(self.groups)
        sharpness = self.choice.sharpness
        coefficients = np.empty(self.Y.shape, np.float32)

        def solve(group: Indices) -> None:
            is_new = np.isin(group, new)
            group, last = np.concatenate([group[~is_new], group[is_new]]), group[is_new]
            solution = solve_ridge(space[group].kernel(sharpness), self.Y[group] - self.label_means, ridge, len(last))
            coefficients[group] = solution.coefficients / len(self.groups)
            # This takes a row's own part out of the sum over all rows that `score` adds.
            self.scores.ridge[self._place[last]] = (solution.left_out - solution.fitted) / len(self.groups)

        def score(block: slice) -> None:
            distances, places = space.distances_from(space[new[block]]), self._place[new[block]]
            self.scores.vote[places] = self.vote_rule.vote(distances, new[block]).shares(self.Y)
            self.scores.ridge[places] += self.label_means + heavy_tailed_kernel(distances, sharpness) @ coefficients

        list(self.run(solve, self.groups))
        list(self.run(score, query_blocks(len(new), len(self.Y))))
        return Regression(metric, coefficients)


class _Space:
    """Rows under the plain distance, joined with a share of that between their embeddings, if they have any."""

    def __init__(self, plain: SplitRows, embedded: SplitRows | None, share: float) -> None:
        self.plain, self.embedded, self.share = plain, embedded, share

    def __getitem__(self, chosen: Indices | slice) -> "_Space":
        return _Space(self.plain[chosen], None if self.embedded is None else self.embedded[chosen], self.share)

    def distances_from(self, queries: "_Space") -> Array:
        plain = self.plain.distances_from(queries.plain)
        if self.embedded is None or queries.embedded is None:
            return plain
        return joined_distances(plain, self.embedded.distances_from(queries.embedded), self.share)

    def kernel(self, sharpness: float) -> Array:
        size = len(self.plain)
        kernel = np.empty((size, size), np.float32)
        for block in query_blocks(size, size):
            kernel[block] = heavy_tailed_kernel(self.distances_from(self[block]), sharpness)
        return kernel
