"""The names of folds, and of the batches of folds that make one job each.

A fold is "3". The search is scored on the fold "holdout", or, where each fold has a search of its own, on
"holdout-3". The batches are "0-9", "holdout" and "holdout-0-9".
"""

from lsmm.study.records import HOLDOUT

_INNER = f"{HOLDOUT}-"
BATCH_PATTERN = rf"{HOLDOUT}|(?:{_INNER})?\d+-\d+"


def batches(n_folds: int, size: int) -> list[str]:
    return [f"{first}-{min(first + size, n_folds) - 1}" for first in range(0, n_folds, size)]


def searched_on(name: str, nested: bool) -> str:
    """The fold or batch whose search chooses the settings for this one."""
    return _INNER + name if nested else HOLDOUT


def fold_names(batch: str) -> list[str]:
    if batch == HOLDOUT:
        return [HOLDOUT]
    prefix = _INNER if batch.startswith(_INNER) else ""
    first, last = map(int, batch.removeprefix(prefix).split("-"))
    return [f"{prefix}{number}" for number in range(first, last + 1)]


def fold_number(name: str) -> int:
    """3 for both "3" and "holdout-3", and -1 for the shared hold-out."""
    return -1 if name == HOLDOUT else int(name.removeprefix(_INNER))
