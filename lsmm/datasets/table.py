"""Named columns of raw cells: what every format is read into, before any column has a role."""

import difflib
import re
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np

from lsmm.datasets.cells import Exact, Formatted, name_key
from lsmm.datasets.layout import Unnamed
from lsmm.datasets.messages import listed
from lsmm.datasets.options import ReaderOptions
from lsmm.errors import InputError

if TYPE_CHECKING:
    from lsmm._support.arrays import Sparse


@dataclass(frozen=True)
class Request:
    """What a format's reader is asked for. Columns are given by the keys of their names."""

    options: ReaderOptions
    wanted: set[str]  # every column that is named. The row that names them is the header.
    worded: set[str]  # those to be read as words, and so neither as numbers nor as vectors
    with_labels: bool
    texts: frozenset[str] = frozenset()  # the columns of free text
    only_labels: bool = False  # the file is a `label_file`
    encoding: str | None = None  # the one to expect, if the file is not Unicode
    takes_lines: bool = False  # a line of a file without a header is one text
    is_side_file: bool = False  # `header_row`, `skip_rows` and `sheet` describe another file

    def way_out(self, by_option: str) -> str:
        """Advice that names one of those three options, unless following it would change how another file is read."""
        return "edit it to hold one table, with one header row at the top" if self.is_side_file else by_option

    def refuse_skipping(self, source: str) -> None:
        """For a source that has neither lines nor a sheet's rows."""
        if self.options.skip_rows:
            raise InputError(
                f"`skip_rows` counts the lines of a text file or the rows of a sheet, and does not apply to {source}. "
                "Remove those rows from it instead."
            )


@dataclass(eq=False)
class Column:
    """Cells as text (a list) or as numbers (an array, NaN where missing).

    A sparse column of numbers stores only the cells in `rows`; the others of its `size` are 0.
    With `numbers`, the cells are a whole CSR matrix, which stands for the columns x1, x2 and so on.
    """

    name: str
    cells: Any
    rows: np.ndarray | None = None
    size: int = 0
    levels: list[str] | None = None  # the categories, where the file declares them
    unnamed: bool = False
    known_kind: str | None = None  # what `guess_kind` is to answer, where the file shows it
    parent: str | None = None  # the column of vectors or objects that this is a part of, or the heading over it
    numbers: range | None = None
    class_names: list[str] | None = None  # what the file says that its numbered tags are called

    @classmethod
    def zeros(cls, name: str, size: int) -> "Column":
        return cls(name, np.empty(0), np.empty(0, np.int64), size)

    @property
    def is_typed(self) -> bool:
        return not isinstance(self.cells, list)

    @property
    def stored_rows(self) -> np.ndarray:
        """The row of each of the cells."""
        return np.arange(len(self.cells)) if self.rows is None else self.rows

    def dense(self) -> np.ndarray:
        if self.rows is None:
            return self.cells
        values = np.zeros(self.size)
        values[self.rows] = self.cells
        return values

    def text(self) -> list[str]:
        if not self.is_typed:
            return self.cells
        values = self.dense()
        if values.dtype.kind == "f" and values.itemsize < 8:  # or 0.1 would become 0.10000000149011612
            values = values.astype(str).astype(np.float64)
        return [Exact.of(value) for value in values.tolist()]

    def written(self) -> list[str]:
        """The cells as their sheet shows them, which is what counts for tags and identifiers."""
        return [cell.shown if isinstance(cell, Formatted) else cell for cell in self.text()]

    def take(self, rows: Sequence[int]) -> "Column":
        cells = self.dense()[rows] if self.is_typed else [self.cells[row] for row in rows]
        return replace(self, cells=cells, rows=None, size=0)

    def renumbered(self, numbers: range) -> "Column":
        """The matrix with the columns of those numbers. Any that it lacks are 0."""
        from scipy import sparse

        stored = self.cells.tocoo()
        positions = stored.col.astype(np.int64) + (self.numbers or numbers).start - numbers.start
        kept = (positions >= 0) & (positions < len(numbers))
        entries = stored.data[kept], (stored.row[kept], positions[kept])
        return replace(self, cells=sparse.csr_matrix(entries, (stored.shape[0], len(numbers))), numbers=numbers)


@dataclass(eq=False)
class CellTable:
    source: str
    columns: list[Column]
    places: list[str]  # for each row, the file and line that messages name
    declared_labels: list[str] = field(default_factory=list)
    labels_settled: bool = False  # the labels option named a matrix, and has no more to say
    roles: dict[str, str] = field(default_factory=dict)  # the columns that the file itself gives to options
    positional: Unnamed | None = None  # the format, if it does not name its columns
    header_advice: str = ""  # what to try if a column is not found
    semicolons: bool = False  # a hint that the file comes from a land of decimal commas
    encoding: str | None = None  # if it is not Unicode
    row_numbers: np.ndarray = field(default_factory=lambda: np.empty(0))  # below the header, counting empty rows
    files: np.ndarray = field(default_factory=lambda: np.empty(0))  # the number of each row's file

    def __post_init__(self) -> None:
        if not len(self.row_numbers):
            self.row_numbers = np.arange(1, len(self) + 1)
        if not len(self.files):
            self.files = np.zeros(len(self), np.int64)

    def __len__(self) -> int:
        return len(self.places)

    @property
    def names(self) -> list[str]:
        return [column.name for column in self.columns]

    @property
    def numbers(self) -> range | None:
        """The numbers of the features, if the first column is a matrix of them all."""
        return self.columns[0].numbers if self.columns else None

    def take(self, rows: list[int]) -> "CellTable":
        return replace(
            self,
            columns=[column.take(rows) for column in self.columns],
            places=[self.places[row] for row in rows],
            row_numbers=self.row_numbers[rows],
            files=self.files[rows],
        )

    def spread(self, only_used: bool = False) -> "CellTable":
        """The table with a column for each of the matrix's."""
        if self.numbers is None:
            return self
        matrix = self.columns[0].cells
        used = np.unique(matrix.indices) if only_used else np.arange(len(self.numbers))
        columns = matrix_columns(matrix[:, used], [f"x{number}" for number in used + self.numbers.start])
        return replace(self, columns=columns + self.columns[1:])

    def get(self, name: str) -> Column | None:
        """The column of that name; failing that, the one that differs only in case, spaces, _ or -."""
        alike = self._by_key.get(name_key(name), [])
        found = [column for column in alike if column.name == name] or alike
        if len(found) > 1:
            raise InputError(f"{self.source}: {len(found)} columns are named {name!r}. Rename or remove one.")
        return found[0] if found else None

    def find(self, name: str, option: str) -> Column:
        column = self.get(name)
        if column is None:
            close = difflib.get_close_matches(name_key(name), self._by_key, 1)
            hint = f"Did you mean {self._by_key[close[0]][0].name!r}? " if close else ""
            raise InputError(
                f"{self.source} has no column {name!r} (for {option}). {hint}It has {listed(self.names, 15)}."
                + self.header_advice
            )
        return column

    def with_role(self, role: str, named: str | None) -> Column | None:
        """The column that the option `id` or `group` names, or else the one that the file gives that role."""
        name = named or self.roles.get(role)
        return self.find(name, f"`{role}`") if name else None

    def select(self, entries: Sequence[str], option: str, skip: Iterable[Column] = ()) -> list[Column]:
        """The columns that names, lists such as "a,b" and patterns such as "tag_*" stand for."""
        skipped, chosen = set(skip), []
        for entry in entries:
            is_one_name = name_key(entry) in self._by_key or ("," in entry and self.matching(entry))
            names = [entry] if is_one_name else filter(str.strip, entry.split(","))
            for name in names:
                alike = self._by_key.get(name_key(name))
                if not alike:
                    found = [column for column in self.matching(name) if column not in skipped]
                elif option in ("ignore", "tags"):  # several columns of one name can all be ignored, or all hold tags
                    found = [column for column in alike if column.name == name]
                else:
                    found = []
                chosen += found or [self.find(name, f"`{option}`")]
        return list(dict.fromkeys(chosen))

    def matching(self, pattern: str) -> list[Column]:
        regex = re.compile(".*".join(map(re.escape, name_key(pattern).split("*"))))
        return [
            c for c in self.columns if any(regex.fullmatch(name_key(name)) for name in (c.name, c.parent or c.name))
        ]

    @cached_property
    def _by_key(self) -> dict[str, list[Column]]:
        index = defaultdict(list)
        for column in self.columns:
            index[name_key(column.name)].append(column)
        return dict(index)


def matrix_columns(matrix: "np.ndarray | Sparse", names: Sequence[str]) -> list[Column]:
    """The columns of a dense array or a SciPy sparse matrix."""
    if isinstance(matrix, np.ndarray):
        return [Column(name, cells) for name, cells in zip(names, np.ascontiguousarray(matrix.T), strict=True)]
    matrix = matrix.tocsc()
    matrix.sum_duplicates()
    return [
        Column(name, matrix.data[start:stop], matrix.indices[start:stop], matrix.shape[0])
        for name, start, stop in zip(names, matrix.indptr[:-1], matrix.indptr[1:], strict=True)
    ]


def matrix_column(matrix: "Sparse", first: int) -> Column:
    """A SciPy sparse matrix as one column, so that its cost follows its stored cells and not its width."""
    return Column("x", matrix.tocsr(), known_kind="numeric", numbers=range(first, first + matrix.shape[1]))


def stack(tables: Sequence[CellTable]) -> CellTable:
    """One table with the rows of all, their columns matched by name."""
    if len(tables) == 1:
        return tables[0]
    if all(table.positional == "libsvm" for table in tables):
        # LIBSVM leaves out features and labels that do not occur.
        declared = sorted({name for t in tables for name in t.declared_labels}, key=lambda name: (len(name), name))
        names = [tables[0].names[0], *declared]
    else:
        if len({table.numbers for table in tables}) > 1:
            tables = [table.spread() for table in tables]
        for table in tables[1:]:
            _check_same_columns(tables[0], table)
        declared = next((table.declared_labels for table in tables if table.declared_labels), [])
        names = tables[0].names
    rows_before = np.cumsum([0, *(table.row_numbers.max(initial=0) for table in tables)])
    return replace(
        tables[0],
        source=" + ".join(dict.fromkeys(table.source for table in tables)),
        columns=[_joined([t.get(name) or Column.zeros(name, len(t)) for t in tables]) for name in names],
        places=[place for table in tables for place in table.places],
        declared_labels=declared,
        semicolons=any(table.semicolons for table in tables),
        encoding=next((table.encoding for table in tables if table.encoding), None),
        row_numbers=np.concatenate([table.row_numbers + rows_before[n] for n, table in enumerate(tables)]),
        files=np.repeat(np.arange(len(tables)), list(map(len, tables))),
    )


def _check_same_columns(first: CellTable, other: CellTable) -> None:
    differing = [n for n in first.names if not other.get(n)] + [n for n in other.names if not first.get(n)]
    if differing or len(first.columns) != len(other.columns):
        raise InputError(
            f"{first.source} and {other.source} cannot be stacked: only one has {listed(differing)}. "
            "Give them the same columns or, if one holds the labels of the other, name it in `label_file` or "
            "`corrections`."
        )
    for column in first.columns:
        if column.class_names != other.find(column.name, "stacking").class_names:
            raise InputError(
                f"{first.source} and {other.source} cannot be stacked: they name the numbers in {column.name!r} "
                "differently. Save both with the same names."
            )


def _joined(parts: list[Column]) -> Column:
    first = parts[0]
    if ranges := [part.numbers for part in parts if part.numbers is not None]:
        from scipy import sparse

        numbers = range(min(each.start for each in ranges), max(each.stop for each in ranges))
        matrix = sparse.vstack([part.renumbered(numbers).cells for part in parts], format="csr")
        return replace(first, cells=matrix, numbers=numbers)
    types = {part.cells.dtype.name if part.is_typed else "text" for part in parts}
    # As a float64, a float32's 0.1 would be another category than 0.1.
    if "text" in types or {"float32", "float64"} <= types:
        declared = [part.levels for part in parts if part.levels is not None]
        levels = list(dict.fromkeys(v for part in declared for v in part)) if len(declared) == len(parts) else None
        return replace(first, cells=[cell for part in parts for cell in part.text()], rows=None, levels=levels)
    cells = np.concatenate([part.cells for part in parts])
    if all(part.rows is None for part in parts):
        return replace(first, cells=cells)
    rows, size = [], 0
    for part in parts:
        rows.append(size + part.stored_rows)
        size += part.size or len(part.cells)
    return replace(first, cells=cells, rows=np.concatenate(rows), size=size)
