"""`lsmm run` as a process of the SLURM check."""

import os
import subprocess
import sys
from contextlib import contextmanager

from single_node import require, stop, wait_for

PATIENCE = 900
POLL_SECONDS = 2


def on_slurm(partition):
    return [
        *("--workflow-profile", "slurm", "--default-resources", f"slurm_partition={partition}"),
        *("--slurm-init-seconds-before-status-checks", str(POLL_SECONDS)),
        *("--seconds-between-status-checks", str(POLL_SECONDS)),
    ]


@contextmanager
def running(folder, config, target, *options, environment=(), succeeds=True):
    """A run for the length of the block, whose end waits for it. Its output goes to <target>.log."""
    folder.mkdir(exist_ok=True)
    (folder / "study.yaml").write_text(config)
    command = [sys.executable, "-m", "lsmm", "run", target, *options, "--configfile", "study.yaml"]
    log = folder / f"{target}.log"
    with log.open("w") as file:
        process = subprocess.Popen(command, cwd=folder, env=os.environ | dict(environment), stdout=file, stderr=file)
    try:
        yield process
        wait_for(lambda: process.poll() is not None, f"the run in {log}", PATIENCE)
        require((process.returncode == 0) == succeeds, f"Snakemake ended with status {process.returncode}. See {log}")
    finally:
        stop(process, patience=2)  # on SIGTERM it cancels its jobs, which can take until its next look at the queue
