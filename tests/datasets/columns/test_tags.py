"""Each way of writing a row's tags gives the same labels, or a message that names the option."""

import pandas as pd
import pytest
from reader_support import read, write

from lsmm.errors import InputError


def tagged(*cells, **options):
    return read(pd.DataFrame({"v": [row + 0.5 for row in range(len(cells))], "t": cells}), **{"tags": "t"} | options)


@pytest.mark.parametrize(
    "cell",
    [
        *('["a b", "c"]', "('a b', 'c')", "{'a b', 'c'}", "['a b' 'c']", "['a b'\n 'c']", "[u'a b', u'c']"),
        *("[a b, c]", "(a b, c)", "[a b; c]", '{"a b",c}', '{"a b",c,NULL}', "ARRAY['a b','c']", 'c("a b", "c")'),
        *("array(['a b', 'c'], dtype=object)", "array(['a b', 'c'], dtype='<U3')", "frozenset({'a b', 'c'})"),
        *("[np.str_('a b'), np.str_('c')]", "WrappedArray(a b, c)", "'a b', 'c'", '"a b";"c"', "[a b][c]"),
        *('[["a b"], ["c"]]', '"[\\"a b\\", \\"c\\"]"', '["a\\u0020b", "c", null]', "['a\\x20b', 'c']"),
        *('{"a b": true, "c": true, "d": false}', "{'a b': 1.0, 'c': 1.0, 'd': 0.0}", '{"accept": ["a b", "c"]}'),
        *("[{'id': 1, 'name': 'a b'}, {'id': 0, 'name': 'c'}]", '[{"value": {"choices": ["a b", "c"]}}]'),
        *("a b\uff1bc", "a b\u3001c", "a b\u060c c", "a b\uff5cc", "|a b|c|"),
    ],
)
def test_spellings_of_two_tags(cell):
    data = tagged(cell, "c")
    assert (data.label_names, data.Y.tolist(), data.notices) == (["a b", "c"], [[1, 1], [0, 1]], "")


@pytest.mark.parametrize("cell", ["[]", "{}", "()", "set()", "character(0)", "array([], dtype=object)", '[""]'])
def test_spellings_of_no_tags(cell):
    assert tagged(cell, "c", empty_labels="untagged").Y.tolist() == [[0], [1]]


@pytest.mark.parametrize(
    "tag", ["C++", "f(x)", "Drama (TV)", "(no genres listed)", "it's", "'90s", "<18", '5" disk', "[WIP] fix", "a:b"]
)
def test_marks_that_belong_to_a_tag(tag):
    assert set(tagged(tag, f"{tag};z").label_names) == {tag, "z"}


@pytest.mark.parametrize(
    "spell",
    [
        *("[{}, {}, {}]", "[{} {} {}]", "[{}. {}. {}.]", "({}, {}, {})", "{{{},{},{}}}", "array([{}, {}, {}])"),
        *("tensor([{}., {}., {}.])", "[np.int64({}), np.int64({}), np.int64({})]", "['{}', '{}', '{}']"),
    ],
)
@pytest.mark.parametrize("option", ["tags", "labels"])
def test_a_vector_is_a_row_of_labels(spell, option):
    rows = [[1, 0, 0], [0, 1, 1], [0, 0, 0]]
    data = tagged(*(spell.format(*row) for row in rows), **{"tags": None, option: "t"})
    assert (data.label_names, data.Y.tolist()) == (["t_1", "t_2", "t_3"], rows)


@pytest.mark.parametrize(
    "cells",
    [
        ("1,0,0", "0,1,1"),
        ("1 0 0", "0 1 1"),
        ("100", "011"),
        ("yes;no;no", "No;Yes;Yes"),
        ("[1, -1, -1]", "[-1, 1, 1]"),
        ("[True, False, False]", "[false, true, true]"),
        ("{t,f,f}", "{f,t,t}"),
        ("[Y, N, N]", "[n, y, y]"),
        ("wahr;falsch;falsch", "falsch;wahr;wahr"),
        ("[\u2713, \u2717, \u2717]", "[\u2717, \u2713, \u2713]"),
    ],
)
def test_other_vectors(cells):
    assert tagged(*cells).Y.tolist() == [[1, 0, 0], [0, 1, 1]]


@pytest.mark.parametrize(("yes", "no"), [("1L", "0L"), ("1.0f", "0.0f"), ("present", "absent"), ("\u2713", "x")])
def test_a_vector_in_unknown_words_gets_a_notice(yes, no):
    data = tagged(f"[{yes}, {no}, {no}]", f"[{no}, {yes}, {yes}]")
    assert set(data.label_names) == {yes, no}
    assert "every cell of 't' has 3 entries" in data.notices


@pytest.mark.parametrize("gap", ["null", "None", "nan", "NULL"])
def test_a_gap_in_a_vector_keeps_its_position(gap):
    cells = f"[1, {gap}, 0]", f"[{gap}, 1, 0]", f"[0, {gap}, 1]"
    with pytest.raises(InputError, match=r"row 1: the label 't_2' is missing .* `empty_labels`"):
        tagged(*cells)
    assert tagged(*cells, empty_labels="absent").Y.tolist() == [[1, 0, 0], [0, 1, 0], [0, 0, 1]]
    assert tagged(f"[2, {gap}, {gap}]", f"[0, 5, {gap}]").label_names == ["0", "2", "5"]


@pytest.mark.parametrize(("second", "trace"), [(("4.0", ""), "4.0"), (("4", "None"), "None")])
def test_traces_of_gaps_in_several_columns_of_tags_get_a_notice(second, trace):
    data = read(pd.DataFrame({"v": [0.5, 2], "first": ["3", "4"], "second": second}), tags="first,second")
    assert data.label_names == ["3", "4", trace]
    assert f"may come from gaps in their columns ('{trace}')" in data.notices


def test_tags_that_could_be_answers_stay_tags():
    assert tagged("x;y", "y;x").label_names == ["x", "y"]
    assert tagged("N;T", "N;F").label_names == ["F", "N", "T"]
    assert tagged("ja;no", "no", "ja").Y.tolist() == [[1, 1], [0, 1], [1, 0]]


def test_lists_of_label_numbers_are_no_vectors():
    assert tagged("[0, 1]", "[1]").Y.tolist() == [[1, 1], [0, 1]]
    assert tagged("[0, 2]", "[1 2]").Y.tolist() == [[1, 0, 1], [0, 1, 1]]
    assert tagged("[250.0, 250.00]", "[250]").label_names == ["250", "250.0", "250.00"]


@pytest.mark.parametrize(
    ("cells", "words"),
    [
        (("['a', 'b'", "['a']"), "row 1: the tag \"['a'\" has stray brackets or quotes"),
        (('a:2:{i:0;s:1:"a";i:1;s:1:"b";}', "a"), "set `tag_separator`"),
        (("[0 0 ... 1]", "[1 0 ... 0]"), "the tag '...'"),
        (("[1, 0, 0]", "[0, 1]"), "from 2 to 3 long"),
        (("[2, 0, 0]", "[0, 1, 1]"), "'2' in 't_1' is not a yes or no"),
        (("[" * 900 + '"a"' + "]" * 900, "a"), "stray brackets"),
        (("[0.9, 0.1]", "[0.2, 0.8]"), "'0.9' in 't_1' is not a yes or no"),
        (('[[0, 4, "a"]]', "[]"), "positions or scores"),
        (('[["a", false], ["b", true]]', "[]"), "positions or scores"),
        (('{"accept": ["a"]}', '{"reject": ["b"]}'), "which tags apply ('accept', 'reject')"),
        (('{"a": 0.9, "b": 0.1}', "{}"), "not clear which field"),
        (('[{"name": "a", "chosen": false}]', "[]"), "not clear which field"),
    ],
)
def test_doubtful_structures_are_refused(cells, words):
    with pytest.raises(InputError) as caught:
        tagged(*cells)
    assert words in str(caught.value)


def read_objects(folder, form, cells):
    frame = pd.DataFrame({"v": [0.5, 2], "t": cells})
    writers = {
        "csv": lambda path: frame.to_csv(path, index=False),
        "jsonl": lambda path: frame.to_json(path, orient="records", lines=True),
        "parquet": frame.to_parquet,
    }
    if form == "frame":
        return read(frame, tags="t")
    writers[form](folder / f"a.{form}")
    return read(folder / f"a.{form}", tags="t")


@pytest.mark.parametrize("form", ["csv", "jsonl", "parquet", "frame"])
@pytest.mark.parametrize(
    "cells",
    [
        *(
            [[{"name": "a", "chosen": no}], [{"name": "b", "chosen": yes}]]
            for no, yes in [(False, True), (0, 1), (-1, 1), ("no", "yes"), (None, True), (0.02, 0.97)]
        ),
        [[{"label": "a", "value": False}], [{"label": "b", "value": True}]],
        [[{"label": 0, "chosen": False}], [{"label": 1, "chosen": True}]],
        [[{"name": "a", "review": {"by": "x", "ok": False}}], []],
        [{"labels": ["a", "b"], "scores": [0.9, 0.1]}, None],
    ],
)
def test_a_field_that_may_say_no_is_never_passed_over(tmp_path, form, cells):
    with pytest.raises(InputError, match=r"(line|row) [12]: it is not clear which field .* Give `tags` a column"):
        read_objects(tmp_path, form, cells)


@pytest.mark.parametrize("form", ["csv", "jsonl", "parquet", "frame"])
def test_other_fields_of_a_tag_are_named_in_a_notice(tmp_path, form):
    cells = [[{"id": n, "name": name, "default": False, "start": 9 * n, "state": name}] for n, name in enumerate("ab")]
    data = read_objects(tmp_path, form, cells)
    assert (data.label_names, data.Y.tolist()) == (["a", "b"], [[1, 0], [0, 1]])
    assert "whatever its other fields say ('start', 'state')" in data.notices


@pytest.mark.parametrize("joint", ["#", " ", "/", " + ", " & ", "::", "~", "_", "-", " and ", "\u00b7"])
def test_tags_that_are_others_joined(joint):
    cells = "x", "y", "z", f"x{joint}y", f"z{joint}y"
    with pytest.raises(InputError, match=r"row 4: no row has two tags.*Set `tag_separator`"):
        tagged(*cells)
    assert tagged(*cells, tag_separator=joint).Y[3:].tolist() == [[1, 1, 0], [0, 1, 1]]
    assert len(tagged(*cells, tag_separator=";").label_names) == 5
    assert ("set `tag_separator`" in tagged(*cells, "x;z").notices) == (joint not in "-_")


@pytest.mark.parametrize(
    "cell", ["a.", "{a=1, b=0}", "a:0.9;b:0.1", "[Tag(name='a')]", "&lt;a&gt;", "(a)(b)", "\u3010a\u3011", "[<Tag: a>]"]
)
def test_unknown_spellings_get_a_notice(cell):
    assert "mend them or set `tag_separator`" in tagged("a;b", cell).notices


def test_a_count_takes_a_vector_whole_or_not_at_all():
    assert tagged("[1, 0]", "[1, 1]", tags=None, labels=-2).Y.tolist() == [[1, 0], [1, 1]]
    with pytest.raises(InputError, match="takes only part of 't'"):
        tagged("[1, 0]", "[1, 1]", tags=None, labels=-1)


def test_the_separator_splits_inside_bare_brackets():
    assert tagged("[a b]", "[a]", tag_separator=" ").Y.tolist() == [[1, 1], [1, 0]]


def test_tags_in_columns_of_one_name(tmp_path):
    data = read(
        write(tmp_path, "a.csv", "v,Labels,Labels\n2,a,b\n5,b,N/A\n7,,\n"), tags="Labels", empty_labels="absent"
    )
    assert data.Y.tolist() == [[1, 1], [0, 1], [0, 0]]
    with pytest.raises(InputError, match="Name them in `labels`"):
        read(write(tmp_path, "a.csv", "v,a,b\n2,1,0\n5,1,1\n"), tags="a,b")


@pytest.mark.parametrize("marks", ["✓x", "✔X", "✓✗", "✅❌", "☑☐", "☒☐", "☑☒", "+x", "+-", "\u25cb\u00d7", "x0"])
def test_two_marks_are_yes_and_no(tmp_path, marks):
    content = "v,a,b\n2,{0},{1}\n5,{1},{1}\n".format(*marks)
    assert read(write(tmp_path, "a.csv", content), labels=-2).Y.tolist() == [[1, 0], [0, 0]]


@pytest.mark.parametrize("marks", ["✓+", "xy", "x1", "○✓"])
def test_two_marks_for_yes_are_refused(tmp_path, marks):
    with pytest.raises(InputError, match="each of which could mean yes"):
        read(write(tmp_path, "a.csv", "v,a\n2,{}\n5,{}\n".format(*marks)), labels="a")


def test_a_lone_cross_among_empty_cells_is_a_tick(tmp_path):
    assert read(write(tmp_path, "a.csv", "v,a,b\n2,✓,\n5,,x\n"), labels=-2).Y.tolist() == [[1, 0], [0, 1]]


def test_two_marks_in_a_feature_stay_apart(tmp_path):
    data = read(write(tmp_path, "a.csv", "k,a\n✔,1\n\u00d7,0\n✔,0\n"), labels="a")
    assert data.X.tolist() == [[0, 1], [1, 0], [0, 1]]
