"""The names of folds, and of the batches of folds that make one job each.

A fold is "3". The search is scored on the fold "holdout", or, where each fold has a search of its own, on
"holdout-3". The batches are "0-9", "holdout" and "holdout-0-9". In "0-9-with-100", each fold keeps 100 training rows.
"""

from lsmm.study.records import HOLDOUT, TRAINING_ROWS, SweepSpec

_INNER, _SUBSET = f"{HOLDOUT}-", "-with-"
BATCH_PATTERN = rf"{HOLDOUT}|(?:{_INNER})?\d+-\d+(?:{_SUBSET}\d+)?"


def batches(n_folds: int, size: int) -> list[str]:
    return [f"{first}-{min(first + size, n_folds) - 1}" for first in range(0, n_folds, size)]


def searched_on(name: str, nested: bool) -> str:
    """The fold or batch whose search chooses the settings for this one."""
    return _INNER + name if nested else HOLDOUT


def subset_batches(batch: str, sweeps: list[SweepSpec]) -> list[str]:
    """That batch with each number of training rows that is swept."""
    sizes = (size for sweep in sweeps if sweep["setting"] == TRAINING_ROWS for size in sweep["values"])
    return [f"{batch}{_SUBSET}{size}" for size in dict.fromkeys(sizes)]


def subset_size(batch: str) -> int | None:
    _, _, size = batch.partition(_SUBSET)
    return int(size) if size else None


def fold_names(batch: str) -> list[str]:
    if batch == HOLDOUT:
        return [HOLDOUT]
    prefix = _INNER if batch.startswith(_INNER) else ""
    first, last = map(int, batch.removeprefix(prefix).partition(_SUBSET)[0].split("-"))
    return [f"{prefix}{number}" for number in range(first, last + 1)]


def fold_number(name: str) -> int:
    """3 for both "3" and "holdout-3", and -1 for the shared hold-out."""
    return -1 if name == HOLDOUT else int(name.removeprefix(_INNER))
