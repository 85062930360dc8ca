"""The readers' options, shared by `load_dataset`, the command line and `config.yaml`. Nothing heavy loads here."""

import re
from pathlib import Path
from typing import Any

from lsmm.files import PathLike


def _columns(description: str) -> dict[str, Any]:
    return {"type": ["array", "string"], "items": {"type": "string"}, "description": description}


READER_OPTIONS: dict[str, dict[str, Any]] = {
    "labels": {
        "type": ["array", "string", "integer"],
        "items": {"type": "string"},
        "description": "Label columns: names, a prefix such as 'tag_*', or a count (3: first three, -3: last).",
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
        "description": "An empty tag or label cell means that the label is absent, or the row not yet tagged.",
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


def companion_files(path: PathLike) -> list[Path]:
    """The existing side files that are read with `path`: the XML that names a Mulan ARFF's labels."""
    file = Path(path).expanduser()
    match = re.fullmatch(r"(.*)\.arff(\.gz)?", file.name, re.IGNORECASE)
    if not match or not file.parent.is_dir():
        return []
    whole_set = re.sub(
        r"[-_.](train|training|test|testing|tra|tst|val|valid|dev)\d*$", "", match[1], flags=re.I
    )
    beside = {other.name.lower(): other for other in sorted(file.parent.iterdir())}
    for stem in (match[1], whole_set):
        for name in (f"{stem}.xml", f"{stem}.xml.gz"):
            found = file.with_name(name) if file.with_name(name).is_file() else beside.get(name.lower())
            if found:
                return [found]
    return []
