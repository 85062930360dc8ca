"""Captions as files: for the study's page, which so needs no matplotlib, and for `snakemake --report`."""

import html
import json
import re
from collections.abc import Iterable
from pathlib import Path

from lsmm._support.files import PathLike, write_text
from lsmm.errors import InputError
from lsmm.reporting.page import Picture, Section, write_page
from lsmm.reporting.table import Table

FILE_NAME = "captions.json"
FORMAT_VERSION = 1


def file_stems(names: Iterable[str]) -> dict[str, str]:
    """A user's names of metrics or settings as parts of file names, distinct on any system and safe in LaTeX."""
    stems: dict[str, str] = {}
    for name in names:
        stem = re.sub(r"[^a-z0-9]+", "_", name.lower())[:80]
        while stem in stems.values():
            stem += "_"
        stems[name] = stem
    return stems


def write_captions(folder: PathLike, captions: dict[str, str]) -> None:
    text = json.dumps({"format_version": FORMAT_VERSION, "captions": captions}, indent=2, ensure_ascii=False)
    write_text(Path(folder) / FILE_NAME, text + "\n")
    for name, caption in captions.items():
        write_caption(folder, name, caption)


def write_caption(folder: PathLike, name: str, caption: str) -> None:
    """Where workflow/report/caption.rst finds it."""
    write_text(Path(folder, "captions", f"{name}.txt"), f"<p>{html.escape(caption)}</p>\n")


def write_table_pages(folder: PathLike, tables: Iterable[Table]) -> None:
    """Each table as a page with its caption, which is what Snakemake's report links to."""
    for table in tables:
        write_page(Path(folder, f"{table.name}.html"), table.name, "", [Section("", [table])])
        write_caption(folder, table.name, table.caption)


def read_pictures(folder: PathLike) -> dict[str, Picture]:
    path = Path(folder) / FILE_NAME
    stored = json.loads(path.read_text(encoding="utf-8"))
    if stored["format_version"] != FORMAT_VERSION:
        raise InputError(f"{path} comes from another version of lsmm. Delete its folder to draw the figures again.")
    return {name: Picture(Path(folder) / f"{name}.png", caption) for name, caption in stored["captions"].items()}
