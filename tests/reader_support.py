"""Writing small files and reading them back, for the readers' tests."""

import warnings
from pathlib import Path

import numpy as np
import openpyxl

from lsmm.datasets.loading import load_dataset, load_labelled_rows, load_new_rows

INPUTS = Path(__file__).parent / "datasets" / "inputs"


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
