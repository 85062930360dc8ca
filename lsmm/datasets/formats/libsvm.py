"""Multi-label LIBSVM: `0,3 1:0.5 7:2`, with or without a first line of rows, features and labels."""

import re
from pathlib import Path
from typing import NamedTuple

import numpy as np
from scipy import sparse

from lsmm.datasets.messages import notice, shown
from lsmm.datasets.options import Limits
from lsmm.datasets.table import CellTable, Column, Request, matrix_column, matrix_columns
from lsmm.errors import InputError, TooLargeError

MOST_UNUSED_LABELS = 20_000
_LABEL = r"\+?\d{1,18}(?:\.0*)?"
_ROW = re.compile(rf"\s*({_LABEL}(?:\s*,\s*{_LABEL})*,?(?![\d:.]))?(?:\s*qid:\S+)?(.*)")


class _Header(NamedTuple):
    rows: int
    features: int
    labels: int


def read_libsvm(path: Path, text: str, request: Request) -> CellTable:
    """Columns are named by their numbers as written (x7, label3), so files agree whatever they count from."""
    limits = request.options.limits
    lines, header = _data_lines(path, text)
    if header:
        limits.check(f"{path}, by its first line,", columns=max(header.features, header.labels))
    places = [f"{path}, line {number}" for number, _ in lines]
    rows = [_row(line, place) for (_, line), place in zip(lines, places, strict=True)]
    if spaces := [place for (_, line), place in zip(lines, places, strict=True) if line.isspace() and not header]:
        notice(f"{spaces[0]} holds only spaces, and was read as a row without features or labels.")
    indices = np.array([index for _, features in rows for index in features], dtype=np.int64)
    values = np.array([value for _, features in rows for value in features.values()], dtype=np.float64)
    limits.check(f"{path}, by its highest feature number,", columns=int(indices.max(initial=0)))
    if header:
        numbers = _declared_range(path, indices, header.features, "feature")
    else:
        numbers = range(0 if (indices == 0).any() else 1, indices.max(initial=0) + 1)
    starts = np.cumsum([0, *(len(features) for _, features in rows)])
    X = sparse.csr_matrix((values, indices - numbers.start, starts), shape=(len(rows), len(numbers)))
    table = CellTable(str(path), [matrix_column(X, numbers.start)], places, positional="libsvm")
    if request.with_labels:
        label_columns = _label_columns(path, [labels for labels, _ in rows], header, limits)
        table.columns += label_columns
        table.declared_labels = [column.name for column in label_columns]
    return table


def _label_columns(path: Path, rows: list[list[int]], header: _Header | None, limits: Limits) -> list[Column]:
    used = np.array([label for row in rows for label in row], dtype=np.int64)
    labels = _declared_range(path, used, header.labels, "label") if header else np.unique(used).tolist()
    limits.check_dense(path, len(rows), len(labels))
    if len(labels) > len(used) + MOST_UNUSED_LABELS:
        raise TooLargeError(f"{path}: the first line promises {len(labels)} labels, but few occur. Remove it.")
    Y = np.zeros((len(rows), len(labels)), dtype=np.int8)
    row_of_each = np.repeat(np.arange(len(rows)), [len(row) for row in rows])
    Y[row_of_each, np.searchsorted(labels, used)] = 1
    return matrix_columns(Y, [f"label{label}" for label in labels])


def _data_lines(path: Path, text: str) -> tuple[list[tuple[int, str]], _Header | None]:
    """A line of spaces is a row with no labels and no features. An empty line is, if the header counts it."""
    numbered = enumerate(text.removesuffix("\n").split("\n"), 1)
    lines = [(number, line.partition("#")[0]) for number, line in numbered if not line.lstrip().startswith("#")]
    written = [(number, line) for number, line in lines if line]
    if not written or not re.fullmatch(r"\s*\d{1,18}\s+\d{1,18}\s+\d{1,18}\s*", written[0][1]):
        return written, None
    header = _Header(*map(int, written[0][1].split()))
    below = lines[lines.index(written[0]) + 1 :]
    filled = [(number, line) for number, line in below if line.strip()]
    for rows in written[1:], filled, below[: header.rows]:
        if len(rows) == header.rows and set(filled) <= set(rows):
            return rows, header
    raise InputError(
        f"{path}: the first line promises {header.rows} rows, but there are {len(written) - 1}. "
        "Correct it, or copy the file again."
    )


def _row(line: str, place: str) -> tuple[list[int], dict[int, float]]:
    labels, rest = _ROW.fullmatch(line).groups()  # type: ignore[union-attr]
    features = {}
    for pair in rest.split():
        index, _, value = pair.partition(":")
        try:
            if not index.isdecimal() or len(index) > 18 or int(index) in features:
                raise ValueError
            features[int(index)] = float(value)
        except ValueError:
            raise InputError(
                f"{place}: {shown(pair)} is not understood. A row is label numbers from 0 up, joined by "
                "commas, and then index:value pairs with each index once, as in '0,3 1:0.5 7:2'."
            ) from None
    return [int(label) for label in re.findall(r"(?<![.\d])\d+", labels or "")], features


def _declared_range(path: Path, used: np.ndarray, count: int, noun: str) -> range:
    first = int(count > 0 and used.max(initial=0) == count)
    if len(used) and (used.min() < first or used.max() >= first + count):
        raise InputError(
            f"{path}: the first line promises {count} {noun}s, but their numbers run from {used.min()} to "
            f"{used.max()}. Correct it."
        )
    return range(first, first + count)
