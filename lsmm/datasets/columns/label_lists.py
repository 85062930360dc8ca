"""The one reader of `label_names` and `label_descriptions`: a list or a dict, JSON or YAML, a table, or lines."""

import csv
import io
import re
from collections import Counter
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Literal, NamedTuple

from lsmm.datasets.cells import bare_names, key, name_key, single_spaced, tag_key, tidy, without_surrogates
from lsmm.datasets.formats.choice import read_file
from lsmm.datasets.formats.sources import decode, parsing, read_bytes
from lsmm.datasets.messages import shown
from lsmm.datasets.options import ReaderOptions
from lsmm.datasets.structures import Value, parse
from lsmm.datasets.table import Request
from lsmm.errors import InputError

Option = Literal["label_names", "label_descriptions"]

_NOUN = r"(tag|label|topic|theme|subject|category|categorie|class|classe)s?"
_HEADINGS = {
    "code": re.compile(rf"({_NOUN} ?)?(code|id|uri|url|number|no|nr|index|value|key|notation)"),
    "name": re.compile(rf"(list of |all |our |pref ?|display ?)?({_NOUN}|names?|title)( ?name| list| [a-z]{{2}})?"),
    "description": re.compile(
        rf"({_NOUN} )?(descriptions?|desc|definition|meaning|explanation|excerpt)"
        "|beschreibung|descripción|descrição|descrizione|описание|说明|説明"
    ),
}
_CODE = re.compile(r"(?-i:[A-Z])|<?(?:[a-z]+://|urn:)\S+|[^\W\d]{0,4}[-_.:/]?\d[\w.-]*(?<![^\W\d]{3})", re.IGNORECASE)
_BULLET = re.compile(r"^[-*\u2022]\s+")
_NUMBERED = re.compile(r"(-?\d+)(?:[.)]\s|[\s,;:=])[-\s,;:=]*(\S.*)")
_NUMBER_LAST = re.compile(r"(.*?[^\s,;:=])[\s,;:=]+(\d+)")
_AFTER_NAME = re.compile(r"\s*(?:\t|:\s|:$|\uff1a|\s[-=\u2013\u2014]+\s)\s*")
_DELIMITERS = "\t;|,"
_MOST_TITLE_ROWS = 5


def is_code(text: str) -> bool:
    """Whether a label is a number, a URI or the like, which says nothing to a reader.

    >>> [is_code(text) for text in ("7", "D3", "I25.10", "http://example.org/c1", "billing", "3d-printing")]
    [True, True, True, True, False, False]
    """
    return bool(_CODE.fullmatch(text))


def code_key(text: str) -> str:
    """The form in which a code is matched by its value: 01 and 1.0 are 1, and <uri> is uri."""
    return re.sub(r"^0+(?=\d+$)", "", key(text).removeprefix("<").removesuffix(">"))


def _spaced(word: str) -> str:
    """As `bare_names` spells it. A point in a code such as 4.1 is no joint."""
    return name_key(word if is_code(word) else re.sub("[./]", " ", word))


class LabelIndex:
    """Finds the labels that a list's word stands for. `aliases` are further words for some, such as their codes."""

    def __init__(self, names: Sequence[str], aliases: Mapping[str, str] | None = None) -> None:
        self.names = names
        words = {**(aliases or {}), **{name: name for name in names}}
        self._exact = {tag_key(word): name for word, name in words.items()}
        self._by_value = {code_key(word): name for word, name in words.items()}
        self._bare = {form: names[place] for form, place in bare_names(names).items() if not form.isdecimal()}

    def exact(self, word: str) -> str | None:
        return self._exact.get(tag_key(word))

    def find(self, word: str) -> str | None:
        """The label, whatever its case, its joints, or a prefix that all labels share."""
        return self.exact(word) or self._by_value.get(code_key(word)) or self._bare.get(_spaced(word))

    def count(self, words: Iterable[str]) -> int:
        return len(set(map(self.find, words)) - {None})


class Entry(NamedTuple):
    """One label of a list. What the list does not give is empty."""

    code: str
    name: str
    description: str


class LabelList(NamedTuple):
    source: str
    entries: list[Entry]
    heading: str  # a first line that was left out, and could have been a label
    is_typed: bool  # it is lines or a table, which may hold a heading that was not recognised


@dataclass(frozen=True)
class WrittenList:
    """A list as it was written, before the data's labels show which column names them."""

    source: str
    rows: list[list[str]]
    form: Literal["lines", "table", "declared"]
    header: list[str] | None = None  # of the declared form

    @classmethod
    def read(cls, option: Option, options: ReaderOptions) -> "WrittenList | None":
        given = getattr(options, option)
        if isinstance(given, str):
            return _from_file(Path(given).expanduser(), option, options)
        return None if not given else _from_structure(f"`{option}`", given, option)

    def phrases(self) -> set[str]:
        """All that may turn out to be a name."""
        cells = {cell for row in self.rows for cell in row}
        if self.form == "lines":
            cells |= {numbered[2] for cell in cells if (numbered := _NUMBERED.fullmatch(cell))}
            cells |= {_AFTER_NAME.split(cell)[0] for cell in cells}
        return cells

    def of(self, labels: LabelIndex) -> LabelList:
        rows = _split_lines([row[0] for row in self.rows], labels) if self.form == "lines" else self.rows
        header = self.header or []
        if self.form != "declared":
            header, rows = self._below_header(rows, labels)
        entries = _distinct(self.source, _entries(self.source, header, rows, labels))
        heading = header[0] if header and self.form == "lines" and not any(header[1:]) else ""
        return LabelList(self.source, entries, heading, self.form != "declared")

    def _below_header(self, rows: list[list[str]], labels: LabelIndex) -> tuple[list[str], list[list[str]]]:
        for index, row in enumerate(rows[:_MOST_TITLE_ROWS]):
            filled = list(filter(None, row))
            # pandas writes the second for a Series that has no name.
            if (len(filled) > 1 and all(map(_role, filled))) or row == ["", "0"]:
                return row, rows[index + 1 :]
            if labels.count(filled):
                break
            are_headings = all(_role(cell) or (len(cell.split()) < 3 and not is_code(cell)) for cell in filled)
            names_columns = any(map(_role, filled)) and are_headings and (self.form == "table" or len(filled) == 1)
            if (names_columns or _stands_above_codes(row, rows[index + 1 :])) and (len(filled) > 1 or not index):
                return row, rows[index + 1 :]
            if len(filled) > 1 or self.form == "lines":
                break
        first = list(filter(None, rows[0])) if rows else []
        if self.form == "table" and len(first) > 1 and not labels.count(first) and not any(map(is_code, first)):
            raise InputError(
                f"{self.source}: {shown(first[0])} in the first row could be a heading or a label that no row has. "
                "Give the table a header out of the words code, name and description."
            )
        return [], rows


def _from_file(path: Path, option: Option, options: ReaderOptions) -> WrittenList:
    source = str(path)
    content = read_bytes(path, options.limits)
    if content.startswith((b"PK\x03\x04", b"PAR1")):
        plain = replace(ReaderOptions.checked({"header_row": 0, "keep_rows": True}), limits=options.limits)
        table = read_file(path, Request(plain, set(), set(), with_labels=False, is_side_file=True))
        rows = [list(row) for row in zip(*(column.written() for column in table.columns), strict=True)]
        if table.names[0].startswith("column"):
            return _from_rows(source, rows, "table")
        return WrittenList(source, rows, "declared", table.names)
    text = decode(path, content, None, options.encoding)[0].strip()
    suffixes = {suffix.lower() for suffix in path.suffixes}
    if suffixes & {".yaml", ".yml"}:
        import yaml

        with parsing(path, "YAML"):
            structure = yaml.load(text, yaml.BaseLoader)  # which reads no and 1.10 as text
        if not isinstance(structure, list | dict):
            raise InputError(f"{path} holds no YAML list or mapping. Write a line such as '- billing' for each label.")
        return _from_structure(source, structure, option)
    if suffixes & {".json", ".jsonl"} or re.match(r"""\{|\[\s*["'{\[]""", text):
        if (structure := parse(text)) is None:
            raise InputError(f"{path} is not whole JSON. Write one list or one object, with nothing around it.")
        return _from_structure(source, structure, option)
    return _from_text(path, text, is_table=bool(suffixes & {".csv", ".tsv"}))


def _from_text(path: Path, text: str, is_table: bool) -> WrittenList:
    text = re.sub(r"(?im)^(?:#+(?: .*)?|[-|:= ]+|sep=.)$|\*\*|`", "", text)  # comments, Markdown, Excel's first line
    with parsing(path, "a list of labels"):
        tables = {mark: _cells(text, mark) for mark in _DELIMITERS}
    mark = max(tables, key=lambda mark: sum(len(row) > 1 for row in tables[mark]))
    wide = [row for row in tables[mark] if len(row) > 1]
    has_header = bool(wide) and sum(bool(_role(cell)) for cell in wide[0]) > 1
    is_table = (is_table and len(wide) > len(tables[mark]) / 2) or (mark == "\t" and any(len(row) > 2 for row in wide))
    if has_header or is_table:
        return _from_rows(str(path), tables[mark], "table")
    return _from_rows(str(path), [[_unquoted(line.strip().rstrip(",;"))] for line in text.split("\n")], "lines")


def _cells(text: str, delimiter: str) -> list[list[str]]:
    rows = csv.reader(io.StringIO(text), delimiter=delimiter, skipinitialspace=True)
    return [[cell.strip() for cell in row] for row in rows if any(map(str.strip, row))]


def _from_rows(source: str, rows: list[list[str]], form: Literal["lines", "table"]) -> WrittenList:
    filled = [[cell for cell in row if cell] for row in rows if any(row)]
    if form == "table" and any(len(row) > 1 for row in filled):
        return WrittenList(source, rows, "table")
    return WrittenList(source, [[_BULLET.sub("", row[0])] for row in filled], "lines")


def _unquoted(text: str) -> str:
    return text[1:-1].replace('""', '"') if re.fullmatch(r'"(?:[^"]|"")*+"', text) else text


def _from_structure(source: str, value: list[Value] | dict[str, Value], option: Option) -> WrittenList:
    if isinstance(value, dict):  # as in {"version": 2, "labels": [...]}
        inner = [item for item in value.values() if isinstance(item, list | dict)]
        if len(inner) == 1 and any(_role(field) == "name" for field in value if value[field] is inner[0]):
            value = inner[0]
    paired = ["code", "name"] if option == "label_names" else ["name", "description"]
    items = [{field: item} for field, item in value.items()] if isinstance(value, dict) else value
    records: list[dict[str, Value]] = []
    for item in items:
        if not isinstance(item, dict):
            fields = paired if isinstance(item, list) else ["name"]
            records.append(dict(zip(fields, item if isinstance(item, list) else [item], strict=False)))
        elif isinstance(value, list) and (len(item) != 1 or _role(*item)):
            records.append(item)
        else:
            ((field, about),) = item.items()
            if isinstance(about, dict):
                records.append({"code" if "name" in map(_role, about) else "name": field, **about})
            else:
                is_number = str(about).isdecimal() and not field.isdecimal()  # as in {"joy": 0}
                records.append(dict(zip(["name", "code"] if is_number else paired, [field, about], strict=True)))
    header = list(dict.fromkeys(field for record in records for field in record))
    rows = [[_worded(record.get(field)) for field in header] for record in records]
    return WrittenList(source, rows, "declared", header)


def _worded(value: Value) -> str:
    texts = [text for text in (value if isinstance(value, list) else [value]) if isinstance(text, str)]
    return tidy(without_surrogates(", ".join(texts))).strip()


def _role(heading: str) -> str | None:
    word = name_key(heading).strip("#: ")
    return next((role for role, pattern in _HEADINGS.items() if pattern.fullmatch(word)), None)


def _stands_above_codes(row: list[str], below: list[list[str]]) -> bool:
    """Whether a row has a word where all the rows below it have codes, as a header in any language does."""
    if len(below) < 2 or any(map(is_code, row)):
        return False
    return any(all(place < len(other) and is_code(other[place]) for other in below) for place in range(len(row)))


def _split_lines(lines: list[str], labels: LabelIndex) -> list[list[str]]:
    """Lines of `name` or `name: description`, which may all start or end with a number."""
    if not all(line.startswith("#") for line in lines) and not any(name.startswith("#") for name in labels.names):
        lines = [line for line in lines if not line.startswith("#")]
    # The start of names such as "type: bug" and "type: docs".
    starts = Counter(tag_key(_AFTER_NAME.split(line)[0]) for line in set(lines))
    scopes = {start for start, count in starts.items() if count > 1 and not labels.find(start)}
    scopes |= {tag_key(parts[0]) for name in labels.names if len(parts := _AFTER_NAME.split(name)) > 1}
    numbered = [None if labels.exact(line) else _NUMBERED.fullmatch(line) for line in lines]
    if numbered and all(numbered[1:] or numbered):
        pairs = zip(numbered, lines, strict=True)
        return [[match[1], *_described(match[2], labels, scopes)] if match else [line] for match, line in pairs]
    ended = [match.groups() for line in lines if not labels.exact(line) and (match := _NUMBER_LAST.fullmatch(line))]
    if len({name for name, _ in ended}) == len(lines) > 1:  # and not "class 1", "class 2"
        return [[_unquoted(name), code] for name, code in ended]
    return [_described(line, labels, scopes) for line in lines]


def _described(line: str, labels: LabelIndex, scopes: Collection[str]) -> list[str]:
    splits = [[line[: mark.start()], line[mark.end() :]] for mark in _AFTER_NAME.finditer(line)] + [[line, ""]]
    if used := [split for split in splits if labels.exact(split[0]) and tag_key(split[0]) not in scopes]:
        return used[-1]
    return list(map(_unquoted, splits[1] if len(splits) > 1 and tag_key(splits[0][0]) in scopes else splits[0]))


@dataclass(eq=False)
class _Field:
    """A column of a list, with the number of the data's labels that it holds."""

    heading: str
    role: str | None
    cells: list[str]
    matches: int

    @property
    def are_codes(self) -> bool:
        return all(is_code(cell) for cell in self.cells if cell)

    @property
    def is_varied(self) -> bool:
        filled = list(filter(None, self.cells))
        return 2 * len(set(filled)) > len(filled)


def _entries(source: str, header: list[str], rows: list[list[str]], labels: LabelIndex) -> list[Entry]:
    if len(header) > 1 and _role(header[-1]) == "description":  # one that was typed without quotes runs on
        rows = [[*row[: len(header) - 1], ", ".join(filter(None, row[len(header) - 1 :]))] for row in rows]
    fields = []
    for place in range(max(map(len, rows), default=0)):
        cells = [row[place] if place < len(row) else "" for row in rows]
        heading = header[place] if place < len(header) else ""
        if any(cells):
            fields.append(_Field(heading, _role(heading), cells, labels.count(cells)))
    description = next((field for field in fields if field.role == "description"), None)
    free = [field for field in fields if field.role != "description"]
    worded = [field for field in free if not field.are_codes and field.role != "code"]
    name = max([field for field in worded if field.role] or worded, key=lambda field: field.matches, default=None)
    code = _code_field(source, [field for field in free if field is not name], name)
    rest = [field for field in free if field not in (name, code) and not all(map(str.isdecimal, field.cells))]
    name = name or next(iter(rest), None)
    if name is None and description is None:
        name, code = code or next(iter(free), None), None
    # A column that no heading explains describes the labels only if it tells them apart.
    varied = [field for field in rest if not field.role and field.is_varied]
    description = description or next((field for field in varied if field is not name), None)
    columns = [field.cells if field else [""] * len(rows) for field in (code, name, description)]
    return [Entry(*map(single_spaced, cells)) for cells in zip(*columns, strict=True)]


def _code_field(source: str, fields: list[_Field], name: _Field | None) -> _Field | None:
    """The column with the data's labels, unless that is the names'. Row numbers yield to a column with a heading."""
    if name and name.matches > max((field.matches for field in fields), default=0):
        fields = [field for field in fields if field.role == "code" and len(set(field.cells)) == len(field.cells)]
    fields = [field for field in fields if field.matches or field.role == "code" or field.are_codes]
    fields = [field for field in fields if field.matches and field.role == "code"] or fields
    best = max(fields, key=lambda field: (field.matches, field.role == "code"), default=None)
    for field in fields:
        if best and field.matches == best.matches > 0 and field.role == best.role and field.cells != best.cells:
            raise InputError(
                f"{source} has two columns that could hold the data's codes, starting with {shown(best.cells[0])} "
                f"and {shown(field.cells[0])}. Keep only the right one."
            )
    return best


def _distinct(source: str, entries: list[Entry]) -> list[Entry]:
    """An entry may stand twice, as long as it says the same."""
    found: dict[str, Entry] = {}
    for entry in entries:
        word = entry.code or entry.name
        first = found.setdefault(tag_key(word), entry)
        if not word or (tag_key(first.name), first.description) != (tag_key(entry.name), entry.description):
            problem = f"{shown(word)} has two descriptions or names" if word else "an entry has no name"
            raise InputError(f"{source}: {problem}. List each label once.")
    return list(found.values())
