"""The label matrix, from columns that list each row's tags."""

import math
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence

import numpy as np

from lsmm.datasets.cells import (
    DASHES,
    MISSING,
    is_punctuated,
    key,
    number,
    single_spaced,
    spellings,
    tag_key,
    tidy,
    without_surrogates,
)
from lsmm.datasets.columns.labels import WAYS_OUT, Labels, from_columns, label_value, looks_like_labels
from lsmm.datasets.messages import counted, listed, notice, shown
from lsmm.datasets.options import ReaderOptions
from lsmm.datasets.structures import Value, parse
from lsmm.datasets.table import CellTable, Column, matrix_columns
from lsmm.errors import InputError

_UNKNOWN = MISSING - DASHES - {"", "none", "missing", "unknown"}


def from_tags(table: CellTable, columns: list[Column], options: ReaderOptions, known: Sequence[str] = ()) -> Labels:
    """`known` are the labels of a model, which are never split."""
    name = listed(column.name for column in columns)
    if len(columns) > 1 and all(map(looks_like_labels, columns)):
        raise InputError(f"{table.source}: {name} hold yes and no. Name them in `labels`, not in `tags`.")
    rows = list(zip(*(column.text() for column in columns), strict=True))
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
    tags_of = split_cells({cell: places[cell] for cell in places if cell not in blank}, options.tag_separator, known)
    if len(columns) == 1 and (vectors := _vectors(table, columns[0], tags_of, options)):
        return from_columns(table, vectors, options.empty_labels)
    tags = [[tag for cell in row for tag in tags_of.get(cell, []) if tag] for row in rows]
    names = spellings((tag for row in tags for tag in row), tag_key)
    if not names and not known:
        raise InputError(f"{table.source}: the column {name} holds no tags. Tag some rows first.")
    options.limits.check_dense(f"{table.source}, as a column for each tag,", len(table), len(names))
    places_of = _first_places(zip(tags, table.places, strict=True))
    check_tags(places_of, set(known), max(map(len, tags)), is_told=bool(options.tag_separator))
    position = {tag: index for index, tag in enumerate(names)}
    Y = np.zeros((len(table), len(names)), dtype=np.int64)
    for row, row_tags in enumerate(tags):
        Y[row, [position[tag_key(tag)] for tag in row_tags]] = 1
    if respelt := [tag for tag in places_of if tag != names[tag_key(tag)]]:
        notice(f"{table.source}: tags that differ from others only in case were merged ({listed(respelt)}).")
    if len(columns) > 1:
        _report_traces_of_gaps(places_of)
    if options.empty_labels is None and untagged.any():
        notice(
            f"{table.source} has {counted(untagged.sum(), 'row')} with an empty {name} cell, which was read as "
            "no labels. If such rows are not yet tagged, set `empty_labels` to 'untagged'."
        )
    tagged = ~untagged if options.empty_labels == "untagged" else np.ones(len(table), bool)
    return Labels(Y, list(names.values()), tagged, numbers=list(names.values()))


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


def _vectors(table: CellTable, column: Column, tags: dict[str, list[str]], options: ReaderOptions) -> list[Column]:
    """A column for each position, if the cells are rows of 0 and 1 rather than lists of label numbers."""
    rows = {cell: found[0].split() if len(found) == 1 else found for cell, found in tags.items() if any(found)}
    if all(re.fullmatch("[01]{3,}", cell) for cell in rows) and any(cell[0] == "0" for cell in rows):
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


# The first that occurs splits the column, together with its forms in Chinese, Japanese and Arabic.
SEPARATORS = (";\uff1b\u061b", "|\uff5c", "\n", ",\uff0c\u3001\u060c\uff1b\u061b\uff5c")
_FLAGS = {"1": 1.0, "true": 1.0, "yes": 1.0, "0": 0.0, "false": 0.0, "no": 0.0, "none": 0.0, "": 0.0}
_DECIMAL = re.compile(r"[-+]?(?:\d+\.?\d*|\.\d+)(?:e[-+]?\d+)?")
_ANGLED = re.compile(r"(?:<[^<>]+>\s*)+")
# The field of an object that names its tag or lists its tags, in order of preference.
_NAMING_FIELDS = ("name", "label", "tag", "choices", "labels", "tags", "value", "title", "term")
# These describe the tag itself, and say nothing of whether it applies. GitHub's labels have `default`.
_DESCRIBING_FIELDS = ("id", "default")


def split_cells(places: dict[str, str], separator: str | None, known: Sequence[str]) -> dict[str, list[str]]:
    """The tags of each of the cells, which come with their places. A null in a list is an empty tag."""
    whole = set(known)
    tags = {cell: [cell] for cell in places if cell in whole}
    structures = _StructureReader()
    for cell, place in places.items():
        if cell not in whole and (structure := parse(cell)) is not None:
            tags[cell] = list(structures.tags_in(structure, place))
    structures.check_unread_fields()
    plain = {cell: place for cell, place in places.items() if cell not in tags}
    if separator:
        marks = re.escape(separator.strip() or separator)
        pattern = re.escape(separator) if marks.isalpha() else f"[{marks}]"
    elif all(map(_ANGLED.fullmatch, plain)):
        pattern = "[<>]"
    else:
        pattern = f"[{_separator(plain)}]"
    for cell in places:
        if cell in plain:
            tags[cell] = _split(pattern, cell)
        elif separator and len(tags[cell]) == 1 and not re.search("['\"]", cell):  # as in [a b]
            tags[cell] = _split(pattern, tags[cell][0])
    return {cell: list(map(single_spaced, found)) for cell, found in tags.items()}


def _split(pattern: str, text: str) -> list[str]:
    return [tag for tag in re.split(pattern, text) if tag.strip()]


def _separator(places: dict[str, str]) -> str:
    """The first separator that occurs. Another may stand inside a tag, unless it too seems to separate."""
    first, *others = [marks for marks in SEPARATORS if any(marks[0] in cell for cell in places)] or SEPARATORS[-1:]
    if not others:
        return first
    tags = {tag: place for cell, place in places.items() for tag in re.split(f"[{first}]", cell)}
    keys, rest = set(map(tag_key, tags)) - {""}, "".join(marks[0] for marks in others)
    for tag, place in tags.items():
        pieces = re.split(f"[{rest}]", tag)
        if len(pieces) > 1 and keys.intersection(map(tag_key, pieces)):
            raise InputError(
                f"{place}: {shown(tag.strip())} could be one tag or several. "
                f"Set `tag_separator` to {first[0]!r} for one, or {first[0] + rest!r}."
            )
    return first


class _StructureReader:
    """Finds the tags in lists and objects. Whether an object's other fields matter shows only in the whole column."""

    def __init__(self) -> None:
        self.unread: dict[str, dict[str, str]] = defaultdict(dict)  # each field's values, with their first places
        self.wrappers: set[str] = set()  # the lone fields of objects such as {"accept": ["news"]}

    def tags_in(self, value: Value, place: str) -> Iterator[str]:
        if isinstance(value, dict):
            yield from self.tags_in(self._tags_of_object(value, place), place)
        elif isinstance(value, list):
            for item in value:
                if isinstance(item, list) and len(set(map(_is_score, item))) > 1:
                    raise InputError(f"{place}: the tags come with positions or scores. Give `tags` their names alone.")
                yield from self.tags_in(item, place)
        else:
            yield "" if value is None else tidy(without_surrogates(str(value)))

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


_PIECE_OF_LIST = re.compile(
    r"""^[\[{][^\]}]*$ | ^[^\[{]*[\]}]$  # a bracket without its partner
    | ^"[^"]*$ | ^['"].*['"]$ | [\[{]['"] | ['"][\]}]  # quotes as a list has them
    | ^\.\.\.$  # what NumPy writes for the middle of a long one""",
    re.VERBOSE,
)
_JOINT = re.compile(r"[ /+#&:~^*\\\u00b7\u2022]")
_ODD_MARKS = re.compile(
    r"""^[(<'] | '$ | [(=]' | ["\u2018\u201c\u300c] | [\[\]{}\u3010] | >< | &[lg]t  # quotes and brackets
    | ^[^(]*\) | \([^)]*$  # a parenthesis without its partner
    | [:=]\s*(?:[01]|[01]?\.\d+|[Tt]rue|[Ff]alse)$  # a name with its value""",
    re.VERBOSE,
)


def check_tags(places: dict[str, str], known: set[str], most_per_row: int, is_told: bool) -> None:
    """`places` has each tag with its first place. With `is_told`, the user gave the separator, so none is refused."""
    keys = {tag_key(tag).strip("#@") for tag in (*places, *known)}
    tags = [tag for tag in places if tag not in known]
    pieces = list(filter(_PIECE_OF_LIST.search, tags))
    if is_told:
        _report_doubtful(pieces, places)
        return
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
