"""How well each label's name, and its description, match a text: by spelling and, with an encoder, by meaning."""

import re
import unicodedata
from functools import cached_property
from typing import Annotated, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray
from scipy import sparse
from sklearn.base import BaseEstimator

from lsmm._support.arrays import Floats, Matrix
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
_CELLS_PER_BLOCK = 2**22


def has_label_list(data: Dataset) -> bool:
    """Whether the labels came from a list, as a label without a row shows, and not just from the rows' own tags."""
    return not (data.Y == 1).any(axis=0).all()


def mentioned(name_matches: Floats) -> NDArray[np.bool_]:
    """For each row, whether its text spells most of some label's name."""
    return (name_matches[:, :, 0] >= _MOSTLY_SPELLED**4).any(axis=1)


def _words(text: str) -> list[str]:
    return _WORD.findall(unicodedata.normalize("NFKC", text).casefold())


def _runs(word: str) -> set[str]:
    padded = f" {word} "
    return {padded[start : start + size] for size in _RUN_LENGTHS for start in range(len(padded) - size + 1)}


def _counts(rows: list[list[int]], width: int) -> sparse.csr_array:
    """A row holds each column as often as its list does."""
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
        self.runs_of_words = _counts([[self.runs[run] for run in _runs(word)] for word in words], len(self.runs))
        self.words_of = [_counts([[words[word] for word in set(p)] for p in each], len(words)) for each in phrases]
        self.runs_of = [(each @ self.runs_of_words).sign() for each in self.words_of]
        self.words_with_run, self.sizes = self.runs_of_words.T.tocsr(), np.diff(self.runs_of_words.indptr)

    def find(self, texts: list[str]) -> "_Found":
        places: dict[str, int] = {}
        rows = [[places.setdefault(word, len(places)) for word in _words(text)] for text in texts]
        runs = [_runs(word) for word in places]
        known = _counts([[self.runs[run] for run in each & self.runs.keys()] for each in runs], len(self.runs))
        shared = known @ self.words_with_run
        sizes = np.repeat([len(each) for each in runs], np.diff(shared.indptr)) + self.sizes[shared.indices]
        likeness = 2 * shared.data / sizes
        shared.data = np.where(likeness > _LEAST_LIKENESS, likeness**3, 0).astype(np.float32)
        whole, opening = _counts(rows, len(places)), _counts([row[:_OPENING_WORDS] for row in rows], len(places))
        return _Found(whole @ known, opening @ known, whole @ shared)


class _Found(NamedTuple):
    """How often each text has the lexicon's runs, and forms of its words."""

    runs: sparse.csr_array
    opening_runs: sparse.csr_array
    words: sparse.csr_array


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
        vars(self).clear()
        self.names_, self.descriptions_ = data.label_names, data.label_descriptions or [""] * len(data.label_names)
        has_words = np.diff(self._lexicon.words_of[0].indptr) > 0
        self.named_ = has_words & bool(data.texts) & (listed | (data.Y == 1).any(axis=0))
        self.run_weights_, self.means_ = np.ones(len(self._lexicon.runs)), np.empty((len(self.names_), 0))
        self.text_centre_ = self.meanings_ = None
        if not self.named_.any():
            return self
        found = self._lexicon.find(_texts(data))
        frequencies = np.bincount(found.runs.indices, minlength=len(self._lexicon.runs))
        self.run_weights_ = 0.1 + np.log((1 + len(data)) / (1 + frequencies))
        self.means_ = sum(self._spelling(found, rows).sum(axis=0, dtype=float) for rows in self._blocks(data)) / len(
            data
        )
        if data.embeddings is not None and data.label_embeddings is not None:
            self.text_centre_ = data.embeddings.mean(axis=0, dtype=np.float64)
            # A few names have no centre to speak of, so theirs leans on that of the texts.
            centre = np.vstack([data.label_embeddings[has_words], self.text_centre_]).mean(axis=0)
            self.meanings_ = unit_rows(data.label_embeddings - centre)
        return self

    def transform(self, data: Dataset) -> Floats | None:
        """Rows x labels x measures, which are NaN for a label that is not named. None if no label is."""
        if not self.named_.any():
            return None
        if not data.texts or (self.meanings_ is not None and data.embeddings is None):
            raise InputError("The labels' names are matched with text, but these rows have none. Pass their text.")
        found, matches = self._lexicon.find(_texts(data)), []
        for rows in self._blocks(data):
            spelling = self._spelling(found, rows)
            count = spelling[:, :, 2:3]
            measures = [spelling[:, :, :2] ** 4, spelling - self.means_, count - count.max(axis=1, keepdims=True)]
            if self.meanings_ is not None and data.embeddings is not None:
                cosines = (unit_rows(data.embeddings[rows] - self.text_centre_) @ self.meanings_.T)[:, :, None]
                measures += [cosines, cosines - cosines[:, self.named_].max(axis=1, keepdims=True)]
            matches.append(np.concatenate(measures, axis=2, dtype=np.float32))
            matches[-1][:, ~self.named_] = np.nan
        return np.concatenate(matches)

    def _spelling(self, found: _Found, rows: slice) -> Floats:
        """Rows x labels x: the shares of the runs, the mean and least count of the words, and a description's share."""
        runs, opening, words = found if rows.stop - rows.start >= found.runs.shape[0] else (x[rows] for x in found)
        has_run, counts = (runs.toarray() > 0).T, np.log1p(words.toarray()).T
        names, shares = self._lexicon.words_of[0], self._run_shares
        sizes = np.diff(names.indptr)
        least = np.zeros((len(sizes), counts.shape[1]), np.float32)
        least[sizes > 0] = np.minimum.reduceat(counts[names.indices], names.indptr[:-1][sizes > 0])
        measures = [
            shares[0] @ has_run,
            shares[0] @ (opening.toarray() > 0).T,
            names @ counts / np.maximum(sizes, 1)[:, None],
            least,
            *(each @ has_run for each in shares[1:]),
        ]
        return np.array(measures, np.float32).T

    def _blocks(self, data: Dataset) -> list[slice]:
        return blocks(len(data), max(1, _CELLS_PER_BLOCK // max(len(self._lexicon.runs), len(self.names_))))

    @cached_property
    def _lexicon(self) -> _Lexicon:
        return _Lexicon(self.names_, self.descriptions_)

    @cached_property
    def _run_shares(self) -> list[sparse.csr_array]:
        weighted = [each * self.run_weights_ for each in self._lexicon.runs_of]
        return [(each / np.maximum(each.sum(axis=1), 1e-9)[:, None]).astype(np.float32).tocsr() for each in weighted]

    def _check_stored(self, sizes: Sizes) -> None:
        require(sizes["runs"] == len(self._lexicon.runs), "run_weights_ does not fit the names")
        require(sizes["measures"] == (3 + len(self._lexicon.runs_of)) * self.named_.any(), "means_ has other measures")
        require((self.text_centre_ is None) == (self.meanings_ is None), "the names' meanings lack their centre")


def _texts(data: Dataset) -> list[str]:
    return ["\n".join(cells) for cells in zip(*data.texts.values(), strict=True)]
