"""One identifier is one row: joining a file of labels to its features, and merging lines that share an identifier."""

from dataclasses import replace

import numpy as np

from lsmm.datasets.cells import key, name_key
from lsmm.datasets.columns.kinds import guess_kind, has_id_name
from lsmm.datasets.columns.label_choice import read_labels
from lsmm.datasets.columns.labels import UNKNOWN, WAYS_OUT, Labels, Trained
from lsmm.datasets.dataset import Dataset
from lsmm.datasets.layout import LabelLayout, feature_count
from lsmm.datasets.messages import counted, notice, shown
from lsmm.datasets.options import ReaderOptions
from lsmm.datasets.table import CellTable, Column
from lsmm.errors import InputError


def choose_id(candidates: list[Column]) -> Column | None:
    """The column that best tells rows apart: complete and without repeats, then named like an identifier."""
    ranked = [(len(set(column.text()) - {""}) == len(column.text()), has_id_name(column)) for column in candidates]
    return candidates[ranked.index(max(ranked))] if any(map(any, ranked)) else None


def first_lines(ids: list[str]) -> np.ndarray:
    """For each line, the first that has its identifier. An empty one joins no lines."""
    first: dict[str, int] = {}
    return np.array([first.setdefault(name, line) if name else line for line, name in enumerate(ids)], np.int64)


def _later(firsts: np.ndarray) -> list[int]:
    return np.flatnonzero(firsts != np.arange(len(firsts))).tolist()


def united(Y: np.ndarray, firsts: np.ndarray) -> np.ndarray:
    """For each line, the labels of all the lines that share its first."""
    if not (later := _later(firsts)):
        return Y
    Y = Y.copy()
    np.maximum.at(Y, firsts[later], Y[later])
    return Y[firsts]


def labelled(table: CellTable, data: Dataset, labels: Labels, merges: bool) -> Dataset:
    """The tagged rows with their labels. With `merges`, lines that share an identifier become one row."""
    if not labels.tagged.any():
        raise InputError(f"{table.source}: no row is fully tagged. Tag some, or set `empty_labels` to 'absent'.")
    if not labels.tagged.all():
        notice(f"{table.source} had {counted((~labels.tagged).sum(), 'row')} left out as not yet tagged.")
    Y, kept = labels.Y, labels.tagged
    if merges and data.ids is not None:
        if problem := clash(table, data, labels):
            raise InputError(problem)
        firsts = first_lines(np.where(kept, data.ids, "").tolist())
        if later := len(_later(firsts)):
            notice(f"{table.source} had {counted(later, 'line')} merged into an earlier one of that {data.id_name!r}.")
            Y, kept = united(Y, firsts), kept & (firsts == np.arange(len(data)))
    Y = np.where(Y == UNKNOWN, np.nan, Y) if (Y == UNKNOWN).any() else Y
    data = replace(data, Y=Y, label_names=labels.names, label_descriptions=labels.descriptions)
    return data if kept.all() else data.take(kept)


def clash(table: CellTable, data: Dataset, labels: Labels) -> str | None:
    """The refusal of the first two tagged lines that share an identifier and cannot be one row."""
    ids = [] if data.ids is None else np.where(labels.tagged, data.ids, "").tolist()
    firsts = first_lines(ids)
    for line in _later(firsts):
        first = firsts[line]
        if table.files[line] != table.files[first]:
            problem = "which is in another file. Keep one of the two, or give each row an identifier of its own"
        elif name := _differing_column(data, line, first):
            problem = (
                f"but another {name!r}. Give each row an identifier of its own, and name a column that only ties rows "
                f"together in `group`. If the lines are one row, make them agree or name {name!r} in `ignore`"
            )
        elif name := _contradicted_label(labels, line, first):
            problem = f"but the opposite answer for {name!r}. Keep one of the two"
        else:
            continue
        places = table.places[line], table.places[first]
        return f"{places[0]} has the same {data.id_name!r} as {places[1]}, {shown(ids[line])}, {problem}."
    return None


def row_content(data: Dataset, row: int) -> bytes:
    if isinstance(data.X, np.ndarray):
        return (data.X[row] + 0.0).tobytes()  # adding 0.0 turns -0.0 into 0.0
    stored = slice(data.X.indptr[row], data.X.indptr[row + 1])
    return data.X.indices[stored].tobytes() + data.X.data[stored].tobytes()


def _differing_column(data: Dataset, one: int, other: int) -> str | None:
    if row_content(data, one) == row_content(data, other):
        return "group" if data.groups is not None and data.groups[one] != data.groups[other] else None
    a, b = data.X[[one, other]] if isinstance(data.X, np.ndarray) else data.X[[one, other]].toarray()
    feature = np.argmax((a != b) & ~(np.isnan(a) & np.isnan(b)))
    columns = data.layout["columns"]
    return columns[np.searchsorted(np.cumsum(list(map(feature_count, columns))), feature, side="right")]["name"]


def _contradicted_label(labels: Labels, one: int, other: int) -> str | None:
    """Tags only say what applies, but a column for each label also says what does not."""
    opposite = np.flatnonzero(labels.Y[one] + labels.Y[other] == 1)
    return labels.names[opposite[0]] if labels.numbers is None and len(opposite) else None


def with_label_file(
    table: CellTable, lines: CellTable, options: ReaderOptions, trained: Trained, id_name: str | None
) -> tuple[CellTable, Labels, LabelLayout]:
    """The table without labels of its own, and its rows' labels from `lines`, which may also bring `id` and `group`."""
    ignored = {column for name in options.column_names("ignore") for column in lines.matching(name)}
    named = {column for name in options.column_names("tags", "labels") for column in lines.matching(name)}
    if id_name is None:
        spare = [c for c in lines.columns if c not in ignored | named and has_id_name(c) and c.name != options.group]
        guess = choose_id([column for column in spare if guess_kind(column) == "identifier"])
        id_name = guess.name if guess else None
    own, theirs = ((id_name and each.get(id_name)) or each.with_role("id", None) for each in (table, lines))
    group = (options.group and lines.get(options.group)) or lines.with_role("group", None)
    reserved = ignored | {column for column in (theirs, group) if column and column not in named}
    labels, label_columns, layout = read_labels(lines, options, reserved, trained, is_label_file=True)
    if own and theirs and own.written() != theirs.written():
        rows, labels = _by_key(table, own.written(), lines, theirs.written(), labels, repr(own.name))
    else:
        if not (own and theirs):
            _refuse_other_order(table, own, lines, [c for c in lines.columns if c not in {*label_columns, *ignored}])
        rows, labels = _by_position(table, lines, labels)

    stale = {*table.declared_labels, table.roles.get("tags")}
    if options.header_row != 0:
        stale |= {twin.name for column in label_columns if (twin := table.get(column.name))}
    columns = [column for column in table.columns if column.name not in stale]
    roles = {role: name for role, name in table.roles.items() if role != "tags"}
    for role, column, present in ("id", theirs, own), ("group", group, options.group and table.get(options.group)):
        if present:
            roles[role] = present.name
        elif column:
            cells = column.written()
            columns.append(Column(column.name, [cells[row] if row >= 0 else "" for row in rows]))
            roles[role] = column.name
    return replace(table, columns=columns, roles=roles, declared_labels=[]), labels, layout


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
    for line in _later(firsts):
        if name := _contradicted_label(labels, line, firsts[line]):
            raise InputError(
                f"{lines.places[line]} has the same {what} as {lines.places[firsts[line]]}, {shown(theirs[line])}, "
                f"but the opposite answer for {name!r}. Keep one of the two."
            )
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
