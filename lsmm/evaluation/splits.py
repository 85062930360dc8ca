"""A hold-out set and cross-validation folds."""

import hashlib

import numpy as np
from numpy.typing import NDArray

from lsmm.errors import InputError
from lsmm.evaluation.groups import Groups, group_sums

# In place of a test fold: a row of the search's hold-out, and a training row of a given split.
HELD_OUT, TRAINING = -1, -2
_MOST_MOVED_GROUPS, _EVENING_PASSES = 300, 4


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


def _stratified(Y: NDArray[np.number], shares: list[float], seed: int, groups: Groups | None) -> NDArray[np.intp]:
    """Iterative stratification (Sechidis and others, 2011), which deals the rarest label first."""
    from iterstrat.ml_stratifiers import IterativeStratification

    unit_of_row = np.arange(len(Y)) if groups is None else np.unique(groups, return_inverse=True)[1]
    random = np.random.RandomState(seed)
    unit_of_row = random.permutation(unit_of_row.max() + 1)[unit_of_row]
    counts = group_sums(Y == 1, unit_of_row)
    parts = IterativeStratification(counts > 0, np.array(shares), random)
    if len(counts) < len(Y):
        _even_out(parts, np.column_stack([np.bincount(unit_of_row), counts]), shares)
    return parts[unit_of_row]


def _even_out(parts: NDArray[np.intp], counts: NDArray[np.number], shares: list[float]) -> None:
    """Move and swap the largest groups while that lowers the parts' chi-square. `counts` is groups x (size, labels).

    The stratification sees which labels a group has, but not on how many rows.
    """
    weights = counts / np.sqrt(np.maximum(counts.sum(axis=0), 1))
    excess = -np.outer(shares, weights.sum(axis=0))
    np.add.at(excess, parts, weights)
    movable = np.argsort(-counts[:, 0], kind="stable")[:_MOST_MOVED_GROUPS]
    # To swap with a part's empty group is to move there.
    weights = np.vstack([weights[movable], np.zeros_like(excess)])
    places = np.concatenate([parts[movable], np.arange(len(shares))])
    for group in np.tile(np.arange(len(movable)), _EVENING_PASSES):
        moved = weights[group] - weights
        change = (moved * (moved + excess[places] - excess[places[group]])).sum(axis=1).round(9)
        if change[other := change.argmin()] < 0:
            here, there = places[group], places[other]
            excess[here] -= moved[other]
            excess[there] += moved[other]
            places[group], places[other] = there, here if other < len(movable) else there
    parts[movable] = places[: len(movable)]


def _divide(
    Y: NDArray[np.number], shares: list[float], stratify: bool, seed: int, groups: Groups | None
) -> NDArray[np.intp]:
    if stratify:
        return _stratified(Y, shares, seed, groups)
    return _at_random(len(Y), shares, seed) if groups is None else _by_group(groups, shares, seed)


def _units(Y: NDArray[np.number], groups: Groups | None) -> str:
    return f"{len(Y)} rows" if groups is None else f"{len(np.unique(groups))} groups"


def hold_out(
    Y: NDArray[np.number], share: float, stratify: bool = False, seed: int = 0, groups: Groups | None = None
) -> NDArray[np.bool_]:
    """A mask of that share of the rows. Rows of a group stay together."""
    held = _divide(Y, [share, 1 - share], stratify, derive_seed(seed, "holdout"), groups) == 0
    if held.all() or not held.any():
        raise InputError(f"{_units(Y, groups)} cannot fill a hold-out of {share:.0%}. Change it, or use more data.")
    return held


def assign_folds(
    Y: NDArray[np.number],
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
