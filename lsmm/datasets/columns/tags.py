"""The label matrix, from columns that list each row's tags."""

import math
import re
from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Iterator, Sequence
from itertools import pairwise

import numpy as np

from lsmm.datasets.cells import (
    DASHES,
    MISSING,
    Exact,
    Formatted,
    is_punctuated,
    key,
    number,
    spellings,
    tag_key,
    tidy,
    without_surrogates,
)
from lsmm.datasets.columns.labels import (
    UNKNOWN,
    WAYS_OUT,
    Labels,
    Trained,
    from_columns,
    label_value,
    looks_like_labels,
    refuse_many_blanks,
)
from lsmm.datasets.messages import counted, listed, notice, shown
from lsmm.datasets.options import ReaderOptions
from lsmm.datasets.structures import Value, parse
from lsmm.datasets.table import CellTable, Column, matrix_columns
from lsmm.errors import InputError

_UNKNOWN = MISSING - DASHES - {"", "none", "missing", "unknown"}
# The first that occurs splits the column, together with its forms in Chinese, Japanese and Arabic.
SEPARATORS = (";\uff1b\u061b", "|\uff5c", "\n", ",\uff0c\u3001\u060c\uff1b\u061b\uff5c")
_FLAGS = {"1": 1.0, "true": 1.0, "yes": 1.0, "0": 0.0, "false": 0.0, "no": 0.0, "none": 0.0, "": 0.0}
_DECIMAL = re.compile(r"[-+]?(?:\d+\.?\d*|\.\d+)(?:e[-+]?\d+)?")
_ANGLED = re.compile(r"(?:<[^<>]+>\s*)+")
# The field of an object that names its tag or lists its tags, in order of preference.
_NAMING_FIELDS = ("name", "label", "tag", "choices", "labels", "tags", "value", "title", "term")
# These describe the tag itself, and say nothing of whether it applies. GitHub's labels have `default`.
_DESCRIBING_FIELDS = ("id", "default")
_PIECE_OF_LIST = re.compile(
    r"""^[\[{][^\]}]*$ | ^[^\[{]*[\]}]$  # a bracket without its partner
    | ^"[^"]*$ | ^['"].*['"]$ | [\[{]['"] | ['"][\]}]  # quotes as a list has them
    | ^\.\.\.$  # what NumPy writes for the middle of a long one""",
    re.VERBOSE,
)
_SHEET_DATE = re.compile(r"\d{4}-\d\d-\d\d 00:00:00")
_JOINT = re.compile(r"[ /+#&:~^*\\\u00b7\u2022]")
_ODD_MARKS = re.compile(
    r"""^[(<'] | '$ | [(=]' | ["\u2018\u201c\u300c] | [\[\]{}\u3010] | >< | &[lg]t  # quotes and brackets
    | ^[^(]*\) | \([^)]*$  # a parenthesis without its partner
    | [:=]\s*(?:[01]|[01]?\.\d+|[Tt]rue|[Ff]alse)$  # a name with its value""",
    re.VERBOSE,
)


def from_tags(
    table: CellTable, columns: list[Column], options: ReaderOptions, trained: Trained, listed_names: Collection[str]
) -> Labels:
    """The labels of a model, and the `listed_names` that options give, are never split."""
    name = listed(column.name for column in columns)
    if len(columns) > 1 and all(map(looks_like_labels, columns)):
        raise InputError(f"{table.source}: {name} hold yes and no. Name them in `labels`, not in `tags`.")
    known = {*trained.names, *listed_names}
    rows = list(zip(*(_cells(column, known) for column in columns), strict=True))
    places = _first_places(zip(rows, table.places, strict=True))
    unknown = {cell for cell in places if key(cell) in _UNKNOWN}
    blank = unknown | {cell for cell in places if not cell.strip(";|\n, ") or cell in DASHES}
    untagged = np.array([blank.issuperset(row) for row in rows])
    for row in np.flatnonzero(untagged).tolist():
        cell = next((cell for cell in rows[row] if cell in unknown), None)
        if cell and options.empty_labels is None:
            raise InputError(
                f"{table.places[row]}: {shown(cell)} in {name} says that the tags are missing. "
                f"Fill them in, or {WAYS_OUT}."
            )
    filled = {cell: place for cell, place in places.items() if cell not in blank}
    stored = {cell.shown for column in columns for cell in column.text() if isinstance(cell, Formatted)}
    splitter = _Splitter(options.tag_separator, known, trained.layout.get("separator") if trained.layout else None)
    tags_of = splitter.tags_of(filled, stored, is_fasttext=table.positional == "fasttext")
    if len(columns) == 1 and table.positional != "fasttext" and not columns[0].class_names:
        are_vectors = _were_vectors(columns[0], trained)
        if vectors := _vectors(table, columns[0], tags_of, options, are_vectors):
            return from_columns(table, vectors, options.empty_labels, trained)
    tags = [[tag for cell in row for tag in tags_of.get(cell, []) if tag] for row in rows]
    if trained.layout and trained.layout.get("by_value"):
        tags = [[Exact.of(float(tag)) if _DECIMAL.fullmatch(tag) else tag for tag in row] for row in tags]
    names = spellings((tag for row in tags for tag in row), tag_key)
    if not names and not trained.names:
        raise InputError(f"{table.source}: the column {name} holds no tags. Tag some rows first.")
    options.limits.check_dense(f"{table.source}, as a column for each tag,", len(table), len(names))
    places_of = _first_places(zip(tags, table.places, strict=True))
    _check_tags(places_of, known, max(map(len, tags)), is_told=bool(options.tag_separator))
    if splitter.separator == SEPARATORS[-1]:
        _report_cut_tags(table.source, tags, filled, known)
    position = {tag: index for index, tag in enumerate(names)}
    Y = np.zeros((len(table), len(names)), dtype=np.int8)
    for row, row_tags in enumerate(tags):
        Y[row, [position[tag_key(tag)] for tag in row_tags]] = 1
    if respelt := [tag for tag in places_of if tag != names[tag_key(tag)]]:
        notice(f"{table.source}: tags that differ from others only in case were merged ({listed(respelt)}).")
    if len(columns) > 1:
        _report_traces_of_gaps(places_of)
    if options.empty_labels is None and untagged.any():
        refuse_many_blanks(table, columns, untagged, f"an empty {name} cell", trained)
        notice(
            f"{table.source} has {counted(untagged.sum(), 'row')} with an empty {name} cell, which was read as "
            "no labels. If such rows are not yet tagged, set `empty_labels` to 'untagged'."
        )
    tagged = ~untagged if options.empty_labels == "untagged" else np.ones(len(table), bool)
    if options.empty_labels == "unknown":
        Y[untagged] = UNKNOWN
    return Labels(Y, [*names.values()], tagged, options.empty_labels, [*names.values()], separator=splitter.separator)


def _cells(column: Column, known: set[str]) -> list[str]:
    """As the sheet shows them, unless a label is known to be the stored number."""
    pairs = zip(column.text(), column.written(), strict=True)
    return [stored if stored in known and shown not in known else shown for stored, shown in pairs]


def _first_places(rows: Iterable[tuple[Sequence[str], str]]) -> dict[str, str]:
    places: dict[str, str] = {}
    for texts, place in rows:
        for text in texts:
            places.setdefault(text, place)
    return places


def _report_traces_of_gaps(places: dict[str, str]) -> None:
    """A program may write None in an unused column, and 4.0 for 4 in a column that has gaps."""
    traces = [tag for tag in places if key(tag) in MISSING or (tag.endswith(".0") and tag[:-2] in places)]
    if traces:
        notice(
            f"{places[traces[0]]}: some tags may come from gaps in their columns ({listed(traces, 3)}). Each was "
            "read as a label of its own. If that is wrong, leave unused cells empty and write each tag in one way."
        )


def _report_cut_tags(source: str, tags: list[list[str]], cells: Iterable[str], known: set[str]) -> None:
    """Forms join the chosen options with commas, even if an option holds one."""
    counts = Counter(tag for row in tags for tag in row)
    pairs = Counter(pair for row in tags for pair in pairwise(row))
    twins = [
        pair for pair, n in pairs.items() if 1 < n == counts[pair[0]] == counts[pair[1]] and known.isdisjoint(pair)
    ]
    written = "\n".join(cells)
    if cut := [whole for pair in twins if (whole := ", ".join(pair)) in written and not pair[0].isdecimal()]:
        notice(
            f"{source}: some tags only ever occur together, and may be one tag that was split at its comma "
            f"({listed(cut, 3)}). If so, list the labels in `label_names`. If not, set `tag_separator` to ','."
        )


def _were_vectors(column: Column, trained: Trained) -> bool | None:
    """Whether the training file had a 0 or 1 for each label, if that is known."""
    if trained.layout and ("are_vectors" in trained.layout or trained.layout["names"]):
        return trained.layout.get("are_vectors")
    return tag_key(f"{column.name}_1") in map(tag_key, trained.names) if trained.names else None


def _vectors(
    table: CellTable, column: Column, tags: dict[str, list[str]], options: ReaderOptions, expected: bool | None
) -> list[Column]:
    """A column for each position, if the cells are rows of 0 and 1 rather than lists of label numbers."""
    rows = {cell: found[0].split() if len(found) == 1 else found for cell, found in tags.items() if any(found)}
    are_bits = any(cell[0] == "0" for cell in rows) if expected is None else expected
    if are_bits and all(re.fullmatch("[01]{3,}", cell) for cell in rows):
        rows = {cell: list(cell) for cell in rows}
    items = {item for row in rows.values() for item in row if item}
    widths = set(map(len, rows.values()))
    repeating = sum(len(set(row) - {""}) < sum(map(bool, row)) for row in rows.values())
    values = _label_values(items)
    if not values:
        if repeating and len(widths) == 1 and len(items) <= 3:  # yes, no and unknown
            notice(
                f"{table.source}: every cell of {column.name!r} has {max(widths)} entries, out of "
                f"{listed(sorted(items))}, which were read as `tags`. If each position is a label, write 1 and 0."
            )
        return []
    # A list of label numbers seldom repeats one.
    if expected is False and not repeating:
        return []
    if max(map(abs, values.values())) > 1 and (len(widths) > 1 or repeating <= len(rows) / 2):
        return []
    if len(widths) > 1 and repeating:
        raise InputError(
            f"{table.source}: {column.name!r} holds rows of numbers, but from {min(widths)} to {max(widths)} "
            "long. Give every row a 0 or 1 for each label, or give `tags` a column of names."
        )
    if len(widths) > 1 or (width := widths.pop()) == 1:
        return []
    options.limits.check_dense(table.source, len(table), width)
    numbers = {cell: [values.get(item, np.nan) for item in row] for cell, row in rows.items()}
    numbers |= {cell: [min(0.0, *values.values())] * width for cell, found in tags.items() if not found}
    matrix = np.array([numbers.get(cell, [np.nan] * width) for cell in column.text()])
    return matrix_columns(matrix, [f"{column.name}_{position + 1}" for position in range(width)])


def _label_values(items: set[str]) -> dict[str, float]:
    """Each item's value, if all are numbers, or words with one spelling for yes and one for no."""
    values = {}
    for item in items:
        values[item] = label_value(item)
        if not math.isfinite(values[item]):
            return {}
    words = {key(item): value for item, value in values.items() if not number(item)}
    return values if len(set(words.values())) == len(words) else {}


class _Splitter:
    """Finds the tags of cells. `told` is the user's separator, and `trained` the one that a model's file had."""

    def __init__(self, told: str | None, known: set[str], trained: str | None) -> None:
        self.told, self.known, self.trained = told, known, trained
        self.keys = set(map(tag_key, known))
        self.separator: str | None = None  # the marks that were found
        self._most_parts: dict[str, int] = {}

    def tags_of(self, places: dict[str, str], whole: set[str], is_fasttext: bool) -> dict[str, list[str]]:
        """The cells come with their places, and those in `whole` are one tag. A null in a list is an empty tag."""
        tags = {cell: [cell] for cell in places if cell in self.known or cell in whole}
        structures, lists = _StructureReader(self.known), {}
        for cell, place in places.items():
            if cell not in tags and (structure := parse(cell)) is not None:
                lists[cell] = list(structures.tags_in(structure, place))
        structures.check_unread_fields()
        plain = {cell: place for cell, place in places.items() if cell not in tags and cell not in lists}
        pattern = self._pattern(plain)
        for cell, found in lists.items():
            if is_fasttext:  # as in __label__a, __label__b
                found = [tag if tag in self.known else tag.rstrip(",;\uff0c\u3001") for tag in found]
            tags[cell] = [part for tag in found for part in self._split(pattern, tag) or [""]] if self.told else found
        tags |= {cell: self._split(pattern, cell) for cell in plain}
        return {cell: [tag.strip() if is_fasttext else _respaced(tag) for tag in row] for cell, row in tags.items()}

    def _pattern(self, places: dict[str, str]) -> str:
        if self.told:
            marks = re.escape(self.told.strip() or self.told)
            return re.escape(self.told) if marks.isalpha() else f"[{marks}]"
        if all(map(_ANGLED.fullmatch, places)):
            return "[<>]"
        first, *others = [marks for marks in SEPARATORS if any(marks[0] in cell for cell in places)] or SEPARATORS[-1:]
        tags = {tag: place for cell, place in places.items() for tag in self._split(f"[{first}]", cell)}
        keys = set(map(tag_key, tags))
        if self.trained in SEPARATORS and self.trained != first and not keys <= self.keys:
            # Another mark than in training separates only if that gives the model's own labels.
            first, others = self.trained, [marks for marks in (first, *others) if marks != self.trained]
            tags = {tag: place for cell, place in places.items() for tag in self._split(f"[{first}]", cell)}
            keys = set(map(tag_key, tags)) | self.keys
        # Another mark may stand inside a tag, unless it too seems to separate.
        rest = "".join(marks[0] for marks in others)
        for tag, place in tags.items() if rest else ():
            parts = self._split(f"[{rest}]", tag)
            if len(parts) > 1 and keys.intersection(map(tag_key, parts)):
                raise InputError(
                    f"{place}: {shown(tag.strip())} could be one tag or several. "
                    f"Set `tag_separator` to {first[0]!r} for one, or {first[0] + rest!r}."
                )
        if any(re.search(f"[{first}]", cell) for cell in places):
            self.separator = first
        return f"[{first}]"

    def _split(self, pattern: str, text: str) -> list[str]:
        """At the pattern, but not inside a known label."""
        if pattern not in self._most_parts:
            self._most_parts[pattern] = max((len(re.split(f"({pattern})", name)) for name in self.known), default=1)
        parts, tags, start = re.split(f"({pattern})", text), [], 0  # the separators are at the odd places
        while start < len(parts):
            stops = range(min(len(parts), start + self._most_parts[pattern]), start + 1, -2)
            stop = next((stop for stop in stops if tag_key("".join(parts[start:stop])) in self.keys), start + 1)
            tags.append("".join(parts[start:stop]))
            start = stop + 1
        return [tag for tag in tags if tag.strip()]


def _respaced(tag: str) -> str:
    """An ideographic space is part of a name, where other odd spaces are accidents."""
    return re.sub(r"[^\S\u3000]+", " ", tag.strip())


class _StructureReader:
    """Finds the tags in lists and objects. Whether an object's other fields matter shows only in the whole column."""

    def __init__(self, known: set[str]) -> None:
        self.known = known
        self.unread: dict[str, dict[str, str]] = defaultdict(dict)  # each field's values, with their first places
        self.wrappers: set[str] = set()  # the lone fields of objects such as {"accept": ["news"]}

    def tags_in(self, value: Value, place: str) -> Iterator[str]:
        if isinstance(value, dict):
            yield from self.tags_in(self._tags_of_object(value, place), place)
        elif isinstance(value, list):
            for item in value:
                if isinstance(item, list) and len(set(map(_is_score, item))) > 1:
                    raise InputError(f"{place}: the tags come with positions or scores. Give `tags` their names alone.")
                if isinstance(item, list) and sum(isinstance(step, str) for step in item) > 1 and not self._knows(item):
                    raise InputError(
                        f"{place}: {listed(map(str, item))} could be several tags, or one path through a hierarchy. "
                        "Give `tags` a plain list, with each path as one name such as 'Inside > Water'."
                    )
                yield from self.tags_in(item, place)
        else:
            yield "" if value is None else tidy(without_surrogates(str(value)))

    def _knows(self, items: list[Value]) -> bool:
        return all(str(item) in self.known for item in items)

    def check_unread_fields(self) -> None:
        """A field of yes and no, or of scores, may say that a tag does not apply."""
        for field, places in self.unread.items():
            known = [value for value in map(label_value, places) if not math.isnan(value)]
            doubtful = [place for text, place in places.items() if label_value(text) != 1]
            if known and max(map(abs, known)) <= 1 and doubtful:
                raise _unclear(doubtful[0], [field])
        if self.unread:
            place = next(place for places in self.unread.values() for place in places.values())
            notice(
                f"{place}: every tag that an object names was read as applying, whatever its other fields say "
                f"({listed(self.unread)}). If that is wrong, give `tags` a column that lists only the tags that apply."
            )

    def _tags_of_object(self, fields: dict[str, Value], place: str) -> Value:
        if _are_flags(fields):
            return [field for field, item in fields.items() if _FLAGS[key(str(item))]]
        items = {field.lower(): item for field, item in fields.items()}
        naming = next((field for field in _NAMING_FIELDS if field in items), None)
        if naming is None:
            naming = next(iter(items))
            self.wrappers.update(items)
            if len(self.wrappers) > 1 or not isinstance(items[naming], list | dict):
                raise _unclear(place, sorted(self.wrappers))
        for field, item in items.items():
            if field not in (naming, *_DESCRIBING_FIELDS):
                self._leave_unread(field, item, place)
        return items[naming]

    def _leave_unread(self, field: str, value: Value, place: str) -> None:
        if isinstance(value, dict):
            for inner, item in value.items():
                self._leave_unread(f"{field}.{inner}", item, place)
        elif isinstance(value, list):
            for item in value:
                self._leave_unread(field, item, place)
        else:
            self.unread[field].setdefault("" if value is None else str(value), place)


def _are_flags(fields: dict[str, Value]) -> bool:
    """As in {"news": true, "sport": false}, but not {"label": 1, "chosen": true}."""
    items = {field.lower(): item for field, item in fields.items()}
    if items and items.keys() <= {"id", *_NAMING_FIELDS}:
        return False
    has_name = any(field in items and not _is_boolean(items[field]) for field in ("name", "label", "tag"))
    return not has_name and all(key(str(item)) in _FLAGS for item in fields.values())


def _is_boolean(value: Value) -> bool:
    return str(value).lower() in ("true", "false")


def _is_score(value: Value) -> bool:
    return _is_boolean(value) or bool(_DECIMAL.fullmatch(str(value)))


def _unclear(place: str, fields: Iterable[str]) -> InputError:
    return InputError(
        f"{place}: it is not clear which field of an object says which tags apply ({listed(fields)}). "
        "Give `tags` a column that lists only the tags that apply."
    )


def _check_tags(places: dict[str, str], known: set[str], most_per_row: int, is_told: bool) -> None:
    """A failure to split a cell shows in the tags that it gives, however they were spelt.

    `places` has each tag with its first place. With `is_told`, the user gave the separator, so none is refused.
    """
    keys = {tag_key(tag).strip("#@") for tag in (*places, *known)}
    tags = [tag for tag in places if tag not in known]
    pieces = list(filter(_PIECE_OF_LIST.search, tags))
    if is_told:
        _report_doubtful(pieces, places)
        return
    if dates := list(filter(_SHEET_DATE.fullmatch, tags)):
        raise InputError(
            f"{places[dates[0]]}: the tag {shown(dates[0])} is a date, which a spreadsheet may have made of a code "
            "such as 3-1. Format the column as text and type it again or, if it is right, set `tag_separator`."
        )
    if pieces:
        raise InputError(
            f"{places[pieces[0]]}: the tag {shown(pieces[0])} has stray brackets or quotes, like a piece of a list. "
            "Mend the cell or, if they belong to the tag, set `tag_separator`."
        )
    joined = [tag for tag in tags if _is_joined(tag, keys)]
    if most_per_row == 1 and sum("." not in tag for tag in joined) > 1:
        raise InputError(
            f"{places[joined[0]]}: no row has two tags, and some look like others joined ({listed(joined, 3)}). "
            "Set `tag_separator` to the mark between them, or to ';' if each is one tag."
        )
    marked = [tag for tag in tags if _ODD_MARKS.search(tag) or is_punctuated(tag, keys)]
    unsplit = [tag for tag in tags if most_per_row == 1 and _JOINT.search(tag)]
    _report_doubtful(joined or marked or unsplit, places)


def _report_doubtful(tags: list[str], places: dict[str, str]) -> None:
    if tags:
        notice(
            f"{places[tags[0]]}: some tags may be lists, or hold stray marks ({listed(tags, 3)}). "
            "If so, mend them or set `tag_separator` to the mark between tags."
        )


def _is_joined(tag: str, keys: set[str]) -> bool:
    for joint in set(re.findall(r" (?:and|AND) |[\W_]+", tag)):
        pieces = {tag_key(piece).strip("#@") for piece in tag.split(joint)} - {""}
        if len(pieces) > 1 and pieces <= keys:
            return True
    return False
