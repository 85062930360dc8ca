"""Which rows of a data set are held out together: its groups, its copies and, where time matters, blocks of time."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from lsmm._support.arrays import Indices
from lsmm.datasets.dataset import Dataset
from lsmm.datasets.messages import counted
from lsmm.evaluation.equal_rows import equal_rows
from lsmm.evaluation.groups import MOST_PARTED, chained, copies_in, group_numbers, unless_single, with_copies
from lsmm.evaluation.near_copies import near_copies, rare_values
from lsmm.evaluation.thresholds import VALIDATION_ADVICE
from lsmm.evaluation.time_blocks import time_blocks


class Together(NamedTuple):
    groups: Indices | None  # None if every row stands alone
    copies: Indices  # a number for each row, which its copies share
    parted: NDArray[np.bool_]  # rows with a copy in another group, whose held-out scores prove nothing
    doubt: str | None  # why no held-out score can vouch for new rows
    notices: list[str]
    by_time: bool = False  # the groups are blocks of time

    @property
    def splits_given_groups(self) -> bool:
        """Whether so many rows were parted that `groups` holds only the copies together."""
        return bool(self.parted.mean() > MOST_PARTED)


def held_together(data: Dataset, least_blocks: int = 0) -> Together:
    """Where time matters, it is cut into ten blocks, or into `least_blocks` if those are more."""
    given = None if data.groups is None else group_numbers(data.groups, len(data))
    copies = copied_rows(data)
    groups, parted = with_copies(given, copies)
    notices = []
    doubt = None
    if parted.mean() > MOST_PARTED:
        doubt = (
            f"{parted.sum():,} of {len(data):,} rows have a copy in another `group`, so that groups and copies cannot "
            f"both be held out. Remove the copies, or the groups. Or else: {VALIDATION_ADVICE}"
        )
    elif parted.any():
        notices.append(f"The estimates leave out {counted(parted.sum(), 'row')} with a copy in another group.")
    elif n_joined := (len(data) if given is None else given.max() + 1) - groups.max() - 1:
        joined = counted(n_joined, "copied row" if given is None else "group")
        notices.append(f"Copies and near copies are held out together with their originals. This concerns {joined}.")
    if found := time_blocks(data, groups, least_blocks):
        groups = found.blocks
        notices.append(
            f"Rows that are near in time resemble each other, so {counted(groups.max() + 1, 'block')} of time are held "
            "out in place of single rows."
        )
        if found.leak:
            doubt = f"rows that are near in time resemble each other, even across blocks of time. {VALIDATION_ADVICE}"
    return Together(unless_single(groups), copies, parted, doubt, notices, by_time=found is not None)


def copied_rows(data: Dataset) -> Indices:
    """A number for each row, which its copies share, and the rows with nearly its text, whatever else those hold.

    The texts are compared without their numbers: all text columns as one, and the longest column by itself.
    Without a text, a row's rare measurements are its words.
    """
    spans = list(data.spans("text").values())
    if not spans:
        return chained(copies_in(data.X), near_copies(rare_values(data.X)))
    texts = [_words(data, span) for span in spans]
    compared = [np.concatenate(texts)]
    if len(texts) > 1:
        compared.append(max(texts, key=lambda columns: (data.X[:, columns] != 0).sum()))
    equal_texts = equal_rows(data.X[:, np.r_[tuple(spans)]])
    return chained(equal_rows(data.X), equal_texts, *(near_copies(data.X[:, columns]) for columns in compared))


def _words(data: Dataset, span: slice) -> Indices:
    """The features of one text column, but for the words that hold a digit."""
    words = (name.rpartition(":")[2] for name in data.feature_names[span])
    return span.start + np.flatnonzero([not any(map(str.isdigit, word)) for word in words])
