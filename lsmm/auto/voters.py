"""The three fitted base models, or voters: kernel ridge, a soft vote, and a linear model per label."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Annotated, NamedTuple

import numpy as np

from lsmm._support.arrays import Matrix
from lsmm._support.stored import TINY, Stored
from lsmm.auto.metric import LearnedMetric, embed, joined_distances
from lsmm.auto.vote import Ballots, Vote, VoteRule
from lsmm.classifiers.ridge import heavy_tailed_kernel
from lsmm.preparation.rows import Array, Rows


class Scores(NamedTuple):
    """Each voter's, rows x labels."""

    ridge: Array
    vote: Array
    linear: Array


@dataclass(frozen=True)
class Regression:
    """Kernel ridge on the plain distance, or on that joined with a learned one."""

    metric: LearnedMetric | None
    coefficients: Annotated[Array, Stored("rows labels")]


@dataclass(frozen=True)
class Voters:
    rows: Rows
    label_means: Annotated[Matrix, Stored("labels", 0, 1)]
    sharpness: Annotated[float, Stored(least=TINY)]
    regressions: Annotated[list[Regression], Stored("regressions")]  # averaged, as their distances are for the vote
    vote_rule: VoteRule
    linear: Annotated[Array, Stored("features+1 labels")]  # the last row holds the intercepts
    prior_variance: Annotated[float, Stored(least=TINY)]  # of the linear weights


class Panel:
    """Fitted voters, laid out for new rows. It works in float64, so a score hardly depends on the rows beside it."""

    def __init__(self, voters: Voters, Y: Array) -> None:
        self.voters, self.Y, self.rows = voters, Y, voters.rows.astype(np.float64)
        self.ballots, self.linear = Ballots.of(Y), voters.linear[:-1].astype(np.float64)
        self.dense_linear, self.centre_logits = self.linear[self.rows.dense_columns], self.rows.centre @ self.linear
        self.coefficients = [each.coefficients.astype(np.float64) for each in voters.regressions]
        self.embedded = [
            embed(voters.rows, each.metric, np.float64) if each.metric else None for each in voters.regressions
        ]

    def distances(self, queries: Rows) -> Iterator[Matrix]:
        """Each regression's squared distances, queries x training rows."""
        plain = self.rows.distances_from(queries)
        for regression, embedded in zip(self.voters.regressions, self.embedded, strict=True):
            if regression.metric is None or embedded is None:
                yield plain.copy()
            else:
                learned = embedded.distances_from(embed(queries, regression.metric, np.float64))
                yield joined_distances(plain, learned, regression.metric.share)

    def vote(self, queries: Rows) -> Vote:
        return self.voters.vote_rule.vote(np.divide(sum(self.distances(queries)), len(self.embedded)))

    def scores(self, queries: Rows) -> Scores:
        voters, count = self.voters, len(self.embedded)
        total, ridge = np.zeros((len(queries), len(self.rows))), np.zeros((len(queries), self.Y.shape[1]))
        for distances, coefficients in zip(self.distances(queries), self.coefficients, strict=True):
            total += distances
            ridge += heavy_tailed_kernel(distances, voters.sharpness) @ coefficients
        vote = voters.vote_rule.vote(total / count).shares(self.ballots, voters.label_means)
        linear = queries.dense @ self.dense_linear + queries.rest @ self.linear
        linear += voters.linear[-1] - np.outer(queries.shift, self.centre_logits)
        return Scores(voters.label_means + ridge / count, vote, linear)
