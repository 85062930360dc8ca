"""Imputation, tf-idf, embeddings, standardising and reduction, all learned from the training rows."""

from collections import Counter, defaultdict
from functools import cached_property
from typing import Annotated, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray
from scipy import sparse
from sklearn.base import BaseEstimator
from sklearn.feature_extraction.text import TfidfTransformer
from sklearn.preprocessing import normalize
from sklearn.utils.sparsefuncs_fast import inplace_csr_row_normalize_l2
from sklearn.utils.validation import check_is_fitted

from lsmm._support.arrays import Features, Indices, Matrix, Sparse
from lsmm._support.stored import HUGE, TINY, Sizes, Stored, Width, require
from lsmm._support.validation import check_choice, check_integer, check_number
from lsmm.datasets.cells import words
from lsmm.datasets.dataset import Dataset
from lsmm.datasets.messages import notice
from lsmm.errors import InputError, TooLargeError
from lsmm.preparation.moments import column_moments, count_present
from lsmm.preparation.reduction import Factors, dense, exact_directions, project, randomized_directions, sparse_factors
from lsmm.preparation.stop_words import StopWords
from lsmm.preparation.terms import Terms, learn_terms

REDUCTIONS = ("auto", "none", "pca", "svd")
MAX_TERMS = 50_000  # words of each text column; it bounds the size of a saved model
EXACT_SVD_SIDE = 2_000  # up to this many rows or features, the exact SVD is as quick as the randomized one
MAX_SPARSE_PCA_SIDE = 5_000
MAX_DENSE_BYTES = 2 * 2**30
MEANING = "(meaning)"  # the name of the embedding, whose single columns say nothing
# The length of a text's pairs, where its words and its runs each have length 1.
_PAIRS_LENGTH = 0.7
# Columns drown out the others if their variance is this many times as large.
_DROWNING_RATIO = 9


class NamedEffects(NamedTuple):
    names: list[str]
    effects: Matrix  # labels x names


class FeaturePreparation(BaseEstimator):
    """Turn a `Dataset` into float64 features, with all that is estimated taken from the training rows.

    Missing values get their column's mean, and words get tf-idf weights. Words and categories that no training
    row has are left out. If the rows have `embeddings`, those follow as the last columns, centred on the training
    rows and of one length. They are never standardised, and a reduction takes them together with the words.

    Parameters
    ----------
    reduce : "auto", "none", "pca" or "svd"
        "pca" keeps `variance` of the variance, exactly, however many directions that takes. "svd" keeps the
        `max_components` leading directions. "auto" is "none" up to `max_components` features, else "svd".
    variance : float in (0, 1]
    max_components : int
    standardize : "auto" or bool
        Give every feature mean 0 and variance 1, except a text's. Sparse output is scaled but not centred. "auto"
        does so, with a notice, if columns in other units would drown out the rest: if they hold nine tenths of the
        variance, and each has nine times that of any other column, or if one has nine times that of the text.
    random_state : int
        Seeds the randomized SVD of large data.
    keep_sparse : bool
        Return sparse features that are not reduced as a CSR matrix, of any size. Otherwise the result is dense.
    rich_text : bool
        Add each text column's punctuation and emoji, its word bigrams and, if its texts are short, its character
        n-grams of length 2 to 5. This is meant for AutoLSMM and VoteLSMM, with `keep_sparse`.
    embedding_weight : float
        The length of a row's embedding. A text's words have length 1, and with `rich_text` 1.6 in all.

    Attributes
    ----------
    reduction_ : "none", "pca" or "svd"
    variance_kept_ : float
        The share of the training rows' variance that the reduction kept.
    n_features_in_, n_features_out_ : int
    standardized_ : bool
    embedding_columns_ : slice
        Where the embedding is in the result. It is empty without one, or after a reduction.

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
    embedding_mean_: Annotated[Matrix, Stored("embedding?")]
    reduction_: Annotated[str, Stored()]
    directions_: Annotated[Matrix, Stored("kept+embedding directions?")]
    offset_: Annotated[Matrix, Stored("outputs", -HUGE, HUGE)]
    variance_kept_: Annotated[float, Stored(least=0, most=1)]
    stays_sparse_: Annotated[bool, Stored()]
    stop_words_: Annotated[StopWords | None, Stored()]  # None if any known word counts, and nothing else

    def __init__(
        self,
        reduce: str = "auto",
        variance: float = 0.95,
        max_components: int = 300,
        standardize: bool | str = "auto",
        random_state: int = 0,
        *,
        keep_sparse: bool = False,
        rich_text: bool = False,
        embedding_weight: float = 1.0,
    ) -> None:
        self.reduce = reduce
        self.variance = variance
        self.max_components = max_components
        self.standardize = standardize
        self.random_state = random_state
        self.keep_sparse = keep_sparse
        self.rich_text = rich_text
        self.embedding_weight = embedding_weight

    def fit(self, dataset: Dataset, y: None = None) -> Self:
        """Learn from the training rows."""
        self._fit(dataset)
        return self

    def transform(self, dataset: Dataset) -> Features:
        """Rows x `n_features_out_`. A row's result does not depend on the other rows, to the last bit."""
        return self._finish(self._unreduced(dataset))

    def fit_transform(self, dataset: Dataset, y: None = None) -> Features:
        """`fit` and then `transform`, with the terms of a text counted only once."""
        return self._finish(self._with_embeddings(self._encode(self._fit(dataset)), dataset))

    def factors(self, dataset: Dataset) -> Factors | None:
        """The sparse rows and the directions that `transform` multiplies, or None if it does no such thing."""
        return sparse_factors(self._unreduced(dataset), self._directions)

    def has_evidence(self, dataset: Dataset) -> NDArray[np.bool_]:
        """Whether the model knows anything of each row.

        That is a category that training had, a value that is not missing, or a text that is more than stop words and
        has a known word, a known part of one, a known emoji or an embedding. Punctuation does not count.
        """
        self._check_rows(dataset)
        kept = self.columns_[: np.searchsorted(self.columns_, self.n_features_in_)]
        known = np.zeros(self.n_features_in_, bool)
        known[kept] = True
        measured = known.copy()
        for span in dataset.spans("nominal").values():
            measured[span] = False
        measured[kept[self.text_of_column_[: len(kept)] >= 0]] = False
        if self.stop_words_:
            known[self.stop_words_.features] = False
        X = dataset.X
        found = count_present(X, known) > 0
        if measured.any():
            found |= (X != X) @ measured.astype(np.int32) < measured.sum()  # only NaN differs from itself
        has_embedding = np.count_nonzero(self._embeddings(dataset), axis=1) > 0
        if self.stop_words_ is None or not dataset.texts:
            return found | has_embedding
        for row in np.flatnonzero(~found):
            texts = {column: cells[row] for column, cells in dataset.texts.items()}
            found[row] = _says_something(texts, self.stop_words_, self.terms_, has_embedding[row])
        return found

    @property
    def standardized_(self) -> bool:
        return bool((self.scale_[self.text_of_column_ < 0] != 1).any())

    @property
    def embedding_columns_(self) -> slice:
        return slice(len(self.columns_) if self.reduction_ == "none" else self.n_features_out_, self.n_features_out_)

    def feature_names(self, dataset: Dataset) -> list[str]:
        """The names of the columns that `transform` gives, if it does not reduce them."""
        self._require_unreduced()
        names = list(dataset.feature_names)
        for terms in self.terms_:
            form = "{}:[{}]" if terms.kind == "runs" else "{}:{}"
            names += [form.format(terms.column, term) for term in terms.vocabulary]
        dimensions = [f"{MEANING}{number + 1}" for number in range(len(self.embedding_mean_))]
        return [names[column] for column in self.columns_] + dimensions

    def named_effects(self, row: Dataset, effects: Matrix) -> NamedEffects:
        """Turn one row's `effects`, labels x `n_features_out_`, into `names` and `effects`, labels x names.

        The names are those of the row's own words, marks, pairs of words and other columns. A run of characters
        is credited to the words that it is in, and what the text lacks is left out. The embedding is "(meaning)".
        """
        self._require_unreduced()
        if len(row) != 1 or np.shape(effects)[1:] != (self.n_features_out_,):
            raise InputError(
                f"Give one row and effects of labels x {self.n_features_out_} features, "
                f"not {len(row)} rows and the shape {np.shape(effects)}."
            )
        self._check_rows(row)
        owners = {place: Counter(names) for place, names in _owners_of_features(row).items()}
        start = self.n_features_in_
        for terms in self.terms_:
            owners |= {start + place: names for place, names in terms.owners(row.texts[terms.column][0]).items()}
            start += len(terms.vocabulary)
        totals: dict[str, Matrix] = defaultdict(lambda: np.zeros(len(effects)))
        for place in np.flatnonzero(np.isin(self.columns_, list(owners))):
            names = owners[self.columns_[place]]
            each = effects[:, place] / names.total()
            for name, count in names.items():
                totals[name] += count * each
        if self._embeddings(row).any():
            totals[MEANING] += effects[:, self.embedding_columns_].sum(axis=1)
        return NamedEffects(list(totals), np.reshape(list(totals.values()), (len(totals), len(effects))).T)

    def _require_unreduced(self) -> None:
        check_is_fitted(self)
        if self.reduction_ != "none":
            raise InputError(f"The directions of {self.reduction_.upper()} have no names. Set `reduce` to none.")

    def _fit(self, dataset: Dataset) -> Features:
        """Fit, and return the rows' filled counts."""
        self._check_settings()
        if not len(dataset):
            raise InputError("There are no rows to prepare features from.")
        for cache in ("_selection", "_directions"):
            self.__dict__.pop(cache, None)
        self.n_features_in_ = dataset.X.shape[1]
        self.fill_ = column_moments(_finite(dataset.X))[0]
        texts = dataset.texts if self.rich_text else {}
        self.terms_ = [
            terms for column in dataset.spans("text") if column in texts for terms in learn_terms(column, texts[column])
        ]
        self.stop_words_ = StopWords.of(dataset) if dataset.spans("text") else None
        counts = self._filled_counts(dataset)
        self._fit_columns(counts, dataset)
        vectors = np.empty((len(dataset), 0)) if dataset.embeddings is None else dataset.embeddings
        self.embedding_mean_ = vectors.sum(axis=0, dtype=np.float64) / max(1, vectors.any(axis=1).sum())
        X = self._with_embeddings(self._encode(counts), dataset)
        mean, variances = column_moments(X)
        plain = np.r_[self.text_of_column_ < 0, np.zeros(len(self.embedding_mean_), bool)]
        # What imputation leaves of a constant column is rounding noise, which must not be blown up.
        varies = plain & (variances > (len(dataset) * np.finfo(float).eps * mean) ** 2)
        drowning = self.standardize == "auto" and _drowning(mean[varies], variances[varies], variances[~plain].sum())
        if drowning:
            name = dataset.feature_names[self.columns_[(variances * varies).argmax()]]
            notice(
                f"The features were standardized, since the scale of {name!r} would drown out the others. "
                "Set `standardize=False` to keep their scales."
            )
        self.offset_ = np.zeros(len(mean))
        if drowning or self.standardize not in ("auto", False):
            deviations = np.sqrt(np.where(varies, variances, 1))
            self.scale_ *= deviations[: len(self.scale_)]
            X, mean, variances = _divided(X, deviations), mean / deviations, variances / deviations**2
            self.offset_[plain] = mean[plain]
        self._fit_reduction(X, mean, float(variances.sum()))
        return counts

    def _check_settings(self) -> None:
        check_choice("reduce", self.reduce, REDUCTIONS)
        check_number("variance", self.variance, zero_allowed=False, most=1)
        check_integer("max_components", self.max_components, 1)
        check_number("embedding_weight", self.embedding_weight, zero_allowed=True, most=10**6)
        check_choice("standardize", self.standardize, ("auto", True, False))
        check_choice("keep_sparse", self.keep_sparse, (True, False))
        check_choice("rich_text", self.rich_text, (True, False))

    def _check_stored(self, sizes: Sizes) -> None:
        n_counted = sizes["features"] + sum(len(terms.vocabulary) for terms in self.terms_)
        require(max(self.columns_[-1], self.text_of_column_.max()) < n_counted, "columns_ does not fit the terms")
        if self.reduction_ == "none":
            sizes.fit("directions_", self.directions_.shape, "outputs 0")
        else:
            require(self.reduction_ in ("pca", "svd") and not self.stays_sparse_, "reduction_ is no reduction")
            sizes.fit("directions_", self.directions_.shape, "kept+embedding outputs")

    def _check_rows(self, dataset: Dataset) -> None:
        check_is_fitted(self)
        if (width := dataset.X.shape[1]) != self.n_features_in_:
            raise InputError(f"The rows have {width} features, but training had {self.n_features_in_}.")
        if missing := [terms.column for terms in self.terms_ if terms.column not in dataset.texts]:
            raise InputError(
                f"The model reads the text of {missing[0]!r}, but only its word counts were given. "
                "Pass the texts, their DataFrame or their file."
            )

    def _unreduced(self, dataset: Dataset) -> Features:
        self._check_rows(dataset)
        return self._with_embeddings(self._encode(self._filled_counts(dataset)), dataset)

    def _filled_counts(self, dataset: Dataset) -> Features:
        """The features with missing values filled in, followed by the counts of the further terms."""
        X = _finite(dataset.X)
        if sparse.issparse(X):
            if np.isnan(X.data).any():
                X = sparse.csr_matrix(X, copy=True)
                X.data = np.where(np.isnan(X.data), self.fill_[X.indices], X.data)
        else:
            X = np.where(np.isnan(X), self.fill_, X)
        if not self.terms_:
            return X
        further = (terms.count(dataset.texts[terms.column]) for terms in self.terms_)
        return sparse.hstack([X if sparse.issparse(X) else sparse.csr_matrix(X), *further], "csr")

    def _fit_columns(self, counts: Features, dataset: Dataset) -> None:
        """Keep the terms and categories that the training rows use, and learn the terms' smoothed idf.

        Columns with the same number in `text_of_column_` are scaled to length 1 together.
        """
        width = counts.shape[1]
        frequency = np.asarray((counts != 0).sum(axis=0)).ravel()
        keep, text_of_column, scale = np.ones(width, bool), np.full(width, -1), np.ones(width)
        for span in dataset.spans("nominal").values():
            keep[span] = frequency[span] > 0
        texts = dataset.spans("text")
        for number, span in enumerate(texts.values()):
            keep[span] = frequency[span] > 0
            keep[span.start + np.argsort(-frequency[span], kind="stable")[MAX_TERMS:]] = False
            text_of_column[span] = number
        start = self.n_features_in_
        for number, terms in enumerate(self.terms_, len(texts)):
            span = slice(start, start + len(terms.vocabulary))
            text_of_column[span] = list(texts).index(terms.column) if terms.kind == "marks" else number
            scale[span] = 1 / _PAIRS_LENGTH if terms.kind == "pairs" else 1
            start = span.stop
        if not keep.any():
            raise InputError("The training rows have no features: they hold no words and no categories.")
        self.columns_, self.text_of_column_, self.scale_ = np.flatnonzero(keep), text_of_column[keep], scale[keep]
        self.idf_ = np.ones(len(self.columns_))
        if (is_term := self.text_of_column_ >= 0).any():
            self.idf_[is_term] = TfidfTransformer().fit(counts[:, self.columns_[is_term]]).idf_

    @cached_property
    def _selection(self) -> Sparse:
        """A product with this keeps `columns_`. Indexing would sort them on every call."""
        width = self.n_features_in_ + sum(len(terms.vocabulary) for terms in self.terms_)
        return sparse.identity(width, format="csr")[:, self.columns_]

    @cached_property
    def _directions(self) -> Matrix:
        """In the form that `project` takes without a copy."""
        return np.ascontiguousarray(self.directions_, np.float64)

    def _encode(self, counts: Features) -> Features:
        """A new matrix: weighted and scaled, but not centred, so that sparse stays sparse."""
        if not sparse.issparse(counts) and (self.text_of_column_ < 0).all():
            return counts.take(self.columns_, axis=1) / self.scale_
        X = sparse.csr_matrix(counts) @ self._selection
        X.sort_indices()
        if (texts := self.text_of_column_[X.indices]).max(initial=-1) >= 0:
            # Each text of each row becomes a document, so that it gets length 1 by itself.
            documents = texts * X.shape[0] + np.repeat(np.arange(X.shape[0]), np.diff(X.indptr))
            terms = np.argsort(documents, kind="stable")[np.count_nonzero(texts < 0) :]
            starts = np.r_[0, np.bincount(documents[terms]).cumsum()]
            columns = X.indices[terms]
            tfidf = (np.log(X.data[terms]) + 1) * self.idf_[columns]
            weights = sparse.csr_matrix((tfidf, columns, starts), (len(starts) - 1, X.shape[1]))
            inplace_csr_row_normalize_l2(weights)
            X.data[terms] = weights.data
        X.data /= self.scale_[X.indices]
        return X

    def _embeddings(self, dataset: Dataset) -> Matrix:
        """Rows x 0 if training had none."""
        if not (width := len(self.embedding_mean_)):
            return np.empty((len(dataset), 0))
        if dataset.embeddings is None or dataset.embeddings.shape[1] != width:
            raise InputError(f"The rows lack embeddings of {width} numbers, which training had. Use the same encoder.")
        return dataset.embeddings.astype(np.float64)

    def _with_embeddings(self, X: Features, dataset: Dataset) -> Features:
        """An empty text's embedding stays 0."""
        if not (vectors := self._embeddings(dataset)).size:
            return X
        unit = normalize(np.where(vectors.any(axis=1, keepdims=True), vectors - self.embedding_mean_, 0))
        return sparse.hstack([sparse.csr_matrix(X), sparse.csr_matrix(self.embedding_weight * unit)], "csr")

    def _finish(self, X: Features) -> Features:
        if self.stays_sparse_:
            return sparse.csr_matrix(X)
        result = dense(X) if self.reduction_ == "none" else project(X, self._directions)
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


def _says_something(texts: dict[str, str], stop_words: StopWords, terms: list[Terms], has_embedding: bool) -> bool:
    """Whether a row's texts, which have no known word, are evidence all the same."""
    all_words = {column: set(words(text)) for column, text in texts.items()}
    telling = {column: found.difference(stop_words.words) for column, found in all_words.items()}
    if has_embedding and (any(telling.values()) or not any(all_words.values())):
        return True
    return any(each.knows_part_of(texts[each.column], telling[each.column]) for each in terms)


def _drowning(means: Matrix, variances: Matrix, of_text: float) -> bool:
    """Whether some of these columns, which all vary, seem to be in other units than the rest, or than the text."""
    if np.allclose(variances, means * (1 - means), atol=0):  # yes or no has no unit
        return False
    if variances.max() > _DROWNING_RATIO * of_text > 0:
        return True
    ranked = np.sort(variances)[::-1]
    rest = ranked[::-1].cumsum()[::-1] + of_text
    stand_apart = (ranked[:-1] > _DROWNING_RATIO * ranked[1:]) & (ranked[:-1].cumsum() > _DROWNING_RATIO * rest[1:])
    # That the last few of many columns hardly vary, as in the corners of images, is no matter of units.
    return bool(stand_apart[: len(ranked) * 4 // 5].any())


def _owners_of_features(row: Dataset) -> dict[int, list[str]]:
    """A word that the row lacks has no owner, and the row's own category owns all those of its column."""
    values = dense(row.X).ravel()
    shown = np.ones(len(values), bool)
    for span in row.spans("text").values():
        shown[span] = values[span] != 0
    owners = {place: [row.feature_names[place]] for place in np.flatnonzero(shown).tolist()}
    for column, span in row.spans("nominal").items():
        own = [row.feature_names[span.start + place] for place in np.flatnonzero(values[span] == 1)]
        owners |= dict.fromkeys(range(span.start, span.stop), own or [column])
    return owners


def _finite(X: Features) -> Features:
    if np.isinf(X.data if sparse.issparse(X) else X).any():
        raise InputError("The features hold an infinite value. Replace it by a number, or by NaN if unknown.")
    return X


def _divided(X: Features, scale: Matrix) -> Features:
    if isinstance(X, np.ndarray):
        return X / scale
    return sparse.csr_matrix((X.data / scale[X.indices], X.indices, X.indptr), shape=X.shape)
