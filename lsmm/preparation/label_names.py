"""How well each label's name, and its description, match a text: by spelling and, with an encoder, by meaning."""

import re
import unicodedata
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Annotated, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray
from scipy import sparse
from sklearn.base import BaseEstimator

from lsmm._support.arrays import Floats, Indices, Matrix
from lsmm._support.stored import Sizes, Stored, require
from lsmm._support.threads import blocks
from lsmm.datasets.dataset import Dataset
from lsmm.errors import InputError
from lsmm.preparation.encoders import readable
from lsmm.preparation.moments import unit_rows

# Saved models rely on these. Chinese and Japanese have no spaces, so each of their characters is a word.
_IDEOGRAPHS = "\u3040-\u30ff\u3400-\u9fff"
_WORD = re.compile(rf"[{_IDEOGRAPHS}]|[^\s!-/:-@\[-`{{-~\u2000-\u206f\u3000-\u303f{_IDEOGRAPHS}]+[+#]*")
_RUN_LENGTHS = (3, 4, 5)
_OPENING_WORDS = 12  # a title, or how a text begins, says most about its topic
_LEAST_LIKENESS = 0.4  # of two words, for one to count as a form of the other
_MOSTLY_SPELLED = 0.5
_LONGEST_WORD = 1000  # a pasted blob has millions of runs
_CELLS_PER_BLOCK = 2**20
_MOST_TEXTS_PER_BLOCK = 256
_MOST_WORDS_KEPT = 100_000
_ROWS_FOR_FIT = 5000


def has_label_list(data: Dataset) -> bool:
    """Whether the labels came from a list, as a label without a row shows, and not just from the rows' own tags."""
    return not (data.Y == 1).any(axis=0).all()


def mentioned(name_matches: Floats) -> NDArray[np.bool_]:
    """For each row, whether its text spells most of some label's name."""
    return np.count_nonzero(name_matches[:, :, 0] >= _MOSTLY_SPELLED**4, axis=1) > 0


def _words(text: str) -> list[str]:
    return _WORD.findall(unicodedata.normalize("NFKC", text).casefold())


def _runs(word: str) -> set[str]:
    padded = f" {word} "
    return {padded[start : start + size] for size in _RUN_LENGTHS for start in range(len(padded) - size + 1)}


def _members(rows: list[list[int]], width: int) -> sparse.csr_array:
    columns, starts = np.array([each for row in rows for each in row], np.int32), np.cumsum([0, *map(len, rows)])
    return sparse.csr_array((np.ones(len(columns), np.float32), columns, starts), shape=(len(rows), width))


def _phrases(names: list[str], descriptions: list[str]) -> tuple[list[list[str]], list[list[str]]]:
    """The words of each name and description. Names that differ only in their numbers, as "class 7", have none."""
    worded = [_words(readable(name)) for name in names]
    stems = ["".join(filter(str.isalpha, "".join(words))) for words in worded]
    if len(set(stems)) == 1 < len(stems):
        stems = [""] * len(stems)
    named = [words if stem else [] for words, stem in zip(worded, stems, strict=True)]
    return named, [_words(description) for description in descriptions]


@dataclass(frozen=True, eq=False)
class MatchedTexts:
    """All that the names are matched with."""

    texts: Annotated[list[str], Stored("rows")]
    embeddings: Annotated[Floats | None, Stored("rows dimensions")]


class _Links(NamedTuple):
    """What one word of a text has of the lexicon: its runs, and the words that it is a form of."""

    runs: Indices
    words: Indices
    likenesses: Matrix


class _Found(NamedTuple):
    """The lexicon's runs x texts, twice, and how often the texts have forms of its words, words x texts."""

    runs: Floats
    opening_runs: Floats
    words: Floats


class _Lexicon:
    """The words of the names and descriptions, and their runs of characters."""

    def __init__(self, names: list[str], descriptions: list[str]) -> None:
        named, described = _phrases(names, descriptions)
        # A description stands in for a name that says nothing, and the other way round.
        phrases = [[name or about for name, about in zip(named, described, strict=True)]]
        if any(described):
            phrases.append([about or name for name, about in zip(named, described, strict=True)])
        words = {word: place for place, word in enumerate(sorted({w for each in phrases for p in each for w in p}))}
        self.runs = {run: place for place, run in enumerate(sorted(set().union(*map(_runs, words))))}
        self._runs_of_words = [[self.runs[run] for run in _runs(word)] for word in words]
        self.words_of = [
            _members([[words[word] for word in dict.fromkeys(p)] for p in each], len(words)) for each in phrases
        ]
        self.runs_of = [(each @ _members(self._runs_of_words, len(self.runs))).sign() for each in self.words_of]
        by_run = _members(self._runs_of_words, len(self.runs)).tocsc()
        self._words_with_run = np.split(by_run.indices, by_run.indptr[1:-1])
        self._n_runs_of_words = np.array(list(map(len, self._runs_of_words)), int)
        self._seen: dict[str, _Links] = {}

    def find(self, texts: list[str]) -> _Found:
        runs, opening = np.zeros((2, len(self.runs), len(texts)), np.float32)
        forms = np.zeros((len(self._runs_of_words), len(texts)), np.float32)
        by_text = list(map(_words, texts))
        links = [self._seen.get(word) or self._link(word) for words in by_text for word in words]
        if links:
            all_runs, all_forms, likenesses = zip(*links, strict=True)
            owners = np.repeat(np.arange(len(texts)), list(map(len, by_text)))
            is_opening = np.arange(len(owners)) - np.searchsorted(owners, owners) < _OPENING_WORDS
            n_runs = list(map(len, all_runs))
            cells = np.concatenate(all_runs) * len(texts) + np.repeat(owners, n_runs)
            runs.put(cells, 1)
            opening.put(cells[np.repeat(is_opening, n_runs)], 1)
            cells = np.concatenate(all_forms) * len(texts) + np.repeat(owners, list(map(len, all_forms)))
            forms[:] = np.bincount(cells, np.concatenate(likenesses), forms.size).reshape(forms.shape)
        return _Found(runs, opening, forms)

    def _link(self, word: str) -> _Links:
        own = _runs(word[:_LONGEST_WORD])
        runs = [self.runs[run] for run in own if run in self.runs]
        others = np.concatenate([np.empty(0, int), *(self._words_with_run[run] for run in runs)])
        likenesses = 2 * np.bincount(others, minlength=len(self._n_runs_of_words)) / (len(own) + self._n_runs_of_words)
        forms = np.flatnonzero(likenesses > _LEAST_LIKENESS)
        if len(self._seen) > _MOST_WORDS_KEPT:
            self._seen.clear()
        self._seen[word] = links = _Links(np.array(runs, int), forms, likenesses[forms] ** 3)
        return links


class NameMatcher(BaseEstimator):
    """Measure how well each label's name and description match each text, for AutoLSMM's `name_matches`.

    By spelling, it measures how much of the name's runs of 3 to 5 characters a text has, and how much its first words
    have, with rare runs counting most. It also counts the forms of the name's words. By meaning, if the data has
    embeddings, it takes the cosine of text and name, each centred on its own kind so that no name is a hub.

    Attributes
    ----------
    named_ : bool array
        The labels that have evidence. A mere number is no name.
    """

    named_: Annotated[NDArray[np.bool_], Stored("labels")]
    names_: Annotated[list[str], Stored("labels")]
    descriptions_: Annotated[list[str], Stored("labels")]
    run_weights_: Annotated[Matrix, Stored("runs?", 0)]
    means_: Annotated[Matrix, Stored("labels measures?")]
    text_centre_: Annotated[Matrix | None, Stored("dimensions")]
    meanings_: Annotated[Matrix | None, Stored("labels dimensions")]

    def fit(self, data: Dataset, listed: bool = True) -> Self:
        """Learn from the training texts. Unless `listed`, a label is known only if one of these rows has it."""
        self.__dict__.clear()
        self.names_ = data.shown_labels
        self.descriptions_ = data.label_descriptions or [""] * len(data.label_names)
        has_words = np.diff(self._lexicon.words_of[0].indptr) > 0
        self.named_ = has_words & bool(data.texts) & (listed | (data.Y == 1).any(axis=0))
        self.run_weights_, self.means_ = np.ones(len(self._lexicon.runs)), np.empty((len(self.names_), 0))
        self.text_centre_ = self.meanings_ = None
        if not self.named_.any():
            return self
        texts = data.joined_texts()[:: -(-len(data) // _ROWS_FOR_FIT)]
        frequencies = np.sum([found.runs.sum(axis=1) for _, found in self._found(texts)], axis=0, dtype=float)
        self.run_weights_ = 0.1 + np.log((1 + len(texts)) / (1 + frequencies))
        sums = [self._spelling(found).sum(axis=0, dtype=float) for _, found in self._found(texts)]
        self.means_ = np.sum(sums, axis=0) / len(texts)
        if data.embeddings is not None and data.label_embeddings is not None:
            self.text_centre_ = data.embeddings.mean(axis=0, dtype=np.float64)
            # A few names have no centre to speak of, so theirs leans on that of the texts.
            centre = np.vstack([data.label_embeddings[has_words], self.text_centre_]).mean(axis=0)
            self.meanings_ = np.asarray(unit_rows(data.label_embeddings - centre))
        return self

    @property
    def n_measures(self) -> int:
        return self.means_.shape[1] + (3 if self.meanings_ is None else 5) if self.named_.any() else 0

    def transform(self, data: Dataset) -> Floats | None:
        """Rows x labels x measures, which are NaN for a label that is not named. None if no label is."""
        if not self.named_.any():
            return None
        if not data.texts or (self.meanings_ is not None and data.embeddings is None):
            raise InputError("The labels' names are matched with text, but these rows have none. Pass their text.")
        return self.matches(MatchedTexts(data.joined_texts(), data.embeddings))

    def gist(self, data: Dataset) -> MatchedTexts:
        """As little of these texts as gives the same matches: each one's opening words, then the rest, both sorted."""
        by_text = map(_words, data.joined_texts())
        texts = [" ".join(sorted(words[:_OPENING_WORDS]) + sorted(words[_OPENING_WORDS:])) for words in by_text]
        return MatchedTexts(texts, None if self.meanings_ is None else data.embeddings)

    def matches(self, rows: MatchedTexts) -> Floats:
        """What `transform` returns for these rows. Each measure's matches lie together in memory."""
        matches = np.empty((self.n_measures, len(rows.texts), len(self.names_)), np.float32)
        for block, found in self._found(rows.texts):
            spelling = np.moveaxis(self._spelling(found), 2, 0).copy()
            count = spelling[2]
            measures = [
                *np.square(np.square(spelling[:2])),
                *(spelling - self.means_.T[:, None]),
                count - count.max(axis=1, keepdims=True),
            ]
            if self.meanings_ is not None and self.text_centre_ is not None and rows.embeddings is not None:
                cosines = unit_rows(rows.embeddings[block] - self.text_centre_) @ self.meanings_.T
                measures += [cosines, cosines - cosines[:, self.named_].max(axis=1, keepdims=True)]
            for measure, values in zip(matches, measures, strict=True):
                measure[block] = values
        matches[:, :, ~self.named_] = np.nan
        return np.moveaxis(matches, 0, 2)

    def _spelling(self, found: _Found) -> Floats:
        """Rows x labels x: the shares of the runs, the mean and least count of the words, and a description's share."""
        names = self._lexicon.words_of[0]
        shares = self._run_shares
        counts = np.log1p(found.words)
        sizes = np.diff(names.indptr)
        least = np.zeros((len(sizes), counts.shape[1]), np.float32)
        least[sizes > 0] = np.minimum.reduceat(counts[names.indices], names.indptr[:-1][sizes > 0])
        measures = [
            shares[0] @ found.runs,
            shares[0] @ found.opening_runs,
            names @ counts / np.maximum(sizes, 1)[:, None],
            least,
            *(each @ found.runs for each in shares[1:]),
        ]
        return np.array(measures, np.float32).T

    def _found(self, texts: list[str]) -> Iterator[tuple[slice, _Found]]:
        width = max(len(self._lexicon.runs), len(self.names_))
        for rows in blocks(len(texts), min(_MOST_TEXTS_PER_BLOCK, max(16, _CELLS_PER_BLOCK // width))):
            yield rows, self._lexicon.find(texts[rows])

    @cached_property
    def _lexicon(self) -> _Lexicon:
        return _Lexicon(self.names_, self.descriptions_)

    @cached_property
    def _run_shares(self) -> list[sparse.csr_array]:
        weighted = [each * self.run_weights_ for each in self._lexicon.runs_of]
        return [
            (each / np.maximum(each.sum(axis=1), 1e-9)[:, None]).astype(np.float32).tocsr().sorted_indices()
            for each in weighted
        ]

    def _check_stored(self, sizes: Sizes) -> None:
        require(sizes["runs"] == len(self._lexicon.runs), "run_weights_ does not fit the names")
        require(sizes["measures"] == (3 + len(self._lexicon.runs_of)) * self.named_.any(), "means_ has other measures")
        require((self.text_centre_ is None) == (self.meanings_ is None), "the names' meanings lack their centre")
