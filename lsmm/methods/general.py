"""What the peers share: a scaling chosen from the training rows, and labels that never vary set aside."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np
from sklearn.utils import check_random_state

from lsmm._support.arrays import MatrixLike, Seed
from lsmm._support.threads import serial_blas
from lsmm.classifiers.base import MultiLabelClassifier
from lsmm.classifiers.ridge import solve_ridge
from lsmm.classifiers.staged import Labels, Matrix, Method
from lsmm.preparation.rows import Array
from lsmm.preparation.scaling import Scaling, ScalingTrial, fit_scaling, scaled_rows


class ScaledData(NamedTuple):
    scaling: Scaling | None
    rows: Array
    Y: Labels


def linear_kernel(rows: Array) -> Array:
    return rows @ rows.T


class Peer(MultiLabelClassifier, Method):
    """A subclass fits scaled rows in `_fit_rows` and scores them in `_score_rows`. It predicts above 0.5."""

    random_state: Seed
    # The stand-in by which a scaling is judged: ridge regression with this kernel, at the best of these ridges.
    _probe: Callable[[Array], Array] = staticmethod(linear_kernel)
    _probe_ridges: Sequence[float] = (0.3, 1.5)

    def _shuffle(self, n_rows: int) -> Array:
        return check_random_state(self.random_state).permutation(n_rows)

    def _prepare(self, X: Matrix, Y: Labels) -> ScaledData:
        trial = ScalingTrial(X, self._shuffle(len(X)), lambda rows: self._probe(rows.dense))
        targets = Y[trial.sample] - Y[trial.sample].mean(axis=0)

        def left_out_error(kernel: Array) -> float:
            solutions = (solve_ridge(kernel, targets, ridge, len(targets)) for ridge in self._probe_ridges)
            return min(np.square(solution.left_out - targets).sum() for solution in solutions)

        scaling = fit_scaling(X, *trial.best(left_out_error))
        return ScaledData(scaling, scaled_rows(X, scaling).dense.astype(np.float32), Y)

    def _solve(self, prepared: ScaledData) -> None:
        self.scaling_, rows, Y = prepared
        self.means_, self.varying_ = Y.mean(axis=0), Y.any(axis=0) & ~Y.all(axis=0)
        if self.varying_.any():
            self._fit_rows(rows, Y[:, self.varying_])

    def _scores(self, X: MatrixLike) -> Matrix:
        queries = self._queries(X)
        rows = queries if self.scaling_ is None else scaled_rows(queries, self.scaling_).dense
        scores = np.tile(self.means_, (len(rows), 1))
        if self.varying_.any():
            with serial_blas:
                scores[:, self.varying_] = self._score_rows(np.asarray(rows, np.float64))
        return scores

    def predict(self, X: MatrixLike) -> Array:
        """Return the predicted labels as 0/1, rows x labels."""
        return (self._scores(X) > 0.5).astype(np.int64)

    def _fit_rows(self, rows: Array, Y: Labels) -> None:
        raise NotImplementedError

    def _score_rows(self, rows: Matrix) -> Array:
        raise NotImplementedError


class ProbabilisticPeer(Peer):
    def predict_proba(self, X: MatrixLike) -> Matrix:
        """Each label's probability, rows x labels."""
        return np.clip(self._scores(X), 0, 1)
