"""The long tables that a study leaves behind."""

import csv
import io
import json
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple, TypedDict, cast

from lsmm._support.files import PathLike, atomic_path, spreadsheet_safe
from lsmm.errors import InputError
from lsmm.evaluation.metric_names import BUILT_IN, METRICS, Metric
from lsmm.study.migrations import Lines, migrated_provenance, migrated_table
from lsmm.study.records import Config

if TYPE_CHECKING:
    import pandas as pd

# Of a study's folder as a whole; provenance.json records it.
FORMAT_VERSION = 4
TABLES = (
    *("scores", "search", "sensitivity", "fits", "datasets", "methods", "folds", "jobs"),
    *("all_metrics", "bootstrap", "sweeps", "labels", "label_counts", "holdouts"),
)
PREDICTIONS = "predictions.parquet"
_NAME_COLUMNS = ("dataset", "method", "against", "entry", "name", "metric", "measured_in")
_TEXT_COLUMNS = (
    *_NAME_COLUMNS,
    *("classifier", "remark", "domain", "note", "settings", "stop_reason", "objective_curve"),
    *("preparation", "rule", "batch", "processor", "setting", "setting_value", "clock"),
    *("edge", "refusal", "blas_kernel", "numba_target"),
)


class Provenance(TypedDict):
    format_version: int
    study: str
    config: Config
    seeds: dict[str, int]
    commit: str | None
    versions: dict[str, str]
    checksums: dict[str, str]
    contents: dict[str, str]
    # For each data set with an encoder, that model's revision on the Hub, or None for a folder.
    encoders: dict[str, str | None]
    processor: str
    # The machine code that the jobs ran, on which a score's last digits can depend. Empty where it is unknown.
    blas_kernel: str
    numba_target: str
    job_seconds: float
    extends: "Provenance | None"
    # The title of each reported metric, and whether higher is better, so that no report needs a user's code.
    metrics: dict[str, tuple[str, bool]]
    # The same of what the searches went by.
    criterion: tuple[str, bool]
    # For each data set, the methods that predictions.parquet holds.
    predictions: dict[str, list[str]]
    # The methods whose results were taken from a stored study, although this one would have fitted them differently.
    outdated: list[str]


class Design(NamedTuple):
    """How a study's tables are to be read and reported."""

    study: str
    metrics: dict[str, Metric]  # the paper's six, and then the config's
    show: list[str]  # methods; none means all
    control: str  # a method, or ""
    folds: int  # per repeat
    repeats: int
    given: bool
    nested: bool
    select_by: str  # "mean_rank", or a metric's name
    criterion: Metric  # its title and direction
    outdated: list[str]  # as in the provenance


def read_provenance(folder: PathLike) -> Provenance:
    """Of any format so far, with today's keys."""
    path = Path(folder, "provenance.json")
    try:
        written = json.loads(path.read_text(encoding="utf-8"))
        if (version := written["format_version"]) <= FORMAT_VERSION:
            return cast(Provenance, migrated_provenance(written))
    except (OSError, ValueError, KeyError, TypeError):
        raise InputError(f"{path} cannot be read. Name the folder of a finished study.") from None
    raise InputError(f"{path} has format {version}, and this lsmm reads up to {FORMAT_VERSION}. Upgrade.")


def read_design(folder: PathLike) -> Design:
    provenance = read_provenance(folder)
    config = provenance["config"]
    given = config["split"] == "given"
    return Design(
        study=config["study"],
        metrics=METRICS | {name: Metric(*each) for name, each in provenance["metrics"].items()},
        show=config["show"],
        control=config["control"],
        folds=1 if given else config["folds"],
        repeats=config["repeats"],
        given=given,
        nested=config["nested"],
        select_by=config["select_by"],
        criterion=Metric(*provenance["criterion"]),
        outdated=provenance["outdated"],
    )


def _guarded(name: object) -> object:
    """Reading removes one leading apostrophe, so a name that starts with its own gets another."""
    return f"'{name}" if isinstance(name, str) and name.startswith("'") else spreadsheet_safe(name)


def write_table(table: "pd.DataFrame", path: PathLike) -> None:
    names = [column for column in _NAME_COLUMNS if column in table]
    guarded = {name: table[name].map(_guarded) for name in names}
    with atomic_path(path) as scratch:
        table.assign(**guarded).to_csv(scratch, index=False, lineterminator="\n")


def _written_lines(folder: PathLike, name: str) -> Lines:
    path = Path(folder, f"{name}.csv")
    if not path.is_file():
        return []
    csv.field_size_limit(2**31 - 1)  # an objective curve can pass the default
    with path.open(encoding="utf-8-sig", newline="") as file:
        return [line for line in csv.reader(file) if line]


def _lines(folder: PathLike, name: str) -> Lines:
    lines = migrated_table(name, read_provenance(folder)["format_version"], _written_lines(folder, name))
    if not lines:
        raise InputError(f"{Path(folder, name)}.csv is missing or empty. Restore it, or run that study again.")
    return lines


def open_rows(folder: PathLike, name: str) -> list[dict[str, str]]:
    """A table of a study of any format, as text. It spares the import of pandas, which would slow every dry run."""
    columns, *lines = _lines(folder, name)
    return [dict(zip(columns, (cell.removeprefix("'") for cell in line), strict=False)) for line in lines]


def _parsed(text: str) -> "pd.DataFrame":
    import pandas as pd

    columns = next(csv.reader(io.StringIO(text)))
    table = pd.read_csv(
        io.StringIO(text),
        dtype={column: str for column in columns if column in _TEXT_COLUMNS},
        keep_default_na=False,
        na_values={column: [""] for column in columns if column not in _TEXT_COLUMNS},
        # Some versions of pandas would be a digit off.
        converters=dict.fromkeys(("value", *BUILT_IN), lambda text: float(text or "nan")),
    )
    return table.assign(**{name: table[name].str.removeprefix("'") for name in _NAME_COLUMNS if name in table})


def read_table(path: PathLike) -> "pd.DataFrame":
    """Text stays text, empty where there is none. An empty number is NaN."""
    return _parsed(Path(path).read_bytes().decode("utf-8-sig"))


def open_table(folder: PathLike, name: str) -> "pd.DataFrame":
    """A table of a study of any format, with today's columns, as `read_table` gives it."""
    text = io.StringIO()
    csv.writer(text).writerows(_lines(folder, name))
    return _parsed(text.getvalue())
