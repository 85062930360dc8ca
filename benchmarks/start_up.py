"""The share of the paper study's time that goes to start-up and file traffic.

It judges the jobs of that study that have been run in the checkout, or in the folder that LSMM_STUDY_FOLDER names.
"""

import os
import resource
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np

from benchmarks.common import show, timed
from benchmarks.synthetic import arts_like
from lsmm.locations import ROOT
from lsmm.study.manifest import manifest
from lsmm.study.provenance import job_usage
from lsmm.study.store import read_folds, write_folds
from lsmm.study.studies import Studies

_IDLE_STUDY = """
datasets: [{name: tiny, path: tiny.npz}]
methods: [Euclidean, LSMM-SE, LSMM-CL]
settings: {LSMM-SE: {lambda1: [1, 10], lambda2: 0.1}, LSMM-CL: {lambda1: [1, 10], lambda2: 0.1}}
folds: 2
"""


def seconds_an_idle_job(folder: Path) -> float:
    """The CPU time of a study with next to nothing to compute, Snakemake's own included, over its jobs."""
    X, Y = arts_like(60, 4, 2)
    np.savez(folder / "tiny.npz", X=X, Y=Y)
    (folder / "config.yaml").write_text(_IDLE_STUDY)
    command = [sys.executable, "-m", "lsmm", "run", "scores", "--cores", "1"]
    subprocess.run(command, cwd=folder, check=True, capture_output=True)
    user, system = resource.getrusage(resource.RUSAGE_CHILDREN)[:2]
    return (user + system) / len(list(folder.glob("results/**/*.usage.json")))


def seconds_of_traffic(features: Path, scratch: Path) -> float:
    """Writing a file of features once, and reading it once for each job that did."""
    logs = "*search*" if "holdout" in features.name else "*-0-9*"
    readers = len(list(features.parent.glob(f"*/logs/{logs}.usage.json"))) + 1
    reading, folds = timed(list, read_folds(features))
    return readers * reading + timed(write_folds, scratch / "folds.npz", folds)[0]


def main() -> None:
    os.chdir(os.environ.get("LSMM_STUDY_FOLDER", ROOT))
    listing = manifest(Studies([], {}).target("paper"))
    jobs = job_usage(listing)
    if not jobs:
        print("Nothing to judge yet. Run the target paper, or a subset of it, first.")
        return
    folders = {Path(fit["folder"]).parent for dataset in listing["datasets"] for fit in dataset["fits"]}
    with tempfile.TemporaryDirectory() as scratch:
        start_up = len(jobs) * seconds_an_idle_job(Path(scratch))
        files = [file for folder in folders for file in folder.glob("folds-*.npz")]
        traffic = sum(seconds_of_traffic(file, Path(scratch)) for file in files)
    total = sum(job["cpu_seconds"] for job in jobs)
    detail = f"{len(jobs)} jobs, {total:.0f} s in all; {start_up:.0f} s and {traffic:.0f} s"
    show("Start-up and traffic of features in the paper's study", 100 * (start_up + traffic) / total, "%", detail)
    show("The fullest job's peak memory", max(job["peak_mb"] / job["requested_mb"] for job in jobs), "of its request")
