"""From a table to a labelled data set: each column gets its role, from the options or by its looks."""

from collections import Counter
from dataclasses import replace
from typing import cast

import numpy as np

from lsmm.datasets.cells import key, number, spellings
from lsmm.datasets.columns.encoding import ColumnEncoder, as_dataset, layout_entry
from lsmm.datasets.columns.kinds import LEFT_OUT, guess_kind, has_id_name
from lsmm.datasets.columns.label_choice import read_labels
from lsmm.datasets.dataset import Dataset
from lsmm.datasets.layout import LAYOUT_VERSION, Kind, Layout
from lsmm.datasets.messages import counted, listed, notice
from lsmm.datasets.options import ReaderOptions
from lsmm.datasets.table import CellTable, Column
from lsmm.errors import InputError

# A wider sparse matrix is taken as it is, unless an option names one of its columns.
MOST_JUDGED_COLUMNS = 10_000


def training_set(table: CellTable, options: ReaderOptions) -> Dataset:
    named = options.column_names("labels", "tags", "text", "id", "group", "ignore", "numeric", "nominal")
    if len(table.numbers or ()) <= MOST_JUDGED_COLUMNS or any(name.strip()[0] in "xX*" for name in named):
        table = table.spread()
    roles = _named_roles(table, options)
    id_column, group_column = table.with_role("id", options.id), table.with_role("group", options.group)
    reserved = {*roles, *filter(None, (id_column, group_column))}
    labels, label_columns, label_layout = read_labels(table, options, reserved)
    if clashes := [column.name for column in label_columns if column in reserved]:
        raise InputError(
            f"{table.source}: {clashes[0]!r} cannot both hold labels and have another role. Name it in one option."
        )
    # A label that the file declares would leak as a feature, even when it was not chosen.
    reserved.update(label_columns, (table.find(name, "labels") for name in table.declared_labels))
    guessed = {column: guess_kind(column) for column in table.columns if column not in reserved}
    id_column = id_column or choose_id([column for column, kind in guessed.items() if kind == "identifier"])
    _report_guesses(table, guessed, id_column)
    kinds = {**guessed, **roles}
    columns = [c for c in table.columns if kinds.get(c, "ignore") not in ("ignore", *LEFT_OUT)]
    _check_distinct_names(table, columns if label_layout["are_tags"] else columns + label_columns)
    entries = [layout_entry(table.source, c, cast(Kind, kinds[c]), is_guessed=c in guessed) for c in columns]
    encoder = ColumnEncoder(table, columns, options, training=True)
    X = encoder.encode(entries)
    if not X.shape[1]:
        raise InputError(
            f"{table.source} has no features left among {listed(table.names)}. "
            "Name the columns to use in `text`, `numeric` or `nominal`."
        )
    _report_doubts(table, {c.name: encoder.doubts[c.name] for c in guessed if c.name in encoder.doubts})
    layout = Layout(version=LAYOUT_VERSION, columns=entries, labels=label_layout)
    if table.positional:
        width = len(table.numbers or ()) or len(table.columns) - len(table.declared_labels) - len(table.roles)
        layout["positional"] = {"format": table.positional, "width": width}
    groups = _groups(table, group_column, labels.tagged) if group_column else None
    dataset = replace(as_dataset(X, columns, layout, id_column), Y=labels.Y, label_names=labels.names, groups=groups)
    dataset = tagged_rows(table, dataset, labels.tagged)
    _warn_of_duplicates(table, dataset)
    return dataset


def tagged_rows(table: CellTable, dataset: Dataset, tagged: np.ndarray) -> Dataset:
    if not tagged.any():
        raise InputError(f"{table.source}: no row is fully tagged. Tag some, or set `empty_labels` to 'absent'.")
    if tagged.all():
        return dataset
    notice(f"{table.source} had {counted((~tagged).sum(), 'row')} left out as not yet tagged.")
    return dataset.take(tagged)


def choose_id(candidates: list[Column]) -> Column | None:
    """The column that best tells rows apart: complete and without repeats, then named like an identifier."""
    ranked = [(len(set(column.text()) - {""}) == len(column.text()), has_id_name(column)) for column in candidates]
    return candidates[ranked.index(max(ranked))] if any(map(any, ranked)) else None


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
    cells = column.text()
    for row in np.flatnonzero(tagged):
        if not cells[row]:
            raise InputError(f"{table.places[row]}: the group {column.name!r} is empty. Give every row a group.")
    names = spellings(cells)
    return np.array([names[key(cell)] for cell in cells], dtype=str)


def _warn_of_duplicates(table: CellTable, dataset: Dataset) -> None:
    """Rows with equal features, unless a group already keeps them in one fold."""
    X, groups = dataset.X, dataset.groups
    first_with: dict[bytes, int] = {}
    repeats = []
    for row in range(len(dataset)):
        if isinstance(X, np.ndarray):
            content = (X[row] + 0.0).tobytes()  # adding 0.0 turns -0.0 into 0.0
        else:
            stored = slice(X.indptr[row], X.indptr[row + 1])
            content = X.indices[stored].tobytes() + X.data[stored].tobytes()
        first = first_with.setdefault(content, row)
        if first != row and (groups is None or groups[first] != groups[row]):
            repeats.append((row, first))
    if repeats:
        repeat, original = (table.places[dataset.row_numbers[row] - 1] for row in repeats[0])
        notice(
            f"{repeat} has the same features as {original.removeprefix(table.source + ', ')} "
            f"({counted(len(repeats), 'duplicate row')} in all). Duplicates that fall in different folds make the "
            "scores too optimistic. If the file is your own, remove them or keep them in one fold with `group`."
        )
