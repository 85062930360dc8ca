"""The three fitted base models, or voters: kernel ridge, a soft vote, and a linear model per label."""

from dataclasses import dataclass
from typing import Annotated, NamedTuple

import numpy as np
from scipy import sparse

from lsmm._support.arrays import Matrix
from lsmm._support.stored import TINY, Stored
from lsmm.auto.metric import LearnedMetric, embed, joined_distances
from lsmm.auto.vote import Ballots, Vote, VoteRule
from lsmm.classifiers.ridge import heavy_tailed_kernel
from lsmm.preparation.rows import Array, Rows, add_product


class Scores(NamedTuple):
    """The scores of the three voters, each as rows x labels."""

    ridge: Array
    vote: Array
    linear: Array


@dataclass(frozen=True)
class Regression:
    """Kernel ridge on the plain distance. Models from before format 4 may have joined a learned one to it."""

    metric: LearnedMetric | None
    coefficients: Annotated[Array, Stored("rows labels")]


@dataclass(frozen=True)
class Voters:
    rows: Rows
    label_means: Annotated[Matrix, Stored("labels", 0, 1)]
    sharpness: Annotated[float, Stored(least=TINY)]
    regressions: Annotated[list[Regression], Stored("regressions")]  # averaged
    metrics: Annotated[list[LearnedMetric], Stored("metrics?")]  # of the vote, which averages their distances
    vote_rule: VoteRule
    linear: Annotated[sparse.csr_array, Stored("features+1 labels")]  # the last row holds the intercepts
    prior_variance: Annotated[float, Stored(least=TINY)]  # of the linear weights


class Space:
    """The training rows under the plain distance, joined with a learned one if there is a metric."""

    def __init__(self, rows: Rows, metric: LearnedMetric | None) -> None:
        self.metric = metric
        self.embedded = embed(rows, metric, np.float64) if metric else None

    def distances(self, queries: Rows, plain: Matrix) -> Matrix:
        """The squared distances, queries x training rows. Without a metric, they are the `plain` ones themselves."""
        if self.metric is None or self.embedded is None:
            return plain
        learned = self.embedded.distances_from(embed(queries, self.metric, np.float64))
        return joined_distances(plain, learned, self.metric.share)


class Panel:
    """Fitted voters, laid out for new rows. It works in float64, so a score hardly depends on the rows beside it."""

    def __init__(self, voters: Voters, Y: Array) -> None:
        self.voters = voters
        self.Y = Y
        self.rows = voters.rows.astype(np.float64)
        self.ridge_spaces = [Space(self.rows, each.metric) for each in voters.regressions]
        self._vote_spaces = [Space(self.rows, metric) for metric in voters.metrics]
        self._coefficients = [each.coefficients.astype(np.float64) for each in voters.regressions]
        self._ballots = Ballots.of(Y)
        self.linear = voters.linear.copy().astype(np.float64)
        self.intercepts = self.linear[-1:].toarray()[0]
        self._weights = self.linear[:-1]
        self._dense_weights = self._weights[self.rows.dense_columns].toarray()
        self._centre_logits = self.rows.centre @ self._weights

    def vote_distances(self, queries: Rows, plain: Matrix) -> Matrix:
        if not self._vote_spaces:
            return plain
        total = self._vote_spaces[0].distances(queries, plain)
        for space in self._vote_spaces[1:]:
            total += space.distances(queries, plain)
        return np.divide(total, len(self._vote_spaces), out=total)

    def vote(self, queries: Rows) -> Vote:
        return self.voters.vote_rule.vote(self.vote_distances(queries, self.rows.distances_from(queries)))

    def scores(self, queries: Rows) -> Scores:
        voters = self.voters
        plain = self.rows.distances_from(queries)
        vote = voters.vote_rule.vote(self.vote_distances(queries, plain)).shares(self._ballots, voters.label_means)
        ridge = np.zeros_like(vote)
        for space, coefficients in zip(self.ridge_spaces, self._coefficients, strict=True):
            distances = space.distances(queries, plain)
            if distances is plain and space is not self.ridge_spaces[-1]:
                distances = plain.copy()  # the kernel takes their place
            ridge += heavy_tailed_kernel(distances, voters.sharpness) @ coefficients
        linear = queries.dense @ self._dense_weights + self.intercepts - np.outer(queries.shift, self._centre_logits)
        add_product(queries.rest, self._weights, linear)
        return Scores(voters.label_means + ridge / len(self.ridge_spaces), vote, linear)
