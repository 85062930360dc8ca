"""Checking the shapes, types and index ranges of what a model file holds, before any of it is used.

Each module here has `CHECKS`, which maps a class's stored name to a function of the loaded instance. Its parts have
been checked by then. Any exception means damage. A classifier also holds its learner unfitted, so a check must allow
for that (`fitted_width` tells).
"""

from collections.abc import Callable
from functools import cache
from importlib import import_module
from pkgutil import iter_modules
from typing import Any

Check = Callable[[Any], None]


@cache
def checks() -> dict[str, Check]:
    modules = [import_module(f"{__name__}.{module.name}") for module in iter_modules(__path__)]
    return {name: check for module in modules for name, check in module.CHECKS.items()}
