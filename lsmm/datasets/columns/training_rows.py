"""From a table to a labelled data set: each column gets its role, from the options or by its looks."""

from collections import Counter
from dataclasses import replace
from typing import cast

import numpy as np

from lsmm.datasets.cells import key, name_key, number, single_spaced, spellings
from lsmm.datasets.columns.encoding import ColumnEncoder, as_dataset, layout_entry, text_array
from lsmm.datasets.columns.identifiers import (
    choose_id,
    clash,
    first_lines,
    labelled,
    row_content,
    united,
    with_label_file,
)
from lsmm.datasets.columns.kinds import LEFT_OUT, guess_kind
from lsmm.datasets.columns.label_choice import read_labels
from lsmm.datasets.columns.labels import Labels, Trained
from lsmm.datasets.columns.leaks import copies_of_labels, refuse_verdicts
from lsmm.datasets.dataset import Dataset
from lsmm.datasets.layout import Kind, Layout, feature_names
from lsmm.datasets.messages import counted, listed, notice
from lsmm.datasets.options import ReaderOptions
from lsmm.datasets.table import CellTable, Column
from lsmm.errors import InputError

# A wider sparse matrix is taken as it is, unless an option names one of its columns.
MOST_JUDGED_COLUMNS = 10_000


def training_set(table: CellTable, label_lines: CellTable | None, options: ReaderOptions) -> Dataset:
    named = options.column_names("labels", "tags", "text", "id", "group", "ignore", "numeric", "nominal")
    if len(table.numbers or ()) <= MOST_JUDGED_COLUMNS or any(name.strip()[0] in "xX*" for name in named):
        table = table.spread()
    label_columns: list[Column] = []
    if label_lines:
        table, labels, label_layout = with_label_file(table, label_lines, options, Trained(), options.id)
        ignore = [name for entry in options.ignore for name in ([entry] if table.get(entry) else entry.split(","))]
        ignore = [name for name in ignore if table.matching(name) or not label_lines.matching(name)]
        options = replace(options, id=table.roles.get("id", options.id), ignore=ignore)
    roles = _named_roles(table, options)
    id_column, group_column = table.with_role("id", options.id), table.with_role("group", options.group)
    reserved = {*roles, *filter(None, (id_column, group_column))}
    if not label_lines:
        labels, label_columns, label_layout = read_labels(table, options, reserved, Trained())
    if clashes := [column.name for column in label_columns if column in reserved]:
        raise InputError(
            f"{table.source}: {clashes[0]!r} cannot both hold labels and have another role. Name it in one option."
        )
    # A label that the file declares would leak as a feature, even when it was not chosen.
    reserved.update(label_columns, (table.find(name, "labels") for name in table.declared_labels))
    guessed = {column: guess_kind(column) for column in table.columns if column not in reserved}
    id_column = id_column or choose_id([column for column, kind in guessed.items() if kind == "identifier"])
    guessed |= dict.fromkeys(_copies(table, _features(guessed), labels, id_column), "copy")
    kinds = _features({column: roles.get(column) or guessed.get(column, "ignore") for column in table.columns})
    refuse_verdicts(table, labels, kinds, [*guessed, *(column for column, role in roles.items() if role == "ignore")])
    _report_guesses(table, guessed, id_column)
    columns = list(kinds)
    _check_distinct_names(table, columns if label_layout["are_tags"] else columns + label_columns)
    entries = [layout_entry(table.source, c, cast(Kind, kinds[c]), is_guessed=c in guessed) for c in columns]
    encoder = ColumnEncoder(table, columns, options)
    X = encoder.encode(entries)
    if not X.shape[1]:
        raise InputError(
            f"{table.source} has no features left among {listed(table.names)}. "
            "Name the columns to use in `text`, `numeric` or `nominal`."
        )
    _report_doubts(table, {c.name: encoder.doubts[c.name] for c in guessed if c.name in encoder.doubts})
    layout = Layout(columns=entries, labels=label_layout)
    _note_form(layout, table, {options.decimal} if options.decimal else encoder.numbers.marks)
    data = as_dataset(table, X, columns, layout, feature_names(entries), id_column)
    data.groups = _groups(table, group_column, labels.tagged) if group_column else None
    # A column such as customer_id was only taken to name the rows, and never claimed to tell them apart.
    if id_column and id_column in guessed and name_key(id_column.name) != "id" and clash(table, data, labels):
        data.layout["repeats_ids"] = True
    elif not id_column:
        _report_split_rows(table, data, labels)
    return labelled(table, data, labels, merges="repeats_ids" not in data.layout)


def _features(kinds: dict[Column, str]) -> dict[Column, str]:
    return {column: kind for column, kind in kinds.items() if kind not in ("ignore", *LEFT_OUT)}


def _copies(table: CellTable, kinds: dict[Column, str], labels: Labels, id_column: Column | None) -> set[Column]:
    """Where a row has a line for each tag, a copy may repeat the line's tag or all the row's."""
    copies = copies_of_labels(table, kinds, labels)
    if id_column and (Y := united(labels.Y, first_lines(id_column.written()))) is not labels.Y:
        copies |= copies_of_labels(table, kinds, labels._replace(Y=Y))
    return copies


def _note_form(layout: Layout, table: CellTable, decimal_marks: set[str]) -> None:
    """How the file was saved, as far as a file of new rows may leave that in doubt."""
    if len(decimal_marks) == 1:
        layout["decimal"] = "," if "," in decimal_marks else "."
    if table.encoding:
        layout["encoding"] = table.encoding
    if table.positional:
        width = len(table.numbers or ()) or len(table.columns) - len(table.declared_labels) - len(table.roles)
        layout["positional"] = {"format": table.positional, "width": width}


def _named_roles(table: CellTable, options: ReaderOptions) -> dict[Column, str]:
    roles = {column: "text" for column in table.columns if column.name == table.roles.get("text")}
    taken = [column for name in options.column_names("tags", "id", "group") for column in table.matching(name)]
    for role in "ignore", "text", "nominal", "numeric":
        for column in table.select(getattr(options, role), role, skip=[*roles, *taken]):
            if roles.setdefault(column, role) != role:
                raise InputError(
                    f"{table.source}: {column.name!r} is in both `{roles[column]}` and `{role}`. Name it in only one."
                )
    return roles


def _check_distinct_names(table: CellTable, columns: list[Column]) -> None:
    for name, count in Counter(column.name for column in columns).items():
        if count > 1:
            raise InputError(f"{table.source}: {count} columns are named {name!r}. Rename or remove one.")


def _report_guesses(table: CellTable, guessed: dict[Column, str], id_column: Column | None) -> None:
    if id_column and id_column in guessed:
        notice(
            f"{table.source}: {id_column.name!r} was taken as the identifier, and is not a feature. "
            "Confirm that with `id`, or name it in `numeric`, `nominal` or `text`."
        )
    for kind, reason in LEFT_OUT.items():
        if names := [column.name for column, guess in guessed.items() if guess == kind and column is not id_column]:
            notice(f"{table.source}: some columns were left out of the features ({listed(names)}), because {reason}.")
    if names := [column.name for column, kind in guessed.items() if kind == "text"]:
        notice(
            f"{table.source}: the features include {listed(names)} read as free text. "
            "Confirm that with `text`, or set `ignore`."
        )
    nominal = [column for column, kind in guessed.items() if kind == "nominal" and not column.levels]
    if names := [column.name for column in nominal if any(map(number, set(column.cells)))]:
        notice(
            f"{table.source}: the features include {listed(names)} read as categories, though some cells are numbers. "
            "Confirm that with `nominal`."
        )


def _report_doubts(table: CellTable, doubts: dict[str, str]) -> None:
    for doubt in dict.fromkeys(doubts.values()):
        names = [name for name in doubts if doubts[name] == doubt]
        notice(
            f"{table.source}: some features may be {doubt} ({listed(names)}). "
            "Confirm them with `numeric`, or name them in `id` or `ignore`."
        )


def _groups(table: CellTable, column: Column, tagged: np.ndarray) -> np.ndarray:
    cells = list(map(single_spaced, column.written()))
    for row in np.flatnonzero(tagged):
        if not cells[row]:
            raise InputError(f"{table.places[row]}: the group {column.name!r} is empty. Give every row a group.")
    names = spellings(cells)
    return text_array(names[key(cell)] for cell in cells)


def _report_split_rows(table: CellTable, data: Dataset, labels: Labels) -> None:
    """Without an identifier, a row that has a line for each of its tags cannot be told from copies."""
    if labels.numbers is None or (labels.Y == 1).sum(axis=1).max() > 1:
        return
    first_with: dict[bytes, int] = {}
    firsts = [first_with.setdefault(row_content(data, row), row) for row in range(len(data))]
    if len(split := np.flatnonzero((labels.Y[firsts] != labels.Y).any(axis=1))):
        original = table.places[firsts[split[0]]].removeprefix(table.source + ", ")
        notice(
            f"{table.places[split[0]]} has the same features as {original}, but another tag "
            f"({counted(len(split), 'such line')} in all). Each line was read as a row. If a row has a line for each "
            "of its tags, name the column that identifies it, or its text, in `id`."
        )
