"""Kernel ridge regression with its leave-one-out scores, from one float32 Cholesky factor."""

from typing import NamedTuple

import numpy as np
from scipy.linalg import lapack

from lsmm.preparation.rows import Array


class Solution(NamedTuple):
    coefficients: Array  # rows x labels
    fitted: Array  # the scores of the last rows
    left_out: Array  # the same, each from a fit without its own row


def heavy_tailed_kernel(distances: Array, sharpness: float) -> Array:
    """(1 + sharpness x squared distance)^-2, in place. It is a mixture of Gaussians of all widths."""
    distances *= sharpness
    distances += 1
    np.square(distances, out=distances)
    return np.reciprocal(distances, out=distances)


def solve_ridge(kernel: Array, targets: Array, ridge: float, n_scored: int) -> Solution:
    """Solve (kernel + ridge I) A = targets, and score the last `n_scored` rows.

    Leaving row i out turns its residual into A[i] / inverse[i, i]. For the last rows that diagonal needs only
    the last block of the factor, so scoring a third of the rows adds 1/27 to the n^3 / 3 of the factoring.
    """
    while True:
        system = kernel.astype(np.float32, order="C")
        system.flat[:: len(system) + 1] += ridge
        factor, failed = lapack.spotrf(system.T, lower=True, overwrite_a=True)
        if not failed:
            break
        ridge *= 10  # rounding outweighed it
    coefficients = lapack.spotrs(factor, targets.astype(np.float32), lower=True)[0]
    last = slice(len(kernel) - n_scored, None)
    diagonal = np.empty(0)
    if n_scored:
        inverse = lapack.strtri(factor[last, last], lower=True, overwrite_c=True)[0]
        diagonal = np.einsum("ij,ij->j", inverse, inverse)
    return Solution(
        coefficients, targets[last] - ridge * coefficients[last], targets[last] - coefficients[last] / diagonal[:, None]
    )
