"""From what a file of an older format holds to what today's would. No other code knows of an older format.

Each module here has `STEPS`, which maps a class's stored name and a format to a function that brings the class's
state to the next format. A step maps plain data to plain data: it spells out the defaults and constants of its
time, and imports nothing of lsmm but this. It is also given estimators that are not fitted, and any estimator that
the state holds has taken its own step already. Steps for one class run in the order of their modules' names.
"""

from collections.abc import Callable
from dataclasses import dataclass
from importlib import import_module
from pkgutil import iter_modules
from typing import Any

FORMAT_VERSION = 4

# Stored fields by name. What they hold is up to the file, as they are checked only afterwards.
State = dict[str, Any]

# Format 2 named the classes of its records. Since then they are dicts, whose holder knows their class.
_RECORDS_OF_FORMAT_2 = {
    *("CrossValidation", "Terms", "Scaling", "Rows"),
    *(f"VoteLSMM.{part}" for part in ("RowScaling", "Maps", "Blend")),
    *(f"AutoLSMM.{part}" for part in ("Voters", "Regression", "Metric", "VoteRule", "Calibration", "Stretches")),
}


@dataclass(frozen=True)
class Instance:
    """An estimator as plain data."""

    name: str
    state: State


def map_instances(data: Any, change: Callable[[Instance], object]) -> Any:
    """The data with each instance changed, the innermost first."""
    if isinstance(data, Instance):
        return change(Instance(data.name, map_instances(data.state, change)))
    if isinstance(data, dict):
        return {key: map_instances(item, change) for key, item in data.items()}
    if isinstance(data, list | tuple):
        return type(data)(item if type(item) is str else map_instances(item, change) for item in data)
    return data


def migrate(data: Any, version: int) -> Any:
    if version == FORMAT_VERSION:
        return data
    modules = [import_module(f"{__name__}.{module.name}") for module in iter_modules(__path__)]

    def advance(instance: Instance) -> Instance | State:
        name, state = instance.name, instance.state
        for module in modules:
            if step := module.STEPS.get((name, version)):
                state = step(state)
        return state if version == 2 and name in _RECORDS_OF_FORMAT_2 else Instance(name, state)

    return migrate(map_instances(data, advance), version + 1)


def renamed(state: State, **old_names: str) -> State:
    """With each of these fields, if it is there, under its new name."""
    new_names = {old: new for new, old in old_names.items()}
    return {new_names.get(key, key): value for key, value in state.items()}
