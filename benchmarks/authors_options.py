"""Whether the options of the authors' code explain why three data sets fall short of the paper. Nothing is timed.

It changes one thing at a time in the reference run's BR-KNN-LSMM-CL, on its first two folds, and then all at once.
Full rank makes it slow: about 50 minutes.
"""

import json
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, cast

import numpy as np
import pandas as pd
from sklearn.frozen import FrozenEstimator

from benchmarks.common import reduced_folds, task_for
from lsmm import BRKNN, LSMM, evaluate
from lsmm._support.locations import REFERENCE
from lsmm.evaluation.fold import Fold
from lsmm.evaluation.scoring import scores_and_predictions
from lsmm.evaluation.splits import HELD_OUT, derive_seed
from lsmm.learners.geometry import PairedRows
from lsmm.registry import ENTRIES
from lsmm.study.planning.methods import grid_points
from lsmm.study.records import Grid
from lsmm.study.results import read_table
from lsmm.study.steps.searching import search
from lsmm.study.steps.store import read_json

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
    folds = read_table(REFERENCE / "folds.csv")
    numbers = folds.loc[folds["dataset"] == name, "fold"].to_numpy()
    if options.no_holdout:
        numbers = np.where(numbers == HELD_OUT, numbers.max(), numbers)
    seed = read_json(REFERENCE / "provenance.json")["seeds"][name]
    return reduced_folds(name, numbers, seed, batch, options.pca_on_all_rows, options.center, options.drop_rare_labels)


def _lambdas(name: str) -> dict[bool, dict[str, Any]]:
    """The hold-out's choice under our weights, and under theirs, which make each lambda count 40 times as much."""
    stored = read_table(REFERENCE / "search.csv")
    ours = stored[(stored["dataset"] == name) & (stored["method"] == "BR-KNN-LSMM-CL") & stored["chosen"]]
    entry = ENTRIES["LSMM-CL"]
    grid = {key: [_PAIRS_PER_ROW * cast(float, value) for value in values] for key, values in entry.grid.items()}
    task = task_for(entry, grid_points(entry, {entry.name: cast(Grid, grid)}), name, ["BR-KNN"])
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
