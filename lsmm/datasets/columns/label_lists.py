"""The files of `label_names` and `label_descriptions`."""

import csv
import io
import re
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import replace
from functools import cache, partial
from pathlib import Path

from lsmm.datasets.cells import key, name_key, pieces, single_spaced, tag_key, tidy, without_surrogates
from lsmm.datasets.formats.choice import read_file
from lsmm.datasets.formats.sources import decode, parsing, read_bytes
from lsmm.datasets.messages import listed, shown
from lsmm.datasets.options import ReaderOptions
from lsmm.datasets.structures import Value, parse
from lsmm.datasets.table import Request
from lsmm.errors import InputError

Rows = list[list[str]]

_NAME_HEADING = re.compile(
    r"(list of |all |our )?(tag|label|topic|category|categorie|class|classe|name)s?( name| list)?"
)
_DESCRIPTION_HEADINGS = {"description", "descriptions", "desc", "definition", "meaning", "explanation", "excerpt"}
_DESCRIPTION_HEADINGS |= {"beschreibung", "descripción", "descrição", "descrizione", "описание", "说明", "説明"}
_BULLET = re.compile(r"^(?:[-*\u2022]|\d+[.)])\s+")
_AFTER_NAME = re.compile(r"\s*(?:\t|:\s|:$|\uff1a|\s[-=\u2013\u2014]+\s)\s*")


def read_names(options: ReaderOptions) -> dict[str, str]:
    """Each number's name, from lines of names, lines that start with the number, or a JSON list or object."""
    if isinstance(options.label_names, str):
        source = options.label_names
        path = Path(source).expanduser()
        text = decode(path, read_bytes(path, options.limits), None, options.encoding)[0].rstrip()
        found = parse(text) or [_unquoted(line.strip()) for line in text.split("\n")]
    else:
        source, found = "`label_names`", {**(options.label_names or {})}
    entries = found.items() if isinstance(found, dict) else enumerate(found)
    pairs = [(str(number), str(name).strip()) for number, name in entries]
    numbered = [re.fullmatch(r"(\d+)[\t ,;:=]+(.+)", name) for _, name in pairs]
    if all(numbered):
        pairs = [(match[1], _unquoted(match[2])) for match in numbered if match]
    elif all(name.isdecimal() and not number.isdecimal() for number, name in pairs):
        pairs = [(number, name) for name, number in pairs]
    names: dict[str, str] = {}
    seen = {""}
    for line, (number, name) in enumerate(pairs, 1):
        if tag_key(name) in seen or key(number) in names:
            raise InputError(f"{source}, entry {line}: {shown(name)} is empty or repeated. Name each label once.")
        names[key(number)] = name
        seen.add(tag_key(name))
    return names


def read_descriptions(options: ReaderOptions, written: set[str]) -> dict[str, str]:
    """Each listed label's description, or "". `written` are the labels as the data has them, not yet split.

    Of the ways to read a file, the first wins that finds the most of those.
    """
    if not isinstance(options.label_descriptions, str):
        return _distinct("`label_descriptions`", list((options.label_descriptions or {}).items()))
    path = Path(options.label_descriptions).expanduser()
    split = cache(partial(pieces, marks=options.tag_separator or ""))
    counts = Counter(piece for text in written for piece in split(text))
    runs = "\n".join(";".join(["", *split(text), ""]) for text in written)

    def is_used(name: str) -> bool:
        """A name that holds a comma is told from a list by a part that never occurs without the others."""
        rarest = min((counts[piece] for piece in split(name)), default=0)
        return rarest > 0 and (len(split(name)) == 1 or runs.count(";".join(["", *split(name), ""])) == rarest)

    readings = [_entries(rows, is_used) for rows in _readings(path, options)]
    entries = max(readings, key=lambda pairs: len({each for name, _ in pairs if is_used(name) for each in split(name)}))
    if not any(is_used(name) for name, _ in entries):
        raise InputError(
            f"{path} lists none of the data's labels, but {listed((name for name, _ in entries), 3) or 'nothing'}. "
            "Write each label as the data does, on a line of its own, with any description after a colon."
        )
    return _distinct(str(path), entries)


def _distinct(source: str, entries: list[tuple[str, str]]) -> dict[str, str]:
    found: dict[str, tuple[str, str]] = {}
    for name, text in entries:
        entry = tidy(without_surrogates(name)).strip(), single_spaced(tidy(without_surrogates(text)))
        if not entry[0] or found.setdefault(tag_key(name), entry)[1] != entry[1]:
            raise InputError(f"{source}: {shown(name)} is empty or has two descriptions. List each label once.")
    return dict(found.values())


def _readings(path: Path, options: ReaderOptions) -> Iterator[Rows]:
    """The file as rows of cells, in each way that people write such a list. The plainest comes first."""
    content = read_bytes(path, options.limits)
    if content.startswith((b"PK\x03\x04", b"PAR1")):
        plain = replace(ReaderOptions.checked({"header_row": 0, "keep_rows": True}), limits=options.limits)
        table = read_file(path, Request(plain, _DESCRIPTION_HEADINGS, set(), with_labels=False))
        rows = [list(row) for row in zip(*(column.written() for column in table.columns), strict=True)]
        yield [table.names, *rows] if content.startswith(b"PAR1") else rows
        return
    text = decode(path, content, None, options.encoding)[0].strip()
    if path.suffix.lower() in (".yaml", ".yml"):
        import yaml

        with parsing(path, "YAML"):
            yield _structure_rows(yaml.load(text, yaml.BaseLoader))  # which reads no and 1.10 as text
        return
    if path.suffix.lower() in (".json", ".jsonl") or re.match(r"""\{|\[\s*["'{\[]""", text):
        if (structure := parse(text)) is None:
            raise InputError(
                f'{path} is not whole JSON. Write it as {{"name": "description"}}, with nothing around it.'
            )
        yield _structure_rows(structure)
        return
    text = re.sub(r"(?im)^(?:#+ .*|[-|:= ]+|sep=.)$|\*\*|`", "", text)  # Markdown, and Excel's first line
    lines = [_BULLET.sub("", line.strip()).rstrip(",;|") for line in text.split("\n")]
    yield [[_unquoted(line)] for line in lines]
    yield [[*map(_unquoted, _AFTER_NAME.split(line, maxsplit=1))] for line in lines]
    for delimiter in "\t;,|:=":
        with suppress(csv.Error):
            rows = list(csv.reader(io.StringIO(text), delimiter=delimiter, skipinitialspace=True, strict=True))
            yield from [rows] if "\n" in text else []
            yield [[cell] for row in rows for cell in row]


def _structure_rows(value: Value) -> Rows:
    if isinstance(value, dict) and len(value) == 1 and _NAME_HEADING.fullmatch(name_key(next(iter(value)))):
        value = next(iter(value.values()))  # as in {"labels": [...]}
    items = [{name: item} for name, item in value.items()] if isinstance(value, dict) else value
    rows = []
    for item in items if isinstance(items, list) else [items]:
        if not isinstance(item, dict):
            rows.append(list(map(_worded, item if isinstance(item, list) else [item])))
        elif len(item) > 1 or (_NAME_HEADING.fullmatch(name_key("".join(item))) and isinstance(value, list)):
            name = next((item[field] for field in item if _NAME_HEADING.fullmatch(name_key(field))), None)
            rows.append([_worded(name), _worded(item)])
        else:
            rows += [[name, _worded(text)] for name, text in item.items()]
    return rows


def _worded(value: Value) -> str:
    """An object stands for its description, and a list for its words."""
    if isinstance(value, dict):
        value = next((value[field] for field in value if name_key(field) in _DESCRIPTION_HEADINGS), None)
    return ", ".join(text for text in (value if isinstance(value, list) else [value]) if isinstance(text, str))


def _entries(rows: Rows, is_used: Callable[[str], bool]) -> list[tuple[str, str]]:
    """The names and descriptions below any header. The names are in the column that has most of the data's labels."""
    rows = [[cell.strip() for cell in row] for row in rows if any(map(str.strip, row))]
    width = min(max(map(len, rows), default=1), 20)
    rows = [row + [""] * (width - len(row)) for row in rows]
    at = max(range(width), key=lambda place: len({row[place] for row in rows if is_used(row[place])}))
    header: list[str] = []
    for index, row in enumerate(rows):
        if is_used(row[at]):
            break
        words = [name_key(cell).rstrip(":") for cell in row]
        if _DESCRIPTION_HEADINGS.intersection(pieces(";".join(words))) or (
            index < 2 and _NAME_HEADING.fullmatch(words[at])
        ):
            header, start = words, index + 1
    described = next((place for place, word in enumerate(header) if word in _DESCRIPTION_HEADINGS), None)
    entries = []
    for row in rows[start:] if header else rows:
        # A description that was typed without quotes runs on past the last heading.
        places = range(at + 1, len(row)) if described is None else range(described, len(row))
        cells = [row[place] for place in places if described in (None, place) or not any(header[place : place + 1])]
        if row[at]:
            entries.append((row[at], ", ".join(cell for cell in cells if re.search(r"[^\W\d]", cell))))
    return entries


def _unquoted(text: str) -> str:
    return text[1:-1].replace('""', '"') if re.fullmatch(r'"(?:[^"]|"")*+"', text) else text
