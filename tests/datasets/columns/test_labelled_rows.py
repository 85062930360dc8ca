"""Rows to score line up with the training file, and numbered tags get their names."""

import numpy as np
import pytest
from reader_support import INPUTS, assert_holds, read, write

from lsmm.datasets.options import input_files
from lsmm.errors import InputError


@pytest.fixture
def scored(tmp_path):
    def scored(training, new, suffix=".csv", new_options=None, **options):
        trained = read(write(tmp_path, "train" + suffix, training), **options)
        return read(write(tmp_path, "new" + suffix, new), trained.layout, trained.label_names, **(new_options or {}))

    return scored


def test_tags_line_up_and_unseen_ones_come_last(scored):
    data = scored("v,tags\n2,b;c\n5,d\n", "tags,v\nD;a,7\nb,9\n", tags="tags")
    assert data.label_names == ["b", "c", "d", "a"]
    assert_holds(data, [[7], [9]], [[0, 0, 1, 1], [1, 0, 0, 0]])


def test_a_known_tag_is_not_split_where_the_separator_does_not_occur(scored):
    data = scored('v,tags\n2,"a;b, c"\n5,a\n', 'v,tags\n7,"b, c"\n', tags="tags")
    assert (data.label_names, data.Y.tolist()) == (["a", "b, c"], [[0, 1]])


def test_the_training_options_are_remembered(scored):
    data = scored("v,t\n2,a/b\n5,\n", "v,t\n7,\n9,b/a\n", tags="t", tag_separator="/", empty_labels="untagged")
    assert_holds(data, [[9]], [[1, 1]])
    assert data.row_numbers.tolist() == [2]


def test_label_columns_are_found_by_name(scored):
    assert_holds(scored("v,a,b\n2,1,0\n5,0,1\n", "b,a,v\n1,0,7\n", labels=-2), [[7]], [[0, 1]])
    with pytest.raises(InputError, match="lacks labels of the model: 'b'"):
        scored("v,a,b\n2,1,0\n5,0,1\n", "a,v\n1,7\n", labels=-2, new_options={"labels": "a"})


def test_a_missing_label_column_is_named_at_once():
    data = read(INPUTS / "label_columns.csv", labels="garden,plumbing,wiring", text="text", id="id")
    with pytest.raises(InputError, match="lacks labels of the model: 'wiring'"):
        read(INPUTS / "label_column_missing.csv", data.layout, data.label_names)


@pytest.mark.parametrize("names", [None, ["garden", "plumbing", "wiring"]])
def test_lists_of_numbers_stay_lists(names):
    data = read(INPUTS / "numbered_tags.csv", tags="tags", text="text", id="id", label_names=names)
    checked = read(INPUTS / "numbered_tags_checked.csv", data.layout, data.label_names)
    assert (checked.label_names, checked.Y.tolist()) == (names or ["0", "1", "2"], [[1, 1, 0]] * 4)


def test_rows_of_bits_stay_rows_of_bits(scored):
    assert scored("v,t\n2,010\n5,101\n", "v,t\n7,110\n", tags="t").Y.tolist() == [[1, 1, 0]]


def test_another_separator_counts_only_where_it_gives_known_labels(scored):
    training = "v,t\n2,a;b\n5,c\n"
    assert scored(training, 'v,t\n7,"a, c"\n', tags="t").Y.tolist() == [[1, 0, 1]]
    assert scored(training, 'v,t\n7,"x, y"\n', tags="t").label_names == ["a", "b", "c", "x, y"]
    with pytest.raises(InputError, match="could be one tag or several"):
        scored(training, 'v,t\n7,"a, y"\n', tags="t")


def test_a_cross_keeps_its_meaning_where_no_tick_shows_it(scored):
    assert scored("v,a\n2,✓\n5,x\n", "v,a\n7,x\n", labels="a").Y.tolist() == [[0]]


def test_libsvm_labels_that_do_not_occur(scored):
    data = scored("0 1:2\n3 2:5\n", "3,7 1:9\n", ".svm")
    assert data.label_names == ["label0", "label3", "label7"]
    assert_holds(data, [[9, 0]], [[0, 1, 1]])


def test_a_layout_without_labels_needs_the_option(tmp_path):
    path = write(tmp_path, "a.csv", "v,tags\n2,a\n5,b\n")
    layout = read(path, tags="tags").layout
    del layout["labels"]
    with pytest.raises(InputError, match="does not say which columns are labels"):
        read(path, layout, ["b", "a"])
    assert read(path, layout, ["b", "a"], tags="tags").Y.tolist() == [[0, 1], [1, 0]]


@pytest.mark.parametrize(
    "names",
    [
        "joy\nanger\nfear\n",
        "0\tjoy\r\n1\tanger\r\n2\tfear",
        '["joy", "anger", "fear"]',
        '{"0": "joy", "1": "anger", "2": "fear"}',
        '{"joy": 0, "anger": 1, "fear": 2}',
    ],
)
@pytest.mark.parametrize(
    ("content", "options"),
    [
        ('v,t\n2,"0,2"\n5,2\n', {"tags": "t"}),
        ('v,t\n2,"[1, 0, 1]"\n5,"[0, 0, 1]"\n', {"labels": "t"}),
        ("0,2 1:2\n2 1:5\n", {}),
    ],
)
def test_numbered_labels_get_names_from_a_file(tmp_path, names, content, options):
    path = write(tmp_path, "a.txt", content)
    data = read(path, label_names=write(tmp_path, "names.txt", names), **options)
    (tmp_path / "names.txt").unlink()
    for each in data, read(path, data.layout, data.label_names):
        assert each.label_names == ["joy", "anger", "fear"]
        np.testing.assert_array_equal(each.Y, [[1, 0, 1], [0, 0, 1]])


@pytest.mark.parametrize(
    ("names", "words"), [("joy\nanger\n", "no name for the tags '2'"), ("0,joy\n1,Joy\n2,fear", "empty or repeated")]
)
def test_names_that_do_not_fit(tmp_path, names, words):
    with pytest.raises(InputError, match=words):
        read(write(tmp_path, "a.csv", "v,t\n2,0\n5,2\n"), tags="t", label_names=write(tmp_path, "n.txt", names))


def test_every_file_that_reading_depends_on_is_listed(tmp_path):
    files = [str(write(tmp_path, name, "x")) for name in ("a-train.arff", "a-test.arff", "a.xml", "b.xml", "n.txt")]
    assert input_files(files[:2], {"labels": files[3], "label_names": files[4]}) == files
    assert input_files(files[4], {"labels": 3}) == files[4:]
