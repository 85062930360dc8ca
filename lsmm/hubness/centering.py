"""Centring that also changes Euclidean neighbours."""

from typing import Annotated, Self

import numpy as np
from sklearn.base import BaseEstimator, OneToOneFeatureMixin, TransformerMixin
from sklearn.utils import Tags
from sklearn.utils.validation import check_is_fitted

from lsmm._support.arrays import Features, Matrix, MatrixLike
from lsmm._support.memory import require_memory
from lsmm._support.stored import TINY, Stored, Width
from lsmm._support.threads import blocks
from lsmm._support.validation import check_features, check_number, dense
from lsmm.preparation.moments import unit_rows

_ENTRIES_PER_BLOCK = 2**20
_ROUNDING = 8 * np.finfo(np.float64).eps


class UnitCentering(OneToOneFeatureMixin, TransformerMixin, BaseEstimator):
    """Subtract the training rows' mean, then scale each row to `length`.

    Rows near the centre tend to be hubs. Centring alone changes no Euclidean distance, but after the scaling no row
    is nearer to the centre than another. A row at the mean has no direction, and becomes 0.

    Centred rows are dense, so sparse input gives a dense result, or is refused if that cannot fit in memory.
    A row's result is bit-identical whichever rows are transformed with it, and for dense and sparse input.

    Parameters
    ----------
    length : float or "rms", default=1.0
        The length of each transformed row. "rms" is the root-mean-square length of the centred training rows. That
        keeps the scale of the features, and with it the meaning of LSMM's penalties.

    Attributes
    ----------
    mean_ : ndarray of shape (n_features,)
        The mean of the training rows.
    length_ : float
        The length in use.

    Examples
    --------
    >>> from lsmm.hubness import UnitCentering
    >>> centering = UnitCentering().fit([[0, 0], [2, 2]])
    >>> centering.transform([[4, 5], [1, 1]]).tolist()
    [[0.6, 0.8], [0.0, 0.0]]
    """

    n_features_in_: Width
    mean_: Annotated[Matrix, Stored("features")]
    length_: Annotated[float, Stored(least=TINY)]

    def __init__(self, length: float | str = 1.0) -> None:
        self.length = length

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = True
        return tags

    def fit(self, X: MatrixLike, y: object = None) -> Self:
        """Learn the mean of the rows of X. `y` is ignored."""
        if self.length != "rms":
            check_number("length", self.length, zero_allowed=False)
        X = check_features(self, X, fitting=True)
        # Summing differences from one row keeps the mean of a constant column exact.
        origin = dense(X[:1])[0]
        self.mean_ = origin + sum((dense(X[block]) - origin).sum(axis=0) for block in _blocks(X)) / X.shape[0]
        if self.length == "rms":
            squares = sum(((dense(X[block]) - self.mean_) ** 2).sum() for block in _blocks(X))
            self.length_ = float(np.sqrt(squares / X.shape[0])) or 1.0
        else:
            self.length_ = float(self.length)
        return self

    def transform(self, X: MatrixLike) -> Matrix:
        """Return the centred and scaled rows as a dense array."""
        check_is_fitted(self)
        X = check_features(self, X, fitting=False)
        require_memory(
            8 * X.shape[0] * X.shape[1],
            f"Centring {X.shape[0]:,} x {X.shape[1]:,} features, which makes them dense,",
            "Reduce them first, as with scikit-learn's TruncatedSVD, or use the similarity 'centered'.",
        )
        result = np.empty(X.shape)
        for block in _blocks(X):
            centred = dense(X[block]) - self.mean_
            centred[(np.abs(centred) <= _ROUNDING * np.abs(self.mean_)).all(axis=1)] = 0
            result[block] = unit_rows(centred) * self.length_
        return result


def _blocks(X: Features) -> list[slice]:
    return blocks(X.shape[0], max(1, _ENTRIES_PER_BLOCK // X.shape[1]))
