"""What goes to standard error: one line for each error or notice, with options spelled as flags.

Nothing heavy loads here.
"""

import re
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

from lsmm._support.files import one_line
from lsmm.datasets.options import READER_OPTIONS

STANDARD_OUTPUT_NAME = "standard output"

READING = "reading the data. Split the file, or remove the columns that you do not need."
LOADING = "loading the model. Use a machine with more memory, or fit the model on fewer rows."
PREPARING = "preparing the features. Use --reduce svd with a lower --max-components, or fewer rows."
FITTING = "fitting. Use fewer rows or labels, or fewer features: --reduce svd with a lower --max-components."
PREDICTING = "predicting. Split the file, or lower OMP_NUM_THREADS."
EXPLAINING = "explaining. Choose fewer labels with --label, or fewer rows with --row."
SCORING = "scoring. Score fewer rows at a time."

_OPTIONS = {
    *READER_OPTIONS,
    *("standardize", "reduce", "max_components", "center", "seed", "method", "folds", "metrics"),
    *("threshold", "top", "at_least_one", "encoder", "encoder_prompt", "label_thresholds", "validation", "keep"),
}
_SETTINGS = {"n_neighbors", "n_components", "n_jobs"}
# Text in quotes is the user's, whatever marks it holds.
_QUOTED_OR_MARKED = re.compile(r"""(?<!\w)'[^']*'|"[^"]*"|`(?P<name>\w+)(?:=(?P<value>[^`]+))?`""")


def flag(option: str) -> str:
    return "--label-threshold" if option == "label_thresholds" else "--" + option.replace("_", "-")


def with_flags(message: str) -> str:
    """The library marks an option with backticks: `header_row` becomes --header-row, and `folds=5` --folds 5."""

    def spelled(match: re.Match[str]) -> str:
        name, value = match["name"], match["value"]
        if name in _SETTINGS:
            return f"--set {name}={value or 'N'}"
        if name in _OPTIONS and value == "False":
            return flag(f"no_{name}")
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


@contextmanager
def step(advice: str) -> Iterator[None]:
    try:
        yield
    except MemoryError as error:
        error.add_note(f"out of memory while {advice}")
        raise


def memory_advice(error: MemoryError) -> str:
    """That of the innermost step."""
    return getattr(error, "__notes__", ["out of memory. Use fewer rows or labels."])[0]


@contextmanager
def writing(target: Path | str) -> Iterator[None]:
    """The system's error names no file, or a scratch file that the user has never heard of."""
    try:
        yield
    except OSError as error:
        raise OSError(error.errno, f"cannot be written ({error.strerror or error})", str(target)) from None
