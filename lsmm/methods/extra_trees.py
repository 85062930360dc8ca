"""Extremely randomised trees, each for all labels at once."""

import numpy as np
from scipy import sparse
from sklearn.ensemble import ExtraTreesRegressor

from lsmm._support.arrays import Seed
from lsmm._support.validation import check_choice, check_integer
from lsmm.classifiers.staged import Labels, Matrix
from lsmm.methods.general import ProbabilisticPeer, ScaledData
from lsmm.preparation.rows import Array
from lsmm.preparation.scaling import is_mostly_empty


class ExtraTrees(ProbabilisticPeer):
    """Regression trees on 0/1 labels split as Gini's would, and store half as much.

    With `rescale`, the features are scaled and centred as for the other peers; without, they stay as given.
    """

    _solver_settings = ("n_estimators", "min_samples_leaf", "max_features")

    def __init__(
        self,
        n_estimators: int = 200,
        *,
        min_samples_leaf: int = 1,
        max_features: str | float | None = "sqrt",
        rescale: bool = False,
        random_state: Seed = 0,
    ) -> None:
        self.n_estimators = n_estimators
        self.min_samples_leaf = min_samples_leaf
        self.max_features = max_features
        self.rescale = rescale
        self.random_state = random_state

    def _check_settings(self) -> None:
        check_integer("n_estimators", self.n_estimators, 1)
        check_integer("min_samples_leaf", self.min_samples_leaf, 1)
        check_choice("rescale", self.rescale, (True, False))

    def _peak_bytes(self, n: int, d: int, q: int) -> int:
        return 32 * n * d + 2 * n * self.n_estimators * (64 + 8 * q) // self.min_samples_leaf

    def _prepare(self, X: Matrix, Y: Labels) -> ScaledData:
        return super()._prepare(X, Y) if self.rescale else ScaledData(None, X, Y)

    def _fit_rows(self, rows: Array, Y: Labels) -> None:
        forest = ExtraTreesRegressor(
            self.n_estimators,
            min_samples_leaf=self.min_samples_leaf,
            max_features=self.max_features,
            random_state=self.random_state,
        )
        rows = sparse.csc_matrix(rows) if is_mostly_empty(rows) else np.asfortranarray(rows)
        self.forest_ = forest.fit(rows, Y if Y.shape[1] > 1 else Y[:, 0])

    def _score_rows(self, rows: Matrix) -> Array:
        return self.forest_.predict(rows).reshape(len(rows), -1)
