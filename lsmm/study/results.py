"""The long tables that a study leaves behind."""

import json
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple, NotRequired, TypedDict

from lsmm._support.files import PathLike, atomic_path, spreadsheet_safe
from lsmm.errors import InputError
from lsmm.evaluation.metric_names import BUILT_IN, METRICS, Metric
from lsmm.study.records import Config

if TYPE_CHECKING:
    import pandas as pd

# Of a study's folder as a whole; provenance.json records it.
FORMAT_VERSION = 2
# Every study has these.
TABLES = ("scores", "search", "sensitivity", "fits", "datasets", "methods", "folds", "jobs")
# The tables that format 2 added, with their columns before those of the metrics.
ADDED_TABLES = {
    "all_metrics": ("dataset", "method", "fold"),
    "bootstrap": ("dataset", "method", "resample"),
    "sweeps": ("dataset", "method", "fold", "setting", "setting_value"),
    "labels": ("dataset", "label", "name", "positives", "frequency"),
    "label_counts": (
        *("dataset", "method", "label"),
        *("true_positives", "false_positives", "false_negatives", "true_negatives", "auc"),
    ),
    "holdouts": ("dataset", "fold", "row"),
}
PREDICTIONS = "predictions.parquet"
# What the columns that format 2 added hold in a table of format 1.
_ADDED_COLUMNS: dict[str, dict[str, int | str]] = {
    "search": {"fold": -1, "near_tie": False},
    "fits": {"measured_in": ""},
}
_NAME_COLUMNS = ("dataset", "method", "against", "entry", "name", "metric", "measured_in")
_TEXT_COLUMNS = (
    *_NAME_COLUMNS,
    *("classifier", "remark", "domain", "note", "settings", "stop_reason", "objective_curve"),
    *("preparation", "rule", "batch", "processor", "setting", "setting_value"),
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
    processor: str
    job_seconds: float
    extends: "Provenance | None"
    # The title of each reported metric, and whether higher is better, so that no report needs a user's code.
    metrics: NotRequired[dict[str, tuple[str, bool]]]
    # For each data set, the methods that predictions.parquet holds.
    predictions: NotRequired[dict[str, list[str]]]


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


def read_provenance(folder: PathLike) -> Provenance:
    """Of any format so far. The keys that an older config lacks get the values that held then."""
    path = Path(folder, "provenance.json")
    try:
        provenance: Provenance = json.loads(path.read_text(encoding="utf-8"))
        version, config = provenance["format_version"], provenance["config"]
    except (OSError, ValueError, KeyError, TypeError):
        raise InputError(f"{path} cannot be read. Name the folder of a finished study.") from None
    if version > FORMAT_VERSION:
        raise InputError(f"{path} has format {version}, and this lsmm reads up to {FORMAT_VERSION}. Upgrade.")
    provenance["config"] = Config(metrics=[], show=[], control="", repeats=1, nested=False) | config
    return provenance


def read_design(folder: PathLike) -> Design:
    provenance = read_provenance(folder)
    config = provenance["config"]
    given = config["split"] == "given"
    return Design(
        study=config["study"],
        metrics=METRICS | {name: Metric(*each) for name, each in provenance.get("metrics", {}).items()},
        show=config["show"],
        control=config["control"],
        folds=1 if given else config["folds"],
        repeats=config["repeats"],
        given=given,
        nested=config["nested"],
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
        converters=dict.fromkeys(("value", *BUILT_IN), lambda text: float(text or "nan")),
    )
    return table.assign(**{name: table[name].str.removeprefix("'") for name in _NAME_COLUMNS if name in table})


def open_table(folder: PathLike, name: str) -> "pd.DataFrame":
    """A table of a study of any format. What format 1 lacks is empty, or has its default."""
    import pandas as pd

    path = Path(folder, f"{name}.csv")
    if name in ADDED_TABLES and not path.exists():
        return pd.DataFrame(columns=list(ADDED_TABLES[name]))
    table = read_table(path)
    return table.assign(**{key: value for key, value in _ADDED_COLUMNS.get(name, {}).items() if key not in table})
