"""Columns that give the labels away, or take them back, and so are no features."""

import re
from collections import defaultdict
from collections.abc import Iterable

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
_LABEL_LIKE = re.compile(r"label|tag|topic|class|target")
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
        elif _may_list_labels(column, kind) and _lists_labels(column, yes, no, names):
            copies.add(column)
    repeated = {label for found in equal.values() for label in found.tolist()}
    if len(repeated) == np.count_nonzero(n_yes) > 1 and len(Y) >= 2 * _BEYOND_CHANCE:
        return copies | {column for column, found in equal.items() if len(found)}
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


def _may_list_labels(column: Column, kind: str) -> bool:
    if column.numbers is not None or column.rows is not None:
        return False
    if kind in ("nominal", "text") or _LABEL_LIKE.search(column.name.lower()):
        return True
    return (
        not column.is_typed
        and all(re.fullmatch(r"\d{1,4}(,\d{1,4})*|", cell) for cell in column.cells[:50])
        and "," in "".join(column.cells)
    )


def _lists_labels(column: Column, yes: np.ndarray, no: np.ndarray, names: dict[str, int]) -> bool:
    """Whether the cells name labels that their rows have, or list other words that each stand for one label."""
    cells = column.text()
    split = {cell: set(pieces(cell)) for cell in set(cells)}
    for found in split.values():
        for piece in [piece for piece in found - names.keys() if all(word in names for word in piece.split())]:
            found.remove(piece)
            found.update(piece.split())
    rows_of = defaultdict(list)
    for row in np.flatnonzero((yes | no).any(axis=1)).tolist():
        for piece in split[cells[row]]:
            rows_of[piece].append(row)
    named = [(rows, names[piece]) for piece, rows in rows_of.items() if piece in names and not piece.isdecimal()]
    hits, misses = (sum(int(answers[rows, label].sum()) for rows, label in named) for answers in (yes, no))
    if hits >= max(3, 9 * misses) and (2 * hits >= sum(map(len, rows_of.values())) or hits >= _NEARLY_ALL * yes.sum()):
        return True
    # One word to a row may be an honest category that happens to settle the label.
    is_list = _LABEL_LIKE.search(column.name.lower()) or any(len(found) > 1 for found in split.values())
    if not is_list or not 1 < len(rows_of) <= 2 * yes.shape[1] or len(yes) < 2 * _BEYOND_CHANCE:
        return False
    rows_of_labels = {tuple(np.flatnonzero(label)) for label in yes.T}
    return all(tuple(rows) in rows_of_labels for rows in rows_of.values())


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
