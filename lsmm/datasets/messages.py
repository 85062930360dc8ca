"""Wording that the readers share."""

import warnings
from collections.abc import Iterable

from lsmm.errors import DataWarning


def notice(message: str) -> None:
    warnings.warn(message, DataWarning, stacklevel=2)


def shown(cell: str) -> str:
    return repr(str(cell) if len(cell) <= 60 else cell[:57] + "...")


def listed(names: Iterable[str], limit: int = 8) -> str:
    names = list(names)
    rest = f" and {len(names) - limit} more" if len(names) > limit else ""
    return ", ".join(map(shown, names[:limit])) + rest


def counted(count: int, noun: str) -> str:
    return f"{count} {noun}{'' if count == 1 else 's'}"
