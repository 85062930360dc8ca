"""The label matrix, from columns that list each row's tags."""

import re
from collections.abc import Iterator, Sequence

import numpy as np

from lsmm.datasets.cells import DASHES, MISSING, key, spellings, tag_key, tidy, truth
from lsmm.datasets.columns.labels import WAYS_OUT, Labels, from_columns, looks_like_labels
from lsmm.datasets.messages import counted, listed, notice, shown
from lsmm.datasets.options import ReaderOptions
from lsmm.datasets.structures import Value, parse
from lsmm.datasets.table import CellTable, Column, matrix_columns
from lsmm.errors import InputError

# The first that occurs splits the column, together with its forms in Chinese, Japanese and Arabic.
SEPARATORS = (";\uff1b\u061b", "|\uff5c", "\n", ",\uff0c\u3001\u060c\uff1b\u061b\uff5c")
_UNKNOWN = MISSING - DASHES - {"", "none", "missing", "unknown"}
# The field of an object that names its tag or lists its tags, in order of preference.
_NAMING_FIELDS = ("name", "label", "tag", "choices", "labels", "tags", "value", "title", "term")
_ANGLED = re.compile(r"(?:<[^<>]+>\s*)+")
_SHARE = re.compile(r"[-+]?[01]?\.?\d*(?:e[-+]\d+)?|true|false", re.IGNORECASE)
_BROKEN_LIST = re.compile(
    r"""^[\[{][^\]}]*$|^[^\[{]*[\]}]$|^"[^"]*$|^\W*['"].*['"]\W*$|[\[({]['"]|['"][\])}]|^\.{3}$"""
)


def from_tags(table: CellTable, columns: list[Column], options: ReaderOptions, known: Sequence[str] = ()) -> Labels:
    """`known` are the labels of a model, which are never split."""
    name, keep_untagged = listed(column.name for column in columns), options.empty_labels != "untagged"
    if len(columns) > 1 and all(map(looks_like_labels, columns)):
        raise InputError(f"{table.source}: {name} hold yes and no. Name them in `labels`, not in `tags`.")
    rows = list(zip(*(column.text() for column in columns), strict=True))
    places = {cell: place for row, place in zip(rows[::-1], table.places[::-1], strict=True) for cell in row}
    unknown = {cell for cell in places if key(cell) in _UNKNOWN}
    blank = unknown | {cell for cell in places if not cell.strip(";|\n, ") or cell in DASHES}
    untagged = np.array([blank.issuperset(row) for row in rows])
    for row in np.flatnonzero(untagged) if options.empty_labels is None else []:
        for cell in unknown.intersection(rows[row]):
            raise InputError(
                f"{table.places[row]}: {shown(cell)} in {name} says that the tags are missing. "
                f"Fill them in, or {WAYS_OUT}."
            )
    tags_of = _split({cell: places[cell] for cell in places if cell not in blank}, options.tag_separator, known)
    if len(columns) == 1 and (vectors := _vectors(table, columns[0], tags_of, options)):
        return from_columns(table, vectors, options.empty_labels)
    tags = [[tag for cell in row for tag in tags_of.get(cell, [])] for row in rows]
    names = spellings((tag for row in tags for tag in row), tag_key)
    if not names and not known:
        raise InputError(f"{table.source}: the column {name} holds no tags. Tag some rows first.")
    options.limits.check_dense(f"{table.source}, as a column for each tag,", len(table), len(names))
    places_of = {tag: places[cell] for cell, cell_tags in tags_of.items() for tag in cell_tags}
    if not options.tag_separator:
        _check_tags({tag: place for tag, place in places_of.items() if tag not in known}, known, max(map(len, tags)))
    position = {tag: index for index, tag in enumerate(names)}
    Y = np.zeros((len(table), len(names)), dtype=np.int64)
    for row, row_tags in enumerate(tags):
        Y[row, [position[tag_key(tag)] for tag in row_tags]] = 1
    if respelt := [tag for tag in places_of if tag != names[tag_key(tag)]]:
        notice(f"{table.source}: tags that differ from others only in case were merged ({listed(respelt)}).")
    if options.empty_labels is None and untagged.any():
        notice(
            f"{table.source}: {counted(untagged.sum(), 'row')} with an empty {name} cell, read as "
            "no labels. If such rows are not yet tagged, set `empty_labels` to 'untagged'."
        )
    return Labels(Y, list(names.values()), ~untagged | keep_untagged, list(names.values()))


def _split(places: dict[str, str], separator: str | None, known: Sequence[str]) -> dict[str, list[str]]:
    """The tags of each of the cells, which come with their places."""
    whole = set(known)
    tags = {cell: [cell] for cell in places if cell in whole}
    for cell, place in places.items():
        if cell not in whole and (structure := parse(cell)) is not None:
            tags[cell] = list(_tags_in(structure, place))
    plain = {cell: place for cell, place in places.items() if cell not in tags}
    if not separator and all(map(_ANGLED.fullmatch, plain)):
        pattern = "[<>]"
    elif separator and separator.strip().isalpha():
        pattern = re.escape(separator)
    else:
        pattern = f"[{re.escape((separator.strip() or separator) if separator else _separator(plain))}]"
    tags |= {cell: re.split(pattern, cell) for cell in plain}
    return {cell: [" ".join(tag.split()) for tag in found if tag.strip()] for cell, found in tags.items()}


def _tags_in(value: Value, place: str) -> Iterator[str]:
    if isinstance(value, list):
        for item in value:
            yield from _tags_in(item, place)
    elif isinstance(value, dict):
        fields = {field.lower(): item for field, item in value.items()}
        answers = {field: truth(str(item or 0)) for field, item in value.items() if not isinstance(item, list | dict)}
        naming = next((field for field in _NAMING_FIELDS if field in fields), None)
        if (
            len(answers) == len(value)
            and None not in answers.values()
            and not (naming and len(value) <= 2 and "id" in fields)
        ):
            yield from (field for field, answer in answers.items() if answer)
        elif naming:
            yield from _tags_in(fields[naming], place)
        elif len(value) == 1 and not answers:
            yield from _tags_in(*value.values(), place)
        else:
            raise InputError(
                f"{place}: it is not clear which field of an object names the tags ({listed(value)}). "
                "Call that field name, or give `tags` a column that lists them."
            )
    elif value is not None:
        yield tidy(str(value).encode(errors="replace").decode())


def _separator(places: dict[str, str]) -> str:
    """The first separator that occurs. Another may stand inside a tag, unless it too seems to separate."""
    first, *others = [marks for marks in SEPARATORS if any(marks[0] in cell for cell in places)] or SEPARATORS[-1:]
    tags = {tag: place for cell, place in places.items() for tag in re.split(f"[{first}]", cell)} if others else {}
    keys, rest = set(map(tag_key, tags)) - {""}, "".join(marks[0] for marks in others)
    for tag, place in tags.items():
        pieces = re.split(f"[{rest}]", tag)
        if len(pieces) > 1 and keys.intersection(map(tag_key, pieces)):
            raise InputError(
                f"{place}: {shown(tag.strip())} could be one tag or several. "
                f"Set `tag_separator` to {first[0]!r} for one, or {first[0] + rest!r}."
            )
    return first


def _vectors(table: CellTable, column: Column, tags: dict[str, list[str]], options: ReaderOptions) -> list[Column]:
    """A column for each position, if the cells are rows of 0 and 1 rather than lists of label numbers."""
    rows = {cell: found[0].split() if len(found) == 1 else found for cell, found in tags.items() if found}
    if all(re.fullmatch("[01]{3,}", cell) for cell in rows) and any(cell[0] == "0" for cell in rows):
        rows = {cell: list(cell) for cell in rows}
    items = {item.lower() for row in rows.values() for item in row}
    if not all(_SHARE.fullmatch(item) and re.search(r"\w", item) for item in items):
        return []
    values = {item: float({"true": 1, "false": 0}.get(item, item)) for item in items if item[0] != "e"}
    widths = set(map(len, rows.values()))
    if len(values) < len(items) or max(map(abs, values.values()), default=2) > 1:
        return []
    if len(widths) > 1 and any(len(set(row)) < len(row) for row in rows.values()):
        raise InputError(
            f"{table.source}: {column.name!r} holds rows of 0 and 1, but from {min(widths)} to {max(widths)} "
            "long. Give every row all the labels, or give `tags` a column of names."
        )
    if len(widths) > 1 or (width := widths.pop()) == 1:
        return []
    options.limits.check_dense(table.source, len(table), width)
    numbers = {cell: [values[item.lower()] for item in row] for cell, row in rows.items()}
    matrix = np.array([numbers.get(cell, [np.nan] * width) for cell in column.text()])
    return matrix_columns(matrix, [f"{column.name}_{number + 1}" for number in range(width)])


def _check_tags(places: dict[str, str], known: Sequence[str], most_per_row: int) -> None:
    """Whatever the spelling was, a failure to split it shows in the tags."""
    keys = {tag_key(tag).strip("#@") for tag in (*places, *known)}
    joined, odd = [], []
    for tag, place in places.items():
        if _BROKEN_LIST.search(tag):
            raise InputError(
                f"{place}: the tag {shown(tag)} has stray brackets or quotes, like a piece of a list. "
                "Mend the cell or, if they belong to the tag, set `tag_separator`."
            )
        joints = set(re.findall(r"[\W_]+|\s+(?:and|AND)\s+", tag)) | set(re.findall(r" (?:and|AND) ", tag))
        splits = ([tag_key(piece).strip("#@") for piece in tag.split(joint) if piece.strip()] for joint in joints)
        if any(
            len(set(pieces)) > 1 and keys.issuperset(pieces)
            for pieces in splits
            if not tag[-1].isdigit() or "." not in tag
        ):
            joined.append(tag)
        elif re.search(r"""^[(<'"]|[\[\]{}"]|><|^[^(]*\)|\([^)]*$""", tag) or (
            most_per_row == 1 and re.search("[ /+#]", tag)
        ):
            odd.append(tag)
    if joined and most_per_row == 1 and len(joined) > 1:
        raise InputError(
            f"{places[joined[0]]}: no row has two tags, and some look like others joined ({listed(joined, 3)}). "
            "Set `tag_separator` to the mark between them, or to ';' if each is one tag."
        )
    if doubtful := joined + odd:
        notice(
            f"{places[doubtful[0]]}: some tags may be lists or pieces of lists ({listed(doubtful, 3)}). "
            "If so, set `tag_separator` to the mark between tags."
        )
