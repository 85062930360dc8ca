"""Equal rows that are copies of each other.

In a table of a few yes/no columns, rows are equal by chance, and a new row will have its equals among the training rows
too. To hold them out together would understate the model, and mislead its choice of settings. So equal rows count as
copies only where the columns' own frequencies do not explain them.
"""

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from lsmm._support.arrays import Features, Indices
from lsmm._support.validation import sparse_copy

# A table repeats its rows by nature if chance explains this share of the repeats.
_EXPLAINED_SHARE = 0.5
_MOST_COMPARED_COLUMNS = 500
_MISSING = -np.pi  # any value that data is unlikely to hold


def most_copies(n_rows: int) -> float:
    """What more rows than this have in common is a stock answer, which new rows will give too."""
    return max(10, n_rows / 16)


def equal_rows(X: Features) -> Indices:
    """For each row, the first of its copies. X is dense or sparse, and may hold NaN."""
    n_rows = X.shape[0]
    entries = _entries(X)
    sums = np.concatenate([np.zeros(1, np.uint64), np.cumsum(_entry_keys(entries))])
    row_keys = np.diff(sums[entries.indptr])
    _, firsts, kinds, counts = np.unique(row_keys, return_index=True, return_inverse=True, return_counts=True)
    equals = counts[kinds] - 1
    says_something = ((X > 0) | (X < 0)).any(axis=1) if isinstance(X, np.ndarray) else np.diff(entries.indptr) > 0
    in_question = says_something & (equals < most_copies(n_rows))
    copied = in_question & (equals > 0)
    if copied.any():
        explained = np.minimum(1, _equals_by_chance(_underived(entries)) / np.maximum(equals, 1))
        copied &= (explained < 1) & (explained[in_question].sum() < _EXPLAINED_SHARE * copied.sum())
    return np.where(copied, firsts[kinds], np.arange(n_rows))


def _entries(X: Features) -> sparse.csr_array:
    """What tells the rows apart, with a "no" left out even where it was standardized."""
    if isinstance(X, np.ndarray):
        shifted = np.subtract(X, np.fmin.reduce(X, axis=0), dtype=np.float64)
        kept = shifted != 0
        columns, starts = np.broadcast_to(np.arange(X.shape[1]), X.shape)[kept], np.cumsum([0, *kept.sum(axis=1)])
        entries = sparse.csr_array((shifted[kept], columns, starts), X.shape)
    else:
        entries = sparse_copy(X)
    entries.data[~np.isfinite(entries.data)] = _MISSING
    entries.eliminate_zeros()
    return entries


def _entry_keys(entries: sparse.csr_array) -> NDArray[np.uint64]:
    """A hash of each entry's column and value, mixed as in SplitMix64 so that a row's sum of them is one too."""
    keys = entries.data.view(np.uint64) + entries.indices.astype(np.uint64) * np.uint64(0x9E3779B97F4A7C15)
    for factor in (0xBF58476D1CE4E5B9, 0x94D049BB133111EB):
        keys ^= keys >> np.uint64(30)
        keys *= np.uint64(factor)
    return keys ^ (keys >> np.uint64(31))


def _underived(entries: sparse.csr_array) -> sparse.csr_array:
    """Without the columns that sparser ones determine linearly, as cities do countries and answers do their sum."""
    usage = np.bincount(entries.indices)
    if np.count_nonzero(usage) > _MOST_COMPARED_COLUMNS:
        return entries
    order = np.argsort(usage, kind="stable")[np.count_nonzero(usage == 0) :]
    columns = sparse.hstack([np.ones((entries.shape[0], 1)), entries[:, order]], "csr")
    products = (columns.T @ columns).toarray()
    lengths = np.sqrt(np.maximum(products.diagonal(), np.finfo(float).tiny))
    own_parts = np.linalg.cholesky(products / np.outer(lengths, lengths) + 1e-10 * np.eye(len(lengths))).diagonal()
    return entries[:, np.sort(order[own_parts[1:] > 1e-3])].sorted_indices()


def _equals_by_chance(entries: sparse.csr_array) -> NDArray[np.float64]:
    """How many other rows would equal each row, if the columns were independent and kept their frequencies."""
    n_rows, questions = entries.shape[0], _questions(entries)[entries.indices]
    _, kinds, counts = np.unique(_entry_keys(entries), return_inverse=True, return_counts=True)
    with_answer = np.log(np.maximum(counts - 1, 1e-9) / (n_rows - 1))[kinds]
    without = np.log(np.maximum(n_rows - np.bincount(questions) - 1, 1e-9) / (n_rows - 1))
    rows = np.repeat(np.arange(n_rows), np.diff(entries.indptr))
    return (n_rows - 1) * np.exp(without.sum() + np.bincount(rows, with_answer - without[questions], n_rows))


def _questions(entries: sparse.csr_array) -> Indices:
    """For each column, the first of a run that no row has two of. A category's columns answer one question."""
    before = np.roll(entries.indices, 1)
    before[entries.indptr[:-1][np.diff(entries.indptr) > 0]] = -1
    last_companion = np.full(entries.shape[1], -1, before.dtype)
    np.maximum.at(last_companion, entries.indices, before)
    firsts = [0]
    for column, companion in enumerate(last_companion.tolist()):
        firsts.append(column if companion >= firsts[-1] else firsts[-1])
    return np.array(firsts[1:], np.intp)
