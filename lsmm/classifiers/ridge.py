"""Kernel ridge regression with its left-out scores, from one float32 Cholesky factor."""

from typing import NamedTuple

import numpy as np

from lsmm._support.arrays import Indices
from lsmm.compiled import triangular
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
    Only the kernel's upper triangle is read.
    """
    factor = _factor(kernel, ridge, len(kernel))
    coefficients = targets.astype(np.float32, order="F")
    triangular.solve(factor, coefficients)
    triangular.solve(factor, coefficients, transposed=True)
    if not n_scored:
        return Solution(coefficients, targets[:0])
    last = slice(len(kernel) - n_scored, None)
    triangular.invert(factor[last, last])
    roots = factor[last, last].T  # once it is cleared below the diagonal, roots @ roots.T is the inverse
    for row, values in enumerate(roots):
        values[:row] = 0
    residuals = coefficients[last] / np.einsum("ij,ij->i", roots, roots)[:, None]
    for members in [] if groups is None else _groups_by_size(groups):
        own = roots[members]
        residuals[members] = np.linalg.solve(own @ own.mT, coefficients[last][members])
    return Solution(coefficients, targets[last] - residuals)


class SharedRows:
    """The first rows of several ridge regressions, eliminated once for them all.

    What is left is a regression on the later rows alone, with `kernel` and `targets`, from which any rows may be
    dropped. Its coefficients and its left-out residuals are those of the regression that also has the shared rows.
    """

    def __init__(self, kernel: Array, targets: Array, ridge: float, n_shared: int) -> None:
        self.kernel = kernel
        self.targets: Array = targets.astype(np.float32)
        self._n_shared = n_shared
        if not n_shared:
            return
        system = _factor(kernel, ridge, n_shared)
        self._factor = system[:n_shared, :n_shared]
        self._links = system[n_shared:, :n_shared]
        triangular.solve_rows(self._factor, self._links)
        triangular.subtract_products(system[n_shared:, n_shared:], self._links)
        self._solved = targets[:n_shared].astype(np.float32, order="F")
        triangular.solve(self._factor, self._solved)
        self.kernel = system[n_shared:, n_shared:].T
        self.targets = self.targets[n_shared:] - self._links @ self._solved

    def coefficients(self, later: Indices, later_coefficients: Array) -> Array:
        """The shared rows' coefficients, given those of some later rows, which are counted from the first later one."""
        if not self._n_shared:
            return later_coefficients[:0]
        padded = np.zeros(self.targets.shape, np.float32)
        padded[later] = later_coefficients
        coefficients = np.subtract(self._solved, (padded.T @ self._links).T, order="F")
        triangular.solve(self._factor, coefficients, transposed=True)
        return coefficients


def _factor(kernel: Array, ridge: float, size: int) -> Array:
    """The kernel's transpose, in which the first `size` rows and columns have the ridge added, and are factored."""
    for raised in ridge * _RAISES:
        system = kernel.astype(np.float32, order="C").T
        system[np.diag_indices(size)] += raised
        if triangular.factor(system[:size, :size]):
            return system
    raise InputError("The similarities between the rows overflow. Scale the features with the largest values down.")


def _groups_by_size(groups: Indices) -> list[Indices]:
    """For each size above 1, the rows of the groups of that size, as groups x rows."""
    order = np.argsort(groups, kind="stable")
    sizes = np.bincount(groups)[groups[order]]
    return [order[sizes == size].reshape(-1, size) for size in np.unique(sizes[sizes > 1])]
