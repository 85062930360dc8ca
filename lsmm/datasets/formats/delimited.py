"""CSV, TSV and their relatives."""

import csv
import io
import re
import threading
from collections import Counter
from itertools import islice

from lsmm.datasets.formats.grid import HEADER_SEARCH_ROWS, Row, name_matches, to_table
from lsmm.datasets.messages import counted, notice
from lsmm.datasets.table import CellTable, Request
from lsmm.errors import InputError

DELIMITERS = "\t;,|"
LONGEST_CELL = 2**31 - 1
_FIELD_LIMIT = threading.Lock()  # the csv module has one limit for the whole process


def read_delimited(source: str, text: str, request: Request) -> CellTable:
    declared = re.match(r'\s*"?sep=([^"\n])"?[,;\t]*$', text, re.IGNORECASE | re.MULTILINE)
    if declared:
        # Blanked rather than cut, so that line numbers stay those of the file.
        text = "\n" * declared[0].count("\n") + text[declared.end() :]
    with _FIELD_LIMIT:
        previous_limit = csv.field_size_limit(LONGEST_CELL)
        try:
            start = text[:2_000_000]
            delimiter = declared[1] if declared else max(DELIMITERS, key=lambda m: _fit(start, m, request.wanted))
            rows = _rows(source, text, delimiter)
        finally:
            csv.field_size_limit(previous_limit)
    table = to_table(source, _with_swallowed_lines(source, text, delimiter, rows), request, "line")
    table.semicolons = delimiter == ";"
    return table


def _fit(text: str, delimiter: str, wanted: set[str]) -> tuple[int, bool, int, int]:
    """How well a delimiter explains the first rows: the names that it reveals, then rows of equal width."""
    records = csv.reader(io.StringIO(text), delimiter=delimiter, skipinitialspace=True)
    rows = [Row(0, cells) for cells in islice(filter(any, records), HEADER_SEARCH_ROWS)]
    if not rows:
        return 0, False, 0, 0
    widths = Counter(len(row.cells) for row in rows)
    matches, width = max((name_matches(row, wanted), len(row.cells)) for row in rows)
    if not matches:
        width = max(widths, key=lambda width: (width > 1, widths[width], width))
    return matches, width > 1, widths[width], width


def _rows(source: str, text: str, delimiter: str) -> list[Row]:
    """Parse strictly, since a lenient parser lets one stray quote swallow the rows after it."""
    try:
        return _parse(source, text, delimiter)
    except InputError as error:
        failure = error
    try:
        unpadded = re.sub(rf'" +(?={re.escape(delimiter)}|$)', '"', text, flags=re.MULTILINE)
        return _parse(source, unpadded.replace('\\"', '""'), delimiter)
    except InputError:
        rows = _parse(source, text, delimiter, quote=None)
    # The file may use no quoting at all, as many TSV files do. Then every line has the same width.
    widths = [len(row.cells) for row in rows if len(row.cells) > 1]
    quoted = sum(len(cell) > 1 and cell[0] == cell[-1] == '"' for row in rows for cell in row.cells)
    if len(set(widths)) > 1 or quoted > len(rows) / 2:
        raise failure
    return rows


def _parse(source: str, text: str, delimiter: str, quote: str | None = '"') -> list[Row]:
    reader = csv.reader(io.StringIO(text), delimiter=delimiter, skipinitialspace=True, strict=True, quotechar=quote)
    rows, line = [], 1
    try:
        for record in reader:
            cells = [cell.strip() for cell in record]
            if any(cells):
                rows.append(Row(line, cells, reader.line_num))
            line = reader.line_num + 1
    except csv.Error:
        raise InputError(
            f"{source}, line {line}: a quote is not closed where its cell ends. "
            'Close it, and write a quote inside a cell as "".'
        ) from None
    return rows


def _with_swallowed_lines(source: str, text: str, delimiter: str, rows: list[Row]) -> list[Row]:
    """Two stray quotes join the lines between them. It shows in that each of those is as wide as the table."""
    last_lines = {row.line: row.last_line for row in rows if row.last_line > row.line}
    if not last_lines:
        return rows
    lines, width = text.split("\n"), max(len(row.cells) for row in rows[:HEADER_SEARCH_ROWS])
    swallowed = {}
    for first, last in last_lines.items():
        split = ([cell.strip() for cell in line.split(delimiter)] for line in lines[first - 1 : last])
        parts = [Row(line, cells) for line, cells in enumerate(split, first) if any(cells)]
        if sum(len(part.cells) == width for part in parts) > max(1, 0.75 * len(parts)):
            swallowed[first] = parts
    if not swallowed:
        return rows
    first = min(swallowed)
    place = f"{source}, lines {first} to {last_lines[first]} ({counted(len(swallowed), 'such place')} in all)"
    # A text may well hold commas, but hardly a tab in each line.
    if delimiter == "\t" and width > 1:
        notice(f"{place}: quotes join lines that each have all the columns, so each was read as a row.")
        return [part for row in rows for part in swallowed.get(row.line, [row])]
    notice(f"{place}: quotes join these lines into one row. If each is a row, remove the stray quotes.")
    return rows
