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
from lsmm._support.files import ROOT
from lsmm.datasets.catalog import known_datasets, sources
from lsmm.datasets.dataset import Dataset
from lsmm.datasets.download import fetch
from lsmm.errors import DataWarning
from lsmm.evaluation.fold import Fold, run_fold
from lsmm.evaluation.splits import assign_folds
from lsmm.study.planning.plan import DOWNLOADS
from lsmm.study.records import FeatureSettings, PreparationSpec, Reduction, Source, SplitSpec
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


def dataset(name: str) -> Dataset:
    with warnings.catch_warnings(action="ignore", category=DataWarning):
        return load_dataset(data_files(name))


def folds_of(name: str, batch: str = "0-0") -> Iterator[Fold]:
    """Folds of one of the paper's sets, under the paper's protocol."""
    return prepared_folds(name, assign_folds(dataset(name).Y, 10, 0.1, seed=_SEED), _SEED, batch)


def prepared_folds(name: str, folds: Indices, seed: int, batch: str, as_the_authors: bool = False) -> Iterator[Fold]:
    """A study's preparation of that data set, on the given folds. The authors reduce all rows and drop rare labels."""
    source = Source(name=name, files=data_files(name), options={})
    spec = SplitSpec(split="random", folds=10, repeats=1, holdout=0.1, nested=False, seed=seed)
    with warnings.catch_warnings(action="ignore", category=DataWarning):
        split = split_dataset(source, spec, [])
    split["folds"], split["seed"] = [folds.tolist()], seed
    features = FeatureSettings(reduce=cast(Reduction, known_datasets()[name].reduce), standardize=False)
    preparation = PreparationSpec(
        features=features, all_rows=as_the_authors, center=False, drop_rare_labels=as_the_authors
    )
    return prepare_folds(source, split, preparation, batch, [])


def timed(action: Callable[..., Any], *arguments: Any) -> tuple[float, Any]:
    started = time.perf_counter()
    result = action(*arguments)
    return time.perf_counter() - started, result


def cpu_seconds(action: Callable[[], Any]) -> float:
    started = time.process_time()
    action()
    return time.process_time() - started


def best_times(*actions: Callable[[], Any], repeats: int = 5) -> list[float]:
    """The least CPU time of each action. They take turns, so that a slow spell of the machine hits them all."""
    return np.min([[cpu_seconds(action) for action in actions] for _ in range(repeats)], axis=0).tolist()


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
