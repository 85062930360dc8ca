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
from lsmm._support.files import ROOT
from lsmm.study.planning.manifest import manifest
from lsmm.study.planning.plan import Fit
from lsmm.study.planning.studies import Studies
from lsmm.study.records import HOLDOUT
from lsmm.study.steps.store import read_folds, read_json, read_models, write_folds, write_models
from lsmm.study.steps.task import Task
from lsmm.study.steps.training import train_folds
from lsmm.study.steps.usage import job_table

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


def seconds_for_features(features: Path, scratch: Path) -> float:
    """Writing a file of features once, and reading it once for each job that did."""
    logs = "*search*" if HOLDOUT in features.name else "*-0-9*"
    readers = len(list(features.parent.glob(f"*/logs/{logs}.usage.json"))) + 1
    reading, folds = timed(list, read_folds(features))
    return readers * reading + timed(write_folds, scratch / "folds.npz", folds)[0]


def seconds_for_models(fit: Fit, scratch: Path) -> float:
    """Writing and reading its ten models. They are deleted once scored, so the first is fitted again."""
    searched = read_json(f"{fit.folder}/search-holdout.json") if len(fit.points) > 1 else []
    first = next(train_folds(Task(fit.task, 1), read_folds(f"{fit.features_folder}/folds-0-9.npz"), {}, searched))
    file = scratch / "models.pickle"
    return 10 * (timed(write_models, file, [first])[0] + timed(list, read_models([str(file)]))[0])


def main() -> None:
    os.chdir(os.environ.get("LSMM_STUDY_FOLDER", ROOT))
    study = Studies([], {}).target("paper")
    jobs, fits = job_table(manifest(study)), [fit for fit in study.fits if Path(fit.folder, "fits-0-9.json").exists()]
    if not fits:
        print("Nothing to judge yet. Run the target paper, or a subset of it, first.")
        return
    files = {file for fit in fits for file in Path(fit.features_folder).glob("folds-*.npz")}
    with tempfile.TemporaryDirectory() as scratch:
        start_up = len(jobs) * seconds_an_idle_job(Path(scratch))
        features = sum(seconds_for_features(file, Path(scratch)) for file in files)
        models = sum(seconds_for_models(fit, Path(scratch)) for fit in fits if fit.entry.estimator)
    total = jobs["seconds"].sum()
    detail = (
        f"{len(jobs)} jobs, {total:.0f} s; start-up {start_up:.0f} s, features {features:.0f} s, models {models:.0f} s"
    )
    show("Start-up and file traffic in the paper's study", 100 * (start_up + features + models) / total, "%", detail)
