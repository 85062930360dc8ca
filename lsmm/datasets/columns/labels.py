"""The label matrix, from label columns or from one column of tags."""

import json
import re

import numpy as np

from lsmm.datasets.cells import DASHES, MARKS, MISSING, key, number, spellings, truth
from lsmm.datasets.messages import counted, listed, notice, shown
from lsmm.datasets.table import CellTable, Column, check_label_count
from lsmm.errors import InputError

TAG_SEPARATORS = ";|\n,"
_UNKNOWN_TAGS = MISSING - DASHES - {"", "none", "missing", "unknown"}
_WAYS_OUT = "set empty_labels to 'absent' (the label does not apply) or 'untagged' (leave the row out)"

# Y, the label names, and which rows are tagged.
Labels = tuple[np.ndarray, list[str], np.ndarray]


def label_value(cell: str) -> float:
    """1, 0 or -1; NaN for a missing label; any other number, or infinity, for a cell that is no label."""
    answer, reading = truth(cell), number(cell)
    if answer is not None:
        return answer
    if reading and not reading.unit:
        return reading.with_comma if reading.with_point is None else reading.with_point  # type: ignore[return-value]
    return np.nan if key(cell) in MISSING else np.inf


def from_columns(table: CellTable, columns: list[Column], empty_labels: str | None) -> Labels:
    check_label_count(table.source, len(table), len(columns))
    values = np.column_stack([_values(column) for column in columns])
    _check_binary(table, columns, values)
    has_negatives = (values <= 0).any()
    # Where only the labels that apply are ticked, an empty cell is how the sheet says no.
    unticked = np.zeros(values.shape, bool)
    for index, column in enumerate(columns):
        if not column.is_typed and not column.levels:
            blank = {"", *DASHES}
            written = {key(cell) for cell in set(column.cells) - blank}
            if not has_negatives or (written and written <= MARKS):
                unticked[:, index] = [cell in blank for cell in column.cells]
    missing = np.isnan(values) & ~unticked
    tagged = np.ones(len(table), bool)
    if empty_labels == "untagged":
        tagged = ~missing.any(axis=1) & ~unticked.all(axis=1)
    elif empty_labels is None and missing.any():
        row, index = np.argwhere(missing)[0]
        raise InputError(
            f"{table.places[row]}: the label {columns[index].name!r} is missing ({missing.sum()} in all). "
            f"Fill it in, or {_WAYS_OUT}."
        )
    elif empty_labels is None and unticked.any():
        bare = counted((~(values == 1).any(axis=1)).sum(), "row")
        notice(
            f"{table.source}: only the labels that apply are marked, so empty cells ({unticked.sum()}) were "
            f"read as no. That leaves {bare} without labels. If such rows are not yet tagged, set "
            "empty_labels to 'untagged'."
        )
    return (values == 1).astype(np.int64), [column.name for column in columns], tagged


def from_tags(table: CellTable, column: Column, empty_labels: str | None, separator: str | None) -> Labels:
    cells = column.text()
    unknown = np.array([key(cell) in _UNKNOWN_TAGS for cell in cells])
    empty = np.array([not cell.strip(TAG_SEPARATORS + " ") or cell in DASHES for cell in cells])
    if empty_labels is None and unknown.any():
        row = int(unknown.argmax())
        raise InputError(
            f"{table.places[row]}: {shown(cells[row])} in {column.name!r} says that the tags are missing. "
            f"Fill them in, or {_WAYS_OUT}."
        )
    cells = ["" if blank else cell for cell, blank in zip(cells, unknown | empty, strict=True)]
    separators = (separator.strip() or separator) if separator else _separator(table, column, cells)
    tags = [_split(cell, separators) for cell in cells]
    names = spellings(tag for row_tags in tags for tag in row_tags)
    if not names:
        raise InputError(f"{table.source}: the column {column.name!r} holds no tags. Tag some rows first.")
    check_label_count(table.source, len(table), len(names))
    position = {name: index for index, name in enumerate(names)}
    Y = np.zeros((len(table), len(names)), dtype=np.int64)
    for row, row_tags in enumerate(tags):
        Y[row, [position[key(tag)] for tag in row_tags]] = 1
    compound = [name for name in names.values() if re.search(r"[ /+]", name)]
    if not separator and compound and Y.sum(axis=1).max() == 1:
        notice(f"{table.source}: no row has two tags. If {shown(compound[0])} is several, set tag_separator.")
    if empty_labels is None and empty.any():
        notice(
            f"{table.source}: {counted(empty.sum(), 'row')} with an empty {column.name!r} cell, read as "
            "no labels. If such rows are not yet tagged, set empty_labels to 'untagged'."
        )
    return Y, list(names.values()), ~(empty | unknown) | (empty_labels != "untagged")


def looks_like_labels(column: Column) -> bool:
    values = _values(column)
    known = values[~np.isnan(values)]
    return bool(len(known)) and bool(np.isin(known, (-1, 0, 1)).all())


def _values(column: Column) -> np.ndarray:
    if column.is_typed:
        return column.dense().astype(np.float64)
    meanings = {cell: label_value(cell) for cell in set(column.cells)}
    return np.array([meanings[cell] for cell in column.cells])


def _check_binary(table: CellTable, columns: list[Column], values: np.ndarray) -> None:
    wrong = ~(np.isin(values, (-1, 0, 1)) | np.isnan(values))
    names = [c.name for c, cells in zip(columns, wrong.T, strict=True) if cells.any() or len(c.levels or []) > 2]
    if wrong.any():
        row, index = np.argwhere(wrong)[0]
        raise InputError(
            f"{table.places[row]}: {shown(columns[index].text()[row])} in {columns[index].name!r} is not a "
            "yes or no. Labels must be binary (0/1, -1/+1, yes/no, true/false or x), and these are not: "
            f"{listed(names)}. Check labels, or use tags for a column that names each row's labels."
        )
    if (values == -1).any() and (values == 0).any():
        row, index = np.argwhere(values == -1)[0]
        raise InputError(
            f"{table.places[row]}: the label {columns[index].name!r} is -1, while others are 0, so one of "
            "the two may mean unknown. Write 0/1 or -1/+1 throughout, and leave unknown labels empty."
        )


def _is_list(cell: str) -> bool:
    return bool(re.fullmatch(r"\[[^]]*\]|\[\s*['\"].*['\"]\s*\]|[({]\s*['\"].*['\"],?\s*[)}]", cell, re.DOTALL))


def _split(cell: str, separators: str) -> list[str]:
    if not _is_list(cell):
        parts = re.split(f"[{re.escape(separators)}]", cell)
    else:
        try:
            parts = [str(item) for item in json.loads(cell)]
        except ValueError:
            quoted = [single or double for single, double in re.findall(r"'([^']*)'|\"([^\"]*)\"", cell)]
            numbers = re.fullmatch(r"\[[\d\s]*\]", cell)
            parts = cell[1:-1].split() if numbers else quoted or re.split("[;,|]", cell[1:-1])
    return [part.strip() for part in parts if part.strip()]


def _separator(table: CellTable, column: Column, cells: list[str]) -> str:
    """The first separator that occurs. Another may stand inside a tag, unless it too seems to separate."""
    plain = [cell for cell in dict.fromkeys(cells) if not _is_list(cell)]
    first, *others = [mark for mark in TAG_SEPARATORS if any(mark in cell for cell in plain)] or [";"]
    tags = {key(tag) for cell in plain for tag in _split(cell, first)}
    for cell in plain if others else []:
        for tag in _split(cell, first):
            pieces = _split(tag, "".join(others))
            if pieces != [tag] and tags.intersection(map(key, pieces)):
                raise InputError(
                    f"{table.places[cells.index(cell)]}: {shown(tag)} in {column.name!r} could be one tag "
                    f"or several. Set tag_separator to {first!r} for one, or {first + ''.join(others)!r}."
                )
    return first
