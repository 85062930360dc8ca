"""Exact k nearest neighbours by squared distance, in blocks.

Ties go to the lower row index. A row is kept off its own list by index, so its duplicates still count.
"""

from collections.abc import Callable, Iterator, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from lsmm._support.threads import TaskMap, blocks, task_map
from lsmm._support.validation import dense
from lsmm.compiled.selection import select_smallest
from lsmm.errors import InputError
from lsmm.neighbors.index import Index, Neighbors
from lsmm.neighbors.spaces import LinearMap, Space

_QUERIES_PER_TASK = 512
# Dense features of up to this many entries search faster than sparse ones.
_DENSE_ENTRIES = 2**24


def _check_count(k: int, n_rows: int, leave_out: bool) -> None:
    if k + leave_out > n_rows:
        raise InputError(f"k={k} needs at least {k + leave_out} rows, but there are {n_rows}. Lower k.")


def smallest(values: NDArray[Any], k: int, excluded: NDArray[Any] | None = None) -> Neighbors:
    """The k smallest entries of each row of a finite matrix, leaving out column excluded[i] in row i."""
    _check_count(k, values.shape[1], excluded is not None)
    found = Neighbors.empty(len(values), k)
    left_out = np.full(len(values), -1) if excluded is None else excluded
    select_smallest(dense(values), np.array(left_out, dtype=np.int64), *found)
    return found


def _nearest_sparse(X: Any, queries: Any, k: int, run: TaskMap) -> Neighbors:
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


def _embed(embedding: Callable[[Any], Any], X: Any, rows: NDArray[Any] | None = None) -> NDArray[np.float64]:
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


def nearest(X: Any, queries: Any, k: int, space: Space | None = None, run: TaskMap = map) -> Neighbors:
    """The k rows of X nearest to each query; with queries=None, to each row of X, itself left out."""
    _check_count(k, X.shape[0], queries is None)
    embeddings, parts = (space.embeddings, space.parts) if space else ((), None)
    if not embeddings and sparse.issparse(X) and (X.shape[0] + 4096) * X.shape[1] > _DENSE_ENTRIES:
        return _nearest_sparse(X, queries, k, run)

    def views(rows: Any) -> NDArray[np.float64]:
        return np.stack([_embed(each, rows) for each in embeddings]) if embeddings else dense(rows)[None]

    seen = views(X if queries is None else queries)
    if queries is None:
        points = seen[0] if parts is None else seen[parts, np.arange(len(parts))]
    elif parts is None:
        points = views(X)[0]
    else:
        points = np.empty((len(parts), seen.shape[2]))
        for part in np.unique(parts):
            points[parts == part] = _embed(embeddings[part], X, np.flatnonzero(parts == part))
    index = Index(points, parts, len(seen))
    prepared, found = index.queries(seen), Neighbors.empty(seen.shape[1], k)

    def search(block: slice) -> None:
        index.search(prepared, block, queries is None, index.scratch(), found.part(block))

    list(run(search, blocks(seen.shape[1], _QUERIES_PER_TASK)))
    return found


def nearest_in_spaces(
    X: Any, queries: Any, k: int, spaces: Sequence[Space], n_threads: int
) -> Iterator[tuple[Space, Neighbors]]:
    """`nearest` in each space, in order. Threads take a space each, or share the queries of a single one."""
    with task_map(n_threads) as run:
        if len(spaces) < n_threads:
            for space in spaces:
                yield space, nearest(X, queries, k, space, run)
        else:
            yield from run(lambda space: (space, nearest(X, queries, k, space)), spaces)
