"""What the compared methods share as estimators: their checks, and a fit in two stages that a grid can split."""

from collections.abc import Iterator, Mapping, Sequence
from itertools import groupby
from typing import Annotated, Any, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray
from sklearn.base import BaseEstimator, TransformerMixin, clone
from sklearn.utils import Tags
from sklearn.utils.validation import check_is_fitted

from lsmm._support.arrays import Features, Labels, Matrix, MatrixLike
from lsmm._support.memory import require_memory
from lsmm._support.stored import Curve, Steps, StopReason, Stored, Width
from lsmm._support.threads import serial_blas
from lsmm._support.validation import check_features, check_training_data, dense, needing_labels
from lsmm.classifiers.base import MultiLabelClassifier
from lsmm.errors import InputError
from lsmm.neighbors.spaces import LinearMap


class Method(BaseEstimator):
    """`_prepare` does the work that a grid can share, and `_solve` the rest; it alone sets fitted attributes."""

    n_features_in_: Width
    stop_reason_: StopReason

    # The settings that `_prepare` does not read.
    _solver_settings: tuple[str, ...] = ()

    def __sklearn_tags__(self) -> Tags:
        return needing_labels(super().__sklearn_tags__())

    def fit(self, X: MatrixLike, y: MatrixLike) -> Self:
        """Learn from X (rows x features) and y (rows x labels)."""
        return self._fit(X, y)

    def _fit(self, X: MatrixLike, y: MatrixLike, **given: Any) -> Self:
        X, Y = self._training_data(X, y)
        with serial_blas:
            self._solve(self._prepare(dense(X), Y, **given))
        return self

    def _training_data(self, X: MatrixLike, Y: MatrixLike) -> tuple[Features, Labels]:
        self._check_settings()
        X, Y = self._checked(X, Y)
        (n, d), q, name = X.shape, Y.shape[1], type(self).__name__
        if n < 2:
            raise InputError(f"{name} needs at least 2 training rows, but n_samples=1. Give it more rows.")
        require_memory(
            self._peak_bytes(n, d, q),
            f"{name} on {n:,} rows, {d:,} features and {q:,} labels",
            "Fit it on a sample of the rows, or reduce the features first, as with PCA.",
        )
        return X, Y

    def _checked(self, X: MatrixLike, Y: MatrixLike) -> tuple[Features, Labels]:
        return check_training_data(self, X, Y)

    def _queries(self, X: MatrixLike) -> Matrix:
        check_is_fitted(self)
        return dense(check_features(self, X, fitting=False))

    def _require_finite(self, values: ArrayLike) -> None:
        if not np.isfinite(values).all():
            raise InputError(
                f"{type(self).__name__} failed: its arithmetic overflows on features of this scale. "
                "Rescale them, as with StandardScaler."
            )

    def _check_settings(self) -> None:
        raise NotImplementedError

    def _peak_bytes(self, n: int, d: int, q: int) -> int:
        """Roughly the memory that a fit takes beyond the caller's X, for n rows, d features and q labels."""
        raise NotImplementedError

    def _prepare(self, X: Matrix, Y: Labels) -> Any:
        return X, Y

    def _solve(self, prepared: Any) -> None:
        raise NotImplementedError


def fit_path(
    estimator: Method, X: MatrixLike, Y: MatrixLike, points: Sequence[Mapping[str, object]], **given: Any
) -> Iterator[tuple[int, Method]]:
    """Yield each point's position with its fit, which is the same to the bit as a fit of its own with `given`."""

    def preparation(position: int) -> str:
        return repr(sorted(item for item in points[position].items() if item[0] not in estimator._solver_settings))

    for _, family in groupby(sorted(range(len(points)), key=preparation), preparation):
        prepared = None
        for position in family:
            model = clone(estimator).set_params(**points[position])
            rows, labels = model._training_data(X, Y)
            with serial_blas:
                if prepared is None:
                    prepared = model._prepare(dense(rows), labels, **given)
                model._solve(prepared)
            yield position, model


def product(X: Matrix, matrix: Matrix) -> Matrix:
    """X @ matrix, with equal results for equal rows, so that ties stay ties."""
    return LinearMap(matrix)(X)[:, : matrix.shape[1]]


class LinearLearner(TransformerMixin, Method):
    """One linear map for all labels: `map_`, features x dimensions."""

    map_: Annotated[Matrix, Stored("features rank")]
    objective_curve_: Curve
    n_iter_: Steps

    def transform(self, X: MatrixLike) -> Matrix:
        """Map the rows so that their Euclidean distances are the learned distances."""
        return product(self._queries(X), self.map_)


class LinearClassifier(MultiLabelClassifier, Method):
    """Scores from `coef_` (labels x features) and `intercept_`."""

    coef_: Annotated[Matrix, Stored("labels features")]
    intercept_: Annotated[Matrix, Stored("labels")]
    objective_curve_: Curve
    n_iter_: Steps

    def decision_function(self, X: MatrixLike) -> Matrix:
        """Return the scores, rows x labels. A label is predicted if its score is above 0."""
        return product(self._queries(X), self.coef_.T) + self.intercept_

    def predict(self, X: MatrixLike) -> NDArray[np.int64]:
        """Return the predicted labels as 0/1, rows x labels."""
        return (self.decision_function(X) > 0).astype(np.int64)
