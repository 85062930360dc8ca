"""Threads that leave results bit-identical: fixed tasks, gathered in order, with BLAS on one thread."""

import numbers
import os
import threading
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from functools import cache
from typing import Protocol, TypeVar

from joblib import cpu_count
from threadpoolctl import OpenBLASController, ThreadpoolController

from lsmm.errors import InputError

Item = TypeVar("Item")
Result = TypeVar("Result")


class TaskMap(Protocol):
    def __call__(self, task: Callable[[Item], Result], items: Iterable[Item], /) -> Iterator[Result]: ...


@cache
def _blas() -> ThreadpoolController:
    import scipy.linalg  # noqa: F401  (the controller sees only libraries that are loaded)

    return ThreadpoolController().select(user_api="blas")


class _SerialBlas:
    """The limit is process-wide, so of overlapping users only the last to leave may lift it."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._users = 0
        self._limit = ExitStack()

    def __enter__(self) -> None:
        with self._lock:
            if not self._users:
                self._limit.callback(_blas().limit(limits=1).restore_original_limits)
                _let_any_thread_set_limits()
            self._users += 1

    def __exit__(self, *error: object) -> None:
        with self._lock:
            self._users -= 1
            if not self._users:
                self._limit.close()
                _let_any_thread_set_limits()


def _let_any_thread_set_limits() -> None:
    """From threadpoolctl 3.8 on, OpenBLAS obeys only the thread that last set its limit, until that lets go."""
    if let_go := getattr(OpenBLASController, "clear_controlling_thread", None):
        let_go()


serial_blas = _SerialBlas()


def thread_count(n_jobs: int | None) -> int:
    """None follows BLAS's own limit, which schedulers, joblib and threadpoolctl all set; -1 is every core."""
    if n_jobs is None:
        limits = [library["num_threads"] for library in _blas().info()]
        if not limits:  # Apple's Accelerate reports none
            requested = [os.environ.get(name, "") for name in ("OMP_NUM_THREADS", "VECLIB_MAXIMUM_THREADS")]
            limits = [int(count) for count in requested if count.isdigit()]
        return max(1, min([cpu_count(), *limits]))
    if not isinstance(n_jobs, numbers.Integral) or n_jobs == 0:
        raise InputError(f"n_jobs={n_jobs!r} is not a number of threads. Use None, -1 or a positive integer.")
    return int(n_jobs) if n_jobs > 0 else max(1, cpu_count() + 1 + n_jobs)


@contextmanager
def task_map(n_threads: int) -> Iterator[TaskMap]:
    """Yield a `map` that runs its tasks on `n_threads` threads."""
    with serial_blas:
        if n_threads == 1:
            yield map
            return
        pool = ThreadPoolExecutor(n_threads)
        try:
            yield pool.map
        finally:
            pool.shutdown(cancel_futures=True)


def blocks(count: int, size: int) -> list[slice]:
    return [slice(start, min(start + size, count)) for start in range(0, count, size)]
