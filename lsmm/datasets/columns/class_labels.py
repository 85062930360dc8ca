"""Hugging Face's ClassLabel: numbers that stand for names, with -1 where a row is not labelled."""

import json
from dataclasses import dataclass, replace

import numpy as np

from lsmm.datasets.cells import are_truths
from lsmm.datasets.columns.labels import UNKNOWN, Labels, Meanings, nothing_tagged
from lsmm.datasets.structures import parse
from lsmm.datasets.table import Column

_NO_LABEL = "-1"


@dataclass(frozen=True)
class ClassLabels:
    """Label columns as any other file would have them."""

    columns: list[Column]
    names: list[str] | None  # of the numbered tags, or of a vector's positions
    unlabelled: np.ndarray | None = None  # which rows

    @classmethod
    def of(cls, columns: list[Column], are_tags: bool, meanings: Meanings) -> "ClassLabels":
        if not any(column.class_names for column in columns):
            return cls(columns, None)
        items = [_items(column) for column in columns]
        no_label = {_NO_LABEL} if meanings.said(_NO_LABEL) is None else set()
        rows = ({item for cell in row for item in cell} for row in zip(*items, strict=True))
        unlabelled = np.array([bool(row) and row == no_label for row in rows])
        names = columns[0].class_names
        width = _vector_width(items[0], unlabelled, names) if are_tags and len(columns) == 1 else None
        if not are_tags:
            is_one_vector = len({column.parent for column in columns}) == 1 and columns[0].parent is not None
            names = _of_positions(names, len(columns) if is_one_vector else 0)
            plain = [_answers(column, unlabelled, no_label) for column in columns]
        elif width:
            names = _of_positions(names, width)
            vectors = [[None if item in no_label else item for item in cell] for cell in items[0]]
            plain = [replace(_with_lists(columns[0], vectors, unlabelled), class_names=None)]
        else:
            tags = ([[item for item in cell if item not in no_label] for cell in each] for each in items)
            plain = [_with_lists(column, each, unlabelled) for column, each in zip(columns, tags, strict=True)]
        return cls(plain, names, unlabelled)

    def without_unlabelled(self, source: str, labels: Labels) -> Labels:
        """Such a row is left out, or stays with all its labels unknown if `empty_labels` allows that."""
        if self.unlabelled is None:
            return labels
        if self.unlabelled.all():
            raise nothing_tagged(source)
        Y = np.where(self.unlabelled[:, None], np.int8(UNKNOWN), labels.Y)
        tagged = labels.tagged if labels.empty_labels == "unknown" else labels.tagged & ~self.unlabelled
        return labels._replace(Y=Y, tagged=tagged)


def _items(column: Column) -> list[list[str]]:
    """Each cell's numbers. A column of another type has none, but is not unlabelled either."""
    cells = column.text()
    if not column.class_names:
        return [[""]] * len(cells)
    lists = {cell: parse(cell) for cell in set(cells)}
    found = {cell: [cell] * bool(cell) if each is None else list(map(str, each)) for cell, each in lists.items()}
    return [found[cell] for cell in cells]


def _vector_width(cells: list[list[str]], unlabelled: np.ndarray, names: list[str] | None) -> int | None:
    """The length of the lists if they hold a 0 or 1 for each label. Lists of label numbers would repeat none."""
    lists = [cell for cell, is_unlabelled in zip(cells, unlabelled, strict=True) if cell and not is_unlabelled]
    widths = set(map(len, lists))
    if len(widths) != 1 or not {item for cell in lists for item in cell} <= {"0", "1", _NO_LABEL, ""}:
        return None
    width = widths.pop()
    repeats = any(max(cell.count("0"), cell.count("1")) > 1 for cell in lists)
    return width if width > 1 and (repeats or width == len(names or ())) else None


def _of_positions(names: list[str] | None, width: int) -> list[str] | None:
    """A vector's classes may name its positions, or only its two answers."""
    return names if names and len(names) == width and not are_truths(names) else None


def _answers(column: Column, unlabelled: np.ndarray, no_label: set[str]) -> Column:
    if not column.class_names:
        return column
    cells = ["?" if cell in no_label else cell or "?" for cell in column.text()]
    return replace(column, cells=np.where(unlabelled, "0", cells).tolist())


def _with_lists(column: Column, lists: list[list], unlabelled: np.ndarray) -> Column:
    if not column.class_names:
        return column
    rows = zip(column.text(), lists, unlabelled, strict=True)
    return replace(
        column, cells=["[]" if is_unlabelled else cell and json.dumps(items) for cell, items, is_unlabelled in rows]
    )
