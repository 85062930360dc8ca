"""A soft vote of the nearest rows."""

from dataclasses import dataclass
from typing import Annotated, NamedTuple

import numpy as np

from lsmm._support.arrays import Indices, Labels, Matrix
from lsmm._support.stored import TINY, Stored
from lsmm.neighbors.search import smallest
from lsmm.preparation.rows import Array


class Vote(NamedTuple):
    """Each is queries x neighbours, the nearest first."""

    rows: Indices
    distances: Matrix
    weights: Matrix

    def shares(self, Y: Labels) -> Matrix:
        """Each label's share of the vote, queries x labels."""
        return np.einsum("ik,ikq->iq", self.weights, Y[self.rows])


@dataclass(frozen=True)
class VoteRule:
    """A row's weight falls exponentially with its squared distance beyond the nearest row's."""

    n_votes: Annotated[int, Stored(least=1)] = 50
    # It falls by e over this share of the query's mean excess, plus the least reach.
    reach: Annotated[float, Stored(least=0)] = 0.5
    least_reach: Annotated[float, Stored(least=TINY)] = 1e-6
    # What is left of the squared distance between equal rows.
    rounding: Annotated[float, Stored(least=0, most=1)] = 1e-12

    def vote(self, squared: Array, left_out: Indices | None = None) -> Vote:
        count = min(self.n_votes, squared.shape[1] - 1)
        # Rounded, so that duplicate rows tie however the product was blocked.
        found = smallest(squared.astype(np.float32, copy=False), count, left_out)
        excess = found.distances - found.distances[:, :1]
        weights = np.exp(-excess / (self.reach * excess.mean(axis=1, keepdims=True) + self.least_reach))
        distances = np.sqrt(np.where(found.distances > self.rounding, found.distances, 0))
        return Vote(found.rows, distances, weights / weights.sum(axis=1, keepdims=True))
