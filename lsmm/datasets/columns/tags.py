"""The label matrix, from columns that list each row's tags."""

import math
import re
from collections.abc import Iterable, Sequence

import numpy as np

from lsmm.datasets.cells import DASHES, MISSING, key, number, spellings, tag_key
from lsmm.datasets.columns.labels import WAYS_OUT, Labels, from_columns, label_value, looks_like_labels
from lsmm.datasets.columns.tag_cells import split_cells
from lsmm.datasets.columns.tag_checks import check_tags
from lsmm.datasets.messages import counted, listed, notice, shown
from lsmm.datasets.options import ReaderOptions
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
