"""Results: text and tables on standard output, and tables in files."""

import csv
import io
import os
import re
import sys
from argparse import Namespace
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from pathlib import Path
from typing import TextIO

from lsmm._support.files import PUBLIC, Access, atomic_path, one_line, spreadsheet_safe
from lsmm.cli.messages import STANDARD_OUTPUT_NAME, writing
from lsmm.datasets.options import READER_OPTIONS, input_files
from lsmm.errors import InputError
from lsmm.evaluation.rules import ALL_OTHERS, Rules
from lsmm.preparation.features import FeaturePreparation

STANDARD_OUTPUT = "-"
_DELIMITERS = {".csv": ",", ".txt": ",", "": ",", ".tsv": "\t"}
_OUTPUT_FLAGS = {"output": "-o", "html": "--html", "held_out": "--held-out"}
# A terminal obeys these. Tabs and line feeds do no harm there, and CSV can hold them.
_CONTROLS = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]")
_MOST_ROWS, _MOST_COLUMNS, _MOST_CHARACTERS = 2**20, 2**14, 2**15 - 1
_NOT_IN_XML = re.compile(r"[\x00-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")
_TOO_LARGE = "The table is too large for an Excel sheet. Write it as .csv."

Cell = str | float | None
Rows = Iterable[Sequence[Cell]]


def output_path(arguments: Namespace, option: str = "output") -> Path:
    """Where that option points. It is checked before the work starts, and is no input nor another output."""
    name, given = _OUTPUT_FLAGS[option], getattr(arguments, option)
    target = Path(given).expanduser().resolve()
    if given.endswith(os.sep) or (target.exists() and not target.is_file()):
        raise InputError(f"{name} {given!r} is a folder or a device. Name a file.")
    for source in _inputs(arguments):
        if target.exists() and source.exists() and target.samefile(source):
            raise InputError(f"{name} {given} would overwrite the input {source}. Choose another name.")
    for other in _OUTPUT_FLAGS.keys() - {option}:
        if getattr(arguments, other, None) and Path(getattr(arguments, other)).expanduser().resolve() == target:
            raise InputError(f"{name} and {_OUTPUT_FLAGS[other]} both name {given}. Give each a file of its own.")
    folder = next(parent for parent in target.parents if parent.exists())
    if not folder.is_dir() or not os.access(folder, os.W_OK):
        raise InputError(f"{name} {given} cannot be written: {folder} is not a folder that you can write to.")
    return target


def input_access(arguments: Namespace) -> Access:
    """Who may read all of a command's inputs, and so a table that quotes their rows."""
    return Access.to(_inputs(arguments))


def _inputs(arguments: Namespace) -> list[Path]:
    models = [arguments.model] if "model" in arguments else []
    files = [*arguments.files, *(getattr(arguments, "validation", None) or [])]
    options = {name: value for name, value in vars(arguments).items() if name in READER_OPTIONS}
    return [Path(each).expanduser() for each in [*models, *input_files(files, options)]]


def table_path(arguments: Namespace, option: str = "output") -> Path | None:
    """None stands for standard output."""
    if (given := getattr(arguments, option)) in (None, STANDARD_OUTPUT):
        return None
    target = output_path(arguments, option)
    if target.suffix.lower() not in (*_DELIMITERS, ".xlsx"):
        raise InputError(
            f"{_OUTPUT_FLAGS[option]} {given}: a table cannot be written as {target.suffix}. Use .csv, .tsv or .xlsx."
        )
    return target


def write_table(path: Path | None, header: Sequence[str], rows: Rows, access: Access = PUBLIC) -> None:
    """Text stays text in a spreadsheet. None and NaN are empty cells."""
    lines = _lines(header, rows)
    if path is None:
        if isinstance(sys.stdout, io.TextIOWrapper):
            sys.stdout.reconfigure(encoding="utf-8", errors="replace")
        harmless = ([_CONTROLS.sub(" ", cell) if isinstance(cell, str) else cell for cell in line] for line in lines)
        with writing(STANDARD_OUTPUT_NAME):
            _write_delimited(sys.stdout, harmless, ",")
        return
    with writing(path), atomic_path(path, access) as scratch:
        if path.suffix.lower() == ".xlsx":
            _write_workbook(scratch, lines)
        else:
            with scratch.open("w", encoding="utf-8", errors="replace", newline="") as file:
                _write_delimited(file, lines, _DELIMITERS[path.suffix.lower()])


def show(*lines: str) -> None:
    """Print text for people, whatever the terminal's encoding."""
    encoding = sys.stdout.encoding or "utf-8"
    with writing(STANDARD_OUTPUT_NAME):
        for line in lines:
            print(one_line(line).encode(encoding, "backslashreplace").decode(encoding))


def aligned(rows: Sequence[Sequence[str]], right: Iterable[int] = ()) -> list[str]:
    """The rows as lines, in columns. Those in `right` are set right."""
    widths, flush_right = [max(map(len, column)) for column in zip(*rows, strict=True)], set(right)
    formats = [f"{'>' if column in flush_right else '<'}{width}" for column, width in enumerate(widths)]
    return ["  ".join(map(format, row, formats)).rstrip() for row in rows]


def reduction_summary(preparation: FeaturePreparation) -> str:
    return (
        f"{preparation.reduction_.upper()} reduces {preparation.n_features_in_:,} features to "
        f"{preparation.n_features_out_:,}, with {preparation.variance_kept_:.1%} of the variance"
    )


def rule_flags(rules: Rules) -> list[str]:
    flags = ["--threshold", str(rules.pooled)] if rules.pooled and ALL_OTHERS not in rules.by_label else []
    for label, rule in rules.by_label.items():
        flags += (
            [f"--label-threshold={label}={rule}"] if label.startswith("-") else ["--label-threshold", f"{label}={rule}"]
        )
    return flags


def rounded(value: float) -> float:
    return float(f"{value:.6g}")


def _lines(header: Sequence[str], rows: Rows) -> Iterator[list[Cell]]:
    # The first column bears the user's name for it, which may be one of ours.
    first = header[0]
    while first in header[1:]:
        first += "_"
    yield [first, *header[1:]]
    for row in rows:
        yield [None if cell != cell else cell for cell in row]


def _write_delimited(file: TextIO, lines: Rows, delimiter: str) -> None:
    csv.writer(file, delimiter=delimiter, lineterminator="\n").writerows(map(spreadsheet_safe, line) for line in lines)


def _write_workbook(path: Path, lines: Rows) -> None:
    from openpyxl import Workbook
    from openpyxl.cell import WriteOnlyCell

    book = Workbook(write_only=True)
    sheet = book.create_sheet("lsmm")
    sheet.freeze_panes = "B2"

    def as_text(text: str) -> object:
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
