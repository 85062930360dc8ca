"""Our means beside the cells that Mao, Hang and Zhang published in their Tables 2 to 4."""

import numpy as np
import pandas as pd

from lsmm.evaluation.metric_names import METRICS
from lsmm.reporting.study import Study, counted
from lsmm.reporting.table import MISSING, Band, Cell, Row, Table, mean_std, number

PAPER = "Mao, Hang and Zhang (IJCAI 2024)"
PUBLISHED_FOLDS = 10
ROUNDING_VARIANCE = 0.001**2 / 12  # the paper prints three decimals
AGREEMENT = 2  # standard errors
VERDICTS = {"agrees": "", "better": "good", "worse": "bad"}
NOTHING_PUBLISHED = f"{PAPER} published no figure for this study's data sets and methods, so none is compared."


def compare_cells(study: Study) -> pd.DataFrame:
    """A row for each published cell that the study has a value for, in the study's order."""
    published = study.published.rename(columns={"mean": "published_mean", "std": "published_std"})
    ours = study.summary[study.summary["dataset"].isin(study.paper_datasets) & ~study.summary["method"].isin(study.own)]
    cells = ours.dropna(subset="mean").merge(published, on=["dataset", "method", "metric"])
    cells = cells.rename(columns={"table": "published_table"})
    variance = cells["std"] ** 2 / cells["folds"] + cells["published_std"] ** 2 / PUBLISHED_FOLDS + ROUNDING_VARIANCE
    difference = cells["mean"] - cells["published_mean"]
    errors = difference / np.sqrt(variance)
    better = (difference > 0) == cells["metric"].map(lambda metric: METRICS[metric].higher_is_better)
    verdict = np.select([errors.isna(), errors.abs() <= AGREEMENT, better], ["", "agrees", "better"], "worse")
    order = {"dataset": study.dataset_names, "metric": list(METRICS), "method": list(study.entry)}
    cells = study.with_remarks(cells.assign(difference=difference, standard_errors=errors, verdict=verdict))
    return cells.sort_values(list(order), key=lambda column: column.map(order[column.name].index))


def cell_table(study: Study, cells: pd.DataFrame) -> Table:
    rows: list[Row] = []
    for (dataset, metric), part in cells.groupby(["dataset", "metric"], sort=False):
        rows.append(Band(f"{dataset}, {METRICS[metric].heading}"))
        rows += [
            [
                study.label[cell.method],
                mean_std(cell.mean, cell.std),
                mean_std(cell.published_mean, cell.published_std),
                number(cell.difference, signed=True),
                number(cell.standard_errors, 1, signed=True),
                Cell(cell.verdict or MISSING, tone=VERDICTS.get(cell.verdict, "")),
            ]
            for cell in part.itertuples()
        ]
    caption = (
        f"Ours beside the figures published by {PAPER}, as mean ± standard deviation. A cell agrees if the "
        f"difference is within {AGREEMENT} standard errors (SE); otherwise ours is better or worse."
    )
    header = ["Method", "Ours", "Published", "Difference", "In SE", "Verdict"]
    return Table("reproduction", " ".join([caption, *departures(study)]), header, rows, data=cells)


def agreement_table(study: Study, cells: pd.DataFrame) -> Table:
    def line(title: str, part: pd.DataFrame) -> list[str]:
        return [title, str(len(part)), *(str((part["verdict"] == verdict).sum()) for verdict in VERDICTS)]

    rows = [line(dataset, part) for dataset, part in cells.groupby("dataset", sort=False)]
    caption = (
        f"How many published cells agree with ours within {AGREEMENT} standard errors of the difference. "
        f"This study covers {len(cells)} of the {len(study.published)}."
    )
    header = ["Data set", "Cells", "Agree", "Ours better", "Ours worse"]
    return Table("reproduction_counts", caption, header, rows + [line("All", cells)] * (len(rows) > 1))


def departures(study: Study) -> list[str]:
    """Where the study's tables show that it did not follow the paper's protocol."""
    found = []
    if study.folds != PUBLISHED_FOLDS:
        found.append(f"This study has {counted(study.folds, 'fold')} and the paper {PUBLISHED_FOLDS}.")
    tried = study.search[study.search["method"].isin(study.proposed)].groupby(["dataset", "method"]).size()
    if study.proposed and not (tried > 1).any():
        found.append("LSMM ran at fixed settings here, whereas the paper searches for them.")
    return found
