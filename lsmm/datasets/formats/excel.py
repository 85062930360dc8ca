"""Excel workbooks (.xlsx, .xlsm)."""

import io
import re
import threading
import warnings
from bisect import bisect_right
from collections.abc import Iterator
from decimal import Decimal
from functools import lru_cache
from pathlib import Path

from openpyxl import load_workbook
from openpyxl.cell import Cell
from openpyxl.reader.excel import ExcelReader
from openpyxl.utils import column_index_from_string, range_boundaries
from openpyxl.worksheet.worksheet import Worksheet

from lsmm.datasets.cells import Exact, Formatted, key, tidy
from lsmm.datasets.formats.grid import HEADER_SEARCH_ROWS, find_header, to_table
from lsmm.datasets.formats.rows import Row, name_matches
from lsmm.datasets.formats.sources import parsing
from lsmm.datasets.messages import listed, notice
from lsmm.datasets.options import Limits
from lsmm.datasets.table import CellTable, Request
from lsmm.errors import InputError

LAST_ROW = 2**20  # Excel's own, where stray styles are common
_WARNING_FILTERS = threading.Lock()  # they are the whole process's
# The column of each cell that has content. The cell may leave it unsaid.
_FILLED_CELL = re.compile(rb'<(?:\w+:)?c(?=[ >])(?:[^>]*? r="([A-Z]+))?[^>]*+(?<!/)>(?!</)')
# A row's number, if it has seven digits or an exponent.
_FAR_ROW = re.compile(rb"row\b[^>]*? r=[\"'](\d{7}[^\"']*|[\d.]+[eE][^\"']*)")


def read_excel(path: Path, content: bytes, request: Request) -> CellTable:
    with _WARNING_FILTERS, parsing(path, "an Excel workbook"), warnings.catch_warnings():
        warnings.filterwarnings("ignore", module="openpyxl")  # about styles and extensions that it drops
        # The other mode makes an object for every cell up to the last one that has as much as a style.
        reader = ExcelReader(io.BytesIO(content), read_only=True, data_only=True)
        reader.read()
        files = {sheet.name: link.target for sheet, link in reader.parser.find_sheets()}
        pages = _candidates(path, reader.wb.worksheets, request.options.sheet)
        xml = {page.title: reader.archive.read(files[page.title]) for page in pages}
        for sheet in xml.values():
            _check_size(path, sheet, request.options.limits)
        grids = {page.title: rows for page in pages if (rows := _rows(page, xml[page.title]))}
        if not grids:
            raise InputError(f"{path}: there are no cells in {listed(page.title for page in pages)}.")
        title = _choose(path, grids, request)
        source = f"{path}, sheet {title!r}" if len(reader.wb.worksheets) > 1 else str(path)
        if re.search(rb"[<:]f[ >]", xml[title]):
            _check_formulas(source, reader.wb[title], xml[title], content)
    return to_table(source, grids[title], request, "row")


def _candidates(path: Path, pages: list[Worksheet], sheet: str | int | None) -> list[Worksheet]:
    if sheet is None:
        return [page for page in pages if page.sheet_state == "visible"]
    by_name = [page for page in pages if key(page.title) == key(str(sheet))]
    by_number = [page for position, page in enumerate(pages, 1) if str(position) == str(sheet)]
    found = (by_number or by_name) if isinstance(sheet, int) else (by_name or by_number)
    if not found:
        raise InputError(f"{path} has no sheet {sheet!r}. It has {listed(page.title for page in pages)}.")
    return found[:1]


def _choose(path: Path, grids: dict[str, list[Row]], request: Request) -> str:
    """The sheet that has the wanted columns or, failing that, the most cells."""
    wanted = request.wanted
    way_out = request.way_out("set `sheet`")
    headers = {title: rows[find_header(rows, wanted)] for title, rows in grids.items()}
    matches = {title: name_matches(header, wanted) for title, header in headers.items()}
    best = max(grids, key=lambda title: (matches[title], sum(len(row.filled) for row in grids[title])))
    names = {title: set(map(key, header.filled)) for title, header in headers.items()}
    rivals = [title for title in grids if names[title] == names[best] or matches[title] == matches[best] > 1]
    if len(rivals) > 1:
        raise InputError(f"{path}: the sheets {listed(rivals)} could each be the data. To choose one, {way_out}.")
    if len(grids) > 1:
        others = listed(title for title in grids if title != best)
        notice(f"{path}: the sheet {best!r} was read, and not {others}. To choose another, {way_out}.")
    return best


def _check_size(path: Path, xml: bytes, limits: Limits) -> None:
    limits.check(path, rows=xml.count(b"</row>") - HEADER_SEARCH_ROWS)
    for claimed in map(float, _FAR_ROW.findall(xml)):
        if claimed > LAST_ROW:
            limits.check(path, rows=int(claimed))


def _cells(page: Worksheet, xml: bytes) -> Iterator[tuple[int, tuple[Cell, ...]]]:
    """Each row that the file has, with its number."""
    page.reset_dimensions()  # some programs write wrong ones
    letters = set(_FILLED_CELL.findall(xml))
    width = max((column_index_from_string(column.decode()) for column in letters if column), default=1)
    previous = None
    # Without a width, each row is as long as its last cell, which may be empty and far to the right.
    last_column = None if b"" in letters or width > 256 else width
    for line, cells in enumerate(page.iter_rows(min_row=1, min_col=1, max_col=last_column), 1):
        if cells is not previous:  # the rows that the file leaves out are all one tuple
            yield line, cells
        previous = cells


def _rows(page: Worksheet, xml: bytes) -> list[Row]:
    rows = [Row(line, texts, number=line) for line, cells in _cells(page, xml) if any(texts := list(map(_text, cells)))]
    lines = [row.line for row in rows]
    for merged in re.findall(rb'mergeCell ref="([A-Z]+\d+:[A-Z]+\d+)"', xml):
        column, top, _, bottom = range_boundaries(merged.decode())
        first = bisect_right(lines, top)
        if first and lines[first - 1] == top and (text := rows[first - 1].cell(column - 1)):
            for row in rows[first : bisect_right(lines, bottom)]:
                row.cells.extend([""] * (column - len(row.cells)))
                row.cells[column - 1] = text
    return rows


def _text(cell: Cell) -> str:
    value = cell.value
    if value is None:
        return ""
    if isinstance(value, int | float) and not isinstance(value, bool):
        if isinstance(value, int) and not cell.number_format.strip("0"):  # 7 shown as 007
            return Exact(str(value).zfill(len(cell.number_format)))
        if not (marks := _format_marks(cell.number_format)):
            return Exact.of(value)
        number = Formatted(Exact.of(value))
        number.shown = _shown(value, marks, in_full=True)
        number.rounded = _shown(value, marks, in_full=False)
        return number
    return tidy(str(value).replace("_x000D_", "").replace("_x0000_", "")).strip()


def _shown(value: float, marks: list[str], in_full: bool) -> str:
    """The number in a format of digits and literal text, such as 0.00, 0% or "A"00-00.

    `in_full` adds the decimals that the format would round away, so that numbers that differ never read alike.
    """
    point = marks.index(".") if "." in marks else len(marks)
    needed = marks[point:].count("0")
    places = needed + marks[point:].count("#")
    scale = 100 if "%" in marks else 1
    size: float | Decimal = abs(value) * scale
    if in_full:
        # Excel works to 15 digits, and those beyond are what its arithmetic leaves behind.
        size = Decimal(f"{abs(value):.15g}" if value % 1 else str(abs(value))) * scale
        places = max(places, len(f"{size.normalize():f}".partition(".")[2]))
    whole, _, fraction = f"{size:{',' * (',' in marks)}.{places}f}".partition(".")
    digits = list(whole.zfill(marks[:point].count("0")))
    decimals = list(fraction[:needed] + fraction[needed:].rstrip("0"))
    texts = [mark.strip('"').removeprefix("\\") if mark != "," else "" for mark in marks]
    before, after = (
        [at for at in part if marks[at] in ("0", "#")] for part in (range(point), range(point, len(marks)))
    )
    for at in reversed(before):
        texts[at] = "".join(digits) if at == before[0] else digits.pop() if digits else ""
    for at in after:
        texts[at] = decimals.pop(0) if decimals else ""
    if decimals:
        texts[(after or before)[-1]] += "." * (not after) + "".join(decimals)
    return "-" * (value < 0) + "".join(texts).strip().removesuffix(".")


@lru_cache
def _format_marks(number_format: str) -> list[str]:
    """The marks of its part for positive numbers, without colours and padding. Empty unless it is a plain one."""
    marks = re.findall(r'"[^"]*"|[\\_*].|\[[^\]]*\]|.', number_format.partition(";")[0])
    is_plain = {"0", "#"} & set(marks) and not {"E", "e", "?", "/"} & set(marks) and marks.count(".") < 2
    return [mark for mark in marks if mark[0] not in "_*["] if is_plain else []


def _check_formulas(source: str, page: Worksheet, xml: bytes, content: bytes) -> None:
    """A formula that no spreadsheet program has yet calculated would read as an empty cell."""
    formulas = load_workbook(io.BytesIO(content), read_only=True)[page.title]
    for (_, written), (_, calculated) in zip(_cells(formulas, xml), _cells(page, xml), strict=False):
        for formula, result in zip(written, calculated, strict=False):
            if formula.data_type == "f" and result.value is None and result.data_type == "n":
                raise InputError(
                    f"{source}, cell {formula.coordinate}: the formula has no stored result. "
                    "Open the workbook in a spreadsheet program and save it."
                )
