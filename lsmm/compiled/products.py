"""Products of chosen rows with a narrow matrix.

BLAS would have to copy the rows and pack them for a mere 32 columns, and its last bits depend on where a row
sits in the batch. Here equal rows give equal results, so ties stay ties.
"""

from lsmm._support.arrays import Floats, Indices
from lsmm.compiled.cache import helper, kernel
from lsmm.compiled.lanes import TILE, WIDTH, load, prefetch, store, tile_product

_ROWS_IN_CACHE = 64


@helper
def _fetch(X: Floats, rows: Indices) -> None:
    for row in rows:
        for feature in range(0, X.shape[1], 64 // X.itemsize):
            prefetch(X, row * X.shape[1] + feature)


@helper
def project_rows(X: Floats, rows: Indices, features: Indices, W: Floats, Z: Floats) -> None:
    """Z[rows] = X[rows] @ W. `features` is arange(d), and W's width is a multiple of WIDTH."""
    width = W.shape[1]
    for first in range(0, len(rows), TILE):
        tile_rows = rows[first : first + TILE]
        for column in range(0, width, WIDTH):
            tile = tile_product(X, (X.shape[1], 1), tile_rows, features, W, column)
            for t in range(TILE):
                if t < len(tile_rows):
                    store(Z, tile_rows[t] * width + column, tile[t])


@helper
def add_back_projection(X: Floats, rows: Indices, features: Indices, G: Floats, out: Floats) -> None:
    """out += X[rows].T @ G[rows]."""
    d, width = out.shape
    fetch_step = -(-_ROWS_IN_CACHE * TILE // d)
    for first in range(0, len(rows), _ROWS_IN_CACHE):
        block = rows[first : first + _ROWS_IN_CACHE]
        upcoming = rows[first + _ROWS_IN_CACHE : first + 2 * _ROWS_IN_CACHE]
        for feature in range(0, d, TILE):
            # Reading down columns defeats the hardware's prefetcher.
            fetched = feature // TILE * fetch_step
            _fetch(X, upcoming[fetched : fetched + fetch_step])
            for column in range(0, width, WIDTH):
                tile = tile_product(X, (1, d), features[feature:], block, G, column)
                for t in range(TILE):
                    if feature + t < d:
                        offset = (feature + t) * width + column
                        store(out, offset, load(out, offset) + tile[t])


@kernel
def project(X: Floats, rows: Indices, features: Indices, W: Floats, Z: Floats) -> None:
    project_rows(X, rows, features, W, Z)
