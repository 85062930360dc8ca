"""What goes to standard error: one line for each error or notice, with options spelled as flags."""

import re
import sys
from collections.abc import Callable

from lsmm._support.files import one_line
from lsmm.datasets.options import READER_OPTIONS

_OPTIONS = {
    *READER_OPTIONS,
    *("standardize", "reduce", "max_components", "center", "seed", "method", "folds", "metrics"),
    *("threshold", "top", "at_least_one"),
}
_SETTINGS = {"n_neighbors", "n_components", "n_jobs"}
# Text in quotes is the user's, whatever marks it holds.
_QUOTED_OR_MARKED = re.compile(r"""(?<!\w)'[^']*'|"[^"]*"|`(?P<name>\w+)(?:=(?P<value>[^`]+))?`""")


def flag(option: str) -> str:
    return "--" + option.replace("_", "-")


def with_flags(message: str) -> str:
    """The library marks an option with backticks: `header_row` becomes --header-row, and `folds=5` --folds 5."""

    def spelled(match: re.Match[str]) -> str:
        name, value = match["name"], match["value"]
        if name in _SETTINGS:
            return f"--set {name}={value or 'N'}"
        if name in _OPTIONS:
            return f"{flag(name)} {value}" if value else flag(name)
        return match[0]

    return _QUOTED_OR_MARKED.sub(spelled, message)


def tell(message: str) -> None:
    from_bar = "\r\x1b[K" if sys.stderr.isatty() else ""  # a progress bar may hold the line
    print(f"{from_bar}lsmm: {with_flags(one_line(message))}", file=sys.stderr)


def show_warning() -> Callable[..., None]:
    """A `warnings.showwarning` that says each thing once, however many folds repeat it."""
    said: set[str] = set()

    def show(message: Warning | str, *_: object, **__: object) -> None:
        if str(message) not in said:
            said.add(str(message))
            tell(f"note: {message}")

    return show
