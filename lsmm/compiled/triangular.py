"""LAPACK's routines for Cholesky factors, called so that other threads can run. SciPy's wrappers hold the GIL.

All work in place on float32 matrices in Fortran's order, or on blocks of those, and read only lower triangles.
"""

import ctypes
from functools import cache

import numpy as np
from numba.extending import get_cython_function_address
from numpy.typing import NDArray

Block = NDArray[np.float32]


@cache
def _routine(library: str, name: str, n_arguments: int) -> "ctypes._CFunctionType":
    address = get_cython_function_address(f"scipy.linalg.cython_{library}", name)
    return ctypes.CFUNCTYPE(None, *[ctypes.c_void_p] * n_arguments)(address)


def _call(library: str, name: str, *arguments: bytes | int | float | Block | ctypes.c_int) -> None:
    """A matrix stands for two arguments: its start, and the distance between its columns."""
    pointers: list[object] = []
    for each in arguments:
        if isinstance(each, np.ndarray):
            pointers += [each.ctypes.data, ctypes.byref(ctypes.c_int(_column_distance(each)))]
        elif isinstance(each, int):
            pointers.append(ctypes.byref(ctypes.c_int(each)))
        elif isinstance(each, float):
            pointers.append(ctypes.byref(ctypes.c_float(each)))
        else:
            pointers.append(each if isinstance(each, bytes) else ctypes.byref(each))
    _routine(library, name, len(pointers))(*pointers)


def _column_distance(matrix: Block) -> int:
    n_rows, n_columns = matrix.shape
    down, across = (stride // matrix.itemsize for stride in matrix.strides)
    if not matrix.size or n_columns == 1:
        across = max(n_rows, 1)
    if matrix.dtype != np.float32 or (matrix.size and n_rows > 1 and down != 1) or across < n_rows:
        raise TypeError("LAPACK indexes memory directly, and needs float32 in Fortran's order")
    return across


def factor(matrix: Block) -> bool:
    """Turn a symmetric matrix into its Cholesky factor. False if it is not positive definite."""
    failure = ctypes.c_int()
    _call("lapack", "spotrf", b"L", len(matrix), matrix, failure)
    return not failure.value


def invert(lower: Block) -> None:
    _call("lapack", "strtri", b"L", b"N", len(lower), lower, ctypes.c_int())


def solve(lower: Block, columns: Block, transposed: bool = False) -> None:
    """columns = inverse(lower) @ columns, or the same with the transpose of `lower`."""
    _call("blas", "strsm", b"L", b"L", b"T" if transposed else b"N", b"N", *columns.shape, 1.0, lower, columns)


def solve_rows(lower: Block, rows: Block) -> None:
    """rows = rows @ inverse(lower).T"""
    _call("blas", "strsm", b"R", b"L", b"T", b"N", *rows.shape, 1.0, lower, rows)


def subtract_products(symmetric: Block, rows: Block) -> None:
    """symmetric -= rows @ rows.T"""
    _call("blas", "ssyrk", b"L", b"N", *rows.shape, -1.0, rows, 1.0, symmetric)
