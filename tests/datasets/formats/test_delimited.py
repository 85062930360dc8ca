"""A CSV file as people save it gives the result of the clean one, or a message that names the cause."""

import bz2
import gzip
import lzma
import re
import unicodedata

import pytest
from reader_support import assert_holds, read, write

from lsmm.errors import InputError

HEADER = "id,price,kind,news,sport\n"
BODY = "A1,1234.5,café,1,0\nA2,-0.25,bar,0,1\nA3,3,café,1,1\n"
CLEAN = HEADER + BODY
X = [[1234.5, 0, 1], [-0.25, 1, 0], [3, 0, 1]]
Y = [[1, 0], [0, 1], [1, 1]]
EUROPEAN = CLEAN.replace(",", ";").replace(".", ",")

SAME = {
    "clean": CLEAN,
    "tabs": CLEAN.replace(",", "\t"),
    "bars": CLEAN.replace(",", "|"),
    "decimal commas": EUROPEAN,
    "tabs and decimal commas": EUROPEAN.replace(";", "\t"),
    "thousands points": EUROPEAN.replace("1234", "1.234"),
    "thousands spaces": EUROPEAN.replace("1234", "1\u00a0234"),
    "thousands commas": CLEAN.replace("1234.5", '"1,234.5"'),
    "currency": CLEAN.replace("1234", "$1234").replace("-0.25", "($0.25)"),
    "units": CLEAN.replace("5,", "5 kg,").replace(",3,", ",3kg,"),
    "typographic minus": CLEAN.replace("-", "\u2212"),
    "trailing minus": CLEAN.replace("-0.25", "0.25-"),
    "sep line": "sep=;\n" + EUROPEAN,
    "bom": CLEAN.encode("utf-8-sig"),
    "utf-16": CLEAN.encode("utf-16"),
    "utf-16 without bom": CLEAN.encode("utf-16-be"),
    "windows-1252": CLEAN.encode("cp1252"),
    "split accents": CLEAN.replace("café", unicodedata.normalize("NFD", "café"), 1),
    "crlf": CLEAN.replace("\n", "\r\n"),
    "cr": CLEAN.replace("\n", "\r"),
    "title": "My shop, March\n\n" + CLEAN,
    "padded title": "Report,,,,\n,,,,\n" + CLEAN,
    "comments": "# Exported: 2024-01-02\n# Rows: 3\n" + CLEAN,
    "group names": "Details,,Kind,Labels,\n" + CLEAN,
    "units row": HEADER + ",EUR,,-,-\n" + BODY,
    "totals": CLEAN + "Total,1237.25,,2,2\n",
    "footnote": CLEAN + "Source: our shop\n",
    "header again": CLEAN.replace("A3", HEADER + "A3"),
    "empty rows": CLEAN.replace("\n", "\n\n  \n,,,,\n"),
    "trailing separators": CLEAN.replace("\n", ",\n"),
    "stray spaces": CLEAN.replace(",", " , "),
    "spaces around quotes": CLEAN.replace("café", ' "café" '),
    "letter case": HEADER.upper() + BODY.replace("3,café", "3,Café"),
    "words as labels": HEADER + "A1,1234.5,café,Yes,FALSE\nA2,-0.25,bar,no,true\nA3,3,café,Y,1.0\n",
    "ticks as labels": HEADER + "A1,1234.5,café,x,\nA2,-0.25,bar,,X\nA3,3,café,x,x\n",
    "signs as labels": CLEAN.replace(",0", ",-1").replace(",1,", ",+1,"),
    "gzip": gzip.compress(CLEAN.encode()),
    "bzip2": bz2.compress(CLEAN.encode()),
    "xz": lzma.compress(CLEAN.encode()),
}


@pytest.mark.parametrize("labels", [["news", "sport"], -2])
@pytest.mark.parametrize("form", SAME)
def test_a_saved_form_reads_like_the_clean_file(tmp_path, form, labels):
    data = read(write(tmp_path, "a.csv", SAME[form]), labels=labels)
    assert_holds(data, X, Y)
    assert [name.lower() for name in data.feature_names] == ["price", "kind=bar", "kind=café"]
    assert data.ids.tolist() == ["A1", "A2", "A3"]


def test_a_clean_file_with_its_columns_named_gets_no_notice(tmp_path):
    assert read(write(tmp_path, "a.csv", CLEAN), labels=-2, id="id").notices == ""


@pytest.mark.parametrize(
    ("form", "words"),
    [
        ("title", "header was found in line 3"),
        ("totals", "line 5 ('Total') looks like a row of totals"),
        ("units row", "row of units"),
        ("footnote", "footnote"),
        ("tabs and decimal commas", "'price' read with a decimal comma"),
        ("windows-1252", "read as Windows-1252"),
    ],
)
def test_a_guess_is_reported(tmp_path, form, words):
    assert words in read(write(tmp_path, "a.csv", SAME[form]), labels=-2).notices


@pytest.mark.parametrize(
    ("content", "words"),
    [
        ("", "is empty"),
        (HEADER, "no rows of data"),
        (CLEAN.replace("1234.5", "1234,5"), "line 2 has 6 cells, but the table has 5"),
        (CLEAN.replace("A2,-0.25,bar,0,1", "A2,-0.25"), "line 3 has 2 cells"),
        (CLEAN.replace("bar", '"bar, open'), "line 3: a quote is not closed"),
        (CLEAN.replace("-0.25", "about 3"), "line 3: 'about 3' in column 'price' is not a number"),
        (CLEAN.replace("-0.25", "1_0"), "'1_0' in column 'price' is not a number"),
        (CLEAN.replace("-0.25", "-inf"), "line 3: 'price' is infinite"),
        (CLEAN.replace("-0.25", "1e300"), "line 3: 'price' is 1e+300, too large"),
        (CLEAN.replace("-0.25", "5k"), "'5k' in column 'price' has another unit"),
        (CLEAN.replace("kind", "price"), "2 columns are named 'price'"),
        (gzip.compress(CLEAN.encode(), mtime=0)[:-9], "cannot be unpacked"),
        ('{\n "a": 1\n}', "JSON that is neither"),
        (bytes(range(256)) * 9, "The formats that are read are"),
    ],
)
def test_a_faulty_file_is_refused_with_its_cause(tmp_path, content, words):
    with pytest.raises(InputError, match=r"a\.csv") as caught:
        read(write(tmp_path, "a.csv", content), labels=-2)
    assert words in str(caught.value)


@pytest.mark.parametrize(
    ("content", "as_point", "as_comma"), [("v;a\n1.234;1\n5;0\n", 1.234, 1234), ("v\ta\n1,234\t1\n5\t0\n", 1234, 1.234)]
)
def test_a_mark_that_could_be_either_needs_the_option(tmp_path, content, as_point, as_comma):
    path = write(tmp_path, "a.csv", content)
    with pytest.raises(InputError, match=r"line 2: '1.234' in column 'v' could be .* Set `decimal`"):
        read(path, labels="a")
    assert_holds(read(path, labels="a", decimal="."), [[as_point], [5]])
    assert_holds(read(path, labels="a", decimal=","), [[as_comma], [5]])


@pytest.mark.parametrize(
    ("content", "expected"),
    [
        ("v;w;a\n1.234;0,5;1\n", [1234, 0.5]),
        ("v;w;a\n1,234;0,5;1\n", [1.234, 0.5]),
        ("v;w;a\n1,234;0.5;1\n", [1234, 0.5]),
        ("v,w,a\n1.234,25%,1\n", [1.234, 0.25]),
    ],
)
def test_other_columns_settle_the_mark(tmp_path, content, expected):
    assert_holds(read(write(tmp_path, "a.csv", content), labels="a"), [expected])


@pytest.mark.parametrize("encoding", ["utf-8", "cp1252", "utf-16", "utf-16-le", "utf-16-be", "utf-32"])
@pytest.mark.parametrize("tag", ["§§§", "€", "Größe", "a"])
def test_an_encoding_is_found_whatever_the_text_looks_like(tmp_path, tag, encoding):
    for end in "", "\n":
        path = write(tmp_path, "a.csv", f"v,t\n2,{tag}\n5,{tag}{end}".encode(encoding))
        assert read(path, tags="t").label_names == [tag]


@pytest.mark.parametrize("encoding", ["utf-16-le", "utf-16-be"])
@pytest.mark.parametrize("tag", ["✓", "½°±", "MAÇÃ”", "новости"])
def test_the_byte_order_of_text_that_is_unlike_prose(tmp_path, tag, encoding):
    path = write(tmp_path, "a.csv", f"# ---- *** ----\rv,t\r2,{tag}\r5,{tag}\r".encode(encoding))
    assert read(path, tags="t").label_names == [tag]


def test_a_mix_of_encodings_gets_a_notice_that_shows_the_damage(tmp_path):
    path = write(tmp_path, "a.csv", CLEAN.encode().replace(b"bar", b"b\xe4r"))
    assert re.search("which gives .*cafÃ©.* If that looks wrong, set `encoding`", read(path, labels=-2).notices)
    with pytest.raises(InputError, match="line 3: this is not utf-8 text"):
        read(path, labels=-2, encoding="utf-8")


@pytest.mark.parametrize(
    ("encoding", "text"),
    [("cp1251", "горячий суп из мяса"), ("gb18030", "今天的新闻很有意思"), ("cp932", "これは大阪の料理です")],
)
def test_code_pages_are_found_and_remembered(tmp_path, encoding, text):
    data = read(write(tmp_path, "a.csv", f"body,t\n{text},a\n".encode(encoding)), tags="t", text="body")
    assert data.texts["body"].tolist() == [text]
    for saved in encoding, "utf-8":
        new = read(write(tmp_path, "b.csv", f"body\n{text[:2]}\n".encode(saved)), data.layout)
        assert new.texts["body"].tolist() == [text[:2]]


def test_the_first_accent_may_come_late(tmp_path):
    content = "body,t\n" + f"{'plain words ' * 3000},a\n" * 10 + "un café très fort,b\n"
    for encoding in "utf-8", "cp1252":
        data = read(write(tmp_path, "a.csv", content.encode(encoding)), tags="t", text="body")
        assert data.texts["body"][-1] == "un café très fort"


def test_another_encoding_can_be_named(tmp_path):
    path = write(tmp_path, "a.csv", "v,tags\n2,новости\n".encode("cp1251"))
    assert read(path, tags="tags", encoding="cp1251").label_names == ["новости"]


def test_a_file_without_a_header_keeps_its_first_row(tmp_path):
    data = read(write(tmp_path, "a.csv", BODY), labels=-2)
    assert_holds(data, X, Y)
    assert data.label_names == ["column4", "column5"]
    assert "looks like data" in data.notices


@pytest.mark.parametrize("header", ["0,1,2", "x,y,t", "2019,2020,a"])
def test_names_that_look_like_values_are_a_header(tmp_path, header):
    data = read(write(tmp_path, "a.csv", header + "\n0.5,4,1\n2.5,7,0\n"), labels=-1)
    assert data.feature_names + data.label_names == header.split(",")


def test_header_row_overrides_the_search(tmp_path):
    path = write(tmp_path, "a.csv", "a,b\n5,1\n7,0\n")
    data = read(path, labels=-1, header_row=2)
    assert (data.feature_names, data.X.tolist()) == (["5"], [[7]])


def test_a_last_row_of_data_is_not_taken_for_totals(tmp_path):
    assert len(read(write(tmp_path, "a.csv", "q,v,a\ngood,2,1\ngood,3,0\naverage,5,1\n"), labels="a")) == 3
    assert len(read(write(tmp_path, "a.csv", "q,v,a\ntotal,2,1\npart,3,0\ntotal,5,1\n"), labels="a")) == 3


def test_sums_without_a_caption_are_totals(tmp_path):
    assert_holds(read(write(tmp_path, "a.csv", "v,tags\n2,a\n3.5,b\n7,a\n12.5,\n"), tags="tags"), [[2], [3.5], [7]])


@pytest.mark.parametrize(
    ("content", "first"),
    [
        ('body,tags\n"one, ""two""\nthree",a\nfour,b\n', 'one, "two"\nthree'),
        ('body,tags\n"one \\"two\\", three",a\nfour,b\n', 'one "two", three'),
        ('body\ttags\n"one" two\ta\nfour\tb\n', '"one" two'),
        ('body\ttags\n"one two\ta\nfour\tb\n', '"one two'),
        (f"body,tags\n{'long ' * 40_000}end,a\nfour,b\n", "long " * 40_000 + "end"),
    ],
    ids=["doubled", "backslash", "unquoted", "stray", "long"],
)
def test_quotes_in_text(tmp_path, content, first):
    data = read(write(tmp_path, "a.txt", content), text="body", tags="tags")
    assert data.texts["body"].tolist() == [first, "four"]


def test_windows_text_with_a_pair_that_is_also_utf8(tmp_path):
    path = write(tmp_path, "a.csv", "v,t\n2,MAÇÃ”\n5,pão é\n".encode("cp1252"))
    assert read(path, tags="t").label_names == ["MAÇÃ”", "pão é"]


def test_a_category_with_a_stray_period_is_named(tmp_path):
    path = write(tmp_path, "a.csv", CLEAN.replace("3,café", "3,café.").replace("bar", "café"))
    assert "only in punctuation were kept apart ('café.')" in read(path, labels=-2).notices
    assert "punctuation" not in read(path, labels=-2, nominal="kind").notices


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16"])
@pytest.mark.parametrize("end", ["\n", "\r\n", "\r\r\n", "\r"])
def test_blocks_of_text_and_of_rows_leave_no_seams(tmp_path, monkeypatch, end, encoding):
    texts = ["café\nau lait", "cafe\u0301 \U0001f600", "?", "au lait", "lait lait", "!"]
    content = "v,body,t\n" + "".join(f'{n}.5,"{text}",a\n' for n, text in enumerate(texts))
    path = write(tmp_path, "a.csv", content.replace("\n", end).encode(encoding))
    whole = read(path, tags="t", text="body")
    monkeypatch.setattr("lsmm.datasets.formats.sources._BLOCK", 7)
    monkeypatch.setattr("lsmm.datasets.columns.sparse_features.ROWS_AT_ONCE", 2)
    data = read(path, whole.layout)
    assert_holds(data, whole.X.toarray())
    assert data.texts["body"].tolist() == [unicodedata.normalize("NFC", text) for text in texts]
    assert "line 5: 'body' has no word that training had (2 rows in all)" in data.notices
