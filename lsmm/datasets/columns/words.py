"""Counting the words of a text column. Their weights are learned later, from training rows alone."""

import re
import unicodedata
from collections import Counter
from collections.abc import Sequence
from typing import TYPE_CHECKING

import numpy as np

if TYPE_CHECKING:
    from lsmm._support.arrays import Sparse

# Thai, kana and Chinese characters, which are written without spaces.
_UNSPACED = "\u0e01-\u0e4e\u3041-\u30fa\u30fc\u3400-\u9fff"
UNSPACED = re.compile(f"[{_UNSPACED}]")
_UNSPACED_RUN = re.compile(f"([{_UNSPACED}]+)")
# \w leaves out combining marks, which would cut Hebrew, Arabic and Indic words to pieces.
_WORD = re.compile(r"[\w\u0300-\u036f\u05b0-\u05bd\u064b-\u065f\u0900-\u0963\u0966-\u0dff]{2,}")


def words(text: str) -> list[str]:
    """Runs of two or more letters or digits, without case; pairs of characters where a script has no spaces.

    Saved models rely on this rule: a change to it needs a new layout version.
    """
    if text.isascii():
        return _WORD.findall(text.lower())
    found: list[str] = []
    for index, piece in enumerate(_UNSPACED_RUN.split(unicodedata.normalize("NFKC", text).casefold())):
        found += [piece[i : i + 2] for i in range(max(1, len(piece) - 1))] if index % 2 else _WORD.findall(piece)
    return found


def count_words(cells: Sequence[str], vocabulary: list[str] | None) -> tuple["Sparse", list[str]]:
    """A CSR matrix of counts, and its vocabulary: the one given, or else every word in sorted order."""
    from scipy import sparse

    position = {word: index for index, word in enumerate(vocabulary or [])}
    indices: list[int] = []
    counts: list[int] = []
    starts = [0]
    for cell in cells:
        row = Counter(word for word in words(cell) if vocabulary is None or word in position)
        indices += [position.setdefault(word, len(position)) for word in row]
        counts += row.values()
        starts.append(len(indices))
    matrix = sparse.csr_matrix((counts, indices, starts), shape=(len(cells), len(position)), dtype=np.float64)
    if vocabulary is None:
        vocabulary = sorted(position)
        matrix = matrix[:, [position[word] for word in vocabulary]]
    return matrix.sorted_indices(), vocabulary
