"""The long tables that a study leaves behind."""

from typing import TYPE_CHECKING

from lsmm._support.files import PathLike, atomic_path
from lsmm._support.text import spreadsheet_safe

if TYPE_CHECKING:
    import pandas as pd

# Of a study's folder as a whole; provenance.json records it.
FORMAT_VERSION = 1
TABLES = ("scores", "search", "sensitivity", "fits", "datasets", "methods", "folds", "jobs")
_NAME_COLUMNS = ("dataset", "method", "against", "entry")
_TEXT_COLUMNS = (
    *_NAME_COLUMNS,
    *("classifier", "remark", "domain", "note", "settings", "stop_reason", "objective_curve"),
    *("preparation", "rule", "batch", "processor"),
)


def _guarded(name: object) -> object:
    """Reading removes one leading apostrophe, so a name that starts with its own gets another."""
    return f"'{name}" if isinstance(name, str) and name.startswith("'") else spreadsheet_safe(name)


def write_table(table: "pd.DataFrame", path: PathLike) -> None:
    names = [column for column in _NAME_COLUMNS if column in table]
    guarded = {name: table[name].map(_guarded) for name in names}
    with atomic_path(path) as scratch:
        table.assign(**guarded).to_csv(scratch, index=False, lineterminator="\n")


def read_table(path: PathLike) -> "pd.DataFrame":
    """Text stays text, empty where there is none. An empty number is NaN."""
    import pandas as pd

    columns = pd.read_csv(path, nrows=0).columns
    table = pd.read_csv(
        path,
        dtype={column: str for column in columns if column in _TEXT_COLUMNS},
        keep_default_na=False,
        na_values={column: [""] for column in columns if column not in _TEXT_COLUMNS},
        # Some versions of pandas would be a digit off.
        converters={"value": lambda text: float(text or "nan")},
    )
    return table.assign(**{name: table[name].str.removeprefix("'") for name in _NAME_COLUMNS if name in table})
