"""Headers of several rows, and the lines that `skip_rows` leaves out."""

import csv

import numpy as np
import openpyxl
import pandas as pd
import pytest
from reader_support import INPUTS, read, workbook, write

from lsmm.errors import InputError

PARTS = {"brakes": 13, "gears": 11, "lights": 12, "tyres": 15}
SURVEY = {"tags": "Which parts need work?", "text": "Describe it"}
BODY = "1,late parcel,a\n2,wrong bill,b\n3,lost parcel,a\n4,double bill,b\n"
CLEAN = "id,text,tags\n" + BODY
OPTIONS = {"id": "id", "text": "text", "tags": "tags"}


def counts(data):
    return dict(zip(map(str.lower, data.label_names), data.Y.sum(axis=0).tolist(), strict=True))


def saved_as(form, name, folder):
    if form == "csv":
        return INPUTS / name
    with (INPUTS / name).open(newline="") as file:
        return workbook(folder / "a.xlsx", data=[[cell or None for cell in row] for row in csv.reader(file)])


def assert_clean(data):
    assert data.ids.tolist() == ["1", "2", "3", "4"]
    assert (data.label_names, data.Y.tolist()) == (["a", "b"], [[1, 0], [0, 1], [1, 0], [0, 1]])


@pytest.mark.parametrize("form", ["csv", "xlsx"])
@pytest.mark.parametrize(
    ("name", "tags", "lines"), [("question_row.csv", "Q3", 2), ("qualtrics.csv", "Q2 - Topics", "2-3")]
)
def test_a_survey_has_further_header_rows(tmp_path, form, name, tags, lines):
    path = saved_as(form, name, tmp_path)
    for told in {}, {"skip_rows": lines}, {"header_row": 1}:
        data = read(path, tags=tags, text="Q2", id="ResponseId", **told)
        assert (counts(data), data.row_numbers.tolist()) == (PARTS, list(range(1, 31)))
        assert ("a further row of the header" in data.notices) == ("skip_rows" not in told)
    assert read(path, data.layout).ids.tolist() == data.ids.tolist()


@pytest.mark.parametrize(
    "second",
    [
        "ID,What went wrong,Areas",
        "Number,Text,Areas",
        "Number,What went wrong?,Which areas?",
        "ID,Text,Tags\nint,str,{x}",
    ],
)
def test_a_plain_second_header_is_left_out(tmp_path, second):
    assert_clean(read(write(tmp_path, "a.csv", f"id,text,tags\n{second}\n{BODY}"), **OPTIONS))


def test_a_column_that_was_added_to_every_row_hides_no_header(tmp_path):
    frame = pd.read_csv(INPUTS / "qualtrics.csv")
    frame.assign(wave=2024, source="web").to_csv(tmp_path / "a.csv", index=False)
    assert counts(read(tmp_path / "a.csv", tags="Q2 - Topics", text="Q2", id="ResponseId")) == PARTS


def test_a_data_frame_with_further_headers_is_refused():
    frame = pd.read_csv(INPUTS / "qualtrics.csv")
    options = {"tags": "Q2 - Topics", "text": "Q2", "id": "ResponseId"}
    with pytest.raises(InputError, match=r"2 further rows of its header .* give its \.iloc\[2:\]"):
        read(frame, **options)
    assert counts(read(frame.iloc[2:], **options)) == PARTS


def test_a_doubtful_second_header_is_settled_by_either_option(tmp_path):
    path = write(tmp_path, "a.csv", f"id,text,tags\nTicket,What went wrong,Areas\n{BODY}")
    with pytest.raises(InputError, match=r"line 2 is unlike .* `skip_rows` to 2\. If it is data, set `keep_rows`"):
        read(path, **OPTIONS)
    assert_clean(read(path, **OPTIONS, skip_rows=2))
    assert read(path, **OPTIONS, keep_rows=True).label_names == ["a", "Areas", "b"]


@pytest.mark.parametrize("first", ["intro,Text,a", "7,Text,c", "intro,Where is it?,a;b", "T7,what,why?", ",hello,c"])
def test_a_first_row_of_data_stays(tmp_path, first):
    body = BODY.replace("4,", "T4,")
    data = read(write(tmp_path, "a.csv", f"id,text,tags\n{first}\n{body}"), **OPTIONS)
    assert len(data) == 5


def test_a_new_row_with_an_odd_identifier_stays(tmp_path):
    layout = read(write(tmp_path, "a.csv", CLEAN), **OPTIONS).layout
    new = write(tmp_path, "b.csv", "id,text\ntest,Where is my parcel?\n5,bill\n6,bill\n7,late\n")
    assert read(new, layout).ids.tolist() == ["test", "5", "6", "7"]


@pytest.mark.parametrize("form", ["csv", "xlsx"])
def test_a_heading_over_several_columns(tmp_path, form):
    path = saved_as(form, "two_headers.csv", tmp_path)
    with pytest.raises(InputError, match=r"the header seems to have two rows.* set `header_row` to 2"):
        read(path, **SURVEY)
    lower = {"tags": "Brakes,Gears,Lights,Tyres", "text": "Open-Ended Response"}
    for names in SURVEY, lower, lower | {"text": "Describe it"}:
        data = read(path, **names, header_row=2)
        assert (len(data), counts(data), data.ids[0]) == (30, PARTS, "11800000")
        assert data.text_spans == [[0, data.X.shape[1]]]
        np.testing.assert_array_equal(read(path, data.layout, data.label_names, header_row=2).Y, data.Y)


@pytest.mark.parametrize("upper", ['"Parts, if any",,', "Parts,Parts,Parts", "Parts,Unnamed: 1,Unnamed: 2"])
def test_a_heading_over_label_columns_in_the_middle(tmp_path, upper):
    rows = "1,0,0,late\n0,1,0,bill\n0,0,1,lost\n1,1,0,both\n"
    path = write(tmp_path, "a.csv", f"{upper},text\na,b,c,\n{rows}")
    options = {"labels": next(csv.reader([upper]))[0], "text": "text"}
    with pytest.raises(InputError, match="set `header_row` to 2"):
        read(path, **options)
    data = read(path, **options, header_row=2)
    assert (counts(data), data.texts["text"][0]) == ({"a": 2, "b": 2, "c": 1}, "late")


def test_merged_headings_in_a_sheet(tmp_path):
    rows = [["id", "text", "Parts", None], [None, None, "a", "b"]]
    rows += [[n, f"word{n}", "x" if n % 2 else None, None if n % 2 else "x"] for n in range(1, 5)]
    book = openpyxl.load_workbook(workbook(tmp_path / "a.xlsx", data=rows))
    for cells in "A1:A2", "B1:B2", "C1:D1":
        book.active.merge_cells(cells)
    book.save(tmp_path / "a.xlsx")
    assert_clean(read(tmp_path / "a.xlsx", labels="Parts", text="text", id="id", header_row=2))


def test_a_cell_beyond_the_named_columns_is_not_blamed_on_its_count(tmp_path):
    with pytest.raises(InputError, match="line 3: 'c' is in a column that has no name in line 1"):
        read(write(tmp_path, "a.csv", "text,tags,\nlate,a,\nbill,b,c\n"), text="text", tags="tags")


@pytest.mark.parametrize(
    ("content", "lines"),
    [
        ("id,text,tags\n0,an example,z\n" + BODY, 2),
        ('id,text,tags\n0,"an\nexample",z\n' + BODY, 2),
        ('id,text,tags\n0,"an\nexample",z\n' + BODY, "2-3"),
        ('"Report on 5" tyres\n' + CLEAN, 1),
        ('id,text,tags\n"cut off\n' + BODY, [2]),
        ("a;b;c;d\n" * 9 + CLEAN, "1-9"),
        (CLEAN + "END\n", [6, 99]),
        ("sep=,\n" + CLEAN.replace("3,lost", "9,no,z\n3,lost"), 5),
    ],
)
def test_skipped_lines_may_hold_anything(tmp_path, content, lines):
    assert_clean(read(write(tmp_path, "a.csv", content), **OPTIONS, skip_rows=lines))


def test_lines_are_skipped_in_every_format_that_has_them(tmp_path):
    records = pd.read_csv(write(tmp_path, "a.csv", CLEAN)).to_json(orient="records", lines=True)
    data = read(write(tmp_path, "a.jsonl", "# export\n" + records), **OPTIONS, skip_rows=1)
    assert_clean(data)
    assert data.row_numbers.tolist() == [1, 2, 3, 4]
    for name, content in ("a.txt", "__label__a late\n__label__b bill\n"), ("a.svm", "0 1:2\n1 2:3\n"):
        assert read(write(tmp_path, name, "our export\n" + content), skip_rows=1).Y.tolist() == [[1, 0], [0, 1]]


def test_rows_after_skipped_headers_join_a_label_file_by_position(tmp_path):
    np.save(tmp_path / "x.npy", np.eye(2))
    labels = write(tmp_path, "y.csv", "tags\nWhich areas\na\nb\n")
    assert read(tmp_path / "x.npy", label_file=labels, tags="tags", skip_rows=2).Y.tolist() == [[1, 0], [0, 1]]


@pytest.mark.parametrize(
    ("told", "words"),
    [
        ({"skip_rows": 3}, "names line 3, which is inside the row of lines 2 to 3"),
        ({"skip_rows": "1-9"}, "leaves no line"),
        ({"skip_rows": 1}, "The header may be among the `skip_rows`"),
        ({"skip_rows": 1, "header_row": 1}, "is both `header_row` and in `skip_rows`"),
    ],
)
def test_lines_that_cannot_be_skipped(tmp_path, told, words):
    with pytest.raises(InputError, match=words):
        read(write(tmp_path, "a.csv", CLEAN.replace("late parcel", '"late\nparcel"')), **OPTIONS, **told)


def test_skip_rows_is_not_ignored_where_there_are_no_lines(tmp_path):
    frame = pd.read_csv(write(tmp_path, "a.csv", CLEAN))
    frame.to_parquet(tmp_path / "a.parquet")
    frame.to_json(tmp_path / "a.json", orient="records")
    np.savez(tmp_path / "a.npz", X=np.eye(3), Y=np.ones((3, 1)))
    for source in frame, tmp_path / "a.parquet", tmp_path / "a.json", tmp_path / "a.npz":
        with pytest.raises(InputError, match=r"`skip_rows` counts the lines .* does not apply"):
            read(source, skip_rows=2)
