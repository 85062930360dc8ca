"""Sections of text, tables and figures as one self-contained HTML page. All text is plain and is escaped.

blocks = ["A paragraph.", table, Picture(png_path, "A caption."), Folded("Details", [Code(text)])]
write_page(path, "Title", "One line under the title.", [Section("Results", blocks)])
"""

import base64
import html
import json
import struct
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from jinja2 import Environment, FileSystemLoader, StrictUndefined

from lsmm._support.files import ROOT, PathLike, write_text
from lsmm.reporting.table import Table

# A rule that writes a page puts this file into its code digest.
TEMPLATE = ROOT / "workflow" / "report" / "page.html"
PIXELS_PER_POINT = 1.6  # figures are shown smaller than they are drawn, to stay sharp


@dataclass(frozen=True)
class Picture:
    png: Path
    caption: str

    @property
    def address(self) -> str:
        return "data:image/png;base64," + base64.b64encode(self.png.read_bytes()).decode()

    @property
    def width(self) -> int:
        return round(struct.unpack(">I", self.png.read_bytes()[16:20])[0] / PIXELS_PER_POINT)


@dataclass(frozen=True)
class Heading:
    text: str


@dataclass(frozen=True)
class Verdict:
    """A paragraph that stands out."""

    text: str
    tone: str = ""  # as a cell's


@dataclass(frozen=True)
class Bullets:
    items: Sequence[str]


@dataclass(frozen=True)
class Link:
    text: str
    address: str  # relative to the page


@dataclass(frozen=True)
class Code:
    text: str


@dataclass(frozen=True)
class Folded:
    """Blocks that stay hidden until the reader opens them."""

    summary: str
    blocks: Sequence["Block"]


Block = str | Heading | Verdict | Bullets | Link | Code | Table | Picture | Folded  # a string is a paragraph


@dataclass(frozen=True)
class Section:
    title: str
    blocks: Sequence[Block]


def headed(title: str, blocks: Sequence[Block]) -> list[Block]:
    return [Heading(title), *blocks] if blocks else []


def folded(summary: str, blocks: Sequence[Block]) -> list[Block]:
    return [Folded(summary, blocks)] if blocks else []


def render_page(title: str, subtitle: str, sections: Sequence[Section]) -> str:
    """The page, with a list of contents. Sections without blocks are left out."""
    environment = Environment(
        loader=FileSystemLoader(TEMPLATE.parent),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters["kind"] = lambda block: type(block).__name__
    filled = [section for section in sections if section.blocks]
    return environment.get_template(TEMPLATE.name).render(title=title, subtitle=subtitle, sections=filled) + "\n"


def write_page(path: PathLike, title: str, subtitle: str, sections: Sequence[Section]) -> None:
    write_text(path, render_page(title, subtitle, sections))


def write_tables(folder: Path, tables: Iterable[Table]) -> None:
    """Each table in every format, and as the page with a caption that Snakemake's report links to."""
    for table in tables:
        table.write(folder)
        write_page(folder / f"{table.name}.html", table.name, "", [Section("", [table])])
        _write_caption(folder, table.name, table.caption)


def write_captions(folder: Path, pictures: Mapping[str, Picture]) -> None:
    captions = {name: picture.caption for name, picture in pictures.items()}
    text = json.dumps({"format_version": 1, "captions": captions}, indent=2, ensure_ascii=False)
    write_text(folder / "captions.json", text + "\n")
    for name, caption in captions.items():
        _write_caption(folder, name, caption)


def _write_caption(folder: Path, name: str, caption: str) -> None:
    """Where workflow/report/tables.rst and figures.rst find it."""
    write_text(folder / "captions" / f"{name}.txt", f"<p>{html.escape(caption)}</p>\n")
