"""Finished studies against the reference results, cell by cell, in standard errors."""

from collections.abc import Sequence
from pathlib import Path

import pandas as pd

from lsmm._support.files import PathLike
from lsmm.errors import InputError
from lsmm.evaluation.metric_names import METRICS
from lsmm.evaluation.statistics import ROUNDING, summarize
from lsmm.reporting.reproduction import AGREEMENT, VERDICTS, judge_differences
from lsmm.reporting.table import MISSING, Band, Cell, Row, Table, mean_std, number
from lsmm.study.planning.config import PROTOCOL_KEYS
from lsmm.study.results import read_provenance, read_table

_COMPARED_KEYS = (*PROTOCOL_KEYS, "settings", "warm_search")
_CELL = ["dataset", "method", "metric"]


def _summary(folder: PathLike) -> pd.DataFrame:
    """The paper's metrics, on the package's own copies of the data; a user's file may merely share a name."""
    scores, datasets = (read_table(Path(folder, f"{name}.csv")) for name in ("scores", "datasets"))
    built_in = datasets.loc[datasets["published"].astype(bool), "dataset"]
    compared = scores["dataset"].isin(built_in) & scores["metric"].isin(list(METRICS))
    return summarize(scores[compared]).dropna(subset="mean")


def compare_with_reference(folders: Sequence[PathLike], reference: PathLike) -> pd.DataFrame:
    """A row for each study and each cell that it shares with the reference."""
    protocol, theirs, parts = read_provenance(reference)["config"], _summary(reference), []
    for folder in folders:
        config = read_provenance(folder)["config"]
        cells = _summary(folder).merge(theirs, on=_CELL, suffixes=("", "_reference"))
        departs = ", ".join(key for key in _COMPARED_KEYS if config.get(key) != protocol.get(key))
        if not cells.empty:
            parts.append(cells.assign(study=Path(folder).name, departs_in=departs))
    if not parts:
        raise InputError(
            "No finished study under results/ has a data set and a method of the reference. "
            "Run one first, such as the target paper-quick."
        )
    cells = pd.concat(parts, ignore_index=True)
    variance = cells["std"] ** 2 / cells["folds"] + cells["std_reference"] ** 2 / cells["folds_reference"]
    # Scores that never vary, such as a constant macro-F1 of 0, agree if they are equal.
    cells = judge_differences(cells, cells["mean_reference"], variance + ROUNDING**2)
    return cells[["study", *cells.columns.drop("study")]]


def count_table(cells: pd.DataFrame) -> Table:
    rows = [
        [
            study,
            part["departs_in"].iloc[0] or MISSING,
            str(len(part)),
            str((part["difference"].abs() < ROUNDING).sum()),
            *(str((part["verdict"] == verdict).sum()) for verdict in VERDICTS),
            number(part["standard_errors"].abs().max(), 1),
        ]
        for study, part in cells.groupby("study", sort=False)
    ]
    caption = (
        f"Each finished study against the reference results. A cell agrees within {AGREEMENT} standard errors (SE) of "
        "the difference. Under another seed, about one cell in twenty or more will not."
    )
    header = [
        "Study",
        "Config differs in",
        "Cells",
        "Identical",
        "Agree",
        "Better",
        "Worse",
        "Largest, in SE",
    ]
    return Table("counts", caption, header, rows, text_columns=2)


def cell_table(cells: pd.DataFrame) -> Table:
    rows: list[Row] = []
    for (study, dataset), part in cells.groupby(["study", "dataset"], sort=False):
        rows.append(Band(f"{study}, {dataset}"))
        rows += [
            [
                cell.method,
                METRICS[cell.metric].heading,
                mean_std(cell.mean, cell.std),
                mean_std(cell.mean_reference, cell.std_reference),
                number(cell.standard_errors, 1, signed=True),
                Cell(cell.verdict or MISSING),
            ]
            for cell in part.itertuples()
        ]
    caption = "Your mean ± standard deviation beside the reference's, and their difference in standard errors (SE)."
    header = ["Method", "Metric", "Yours", "Reference", "Difference in SE", "Verdict"]
    return Table("cells", caption, header, rows, text_columns=2, data=cells)
