"""A table as an Excel workbook, in which text stays text."""

import io
import re
from collections.abc import Iterable, Sequence
from contextlib import suppress
from pathlib import Path

from openpyxl import Workbook
from openpyxl.cell import Cell, WriteOnlyCell

from lsmm.errors import InputError

_MOST_ROWS, _MOST_COLUMNS, _MOST_CHARACTERS = 2**20, 2**14, 2**15 - 1
_NOT_IN_XML = re.compile(r"[\x00-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")
_TOO_LARGE = "The table is too large for an Excel sheet. Write it as .csv."


def write_workbook(path: Path, lines: Iterable[Sequence[str | float | None]]) -> None:
    book = Workbook(write_only=True)
    sheet = book.create_sheet("lsmm")
    sheet.freeze_panes = "B2"

    def as_text(text: str) -> Cell:
        if len(text) > _MOST_CHARACTERS:
            raise InputError(_TOO_LARGE)
        cell = WriteOnlyCell(sheet, _NOT_IN_XML.sub(" ", text))
        cell.data_type = "s"
        return cell

    try:
        for number, line in enumerate(lines):
            if number >= _MOST_ROWS or len(line) > _MOST_COLUMNS:
                raise InputError(_TOO_LARGE)
            sheet.append([as_text(cell) if isinstance(cell, str) else cell for cell in line])
    except BaseException:
        with suppress(Exception):  # left open, it would print a traceback at exit
            sheet.close()
        raise
    sheet.close()
    # In memory first, for openpyxl leaves its archive open when a write fails.
    book.save(packed := io.BytesIO())
    path.write_bytes(packed.getbuffer())
