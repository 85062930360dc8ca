"""Imputation, tf-idf, standardising and reduction, all learned from the training rows."""

import warnings
from dataclasses import replace
from numbers import Integral, Real
from typing import Annotated, Self

import numpy as np
from scipy import sparse
from sklearn.base import BaseEstimator
from sklearn.utils.validation import check_is_fitted
from threadpoolctl import threadpool_limits

from lsmm._support.arrays import Features, Indices, Matrix
from lsmm._support.stored import HUGE, TINY, Sizes, Stored, Width, require
from lsmm._support.validation import check_choice
from lsmm.datasets.dataset import Dataset
from lsmm.errors import DataWarning, InputError, TooLargeError
from lsmm.preparation.effects import NamedEffects, credit
from lsmm.preparation.moments import column_moments
from lsmm.preparation.reduction import dense, exact_directions, project, randomized_directions
from lsmm.preparation.terms import Terms, learn_terms

REDUCTIONS = ("auto", "none", "pca", "svd")
MAX_TERMS = 50_000  # words of each text column; it bounds the size of a saved model
EXACT_SVD_SIDE = 2_000  # up to this many rows or features, the exact SVD is as quick as the randomized one
MAX_SPARSE_PCA_SIDE = 5_000
MAX_DENSE_BYTES = 2 * 2**30
SWAMPING_RATIO = 100
# The length of a text's pairs, where its words and its runs each have length 1.
_PAIRS_LENGTH = 0.7


class FeaturePreparation(BaseEstimator):
    """Turn a `Dataset` into float64 features, with all that is estimated taken from the training rows.

    Missing values get their column's mean, and words get tf-idf weights. Words and categories that no training
    row has are left out.

    Parameters
    ----------
    reduce : "auto", "none", "pca" or "svd"
        "pca" keeps `variance` of the variance, exactly, however many directions that takes. "svd" keeps the
        `max_components` leading directions. "auto" is "none" up to `max_components` features, else "svd".
    variance : float in (0, 1]
    max_components : int
    standardize : bool
        Give every feature mean 0 and variance 1, except the words of a text. Sparse output is scaled but not centred.
    random_state : int
        Seeds the randomized SVD of large data.
    keep_sparse : bool
        Return sparse features that are not reduced as a CSR matrix, of any size. Otherwise the result is dense.
    rich_text : bool
        Add each text column's punctuation and emoji, its word bigrams and, if its texts are short, its character
        n-grams of length 2 to 5. This is meant for AutoLSMM and VoteLSMM, with `keep_sparse`.

    Attributes
    ----------
    reduction_ : "none", "pca" or "svd"
    variance_kept_ : float
        The share of the training rows' variance that the reduction kept.
    n_features_in_, n_features_out_ : int

    Examples
    --------
    >>> from lsmm.datasets.dataset import Dataset
    >>> data = Dataset([[1, 5], [3, float("nan")], [5, 7]], [[0], [1], [1]], ["age", "size"], ["sold"])
    >>> FeaturePreparation().fit_transform(data).tolist()
    [[1.0, 5.0], [3.0, 6.0], [5.0, 7.0]]
    """

    n_features_in_: Width
    n_features_out_: Annotated[int, Stored("outputs")]
    fill_: Annotated[Matrix, Stored("features", -HUGE, HUGE)]
    terms_: Annotated[list[Terms], Stored()]
    columns_: Annotated[Indices, Stored("kept", ascending=True)]
    text_of_column_: Annotated[Indices, Stored("kept", -1)]
    idf_: Annotated[Matrix, Stored("kept", 1)]
    scale_: Annotated[Matrix, Stored("kept", TINY, HUGE)]
    reduction_: Annotated[str, Stored()]
    directions_: Annotated[Matrix, Stored("kept directions?")]
    offset_: Annotated[Matrix, Stored("outputs", -HUGE, HUGE)]
    variance_kept_: Annotated[float, Stored(least=0, most=1)]
    stays_sparse_: Annotated[bool, Stored()]

    def __init__(
        self,
        reduce: str = "auto",
        variance: float = 0.95,
        max_components: int = 300,
        standardize: bool = False,
        random_state: int = 0,
        *,
        keep_sparse: bool = False,
        rich_text: bool = False,
    ) -> None:
        self.reduce = reduce
        self.variance = variance
        self.max_components = max_components
        self.standardize = standardize
        self.random_state = random_state
        self.keep_sparse = keep_sparse
        self.rich_text = rich_text

    def fit(self, dataset: Dataset, y: None = None) -> Self:
        """Learn from the training rows."""
        self._fit(dataset)
        return self

    def transform(self, dataset: Dataset) -> Features:
        """Rows x `n_features_out_`. A row's result does not depend on the other rows, to the last bit."""
        check_is_fitted(self)
        if (width := dataset.X.shape[1]) != self.n_features_in_:
            raise InputError(f"The rows have {width} features, but training had {self.n_features_in_}.")
        return self._finish(self._encode(self._filled_counts(dataset)))

    def fit_transform(self, dataset: Dataset, y: None = None) -> Features:
        """`fit` and then `transform`, with the terms of a text counted only once."""
        return self._finish(self._encode(self._fit(dataset)))

    def feature_names(self, dataset: Dataset) -> list[str]:
        """The names of the columns that `transform` gives, if it does not reduce them."""
        self._require_unreduced()
        names = list(dataset.feature_names)
        for terms in self.terms_:
            form = "{}:[{}]" if terms.kind == "runs" else "{}:{}"
            names += [form.format(terms.column, term) for term in terms.vocabulary]
        return [names[column] for column in self.columns_]

    def named_effects(self, row: Dataset, effects: Matrix) -> NamedEffects:
        """Turn one row's `effects`, labels x `n_features_out_`, into `names` and `effects`, labels x names.

        The names are those of the row's own words, marks, pairs of words and other columns. A run of characters
        is credited to the words that it is in, and what the text lacks is left out.
        """
        self._require_unreduced()
        if len(row) != 1 or np.shape(effects)[1:] != (self.n_features_out_,):
            raise InputError(
                f"Give one row and effects of labels x {self.n_features_out_} features, "
                f"not {len(row)} rows and the shape {np.shape(effects)}."
            )
        return credit(self._with_texts(row), self.terms_, self.columns_, effects)

    def _require_unreduced(self) -> None:
        check_is_fitted(self)
        if self.reduction_ != "none":
            raise InputError(f"The directions of {self.reduction_.upper()} have no names. Set `reduce` to none.")

    def _fit(self, dataset: Dataset) -> Features:
        """Fit, and return the rows' filled counts."""
        self._check_settings()
        if not len(dataset):
            raise InputError("There are no rows to prepare features from.")
        self.n_features_in_ = dataset.X.shape[1]
        self.fill_ = column_moments(_finite(dataset.X))[0]
        texts = dataset.texts if self.rich_text else {}
        self.terms_ = [
            terms for column in dataset.spans("text") if column in texts for terms in learn_terms(column, texts[column])
        ]
        counts = self._filled_counts(dataset)
        self._fit_columns(counts, dataset)
        X = self._encode(counts)
        mean, variances = column_moments(X)
        plain = self.text_of_column_ < 0
        if self.standardize:
            # What imputation leaves of a constant column is rounding noise, which must not be blown up.
            varies = plain & (variances > (len(dataset) * np.finfo(float).eps * mean) ** 2)
            deviations = np.sqrt(np.where(varies, variances, 1))
            self.scale_ *= deviations
            X, mean, variances = _divided(X, deviations), mean / deviations, variances / deviations**2
        elif variances[plain].sum() > SWAMPING_RATIO * variances[~plain].sum() > 0:
            name = dataset.feature_names[self.columns_[variances.argmax()]]
            message = f"The scale of {name!r} drowns out the text. Set `standardize`, or ignore that column."
            warnings.warn(message, DataWarning, stacklevel=3)
        with threadpool_limits(1, user_api="blas"):
            self._fit_reduction(X, mean, float(variances.sum()))
        return counts

    def _check_settings(self) -> None:
        if self.reduce not in REDUCTIONS:
            raise InputError(f"reduce={self.reduce!r} is not one of {', '.join(REDUCTIONS)}.")
        if not isinstance(self.variance, Real) or not 0 < self.variance <= 1:
            raise InputError(f"variance={self.variance!r} must be a share above 0 and at most 1, such as 0.95.")
        if not isinstance(self.max_components, Integral) or self.max_components < 1:
            raise InputError(f"max_components={self.max_components!r} must be a whole number of at least 1.")
        check_choice("keep_sparse", self.keep_sparse, (True, False))
        check_choice("rich_text", self.rich_text, (True, False))

    def _check_stored(self, sizes: Sizes) -> None:
        n_counted = sizes["features"] + sum(len(terms.vocabulary) for terms in self.terms_)
        require(max(self.columns_[-1], self.text_of_column_.max()) < n_counted, "columns_ does not fit the terms")
        if self.reduction_ == "none":
            sizes.fit("directions_", self.directions_.shape, "outputs 0")
        else:
            require(self.reduction_ in ("pca", "svd") and not self.stays_sparse_, "reduction_ is no reduction")
            sizes.fit("directions_", self.directions_.shape, "kept outputs")

    def _with_texts(self, dataset: Dataset) -> Dataset:
        """A bare matrix of word counts gets texts that are made of its words."""
        texts = dict(dataset.texts)
        for column in dict.fromkeys(terms.column for terms in self.terms_ if terms.column not in texts):
            message = f"Only the words of {column!r} were given, without their order and punctuation. Pass the text."
            warnings.warn(message, DataWarning, stacklevel=4)
            prefix = f"{column}:"
            own = [place for place, name in enumerate(dataset.feature_names) if name.startswith(prefix)]
            words = np.array([dataset.feature_names[place].removeprefix(prefix) for place in own], object)
            counts = sparse.csr_matrix(dataset.X[:, own]).sorted_indices()
            texts[column] = np.array([" ".join(words[row.indices]) for row in counts], object)
        return replace(dataset, texts=texts)

    def _filled_counts(self, dataset: Dataset) -> Features:
        """A copy of the features with missing values filled in, followed by the counts of the further terms."""
        X = _finite(dataset.X)
        if sparse.issparse(X):
            X = sparse.csr_matrix(X, copy=True)
            X.sum_duplicates()
            X.data = np.where(np.isnan(X.data), self.fill_[X.indices], X.data)
        else:
            X = np.where(np.isnan(X), self.fill_, X)
        if not self.terms_:
            return X
        texts = self._with_texts(dataset).texts
        return sparse.hstack([sparse.csr_matrix(X), *(each.count(texts[each.column]) for each in self.terms_)], "csr")

    def _fit_columns(self, counts: Features, dataset: Dataset) -> None:
        """Keep the terms and categories that the training rows use, and learn the terms' smoothed idf.

        Columns with the same number in `text_of_column_` are scaled to length 1 together.
        """
        n_rows, width = counts.shape
        frequency = np.asarray((counts != 0).sum(axis=0)).ravel()
        keep, text_of_column, scale = np.ones(width, bool), np.full(width, -1), np.ones(width)
        for span in dataset.spans("nominal").values():
            keep[span] = frequency[span] > 0
        words = dataset.spans("text")
        for number, span in enumerate(words.values()):
            keep[span] = frequency[span] > 0
            keep[span.start + np.argsort(-frequency[span], kind="stable")[MAX_TERMS:]] = False
            text_of_column[span] = number
        start = self.n_features_in_
        for number, terms in enumerate(self.terms_, len(words)):
            span = slice(start, start + len(terms.vocabulary))
            text_of_column[span] = list(words).index(terms.column) if terms.kind == "marks" else number
            scale[span] = 1 / _PAIRS_LENGTH if terms.kind == "pairs" else 1
            start = span.stop
        if not keep.any():
            raise InputError("The training rows have no features: they hold no words and no categories.")
        idf = np.where(text_of_column < 0, 1, 1 + np.log((1 + n_rows) / (1 + frequency)))
        self.columns_, self.text_of_column_ = np.flatnonzero(keep), text_of_column[keep]
        self.idf_, self.scale_ = idf[keep], scale[keep]

    def _encode(self, counts: Features) -> Features:
        """A new matrix: weighted and scaled, but not centred, so that sparse stays sparse."""
        has_text = (self.text_of_column_ >= 0).any()
        if not has_text and not sparse.issparse(counts):
            return counts.take(self.columns_, axis=1) / self.scale_
        X = sparse.csr_matrix(counts)[:, self.columns_]
        X.eliminate_zeros()
        if has_text:
            words = self.text_of_column_[X.indices] >= 0
            columns = X.indices[words]
            rows = np.repeat(np.arange(X.shape[0]), np.diff(X.indptr))[words]
            cell = rows * (self.text_of_column_.max() + 1) + self.text_of_column_[columns]
            weights = (1 + np.log(X.data[words])) * self.idf_[columns]
            X.data[words] = weights / np.sqrt(np.bincount(cell, weights**2))[cell]
        return _divided(X, self.scale_)

    def _finish(self, X: Features) -> Features:
        if self.stays_sparse_:
            return sparse.csr_matrix(X)
        result = dense(X) if self.reduction_ == "none" else project(X, self.directions_)
        result -= self.offset_
        return np.ascontiguousarray(result)

    def _fit_reduction(self, X: Features, mean: Matrix, total_variance: float) -> None:
        rows, width = X.shape
        self.reduction_ = self.reduce
        if self.reduce == "auto":
            self.reduction_ = "none" if width <= self.max_components else "svd"
        self.stays_sparse_ = bool(self.keep_sparse) and sparse.issparse(X) and self.reduction_ == "none"
        too_large = {
            "none": not self.stays_sparse_ and rows * width * 8 > MAX_DENSE_BYTES,
            "pca": min(rows, width) > MAX_SPARSE_PCA_SIDE,
        }
        if sparse.issparse(X) and too_large.get(self.reduce):
            raise TooLargeError(
                f"{rows} sparse rows of {width} features are too many for `reduce={self.reduce}`. Use `reduce=svd`."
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


def _finite(X: Features) -> Features:
    if np.isinf(X.data if sparse.issparse(X) else X).any():
        raise InputError("The features hold an infinite value. Replace it by a number, or by NaN if unknown.")
    return X


def _divided(X: Features, scale: Matrix) -> Features:
    if isinstance(X, np.ndarray):
        return X / scale
    return sparse.csr_matrix((X.data / scale[X.indices], X.indices, X.indptr), shape=X.shape)
