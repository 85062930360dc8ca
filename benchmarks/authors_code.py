"""The reference run's folds, and BR-KNN-LSMM-CL on them under the options of the authors' code."""

import json
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from sklearn.preprocessing import StandardScaler

from benchmarks.common import prepared_folds, scores_under
from lsmm import LSMM
from lsmm._support.arrays import Matrix
from lsmm._support.files import REFERENCE
from lsmm.evaluation.fold import Fold
from lsmm.evaluation.splits import HELD_OUT, derive_seed
from lsmm.learners.lsmm.estimator import AUTO_RANK
from lsmm.learners.lsmm.pairs import PairedRows
from lsmm.study.results import read_provenance, read_table

# The data sets on which LSMM falls short of its published scores.
SHORT = ("slashdot", "arts", "education")


@dataclass(frozen=True)
class Options:
    their_grid: bool = False
    random_start: bool = False
    plain_steps: bool = False  # 200 steps of L-BFGS in float64, without the preconditioner
    full_rank: bool = False
    pca_on_all_rows: bool = False
    drop_rare_labels: bool = False
    # These three are not the authors'.
    no_holdout: bool = False
    center: bool = False
    standardize: bool = False


class _Unconditioned(PairedRows):
    def inverse_curvature(self, n_parts: float, penalty: float) -> Matrix:
        return np.ones_like(self.spread)


def reference_folds(name: str, batch: str, options: Options) -> Iterator[Fold]:
    stored = read_table(REFERENCE / "folds.csv")
    numbers = stored.loc[stored["dataset"] == name, "fold"].to_numpy()
    if options.no_holdout:
        numbers = np.where(numbers == HELD_OUT, numbers.max(), numbers)
    seed = read_provenance(REFERENCE)["seeds"][name]
    preparation = options.pca_on_all_rows, options.center, options.drop_rare_labels
    for fold in prepared_folds(name, numbers, seed, batch, *preparation):
        if options.standardize:
            scaler = StandardScaler().fit(fold.X_train)
            fold = fold._replace(X_train=scaler.transform(fold.X_train), X_test=scaler.transform(fold.X_test))
        yield fold


def _chosen_lambdas(name: str, their_grid: bool) -> dict[str, float]:
    search = read_table(REFERENCE / ("authors-grid" if their_grid else "") / "search.csv")
    chosen = search[(search["dataset"] == name) & (search["method"] == "BR-KNN-LSMM-CL") & search["chosen"]]
    return json.loads(chosen["settings"].item())


def scores_with(name: str, batch: str, options: Options) -> Iterator[dict[str, float]]:
    """For each fold, at the lambdas that the stored search chose on the hold-out."""
    lambdas = _chosen_lambdas(name, options.their_grid)
    for fold in reference_folds(name, batch, options):
        X, Y, seed = fold.X_train, fold.Y_train, derive_seed(0, name, fold.name)
        rank = X.shape[1] if options.full_rank else AUTO_RANK
        metric = LSMM("cluster", n_components=rank, random_state=seed, verbose=False).set_params(**lambdas)
        if options.plain_steps:
            metric.set_params(tol=0, dtype="float64")
        pairs, start = metric.find_pairs(X, Y), None
        if options.plain_steps:
            pairs = _Unconditioned(**vars(pairs))
        if options.random_start:
            global_map = np.random.default_rng(seed).random((X.shape[1], rank))
            start = global_map, np.zeros((Y.shape[1], metric.n_clusters, *global_map.shape))
        metric.fit(X, Y, pairs=pairs, initial_maps=start)
        yield scores_under(metric, fold) | {"steps": metric.n_iter_, "objective": metric.objective_}
