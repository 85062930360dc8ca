"""A soft vote of the nearest rows."""

from dataclasses import dataclass
from typing import Annotated, NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from lsmm._support.arrays import Indices, Matrix
from lsmm._support.stored import TINY, Stored
from lsmm._support.threads import blocks
from lsmm.auto.labels import known_cells
from lsmm.compiled.sparse_rows import add_sparse_product
from lsmm.neighbors.index import Neighbors
from lsmm.preparation.rows import Array

# Where hardly a neighbour knows a label, its frequency votes with this weight. Saved models rely on it.
_FREQUENCY_WEIGHT = 0.05
_OUT_OF_REACH = 1e15
_KEYS_PER_BLOCK = 2**16


class Ballots(NamedTuple):
    """What the training rows say, as rows x labels. They vote only on the labels that they know."""

    positives: sparse.csr_array
    known: sparse.csr_array | None  # None if all are

    @classmethod
    def of(cls, Y: Array) -> "Ballots":
        known = known_cells(Y)
        positives = sparse.csr_array(Y == 1, dtype=np.float32)
        return cls(positives, None if known.all() else sparse.csr_array(known, dtype=np.float32))


class Vote(NamedTuple):
    """The nearest rows of some queries. Each field is queries x neighbours, the nearest first."""

    rows: Indices
    distances: Matrix
    weights: Matrix

    def shares(self, ballots: Ballots, frequencies: Array, takes_part: NDArray[np.bool_] | None = None) -> Matrix:
        """Each label's share of the vote, queries x labels. Those who abstain are taken to vote like the others."""
        weights = self.weights if takes_part is None else self.weights * takes_part[self.rows]
        yes = self._sums(weights, ballots.positives)
        cast = weights.sum(axis=1, keepdims=True) if ballots.known is None else self._sums(weights, ballots.known)
        return yes + np.maximum(1 - cast, 0) * (yes + _FREQUENCY_WEIGHT * frequencies) / (cast + _FREQUENCY_WEIGHT)

    def _sums(self, weights: Matrix, cells: sparse.csr_array) -> Matrix:
        n_queries, n_votes = weights.shape
        starts = n_votes * np.arange(n_queries + 1)
        sums = np.zeros((n_queries, cells.shape[1]))
        add_sparse_product(starts, self.rows.ravel(), weights.ravel(), cells.indptr, cells.indices, cells.data, sums)
        return sums


@dataclass(frozen=True)
class VoteRule:
    """A row's weight falls exponentially with its squared distance beyond the nearest row's."""

    n_votes: Annotated[int, Stored(least=1)] = 50
    # It falls by e over this share of the query's mean excess, plus the least reach.
    reach: Annotated[float, Stored(least=0)] = 0.5
    least_reach: Annotated[float, Stored(least=TINY)] = 1e-6
    # What is left of the squared distance between equal rows.
    rounding: Annotated[float, Stored(least=0, most=1)] = 1e-12

    def vote_outside(self, squared: Array, own_groups: Indices, groups: Indices) -> Vote:
        """Among the rows of other `groups` than the query's own. The distances within its group are overwritten."""
        squared[own_groups[:, None] == groups] = _OUT_OF_REACH
        return self.vote(squared, np.bincount(groups).max())

    def vote(self, squared: Array, n_excluded: int = 1) -> Vote:
        found = nearest(squared, min(self.n_votes, squared.shape[1] - n_excluded))
        excess = found.distances - found.distances[:, :1]
        weights = np.exp(-excess / (self.reach * excess.mean(axis=1, keepdims=True) + self.least_reach))
        distances = np.sqrt(np.where(found.distances > self.rounding, found.distances, 0))
        return Vote(found.rows, distances, weights / weights.sum(axis=1, keepdims=True))


def nearest(squared: Array, count: int) -> Neighbors:
    """What the search's `smallest` finds, but sooner where the count is large. Ties go to the lower index.

    Distances are rounded to float32, so that duplicate rows tie however the product was blocked. The bits of floats
    that are not negative are ordered as their values, so one integer holds distance and index.
    """
    least = np.empty((len(squared), count), np.int64)
    for block in blocks(len(squared), max(1, _KEYS_PER_BLOCK // squared.shape[1])):
        keys = np.abs(squared[block], dtype=np.float32).view(np.int32).astype(np.int64)
        keys <<= 32
        keys |= np.arange(squared.shape[1])
        keys.partition(count - 1, axis=1)
        least[block] = np.sort(keys[:, :count], axis=1)
    return Neighbors(least.astype(np.int32), (least >> 32).astype(np.int32).view(np.float32).astype(np.float64))


PLAIN_VOTE = VoteRule()
# Under a learned metric, even distant rows tell of the labels.
LEARNED_VOTE = VoteRule(n_votes=200, reach=0.3)
