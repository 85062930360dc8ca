"""Sums of vectors, and the steps of an eigendecomposition. Unlike BLAS's, their bits are those of any processor.

Each sum runs in a fixed order. Of the hardware, only the lack of a fused multiply-add would change it.
"""

import numpy as np

from lsmm._support.arrays import Floats, Matrix
from lsmm.compiled.cache import helper, kernel
from lsmm.compiled.lanes import WIDTH, load, multiply_add, splat, store, total

# So many products are summed in the arrays' precision, and those sums in float64.
_RUN = 32 * WIDTH
_VECTORS_IN_CACHE = 16
# Beside entries of up to 1, a smaller squared length is nothing, and its inverse could overflow.
_NEGLIGIBLE = 1e-200


@helper
def _dot(left: Floats, right: Floats) -> float:
    whole, result = left.size // WIDTH * WIDTH, 0.0
    for first in range(0, whole, _RUN):
        sums = splat(left, 0.0)
        for offset in range(first, min(first + _RUN, whole), WIDTH):
            sums = multiply_add(load(left, offset), load(right, offset), sums)
        result += total(sums)
    for place in range(np.uintp(whole), np.uintp(left.size)):
        result += left[place] * right[place]
    return result


@kernel
def dot(left: Floats, right: Floats) -> float:
    return _dot(left, right)


@kernel
def combine(out: Floats, a: float, left: Floats, b: float, right: Floats, other: Floats) -> float:
    """out = a * left + b * right. Returns out @ other, in the same pass over memory. Any of them may be `out`."""
    whole, result = out.size // WIDTH * WIDTH, 0.0
    for first in range(0, whole, _RUN):
        sums = splat(out, 0.0)
        for offset in range(first, min(first + _RUN, whole), WIDTH):
            entries = multiply_add(splat(out, b), load(right, offset), splat(out, a) * load(left, offset))
            store(out, offset, entries)
            sums = multiply_add(entries, load(other, offset), sums)
        result += total(sums)
    for place in range(whole, out.size):
        out[place] = a * left[place] + b * right[place]
        result += out[place] * other[place]
    return result


@helper
def _subtract(out: Matrix, factor: float, vector: Matrix) -> None:
    for place in range(len(out)):
        out[place] -= factor * vector[place]


@kernel
def tridiagonalize(A: Matrix, diagonal: Matrix, beside: Matrix, scratch: Matrix) -> None:
    """Householder's reduction of the symmetric matrix in A's upper triangle, whose entries are at most 1.

    A[k, k + 1:] receives the v of the k-th reflection I - v v^T. Each step's update, A -= v w^T + w v^T, waits for
    the next step's pass over A. `scratch` is 3 x n zeros.
    """
    n, v, w, product = len(A), scratch[0], scratch[1], scratch[2]
    for k in range(n):
        for i in range(k, n):
            row = A[i, i:]
            _subtract(row, v[i], w[i:])
            _subtract(row, w[i], v[i:])
            if i > k:
                product[i] -= _dot(row, A[k, i:])
                _subtract(product[i + 1 :], A[k, i], row[1:])
                continue
            diagonal[k], reflector = row[0], row[1:]
            squares, stretch = _dot(reflector, reflector), 0.0
            if squares > _NEGLIGIBLE:
                beside[k] = -np.copysign(np.sqrt(squares), reflector[0])
                stretch = 1 / np.sqrt(squares - beside[k] * reflector[0])
                reflector[0] -= beside[k]
            for place in range(len(reflector)):
                reflector[place] *= stretch
        half = _dot(product[k + 1 :], A[k, k + 1 :]) / 2
        for i in range(k + 1, n):
            v[i], w[i], product[i] = A[k, i], half * A[k, i] - product[i], 0.0


@kernel
def reflect_back(A: Matrix, vectors: Matrix) -> None:
    """Turn eigenvectors of what `tridiagonalize` made, one in each row, into those of the matrix that it was given."""
    for first in range(0, len(vectors), _VECTORS_IN_CACHE):
        for k in range(len(A) - 2, -1, -1):
            for row in range(first, min(first + _VECTORS_IN_CACHE, len(vectors))):
                vector, reflector = vectors[row, k + 1 :], A[k, k + 1 :]
                _subtract(vector, _dot(vector, reflector), reflector)
