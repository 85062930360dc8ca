"""The options that `load_dataset`, the command line and `config.yaml` share. Nothing heavy loads here."""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from numbers import Integral
from pathlib import Path
from typing import Any

from lsmm._support.files import PathLike
from lsmm.errors import InputError


def _columns(description: str) -> dict[str, Any]:
    return {"type": ["array", "string"], "items": {"type": "string"}, "description": description}


READER_OPTIONS: dict[str, dict[str, Any]] = {
    "labels": {
        "type": ["array", "string", "integer"],
        "items": {"type": "string"},
        "description": "Label columns: names, a prefix as in 'tag_*', or a count (3: first three, -3: last).",
    },
    "tags": {
        "type": "string",
        "description": "The one column that lists each row's labels, as in news;sport.",
    },
    "text": _columns("Columns of free text, which become tf-idf features."),
    "id": {"type": "string", "description": "The column that identifies a row. It is never a feature."},
    "group": {"type": "string", "description": "A column whose equal values keep rows in the same fold."},
    "ignore": _columns("Columns to leave out."),
    "numeric": _columns("Columns to use as numbers, even if they look like identifiers."),
    "nominal": _columns("Columns to use as categories, even if they look like numbers or identifiers."),
    "sheet": {"type": ["string", "integer"], "description": "The Excel sheet, by name or by number from 1."},
    "empty_labels": {
        "type": "string",
        "enum": ["absent", "untagged"],
        "description": "An empty tag or label cell means the label is absent, or the row not yet tagged.",
    },
    "tag_separator": {"type": "string", "description": "What stands between tags, if the file leaves doubt."},
    "decimal": {
        "type": "string",
        "enum": [".", ","],
        "description": "The decimal mark, if the file leaves doubt (1,234).",
    },
    "encoding": {"type": "string", "description": "The text encoding, if not UTF-8, UTF-16 or Windows-1252."},
    "header_row": {
        "type": "integer",
        "minimum": 0,
        "description": "The line of the column names, from 1, if it is not found; 0 if there is none.",
    },
}

# The options that describe how a file was saved, and so apply to a file of new rows as well.
NEW_ROW_OPTIONS = ("id", "sheet", "decimal", "encoding", "header_row")


@dataclass(frozen=True)
class ReaderOptions:
    """The options after checking, with every choice of columns as a list."""

    labels: list[str] | int
    tags: str | None
    text: list[str]
    id: str | None
    group: str | None
    ignore: list[str]
    numeric: list[str]
    nominal: list[str]
    sheet: str | int | None
    empty_labels: str | None
    tag_separator: str | None
    decimal: str | None
    encoding: str | None
    header_row: int | None

    @classmethod
    def checked(cls, **given: Any) -> "ReaderOptions":
        options = cls(**{name: _checked(name, given.get(name)) for name in READER_OPTIONS})
        if options.tags and options.labels != []:
            raise InputError("Set either labels (a column for each label) or tags (one column), not both.")
        return options

    def column_names(self) -> list[str]:
        """Every name that was given. The row that holds them is the header."""
        labels = [] if isinstance(self.labels, int) else self.labels
        entries = [
            self.tags,
            self.id,
            self.group,
            *labels,
            *self.text,
            *self.ignore,
            *self.numeric,
            *self.nominal,
        ]
        names = [name for entry in filter(None, entries) for name in (entry, *entry.split(","))]
        return [name for name in names if name.strip() and not re.fullmatch(r"[-+]?\d+", name)]


def _checked(name: str, value: Any) -> Any:
    schema = READER_OPTIONS[name]
    types = schema["type"]
    if value is None:
        return [] if "array" in types else None
    is_integer = isinstance(value, Integral) and not isinstance(value, bool)
    if "integer" in types and (is_integer or (types == "integer" and str(value).isdecimal())):
        if int(value) >= schema.get("minimum", int(value)):
            return int(value)
    elif "string" in types and (is_integer or isinstance(value, str)):
        if value in schema.get("enum", [value]):
            return [str(value)] if "array" in types else str(value)
    elif "array" in types and isinstance(value, Iterable):
        return [str(item) for item in value]
    choices = f" Choose {' or '.join(map(repr, schema['enum']))}." if "enum" in schema else ""
    raise InputError(f"{name}={value!r} is not valid. {schema['description']}{choices}")


def companion_files(path: PathLike) -> list[Path]:
    """The existing side files that are read with `path`: the XML that names a Mulan ARFF's labels."""
    file = Path(path).expanduser()
    match = re.fullmatch(r"(.*)\.arff(\.gz)?", file.name, re.IGNORECASE)
    if not match or not file.parent.is_dir():
        return []
    whole_set = re.sub(r"[-_.](train|training|test|testing|tra|tst|val|valid|dev)\d*$", "", match[1], flags=re.I)
    beside = {other.name.lower(): other for other in sorted(file.parent.iterdir())}
    for stem in (match[1], whole_set):
        for name in (f"{stem}.xml", f"{stem}.xml.gz"):
            found = file.with_name(name) if file.with_name(name).is_file() else beside.get(name.lower())
            if found:
                return [found]
    return []
