"""Finding the table in a sheet or a text file: its header, and the rows that are evidently not data."""

import math
import re
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from lsmm.datasets.cells import DASHES, MISSING, Number, is_value, key, name_key, number, single_spaced, truth
from lsmm.datasets.messages import counted, notice, shown
from lsmm.datasets.table import CellTable, Column, Request
from lsmm.errors import InputError

HEADER_SEARCH_ROWS = 50
NUMBERED_NAME = re.compile(r"column(\d{1,7})")
MOST_CLOSING_ROWS = 50
_TOTAL = re.compile(r"(?:(?:grand |sub)?totals?|sum|summe|gesamt|(?P<mean>average|mean))\b.{0,20}", re.IGNORECASE)
_CREDIT = re.compile(
    r"(?:sources?|notes?|quelle):|(?:generated|exported|created|printed) (?:on|by|at)\b", re.IGNORECASE
)
_REMARK = re.compile(r"[*#(\u00a9\u2020]|[^:]{1,30}: |page \d|(?:\S+ ){3}", re.IGNORECASE)
_ROUGH_NUMBER = re.compile(r"(\D*[ <>~=])?[\d.,]+\+?")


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


def data_rows(place: str, header: Row, body: list[Row], request: Request) -> list[Row]:
    """The rows, less those that are evidently not data."""

    def leave_out(row: Row, what: str) -> None:
        notice(f"{place} {row.line} ({shown(row.filled[0])}) looks like {what} and was left out. `keep_rows` keeps it.")

    repeats = [row for row in body if row.cells == header.cells]
    if repeats:
        leave_out(repeats[0], f"the header again ({counted(len(repeats), 'time')} in all)")
        body = [row for row in body if row.cells != header.cells]
    worded = {index for index, name in enumerate(header.cells) if name_key(name) in request.worded}
    first = header.cells.index(header.filled[0])
    texts = {index for index, name in enumerate(header.cells) if name_key(name) in request.texts}
    first_is_id = name_key(header.cells[first]) == name_key(request.options.id or "")
    if len(body) > 1 and _is_units(body[0], body[1:20], worded):
        leave_out(body.pop(0), "a row of units")
    for _ in range(min(len(body) - 1, MOST_CLOSING_ROWS)):
        last = body.pop()
        # After an identifier, a text such as "Total loss" is no caption.
        is_text = number(last.cell(first)) and any(_TOTAL.fullmatch(last.cell(index)) for index in texts)
        if not is_text and _is_total(last, body, len(header.filled)):
            leave_out(last, "a row of totals")
        elif first not in texts and _is_note(last, body, first, first in worded and not first_is_id):
            leave_out(last, "a footnote")
        else:
            if _TOTAL.fullmatch(last.filled[0]) and all(map(number, last.filled[1:])):
                notice(f"{place} {last.line} ({shown(last.filled[0])}) was kept, since its numbers are no totals.")
            return [*body, last]
    return body


def _is_units(row: Row, below: list[Row], worded: set[int]) -> bool:
    """No value at all, but short words above numbers. Brackets and dashes may stand anywhere."""
    if any(is_value(cell) or key(cell) in MISSING - DASHES or len(cell) > 15 for cell in row.filled):
        return False
    cells = {index: cell for index, cell in enumerate(row.cells) if cell}
    numeric = {index for index in cells if holds_values(below, index)}
    words = {index for index, cell in cells.items() if cell not in DASHES and cell[0] + cell[-1] not in ("()", "[]")}
    # Among numbers, <5 and ca. 3 are data that needs mending. So is a dash beside an identifier.
    units = [cells[index] for index in numeric - worded if not _ROUGH_NUMBER.fullmatch(cells[index])]
    return words <= numeric and any(unit not in DASHES or not words for unit in units)


def _is_total(row: Row, above: list[Row], width: int) -> bool:
    """Numbers that sum up their columns: most of them after a word such as Total, and all of them without."""
    numbers = [index for index, cell in enumerate(row.cells) if number(cell)]
    words = [cell for cell in row.filled if not number(cell) and key(cell) not in MISSING]
    caption = _TOTAL.fullmatch(words[0]) if len(words) == 1 else None
    if not numbers or (words and not caption):
        return False
    if not caption:
        return len(row.filled) < width and all("exact sum" in _summaries(row, above, index) for index in numbers)
    if holds_values(above[:20], row.cells.index(caption[0])):
        return True
    above = [other for other in above if not _TOTAL.fullmatch(other.filled[0])]
    found = []
    for index in numbers:
        kinds = set(_summaries(row, above, index))
        # A 0 or 1 is often its column's sum by chance, so it counts only against the row.
        if not kinds or truth(row.cells[index]) is None:
            found.append(kinds)
    if caption["mean"]:
        return sum("mean" in kinds for kinds in found) > len(found) / 2
    return sum(map(bool, found)) > len(found) / 2 and any("sum" in kinds for kinds in found)


def _summaries(row: Row, above: list[Row], index: int) -> Iterator[str]:
    """What a cell is of its column, under either decimal mark and as far as its digits show."""
    cells = [cell for other in [*above, row] if (cell := other.cell(index))]
    if len(cells) < 2:
        return
    readings = [number(cell) or Number(truth(cell), None) for cell in cells]
    with_point = [reading.with_point or reading.with_comma or 0.0 for reading in readings]
    with_comma = [reading.with_comma or reading.with_point or 0.0 for reading in readings]
    decimals = re.search(r"[.,](\d{1,20})\D*$", cells[-1])
    rounding = 0.5 / 10 ** len(decimals[1]) if decimals else 0
    for *terms, last in with_point, with_comma:
        if sum(map(bool, terms)) > 2 and math.isclose(last, sum(terms)):
            yield "exact sum"
        total = sum(terms) if any(terms) or not last else len(terms)  # words are counted
        for kind, value in ("sum", total), ("mean", sum(terms) / len(terms)):
            if math.isclose(last, value, rel_tol=0.005, abs_tol=rounding):
                yield kind


def _is_note(row: Row, above: list[Row], first: int, is_data: bool) -> bool:
    """A lone remark in the first column, where that column does not hold the like."""
    text = row.cell(first)
    if row.filled != [text] or " " not in text or is_value(text) or any(text == r.cell(first) for r in above):
        return False
    above = above[:20]
    if sum(" " in other.cell(first) for other in above) > len(above) / 2:
        return False
    is_remark = len(row.cells) == 1 or bool(_REMARK.match(text))  # a row of data has its separators
    return (is_remark and not is_data) or bool(_CREDIT.match(text)) or holds_values(above, first)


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
        if index <= best or widths[index] < widths[best]:
            continue
        values = _value_count(top[index])
        has_data_below = index + 1 < len(top) and _value_count(top[index + 1]) > values
        holds_names = not values or (has_data_below and _names_only(top[index]))
        if holds_names and widths[index] > widths[best]:
            best = index
        elif values and widths[index] >= max(max(widths) - 1, 3):
            break  # the data has begun
    return best


def to_table(source: str, rows: list[Row], request: Request, unit: str) -> CellTable:
    """`rows` are the rows that are not empty. `unit` is "line" for a text file and "row" for a sheet."""
    if not rows:
        raise InputError(f"{source} has only empty cells. Export it again.")
    header, body = _split(source, rows, request, unit)
    if len(header.filled) > 1 and not request.options.keep_rows:
        body = data_rows(f"{source}, {unit}", header, body, request)
    if not body:
        raise InputError(f"{source} has no rows of data below the header in {unit} {header.line}.")
    if unit == "line":
        _check_widths(source, body, max(index + 1 for index, name in enumerate(header.cells) if name))
    used = _used([header, *body])
    request.options.limits.check_dense(source, len(body), len(used))
    columns = []
    for index in used:
        name, cells = single_spaced(header.cell(index)), [row.cell(index) for row in body]
        columns.append(Column(name or f"column{index + 1}", cells, unnamed=not name))
    numbers = np.array([row.number - header.number for row in body])
    table = CellTable(source, columns, [f"{source}, {unit} {row.line}" for row in body], row_numbers=numbers)
    if request.options.header_row == 0:
        table.header_advice = " With `header_row` at 0, columns are named by their position."
    elif not name_matches(header, request.wanted):
        table.header_advice = f" If {unit} {header.line} is not the header, set `header_row`, to 0 if there is none."
    return table


def _used(rows: list[Row]) -> list[int]:
    """The positions at which some row has a cell."""
    used = {index for index, cell in enumerate(rows[0].cells) if cell}
    whole = next(index for index in range(len(used) + 1) if index not in used)  # these need no second look
    used.update(index for row in rows for index, cell in enumerate(row.cells[whole:], whole) if cell)
    return sorted(used)


def _value_count(row: Row) -> int:
    return sum(map(is_value, row.filled))


def _names_only(row: Row) -> bool:
    # Names such as x and y pass for values, but a header repeats none and holds no number.
    return len(set(row.filled)) == len(row.filled) and not any(map(number, row.filled))


def _split(source: str, rows: list[Row], request: Request, unit: str) -> tuple[Row, list[Row]]:
    """The header, which is made up if the file has none, and the rows below it."""
    header_row = request.options.header_row
    lines = [row.line for row in rows]
    if header_row is None:
        start, has_header = _guess_start(source, rows, request.wanted, unit)
    elif header_row == 0:
        start, has_header = 0, False
    elif header_row in lines:
        start, has_header = lines.index(header_row), True
    else:
        raise InputError(f"{source}: `header_row` is {header_row}, but that {unit} is empty. Count from 1.")
    if has_header:
        return rows[start], rows[start + 1 :]
    body = rows[start:]
    used = set(_used(body))
    width = len(body[0].cells) if unit == "line" else max(used) + 1
    names = [f"column{index + 1}" if index in used else "" for index in range(width)]
    return Row(body[0].line, names, number=body[0].number - 1 if start else 0), body


def _guess_start(source: str, rows: list[Row], wanted: set[str], unit: str) -> tuple[int, bool]:
    """The index of the table's first row, and whether that is a header."""
    start = find_header(rows, wanted)
    numbers = [int(match[1]) for match in map(NUMBERED_NAME.fullmatch, wanted) if match]
    if name_matches(rows[start], wanted):
        has_header = True
    elif len(numbers) == len(wanted) and any(rows[start].cell(number - 1) for number in numbers):
        has_header = False  # whoever asks for column2 knows that it has no name
        start = next((index for index in range(start) if len(rows[index].filled) > 1), start)
    else:
        has_header = not _is_data(rows[start], rows[start + 1 : start + 20])
    if start:
        notice(
            f"{source}: the {'header' if has_header else 'table'} was found in {unit} {rows[start].line}, which "
            f"leaves out {counted(start, unit)} above it. If that is wrong, set `header_row`."
        )
    if not has_header:
        notice(
            f"{source}: {unit} {rows[start].line} looks like data, so the columns are named column1, column2 "
            "and so on. If it is the header, set `header_row`."
        )
    return start, has_header


def _is_data(row: Row, below: list[Row]) -> bool:
    """Whether a would-be header has a value wherever the rows below it do. 0, 1, 2... are names, though."""
    cells = [cell for index, cell in enumerate(row.cells) if cell and holds_values(below, index)]
    values = [cell for cell in cells if key(cell) not in MISSING]
    counts_up = any(values == [str(first + i) for i in range(len(values))] for first in (0, 1))
    if counts_up and len(values) > 2:
        return False
    return bool(values) and all(map(is_value, values)) and not _names_only(Row(0, values))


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
            f"{source} has {counted(len(short), 'line')} with too few cells, starting at line {short[0].line}. "
            "The missing cells at the end were read as empty."
        )
