"""LIMIC's two solvers under the paper's protocol: python tests/methods/measure_limic_gap.py DATA_FILE [SOLVER ...]

Features are used as they are. 10% of the rows choose the penalties for each solver and classifier, by mean rank
over the six metrics; the rest are cross-validated in 10 folds.
"""

import sys
import time

import pandas as pd
from sklearn.frozen import FrozenEstimator
from sklearn.model_selection import ParameterGrid

from lsmm._support.entries import NEIGHBOR_CLASSIFIERS, resolve
from lsmm.classifiers.staged import fit_path
from lsmm.datasets.loading import load_dataset
from lsmm.evaluation.fold import scores_and_predictions
from lsmm.evaluation.metric_names import METRICS
from lsmm.evaluation.metrics import evaluate
from lsmm.evaluation.splits import HELD_OUT, assign_folds
from lsmm.methods.limic import LIMIC
from lsmm.registry import ENTRIES


def scores(X, Y, train, test, solver, points):
    for position, metric in fit_path(LIMIC(solver=solver), X[train], Y[train], points):
        for name, classifier in NEIGHBOR_CLASSIFIERS.items():
            model = resolve(classifier)(metric=FrozenEstimator(metric)).fit(X[train], Y[train])
            values = evaluate(Y[test], *scores_and_predictions(model, X[test]))
            yield {"classifier": name, **points[position], "objective": metric.objective_curve_[-1], **values}


def cross_validate(X, Y, solver):
    folds, grid = assign_folds(Y, 10, holdout=0.1), ENTRIES["LIMIC"].grid
    search = pd.DataFrame(scores(X, Y, folds != HELD_OUT, folds == HELD_OUT, solver, list(ParameterGrid(grid))))
    losses = search[list(METRICS)] * [-1 if metric.higher_is_better else 1 for metric in METRICS.values()]
    ranks = losses.groupby(search.classifier).rank().mean(axis=1)
    chosen = search.loc[ranks.groupby(search.classifier).idxmin(), ["classifier", *grid]]
    points = chosen[list(grid)].drop_duplicates().to_dict("records")
    return pd.concat(
        pd.DataFrame(scores(X, Y, (folds != fold) & (folds != HELD_OUT), folds == fold, solver, points)).merge(chosen)
        for fold in range(10)
    )


if __name__ == "__main__":
    data = load_dataset(sys.argv[1])
    for solver in sys.argv[2:] or ["descent", "lbfgs"]:
        started = time.process_time()
        results = cross_validate(data.X, data.Y, solver).groupby(["classifier", "lambda1", "lambda2"])
        print(f"{solver}: {time.process_time() - started:.0f} CPU seconds")
        print(results.agg(["mean", "std"]).T.round(3).to_string())
