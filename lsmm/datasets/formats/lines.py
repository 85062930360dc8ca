"""Formats with a row per line: JSON Lines, and fastText's `__label__news some text`."""

import json
import re
from pathlib import Path

import numpy as np

from lsmm.datasets.cells import Exact
from lsmm.datasets.formats.values import columns_of, plain_name
from lsmm.datasets.messages import counted, notice
from lsmm.datasets.structures import DEEPEST, depth
from lsmm.datasets.table import CellTable, Column, Request
from lsmm.errors import InputError

FASTTEXT_LABEL = re.compile(r"(?<!\S)__label__(\S+)", re.ASCII)


def read_json_lines(path: Path, text: str, request: Request) -> CellTable:
    decoder = json.JSONDecoder(parse_float=Exact, parse_int=Exact, parse_constant=lambda _: None, strict=False)
    records = []
    numbers, places, lines = _lines(path, text)
    for place, line in zip(places, lines, strict=True):
        try:
            record = decoder.decode(line)
        except (ValueError, RecursionError):
            record = None
        if not isinstance(record, dict) or depth(record) > DEEPEST:
            raise InputError(f'{place} is not one whole JSON object. Write each row as {{"name": value}} on one line.')
        records.append(record)
    fields = dict.fromkeys(field for record in records for field in record)
    request.options.limits.check_dense(path, len(records), len(fields))
    columns = []
    for field in fields:
        columns += columns_of(str(path), plain_name(field), [record.get(field) for record in records], request)
    return CellTable(str(path), columns, places, row_numbers=numbers)


def read_fasttext(path: Path, text: str) -> CellTable:
    numbers, places, lines = _lines(path, text)
    tags = [[tag for word in FASTTEXT_LABEL.findall(line) for tag in re.split(",?__label__", word)] for line in lines]
    labels = Column(
        "labels", [json.dumps(row, ensure_ascii=False) if row else "" for row in tags], known_kind="structure"
    )
    texts = Column("text", [FASTTEXT_LABEL.sub("", line).strip() for line in lines], known_kind="text")
    if glued := [place for place, cell in zip(places, texts.cells, strict=True) if "__label__" in cell]:
        notice(
            f"{glued[0]}: a __label__ was read as text ({counted(len(glued), 'line')} in all). "
            "If it is a label, put a space before it and its name right after it."
        )
    roles = {"tags": "labels", "text": "text"}
    return CellTable(str(path), [labels, texts], places, roles=roles, positional="fasttext", row_numbers=numbers)


def _lines(path: Path, text: str) -> tuple[np.ndarray, list[str], list[str]]:
    """The number, the place and the text of each line that is not empty."""
    lines = {number: line for number, line in enumerate(text.split("\n"), 1) if line.strip()}
    return np.array(list(lines)), [f"{path}, line {number}" for number in lines], list(lines.values())
