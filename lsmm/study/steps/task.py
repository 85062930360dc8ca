"""One entry on one data set, as a job is told of it."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from lsmm._support.entries import NEIGHBOR_CLASSIFIERS, Entry, build
from lsmm.evaluation.splits import derive_seed
from lsmm.study.steps.store import Fold

# In place of a neighbour classifier's name, for a classifier that stands alone.
ALONE = ""


class Task:
    def __init__(self, task: dict[str, Any], threads: int) -> None:
        self.entry, self.points, self.neighbors = Entry(**task["entry"]), task["points"], task["neighbors"]
        self.seed, self.dataset = task["seeding"]
        self.threads = threads
        # A learner always serves both, so that studies that want either one share its fits.
        self.classifiers = list(NEIGHBOR_CLASSIFIERS) if self.entry.kind == "learner" else [ALONE]

    def estimator(self, settings: dict[str, Any], fold: Fold) -> Any:
        estimator = build(self.entry, settings, derive_seed(self.seed, self.dataset, fold.name))
        if estimator is not None and "n_jobs" in estimator.get_params():
            # Others' results can depend on their threads, and a study's must not.
            estimator.set_params(n_jobs=self.threads if str(self.entry.estimator).startswith("lsmm.") else 1)
        return estimator

    @contextmanager
    def working_on(self, fold: Fold) -> Iterator[None]:
        try:
            yield
        except Exception as error:
            error.add_note(f"{self.entry.name} on {self.dataset}, fold {fold.name}:")
            raise


def cluster_argument(clusters: dict[str, Any], fold: Fold) -> dict[str, Any]:
    return {"clusters": clusters[fold.name]} if clusters else {}
