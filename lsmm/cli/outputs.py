"""Results: text and tables on standard output, and tables in files."""

import csv
import io
import os
import re
import sys
from argparse import Namespace
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import Any, TextIO

from lsmm._support.files import atomic_path
from lsmm._support.text import one_line, spreadsheet_safe
from lsmm.datasets.options import companion_files
from lsmm.errors import InputError

STANDARD_OUTPUT = "-"
_DELIMITERS = {".csv": ",", ".txt": ",", "": ",", ".tsv": "\t"}
_EXCEL_ROWS, _EXCEL_COLUMNS = 2**20, 2**14

Rows = Iterable[Sequence[Any]]


def output_path(arguments: Namespace) -> Path:
    """Where -o points. It is checked before the work starts, and is never one of the command's inputs."""
    target = Path(arguments.output).expanduser().resolve()
    if arguments.output.endswith(os.sep) or (target.exists() and not target.is_file()):
        raise InputError(f"-o {arguments.output!r} is a folder or a device. Name a file.")
    given = [*arguments.files, getattr(arguments, "model", ""), *(getattr(arguments, "labels", None) or [])]
    inputs = [*given, *(side for file in arguments.files for side in companion_files(file))]
    for source in (os.path.expanduser(each) for each in inputs):  # noqa: PTH111  (labels need not be paths)
        if target.exists() and os.path.exists(source) and target.samefile(source):  # noqa: PTH110
            raise InputError(f"-o {arguments.output} would overwrite the input {source}. Choose another name.")
    folder = next(parent for parent in target.parents if parent.exists())
    if not folder.is_dir() or not os.access(folder, os.W_OK):
        raise InputError(f"-o {arguments.output} cannot be written: {folder} is not a folder that you can write to.")
    return target


def table_path(arguments: Namespace) -> Path | None:
    """None stands for standard output."""
    if arguments.output in (None, STANDARD_OUTPUT):
        return None
    target = output_path(arguments)
    if target.suffix.lower() not in (*_DELIMITERS, ".xlsx"):
        raise InputError(f"-o {arguments.output}: a table is not written as {target.suffix}. Use .csv, .tsv or .xlsx.")
    return target


def write_table(path: Path | None, header: Sequence[str], rows: Rows) -> None:
    """Text stays text in a spreadsheet. None and NaN are empty cells."""
    lines = _lines(header, rows)
    if path is None:
        if isinstance(sys.stdout, io.TextIOWrapper):
            sys.stdout.reconfigure(encoding="utf-8")
        _write_delimited(sys.stdout, lines, ",")
        return
    with atomic_path(path) as scratch:
        if path.suffix.lower() == ".xlsx":
            _write_excel(scratch, lines)
        else:
            with scratch.open("w", encoding="utf-8", newline="") as file:
                _write_delimited(file, lines, _DELIMITERS[path.suffix.lower()])


def show(*lines: str) -> None:
    """Print text for people, whatever the terminal's encoding."""
    encoding = sys.stdout.encoding or "utf-8"
    for line in lines:
        print(one_line(line).encode(encoding, "backslashreplace").decode(encoding))


def aligned(rows: Sequence[Sequence[str]], right: Iterable[int] = ()) -> list[str]:
    """The rows as lines, in columns. Those in `right` are set right."""
    widths, flush_right = [max(map(len, column)) for column in zip(*rows, strict=True)], set(right)
    formats = [f"{'>' if column in flush_right else '<'}{width}" for column, width in enumerate(widths)]
    return ["  ".join(map(format, row, formats)).rstrip() for row in rows]


def rounded(value: float) -> float:
    return float(f"{value:.6g}")


def _lines(header: Sequence[str], rows: Rows) -> Iterator[list[Any]]:
    # The first column bears the user's name for it, which may be one of ours.
    first = header[0]
    while first in header[1:]:
        first += "_"
    yield [first, *header[1:]]
    for row in rows:
        yield [None if cell != cell else cell for cell in row]


def _write_delimited(file: TextIO, lines: Rows, delimiter: str) -> None:
    csv.writer(file, delimiter=delimiter, lineterminator="\n").writerows(map(spreadsheet_safe, line) for line in lines)


def _write_excel(path: Path, lines: Rows) -> None:
    from openpyxl import Workbook
    from openpyxl.cell import WriteOnlyCell

    book = Workbook(write_only=True)
    sheet = book.create_sheet("lsmm")
    sheet.freeze_panes = "B2"

    def as_text(text: str) -> Any:
        cell = WriteOnlyCell(sheet, re.sub(r"[\x00-\x08\x0b\x0c\x0e-\x1f]", " ", text))  # XML has no such characters
        cell.data_type = "s"
        return cell

    try:
        for number, line in enumerate(lines):
            if number >= _EXCEL_ROWS or len(line) > _EXCEL_COLUMNS:
                raise InputError("The table is too large for an Excel sheet. Write it as .csv.")
            sheet.append([as_text(cell) if isinstance(cell, str) else cell for cell in line])
    finally:
        book.save(path)  # also clears away openpyxl's own scratch file
