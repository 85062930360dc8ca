"""The general classifiers to compare with: kernel ridge, logistic regression three ways, and extra trees.

Each chooses a scaling from the training rows, and sets aside the labels that never vary.
"""

from collections.abc import Callable, Sequence
from itertools import groupby, product
from typing import NamedTuple, TypedDict

import numpy as np
from scipy import sparse
from sklearn.ensemble import ExtraTreesRegressor
from sklearn.linear_model import LogisticRegression
from sklearn.utils import check_random_state

from lsmm._support.arrays import Labels, Matrix, MatrixLike, Seed
from lsmm._support.threads import serial_blas
from lsmm._support.validation import check_choice, check_integer, check_number
from lsmm.classifiers.base import MultiLabelClassifier
from lsmm.classifiers.ridge import solve_ridge
from lsmm.classifiers.staged import Method
from lsmm.evaluation.choice import mean_ranks
from lsmm.evaluation.metrics import evaluate
from lsmm.preparation.rows import Array, query_blocks
from lsmm.preparation.scaling import Scaling, ScalingTrial, fit_scaling, is_mostly_empty, scaled_rows

Point = tuple[str, float, float]  # kernel, gamma, ridge

_ROWS_FOR_GRID = 1500
_GRID = list(product(("gaussian", "exponential"), (0.15, 0.45, 1.35, 4.05), (0.02, 0.08, 0.32, 1.28)))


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


class Settings(TypedDict):
    kernel: str
    gamma: float
    ridge: float


def _kernel(squared: Array, name: str, gamma: float) -> Array:
    # The floor keeps float32 clear of subnormal numbers, which are slow to compute with.
    return np.exp(np.maximum(-gamma * (squared if name == "gaussian" else np.sqrt(squared)), -25))


def _squared_distances(queries: Array, rows: Array) -> Array:
    """In the rows' own precision. Scikit-learn's would work in float64."""
    distances = -2 * (queries @ rows.T)
    distances += np.einsum("ij,ij->i", queries, queries)[:, None]
    distances += np.einsum("ij,ij->i", rows, rows)
    return np.maximum(distances, 0, out=distances)


def _distances(rows: Array) -> Array:
    squared = _squared_distances(rows, rows)
    np.fill_diagonal(squared, 0)
    return squared


def _best(rows: Array, Y: Labels, points: Sequence[Point]) -> Point:
    """The point whose leave-one-out scores have the lowest mean rank over the six metrics."""
    squared, means, metrics = _distances(rows), Y.mean(axis=0), []
    for shape, family in groupby(points, lambda point: point[:2]):
        kernel = _kernel(squared, *shape)
        for _, _, ridge in family:
            scores = means + solve_ridge(kernel, Y - means, ridge, len(Y)).left_out
            metrics.append(evaluate(Y, scores, scores > 0.5))
    return points[int(np.argmin(mean_ranks(metrics)))]


class KernelRidge(Peer):
    """On 0/1 labels. Closed-form leave-one-out chooses the kernel (Gaussian or exponential), its width and the ridge.

    A coarse grid of 32 points on up to 1,500 rows is followed by a fine one of 9 on all rows. `random_state`
    seeds the samples, and `settings_` holds the choice.
    """

    _probe_ridges = (0.1, 0.5)

    def __init__(self, *, random_state: Seed = 0) -> None:
        self.random_state = random_state

    @staticmethod
    def _probe(rows: Array) -> Array:
        return _kernel(_distances(rows), "gaussian", 0.7)

    def _check_settings(self) -> None:
        """It has none but the seed."""

    def _peak_bytes(self, n: int, d: int, q: int) -> int:
        return 20 * n**2 + 32 * n * d + 64 * n * q

    def _fit_rows(self, rows: Array, Y: Labels) -> None:
        sample = self._shuffle(len(Y))[:_ROWS_FOR_GRID]
        name, gamma, ridge = _best(rows[sample], Y[sample], _GRID)
        finer = list(product([name], (gamma / 1.6, gamma, gamma * 1.6), (ridge / 2, ridge, ridge * 2)))
        name, gamma, ridge = _best(rows, Y, finer)
        self.settings_ = Settings(kernel=name, gamma=gamma, ridge=ridge)
        solution = solve_ridge(_kernel(_distances(rows), name, gamma), Y - Y.mean(axis=0), ridge, 0)
        self.rows_, self.coefficients_ = rows, solution.coefficients

    def _score_rows(self, rows: Matrix) -> Array:
        known, shape = self.rows_.astype(np.float64), (self.settings_["kernel"], self.settings_["gamma"])
        parts = [
            _kernel(_squared_distances(rows[block], known), *shape) @ self.coefficients_
            for block in query_blocks(len(rows), len(known))
        ]
        return self.means_[self.varying_] + np.vstack(parts)

    def decision_function(self, X: MatrixLike) -> Matrix:
        """Return the scores, rows x labels. A label is predicted if its score is above 0."""
        return self._scores(X) - 0.5


def logistic_regression(C: float, **settings: object) -> LogisticRegression:
    """Scikit-learn 1.10 replaced C by its inverse, alpha."""
    penalty = {"alpha": 1 / C} if "alpha" in LogisticRegression().get_params() else {"C": C}
    return LogisticRegression(**penalty, **settings)


class _LogisticPeer(ProbabilisticPeer):
    _solver_settings = ("C",)

    def __init__(self, C: float = 10, *, random_state: Seed = 0) -> None:
        self.C = C
        self.random_state = random_state

    def _check_settings(self) -> None:
        check_number("C", self.C, zero_allowed=False)

    def _peak_bytes(self, n: int, d: int, q: int) -> int:
        return 64 * n * (d + q)

    def _regression(self) -> LogisticRegression:
        return logistic_regression(self.C, max_iter=500)


class Logistic(_LogisticPeer):
    """One regression per label. `C` is the inverse penalty, on rows whose mean squared length is 1."""

    def _fit_rows(self, rows: Array, Y: Labels) -> None:
        self.models_ = [self._regression().fit(rows, y) for y in Y.T]

    def _score_rows(self, rows: Matrix) -> Array:
        return np.column_stack([model.predict_proba(rows)[:, 1] for model in self.models_])


class ClassifierChain(_LogisticPeer):
    """Scikit-multilearn's chain, in the labels' own order."""

    def _fit_rows(self, rows: Array, Y: Labels) -> None:
        from skmultilearn import problem_transform

        self.model_ = problem_transform.ClassifierChain(self._regression(), [True, True]).fit(rows, Y)

    def _score_rows(self, rows: Matrix) -> Array:
        return self.model_.predict_proba(rows).toarray()


class LabelPowerset(_LogisticPeer):
    """Scikit-multilearn's label powerset. A label's probability is the sum over the sets that hold it.

    It is predicted above 0.5, which suits Hamming loss better than predicting the likeliest set.
    """

    def _peak_bytes(self, n: int, d: int, q: int) -> int:
        return super()._peak_bytes(n, d, q) + min(n, 2**q) * (16 * n + 256 * d)

    def _fit_rows(self, rows: Array, Y: Labels) -> None:
        from skmultilearn import problem_transform

        self.model_ = problem_transform.LabelPowerset(self._regression(), [True, True]).fit(rows, Y)
        self.label_sets_ = np.zeros((len(self.model_.reverse_combinations_), Y.shape[1]))
        for label_set, labels in zip(self.label_sets_, self.model_.reverse_combinations_, strict=True):
            label_set[labels] = 1

    def _score_rows(self, rows: Matrix) -> Array:
        # The library's predict_proba adds up the same, an entry at a time.
        return self.model_.classifier.predict_proba(rows) @ self.label_sets_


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
