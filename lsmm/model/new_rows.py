"""From whatever a program passes as new rows to a Dataset with a model's features."""

import os
from collections.abc import Iterator, Mapping, Sequence, Sized
from typing import TYPE_CHECKING, Any, TypeAlias

import numpy as np
from scipy import sparse

from lsmm._support.arrays import MatrixLike
from lsmm._support.files import PathLike
from lsmm.datasets.dataset import Dataset
from lsmm.datasets.loading import RowReader
from lsmm.errors import InputError

if TYPE_CHECKING:
    import pandas as pd

NewRows: TypeAlias = "PathLike | pd.DataFrame | Sequence[str] | Sequence[Mapping[str, object]] | Dataset | MatrixLike"


def as_dataset(reader: RowReader, rows: NewRows, keep: Sequence[str] = ()) -> Dataset:
    """`keep` names columns to carry along."""
    names = reader.feature_names
    if isinstance(rows, Iterator):
        rows = list(rows)
    if isinstance(rows, list | tuple) and any(isinstance(row, Mapping) for row in rows):
        import pandas as pd

        for number, row in enumerate(rows, 1):
            if not isinstance(row, Mapping):
                raise InputError(f"Row {number} is a {type(row).__name__} among dicts. Give every row as a dict.")
        rows = pd.DataFrame(list(map(dict, rows)), dtype=object)  # or a gap would make whole numbers floats
    if isinstance(rows, str | os.PathLike) or (keep and hasattr(rows, "columns")):
        return reader.read(rows, keep)
    if keep:
        raise InputError("`keep` names columns, which these rows lack. Pass dicts, a DataFrame or a file.")
    if isinstance(rows, Mapping):
        raise InputError("The rows are a dict. Put one row in a list, or make a DataFrame of columns.")
    if isinstance(rows, Dataset):
        if rows.feature_names == names:
            return rows
    elif hasattr(rows, "columns"):
        return _from_frame(reader, rows)
    else:
        cells: Any = rows if sparse.issparse(rows) else np.asarray(rows, None if hasattr(rows, "dtype") else object)
        if cells.ndim == 2 and cells.shape[1] == len(names):
            return Dataset(cells, np.empty((cells.shape[0], 0)), names, [])
        if cells.ndim == 1 and _are_texts(cells):
            return reader.read_texts(cells.tolist())
    raise InputError(
        f"These rows do not have the model's {len(names)} features (its feature_names). Pass their DataFrame or "
        "the path of their file instead, so that they are read as the training rows were."
    )


def no_rows(reader: RowReader, rows: NewRows, keep: Sequence[str]) -> Dataset | None:
    """An empty data set with the columns that a batch like this would have, if the batch is empty."""
    if isinstance(rows, str | Mapping) or not isinstance(rows, Sized):
        return None
    if rows.shape[0] if hasattr(rows, "shape") else len(rows):
        return None
    columns = list(getattr(rows, "columns", ()))
    kept = [name.strip() for entry in keep for name in ([entry] if entry in columns else entry.split(","))]
    nothing = np.empty(0, object)
    has_ids = reader.layout.get("id") in columns
    names = reader.feature_names
    return Dataset(
        np.empty((0, len(names))),
        np.empty((0, 0)),
        names,
        [],
        ids=nothing if has_ids else None,
        layout=reader.layout,
        kept=dict.fromkeys(kept, nothing),
    )


def _are_texts(cells: np.ndarray) -> bool:
    """Whether the cells are texts, of which a missing one is None or NaN."""
    is_missing = (cell is None or (isinstance(cell, float) and np.isnan(cell)) for cell in cells)
    return any(isinstance(cell, str) for cell in cells) or all(is_missing)


def _from_frame(reader: RowReader, frame: "pd.DataFrame") -> Dataset:
    """The frame's columns are those of the training file, or else the model's features themselves."""
    names = reader.feature_names
    are_columns = names == [column["name"] for column in reader.layout["columns"]]
    if not are_columns and len(names) <= frame.shape[1] and set(names) <= set(frame.select_dtypes(["number", "bool"])):
        return as_dataset(reader, frame[names].to_numpy(np.float64, na_value=np.nan))
    return reader.read(frame)
