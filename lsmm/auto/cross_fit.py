"""Fitting the voters, and scoring training rows as if they were new, in the rounds that folds.py describes."""

from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple, TypeVar

import numpy as np
from scipy import sparse

from lsmm._support.arrays import Indices
from lsmm._support.threads import TaskMap
from lsmm.auto.folds import N_FOLDS, Folds, Lesson, Part, RowNumbers
from lsmm.auto.labels import known_cells
from lsmm.auto.linear import choose_prior_variance, fit_linear, linear_logits, needs_screening
from lsmm.auto.metric import LearnedMetric, embed, joined_distances, learn_metric
from lsmm.auto.regression import KernelRidge
from lsmm.auto.selection import Choice
from lsmm.auto.vote import LEARNED_VOTE, PLAIN_VOTE, Ballots, Vote, VoteRule
from lsmm.preparation.moments import label_frequencies
from lsmm.preparation.rows import Array, Rows, query_blocks

ScoredPart = tuple[Part, Array]
_Result = TypeVar("_Result")


class LinearFit(NamedTuple):
    weights: sparse.csr_array
    scores: list[Array]  # for each round, its scored rows x labels


class NeighbourFit(NamedTuple):
    coefficients: Array
    ridge_scores: list[Array]
    vote_scores: list[Array]


class CrossFit:
    """Each method fits a voter and returns its scores. None depends on another's having been called."""

    def __init__(self, rows: Rows, Y: Array, folds: Folds, run: TaskMap = map) -> None:
        self.rows = rows.astype(np.float32)
        self.Y = Y
        self.folds = folds
        self.run = run
        self._ballots = Ballots.of(Y)
        self._fallbacks = folds.fallbacks(Y)

    def prior_variance(self) -> float:
        seen, [part] = self.folds.whole_lessons[0]
        return choose_prior_variance(self.rows[seen], self.Y[seen], self.rows[part.rows], self.Y[part.rows], self.run)

    def linear(self, prior_variance: float) -> LinearFit:
        """Fit a linear model on each lesson. New rows get the mean of those of the whole round."""
        drops_features = needs_screening(self.rows, self.Y.shape[1])

        def fit(lesson: Lesson) -> tuple[sparse.csr_array, list[ScoredPart]]:
            weights = fit_linear(self.rows[lesson.seen], self.Y[lesson.seen], prior_variance, drops_features)
            return weights, [(part, linear_logits(self.rows[part.rows], weights)) for part in lesson.parts]

        weights, scored = zip(*self.run(fit, self.folds.whole_lessons + self.folds.smaller_lessons), strict=True)
        mean = sum(weights[1:N_FOLDS], weights[0]) / np.float32(N_FOLDS)
        return LinearFit(mean, self.gather([each for parts in scored for each in parts]))

    def neighbours(self, choice: Choice) -> NeighbourFit:
        """Fit kernel ridge, and score by it and by the plain vote. One pass over the distances serves all rounds."""
        ridge = KernelRidge(self.rows, self.Y, self.folds, choice, self.run)
        parts = self.folds.spare_lesson.parts

        def score(new: RowNumbers) -> tuple[list[ScoredPart], list[ScoredPart]]:
            distances = self.rows.distances_from(self.rows[new])
            by_ridge = [
                (piece, ridge.scores(piece, distances[among_new], self._fallbacks[piece.round][piece.places]))
                for piece, among_new in _pieces(parts, new)
            ]
            return by_ridge, self._votes(PLAIN_VOTE, distances, parts, new)

        by_ridge, by_vote = zip(*self._by_block(score, parts), strict=True)
        return NeighbourFit(
            ridge.coefficients(label_frequencies(self.Y, added=0).astype(np.float32)),
            self.gather([each for block in by_ridge for each in block]),
            self.gather([each for block in by_vote for each in block]),
        )

    def learn_metric(self, lesson: Lesson) -> LearnedMetric:
        """Learn a metric from the labels that are known for every row."""
        Y = self.Y[lesson.seen][:, known_cells(self.Y).all(axis=0)].astype(np.int8)
        return learn_metric(self.rows[lesson.seen], Y, seed=int(lesson.seen[0]))

    def learned_votes(self, metric: LearnedMetric, parts: Sequence[Part]) -> list[ScoredPart]:
        """Score the parts by the vote under a metric, which must not have met their rows."""
        embedded = embed(self.rows, metric, np.float32)

        def score(new: RowNumbers) -> list[ScoredPart]:
            plain = self.rows.distances_from(self.rows[new])
            distances = joined_distances(plain, embedded.distances_from(embedded[new]), metric.share)
            return self._votes(LEARNED_VOTE, distances, parts, new)

        return [each for block in self._by_block(score, parts) for each in block]

    def gather(self, scored_parts: Sequence[ScoredPart]) -> list[Array]:
        return self.folds.gather(scored_parts, self.Y.shape[1])

    def _by_block(self, score: Callable[[RowNumbers], _Result], parts: Sequence[Part]) -> list[_Result]:
        new = np.unique(np.concatenate([part.rows for part in parts]))
        return list(self.run(score, [new[block] for block in query_blocks(len(new), len(self.Y))]))

    def _votes(self, rule: VoteRule, distances: Array, parts: Sequence[Part], new: RowNumbers) -> list[ScoredPart]:
        """`distances` are from the `new` rows to all rows, and are overwritten."""
        vote = rule.vote_outside(distances, self.folds.groups[new], self.folds.groups)
        scored = []
        for piece, among_new in _pieces(parts, new):
            own_vote = Vote._make(each[among_new] for each in vote)
            fallbacks = self._fallbacks[piece.round][piece.places]
            shares = own_vote.shares(self._ballots, fallbacks, self.folds.rounds[piece.round].teaches)
            scored.append((piece, shares.astype(np.float32)))
        return scored


def _pieces(parts: Sequence[Part], new: RowNumbers) -> Iterator[tuple[Part, Indices]]:
    """What each part has of the `new` rows, and where that stands among them."""
    for part in parts:
        rows, among_part, among_new = np.intersect1d(part.rows, new, assume_unique=True, return_indices=True)
        yield Part(part.round, part.places[among_part], rows), among_new
