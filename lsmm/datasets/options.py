"""The options and limits that `load_dataset`, the command line and `config.yaml` share. Nothing heavy loads here."""

import re
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import asdict, dataclass
from numbers import Integral
from os import PathLike as OsPath
from pathlib import Path
from typing import TYPE_CHECKING, Literal, NotRequired, TypedDict

from lsmm._support.files import PathLike
from lsmm.errors import InputError, TooLargeError

if TYPE_CHECKING:
    import pandas as pd

# Counting bytes overstates a file's size, which matters only where a limit is set this low.
_COUNTED_EXACTLY = 100_000
_SEPARATORS = (b",", b"\t", b";", b"|", b":")
_LINES = re.compile(r"\s*([1-9]\d{0,8})\s*|\s*([1-9]\d{0,4})\s*-\s*([1-9]\d{0,4})\s*")

Meaning = Literal["yes", "no", "unknown"]
# YAML reads a bare yes as True, and null as None.
_MEANINGS: dict[str, Meaning] = {
    **dict.fromkeys(("yes", "true", "1"), "yes"),
    **dict.fromkeys(("no", "false", "0"), "no"),
    **dict.fromkeys(("unknown", "none", "nan"), "unknown"),
}


@dataclass(frozen=True)
class Limits:
    """How large a file may be. A reader checks each size as soon as it is known, or merely claimed."""

    max_megabytes: int = 800
    max_rows: int = 10_000_000
    max_columns: int = 2_000_000
    max_cells: int = 500_000_000

    def check(self, source: object, *, size: int = 0, rows: int = 0, columns: int = 0, cells: int = 0) -> None:
        """`size` is in bytes. Rows and columns are not multiplied here, since sparse data has fewer cells."""
        for count, noun, option in (
            ((size + 999_999) // 10**6, "MB or more when unpacked", "max_megabytes"),
            (rows, "rows or lines", "max_rows"),
            (columns, "columns", "max_columns"),
            (cells, "cells", "max_cells"),
        ):
            limit = getattr(self, option)
            if count > limit:
                raise TooLargeError(
                    f"{source} would take {count} {noun}, and the limit is {limit}. "
                    f"If that is right and the memory is there, raise `{option}`."
                )

    def check_dense(self, source: object, rows: int, columns: int) -> None:
        self.check(source, rows=rows, columns=columns, cells=rows * columns)

    def check_text(self, source: object, content: bytes) -> None:
        """Judge a text file by its line ends and separators, before it is decoded."""
        line_end = b"\n" if b"\n" in content else b"\r"
        if (rows := content.count(line_end)) > _COUNTED_EXACTLY:
            self.check(source, rows=rows)
        marks = [mark for mark in _SEPARATORS if mark in content]
        for start, end in _long_lines(content, line_end, max(self.max_columns, _COUNTED_EXACTLY)):
            for mark in marks:
                self.check(source, columns=content.count(mark, start, end) + 1)
        if len(content) > max(self.max_cells, _COUNTED_EXACTLY):
            for mark in marks:
                self.check(source, cells=content.count(mark))


def _long_lines(content: bytes, line_end: bytes, length: int) -> Iterator[tuple[int, int]]:
    """The start and end of each line of at least `length` bytes. It leaps over the short ones."""
    start = 0
    while start + length <= len(content):
        end = content.rfind(line_end, start, start + length)
        if end < 0:
            end = content.find(line_end, start)
            end = len(content) if end < 0 else end
            yield start, end
        start = end + 1


class OptionSchema(TypedDict):
    """An option in JSON Schema."""

    type: str | list[str]
    description: str
    items: NotRequired[dict[str, str]]
    enum: NotRequired[list[str]]
    minimum: NotRequired[int]


def _columns(description: str) -> OptionSchema:
    return {"type": ["array", "string"], "items": {"type": "string"}, "description": description}


def _limit(what: str, default: int) -> OptionSchema:
    return {"type": "integer", "minimum": 1, "description": f"The most {what} (default: {default:,})."}


READER_OPTIONS: dict[str, OptionSchema] = {
    "labels": {
        "type": ["array", "string", "integer"],
        "items": {"type": "string"},
        "description": "Label columns: names, a prefix as in 'tag_*', or a count (3: first three, -3: last).",
    },
    "tags": _columns("The column or columns that list each row's labels, as in news;sport."),
    "label_file": {
        "type": "string",
        "description": "A file that holds the labels. It is joined by the identifier, or else by position.",
    },
    "corrections": {
        "type": ["array", "string"],
        "items": {"type": "string"},
        "description": "Files whose tags replace those of the same identifiers. The later file wins.",
    },
    "text": _columns("Columns of free text, which become tf-idf features."),
    "id": {"type": "string", "description": "The column that identifies a row. Lines that share it merge their tags."},
    "group": {"type": "string", "description": "A column whose equal values keep rows in the same fold."},
    "time": {"type": "string", "description": "A column of dates or numbers that puts the rows in order of time."},
    "ignore": _columns("Columns to leave out."),
    "numeric": _columns("Columns to use as numbers, even if they look like identifiers."),
    "nominal": _columns("Columns to use as categories, even if they look like numbers or identifiers."),
    "sheet": {"type": ["string", "integer"], "description": "The Excel sheet, by name or by number from 1."},
    "empty_labels": {
        "type": "string",
        "enum": ["absent", "untagged", "unknown"],
        "description": "Whether an empty tag or label cell means no, a row to leave out, or an answer not known.",
    },
    "label_values": {
        "type": ["string", "object"],
        "description": "What label cells mean, out of yes, no and unknown, as in Checked=yes,-1=unknown.",
    },
    "tag_separator": {"type": "string", "description": "What stands between tags, if the file leaves doubt."},
    "decimal": {
        "type": "string",
        "enum": [".", ","],
        "description": "The decimal mark, if the file leaves doubt (1,234).",
    },
    "encoding": {"type": "string", "description": "The text encoding, such as cp1250, if it is not found."},
    "header_row": {
        "type": "integer",
        "minimum": 0,
        "description": "The line of the column names, from 1, if it is not found; 0 if there is none.",
    },
    "skip_rows": {
        "type": ["array", "string", "integer"],
        "items": {"type": "integer"},
        "description": "The numbers of lines to leave out, from 1, such as further header rows: 2,3 or 2-3.",
    },
    "trust_quotes": {"type": "boolean", "description": "Read a quoted cell as one, even if it seems to swallow rows."},
    "label_names": {
        "type": ["string", "object"],
        "description": "A file that names the tags' codes or the label columns, such as a table of code and name.",
    },
    "label_descriptions": {
        "type": ["string", "object"],
        "description": "A file that lists labels, with or without descriptions. It may add labels that no row has.",
    },
    "keep_rows": {"type": "boolean", "description": "Keep rows that look like totals, footnotes or units."},
    "max_megabytes": _limit("megabytes of a file when unpacked", Limits.max_megabytes),
    "max_rows": _limit("rows", Limits.max_rows),
    "max_columns": _limit("columns", Limits.max_columns),
    "max_cells": _limit("cells", Limits.max_cells),
}

# The options that describe how a file was saved, and so apply to a file of new rows as well.
NEW_ROW_OPTIONS = (
    "id",
    "sheet",
    "decimal",
    "encoding",
    "header_row",
    "skip_rows",
    "trust_quotes",
    "keep_rows",
    *asdict(Limits()),
)
LABELLED_ROW_OPTIONS = (
    "labels",
    "tags",
    "label_file",
    "empty_labels",
    "label_values",
    "tag_separator",
    "label_names",
    *NEW_ROW_OPTIONS,
)
_PART = r"[-_.](?:train|training|test|testing|tra|tst|val|valid|validation|dev|sparse|dense|fold)[-_]?\d*$"


@dataclass(frozen=True)
class ReaderOptions:
    """The options after checking, with every choice of columns as a list."""

    labels: list[str] | int
    tags: list[str]
    label_file: "str | list[pd.DataFrame] | None"
    corrections: "list[str | pd.DataFrame]"
    text: list[str]
    id: str | None
    group: str | None
    time: str | None
    ignore: list[str]
    numeric: list[str]
    nominal: list[str]
    sheet: str | int | None
    empty_labels: str | None
    label_values: dict[str, Meaning] | None
    tag_separator: str | None
    decimal: str | None
    encoding: str | None
    header_row: int | None
    skip_rows: list[int]  # sorted
    trust_quotes: bool | None
    label_names: str | list[str] | dict[str, str] | None
    label_descriptions: str | list[str] | dict[str, str] | None
    keep_rows: bool | None
    limits: Limits

    @classmethod
    def checked(cls, given: Mapping[str, object]) -> "ReaderOptions":
        if unknown := given.keys() - READER_OPTIONS.keys():
            raise TypeError(f"There is no reader option {min(unknown)!r}.")
        values: dict = {name: _checked(name, given.get(name)) for name in READER_OPTIONS}
        limits = {name: values.pop(name) or default for name, default in asdict(Limits()).items()}
        if values["tags"] and values["labels"] != []:
            raise InputError("Set either `labels` (a column for each label) or `tags` (a column of names), not both.")
        return cls(**values, limits=Limits(**limits))

    def column_names(self, *options: str) -> list[str]:
        """The names and patterns that those options give, without counts."""
        entries: list[str] = []
        for value in (getattr(self, option) for option in options):
            entries += value if isinstance(value, list) else [str(value or "")]
        names = [name for entry in entries for name in (entry, *entry.split(","))]
        return [name for name in names if name.strip() and not re.fullmatch(r"[-+]?\d+", name)]


def _checked(name: str, value: object) -> object:
    schema = READER_OPTIONS[name]
    types = schema["type"]
    if value is None or (name == "tags" and not str(value)):
        return [] if "array" in types else None
    if name == "label_file" and hasattr(value, "columns"):
        return [value]
    if name == "corrections":
        return _files(value)
    if name == "label_values":
        return _meanings(value)
    if name == "skip_rows":
        return _line_numbers(value)
    if name in ("label_names", "label_descriptions") and isinstance(value, Iterable) and not isinstance(value, str):
        return _label_list(name, value)
    if isinstance(value, bool):
        if types == "boolean":
            return value
    elif "integer" in types and (isinstance(value, Integral) or (types == "integer" and str(value).isdecimal())):
        if (number := int(str(value))) >= schema.get("minimum", number):
            return number
    elif "string" in types and isinstance(value, Integral | str | OsPath):
        if value in schema.get("enum", [value]):
            return [str(value)] if "array" in types else str(value)
    elif "array" in types and isinstance(value, Iterable):
        return [str(item) for item in value]
    choices = f" Choose {' or '.join(map(repr, schema['enum']))}." if "enum" in schema else ""
    raise InputError(f"`{name}` cannot be {value!r}. {schema['description']}{choices}")


def _files(value: object) -> list[object]:
    files = list(value) if isinstance(value, list | tuple | Iterator) else [value]
    for file in files:
        if not (isinstance(file, str | OsPath) or hasattr(file, "columns")):
            raise InputError(f"`corrections` cannot be {file!r}. Give files or DataFrames.")
    return [str(file) if isinstance(file, OsPath) else file for file in files]


def _line_numbers(value: object) -> list[int]:
    entries = value if isinstance(value, Iterable) and not isinstance(value, str) else [value]
    numbers: set[int] = set()
    for part in (part for entry in entries for part in str(entry).split(",")):
        match = _LINES.fullmatch(part)
        lines = range(int(match[1] or match[2]), int(match[1] or match[3]) + 1) if match else ()
        if not lines:
            raise InputError(f"`skip_rows` cannot be {value!r}. {READER_OPTIONS['skip_rows']['description']}")
        numbers.update(lines)
    return sorted(numbers)


def _meanings(value: object) -> dict[str, Meaning]:
    """From a dict, or from a text in which only the commas after a meaning separate: a cell may hold one."""
    if isinstance(value, Mapping):
        pairs = [(str(cell), str(meaning)) for cell, meaning in value.items()]
    else:
        entries = re.findall(r"(?s)(.*?)=([^=,]*)(?:,|\Z)|(.+)", str(value))
        pairs = [(cell or rest, meaning) for cell, meaning, rest in entries]
    meanings: dict[str, Meaning] = {}
    for cell, word in pairs:
        meaning = _MEANINGS.get(word.strip().lower())
        if meaning is None or meanings.setdefault(cell.strip(), meaning) != meaning:
            raise InputError(
                f"`label_values` must give {cell.strip()!r} one meaning out of yes, no and unknown, "
                "as in Checked=yes,-1=unknown."
            )
    return meanings


def _label_list(option: str, value: Iterable[object]) -> list[str] | dict[str, str]:
    if hasattr(value, "columns"):
        raise InputError(f"`{option}` cannot be a DataFrame. Give a file, a list or a dict.")
    if hasattr(value, "items"):
        return {str(name): "" if text is None or text != text else str(text) for name, text in value.items()}
    if option == "label_names" and isinstance(value, set | frozenset):
        raise InputError("`label_names` cannot be a set, which has no order. Give a list or a dict.")
    return sorted(map(str, value)) if isinstance(value, set | frozenset) else list(map(str, value))


def input_files(paths: PathLike | Iterable[PathLike], options: Mapping[str, object]) -> list[str]:
    """Every file that reading `paths` with those options depends on, themselves first."""
    files = [Path(path).expanduser() for path in ([paths] if isinstance(paths, str | OsPath) else paths)]
    files += [companion for file in files for companion in companion_files(file)]
    checked = ReaderOptions.checked(options)
    named = [Path(name).expanduser() for name in checked.column_names("labels") if name.lower().endswith(".xml")]
    files += [file for file in named if file.is_file()]
    sides = checked.label_file, checked.label_names, checked.label_descriptions, *checked.corrections
    files += [Path(side).expanduser() for side in sides if isinstance(side, str) and side]
    return list(dict.fromkeys(map(str, files)))


def companion_files(path: PathLike) -> list[Path]:
    """The existing side files that are read with `path`: the XML that names a Mulan ARFF's labels."""
    file = Path(path).expanduser()
    match = re.fullmatch(r"(.*)\.arff(\.gz|\.bz2|\.xz|\.zip)?", file.name, re.IGNORECASE)
    if not match or not file.parent.is_dir():
        return []
    stems = [match[1]]
    while (shorter := re.sub(_PART, "", stems[-1], flags=re.IGNORECASE)) != stems[-1]:
        stems.append(shorter)
    beside = {other.name.lower(): other for other in sorted(file.parent.iterdir())}
    for name in (stem + suffix for stem in stems for suffix in (".xml", ".xml.gz")):
        found = file.with_name(name) if file.with_name(name).is_file() else beside.get(name.lower())
        if found:
            return [found]
    return []
