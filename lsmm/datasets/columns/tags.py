"""The label matrix, from columns that list each row's tags."""

import math
import re
from collections import Counter
from collections.abc import Collection, Iterable, Sequence

import numpy as np

from lsmm.datasets.cells import DASHES, MISSING, Exact, Formatted, key, number, spellings, tag_key
from lsmm.datasets.columns.labels import (
    SAID_UNKNOWN,
    UNKNOWN,
    WAYS_OUT,
    Labels,
    Meanings,
    Trained,
    from_columns,
    looks_like_labels,
    nothing_tagged,
    only_ticks_error,
    refuse_many_blanks,
)
from lsmm.datasets.columns.tag_cells import DECIMAL, SEPARATORS, TagSplitter
from lsmm.datasets.columns.tag_checks import (
    check_padding,
    check_tags,
    refuse_answers,
    report_cut_tags,
    report_traces_of_gaps,
)
from lsmm.datasets.messages import counted, listed, notice, shown
from lsmm.datasets.options import ReaderOptions
from lsmm.datasets.structures import parse
from lsmm.datasets.table import CellTable, Column
from lsmm.errors import InputError

_UNKNOWN = MISSING - DASHES - {"", "none", "missing", "unknown"}


def from_tags(
    table: CellTable, columns: list[Column], options: ReaderOptions, trained: Trained, listed_names: Collection[str]
) -> Labels:
    """The labels of a model are never split. Of the `listed_names`, those are whole that the rows bear out."""
    name = listed(column.name for column in columns)
    meanings = Meanings(options.label_values)
    if len(columns) > 1 and all(looks_like_labels(column, meanings) for column in columns):
        raise InputError(f"{table.source}: {name} hold yes and no. Name them in `labels`, not in `tags`.")
    known = {*trained.names, *(columns[0].class_names or ())}
    is_rounded = bool(trained.layout and trained.layout.get("rounded"))
    rows = list(zip(*(_cells(column, known, is_rounded) for column in columns), strict=True))
    filled, untagged = _filled_cells(table, name, rows, options, meanings)
    numbers = [cell for column in columns for cell in column.text() if isinstance(cell, Formatted)]
    stored = {cell.rounded if is_rounded else cell.shown for cell in numbers}
    separator = trained.layout.get("separator") if trained.layout else None
    splitter = TagSplitter(options.tag_separator, known, separator, meanings)
    tags_of = splitter.tags_of(filled, stored, is_fasttext=table.positional == "fasttext")
    if len(columns) == 1 and table.positional != "fasttext" and not columns[0].class_names:
        are_vectors = _were_vectors(columns[0], trained)
        if vectors := _vectors(table, columns[0], tags_of, options, are_vectors):
            return from_columns(table, vectors, options, trained)
    tags_of = _without_identifiers(table.source, _rejoined(tags_of, listed_names), known, meanings)
    written = [[tag for cell in row for tag in tags_of.get(cell, []) if tag] for row in rows]
    if trained.layout and trained.layout.get("by_value"):
        written = [[Exact.of(float(tag)) if DECIMAL.fullmatch(tag) else tag for tag in row] for row in written]
    said = {tag: meanings.said(tag) for tag in {tag for row in written for tag in row}}
    tags = [[tag for tag in row if said[tag] in (None, 1)] for row in written]
    if not trained.names:
        if not any(tags) and not options.corrections:
            raise nothing_tagged(table.source)
        if meanings and not splitter.answers and all(value is None for value in said.values()):
            notice(f"{table.source}: {name} has none of the cells of `label_values`. Check their spelling.")
        check_padding(table.places, tags, lambda tag: said[tag] == 1)
        if not options.tag_separator:
            refuse_answers(table.source, name, [[cell for cell in row if meanings.said(cell) != 0] for row in rows])
    names = spellings((tag for row in tags for tag in row), tag_key)
    options.limits.check_dense(f"{table.source}, as a column for each tag,", len(table), len(names))
    places_of = _first_places(zip(tags, table.places, strict=True))
    known.update(listed_names)
    check_tags(places_of, known, max(map(len, tags)), is_told=bool(options.tag_separator))
    if splitter.separator == SEPARATORS[-1]:
        report_cut_tags(table.source, tags, filled, known)
    if respelt := [tag for tag in places_of if tag != names[tag_key(tag)]]:
        notice(f"{table.source}: tags that differ from others only in case were merged ({listed(respelt)}).")
    if len(columns) > 1:
        report_traces_of_gaps({tag: place for tag, place in places_of.items() if said[tag] is None})
    if options.empty_labels is None and untagged.any():
        refuse_many_blanks(table, columns, untagged, f"an empty {name} cell", trained)
        notice(
            f"{table.source} has {counted(untagged.sum(), 'row')} with an empty {name} cell, which was read as "
            "no labels. If such rows are not yet tagged, set `empty_labels` to 'untagged'."
        )
    are_answers = _are_answers(splitter.answers, options, trained)
    # A model's label that no row has may still have gaps.
    if are_answers and not (trained.layout and trained.layout["names"]):
        names = spellings(trained.names, tag_key) | names
    is_open = np.array([SAID_UNKNOWN in map(said.get, row) for row in written])
    is_open |= untagged & (options.empty_labels == "unknown")
    position = {tag: index for index, tag in enumerate(names)}
    Y = np.zeros((len(table), len(names)), dtype=np.int8)
    Y[is_open] = UNKNOWN
    for row, row_tags in enumerate(tags):
        Y[row, [position[tag_key(tag)] for tag in row_tags]] = 1
    tagged = ~untagged if options.empty_labels == "untagged" else np.ones(len(table), bool)
    labels = Labels(Y, [*names.values()], tagged, options.empty_labels, [*names.values()], separator=splitter.separator)
    return _with_gaps(table, labels, rows, splitter.answers, trained) if are_answers else labels


def _filled_cells(
    table: CellTable, name: str, rows: list[tuple[str, ...]], options: ReaderOptions, meanings: Meanings
) -> tuple[dict[str, str], np.ndarray]:
    """The cells that say something, each with its first place, and the rows that have none."""
    places = _first_places(zip(rows, table.places, strict=True))
    unsaid = [cell for cell in places if meanings.said(cell) is None]
    unknown = {cell for cell in unsaid if key(cell) in _UNKNOWN}
    blank = unknown | {cell for cell in unsaid if not cell.strip(";|\n, ") or cell in DASHES}
    untagged = np.array([blank.issuperset(row) for row in rows])
    for row in np.flatnonzero(untagged).tolist():
        cell = next((cell for cell in rows[row] if cell in unknown), None)
        if cell and options.empty_labels is None and not untagged.all():
            raise InputError(
                f"{table.places[row]}: {shown(cell)} in {name} says that the tags are missing. "
                f"Fill them in, or {WAYS_OUT}. If it is a tag, set `label_values` to {cell}=yes."
            )
    return {cell: place for cell, place in places.items() if cell not in blank}, untagged


def _rejoined(tags_of: dict[str, list[str]], names: Collection[str]) -> dict[str, list[str]]:
    """A listed name that holds a separator is one tag, if one of its parts never occurs without the others."""
    marks = f"[{''.join(SEPARATORS)}]"
    runs = [[tag_key(part) for part in re.split(marks, name) if part.strip()] for name in names]
    counts = Counter(tag_key(tag) for tags in tags_of.values() for tag in tags)
    for run in sorted(runs, key=lambda run: (-len(run), run)):
        if len(run) < 2 or not all(counts[part] for part in run):
            continue
        spelling = re.compile(rf"\s*{marks}\s*".join(map(re.escape, run)), re.IGNORECASE)
        joined = {}
        for cell, tags in tags_of.items():
            keys = list(map(tag_key, tags))
            at = next((at for at in range(len(keys)) if keys[at : at + len(run)] == run), None)
            if at is not None and (whole := spelling.search(cell)):
                joined[cell] = [*tags[:at], whole[0], *tags[at + len(run) :]]
        if len(joined) == min(counts[part] for part in run):
            tags_of = tags_of | joined
    return tags_of


def _without_identifiers(
    source: str, tags_of: dict[str, list[str]], known: set[str], meanings: Meanings
) -> dict[str, list[str]]:
    """Databases write each tag with its own number beside it, as in brakes;3;gears;4. That is no second label."""
    rows = [tags for tags in tags_of.values() if tags]
    if not rows or any(len(tags) % 2 for tags in rows) or (max(map(len, rows)) == 2 and len(rows) < 3 and not known):
        return tags_of
    for start in (0, 1):
        pairs = {pair for tags in rows for pair in zip(tags[start::2], tags[1 - start :: 2], strict=True)}
        names = {name for name, _ in pairs}
        numbers = {each for _, each in pairs}
        are_numbers = all(each.isdecimal() and each not in known and meanings.said(each) is None for each in numbers)
        if are_numbers and len(names) == len(numbers) == len(pairs) and not any(map(str.isdecimal, names)):
            name, each = min(pairs)
            notice(
                f"{source}: each tag has a number of its own beside it, as {shown(name)} has {each}. The numbers were "
                f"left out. If they are labels, set `label_values` to {each}=yes."
            )
            return {cell: tags[start::2] for cell, tags in tags_of.items()}
    return tags_of


def _are_answers(answers: dict[str, dict[str, float]], options: ReaderOptions, trained: Trained) -> bool:
    """Whether objects answer for each label. Those that only ever say yes list tags, as a sheet of ticks does."""
    if not any(answers.values()) or (trained.layout and "are_answers" not in trained.layout):
        return False
    says_more = any(value <= 0 for each in answers.values() for value in each.values())
    return says_more or options.empty_labels == "unknown" or bool(trained.layout and trained.layout["are_answers"])


def _with_gaps(
    table: CellTable,
    labels: Labels,
    rows: list[tuple[str, ...]],
    answers: dict[str, dict[str, float]],
    trained: Trained,
) -> Labels:
    """A null, or a key that an object lacks, is an empty cell."""
    position = {tag_key(name): index for index, name in enumerate(labels.names)}
    values = np.zeros(labels.Y.shape)
    for row, cells in enumerate(rows):
        objects = [answers[cell] for cell in cells if cell in answers]
        values[row] = np.nan if objects else 0
        for name, value in (answer for each in objects for answer in each.items()):
            if tag_key(name) in position:
                values[row, position[tag_key(name)]] = value
    gaps = np.isnan(values) & (labels.Y != 1)
    if labels.empty_labels is None and gaps.any():
        row, index = np.argwhere(gaps)[0]
        raise InputError(
            f"{table.places[row]}: the label {labels.names[index]!r} is null or missing ({gaps.sum()} in all). "
            f"Fill it in, or {WAYS_OUT}."
        )
    Y = np.where((values == SAID_UNKNOWN) | (gaps & (labels.empty_labels == "unknown")), UNKNOWN, labels.Y)
    if gaps.any() and not (Y == 0).any() and not trained.names:
        raise only_ticks_error(table.source)
    tagged = labels.tagged & ~gaps.any(axis=1) if labels.empty_labels == "untagged" else labels.tagged
    return labels._replace(Y=Y, tagged=tagged, are_answers=True)


def needs_list(tag: str) -> bool:
    """Whether the tag would be misread if it stood bare in a cell, alone or between semicolons."""
    return ";" in tag or key(tag) in _UNKNOWN | DASHES or parse(tag) is not None


def _cells(column: Column, known: set[str], is_rounded: bool) -> list[str]:
    """As the sheet shows them, unless a label is known to be the stored number."""
    cells = column.text()
    written = (
        [cell.rounded if isinstance(cell, Formatted) else cell for cell in cells] if is_rounded else column.written()
    )
    pairs = zip(cells, written, strict=True)
    return [stored if stored in known and shown not in known else shown for stored, shown in pairs]


def _first_places(rows: Iterable[tuple[Sequence[str], str]]) -> dict[str, str]:
    places: dict[str, str] = {}
    for texts, place in rows:
        for text in texts:
            places.setdefault(text, place)
    return places


def _were_vectors(column: Column, trained: Trained) -> bool | None:
    """Whether the training file had a 0 or 1 for each label, if that is known."""
    if trained.layout and ("are_vectors" in trained.layout or trained.layout["names"]):
        return trained.layout.get("are_vectors")
    return tag_key(f"{column.name}_1") in map(tag_key, trained.names) if trained.names else None


def _vectors(
    table: CellTable, column: Column, tags: dict[str, list[str]], options: ReaderOptions, expected: bool | None
) -> list[Column]:
    """A column for each position, if the cells are rows of 0 and 1 rather than lists of label numbers."""
    rows = {cell: found[0].split() if len(found) == 1 else found for cell, found in tags.items() if any(found)}
    are_bits = any(cell[0] == "0" for cell in rows) if expected is None else expected
    if are_bits and all(re.fullmatch("[01]{3,}", cell) for cell in rows):
        rows = {cell: list(cell) for cell in rows}
    items = {item for row in rows.values() for item in row if item}
    widths = set(map(len, rows.values()))
    repeating = sum(len(set(row) - {""}) < sum(map(bool, row)) for row in rows.values())
    meanings = Meanings(options.label_values)
    values = _label_values(items, meanings)
    if not values:
        if repeating and len(widths) == 1 and len(items) <= 3:  # yes, no and unknown
            notice(
                f"{table.source}: every cell of {column.name!r} has {max(widths)} entries, out of "
                f"{listed(sorted(items))}, which were read as `tags`. If each position is a label, say in "
                "`label_values` which mean yes and which no."
            )
        return []
    # A list of label numbers seldom repeats one.
    if expected is False and not repeating:
        return []
    # Where `label_values` gives a code such as 0 the meaning of no tag, it repeats as padding.
    has_codes = any(1 < abs(value) < math.inf for value in values.values())
    if has_codes and (len(widths) > 1 or repeating <= len(rows) / 2 or meanings):
        return []
    if len(widths) > 1 and repeating:
        raise InputError(
            f"{table.source}: {column.name!r} holds rows of numbers, but from {min(widths)} to {max(widths)} "
            "long. Give every row a 0 or 1 for each label, or give `tags` a column of names."
        )
    if len(widths) > 1 or (width := widths.pop()) == 1:
        return []
    options.limits.check_dense(table.source, len(table), width)
    no = "-1" if -1 in values.values() else "0"
    cells = rows | {cell: [no] * width for cell, found in tags.items() if not found}
    # A gap must not pass for a box that was not ticked.
    matrix = [[item or "?" for item in cells.get(cell, [""] * width)] for cell in column.text()]
    return [Column(f"{column.name}_{place + 1}", list(each)) for place, each in enumerate(zip(*matrix, strict=True))]


def _label_values(items: set[str], meanings: Meanings) -> dict[str, float]:
    """Each item's value, if all are numbers, or words with one spelling for yes and one for no."""
    values = {}
    for item in items:
        values[item] = meanings.of(item)
        if not math.isfinite(values[item]) and meanings.said(item) is None:
            return {}
    words = {key(item): value for item, value in values.items() if not number(item) and meanings.said(item) is None}
    return values if len(set(words.values())) == len(words) else {}
