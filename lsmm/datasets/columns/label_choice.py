"""Which columns hold the labels, and what the labels are called."""

import json
import re
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from lsmm.datasets.cells import bare_names, key, name_key, tag_key
from lsmm.datasets.columns.label_lists import read_descriptions, read_names
from lsmm.datasets.columns.labels import UNKNOWN, Labels, Trained, from_columns, looks_like_labels
from lsmm.datasets.columns.tags import from_tags
from lsmm.datasets.formats.arff import mulan_labels
from lsmm.datasets.layout import LabelLayout
from lsmm.datasets.messages import listed, notice
from lsmm.datasets.options import ReaderOptions
from lsmm.datasets.structures import parse
from lsmm.datasets.table import CellTable, Column
from lsmm.errors import InputError


def read_labels(
    table: CellTable, options: ReaderOptions, reserved: set[Column], trained: Trained, is_label_file: bool = False
) -> tuple[Labels, list[Column], LabelLayout]:
    """The labels, their columns, and how to read them again. A model's labels come first, and then any others."""
    if trained.names:
        options = _as_trained(table, options, trained)
    tags = options.tags
    if not tags and options.labels == [] and "tags" in table.roles:
        tags = [table.roles["tags"]]
    elif not tags and options.labels == [] and is_label_file and not table.declared_labels:
        spare = [column for column in table.columns if column not in reserved and not column.unnamed]
        # A label that was added last may have no answer yet.
        others = [column for column in spare if not looks_like_labels(column)]
        if len(others) < len(spare) and not any(any(column.text()) for column in others):
            table = replace(table, declared_labels=[column.name for column in spare])
        elif len(spare) == 1:
            tags = [spare[0].name]
    if tags:
        columns = table.select(tags, "tags", skip=reserved)
    else:
        columns = _label_columns(table, [] if table.labels_settled else options.labels, reserved)
        options.limits.check_dense(table.source, len(table), len(columns))
    names = _names_of_numbers(columns[0].class_names if tags else None, options, trained)
    descriptions = _descriptions(columns, bool(tags), names, options)
    if tags:
        labels = from_tags(table, columns, options, trained, [*names.values(), *descriptions])
    else:
        labels = from_columns(table, columns, options.empty_labels, trained)
        if table.positional == "libsvm":
            labels = labels._replace(numbers=[name.removeprefix("label") for name in labels.names])
    layout = LabelLayout(
        columns=[column.name for column in columns],
        are_tags=bool(tags),
        empty_labels=options.empty_labels,
        tag_separator=options.tag_separator,
        names=names,
        crosses_for_no=list(labels.crosses_for_no),
        are_vectors=bool(tags) and labels.numbers is None,
    )
    if labels.separator:
        layout["separator"] = labels.separator
    if names:
        labels = _named(table, labels, names, trained.names)
    if trained.names:
        labels = _as_known(table, labels, trained)
    descriptions = _by_label(descriptions, labels.names)
    if not trained.names and (added := [name for name in descriptions if name not in labels.names]):
        notice(f"{table.source} has no example of {listed(added)}, which only `label_descriptions` lists.")
        if labels.numbers is None:
            layout["without_column"] = added
        by_name = bool(tags) and labels.numbers is not None and not names
        labels = _aligned(labels, sorted(labels.names + added, key=tag_key) if by_name else labels.names + added)
    if options.label_descriptions is not None:
        labels = labels._replace(descriptions=[descriptions.get(name, "") for name in labels.names])
    return labels, columns, layout


def _as_trained(table: CellTable, options: ReaderOptions, trained: Trained) -> ReaderOptions:
    """The options, with those of training where they say nothing."""
    layout = trained.layout
    if layout:
        options = replace(
            options,
            empty_labels=options.empty_labels or layout["empty_labels"],
            tag_separator=options.tag_separator or layout["tag_separator"],
        )
    if options.tags or options.labels != [] or table.positional:
        return options
    columns = layout["columns"] if layout else list(trained.names)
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
    return _aligned(labels, trained.names)


def _without_column(trained: Trained) -> list[str]:
    return trained.layout.get("without_column", []) if trained.layout else []


def _lacking(table: CellTable, names: list[str]) -> InputError:
    return InputError(
        f"{table.source} lacks labels of the model: {listed(names)}. Add them or, if the labels are written in "
        "another way or place, set `tags` or `label_file`."
    )


def _aligned(labels: Labels, known: Sequence[str]) -> Labels:
    """The labels in the order of `known`, and then any others."""
    exact = {name: index for index, name in enumerate(known)}
    loose = {tag_key(name): index for name, index in exact.items()}
    others = [name for name in labels.names if name not in exact and tag_key(name) not in loose]
    exact |= {name: index for index, name in enumerate(others, len(known))}
    places = [exact[name] if name in exact else loose[tag_key(name)] for name in labels.names]
    Y = np.full((len(labels.Y), len(known) + len(others)), UNKNOWN, np.int8)
    for place, column in zip(places, labels.Y.T, strict=True):
        Y[:, place] = np.maximum(Y[:, place], column)
    # A row that lists its tags says no to the others, while a missing column says nothing.
    if labels.numbers is not None or labels.empty_labels != "unknown":
        is_tagged = ~(labels.Y == UNKNOWN).any(axis=1)
        Y[np.ix_(is_tagged, np.setdiff1d(np.arange(Y.shape[1]), places))] = 0
    return labels._replace(Y=Y, names=[*known, *others])


def _names_of_numbers(own: list[str] | None, options: ReaderOptions, trained: Trained) -> dict[str, str]:
    """Those of the option, or else the file's `own`, unless the model does not know them."""
    if options.label_names:
        return read_names(options)
    if own and not (trained.names and set(trained.names).isdisjoint(own)):
        return {str(number): name for number, name in enumerate(own)}
    return trained.layout["names"] if trained.layout else {}


def _named(table: CellTable, labels: Labels, names: dict[str, str], known: Sequence[str]) -> Labels:
    keys = set(map(tag_key, names.values()))
    if keys.issuperset(map(tag_key, labels.names)) and not any(key(name) in names for name in labels.numbers or ()):
        return _aligned(labels, list(names.values()))
    if labels.numbers is None:
        if len(labels.names) != len(names):
            raise InputError(
                f"{table.source} has {len(labels.names)} labels, but `label_names` has {len(names)}. "
                "Name each label once."
            )
        return labels._replace(names=list(names.values()))
    if not known and (unnamed := [n for n in labels.numbers if key(n) not in names and tag_key(n) not in keys]):
        raise InputError(
            f"{table.source}: `label_names` has no name for the tags {listed(unnamed)}. It names "
            f"{listed(names.values(), 3)}. Add them or, if they are numbers that do not count from 0, start each "
            "line with its number."
        )
    return _aligned(labels._replace(names=[names.get(key(n), n) for n in labels.numbers]), list(names.values()))


def _descriptions(
    columns: list[Column], are_tags: bool, names: dict[str, str], options: ReaderOptions
) -> dict[str, str]:
    if options.label_descriptions is None:
        return {}
    written = {*names.values(), *([] if are_tags else bare_names([column.name for column in columns]))}
    for column in columns if are_tags else ():
        for cell in set(column.written()):
            written.add(json.dumps(parse(cell) or cell, ensure_ascii=False).replace("\\n", ";"))
    return {names.get(key(name), name): text for name, text in read_descriptions(options, written).items()}


def _by_label(descriptions: dict[str, str], names: list[str]) -> dict[str, str]:
    """The descriptions under the data's own names, which may differ in case, joints or a shared prefix."""
    exact = {tag_key(name): name for name in names}
    loose = {form: names[place] for form, place in bare_names(names).items()}
    return {exact.get(tag_key(name), loose.get(name_key(name), name)): text for name, text in descriptions.items()}


def _label_columns(table: CellTable, labels: list[str] | int, reserved: set[Column]) -> list[Column]:
    free = [c for c in table.columns if c not in reserved and not c.unnamed and c.known_kind in (None, "structure")]
    if labels == []:
        declared = [table.find(name, "`labels`") for name in table.declared_labels]
        if chosen := [column for column in declared if column not in reserved]:
            return chosen
        raise InputError(_ask_for_labels(table, free))
    if isinstance(labels, int):
        return _counted_off(table, free, labels)
    if len(labels) == 1 and labels[0] and not table.get(only := labels[0]):
        if re.fullmatch(r"[-+]?\d+", only):
            return _counted_off(table, free, int(only))
        if only.lower().endswith(".xml"):
            labels = mulan_labels(Path(only).expanduser(), table)
        elif not table.matching(only) and len(table.matching(only + "*")) > 1:
            labels = [only + "*"]
    return table.select(labels, "labels", skip=reserved)


def _counted_off(table: CellTable, free: list[Column], count: int) -> list[Column]:
    """The first `count` of the free columns, or the last if it is negative."""
    if not 0 < abs(count) <= len(free):
        raise InputError(
            f"{table.source}: `labels` is {count}, but {len(free)} columns could be labels. "
            "Correct the count, or name the columns."
        )
    chosen, opposite = (free[:count], free[-count:]) if count > 0 else (free[count:], free[:-count])
    if not all(map(looks_like_labels, chosen)) and all(map(looks_like_labels, opposite)):
        raise InputError(
            f"{table.source}: a count of {count} means {listed(c.name for c in chosen)}, which are not all "
            f"binary. For {listed(c.name for c in opposite)}, set `labels` to {-count}."
        )
    if split := {c.parent for c in chosen if c.parent} & {c.parent for c in set(free) - set(chosen)}:
        raise InputError(f"{table.source}: a count of {count} takes only part of {listed(split)}. Name it in `labels`.")
    return chosen


def _ask_for_labels(table: CellTable, columns: list[Column]) -> str:
    binary = [column.name for column in columns if looks_like_labels(column)]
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
