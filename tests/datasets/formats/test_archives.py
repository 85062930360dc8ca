"""A ZIP archive of one table reads as that table."""

import gzip
import io
import tarfile
import zipfile

import numpy as np
import pandas as pd
import pytest
from reader_support import INPUTS, assert_holds, read, write

from lsmm.errors import InputError, TooLargeError

CSV = "v,a\n2.5,1\n7,0\n"


def zipped(folder, files, method=zipfile.ZIP_DEFLATED):
    with zipfile.ZipFile(folder / "a.zip", "w", method) as archive:
        for name, content in files.items():
            archive.writestr(name, content)
    return folder / "a.zip"


def test_a_zipped_table():
    data = read(INPUTS / "train.csv.zip", labels=-4, id="id")
    assert (data.label_names, len(data)) == (["brakes", "gears", "lights", "tyres"], 30)
    np.testing.assert_array_equal(data.Y.sum(axis=0), [13, 11, 12, 15])


@pytest.mark.parametrize("form", ["csv", "csv.gz", "data", "json", "xlsx", "parquet"])
def test_every_format_is_read_among_what_a_desktop_adds(tmp_path, form):
    frame = pd.read_csv(io.StringIO(CSV))
    frame.to_excel(sheet := io.BytesIO(), index=False)
    content = {"csv.gz": gzip.compress(CSV.encode()), "json": frame.to_json(orient="records"), "xlsx": sheet.getvalue()}
    content["parquet"] = frame.to_parquet()
    files = {"d/": "", f"d/t.{form}": content.get(form, CSV), f"__MACOSX/d/._t.{form}": "x", "d/.DS_Store": "x"}
    data = read(zipped(tmp_path, files), labels="a")
    assert_holds(data, [[2.5], [7]], [[1], [0]])
    assert data.notices == ""


def test_other_files_are_named(tmp_path):
    data = read(zipped(tmp_path, {"README.txt": "hello", "t.csv": CSV, "plot.png": "x"}), labels="a")
    assert len(data) == 2
    assert "'t.csv' was read, and not 'README.txt', 'plot.png'" in data.notices


@pytest.mark.parametrize(
    ("files", "words"),
    [
        ({"train.csv": CSV, "test.csv": CSV}, "several tables: 'train.csv', 'test.csv'. Unpack it"),
        ({"mimetype": "x", "content.xml": "<a/>"}, "without a table"),
        ({}, "without a table"),
        ({"t.csv": ""}, "is empty"),
    ],
)
def test_archives_that_are_not_one_table(tmp_path, files, words):
    with pytest.raises(InputError, match=words):
        read(zipped(tmp_path, files), labels="a")


def test_archives_that_must_be_unpacked(tmp_path):
    whole = zipped(tmp_path, {"t.csv": CSV}).read_bytes()
    flags = whole.index(b"PK\x01\x02") + 8
    with tarfile.open(fileobj=(tar := io.BytesIO()), mode="w:gz") as archive:
        archive.add(write(tmp_path, "t.csv", CSV), "t.csv")
    for content, words in [
        (zipped(tmp_path, {"inner.zip": whole}).read_bytes(), "holds another archive"),
        (zipped(tmp_path, {"t.csv": CSV}, zipfile.ZIP_BZIP2).read_bytes(), "another method"),
        (whole[:flags] + b"\x01" + whole[flags + 1 :], "has a password"),
        (whole[:40] + b"\xff\xff" + whole[42:], "is damaged"),
        (tar.getvalue(), "is a tar archive"),
    ]:
        with pytest.raises(InputError, match=words):
            read(write(tmp_path, "b.zip", content), labels="a")


def test_the_limits_hold_inside(tmp_path):
    large = CSV + "\n" * 2_000_000
    for files in {"t.csv": large}, {"t.csv.gz": gzip.compress(large.encode())}:
        with pytest.raises(TooLargeError, match="`max_megabytes`"):
            read(zipped(tmp_path, files), labels="a", max_megabytes=1)
    with pytest.raises(TooLargeError, match="`max_rows`"):
        read(zipped(tmp_path, {"t.csv": CSV}), labels="a", max_rows=1)
