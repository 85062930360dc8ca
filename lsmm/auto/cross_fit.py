"""Fitting the voters, and scoring training rows as if they were new, in the rounds that folds.py describes."""

from collections.abc import Sequence

import numpy as np

from lsmm._support.arrays import Indices
from lsmm._support.threads import TaskMap
from lsmm.auto.folds import N_FOLDS, WHOLE, Folds, Lesson, Part
from lsmm.auto.labels import known_cells
from lsmm.auto.linear import choose_prior_variance, fit_linear, linear_logits
from lsmm.auto.metric import RIDGE_FACTOR, LearnedMetric, embed, joined_distances, learn_metric
from lsmm.auto.regression import RoundFit, Targets
from lsmm.auto.selection import Choice
from lsmm.auto.vote import Ballots, Vote, VoteRule
from lsmm.auto.voters import Regression, Scores
from lsmm.classifiers.ridge import heavy_tailed_kernel
from lsmm.preparation.moments import label_frequencies
from lsmm.preparation.rows import Array, Rows, query_blocks

# More rows than this are dealt into shards, whose ridge regressions are averaged.
ROWS_PER_KERNEL = 8192


class CrossFit:
    """Each fit fills its part of `scores`, which has one record for each round, with the rows in shuffled order."""

    def __init__(self, rows: Rows, Y: Array, folds: Folds, choice: Choice, run: TaskMap = map):
        self.rows, self.Y, self.folds, self.choice, self.run = rows, Y, folds, choice, run
        self.split, self.vote_rule = rows.astype(np.float32), VoteRule()
        self.scores = [Scores(*np.zeros((3, count, Y.shape[1]), np.float32)) for count in folds.counts]
        # A score falls back on its label's frequency, which must not count the row either.
        self._means = np.array(
            [label_frequencies(Y[lesson.seen], added=0) for lesson in folds.whole_lessons()], np.float32
        )

    def prior_variance(self) -> float:
        seen, [(_, new)] = self.folds.whole_lessons()[0]
        return choose_prior_variance(self.split[seen], self.Y[seen], self.split[new], self.Y[new])

    def fit_linear(self, prior_variance: float, lessons: Sequence[Lesson]) -> Array:
        """The mean of the lessons' weights."""

        def fit(lesson: Lesson) -> Array:
            weights = fit_linear(self.split[lesson.seen], self.Y[lesson.seen], prior_variance)
            for round, new in lesson.parts:
                self.scores[round].linear[self.folds.place[new]] = linear_logits(self.split[new], weights)
            return weights

        return np.divide(sum(self.run(fit, lessons)), np.float32(len(lessons)))

    def learn_metric(self, lesson: Lesson) -> LearnedMetric:
        """On the labels that are known for every row."""
        Y = self.Y[lesson.seen][:, known_cells(self.Y).all(axis=0)].astype(np.int8)
        return learn_metric(self.rows[lesson.seen], Y, seed=int(lesson.seen[0]))

    def plain_parts(self) -> list[Part]:
        """Without a metric, one pass over the distances serves all rounds."""
        return [Part(round, self.folds.scored(round)) for round in (WHOLE, *range(N_FOLDS))]

    def fit_regression(self, metric: LearnedMetric | None, parts: Sequence[Part]) -> Regression:
        """Score the parts by kernel ridge and by the vote, and return the regression of the first part's round."""
        folds, sharpness = self.folds, self.choice.sharpness
        arranged, shards = self._shards(parts[0].new)
        space = _Space(self.split, None, 0)
        if metric:
            space = _Space(self.split, embed(self.rows, metric, np.float32), metric.share)
        references, groups = space[arranged], folds.groups[arranged]
        # The mean over shards smooths too, so each needs only its part of the ridge.
        ridge = self.choice.ridge * (RIDGE_FACTOR if metric else 1) / len(shards)
        targets = Targets(self.Y)
        fits = [RoundFit(targets, folds, part, arranged, shards) for part in parts]
        ballots = [Ballots.of(self.Y[arranged], fit.takes_part) for fit in fits]

        def solve(number: int) -> None:
            kernel = references[shards[number]].kernel(sharpness)
            for fit in fits:
                fit.solve(number, kernel, ridge)

        def score(new: Indices) -> None:
            distances = references.distances_from(space[new])
            vote = self.vote_rule.vote_outside(distances, folds.groups[new], groups)
            # With one shard, the solutions hold every score of a known cell already.
            kernel = heavy_tailed_kernel(distances, sharpness) if len(shards) > 1 or targets.has_unknown else None
            for (round, wanted), fit, cast in zip(parts, fits, ballots, strict=True):
                is_wanted = np.isin(new, wanted)
                means = self._means[folds.fold[new] if round == WHOLE else np.full(len(new), round)]
                places, own_vote = folds.place[new[is_wanted]], Vote._make(each[is_wanted] for each in vote)
                self.scores[round].vote[places] = own_vote.shares(cast, means[is_wanted])
                self.scores[round].ridge[places] = fit.scores(new, kernel, means)[is_wanted]

        list(self.run(solve, range(len(shards))))
        new = np.unique(np.concatenate([part.new for part in parts]))
        list(self.run(score, [new[block] for block in query_blocks(len(new), len(self.Y))]))
        coefficients = targets.recentred(fits[0].coefficients, label_frequencies(self.Y, added=0).astype(np.float32))
        return Regression(metric, coefficients[np.argsort(arranged)] / len(shards))

    def _shards(self, last: Indices) -> tuple[Indices, list[slice]]:
        """The rows in an order that keeps most groups in one shard, and the shards.

        Within a shard, what is dear to compute for a row is put late, where it takes only the end of a matrix.
        """
        folds, n_rows = self.folds, len(self.Y)
        first_places = np.unique(folds.groups[folds.order], return_index=True)[1]
        by_group = np.argsort(first_places[folds.groups], kind="stable")
        lateness = folds.in_smaller_rounds.astype(int) + np.isin(folds.groups, folds.groups[last])
        shards = np.array_split(by_group, -(-n_rows // ROWS_PER_KERNEL))
        arranged = np.concatenate([rows[np.argsort(lateness[rows], kind="stable")] for rows in shards])
        stops = np.cumsum([len(rows) for rows in shards]).tolist()
        return arranged, [slice(start, stop) for start, stop in zip([0, *stops], stops, strict=False)]


class _Space:
    """Rows under the plain distance, joined with a share of that between their embeddings, if they have any."""

    def __init__(self, plain: Rows, embedded: Rows | None, share: float) -> None:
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
