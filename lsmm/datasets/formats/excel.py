"""Excel workbooks (.xlsx, .xlsm)."""

import io
import re
import warnings
import zipfile
from pathlib import Path
from typing import Any

import openpyxl

from lsmm.datasets.cells import Exact, key, tidy
from lsmm.datasets.formats.grid import Row, find_header, name_matches, to_table
from lsmm.datasets.formats.sources import parsing
from lsmm.datasets.messages import listed, notice
from lsmm.datasets.table import CellTable
from lsmm.errors import InputError


def read_excel(
    path: Path, content: bytes, wanted: set[str], sheet: str | int | None, header_row: int | None
) -> CellTable:
    with parsing(path, "an Excel workbook"), warnings.catch_warnings():
        warnings.filterwarnings("ignore", module="openpyxl")  # about styles and extensions that it drops
        has_merges, has_formulas = _features_used(content)
        # Only the slower, full mode knows of merged cells.
        book = openpyxl.load_workbook(io.BytesIO(content), read_only=not has_merges, data_only=True)
        pages = _candidates(path, book.worksheets, sheet)
        grids = {page.title: rows for page in pages if (rows := _rows(page))}
        if not grids:
            raise InputError(f"{path}: there are no cells in {listed(page.title for page in pages)}.")
        title = _choose(path, grids, wanted)
        source = f"{path}, sheet {title!r}" if len(book.worksheets) > 1 else str(path)
        if has_formulas:
            _check_formulas(source, book[title], content)
    return to_table(source, grids[title], wanted, header_row, "row")


def _features_used(content: bytes) -> tuple[bool, bool]:
    archive = zipfile.ZipFile(io.BytesIO(content))
    sheets = [archive.read(name) for name in archive.namelist() if name.startswith("xl/worksheets/")]
    return any(b"mergeCell " in xml for xml in sheets), any(re.search(rb"[<:]f[ >]", xml) for xml in sheets)


def _candidates(path: Path, pages: list[Any], sheet: str | int | None) -> list[Any]:
    if sheet is None:
        return [page for page in pages if page.sheet_state == "visible"]
    by_name = [page for page in pages if key(page.title) == key(str(sheet))]
    by_number = [page for position, page in enumerate(pages, 1) if str(position) == str(sheet)]
    found = (by_number or by_name) if isinstance(sheet, int) else (by_name or by_number)
    if not found:
        raise InputError(f"{path} has no sheet {sheet!r}. It has {listed(page.title for page in pages)}.")
    return found[:1]


def _choose(path: Path, grids: dict[str, list[Row]], wanted: set[str]) -> str:
    """The sheet that has the wanted columns or, failing that, the most cells."""
    headers = {title: rows[find_header(rows, wanted)] for title, rows in grids.items()}
    matches = {title: name_matches(header, wanted) for title, header in headers.items()}
    best = max(grids, key=lambda title: (matches[title], sum(len(row.filled) for row in grids[title])))
    names = {title: set(map(key, header.filled)) for title, header in headers.items()}
    rivals = [title for title in grids if names[title] == names[best] or matches[title] == matches[best] > 1]
    if len(rivals) > 1:
        raise InputError(f"{path}: the sheets {listed(rivals)} could each be the data. Choose one with `sheet`.")
    if len(grids) > 1:
        others = listed(title for title in grids if title != best)
        notice(f"{path}: the sheet {best!r} was read, and not {others}. To choose another, set `sheet`.")
    return best


def _cells(page: Any) -> Any:
    if page.parent.read_only:
        page.reset_dimensions()  # some programs write wrong ones
    return page.iter_rows(min_row=1, min_col=1)


def _rows(page: Any) -> list[Row]:
    grid = [[_text(cell) for cell in row] for row in _cells(page)]
    for merged in [] if page.parent.read_only else page.merged_cells.ranges:
        for cells in grid[merged.min_row : merged.max_row]:
            cells[merged.min_col - 1] = grid[merged.min_row - 1][merged.min_col - 1]
    rows = [Row(line, cells) for line, cells in enumerate(grid, 1) if any(cells)]
    width = max((len(row.cells) for row in rows), default=0)
    return [Row(line, cells + [""] * (width - len(cells))) for line, cells in rows]


def _text(cell: Any) -> str:
    value = cell.value
    if value is None:
        return ""
    if isinstance(value, int | float) and not isinstance(value, bool):
        padded = isinstance(value, int) and not cell.number_format.strip("0")  # 7 shown as 007
        return Exact(str(value).zfill(len(cell.number_format))) if padded else Exact.of(value)
    return tidy(str(value).replace("_x000D_", "").replace("_x0000_", "")).strip()


def _check_formulas(source: str, page: Any, content: bytes) -> None:
    """A formula that no spreadsheet program has yet calculated would read as an empty cell."""
    formulas = openpyxl.load_workbook(io.BytesIO(content), read_only=True)[page.title]
    for written, calculated in zip(_cells(formulas), _cells(page), strict=False):
        for formula, result in zip(written, calculated, strict=False):
            if formula.data_type == "f" and result.value is None and result.data_type == "n":
                raise InputError(
                    f"{source}, cell {formula.coordinate}: the formula has no stored result. "
                    "Open the workbook in a spreadsheet program and save it."
                )
