"""Finding the table in a sheet or a text file."""

import re
from bisect import bisect_left

import numpy as np

from lsmm.datasets.cells import MISSING, is_value, key, number, single_spaced
from lsmm.datasets.formats.asides import data_rows
from lsmm.datasets.formats.headers import joined_header, refuse_two_rows
from lsmm.datasets.formats.rows import Row, holds_values, name_matches
from lsmm.datasets.messages import counted, notice, shown
from lsmm.datasets.table import CellTable, Column, Request
from lsmm.errors import InputError

HEADER_SEARCH_ROWS = 50
NUMBERED_NAME = re.compile(r"column(\d{1,7})")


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


def without_skipped(source: str, rows: list[Row], skip_rows: list[int]) -> list[Row]:
    """The rows that do not start at one of those lines."""
    skipped = set(skip_rows)
    kept = [row for row in rows if row.line not in skipped]
    for row in kept if skipped else ():
        if inside := skipped.intersection(range(row.line + 1, row.last_line + 1)):
            raise InputError(
                f"{source}: `skip_rows` names line {min(inside)}, which is inside the row of lines {row.line} to "
                f"{row.last_line}. Count the lines as a text editor does, and name a row by its first."
            )
    return kept


def to_table(source: str, rows: list[Row], request: Request, unit: str) -> CellTable:
    """`rows` are the rows that are not empty. `unit` is "line" for a text file and "row" for a sheet."""
    options = request.options
    if not rows:
        raise InputError(f"{source} has only empty cells. Export it again.")
    if options.header_row in options.skip_rows:
        raise InputError(f"{source}: {unit} {options.header_row} is both `header_row` and in `skip_rows`. Choose one.")
    kept = without_skipped(source, rows, options.skip_rows)
    if not kept:
        raise InputError(f"{source}: `skip_rows` leaves no {unit}. Name fewer.")
    above, header, body = _split(source, kept, request, unit)
    header, parents = joined_header(source, above, header, request.wanted)
    if len(header.filled) > 1 and not options.keep_rows:
        refuse_two_rows(source, unit, header, body, request)
        body = data_rows(f"{source}, {unit}", header, body, request)
    if not body:
        raise InputError(f"{source} has no rows of data below the header in {unit} {header.line}.")
    if unit == "line":
        _check_widths(source, header, body, request)
    used = _used([header, *body])
    options.limits.check_dense(source, len(body), len(used))
    columns = []
    for index in used:
        name = single_spaced(header.cell(index))
        cells = [row.cell(index) for row in body]
        columns.append(Column(name or f"column{index + 1}", cells, unnamed=not name, parent=parents.get(index)))
    places = [f"{source}, {unit} {row.line}" for row in body]
    table = CellTable(source, columns, places, row_numbers=_row_numbers(rows, header, body))
    if options.header_row == 0:
        table.header_advice = " With `header_row` at 0, columns are named by their position."
    elif options.skip_rows and any(name_matches(row, request.wanted) for row in rows if row.line < header.line):
        table.header_advice = " The header may be among the `skip_rows`, which count from 1."
    elif not name_matches(header, request.wanted):
        way_out = request.way_out("set `header_row`, to 0 if there is none")
        table.header_advice = f" If {unit} {header.line} is not the header, {way_out}."
    return table


def _row_numbers(rows: list[Row], header: Row, body: list[Row]) -> np.ndarray:
    """From 1 below the header. An empty row holds its place, but what was left out above the data does not."""
    first = bisect_left(rows, body[0].number, key=lambda row: row.number)
    left_out = sum(row.number > header.number for row in rows[:first])
    return np.array([row.number for row in body]) - header.number - left_out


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


def _split(source: str, rows: list[Row], request: Request, unit: str) -> tuple[Row | None, Row, list[Row]]:
    """The row above the header, the header, which is made up if the file has none, and the rows below it."""
    header_row = request.options.header_row
    lines = [row.line for row in rows]
    if header_row is None:
        start, has_header = _guess_start(source, rows, request, unit)
    elif header_row == 0:
        start, has_header = 0, False
    elif header_row in lines:
        start, has_header = lines.index(header_row), True
    else:
        raise InputError(f"{source}: `header_row` is {header_row}, but no row starts at that {unit}. Count from 1.")
    if has_header:
        return rows[start - 1] if start else None, rows[start], rows[start + 1 :]
    body = rows[start:]
    used = set(_used(body))
    width = len(body[0].cells) if unit == "line" else max(used) + 1
    names = [f"column{index + 1}" if index in used else "" for index in range(width)]
    return None, Row(body[0].line, names, number=body[0].number - 1 if start else 0), body


def _guess_start(source: str, rows: list[Row], request: Request, unit: str) -> tuple[int, bool]:
    """The index of the table's first row, and whether that is a header."""
    wanted = request.wanted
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
            f"leaves out {counted(start, unit)} above it. If that is wrong, {request.way_out('set `header_row`')}."
        )
    if not has_header:
        way_out = "give them other names" if request.is_side_file else f"set `header_row` to {rows[start].line}"
        notice(
            f"{source}: {unit} {rows[start].line} looks like data, so the columns are named column1, column2 "
            f"and so on. If it is the header, {way_out}."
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


def _check_widths(source: str, header: Row, body: list[Row], request: Request) -> None:
    width = max(index + 1 for index, name in enumerate(header.cells) if name)
    for row in body:
        if any(row.cells[width:]) and len(row.cells) <= len(header.cells):
            stray = next(cell for cell in row.cells[width:] if cell)
            raise InputError(
                f"{source}, line {row.line}: {shown(stray)} is in a column that has no name in line {header.line}. "
                f"Name the column, or {request.way_out('set `header_row` to the line that does')}. If the separator "
                "has cut a cell in two, put quotes around it."
            )
        if any(row.cells[width:]) or len(row.cells) < min(width - 1, width // 2 + 1):
            way_out = request.way_out("name the line in `skip_rows`, or the header in `header_row`")
            raise InputError(
                f"{source}, line {row.line} has {counted(len(row.cells), 'cell')}, but the table has {width} "
                "columns. Put quotes around cells that hold the separator or a line break. If this is no row of "
                f"data, or line {header.line} is not the header, {way_out}."
            )
    short = [row for row in body if len(row.cells) < width]
    if short:
        notice(
            f"{source} has {counted(len(short), 'line')} with too few cells, starting at line {short[0].line}. "
            "The missing cells at the end were read as empty."
        )
