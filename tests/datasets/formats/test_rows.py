"""A row is left out only on evidence, and no line vanishes unreported."""

import csv
from concurrent.futures import ThreadPoolExecutor

import pytest
from reader_support import read, write

from lsmm.datasets.loading import load_dataset
from lsmm.errors import InputError

BODY = "shop,v,w,tags\nNorth,1.5,10,a\nSouth,2.25,20,b\nWest,7,60,a\n"


@pytest.mark.parametrize(
    "last",
    [
        *("Total,10.75,90,", "TOTAL (EUR),10.8,90,-", "Grand total,,90,3", "Average,3.58,30,", ",10.75,90,"),
        *(
            "Sum,10.75,90,\nMean,3.58,30,",
            "Source: our shops,,,",
            "* before tax,,,",
            "All sums are in euros,,,",
        ),
    ],
)
def test_rows_that_are_not_data(tmp_path, last):
    path = write(tmp_path, "a.csv", BODY + last)
    data = read(path, tags="tags", id="shop")
    assert (len(data), len(read(path, data.layout))) == (3, 3)
    assert "`keep_rows` keeps it" in data.notices
    assert len(read(path, data.layout, keep_rows=True)) == 4 + last.count("\n")


@pytest.mark.parametrize("last", ["Total,3.5,40,", "Sum,10.75,7,", "Mean,10.75,90,", "Total,10.75,90,a", "Far East,,,"])
def test_rows_that_are_data(tmp_path, last):
    path = write(tmp_path, "a.csv", BODY + last)
    data = read(path, tags="tags", id="shop", empty_labels="absent")
    assert (len(data), len(read(path, data.layout))) == (4, 4)


def test_labels_that_are_sums_by_chance_are_no_evidence(tmp_path):
    data = read(write(tmp_path, "a.csv", "brand,v,a,b\nShell,1.5,1,0\nEsso,2.5,0,1\nTotal,2,1,1\n"), labels=-2)
    assert len(data) == 3
    assert "line 4 ('Total') was kept" in data.notices


def test_a_last_line_without_separators_is_a_footnote(tmp_path):
    assert len(read(write(tmp_path, "a.csv", BODY + "Our shops"), tags="tags")) == 3


@pytest.mark.parametrize("last", ["red shoes for the winter,,", "Note: red shoes,,", "Source: red shoes,,"])
def test_a_last_text_without_tags_is_no_footnote(tmp_path, last):
    path = write(tmp_path, "a.csv", f"query,v,tags\nshoes,2,a\nhats,5,b\n{last}\n")
    data = read(path, tags="tags", text="query", empty_labels="absent")
    assert (len(data), len(read(path, data.layout))) == (3, 3)


def test_a_text_is_no_caption_of_the_sum_of_identifiers(tmp_path):
    path = write(tmp_path, "a.csv", "id,text,tags\n1,dent,a\n2,scratch,b\n3,Total loss,\n")
    assert len(read(path, tags="tags", text="text", empty_labels="absent")) == 3


@pytest.mark.parametrize("first", ["A7,", "A7,-"])
def test_a_first_row_without_numbers_is_no_row_of_units(tmp_path, first):
    path = write(tmp_path, "a.csv", f"ref,v\n{first}\n8,2.5\n9,3.5\n")
    assert len(read(path, {"columns": [{"name": "v", "kind": "numeric"}]}, id="ref")) == 3


@pytest.mark.parametrize(
    ("content", "line"),
    [
        ('text,tags\nfirst,a\n"starts,a\nmiddle,b\n5 inch",a\n', 3),
        ('text,tags\nfirst,a\n"starts,a\n5 inch",b\n', 3),
        ('text,tags\n"starts,p\nmiddle,q\n5 inch",r\n', 2),
        ('id;text;tags\n1;first;a\n2;"starts;b\n3;5 inch";a\n', 3),
        ('text,tags\nfirst,a\n"Oh" he said,b\n', 3),
        ('text\ttags\n"The ""Blue"" Book"\ta\nRivers\tb\n"Maps\tb\n', 4),
        ('text\ttags\n"two\nlines"\ta\nRivers\tb\n"Maps\tb\n', 5),
    ],
)
def test_stray_quotes_are_refused_with_their_line(tmp_path, content, line):
    with pytest.raises(InputError, match=f"line {line}: a quote is not closed"):
        read(write(tmp_path, "a.txt", content), tags="tags", text="text")


@pytest.mark.parametrize(
    "text", ["Dear all,\nhello\nyours", "Hi Bob,\nthanks", "one, two\nthree, four\nfive", "plan b, a\nor not"]
)
def test_a_text_of_several_lines_is_one_cell(tmp_path, text):
    data = read(write(tmp_path, "a.csv", f'text,tags\nfirst,a\n"{text}",b\n'), tags="tags", text="text")
    assert (data.texts["text"].tolist(), data.row_numbers.tolist(), data.notices) == (["first", text], [1, 2], "")


def test_without_a_header_an_untagged_first_row_stays(tmp_path):
    path = write(tmp_path, "a.tsv", "one\t\tk1\ntwo\ta\tk2\nthree\tb\tk3\n")
    data = read(path, text="column1", tags="column2", empty_labels="absent")
    assert data.Y.tolist() == [[0, 0], [1, 0], [0, 1]]


def test_new_rows_go_by_position_only_if_training_had_no_header(tmp_path):
    new = write(tmp_path, "b.csv", "2.5,30\n4.5,50\n")
    with pytest.raises(InputError, match=r"has no header. Add one that names its columns: 'v', 'w'"):
        read(new, read(write(tmp_path, "a.csv", BODY), tags="tags", id="shop").layout)
    layout = read(write(tmp_path, "a.csv", BODY.partition("\n")[2]), tags="column4", id="column1").layout
    assert read(new, layout).X.tolist() == [[2.5, 30], [4.5, 50]]


def test_threads_do_not_race_on_the_longest_cell(tmp_path):
    path = write(tmp_path, "a.csv", "v,note,a\n" + "".join(f"{n}.5,{'w' * 140_000},1\n" for n in range(2)))
    before = csv.field_size_limit()
    with ThreadPoolExecutor(4) as pool:
        sizes = list(pool.map(lambda _: len(load_dataset(path, labels=-1, ignore="note")), range(8)))
    assert (sizes, csv.field_size_limit()) == ([2] * 8, before)
