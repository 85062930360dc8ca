"""Parquet files."""

import json
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq

from lsmm.datasets.formats.sources import parsing
from lsmm.datasets.formats.values import columns_of, plain_name
from lsmm.datasets.options import Limits
from lsmm.datasets.table import CellTable, Column, Request


def read_parquet(path: Path, content: bytes, request: Request) -> CellTable:
    request.refuse_skipping(str(path))
    columns = []
    with parsing(path, "a Parquet file"):
        stored = _arrow_table(path, content, request.options.limits)
        index = (stored.schema.pandas_metadata or {}).get("index_columns", [])
        features = (
            json.loads((stored.schema.metadata or {}).get(b"huggingface", "{}")).get("info", {}).get("features", {})
        )
        for name, cells in zip(stored.column_names, stored.columns, strict=True):
            for column in _columns(str(path), plain_name(name), cells, request):
                column.unnamed = name.startswith("__index_level_")
                column.class_names = _class_names(features.get(name))
                if name in index and not column.unnamed:
                    column.known_kind = "identifier"
                columns.append(column)
    return CellTable(str(path), columns, [f"{path}, row {row + 1}" for row in range(stored.num_rows)])


def _arrow_table(path: Path, content: bytes, limits: Limits) -> pa.Table:
    file = pq.ParquetFile(pa.BufferReader(content))
    groups = [file.metadata.row_group(number) for number in range(file.num_row_groups)]
    chunks = [group.column(number) for group in groups for number in range(group.num_columns)]
    size, cells = sum(chunk.total_uncompressed_size for chunk in chunks), sum(chunk.num_values for chunk in chunks)
    limits.check(path, size=size, rows=file.metadata.num_rows, columns=file.metadata.num_columns, cells=cells)
    # Each batch would hold all the categories of a column again, so those columns are read at once.
    schema = file.schema_arrow
    coded = [field.name for field in schema if pa.types.is_dictionary(field.type)]
    plain = pa.schema([field for field in schema if field.name not in coded])
    # A value that repeats is stored once, so the true size shows only as the rows are read.
    batches, rows_per_batch, size = [], max(16, 10**8 // max(size, 2000)), 0
    for batch in file.iter_batches(rows_per_batch, columns=plain.names, use_threads=False) if plain else ():
        batches.append(batch)
        size += batch.get_total_buffer_size()
        limits.check(path, size=size)
    parts = pa.Table.from_batches(batches, plain), file.read(coded, use_threads=False)
    columns = [iter(part.columns) for part in parts]
    return pa.Table.from_arrays([next(columns[name in coded]) for name in schema.names], schema=schema)


def _class_names(feature: object) -> list[str] | None:
    """The names that Hugging Face's metadata gives to a column's numbers, or to those in its lists."""
    if isinstance(feature, list) and feature:
        return _class_names(feature[0])
    if not isinstance(feature, dict):
        return None
    is_named = feature.get("_type") == "ClassLabel"
    return list(map(str, feature["names"])) if is_named else _class_names(feature.get("feature"))


def _columns(source: str, name: str, cells: pa.ChunkedArray, request: Request) -> list[Column]:
    kind = cells.type
    if pa.types.is_dictionary(kind):
        values = []
        for chunk in cells.chunks:
            categories = chunk.dictionary.to_pylist()
            values += [None if code is None else categories[code] for code in chunk.indices.to_pylist()]
        return columns_of(source, name, values, request, are_categories=True)
    if pa.types.is_floating(kind):
        return [Column(name, cells.to_numpy())]
    if pa.types.is_boolean(kind):
        return [Column(name, cells.cast(pa.float64()).to_numpy())]
    if pa.types.is_integer(kind) and not cells.null_count:
        return [Column(name, cells.to_numpy())]  # not as floats, which would round long identifiers
    if pa.types.is_timestamp(kind) or pa.types.is_time(kind):
        cells = cells.cast(pa.string())
    values = cells.to_pylist()
    if pa.types.is_map(kind):
        values = [None if pairs is None else dict(pairs) for pairs in values]
    return columns_of(source, name, values, request)
