"""Parquet files."""

import json
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from lsmm.datasets.formats.sources import parsing, tidy
from lsmm.datasets.table import CellTable, Column, matrix_columns


def read_parquet(path: Path, content: bytes) -> CellTable:
    with parsing(path, "a Parquet file"):
        stored = pq.ParquetFile(pa.BufferReader(content)).read(use_threads=False)
        columns = [
            column
            for name, cells in zip(stored.column_names, stored.columns, strict=True)
            for column in _columns(" ".join(tidy(name).split()), cells)
        ]
    for column in columns:
        column.unnamed = column.name.startswith("__index_level_")  # pandas' row index
    return CellTable(str(path), columns, [f"{path}, row {row + 1}" for row in range(stored.num_rows)])


def _columns(name: str, cells: Any) -> list[Column]:
    kind = cells.type
    if pa.types.is_floating(kind) or pa.types.is_boolean(kind) or pa.types.is_decimal(kind):
        return [Column(name, cells.cast(pa.float64()).to_numpy())]
    if pa.types.is_integer(kind) and not cells.null_count:
        return [Column(name, cells.to_numpy())]  # not as floats, which would round long identifiers
    if pa.types.is_timestamp(kind) or pa.types.is_time(kind):
        cells = cells.cast(pa.string())
    values = cells.to_pylist()
    vectors = _vectors(values)
    if vectors is not None:
        return matrix_columns(vectors, [f"{name}_{position + 1}" for position in range(vectors.shape[1])])
    column = Column(name, [_text(value) for value in values])
    if pa.types.is_dictionary(kind):
        column.levels = sorted(set(column.cells) - {""})
    return [column]


def _vectors(values: list[Any]) -> np.ndarray | None:
    """Lists of one length that hold floats (an embedding) or are indicators. Other lists are tags."""
    lists = [value for value in values if value is not None]
    if not lists or not all(isinstance(value, list) and len(value) == len(lists[0]) > 0 for value in lists):
        return None
    items = [item for value in lists for item in value if item is not None]
    indicators = len(lists[0]) > 1 and all(item in (0, 1) for item in items)
    if not indicators and not all(isinstance(item, float) for item in items):
        return None
    return np.array([value or [None] * len(lists[0]) for value in values], dtype=np.float64)


def _text(value: Any) -> str:
    if isinstance(value, list):
        return json.dumps([_text(item) for item in value], ensure_ascii=False)
    if isinstance(value, bytes):
        value = value.decode("utf-8", "backslashreplace")
    return "" if value is None else tidy(str(value)).strip()
