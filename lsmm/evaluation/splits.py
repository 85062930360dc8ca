"""A hold-out set and cross-validation folds."""

import hashlib
from typing import Any

import numpy as np
from numpy.typing import NDArray

from lsmm.errors import InputError

HELD_OUT = -1


def derive_seed(seed: int, *names: object) -> int:
    """A seed that depends on the job's names alone, never on the order in which jobs run."""
    return int.from_bytes(hashlib.sha256(repr((seed, *map(str, names))).encode()).digest()[:4], "big") >> 1


def _at_random(n_rows: int, shares: list[float], seed: int) -> NDArray[np.intp]:
    cuts = np.round(np.cumsum(shares) * n_rows)
    return np.searchsorted(cuts, np.random.default_rng(seed).permutation(n_rows), side="right")


def _by_group(groups: NDArray[Any], shares: list[float], seed: int) -> NDArray[np.intp]:
    """Largest group first, each to the part that has filled least of its share."""
    _, group_of_row, sizes = np.unique(groups, return_inverse=True, return_counts=True)
    order = np.random.default_rng(seed).permutation(len(sizes))
    filled, part_of_group = np.zeros(len(shares)), np.empty(len(sizes), np.intp)
    for group in order[np.argsort(-sizes[order], kind="stable")]:
        part = part_of_group[group] = np.lexsort((-np.array(shares), filled / shares))[0]
        filled[part] += sizes[group]
    return part_of_group[group_of_row]


def _stratified(Y: NDArray[Any], shares: list[float], seed: int) -> NDArray[np.intp]:
    from skmultilearn.model_selection import IterativeStratification

    # It has no seed of its own, and takes labels in the order that it meets them, so the rarest must come first.
    Y = Y[:, np.argsort(Y.sum(axis=0), kind="stable")]
    order, parts = np.random.default_rng(seed).permutation(len(Y)), np.empty(len(Y), np.intp)
    order = order[np.argsort(np.where(Y.any(axis=1), Y.argmax(axis=1), Y.shape[1])[order], kind="stable")]
    state = np.random.get_state()
    np.random.seed(seed)
    try:
        splitter = IterativeStratification(len(shares), order=1, sample_distribution_per_fold=shares)
        for part, (_, rows) in enumerate(splitter.split(np.zeros((len(Y), 1)), Y[order].astype(int))):
            parts[order[rows]] = part
    finally:
        np.random.set_state(state)
    return parts


def assign_folds(
    Y: NDArray[Any],
    n_folds: int,
    holdout: float = 0.0,
    stratify: bool = False,
    seed: int = 0,
    groups: NDArray[Any] | None = None,
) -> NDArray[np.intp]:
    """Each row's test fold from 0, or HELD_OUT for the share `holdout`. Rows of a group stay together."""
    if groups is not None and stratify:
        raise InputError("Folds can follow groups or be stratified, but not both. Use random splits.")

    def divide(rows: NDArray[np.intp], shares: list[float], purpose: str) -> NDArray[np.intp]:
        own_seed = derive_seed(seed, purpose)
        if groups is not None:
            return _by_group(np.asarray(groups)[rows], shares, own_seed)
        return _stratified(Y[rows], shares, own_seed) if stratify else _at_random(len(rows), shares, own_seed)

    folds, rows = np.full(len(Y), HELD_OUT), np.arange(len(Y))
    units = f"{len(Y)} rows" if groups is None else f"{len(np.unique(groups))} groups"
    too_few = InputError(
        f"{units} cannot fill {n_folds} folds{f' and a hold-out of {holdout:.0%}' if holdout else ''}. "
        "Use fewer folds or more data."
    )
    if len(Y) < n_folds + bool(holdout):
        raise too_few
    if holdout:
        rows = rows[divide(rows, [holdout, 1 - holdout], "holdout") == 1]
    if len(rows) >= n_folds:
        folds[rows] = divide(rows, [1 / n_folds] * n_folds, "folds")
    if len(np.unique(folds)) < n_folds + bool(holdout):
        raise too_few
    return folds
