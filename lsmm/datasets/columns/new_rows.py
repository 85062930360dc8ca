"""From a table to rows for prediction, with each column found and read as it was in training."""

import re
from collections.abc import Sequence
from dataclasses import replace

from lsmm.datasets.cells import name_key
from lsmm.datasets.columns.encoding import ColumnEncoder, as_dataset
from lsmm.datasets.columns.grouping import row_groups, row_times
from lsmm.datasets.columns.identifiers import choose_id, labelled
from lsmm.datasets.columns.kinds import guess_kind, has_id_name
from lsmm.datasets.columns.label_choice import read_labels
from lsmm.datasets.columns.label_file import with_label_file
from lsmm.datasets.columns.labels import Trained
from lsmm.datasets.columns.leaks import refuse_verdicts
from lsmm.datasets.dataset import Dataset
from lsmm.datasets.layout import ColumnLayout, Layout, check_layout, feature_names
from lsmm.datasets.messages import listed, notice
from lsmm.datasets.options import ReaderOptions
from lsmm.datasets.table import CellTable, Column
from lsmm.errors import InputError


class TrainedFeatures:
    """What a layout takes long to work out, so that a model that reads one row at a time does it once."""

    def __init__(self, layout: Layout) -> None:
        check_layout(layout)
        self.layout, self.names = layout, feature_names(layout["columns"])
        texts = [column for column in layout["columns"] if column["kind"] == "text"]
        self.vocabularies = {text["name"]: {word: n for n, word in enumerate(text["values"])} for text in texts}


def labelled_rows(
    table: CellTable,
    label_lines: CellTable | None,
    features: TrainedFeatures,
    known: Sequence[str],
    options: ReaderOptions,
) -> Dataset:
    """New rows with their labels: the `known` ones first, read as in training unless the options say otherwise."""
    layout = features.layout
    trained = Trained(layout.get("labels"), known, layout.get("allows_blanks", False))
    used = {column: c["kind"] for c in layout["columns"] if (column := table.get(c["name"]))}
    label_columns: list[Column] = []
    group_name = options.group or layout.get("group")
    time_name = options.time or layout.get("time")
    if label_lines:
        joining = replace(options, group=group_name, time=time_name)
        table, labels, _ = with_label_file(table, label_lines, joining, trained, options.id or layout.get("id"))
    else:
        reserved = {column for name in options.column_names("id", "group", "ignore") for column in table.matching(name)}
        reserved.update(
            used, filter(None, [table.get(name or "") for name in (layout.get("id"), group_name, time_name)])
        )
        labels, label_columns, _ = read_labels(table, options, reserved, trained)
    unlabelled = {*label_columns, *map(table.get, table.declared_labels)}
    table = replace(table, columns=[column for column in table.columns if column not in unlabelled])
    refuse_verdicts(table, labels, dict(used), [column for column in table.columns if column not in used])
    data = new_rows(table, features, options)
    if group := (group_name and table.get(group_name)) or table.with_role("group", None):
        data.groups = row_groups(table, group, required=None)
    if time := time_name and table.get(time_name):
        data.times = row_times(table, time, is_named=False)
    is_named = options.id or "id" in table.roles or name_key(data.id_name or "") == name_key(layout.get("id", "id"))
    return labelled(table, data, labels, merges=bool(is_named) and not layout.get("repeats_ids"))


def new_rows(table: CellTable, features: TrainedFeatures, options: ReaderOptions) -> Dataset:
    layout = features.layout
    columns = _whole_matrix(table, layout)
    if not columns:
        trained = layout.get("positional")
        table = table.spread(only_used=bool(trained and trained["format"] == table.positional == "libsvm"))
        if "numbers" in layout["columns"][0]:
            layout = layout | {"columns": [ColumnLayout(name=name, kind="numeric") for name in features.names]}
        columns = _by_position(table, layout) if table.positional else _by_name(table, layout["columns"])
    X = ColumnEncoder(table, columns, options, layout, features.vocabularies).encode(layout["columns"])
    id_column = _id_column(table, options.id, layout.get("id"), set(columns))
    return as_dataset(table, X, columns, layout, features.names, id_column)


def _are_unnamed(entries: list[ColumnLayout]) -> bool:
    """Whether the training columns had only the numbers that a reader, or pandas, gives them."""
    names = [entry["name"] for entry in entries]
    return names == list(map(str, range(len(names)))) or all(re.fullmatch(r"(x|column)\d+", name) for name in names)


def _by_name(table: CellTable, entries: list[ColumnLayout]) -> list[Column]:
    found = {entry["name"]: table.get(entry["name"]) for entry in entries}
    # Of two names that differ only in case, one column can stand for just the one that it spells.
    spelled = {column for name, column in found.items() if column and column.name == name}
    missing = [name for name, column in found.items() if not column or (column in spelled and column.name != name)]
    is_headless = table.names == [f"column{number + 1}" for number in range(len(entries))]
    if missing and is_headless and (_are_unnamed(entries) or [entry["kind"] for entry in entries] == ["text"]):
        notice(f"{table.source} has no header, so its columns were taken to be {listed(found)}.")
        return table.columns
    if missing and is_headless:
        raise InputError(f"{table.source} has no header. Add one that names its columns: {listed(found, 15)}.")
    if missing:
        raise InputError(
            f"{table.source} lacks columns that the model was trained on: {listed(missing)}. "
            f"Add or rename them. It has {listed(table.names)}.{table.header_advice}"
        )
    return [table.find(entry["name"], "a feature") for entry in entries]


def _whole_matrix(table: CellTable, layout: Layout) -> list[Column]:
    """The new rows' matrix as one column, if the training file's was one and they agree."""
    if table.numbers is None or "numbers" not in layout["columns"][0] or "positional" not in layout:
        return []
    numbers = range(*layout["columns"][0]["numbers"])
    if table.positional != layout["positional"]["format"]:
        return []
    if table.positional != "libsvm" and table.numbers != numbers:
        return []
    column = table.columns[0].renumbered(numbers)
    if column.cells.nnz < table.columns[0].cells.nnz:
        notice(f"{table.source}: features that training did not have were left out.")
    return [column]


def _by_position(table: CellTable, layout: Layout) -> list[Column]:
    """MAT, NPZ and LIBSVM features have numbers for names. LIBSVM does not write columns of zeros."""
    entries, trained = layout["columns"], layout.get("positional")
    trained_format, width = (trained["format"], trained["width"]) if trained else (None, len(entries))
    names = [entry["name"] for entry in entries]
    if table.positional == "fasttext":
        if [entry["kind"] for entry in entries] != ["text"]:
            raise InputError(f"{table.source} has only text. Give a table with the columns {listed(names)}.")
        return [table.find("text", "a feature")]
    columns = [column for column in table.columns if column.name not in table.roles.values()]
    if table.positional == trained_format == "libsvm":
        known = set(names)
        if unknown := [column.name for column in columns if column.name not in known and len(column.cells)]:
            notice(f"{table.source}: features that training did not have were left out ({listed(unknown)}).")
        return [table.get(name) or Column.zeros(name, len(table)) for name in names]
    if any("values" in entry for entry in entries) or not _are_unnamed(entries):
        raise InputError(
            f"{table.source} has no column names, but the model was trained on named columns or on words. "
            f"Give a table with the columns {listed(names)}."
        )
    if len(columns) > width or (len(columns) < width and table.positional != "libsvm"):
        raise InputError(
            f"{table.source} has {len(columns)} features, but the training file had {width}. Give the same features."
        )
    if table.positional == trained_format:
        return _by_name(table, entries)
    if width != len(entries):
        raise InputError(f"{table.source}: the model uses only some features. Use the training file's format.")
    if names != [column.name for column in columns]:
        first = columns[0].name if columns else "x1"
        notice(f"{table.source}: features were matched by position, so its {first} stands for {names[0]!r}.")
    padding = [Column.zeros(name, len(table)) for name in names[len(columns) :]]
    return [replace(column, name=name) for column, name in zip(columns + padding, names, strict=True)]


def _id_column(table: CellTable, named: str | None, trained: str | None, features: set[Column]) -> Column | None:
    if column := table.with_role("id", named):
        return column
    if trained and (column := table.get(trained)):
        return column
    spare = [column for column in table.columns if column not in features]
    named_so = [column for column in spare if has_id_name(column) or column.unnamed]
    return choose_id([column for column in named_so if guess_kind(column) == "identifier"])
