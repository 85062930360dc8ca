"""Where a model came from: enough to say so, and to fit it again."""

import os
from collections.abc import Iterable
from dataclasses import dataclass
from datetime import UTC, datetime
from numbers import Integral, Real
from pathlib import Path
from typing import Any

from lsmm import __version__
from lsmm._support.files import Access
from lsmm.datasets.dataset import Reading

# What stands for a table or an object that a program passed, and that no command line can give.
FROM_PROGRAM = "..."
_FILE_OPTIONS = ("labels", "label_file", "corrections", "label_names", "label_descriptions", "validation", "encoder")


@dataclass(frozen=True)
class Origin:
    """No path in it is absolute."""

    fitted_at: str  # as in 2031-05-17T09:30:00+00:00
    version: str
    files: list[str]  # none for rows that a program passed
    options: dict[str, Any]  # of `load_dataset` and `fit_model`, where they are not the defaults, but for the rules
    access: Access  # who could read all that it was made from

    @classmethod
    def now(cls, reading: Reading, options: dict[str, object], access: Access) -> "Origin":
        plain = {name: _plain(value, name in _FILE_OPTIONS) for name, value in (reading.options | options).items()}
        fitted_at = datetime.now(UTC).isoformat(timespec="seconds")
        return cls(fitted_at, __version__, list(map(without_place, reading.files)), plain, access)


def without_place(path: str) -> str:
    """The path from the working folder, or the file's name if it is not within that."""
    if not (path.startswith(("~", "..")) or Path(path).is_absolute()):
        return path
    whole = Path(path).expanduser().resolve()
    return str(whole.relative_to(Path.cwd())) if whole.is_relative_to(Path.cwd()) else whole.name


def _plain(value: object, is_path: bool) -> object:
    if isinstance(value, str | os.PathLike):
        return without_place(os.fspath(value)) if is_path else os.fspath(value)
    if value is None or isinstance(value, bool):
        return value
    if isinstance(value, Real):
        return int(value) if isinstance(value, Integral) else float(value)
    if hasattr(value, "columns") or not isinstance(value, Iterable):
        return FROM_PROGRAM
    if hasattr(value, "items"):
        return {str(name): _plain(item, False) for name, item in value.items()}
    return [_plain(item, is_path) for item in value]
