"""The label matrix, from a column for each label."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from lsmm.datasets.cells import BLANKS, DASHES, MARK_KINDS, MISSING, key, number, truth
from lsmm.datasets.layout import LabelLayout
from lsmm.datasets.messages import counted, listed, notice, shown
from lsmm.datasets.table import CellTable, Column
from lsmm.errors import InputError

UNKNOWN = -1
WAYS_OUT = (
    "set `empty_labels` to 'absent' (the label does not apply), 'untagged' (leave the row out) "
    "or 'unknown' (learn from the other cells)"
)
# With more rows than this share left blank, a sheet may well be half finished.
MOST_BLANK = 0.2


class Labels(NamedTuple):
    Y: np.ndarray  # int8: 1, 0 or UNKNOWN
    names: list[str]
    tagged: np.ndarray  # which rows
    empty_labels: str | None
    numbers: list[str] | None = None  # the labels as written, if rows list them, so that some may never occur
    crosses_for_no: Sequence[str] = ()
    separator: str | None = None  # the marks that were found between tags
    descriptions: list[str] | None = None


class Trained(NamedTuple):
    """What a model knows of its labels. In training, nothing."""

    layout: LabelLayout | None = None
    names: Sequence[str] = ()
    allows_blanks: bool = False


def refuse_many_blanks(table: CellTable, columns: list[Column], bare: np.ndarray, what: str, trained: Trained) -> None:
    """Of the `bare` rows, those with a dash were at least looked at."""
    blank, cells = bare.copy(), [column.text() for column in columns]
    blank[bare] = [DASHES.isdisjoint(each[row] for each in cells) for row in np.flatnonzero(bare)]
    if blank.sum() > MOST_BLANK * len(blank) + 1e-9 and not trained.allows_blanks:
        raise InputError(
            f"{table.places[blank.argmax()]}: {blank.sum()} of {len(blank)} rows have {what}, which could mean no "
            f"labels or not yet tagged. Fill them in, or {WAYS_OUT}."
        )


def from_columns(table: CellTable, columns: list[Column], empty_labels: str | None, trained: Trained) -> Labels:
    crosses_for_no = trained.layout["crosses_for_no"] if trained.layout else []
    words = {c: {key(cell) for cell in set(c.cells) - BLANKS} for c in columns if not c.is_typed}
    crosses_for_no = sorted({*crosses_for_no, *_crosses_for_no(table, words)})
    values = np.column_stack([_values(column, crosses_for_no) for column in columns])
    _check_binary(table, columns, values)
    has_negatives = (values <= 0).any()
    # Where only the labels that apply are ticked, an empty cell is how the sheet says no.
    unticked = np.zeros(values.shape, bool)
    for index, column in enumerate(columns):
        if column in words and not column.levels:
            only_ticks = words[column] and words[column] <= MARK_KINDS.keys() and not (values[:, index] == 0).any()
            if only_ticks or not has_negatives:
                unticked[:, index] = [cell in BLANKS for cell in column.cells]
    missing = np.isnan(values) & ~unticked
    tagged = np.ones(len(table), bool)
    Y = (values == 1).astype(np.int8)
    if empty_labels == "unknown":
        if not has_negatives and not trained.names and np.isnan(values).any():
            raise InputError(
                f"{table.source} marks only the labels that apply, so with empty cells unknown it has no example of "
                "a no. Write 0 where a label does not apply, or set `empty_labels` to 'absent' or 'untagged'."
            )
        Y[np.isnan(values)] = UNKNOWN
    elif empty_labels == "untagged":
        tagged = ~missing.any(axis=1) & ~unticked.all(axis=1)
    elif empty_labels is None and missing.any():
        row, index = np.argwhere(missing)[0]
        raise InputError(
            f"{table.places[row]}: the label {columns[index].name!r} is missing ({missing.sum()} in all). "
            f"Fill it in, or {WAYS_OUT}."
        )
    elif empty_labels is None and unticked.any():
        if len(columns) > 1:
            refuse_many_blanks(table, columns, unticked.min(axis=1), "no mark at all", trained)
        bare = counted((~(values == 1).any(axis=1)).sum(), "row")
        notice(
            f"{table.source}: only the labels that apply are marked, so empty cells ({unticked.sum()}) were "
            f"read as no. That leaves {bare} without labels. If such rows are not yet tagged, set "
            "`empty_labels` to 'untagged'."
        )
    return Labels(Y, [column.name for column in columns], tagged, empty_labels, crosses_for_no=crosses_for_no)


def looks_like_labels(column: Column) -> bool:
    values = _values(column)
    known = values[~np.isnan(values)]
    return bool(len(known)) and bool(np.isin(known, (-1, 0, 1)).all())


def _crosses_for_no(table: CellTable, words: dict[Column, set[str]]) -> set[str]:
    """The crosses that share a column with ticks, or a sheet that has ticks and no other way to say no."""
    found: set[str] = set()
    says_no = {c: any(cell in BLANKS or label_value(cell) <= 0 for cell in set(c.cells)) for c in words}
    all_kinds = {MARK_KINDS.get(word) for written in words.values() for word in written}
    only_ticks_and_crosses = bool(all_kinds - {None, "cross", "no"}) and not any(says_no.values())
    for column, written in words.items():
        crosses = {word for word in written if MARK_KINDS.get(word) == "cross"}
        yeses = {word for word in written - crosses if label_value(word) == 1}
        ticks = {MARK_KINDS[word] for word in yeses & MARK_KINDS.keys()}
        # Beside y or t, an x may be another letter. Beside a 1 and nothing else, it may be the no.
        cross_is_unclear = yeses & {"y", "t"} or (yeses and not says_no[column])
        if len(ticks) > 1 or (crosses and not ticks and cross_is_unclear):
            raise InputError(
                f"{table.source}: the label {column.name!r} holds {listed(sorted(crosses | yeses))}, each of which "
                "could mean yes. Use one mark for yes, and 0 or nothing for no."
            )
        if ticks or only_ticks_and_crosses:
            found |= crosses
    if found:
        notice(f"{table.source}: {listed(sorted(found))} was read as no, since the labels also hold ticks.")
    return found


def label_value(cell: str) -> float:
    """1, 0 or -1; NaN for a missing label; any other number, or infinity, for a cell that is no label."""
    if mark := MARK_KINDS.get(key(cell)):
        return float(mark != "no")
    answer, reading = truth(cell), number(cell)
    if answer is not None:
        return answer
    if reading and not reading.unit:
        return reading.value
    return np.nan if key(cell) in MISSING else np.inf


def _values(column: Column, crosses_for_no: Sequence[str] = ()) -> np.ndarray:
    if column.is_typed:
        return column.dense().astype(np.float64)
    meanings = {cell: 0.0 if key(cell) in crosses_for_no else label_value(cell) for cell in set(column.cells)}
    return np.array([meanings[cell] for cell in column.cells])


def _check_binary(table: CellTable, columns: list[Column], values: np.ndarray) -> None:
    wrong = ~(np.isin(values, (-1, 0, 1)) | np.isnan(values))
    names = [c.name for c, cells in zip(columns, wrong.T, strict=True) if cells.any() or len(c.levels or []) > 2]
    if wrong.any():
        row, index = np.argwhere(wrong)[0]
        raise InputError(
            f"{table.places[row]}: {shown(columns[index].text()[row])} in {columns[index].name!r} is not a "
            "yes or no. Labels must be binary (0/1, -1/+1, yes/no, true/false or x), and these are not: "
            f"{listed(names)}. Check `labels`, or use `tags` for a column that names each row's labels."
        )
    if (values == -1).any() and (values == 0).any():
        row, index = np.argwhere(values == -1)[0]
        raise InputError(
            f"{table.places[row]}: the label {columns[index].name!r} is -1, while others are 0, so one of "
            "the two may mean unknown. Write 0/1 or -1/+1 throughout, and leave unknown labels empty."
        )
