"""Naming the step that ran out of memory, and the file that could not be written. Nothing heavy loads here."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

STANDARD_OUTPUT_NAME = "standard output"

READING = "reading the data. Split the file, or remove the columns that you do not need."
LOADING = "loading the model. Use a machine with more memory, or fit the model on fewer rows."
PREPARING = "preparing the features. Use --reduce svd with a lower --max-components, or fewer rows."
FITTING = "fitting. Use fewer rows or labels, or fewer features: --reduce svd with a lower --max-components."
PREDICTING = "predicting. Split the file, or lower OMP_NUM_THREADS."
EXPLAINING = "explaining. Choose fewer labels with --label, or fewer rows with --row."
SCORING = "scoring. Score fewer rows at a time."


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
