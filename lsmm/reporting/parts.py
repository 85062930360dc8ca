"""The folders tables/ and figures/ of a report: filling them anew, reading them for the page, and one file of them."""

import json
import shutil
from collections.abc import Callable, Iterable
from dataclasses import asdict, replace
from pathlib import Path
from tempfile import TemporaryDirectory

from lsmm._support.files import atomic_path, write_text
from lsmm._support.suggestions import suggestion
from lsmm.errors import InputError
from lsmm.reporting.page import Picture
from lsmm.reporting.table import Band, Cell, Row, Table

_CELLS = "cells.json"


def write_anew(folder: Path, write: Callable[[Path], None]) -> None:
    """Fill the folder, so that no table or figure outlasts the study that supported it."""
    shutil.rmtree(folder, ignore_errors=True)
    (folder / "captions").mkdir(parents=True)
    write(folder)


def write_one(file: Path, write: Callable[[Path], None]) -> None:
    """Write one of the files with which `write` fills a folder, and leave the others as they are."""
    with TemporaryDirectory() as scratch:
        write(Path(scratch))
        names = sorted(each.name for each in Path(scratch).iterdir() if each.suffix == file.suffix)
        if file.name not in names:
            way_out = suggestion(file.name, names) if names else f"It has no {file.suffix} file there."
            raise InputError(f"The study has no {file}. {way_out}")
        with atomic_path(file) as target:
            shutil.copyfile(Path(scratch, file.name), target)


def write_cells(folder: Path, tables: Iterable[Table]) -> None:
    """The tables as they are shown, with their marks."""
    shown = [asdict(replace(table, data=None)) for table in tables]
    write_text(folder / _CELLS, json.dumps(shown, ensure_ascii=False))


def _row(written: dict[str, str] | list[str | dict[str, object]]) -> Row:
    if isinstance(written, dict):
        return Band(**written)
    return [cell if isinstance(cell, str) else Cell(**cell) for cell in written]  # type: ignore[arg-type]


def read_cells(folder: Path) -> dict[str, Table]:
    written = json.loads((folder / _CELLS).read_text(encoding="utf-8"))
    return {table["name"]: Table(**table | {"rows": [_row(row) for row in table["rows"]]}) for table in written}


def read_pictures(folder: Path) -> dict[str, Picture]:
    captions = json.loads((folder / "captions.json").read_text(encoding="utf-8"))["captions"]
    return {name: Picture(folder / f"{name}.png", caption) for name, caption in captions.items()}
