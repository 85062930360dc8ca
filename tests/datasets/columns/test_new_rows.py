"""Rows for prediction are read as the training file was."""

import json
import tracemalloc

import numpy as np
import pandas as pd
import pytest
from reader_support import INPUTS, assert_holds, read, workbook, write
from scipy import sparse

from lsmm.datasets.loading import RowReader
from lsmm.errors import InputError

TRAINING = "ref,v,zip,ok,body,tags\nA,2 kg,10,x,late goal,a\nB,5 kg,20,,goal,b\n"


def layout_of(path, **options):
    return json.loads(json.dumps(read(path, **options).layout))


@pytest.fixture
def layout(tmp_path):
    return layout_of(write(tmp_path, "a.csv", TRAINING), tags="tags", text="body", nominal="zip", id="ref")


def test_the_training_file_reads_the_same(tmp_path, layout):
    data = read(tmp_path / "a.csv", layout)
    assert_holds(data, [[2, 1, 0, 1, 1, 1], [5, 0, 1, 0, 1, 0]], np.empty((2, 0)))
    assert data.feature_names == ["v", "zip=10", "zip=20", "ok", "body:goal", "body:late"]


def test_columns_match_by_name_and_keep_their_type(tmp_path, layout):
    before = json.dumps(layout)
    rows = [["BODY", "extra", "Ok", "zip", "V", "REF"], ["Late rain", "?", None, 20.0, "3 kg", "007"]]
    rows += [[12, "?", "yes", 30, None, "008"], ["goal", "?", "no", None, "4 kg", "008"]]
    data = read(workbook(tmp_path / "b.xlsx", new=rows), layout)
    assert_holds(data, [[3, 0, 1, 0, 0, 1], [np.nan, 0, 0, 1, 0, 0], [4, np.nan, np.nan, 0, 1, 0]])
    assert (data.ids.tolist(), data.id_name) == (["007", "008", "008"], "REF")
    assert "'zip' has values that training did not ('30')" in data.notices
    assert "row 3: 'BODY' has no word that training had" in data.notices
    assert json.dumps(layout) == before


@pytest.mark.parametrize(
    ("content", "words"),
    [
        ("v,body\n2,goal\n", "lacks columns that the model was trained on: 'zip', 'ok'"),
        ("v,zip,ok,body\nyes,10,x,goal\n", "line 2: 'yes' in column 'v' is not a number"),
        ("v,zip,ok,body\n2 g,10,x,goal\n", "'v' is in 'g', but had 'kg' in training"),
        ("0 1:2\n", "has no column names"),
    ],
)
def test_unfit_files(tmp_path, layout, content, words):
    with pytest.raises(InputError, match=words):
        read(write(tmp_path, "b.txt", content), layout)


def test_identifiers_of_the_new_file(tmp_path, layout):
    path = write(tmp_path, "b.csv", "name,row_id,v,zip,ok,body\nAda,17,2,10,x,goal\n")
    assert read(path, layout).ids.tolist() == ["17"]
    assert read(path, layout, id="name").ids.tolist() == ["Ada"]
    assert read(write(tmp_path, "c.csv", "v,zip,ok,body\n2,10,x,goal\n"), layout).ids is None


def test_a_single_column_of_text_may_hold_commas(tmp_path):
    layout = layout_of(write(tmp_path, "a.csv", "body,tags\nlate goal,a\n"), tags="tags", text="body")
    for rows in "late, goal\ngoal, goal\n", '"late, goal"\n"goal; goal"\n':
        assert_holds(read(write(tmp_path, "b.csv", "body\n" + rows), layout), [[1, 1], [2, 0]])


def test_arff_with_unknown_labels_and_other_category_order(tmp_path):
    header = "@relation 'r: -C 1'\n@attribute a {{0,1}}\n@attribute k {{{}}}\n@data\n"
    layout = layout_of(write(tmp_path, "a.arff", header.format("p,q") + "1,p\n0,q\n"))
    assert_holds(read(write(tmp_path, "b.arff", header.format("q,p") + "?,q\n"), layout), [[0, 1]])


def test_libsvm_counts_as_in_training_whatever_its_width(tmp_path):
    layout = layout_of(write(tmp_path, "a.svm", "0 0:1 3:2\n1 1:5\n"))
    assert_holds(read(write(tmp_path, "b.txt", "1:7\n"), layout), [[0, 7, 0, 0]])
    data = read(write(tmp_path, "c.txt", "0 2:7 9:1\n"), layout)
    assert_holds(data, [[0, 0, 7, 0]])
    assert "left out ('x9')" in data.notices


def test_matrices_match_by_position_only_if_training_had_no_names(tmp_path):
    np.savez(tmp_path / "a.npz", X=[[0.5, 2], [3, 4], [6, 9]], Y=[[1], [0], [1]])
    sparse.save_npz(tmp_path / "b.npz", sparse.csr_matrix([[7, 8]]))
    np.savez(tmp_path / "wide.npz", [[7, 8, 9]])
    named = layout_of(write(tmp_path, "a.csv", "u,v,a\n0.5,2,1\n"), labels="a")
    headless = layout_of(write(tmp_path, "c.csv", "1,0.5,2\n"), labels=1, header_row=0)
    for layout in layout_of(tmp_path / "a.npz"), headless:
        assert_holds(read(tmp_path / "b.npz", layout), [[7, 8]])
        assert_holds(read(write(tmp_path, "b.svm", "1:7\n"), layout), [[7, 0]])
        with pytest.raises(InputError, match="has 3 features, but the training file had 2"):
            read(tmp_path / "wide.npz", layout)
    with pytest.raises(InputError, match=r"has no column names.* 'u', 'v'"):
        read(tmp_path / "b.npz", named)


@pytest.mark.parametrize("decimal", [",", None])
def test_the_decimal_mark_is_remembered(tmp_path, decimal):
    layout = layout_of(INPUTS / "weights.tsv", tags="tags", decimal=decimal)
    assert_holds(read(INPUTS / "weights_new.tsv", layout), [[4750]])
    assert_holds(read(INPUTS / "weights_new.tsv", layout, decimal="."), [[4.75]])
    assert_holds(read(write(tmp_path, "b.csv", "grams\n4.750\n12.5\n"), layout), [[4.75], [12.5]])


def test_a_percent_sign_is_needed_or_refused_as_in_training(tmp_path):
    bare, signed = (layout_of(INPUTS / name, tags="tags") for name in ("humidity.csv", "humidity_percent.csv"))
    formatted = workbook(tmp_path / "a.xlsx", "0%", data=[["humidity", "tags"], [0.85, "damp"]])
    for new in INPUTS / "humidity_new_percent.csv", formatted:
        assert_holds(read(new, signed), [[0.85]])
        with pytest.raises(InputError, match="'humidity' is in '%', but had no unit in training"):
            read(new, bare)
    for new in INPUTS / "humidity_new.csv", pd.DataFrame({"humidity": [15]}):
        assert_holds(read(new, bare), [[15]])
        for layout in signed, layout_of(formatted, tags="tags"):
            with pytest.raises(InputError, match="'humidity' has no unit, but had '%' in training"):
                read(new, layout)


def test_a_category_matches_whatever_its_float_type(tmp_path):
    frame = pd.DataFrame({"dose": [0.1, 0.7], "tags": ["a", "b"]})
    narrow = frame.astype({"dose": "float32"})
    narrow.to_parquet(tmp_path / "a.parquet")
    forms = [frame, narrow, tmp_path / "a.parquet", write(tmp_path, "a.csv", frame.to_csv(index=False))]
    forms += [narrow.astype({"dose": kind}) for kind in ("float64", "Float32", "category", "float16")]
    for trained in forms:
        layout = layout_of(trained, tags="tags", nominal="dose")
        for new in forms:
            assert_holds(read(new, layout), np.eye(2))
    typed = layout_of(write(tmp_path, "b.csv", "dose,tags\n0.10,a\n0.70,b\n"), tags="tags", nominal="dose")
    assert_holds(read(frame, typed), np.eye(2))
    assert_holds(read(tmp_path / "a.csv", typed), np.zeros((2, 2)))


def test_row_numbers_count_empty_rows(tmp_path):
    layout = layout_of(INPUTS / "humidity.csv", tags="tags")
    sheet = workbook(tmp_path / "a.xlsx", data=[["Title"], [], ["humidity", "room"], [12, "hall"], [], [88, "cellar"]])
    lines = write(tmp_path, "a.jsonl", '{"humidity": 12, "room": "hall"}\n\n{"humidity": 88}\n')
    for path in INPUTS / "humidity_gap.csv", sheet, lines:
        assert read(path, layout).row_numbers.tolist() == [1, 3]
    assert read([sheet, lines], layout).row_numbers.tolist() == [1, 3, 4, 6]


def test_one_long_identifier_costs_only_its_own_length(tmp_path):
    layout = layout_of(INPUTS / "humidity.csv", tags="tags")
    path = write(tmp_path, "a.csv", f"id,humidity\n{'x' * 20_000},5\n" + "".join(f"{n},{n}\n" for n in range(1500)))
    tracemalloc.start()
    data, peak = read(path, layout), tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert (len(data.ids[0]), len(data)) == (20_000, 1501)
    assert peak < 5e6


@pytest.mark.parametrize("text", ["the tap drips", "the kitchen tap drips. " * 30, "~nobody knows"])
@pytest.mark.filterwarnings("ignore:Text 1")
def test_one_string_is_not_taken_for_a_text(text):
    reader = RowReader(layout_of(INPUTS / "label_columns.csv", labels=-3, text="text", id="id"))
    with pytest.raises(InputError, match="To predict a text, put it in a list"):
        reader.read(text)
    assert reader.read_texts([text]).texts["text"].tolist() == [text.strip()]
