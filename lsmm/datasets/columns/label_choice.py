"""Which columns hold the labels, and what the labels are called."""

import re
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from lsmm.datasets.cells import key, name_key, tag_key
from lsmm.datasets.columns.class_labels import ClassLabels
from lsmm.datasets.columns.label_lists import LabelIndex, WrittenList
from lsmm.datasets.columns.label_naming import Naming, described, naming, renamed
from lsmm.datasets.columns.labels import UNKNOWN, Labels, Meanings, Trained, from_columns, looks_like_labels
from lsmm.datasets.columns.tags import from_tags
from lsmm.datasets.formats.arff import mulan_labels
from lsmm.datasets.layout import LabelLayout
from lsmm.datasets.messages import listed, notice
from lsmm.datasets.options import ReaderOptions
from lsmm.datasets.table import CellTable, Column
from lsmm.errors import InputError


def read_labels(
    table: CellTable, options: ReaderOptions, reserved: set[Column], trained: Trained, is_label_file: bool = False
) -> tuple[Labels, list[Column], LabelLayout]:
    """The labels, their columns, and how to read them again. A model's labels come first, and then any others."""
    if trained.names:
        options = _as_trained(table, options, trained)
    columns, are_tags = _chosen_columns(table, options, reserved, is_label_file)
    name_list = WrittenList.read("label_names", options)
    description_list = WrittenList.read("label_descriptions", options)
    classes = ClassLabels.of(columns, are_tags, Meanings(options.label_values))
    if are_tags:
        phrases = {phrase for each in (name_list, description_list) if each for phrase in each.phrases()}
        labels = from_tags(table, classes.columns, options, trained, phrases)
    else:
        labels = from_columns(table, classes.columns, options, trained)
        if table.positional == "libsvm":
            labels = labels._replace(numbers=[name.removeprefix("label") for name in labels.names])
    labels = classes.without_unlabelled(table.source, labels)
    layout = _layout(columns, are_tags, labels, options)
    descriptions: dict[str, str] = {}
    if name_list:
        given = name_list.of(LabelIndex(labels.numbers or labels.names))
        names = naming(table.source, labels, given, trained)
        descriptions = {entry.name: entry.description for entry in given.entries if entry.name and entry.description}
    else:
        names = _known_names(classes.names, labels, trained)
    codes = dict(zip(labels.names, names.order, strict=False)) if labels.numbers is None else names.names
    layout["names"] = names.names
    labels = _named(table, labels, names, layout, trained)
    if trained.names:
        labels = _as_known(table, labels, trained)
    index = LabelIndex(labels.names, codes if names.names else None)
    descriptions = {index.find(name) or name: text for name, text in descriptions.items()}
    if description_list:
        found = described(description_list.of(index), index)
        descriptions |= found.descriptions
        if found.shown:
            layout["shown"] = found.shown
        if found.added and not trained.names:
            order = labels.names + found.added
            is_sorted = are_tags and labels.numbers is not None and not names.order
            _note_added(table, labels, found.added, "label_descriptions", layout)
            labels = aligned(labels, sorted(order, key=tag_key) if is_sorted else order)
    if description_list or descriptions:
        labels = labels._replace(descriptions=[descriptions.get(name, "") for name in labels.names])
    return labels, columns, layout


def with_all_label_columns(tables: list[CellTable], options: ReaderOptions) -> list[CellTable]:
    """Sheets to stack, each with the label columns of the others. A count of columns is that of the widest."""
    if len(tables) == 1 or any(table.positional for table in tables):
        return tables
    meanings = Meanings(options.label_values)
    patterns = options.column_names("labels", "tags")
    is_counted = options.labels != [] and not options.column_names("labels")
    names: dict[str, str] = {}
    is_label: dict[str, bool] = {}
    for table in sorted(tables, key=lambda table: -len(table.columns)):
        named = {column for name in patterns for column in table.matching(name) or table.matching(name + "*")}
        for column in table.columns:
            if names.setdefault(name_key(column.name), column.name) == column.name and column.name not in is_label:
                is_label[column.name] = column in named or (is_counted and looks_like_labels(column, meanings))
    # Unlike an empty cell, a question mark is not taken for a box that was not ticked.
    gap = "" if options.tags else "?"
    filled = []
    for table in tables:
        lacking = [name for name in names.values() if is_label[name] and not table.matching(name)]
        columns = table.columns + [Column(name, [gap] * len(table)) for name in lacking]
        places = {form: place for place, form in enumerate(names)}
        filled.append(
            replace(table, columns=sorted(columns, key=lambda c: places[name_key(c.name)])) if lacking else table
        )
    return filled


def _chosen_columns(
    table: CellTable, options: ReaderOptions, reserved: set[Column], is_label_file: bool
) -> tuple[list[Column], bool]:
    """The columns that hold the labels, and whether they list tags."""
    meanings = Meanings(options.label_values)
    tags = options.tags
    if not tags and options.labels == [] and "tags" in table.roles:
        tags = [table.roles["tags"]]
    elif not tags and options.labels == [] and is_label_file and not table.declared_labels:
        spare = [column for column in table.columns if column not in reserved and not column.unnamed]
        # A label that was added last may have no answer yet.
        others = [column for column in spare if not looks_like_labels(column, meanings)]
        if len(others) < len(spare) and not any(any(column.text()) for column in others):
            table = replace(table, declared_labels=[column.name for column in spare])
        elif len(spare) == 1:
            tags = [spare[0].name]
    if tags:
        return table.select(tags, "tags", skip=reserved), True
    columns = _label_columns(table, [] if table.labels_settled else options.labels, reserved, meanings)
    options.limits.check_dense(table.source, len(table), len(columns))
    return columns, False


def _layout(columns: list[Column], are_tags: bool, labels: Labels, options: ReaderOptions) -> LabelLayout:
    layout = LabelLayout(
        columns=[column.name for column in columns],
        are_tags=are_tags,
        empty_labels=options.empty_labels,
        tag_separator=options.tag_separator,
        names={},
        crosses_for_no=list(labels.crosses_for_no),
        are_vectors=are_tags and labels.numbers is None,
        are_answers=labels.are_answers,
    )
    if labels.separator:
        layout["separator"] = labels.separator
    if options.label_values:
        layout["values"] = options.label_values
    return layout


def _as_trained(table: CellTable, options: ReaderOptions, trained: Trained) -> ReaderOptions:
    """The options, with those of training where they say nothing."""
    layout = trained.layout
    if layout:
        options = replace(
            options,
            empty_labels=options.empty_labels or layout["empty_labels"],
            tag_separator=options.tag_separator or layout["tag_separator"],
            label_values=layout.get("values", {}) | (options.label_values or {}),
        )
    if options.tags or options.labels != [] or table.positional:
        return options
    columns = layout["columns"] if layout else list(trained.names)
    if "tags" in table.roles and not all(map(table.get, columns)):
        return options
    if layout and layout["are_tags"]:
        return options if table.declared_labels else replace(options, tags=columns)
    missing = [name for name in columns if not table.get(name)]
    if not missing:
        return replace(options, labels=[*columns, *filter(table.get, _without_column(trained))])
    if (layout or len(missing) < len(columns)) and not table.declared_labels:
        raise _lacking(table, missing)
    return options


def _as_known(table: CellTable, labels: Labels, trained: Trained) -> Labels:
    if labels.numbers is None:
        present = set(map(tag_key, labels.names + _without_column(trained)))
        if missing := [name for name in trained.names if tag_key(name) not in present]:
            raise _lacking(table, missing)
    elif trained.layout and "shown" in trained.layout:  # people may write the names that they were shown
        codes = {tag_key(name): code for code, name in trained.layout["shown"].items()}
        labels = labels._replace(names=[codes.get(tag_key(name), name) for name in labels.names])
    return aligned(labels, trained.names)


def _without_column(trained: Trained) -> list[str]:
    """The model's labels that only a list had. `names` may have been such a list, with more than the columns."""
    layout = trained.layout
    if not layout:
        return []
    columns = set(map(tag_key, layout["columns"]))
    is_longer = not layout["are_tags"] and len(layout["names"]) > len(columns)
    listed_only = [name for name in layout["names"].values() if is_longer and tag_key(name) not in columns]
    return layout.get("without_column", []) + listed_only


def _lacking(table: CellTable, names: list[str]) -> InputError:
    return InputError(
        f"{table.source} lacks labels of the model: {listed(names)}. Add them or, if the labels are written in "
        "another way or place, set `tags` or `label_file`."
    )


def aligned(labels: Labels, known: Sequence[str]) -> Labels:
    """The labels in the order of `known`, and then any others."""
    exact = {name: index for index, name in enumerate(known)}
    loose = {tag_key(name): index for name, index in exact.items()}
    others = [name for name in dict.fromkeys(labels.names) if name not in exact and tag_key(name) not in loose]
    exact |= {name: index for index, name in enumerate(others, len(known))}
    places = [exact[name] if name in exact else loose[tag_key(name)] for name in labels.names]
    Y = np.full((len(labels.Y), len(known) + len(others)), UNKNOWN, np.int8)
    for place, column in zip(places, labels.Y.T, strict=True):
        Y[:, place] = np.maximum(Y[:, place], column)
    # A row that lists its tags says no to the others, while a missing column says nothing.
    if labels.lists_tags or labels.empty_labels != "unknown":
        Y[np.ix_(labels.closed_rows(), np.setdiff1d(np.arange(Y.shape[1]), places))] = 0
    return labels._replace(Y=Y, names=[*known, *others])


def _known_names(own: list[str] | None, labels: Labels, trained: Trained) -> Naming:
    """The names that the file gives to its numbers, unless the model does not know them, or else the model's."""
    if own and not (trained.names and set(trained.names).isdisjoint(own)):
        return Naming({str(number): name for number, name in enumerate(own)}, own)
    if not trained.layout or not (names := trained.layout["names"]):
        return Naming({}, [])
    order = list(names.values())
    if labels.numbers is not None:
        return Naming(names, order)
    if set(map(tag_key, order)).issuperset(map(tag_key, labels.names)):
        return Naming({}, [])
    name_of = dict(zip(map(tag_key, trained.layout["columns"]), order, strict=False))
    if not trained.layout["are_tags"] and name_of.keys() >= set(map(tag_key, labels.names)):
        order = [name_of[tag_key(column)] for column in labels.names]
    return Naming(names, order)


def _named(table: CellTable, labels: Labels, names: Naming, layout: LabelLayout, trained: Trained) -> Labels:
    if not names.order:
        return labels
    if labels.numbers is not None:
        labels = labels._replace(names=renamed(labels.numbers, names.names))
    elif names.names:
        if len(labels.names) != len(names.names):
            raise InputError(
                f"{table.source} has {len(labels.names)} labels, but {len(names.names)} are named. Give it them all."
            )
        labels = labels._replace(names=names.order[: len(labels.names)])
    if trained.names:
        return labels
    present = set(labels.names)
    added = [name for name in names.order if name not in present]
    if added and not (names.names and labels.numbers is not None):  # a code that no row has is no typing error
        _note_added(table, labels, added, "label_names", layout)
    return aligned(labels, names.order)


def _note_added(table: CellTable, labels: Labels, added: list[str], option: str, layout: LabelLayout) -> None:
    notice(f"{table.source} has no example of {listed(added)}, which only `{option}` lists.")
    if labels.numbers is None:
        layout["without_column"] = layout.get("without_column", []) + added


def _label_columns(
    table: CellTable, labels: list[str] | int, reserved: set[Column], meanings: Meanings
) -> list[Column]:
    free = [c for c in table.columns if c not in reserved and not c.unnamed and c.known_kind in (None, "structure")]
    if labels == []:
        declared = [table.find(name, "`labels`") for name in table.declared_labels]
        if chosen := [column for column in declared if column not in reserved]:
            return chosen
        raise InputError(_ask_for_labels(table, free, meanings))
    if isinstance(labels, int):
        return _counted_off(table, free, labels, meanings)
    if len(labels) == 1 and labels[0] and not table.get(only := labels[0]):
        if re.fullmatch(r"[-+]?\d+", only):
            return _counted_off(table, free, int(only), meanings)
        if only.lower().endswith(".xml"):
            labels = mulan_labels(Path(only).expanduser(), table)
        elif not table.matching(only) and len(table.matching(only + "*")) > 1:
            labels = [only + "*"]
    return table.select(labels, "labels", skip=reserved)


def _counted_off(table: CellTable, free: list[Column], count: int, meanings: Meanings) -> list[Column]:
    """The first `count` of the free columns, or the last if it is negative."""
    if not 0 < abs(count) <= len(free):
        raise InputError(
            f"{table.source}: `labels` is {count}, but {len(free)} columns could be labels. "
            "Correct the count, or name the columns."
        )
    chosen, opposite = (free[:count], free[-count:]) if count > 0 else (free[count:], free[:-count])
    are_binary = [all(looks_like_labels(column, meanings) for column in side) for side in (chosen, opposite)]
    if are_binary == [False, True]:
        raise InputError(
            f"{table.source}: a count of {count} means {listed(c.name for c in chosen)}, which are not all "
            f"binary. For {listed(c.name for c in opposite)}, set `labels` to {-count}."
        )
    if split := {c.parent for c in chosen if c.parent} & {c.parent for c in set(free) - set(chosen)}:
        raise InputError(f"{table.source}: a count of {count} takes only part of {listed(split)}. Name it in `labels`.")
    return chosen


def _ask_for_labels(table: CellTable, columns: list[Column], meanings: Meanings) -> str:
    binary = [column.name for column in columns if looks_like_labels(column, meanings)]
    lists = [c.name for c in columns if not c.is_typed and re.search(r"tag|label|categor|genre|topic", key(c.name))]
    lists = [name for name in lists if name not in binary]
    message = (
        f"{table.source} does not say which columns are labels. Set `labels` (names, a prefix such as 'tag_*', "
        "or a count), `tags` (a column such as news;sport) or `label_file`"
    )
    message += ", or put Mulan's XML file beside it." if ".arff" in table.source.lower() else "."
    if binary:
        message += f" Columns of yes and no: {listed(binary)}."
    if lists:
        message += f" Perhaps tags: {listed(lists)}."
    return message if binary or lists else f"{message} It has {listed(table.names)}."
