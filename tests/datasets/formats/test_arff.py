import gzip

import arff
import numpy as np
import pytest
from reader_support import assert_holds, dense, read, write

from lsmm.datasets.options import companion_files
from lsmm.errors import InputError

MULAN = """% a comment
@RELATION toy
@attribute 'first label' {1,0}
@attribute size INTEGER % not always whole
@Attribute colour {red, 'dark, blue', "it's"}
@attribute second{YES,NO}
@attribute wet {NO,YES}
@data
"""
DENSE = "1,1.5,'dark, blue',NO,YES\n0, ?, 'it\\'s', YES, NO % note\n\n1,0,red,YES,NO\n"
SPARSE = "{1 1.5, 2 'dark, blue',3 NO,4 YES}\n{0 0,1 ?,2 \"it's\"}\n{}\n"
XML = """<labels xmlns="http://mulan.sourceforge.net/labels">
<label name="second"><label name="first label"/></label></labels>"""
MEKA = "@relation 'toy: -C {}'\n@attribute a {{0,1}}\n@attribute v numeric\n@attribute b {{0,1}}\n@data\n"


SPACED = "1 1.5\t'dark, blue' , NO YES\n0 ? 'it\\'s' YES NO\n1  0 red YES NO,\n"
SPARSE_SPACED = "{1 1.5 2 'dark, blue' 3 NO\t4 YES}\n{0,0,1,?,2,\"it's\"}\n{ }\n"


@pytest.mark.parametrize("rows", [DENSE, SPARSE, SPACED, SPARSE_SPACED])
def test_mulan(tmp_path, rows):
    write(tmp_path, "toy.xml", XML)
    data = read(write(tmp_path, "toy.arff", MULAN + rows))
    assert_holds(data, [[1.5, 0, 1, 0, 1], [np.nan, 0, 0, 1, 0], [0, 1, 0, 0, 0]], [[1, 0], [0, 1], [1, 1]])
    assert data.feature_names == ["size", "colour=red", "colour=dark, blue", "colour=it's", "wet"]
    assert data.label_names == ["first label", "second"]
    assert isinstance(data.X, np.ndarray) == (rows in (DENSE, SPACED))


@pytest.mark.parametrize(
    "rows", ["1,light blue\n0,red\n", "1\tlight blue\n0\tred\n", "{0 1}\n{1 red}\n{1 light blue}\n"]
)
def test_spaces_without_quotes_where_weka_would_refuse_them(tmp_path, rows):
    header = "@relation 'r: -C 1'\n@attribute a {0,1}\n@attribute k {light blue, red}\n@data\n"
    data = read(write(tmp_path, "a.arff", header + rows))
    assert (data.feature_names, dense(data.X)[:2].tolist()) == (["k=light blue", "k=red"], [[1, 0], [0, 1]])


@pytest.mark.parametrize("name", ["toy-train-sparse.arff", "toy_sparse-test.arff.xz", "toy-fold3-train.arff"])
def test_the_xml_of_a_part_with_a_longer_name(tmp_path, name):
    xml = write(tmp_path, "toy.xml", XML)
    assert companion_files(tmp_path / name) == [xml]


def test_parts_share_one_xml_and_stack(tmp_path):
    xml = write(tmp_path, "toy.XML", XML)
    parts = [write(tmp_path, "toy-train.arff", MULAN + DENSE)]
    parts.append(write(tmp_path, "toy-test.arff.gz", gzip.compress((MULAN + SPARSE).encode())))
    assert [companion_files(part)[0].samefile(xml) for part in parts] == [True, True]
    assert companion_files(tmp_path / "other.arff") == companion_files(tmp_path / "toy.csv") == []
    one = read(parts[1])
    assert_holds(read(parts), np.vstack([dense(one.X)] * 2), np.vstack([one.Y] * 2))


def test_labels_can_be_named_without_leaking_the_others(tmp_path):
    path = write(tmp_path, "toy.arff", MULAN + DENSE)
    with pytest.raises(InputError, match="or put Mulan's XML file beside it"):
        read(path)
    assert read(path, labels=str(write(tmp_path, "other.xml", XML))).label_names == ["first label", "second"]
    write(tmp_path, "toy.xml", XML)
    data = read(path, labels="second")
    assert data.label_names == ["second"]
    assert "first label" not in data.feature_names


@pytest.mark.parametrize(("count", "X", "Y"), [(1, [5, 0], [1]), (-1, [1, 5], [0])])
def test_meka_with_trailing_empty_rows(tmp_path, count, X, Y):
    data = read(write(tmp_path, "toy.arff", MEKA.format(count) + "{0 1,1 5}\n{}\n{ }\n"))
    assert_holds(data, [X, [0, 0], [0, 0]], [Y, [0], [0]])


@pytest.mark.parametrize(
    ("rows", "words"),
    [
        ("1,2\n", "line 6 has 2 values for 3 attributes"),
        ("1,2,0,{3}\n", "Remove the row's weight"),
        ("{0 1},{3}\n", "no weight"),
        ("1,two,0\n", "line 6: 'two' in 'v' is not a number"),
        ("{}\n{2 2}\n", "line 7: '2' in 'b' is not one of '0', '1'"),
        pytest.param("{" + "9" * 5000 + " 1}\n", "from 0 to 2", id="too long for int"),
        ("{3 1}\n", "from 0 to 2"),
        ("{1 1,1 2}\n", "used once"),
        ("1,2,0\n?,3,0\n", "line 7: the label 'a' is missing"),
        ("", "no rows of data"),
    ],
)
def test_faulty_rows(tmp_path, rows, words):
    with pytest.raises(InputError) as caught:
        read(write(tmp_path, "toy.arff", MEKA.format(1) + rows))
    assert words in str(caught.value)


@pytest.mark.parametrize(
    ("xml", "words"),
    [("<labels>", "is damaged"), ("<labels/>", "names no labels"), (XML.replace("second", "z"), "'z'")],
)
def test_faulty_xml(tmp_path, xml, words):
    write(tmp_path, "toy.xml", xml)
    with pytest.raises(InputError, match=words):
        read(write(tmp_path, "toy.arff", MULAN + DENSE))


@pytest.mark.parametrize(
    ("name", "labels"), [("emotions", slice(72, None)), ("Music", slice(6)), ("medical-train", slice(-45, None))]
)
def test_real_files_agree_with_another_parser(shared, name, labels):
    path = shared / "formats" / f"{name}.arff"
    cells = np.array(arff.loads(path.read_text())["data"], dtype=float)
    assert_holds(read(path), np.delete(cells, labels, axis=1), cells[:, labels])


def test_real_nominal_features(shared):
    data = read(shared / "formats/flags.arff")
    first = {name: value for name, value in zip(data.feature_names, data.X[0], strict=True) if value}
    assert (data.X.shape, data.Y[0].tolist()) == ((194, 43), [1, 1, 0, 1, 1, 1, 0])
    assert (first["landmass=5"], first["language=10"], first["area"]) == (1, 1, 648)
    assert "landmass=1" not in first


def test_real_targets_that_are_not_binary_are_named(shared):
    with pytest.raises(InputError, match="these are not: 'c-class', 'm-class', 'x-class'"):
        read(shared / "formats/solar_flare.arff")
