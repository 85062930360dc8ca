"""A row of a sheet or a text file, and the rough forms by which a cell is compared with its column."""

from typing import Literal, NamedTuple

from lsmm.datasets.cells import MISSING, is_date, is_value, key, name_key

Form = Literal["value", "date", "object", "code", "words"]


class Row(NamedTuple):
    line: int
    cells: list[str]
    last_line: int = 0  # of a row in a text file, where a quoted cell may span lines
    number: int = 0  # as a spreadsheet would count it

    @property
    def filled(self) -> list[str]:
        return [cell for cell in self.cells if cell]

    def cell(self, index: int) -> str:
        return self.cells[index] if index < len(self.cells) else ""


def holds_values(rows: list[Row], index: int) -> bool:
    known = [row.cell(index) for row in rows if key(row.cell(index)) not in MISSING]
    return bool(known) and all(map(is_value, known))


def name_matches(row: Row, wanted: set[str]) -> int:
    """How many of the columns that the caller asked for, given as keys, this row names."""
    return len(wanted.intersection(map(name_key, set(row.cells)))) if wanted else 0


def form_of(cell: str) -> Form:
    """A value is a number or a yes or no, and a code is one word with a digit in it."""
    if is_value(cell):
        return "value"
    if is_date(cell):
        return "date"
    if cell.startswith("{"):
        return "object"
    return "code" if " " not in cell and cell.isascii() and any(map(str.isdigit, cell)) else "words"
