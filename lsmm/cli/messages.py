"""What goes to standard error: one line for each error or notice, with options spelled as flags."""

import re
import sys
from collections.abc import Callable
from typing import Any

from lsmm._support.text import one_line
from lsmm.datasets.options import READER_OPTIONS

_OPTION = rf"(?:{'|'.join([*READER_OPTIONS, 'standardize'])})\b"
# Most options are also plain words, so they count only in the phrases with which the library gives advice.
_ADVICE = re.compile(
    r"\b((?:[Ss]et(?: either)?|Check|or use|(?:that|them|together|Choose one|the labels) with"
    r"|(?:it|them|column|use|identifier|feature) in) |or (?=tags \())"
    rf"({_OPTION}(?:(?:, | or ){_OPTION})*)"
)
_UNMISTAKABLE = re.compile(r"(?<!\S)(?:empty_labels|tag_separator|header_row)\b(?![./-]\w)")
_QUOTED = re.compile(r"""((?<!\w)'[^']*'|"[^"]*")""")


def flag(option: str) -> str:
    return "--" + option.replace("_", "-")


def with_flags(message: str) -> str:
    """The library's "set empty_labels" as "set --empty-labels". Quoted text is the user's, and stays."""

    def flagged(advice: re.Match[str]) -> str:
        return advice[1] + re.sub(_OPTION, lambda option: flag(option[0]), advice[2])

    pieces = _QUOTED.split(message)
    pieces[::2] = [_UNMISTAKABLE.sub(lambda option: flag(option[0]), _ADVICE.sub(flagged, p)) for p in pieces[::2]]
    return "".join(pieces).replace("Lower n_neighbors", "Lower it (--set n_neighbors=N)")


def tell(message: str) -> None:
    from_bar = "\r\x1b[K" if sys.stderr.isatty() else ""  # a progress bar may hold the line
    print(f"{from_bar}lsmm: {with_flags(one_line(message))}", file=sys.stderr)


def show_warning() -> Callable[..., None]:
    """A `warnings.showwarning` that says each thing once, however many folds repeat it."""
    said: set[str] = set()

    def show(message: Warning | str, *_: Any, **__: Any) -> None:
        if str(message) not in said:
            said.add(str(message))
            tell(f"note: {message}")

    return show


def verbosity() -> bool | str:
    """Progress is shown on a terminal only."""
    return "auto" if sys.stderr.isatty() else False
