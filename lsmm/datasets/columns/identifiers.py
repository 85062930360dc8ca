"""One identifier is one row: choosing its column, and merging the lines that share it."""

from dataclasses import replace

import numpy as np

from lsmm.datasets.columns.kinds import has_id_name
from lsmm.datasets.columns.labels import UNKNOWN, Labels
from lsmm.datasets.dataset import Dataset
from lsmm.datasets.layout import feature_count
from lsmm.datasets.messages import counted, notice, shown
from lsmm.datasets.table import CellTable, Column
from lsmm.errors import InputError


def choose_id(candidates: list[Column]) -> Column | None:
    """The column that best tells rows apart: complete and without repeats, then named like an identifier."""
    candidates = [column for column in candidates if len(set(column.text())) > 1 or len(column.text()) == 1]
    ranked = [(len(set(column.text()) - {""}) == len(column.text()), has_id_name(column)) for column in candidates]
    return candidates[ranked.index(max(ranked))] if any(map(any, ranked)) else None


def first_lines(ids: list[str]) -> np.ndarray:
    """For each line, the first that has its identifier. An empty one joins no lines."""
    first: dict[str, int] = {}
    return np.array([first.setdefault(name, line) if name else line for line, name in enumerate(ids)], np.int64)


def _later(firsts: np.ndarray) -> list[int]:
    return np.flatnonzero(firsts != np.arange(len(firsts))).tolist()


def united(Y: np.ndarray, firsts: np.ndarray) -> np.ndarray:
    """For each line, the labels of all the lines that share its first."""
    if not (later := _later(firsts)):
        return Y
    Y = Y.copy()
    np.maximum.at(Y, firsts[later], Y[later])
    return Y[firsts]


def labelled(table: CellTable, data: Dataset, labels: Labels, merges: bool) -> Dataset:
    """The tagged rows with their labels. With `merges`, lines that share an identifier become one row."""
    if not labels.tagged.any():
        raise InputError(
            f"{table.source}: no row is fully tagged yet. About ten rows are enough to start. If an empty cell means "
            "no or not known, set `empty_labels` to 'absent' or 'unknown'."
        )
    if not labels.tagged.all():
        notice(f"{table.source} had {counted((~labels.tagged).sum(), 'row')} left out as not yet tagged.")
    Y, kept = labels.Y, labels.tagged
    if merges and data.ids is not None:
        if problem := clash(table, data, labels):
            raise InputError(problem)
        firsts = first_lines(np.where(kept, data.ids, "").tolist())
        if later := len(_later(firsts)):
            notice(f"{table.source} had {counted(later, 'line')} merged into an earlier one of that {data.id_name!r}.")
            report_other_tags(table.source, Y, firsts)
            Y = united(Y, firsts)
            kept = kept & (firsts == np.arange(len(data)))
    Y = np.where(Y == UNKNOWN, np.nan, Y) if (Y == UNKNOWN).any() else Y
    data = replace(data, Y=Y, label_names=labels.names, label_descriptions=labels.descriptions)
    return data if kept.all() else data.take(kept)


def report_other_tags(source: str, Y: np.ndarray, firsts: np.ndarray) -> None:
    """A line for each tag, and a line for each annotator, look alike."""
    later = _later(firsts)
    differs = ((Y[later] == 1) != (Y[firsts[later]] == 1)).any(axis=1)
    if count := len(np.unique(firsts[later][differs])):
        notice(
            f"{source} has {counted(count, 'row')} whose merged lines had other tags, and every such tag counts. "
            "If the lines are those of annotators who disagreed, settle each row on one line."
        )


def clash(table: CellTable, data: Dataset, labels: Labels) -> str | None:
    """The refusal of the first two tagged lines that share an identifier and cannot be one row."""
    ids = [] if data.ids is None else np.where(labels.tagged, data.ids, "").tolist()
    firsts = first_lines(ids)
    for line in _later(firsts):
        first = firsts[line]
        if table.files[line] != table.files[first]:
            problem = (
                "which is in another file. Give each row an identifier of its own or, if the later tags should replace "
                "the earlier, name their file in `corrections`"
            )
        elif name := _differing_column(data, line, first):
            problem = (
                f"but another {name!r}. Give each row an identifier of its own, and name a column that only ties rows "
                f"together in `group`. If the lines are one row, make them agree or name {name!r} in `ignore`"
            )
        elif name := _contradicted_label(labels, line, first):
            problem = f"but the opposite answer for {name!r}. Keep one of the two"
        else:
            continue
        places = table.places[line], table.places[first]
        return f"{places[0]} has the same {data.id_name!r} as {places[1]}, {shown(ids[line])}, {problem}."
    return None


def row_content(data: Dataset, row: int) -> bytes:
    if isinstance(data.X, np.ndarray):
        return (data.X[row] + 0.0).tobytes()  # adding 0.0 turns -0.0 into 0.0
    stored = slice(data.X.indptr[row], data.X.indptr[row + 1])
    return data.X.indices[stored].tobytes() + data.X.data[stored].tobytes()


def _differing_column(data: Dataset, one: int, other: int) -> str | None:
    if row_content(data, one) == row_content(data, other):
        return "group" if data.groups is not None and data.groups[one] != data.groups[other] else None
    a, b = data.X[[one, other]] if isinstance(data.X, np.ndarray) else data.X[[one, other]].toarray()
    feature = np.argmax((a != b) & ~(np.isnan(a) & np.isnan(b)))
    columns = data.layout["columns"]
    return columns[np.searchsorted(np.cumsum(list(map(feature_count, columns))), feature, side="right")]["name"]


def _contradicted_label(labels: Labels, one: int, other: int) -> str | None:
    """Tags only say what applies, but a column for each label also says what does not."""
    opposite = np.flatnonzero(labels.Y[one] + labels.Y[other] == 1)
    return labels.names[opposite[0]] if labels.numbers is None and len(opposite) else None


def refuse_contradictions(lines: CellTable, labels: Labels, firsts: np.ndarray, ids: list[str], what: str) -> None:
    for line in _later(firsts):
        if name := _contradicted_label(labels, line, firsts[line]):
            raise InputError(
                f"{lines.places[line]} has the same {what} as {lines.places[firsts[line]]}, {shown(ids[line])}, "
                f"but the opposite answer for {name!r}. Keep one of the two."
            )
