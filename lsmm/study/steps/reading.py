"""Reading a study's data set."""

import hashlib
from dataclasses import replace

import numpy as np
from scipy import sparse

from lsmm._support.entries import resolve
from lsmm._support.files import sha256
from lsmm.datasets.dataset import Dataset
from lsmm.datasets.loading import load_dataset, load_labelled_rows
from lsmm.errors import InputError
from lsmm.study.records import Source


def read_source(source: Source) -> tuple[Dataset, int]:
    """All rows, and how many of the last came from a test file. That file has no say in what the features are."""
    if "generator" in source:
        return resolve(source["generator"])(), 0
    # A file that was put in place by hand has passed no download's check.
    for file, checksum in source.get("checksums", {}).items():
        if sha256(file) != checksum:
            raise InputError(f"{file} does not have the SHA-256 {checksum}. Delete it and run again.")
    training = load_dataset(source["files"], **source["options"])  # type: ignore[arg-type]
    if "test" not in source:
        return training, 0
    test = load_labelled_rows(source["test"], training.layout, training.label_names, **source["options"])
    return _stacked(training, test), len(test)


def _stacked(training: Dataset, test: Dataset) -> Dataset:
    if sparse.issparse(training.X):
        X = sparse.vstack([training.X, sparse.csr_matrix(test.X)], format="csr")
    else:
        X = np.vstack([training.X, test.X.toarray() if sparse.issparse(test.X) else test.X])
    labels_only_in_test = test.Y.shape[1] - training.Y.shape[1]
    return replace(
        training,
        X=X,
        Y=np.vstack([np.pad(training.Y, ((0, 0), (0, labels_only_in_test))), test.Y]),
        label_names=test.label_names,
        ids=None,
        # Groups only keep the hold-out apart, and test rows are never in it.
        groups=None if training.groups is None else np.append(training.groups, [""] * len(test)),
        texts={name: np.append(cells, test.texts[name]) for name, cells in training.texts.items()},
        row_numbers=np.arange(1, X.shape[0] + 1),
    )


def contents(data: Dataset) -> str:
    """A checksum of the values as read, which unlike a file's is the same for any way of saving them."""
    X = sparse.csr_array(data.X, copy=True)
    X.eliminate_zeros()
    X.sort_indices()
    parts = (X.indptr, X.indices, X.data, data.Y)
    return hashlib.sha256(b"".join(np.asarray(part, "<f8").tobytes() for part in parts)).hexdigest()
