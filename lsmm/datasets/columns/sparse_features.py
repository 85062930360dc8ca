"""Joining runs of features into one sparse matrix, with no second copy of it in memory."""

from array import array
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import groupby
from typing import TYPE_CHECKING, Any, TypeAlias

import numpy as np

from lsmm.datasets.cells import words
from lsmm.datasets.table import Column

if TYPE_CHECKING:
    from lsmm._support.arrays import Sparse

ROWS_AT_ONCE = 2000


def count_known(places: Mapping[str, int], texts: Iterable[Iterable[str]]) -> "Sparse":
    """Texts x vocabulary, from each text's terms. For one text, a CountVectorizer's checks cost more than this."""
    from scipy import sparse

    columns = array("i")
    counts = array("d")
    starts = array("i", [0])
    for terms in texts:
        found: Counter[Any] = Counter(map(places.get, terms))
        found.pop(None, None)
        columns.extend(found)
        counts.extend(found.values())
        starts.append(len(columns))
    matrix = sparse.csr_matrix(tuple(map(np.asarray, (counts, columns, starts))), (len(starts) - 1, len(places)))
    matrix.sort_indices()
    return matrix


@dataclass
class WordCounts:
    """The counts of known words in texts, made only as their rows are asked for."""

    places: Mapping[str, int]
    texts: list[str]
    wordless: list[int] = field(default_factory=list)  # among the rows so far

    def __getitem__(self, rows: slice) -> "Sparse":
        counts = count_known(self.places, map(words, self.texts[rows]))
        self.wordless += (np.flatnonzero(np.diff(counts.indptr) == 0) + rows.start).tolist()
        return counts


# A run of features.
Block: TypeAlias = "Column | WordCounts | Sparse"


def sparse_matrix(blocks: Sequence[Block], size: int) -> "Sparse":
    """The blocks side by side, as CSR with `size` rows."""
    parts = []
    # A run of columns becomes one matrix at once: a matrix for each of 50,000 would be slow.
    for are_columns, group in groupby(blocks, lambda block: isinstance(block, Column)):
        run: list = list(group)
        parts += [_of_columns(run, size)] if are_columns else run
    if not any(isinstance(part, WordCounts) for part in parts):
        return _side_by_side(parts)
    pieces = (slice(start, start + ROWS_AT_ONCE) for start in range(0, max(size, 1), ROWS_AT_ONCE))
    if len(parts) == 1:
        counts = (parts[0][rows] for rows in pieces)
    else:
        counts = (_side_by_side([part[rows] for part in parts]) for rows in pieces)
    return next(counts) if size <= ROWS_AT_ONCE else _stacked(counts)


def _of_columns(columns: list[Column], size: int) -> "Sparse":
    from scipy import sparse

    rows = np.concatenate([column.stored_rows for column in columns])
    starts = np.cumsum([0, *(len(column.cells) for column in columns)])
    cells = np.concatenate([column.cells for column in columns])
    return sparse.csc_matrix((cells, rows, starts), shape=(size, len(columns))).tocsr()


def _side_by_side(parts: list["Sparse"]) -> "Sparse":
    from scipy import sparse

    matrix = sparse.hstack(parts, format="csr")
    matrix.eliminate_zeros()
    matrix.sort_indices()
    return matrix


def _stacked(pieces: Iterable["Sparse"]) -> "Sparse":
    """As SciPy's vstack, which would hold all the pieces beside their sum."""
    from scipy import sparse

    values = array("d")
    columns = array("i")
    lengths = [np.zeros(1, np.int64)]
    for piece in pieces:
        values.frombytes(piece.data.astype(np.float64).tobytes())
        columns.frombytes(piece.indices.astype(np.intc).tobytes())
        lengths.append(np.diff(piece.indptr))
    starts = np.cumsum(np.concatenate(lengths))
    stored = np.frombuffer(values), np.frombuffer(columns, np.intc), starts
    return sparse.csr_matrix(stored, shape=(len(starts) - 1, piece.shape[1]))
