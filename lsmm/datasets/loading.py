"""The way in for every data file. A format's libraries load only when such a file is read."""

import os
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from lsmm._support.files import PathLike
from lsmm.datasets.cells import name_key
from lsmm.datasets.columns.new_rows import new_rows
from lsmm.datasets.columns.training_rows import training_set
from lsmm.datasets.dataset import LAYOUT_VERSION, Dataset
from lsmm.datasets.formats.sources import binary_format, decode, read_bytes, text_format
from lsmm.datasets.options import ReaderOptions
from lsmm.datasets.table import CellTable, stack
from lsmm.errors import InputError

Columns = str | Sequence[str] | None


def load_dataset(
    path: PathLike | Sequence[PathLike],
    *,
    labels: Columns | int = None,
    tags: str | None = None,
    text: Columns = None,
    id: str | None = None,
    group: str | None = None,
    ignore: Columns = None,
    numeric: Columns = None,
    nominal: Columns = None,
    sheet: str | int | None = None,
    empty_labels: str | None = None,
    tag_separator: str | None = None,
    decimal: str | None = None,
    encoding: str | None = None,
    header_row: int | None = None,
) -> Dataset:
    """Read a multi-label data set from CSV, TSV, Excel, Parquet, ARFF, MAT, NPZ or LIBSVM, gzipped or not.

    Nothing is estimated from the rows, so they can be split without a leak: in `X`, a text column is its
    word counts and a missing value is NaN. Each guess is reported as a `DataWarning`, and a file that
    leaves real doubt raises `InputError`.

    Parameters
    ----------
    path : a file, or a list of files whose rows are stacked
    labels : the label columns, as names, a prefix ("tag_*") or a count (3: the first three, -3: the last)
    tags : instead of `labels`, the one column that lists each row's labels, as in "news;sport"
    text, numeric, nominal, ignore : columns of free text, of numbers, of categories, and to leave out
    id, group : the column that identifies a row, and one whose equal values belong in one fold
    sheet : the Excel sheet, by name or by number from 1
    empty_labels : what an empty tag or label cell means: "absent", or "untagged" to leave the row out
    tag_separator, decimal, encoding, header_row : settle what a file leaves in doubt
    """
    options = ReaderOptions.checked(
        labels=labels,
        tags=tags,
        text=text,
        id=id,
        group=group,
        ignore=ignore,
        numeric=numeric,
        nominal=nominal,
        sheet=sheet,
        empty_labels=empty_labels,
        tag_separator=tag_separator,
        decimal=decimal,
        encoding=encoding,
        header_row=header_row,
    )
    table = _read_all(path, options, options.column_names(), with_labels=True)
    return training_set(table, replace(options, labels=[]) if table.labels_settled else options)


def load_new_rows(
    path: PathLike | Sequence[PathLike],
    layout: dict[str, Any],
    *,
    id: str | None = None,
    sheet: str | int | None = None,
    decimal: str | None = None,
    encoding: str | None = None,
    header_row: int | None = None,
) -> Dataset:
    """Read rows to predict. `layout` is the training set's; labels are not read, so `Y` has no columns."""
    if layout.get("version") != LAYOUT_VERSION:
        raise InputError(f"The model's column layout has version {layout.get('version')}. Upgrade lsmm.")
    options = ReaderOptions.checked(id=id, sheet=sheet, decimal=decimal, encoding=encoding, header_row=header_row)
    names = [entry["name"] for entry in layout["columns"]] + options.column_names()
    return new_rows(_read_all(path, options, names, with_labels=False), layout, options)


def _read_all(paths: Any, options: ReaderOptions, names: list[str], with_labels: bool) -> CellTable:
    files = list(paths) if isinstance(paths, list | tuple | Iterator) else [paths]
    if not files or not all(isinstance(file, str | os.PathLike) for file in files):
        raise InputError(f"Give the path of a data file, or a list of paths, not this {type(paths).__name__}.")
    tables = [_read(Path(file).expanduser(), options, set(map(name_key, names)), with_labels) for file in files]
    for table in tables:
        if not len(table):
            raise InputError(f"{table.source} has no rows of data.")
    return stack(tables)


def _read(path: Path, options: ReaderOptions, wanted: set[str], with_labels: bool) -> CellTable:
    content = read_bytes(path)
    form = binary_format(path, content)
    if form == "excel":
        from lsmm.datasets.formats.excel import read_excel

        return read_excel(path, content, wanted, options.sheet, options.header_row)
    if form == "parquet":
        from lsmm.datasets.formats.parquet import read_parquet

        return read_parquet(path, content)
    if form:
        from lsmm.datasets.formats.matrices import mat_variables, npz_variables, read_matrices

        variables = (mat_variables if form == "mat" else npz_variables)(path, content)
        return read_matrices(path, variables, options.labels, with_labels)
    text = decode(path, content, options.encoding)
    form = text_format(path, text)
    if form == "arff":
        from lsmm.datasets.formats.arff import read_arff

        return read_arff(path, text, with_labels)
    if form == "libsvm":
        from lsmm.datasets.formats.libsvm import read_libsvm

        return read_libsvm(path, text, with_labels)
    from lsmm.datasets.formats.delimited import read_delimited

    return read_delimited(str(path), text, wanted, options.header_row)
