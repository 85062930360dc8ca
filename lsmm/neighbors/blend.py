"""An exact search by a blend of two squared distances, with a penalty on hubs.

The two are the distance between learned embeddings and the plain one between the rows, which may be sparse.
"""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Annotated, NamedTuple

import numpy as np
from numpy.typing import DTypeLike

from lsmm._support.arrays import Features, Floats, Indices, Matrix
from lsmm._support.stored import Stored
from lsmm._support.threads import TaskMap, blocks
from lsmm.neighbors.index import Neighbors
from lsmm.neighbors.products import FloatRows, inner_products, squared_lengths
from lsmm.neighbors.search import SearchingSpace, smallest

_QUERIES_PER_TASK = 64
# Far beyond any fitted weight, and small enough to keep every distance finite.
LARGEST_WEIGHT = 1e12
_Weight = Annotated[float, Stored(least=0, most=LARGEST_WEIGHT)]


@dataclass(frozen=True)
class Blend:
    """The weights of a squared distance's terms, in such units that a neighbour's vote is exp(-squared distance).

    The last three say how `hub_terms` measures a row.
    """

    learned: _Weight = 4.0
    plain: _Weight = 3.5
    hub: _Weight = 0.5
    local: _Weight = 0.6
    hub_sharpness: _Weight = 3.5
    n_anchors: Annotated[int, Stored(least=2)] = 8192
    least_hub_quantile: Annotated[float, Stored(least=0, most=1)] = 0.01


class Points(NamedTuple):
    """Rows as both distances see them. An embedding has length 1."""

    embedded: Floats
    plain: FloatRows
    plain_squares: Floats

    @classmethod
    def of(cls, embedded: Floats, plain: FloatRows) -> "Points":
        return cls(embedded, plain, squared_lengths(plain))

    @property
    def n_rows(self) -> int:
        return len(self.embedded)

    def part(self, chosen: slice | Indices) -> "Points":
        return Points(self.embedded[chosen], self.plain[chosen], self.plain_squares[chosen])

    def astype(self, dtype: DTypeLike) -> "Points":
        return Points(self.embedded.astype(dtype), self.plain.astype(dtype), self.plain_squares.astype(dtype))


def blended_distances(rows: Points, queries: Points, learned: float, plain: float) -> Floats:
    """Rows x queries: the weighted sum of the two squared distances."""
    distances = inner_products(rows.embedded, queries.embedded * (-2 * learned))
    distances += inner_products(rows.plain, queries.plain * (-2 * plain))
    distances += plain * rows.plain_squares[:, None]
    distances += plain * queries.plain_squares + 2 * learned
    return distances


def hub_terms(rows: Points, blend: Blend, run: TaskMap = map) -> Matrix:
    """How near each row is to the others: the log of its mean vote on evenly spaced anchors, itself left out.

    The terms start from 0. The lowest are raised to a quantile, or an outlier would be drawn close to every query.
    """
    if rows.n_rows < 2:
        return np.zeros(rows.n_rows)
    rows = rows.astype(np.float32)
    chosen = np.linspace(0, rows.n_rows - 1, min(rows.n_rows, blend.n_anchors)).round().astype(np.intp)
    anchors = rows.part(chosen)

    def log_mean_votes(block: slice) -> Floats:
        logits = blended_distances(anchors, rows.part(block), -blend.hub_sharpness, -blend.hub_sharpness)
        own = np.flatnonzero((chosen >= block.start) & (chosen < block.stop))
        logits[own, chosen[own] - block.start] = -np.inf
        largest = logits.max(axis=0)
        logits -= largest
        return largest + np.log(np.exp(logits, out=logits).mean(axis=0))

    terms = np.concatenate(list(run(log_mean_votes, blocks(rows.n_rows, _QUERIES_PER_TASK))), dtype=np.float64)
    return np.maximum(terms - np.quantile(terms, blend.least_hub_quantile), 0)


def nearest_blended(
    rows: Points, hubs: Matrix, queries: Points | None, k: int, blend: Blend, run: TaskMap = map
) -> Neighbors:
    """The k rows nearest to each query; with queries=None, to each of the rows, itself left out."""
    asking = rows if queries is None else queries
    found, penalties = Neighbors.empty(asking.n_rows, k), blend.hub * hubs

    def search(block: slice) -> None:
        distances = blended_distances(rows, asking.part(block), blend.learned, blend.plain)
        own = np.arange(block.start, block.stop) if queries is None else None
        found.rows[block], found.distances[block] = smallest(np.add(distances.T, penalties, order="C"), k, own)

    list(run(search, blocks(asking.n_rows, _QUERIES_PER_TASK)))
    np.maximum(found.distances, 0, out=found.distances)
    return found


@dataclass(frozen=True, kw_only=True)
class BlendedSpace(SearchingSpace):
    """A space that holds its reference rows, and whose distances are in the units of a vote.

    `leanings` gives queries x `local_labels`. Under such a label, a leaning s > 0 adds s to the squared distance of
    each row without the label, and s < 0 adds -s to that of each row with it.
    """

    rows: Points = field(repr=False)
    hubs: Matrix = field(repr=False)
    blend: Blend
    place: Callable[[Features], Points]
    local_labels: Indices
    leanings: Callable[[Features], Matrix]

    def nearest(self, queries: Features | None, k: int, run: TaskMap) -> Neighbors:
        return nearest_blended(
            self.rows, self.hubs, None if queries is None else self.place(queries), k, self.blend, run
        )
