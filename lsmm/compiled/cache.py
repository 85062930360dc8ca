"""Compile with numba, through a disk cache that stays right under edits, races, damage and a full disk."""

import hashlib
import sys
from collections.abc import Callable
from contextlib import suppress
from functools import cache, wraps
from pathlib import Path
from types import FunctionType
from typing import Any

import numba
import numpy as np
from llvmlite import binding

# numba does not document these, and they only save time: no reference counting, and no wrapper for Python.
LEAN_OPTIONS = {"_nrt": False, "no_cpython_wrapper": True}
ArgumentKind = object
Loop = Callable[..., Any]


def _kind(argument: object) -> ArgumentKind:
    if isinstance(argument, np.ndarray):
        flags = argument.flags
        if not flags.c_contiguous:
            raise TypeError("compiled loops index memory directly and need C-contiguous arrays")
        return (argument.dtype, argument.ndim, flags.writeable)
    return type(argument)


def processor_features() -> str:
    """Those that numba compiles for, as in "+avx2,-avx512f". Empty where the system does not tell."""
    chosen = getattr(numba.config, "CPU_FEATURES", None)
    if chosen is not None:
        return chosen
    try:
        features = binding.get_host_cpu_features().flatten()
    except RuntimeError:
        return ""
    return features if getattr(numba.config, "ENABLE_AVX", True) else features.replace("+avx", "-avx")


@cache
def _build_digest() -> str:
    sources = b"".join(path.read_bytes() for path in sorted(Path(__file__).parent.glob("*.py")))
    processor = getattr(numba.config, "CPU_NAME", None) or binding.get_host_cpu_name()
    return hashlib.sha256(sources + f"{processor} {processor_features()} {numba.__version__}".encode()).hexdigest()


def _cache_files(folder: Path, name: str) -> tuple[list[Path], Path]:
    """Numba's files for a loop, and the empty file whose name vouches for their present content."""
    files = sorted(folder.glob(f"*.{name}-*.nb[ic]"))
    return files, folder / f"{name}.{hashlib.sha256(b''.join(map(Path.read_bytes, files))).hexdigest()[:16]}.ok"


def _dispatcher(function: Loop, arguments: tuple[object, ...]) -> Loop:
    # Numba names cache files after the function. With sources, processor and argument types in that name,
    # an edited callee is noticed, and concurrent jobs that write one file write the same code into it.
    types = tuple(map(numba.typeof, arguments))
    digest = hashlib.sha256(f"{_build_digest()} {types}".encode()).hexdigest()[:16]
    twin = FunctionType(function.__code__, vars(sys.modules[function.__module__]))
    twin.__qualname__ = name = f"{function.__name__}_{digest}"
    cached = None
    with suppress(OSError, RuntimeError):  # numba raises the latter if it finds no folder to write to
        cached = numba.njit(twin, nogil=True, cache=True, error_model="numpy")
        folder = Path(str(cached.stats.cache_path))
        files, seal = _cache_files(folder, name)
        if not seal.exists():  # numba would run damaged machine code
            for file in files:
                file.unlink(missing_ok=True)
        cached.compile(types)
        _cache_files(folder, name)[1].touch()
    return cached if cached and cached.signatures else numba.njit(twin, nogil=True, error_model="numpy")


def kernel(function: Loop) -> Loop:
    """A loop that Python calls. It releases the GIL, and takes scalars and C-contiguous arrays."""
    dispatchers: dict[tuple[ArgumentKind, ...], Loop] = {}

    @wraps(function)
    def call(*arguments: object) -> object:
        kinds = tuple(map(_kind, arguments))
        if kinds not in dispatchers:
            dispatchers.setdefault(kinds, _dispatcher(function, arguments))
        return dispatchers[kinds](*arguments)

    return call


def known_options(options: dict[str, bool]) -> dict[str, bool]:
    """Those that this numba lists. It would refuse any other, and only once it compiles."""
    target = getattr(numba.njit(lambda: None), "targetdescr", None)
    listed = dir(getattr(target, "options", None))
    return {name: value for name, value in options.items() if name in listed}


def helper(function: Loop) -> Loop:
    """A function that only kernels call. It cannot allocate, which spares it all reference counting."""
    options: dict[str, Any] = {"error_model": "numpy", **known_options(LEAN_OPTIONS)}
    return numba.njit(function, **options)
