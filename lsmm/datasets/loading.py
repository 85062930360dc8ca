"""The way in for every data file."""

import os
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, TypeAlias

from lsmm._support.files import Access, PathLike
from lsmm.datasets.cells import name_key
from lsmm.datasets.columns.corrections import Correction
from lsmm.datasets.columns.encoding import text_array
from lsmm.datasets.columns.label_choice import with_all_label_columns
from lsmm.datasets.columns.new_rows import TrainedFeatures, labelled_rows, new_rows
from lsmm.datasets.columns.predictions import TAGS, as_tagged_rows, is_prediction, scores_as_features
from lsmm.datasets.columns.training_rows import training_set
from lsmm.datasets.dataset import Dataset, Reading
from lsmm.datasets.formats.choice import read_file
from lsmm.datasets.formats.values import columns_of, read_frame, unpacked
from lsmm.datasets.layout import Layout
from lsmm.datasets.messages import listed, shown
from lsmm.datasets.options import ReaderOptions, input_files
from lsmm.datasets.table import CellTable, Column, Request, stack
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
    label_file: "PathLike | pd.DataFrame | None" = None,
    corrections: "Source | None" = None,
    text: Columns = None,
    id: str | None = None,
    group: str | None = None,
    time: str | None = None,
    ignore: Columns = None,
    numeric: Columns = None,
    nominal: Columns = None,
    sheet: str | int | None = None,
    empty_labels: str | None = None,
    label_values: Mapping[str, str] | str | None = None,
    tag_separator: str | None = None,
    decimal: str | None = None,
    encoding: str | None = None,
    header_row: int | None = None,
    skip_rows: int | str | Sequence[int] | None = None,
    trust_quotes: bool = False,
    label_names: PathLike | Mapping[str, str] | Mapping[int, str] | Sequence[str] | None = None,
    label_descriptions: PathLike | Mapping[str, str] | Sequence[str] | None = None,
    keep_rows: bool = False,
    max_megabytes: int | None = None,
    max_rows: int | None = None,
    max_columns: int | None = None,
    max_cells: int | None = None,
) -> Dataset:
    """Read a multi-label data set from a file or a pandas DataFrame.

    The formats are CSV, TSV, Excel, Parquet, JSON, JSON Lines, fastText, ARFF, MAT, NPY, NPZ and LIBSVM, compressed
    or not. Each guess is reported as a `DataWarning`, and a file that leaves real doubt raises `InputError`.

    Parameters
    ----------
    path : path, DataFrame, or a list of them
        The rows of several are stacked.
    labels : str, list of str or int
        The label columns, as names, a prefix ("tag_*") or a count (3: the first three, -3: the last).
    tags : str or list of str
        Instead of `labels`, the columns that list each row's labels, as in "news;sport". [] always means none.
    label_file : path or DataFrame
        A table or a rows x labels matrix that holds the labels, for features that are in a file of their own, such as
        an .npy array or a sparse matrix from `scipy.sparse.save_npz`. It is joined by `id` where both files have it,
        and else by position. `labels` and `tags` then name its columns, and `id` and `group` may too.
    corrections : path, DataFrame, or a list of them
        Tables whose tags replace those of the same identifiers, such as a corrected output of `lsmm predict`. The
        later one wins. A new identifier adds a row, if its table has the features.
    text, numeric, nominal, ignore : str or list of str
        Columns of free text, of numbers, of categories, and to leave out.
    id, group : str
        The column that identifies a row, and one whose equal values belong in one fold. Lines of one file that
        share an identifier and features are one row with all their tags. Any other repeat is refused.
    time : str
        A column of dates or numbers that puts the rows in order of time. By default it is the file's column of dates.
    sheet : str or int
        The Excel sheet, by name or by number from 1.
    empty_labels : {"absent", "untagged", "unknown"}
        Whether an empty tag or label cell means no, that the row is to be left out, or that the answer is not known
        (NaN in `Y`, which only AutoLSMM takes). It is needed if over a fifth of the rows are left blank.
    label_values : dict or str
        What label cells mean, out of yes, no and unknown: {"Checked": "yes", "-1": "unknown"} or "Checked=yes".
    tag_separator, decimal, encoding : str
        These settle what a file leaves in doubt.
    header_row : int
        The line of the column names, from 1; 0 if there is none.
    skip_rows : int, str or list of int
        The numbers of lines to leave out, from 1, such as further header rows: 2, [2, 3] or "2-3".
    trust_quotes : bool
        Read a quoted cell of several lines as one cell, even if those lines look like rows.
    label_names : path, dict or list of str
        Names for the tags' codes or for the label columns, as in {"1": "billing"} or a table of code and name. Bare
        names count from 0, where the data leaves no doubt of that.
    label_descriptions : path, dict or list of str
        What each label means. A file has a label to a line, alone or with a description after a colon or a tab, or
        it is a table, JSON or YAML. A label that no row has becomes a label too.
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
    given = {name: value for name, value in locals().items() if name != "path"}
    options = ReaderOptions.checked(given)
    request = _request(options, None, with_labels=True)
    sources = _as_list(path)
    tables = _read_each(sources, request)
    # Beside other files, an output of `predict` brings its own form of labels, as corrections do.
    reviewed = [] if all(map(is_prediction, tables)) else list(filter(is_prediction, tables))
    table = _stacked([table for table in tables if table not in reviewed], request)
    sheets = [Correction(sheet, is_data=True) for sheet in reviewed] + _corrections(table, request)
    if not (options.numeric or options.ignore):
        options = replace(options, numeric=scores_as_features(table))
    data = training_set(table, _label_lines(table, request, sources), sheets, options)
    return replace(data, reading=_reading(sources, given))


class RowReader:
    """Reads rows as a training set's were read. Keep one to read a few rows at a time: making it is what costs."""

    def __init__(self, layout: Layout) -> None:
        self._features = TrainedFeatures(layout)
        self.layout, self.feature_names = layout, self._features.names
        self._plain = _request(ReaderOptions.checked({}), layout, with_labels=False)

    def read(self, path: Source, keep: Sequence[str] = (), **given: object) -> Dataset:
        """Rows to predict, with `NEW_ROW_OPTIONS`. `Y` has no columns, and `kept` has those that `keep` names."""
        if isinstance(path, str) and _is_one_text(self.layout) and not os.path.exists(os.path.expanduser(path)):  # noqa: PTH110, PTH111
            raise InputError(f"The file {shown(path)} does not exist. To predict a text, put it in a list.")
        request = _request(ReaderOptions.checked(given), self.layout, with_labels=False) if given else self._plain
        # A kept column stays whole and as it is written, unless it is a feature.
        others = {name_key(name) for entry in keep for name in [entry, *entry.split(",")]} - request.wanted
        table = _read_all(path, replace(request, worded=request.worded | others))
        kept = {column.name: text_array(column.written()) for column in table.select(keep, "keep")}
        return replace(new_rows(table, self._features, request.options), kept=kept)

    def read_texts(self, texts: Sequence[str]) -> Dataset:
        """A row to predict for each text, where the training set had one text column and no other feature."""
        names = [column["name"] for column in self.layout["columns"]]
        if not _is_one_text(self.layout):
            raise InputError(
                f"The model needs the columns {listed(names)}. Give a DataFrame or a file, not bare texts."
            )
        if not len(texts):
            raise InputError("There are no texts to predict.")
        places = [f"Text {row + 1}" for row in range(len(texts))]
        table = CellTable("The texts", columns_of("The texts", names[0], list(texts), self._plain), places)
        return new_rows(table, self._features, self._plain.options)


def load_new_rows(path: Source, layout: Layout, **given: object) -> Dataset:
    """Read rows to predict, with `NEW_ROW_OPTIONS`. `layout` is the training set's. `Y` has no columns."""
    return RowReader(layout).read(path, (), **given)


def load_labelled_rows(path: Source, layout: Layout, known_labels: Sequence[str], **given: object) -> Dataset:
    """Read rows to score, with `LABELLED_ROW_OPTIONS`. The labels are `known_labels`, and then any others."""
    features, request = TrainedFeatures(layout), _request(ReaderOptions.checked(given), layout, with_labels=True)
    sources = _as_list(path)
    table = _read_all(sources, request)
    data = labelled_rows(table, _label_lines(table, request, sources), features, known_labels, request.options)
    return replace(data, reading=_reading(sources, given))


def _as_list(paths: Source) -> "list[PathLike | pd.DataFrame]":
    return list(paths) if isinstance(paths, list | tuple | Iterator) else [paths]


def _reading(sources: "list[PathLike | pd.DataFrame]", given: Mapping[str, object]) -> Reading:
    files = [os.fspath(source) for source in sources if isinstance(source, str | os.PathLike)]
    options = {name: value for name, value in given.items() if value is not None and value is not False}
    return Reading(files if len(files) == len(sources) else [], options, Access.to(input_files(files, given)))


def _request(options: ReaderOptions, layout: Layout | None, with_labels: bool) -> Request:
    texts = options.column_names("text")
    worded = options.column_names("tags", "text", "nominal", "id", "group")
    others = options.column_names("labels", "numeric", "ignore", "time")
    takes_lines = False
    if layout is not None:
        from_lines = "positional" in layout and layout["positional"]["format"] == "fasttext"
        takes_lines = _is_one_text(layout) and (from_lines or (options.header_row == 0 and not with_labels))
        texts += [column["name"] for column in layout["columns"] if column["kind"] == "text"]
        for column in layout["columns"]:
            (worded if "values" in column else others).append(column["name"])
        if with_labels and "labels" in layout:
            (worded if layout["labels"]["are_tags"] else others).extend(layout["labels"]["columns"])
    return Request(
        options,
        wanted=set(map(name_key, worded + others)),
        worded=set(map(name_key, worded)),
        with_labels=with_labels,
        texts=frozenset(map(name_key, texts)),
        encoding=layout.get("encoding") if layout else None,
        takes_lines=takes_lines,
    )


def _label_lines(table: CellTable, request: Request, sources: Sequence[object]) -> CellTable | None:
    options = request.options
    if not options.label_file:
        return None
    # The two files need not have been saved alike.
    own = replace(options, encoding=None)
    if not table.positional:
        own = replace(own, sheet=None, skip_rows=[])
    encoding = options.encoding or table.encoding or request.encoding
    wanted = request.wanted - request.texts
    lines = replace(request, options=own, wanted=wanted, only_labels=True, takes_lines=False, encoding=encoding)
    lines = replace(lines, is_side_file=not table.positional)
    found = _read_all(options.label_file, lines)
    if isinstance(options.label_file, str) or found.get("index"):
        return found
    # A DataFrame's index shows that it was shuffled, as the first column of its CSV file would.
    index = options.label_file[0].index
    if index.name is None and index.dtype.kind in "iu" and not index.equals(getattr(sources[0], "index", None)):
        return replace(found, columns=[*found.columns, Column("index", index.to_numpy(), unnamed=True)])
    return found


def _corrections(table: CellTable, request: Request) -> list[Correction]:
    """They need not have been saved as the data was."""
    options = request.options
    own = replace(options, encoding=None, sheet=None, header_row=None, skip_rows=[])
    encoding = options.encoding or table.encoding
    sheets = replace(request, options=own, worded=request.worded | {TAGS}, encoding=encoding, is_side_file=True)
    return [Correction(_read_all(source, sheets), is_data=False) for source in options.corrections]


def _is_one_text(layout: Layout) -> bool:
    return [column["kind"] for column in layout["columns"]] == ["text"]


def _read_all(paths: Source, request: Request) -> CellTable:
    return _stacked(_read_each(paths, request), request)


def _read_each(paths: Source, request: Request) -> list[CellTable]:
    tables = []
    for source in _as_list(paths):
        if isinstance(source, str | os.PathLike):
            table = read_file(Path(source).expanduser(), request)
        elif hasattr(source, "iloc") and hasattr(source, "columns"):
            table = read_frame(source, request)
        else:
            raise InputError(f"Give the path of a data file, or a pandas DataFrame, not this {type(source).__name__}.")
        if not len(table):
            raise InputError(f"{table.source} has no rows of data.")
        if request.with_labels:
            table = as_tagged_rows(table, request)
        columns = [part for column in table.columns for part in unpacked(table.source, column, request)]
        tables.append(replace(table, columns=columns))
    if not tables:
        raise InputError("Give the path of a data file, not an empty list.")
    return tables


def _stacked(tables: list[CellTable], request: Request) -> CellTable:
    table = stack(with_all_label_columns(tables, request.options))
    cells = sum(column.cells.size if column.is_typed else len(column.cells) for column in table.columns)
    request.options.limits.check(table.source, rows=len(table), columns=len(table.columns), cells=cells)
    return table
