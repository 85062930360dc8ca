"""Seeded damage to a file of each format gives a sound data set or an InputError, and never anything else."""

import gzip
import io
import random
import warnings
import zipfile

import numpy as np
import pandas as pd
import pytest
from reader_support import dense, workbook, write
from scipy import sparse
from scipy.io import savemat

from lsmm.datasets.layout import check_layout
from lsmm.datasets.loading import load_dataset, load_labelled_rows
from lsmm.errors import InputError

TRIALS = 60
FRAME = pd.DataFrame(
    {"v": [1.5, 2, 30], "w": [[1, 2], [3, 4], [5, 6]], "k": ["p q", "é", "p q"], "t": [["a", "b"], ["b"], []]}
)
X, Y = np.array([[0.5, 0], [0, 3], [7, 1]]), np.array([[1, 0], [1, 1], [0, 1]])
ARFF = "@relation 'r: -C 1'\n@attribute a {0,1}\n@attribute 'v w' real\n@attribute k {p,'q r'}\n@data\n"
PIECES = [*(bytes([byte]) for byte in b"\"'\\,;\t\n {}[]():%#?-.e0\0\xff"), b"9" * 30, b"1e999", b"\\ud800", b"-1"]


def saved(save):
    file = io.BytesIO()
    save(file)
    return file.getvalue()


def mat(variables):
    """Without the time of day that the header holds."""
    return b"MATLAB 5.0 MAT".ljust(116) + saved(lambda file: savemat(file, variables))[116:]


def samples():
    csr = sparse.csr_matrix(X)
    pieces = {f"X_{part}": getattr(csr, part) for part in ("data", "indices", "indptr", "shape")}
    rows = [["v", "k", "t"], [1.5, "p", "a;b"], [2, "p", "b"]]
    return {
        "a.csv": (FRAME.to_csv(index=False).encode(), {"tags": "t"}),
        "a.csv.gz": (gzip.compress(FRAME.to_csv(index=False).encode(), mtime=0), {"tags": "t"}),
        "a.tsv": ("v\tk\ta\n1,5\tp\t✓\n2,5\tp\t\nTotal\t\t1\n".encode(), {"labels": -1}),
        "a.jsonl": (FRAME.to_json(orient="records", lines=True).encode(), {"tags": "t"}),
        "a.txt": (b"__label__a __label__b late goal\n__label__b rain\n", {}),
        "dense.arff": (f"{ARFF}1,2.5,p\n0,?,'q r'\n".encode(), {}),
        "sparse.arff": (f"{ARFF}{{0 1,1 2.5}}\n{{2 'q r'}}\n".encode(), {}),
        "a.svm": (b"2 3 2\n0,1 qid:1 1:0.5 2:1\n1 0:3\n", {}),
        "a.xlsx": (saved(lambda file: workbook(file, data=rows)), {"tags": "t"}),
        "a.parquet": (saved(FRAME.to_parquet), {"tags": "t"}),
        "names.mat": (mat({"X": X, "Y": Y, "label_names": np.array(["a", "bb"], object)}), {}),
        "a.npz": (saved(lambda file: np.savez(file, Y=Y, **pieces)), {}),
        "a.mat": (mat({"X": csr, "Y": Y}), {}),
    }


def mutated(content, rng):
    if content.startswith(b"PK") and rng.random() < 0.8:  # inside the archive, where no checksum stops it
        with zipfile.ZipFile(io.BytesIO(content)) as old, zipfile.ZipFile(file := io.BytesIO(), "w") as new:
            chosen = rng.choice([name for name in old.namelist() if name.endswith((".npy", "sheet1.xml"))])
            for name in old.namelist():
                new.writestr(name, mutated(old.read(name), rng) if name == chosen else old.read(name))
        return file.getvalue()
    for _ in range(rng.randint(1, 3)):
        at, other = rng.randrange(len(content) + 1), rng.randrange(len(content) + 1)
        new, length = rng.choice(
            [
                (rng.choice(PIECES), 0),
                (rng.choice(PIECES), 1),
                (rng.randbytes(1), 1),
                (b"", 3),
                (content[other:][:9], 0),
            ]
        )
        content = content[:at] + new + content[at + length :]
    return content


def check(path, options):
    """Whether the file was read. If so, its own layout must read it again alike."""
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        try:
            data = load_dataset(path, **options)
        except InputError as error:
            assert path.name in str(error)
            return False
        again = load_labelled_rows(path, data.layout, data.label_names, **options)
    assert check_layout(data.layout) == data.X.shape[1]
    assert not np.isinf(data.X.data if sparse.issparse(data.X) else data.X).any()
    "".join(data.feature_names + data.label_names).encode()
    np.testing.assert_array_equal(dense(again.X), dense(data.X))
    np.testing.assert_array_equal(again.Y, data.Y)
    return True


@pytest.mark.parametrize("name", samples())
def test_damaged_files(tmp_path, name):
    content, options = samples()[name]
    assert check(write(tmp_path, name, content), options)
    outcomes = [check(write(tmp_path, name, mutated(content, random.Random(seed))), options) for seed in range(TRIALS)]
    assert not all(outcomes)
