"""Kernel ridge regression with its left-out scores, from one float32 Cholesky factor."""

from typing import NamedTuple

import numpy as np
from scipy.linalg import lapack

from lsmm._support.arrays import Indices
from lsmm.errors import InputError
from lsmm.preparation.rows import Array

# Where rounding outweighs the ridge, it is raised by these factors in turn.
_RAISES = 10.0 ** np.arange(10)


class Solution(NamedTuple):
    coefficients: Array  # rows x labels
    left_out: Array  # the scores of the last rows, each from a fit without its own row or group


def heavy_tailed_kernel(distances: Array, sharpness: float) -> Array:
    """(1 + sharpness x squared distance)^-2, in place. It is a mixture of Gaussians of all widths."""
    distances *= sharpness
    distances += 1
    np.square(distances, out=distances)
    return np.reciprocal(distances, out=distances)


def solve_ridge(kernel: Array, targets: Array, ridge: float, n_scored: int, groups: Indices | None = None) -> Solution:
    """Solve (kernel + ridge I) A = targets, and score the last `n_scored` rows, whose `groups` may be given.

    Leaving the rows g out turns their residuals into inverse[g, g]^-1 A[g]. For the last rows that needs only the
    last block of the factor, so scoring a third of the rows adds 1/27 to the n^3 / 3 of the factoring.
    """
    factor = _factor(kernel, ridge)
    coefficients = lapack.spotrs(factor, targets.astype(np.float32), lower=True)[0]
    if not n_scored:
        return Solution(coefficients, targets[:0])
    last = slice(len(kernel) - n_scored, None)
    roots = lapack.strtri(factor[last, last], lower=True, overwrite_c=True)[0].T  # roots @ roots.T is the inverse
    residuals = coefficients[last] / np.einsum("ij,ij->i", roots, roots)[:, None]
    for members in [] if groups is None else _groups_by_size(groups):
        own = roots[members]
        residuals[members] = np.linalg.solve(own @ own.mT, coefficients[last][members])
    return Solution(coefficients, targets[last] - residuals)


def _factor(kernel: Array, ridge: float) -> Array:
    for raised in ridge * _RAISES:
        system = kernel.astype(np.float32, order="C")
        system.flat[:: len(system) + 1] += raised
        factor, failed = lapack.spotrf(system.T, lower=True, overwrite_a=True)
        if not failed:
            return factor
    raise InputError("The similarities between the rows overflow. Scale the features with the largest values down.")


def _groups_by_size(groups: Indices) -> list[Indices]:
    """For each size above 1, the rows of the groups of that size, as groups x rows."""
    order = np.argsort(groups, kind="stable")
    sizes = np.bincount(groups)[groups[order]]
    return [order[sizes == size].reshape(-1, size) for size in np.unique(sizes[sizes > 1])]
