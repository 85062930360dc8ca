"""Products of CSR matrices, several times as fast as SciPy's. Each adds to `out`, and checks no index."""

from collections.abc import Iterable

import numpy as np
from numpy.typing import NDArray

from lsmm.compiled.cache import helper, kernel
from lsmm.compiled.lanes import WIDTH, load, multiply_add, splat, store

# Where each row starts, and the columns and values of the entries.
Csr = tuple[NDArray, NDArray, NDArray]


@helper
def add_rows_times(csr: Csr, rows: Iterable[int], matrix: NDArray, out: NDArray) -> None:
    """out[rows] += csr[rows] @ matrix, whose width is a multiple of WIDTH."""
    (starts, columns, values), width = csr, matrix.shape[1]
    for first in range(0, width, WIDTH):
        for row in rows:
            sums = load(out, row * width + first)
            for entry in range(np.uint64(starts[row]), np.uint64(starts[row + 1])):
                sums = multiply_add(splat(out, values[entry]), load(matrix, columns[entry] * width + first), sums)
            store(out, row * width + first, sums)


@helper
def add_rows_transposed_times(csr: Csr, rows: Iterable[int], matrix: NDArray, out: NDArray) -> None:
    """out += csr[rows].T @ matrix[rows], whose width is a multiple of WIDTH."""
    (starts, columns, values), width = csr, matrix.shape[1]
    for first in range(0, width, WIDTH):
        for row in rows:
            factors = load(matrix, row * width + first)
            for entry in range(np.uint64(starts[row]), np.uint64(starts[row + 1])):
                place = columns[entry] * width + first
                store(out, place, multiply_add(splat(out, values[entry]), factors, load(out, place)))


@kernel
def add_times(starts: NDArray, columns: NDArray, values: NDArray, matrix: NDArray, out: NDArray) -> None:
    add_rows_times((starts, columns, values), range(len(out)), matrix, out)


@kernel
def add_transposed_times(starts: NDArray, columns: NDArray, values: NDArray, matrix: NDArray, out: NDArray) -> None:
    add_rows_transposed_times((starts, columns, values), range(len(matrix)), matrix, out)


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
