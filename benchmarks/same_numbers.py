"""Which methods give the same scores and choices under each OpenBLAS kernel that runs here, and on two threads.

Each setting is a process of its own, which runs a study's search over three grid points and then one fold. LSMM
and LIMIC also run on all of enron's rows. Agreement on these few problems is no proof for a method that
calls BLAS.
"""

import os
import pickle
import signal
import subprocess
import sys
import tempfile
import warnings
from pathlib import Path

import numpy as np
from threadpoolctl import threadpool_info

from benchmarks.common import dataset
from lsmm._support.entries import EUCLIDEAN, SOFT_KNN, Entry
from lsmm._support.threads import thread_count
from lsmm.evaluation.fold import Fold, prepare_fold
from lsmm.learners.lsmm.clusters import cluster_rows
from lsmm.preparation.features import FeaturePreparation
from lsmm.preparation.reduction import randomized_directions
from lsmm.registry import ENTRIES
from lsmm.study.planning.methods import grid_points
from lsmm.study.records import ALONE, HOLDOUT, EntrySpec, TaskSpec
from lsmm.study.steps.fitting import Task
from lsmm.study.steps.searching import search
from lsmm.study.steps.training import train_and_predict

TOLERANCE = 1e-6
SETTINGS = [
    {},
    {"OPENBLAS_NUM_THREADS": "2", "OMP_NUM_THREADS": "2"},
    *({"OPENBLAS_CORETYPE": name} for name in ("SkylakeX", "Haswell", "Sandybridge", "Nehalem", "Prescott")),
]
PROMISED = (EUCLIDEAN, "LSMM-SE", "LSMM-CL", "LIMIC")
WITH_SOFT_VOTE = (EUCLIDEAN, "LSMM-SE", "VoteLSMM")
# The set, its reduction, how many of its rows, and the entries. Medical has many equal variances, birds mixed units.
PROBLEMS = [("medical", "pca", 240, ENTRIES), ("birds", "none", 240, ENTRIES), ("enron", "pca", 1702, PROMISED)]
_N_LABELS = 4
Results = dict[tuple[str, str], np.ndarray]


def outcome(entry: Entry, name: str, fold: Fold) -> np.ndarray:
    """Each point's metrics and whether it was chosen, followed by the fold's scores."""
    points = grid_points(entry)
    fixed = entry.fixed | entry.as_published
    spec = EntrySpec(name=entry.name, kind=entry.kind, estimator=entry.estimator, fixed=fixed, path=entry.path)
    points = points[:: max(1, len(points) // 2)][:3]
    classifiers = [
        each or ALONE for each in entry.methods().values() if each != SOFT_KNN or entry.name in WITH_SOFT_VOTE
    ]
    threads = thread_count(None)
    task = Task(
        TaskSpec(
            entry=spec,
            points=points,
            classifiers=classifiers,
            neighbors=10,
            select_by="mean_rank",
            threshold="",
            seed=0,
            dataset=name,
        ),
        threads,
    )
    rows = search(task, [fold._replace(name=HOLDOUT)]) if len(points) > 1 else []
    scores = [each.scores.ravel() for each in train_and_predict(task, [fold], rows, [])]
    return np.concatenate([*([*row["metrics"].values(), row["chosen"]] for row in rows), *scores])


def compute() -> Results:
    results: Results = {}
    for name, reduce, n_rows, entries in PROBLEMS:
        data = dataset(name)
        data = data.take(np.random.default_rng(0).permutation(len(data)) < n_rows)
        test, labels = np.arange(len(data)) % 5 == 0, np.argsort(-data.Y.sum(axis=0), kind="stable")[:_N_LABELS]
        fold = prepare_fold("0", data, ~test, test, FeaturePreparation(reduce, standardize=False), labels=labels)
        X = np.asarray(fold.X_train)
        results["PCA", name], results["k-means", name] = X, cluster_rows(X, 3, 0)
        results["Randomized SVD", name] = randomized_directions(X, X.mean(axis=0), 30, 0)
        results |= {(entry, name): outcome(ENTRIES[entry], name, fold) for entry in entries}
    return results


def kernel() -> str:
    return "/".join(sorted({str(each.get("architecture")) for each in threadpool_info() if each["user_api"] == "blas"}))


def difference(ours: np.ndarray, theirs: np.ndarray) -> float:
    return float(np.abs(ours - theirs).max()) if ours.shape == theirs.shape else np.inf


def main() -> None:
    runs: list[Results] = []
    with tempfile.TemporaryDirectory() as folder:
        file = Path(folder, "results")
        for setting in SETTINGS:
            if setting.get("OPENBLAS_CORETYPE") == kernel():
                continue
            done = subprocess.run([sys.executable, "-m", __name__, file], env=os.environ | setting)
            if done.returncode == -signal.SIGILL:
                print(f"{setting} does not run on this processor", flush=True)
                continue
            done.check_returncode()
            runs.append(pickle.loads(file.read_bytes()))
    first, *others = runs
    for method in dict.fromkeys(method for method, _ in first):
        gaps = [[difference(first[key], run[key]) for key in first if key[0] == method] for run in others]
        verdict = "the same bits" if not np.any(gaps) else "agrees" if np.max(gaps) <= TOLERANCE else "DIFFERS"
        print(f"{method:<18} {verdict:<14}", *(f"{gap:8.0e}" for gap in np.max(gaps, axis=1)))


if __name__ == "__main__":
    with warnings.catch_warnings(action="ignore"):
        Path(sys.argv[1]).write_bytes(pickle.dumps(compute()))
    print(f"Ran with the kernel {kernel()} on {thread_count(None)} thread(s)", flush=True)
