"""What a text says beyond its words: punctuation and emoji, pairs of words, and runs of characters."""

import re
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import chain, pairwise
from typing import Annotated

import numpy as np
from numpy.typing import NDArray
from sklearn.feature_extraction.text import CountVectorizer

from lsmm._support.arrays import Sparse
from lsmm._support.stored import Sizes, Stored, require
from lsmm.datasets.columns.sparse_features import count_known

Texts = Sequence[str] | NDArray[np.object_]

MOST_TERMS = 50_000  # of each kind in each text column
# A vocabulary is learned from rows that hold about this many characters. Runs are left out of a longer column.
MOST_CHARACTERS = 5_000_000
# Runs help where a text has few words. A long one has thousands of them, and gains nothing.
LONGEST_MEAN_FOR_RUNS = 500
_LONGEST_LEARNED_TEXT = 100_000
_LONGEST_WORD = 30
_LONGEST_SHOWN_WORD = 60
_LONG_WORDS = "(long strings)"
_MOST_REMEMBERED_WORDS = 2**15
_FEWEST_TEXTS_BY_WORD = 100
# Each kind's token pattern and n-gram range. A model file must hold one of these, so a changed rule is a new entry.
RULES = (
    ("marks", r"\b\w\b|[^\w\s]", (1, 1)),  # all that is too short for a word
    ("pairs", r"\w+|[^\w\s]", (2, 2)),
    ("runs", r"\S+", (2, 5)),
)


@dataclass(frozen=True)
class Terms:
    """One kind of term in one text column, with the settings under which a CountVectorizer finds the same."""

    column: str
    kind: str  # "marks", "pairs" or "runs"
    token_pattern: str
    ngram_range: tuple[int, int]
    vocabulary: Annotated[list[str], Stored("terms")]

    def _check_stored(self, sizes: Sizes) -> None:
        # A pattern of the file's own could take any time to match.
        require((self.kind, self.token_pattern, self.ngram_range) in RULES, "its terms follow no known rule")
        require(len(set(self.vocabulary)) == sizes["terms"], "a vocabulary holds a term twice")

    def analyzer(self) -> Callable[[str], Iterable[str]]:
        """From a folded text to its terms, known or not."""
        split = re.compile(self.token_pattern).findall
        if self.kind == "marks":
            return split
        if self.kind == "pairs":
            return lambda text: map(" ".join, pairwise(split(text)))
        remembered: dict[str, list[str]] = {}  # most words come again

        def runs_of(word: str) -> Iterable[str]:
            if word not in remembered:
                if len(word) > _LONGEST_WORD or len(remembered) >= _MOST_REMEMBERED_WORDS:
                    return self._runs(word)
                remembered[word] = list(self._runs(word))
            return remembered[word]

        return lambda text: chain.from_iterable(map(runs_of, split(text)))

    def _runs(self, word: str) -> Iterator[str]:
        """One at a time, since a pasted blob has millions."""
        padded = f" {word} "
        sizes = range(self.ngram_range[0], self.ngram_range[1] + 1)
        return (padded[start : start + size] for size in sizes for start in range(len(padded) - size + 1))

    def knows_part_of(self, text: str, words: Iterable[str]) -> bool:
        """Whether the text has a known emoji, or one of these words a known run that is too long to be chance."""
        known = self._places
        if self.kind == "marks":
            return any(mark in known and unicodedata.category(mark) == "So" for mark in set(folded(text)))
        size = self.ngram_range[1]
        padded = (f" {word} " for word in words if self.kind == "runs")
        return any(word[start : start + size] in known for word in padded for start in range(len(word) - size + 1))

    def count(self, cells: Texts) -> Sparse:
        """Rows x vocabulary."""
        texts = list(map(folded, cells))
        if self.kind != "runs" or len(texts) < _FEWEST_TEXTS_BY_WORD:
            return self._count_folded(texts)
        word_counts, words = _word_counts(texts)
        return (word_counts @ self._count_folded(words)).sorted_indices()

    def _count_folded(self, texts: list[str]) -> Sparse:
        return count_known(self._places, map(self.analyzer(), texts))

    def owners(self, text: str) -> dict[int, Counter[str]]:
        """For the place of each term in the text, what a reader sees of it: itself, or the words that a run is in."""
        analyze = self.analyzer()
        names: dict[int, Counter[str]] = defaultdict(Counter)
        for piece in folded(text).split() if self.kind == "runs" else [folded(text)]:
            word = self._owning_word(piece) if self.kind == "runs" else None
            for term, count in Counter(filter(self._places.__contains__, analyze(piece))).items():
                names[self._places[term]][word or f"{self.column}:{term}"] += count
        return names

    def _owning_word(self, piece: str) -> str:
        """The words of a pasted blob, which may be thousands, go by one name."""
        word = max(re.findall(r"\w+", piece) or piece, key=len)
        is_blob = len(piece) > _LONGEST_SHOWN_WORD and piece.isascii()  # other scripts are written without spaces
        return f"{self.column}:{_LONG_WORDS if is_blob else word}"

    @cached_property
    def _places(self) -> dict[str, int]:
        return {term: place for place, term in enumerate(self.vocabulary)}


def folded(text: str) -> str:
    """One spelling for what keyboards and editors write in several ways. Saved models rely on this rule."""
    return unicodedata.normalize("NFKC", text).casefold().replace("\u2019", "'")


def learn_terms(column: str, cells: Texts) -> list[Terms]:
    """The commonest terms of each kind, among those that two of these training texts share."""
    cells = [cell[:_LONGEST_LEARNED_TEXT] for cell in cells]
    characters = sum(map(len, cells))
    is_short = characters <= min(MOST_CHARACTERS, LONGEST_MEAN_FOR_RUNS * len(cells))
    kinds = [Terms(column, *rule, []) for rule in RULES if is_short or rule[0] != "runs"]
    sample = [folded(cell) for cell in cells[:: 1 + characters // MOST_CHARACTERS]]
    learned = (replace(terms, vocabulary=_commonest(_frequencies(terms, sample))) for terms in kinds)
    return [terms for terms in learned if terms.vocabulary]


def _word_counts(texts: list[str]) -> tuple[Sparse, list[str]]:
    """Texts x words, and those words. Runs stay within a word, so each word's need to be found only once."""
    counter = CountVectorizer(analyzer=str.split, dtype=np.float64)
    counts = counter.fit_transform([*texts, "-"])[:-1]  # it refuses to find no word
    return counts, list(counter.get_feature_names_out())


def _frequencies(terms: Terms, texts: list[str]) -> dict[str, int]:
    """How many of the texts have each term."""
    if terms.kind != "runs":
        return Counter(chain.from_iterable(map(set, map(terms.analyzer(), texts))))
    word_counts, words = _word_counts(texts)
    counter = CountVectorizer(analyzer=terms.analyzer())
    counts = word_counts @ counter.fit_transform(words)
    frequencies = np.bincount(counts.indices, minlength=counts.shape[1])
    return dict(zip(counter.get_feature_names_out(), frequencies.tolist(), strict=True))


def _commonest(frequencies: dict[str, int]) -> list[str]:
    shared = sorted(term for term, count in frequencies.items() if count > 1)
    return sorted(shared, key=frequencies.__getitem__, reverse=True)[:MOST_TERMS]
