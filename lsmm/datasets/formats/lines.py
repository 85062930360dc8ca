"""Formats with a record for each row: JSON Lines, a JSON array, and fastText's `__label__news some text`."""

import json
import re
import sys
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

import numpy as np

from lsmm.datasets.cells import Exact
from lsmm.datasets.formats.sources import Text
from lsmm.datasets.formats.values import columns_of, plain_name
from lsmm.datasets.messages import counted, listed, notice
from lsmm.datasets.structures import DEEPEST, depth
from lsmm.datasets.table import CellTable, Column, Request
from lsmm.errors import InputError

FASTTEXT_LABEL = re.compile(r"(?<!\S)__label__(\S+)", re.ASCII)


def read_json_lines(path: Path, text: Text, request: Request) -> CellTable:
    decoder = _decoder()
    numbers, records = [], []
    for number, line in _lines(text):
        try:
            record = decoder.decode(line)
        except (ValueError, RecursionError):
            record = None
        if not isinstance(record, dict) or depth(record) > DEEPEST:
            raise InputError(
                f'{path}, line {number} is not one whole JSON object. Write each row as {{"name": value}} on one line.'
            )
        numbers.append(number)
        records.append({sys.intern(field): value for field, value in record.items()})
    if len(records) == 1 and not {".jsonl", ".ndjson"} & set(path.suffixes) and _holds_rows(records[0]):
        raise InputError(
            f"{path} holds one JSON object, with the rows inside its fields ({listed(records[0], 3)}). "
            "Save an array with an object for each row, as pandas does with orient='records'."
        )
    table = _records_table(path, records, [f"{path}, line {number}" for number in numbers], request)
    return replace(table, row_numbers=_row_numbers(numbers, text))


def read_json_array(path: Path, text: str, request: Request) -> CellTable:
    request.refuse_skipping(str(path))
    try:
        records = _decoder().decode(text)
    except json.JSONDecodeError as error:
        raise InputError(
            f"{path}, line {error.lineno}, column {error.colno}: this is not valid JSON ({error.msg}). "
            "Mend it or, if it is cut short, copy it again."
        ) from None
    except RecursionError:
        raise InputError(
            f"{path} nests its values too deeply. Save an array with a plain object for each row."
        ) from None
    if not isinstance(records, list):
        raise InputError(f"{path} holds no JSON array. Save one, with an object for each row.")
    places = [f"{path}, item {number + 1}" for number in range(len(records))]
    for place, record in zip(places, records, strict=True):
        if not isinstance(record, dict) or depth(record) > DEEPEST:
            raise InputError(f'{place} is not a plain JSON object. Write each row as {{"name": value}}.')
    return _records_table(path, records, places, request)


def _decoder() -> json.JSONDecoder:
    return json.JSONDecoder(parse_float=Exact, parse_int=Exact, parse_constant=lambda _: None, strict=False)


def _holds_rows(record: dict) -> bool:
    """Whether an object is a whole table, with a field for each column or one for all the rows."""
    sizes = {len(value) if isinstance(value, dict | list) else 0 for value in record.values()}
    return len(sizes) == 1 and min(sizes) > 1


def _records_table(path: Path, records: list[dict], places: list[str], request: Request) -> CellTable:
    fields = dict.fromkeys(field for record in records for field in record)
    request.options.limits.check_dense(path, len(records), len(fields))
    columns = []
    for field in fields:
        columns += columns_of(str(path), plain_name(field), [record.pop(field, None) for record in records], request)
    return CellTable(str(path), columns, places)


def read_fasttext(path: Path, text: Text) -> CellTable:
    lines = dict(_lines(text))
    places = [f"{path}, line {number}" for number in lines]
    numbers = _row_numbers(list(lines), text)
    found = map(FASTTEXT_LABEL.findall, lines.values())
    tags = [[tag for word in words for tag in re.split(",?__label__", word)] for words in found]
    labels = Column(
        "labels", [json.dumps(row, ensure_ascii=False) if row else "" for row in tags], known_kind="structure"
    )
    texts = Column("text", [FASTTEXT_LABEL.sub("", line).strip() for line in lines.values()], known_kind="text")
    if glued := [place for place, cell in zip(places, texts.cells, strict=True) if "__label__" in cell]:
        notice(
            f"{glued[0]}: a __label__ was read as text ({counted(len(glued), 'line')} in all). "
            "If it is a label, put a space before it and its name right after it."
        )
    if joined := [place for place, row in zip(places, tags, strict=True) if any("\u00a0" in tag for tag in row)]:
        notice(
            f"{joined[0]}: a label holds a no-break space ({counted(len(joined), 'line')} in all). "
            "If the label ends there, put a plain space in its place."
        )
    roles = {"tags": "labels", "text": "text"}
    return CellTable(str(path), [labels, texts], places, roles=roles, positional="fasttext", row_numbers=numbers)


def _lines(text: Text) -> Iterator[tuple[int, str]]:
    """The number and the text of each line that is not empty."""
    return ((number, line) for number, line in enumerate(text.lines(), 1) if line.strip())


def _row_numbers(lines: list[int], text: Text) -> np.ndarray:
    """An empty line holds its place, but one that was skipped above the first row does not."""
    return np.array(lines) - sum(skipped < lines[0] for skipped in text.blanked)
