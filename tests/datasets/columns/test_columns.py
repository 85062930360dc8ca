"""Which columns become labels, features, identifiers and groups."""

import inspect
import subprocess
import sys

import jsonschema
import numpy as np
import pytest
from reader_support import assert_holds, read, write

from lsmm.datasets.cells import words as words_of
from lsmm.datasets.dataset import Dataset
from lsmm.datasets.loading import load_dataset
from lsmm.datasets.options import LABELLED_ROW_OPTIONS, NEW_ROW_OPTIONS, READER_OPTIONS
from lsmm.errors import InputError

nan = np.nan


@pytest.fixture
def csv(tmp_path):
    return lambda content, **options: read(write(tmp_path, "a.csv", content), **options)


@pytest.mark.parametrize("labels", [["tag_a", "tag_b"], "TAG_A, Tag B", "tag_*", "tag_", 2, "2", ["2"]])
def test_labels_by_names_prefix_or_count(csv, labels):
    data = csv("code,tag_a,tag_b,v\n7,1,0,0.5\n9,1,1,2\n", labels=labels, id="code")
    assert_holds(data, [[0.5], [2]], [[1, 0], [1, 1]])
    assert (data.label_names, data.ids.tolist(), data.id_name) == (["tag_a", "tag_b"], ["7", "9"], "code")


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({}, "Columns of yes and no: 'news'. Perhaps tags: 'tags'"),
        ({"labels": "nwes"}, "no column 'nwes' (for `labels`). Did you mean 'news'?"),
        ({"labels": 1}, "For 'news', set `labels` to -1"),
        ({"labels": 9}, "`labels` is 9, but 3 columns"),
        ({"labels": 0}, "`labels` is 0"),
        ({"labels": "tags"}, "line 2: 'a;b' in 'tags' is not a yes or no"),
        ({"labels": "news", "tags": "tags"}, "not both"),
        ({"labels": "news", "id": "news"}, "'news' cannot both hold labels"),
        ({"labels": "news", "text": "v", "ignore": "v"}, "'v' is in both `ignore` and `text`"),
        ({"labels": "news", "ignore": "v,tags"}, "no features left"),
        ({"labels": 1.5}, "`labels` cannot be 1.5"),
        ({"labels": "news", "empty_labels": "zero"}, "Choose 'absent' or 'untagged'"),
        ({"labels": "news", "encoding": "klingon"}, "`encoding` is 'klingon', which is not known"),
    ],
)
def test_wrong_options_are_explained(csv, options, words):
    with pytest.raises(InputError) as caught:
        csv("v,tags,news\n0.5,a;b,1\n2,b,0\n", **options)
    assert words in str(caught.value)


@pytest.mark.parametrize("gap", ["", "NA", "?", "-", "#N/A"])
def test_a_missing_label_is_not_read_as_no(csv, gap):
    content = f"v,a,b\n2,1,0\n5,{gap},1\n7,0,1\n"
    with pytest.raises(InputError, match=r"line 3: the label 'a' is missing .* `empty_labels`"):
        csv(content, labels=-2)
    assert_holds(csv(content, labels=-2, empty_labels="absent"), [[2], [5], [7]], [[1, 0], [0, 1], [0, 1]])
    data = csv(content, labels=-2, empty_labels="untagged")
    assert_holds(data, [[2], [7]], [[1, 0], [0, 1]])
    assert data.row_numbers.tolist() == [1, 3]


def test_unticked_cells_are_no_unless_many_rows_have_no_tick(csv):
    content = "v,a,b\n2,x,\n5,,\n7,,1\n"
    with pytest.raises(InputError, match=r"line 3: 1 of 3 rows have no mark at all.*`empty_labels`"):
        csv(content, labels=-2)
    assert_holds(csv(content, labels=-2, empty_labels="untagged"), [[2], [7]], [[1, 0], [0, 1]])
    data = csv(content + "11,x,\n17,x,\n", labels=-2)
    assert data.Y.tolist() == [[1, 0], [0, 0], [0, 1], [1, 0], [1, 0]]
    assert "empty cells (6) were read as no. That leaves 1 row without labels" in data.notices
    with pytest.raises(InputError, match="no example of a no"):
        csv(content, labels=-2, empty_labels="unknown")


def test_minus_one_beside_zero_is_refused(csv):
    with pytest.raises(InputError, match="may mean unknown"):
        csv("v,a\n2,1\n5,0\n7,-1\n", labels="a")


@pytest.mark.parametrize(
    "cell", ["news;sport", " Sport ; news;", "news|sport", "news, sport", "['news', 'sport']", "['news' 'sport']"]
)
def test_tags(csv, cell):
    data = csv(f'v,tags\n2,"{cell}"\n5,sport\n7,sport\n', tags="tags")
    assert (data.label_names, data.Y.tolist()) == (["news", "sport"], [[1, 1], [0, 1], [0, 1]])


def test_an_empty_tag_cell_is_counted_or_left_out(csv):
    content = "v,tags\n2,a\n5,\n7,b\n11\n"
    with pytest.raises(InputError, match=r"line 3: 2 of 4 rows have an empty 'tags' cell.*`empty_labels`"):
        csv(content, tags="tags")
    data = csv(content + "3.5,a\n" * 5 + "4,[]\n", tags="tags")
    assert data.Y[:4].tolist() == [[1, 0], [0, 0], [0, 1], [0, 0]]
    assert "2 rows with an empty 'tags' cell" in data.notices
    unknown = csv(content + "4,[]\n", tags="tags", empty_labels="unknown").Y
    np.testing.assert_array_equal(unknown, [[1, 0], [nan, nan], [0, 1], [nan, nan], [0, 0]])
    assert "empty 'tags'" not in csv(content, tags="tags", empty_labels="absent").notices
    data = csv(content, tags="tags", empty_labels="untagged")
    assert_holds(data, [[2], [7]], [[1, 0], [0, 1]])
    assert "2 rows left out" in data.notices
    with pytest.raises(InputError, match="line 3: 'N/A' in 'tags' says that the tags are missing"):
        csv(content.replace("5,", "5,N/A"), tags="tags")


def test_two_separators(csv):
    assert csv('v,tags\n2,"a;b, c"\n5,a\n', tags="tags").label_names == ["a", "b, c"]
    mixed = 'v,tags\n2,a;b\n5,"a, c"\n'
    with pytest.raises(InputError, match="line 3: 'a, c' could be one tag or several"):
        csv(mixed, tags="tags")
    assert csv(mixed, tags="tags", tag_separator=";,").Y.tolist() == [[1, 1, 0], [1, 0, 1]]
    spaced = "v,tags\n2,a b\n5,a\n"
    assert "set `tag_separator`" in csv(spaced, tags="tags").notices
    assert csv(spaced, tags="tags", tag_separator=" ").Y.tolist() == [[1, 1], [1, 0]]


def with_column(name, cells):
    return f"{name},v,a\n" + "".join(f"{cell},{row}.5,{row % 2}\n" for row, cell in enumerate(cells))


@pytest.mark.parametrize(
    ("name", "cells"),
    [
        ("ID", ["007", "012", "9007199254740993"]),
        ("item id", ["1.1", "1.2", "2.10"]),
        ("customerId", ["40", "17", "40"]),
        ("", ["0", "1", "2"]),
        ("Unnamed: 0", ["4", "9", "2"]),
        ("Order No", ["1001", "1007", "1003"]),
        ("thing", [str(n) for n in (3, 1, 2, 4, 5, 9, 8, 7, 6, 10)]),
        ("file", ["a.png", "b.png", "c.png"]),
    ],
)
def test_an_identifier_is_kept_as_written_and_is_no_feature(csv, name, cells):
    data = csv(with_column(name, cells), labels="a")
    assert (data.feature_names, data.ids.tolist()) == (["v"], cells)
    assert "taken as the identifier" in data.notices


@pytest.mark.parametrize(
    ("cells", "words"), [([n * n * 7 for n in range(12)], "may be identifiers"), ([45293, 45365], "may be dates")]
)
def test_doubtful_numbers_are_used_but_not_silently(csv, cells, words):
    data = csv(with_column("w", cells), labels="a")
    assert data.X[:, 0].tolist() == cells
    assert words in data.notices
    assert csv(with_column("w", cells), labels="a", numeric="w").notices == ""


def test_options_override_the_looks(csv):
    content = with_column("shop_id", [40, 17, 40])
    assert csv(content, labels="a", numeric="shop_id").X[:, 0].tolist() == [40, 17, 40]
    assert csv(content, labels="a", nominal="shop_id").feature_names == ["shop_id=17", "shop_id=40", "v"]


@pytest.mark.parametrize("cells", [["2024-01-02", "2024-01-02"], ["31 Jan 2024", ""], ["", ""], ["ok", "ok"]])
def test_dates_and_constants_are_left_out_with_a_notice(csv, cells):
    data = csv(with_column("w", cells), labels="a")
    assert data.feature_names == ["v"]
    assert "left out of the features ('w')" in data.notices


@pytest.mark.parametrize(
    ("cells", "expected"),
    [
        (["2", "", "n/a"], [[2], [nan], [nan]]),
        (["Yes", "no", ""], [[1], [0], [nan]]),
        (["red", "", "RED", "NA"], [[0, 1], [nan, nan], [0, 1], [1, 0]]),
    ],
)
def test_missing_features_stay_missing(csv, cells, expected):
    data = csv(with_column("w", cells), labels="a")
    np.testing.assert_array_equal(data.X[:, :-1], expected)
    assert "in 'w'. Each stays NaN" in data.notices


@pytest.mark.parametrize(
    ("cells", "expected"),
    [(["x", "", "x"], [[1], [0], [1]]), (["+", "-"], [[1], [0]]), (["x", "y", "x"], [[1, 0], [0, 1], [1, 0]])],
)
def test_ticks_and_letters_as_features(csv, cells, expected):
    assert csv(with_column("w", cells), labels="a").X[:, :-1].tolist() == expected


def test_text_columns_are_word_counts(csv):
    data = csv("title,v,body,tags\nGoal!,2,Late goal; LATE win,a\nRain,5,,b\n", tags="tags", text="title,body")
    assert data.feature_names == ["title:goal", "title:rain", "v", "body:goal", "body:late", "body:win"]
    assert data.X.format == "csr"
    assert_holds(data, [[1, 0, 2, 1, 2, 1], [0, 1, 5, 0, 0, 0]])
    assert data.text_spans == [[0, 2], [3, 6]]
    assert data.take([1]).texts["title"].tolist() == ["Rain"]


def test_sentences_are_taken_for_text_with_a_notice(csv):
    data = csv("body,tags\nwe won the cup,a\nit will rain all day,b\n", tags="tags")
    assert data.X.sum() == 9
    assert "'body' read as free text" in data.notices


def test_words_in_other_scripts():
    assert words_of("Straße, CAFÉ a 東京都 हिन्दी") == ["strasse", "café", "東京", "京都", "हिन्दी"]


def test_groups(csv):
    content = "v,site,a\n0,North,1\n5,south,0\n-0.0,north ,0\n"
    data = csv(content, labels="a", group="site")
    assert (data.groups.tolist(), data.feature_names, data.notices) == (["North", "south", "North"], ["v"], "")
    with pytest.raises(InputError, match="line 3: the group 'site' is empty"):
        csv(content.replace("south", ""), labels="a", group="site")


def test_files_are_stacked_by_column_name(tmp_path):
    first = write(tmp_path, "a.csv", "v,k,tags\n2,red,a\n3.5,red,a\n")
    data = read([first, write(tmp_path, "b.tsv", "TAGS\tk\tv\nb\tblue\t7\n")], tags="tags")
    assert_holds(data, [[2, 0, 1], [3.5, 0, 1], [7, 1, 0]], [[1, 0], [1, 0], [0, 1]])
    with pytest.raises(InputError, match="cannot be stacked: only one has 'k'"):
        read([first, write(tmp_path, "c.csv", "v,tags\n2,a\n")], tags="tags")


def test_paths_that_are_no_file(tmp_path):
    for path, words in (tmp_path, "is a folder"), (tmp_path / "b.csv", "does not exist"), ([], "Give the path"):
        with pytest.raises(InputError, match=words):
            load_dataset(path)


def test_a_dataset_from_arrays():
    data = Dataset(X=[[1], [2], [3]], Y=[[True], [False], [True]], feature_names=["v"], label_names=["a"])
    assert_holds(data.take(np.array([False, True, True])), [[2], [3]], [[0], [1]])
    assert data.ids is data.groups is None
    with pytest.raises(InputError, match="only 0 and 1"):
        Dataset(X=[[1]], Y=[[2]], feature_names=["v"], label_names=["a"])
    with pytest.raises(InputError, match=r"Y has shape \(1, 1\), but there are 2 rows"):
        Dataset(X=[[1], [2]], Y=[[1]], feature_names=["v"], label_names=["a"])


def test_the_schema_lists_the_arguments():
    jsonschema.Draft202012Validator.check_schema({"properties": READER_OPTIONS})
    assert list(READER_OPTIONS) == list(inspect.signature(load_dataset).parameters)[1:]
    assert set(NEW_ROW_OPTIONS) < set(LABELLED_ROW_OPTIONS) < set(READER_OPTIONS)


def test_reading_a_csv_loads_no_other_format(tmp_path):
    script = """
import sys, lsmm.datasets.options
assert "numpy" not in sys.modules
lsmm.load_dataset(sys.argv[1], labels="a")
assert not {"scipy", "pandas", "sklearn", "openpyxl", "pyarrow"} & set(sys.modules)
"""
    subprocess.run([sys.executable, "-c", script, write(tmp_path, "a.csv", "v,a\n2,1\n")], check=True)
