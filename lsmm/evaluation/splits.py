"""A hold-out set and cross-validation folds."""

import hashlib

import numpy as np
from numpy.typing import NDArray

from lsmm.errors import InputError

# In place of a test fold: a row of the search's hold-out, and a training row of a given split.
HELD_OUT, TRAINING = -1, -2
Groups = NDArray[np.generic]


def derive_seed(seed: int, *names: object) -> int:
    """A seed that depends on the job's names alone, never on the order in which jobs run."""
    return int.from_bytes(hashlib.sha256(repr((seed, *map(str, names))).encode()).digest()[:4], "big") >> 1


def _at_random(n_rows: int, shares: list[float], seed: int) -> NDArray[np.intp]:
    cuts = np.round(np.cumsum(shares) * n_rows)
    return np.searchsorted(cuts, np.random.default_rng(seed).permutation(n_rows), side="right")


def _by_group(groups: Groups, shares: list[float], seed: int) -> NDArray[np.intp]:
    """Largest group first, each to the part that has filled least of its share."""
    _, group_of_row, sizes = np.unique(groups, return_inverse=True, return_counts=True)
    order = np.random.default_rng(seed).permutation(len(sizes))
    filled, part_of_group = np.zeros(len(shares)), np.empty(len(sizes), np.intp)
    for group in order[np.argsort(-sizes[order], kind="stable")]:
        part = part_of_group[group] = np.lexsort((-np.array(shares), filled / shares))[0]
        filled[part] += sizes[group]
    return part_of_group[group_of_row]


def _stratified(Y: NDArray[np.integer], shares: list[float], seed: int) -> NDArray[np.intp]:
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


def _divide(
    Y: NDArray[np.integer], shares: list[float], stratify: bool, seed: int, groups: Groups | None
) -> NDArray[np.intp]:
    if groups is not None and stratify:
        raise InputError("Folds can keep groups together or be stratified, but not both. Use random splits.")
    if groups is not None:
        return _by_group(groups, shares, seed)
    return _stratified(Y, shares, seed) if stratify else _at_random(len(Y), shares, seed)


def _units(Y: NDArray[np.integer], groups: Groups | None) -> str:
    return f"{len(Y)} rows" if groups is None else f"{len(np.unique(groups))} groups"


def hold_out(
    Y: NDArray[np.integer], share: float, stratify: bool = False, seed: int = 0, groups: Groups | None = None
) -> NDArray[np.bool_]:
    """A mask of that share of the rows. Rows of a group stay together."""
    held = _divide(Y, [share, 1 - share], stratify, derive_seed(seed, "holdout"), groups) == 0
    if held.all() or not held.any():
        raise InputError(f"{_units(Y, groups)} cannot fill a hold-out of {share:.0%}. Change it, or use more data.")
    return held


def assign_folds(
    Y: NDArray[np.integer],
    n_folds: int,
    holdout: float = 0.0,
    stratify: bool = False,
    seed: int = 0,
    groups: Groups | None = None,
    repeat: int = 0,
) -> NDArray[np.intp]:
    """Each row's test fold from 0, or HELD_OUT for the share `holdout`. Rows of a group stay together.

    Each `repeat` deals the folds anew, and keeps the hold-out.
    """
    groups = None if groups is None else np.asarray(groups)
    too_few = InputError(
        f"{_units(Y, groups)} cannot fill {n_folds} folds{f' and a hold-out of {holdout:.0%}' if holdout else ''}. "
        "Use fewer folds or more data."
    )
    if len(Y) < n_folds + bool(holdout):
        raise too_few
    folds, rest = np.full(len(Y), HELD_OUT), np.ones(len(Y), bool)
    if holdout:
        rest = ~hold_out(Y, holdout, stratify, seed, groups)
    if rest.sum() >= n_folds:
        own_seed = derive_seed(seed, f"folds-{repeat}" if repeat else "folds")
        own_groups = None if groups is None else groups[rest]
        folds[rest] = _divide(Y[rest], [1 / n_folds] * n_folds, stratify, own_seed, own_groups)
    if len(np.unique(folds)) < n_folds + bool(holdout):
        raise too_few
    return folds
