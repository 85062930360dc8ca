"""What every workflow script runs inside: a log, thread limits, and a record of what the job used."""

import json
import os
import platform
import re
import resource
import sys
import time
import traceback
import warnings
from collections.abc import Iterator
from contextlib import contextmanager, redirect_stderr, redirect_stdout, suppress
from pathlib import Path
from typing import Any

from threadpoolctl import threadpool_limits

from lsmm._support.files import write_text
from lsmm.errors import DataWarning, InputError

_THREAD_VARIABLES = ("OMP", "OPENBLAS", "MKL", "NUMBA")


def processor() -> str:
    with suppress(OSError):
        if found := re.search(r"^model name\s*: (.*)", Path("/proc/cpuinfo").read_text(), re.MULTILINE):
            return found[1]
    return platform.processor() or platform.machine()


def usage_file(log: str) -> Path:
    return Path(log).with_suffix(".usage.json")


@contextmanager
def job(snakemake: Any) -> Iterator[None]:
    """Libraries get one thread, since their sums depend on the count. Only lsmm's own loops use more."""
    os.environ.update({f"{name}_NUM_THREADS": "1" for name in _THREAD_VARIABLES if name.lower() not in sys.modules})
    sys.path.append(str(Path.cwd()))  # for a user's own estimator
    terminal, log_path, start_up = sys.stderr, snakemake.log[0], time.process_time()
    started, show_in_log = time.perf_counter(), warnings.showwarning

    def show(message: Any, category: type[Warning], *place: Any, **more: Any) -> None:
        show_in_log(message, category, *place, **more)
        if issubclass(category, DataWarning) or category.__name__ == "ConvergenceWarning":
            print(f"Notice ({log_path}): {message}", file=terminal)

    warnings.showwarning = show
    with Path(log_path).open("w", encoding="utf-8") as log, redirect_stdout(log), redirect_stderr(log):
        try:
            with threadpool_limits(1):
                yield
        except Exception as error:
            traceback.print_exc()
            cause = str(error) if isinstance(error, InputError) else f"{type(error).__name__}: {error}"
            print("Error:", *getattr(error, "__notes__", []), cause, f"(log: {log_path})", file=terminal)
            raise SystemExit(1) from None
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * (1 if sys.platform == "darwin" else 1024)
    usage = {
        "rule": snakemake.rule,
        "processor": processor(),
        "seconds": start_up + time.perf_counter() - started,
        "cpu_seconds": time.process_time(),
        "start_up_seconds": start_up,
        "peak_mb": peak / 1e6,
        "requested_mb": snakemake.resources.get("mem_mb"),
        "requested_minutes": snakemake.resources.get("runtime"),
    }
    write_text(usage_file(log_path), json.dumps(usage))
