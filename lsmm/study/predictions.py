"""Each test row's scores and decisions, as Parquet. docs/studies.md describes the layout."""

from collections.abc import Collection, Iterable, Iterator
from itertools import groupby
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
from numpy.typing import NDArray

from lsmm._support.arrays import Indices, Labels, Matrix
from lsmm._support.files import PathLike, atomic_path
from lsmm.errors import InputError

LAYOUT_VERSION = 1
_VERSION_KEY = b"lsmm_predictions"
_SCORES_PER_BLOCK = 1 << 20
_SCHEMA = pa.schema(
    {
        "dataset": pa.string(),
        "method": pa.string(),
        "fold": pa.int32(),
        "row": pa.int32(),
        "labels": pa.list_(pa.int32()),
        "truth": pa.list_(pa.bool_()),
        "scores": pa.list_(pa.float64()),
        "decisions": pa.list_(pa.bool_()),
    },
    metadata={_VERSION_KEY: str(LAYOUT_VERSION)},
)


class Predicted(NamedTuple):
    """One method on one fold. The last three are `rows` x `labels`, and `truth` is NaN where it is unknown."""

    dataset: str
    method: str
    fold: int
    rows: Indices
    labels: Indices
    truth: Labels
    scores: Matrix
    decisions: Labels


def _lists(matrix: NDArray[np.generic], kind: type[np.generic], nulls: NDArray[np.bool_] | None = None) -> pa.ListArray:
    offsets = np.arange(len(matrix) + 1, dtype=np.int32) * matrix.shape[1]
    return pa.ListArray.from_arrays(offsets, pa.array(matrix.astype(kind).ravel(), mask=nulls))


def _block(fold: Predicted, part: slice) -> pa.Table:
    rows = fold.rows[part]
    columns = {
        "dataset": pa.repeat(fold.dataset, len(rows)),
        "method": pa.repeat(fold.method, len(rows)),
        "fold": np.full(len(rows), fold.fold, np.int32),
        "row": rows.astype(np.int32),
        "labels": _lists(np.tile(fold.labels, (len(rows), 1)), np.int32),
        "truth": _lists(fold.truth[part], np.bool_, nulls=np.isnan(fold.truth[part]).ravel()),
        "scores": _lists(fold.scores[part], np.float64),
        "decisions": _lists(fold.decisions[part], np.bool_),
    }
    return pa.table(columns, schema=_SCHEMA)


def write_predictions(path: PathLike, folds: Iterable[Predicted]) -> None:
    """One fold is held at a time. Each block becomes a row group, and lies within one fold of one method."""
    with atomic_path(path) as scratch, pq.ParquetWriter(scratch, _SCHEMA, compression="zstd") as writer:
        for fold in folds:
            step = max(_SCORES_PER_BLOCK // len(fold.labels), 1)
            for start in range(0, len(fold.rows), step):
                writer.write_table(_block(fold, slice(start, start + step)), row_group_size=step)


def _open(path: PathLike) -> pq.ParquetFile:
    try:
        file = pq.ParquetFile(path)
        version = int(file.schema_arrow.metadata[_VERSION_KEY])
    except (OSError, ValueError, KeyError, TypeError):
        raise InputError(f"{path} does not hold a study's predictions. Restore it, or run that study again.") from None
    if version > LAYOUT_VERSION:
        raise InputError(f"{path} has layout {version}, and this lsmm reads up to {LAYOUT_VERSION}. Upgrade.")
    return file


def _matrix(table: pa.Table, column: str, kind: pa.DataType) -> NDArray[Any]:
    """Of floats, with NaN, if there are nulls."""
    values = table[column].combine_chunks().flatten().cast(kind)
    return values.to_numpy(zero_copy_only=False, writable=True).reshape(len(table), -1)


def read_predictions(path: PathLike, dataset: str, methods: Collection[str]) -> Iterator[Predicted]:
    """Those methods' folds, one at a time. Of the other blocks only the names are read."""
    with _open(path) as file:

        def owner(block: int) -> tuple[str, str, int]:
            names = file.read_row_group(block, ["dataset", "method", "fold"], use_threads=False)
            return names[0][0].as_py(), names[1][0].as_py(), names[2][0].as_py()

        for (its_dataset, method, fold), blocks in groupby(range(file.num_row_groups), owner):
            if its_dataset == dataset and method in methods:
                table = file.read_row_groups(list(blocks), use_threads=False)
                yield Predicted(
                    dataset,
                    method,
                    fold,
                    rows=table["row"].to_numpy(),
                    labels=table["labels"][0].values.to_numpy(),
                    truth=_matrix(table, "truth", pa.int8()),
                    scores=_matrix(table, "scores", pa.float64()),
                    decisions=_matrix(table, "decisions", pa.int8()),
                )
