"""Writing small files and reading them back, for the readers' tests."""

import warnings
from pathlib import Path

import numpy as np
import openpyxl
import pytest

from lsmm.datasets.loading import load_dataset, load_labelled_rows, load_new_rows
from lsmm.errors import InputError

INPUTS = Path(__file__).parent / "datasets" / "inputs"
# What many of the inputs hold, each in its own way.
BICYCLES = (30, {"brakes": 13, "gears": 11, "lights": 12, "tyres": 15})


def write(folder, name, content):
    path = folder / name
    path.write_bytes(content.encode() if isinstance(content, str) else content)
    return path


def workbook(path, number_format=None, **sheets):
    book = openpyxl.Workbook()
    book.remove(book.active)
    for title, rows in sheets.items():
        page = book.create_sheet(title)
        for row in rows:
            page.append(row)
        for cell in [cell for row in page for cell in row] if number_format else ():
            cell.number_format = number_format
    book.save(path)
    return path


def read(path, layout=None, known=None, **options):
    """The data set, with its notices as one text in `.notices`."""
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        if known is not None:
            data = load_labelled_rows(path, layout, known, **options)
        else:
            data = load_dataset(path, **options) if layout is None else load_new_rows(path, layout, **options)
    assert {warning.category.__name__ for warning in caught} <= {"DataWarning"}
    data.notices = "\n".join(str(warning.message) for warning in caught)
    return data


def dense(X):
    return X.toarray() if hasattr(X, "toarray") else X


def assert_holds(data, X, Y=None):
    assert data.X.dtype == np.float64
    np.testing.assert_array_equal(dense(data.X), np.array(X, dtype=float), strict=True)
    if Y is not None:
        np.testing.assert_array_equal(data.Y, np.array(Y, dtype=np.int64), strict=True)


def refusal(path, *trained, **options):
    """The message with which the file is refused."""
    with pytest.raises(InputError) as caught:
        read(path, *trained, **options)
    return str(caught.value)


def tag_counts(data):
    """The number of rows, and each label's number of rows that have it."""
    return len(data), dict(zip(data.label_names, (data.Y == 1).sum(axis=0).tolist(), strict=True))


def tags_of_rows(data):
    """Each row's labels, as in "a;b", with a question mark after an unknown one."""
    marks = {1: "", 0: None}
    rows = ([(name, marks.get(cell, "?")) for name, cell in zip(data.label_names, row, strict=True)] for row in data.Y)
    return [";".join(name + mark for name, mark in row if mark is not None) for row in rows]
