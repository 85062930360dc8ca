"""Products of sparse rows with a narrow dense matrix, several times as fast as SciPy's.

Each row's sum runs in the order of its entries, so equal rows give equal results.
"""

import numpy as np
from numpy.typing import NDArray

from lsmm._support.arrays import Indices
from lsmm.compiled.cache import kernel
from lsmm.compiled.lanes import WIDTH, load, multiply_add, splat, store


@kernel
def sparse_project(
    indptr: Indices, indices: Indices, values: NDArray[np.floating], M: NDArray[np.floating], out: NDArray[np.floating]
) -> None:
    """out = A @ M for the CSR matrix A. All floats have one type, and the indices are not checked."""
    width = M.shape[1]
    whole = width // WIDTH * WIDTH
    for row in range(len(out)):
        entries = range(indptr[row], indptr[row + 1])
        for column in range(0, whole, WIDTH):
            sums = splat(out, 0.0)
            for entry in entries:
                sums = multiply_add(splat(out, values[entry]), load(M, indices[entry] * width + column), sums)
            store(out, row * width + column, sums)
        out[row, whole:] = 0
        if whole < width:
            for entry in entries:
                for column in range(whole, width):
                    out[row, column] += values[entry] * M[indices[entry], column]


@kernel
def step_rows(
    M: NDArray[np.floating], rows: Indices, gradient: NDArray[np.floating], steps: NDArray[np.floating]
) -> None:
    """M[rows] -= gradient * steps, with one step for each column."""
    for position in range(len(rows)):
        target, source = M[rows[position]], gradient[position]
        for column in range(len(steps)):
            target[column] -= source[column] * steps[column]
