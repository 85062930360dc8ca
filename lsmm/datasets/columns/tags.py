"""The label matrix, from columns that list each row's tags."""

import math
import re
from collections import Counter
from collections.abc import Collection, Iterable, Sequence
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
from lsmm.datasets.columns.tag_cells import DECIMAL, SEPARATORS, TagSplitter
from lsmm.datasets.messages import counted, listed, notice, shown
from lsmm.datasets.options import ReaderOptions
from lsmm.datasets.structures import parse
from lsmm.datasets.table import CellTable, Column, matrix_columns
from lsmm.errors import InputError

_UNKNOWN = MISSING - DASHES - {"", "none", "missing", "unknown"}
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
    splitter = TagSplitter(options.tag_separator, known, trained.layout.get("separator") if trained.layout else None)
    tags_of = splitter.tags_of(filled, stored, is_fasttext=table.positional == "fasttext")
    if len(columns) == 1 and table.positional != "fasttext" and not columns[0].class_names:
        are_vectors = _were_vectors(columns[0], trained)
        if vectors := _vectors(table, columns[0], tags_of, options, are_vectors):
            return from_columns(table, vectors, options.empty_labels, trained)
    tags = [[tag for cell in row for tag in tags_of.get(cell, []) if tag] for row in rows]
    if trained.layout and trained.layout.get("by_value"):
        tags = [[Exact.of(float(tag)) if DECIMAL.fullmatch(tag) else tag for tag in row] for row in tags]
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


def needs_list(tag: str) -> bool:
    """Whether the tag would be misread if it stood bare in a cell, alone or between semicolons."""
    return ";" in tag or key(tag) in _UNKNOWN | DASHES or parse(tag) is not None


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
