"""Which columns hold the labels, and what the labels are called."""

import re
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from lsmm.datasets.cells import key, tag_key
from lsmm.datasets.columns.labels import Labels, from_columns, looks_like_labels
from lsmm.datasets.columns.tags import from_tags
from lsmm.datasets.formats.arff import mulan_labels
from lsmm.datasets.formats.sources import decode, read_bytes
from lsmm.datasets.layout import LabelLayout
from lsmm.datasets.messages import listed, shown
from lsmm.datasets.options import ReaderOptions
from lsmm.datasets.structures import parse
from lsmm.datasets.table import CellTable, Column
from lsmm.errors import InputError


def read_labels(
    table: CellTable,
    options: ReaderOptions,
    reserved: set[Column],
    trained: LabelLayout | None = None,
    known: Sequence[str] = (),
) -> tuple[Labels, list[Column], LabelLayout]:
    """The labels, their columns, and how to read them again. `trained` and `known` are those of a model."""
    tags = options.tags
    if not tags and options.labels == [] and "tags" in table.roles:
        tags = [table.roles["tags"]]
    if tags:
        columns = table.select(tags, "tags", skip=reserved)
        labels = from_tags(table, columns, options, known)
    else:
        columns = _label_columns(table, [] if table.labels_settled else options.labels, reserved)
        options.limits.check_dense(table.source, len(table), len(columns))
        labels = from_columns(table, columns, options.empty_labels, trained["crosses_for_no"] if trained else ())
        if table.positional == "libsvm":
            labels = labels._replace(numbers=[name.removeprefix("label") for name in labels.names])
    names = trained["names"] if trained else {}
    if options.label_names:
        names = _read_names(Path(options.label_names).expanduser(), options)
    if names:
        labels = _named(table, labels, names, known)
    layout = LabelLayout(
        columns=[column.name for column in columns],
        are_tags=bool(tags),
        empty_labels=options.empty_labels,
        tag_separator=options.tag_separator,
        names=names,
        crosses_for_no=list(labels.crosses_for_no),
    )
    return labels, columns, layout


def aligned(labels: Labels, known: Sequence[str]) -> Labels:
    """The labels in the order of `known`, and then any others."""
    exact = {name: index for index, name in enumerate(known)}
    loose = {tag_key(name): index for name, index in exact.items()}
    others = [name for name in labels.names if name not in exact and tag_key(name) not in loose]
    exact |= {name: index for index, name in enumerate(others, len(known))}
    Y = np.zeros((len(labels.Y), len(known) + len(others)), np.int64)
    for name, column in zip(labels.names, labels.Y.T, strict=True):
        Y[:, exact[name] if name in exact else loose[tag_key(name)]] |= column
    return labels._replace(Y=Y, names=[*known, *others])


def _named(table: CellTable, labels: Labels, names: dict[str, str], known: Sequence[str]) -> Labels:
    if labels.numbers is None and not set(labels.names) <= set(names.values()):
        if len(labels.names) != len(names):
            raise InputError(
                f"{table.source} has {len(labels.names)} labels, but `label_names` has {len(names)}. "
                "Name each label once."
            )
        return labels._replace(names=list(names.values()))
    written = labels.numbers or labels.names
    if not known and (unnamed := [n for n in written if key(n) not in names and n not in names.values()]):
        raise InputError(
            f"{table.source}: `label_names` has no name for the tags {listed(unnamed)}. It names "
            f"{listed(names, 3)}. If the tags do not count from 0, start each line with its number."
        )
    return aligned(labels._replace(names=[names.get(key(n), n) for n in written]), list(names.values()))


def _read_names(path: Path, options: ReaderOptions) -> dict[str, str]:
    """Each number's name, from lines of names, lines that start with the number, or a JSON list or object."""
    text = decode(path, read_bytes(path, options.limits), options.encoding).rstrip()
    found = parse(text) or text.split("\n")
    entries = found.items() if isinstance(found, dict) else enumerate(found)
    pairs = [(str(number), str(name).strip()) for number, name in entries]
    numbered = [re.fullmatch(r"(\d+)[\t ,;:=]+(.+)", name) for _, name in pairs]
    if all(numbered):
        pairs = [(match[1], match[2]) for match in numbered if match]
    elif all(name.isdecimal() and not number.isdecimal() for number, name in pairs):
        pairs = [(number, name) for name, number in pairs]
    names: dict[str, str] = {}
    seen = {""}
    for line, (number, name) in enumerate(pairs, 1):
        if tag_key(name) in seen or key(number) in names:
            raise InputError(f"{path}, entry {line}: {shown(name)} is empty or repeated. Name each label once.")
        names[key(number)] = name
        seen.add(tag_key(name))
    return names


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
        "or a count) or `tags` (a column such as news;sport)"
    )
    message += ", or put Mulan's XML file beside it." if ".arff" in table.source.lower() else "."
    if binary:
        message += f" Columns of yes and no: {listed(binary)}."
    if lists:
        message += f" Perhaps tags: {listed(lists)}."
    return message if binary or lists else f"{message} It has {listed(table.names)}."
