"""Data, clocks and output for the benchmarks."""

import os
import resource
import sys
import time
import warnings
from collections.abc import Callable, Iterator
from typing import Any, cast

import numpy as np
from sklearn.base import BaseEstimator

from lsmm import BRKNN, evaluate, load_dataset
from lsmm._support.arrays import Indices
from lsmm._support.entries import Entry
from lsmm._support.files import ROOT
from lsmm.datasets.catalog import known_datasets, sources
from lsmm.datasets.download import fetch
from lsmm.errors import DataWarning
from lsmm.evaluation.fold import Fold, run_fold
from lsmm.evaluation.splits import assign_folds
from lsmm.study.planning.plan import DOWNLOADS
from lsmm.study.records import (
    EntrySpec,
    FeatureSettings,
    Point,
    PreparationSpec,
    Reduction,
    Source,
    SplitSpec,
    TaskSpec,
)
from lsmm.study.steps.fitting import Task
from lsmm.study.steps.preparing import prepare_folds
from lsmm.study.steps.splitting import split_dataset

# Not the seed of any study.
_SEED = 77


def data_files(name: str) -> list[str]:
    """The files of one of the paper's sets, fetched if need be."""
    for file, source in sources(name).items():
        if not (ROOT / DOWNLOADS / file).exists():
            fetch(source["url"], ROOT / DOWNLOADS / file, source["sha256"], os.environ.get("LSMM_DATA_MIRROR"))
    return [str(ROOT / DOWNLOADS / file) for file in sources(name) if not file.endswith(".xml")]


def folds_of(name: str, batch: str = "0-0") -> Iterator[Fold]:
    """Folds of one of the paper's sets, under the paper's protocol."""
    files = data_files(name)
    with warnings.catch_warnings(action="ignore", category=DataWarning):
        Y = load_dataset(files).Y
    return prepared_folds(name, assign_folds(Y, 10, 0.1, seed=_SEED), _SEED, batch)


def prepared_folds(
    name: str,
    folds: Indices,
    seed: int,
    batch: str,
    all_rows: bool = False,
    center: bool = False,
    drop_rare_labels: bool = False,
) -> Iterator[Fold]:
    """A study's preparation of that data set, on the given folds."""
    source = Source(name=name, files=data_files(name), options={})
    spec = SplitSpec(split="random", folds=10, repeats=1, holdout=0.1, nested=False, seed=seed)
    with warnings.catch_warnings(action="ignore", category=DataWarning):
        split = split_dataset(source, spec, [])
    split["folds"], split["seed"] = [folds.tolist()], seed
    features = FeatureSettings(reduce=cast(Reduction, known_datasets()[name].reduce))
    preparation = PreparationSpec(
        features=features, all_rows=all_rows, center=center, drop_rare_labels=drop_rare_labels
    )
    return prepare_folds(source, split, preparation, batch, [])


def task_for(entry: Entry, points: list[Point], dataset: str, classifiers: list[str]) -> Task:
    """As a study with the default seed and number of neighbours would set it."""
    spec = EntrySpec(name=entry.name, kind=entry.kind, estimator=entry.estimator, fixed=entry.fixed, path=entry.path)
    return Task(TaskSpec(entry=spec, points=points, classifiers=classifiers, neighbors=10, seed=0, dataset=dataset), 1)


def timed(action: Callable[..., Any], *arguments: Any) -> tuple[float, Any]:
    started = time.perf_counter()
    result = action(*arguments)
    return time.perf_counter() - started, result


def best_times(*actions: Callable[[], Any], repeats: int = 5) -> list[float]:
    """The least time of each action. They take turns, so that a slow spell of the machine hits them all."""
    return np.min([[timed(action)[0] for action in actions] for _ in range(repeats)], axis=0).tolist()


def scores_under(fitted_metric: BaseEstimator | None, fold: Fold) -> dict[str, float]:
    """The paper's six metrics for BR-KNN under that metric, or under the Euclidean distance."""
    outcome = run_fold(BRKNN(), fold, learner=fitted_metric)
    return evaluate(fold.Y_test, outcome.scores, outcome.predictions)


def average_precision(fitted_metric: BaseEstimator, fold: Fold) -> float:
    return scores_under(fitted_metric, fold)["average_precision"]


def peak_gigabytes() -> float:
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * (1 if sys.platform == "darwin" else 1024) / 1e9


def show(what: str, figure: float, unit: str, detail: str = "") -> None:
    print(
        f"{what:<62} {figure:>9,.{3 if abs(figure) < 1 else 2 if figure < 100 else 0}f} {unit:<14} {detail}", flush=True
    )
