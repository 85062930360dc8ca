"""Imputation, tf-idf, standardising and reduction, all learned from the training rows."""

import warnings
from numbers import Integral, Real
from typing import Any

import numpy as np
from scipy import sparse
from sklearn.base import BaseEstimator
from sklearn.utils.validation import check_is_fitted
from threadpoolctl import threadpool_limits

from lsmm.datasets.dataset import Dataset
from lsmm.errors import DataWarning, InputError, TooLargeError
from lsmm.preparation.reduction import column_moments, dense, exact_directions, project, randomized_directions

REDUCTIONS = ("auto", "none", "pca", "svd")
MAX_TERMS = 50_000  # for each text column; it bounds the size of a saved model
EXACT_SVD_SIDE = 2_000  # up to this many rows or features, the exact SVD is as quick as the randomized one
MAX_SPARSE_PCA_SIDE = 5_000
MAX_DENSE_BYTES = 2 * 2**30
SWAMPING_RATIO = 100


class FeaturePreparation(BaseEstimator):
    """Turn a `Dataset` into dense float64 features.

    Parameters
    ----------
    reduce : "auto", "none", "pca" or "svd"
        "pca" keeps `variance` of the variance, exactly, however many directions that takes. "svd" keeps the
        `max_components` leading directions. "auto" is "none" up to `max_components` features, else "svd".
    variance : float in (0, 1]
    max_components : int
    standardize : bool
        Give every feature but the words of a text mean 0 and variance 1.
    random_state : int
        Seeds the randomized SVD of large data.

    Attributes
    ----------
    reduction_ : "none", "pca" or "svd"
    variance_kept_ : float
        The share of the training rows' variance that the reduction kept.
    n_features_in_, n_features_out_ : int
    """

    def __init__(
        self,
        reduce: str = "auto",
        variance: float = 0.95,
        max_components: int = 300,
        standardize: bool = False,
        random_state: int = 0,
    ) -> None:
        self.reduce = reduce
        self.variance = variance
        self.max_components = max_components
        self.standardize = standardize
        self.random_state = random_state

    def fit(self, dataset: Dataset, y: None = None) -> "FeaturePreparation":
        self._check_settings()
        X = _features(dataset)
        if not X.shape[0]:
            raise InputError("There are no rows to prepare features from.")
        self.n_features_in_ = X.shape[1]
        self.fill_ = _observed_means(X)
        self._fit_terms(X, dataset.text_spans)
        self.scale_ = np.ones(len(self.columns_))
        X = self._encode(X)
        mean, variances = column_moments(X)
        plain = self.text_of_column_ < 0
        if self.standardize:
            # A constant column's variance is rounding noise, which must not be blown up.
            varies = plain & (variances > (len(dataset) * np.finfo(float).eps * mean) ** 2)
            self.scale_[varies] = np.sqrt(variances[varies])
            X, mean, variances = _divided(X, self.scale_), mean / self.scale_, variances / self.scale_**2
        elif variances[plain].sum() > SWAMPING_RATIO * variances[~plain].sum() > 0:
            name = dataset.feature_names[self.columns_[variances.argmax()]]
            message = f"The scale of {name!r} drowns out the text. Set standardize, or ignore that column."
            warnings.warn(message, DataWarning, stacklevel=2)
        with threadpool_limits(1, user_api="blas"):
            self._fit_reduction(X, mean, float(variances.sum()))
        return self

    def transform(self, dataset: Dataset) -> np.ndarray:
        """Rows x `n_features_out_`. A row's result does not depend on the other rows, to the last bit."""
        check_is_fitted(self)
        X = _features(dataset)
        if X.shape[1] != self.n_features_in_:
            raise InputError(f"The rows have {X.shape[1]} features, but training had {self.n_features_in_}.")
        X = self._encode(X)
        result = dense(X) if self.reduction_ == "none" else project(X, self.directions_)
        result -= self.offset_
        return np.ascontiguousarray(result)

    def fit_transform(self, dataset: Dataset, y: None = None) -> np.ndarray:
        return self.fit(dataset).transform(dataset)

    def _check_settings(self) -> None:
        if self.reduce not in REDUCTIONS:
            raise InputError(f"reduce={self.reduce!r} is not one of {', '.join(REDUCTIONS)}.")
        if not isinstance(self.variance, Real) or not 0 < self.variance <= 1:
            raise InputError(f"variance={self.variance!r} must be a share above 0 and at most 1, such as 0.95.")
        if not isinstance(self.max_components, Integral) or self.max_components < 1:
            raise InputError(f"max_components={self.max_components!r} must be a whole number of at least 1.")

    def _fit_terms(self, X: Any, spans: list[list[int]]) -> None:
        """Keep the words that the training rows use, and learn their smoothed idf."""
        text_of_column = np.full(X.shape[1], -1)
        keep, idf = np.ones(X.shape[1], bool), np.ones(X.shape[1])
        for number, (start, stop) in enumerate(spans):
            frequency = np.asarray((X[:, start:stop] != 0).sum(axis=0)).ravel()
            keep[start:stop] = frequency > 0
            keep[start + np.argsort(-frequency, kind="stable")[MAX_TERMS:]] = False
            idf[start:stop] = 1 + np.log((1 + X.shape[0]) / (1 + frequency))
            text_of_column[start:stop] = number
        if not keep.any():
            raise InputError("The training rows have no features: their text holds no words.")
        self.columns_, self.idf_, self.text_of_column_ = np.flatnonzero(keep), idf[keep], text_of_column[keep]

    def _encode(self, X: Any) -> Any:
        """A new matrix: imputed, weighted and scaled, but not centred, so that sparse stays sparse."""
        has_text = (self.text_of_column_ >= 0).any()
        if not has_text and not sparse.issparse(X):
            return (np.where(np.isnan(X), self.fill_, X) / self.scale_).take(self.columns_, axis=1)
        X = sparse.csr_matrix(X, copy=True)
        X.sum_duplicates()
        X.data = np.where(np.isnan(X.data), self.fill_[X.indices], X.data)
        X = X[:, self.columns_]
        X.eliminate_zeros()
        if has_text:
            words = self.text_of_column_[X.indices] >= 0
            columns = X.indices[words]
            rows = np.repeat(np.arange(X.shape[0]), np.diff(X.indptr))[words]
            cell = rows * (self.text_of_column_.max() + 1) + self.text_of_column_[columns]
            weights = (1 + np.log(X.data[words])) * self.idf_[columns]
            X.data[words] = weights / np.sqrt(np.bincount(cell, weights**2))[cell]
        return _divided(X, self.scale_)

    def _fit_reduction(self, X: Any, mean: np.ndarray, total_variance: float) -> None:
        rows, width = X.shape
        self.reduction_ = self.reduce
        if self.reduce == "auto":
            self.reduction_ = "none" if width <= self.max_components else "svd"
        too_large = {
            "none": rows * width * 8 > MAX_DENSE_BYTES,
            "pca": min(rows, width) > MAX_SPARSE_PCA_SIDE,
        }
        if sparse.issparse(X) and too_large.get(self.reduce):
            raise TooLargeError(
                f"{rows} sparse rows of {width} features are too many for reduce={self.reduce!r}. Use 'svd'."
            )
        if self.reduction_ == "none":
            self.directions_, kept = np.empty((width, 0)), total_variance
            self.offset_ = np.where((self.text_of_column_ < 0) & bool(self.standardize), mean, 0.0)
        else:
            if self.reduction_ == "pca" or min(rows, width) <= EXACT_SVD_SIDE:
                share, limit = (self.variance, width) if self.reduce == "pca" else (1.0, self.max_components)
                self.directions_, variances = exact_directions(X, mean, share, limit)
            else:
                # These are approximate anyway, and float32 halves the largest array of a saved model.
                directions = randomized_directions(X, mean, self.max_components, self.random_state)
                self.directions_ = directions.astype(np.float32)
                variances = project(X, self.directions_).var(axis=0)
            self.offset_, kept = project(mean[None], self.directions_)[0], float(variances.sum())
        self.n_features_out_ = len(self.offset_)
        self.variance_kept_ = min(1.0, kept / total_variance) if total_variance else 1.0


def _features(dataset: Dataset) -> Any:
    X = dataset.X
    if np.isinf(X.data if sparse.issparse(X) else X).any():
        raise InputError("The features hold an infinite value. Replace it by a number, or by NaN if unknown.")
    return X


def _observed_means(X: Any) -> np.ndarray:
    """Each column's mean over its known values, or 0 where it has none."""
    if sparse.issparse(X):
        missing = np.isnan(X.data)
        sums = np.bincount(X.indices[~missing], X.data[~missing], X.shape[1])
        known = X.shape[0] - np.bincount(X.indices[missing], minlength=X.shape[1])
    else:
        sums, known = np.nansum(X, axis=0), (~np.isnan(X)).sum(axis=0)
    return sums / np.maximum(known, 1)


def _divided(X: Any, scale: np.ndarray) -> Any:
    if sparse.issparse(X):
        return sparse.csr_matrix((X.data / scale[X.indices], X.indices, X.indptr), shape=X.shape)
    return X / scale
