"""Valid CSV is read, and two stray quotes that swallow rows are refused."""

import csv
import random

import pytest
from reader_support import INPUTS, read, write

from lsmm.errors import InputError

PROSE = [
    "I was charged 1,200 dollars.\nThe invoice says 1,000 dollars.",
    "It cost\n1,200 dollars",
    "It cost 1,200\nlast week",
    "red,green\nblue,yellow",
    "Hi,\nit broke,again\nBob",
    "Dear all, hello\nyours, Bob",
    "We need help.\nThere is a command, which is sent\nto the board, as usual",
    "see a,b,c\nand d,e,f",
]
CELLS = {
    "id": lambda row, _: f"T{row}",
    "number": lambda row, _: str(row + 1),
    "channel": lambda _, draw: draw.choice(["web", "mail"]),
    "day": lambda row, _: f"2024-03-{row % 28 + 1:02}",
    "tags": lambda _, draw: draw.choice(["billing", "delivery", "billing;account"]),
    "text": lambda _, draw: " ".join(draw.choices(["my", "parcel", "is", "late", "again", "bill"], k=5)),
}
HEADERS = ["text,tags", "id,text", "number,text", "id,text,channel", "day,id,text,tags", "number,channel,text"]
LAYOUT = {"columns": [{"name": "text", "kind": "text", "values": ["parcel"]}]}


def rows_under(header):
    draw = random.Random(0)
    names = header.split(",")
    return [names, *([CELLS[name](row, draw) for name in names] for row in range(20))]


def test_a_cell_of_two_lines_with_amounts_is_predicted():
    layout = read(INPUTS / "tickets.csv", tags="tags", text="text", id="id").layout
    data = read(INPUTS / "valid_but_refused.csv", layout)
    assert (data.ids.tolist(), data.texts["text"][1]) == (["N1", "N2", "N3"], PROSE[0])


@pytest.mark.parametrize("header", HEADERS)
def test_prose_of_several_lines_is_one_cell(tmp_path, header):
    rows = rows_under(header)
    for row, text in zip(rows[3:], PROSE, strict=False):
        row[rows[0].index("text")] = text
    with (tmp_path / "a.csv").open("w", newline="") as file:
        csv.writer(file).writerows(rows)
    data = read(tmp_path / "a.csv", LAYOUT)
    assert (len(data), data.texts["text"][2 : 2 + len(PROSE)].tolist()) == (20, PROSE)


@pytest.mark.parametrize("separator", [",", ", ", "|"])
@pytest.mark.parametrize("last", [4, 5, 15])
@pytest.mark.parametrize("header", HEADERS)
def test_swallowed_rows_are_refused_unless_the_quotes_are_trusted(tmp_path, header, last, separator):
    rows = rows_under(header)
    text = rows[0].index("text")
    rows[3][text] = '"' + rows[3][text]
    rows[last][text] += '"'
    path = write(tmp_path, "a.csv", "\n".join(map(separator.join, rows)))
    with pytest.raises(InputError, match=rf"line 4: a quote is not closed until line {last + 1}.*`trust_quotes`"):
        read(path, LAYOUT)
    data = read(path, LAYOUT, trust_quotes=True)
    assert (len(data), data.texts["text"][2].count("\n")) == (20 - (last - 3), last - 3)


def test_a_tab_in_a_quoted_cell_is_no_sign_of_unquoted_rows(tmp_path):
    path = write(tmp_path, "a.tsv", 'id\ttext\n1\tparcel\n2\t"my order:\nblue shirt\tlarge"\n3\tparcel\n')
    assert read(path, LAYOUT).texts["text"].tolist() == ["parcel", "my order:\nblue shirt\tlarge", "parcel"]


def test_a_line_break_at_the_edge_of_a_cell_counts(tmp_path):
    valid = write(tmp_path, "a.csv", 'text,tags\nparcel,a\n"\nplan,a\nparcel\n",b\n')
    assert read(valid, LAYOUT).texts["text"].tolist() == ["parcel", "plan,a\nparcel"]
    with pytest.raises(InputError, match="line 3: a quote is not closed until line 4"):
        read(write(tmp_path, "b.csv", 'id,text\n1,parcel\n2,"\n3,"\n'), LAYOUT)


def test_among_many_cells_of_several_lines_only_a_close_fit_is_refused(tmp_path):
    letters = "title,text\n" + "".join(f'{word} part,"my\nparcel"\n' for word in ("red", "new", "old", "big"))
    code = letters + 'plot,"parcel\nmove(x,y)\nturn(x,y)"\n'
    assert len(read(write(tmp_path, "a.csv", code), LAYOUT)) == 5
    numbered = "id,text\n" + '1,"my\nparcel"\n' * 4 + '2,"parcel\n3,5 inch"\n'
    with pytest.raises(InputError, match="line 10: a quote is not closed until line 11"):
        read(write(tmp_path, "b.csv", numbered), LAYOUT)


def test_real_questions_with_code_and_prose(shared):
    assert len(read(shared / "data/robotics.csv", {"columns": [{**LAYOUT["columns"][0], "name": "title"}]})) == 2000
