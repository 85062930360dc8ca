"""Past a limit comes a refusal that names the option, before the memory is taken."""

import bz2
import gzip
import io
import lzma
import random
import tracemalloc
import zipfile

import numpy as np
import openpyxl
import pandas as pd
import pytest
from reader_support import assert_holds, read, workbook, write
from scipy import sparse
from scipy.io import savemat

from lsmm.datasets.formats import sources
from lsmm.datasets.options import Limits
from lsmm.errors import InputError, TooLargeError

FRAME = pd.DataFrame({"u": [0.5, 2, 3], "v": [7.5, 1, 4], "a": [1, 0, 1]})


def peak_of_refusal(path, option, **options):
    tracemalloc.start()
    try:
        with pytest.raises(TooLargeError, match=f"raise `{option}`"):
            read(path, **options)
        return tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()


@pytest.mark.parametrize("suffix", ["csv", "xlsx", "parquet", "jsonl"])
@pytest.mark.parametrize(("option", "size"), [("max_rows", 3), ("max_columns", 3), ("max_cells", 9)])
def test_each_limit_is_exact(tmp_path, suffix, option, size):
    path = tmp_path / f"a.{suffix}"
    if suffix == "jsonl":
        FRAME.to_json(path, orient="records", lines=True)
    else:
        getattr(FRAME, "to_excel" if suffix == "xlsx" else f"to_{suffix}")(path, index=False)
    assert len(read(path, labels="a", **{option: size})) == 3
    with pytest.raises(TooLargeError, match=f"would take {size} .* raise `{option}`"):
        read(path, labels="a", **{option: size - 1})


@pytest.mark.parametrize("module", [gzip, bz2, lzma])
def test_an_archive_is_unpacked_no_further_than_the_limit(tmp_path, module):
    path = write(tmp_path, "a.csv.z", module.compress(bytes(10**6)) * 20_000)
    assert peak_of_refusal(path, "max_megabytes", max_megabytes=5) < 50e6


@pytest.mark.parametrize("module", [gzip, bz2, lzma])
def test_an_archive_is_judged_by_its_true_size_though_its_start_packs_better(tmp_path, module):
    rest = random.Random(0).randbytes(500_000)
    path = write(tmp_path, "a.csv.z", module.compress(bytes(10**6)) * 9 + module.compress(rest))
    assert sources.read_bytes(path, Limits(max_megabytes=10)) == bytes(9 * 10**6) + rest
    with pytest.raises(TooLargeError, match="10 MB or more"):
        sources.read_bytes(path, Limits(max_megabytes=9))


def test_zipped_formats_are_judged_before_they_are_unpacked(tmp_path):
    variables = {"X": np.zeros((1000, 1000)), "Y": np.ones((1000, 1))}
    np.savez_compressed(tmp_path / "a.npz", **variables)
    savemat(tmp_path / "a.mat", variables, do_compression=True)
    with zipfile.ZipFile(workbook(tmp_path / "a.xlsx", data=[["v"]]), "a", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("xl/sharedStrings.xml", bytes(8 * 10**6))
    pd.DataFrame({"body": ["word " * 1000] * 2000}).to_parquet(tmp_path / "a.parquet")
    for name in "a.npz", "a.mat", "a.xlsx", "a.parquet":
        assert peak_of_refusal(tmp_path / name, "max_megabytes", max_megabytes=7) < 6e6


@pytest.mark.parametrize(
    ("content", "option"),
    [(b"1\n" * 10_000_001, "max_rows"), (b"a\n" + b"," * 2_000_000, "max_columns")],
    ids=["rows", "columns"],
)
def test_a_text_file_is_judged_before_it_is_parsed(tmp_path, content, option):
    assert peak_of_refusal(write(tmp_path, "a.csv", content), option) < 2 * len(content) + 10e6


def test_an_array_that_only_claims_its_size(tmp_path):
    header = io.BytesIO()
    np.lib.format.write_array_header_1_0(header, {"descr": "<f8", "fortran_order": False, "shape": (10**6, 10**6)})
    with zipfile.ZipFile(tmp_path / "a.npz", "w") as archive:
        archive.writestr("X.npy", header.getvalue())
    assert peak_of_refusal(tmp_path / "a.npz", "max_megabytes") < 10e6


def test_labels_that_a_first_line_only_claims(tmp_path):
    with pytest.raises(InputError, match="promises 1900000 labels"):
        read(write(tmp_path, "a.svm", "2 5 1900000\n0 1:1\n1 2:1\n"))


def test_far_cells_of_a_sheet(tmp_path):
    path = workbook(tmp_path / "a.xlsx", data=[["v", "tags"], [2, "a"], [5, "b"]])
    book = openpyxl.load_workbook(path)
    book.active["XFD2"].number_format = book.active["XFD1048576"].number_format = "0.0"
    book.active["XFD3"] = "stray"
    book.save(path)
    assert_holds(read(path, tags="tags"), [[2], [5]], [[1, 0], [0, 1]])


def test_wide_matrices_stack_and_take_new_rows(tmp_path, monkeypatch):
    monkeypatch.setattr("lsmm.datasets.columns.training_rows.MOST_JUDGED_COLUMNS", 10)
    parts = [write(tmp_path, "a.svm", "0 1:2 200:3\n"), write(tmp_path, "b.svm", "1 0:5\n")]
    data = read(parts)
    assert (data.X.shape, data.X.indices.tolist(), data.Y.tolist()) == ((2, 201), [1, 200, 0], [[1, 0], [0, 1]])
    new = read(write(tmp_path, "c.svm", "1 7:4 300:1\n"), data.layout, data.label_names)
    assert (new.X.shape, new.X.indices.tolist(), new.Y.tolist()) == ((1, 201), [7], [[0, 1]])
    assert "were left out" in new.notices
    sparse.save_npz(tmp_path / "d.npz", data.X)
    assert (read(tmp_path / "d.npz", data.layout).X != data.X).nnz == 0
    assert "x1" not in read(parts, ignore="x1").feature_names
