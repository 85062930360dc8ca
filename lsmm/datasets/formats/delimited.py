"""CSV, TSV and their relatives."""

import csv
import io
import re
import threading
from collections import Counter
from itertools import dropwhile, islice

from lsmm._support.files import spreadsheet_safe
from lsmm.datasets.formats.grid import HEADER_SEARCH_ROWS, Row, name_matches, to_table
from lsmm.datasets.table import CellTable, Request
from lsmm.errors import InputError

DELIMITERS = "\t;,|"
_NO_DELIMITER = "\x1f"
LONGEST_CELL = 2**31 - 1
_QUOTED = re.compile(r'"(?:[^"]|"")*+"')
_MEND_QUOTES = 'Close it, and write a quote inside a cell as "".'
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
            if request.only_labels and _are_tag_lists(rows, request.wanted):
                delimiter = _NO_DELIMITER
                rows = _rows(source, text, delimiter)
        finally:
            csv.field_size_limit(previous_limit)
    table = to_table(source, rows, request, "line")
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


def _are_tag_lists(rows: list[Row], wanted: set[str]) -> bool:
    """Whether the lines have one cell or several, as where the delimiter really stands between tags."""
    has_header = any(len(row.cells) > 1 and name_matches(row, wanted) for row in rows[:HEADER_SEARCH_ROWS])
    widths = [len(row.cells) for row in dropwhile(lambda row: len(row.cells) == 1, rows)]
    return not has_header and widths.count(1) > len(widths) / 10


def _rows(source: str, text: str, delimiter: str) -> list[Row]:
    """Parse strictly, since a lenient parser lets one stray quote swallow the rows after it."""
    try:
        return _quoted_rows(source, text, delimiter)
    except InputError:
        if delimiter != "\t" or "\t" not in text:
            raise
        # Many TSV files use no quoting at all. Then every line has the same width, and no cell is escaped.
        rows = _parse(source, text, delimiter, quote=None)
        quoted = [cell for row in rows for cell in row.cells if _QUOTED.fullmatch(cell)]
        is_ragged = len({len(row.cells) for row in rows} - {1}) > 1 or any(len(row.cells) == 1 for row in rows[1:-1])
        if is_ragged or len(quoted) > len(rows) / 2 or any('""' in cell[1:-1] for cell in quoted):
            raise
        return rows


def _quoted_rows(source: str, text: str, delimiter: str) -> list[Row]:
    try:
        rows = _parse(source, text, delimiter)
    except InputError as error:
        # People leave spaces after a quote, and R and MySQL write one as \".
        unpadded = re.sub(rf'" +(?={re.escape(delimiter)}|$)', '"', text, flags=re.MULTILINE)
        try:
            rows = _parse(source, unpadded.replace('\\"', '""'), delimiter)
        except InputError:
            raise error from None
    _refuse_swallowed_rows(source, delimiter, rows)
    return rows


def _parse(source: str, text: str, delimiter: str, quote: str | None = '"') -> list[Row]:
    reader = csv.reader(io.StringIO(text), delimiter=delimiter, skipinitialspace=True, strict=True, quotechar=quote)
    rows, line = [], 1
    try:
        for number, record in enumerate(reader, 1):
            cells = [_unguarded(cell) if cell.startswith("'") else cell.strip() for cell in record]
            if any(cells):
                rows.append(Row(line, cells, reader.line_num, number))
            line = reader.line_num + 1
    except csv.Error:
        raise InputError(f"{source}, line {line}: a quote is not closed where its cell ends. {_MEND_QUOTES}") from None
    return rows


def _unguarded(cell: str) -> str:
    """The cell without the apostrophe that keeps a spreadsheet from running it. '@a', '@b' is a list, though."""
    return (cell[1:] if spreadsheet_safe(cell[1:]) == cell and not cell.endswith("'") else cell).strip()


def _refuse_swallowed_rows(source: str, delimiter: str, rows: list[Row]) -> None:
    """Two stray quotes join the lines between them. It shows in that those lines are like the other rows."""
    joined = [
        (row, place) for row in rows if row.last_line > row.line for place, cell in enumerate(row.cells) if "\n" in cell
    ]
    if not joined:
        return
    width = Counter(len(row.cells) for row in rows).most_common(1)[0][0]
    plain = (row for row in rows if row.last_line == row.line)
    shapes = {(place, _shape(cell)) for row in islice(plain, 1000) for place, cell in enumerate(row.cells)}
    for row, opened in joined:
        lines = [line.split(delimiter) for line in row.cells[opened].split("\n") if line.strip()]
        lines[0], lines[-1] = [""] * opened + lines[0], lines[-1] + [""] * (len(row.cells) - opened - 1)
        fit = [len(line) == width for line in lines]
        if width == 1 or not (fit[0] and fit[-1] and sum(fit) > 0.75 * len(fit)):
            continue
        # The cells that would belong to other columns, if each line were a row.
        inside = [(place, cell) for line in lines for place, cell in enumerate(line) if cell and place != opened]
        # Prose has a space after a comma, so there one familiar word may be chance.
        familiar = [cell for place, cell in inside if (place, _shape(cell)) in shapes]
        are_familiar = 2 * len(familiar) > len(inside) and (len(familiar) > 1 or not familiar[0].startswith(" "))
        are_unlike_prose = len(inside) > 1 and not any(cell.startswith(" ") for _, cell in inside)
        if delimiter == "\t" or are_familiar or are_unlike_prose:
            raise InputError(
                f"{source}, line {row.line}: a quote is not closed until line {row.last_line}, though each of these "
                f"lines looks like a row. {_MEND_QUOTES} If they are one cell, save the table as Excel or JSON Lines."
            )


def _shape(cell: str) -> str:
    return re.sub(r"\d+", "0", cell.strip())
