"""Seeded random data, written by other libraries, comes back bit for bit in every format."""

import gzip

import arff
import numpy as np
import pandas as pd
import pytest
from reader_support import assert_holds, read, write
from scipy import sparse
from scipy.io import savemat
from sklearn.datasets import dump_svmlight_file

SEEDS = range(12)
NAMES = ["größe", "a b", "it's", 'say "hi"', "p,q", "r;s", "50% off", "=1+1", "{z}", "naïve", "<b>"]


def random_data(seed, missing=True):
    rng = np.random.default_rng(seed)
    rows, width, labels = rng.integers(6, 25), rng.integers(1, 6), rng.integers(1, 5)
    X = rng.normal(size=(rows, width)) * 10.0 ** rng.integers(-6, 7, width)
    X = np.vectorize(lambda value: float(f"{value:.12g}"))(X)  # Excel and LIBSVM writers keep 15 digits
    X[1:][rng.random((rows - 1, width)) < 0.4] = 0
    if missing:
        X[1:][rng.random((rows - 1, width)) < 0.1] = np.nan
    Y = rng.integers(0, 2, (rows, labels))
    Y[0], X[-1], Y[-1] = 1, 0, 0
    names = rng.permutation(NAMES).tolist()
    return rng, X, Y, names[:width], names[width : width + labels]


def check(path, rng, X, Y, **options):
    if rng.random() < 0.3:
        path = write(path.parent, path.name + ".gz", gzip.compress(path.read_bytes()))
    data = read(path, **options)
    assert_holds(data, X, Y)
    assert_holds(read(path, data.layout), X)
    return data


def save_table(frame, path, rng):
    if path.suffix == ".xlsx":
        frame.rename(columns={"=1+1": " =1+1"}).to_excel(path, index=False, startrow=rng.integers(3))
    elif path.suffix == ".parquet":
        frame.to_parquet(path)
    else:
        sep, decimal = ("\t", ".") if path.suffix == ".tsv" else [",.", ";,", ";.", "|."][rng.integers(4)]
        frame.to_csv(
            path,
            index=False,
            sep=sep,
            decimal=decimal,
            encoding=rng.choice(["utf-8", "utf-8-sig", "utf-16", "utf-32"]),
            lineterminator=rng.choice(["\n", "\r\n"]),
        )


@pytest.mark.parametrize("suffix", [".csv", ".tsv", ".xlsx", ".parquet"])
@pytest.mark.parametrize("seed", SEEDS)
def test_tables(tmp_path, seed, suffix):
    rng, X, Y, features, labels = random_data(seed)
    frame = pd.DataFrame(X, columns=features)
    ids = [f"{number:04}" for number in rng.permutation(999)[: len(X)]]
    frame.insert(0, "id", ids)
    if seed % 2:
        labels, options = [f"tag {n}" for n in range(Y.shape[1])], {"tags": "tags", "empty_labels": "absent"}
        frame["tags"] = [";".join(rng.permutation(np.array(labels)[row == 1])) for row in Y]
    else:
        options = {"labels": labels}
        no, yes = [(0, 1), (-1, 1), (False, True), ("no", "Yes")][rng.integers(4)]
        for name, column in zip(labels, Y.T, strict=True):
            frame.insert(rng.integers(frame.shape[1] + 1), name, np.where(column, yes, no))
    save_table(frame, tmp_path / f"a{suffix}", rng)
    data = check(tmp_path / f"a{suffix}", rng, X, Y, **options)
    assert (data.feature_names, data.label_names, data.ids.tolist()) == (features, labels, ids)


@pytest.mark.parametrize("is_sparse", [False, True])
@pytest.mark.parametrize("seed", SEEDS)
def test_arff(tmp_path, seed, is_sparse):
    rng, X, Y, _, _ = random_data(seed)
    levels = rng.permutation(NAMES)[:3].tolist()
    codes = rng.integers(0, 3, len(X))
    attributes = [(f"f {n}", "REAL") for n in range(X.shape[1])] + [("kind", levels)]
    attributes += [(f"l{n}", ["0", "1"]) for n in range(Y.shape[1])]
    rows = [[*x, levels[code], *y] for x, code, y in zip(X.tolist(), codes, Y.tolist(), strict=True)]
    if is_sparse:
        rows = [{index: cell for index, cell in enumerate(row) if cell not in (0, levels[0])} for row in rows]
    text = arff.dumps({"relation": f"r: -C -{Y.shape[1]}", "attributes": attributes, "data": rows})
    data = check(write(tmp_path, "a.arff", text), rng, np.hstack([X, np.eye(3)[codes]]), Y)
    assert data.feature_names[-3:] == [f"kind={level}" for level in levels]


@pytest.mark.parametrize("seed", SEEDS)
def test_mat_and_npz(tmp_path, seed):
    rng, X, Y, features, labels = random_data(seed)
    stored = (Y, Y.T, 2 * Y - 1, 2 * Y.T - 1)[seed % 4]
    savemat(tmp_path / "a.mat", {"data": sparse.csc_matrix(X) if seed % 3 else X, "target": stored})
    check(tmp_path / "a.mat", rng, X, Y)
    np.savez_compressed(tmp_path / "a.npz", X=X, Y=stored, feature_names=features, label_names=labels)
    data = check(tmp_path / "a.npz", rng, X, Y)
    assert (data.feature_names, data.label_names) == (features, labels)


@pytest.mark.parametrize("seed", SEEDS)
def test_libsvm(tmp_path, seed):
    rng, X, Y, _, _ = random_data(seed, missing=False)
    path = tmp_path / "a.txt"
    with path.open("wb") as file:
        if seed % 3 == 0:
            file.write(f"{X.shape[0]} {X.shape[1]} {Y.shape[1]}\n".encode())
        dump_svmlight_file(X, sparse.csr_matrix(Y), file, zero_based=bool(seed % 2), multilabel=True)
    check(path, rng, X, Y)
