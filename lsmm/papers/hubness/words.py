"""From texts to tf-idf rows, under each of the preprocessings that the slides leave open."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np
import snowballstemmer
from numpy.typing import NDArray
from scipy import sparse
from sklearn.feature_extraction.text import ENGLISH_STOP_WORDS, CountVectorizer, TfidfTransformer

from lsmm.errors import InputError


@dataclass(frozen=True)
class Preprocessing:
    name: str
    title: str
    stems: bool = False
    log_counts: bool = False
    keep_stop_words: bool = False

    @property
    def needs_words(self) -> bool:
        return self.stems or self.keep_stop_words


# The main results use the first, which is closest to the slides' words. None is ever chosen by its score.
MAIN = Preprocessing("counts", "Counts")
PREPROCESSINGS = (
    MAIN,
    Preprocessing("stems", "Stems", stems=True),
    Preprocessing("log_counts", "Log counts", log_counts=True),
    Preprocessing("stems_log_counts", "Stems and log counts", stems=True, log_counts=True),
    Preprocessing("stop_words", "Stop words kept", keep_stop_words=True),
)


@dataclass(frozen=True, eq=False)
class WordCounts:
    """Texts x words. `vocabulary` is None where the source holds counts but no words."""

    counts: sparse.csr_matrix
    vocabulary: NDArray[np.str_] | None = None

    @classmethod
    def of(cls, texts: Sequence[str]) -> Self:
        """A word is a run of two or more letters, in lower case."""
        counter = CountVectorizer(token_pattern=r"[^\W\d_]{2,}")
        return cls(counter.fit_transform(texts), counter.get_feature_names_out())

    def tfidf(self, preprocessing: Preprocessing = MAIN, max_terms: int | None = None) -> sparse.csr_matrix:
        """Unit rows of count x smoothed idf, with the most widespread words first.

        A word of a single text joins no two, so it is left out.
        """
        counts = self._counts(preprocessing)
        spread = counts.getnnz(axis=0)
        used = np.argsort(-spread, kind="stable")[: np.count_nonzero(spread > 1)]
        if not len(used):
            raise InputError("No word is in two texts, so the corpus has no neighbours. Check its files.")
        return TfidfTransformer(sublinear_tf=preprocessing.log_counts).fit_transform(counts[:, used[:max_terms]])

    def _counts(self, preprocessing: Preprocessing) -> sparse.csr_matrix:
        if self.vocabulary is None:
            return self.counts
        # Stop words go first, because their list holds words and not stems.
        kept = np.array([preprocessing.keep_stop_words or word not in ENGLISH_STOP_WORDS for word in self.vocabulary])
        if not preprocessing.stems:
            return self.counts[:, kept]
        stems = snowballstemmer.stemmer("porter").stemWords(self.vocabulary[kept].tolist())
        _, stem_of_word = np.unique(stems, return_inverse=True)
        words_by_stems = sparse.csr_matrix((np.ones(len(stems)), (np.arange(len(stems)), stem_of_word)))
        return self.counts[:, kept] @ words_by_stems
