"""The way in for every data file."""

import os
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, TypeAlias

from lsmm._support.files import PathLike
from lsmm.datasets.cells import name_key
from lsmm.datasets.columns.new_rows import labelled_rows, new_rows
from lsmm.datasets.columns.training_rows import training_set
from lsmm.datasets.dataset import Dataset
from lsmm.datasets.formats.choice import read_file
from lsmm.datasets.formats.values import columns_of, read_frame, unpacked
from lsmm.datasets.layout import Layout, check_layout
from lsmm.datasets.messages import listed
from lsmm.datasets.options import ReaderOptions
from lsmm.datasets.table import CellTable, Request, stack
from lsmm.errors import InputError

if TYPE_CHECKING:
    import pandas as pd

Columns = str | Sequence[str] | None
Source: TypeAlias = "PathLike | pd.DataFrame | Sequence[PathLike | pd.DataFrame]"


def load_dataset(
    path: Source,
    *,
    labels: Columns | int = None,
    tags: Columns = None,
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
    label_names: PathLike | None = None,
    keep_rows: bool = False,
    max_megabytes: int | None = None,
    max_rows: int | None = None,
    max_columns: int | None = None,
    max_cells: int | None = None,
) -> Dataset:
    """Read a multi-label data set from a file or a pandas DataFrame.

    The formats are CSV, TSV, Excel, Parquet, JSON Lines, fastText, ARFF, MAT, NPZ and LIBSVM, compressed or not.
    Each guess is reported as a `DataWarning`, and a file that leaves real doubt raises `InputError`.

    Parameters
    ----------
    path : path, DataFrame, or a list of them
        The rows of several are stacked.
    labels : str, list of str or int
        The label columns, as names, a prefix ("tag_*") or a count (3: the first three, -3: the last).
    tags : str or list of str
        Instead of `labels`, the columns that list each row's labels, as in "news;sport".
    text, numeric, nominal, ignore : str or list of str
        Columns of free text, of numbers, of categories, and to leave out.
    id, group : str
        The column that identifies a row, and one whose equal values belong in one fold.
    sheet : str or int
        The Excel sheet, by name or by number from 1.
    empty_labels : {"absent", "untagged"}
        Whether an empty tag or label cell means no, or that the row is to be left out.
    tag_separator, decimal, encoding : str
        These settle what a file leaves in doubt.
    header_row : int
        The line of the column names, from 1; 0 if there is none.
    label_names : path
        A file that names numbered tags. Its first line names 0.
    keep_rows : bool
        Keep rows that look like totals, footnotes or units.
    max_megabytes, max_rows, max_columns, max_cells : int
        Other limits than 800 MB unpacked, 10 million rows, 2 million columns and 500 million cells.

    Returns
    -------
    Dataset
        Nothing in it is estimated from the rows, so they can be split without a leak: in `X`, a text column
        is its word counts and a missing value is NaN.

    Examples
    --------
    >>> import pandas as pd
    >>> posts = pd.DataFrame({"body": ["late goal", "late rain"], "tags": [["news", "sport"], ["news"]]})
    >>> data = load_dataset(posts, text="body", tags="tags")
    >>> data.feature_names, data.label_names, data.Y.tolist()
    (['body:goal', 'body:late', 'body:rain'], ['news', 'sport'], [[1, 1], [1, 0]])
    """
    options = ReaderOptions.checked({name: value for name, value in locals().items() if name != "path"})
    return training_set(_read_all(path, _request(options, None, with_labels=True)), options)


def load_new_rows(path: Source, layout: Layout, **given: object) -> Dataset:
    """Read rows to predict, with `NEW_ROW_OPTIONS`. `layout` is the training set's. `Y` has no columns."""
    options = ReaderOptions.checked(given)
    return new_rows(_read_all(path, _request(options, layout, with_labels=False)), layout, options)


def load_labelled_rows(path: Source, layout: Layout, known_labels: Sequence[str], **given: object) -> Dataset:
    """Read rows to score, with `LABELLED_ROW_OPTIONS`. The labels are `known_labels`, and then any others."""
    options = ReaderOptions.checked(given)
    return labelled_rows(_read_all(path, _request(options, layout, with_labels=True)), layout, known_labels, options)


def load_texts(texts: Sequence[str], layout: Layout) -> Dataset:
    """A row to predict for each text, where the training set had one text column and no other feature."""
    request = _request(ReaderOptions.checked({}), layout, with_labels=False)
    names = [column["name"] for column in layout["columns"]]
    if not _is_one_text(layout):
        raise InputError(f"The model needs the columns {listed(names)}. Give a DataFrame or a file, not bare texts.")
    if not len(texts):
        raise InputError("There are no texts to predict.")
    places = [f"Text {row + 1}" for row in range(len(texts))]
    table = CellTable("The texts", columns_of("The texts", names[0], list(texts), request), places)
    return new_rows(table, layout, request.options)


def _request(options: ReaderOptions, layout: Layout | None, with_labels: bool) -> Request:
    worded = options.column_names("tags", "text", "nominal", "id", "group")
    others = options.column_names("labels", "numeric", "ignore")
    takes_lines = False
    if layout is not None:
        check_layout(layout)
        from_lines = "positional" in layout and layout["positional"]["format"] == "fasttext"
        takes_lines = _is_one_text(layout) and (from_lines or (options.header_row == 0 and not with_labels))
        for column in layout["columns"]:
            (worded if "values" in column else others).append(column["name"])
        if with_labels and "labels" in layout:
            (worded if layout["labels"]["are_tags"] else others).extend(layout["labels"]["columns"])
    return Request(options, set(map(name_key, worded + others)), set(map(name_key, worded)), with_labels, takes_lines)


def _is_one_text(layout: Layout) -> bool:
    return [column["kind"] for column in layout["columns"]] == ["text"]


def _read_all(paths: Source, request: Request) -> CellTable:
    tables = []
    for source in list(paths) if isinstance(paths, list | tuple | Iterator) else [paths]:
        if isinstance(source, str | os.PathLike):
            table = read_file(Path(source).expanduser(), request)
        elif hasattr(source, "iloc") and hasattr(source, "columns"):
            table = read_frame(source, request)
        else:
            raise InputError(f"Give the path of a data file, or a pandas DataFrame, not this {type(source).__name__}.")
        if not len(table):
            raise InputError(f"{table.source} has no rows of data.")
        columns = [part for column in table.columns for part in unpacked(table.source, column, request)]
        tables.append(replace(table, columns=columns))
    if not tables:
        raise InputError("Give the path of a data file, not an empty list.")
    table = stack(tables)
    cells = sum(column.cells.size if column.is_typed else len(column.cells) for column in table.columns)
    request.options.limits.check(table.source, rows=len(table), columns=len(table.columns), cells=cells)
    return table
