"""Exact k nearest neighbours by squared distance, in blocks.

Ties go to the lower row index. A row is kept off its own list by index, so its duplicates still count.
"""

from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

import joblib
import numpy as np
from numpy.typing import NDArray
from scipy import sparse
from sklearn.base import BaseEstimator

from lsmm._support.arrays import Features, Indices, Labels, Matrix
from lsmm._support.threads import TaskMap, blocks, task_map
from lsmm._support.validation import check_integer, dense
from lsmm.compiled.selection import select_smallest
from lsmm.errors import InputError
from lsmm.neighbors.index import Index, Neighbors, check_parts
from lsmm.neighbors.spaces import Embedding, Learner, LinearMap, Space, spaces_of

_QUERIES_PER_TASK = 512
# Dense features of up to this many entries search faster than sparse ones.
_DENSE_ENTRIES = 2**24


class SearchingSpace(Space, ABC):
    """A space whose distance is more than one between embeddings. It holds its reference rows, and searches them."""

    @abstractmethod
    def nearest(self, queries: Features | None, k: int, run: TaskMap) -> Neighbors: ...


@dataclass(frozen=True)
class _RememberingSpace(Space):
    found: dict[str, Neighbors] = field(default_factory=dict, repr=False)


class SharedSearch(BaseEstimator):
    """A fitted learner, or None, for classifiers with the same training rows. Equal queries are searched once."""

    def __init__(self, learner: Learner | None) -> None:
        self.learner = learner
        self._spaces: list[Space] = []

    def __sklearn_is_fitted__(self) -> bool:
        return True

    def fit(self, X: Features, Y: Labels) -> "SharedSearch":
        return self

    def spaces(self, X: Features, Y: Labels) -> list[Space]:
        if not self._spaces:
            for space in spaces_of(self.learner, X, Y):
                self._spaces.append(_RememberingSpace(**vars(space)) if type(space) is Space else space)
        return self._spaces


def _check_count(k: int, n_rows: int, leave_out: bool) -> None:
    check_integer("k", k, 1)
    if k + leave_out > n_rows:
        raise InputError(f"k={k} needs at least {k + leave_out} rows, but there are {n_rows}. Lower k.")


def smallest(values: NDArray[np.number], k: int, excluded: Indices | None = None) -> Neighbors:
    """The k smallest entries of each row of a finite matrix, leaving out column excluded[i] in row i."""
    _check_count(k, values.shape[1], excluded is not None)
    if excluded is not None and len(excluded) != len(values):
        raise InputError(f"{len(excluded)} columns are left out for {len(values)} rows. Give one for each row.")
    found = Neighbors.empty(len(values), k)
    left_out = np.full(len(values), -1) if excluded is None else excluded
    select_smallest(dense(values), np.array(left_out, dtype=np.int64), *found)
    return found


def _nearest_sparse(X: Features, queries: Features | None, k: int, run: TaskMap) -> Neighbors:
    X = sparse.csr_array(X, dtype=np.float64)
    rows = X if queries is None else sparse.csr_array(queries, dtype=np.float64)
    transposed, norms = X.T.tocsr(), X.multiply(X).sum(axis=1)
    found = Neighbors.empty(rows.shape[0], k)

    def search(block: slice) -> None:
        batch = rows[block]
        distances = norms - 2 * (batch @ transposed).toarray() + batch.multiply(batch).sum(axis=1)[:, None]
        own = np.arange(block.start, block.stop) if queries is None else None
        found.rows[block], found.distances[block] = smallest(np.maximum(distances, 0), k, own)

    list(run(search, blocks(rows.shape[0], max(1, 2**21 // X.shape[0]))))
    return found


def _embed(embedding: Embedding, X: Features, rows: Indices | None = None) -> Matrix:
    if isinstance(embedding, LinearMap):
        return embedding(X, rows)
    X = X if rows is None else X[rows]
    Z = dense(embedding(X))
    if Z.ndim != 2 or len(Z) != X.shape[0] or not Z.size or not np.isfinite(Z).all():
        raise InputError(
            f"The metric turned {X.shape[0]} rows into an array of shape {Z.shape} that is not one finite row "
            "for each. Check its settings and its transform."
        )
    return Z


def _check_one_width(widths: list[int]) -> None:
    if len(set(widths)) > 1:
        raise InputError(
            f"The embeddings of one space gave {min(widths)} and {max(widths)} dimensions. Make them all equally wide."
        )


def nearest(X: Features, queries: Features | None, k: int, space: Space | None = None, run: TaskMap = map) -> Neighbors:
    """The k rows of X nearest to each query; with queries=None, to each row of X, itself left out."""
    _check_count(k, X.shape[0], queries is None)
    if queries is not None and queries.shape[1] != X.shape[1]:
        raise InputError(f"The queries have {queries.shape[1]} features, but the rows have {X.shape[1]}.")
    if isinstance(space, SearchingSpace):
        return space.nearest(queries, k, run)
    embeddings, parts = (space.embeddings, space.parts) if space else ((), None)
    check_parts(parts, X.shape[0], max(1, len(embeddings)))
    if not embeddings and sparse.issparse(X) and (X.shape[0] + 4096) * X.shape[1] > _DENSE_ENTRIES:
        return _nearest_sparse(X, queries, k, run)

    def views(rows: Features) -> Matrix:
        images = [_embed(each, rows) for each in embeddings]
        _check_one_width([image.shape[1] for image in images])
        return np.stack(images) if images else dense(rows)[None]

    seen = views(X if queries is None else queries)
    if queries is None:
        points = seen[0] if parts is None else seen[parts, np.arange(len(parts))]
    elif parts is None:
        points = views(X)[0]
    else:
        points = np.empty((len(parts), seen.shape[2]))
        for part in np.unique(parts):
            members = np.flatnonzero(parts == part)
            image = _embed(embeddings[part], X, members) if embeddings else dense(X[members])
            _check_one_width([image.shape[1], seen.shape[2]])
            points[members] = image
    index = Index(points, parts, len(seen))
    prepared, found = index.queries(seen), Neighbors.empty(seen.shape[1], k)

    def search(block: slice) -> None:
        index.search(prepared, block, queries is None, index.scratch(), found.part(block))

    list(run(search, blocks(seen.shape[1], _QUERIES_PER_TASK)))
    return found


def nearest_in_spaces(
    X: Features, queries: Features | None, k: int, spaces: Sequence[Space], n_threads: int
) -> Iterator[tuple[Space, Neighbors]]:
    """`nearest` in each space, in order. Threads take a space each, or share the queries of a single one."""
    remembered = queries is not None and any(isinstance(space, _RememberingSpace) for space in spaces)
    key = joblib.hash((queries, k)) if remembered else ""

    def search(space: Space, run: TaskMap = map) -> tuple[Space, Neighbors]:
        found = space.found if key and isinstance(space, _RememberingSpace) else {}
        if key not in found:
            found[key] = nearest(X, queries, k, space, run)
        return space, found[key]

    with task_map(n_threads) as run:
        yield from (search(space, run) for space in spaces) if len(spaces) < n_threads else run(search, spaces)


def occurrences(neighbor_rows: Indices, n_rows: int) -> NDArray[np.intp]:
    """N_k: the number of neighbour lists that each row is on."""
    return np.bincount(neighbor_rows.ravel(), minlength=n_rows)


def skewness(counts: NDArray[np.number]) -> float:
    """The third standardised moment; 0 where all counts are equal."""
    deviations = counts - counts.mean()
    variance = np.mean(deviations**2)
    return float(np.mean(deviations**3) / variance**1.5) if variance else 0.0
