"""Columns of numbers as people write them: either decimal mark, thousands marks, units."""

from collections.abc import Iterable, Iterator
from functools import cached_property

import numpy as np

from lsmm._support import LARGEST_FEATURE
from lsmm.datasets.cells import CURRENCIES, MISSING, Exact, Number, key, number, truth
from lsmm.datasets.messages import listed, shown
from lsmm.datasets.table import CellTable, Column
from lsmm.errors import InputError


def plain_numbers(cells: list[str]) -> np.ndarray | None:
    """The values of a column that Python reads as it stands, or None."""
    try:
        values = np.array([float(cell or "nan") for cell in cells])
    except ValueError:
        return None
    return None if "_" in "".join(cells) else values


def too_large_error(place: str, name: str, value: float) -> InputError:
    size = "infinite" if np.isinf(value) else f"{value:g}, too large to square"
    return InputError(f"{place}: {name!r} is {size}. Write a number below {LARGEST_FEATURE:g}, or leave it missing.")


class NumberReader:
    """Reads a table's numbers. A cell such as 1,234 follows its column, then the others and the training file."""

    def __init__(self, table: CellTable, columns: Iterable[Column], decimal: str | None, trained: str | None) -> None:
        self.table, self.columns, self.decimal = table, list(columns), decimal
        self.trained = {trained} if trained else set()
        self.marks: set[str] = set()  # the decimal marks that were read
        self.expects_commas = bool(decimal or table.semicolons or trained == ",")
        self.comma_columns: list[str] = []  # with decimal commas that nothing led one to expect

    def read(self, column: Column, yes_no: bool, advice: str, with_formats: bool) -> tuple[np.ndarray, str]:
        """The stored cells as float64, NaN where missing, and their unit. `with_formats`, a sheet's % is a unit."""
        values = column.cells if column.is_typed else self._read_quickly(column)
        unit = ""
        if values is None:
            values, unit = self._read_slowly(column, yes_no, advice)
        values = values.astype(np.float64, copy=False)
        if len(too_large := np.flatnonzero(np.abs(values) > LARGEST_FEATURE)):
            at = too_large[0]
            raise too_large_error(self.table.places[column.stored_rows[at]], column.name, values[at])
        if with_formats and not column.is_typed and "%" in "".join(written := column.written()):
            # A stored 0.5 may lack its format, but a bare 15 is hardly 1500%.
            if bare := [row for row in np.flatnonzero(np.abs(values) > 1) if "%" not in written[row]]:
                raise self._error(column, column.cells[bare[0]], f"has no % sign, unlike others. Use one unit{advice}.")
            unit = "%"
        return values, unit

    def _read_quickly(self, column: Column) -> np.ndarray | None:
        """Bare numbers with at most one kind of mark, which some cell shows to be the decimal mark."""
        cells, joined = column.cells, "".join(column.cells)
        used = [mark for mark in ".," if mark in joined]
        if not used:
            return plain_numbers(cells)
        mark = used[0]
        if len(used) > 1 or self.decimal not in (None, mark) or mark not in _marks(cells):
            return None
        if mark == "," and not self.expects_commas:
            return None
        self.marks.add(mark)
        return plain_numbers(cells if mark == "." else [cell.replace(",", ".") for cell in cells])

    def _read_slowly(self, column: Column, yes_no: bool, advice: str) -> tuple[np.ndarray, str]:
        # A stored number and the same text typed in a cell are equal strings, but may not be equal numbers.
        written = dict.fromkeys(cell for cell in column.cells if not isinstance(cell, Exact))
        marks, values = set(_marks(written)), {}
        units: dict[str, str] = {}
        for cell in written:
            reading = number(cell)
            if reading:
                values[cell] = self._value(column, cell, reading, marks)
                units.setdefault(reading.unit, cell)
            elif key(cell) in MISSING:
                values[cell] = np.nan
            elif yes_no and (answer := truth(cell)) is not None:
                values[cell] = answer
            else:
                raise self._error(column, cell, f"is not a number. Correct or empty the cell{advice}.")
        self.marks |= marks
        if "," in marks and not self.expects_commas:
            self.comma_columns.append(column.name)
        stored = next((cell for cell in column.cells if cell and isinstance(cell, Exact)), None)
        if stored and "%" not in units:
            units.setdefault("", stored)
        if any(unit and unit in CURRENCIES for unit in units):
            units.pop("", None)
        if len(units) > 1:
            first, second, *_ = units.values()
            raise self._error(column, second, f"has another unit than {listed([first])}. Use one unit{advice}.")
        cells = [float(cell or "nan") if isinstance(cell, Exact) else values[cell] for cell in column.cells]
        return np.array(cells, dtype=np.float64), next(iter(units), "")

    def _value(self, column: Column, cell: str, reading: Number, column_marks: set[str]) -> float:
        with_point, with_comma, _ = reading
        if with_point is None or with_comma is None or with_point == with_comma:
            return reading.value
        marks = {self.decimal} if self.decimal else column_marks or self._table_marks | self.trained
        if not marks and "," not in cell and not self.table.semicolons:
            marks = {"."}
        if len(marks) != 1:
            choice = f"could be {with_point:g} or {with_comma:g}. Set `decimal` to '.' or ','."
            raise self._error(column, cell, choice)
        self.marks |= marks
        return with_point if "." in marks else with_comma

    @cached_property
    def _table_marks(self) -> set[str]:
        marks: set[str] = set()
        for column in self.columns:
            if not column.is_typed and all(number(cell) or key(cell) in MISSING for cell in column.cells[:20]):
                marks.update(_marks(set(column.cells)))
        return marks

    def _error(self, column: Column, cell: str, complaint: str) -> InputError:
        place = self.table.places[column.cells.index(cell)]
        return InputError(f"{place}: {shown(cell)} in column {column.name!r} {complaint}")


def _marks(cells: Iterable[str]) -> Iterator[str]:
    """The decimal mark of each cell that can be read in only one way."""
    for cell in cells:
        reading = number(cell) if "." in cell or "," in cell else None
        if reading and (reading.with_point is None or reading.with_comma is None):
            yield "," if reading.with_point is None else "."
