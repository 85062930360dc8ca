"""Joining a file of labels to its features, by their identifiers or by position."""

from dataclasses import replace

import numpy as np

from lsmm.datasets.cells import key, name_key
from lsmm.datasets.columns.identifiers import choose_id, first_lines, refuse_contradictions, report_other_tags, united
from lsmm.datasets.columns.kinds import guess_kind, has_id_name
from lsmm.datasets.columns.label_choice import read_labels
from lsmm.datasets.columns.label_lists import code_key
from lsmm.datasets.columns.labels import UNKNOWN, WAYS_OUT, Labels, Trained
from lsmm.datasets.layout import LabelLayout
from lsmm.datasets.messages import counted, listed, notice, shown
from lsmm.datasets.options import ReaderOptions
from lsmm.datasets.table import CellTable, Column
from lsmm.errors import InputError

_INDEX_NAMES = ("index", "unnamed: 0", "level 0")


def with_label_file(
    table: CellTable, lines: CellTable, options: ReaderOptions, trained: Trained, id_name: str | None
) -> tuple[CellTable, Labels, LabelLayout]:
    """The table without labels of its own, and its rows' labels from `lines`, with any id, group and time."""
    id_name = id_name or _guessed_id(lines, options)
    own = (id_name and table.get(id_name)) or table.with_role("id", None)
    lines = _without_spare_lines(table, own, lines, id_name)
    theirs = (id_name and lines.get(id_name)) or lines.with_role("id", None)
    ignored = {column for name in options.column_names("ignore") for column in lines.matching(name)}
    named = {column for name in options.column_names("tags", "labels") for column in lines.matching(name)}
    group = (options.group and lines.get(options.group)) or lines.with_role("group", None)
    time = options.time and lines.get(options.time)
    reserved = ignored | {column for column in (theirs, group, time) if column and column not in named}
    labels, label_columns, layout = read_labels(lines, options, reserved, trained, is_label_file=True)
    if own and theirs and own.written() != theirs.written():
        rows, labels = _by_key(table, own.written(), lines, theirs.written(), labels, repr(own.name))
    else:
        if not (own and theirs):
            spare = [column for column in lines.columns if column not in {*label_columns, *ignored}]
            _refuse_other_order(table, own, lines, spare)
            _refuse_shuffled_index(table, lines, spare)
        rows, labels = _by_position(table, lines, labels)

    stale = {*table.declared_labels, table.roles.get("tags")}
    if options.header_row != 0:
        stale |= {twin.name for column in label_columns if (twin := table.get(column.name))}
    columns = [column for column in table.columns if column.name not in stale]
    roles = {role: name for role, name in table.roles.items() if role != "tags"}
    for role, column, present in (
        ("id", theirs, own),
        ("group", group, options.group and table.get(options.group)),
        ("time", time, options.time and table.get(options.time)),
    ):
        if present:
            roles[role] = present.name
        elif column:
            cells = column.written()
            columns.append(Column(column.name, [cells[row] if row >= 0 else "" for row in rows]))
            roles[role] = column.name
    return replace(table, columns=columns, roles=roles, declared_labels=[]), labels, layout


def _guessed_id(lines: CellTable, options: ReaderOptions) -> str | None:
    named = options.column_names("ignore", "tags", "labels", "group", "time")
    taken = {column for name in named for column in lines.matching(name)}
    spare = [column for column in lines.columns if column not in taken and has_id_name(column)]
    guess = choose_id([column for column in spare if guess_kind(column) == "identifier"])
    return guess.name if guess else None


def _without_spare_lines(table: CellTable, own: Column | None, lines: CellTable, id_name: str | None) -> CellTable:
    """The labels of a whole collection may go with a part of its rows. A tag of the others is then no label."""
    theirs = (id_name and lines.get(id_name)) or lines.with_role("id", None)
    if not (own and theirs):
        return lines
    wanted = set(own.written())
    ids = theirs.written()
    spare = dict.fromkeys(name for name in ids if name and name not in wanted)
    unlabelled = {code_key(name): name for name in wanted.difference(ids)}
    if not spare:
        return lines
    respelt = next((name for name in spare if code_key(name) in unlabelled), None)
    if respelt or wanted.isdisjoint(ids):
        name = respelt or next(iter(spare))
        raise InputError(
            f"{lines.places[ids.index(name)]}: no row of {table.source} has the {own.name!r} {shown(name)}, but one "
            f"has {shown(unlabelled.get(code_key(name), min(wanted)))}. Write the identifiers alike in both files."
        )
    notice(
        f"{lines.source} has {counted(len(spare), 'spare identifier')} that no row of {table.source} has "
        f"({listed(spare, 3)}). Their labels were left out."
    )
    return lines.take([line for line, name in enumerate(ids) if name not in spare])


def _refuse_shuffled_index(table: CellTable, lines: CellTable, spare: list[Column]) -> None:
    """pandas writes each row's former position beside it. The features may be in either order."""
    for column in spare:
        is_index = column.unnamed or name_key(column.name).strip() in _INDEX_NAMES
        cells = column.text() if is_index else []
        if not cells or not all(map(str.isdecimal, cells)) or len(set(cells)) < len(cells):
            continue
        twin = table.get(column.name)
        is_shuffled = cells != sorted(cells, key=int)
        if twin.text() != cells if twin else is_shuffled:
            raise InputError(
                f"{lines.source}: {column.name!r} looks like an index of rows that were shuffled or chosen "
                f"({listed(cells[:3])}), so it is not joined to {table.source} by position. Sort it into the order of "
                f"the features, or give both files identifiers and set `id`. If both are in one order, name "
                f"{column.name!r} in `ignore`."
            )


def _refuse_other_order(table: CellTable, own: Column | None, lines: CellTable, spare: list[Column]) -> None:
    for column in spare:
        twin = table.get(column.name) or own
        cells, twins = (list(map(key, each.written())) if twin and each else [] for each in (column, twin))
        if twin and cells != twins and sorted(cells) == sorted(twins):
            same = name_key(column.name) == name_key(twin.name)
            raise InputError(
                f"{lines.source} has its {column.name!r} in another order than {table.source} has its {twin.name!r}. "
                + ("Name it in `id` to join the files by it." if same else "Give both one name, and set `id` to it.")
            )


def _by_position(table: CellTable, lines: CellTable, labels: Labels) -> tuple[np.ndarray, Labels]:
    own, theirs = table.row_numbers, lines.row_numbers
    if len(own) == len(theirs) and (own[-1] == len(own) or theirs[-1] == len(theirs)):
        return np.arange(len(own)), labels
    if own[-1] != theirs[-1]:
        raise InputError(
            f"{table.source} has {counted(len(own), 'row')} and {lines.source} has {len(theirs)}, so they cannot be "
            "joined by position. Give both a column of identifiers and name it in `id`, or give each row a row of "
            f"labels, with [] for no tags.{lines.header_advice}"
        )
    # An empty row holds a place, and may stand for a row without tags.
    return _by_key(table, list(map(str, own)), lines, list(map(str, theirs)), labels, "row number")


def _by_key(
    table: CellTable, own: list[str], lines: CellTable, theirs: list[str], labels: Labels, what: str
) -> tuple[np.ndarray, Labels]:
    """For each row its first line, or -1, and its labels."""
    wanted, firsts = set(own) - {""}, first_lines(theirs)
    if strays := [line for line, name in enumerate(theirs) if name not in wanted]:
        raise InputError(
            f"{lines.places[strays[0]]}: no row of {table.source} has the {what} {shown(theirs[strays[0]])} "
            f"({counted(len(strays), 'such line')} in all). Correct or remove it."
        )
    refuse_contradictions(lines, labels, firsts, theirs, what)
    report_other_tags(lines.source, labels.Y, firsts)
    line_of = dict(zip(theirs, firsts.tolist(), strict=True))
    rows = np.array([line_of.get(name, -1) for name in own])
    empty_labels = labels.empty_labels
    if empty_labels is None and len(lacking := np.flatnonzero(rows < 0)):
        raise InputError(
            f"{table.places[lacking[0]]}: {lines.source} has no labels for the {what} {shown(own[lacking[0]])} "
            f"({counted(len(lacking), 'such row')} in all). Add them, or {WAYS_OUT}."
        )
    Y, tagged = united(labels.Y, firsts)[rows], united(labels.tagged, firsts)[rows]
    Y[rows < 0], tagged[rows < 0] = UNKNOWN if empty_labels == "unknown" else 0, empty_labels != "untagged"
    return rows, labels._replace(Y=Y, tagged=tagged)
