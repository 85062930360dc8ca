"""Turning the stored attributes of a class, as an older format held them, into today's.

Each module here has `STEPS`, which maps a class's stored name and a format version to the function that brings its
attributes to the next version. A step spells out the constants of its time, and imports none from the class.
"""

from collections.abc import Callable
from functools import cache
from importlib import import_module
from pkgutil import iter_modules
from typing import Any

FORMAT_VERSION = 2

# Attributes by name, already decoded. What they hold is up to the file until the class's check has passed.
State = dict[str, Any]
Step = Callable[[State], State]


@cache
def _steps() -> dict[tuple[str, int], Step]:
    modules = [import_module(f"{__name__}.{module.name}") for module in iter_modules(__path__)]
    return {key: step for module in modules for key, step in module.STEPS.items()}


def migrate(name: str, state: State, version: int) -> State:
    for old in range(version, FORMAT_VERSION):
        if step := _steps().get((name, old)):
            state = step(state)
    return state
