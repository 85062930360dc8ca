"""Leaving no job on SLURM when a run is stopped."""

import atexit
import subprocess
from contextlib import suppress
from typing import Any

_PATIENCE_SECONDS = 60


def cancel_by_name(executor: Any) -> None:
    """Make the SLURM plugin's executor cancel all jobs of its run, which bear one name.

    By itself it cancels a list of jobs, which lacks those that are being submitted or asked about at that moment.
    """
    if not (name := getattr(executor, "run_uuid", None)):
        return
    cancel_listed = executor.cancel

    def cancel() -> None:
        atexit.register(_scancel, name)  # once more, when every submission that is under way has ended
        _scancel(name)
        cancel_listed()

    executor.cancel = cancel


def _scancel(name: str) -> None:
    # In a session of its own, so that a further Ctrl-C does not reach it.
    with suppress(OSError, subprocess.TimeoutExpired):
        subprocess.run(["scancel", f"--name={name}"], timeout=_PATIENCE_SECONDS, start_new_session=True)
