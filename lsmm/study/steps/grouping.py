"""The rows of a user's file that a study's folds keep together."""

import math

from lsmm.datasets.dataset import Dataset
from lsmm.datasets.messages import notice
from lsmm.evaluation.groups import Groups
from lsmm.evaluation.together import copied_rows, held_together
from lsmm.study.records import SplitSpec


class Grouping:
    """Of the rows that may be trained on, which are all but the last `n_test`."""

    def __init__(self, data: Dataset, n_test: int, spec: SplitSpec) -> None:
        self._data = data
        self._n_test = n_test
        # Where time matters, its blocks must fill the folds and the hold-out.
        n_parts = (spec["folds"] + 1) / (1 - spec["holdout"]) if spec["holdout"] else spec["folds"]
        self._together = held_together(data.take(slice(len(data) - n_test)), least_blocks=math.ceil(n_parts))

    @property
    def groups(self) -> Groups | None:
        """Where copies and the given groups cannot both stay together, the groups do."""
        return self._data.groups if self._together.splits_given_groups else self._together.groups

    def is_parted_by(self, folds: list[list[int]]) -> bool:
        """Folds that were stored, or given, are kept even where they part a group."""
        groups = copied_rows(self._data) if self._n_test else self.groups
        if groups is None:
            return False
        return any(len(set(zip(groups, repeat, strict=True))) > len(set(groups)) for repeat in folds)

    @property
    def parted_copies(self) -> list[int] | None:
        """A number that each row shares with its copies, if keeping the groups whole parts some."""
        return self._together.copies.tolist() if self._together.parted.any() and not self._n_test else None

    def give_notice(self, name: str, is_parted: bool) -> None:
        if is_parted:
            notice(
                f"{name}: some test rows have copies among the training rows, or rows that are near in time, so the "
                "scores are too optimistic. This split was given or stored, and is kept. A study that deals its own "
                "folds keeps such rows together."
            )
        elif self.parted_copies is not None:
            notice(f"{name}: some rows have a copy in another group. No fold is trained on a copy of its test rows.")
        else:
            for message in self._together.notices:
                notice(f"{name}: {message}")
        if self._together.doubt and not (self._n_test or self._together.splits_given_groups):
            notice(
                f"{name}: rows resemble each other even across blocks of time, so the scores may be too optimistic. "
                "Test on later rows, with `test` and `split: given`."
            )
