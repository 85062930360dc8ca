"""Compile with numba, through a disk cache that stays right under edits, races and read-only installs."""

import hashlib
import sys
from collections.abc import Callable
from functools import cache, wraps
from pathlib import Path
from types import FunctionType
from typing import Any

import numba
import numpy as np
from llvmlite import binding
from numba.core.codegen import get_host_cpu_features


def _kind(argument: Any) -> tuple[Any, ...]:
    if isinstance(argument, np.ndarray):
        flags = argument.flags
        if not flags.c_contiguous:
            raise TypeError("compiled loops index memory directly and need C-contiguous arrays")
        return (argument.dtype.str, argument.ndim, flags.writeable)
    return (type(argument).__name__,)


def processor_features() -> str:
    """Those that numba compiles for, as in "+avx2,-avx512f". Empty where the system does not tell."""
    chosen = getattr(numba.config, "CPU_FEATURES", None)
    return get_host_cpu_features() if chosen is None else chosen


@cache
def _build_digest() -> str:
    sources = b"".join(path.read_bytes() for path in sorted(Path(__file__).parent.glob("*.py")))
    processor = getattr(numba.config, "CPU_NAME", None) or binding.get_host_cpu_name()
    return hashlib.sha256(sources + f"{processor} {processor_features()} {numba.__version__}".encode()).hexdigest()


def _dispatcher(function: Any, kinds: tuple[Any, ...]) -> Any:
    # Numba names cache files after the function. With sources, processor and argument types in that name,
    # an edited callee is noticed, and concurrent jobs that write one file write the same code into it.
    digest = hashlib.sha256(f"{_build_digest()} {kinds}".encode()).hexdigest()[:16]
    twin = FunctionType(function.__code__, vars(sys.modules[function.__module__]))
    twin.__qualname__ = f"{function.__name__}_{digest}"
    try:
        return numba.njit(twin, nogil=True, cache=True, error_model="numpy")
    except RuntimeError:  # nowhere to write: compile in memory
        return numba.njit(twin, nogil=True, error_model="numpy")


def kernel(function: Callable[..., Any]) -> Callable[..., Any]:
    """A loop that Python calls. It releases the GIL, and takes scalars and C-contiguous arrays."""
    dispatchers: dict[tuple[Any, ...], Any] = {}

    @wraps(function)
    def call(*arguments: Any) -> Any:
        kinds = tuple(map(_kind, arguments))
        if kinds not in dispatchers:
            dispatchers.setdefault(kinds, _dispatcher(function, kinds))
        return dispatchers[kinds](*arguments)

    return call


def helper(function: Callable[..., Any]) -> Callable[..., Any]:
    """A function that only kernels call. It cannot allocate, which spares it all reference counting."""
    options: dict[str, Any] = {"_nrt": False, "error_model": "numpy", "no_cpython_wrapper": True}
    return numba.njit(function, **options)
