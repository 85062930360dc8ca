"""Progress bars on standard error."""

import sys
from typing import Any

from tqdm import tqdm

_LONG_SECONDS = 10


def progress_bar(description: str, total: int, unit: str, verbose: bool | str = "auto") -> Any:
    """With "auto" it appears once the work has proved long. In a log file it is redrawn seldom."""
    on_terminal = sys.stderr is not None and sys.stderr.isatty()
    return tqdm(
        desc=description,
        total=total,
        unit=unit,
        disable=not verbose,
        delay=(2 if on_terminal else _LONG_SECONDS) if verbose == "auto" else 0,
        mininterval=0.2 if on_terminal else _LONG_SECONDS,
        leave=not on_terminal,
    )
