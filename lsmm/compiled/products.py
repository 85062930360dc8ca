"""Products of chosen rows with a narrow matrix, whose width is a multiple of WIDTH.

BLAS would have to copy the rows and pack them for a mere 32 columns, and its last bits depend on the processor and
on where a row sits in the batch. Here equal rows give equal results, so ties stay ties.
"""

from lsmm._support.arrays import Floats, Indices
from lsmm.compiled.cache import helper, kernel
from lsmm.compiled.lanes import TILE, WIDTH, load, prefetch, splat, store, tile_product

# Of one column, in a block of rows that stays in cache. The order of the sums depends on it.
_BLOCK_BYTES = 256
# Reading down columns defeats the hardware's prefetcher, which shows once the rows no longer fit in a cache.
_CACHED_BYTES = 2**22


@helper
def clear_rows(Z: Floats, rows: Indices) -> None:
    for row in rows:
        for column in range(0, Z.shape[1], WIDTH):
            store(Z, row * Z.shape[1] + column, splat(Z, 0.0))


@helper
def project_rows(X: Floats, rows: Indices, W: Floats, Z: Floats) -> None:
    """Z[rows] = X[rows] @ W."""
    d, width = W.shape
    for first in range(0, len(rows), TILE):
        tile_rows = rows[first : first + TILE]
        for column in range(0, width, WIDTH):
            tile = tile_product(X, (d, 1), tile_rows, (0, d), W, column)
            for t in range(TILE):
                if t < len(tile_rows):
                    store(Z, tile_rows[t] * width + column, tile[t])


@helper
def add_back_projection(X: Floats, rows: Indices, G: Floats, out: Floats) -> None:
    """out += X[rows].T @ G[rows]."""
    (d, width), height = out.shape, _BLOCK_BYTES // X.itemsize
    fetch_step = -(-height * TILE // d) if X.size * X.itemsize > _CACHED_BYTES else 0
    for first in range(0, len(rows), height):
        block = rows[first : first + height]
        upcoming = rows[first + height : first + 2 * height]
        for feature in range(0, d, TILE):
            fetched = feature // TILE * fetch_step
            for place in range(fetched, min(fetched + fetch_step, len(upcoming))):
                for offset in range(0, d, 64 // X.itemsize):
                    prefetch(X, upcoming[place] * d + offset)
            for column in range(0, width, WIDTH):
                tile = tile_product(X, (1, d), (feature, d), block, G, column)
                for t in range(TILE):
                    if feature + t < d:
                        offset = (feature + t) * width + column
                        store(out, offset, load(out, offset) + tile[t])


@kernel
def project(X: Floats, rows: Indices, W: Floats, Z: Floats) -> None:
    project_rows(X, rows, W, Z)


@kernel
def back_project(X: Floats, rows: Indices, G: Floats, out: Floats) -> None:
    add_back_projection(X, rows, G, out)
