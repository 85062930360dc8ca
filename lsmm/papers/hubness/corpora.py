"""The four document collections, from their archives, which are never unpacked, to tf-idf rows."""

import re
import tarfile
import zipfile
import zlib
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path, PurePosixPath
from typing import Self
from xml.etree.ElementTree import ParseError

import numpy as np
import snowballstemmer
from numpy.typing import NDArray
from scipy import io, sparse
from sklearn.feature_extraction.text import ENGLISH_STOP_WORDS, CountVectorizer, TfidfTransformer

from lsmm._support.files import PathLike
from lsmm._support.validation import check_choice
from lsmm.errors import InputError

_DAMAGE = (
    *(OSError, EOFError, ValueError, LookupError),
    *(tarfile.TarError, zipfile.BadZipFile, zlib.error, io.matlab.MatReadError, ParseError),
)


@dataclass(frozen=True)
class Preprocessing:
    name: str
    title: str
    stems: bool = False
    log_counts: bool = False
    keep_stop_words: bool = False
    all_words: bool = False  # not cut to the size of the slides' vocabulary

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
    Preprocessing("all_words", "Vocabulary not cut", all_words=True),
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


@dataclass(frozen=True, eq=False)
class Corpus:
    words: WordCounts
    classes: NDArray[np.generic]

    @classmethod
    def from_texts(cls, documents: Sequence[tuple[str, str]]) -> "Corpus":
        """From (class, text) pairs."""
        if not documents:
            raise ValueError("it holds no documents")
        return cls(WordCounts.of([text for _, text in documents]), np.array([name for name, _ in documents]))


def _in_class_folders(names: Sequence[str], top: str) -> Iterator[tuple[str, str]]:
    """(class, name) for the files at top/class/file, in order, without those that file managers leave."""
    for name in sorted(names):
        parts = PurePosixPath(name).parts
        hidden = any(part.startswith((".", "__MACOSX")) or part == "Thumbs.db" for part in parts)
        if len(parts) >= 3 and parts[-3].lower() == top and not hidden:
            yield parts[-2], name


def _subject_and_body(post: str) -> str:
    """The other headers are left out, as several name the group."""
    headers, _, body = post.replace("\r\n", "\n").partition("\n\n")
    subject = re.search(r"^Subject:(.*(?:\n[ \t].*)*)", headers, re.MULTILINE)
    return f"{subject[1] if subject else ''}\n{body}"


def _mini_newsgroups(paths: Sequence[Path]) -> Corpus:
    with tarfile.open(paths[0]) as archive:
        files = ((member.name, archive.extractfile(member)) for member in archive if not member.issym())
        posts = {name: file.read().decode("latin-1") for name, file in files if file}
    found = [(group, _subject_and_body(posts[name])) for group, name in _in_class_folders([*posts], "mini_newsgroups")]
    # The archive has no checksum to pin, so its shape stands in for one.
    if list((sizes := Counter(group for group, _ in found)).values()) != [100] * 20:
        raise ValueError(f"it holds {len(found)} posts in {len(sizes)} groups, not 100 in each of 20")
    return Corpus.from_texts(found)


def _reuters_transcribed(paths: Sequence[Path]) -> Corpus:
    with zipfile.ZipFile(paths[0]) as archive:
        names = [member.filename for member in archive.infolist() if not member.is_dir()]
        found = list(_in_class_folders(names, "transcriptions"))
        if not found:
            raise ValueError("it has no files at transcriptions/CLASS/FILE")
        return Corpus.from_texts([(topic, archive.read(name).decode("latin-1")) for topic, name in found])


def _class_tab_text(paths: Sequence[Path]) -> Corpus:
    documents = []
    for path in paths:
        for number, line in enumerate(path.read_text(encoding="latin-1").split("\n"), 1):
            name, tab, text = line.partition("\t")
            if tab:
                documents.append((name, text))
            elif line.strip():
                raise ValueError(f"line {number} of {path.name} has no tab after its class")
    return Corpus.from_texts(documents)


def _count_matrix(paths: Sequence[Path]) -> Corpus:
    contents = io.loadmat(paths[0])
    if not {"fea", "gnd"} <= set(contents) or contents["fea"].shape[0] != contents["gnd"].size:
        raise ValueError("it needs the counts in 'fea' and a class for each of their rows in 'gnd'")
    return Corpus(WordCounts(sparse.csr_matrix(contents["fea"])), contents["gnd"].ravel())


@dataclass(frozen=True)
class CorpusSource:
    title: str
    read: Callable[[Sequence[Path]], Corpus]
    max_terms: int | None = None  # the size of the slides' vocabulary, where they give it

    @property
    def is_tabulated(self) -> bool:
        """Whether the slides print figures for the corpus."""
        return self.max_terms is not None


SOURCES = {
    "mini_newsgroups": CorpusSource("Mini Newsgroups", _mini_newsgroups, 8811),
    "r52": CorpusSource("Reuters-52", _class_tab_text),
    "tdt2": CorpusSource("TDT2-30", _count_matrix),
    "reuters_transcribed": CorpusSource("Reuters Transcribed", _reuters_transcribed, 2730),
}


def read_corpus(name: str, paths: Sequence[PathLike]) -> Corpus:
    check_choice("corpus", name, tuple(SOURCES))
    with reading(SOURCES[name].title, paths):
        return SOURCES[name].read([Path(path) for path in paths])


@contextmanager
def reading(title: str, paths: Sequence[PathLike]) -> Iterator[None]:
    """Turn what a damaged download raises into a message that names it."""
    try:
        yield
    except _DAMAGE as error:
        raise InputError(
            f"{', '.join(map(str, paths))} cannot be read as {title}: {error}. "
            "Delete the download and fetch it again, or put a good copy in its place."
        ) from error
