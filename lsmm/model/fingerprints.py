"""A number for each row that only its equals share, by which a model knows the rows that it was trained on."""

from hashlib import blake2b

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from lsmm._support.threads import blocks
from lsmm.datasets.dataset import Dataset

Fingerprints = NDArray[np.int64]

_ROWS_PER_BLOCK = 4096


def fingerprints(data: Dataset) -> Fingerprints:
    """Hash each row's texts, apart from letter case and spacing, and its other features, to single precision.

    Saved models hold these numbers, so the rule is fixed for good.
    """
    is_word = np.zeros(data.X.shape[1], bool)
    for name, span in data.spans("text").items():
        is_word[span] = name in data.texts  # word counts would not show the words that training lacked
    others = np.flatnonzero(~is_word)
    found = np.empty(len(data), np.int64)
    for block in blocks(len(data), _ROWS_PER_BLOCK):
        values = _canonical(data.X[block][:, others])
        for place, row in enumerate(range(len(data))[block]):
            cells = slice(values.indptr[place], values.indptr[place + 1])
            digest = blake2b(values.indices[cells].astype("<i8").tobytes(), digest_size=7)
            digest.update(values.data[cells].astype("<f4").tobytes())
            for texts in data.texts.values():
                digest.update(" ".join(texts[row].casefold().split()).encode(errors="replace") + b"\0")
            found[row] = int.from_bytes(digest.digest(), "big")
    return found


def _canonical(X: object) -> sparse.csr_array:
    with np.errstate(over="ignore"):
        values = sparse.csr_array(X).astype(np.float32)
    values.data[np.isnan(values.data)] = np.nan  # there are many NaNs
    values.eliminate_zeros()
    values.sort_indices()
    return values
