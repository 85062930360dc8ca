"""From columns to the feature matrix, in the same way for training rows and new rows."""

from itertools import groupby
from typing import TYPE_CHECKING, TypeAlias

import numpy as np

from lsmm.datasets.cells import BLANKS, MISSING_ANYWHERE, is_punctuated, key, number, single_spaced, spellings, truth
from lsmm.datasets.columns.kinds import doubt_about
from lsmm.datasets.columns.numerals import NumberReader
from lsmm.datasets.columns.words import count_words
from lsmm.datasets.dataset import Dataset
from lsmm.datasets.layout import ColumnLayout, Kind, Layout, feature_names
from lsmm.datasets.messages import counted, listed, notice
from lsmm.datasets.options import ReaderOptions
from lsmm.datasets.table import CellTable, Column
from lsmm.errors import InputError

if TYPE_CHECKING:
    from lsmm._support.arrays import Features, Sparse

# A run of features.
Block: TypeAlias = "Column | Sparse"
MAX_DENSE_CATEGORIES = 1000


class ColumnEncoder:
    """Encodes a table's columns by their entries. In training, it adds the words and units that it finds."""

    def __init__(self, table: CellTable, columns: list[Column], options: ReaderOptions, training: bool) -> None:
        self.table, self.columns, self.limits, self.training = table, columns, options.limits, training
        self.numbers = NumberReader(table, columns, options.decimal)
        self.missing: dict[str, int] = {}
        self.doubts: dict[str, str] = {}

    def encode(self, entries: list[ColumnLayout]) -> "Features":
        """Rows x features: CSR if any column is sparse, a text, or has very many categories."""
        encoders = {"text": self._text, "nominal": self._nominal}
        blocks = []
        for column, entry in zip(self.columns, entries, strict=True):
            encoder = encoders.get(entry["kind"], self._numeric)
            blocks += self._matrix(column) if "numbers" in entry else encoder(column, entry)
        if self.numbers.comma_columns:
            notice(
                f"{self.table.source}: the features include {listed(self.numbers.comma_columns)} "
                "read with a decimal comma. Confirm that with `decimal`."
            )
        if self.missing:
            notice(
                f"{self.table.source} has {counted(sum(self.missing.values()), 'missing value')} in "
                f"{listed(self.missing)}. Each stays NaN until it is imputed with the training rows' mean."
            )
        if all(isinstance(block, Column) and block.rows is None for block in blocks):
            return np.column_stack([np.empty((len(self.table), 0)), *(block.cells for block in blocks)])
        return _sparse_matrix(blocks, len(self.table))

    def _matrix(self, column: Column) -> list[Block]:
        stored = column.cells.tocoo()
        infinite = stored.row[np.isinf(stored.data)]
        if len(infinite):
            place = self.table.places[infinite[0]]
            raise InputError(f"{place}: a feature is infinite. Write a number, or leave it missing.")
        self._count_missing(column, np.isnan(stored.data))
        return [column.cells]

    def _numeric(self, column: Column, entry: ColumnLayout) -> list[Block]:
        advice = ", or name the column in `nominal`, `text` or `ignore`" if self.training else ""
        values, unit = self.numbers.read(column, entry["kind"] == "binary", advice)
        if self.training and unit:
            entry["unit"] = unit
        elif unit and unit != entry.get("unit", "%" if unit == "%" else None):
            trained = repr(entry["unit"]) if "unit" in entry else "no unit"
            raise InputError(
                f"{self.table.source}: {column.name!r} is in {unit!r}, but had {trained} in training. "
                "Write it as it was then."
            )
        if entry.get("blank_is_no") and not column.is_typed:
            values[[cell in BLANKS for cell in column.cells]] = 0
        self._count_missing(column, np.isnan(values))
        if self.training and len(values) == len(self.table) and (doubt := doubt_about(values)):
            self.doubts[column.name] = doubt
        return [Column(column.name, values, column.rows, column.size)]

    def _nominal(self, column: Column, entry: ColumnLayout) -> list[Block]:
        cells = column.text()
        exact = {value: index for index, value in enumerate(entry["values"])}
        form = single_spaced if entry.get("exact") else key
        loose = {form(value): index for value, index in exact.items()}
        found = {cell: exact.get(cell, loose.get(form(cell), -1)) for cell in dict.fromkeys(cells)}
        gaps = {cell for cell, code in found.items() if code < 0 and key(cell) in MISSING_ANYWHERE}
        unseen = [cell for cell, code in found.items() if code < 0 and cell not in gaps]
        if unseen:
            notice(
                f"{self.table.source}: {column.name!r} has values that training did not ({listed(unseen)}). "
                "They count as none of its categories."
            )
        codes = np.array([found[cell] for cell in cells])
        missing = np.array([cell in gaps and not entry.get("blank_is_no") for cell in cells])
        self._count_missing(column, missing)
        if len(exact) <= MAX_DENSE_CATEGORIES:
            self.limits.check_dense(
                f"{self.table.source}, with the categories of {column.name!r},", len(cells), len(exact)
            )
            return [Column(column.name, np.where(missing, np.nan, codes == code)) for code in exact.values()]
        from scipy import sparse

        self.limits.check(f"{self.table.source}, with the gaps of {column.name!r},", cells=missing.sum() * len(exact))
        rows = np.flatnonzero(codes >= 0)
        ones = sparse.csr_matrix((np.ones(len(rows)), (rows, codes[rows])), (len(cells), len(exact)))
        return [ones + sparse.kron(sparse.csr_matrix(missing[:, None]), np.full((1, len(exact)), np.nan), "csr")]

    def _text(self, column: Column, entry: ColumnLayout) -> list[Block]:
        counts, entry["values"] = count_words(column.text(), entry.get("values"))
        wordless = np.flatnonzero(np.diff(counts.indptr) == 0)
        if len(wordless):
            place, count = self.table.places[wordless[0]], counted(len(wordless), "row")
            what = "words" if self.training else "word that training had"
            notice(f"{place}: {column.name!r} has no {what} ({count} in all).")
        return [counts]

    def _count_missing(self, column: Column, missing: np.ndarray) -> None:
        if missing.any():
            self.missing[column.name] = int(missing.sum())


def as_dataset(X: "Features", columns: list[Column], layout: Layout, id_column: Column | None) -> Dataset:
    """The encoded columns as rows without labels. The layout gains the name of the identifier."""
    if id_column:
        layout["id"] = id_column.name
    pairs = zip(layout["columns"], columns, strict=True)
    return Dataset(
        X=X,
        Y=np.empty((X.shape[0], 0)),
        feature_names=feature_names(layout["columns"]),
        label_names=[],
        ids=np.array(id_column.text(), dtype=str) if id_column else None,
        texts={entry["name"]: np.array(c.text(), dtype=object) for entry, c in pairs if entry["kind"] == "text"},
        layout=layout,
    )


def _sparse_matrix(blocks: list[Block], size: int) -> "Sparse":
    from scipy import sparse

    parts = []
    # A run of columns becomes one matrix at once: a matrix for each of 50,000 would be slow.
    for are_columns, group in groupby(blocks, lambda block: isinstance(block, Column)):
        run = list(group)
        if are_columns:
            rows = np.concatenate([column.stored_rows for column in run])
            starts = np.cumsum([0, *(len(column.cells) for column in run)])
            cells = np.concatenate([column.cells for column in run])
            run = [sparse.csc_matrix((cells, rows, starts), shape=(size, len(run))).tocsr()]
        parts += run
    matrix = sparse.hstack(parts, format="csr")
    matrix.eliminate_zeros()
    matrix.sort_indices()
    return matrix


def layout_entry(source: str, column: Column, kind: Kind, is_guessed: bool) -> ColumnLayout:
    """A text's words and a number's unit are added when the column is encoded, which reads every cell anyway."""
    entry = ColumnLayout(name=column.name, kind=kind)
    has_one_mark = False
    if column.numbers:
        entry["numbers"] = [column.numbers.start, column.numbers.stop]
    elif kind == "nominal":
        entry["values"] = column.levels or _categories(source, column, is_guessed)
        if len(set(map(key, entry["values"]))) < len(entry["values"]):
            entry["exact"] = True
        has_one_mark = len(entry["values"]) == 1 and not column.levels and "" in column.text()
    elif kind == "binary" and not column.is_typed:
        has_one_mark = all(truth(cell) and not number(cell) for cell in set(column.cells) - BLANKS)
    if has_one_mark and not BLANKS.isdisjoint(column.text()):
        entry["blank_is_no"] = True
        notice(f"{source}: {column.name!r} holds one mark or nothing, so its empty cells were read as no.")
    return entry


def _categories(source: str, column: Column, is_guessed: bool) -> list[str]:
    known = [single_spaced(cell) for cell in column.text() if key(cell) not in MISSING_ANYWHERE]
    if not is_guessed:
        return sorted(set(known), key=lambda category: (key(category), category))
    categories = list(spellings(known).values())
    if merged := sorted(set(known) - set(categories)):
        notice(
            f"{source}: categories of {column.name!r} that differ from others only in case or form "
            f"were merged ({listed(merged)}). To keep them apart, name the column in `nominal`."
        )
    keys = set(map(key, categories))
    if punctuated := [category for category in categories if is_punctuated(category, keys)]:
        notice(
            f"{source}: categories of {column.name!r} that differ from others only in punctuation "
            f"were kept apart ({listed(punctuated)}). Correct them, or confirm that with `nominal`."
        )
    return categories
