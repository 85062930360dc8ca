"""AutoLSMM with half of the training cells hidden at random, against a logistic regression on each label's known rows.

The regressions get the better of two scalings and the best of four penalties, as chosen on the test rows. That makes
their figure an upper bound. Nothing here is timed.
"""

import warnings

import numpy as np
from sklearn.preprocessing import StandardScaler, normalize

from benchmarks.common import dataset, show
from benchmarks.few_examples import shuffled_rows, tagged_rows
from lsmm import AutoLSMM, FeaturePreparation
from lsmm._support.arrays import Features, Matrix
from lsmm.evaluation.metrics import average_precision
from lsmm.methods.general import logistic_regression


def _regressions(X: Features, Y: Matrix, X_test: Features, C: float) -> Matrix:
    scores = np.zeros((X_test.shape[0], Y.shape[1]))
    for label in np.flatnonzero((Y == 1).any(axis=0) & (Y == 0).any(axis=0)):
        known = ~np.isnan(Y[:, label])
        regression = logistic_regression(C, solver="liblinear").fit(X[known], Y[known, label])
        scores[:, label] = regression.predict_proba(X_test)[:, 1]
    return scores


def main() -> None:
    warnings.simplefilter("ignore")
    for name in ("emotions", "medical", "enron", "slashdot", "goemotions"):
        data = tagged_rows(name) if name == "goemotions" else dataset(name)
        data = data.take(shuffled_rows(data, 0))
        test, train = data.take(slice(len(data) // 3)), data.take(slice(len(data) // 3, None))
        preparation = FeaturePreparation("none", standardize=False, keep_sparse=True, rich_text=True)
        X, X_test = preparation.fit_transform(train), preparation.transform(test)
        Y = np.where(np.random.default_rng(0).random(train.Y.shape) < 0.5, np.nan, train.Y)
        ours, scaler = AutoLSMM(verbose=False).fit(X, Y).predict_proba(X_test), StandardScaler(with_mean=False).fit(X)
        plain = max(
            average_precision(test.Y, _regressions(scale(X), Y, scale(X_test), C))
            for scale, penalties in ((normalize, (1, 10, 100, 1000)), (scaler.transform, (0.001, 0.01, 0.1, 1)))
            for C in penalties
        )
        sure = ours > 0.5
        detail = (
            f"against at most {plain:.3f}; labels a row {ours.sum(axis=1).mean():.2f} said and "
            f"{test.Y.sum(axis=1).mean():.2f} seen; above a half, {ours[sure].mean():.2f} said and "
            f"{test.Y[sure].mean():.2f} seen"
        )
        show(name, average_precision(test.Y, ours), "av. precision", detail)
