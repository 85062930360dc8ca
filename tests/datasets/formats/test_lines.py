"""JSON, JSON Lines and fastText, and the vectors and objects that any table may hold."""

import json

import numpy as np
import pandas as pd
import pytest
from reader_support import INPUTS, assert_holds, read, write

from lsmm.errors import InputError

RECORDS = [
    {"ints": [3, 1], "meta": {"size": 1.5, "ok": True}, "tokens": [7], "cats": {"a": 1, "b": 0}},
    {"ints": [4, 9], "meta": {"size": 2.5, "ok": False}, "tokens": [7, 8], "cats": {"a": 1, "b": 1}},
]
WRITERS = {
    "a.jsonl": lambda path: path.write_text("\n".join(map(json.dumps, RECORDS))),
    "a.json": lambda path: path.write_text("\n\n".join(map(json.dumps, RECORDS))),
    "array.json": lambda path: path.write_text(json.dumps(RECORDS, indent=2), "utf-8-sig"),
    "array.txt": lambda path: path.write_text(json.dumps(RECORDS), "utf-16"),
    "a.parquet": lambda path: pd.DataFrame(RECORDS).to_parquet(path),
    "a.csv": lambda path: pd.DataFrame(RECORDS).to_csv(path, index=False),
}


@pytest.mark.parametrize("option", ["labels", "tags"])
@pytest.mark.parametrize("name", WRITERS)
def test_vectors_and_objects_become_columns(tmp_path, name, option):
    WRITERS[name](tmp_path / name)
    data = read(tmp_path / name, **{option: "cats"})
    assert data.feature_names == ["ints_1", "ints_2", "meta.size", "meta.ok"]
    assert_holds(data, [[3, 1, 1.5, 1], [4, 9, 2.5, 0]], [[1, 0], [1, 1]])
    assert "left out of the features ('tokens')" in data.notices
    assert read(tmp_path / name, **{option: "cats"}, ignore="meta").feature_names == ["ints_1", "ints_2"]


def test_negative_amounts_are_no_vectors(tmp_path):
    data = read(write(tmp_path, "a.csv", 'v,a\n"(1,234.5)",1\n"(2,000.5)",0\n'), labels="a")
    assert_holds(data, [[-1234.5], [-2000.5]])


def test_a_model_that_took_a_list_for_words_still_does(tmp_path):
    WRITERS["a.parquet"](tmp_path / "a.parquet")
    layout = {"columns": [{"name": "ints", "kind": "nominal", "values": ['["4", "9"]']}]}
    assert_holds(read(tmp_path / "a.parquet", layout), [[0], [1]])


@pytest.mark.parametrize("index", [pd.Index([40, 17, 40], name="shop"), pd.Index([0.5, 7, 2], name="time")])
def test_a_pandas_index_is_a_feature_only_on_request(tmp_path, index):
    pd.DataFrame({"v": [2, 5, 9], "a": [1, 0, 1]}, index=index).to_parquet(tmp_path / "a.parquet")
    data = read(tmp_path / "a.parquet", labels=-1)
    assert data.feature_names == ["v"]
    assert repr(index.name) in data.notices
    assert read(tmp_path / "a.parquet", labels="a", numeric=index.name).X[:, 1].tolist() == index.tolist()


def test_json_lines_keep_numbers_as_written_and_may_leave_out_fields(tmp_path):
    content = '{"id": 9007199254740993, "v": 1.234, "t": [250, 250.0]}\n{"t": "250", "id": 2}\n{"id": 3, "v": "2,5"}\n'
    data = read(write(tmp_path, "a.txt", content), tags="t", empty_labels="absent")
    assert_holds(data, [[1.234], [np.nan], [2.5]], [[1, 1], [1, 0], [0, 0]])
    assert data.ids[0] == "9007199254740993"


@pytest.mark.parametrize("line", ['{"v": 2', "[1, 2]", "[" * 5000])
def test_a_faulty_json_line_is_named(tmp_path, line):
    with pytest.raises(InputError, match="line 2 is not one whole JSON object"):
        read(write(tmp_path, "a.jsonl", '{"v": 1}\n' + line), tags="v")


@pytest.mark.parametrize(
    "line",
    [
        '__label__a,x __label__b "late", goal',
        '"late", goal\t__label__a,x __label__b',
        '__label__a,x,__label__b\t"late", goal',
    ],
)
def test_fasttext(tmp_path, line):
    data = read(write(tmp_path, "a.train", f"rain\n\n{line}\n"), empty_labels="absent")
    assert (data.label_names, data.Y.tolist()) == (["a,x", "b"], [[0, 0], [1, 1]])
    assert data.texts["text"].tolist() == ["rain", '"late", goal']


@pytest.mark.parametrize("content", ["goal, goal\nrain\n", "__label__z goal, goal\nrain\n", "text\ngoal, goal\nrain\n"])
def test_new_rows_for_fasttext_need_no_labels(tmp_path, content):
    layout = read(write(tmp_path, "a.txt", "__label__a goal\n__label__b rain\n")).layout
    assert_holds(read(write(tmp_path, "b.txt", content), layout), [[2, 0], [0, 1]])


def test_bare_lines_for_a_model_of_one_text(tmp_path):
    layout = read(
        write(tmp_path, "a.csv", "body,tags\ngoal,__label__a\nrain,__label__b\n"), tags="tags", text="body"
    ).layout
    path = write(tmp_path, "b.txt", "goal, goal\nrain\n")
    with pytest.raises(InputError, match="set `header_row`, to 0"):
        read(write(tmp_path, "c.txt", "goal\nrain\n"), layout)
    assert_holds(read(path, layout, header_row=0), [[2, 0], [0, 1]])


@pytest.mark.parametrize("line", ['"__label__b late rain"', "\x1b[32m__label__b late rain", "__label__ b late rain"])
def test_a_fasttext_label_that_is_read_as_text_is_named(tmp_path, line):
    data = read(write(tmp_path, "a.txt", f"__label__a late goal\n{line}\n"), empty_labels="absent")
    assert "line 2: a __label__ was read as text" in data.notices


def test_an_array_of_objects():
    data = read(INPUTS / "export.json", tags="topic", text="text", id="id")
    assert (len(data), data.label_names) == (30, ["brakes", "gears", "lights", "tyres"])
    assert data.Y.sum(axis=0).tolist() == [13, 11, 12, 15]


def test_an_array_on_one_line_is_not_one_wide_row(tmp_path):
    content = json.dumps([{"text": "a, " * 1000 + "word", "tags": "a"}] * 101)
    assert len(read(write(tmp_path, "a.json", content), tags="tags", text="text", max_columns=2)) == 101


@pytest.mark.parametrize(
    ("content", "words"),
    [
        ('[\n{"v": 1},\n{"v": 2', "line 3, column 8: this is not valid JSON"),
        ('[{"v": 1}]\n[{"v": 2}]', "line 2, column 1: this is not valid JSON"),
        ('[{"v": 1}, 2]', "item 2 is not a plain JSON object"),
        ('["late", "bill"]', "item 1 is not a plain JSON object"),
        ('// export\n[{"v": 1}]', "line 1, column 1: this is not valid JSON"),
        ("[]", "no rows of data"),
        ("[" * 5000, "too deeply"),
        ('{"v": {"0": "a", "1": "b"}, "w": {"0": 2, "1": 3}}', "orient='records'"),
        ('{"data": [{"v": 1}, {"v": 2}]}', "the rows inside its fields"),
    ],
    ids=range(9),
)
def test_other_json_is_refused_with_its_cause(tmp_path, content, words):
    with pytest.raises(InputError, match=words):
        read(write(tmp_path, "a.json", content), tags="v")


def test_a_no_break_space_in_a_fasttext_label_is_named(tmp_path):
    data = read(write(tmp_path, "a.txt", "__label__a __label__b late goal\n__label__b\u00a0late rain\n"))
    assert "line 2: a label holds a no-break space" in data.notices
