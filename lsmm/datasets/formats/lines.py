"""Formats with a row per line: JSON Lines, and fastText's `__label__news some text`."""

import json
import re
from collections.abc import Iterator
from pathlib import Path

from lsmm.datasets.cells import Exact, name_key
from lsmm.datasets.formats.grid import NUMBERED_NAME
from lsmm.datasets.formats.sources import suffix
from lsmm.datasets.formats.values import columns_of, plain_name
from lsmm.datasets.structures import DEEPEST, depth
from lsmm.datasets.table import CellTable, Column, Request
from lsmm.errors import InputError

_LABEL = re.compile(r"(?<!\S)__label__(\S+)")


def read_json_lines(path: Path, text: str, request: Request) -> CellTable:
    decoder = json.JSONDecoder(parse_float=Exact, parse_int=Exact, parse_constant=lambda _: None, strict=False)
    records, places = [], []
    for place, line in _lines(path, text):
        try:
            record = decoder.decode(line)
        except (ValueError, RecursionError):
            record = None
        if not isinstance(record, dict) or depth(record) > DEEPEST:
            raise InputError(f'{place} is not one whole JSON object. Write each row as {{"name": value}} on one line.')
        records.append(record)
        places.append(place)
    fields = dict.fromkeys(field for record in records for field in record)
    request.options.limits.check_dense(path, len(records), len(fields))
    columns = []
    for field in fields:
        columns += columns_of(str(path), plain_name(field), [record.get(field) for record in records], request)
    return CellTable(str(path), columns, places)


def is_fasttext(path: Path, text: str, request: Request) -> bool:
    """Whether lines have labels, or are bare texts for a model. A table names its columns, or is asked for them."""
    lines = text[:100_000].lstrip().split("\n", 50)[:50]
    header = {name_key(cell.strip('" ')) for cell in re.split("[\t;,|]", lines[0])}
    options = request.options
    if options.labels != [] or options.header_row or any(map(NUMBERED_NAME.fullmatch, request.wanted)):
        return False
    if options.header_row is None and request.wanted & header:
        return False
    if suffix(path) in (".csv", ".tsv"):
        return bool(_LABEL.search(lines[0]))
    return request.takes_lines or any(map(_LABEL.search, lines))


def read_fasttext(path: Path, text: str) -> CellTable:
    places, lines = zip(*_lines(path, text), strict=True)
    tags = [[tag for word in _LABEL.findall(line) for tag in re.split(",?__label__", word)] for line in lines]
    labels = Column("labels", [json.dumps(row) if row else "" for row in tags])
    texts = Column("text", [_LABEL.sub("", line).strip() for line in lines])
    roles = {"tags": "labels", "text": "text"}
    return CellTable(str(path), [labels, texts], list(places), roles=roles, positional="fasttext")


def _lines(path: Path, text: str) -> Iterator[tuple[str, str]]:
    return ((f"{path}, line {number}", line) for number, line in enumerate(text.split("\n"), 1) if line.strip())
