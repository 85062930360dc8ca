"""Where the known cells of partly known labels would mislead. A cell of Y that is NaN is unknown."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray
from scipy.special import ndtri

from lsmm._support.arrays import Floats, Indices
from lsmm.datasets.messages import listed, notice
from lsmm.errors import InputError

# The chance that cells which are unknown at random are taken for others, and the least gap that matters.
_FALSE_ALARMS = 0.005
_LEAST_GAP = 0.05
_MOSTLY_YES = 0.8
_WAY_OUT = (
    "Read the blank cells as no with `empty_labels=absent`, or else answer it with 1 or 0 on a random sample of the "
    "rows, and on those alone."
)


def refuse_only_ticked(Y: np.ndarray, label_names: Sequence[str]) -> None:
    """Refuse a label whose known cells all say yes, since a model would put it on every row."""
    only_ticked = (Y == 1).any(axis=0) & np.isnan(Y).any(axis=0) & ~(Y == 0).any(axis=0)
    if only_ticked.any():
        names = listed([name for name, is_ticked in zip(label_names, only_ticked, strict=True) if is_ticked])
        raise InputError(
            f"No row is known to lack {names}: every cell is a 1 or unknown, so every new row would get that label. "
            f"{_WAY_OUT}"
        )


def notice_mostly_ticked(Y: np.ndarray, label_names: Sequence[str]) -> None:
    if len(labels := np.flatnonzero(_mostly_ticked(Y))):
        names = listed(label_names[label] for label in labels.tolist())
        notice(f"Nearly every known cell of {names} is a 1, so most new rows may get that label. {_WAY_OUT}")


def _mostly_ticked(Y: np.ndarray) -> NDArray[np.bool_]:
    """Unknown on most rows, and yes on nearly all the others. A model learns too little from those to be tested."""
    n_known = np.count_nonzero(~np.isnan(Y), axis=0)
    return (n_known < len(Y) / 2) & (np.count_nonzero(Y == 1, axis=0) > _MOSTLY_YES * n_known)


def unfairly_known(scores: Floats, decisions: NDArray[np.bool_], Y: np.ndarray) -> Indices:
    """The labels whose known rows are plainly no fair sample, the plainest first.

    In a fair sample, a label is known as often on the rows that get it as on the others. Each label is tested, and so
    are all together, since each of many rare labels may be too little to tell. Where most rows get a label, the
    others are too few to compare, so its higher-scoring half is compared with the lower.
    """
    if (is_common := decisions.sum(axis=0) > len(Y) / 2).any():
        decisions = decisions.copy()
        decisions[:, is_common] = scores[:, is_common] > np.median(scores[:, is_common], axis=0)
    known = ~np.isnan(Y)
    share = known.mean(axis=0)
    predicted = np.count_nonzero(decisions, axis=0) * ((share > 0) & (share < 1))
    excess = np.count_nonzero(decisions & known, axis=0) * (predicted > 0) - predicted * share
    variance = predicted * (1 - predicted / len(Y)) * share * (1 - share)
    surprise = _surprise(excess, variance, predicted)
    is_unfair = surprise > -ndtri(_FALSE_ALARMS / 4 / max(1, int(np.count_nonzero(predicted))))
    if not is_unfair.any() and _surprise(excess.sum(), variance.sum(), predicted.sum()) > -ndtri(_FALSE_ALARMS / 4):
        is_unfair = excess * excess.sum() > 0
    is_unfair |= is_common & _mostly_ticked(Y)
    order = np.argsort(-surprise, kind="stable")
    return order[is_unfair[order]]


def _surprise(excess: np.ndarray, variance: np.ndarray, predicted: np.ndarray) -> np.ndarray:
    """In standard deviations, or 0 where the gap is small. A spare row keeps the normal tail safe for few rows."""
    gap = np.abs(excess)
    return np.where(gap > _LEAST_GAP * predicted, np.maximum(gap - 1, 0) / np.sqrt(variance + 0.25), 0)
