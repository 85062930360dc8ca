"""What every workflow script runs inside: a log, thread limits, and a record of what the job used."""

import atexit
import gc
import json
import os
import platform
import re
import signal
import sys
import time
import traceback
import warnings
from collections.abc import Iterator
from contextlib import contextmanager, redirect_stderr, redirect_stdout, suppress
from pathlib import Path
from typing import TYPE_CHECKING, TextIO

from threadpoolctl import threadpool_info, threadpool_limits

from lsmm._support.files import write_text
from lsmm._support.memory import peak_bytes
from lsmm._support.signals import TERMINATION, exit_on
from lsmm.errors import DataWarning, InputError
from lsmm.study.outcome import CAUSE, obstacle

if TYPE_CHECKING:
    from snakemake.iocontainers import Snakemake

_OBJECTS_BETWEEN_COLLECTIONS = 100_000
_THREAD_VARIABLES = ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS", "VECLIB_MAXIMUM_THREADS")


def processor() -> str:
    with suppress(OSError):
        if found := re.search(r"^model name\s*: (.*)", Path("/proc/cpuinfo").read_text(), re.MULTILINE):
            return found[1]
    return platform.processor() or platform.machine()


def _blas_kernel() -> str:
    """Those of the BLAS libraries that the job has loaded, which choose their machine code by the processor."""
    libraries = [each for each in threadpool_info() if each["user_api"] == "blas"]
    return ", ".join(sorted({f"{each['internal_api']} {each.get('architecture') or ''}".strip() for each in libraries}))


def _numba_target() -> str:
    """The processor for which Numba compiles, if the job has loaded it."""
    if "numba" not in sys.modules:
        return ""
    from llvmlite.binding import get_host_cpu_name

    return sys.modules["numba"].config.CPU_NAME or get_host_cpu_name()


def usage_file(log: str) -> Path:
    return Path(log).with_suffix(".usage.json")


def _limit_threads() -> None:
    """For the libraries that load later, and for Apple's Accelerate, which threadpoolctl cannot reach."""
    os.environ.update(dict.fromkeys(_THREAD_VARIABLES, "1"))
    if "numba" not in sys.modules:  # once loaded, it refuses another count
        os.environ["NUMBA_NUM_THREADS"] = "1"


def _tell(terminal: TextIO, line: str) -> None:
    wipe_progress_bar = "\r\033[K" if terminal.isatty() else ""
    print(wipe_progress_bar + line, file=terminal)


def _copy_notices(terminal: TextIO, log_path: str) -> None:
    """Warnings that a user can act on reach the terminal as well as the log."""
    show_in_log = warnings.showwarning

    def show(
        message: Warning | str,
        category: type[Warning],
        filename: str,
        lineno: int,
        file: TextIO | None = None,
        line: str | None = None,
    ) -> None:
        show_in_log(message, category, filename, lineno, file, line)
        if issubclass(category, DataWarning) or category.__name__ == "ConvergenceWarning":
            _tell(terminal, f"Notice ({log_path}): {message}")

    warnings.showwarning = show


def _cause(error: Exception) -> str:
    message = str(error) if isinstance(error, InputError) else obstacle(error) or f"{type(error).__name__}: {error}"
    return CAUSE + " ".join([*getattr(error, "__notes__", []), message])


def collect_garbage_seldom() -> None:
    """At Python's own pace, the collector takes a quarter of the imports' time, and as much again at the exit."""
    gc.set_threshold(_OBJECTS_BETWEEN_COLLECTIONS)
    atexit.register(gc.freeze)


@contextmanager
def _logging_to(log_path: str) -> Iterator[None]:
    _copy_notices(sys.stderr, log_path)
    with Path(log_path).open("w", encoding="utf-8") as log, redirect_stdout(log), redirect_stderr(log):
        try:
            yield
        except Exception as error:
            traceback.print_exc()
            print(_cause(error))
            raise


def _record_usage(snakemake: "Snakemake", started: float) -> None:
    usage = {
        "rule": snakemake.rule,
        "processor": processor(),
        "blas_kernel": _blas_kernel(),
        "numba_target": _numba_target(),
        "seconds": time.perf_counter() - started,
        "cpu_seconds": time.process_time(),
        "peak_mb": peak_bytes() / 1e6,
        "requested_mb": snakemake.resources.get("mem_mb"),
        "requested_minutes": snakemake.resources.get("runtime"),
    }
    write_text(usage_file(snakemake.log[0]), json.dumps(usage))


@contextmanager
def job(snakemake: "Snakemake") -> Iterator[None]:
    """A script makes its other imports inside the block, where they are quicker and a failure is logged.

    Libraries get one thread, since their sums depend on the count. Only lsmm's own loops use more.
    """
    collect_garbage_seldom()
    _limit_threads()
    sys.path.append(str(Path.cwd()))  # for a user's own estimator
    started, log_path = time.perf_counter() - time.process_time(), snakemake.log[0]
    try:
        with exit_on(signal.SIGINT, *TERMINATION), _logging_to(log_path), threadpool_limits(1):
            yield
            _record_usage(snakemake, started)
    except Exception as error:
        _tell(sys.stderr, f"{_cause(error)} (log: {log_path})")
        raise SystemExit(1) from None
