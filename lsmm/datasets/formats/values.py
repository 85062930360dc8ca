"""Columns from values that have types, such as a DataFrame's. Vectors and objects become a column for each part."""

import json
import re
from collections.abc import Sequence
from dataclasses import replace
from decimal import Decimal
from numbers import Real
from typing import TYPE_CHECKING

import numpy as np

from lsmm.datasets.cells import MISSING_ANYWHERE, Exact, key, name_key, number, single_spaced, tidy, without_surrogates
from lsmm.datasets.formats.headers import COMPARED_ROWS, plain_headers
from lsmm.datasets.formats.rows import Row
from lsmm.datasets.messages import counted, listed, notice
from lsmm.datasets.structures import parse
from lsmm.datasets.table import CellTable, Column, Request, matrix_columns
from lsmm.errors import InputError

if TYPE_CHECKING:
    import pandas as pd

MOST_FIELDS = 1000  # objects with more are not records, but maps
_LISTS = list | tuple | set | frozenset | np.ndarray


def read_frame(frame: "pd.DataFrame", request: Request) -> CellTable:
    import pandas as pd

    source = "The DataFrame"
    request.refuse_skipping("a DataFrame")
    request.options.limits.check_dense(source, *frame.shape)
    if request.with_labels and not request.options.keep_rows:
        _refuse_further_headers(source, frame, request)
    columns = []
    for name, cells in frame.items():
        if isinstance(cells.dtype, np.dtype) and cells.dtype.kind in "fiu":
            columns.append(Column(plain_name(name), cells.to_numpy(copy=True)))
        elif cells.dtype == "Float32":
            columns.append(Column(plain_name(name), cells.to_numpy(np.float32, na_value=np.nan)))
        else:
            values = [None if gap else value for value, gap in zip(cells.tolist(), cells.isna(), strict=True)]
            are_categories = isinstance(cells.dtype, pd.CategoricalDtype)
            columns += columns_of(source, plain_name(name), values, request, are_categories)
    for level, name in enumerate(frame.index.names):
        if name is not None and name not in frame.columns:
            cells = list(map(_text, frame.index.get_level_values(level)))
            columns.append(Column(plain_name(name), cells, known_kind="identifier"))
    return CellTable(source, columns, [f"{source}, row {row + 1}" for row in range(len(frame))])


def _refuse_further_headers(source: str, frame: "pd.DataFrame", request: Request) -> None:
    """pandas reads them as rows. Leaving them out here would shift the rows against the caller's own arrays."""
    worded = frame.head(COMPARED_ROWS).select_dtypes(exclude="number")
    if worded.shape[1] < 2 or 2 * worded.shape[1] < frame.shape[1]:  # a header row turns numbers into text
        return
    cells = worded.astype(object).where(worded.notna(), None).to_numpy().tolist()
    rows = [Row(line, list(map(_text, row))) for line, row in enumerate(cells, 1)]
    if count := plain_headers(Row(0, list(map(plain_name, worded.columns))), rows, request):
        raise InputError(
            f"{source} seems to start with {counted(count, 'further row')} of its header "
            f"({listed(rows[0].filled, 3)}). If so, give its .iloc[{count}:]. If that is data, set `keep_rows`."
        )


def plain_name(name: object) -> str:
    return single_spaced(_text(str(name)))


def columns_of(
    source: str, name: str, values: Sequence[object], request: Request, are_categories: bool = False
) -> list[Column]:
    """The column of those values, where None is missing, or its parts."""
    if name_key(name) not in request.worded:
        if all(value is None or isinstance(value, bool | float) for value in values):
            return [Column(name, np.array(values, dtype=np.float64))]
        if parts := _parts(source, name, values, request):
            return parts
    if not are_categories:
        return [Column(name, list(map(_text, values)), known_kind=_kind(values))]
    texts = {value: _text(value) for value in set(values)}
    return [Column(name, [texts[value] for value in values], levels=sorted(set(texts.values()) - {""}))]


def unpacked(source: str, column: Column, request: Request) -> list[Column]:
    """A column of text, or its parts if each cell spells a vector or an object."""
    if column.is_typed or column.levels or column.known_kind or name_key(column.name) in request.worded:
        return [column]
    values = []
    for cell in column.cells:
        is_plain = cell.startswith(("'", '"')) or number(cell)  # accountants write -1234 as (1,234)
        values.append(None if is_plain else parse(cell))
        if values[-1] is None and key(cell) not in MISSING_ANYWHERE:
            return [column]
    parts = _parts(source, column.name, values, request)
    if parts and request.wanted.isdisjoint([name_key(column.name), name_key(parts[0].name)]):
        notice(f"{source}: {column.name!r} was read as the columns {listed((part.name for part in parts), 3)}.")
    return parts or [replace(column, known_kind=_kind(values))]


def _parts(source: str, name: str, values: Sequence, request: Request) -> list[Column]:
    known = [value for value in values if value is not None]
    parts = []
    if known and all(isinstance(value, dict) or (isinstance(value, list) and not value) for value in known):
        fields = dict.fromkeys(field for value in known for field in value)
        if len(fields) > MOST_FIELDS:
            return []
        for field in fields:
            cells = [value.get(field) if value else None for value in values]
            parts += columns_of(source, plain_name(f"{name}.{field}"), cells, request)
    elif known and all(isinstance(value, _LISTS) and len(value) == len(known[0]) > 0 for value in known):
        request.options.limits.check_dense(f"{source}, {name!r}", len(values), len(known[0]))
        try:
            matrix = np.array([[None] * len(known[0]) if value is None else value for value in values], np.float64)
        except (TypeError, ValueError, OverflowError):
            return []
        if matrix.ndim == 2:
            parts = matrix_columns(matrix, [f"{name}_{place + 1}" for place in range(matrix.shape[1])])
    return [replace(part, parent=name) for part in parts]


def _kind(values: Sequence[object]) -> str | None:
    """Lists of words may still be text or categories. Other structures are no feature as they stand."""
    items = [item for value in values if isinstance(value, _LISTS) for item in value if item is not None]
    has_words = any(isinstance(item, str) and not re.fullmatch(r"[-+.\deE]+", item) for item in items)
    return "structure" if (items and not has_words) or any(isinstance(value, dict) for value in values) else None


def _text(value: object) -> str:
    if isinstance(value, Exact):
        return value
    if isinstance(value, dict | _LISTS):
        return json.dumps(_nested_text(value), ensure_ascii=False)
    if isinstance(value, Decimal):
        return Exact(f"{value:f}")
    if isinstance(value, Real) and not isinstance(value, bool):
        return Exact.of(float(str(value))) if isinstance(value, float | np.floating) else Exact(value)
    if isinstance(value, bytes):
        value = value.decode(errors="backslashreplace")
    return "" if value is None else tidy(without_surrogates(str(value))).strip()


def _nested_text(value: object) -> object:
    if isinstance(value, dict):
        return {_text(field): _nested_text(item) for field, item in value.items()}
    if isinstance(value, set | frozenset):
        return sorted(map(_text, value))
    if isinstance(value, float | np.floating):
        return str(value) if value == value else None
    return list(map(_nested_text, value)) if isinstance(value, _LISTS) else _text(value)
