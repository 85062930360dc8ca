"""From a table to a labelled data set: each column gets its role, from the options or by its looks."""

from collections import Counter
from dataclasses import dataclass, replace
from typing import cast

import numpy as np

from lsmm.datasets.cells import name_key, number
from lsmm.datasets.columns.corrections import Correction, Corrector
from lsmm.datasets.columns.encoding import ColumnEncoder, as_dataset, layout_entry
from lsmm.datasets.columns.grouping import column_of_dates, row_groups, row_times
from lsmm.datasets.columns.identifiers import choose_id, clash, first_lines, labelled, row_content, united
from lsmm.datasets.columns.kinds import LEFT_OUT, guess_kind
from lsmm.datasets.columns.label_choice import read_labels
from lsmm.datasets.columns.label_file import with_label_file
from lsmm.datasets.columns.labels import Labels, Trained, nothing_tagged
from lsmm.datasets.columns.leaks import copies_of_labels, refuse_verdicts
from lsmm.datasets.dataset import Dataset
from lsmm.datasets.layout import Kind, LabelLayout, Layout, feature_names
from lsmm.datasets.messages import counted, listed, notice
from lsmm.datasets.options import ReaderOptions
from lsmm.datasets.table import CellTable, Column
from lsmm.errors import InputError

# A wider sparse matrix is taken as it is, unless an option names one of its columns.
MOST_JUDGED_COLUMNS = 10_000


@dataclass(frozen=True)
class _Roles:
    """The columns that are in use, other than those of the labels."""

    kinds: dict[Column, str]  # of the features
    guessed: set[str]  # the names of the columns that no option names
    id: Column | None
    group: Column | None
    time: Column | None

    def columns(self) -> list[Column]:
        return list(dict.fromkeys([*self.kinds, *filter(None, (self.id, self.group, self.time))]))

    def moved_to(self, table: CellTable) -> "_Roles":
        """The same roles in a table of `columns()` that has more rows."""
        moved: dict[Column | None, Column] = dict(zip(self.columns(), table.columns, strict=True))
        kinds = {moved[column]: kind for column, kind in self.kinds.items()}
        return _Roles(kinds, self.guessed, moved.get(self.id), moved.get(self.group), moved.get(self.time))


def training_set(
    table: CellTable, label_lines: CellTable | None, corrections: list[Correction], options: ReaderOptions
) -> Dataset:
    named = options.column_names("labels", "tags", "text", "id", "group", "time", "ignore", "numeric", "nominal")
    if len(table.numbers or ()) <= MOST_JUDGED_COLUMNS or any(name.strip()[0] in "xX*" for name in named):
        table = table.spread()
    label_columns: list[Column] = []
    if label_lines:
        table, labels, label_layout = with_label_file(table, label_lines, options, Trained(), options.id)
        ignore = [name for entry in options.ignore for name in ([entry] if table.get(entry) else entry.split(","))]
        ignore = [name for name in ignore if table.matching(name) or not label_lines.matching(name)]
        options = replace(options, id=table.roles.get("id", options.id), ignore=ignore)
    else:
        labels, label_columns, label_layout = read_labels(table, options, _reserved(table, options), Trained())
    roles = _roles(table, options, labels, label_columns)
    _check_distinct_names(table, [*roles.kinds, *([] if label_layout["are_tags"] else label_columns)])
    layout = Layout(columns=[], labels=label_layout)
    _note_form(layout, table)
    if corrections:
        table = replace(table, columns=roles.columns())
        table, labels = _corrected(table, labels, label_layout, roles, corrections, options)
        roles = roles.moved_to(table)
    if not labels.names:
        raise nothing_tagged(table.source)
    data = _encoded(table, roles, layout, options)
    data.groups = row_groups(table, roles.group, labels.tagged) if roles.group else None
    data.times = row_times(table, roles.time, is_named=bool(options.time)) if roles.time else None
    if roles.id and _is_doubtful(roles.id, roles) and clash(table, data, labels):
        data.layout["repeats_ids"] = True
    elif not roles.id:
        _report_split_rows(table, data, labels)
    return labelled(table, data, labels, merges="repeats_ids" not in data.layout)


def _reserved(table: CellTable, options: ReaderOptions) -> set[Column]:
    """The columns that options other than those of the labels name."""
    single = table.with_role("id", options.id), table.with_role("group", options.group)
    return {*_named_roles(table, options), *filter(None, (*single, table.with_role("time", options.time)))}


def _roles(table: CellTable, options: ReaderOptions, labels: Labels, label_columns: list[Column]) -> _Roles:
    named = _named_roles(table, options)
    reserved = _reserved(table, options)
    if clashes := [column.name for column in label_columns if column in reserved]:
        raise InputError(
            f"{table.source}: {clashes[0]!r} cannot both hold labels and have another role. Name it in one option."
        )
    # A label that the file declares would leak as a feature, even when it was not chosen.
    reserved.update(label_columns, (table.find(name, "labels") for name in table.declared_labels))
    guessed = {column: guess_kind(column) for column in table.columns if column not in reserved}
    identifiers = [column for column, kind in guessed.items() if kind == "identifier"]
    id_column = table.with_role("id", options.id) or choose_id(identifiers)
    guessed |= dict.fromkeys(_copies(table, _features(guessed), labels, id_column), "copy")
    kinds = _features({column: named.get(column) or guessed.get(column, "ignore") for column in table.columns})
    ignored = [column for column, role in named.items() if role == "ignore"]
    refuse_verdicts(table, labels, kinds, [*guessed, *ignored])
    _report_guesses(table, guessed, id_column)
    group = table.with_role("group", options.group)
    others = {*ignored, id_column, group}
    unused = [column for column in table.columns if guessed.get(column) in LEFT_OUT or column in others]
    time = table.with_role("time", options.time) or column_of_dates(table, unused)
    if not kinds:
        raise _no_features(table)
    return _Roles(kinds, {column.name for column in guessed}, id_column, group, time)


def _is_doubtful(id_column: Column, roles: _Roles) -> bool:
    """A column such as customer_id was only taken to name the rows, and never claimed to tell them apart."""
    return id_column.name in roles.guessed and name_key(id_column.name) != "id"


def _corrected(
    table: CellTable,
    labels: Labels,
    layout: LabelLayout,
    roles: _Roles,
    corrections: list[Correction],
    options: ReaderOptions,
) -> tuple[CellTable, Labels]:
    repeats = roles.id and _is_doubtful(roles.id, roles) and len(set(roles.id.written())) < len(table)
    corrector = Corrector(
        options,
        layout,
        id_name=roles.id.name if roles.id and not repeats else None,
        needed=[column.name for column in (*roles.kinds, roles.group) if column],
        texts=[column.name for column, kind in roles.kinds.items() if kind == "text"],
    )
    known = set(labels.names)
    table, labels = corrector.apply(table, labels, corrections)
    if labels.numbers is None and (added := [name for name in labels.names if name not in known]):
        layout["without_column"] = layout.get("without_column", []) + added
    return table, labels


def _encoded(table: CellTable, roles: _Roles, layout: Layout, options: ReaderOptions) -> Dataset:
    entries = [
        layout_entry(table.source, column, cast(Kind, kind), is_guessed=column.name in roles.guessed)
        for column, kind in roles.kinds.items()
    ]
    columns = list(roles.kinds)
    encoder = ColumnEncoder(table, columns, options)
    X = encoder.encode(entries)
    if not X.shape[1]:
        raise _no_features(table)
    _report_doubts(table, {name: doubt for name, doubt in encoder.doubts.items() if name in roles.guessed})
    layout = layout | {"columns": entries}
    if len(marks := {options.decimal} if options.decimal else encoder.numbers.marks) == 1:
        layout["decimal"] = "," if "," in marks else "."
    if roles.group:
        layout["group"] = roles.group.name
    if roles.time:
        layout["time"] = roles.time.name
    return as_dataset(table, X, columns, layout, feature_names(entries), roles.id)


def _no_features(table: CellTable) -> InputError:
    return InputError(
        f"{table.source} has no features left among {listed(table.names)}. "
        "Name the columns to use in `text`, `numeric` or `nominal`."
    )


def _features(kinds: dict[Column, str]) -> dict[Column, str]:
    return {column: kind for column, kind in kinds.items() if kind not in ("ignore", *LEFT_OUT)}


def _copies(table: CellTable, kinds: dict[Column, str], labels: Labels, id_column: Column | None) -> set[Column]:
    """Where a row has a line for each tag, a copy may repeat the line's tag or all the row's."""
    copies = copies_of_labels(table, kinds, labels)
    if id_column and (Y := united(labels.Y, first_lines(id_column.written()))) is not labels.Y:
        copies |= copies_of_labels(table, kinds, labels._replace(Y=Y))
    return copies


def _note_form(layout: Layout, table: CellTable) -> None:
    """How the file was saved, as far as a file of new rows may leave that in doubt."""
    if table.encoding:
        layout["encoding"] = table.encoding
    if table.positional:
        width = len(table.numbers or ()) or len(table.columns) - len(table.declared_labels) - len(table.roles)
        layout["positional"] = {"format": table.positional, "width": width}


def _named_roles(table: CellTable, options: ReaderOptions) -> dict[Column, str]:
    roles = {column: "text" for column in table.columns if column.name == table.roles.get("text")}
    taken = [column for name in options.column_names("tags", "id", "group", "time") for column in table.matching(name)]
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
            "Confirm them with `numeric`, or name them in `id`, `time` or `ignore`."
        )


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
