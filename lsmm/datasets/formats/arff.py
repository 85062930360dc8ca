"""ARFF, dense or sparse, with labels declared in Mulan's way (an XML file) or MEKA's (-C n)."""

import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from itertools import zip_longest
from pathlib import Path
from xml.etree import ElementTree

import numpy as np

from lsmm.datasets.cells import are_truths, tidy, truth
from lsmm.datasets.formats.sources import parsing, read_bytes
from lsmm.datasets.messages import counted, listed, shown
from lsmm.datasets.options import Limits, companion_files
from lsmm.datasets.table import CellTable, Column, Request
from lsmm.errors import InputError, TooLargeError

_QUOTED = r"""'(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*\""""
_ATTRIBUTE = re.compile(rf"@attribute\s+({_QUOTED}|[^\s{{]+)\s*(.+)", re.IGNORECASE)
_TOKEN = re.compile(rf"{_QUOTED}|[^\s,]+")
_FIELD = re.compile(rf"(?:^|,)(\s*+(?:\d+\s+)?(?:{_QUOTED})\s*(?=,|$)|[^,]*)")
_BEFORE_COMMENT = re.compile(rf"(?:{_QUOTED}|[^%])*")
_MEKA_FLAG = re.compile(r"(?<![^\s:'\"])-([Cc])\s*(-?\d{1,18})")
_ESCAPES = {"n": "\n", "t": "\t", "r": "\n"}


@dataclass
class _Attribute:
    name: str
    numeric: bool = False
    levels: list[str] | None = None


Tokeniser = Callable[[str], list[str]]


def read_arff(path: Path, text: str, request: Request) -> CellTable:
    try:
        relation, table = _table(path, text, _weka_tokens, request.options.limits)
    except TooLargeError:
        raise
    except InputError as error:
        # Weka would refuse the file, but other programs write spaces in a value without quotes.
        try:
            relation, table = _table(path, text, _fields, request.options.limits)
        except InputError:
            raise error from None
    if request.with_labels and len(table):
        table.declared_labels = _declared_labels(path, relation, table)
    return table


def _table(path: Path, text: str, tokens: Tokeniser, limits: Limits) -> tuple[str, CellTable]:
    limits.check(path, columns=text.count("@attribute") + text.count("@ATTRIBUTE"))
    lines = _lines(text)
    relation, attributes = _header(path, lines, tokens)
    rows = {f"{path}, line {number}": row for number, row in lines}
    is_sparse = any(row.startswith("{") for row in rows.values())
    stored_whole = [a for a in attributes if not is_sparse or not (a.numeric or a.levels == ["0", "1"])]
    limits.check_dense(path, len(rows), len(stored_whole))
    columns = (_sparse_columns if is_sparse else _dense_columns)(attributes, rows, tokens) if rows else []
    return relation, CellTable(str(path), columns, list(rows))


def mulan_labels(path: Path, table: CellTable) -> list[str]:
    """The columns that a Mulan XML file names, at any depth of its hierarchy, in the table's order."""
    with parsing(path, "an XML file of labels"):
        root = ElementTree.fromstring(read_bytes(path, Limits()).lstrip())
        names = [node.attrib["name"] for node in root.iter() if node.tag.rpartition("}")[2] == "label"]
    if not names:
        raise InputError(f'{path} names no labels. It should hold a <label name="..."/> for each.')
    chosen = {table.find(tidy(name), f"a label in {path}") for name in names}
    return [column.name for column in table.columns if column in chosen]


def _declared_labels(path: Path, relation: str, table: CellTable) -> list[str]:
    if companions := companion_files(path):
        return mulan_labels(companions[0], table)
    flags = dict(reversed(_MEKA_FLAG.findall(relation)))  # the first of each counts
    count = int(flags.get("C") or flags.get("c") or 0)
    if abs(count) > len(table.columns):
        raise InputError(
            f"{path}: @relation says -C {count}, but there are {len(table.columns)} attributes. Correct the count."
        )
    return table.names[:count] if count >= 0 else table.names[count:]


def _lines(text: str) -> Iterator[tuple[int, str]]:
    for number, line in enumerate(text.split("\n"), 1):
        if "%" in line:
            line = _BEFORE_COMMENT.match(line)[0]  # type: ignore[index]
        if line := line.strip():
            yield number, line


def _header(path: Path, lines: Iterator[tuple[int, str]], tokens: Tokeniser) -> tuple[str, list[_Attribute]]:
    relation = ""
    attributes: list[_Attribute] = []
    for number, line in lines:
        match = _ATTRIBUTE.fullmatch(line)
        if line.lower().startswith("@relation"):
            relation = line
        elif line.lower() == "@data" and attributes:
            return relation, attributes
        elif match and match[2].startswith("{") and match[2].endswith("}"):
            levels = dict.fromkeys(_unquoted(level) for level in tokens(match[2][1:-1]))
            attributes.append(_Attribute(_unquoted(match[1]), levels=list(levels)))
        elif match and re.match(r"(numeric|real|integer|string|date)\b", match[2], re.IGNORECASE):
            attributes.append(_Attribute(_unquoted(match[1]), numeric=match[2][0].lower() in "nri"))
        else:
            raise InputError(
                f"{path}, line {number}: {shown(line)} is not understood. An ARFF header has @relation, "
                "then an @attribute (numeric, {a,b}, string or date) for each column, then @data."
            )
    raise InputError(f"{path} has no @data line. It may be cut short: copy it again.")


def _weka_tokens(text: str) -> list[str]:
    """Commas and white space both separate, unless they are quoted."""
    return _TOKEN.findall(text) if "'" in text or '"' in text else text.replace(",", " ").split()


def _fields(text: str) -> list[str]:
    return [field.strip() for field in (_FIELD.findall(text) if "," in text else text.split("\t"))]


def _unquoted(field: str) -> str:
    if len(field) > 1 and field[0] == field[-1] and field[0] in "'\"":
        return re.sub(r"\\(.)", lambda match: _ESCAPES.get(match[1], match[1]), field[1:-1])
    return field


def _dense_fields(row: str, width: int, place: str, tokens: Tokeniser) -> list[str]:
    fields = tokens(row)
    if len(fields) == width + 1 and not fields[-1]:
        fields.pop()
    if len(fields) != width:
        cause = "Quote a value that holds a space or a comma." if len(fields) > width else "Write ? if one is missing."
        cause = "Remove the row's weight." if row.endswith("}") else cause
        raise InputError(f"{place} has {counted(len(fields), 'value')} for {width} attributes. {cause}")
    return fields


def _dense_columns(attributes: list[_Attribute], rows: dict[str, str], tokens: Tokeniser) -> list[Column]:
    grid = [_dense_fields(row, len(attributes), place, tokens) for place, row in rows.items()]
    columns, places = zip(*grid, strict=True), list(rows)
    return [_column(attribute, fields, None, places) for attribute, fields in zip(attributes, columns, strict=True)]


def _sparse_columns(attributes: list[_Attribute], rows: dict[str, str], tokens: Tokeniser) -> list[Column]:
    stored: list[dict[int, str]] = [{} for _ in attributes]
    for index, (place, row) in enumerate(rows.items()):
        if not row.startswith("{"):
            for cells, field in zip(stored, _dense_fields(row, len(attributes), place, tokens), strict=True):
                cells[index] = field
            continue
        if not row.endswith("}") or re.search(r"\}[\s,]*\{[\d. ]+\}$", row):
            raise InputError(f"{place}: a sparse row must be one pair of braces, with no weight after it.")
        words = tokens(row[1:-1] + ",")
        if tokens is _fields:
            words = [word for field in words for word in field.split(None, 1)]
        for number, field in zip_longest(words[::2], words[1::2]):
            position = int(number) if field and number.isdecimal() and len(number) < 19 else len(stored)
            if position >= len(stored) or index in stored[position]:
                raise InputError(
                    f"{place}: {shown(number)} should be an attribute's index, from 0 to {len(stored) - 1} "
                    "and used once in the row, and then its value."
                )
            stored[position][index] = field
    places = list(rows)
    return [
        _column(attribute, list(cells.values()), np.array(list(cells), dtype=np.int64), places)
        for attribute, cells in zip(attributes, stored, strict=True)
    ]


def _column(attribute: _Attribute, fields: Sequence[str], rows: np.ndarray | None, places: list[str]) -> Column:
    """`rows` says where the fields of a sparse file stand. A cell left out is 0, or the first category."""
    name, levels, size = attribute.name, attribute.levels, len(places)

    def refuse(field: str, expected: str) -> InputError:
        index = fields.index(field)
        place = places[index if rows is None else rows[index]]
        return InputError(f"{place}: {shown(field)} in {name!r} is not {expected}. Write ? if it is missing.")

    if attribute.numeric:
        values = np.empty(len(fields))
        for index, field in enumerate(fields):
            try:
                values[index] = np.nan if field == "?" else float(field.strip("'\""))
            except ValueError:
                raise refuse(field, "a number") from None
        return Column(name, values, rows, size)
    meanings = {field: "" if field == "?" else _unquoted(field) for field in dict.fromkeys(fields)}
    if levels is not None:
        allowed = set(levels)
        for field, meaning in meanings.items():
            if field != "?" and meaning not in allowed:
                raise refuse(field, f"one of {listed(levels)}")
        if levels and are_truths(levels) and len(set(map(truth, levels))) == len(levels):
            truths = {field: truth(meaning) for field, meaning in meanings.items()}
            values = np.array([truths[field] for field in fields], dtype=np.float64)
            if rows is not None and truth(levels[0]):  # so the cells that are left out are 1
                full = np.ones(size)
                full[rows] = values
                rows = np.flatnonzero(full)
                values = full[rows]
            return Column(name, values, rows, size)
    cells = [levels[0] if levels else ""] * size
    for row, field in zip(range(size) if rows is None else rows, fields, strict=True):
        cells[row] = meanings[field] if levels else meanings[field].strip()
    return Column(name, cells, levels=levels)
