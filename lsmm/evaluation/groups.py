"""Which rows belong together, so that no split may part them: the user's groups, and copied rows.

Equal rows need not be copies. In a table of a few yes/no columns they are equal by chance, and a new row will have
its equals among the training rows too. To hold them out together would understate the model, and mislead its choice
of settings. So equal rows count as copies only where the columns' own frequencies do not explain them.
"""

from typing import TypeAlias

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy import sparse

from lsmm._support.arrays import Features, Indices
from lsmm._support.validation import sparse_copy
from lsmm.errors import InputError

Groups: TypeAlias = NDArray[np.generic]

# A table repeats its rows by nature if chance explains this share of the repeats.
_EXPLAINED_SHARE = 0.5
# What this many rows, and this share of them, have in common is a stock answer, which new rows will give too.
_STOCK_ROWS, _STOCK_SHARE = 10, 1 / 16
# Copies may differ in this share of their words, if no other row has those, as with a ticket's number.
# Short texts that differ so are rather stock phrases, which new rows will use too.
_PRIVATE_SHARE = 0.05
# Rows that recur in so many groups as to chain this share of all rows will recur in new groups too.
_LONGEST_CHAIN = 0.2
# Rows that say more than this are never equal by chance.
_MOST_ANSWERS = 64
_MOST_COMPARED_COLUMNS = 500
# As town, district, region and country are.
_MOST_NESTED_QUESTIONS = 4
_MISSING = -np.pi  # any value that data is unlikely to hold


def join_copies(X: Features, groups: ArrayLike | None = None) -> Indices | None:
    """Each row's group, numbered from 0, where copied rows share a group. None if every row stands alone.

    X is dense or sparse, and may hold NaN. The labels have no say, or a held-out score would depend on its row's own.
    """
    n_rows = X.shape[0]
    joined = _copies(X)
    if groups is not None:
        given = group_numbers(groups, n_rows)
        joined = _chained(given, joined)
        if np.bincount(joined).max() > max(_LONGEST_CHAIN * n_rows, 2 * np.bincount(given).max()):
            joined = given
    return None if joined.max(initial=-1) + 1 == n_rows else joined


def group_numbers(groups: ArrayLike, n_rows: int) -> Indices:
    """Groups of any names, numbered from 0 in the order of those, so that the folds are as for the names."""
    names = np.asarray(groups, None if hasattr(groups, "dtype") else object)
    if names.shape != (n_rows,):
        raise InputError(f"There are {n_rows} rows, but `groups` has the shape {names.shape}. Give one for each row.")
    keys = names if names.dtype.kind in "biuf" else np.array([str(name) for name in names], object)
    return np.unique(keys, return_inverse=True)[1]


def group_sums(values: np.ndarray, numbers: Indices) -> np.ndarray:
    """The sums of the rows of `values` in each numbered group."""
    members = np.ones(len(numbers), np.int32), (numbers, np.arange(len(numbers)))
    return sparse.csr_array(members) @ values


def _chained(first: Indices, second: Indices) -> Indices:
    from scipy.sparse.csgraph import connected_components

    n_rows = len(first)
    links = sparse.csr_array((np.ones(n_rows), (first, n_rows + second)), shape=(2 * n_rows, 2 * n_rows))
    return np.unique(connected_components(links, directed=False)[1][first], return_inverse=True)[1]


def _copies(X: Features) -> Indices:
    n_rows, entries = X.shape[0], _entries(X)
    sums = np.concatenate([np.zeros(1, np.uint64), np.cumsum(_entry_keys(entries))])
    row_keys = np.diff(sums[entries.indptr])
    _, firsts, kinds, counts = np.unique(row_keys, return_index=True, return_inverse=True, return_counts=True)
    equals, sizes = counts[kinds] - 1, np.diff(entries.indptr)
    says_something = ((X > 0) | (X < 0)).any(axis=1) if isinstance(X, np.ndarray) else sizes > 0
    in_question = says_something & (equals < max(_STOCK_ROWS, _STOCK_SHARE * n_rows))
    copied = in_question & (equals > 0)
    if (sizes[copied] <= _MOST_ANSWERS).any():
        explained = np.minimum(1, _equals_by_chance(_underived(entries, len(firsts))) / np.maximum(equals, 1))
        copied &= (explained < 1) & (explained[in_question].sum() < _EXPLAINED_SHARE * copied.sum())
    return np.unique(np.where(copied, firsts[kinds], np.arange(n_rows)), return_inverse=True)[1]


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
    private = np.flatnonzero((np.bincount(entries.indices) == 1)[entries.indices])
    rows = np.searchsorted(entries.indptr, private, "right") - 1
    entries.data[private[np.bincount(rows)[rows] <= _PRIVATE_SHARE * np.diff(entries.indptr)[rows]]] = 0
    entries.eliminate_zeros()
    return entries


def _entry_keys(entries: sparse.csr_array) -> NDArray[np.uint64]:
    """A hash of each entry's column and value, mixed as in SplitMix64 so that a row's sum of them is one too."""
    keys = entries.data.view(np.uint64) + entries.indices.astype(np.uint64) * np.uint64(0x9E3779B97F4A7C15)
    for factor in (0xBF58476D1CE4E5B9, 0x94D049BB133111EB):
        keys ^= keys >> np.uint64(30)
        keys *= np.uint64(factor)
    return keys ^ (keys >> np.uint64(31))


def _underived(entries: sparse.csr_array, n_distinct: int) -> sparse.csr_array:
    """Without the columns that sparser ones determine linearly, as cities do countries and answers do their sum."""
    usage = np.bincount(entries.indices)
    if np.count_nonzero(usage) > _MOST_COMPARED_COLUMNS:
        return entries
    order = np.argsort(usage, kind="stable")[np.count_nonzero(usage == 0) :]
    columns = sparse.hstack([np.ones((entries.shape[0], 1)), entries[:, order]], "csr")
    products = (columns.T @ columns).toarray()
    lengths = np.sqrt(np.maximum(products.diagonal(), np.finfo(float).tiny))
    own_parts = np.linalg.cholesky(products / np.outer(lengths, lengths) + 1e-10 * np.eye(len(lengths))).diagonal()
    kept = np.sort(order[own_parts[1:] > 1e-3])
    # Among few distinct rows any columns determine the rest, as each text's rarest word does its other words.
    if 2 * len(kept) > n_distinct and len(np.unique(_questions(entries))) > _MOST_NESTED_QUESTIONS:
        return entries
    return entries[:, kept].sorted_indices()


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
