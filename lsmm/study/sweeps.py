"""Where a swept setting goes: to the entry's estimator, or to the neighbour classifier on top of it."""

from collections.abc import Collection
from typing import NamedTuple

from lsmm.study.records import ALONE, SweepSpec


class Target(NamedTuple):
    parameter: str
    of_vote: bool


def target_of(sweep: SweepSpec, entry_parameters: Collection[str]) -> Target:
    """`neighbors` is the config's word for the number that vote, whatever a learner's own settings are called."""
    setting, has_vote = sweep["setting"], sweep["classifier"] != ALONE
    if setting == "neighbors" and (has_vote or setting not in entry_parameters):
        return Target("n_neighbors", has_vote)
    return Target(setting, has_vote and setting not in entry_parameters)
