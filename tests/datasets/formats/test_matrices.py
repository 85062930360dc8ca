"""MAT, NPZ and LIBSVM, whose features have positions rather than names."""

import gzip

import numpy as np
import pytest
from reader_support import assert_holds, read, write
from scipy import sparse
from scipy.io import savemat

from lsmm.errors import InputError

X = np.array([[0.5, 0, 2], [0, 3, 0], [7, 0, 0], [0, 0, 0], [1, 1, 4]])
Y = np.array([[1, 0], [1, 1], [0, 0], [0, 1], [1, 0]])
FORMS = {
    "labels first": {"data": X, "target": Y.T},
    "rows first": {"X": X, "Y": Y.astype(bool)},
    "signs": {"features": X, "labels": 2 * Y.T - 1},
    "both transposed": {"X": X.T, "Y": Y.T},
    "parts": {"test_data": X[3:], "test_target": Y[3:].T, "train_data": X[:3], "train_target": Y[:3].T},
    "square part": {"X_train": X[:2], "y_train": Y[:2].T, "X_test": X[2:], "y_test": Y[2:].T},
    "Xt": {"X": X[:4], "Y": Y[:4], "Xt": X[4:], "Yt": Y[4:]},
    "whole and parts": {"data": X, "target": Y.T, "train_data": X[:3], "train_target": Y[:3].T},
}


def save(path, variables):
    savemat(path, variables) if path.suffix == ".mat" else np.savez(path, **variables)
    return path


@pytest.mark.parametrize("name", ["a.mat", "a.npz"])
@pytest.mark.parametrize("form", FORMS)
def test_usual_layouts(tmp_path, form, name):
    data = read(save(tmp_path / name, FORMS[form]))
    assert_holds(data, X, Y)
    assert (data.feature_names, data.label_names) == (["x1", "x2", "x3"], ["label1", "label2"])


def test_sparse_stays_sparse(tmp_path):
    csr = sparse.csr_matrix(X)
    pieces = {f"X_{part}": getattr(csr, part) for part in ("data", "indices", "indptr", "shape")}
    mat = save(tmp_path / "a.mat", {"data": csr, "target": sparse.csr_matrix(Y.T)})
    zipped = write(tmp_path, "b.mat.gz", gzip.compress(mat.read_bytes()))
    for path in mat, zipped, save(tmp_path / "a.npz", {**pieces, "Y": Y}):
        data = read(path)
        assert data.X.format == "csr"
        assert_holds(data, X, Y)


@pytest.mark.parametrize(("name", "kind"), [("a.mat", object), ("a.mat", str), ("a.npz", str)])
def test_names_identifiers_and_groups(tmp_path, name, kind):
    names = {"feature_names": np.array(["u", "long", "w"], kind), "label_names": np.array(["a", "bb"], kind)}
    extras = {"ids": np.arange(5.0), "groups": np.array(list("ppqqq"), kind)}
    data = read(save(tmp_path / name, {"X": X, "Y": Y, **names, **extras}))
    assert_holds(data, X, Y)
    assert (data.feature_names, data.label_names) == (["u", "long", "w"], ["a", "bb"])
    assert (data.ids.tolist(), data.groups.tolist()) == (list("01234"), list("ppqqq"))


def test_unusual_names_need_labels(tmp_path):
    path = save(tmp_path / "a.mat", {"A": X, "B": Y})
    with pytest.raises(InputError, match="has the variables 'A', 'B'"):
        read(path)
    assert_holds(read(path, labels="B"), X, Y)


@pytest.mark.parametrize("variable", ["target", "Y"])
def test_the_way_round_of_square_labels_is_not_guessed(tmp_path, variable):
    path = save(tmp_path / "a.mat", {"X": X[:2], variable: Y[:2]})
    with pytest.raises(InputError, match=r"is square.*`label_file`"):
        read(path)
    np.save(tmp_path / "labels.npy", Y[:2])
    assert_holds(read(path, label_file=tmp_path / "labels.npy"), X[:2], Y[:2])


@pytest.mark.parametrize(
    ("labels", "words"),
    [
        (Y[:4], "their rows differ"),
        (Y * 2, "must be binary"),
        (Y[:, :0], "'Y' is empty"),
        (np.where(Y, 1, np.nan), "row 1: the label 'label2'"),
    ],
)
def test_faulty_labels(tmp_path, labels, words):
    with pytest.raises(InputError, match=words):
        read(save(tmp_path / "a.mat", {"X": X, "Y": labels}))


@pytest.mark.parametrize("names", [("X_train", "y_train", "X_test"), ("X", "Y", "Xt")])
def test_a_part_without_labels_is_not_dropped_unasked(tmp_path, names):
    path = save(tmp_path / "a.npz", dict(zip(names, (X, Y, X[:2]), strict=True)))
    with pytest.raises(InputError, match=f"row 1 of {names[2]}: .* is missing.*`empty_labels`"):
        read(path)
    assert_holds(read(path, empty_labels="untagged"), X, Y)
    assert np.isnan(read(path, empty_labels="unknown").Y).all(axis=1).tolist() == [False] * 5 + [True] * 2


def test_unreadable_files(tmp_path):
    whole = save(tmp_path / "a.mat", FORMS["signs"]).read_bytes()
    for content, words in (whole[:200], "is damaged"), (b"MATLAB 7.3 MAT-file", "-v7"):
        with pytest.raises(InputError, match=words):
            read(write(tmp_path, "b.mat", content))


def test_indices_outside_a_sparse_matrix(tmp_path):
    pieces = {"X_data": [1.0], "X_indices": [10**6], "X_indptr": [0, 1], "X_shape": [1, 2], "Y": [[1]]}
    with pytest.raises(InputError, match="is damaged"):
        read(save(tmp_path / "a.npz", pieces))


@pytest.mark.parametrize(("at", "byte"), [(176, 14), (176, 200), (145, 8)], ids=["matrix", "unknown", "complex"])
def test_a_wrong_type_of_element_does_not_end_the_process(tmp_path, at, byte):
    content = bytearray(save(tmp_path / "a.mat", {"X": X, "Y": Y}).read_bytes())
    content[at] = byte
    with pytest.raises(InputError, match="element of an unknown type"):
        read(write(tmp_path, "a.mat", content))


def test_pickled_arrays_are_never_loaded(tmp_path):
    data = read(save(tmp_path / "a.npz", {"X": X, "Y": Y, "label_names": np.array(["a", "b"], object)}))
    assert data.label_names == ["label1", "label2"]
    assert "'label_names' was left out, as it is pickled" in data.notices


FROM_ONE = "0 1:0.5 3:2\n0, 1 2:3 # note\n 1:7\n1\n0 3:4 1:1 2:1\n"
FLOATS = "0.0 qid:1 1:0.5 3:2\n0.0,+1.00 qid:1 2:3\nqid:2 1:7\n1. qid:2\n0 3:4 1:1 2:1\n"
FROM_ZERO = "0 0:0.5 2:2\n0,1 1:3\n0:7\n1 \n0 0:1 1:1 2:4\n"


@pytest.mark.parametrize("name", ["a.svm", "a.txt"])
@pytest.mark.parametrize(
    "content", [FROM_ONE, FROM_ZERO, FLOATS, "5 3 2\n" + FROM_ONE, "# by hand\n5 3 2\n" + FROM_ZERO + "\n"]
)
def test_libsvm(tmp_path, content, name):
    data = read(write(tmp_path, name, content))
    assert data.X.format == "csr"
    assert_holds(data, X, Y)
    assert data.label_names == ["label0", "label1"]


def test_a_libsvm_header_keeps_empty_rows_and_columns(tmp_path):
    assert_holds(read(write(tmp_path, "a.txt", "2 3 2\n0 1:5\n\n")), [[0, 5, 0], [0, 0, 0]], [[1, 0], [0, 0]])


def test_libsvm_parts_of_unlike_width(tmp_path):
    data = read([write(tmp_path, "a.svm", "10 1:5\n"), write(tmp_path, "b.svm", "2 0:1 2:7\n")])
    assert_holds(data, [[0, 5, 0], [1, 0, 7]], [[0, 1], [1, 0]])
    assert data.label_names == ["label2", "label10"]


@pytest.mark.parametrize(
    ("content", "words"),
    [
        ("6 3 2\n" + FROM_ZERO, "promises 6 rows, but there are 5"),
        ("5 2 2\n" + FROM_ZERO, "promises 2 features"),
        ("0 1:1\n1 2:x\n", "line 2: '2:x' is not understood"),
        ("0 1:1 1:2\n", "each index once"),
        ("1.5 1:1\n", "'1.5' is not understood"),
        ("-1 1:1\n", "'-1' is not understood"),
        ("0 4000000000:1\n", "4000000000 columns"),
    ],
)
def test_faulty_libsvm(tmp_path, content, words):
    with pytest.raises(InputError, match=words):
        read(write(tmp_path, "a.svm", content))
