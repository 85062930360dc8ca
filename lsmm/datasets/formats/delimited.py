"""CSV, TSV and their relatives."""

import csv
import io
import re
from collections import Counter
from itertools import islice
from typing import Any

from lsmm.datasets.formats.grid import HEADER_SEARCH_ROWS, Row, name_matches, to_table
from lsmm.datasets.table import CellTable
from lsmm.errors import InputError

DELIMITERS = "\t;,|"
LONGEST_CELL = 2**31 - 1


def read_delimited(source: str, text: str, wanted: set[str], header_row: int | None) -> CellTable:
    # Blanked rather than cut, so that line numbers stay those of the file.
    if text.startswith("```"):
        text = re.sub(r"\A```.*|```\s*\Z", "", text)
    declared = re.match(r'\s*"?sep=(.)"?[,;\t]*$', text, re.IGNORECASE | re.MULTILINE)
    if declared:
        text = "\n" * declared[0].count("\n") + text[declared.end() :]
    previous_limit = csv.field_size_limit(LONGEST_CELL)
    try:
        start = text[:2_000_000]
        delimiter = declared[1] if declared else max(DELIMITERS, key=lambda mark: _fit(start, mark, wanted))
        rows = _rows(source, text, delimiter)
    finally:
        csv.field_size_limit(previous_limit)
    table = to_table(source, rows, wanted, header_row, "line")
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
        rows = _parse(source, text, delimiter, quoting=csv.QUOTE_NONE)
    # The file may use no quoting at all, as many TSV files do. Then every line has the same width.
    widths = [len(row.cells) for row in rows if len(row.cells) > 1]
    quoted = sum(len(cell) > 1 and cell[0] == cell[-1] == '"' for row in rows for cell in row.cells)
    if len(set(widths)) > 1 or quoted > len(rows) / 2:
        raise failure
    return rows


def _parse(source: str, text: str, delimiter: str, **dialect: Any) -> list[Row]:
    reader = csv.reader(io.StringIO(text), delimiter=delimiter, skipinitialspace=True, strict=True, **dialect)
    rows, line = [], 1
    try:
        for record in reader:
            cells = [cell.strip() for cell in record]
            if any(cells):
                rows.append(Row(line, cells))
            line = reader.line_num + 1
    except csv.Error:
        raise InputError(
            f"{source}, line {line}: a quote is not closed where its cell ends. "
            'Close it, and write a quote inside a cell as "".'
        ) from None
    return rows
