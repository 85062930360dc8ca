"""What label cells mean: answers in other words, padding, nulls, and the advice of their refusals."""

import re

import numpy as np
import pandas as pd
import pytest
from reader_support import BICYCLES, INPUTS, read, refusal, tag_counts, tags_of_rows, write

from lsmm.cli import main

PARTS = list(BICYCLES[1])
COUNTS = list(BICYCLES[1].values())


def frame(**columns):
    return pd.DataFrame(columns).assign(v=lambda rows: rows.index + 0.5)


@pytest.mark.parametrize("values", [{"Checked": "yes", "Unchecked": "no"}, "checked=yes,unchecked=no"])
def test_answers_in_other_words(values):
    path = INPUTS / "checked.csv"
    message = refusal(path, labels="Area*", text="Notes")
    assert "`label_values`" in message
    assert "`tags`" not in message
    assert "Name them in `labels`" in refusal(path, tags="Area*", text="Notes")
    assert "Name them in `labels`" in refusal(path, tags="Area*", text="Notes", label_values=values)
    data = read(path, labels="Area*", text="Notes", label_values=values)
    assert data.Y.sum(axis=0).tolist() == read(path, data.layout, data.label_names).Y.sum(axis=0).tolist() == COUNTS


def test_a_saved_model_remembers_the_values(tmp_path, capsys):
    path, model = str(INPUTS / "checked.csv"), str(tmp_path / "m.lsmm")
    options = ["--labels", "Area*", "--text", "Notes", "--label-values", "Checked=yes,Unchecked=no"]
    assert main(["fit", path, *options, "--method", "BR-KNN", "-o", model]) == 0
    assert main(["score", model, path]) == 0
    assert "30 rows" in capsys.readouterr().out


def test_shares():
    path = INPUTS / "soft.csv"
    assert "are shares" in refusal(path, tags=PARTS, text="text")
    message = refusal(path, labels=PARTS, text="text")
    assert "shares" in message
    data = read(path, labels=PARTS, text="text", label_values=re.search(r"as in (\S+)\.$", message)[1])
    np.testing.assert_array_equal(data.Y, pd.read_csv(path)[PARTS] > 0.5)


@pytest.mark.parametrize(
    "rows",
    [
        ["aa", "bb", "ab"],
        ["ab", "ba"],
        ["122", "333", "454"],
        [("agree", "agree", "no idea"), ("refuse",) * 3],
        [("on", "on")],
    ],
)
def test_tags_refuses_columns_of_answers_unless_told(rows):
    table = frame(**{f"q{place}": cells for place, cells in enumerate(zip(*rows, strict=True))})
    assert "hold answers" in refusal(table, tags="q*")
    assert tags_of_rows(read(table, tags="q*", tag_separator=";")) == [";".join(sorted(set(row))) for row in rows]


@pytest.mark.parametrize("source", [INPUTS / "uncertain.csv", pd.read_csv(INPUTS / "uncertain.csv")])
def test_minus_one_for_unknown(source):
    options = {"text": "text", "labels": -4, "id": "id", "empty_labels": "absent"}
    assert "-1=unknown" in refusal(source, **options)
    data = read(source, label_values={"-1": "unknown"}, **options)
    assert np.isnan(data.Y).sum() == 6
    np.testing.assert_array_equal(read(source, data.layout, PARTS).Y, data.Y)


@pytest.mark.parametrize(
    ("columns", "options", "values", "right"),
    [
        ({"a": [1, 2, 9]}, {"labels": "a"}, "2=no,9=unknown", ["a", "", "a?"]),
        ({"a": [1, 0, -1]}, {"labels": "a"}, "0=unknown", ["a", "a?", ""]),
        ({"a": ["y", "x", "y"]}, {"labels": "a"}, "x=no", ["a", "", "a"]),
        ({"t": ["[1, -1]", "[0, 1]"]}, {"tags": "t"}, "-1=unknown", ["t_1;t_2?", "t_2"]),
        ({"t": ["[on, off]", "[on, on]"]}, {"tags": "t"}, "on=yes,off=no", ["t_1", "t_1;t_2"]),
        ({"t": [{"a": 1, "b": -1}, {"a": 0, "b": 1}]}, {"tags": "t"}, "-1=unknown", ["a;b?", "b"]),
        ({"t": ["a", "nothing", "unsure", "b"]}, {"tags": "t"}, "nothing=no,unsure=unknown", ["a", "", "a?;b?", "b"]),
        ({"t": [{"a": "1E+00", "b": "odd"}, {"b": 1.0, "a": 0}]}, {"tags": "t"}, "odd=no", ["a", "b"]),
        ({"t": ["NA", "EU"]}, {"tags": "t"}, "NA=yes", ["NA", "EU"]),
        ({"t": ["2;0;0", "2;3;0", "4;0;0"]}, {"tags": "t"}, "0=no", ["2", "2;3", "4"]),
        ({"s": ["a", "b"], "t": ["None", "a"]}, {"tags": "s,t"}, "None=no", ["a", "a;b"]),
    ],
)
def test_meanings_of_cells(columns, options, values, right):
    data = read(frame(**columns), label_values=values, **options)
    assert tags_of_rows(data) == tags_of_rows(read(frame(**columns), data.layout, data.label_names)) == right


def test_padding():
    path = INPUTS / "coded_padded.csv"
    options = {"text": "text", "tags": "code*", "id": "id"}
    assert "set `label_values` to 0=no" in refusal(path, **options)
    assert tag_counts(read(path, label_values="0=no", label_names=INPUTS / "codeframe.csv", **options)) == BICYCLES
    assert tag_counts(read(path, label_values="0=yes", **options))[1]["0"] == 26
    assert "to 99=no" in read(frame(s=[2, 3, 4], t=[99, 4, 99]), tags="s,t").notices


@pytest.mark.parametrize("name", ["cats_null.jsonl", "cats_missing_key.jsonl"])
@pytest.mark.parametrize("option", ["tags", "labels"])
def test_a_null_or_a_missing_key_is_an_empty_cell(name, option):
    options = {"text": "text", option: "cats"}
    assert "`empty_labels`" in refusal(INPUTS / name, **options)
    data = read(INPUTS / name, empty_labels="unknown", **options)
    assert (np.isnan(data.Y).sum(axis=0).tolist(), np.nansum(data.Y, axis=0).tolist()) == (
        [0, 0, 0, 15],
        [13, 11, 12, 8],
    )
    np.testing.assert_array_equal(read(INPUTS / name, data.layout, data.label_names).Y, data.Y)
    np.testing.assert_array_equal(read(INPUTS / name, empty_labels="absent", **options).Y, data.Y == 1)
    assert len(read(INPUTS / name, empty_labels="untagged", **options)) == 15


def test_objects_that_only_say_yes_list_tags():
    table = frame(t=[{"a": True}, {"a": None, "b": True}])
    assert tags_of_rows(read(table, tags="t")) == ["a", "b"]
    assert "no example of a no" in refusal(table, tags="t", empty_labels="unknown")


def test_an_older_model_reads_a_missing_key_as_it_did():
    data = read(INPUTS / "cats_missing_key.jsonl", text="text", tags="cats", empty_labels="absent")
    data.layout["labels"] |= {"empty_labels": None}
    del data.layout["labels"]["are_answers"]
    np.testing.assert_array_equal(read(INPUTS / "cats_missing_key.jsonl", data.layout, PARTS).Y, data.Y)


def test_an_object_with_one_field_is_that_field():
    assert read(INPUTS / "uri_docs.jsonl", text="text", tags="subjects").Y.sum(axis=0).tolist() == COUNTS
    assert tags_of_rows(read(frame(t=[[{"code": 1}, {"code": 7}], [{"code": 0}]]), tags="t")) == ["1;7", "0"]


def test_numbers_that_only_identify_tags():
    data = read(INPUTS / "sharepoint.csv", tags="Area", text="Title", id="ID")
    assert tag_counts(data) == tag_counts(read(INPUTS / "sharepoint.csv", data.layout, PARTS)) == BICYCLES
    assert tags_of_rows(read(frame(t=[";#a;#b;#", ";#b;#"]), tags="t")) == ["a;b", "b"]
    table = frame(t=["3|a|4|b", "4|b"])
    assert "set `label_values` to 3=yes" in read(table, tags="t").notices
    assert read(table, tags="t").label_names == ["a", "b"]
    assert read(table, tags="t", label_values="3=yes").label_names == ["3", "4", "a", "b"]
    assert read(frame(t=["#a;#b", "#b"]), tags="t").label_names == ["#a", "#b"]


def test_tags_with_hyphens_get_no_notice():
    assert not read(INPUTS / "hyphen.csv", text="text", tags="tags").notices


def test_a_cross_that_was_read_as_no_can_be_a_yes(tmp_path):
    path = write(tmp_path, "a.csv", "v,a\n2,✓\n5,x\n7,0\n")
    assert "`label_values`" in read(path, labels="a").notices
    assert tags_of_rows(read(path, labels="a", label_values="x=yes")) == ["a", "a", ""]


def test_annotators_with_a_column_each_give_tags():
    assert tags_of_rows(read(frame(p=list("abca"), q=list("abcb")), tags="p,q")) == ["a", "b", "c", "a;b"]


def test_a_misspelt_cell_of_label_values_is_pointed_out():
    assert "has none of the cells" in read(frame(t=["a", "nothing"]), tags="t", label_values="nothng=no").notices
