"""Columns that give the labels away, or take them back, and so are no features."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterable

import numpy as np

from lsmm.datasets.cells import MARK_KINDS, bare_names, key, name_key, pieces, truth
from lsmm.datasets.columns.labels import UNKNOWN, Labels, label_value
from lsmm.datasets.messages import listed
from lsmm.datasets.table import CellTable, Column
from lsmm.errors import InputError

# A column that bears a label's name is its copy if they share this much of their rows, as after a few corrections.
_NEARLY_ALL = 0.8
# Any other must be equal to the label, and have so many of both answers that this is no chance.
_BEYOND_CHANCE = 5
_WORDS_PER_LABEL = 4
_FIRST_ROWS = 200
_ACCEPTING = {"accept", "accepted"}
_VERDICTS = {*_ACCEPTING, "reject", "rejected", "ignore", "ignored", "skip", "skipped"}
_ANSWERS = {*_VERDICTS, "-1", "approve", "approved", "denied", "correct", "incorrect", "wrong", "right", "unsure"}
_ANSWERS |= {"relevant", "irrelevant", "not relevant", "positive", "negative", "present", "absent", "keep", "drop"}


def copies_of_labels(table: CellTable, kinds: dict[Column, str], labels: Labels) -> set[Column]:
    """Those of the features that repeat the labels, as yes and no or as tags."""
    Y = np.where(labels.tagged[:, None], labels.Y, UNKNOWN)
    yes, no, names = Y == 1, Y == 0, bare_names(labels.names)
    n_yes, n_no = yes.sum(axis=0), no.sum(axis=0)
    copies: set[Column] = set()
    equal: dict[Column, np.ndarray] = {}
    worded: dict[Column, np.ndarray] = {}
    label_sets = _label_sets(Y) if kinds else np.empty(0, np.int64)
    for column, kind in kinds.items():
        if (rows := _rows_of_yes(column)) is not None:
            named = _named_in(column.name, names)
            near = np.union1d(np.flatnonzero((n_yes <= len(rows)) & (len(rows) <= len(Y) - n_no) & (n_yes > 0)), named)
            hits, misses = (cells[np.ix_(rows, near)].sum(axis=0) for cells in (yes, no))
            equal[column] = near[(hits == n_yes[near]) & (misses == 0) & (hits > 0)]
            is_like = hits >= _NEARLY_ALL * (n_yes[near] + misses)
            is_opposite = (hits == 0) & (misses == n_no[near])
            if ((is_like | is_opposite) & (n_yes[near] > 0) & np.isin(near, named)).any():
                copies.add(column)
        elif column.numbers is None and column.rows is None:
            if _lists_labels(column, kind, yes, no, names) or _numbers_label_sets(column, label_sets):
                copies.add(column)
            elif len(found := _equal_in_other_words(column, yes, no)):
                worded[column] = found
    copies |= {column for column, found in worded.items() if np.isin(found, _named_in(column.name, names)).any()}
    repeated = {label for found in (equal | worded).values() for label in found.tolist()}
    if len(repeated) == np.count_nonzero(n_yes) > 1 and len(Y) >= 2 * _BEYOND_CHANCE:
        return copies | {column for column, found in (equal | worded).items() if len(found)}
    if table.declared_labels or table.positional:  # among thousands of words, one may well go with a label
        return copies - equal.keys()
    is_sure = np.minimum(n_yes, n_no) >= _BEYOND_CHANCE
    return copies | {column for column, found in equal.items() if is_sure[found].any()}


def _rows_of_yes(column: Column) -> np.ndarray | None:
    """None unless the column holds only yes and no."""
    if column.numbers is not None:
        return None
    if column.is_typed:
        is_other = (column.cells != 0) & (np.abs(column.cells) != 1) & (column.cells == column.cells)
        return None if is_other.any() else column.stored_rows[column.cells == 1]
    if len(cells := set(column.cells)) > 10 or any(abs(label_value(cell)) not in (0, 1) for cell in cells if cell):
        return None
    ticks = {cell for cell in cells if MARK_KINDS.get(key(cell)) == "tick"}  # beside which a cross is a no
    yes = ticks or {cell for cell in cells if label_value(cell) == 1}
    return np.flatnonzero([cell in yes for cell in column.cells])


def _named_in(name: str, labels: dict[str, int]) -> np.ndarray:
    words = name_key(re.sub(r"[.:=/()\[\]?]|(?<=[a-z])(?=[A-Z])", " ", name)).split()[-20:]
    spans = (" ".join(words[start:stop]) for stop in range(len(words) + 1) for start in range(stop))
    return np.array([labels[span] for span in spans if span in labels], np.int64)


def _equal_in_other_words(column: Column, yes: np.ndarray, no: np.ndarray) -> np.ndarray:
    """The labels that a column of two values, such as Checked and Unchecked or 1 and 2, is equal to."""
    if len(set(column.cells[:_FIRST_ROWS])) > 2 or len(values := set(cells := column.text())) != 2:
        return np.empty(0, np.int64)
    first = min(values)
    has_first = np.array([cell == first for cell in cells])
    agreeing = [~yes[~rows].any(axis=0) & ~no[rows].any(axis=0) for rows in (has_first, ~has_first)]
    return np.flatnonzero((agreeing[0] | agreeing[1]) & yes.any(axis=0))


def _label_sets(Y: np.ndarray) -> np.ndarray:
    """A number for each row's set of labels, or -1 where some are unknown."""
    numbers: dict[bytes, int] = {}
    found = np.array([numbers.setdefault(row.tobytes(), len(numbers)) for row in np.packbits(Y == 1, axis=1)])
    return np.where((Y == UNKNOWN).any(axis=1), -1, found)


def _numbers_label_sets(column: Column, label_sets: np.ndarray) -> bool:
    """Whether each set of labels has a value of its own, as a class has its number beside its name."""
    known = np.flatnonzero(label_sets >= 0)
    for rows in known[:_FIRST_ROWS], known:  # most columns fail on the first rows
        cells = column.cells[rows].astype(str).tolist() if column.is_typed else [column.cells[row] for row in rows]
        pairs = set(zip(cells, label_sets[rows].tolist(), strict=True))
        if not len(pairs) == len(set(cells)) == len(set(label_sets[rows].tolist())):
            return False
    return len(pairs) > 2 and len(known) - len(pairs) >= 2 * _BEYOND_CHANCE


def _lists_labels(column: Column, kind: str, yes: np.ndarray, no: np.ndarray, names: dict[str, int]) -> bool:
    """Whether the cells name labels that their rows have, or list other words that each stand for one label."""
    if column.is_typed:
        return _is_one_code(column, yes, no, names)
    cells = column.cells
    is_worded = kind in ("nominal", "text")
    if not is_worded and all(re.fullmatch(r"[-+]?\d*\.?\d*", cell) for cell in cells[:_FIRST_ROWS]):
        return _is_one_code(column, yes, no, names)
    known = np.flatnonzero((yes | no).any(axis=1)).tolist()
    if is_worded and _names_labels(_rows_of_words(cells, known, lambda cell: _tags(cell, names)), yes, no, names):
        return True
    for split in pieces, re.compile(r"[^\W_]+").findall:
        if len({word for cell in cells[:_FIRST_ROWS] for word in split(cell)}) <= _WORDS_PER_LABEL * yes.shape[1]:
            rows_of = _rows_of_words(cells, known, split)
            if _stand_for_labels(list(rows_of.values()), yes, no):
                return True
    return False


def _tags(cell: str, names: dict[str, int]) -> set[str]:
    """The cell's pieces, also split at spaces where that gives only labels."""
    found = set(pieces(cell))
    spaced = {piece for piece in found - names.keys() if all(word in names for word in piece.split())}
    return (found - spaced) | {word for piece in spaced for word in piece.split()}


def _rows_of_words(cells: list[str], rows: list[int], split: Callable[[str], Iterable[str]]) -> dict[str, list[int]]:
    words = {cell: set(split(cell)) for cell in set(cells)}
    rows_of = defaultdict(list)
    for row in rows:
        for word in words[cells[row]]:
            rows_of[word].append(row)
    return rows_of


def _names_labels(rows_of: dict[str, list[int]], yes: np.ndarray, no: np.ndarray, names: dict[str, int]) -> bool:
    named = [(rows, names[word]) for word, rows in rows_of.items() if word in names and not word.isdecimal()]
    hits, misses = (sum(int(answers[rows, label].sum()) for rows, label in named) for answers in (yes, no))
    is_most = 2 * hits >= sum(map(len, rows_of.values())) or hits >= _NEARLY_ALL * yes.sum()
    return bool(hits >= max(3, 9 * misses) and is_most)


def _is_one_code(column: Column, yes: np.ndarray, no: np.ndarray, names: dict[str, int]) -> bool:
    """Whether each row has one of its labels' own numbers, as its main code."""
    if not any(map(str.isdecimal, names)) or len(set(column.cells[:_FIRST_ROWS])) > len(names) + 1:
        return False
    codes = [names.get(key(cell), -1) for cell in column.text()]
    rows = np.flatnonzero(np.array(codes) >= 0)
    labels = np.array(codes)[rows]
    hits = yes[rows, labels].sum()
    by_chance = yes.mean(axis=0)[labels].sum()
    is_sure = hits >= 9 * no[rows, labels].sum() and hits - by_chance >= 2 * _BEYOND_CHANCE
    return bool(is_sure and 2 * hits >= yes.any(axis=1).sum())


def _stand_for_labels(rows_of_words: list[list[int]], yes: np.ndarray, no: np.ndarray) -> bool:
    """Whether most of the words have nearly the rows of some label, and some row lists several of those."""
    if len(rows_of_words) > _WORDS_PER_LABEL * yes.shape[1] or len(yes) < 2 * _BEYOND_CHANCE:
        return False
    sizes = yes.sum(axis=0)
    listed_in = defaultdict(set)  # for each row, the labels that its words stand for
    hits = 0
    for rows in (rows for rows in rows_of_words if len(rows) > 2):  # a rare word goes with a rare label by chance
        shared = yes[rows].sum(axis=0)
        overlaps = shared / np.maximum(sizes + no[rows].sum(axis=0), 1)
        # A word of all rows is like a label of most rows, and says nothing of it.
        label = int(overlaps.argmax())
        if overlaps[label] >= _NEARLY_ALL and no[rows, label].sum() <= no[:, label].sum() / 2:
            hits += len(rows)
            for row in rows:
                listed_in[row].add(label)
    # One word to a row may be an honest category that happens to settle the label.
    is_list = any(len(labels) > 1 for labels in listed_in.values())
    return is_list and 3 * hits >= sum(map(len, rows_of_words)) and len(listed_in) >= _BEYOND_CHANCE


def refuse_verdicts(table: CellTable, labels: Labels, kinds: dict[Column, str], unnamed: Iterable[Column]) -> None:
    """Annotation tools write a line for each proposed label, with a column that says whether it was accepted.

    `kinds` has the features. `unnamed` are the columns, features or not, that the user did not name as features.
    """
    one_tag_each = labels.numbers is not None and (labels.Y == 1).sum(axis=1).max() == 1
    texts = [column for column, kind in kinds.items() if kind == "text"]
    suspects = {
        column: _answers(column)
        for column in unnamed
        if column.rows is None and column.numbers is None and (one_tag_each or not column.is_typed)
    }
    others = texts or [column for column in kinds if not suspects.get(column)]
    for column, answers in suspects.items():
        are_verdicts = answers <= _VERDICTS and not answers <= _ACCEPTING
        # Beside a text, the pattern of lines is evidence enough, whatever the column holds.
        may_judge = are_verdicts or (column in kinds and (answers or texts))
        if (are_verdicts and column in kinds) or (may_judge and one_tag_each and _judges_tags(column, others, labels)):
            way_out = "name it in `nominal`" if are_verdicts else "name it in `ignore`, `nominal` or `numeric`"
            raise InputError(
                f"{table.source}: {column.name!r} holds {listed(sorted(set(column.text())), 3)}, and seems to say "
                f"whether each line's labels apply. Keep only the accepted lines or, if it does not, {way_out}."
            )


def _answers(column: Column) -> set[str]:
    """The column's words, if they all could judge a label."""
    if len(set(column.cells[:1000])) > 10:
        return set()
    words = set(map(key, set(column.text()))) - {""}
    return words if all(word in _ANSWERS or truth(word) is not None for word in words) else set()


def _judges_tags(column: Column, features: list[Column], labels: Labels) -> bool:
    """Whether rows come once for each of several tags, with answers that neither the row nor the tag settles."""
    rows = list(zip(*(each.text() for each in features[:20] if each.numbers is None), strict=True))
    if not rows or len(set(rows)) > 0.7 * len(rows):
        return False
    tags, answers = labels.Y.argmax(axis=1).tolist(), column.text()
    with_tags, with_answers = (len(set(zip(rows, each, strict=True))) for each in (tags, answers))
    tags_vary = len(set(zip(tags, answers, strict=True))) > 1.5 * len(set(tags))
    return with_tags >= 0.9 * len(rows) and with_answers > 1.25 * len(set(rows)) and tags_vary
