"""The label matrix, from a column for each label."""

import math
import re
from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np

from lsmm.datasets.cells import BLANKS, DASHES, MARK_KINDS, MISSING, key, number, truth
from lsmm.datasets.layout import LabelLayout
from lsmm.datasets.messages import counted, listed, notice, shown
from lsmm.datasets.options import Meaning, ReaderOptions
from lsmm.datasets.table import CellTable, Column
from lsmm.errors import InputError

UNKNOWN = -1
WAYS_OUT = (
    "set `empty_labels` to 'absent' (the label does not apply), 'untagged' (leave the row out) "
    "or 'unknown' (learn from the other cells)"
)
# With more rows than this share left blank, a sheet may well be half finished.
MOST_BLANK = 0.2
# The value of a cell that `label_values` calls unknown. `empty_labels` has no say in it.
SAID_UNKNOWN = -math.inf
_VALUES: dict[Meaning, float] = {"yes": 1.0, "no": 0.0, "unknown": SAID_UNKNOWN}
# The most answers that a question offers in words, and on a scale of numbers.
_MOST_WORDS = 5
_MOST_GRADES = 11


class Labels(NamedTuple):
    Y: np.ndarray  # int8: 1, 0 or UNKNOWN
    names: list[str]
    tagged: np.ndarray  # which rows
    empty_labels: str | None
    numbers: list[str] | None = None  # the labels as written, if rows list them, so that some may never occur
    crosses_for_no: Sequence[str] = ()
    separator: str | None = None  # the marks that were found between tags
    descriptions: list[str] | None = None
    are_answers: bool = False  # the rows are objects that say yes or no to each label

    @property
    def lists_tags(self) -> bool:
        return self.numbers is not None and not self.are_answers

    def closed_rows(self) -> np.ndarray:
        """The rows that would say no to a further label. One whose list of tags is unknown would not."""
        unknown = self.Y == UNKNOWN
        return ~unknown.any(axis=1) if self.lists_tags else ~unknown.all(axis=1)


class Meanings:
    """What label cells mean: as `label_values` says, or else by their looks. -1 and -1.0 are one cell."""

    def __init__(self, given: Mapping[str, Meaning] | None = None) -> None:
        self._given = {_cell_key(cell): _VALUES[meaning] for cell, meaning in (given or {}).items()}

    def __bool__(self) -> bool:
        return bool(self._given)

    def said(self, cell: str) -> float | None:
        return self._given.get(_cell_key(cell)) if self._given else None

    def of(self, cell: str) -> float:
        said = self.said(cell)
        return label_value(cell) if said is None else said


def _cell_key(cell: str) -> str | float:
    reading = number(cell)
    return float(f"{reading.value:.6g}" if reading.value % 1 else reading.value) if reading else key(cell)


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


def nothing_tagged(source: str) -> InputError:
    return InputError(f"{source}: no row is tagged yet. Tag some first. About ten rows are enough to start.")


def from_columns(table: CellTable, columns: list[Column], options: ReaderOptions, trained: Trained) -> Labels:
    empty_labels = options.empty_labels
    meanings = Meanings(options.label_values)
    crosses_for_no = trained.layout["crosses_for_no"] if trained.layout else []
    words = {
        column: {key(cell) for cell in set(column.cells) - BLANKS if meanings.said(cell) is None}
        for column in columns
        if not column.is_typed
    }
    crosses_for_no = sorted({*crosses_for_no, *_crosses_for_no(table, words, meanings)})
    values = np.column_stack([_values(column, meanings, crosses_for_no) for column in columns])
    said_unknown = values == SAID_UNKNOWN
    values[said_unknown] = np.nan
    _check_binary(table, columns, values, meanings)
    if np.isnan(values).all() and not (trained.names or options.corrections):
        raise nothing_tagged(table.source)
    has_negatives = (values <= 0).any()
    # Where only the labels that apply are ticked, an empty cell is how the sheet says no.
    unticked = np.zeros(values.shape, bool)
    for index, column in enumerate(columns):
        if column in words and not column.levels:
            only_ticks = words[column] and words[column] <= MARK_KINDS.keys() and not (values[:, index] == 0).any()
            if only_ticks or not has_negatives:
                unticked[:, index] = [cell in BLANKS for cell in column.cells]
    unticked &= np.isnan(values) & ~said_unknown
    missing = np.isnan(values) & ~unticked & ~said_unknown
    tagged = np.ones(len(table), bool)
    Y = np.where(said_unknown, UNKNOWN, values == 1).astype(np.int8)
    if empty_labels == "unknown":
        if not has_negatives and not trained.names and np.isnan(values).any():
            raise only_ticks_error(table.source)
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


def only_ticks_error(source: str) -> InputError:
    return InputError(
        f"{source} marks only the labels that apply, so with empty cells unknown it has no example of "
        "a no. Write 0 where a label does not apply, or set `empty_labels` to 'absent' or 'untagged'."
    )


def looks_like_labels(column: Column, meanings: Meanings) -> bool:
    values = _values(column, meanings)
    known = values[~np.isnan(values)]
    return bool(len(known)) and bool(np.isin(known, (-1, 0, 1, SAID_UNKNOWN)).all())


def are_shares(cells: set[str]) -> bool:
    """Whether the cells are numbers from 0 to 1, and not only those two."""
    readings = [number(cell) for cell in cells if key(cell) not in MISSING]
    values = [reading.value if reading else math.inf for reading in readings]
    return all(0 <= value <= 1 for value in values) and any(0 < value < 1 for value in values)


def are_answers(rows: Sequence[Sequence[str]]) -> bool:
    """Whether rows of cells answer a question for each column, out of a few answers, rather than name tags."""
    filled = [cells for row in rows if (cells := [key(cell) for cell in row if key(cell) not in MISSING])]
    words = {word for cells in filled for word in cells}
    if any(re.search(r"[;|\[{]", word) for word in words):
        return False
    repeating = sum(len(set(cells)) < len(cells) for cells in filled)
    if len(words) == 1:
        return sum(any(map(key, column)) for column in zip(*rows, strict=True)) > 1
    if len(words) == 2:
        return repeating > 0 or all(len(cells) > 1 for cells in filled)
    agreed = [cells[0] for cells in filled if len(cells) > 1 and len(set(cells)) == 1]
    if len(set(agreed)) > 2 and len(agreed) > len(filled) / 2:  # annotators, with a column each
        return False
    return len(words) <= (_MOST_GRADES if all(map(number, words)) else _MOST_WORDS) and repeating > len(filled) / 2


def _crosses_for_no(table: CellTable, words: dict[Column, set[str]], meanings: Meanings) -> set[str]:
    """The crosses that share a column with ticks, or a sheet that has ticks and no other way to say no."""
    found: set[str] = set()
    says_no = {c: any(cell in BLANKS or meanings.of(cell) <= 0 for cell in set(c.cells)) for c in words}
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
                "could mean yes. Say in `label_values` which means yes and which no, as in x=no."
            )
        if ticks or only_ticks_and_crosses:
            found |= crosses
    if found:
        notice(
            f"{table.source}: {listed(sorted(found))} was read as no, since the labels also hold ticks. "
            "If that is wrong, say what it means in `label_values`."
        )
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


def _values(column: Column, meanings: Meanings, crosses_for_no: Sequence[str] = ()) -> np.ndarray:
    if column.is_typed and not meanings:
        return np.nan_to_num(column.dense().astype(np.float64), nan=np.nan, posinf=np.inf, neginf=np.inf)
    cells = column.text()
    found = {cell: meanings.of(cell) for cell in set(cells)}
    for cell in found:
        if meanings.said(cell) is None and key(cell) in crosses_for_no:
            found[cell] = 0.0
        elif meanings.said(cell) is None and found[cell] == SAID_UNKNOWN:  # a cell that reads -inf
            found[cell] = math.inf
    return np.array([found[cell] for cell in cells])


def _check_binary(table: CellTable, columns: list[Column], values: np.ndarray, meanings: Meanings) -> None:
    wrong = ~(np.isin(values, (-1, 0, 1)) | np.isnan(values))
    if wrong.any():
        row, index = np.argwhere(wrong)[0]
        odd = [column for column, cells in zip(columns, wrong.T, strict=True) if cells.any()]
        names = [column.name for column in columns if column in odd or len(column.levels or []) > 2]
        raise InputError(
            f"{table.places[row]}: {shown(columns[index].text()[row])} in {columns[index].name!r} is not a "
            "yes or no. Labels must be binary (0/1, -1/+1, yes/no, true/false or x), and these are not: "
            f"{listed(names)}. {_way_to_binary(odd, meanings)}"
        )
    if (values == -1).any() and (values == 0).any():
        row, index = np.argwhere(values == -1)[0]
        raise InputError(
            f"{table.places[row]}: the label {columns[index].name!r} is -1, while others are 0, so one of "
            "the two may mean unknown. Say what it means in `label_values`, such as -1=unknown, -1=no or 0=unknown."
        )


def _way_to_binary(columns: list[Column], meanings: Meanings) -> str:
    rows = list(zip(*(column.text() for column in columns), strict=True))
    cells = {cell for row in rows for cell in row}
    odd = sorted(cell for cell in cells if meanings.said(cell) is None and abs(label_value(cell)) not in (0, 1))
    odd = [cell for cell in odd if key(cell) not in MISSING]
    if are_shares(cells):
        shares = {cell: reading.value for cell in odd if (reading := number(cell))}
        rounded = ",".join(f"{cell}={'yes' if share >= 0.5 else 'no'}" for cell, share in shares.items())
        other_way = f", or say what each means in `label_values`, as in {rounded}" if len(odd) <= _MOST_GRADES else ""
        return f"They hold shares or probabilities. Round them to 0 and 1{other_way}."
    # On a scale, 1 is no more a yes than the other grades are.
    asked = sorted(cell for cell in cells if number(cell)) if all(map(number, odd)) else odd
    by_values = f"say in `label_values` which of {listed(asked, 11)} mean yes, no or unknown, as in {asked[-1]}=yes"
    if are_answers(rows) or len(odd) < len(cells - BLANKS) <= _MOST_WORDS:
        return f"Correct the cells, or {by_values}."
    if len(odd) <= _MOST_WORDS:
        return f"If the cells are answers, {by_values}. If they name each row's labels, use `tags`."
    return "Check `labels`, or use `tags` for a column that names each row's labels."
