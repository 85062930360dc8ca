"""Principal directions of dense or sparse rows. A sparse matrix is never made dense as a whole.

Nothing here calls BLAS, whose last bits depend on the processor. They would decide the directions among equal
variances, which words that always occur together have, and a fit of LSMM magnifies any difference. The compiled
loops are imported where they are used, since most who import this module reduce nothing.
"""

from typing import NamedTuple

import numpy as np
from scipy import linalg, sparse

from lsmm._support.arrays import Features, Matrix
from lsmm._support.threads import blocks

BLOCK_ROWS = 1024
OVERSAMPLING = 20
POWER_STEPS = 4
_PANEL_COLUMNS = 128
# With a larger share of their cells filled, rows multiply no faster as a sparse matrix.
_SPARSE_SHARE = 0.2


class Factors(NamedTuple):
    """Reduced rows as they were made: `rows @ directions`, less one row that is taken off them all."""

    rows: sparse.csr_array
    directions: Matrix


def sparse_factors(X: Features, directions: Matrix) -> Factors | None:
    """The factors of `project(X, directions)`, or None unless there are directions and X is mostly zeros."""
    filled = np.count_nonzero(X if isinstance(X, np.ndarray) else X.data)
    if not directions.size or filled > _SPARSE_SHARE * X.shape[0] * X.shape[1]:
        return None
    return Factors(sparse.csr_array(X, dtype=np.float64), np.asarray(directions, np.float64))


def dense(X: Features) -> Matrix:
    return np.asarray(X if isinstance(X, np.ndarray) else X.toarray(), np.float64)


def exact_directions(X: Features, mean: Matrix, share: float, limit: int) -> tuple[Matrix, Matrix]:
    """The fewest directions (features x k <= limit) that hold `share` of the variance, and their variances.

    Costs one eigendecomposition of size min(rows, features).
    """
    rows, width = X.shape
    if width <= rows:
        values, vectors = _leading(_scatter(X, mean), share, limit)
        return _signed(vectors), values / rows
    if sparse.issparse(X):
        along_mean = X @ mean
        gram = dense(X @ X.T) - along_mean - along_mean[:, None] + (mean**2).sum()
    else:
        X = X - mean
        gram = _scatter(X.T)
    values, vectors = _leading(gram, share, limit)
    return _signed(_unit(_centred_transpose_product(X, vectors))), values / rows


def randomized_directions(X: Features, mean: Matrix, limit: int, seed: int) -> Matrix:
    """Nearly the `limit` leading directions, by subspace iteration (Halko, Martinsson and Tropp, 2011)."""
    X = X - mean if isinstance(X, np.ndarray) else X
    basis = np.random.default_rng(seed).standard_normal((X.shape[0], min(limit + OVERSAMPLING, *X.shape)))
    for _ in range(POWER_STEPS + 1):
        basis = _times(X, _centred_transpose_product(X, basis))
        basis = _orthonormal(basis - basis.mean(axis=0))
    directions = _centred_transpose_product(X, basis)
    _, rotation = _leading(_scatter(directions), 1.0, limit)
    return _signed(_unit(_times(directions, rotation)))


def project(X: Features, directions: Matrix) -> Matrix:
    """X @ directions, where a row's bits depend on that row alone.

    BLAS rounds a row differently by its place in the batch, which would break ties between equal rows.
    The sparse product adds each row's terms in column order.
    """
    directions = np.ascontiguousarray(directions, dtype=np.float64)
    result = np.empty((X.shape[0], directions.shape[1]))
    for rows in blocks(X.shape[0], BLOCK_ROWS):
        result[rows] = sparse.csr_matrix(X[rows]).sorted_indices() @ directions
    return result


def _times(X: Features, matrix: Matrix) -> Matrix:
    from lsmm.neighbors.products import times

    return dense(times(dense(X), matrix)) if isinstance(X, np.ndarray) else X @ matrix


def _transposed_times(X: Features, matrix: Matrix) -> Matrix:
    from lsmm.neighbors.products import transposed_times

    return dense(transposed_times(dense(X), matrix)) if isinstance(X, np.ndarray) else X.T @ matrix


def _centred_transpose_product(X: Features, vectors: Matrix) -> Matrix:
    # (X - mean)^T V equals X^T (V - its column means), so X need not be centred.
    return _transposed_times(X, vectors - vectors.mean(axis=0))


def _scatter(X: Features, mean: Matrix | float = 0) -> Matrix:
    """The upper triangle of (X - mean)^T (X - mean). What lies below it means nothing."""
    scatter = np.zeros((X.shape[1], X.shape[1]))
    for rows in blocks(X.shape[0], BLOCK_ROWS):
        block = dense(X[rows]) - mean
        for panel in blocks(X.shape[1], _PANEL_COLUMNS):
            scatter[: panel.stop, panel] += _transposed_times(block[:, : panel.stop], block[:, panel])
    return scatter


def _orthonormal(basis: Matrix) -> Matrix:
    """Columns that span the same space. Those that rounding hides in the first turn come out in the second."""
    for _ in range(2):
        scatter, count = _scatter(basis), basis.shape[1]
        floor = max(4 * count * np.finfo(float).eps * scatter.trace(), np.finfo(float).tiny)
        values, vectors = _leading(scatter + floor * np.eye(count), 1.0, count)
        basis = _times(basis, vectors / np.sqrt(values))
    return basis


def _leading(scatter: Matrix, share: float, limit: int) -> tuple[Matrix, Matrix]:
    """The largest eigenvalues, and their vectors as columns, of the matrix in an upper triangle. That is overwritten.

    LAPACK takes the tridiagonal middle part, for which it needs no sums from BLAS.
    """
    from lsmm.compiled.algebra import reflect_back, tridiagonalize

    size, exponent = len(scatter), np.frexp(scatter.diagonal().max())[1]
    scatter, diagonal, beside = np.ldexp(scatter, -exponent, out=scatter), np.zeros(size), np.zeros(size)
    tridiagonalize(scatter, diagonal, beside, np.zeros((3, size)))
    try:
        values, vectors = linalg.eigh_tridiagonal(diagonal, beside[:-1], lapack_driver="stemr")
    except linalg.LinAlgError:  # the quick method gives up on some tight clusters of values
        values, vectors = linalg.eigh_tridiagonal(diagonal, beside[:-1], lapack_driver="stev")
    values = values[::-1].clip(min=0)
    rank = int((values > values[0] * size * np.finfo(float).eps).sum())
    enough = size if share == 1 else int(np.searchsorted(values.cumsum(), share * values.sum())) + 1
    count = max(1, min(enough, rank, limit))
    vectors = vectors.T[::-1][:count].copy()
    reflect_back(scatter, vectors)
    return np.ldexp(values[:count], exponent), vectors.T


def _unit(directions: Matrix) -> Matrix:
    lengths = np.sqrt(np.einsum("ij,ij->j", directions, directions))
    directions /= np.where(lengths > 0, lengths, 1)
    return directions


def _signed(directions: Matrix) -> Matrix:
    """Make each direction's largest entry positive."""
    signs = np.where(directions.max(axis=0) >= -directions.min(axis=0), 1.0, -1.0)
    return np.ascontiguousarray(directions * signs)
