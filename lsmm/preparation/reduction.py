"""Principal directions of dense or sparse rows. A sparse matrix is never made dense as a whole."""

from typing import NamedTuple

import numpy as np
from scipy import linalg, sparse

from lsmm._support.arrays import Features, Matrix

BLOCK_ROWS = 1024
OVERSAMPLING = 20
POWER_STEPS = 4
# With a larger share of their cells filled, rows multiply no faster as a sparse matrix.
_SPARSE_SHARE = 0.2


class Factors(NamedTuple):
    """Reduced rows as they were made: `rows @ directions`, less one row that is taken off them all."""

    rows: sparse.csr_array
    directions: Matrix


def sparse_factors(X: Features, directions: Matrix) -> Factors | None:
    """The factors of `project(X, directions)`, or None unless there are directions and X is mostly zeros."""
    if not directions.size or (X != 0).sum() > _SPARSE_SHARE * X.shape[0] * X.shape[1]:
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
        scatter = np.zeros((width, width))
        for start in range(0, rows, BLOCK_ROWS):
            block = dense(X[start : start + BLOCK_ROWS]) - mean
            scatter += block.T @ block
        values, vectors = _leading(scatter, share, limit)
        return _signed(vectors), values / rows
    if sparse.issparse(X):
        along_mean = X @ mean
        gram = dense(X @ X.T) - along_mean - along_mean[:, None] + mean @ mean
    else:
        X = X - mean
        gram = dense(X @ X.T)
    values, vectors = _leading(gram, share, limit)
    return _signed(_unit(_centred_transpose_product(X, vectors))), values / rows


def randomized_directions(X: Features, mean: Matrix, limit: int, seed: int) -> Matrix:
    """Nearly the `limit` leading directions, by subspace iteration (Halko, Martinsson and Tropp, 2011)."""
    basis = np.random.default_rng(seed).standard_normal((X.shape[0], min(limit + OVERSAMPLING, *X.shape)))
    for _ in range(POWER_STEPS + 1):
        directions = _centred_transpose_product(X, basis)
        basis = linalg.qr(X @ directions - mean @ directions, mode="economic", check_finite=False)[0]
    directions = _centred_transpose_product(X, basis)
    _, rotation = _leading(directions.T @ directions, 1.0, limit)
    return _signed(_unit(directions @ rotation))


def project(X: Features, directions: Matrix) -> Matrix:
    """X @ directions, where a row's bits depend on that row alone.

    BLAS rounds a row differently by its place in the batch, which would break ties between equal rows.
    The sparse product adds each row's terms in column order.
    """
    directions = np.ascontiguousarray(directions, dtype=np.float64)
    result = np.empty((X.shape[0], directions.shape[1]))
    for start in range(0, X.shape[0], BLOCK_ROWS):
        block = sparse.csr_matrix(X[start : start + BLOCK_ROWS]).sorted_indices()
        result[start : start + BLOCK_ROWS] = block @ directions
    return result


def _centred_transpose_product(X: Features, vectors: Matrix) -> Matrix:
    # (X - mean)^T V equals X^T (V - its column means), so X need not be centred.
    return X.T @ (vectors - vectors.mean(axis=0))


def _leading(scatter: Matrix, share: float, limit: int) -> tuple[Matrix, Matrix]:
    values, vectors = linalg.eigh(scatter, driver="evd", overwrite_a=True, check_finite=False)
    values, vectors = values[::-1].clip(min=0), vectors[:, ::-1]
    rank = int((values > values[0] * len(values) * np.finfo(float).eps).sum())
    enough = len(values) if share == 1 else int(np.searchsorted(values.cumsum(), share * values.sum())) + 1
    count = max(1, min(enough, rank, limit))
    return values[:count], vectors[:, :count]


def _unit(directions: Matrix) -> Matrix:
    lengths = np.sqrt(np.einsum("ij,ij->j", directions, directions))
    directions /= np.where(lengths > 0, lengths, 1)
    return directions


def _signed(directions: Matrix) -> Matrix:
    """Make each direction's largest entry positive."""
    signs = np.where(directions.max(axis=0) >= -directions.min(axis=0), 1.0, -1.0)
    return np.ascontiguousarray(directions * signs)
