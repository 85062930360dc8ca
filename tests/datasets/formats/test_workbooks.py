"""Excel and Parquet, whose cells have types."""

import datetime
import re
import zipfile

import numpy as np
import openpyxl
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from reader_support import assert_holds, read, workbook, write

from lsmm.errors import InputError

DAY = datetime.date(2024, 1, 2)
ROWS = [["id", "v", "day", "a", "b"], [7, 1.234, DAY, True, "x"], [12, "2,5", DAY, False, None]]
X, Y = [[1.234], [2.5]], [[1, 1], [0, 0]]
NOTES = [["About this file"], ["Made in March"]]


@pytest.mark.parametrize("labels", ["a,b", -2])
@pytest.mark.parametrize(
    "sheets",
    [
        {"data": ROWS},
        {"data": [["Report"], [], *([None, *row] for row in ROWS)]},
        {"notes": NOTES, "data": ROWS, "empty": []},
    ],
)
def test_stored_numbers_ignore_the_decimal_mark_of_typed_ones(tmp_path, sheets, labels):
    data = read(workbook(tmp_path / "a.xlsx", **sheets), labels=labels)
    assert_holds(data, X, Y)
    assert data.ids.tolist() == ["7", "12"]


def test_like_sheets_need_a_choice(tmp_path):
    path = workbook(tmp_path / "a.xlsx", March=ROWS, April=ROWS[:2])
    with pytest.raises(InputError, match="'March', 'April' could each be the data"):
        read(path, labels=-2)
    assert [len(read(path, labels=-2, sheet=sheet)) for sheet in ("march", "April", 2, "1")] == [2, 1, 1, 2]
    with pytest.raises(InputError, match="no sheet 'May'"):
        read(path, labels=-2, sheet="May")


def test_merged_and_padded_cells_read_as_they_show(tmp_path):
    path = workbook(tmp_path / "a.xlsx", data=[["id", "v", "tags"], [7, 2, "a;b"], [12, 5, None], [13, 9, "b"]])
    book = openpyxl.load_workbook(path)
    book.active.merge_cells("C2:C3")
    book.active["A2"].number_format = "000"
    book.save(path)
    data = read(path, tags="tags")
    assert (data.ids.tolist(), data.Y.tolist()) == (["007", "12", "13"], [[1, 1], [1, 1], [0, 1]])


@pytest.mark.parametrize(
    ("value", "form", "shown"),
    [
        *((4.1, "0.00", "4.10"), (7, "000.0", "007.0"), (0.1, "0%", "10%"), (1234, "#,##0", "1,234")),
        *(
            (1234, "000-000", "001-234"),
            (12, '"A"000', "A012"),
            (4.1, "0.0#_);[Red]0.0", "4.1"),
            (2.5, "General", "2.5"),
        ),
    ],
)
def test_tags_and_identifiers_read_as_they_show_and_features_as_they_are(tmp_path, value, form, shown):
    path = workbook(tmp_path / "a.xlsx", form, data=[["id", "v", "tags"], [value, value, value]])
    data = read(path, tags="tags", id="id")
    assert (data.ids.tolist(), data.label_names, data.X.tolist()) == ([shown], [shown], [[value]])


@pytest.mark.parametrize(
    ("values", "form", "shown"),
    [
        ([4.1, 4.11, 4.125], "0.0", ["4.1", "4.11", "4.125"]),
        ([7, 7.2, 7.25], "000", ["007", "007.2", "007.25"]),
        ([0.1, 0.101, 0.07], "0%", ["10%", "10.1%", "7%"]),
        ([0.001, -0.001, 0], "0.00", ["0.001", "-0.001", "0.00"]),
        ([1.5, 1.55, 2], '"v"0.#"b"', ["v1.5b", "v1.55b", "v2.b"]),
        ([4.1 + 0.1, 4.3, 10**15 + 1], "0.00", ["4.20", "4.30", "1000000000000001.00"]),
    ],
)
def test_a_format_hides_no_difference(tmp_path, values, form, shown):
    rows = [["id", "v", "tags", "group"], *([value, 2 + n, value, value] for n, value in enumerate(values))]
    data = read(workbook(tmp_path / "a.xlsx", form, data=rows), tags="tags", id="id", group="group", numeric="v")
    assert data.ids.tolist() == data.groups.tolist() == shown
    assert [data.label_names[row.argmax()] for row in data.Y] == shown


def test_a_tag_that_became_a_date_is_refused(tmp_path):
    with pytest.raises(InputError, match=r"row 3: the tag '2024-01-02 00:00:00' is a date"):
        read(workbook(tmp_path / "a.xlsx", data=[["v", "tags"], [2, "1-2; 3-1"], [5, DAY]]), tags="tags")


def test_a_formula_without_a_result_is_not_an_empty_cell(tmp_path):
    path = workbook(tmp_path / "a.xlsx", data=[["v", "a"], [2, "x"], [5, '=IF(A3>1,"x","")']])
    with pytest.raises(InputError, match="cell B3: the formula has no stored result"):
        read(path, labels="a")


def test_calculated_formulas_give_their_results(tmp_path):
    plain = workbook(tmp_path / "a.xlsx", data=[["v", "a"], ["=1+1", "x"], [5, "=T(1)"]])
    with zipfile.ZipFile(plain) as source, zipfile.ZipFile(tmp_path / "b.xlsx", "w") as saved:
        for name in source.namelist():
            xml = source.read(name).replace(b'r="B3"', b'r="B3" t="str"')
            saved.writestr(name, re.sub(rb"(1\+1</f>)<v ?(/>|></v>)", rb"\1<v>2</v>", xml))
    assert_holds(read(tmp_path / "b.xlsx", labels="a"), [[2], [5]], [[1], [0]])


def test_damaged_and_old_files(tmp_path):
    whole = workbook(tmp_path / "a.xlsx", data=ROWS).read_bytes()
    for name, content, words in [
        ("a.xlsx", whole[:500], "is damaged"),
        ("a.xls", b"\xd0\xcf\x11\xe0" + bytes(99), r"Save it as plain \.xlsx"),
        ("a.parquet", b"PAR1\x15 cut", "is damaged or is not a Parquet file"),
    ]:
        with pytest.raises(InputError, match=words):
            read(write(tmp_path, name, content), labels=-2)


def test_parquet_types(tmp_path):
    frame = pd.DataFrame(
        {
            "id": [2**53 + 1, 5, 9],
            "v": pd.array([3, None, 4], dtype="Int64"),
            "k": pd.Categorical(["b", "a", "b"]),
            "day": pd.to_datetime([DAY] * 3, utc=True),
            "vector": [[0.5, 1.0], [2.0, 3.0], [4.0, 5.0]],
            "tags": [["a;x", "b"], [], None],
        },
        index=[4, 2, 9],
    )
    frame.to_parquet(tmp_path / "a.parquet")
    data = read(tmp_path / "a.parquet", tags="tags", empty_labels="absent")
    assert_holds(data, [[3, 0, 1, 0.5, 1], [np.nan, 1, 0, 2, 3], [4, 0, 1, 4, 5]], [[1, 1], [0, 0], [0, 0]])
    assert (data.ids[0], data.label_names) == ("9007199254740993", ["a;x", "b"])
    assert read(tmp_path / "a.parquet", tags="tags", empty_labels="untagged").row_numbers.tolist() == [1, 2]


def test_parquet_label_columns(tmp_path):
    path = tmp_path / "a.parquet"
    pq.write_table(pa.table({"v": [0.5, 2.0], "y": [[1, 0], [1, 1]], "a": [True, None]}), path)
    assert_holds(read(path, labels="y_*", ignore="a"), [[0.5], [2]], [[1, 0], [1, 1]])
    with pytest.raises(InputError, match="row 2: the label 'a' is missing"):
        read(path, labels="a")


def test_times_that_a_sheet_numbered_are_named(tmp_path):
    data = read(workbook(tmp_path / "a.xlsx", data=[["start", "a"], [45352.42, 1], [45353.5, 0]]), labels="a")
    assert "may be dates, as a spreadsheet numbers them ('start')" in data.notices
