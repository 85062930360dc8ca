"""The default methods on `digits`, a study so small that starting its jobs is most of its cost.

It is compared with the last release, which is taken from the repository's history.
"""

import os
import resource
import subprocess
import sys
import tempfile
from pathlib import Path

from benchmarks.common import show
from lsmm._support.files import ROOT

_RELEASE = "fefa24b"


def cpu_seconds(checkout: Path) -> float:
    """Of a whole run in an empty folder, Snakemake's own included."""
    command = [sys.executable, "-m", "lsmm", "run", "--cores", "1", "--config", "datasets=digits"]
    environment = {**os.environ, "PYTHONPATH": str(checkout)}
    before = sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])
    with tempfile.TemporaryDirectory() as folder:
        subprocess.run(command, cwd=folder, env=environment, check=True, capture_output=True)
    return sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]) - before


def main() -> None:
    with tempfile.TemporaryDirectory() as release:
        archive = subprocess.run(["git", "archive", _RELEASE], cwd=ROOT, check=True, capture_output=True).stdout
        subprocess.run(["tar", "x"], cwd=release, input=archive, check=True)
        # The first run of each compiles.
        ours, theirs = (min(cpu_seconds(checkout) for _ in range(2)) for checkout in (ROOT, Path(release)))
    show(f"CPU time of the study on digits, over {_RELEASE}'s", ours / theirs, "", f"{ours:.1f} s and {theirs:.1f} s")
