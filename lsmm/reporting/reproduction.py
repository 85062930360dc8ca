"""Our means beside the cells that Mao, Hang and Zhang published in their Tables 2 to 4."""

import numpy as np
import pandas as pd

from lsmm.evaluation.metric_names import METRICS
from lsmm.reporting.protocol import protocol_text
from lsmm.reporting.study import Study
from lsmm.reporting.table import MISSING, Band, Cell, Row, Table, mean_std, number

PAPER = "Mao, Hang and Zhang (IJCAI 2024)"
PUBLISHED_FOLDS = 10
ROUNDING_VARIANCE = 0.001**2 / 12  # the paper prints three decimals
AGREEMENT = 2  # standard errors
VERDICTS = {"agrees": "", "better": "good", "worse": "bad"}
NOTHING_PUBLISHED = "This study is compared with no published figure."


def compare_cells(study: Study) -> pd.DataFrame:
    """A row for each published cell that the study has a value for, in the study's order."""
    published = study.published.rename(columns={"mean": "published_mean", "std": "published_std"})
    ours = study.summary[study.summary["dataset"].isin(study.paper_datasets) & ~study.summary["method"].isin(study.own)]
    cells = ours.dropna(subset="mean").merge(published, on=["dataset", "method", "metric"])
    cells = cells.rename(columns={"table": "published_table"})
    folds = cells["folds"] / study.design.repeats  # repeats bring no new rows
    variance = cells["std"] ** 2 / folds + cells["published_std"] ** 2 / PUBLISHED_FOLDS + ROUNDING_VARIANCE
    cells = judge_differences(cells, cells["published_mean"], variance)
    cells["within_published_std"] = cells["difference"].abs() <= cells["published_std"]
    order = {"dataset": study.dataset_names, "metric": list(METRICS), "method": list(study.entry)}
    return study.with_remarks(cells).sort_values(list(order), key=lambda column: column.map(order[column.name].index))


def judge_differences(cells: pd.DataFrame, other_means: pd.Series, variance: pd.Series) -> pd.DataFrame:
    """Add each cell's difference from the other mean, the same in standard errors, and a verdict."""
    difference = cells["mean"] - other_means
    errors = difference / np.sqrt(variance)
    better = (difference > 0) == cells["metric"].map(lambda metric: METRICS[metric].higher_is_better)
    verdict = np.select([errors.isna(), errors.abs() <= AGREEMENT, better], ["", "agrees", "better"], "worse")
    return cells.assign(difference=difference, standard_errors=errors, verdict=verdict)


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
        counts = [
            len(part),
            *((part["verdict"] == each).sum() for each in VERDICTS),
            part["within_published_std"].sum(),
        ]
        return [title, *map(str, counts)]

    rows: list[Row] = []
    entries = cells["method"].map(study.entry).map(study.entry_label)
    for title, keys in (("By data set", cells["dataset"]), ("By learner or classifier", entries)):
        rows += [Band(title), *(line(name, part) for name, part in cells.groupby(keys, sort=False))]
    caption = (
        f"How many published cells agree with ours within {AGREEMENT} standard errors of the difference, and in how "
        f"many ours lies within one published deviation. {subset_note(study, cells)}"
    ).strip()
    header = ["Cells of", "Cells", "Agree", "Ours better", "Ours worse", "Within one deviation"]
    return Table("reproduction_counts", caption, header, [*rows, Band("In all"), line("All", cells)])


def subset_note(study: Study, cells: pd.DataFrame) -> str:
    """Empty if the study has every published cell."""
    if len(cells) == len(study.published):
        return ""
    return (
        f"This study is a subset of the paper's, with {len(study.paper_datasets)} of its "
        f"{study.published['dataset'].nunique()} data sets and {len(cells)} of its {len(study.published)} published "
        "cells. Its counts speak for that subset alone."
    )


def departures(study: Study) -> list[str]:
    """Where the study's tables show that it did not follow the paper's protocol."""
    found = []
    if study.folds != PUBLISHED_FOLDS or study.design.repeats > 1 or study.design.nested:
        found.append(f"This study scores {protocol_text(study)}, and the paper on {PUBLISHED_FOLDS} plain folds.")
    tried = study.search[study.search["method"].isin(study.proposed)].groupby(["dataset", "method"]).size()
    if study.proposed and not (tried > 1).any():
        found.append("LSMM ran at fixed settings here, whereas the paper searches for them.")
    return found
