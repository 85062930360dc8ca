"""From columns to the feature matrix, in the same way for training rows and new rows."""

from collections.abc import Iterable
from typing import TYPE_CHECKING

import numpy as np

from lsmm._support import LARGEST_FEATURE
from lsmm.datasets.cells import (
    BLANKS,
    MISSING_ANYWHERE,
    Exact,
    is_punctuated,
    key,
    number,
    single_spaced,
    spellings,
    truth,
    words,
)
from lsmm.datasets.columns.kinds import doubt_about
from lsmm.datasets.columns.numerals import NumberReader, too_large_error
from lsmm.datasets.columns.sparse_features import Block, WordCounts, sparse_matrix
from lsmm.datasets.dataset import Dataset
from lsmm.datasets.layout import ColumnLayout, Kind, Layout
from lsmm.datasets.messages import counted, listed, notice
from lsmm.datasets.options import ReaderOptions
from lsmm.datasets.table import CellTable, Column
from lsmm.errors import InputError

if TYPE_CHECKING:
    from sklearn.feature_extraction.text import CountVectorizer

    from lsmm._support.arrays import Features

MAX_DENSE_CATEGORIES = 1000


def word_counter() -> "CountVectorizer":
    """It finds a vocabulary. The words' weights are learned later, from training rows alone."""
    from sklearn.feature_extraction.text import CountVectorizer

    return CountVectorizer(analyzer=words, dtype=np.float64)


class ColumnEncoder:
    """Encodes a table's columns by their entries. In training, it adds the words and units that it finds.

    For new rows it takes the `trained` layout, and its text columns' `vocabularies`, with each word's place.
    """

    def __init__(
        self,
        table: CellTable,
        columns: list[Column],
        options: ReaderOptions,
        trained: Layout | None = None,
        vocabularies: dict[str, dict[str, int]] | None = None,
    ) -> None:
        self.table, self.columns, self.limits, self.training = table, columns, options.limits, trained is None
        self.numbers = NumberReader(table, columns, options.decimal, trained.get("decimal") if trained else None)
        self.vocabularies = vocabularies or {}
        self.counts: dict[str, WordCounts] = {}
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
        dense = [block.cells for block in blocks if isinstance(block, Column) and block.rows is None]
        if len(dense) == len(blocks):
            return np.column_stack([np.empty((len(self.table), 0)), *dense])
        X = sparse_matrix(blocks, len(self.table))
        for name, counts in self.counts.items():
            self._report_wordless(name, counts.wordless)
        return X

    def _matrix(self, column: Column) -> list[Block]:
        stored = column.cells.tocoo()
        if len(too_large := np.flatnonzero(np.abs(stored.data) > LARGEST_FEATURE)):
            at = too_large[0]
            name = f"x{(column.numbers or range(0)).start + stored.col[at]}"
            raise too_large_error(self.table.places[stored.row[at]], name, stored.data[at])
        self._count_missing(column, np.isnan(stored.data))
        return [column.cells]

    def _numeric(self, column: Column, entry: ColumnLayout) -> list[Block]:
        advice = ", or name the column in `nominal`, `text` or `ignore`" if self.training else ""
        is_binary, trained = entry["kind"] == "binary", entry.get("unit", "")
        values, unit = self.numbers.read(column, is_binary, advice, with_formats=self.training or "unit" in entry)
        if self.training:
            if unit or not is_binary:
                entry["unit"] = unit
        elif unit != trained and (unit or (trained == "%" and np.nan_to_num(values).any())):
            # A bare number keeps its value in any other unit, but 15 could be 15% or 1500%.
            raise InputError(
                f"{self.table.source}: {column.name!r} {f'is in {unit!r}' if unit else 'has no unit'}, but had "
                f"{repr(trained) if trained else 'no unit'} in training. Write it as it was then."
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
        if strangers := [cell for cell, code in found.items() if code < 0]:
            found |= _equal_numbers(strangers, entry["values"])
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
        from scipy import sparse

        cells = column.text()
        if self.training and any(map(words, cells)):
            counter = word_counter()
            counts = counter.fit_transform(cells)
            entry["values"] = counter.get_feature_names_out().tolist()
        elif entry.setdefault("values", []):
            self.counts[column.name] = WordCounts(self.vocabularies[entry["name"]], cells)
            return [self.counts[column.name]]
        else:
            counts = sparse.csr_matrix((len(cells), 0))
        self._report_wordless(column.name, np.flatnonzero(np.diff(counts.indptr) == 0).tolist())
        return [counts]

    def _report_wordless(self, name: str, rows: list[int]) -> None:
        if rows:
            what = "words" if self.training else "word that training had"
            notice(f"{self.table.places[rows[0]]}: {name!r} has no {what} ({counted(len(rows), 'row')} in all).")

    def _count_missing(self, column: Column, missing: np.ndarray) -> None:
        if missing.any():
            self.missing[column.name] = int(missing.sum())


def _equal_numbers(cells: list[str], categories: list[str]) -> dict[str, int]:
    """The categories that are those cells' numbers in another type: 0.1 as float32 is 0.10000000149011612."""

    def narrowed(text: str) -> float | None:
        reading = number(text)
        return reading and (float(np.float32(reading.value)) if reading.value % 1 > 0 else reading.value)

    codes = {value: code for code, category in enumerate(categories) if (value := narrowed(category)) is not None}
    found = {cell: codes[value] for cell in cells if (value := narrowed(cell)) in codes}
    # Short texts such as 4.1 and 4.10 were typed so, and stay apart.
    return {cell: n for cell, n in found.items() if isinstance(cell, Exact) or len(cell + categories[n]) > 12}


def as_dataset(
    table: CellTable, X: "Features", columns: list[Column], layout: Layout, names: list[str], id_column: Column | None
) -> Dataset:
    """The encoded columns, whose features have those names, as rows without labels."""
    layout = layout.copy()
    layout.pop("id", None)
    if id_column:
        layout["id"] = id_column.name
    pairs = zip(layout["columns"], columns, strict=True)
    return Dataset(
        X=X,
        Y=np.empty((X.shape[0], 0)),
        feature_names=names,
        label_names=[],
        ids=text_array(id_column.written()) if id_column else None,
        texts={entry["name"]: text_array(c.text()) for entry, c in pairs if entry["kind"] == "text"},
        row_numbers=table.row_numbers,
        layout=layout,
    )


def text_array(cells: Iterable[str]) -> np.ndarray:
    """Of objects, since NumPy's own strings are all as wide as the longest."""
    return np.array(list(map(str, cells)), dtype=object)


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
