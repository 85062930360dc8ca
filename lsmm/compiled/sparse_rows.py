"""Products of CSR matrices, several times as fast as SciPy's. Each adds to `out`, and checks no index."""

import numpy as np
from numpy.typing import NDArray

from lsmm.compiled.cache import kernel
from lsmm.compiled.lanes import WIDTH, load, multiply_add, splat, store


@kernel
def add_times(starts: NDArray, columns: NDArray, values: NDArray, matrix: NDArray, out: NDArray) -> None:
    """The CSR matrix times a dense one, whose width is a multiple of WIDTH."""
    width = matrix.shape[1]
    for first in range(0, width, WIDTH):
        for row in range(len(out)):
            sums = load(out, row * width + first)
            for entry in range(np.uint64(starts[row]), np.uint64(starts[row + 1])):
                sums = multiply_add(splat(out, values[entry]), load(matrix, columns[entry] * width + first), sums)
            store(out, row * width + first, sums)


@kernel
def add_transposed_times(starts: NDArray, columns: NDArray, values: NDArray, matrix: NDArray, out: NDArray) -> None:
    """The transpose of the CSR matrix times a dense one, whose width is a multiple of WIDTH."""
    width = matrix.shape[1]
    for first in range(0, width, WIDTH):
        for row in range(len(matrix)):
            factors = load(matrix, row * width + first)
            for entry in range(np.uint64(starts[row]), np.uint64(starts[row + 1])):
                place = columns[entry] * width + first
                store(out, place, multiply_add(splat(out, values[entry]), factors, load(out, place)))


@kernel
def add_sparse_product(
    starts: NDArray,
    columns: NDArray,
    values: NDArray,
    right_starts: NDArray,
    right_columns: NDArray,
    right_values: NDArray,
    out: NDArray,
) -> None:
    """One CSR matrix times another. Unsigned indices spare numba its test for negative ones."""
    for row in range(len(out)):
        sums = out[row]
        for entry in range(starts[row], starts[row + 1]):
            inner, value = columns[entry], values[entry]
            for other in range(np.uint64(right_starts[inner]), np.uint64(right_starts[inner + 1])):
                sums[np.uint64(right_columns[other])] += value * right_values[other]
