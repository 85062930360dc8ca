"""Progress bars on standard error."""

import sys

from tqdm import tqdm

_LONG_SECONDS = 2


def progress_bar(description: str, total: int, unit: str, verbose: bool | str = "auto") -> tqdm:
    """With "auto" it appears once the work has proved long, on a terminal or in a notebook but never in a log.

    True draws it wherever standard error goes, and seldom if that is a file.
    """
    watched = (sys.stderr is not None and sys.stderr.isatty()) or "ipykernel" in sys.modules
    return tqdm(
        desc=description,
        total=total,
        unit=unit,
        disable=not (watched if verbose == "auto" else verbose),
        delay=_LONG_SECONDS if verbose == "auto" else 0,
        mininterval=0.2 if watched else 10,
        leave=not watched,
    )
