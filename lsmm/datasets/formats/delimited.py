"""CSV, TSV and their relatives."""

import csv
import io
import re
import threading
from collections import Counter
from collections.abc import Iterable
from itertools import dropwhile, islice

from lsmm._support.files import spreadsheet_safe
from lsmm.datasets.formats.grid import HEADER_SEARCH_ROWS, to_table
from lsmm.datasets.formats.quotes import MEND_QUOTES, refuse_swallowed_rows
from lsmm.datasets.formats.rows import Row, name_matches
from lsmm.datasets.formats.sources import Text
from lsmm.datasets.options import ReaderOptions
from lsmm.datasets.table import CellTable, Request
from lsmm.errors import InputError

DELIMITERS = "\t;,|"
_NO_DELIMITER = "\x1f"
LONGEST_CELL = 2**31 - 1
_QUOTED = re.compile(r'"(?:[^"]|"")*+"')
_FIELD_LIMIT = threading.Lock()  # the csv module has one limit for the whole process


def read_delimited(source: str, text: Text, request: Request) -> CellTable:
    options = request.options
    declared = re.match(r'\s*"?sep=([^"\n])"?[,;\t]*$', text.start(), re.IGNORECASE | re.MULTILINE)
    if declared:
        text = text.without([declared[0].count("\n") + 1])
    with _FIELD_LIMIT:
        previous_limit = csv.field_size_limit(LONGEST_CELL)
        try:
            start = text.without(options.skip_rows).start()
            delimiter = declared[1] if declared else max(DELIMITERS, key=lambda m: _fit(start, m, request.wanted))
            rows = _rows(source, text, delimiter, options)
            if request.only_labels and _are_tag_lists(rows, request.wanted):
                delimiter = _NO_DELIMITER
                rows = _rows(source, text, delimiter, options)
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


def _rows(source: str, text: Text, delimiter: str, options: ReaderOptions) -> list[Row]:
    """Parse strictly, since a lenient parser lets one stray quote swallow the rows after it."""
    try:
        return _quoted_rows(source, text, delimiter, bool(options.trust_quotes))
    except InputError:
        # A skipped row may span lines, so the lines alone are left out only where they may be at fault.
        if not text.blanked.issuperset(options.skip_rows):
            return _rows(source, text.without(options.skip_rows), delimiter, options)
        if delimiter != "\t" or "\t" not in text.start():
            raise
        # Many TSV files use no quoting at all. Then every line has the same width, and no cell is escaped.
        rows = _parse(source, text.lines(), delimiter, quote=None)
        quoted = [cell for row in rows for cell in row.cells if _QUOTED.fullmatch(cell)]
        is_ragged = len({len(row.cells) for row in rows} - {1}) > 1 or any(len(row.cells) == 1 for row in rows[1:-1])
        if is_ragged or len(quoted) > len(rows) / 2 or any('""' in cell[1:-1] for cell in quoted):
            raise
        return rows


def _quoted_rows(source: str, text: Text, delimiter: str, trust_quotes: bool) -> list[Row]:
    try:
        rows = _parse(source, text.lines(), delimiter)
    except InputError as error:
        # People leave spaces after a quote, and R and MySQL write one as \".
        padding = re.compile(rf'" +(?={re.escape(delimiter)}|$)')
        try:
            rows = _parse(source, (padding.sub('"', line).replace('\\"', '""') for line in text.lines()), delimiter)
        except InputError:
            raise error from None
    if not trust_quotes:
        first = next((line for line in text.lines() if delimiter in line), "")
        is_spaced = first.count(f"{delimiter} ") == first.count(delimiter)
        refuse_swallowed_rows(source, delimiter, rows, is_spaced)
    for row in rows:
        if row.last_line > row.line:
            row.cells[:] = _plain(row.cells)
    return rows


def _parse(source: str, lines: Iterable[str], delimiter: str, quote: str | None = '"') -> list[Row]:
    """The rows that are not empty. Those of several lines stay as written, since a line break at an end counts."""
    reader = csv.reader(lines, delimiter=delimiter, skipinitialspace=True, strict=True, quotechar=quote)
    rows, line = [], 1
    try:
        for number, record in enumerate(reader, 1):
            cells = _plain(record)
            if any(cells):
                rows.append(Row(line, cells if reader.line_num == line else record, reader.line_num, number))
            line = reader.line_num + 1
    except csv.Error:
        raise InputError(f"{source}, line {line}: a quote is not closed where its cell ends. {MEND_QUOTES}") from None
    return rows


def _plain(cells: list[str]) -> list[str]:
    return [_unguarded(cell) if cell.startswith("'") else cell.strip() for cell in cells]


def _unguarded(cell: str) -> str:
    """The cell without the apostrophe that keeps a spreadsheet from running it. '@a', '@b' is a list, though."""
    return (cell[1:] if spreadsheet_safe(cell[1:]) == cell and not cell.endswith("'") else cell).strip()
