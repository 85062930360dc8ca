"""Finding the table in a sheet or a text file: its header, and the rows that are not data."""

import math
import re
from typing import NamedTuple

from lsmm.datasets.cells import DASHES, MISSING, is_value, key, name_key, number
from lsmm.datasets.messages import counted, notice, shown
from lsmm.datasets.table import CellTable, Column
from lsmm.errors import InputError

HEADER_SEARCH_ROWS = 50
_TOTAL = re.compile(r"(?:(?:grand |sub)?totals?|sum|summe|gesamt|(average|mean)):?", re.IGNORECASE)


class Row(NamedTuple):
    line: int
    cells: list[str]

    @property
    def filled(self) -> list[str]:
        return [cell for cell in self.cells if cell]


def name_matches(row: Row, wanted: set[str]) -> int:
    """How many of the columns that the caller asked for, given as keys, this row names."""
    return len(wanted.intersection(map(name_key, set(row.cells)))) if wanted else 0


def find_header(rows: list[Row], wanted: set[str]) -> int:
    """The index of the row that best passes for the header, below any title and group names."""
    top = rows[:HEADER_SEARCH_ROWS]
    matches, widths = [name_matches(row, wanted) for row in top], [len(row.filled) for row in top]
    candidates = [index for index, count in enumerate(matches) if count == max(matches)]
    best = next((index for index in candidates if widths[index] > max(widths) / 2), candidates[0])
    for index in candidates:
        if index > best and widths[index] >= widths[best]:
            values = sum(map(is_value, top[index].filled))
            has_data_below = index + 1 < len(top) and sum(map(is_value, top[index + 1].filled)) > values
            if widths[index] > widths[best] and (not values or (has_data_below and _names_only(top[index]))):
                best = index
            elif values and widths[index] >= max(max(widths) - 1, 3):
                break
    return best


def to_table(source: str, rows: list[Row], wanted: set[str], header_row: int | None, unit: str) -> CellTable:
    """`rows` are the rows that are not empty. `unit` is "line" for a text file and "row" for a sheet."""
    if not rows:
        raise InputError(f"{source} has only empty cells. Export it again.")
    header, body = _split(source, rows, wanted, header_row, unit)
    body = _data_rows(source, header, body, wanted, unit)
    if not body:
        raise InputError(f"{source} has no rows of data below the header in {unit} {header.line}.")
    width = len(header.cells)
    if unit == "line":
        width = max(index + 1 for index, name in enumerate(header.cells) if name)
        _check_widths(source, body, width)
    columns = []
    padded = (row.cells[:width] + [""] * (width - len(row.cells)) for row in body)
    for position, (name, *cells) in enumerate(zip(header.cells, *padded, strict=False), 1):
        if name or any(cells):
            columns.append(Column(" ".join(name.split()) or f"column{position}", cells, unnamed=not name))
    return CellTable(source, columns, [f"{source}, {unit} {row.line}" for row in body])


def _names_only(row: Row) -> bool:
    # Names such as x and y pass for values, but a header repeats none and holds no number.
    return len(set(row.filled)) == len(row.filled) and not any(map(number, row.filled))


def _split(source: str, rows: list[Row], wanted: set[str], header_row: int | None, unit: str) -> tuple[Row, list[Row]]:
    if header_row:
        start = next((index for index, row in enumerate(rows) if row.line == header_row), None)
        if start is None:
            raise InputError(f"{source}: `header_row` is {header_row}, but that {unit} is empty.")
        return rows[start], rows[start + 1 :]
    start = 0 if header_row == 0 else find_header(rows, wanted)
    if start:
        notice(
            f"{source}: the header was found in {unit} {rows[start].line}, and {counted(start, unit)} above "
            "it left out. If that is wrong, set `header_row`."
        )
    if header_row is None:
        if name_matches(rows[start], wanted) or not _is_data(rows[start], rows[start + 1 : start + 20]):
            return rows[start], rows[start + 1 :]
        notice(
            f"{source}: {unit} {rows[start].line} looks like data, so the columns are named column1, column2 "
            "and so on. If it is the header, set `header_row`."
        )
    body = rows[start:]
    used = {index for row in body for index, cell in enumerate(row.cells) if cell}
    names = [f"column{index + 1}" if index in used else "" for index in range(len(body[0].cells))]
    return Row(body[0].line, names), body


def _value_columns(rows: list[Row], width: int) -> list[int]:
    found = []
    for index in range(width):
        known = [cell for row in rows for cell in row.cells[index : index + 1] if key(cell) not in MISSING]
        if known and all(map(is_value, known)):
            found.append(index)
    return found


def _is_data(row: Row, below: list[Row]) -> bool:
    """Whether a would-be header has a value wherever the rows below it do. 0, 1, 2... are names, though."""
    cells = [row.cells[index] for index in _value_columns(below, len(row.cells))]
    values = [cell for cell in cells if key(cell) not in MISSING]
    counts_up = any(values == [str(first + i) for i in range(len(values))] for first in (0, 1))
    if counts_up and len(values) > 2:
        return False
    return bool(values) and all(map(is_value, values)) and not _names_only(Row(0, values))


def _data_rows(source: str, header: Row, body: list[Row], wanted: set[str], unit: str) -> list[Row]:
    def leave_out(row: Row, what: str) -> None:
        notice(f"{source}, {unit} {row.line} ({shown(row.filled[0])}) looks like {what} and was left out.")

    if len(header.filled) < 2:
        return body
    repeats = [row for row in body if row.cells == header.cells]
    if repeats:
        leave_out(repeats[0], f"the header again ({counted(len(repeats), 'time')} in all)")
        body = [row for row in body if row.cells != header.cells]
    if len(body) > 1 and _is_units(body[0], body[1:20]):
        leave_out(body.pop(0), "a row of units")
    while len(body) > 1:
        if _is_total(body[-1], body[:-1]):
            leave_out(body.pop(), "a row of totals")
        elif _is_note(body[-1], header, body[:20], wanted):
            leave_out(body.pop(), "a footnote")
        else:
            break
    return body


def _is_units(row: Row, below: list[Row]) -> bool:
    if any(is_value(cell) or key(cell) in MISSING - DASHES for cell in row.filled):
        return False
    numeric = _value_columns(below, len(row.cells))
    return any(row.cells[index] for index in numeric) and all(
        len(cell) <= 15 and (index in numeric or cell in DASHES or cell[0] + cell[-1] in ("()", "[]"))
        for index, cell in enumerate(row.cells)
        if cell
    )


def _is_total(row: Row, above: list[Row]) -> bool:
    """Numbers after a word such as Total that is no category, or numbers that are their columns' sums."""
    words = [cell for cell in row.filled if not number(cell)]
    if not words:
        return "" in row.cells and all(_is_sum(row, above, i) for i, cell in enumerate(row.cells) if cell)
    match = _TOTAL.fullmatch(row.filled[0])
    if not match or not len(words) == 1 < len(row.filled) or (match[1] and "" not in row.cells):
        return False
    index = row.cells.index(words[0])
    return all(other.cells[index : index + 1] != words for other in above)


def _is_sum(row: Row, above: list[Row], index: int) -> bool:
    cells = [cell for other in [*above, row] for cell in other.cells[index : index + 1]]
    values = [n.with_point or n.with_comma or 0.0 for n in map(number, cells) if n]
    return sum(map(bool, values[:-1])) > 2 and math.isclose(sum(values[:-1]), values[-1])


def _is_note(row: Row, header: Row, first_rows: list[Row], wanted: set[str]) -> bool:
    """A lone sentence in the first column, where that column does not hold sentences."""
    index = header.cells.index(header.filled[0])
    if len(row.filled) > 1 or row.cells[index : index + 1] != row.filled or " " not in row.filled[0]:
        return False
    above = [other.cells[index] for other in first_rows if other is not row and len(other.cells) > index]
    sentences = sum(" " in cell for cell in above) > len(above) / 2
    return not sentences and (name_key(header.filled[0]) not in wanted or len(header.filled) > 2)


def _check_widths(source: str, body: list[Row], width: int) -> None:
    for row in body:
        if any(row.cells[width:]) or len(row.cells) < min(width - 1, width // 2 + 1):
            raise InputError(
                f"{source}, line {row.line} has {counted(len(row.cells), 'cell')}, but the table has {width} "
                "columns. Put quotes around cells that hold the separator or a line break, or set `header_row`."
            )
    short = [row for row in body if len(row.cells) < width]
    if short:
        notice(
            f"{source}: {counted(len(short), 'line')} with too few cells, first line {short[0].line}. "
            "The last cells were read as empty."
        )
