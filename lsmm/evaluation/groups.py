"""Which rows belong together, so that no split may part them: the user's groups, and copied rows.

The labels have no say in it, or a held-out score would depend on its row's own.
"""

from typing import NamedTuple, TypeAlias

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy import sparse

from lsmm._support.arrays import Features, Indices
from lsmm.errors import InputError
from lsmm.evaluation.equal_rows import equal_rows
from lsmm.evaluation.near_copies import components, holds_word_counts, near_copies

Groups: TypeAlias = NDArray[np.generic]

# With a larger share of the rows in one chain of groups and copies, too little is left to deal into folds.
_LONGEST_CHAIN = 0.2
# Up to this share of the rows may be set aside for having a copy in another group.
MOST_PARTED = 0.5


class Joined(NamedTuple):
    """Each row's group, numbered from 0, and the rows that could not be kept together with all that they belong to."""

    groups: Indices
    parted: NDArray[np.bool_]


def join_copies(X: Features, groups: ArrayLike | None = None) -> Indices | None:
    """Each row's group, numbered from 0, where copied rows share a group. None if every row stands alone."""
    given = None if groups is None else group_numbers(groups, X.shape[0])
    return unless_single(with_copies(given, copies_in(X)).groups)


def copies_in(X: Features) -> Indices:
    """A number for each row of a bare matrix, which its copies share."""
    return chained(equal_rows(X), near_copies(X)) if holds_word_counts(X) else chained(equal_rows(X))


def with_copies(given: Indices | None, copies: Indices) -> Joined:
    """Where copies chain too many of the given groups, those stay, unless most rows' copies would then be parted."""
    if given is None:
        return Joined(copies, np.zeros(len(copies), bool))
    joined = chained(given, copies)
    if np.bincount(joined).max() <= max(_LONGEST_CHAIN * len(given), 2 * np.bincount(given).max()):
        return Joined(joined, np.zeros(len(copies), bool))
    groups_of_copies = np.unique([copies, given], axis=1)[0]
    parted = np.bincount(groups_of_copies)[copies] > 1
    return Joined(given, parted) if parted.mean() <= MOST_PARTED else Joined(copies, parted)


def unless_single(groups: Indices) -> Indices | None:
    return None if groups.max(initial=-1) + 1 == len(groups) else groups


def chained(*numberings: Indices) -> Indices:
    """Rows are joined if any numbering gives them one number. The groups keep the order of the first."""
    first = numberings[0]
    starts = []
    for numbering in numberings:
        _, first_rows, numbers = np.unique(numbering, return_index=True, return_inverse=True)
        starts.append(first[first_rows[numbers]])
    labels = components(len(first), np.concatenate(starts), np.tile(first, len(numberings)))
    return np.unique(labels[first], return_inverse=True)[1]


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
