"""Unknown label cells and embeddings follow their rows, and only estimators that opt in take unknown cells."""

import numpy as np
import pandas as pd
import pytest
from scipy import sparse

from lsmm import BRKNN
from lsmm._support.validation import check_features, check_labels, check_training_data
from lsmm.datasets.dataset import Dataset
from lsmm.errors import InputError

X, PARTLY_KNOWN = [[0.0], [1.0], [2.0]], [[1, np.nan], [0, 1], [1, 0]]


def test_unknown_cells_and_embeddings_follow_their_rows():
    data = Dataset(X, PARTLY_KNOWN, ["x"], ["a", "b"], embeddings=np.eye(3, dtype=np.float32))
    np.testing.assert_array_equal(data.take([0]).Y, np.array([[1, np.nan]]), strict=True)
    np.testing.assert_array_equal(data.take([2, 1]).Y, np.array([[1, 0], [0, 1]]), strict=True)
    assert data.take([2, 1]).embeddings.tolist() == [[0, 0, 1], [0, 1, 0]]


@pytest.mark.parametrize(
    "Y", [PARTLY_KNOWN, [[1, None], [-1, 1], [1, -1]], pd.DataFrame(PARTLY_KNOWN).astype("boolean")]
)
def test_only_an_estimator_that_opts_in_takes_unknown_cells(Y):
    class Tolerant(BRKNN):
        takes_unknown_labels = True

    np.testing.assert_array_equal(check_training_data(Tolerant(), X, Y)[1], PARTLY_KNOWN)
    with pytest.raises(InputError, match=r"Y\[0, 1\] is NaN, and 1 of 6 label cells are unknown. Only AutoLSMM"):
        BRKNN(n_neighbors=1).fit(X, Y)


def test_labels_without_gaps_stay_small():
    assert check_labels([[1.0, 0.0]], allow_unknown=True).dtype == np.int8


@pytest.mark.parametrize("fill", [0.0, 1.0, 2.0])
def test_a_sparse_frame_keeps_its_values_whatever_it_leaves_out(fill):
    rows = np.array([[0.0, 1.0], [2.0, 1.0]])
    checked = check_features(BRKNN(), pd.DataFrame(rows).astype(pd.SparseDtype(float, fill)), fitting=True)
    np.testing.assert_array_equal(checked.toarray() if sparse.issparse(checked) else checked, rows)


def test_read_only_and_unsorted_rows_are_left_as_they_are():
    rows = sparse.csr_matrix(([1.0, 2.0, 3.0], [1, 0, 1], [0, 3]))
    rows.data.flags.writeable = rows.indices.flags.writeable = False
    for checked in check_features(BRKNN(), rows, fitting=True), Dataset(rows, [[1]], ["u", "v"], ["a"]).X:
        assert checked.power(2).toarray().tolist() == [[4, 16]]
