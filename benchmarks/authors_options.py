"""Whether the options of the authors' code explain why three data sets fall short of the paper. Nothing is timed.

It changes one thing at a time in the reference run's BR-KNN-LSMM-CL, on its first two folds, and then all at once.
Full rank makes it slow: about 50 minutes.
"""

import json
from collections.abc import Iterator
from dataclasses import asdict, dataclass
from typing import Any

import numpy as np
import pandas as pd
from sklearn.frozen import FrozenEstimator

from benchmarks.common import data_files
from lsmm import BRKNN, LSMM, evaluate, load_dataset
from lsmm._support.locations import REFERENCE
from lsmm.evaluation.scoring import scores_and_predictions
from lsmm.evaluation.splits import HELD_OUT, derive_seed
from lsmm.learners.geometry import PairedRows
from lsmm.registry import ENTRIES
from lsmm.study.planning.methods import grid_points
from lsmm.study.results import read_table
from lsmm.study.steps.preparing import prepare_folds
from lsmm.study.steps.searching import search
from lsmm.study.steps.store import Fold, read_json
from lsmm.study.steps.task import Task

SHORT = ("slashdot", "arts", "education")
_PAIRS_PER_ROW = 40


@dataclass(frozen=True)
class Options:
    their_weights: bool = False
    random_start: bool = False
    plain_steps: bool = False  # 200 steps of L-BFGS without the preconditioner
    full_rank: bool = False
    pca_on_all_rows: bool = False
    drop_rare_labels: bool = False
    no_holdout: bool = False
    center: bool = False


VARIANTS = {
    "The reference run": Options(),
    "Their weights, searched anew": Options(their_weights=True),
    "Random start": Options(random_start=True),
    "Random start and 200 plain steps": Options(random_start=True, plain_steps=True),
    "Full rank": Options(full_rank=True),
    "PCA on all rows": Options(pca_on_all_rows=True),
    "Rare labels dropped": Options(drop_rare_labels=True),
    "All of these": Options(True, True, True, True, True, True),
    "Trained on the hold-out too": Options(no_holdout=True),
    "Centring (not theirs)": Options(center=True),
}


class _Unconditioned(PairedRows):
    def inverse_curvature(self, n_parts: float, penalty: float) -> Any:
        return np.ones_like(self.spread)


def _folds(name: str, batch: str, options: Options) -> Iterator[Fold]:
    files, folds = data_files(name), read_table(REFERENCE / "folds.csv")
    numbers = folds.loc[folds["dataset"] == name, "fold"].to_numpy()
    split = {
        "folds": np.where(numbers == HELD_OUT, numbers.max(), numbers) if options.no_holdout else numbers,
        "labels": np.flatnonzero(load_dataset(files).Y.any(axis=0)),
        "seed": read_json(REFERENCE / "provenance.json")["seeds"][name],
    }
    preparation = {
        "features": {"reduce": "pca"},
        "all_rows": options.pca_on_all_rows,
        "center": options.center,
        "drop_rare_labels": options.drop_rare_labels,
    }
    return prepare_folds({"name": name, "files": files, "options": {}}, split, preparation, batch, [])


def _lambdas(name: str) -> dict[bool, dict[str, float]]:
    """The hold-out's choice under our weights, and under theirs, which make each lambda count 40 times as much."""
    stored = read_table(REFERENCE / "search.csv")
    ours = stored[(stored["dataset"] == name) & (stored["method"] == "BR-KNN-LSMM-CL") & stored["chosen"]]
    entry = ENTRIES["LSMM-CL"]
    points = [{key: _PAIRS_PER_ROW * value for key, value in point.items()} for point in grid_points(entry)]
    task = Task({"entry": asdict(entry), "points": points, "neighbors": 10, "seeding": [0, name]}, 1)
    task.classifiers = ["BR-KNN"]
    theirs = next(row for row in search(task, _folds(name, "holdout", Options()), {}) if row["chosen"])
    return {False: json.loads(ours["settings"].item()), True: theirs["settings"]}


def _score(fold: Fold, options: Options, lambdas: dict[str, Any], seed: int) -> dict[str, Any]:
    X, Y = fold.X_train, fold.Y_train
    rank = X.shape[1] if options.full_rank else 32
    metric = LSMM("cluster", n_components=rank, random_state=seed, verbose=False, **lambdas)
    pairs, start = metric.find_pairs(X, Y), None
    if options.plain_steps:
        pairs, metric.tol = _Unconditioned(**vars(pairs)), 0
    if options.random_start:
        start = np.random.default_rng(seed).random((X.shape[1], rank)), np.zeros((Y.shape[1], 3, X.shape[1], rank))
    model = BRKNN(metric=FrozenEstimator(metric.fit(X, Y, pairs=pairs, initial_maps=start))).fit(X, Y)
    return evaluate(fold.Y_test, *scores_and_predictions(model, fold.X_test)) | {"steps": metric.n_iter_}


def measure(name: str, batch: str = "0-1") -> Iterator[dict[str, Any]]:
    lambdas = _lambdas(name)
    for variant, options in VARIANTS.items():
        for fold in _folds(name, batch, options):
            chosen = lambdas[options.their_weights]
            scores = _score(fold, options, chosen, derive_seed(0, name, fold.name))
            yield {"dataset": name, "variant": variant, "fold": fold.name, **chosen, **scores}


def report(rows: list[dict[str, Any]]) -> None:
    table = pd.DataFrame(rows).drop(columns="fold")
    print(table.groupby(["dataset", "variant"], sort=False).mean().round(3).to_string())


def main() -> None:
    report([row for name in SHORT for row in measure(name)])
