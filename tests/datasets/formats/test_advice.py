"""Following a refusal or a notice of the formats gives the right result."""

import re

import numpy as np
import pandas as pd
import pytest
from reader_support import assert_holds, read, workbook, write

from lsmm.errors import InputError, TooLargeError

HEADER = "v,w,a,b\n"
BODY = "2.5,10,1,0\n7,30,0,1\n4,20,1,1\n"
X = [[2.5, 10], [7, 30], [4, 20]]
Y = [[1, 0], [0, 1], [1, 1]]
ROWS = [["v", "w", "a", "b"], *(x + y for x, y in zip(X, Y, strict=True))]


def said(path, **options):
    try:
        return read(path, **options).notices
    except InputError as error:
        return str(error)


@pytest.mark.parametrize(
    ("content", "words", "followed"),
    [
        (HEADER + BODY.replace("7,", "checked\n7,"), "line 3 has 1 cell.* in `skip_rows`", {"skip_rows": 3}),
        ("```\n" + HEADER + BODY + "```\n", "line 6 has 1 cell.* in `skip_rows`", {"skip_rows": 6}),
        ("3,8,1,0\n" + BODY, "line 1 looks like data.* `header_row` to 1", {"header_row": 1}),
        ("2.5,10,1,0,,\n7,30,0,1,,\n4,20,1,1,,\n", "looks like data", {"header_row": 0}),
        (HEADER.replace("w", "ž").encode("cp1250") + BODY.encode(), "set `encoding`", {"encoding": "cp1250"}),
    ],
    ids=range(5),
)
def test_a_text_file(tmp_path, content, words, followed):
    path = write(tmp_path, "a.csv", content)
    assert re.search(words, said(path, labels=-2))
    data = read(path, labels=-2, **followed)
    assert_holds(data, X, Y)
    assert not any(f"`{option}`" in data.notices for option in followed)


def test_a_header_that_was_found_too_low(tmp_path):
    path = write(tmp_path, "a.csv", "text,,tags\nlate,red,a\nbill,red,b\nlost,blue,a\n")
    assert "header was found in line 2, which leaves out 1 line above it. If that is wrong, set `header_row`" in said(
        path, tags="a", text="late"
    )
    assert read(path, tags="tags", text="text", header_row=1).Y.tolist() == [[1, 0], [0, 1], [1, 0]]


def test_a_last_row_that_looks_like_totals(tmp_path):
    path = write(tmp_path, "a.csv", "shop,v,tags\nNorth,1.5,a\nSouth,2.5,b\nTotal,4,\n")
    assert "`keep_rows` keeps it" in said(path, tags="tags", id="shop")
    assert_holds(read(path, tags="tags", id="shop", keep_rows=True, empty_labels="absent"), [[1.5], [2.5], [4]])


def test_another_sheet(tmp_path):
    path = workbook(tmp_path / "a.xlsx", large=[["p", "q", "r"], *[[2.5, 1, 0]] * 9], small=ROWS)
    assert "'large' was read, and not 'small'. To choose another, set `sheet`" in said(path, labels=-2)
    assert_holds(read(path, labels=-2, sheet="small"), X, Y)


@pytest.mark.parametrize("option", ["max_rows", "max_columns", "max_cells"])
def test_a_limit_that_is_raised_to_the_stated_size(tmp_path, option):
    path = write(tmp_path, "a.csv", HEADER + BODY)
    with pytest.raises(TooLargeError, match=f"raise `{option}`") as caught:
        read(path, labels=-2, **{option: 1})
    size = int(re.search(r"would take (\d+)", str(caught.value))[1])
    assert_holds(read(path, labels=-2, **{option: size}), X, Y)


def test_features_and_labels_that_were_given_as_two_data_files(tmp_path):
    frame = pd.read_csv(write(tmp_path, "a.csv", HEADER + BODY))
    assert "name it in `label_file`" in said([frame[["v", "w"]], frame[["a", "b"]]], labels="a,b")
    assert_holds(read(frame[["v", "w"]], label_file=frame[["a", "b"]], labels="a,b"), X, Y)


def test_matrices_whose_roles_are_not_known(tmp_path):
    np.save(tmp_path / "x.npy", X)
    np.save(tmp_path / "y.npy", Y)
    np.savez(tmp_path / "both.npz", data=X, topics=Y)
    np.savez(tmp_path / "labels.npz", topics=Y, weights=X)
    assert "that of the labels in `label_file`" in said(tmp_path / "x.npy")
    assert_holds(read(tmp_path / "x.npy", label_file=tmp_path / "y.npy"), X, Y)
    assert "name the labels' variable in `labels`" in said(tmp_path / "both.npz")
    assert_holds(read(tmp_path / "both.npz", labels="topics"), X, Y)
    assert "Name one of them in `labels`" in said(tmp_path / "x.npy", label_file=tmp_path / "labels.npz")
    assert_holds(read(tmp_path / "x.npy", label_file=tmp_path / "labels.npz", labels="topics"), X, Y)


def test_a_square_matrix_of_labels(tmp_path):
    square = [[1, 0, 0], [1, 1, 0], [0, 1, 1]]
    np.savez(tmp_path / "a.npz", X=X, Y=np.transpose(square))
    np.save(tmp_path / "y.npy", square)
    assert "in a file of its own, and name that in `label_file`" in said(tmp_path / "a.npz")
    assert_holds(read(tmp_path / "a.npz", label_file=tmp_path / "y.npy"), X, square)


@pytest.mark.parametrize("side", ["label_file", "corrections"])
def test_a_side_file_is_advised_no_option_that_describes_the_data_file(tmp_path, side):
    data = write(tmp_path, "a.csv", "id,v,tags\n1,2.5,a\n2,7,b\n3,4,a\n4,6,b\n")
    rows = [["id", "tags"], [1, "a"], [2, "b"], [3, "a"], [4, "b"]]
    for path in (
        workbook(tmp_path / "b.xlsx", March=rows, April=rows),
        write(tmp_path, "b.csv", "id,tags\nTicket,Areas\n1,a\n2,b\n3,a\n4,b\n"),
        write(tmp_path, "c.csv", "id,tags\n1,a\n2,b,see,above\n3,a\n4,b\n"),
    ):
        message = said(data, tags="tags", id="id", **{side: path})
        assert "edit it to hold one table" in message
        assert not re.search("`(sheet|header_row|skip_rows)`", message)
