"""Raw features, splits and runs of the command line for AutoLSMM's benchmarks."""

import os
import subprocess
import sys
import time
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd

from benchmarks.common import data_files
from lsmm import load_dataset
from lsmm._support.arrays import Labels, Matrix
from lsmm._support.files import REFERENCE, ROOT
from lsmm._support.validation import dense
from lsmm.datasets.catalog import known_datasets
from lsmm.evaluation.splits import HELD_OUT

NINE = [name for name, row in known_datasets().items() if row.published]


class Split(NamedTuple):
    X: Matrix
    Y: Labels
    X_test: Matrix
    Y_test: Labels


def raw_splits(name: str) -> list[Split]:
    """The reference study's ten folds of one of the paper's sets."""
    data = load_dataset(data_files(name))
    X, Y = dense(data.X), data.Y[:, data.Y.any(axis=0)].astype(np.int8)
    folds = pd.read_csv(REFERENCE / "folds.csv").query("dataset == @name").fold.to_numpy()
    masks = [((folds != fold) & (folds != HELD_OUT), folds == fold) for fold in range(folds.max() + 1)]
    return [Split(X[train], Y[train], X[test], Y[test]) for train, test in masks]


class Cost(NamedTuple):
    seconds: float
    cpu_seconds: float
    gigabytes: float

    def __str__(self) -> str:
        return (
            f"{self.seconds:.0f} s elapsed, {self.cpu_seconds:.0f} s of CPU time, {self.gigabytes:.2f} GB at the peak"
        )


def run_lsmm(*arguments: object, checkout: Path = ROOT, n_threads: int = 1) -> Cost:
    """One command of that checkout's lsmm."""
    return run_python("-m", "lsmm", *arguments, checkout=checkout, n_threads=n_threads)


def run_python(*arguments: object, checkout: Path = ROOT, n_threads: int = 1) -> Cost:
    """Python in a process of its own."""
    limits = {f"{library}_NUM_THREADS": str(n_threads) for library in ("OMP", "OPENBLAS", "MKL")}
    paths = [str(checkout), *filter(None, [os.environ.get("PYTHONPATH")])]
    environment = os.environ | limits | {"PYTHONPATH": os.pathsep.join(paths)}
    start = time.perf_counter()
    process = subprocess.Popen([sys.executable, "-P", *map(str, arguments)], env=environment)
    _, status, usage = os.wait4(process.pid, 0)
    process.returncode = os.waitstatus_to_exitcode(status)
    if process.returncode:
        sys.exit(f"python {' '.join(map(str, arguments))} failed")
    peak = usage.ru_maxrss * (1 if sys.platform == "darwin" else 1024)
    return Cost(time.perf_counter() - start, usage.ru_utime + usage.ru_stime, peak / 1e9)


def warm_up(folder: Path, checkout: Path = ROOT) -> None:
    """Fit a sparse set that is just large enough to try a metric, so that no timed run compiles."""
    run_lsmm("fit", *data_files("enron"), "-o", folder / "small.lsmm", checkout=checkout)
