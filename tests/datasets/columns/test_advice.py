"""Following the advice of a refusal or a notice ends it, and gives the right labels and features.

The advice on lists, `label_values`, corrections and times is followed in their own tests.
"""

import pytest
from reader_support import dense, read, tags_of_rows, write

from lsmm.errors import InputError

TAGS = {"tags": "t"}
PAIRS = {"labels": "a,b"}
LONG_FORM = "text,t\nlate parcel,a\nlate parcel,b\nwrong bill,b\n"
VERDICTS = "v,t,answer\n2,a,accept\n5,b,reject\n9,b,reject\n"
EMPTY = [("absent", "a||b"), ("untagged", "a|b"), ("unknown", "a|a?;b?|b")]


def follow(source, options, words, advice, *trained):
    try:
        message = read(source, *trained, **options).notices
    except InputError as error:
        message = str(error)
    (line,) = [line for line in message.split("\n") if words in line]
    assert all(f"`{option}`" in line for option, value in advice.items() if value is not None)
    data = read(source, *trained, **options | advice)
    assert words not in data.notices
    return data


@pytest.mark.parametrize(
    ("content", "options", "words", "advice", "right"),
    [
        ("v,a,b\n2,1,0\n5,0,1\n", {}, "does not say which", PAIRS, "a|b"),
        ("v,t\n2,a\n5,b\n", {}, "does not say which", TAGS, "a|b"),
        ("v,a\n2,1\n5,0\n", {"labels": 1}, "set `labels` to -1", {"labels": -1}, "a|"),
        ('v,t\n2,"[1, 0]"\n', {"labels": -1}, "only part", {"labels": "t"}, "t_1"),
        ("v,t\n2,a;b\n5,b\n", {"labels": "t"}, "not a yes or no", {"labels": None, **TAGS}, "a;b|b"),
        ("v,p,q\n2,a,\n5,a,b\n", {"labels": "p,q"}, "not a yes or no", {"labels": None, "tags": "p,q"}, "a|a;b"),
        ("v,a\n2,1\n5,3\n7,5\n", {"labels": "a"}, "'1', '3', '5'", {"label_values": "1=no,3=no,5=yes"}, "||a"),
        ("v,a\n2,0%\n5,60%\n", {"labels": "a"}, "0%=no,60%=yes", {"label_values": "0%=no,60%=yes"}, "|a"),
        ("v,a,b\n2,1,0\n5,1,1\n", {"tags": "a,b"}, "hold yes and no", {"tags": None, **PAIRS}, "a|a;b"),
        ("v,a\n2,y\n5,x\n", {"labels": "a"}, "could mean yes", {"label_values": "x=no"}, "a|"),
        *(
            (content, options, words, {"empty_labels": choice}, right)
            for choice, right in EMPTY
            for content, options, words in [
                ("v,a,b\n2,1,0\n5,,\n7,0,1\n", PAIRS, "is missing"),
                ("v,t\n2,a\n5,\n7,b\n", TAGS, "have an empty"),
                ("v,t\n2,a\n5,n/a\n7,b\n", TAGS, "says that the tags are missing"),
            ]
        ),
        ("v,a,b\n2,x,\n5,,\n7,,x\n", PAIRS, "no mark at all", {"empty_labels": "untagged"}, "a|b"),
        ("v,a,b\n2,x,\n5,,\n7,,x\n", PAIRS, "no mark at all", {"empty_labels": "absent"}, "a||b"),
        ("v,a\n2,x\n5,\n", {"labels": "a"}, "were read as no", {"empty_labels": "untagged"}, "a"),
        ("v,a\n2,x\n5,\n", {"labels": "a", "empty_labels": "unknown"}, "no example", {"empty_labels": "absent"}, "a|"),
        ("v,t\n" + "2,a\n" * 4 + "5,\n", TAGS, "read as no labels", {"empty_labels": "untagged"}, "a|a|a|a"),
        ("v,a,b\n2,1,\n5,0,\n", PAIRS | {"empty_labels": "untagged"}, "fully", {"empty_labels": "unknown"}, "a;b?|b?"),
        ('v,t\n2,a;b\n5,"a, c"\n', TAGS, "one tag or several", {"tag_separator": ";"}, "a;b|a, c"),
        ('v,t\n2,a;b\n5,"a, c"\n', TAGS, "one tag or several", {"tag_separator": ";,"}, "a;b|a;c"),
        ("v,t\n2,a/b\n5,c/b\n", TAGS, "may be lists", {"tag_separator": "/"}, "a;b|b;c"),
        ("v,t\n2,a]\n5,b\n", TAGS, "like a piece of a list", {"tag_separator": ";"}, "a]|b"),
        ("v,t\n2,2024-03-01 00:00:00\n", TAGS, "is a date", {"tag_separator": ";"}, "2024-03-01 00:00:00"),
        ('v,t\n2,"a, b"\n5,"a, b, c"\n', TAGS, "occur together", {"tag_separator": ","}, "a;b|a;b;c"),
        ('v,t\n2,"a, b"\n5,"a, b, c"\n', TAGS, "occur together", {"label_names": ["a, b", "c"]}, "a, b|a, b;c"),
        ("v,t\n2,on;off;off\n5,on;on;off\n", TAGS, "3 entries", {"label_values": "on=yes,off=no"}, "t_1|t_1;t_2"),
        ("v,p,q\n2,a,None\n5,b,c\n", {"tags": "p,q"}, "from gaps", {"label_values": "None=no"}, "a|b;c"),
        ("v,t\n2,{'a': 'on'}\n5,{'b': 'on'}\n", TAGS, "not clear", {"label_values": "on=yes"}, "a|b"),
        (LONG_FORM, TAGS | {"text": "text"}, "but another tag", {"id": "text"}, "a;b|b"),
        ("k,v,t\np,2,a\np,5,b\n", TAGS | {"id": "k"}, "but another 'v'", {"id": None, "group": "k"}, "a|b"),
        ("k,u,v,t\np,3,2,a\np,3,5,b\n", TAGS | {"id": "k"}, "but another 'v'", {"ignore": "v"}, "a;b"),
        (VERDICTS, TAGS, "accepted lines", {"nominal": "answer"}, "a|b|b"),
        (
            "v,t\n2,0\n5,1\n",
            TAGS | {"label_descriptions": ["a", "b"]},
            "lists none",
            {"label_descriptions": None, "label_names": ["a", "b"]},
            "a|b",
        ),
    ],
)
def test_advice_on_labels(tmp_path, content, options, words, advice, right):
    assert "|".join(tags_of_rows(follow(write(tmp_path, "a.csv", content), options, words, advice))) == right


@pytest.mark.parametrize(
    ("heading", "cells", "words", "advice", "right"),
    [
        ("k id", ["7", "9"], "taken as the identifier", {"numeric": "k id"}, [[7], [9]]),
        ("k id", ["7", "9"], "taken as the identifier", {"nominal": "k id"}, [[1, 0], [0, 1]]),
        ("k id", ["7", "9"], "taken as the identifier", {"id": "k id"}, [[], []]),
        ("k", ["red", "blue"], "taken as the identifier", {"text": "k"}, [[0, 1], [1, 0]]),
        ("k id", ["p", "", "p"], "identifier", {"nominal": "k id"}, [[1], [0], [1]]),
        ("k", ["red", "Red"], "one word throughout", {"nominal": "k"}, [[0, 1], [1, 0]]),
        ("k", ["[10]", "[10 20]"], "differ in length", {"text": "k"}, [[1, 0], [1, 1]]),
        ("a", ["1", "0"], "repeat the labels", {"numeric": "a"}, [[1], [0]]),
        ("k", ["aa aa aa aa", "bb bb bb bb"], "as free text", {"text": "k"}, [[4, 0], [0, 4]]),
        ("k", ["aa aa aa aa", "bb bb bb bb"], "as free text", {"ignore": "k"}, [[], []]),
        ("k", ["p", "p", "7"], "though some cells", {"nominal": "k"}, [[0, 1], [0, 1], [1, 0]]),
        ("k", ["p", "P", "q", "q"], "were merged", {"nominal": "k"}, [[0, 1, 0], [1, 0, 0], [0, 0, 1], [0, 0, 1]]),
        ("k", ["p", "p", "p."], "kept apart", {"nominal": "k"}, [[1, 0], [1, 0], [0, 1]]),
        ("k", ["40000", "45000"], "may be dates", {"numeric": "k"}, [[40000], [45000]]),
        ("k", ["40000", "45000"], "may be dates", {"time": "k"}, [[], []]),
        ("k", ["3", "1", "2"], "may be identifiers", {"id": "k"}, [[], [], []]),
        ("k", ["3", "few", "3"], "is not a number", {"nominal": "k"}, [[1, 0], [0, 1], [1, 0]]),
        ("k", ["3 kg", "5 lb"], "another unit", {"ignore": "k"}, [[], []]),
        ("k", ['"1,234"', "5"], "could be", {"decimal": ","}, [[1.234], [5]]),
        ("k", ['"1,234"', "5"], "could be", {"decimal": "."}, [[1234], [5]]),
        ("k", ['"1,5"', "5"], "decimal comma", {"decimal": ","}, [[1.5], [5]]),
    ],
)
def test_advice_on_features(tmp_path, heading, cells, words, advice, right):
    lines = [f"{heading},v,t", *(f"{cell},{7 + 4 * (row > 0)},{'ab'[row % 2]}" for row, cell in enumerate(cells))]
    data = follow(write(tmp_path, "a.csv", "\n".join(lines)), TAGS, words, advice)
    assert dense(data.X)[:, :-1].tolist() == right


def test_advice_on_a_table_without_features(tmp_path):
    data = follow(write(tmp_path, "a.csv", "k,t\nred,a\nblue,b\n"), TAGS, "no features left", {"text": "k"})
    assert data.feature_names == ["k:blue", "k:red"]


@pytest.mark.parametrize(
    ("heading", "lines", "words", "advice"),
    [
        ("k", "k,t\n1,b\n0,a\n", "in another order", {"id": "k"}),
        ("", ",t\n1,b\n0,a\n", "in another order", {"id": "column1"}),
        ("k", "k,t\n1,b\n5,b\n0,a\n", "by position", {"id": "k"}),
        ("id", "id,t\n0,a\n7,b\n", "has no labels", {"empty_labels": "untagged"}),
    ],
)
def test_advice_on_label_files(tmp_path, heading, lines, words, advice):
    options = TAGS | {"label_file": write(tmp_path, "y.csv", lines)}
    data = follow(write(tmp_path, "x.csv", f"{heading},v\n0,2\n1,5\n"), options, words, advice)
    assert (data.X[:, 0].tolist(), tags_of_rows(data)) == ([2, 5][: len(data)], ["a", "b"][: len(data)])
    assert len(data) == (1 if "empty_labels" in advice else 2)


def test_advice_on_rows_to_score(tmp_path):
    trained = read(write(tmp_path, "a.csv", "v,a,b\n2,1,0\n5,0,1\n"), **PAIRS)
    path = write(tmp_path, "new.csv", "v,t\n2,b\n5,a\n")
    for advice in TAGS, {"label_file": write(tmp_path, "y.csv", "a,b\n0,1\n1,0\n")}:
        assert tags_of_rows(follow(path, {}, "lacks labels", advice, trained.layout, trained.label_names)) == ["b", "a"]
