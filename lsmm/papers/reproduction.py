"""Our means beside the cells that Mao, Hang and Zhang published in their Tables 2 to 4."""

from collections.abc import Iterable

import numpy as np
import pandas as pd

from lsmm.evaluation.metric_names import METRICS
from lsmm.registry import ENTRIES
from lsmm.reporting.protocol import protocol_text
from lsmm.reporting.study import ABLATED, PROPOSED, Study, parsed
from lsmm.reporting.table import MISSING, Band, Cell, Row, Table, mean_std, number

PAPER = "Mao, Hang and Zhang (IJCAI 2024)"
PUBLISHED_FOLDS = 10
ROUNDING_VARIANCE = 0.001**2 / 12  # the paper prints three decimals
AGREEMENT = 2  # standard errors
VERDICTS = {"agrees": "", "better": "good", "worse": "bad"}
AGREEMENT_HEADER = ["Cells", "Agree", "Ours better", "Ours worse", "Within one SD"]
NOTHING_PUBLISHED = "This study is compared with no published figure."
_LAMBDAS = {"lambda1": "λ₁", "lambda2": "λ₂"}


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
        f"Our scores beside those published by {PAPER}, as mean ± standard deviation. The two agree if their "
        f"difference is within {AGREEMENT} standard errors (SE). Otherwise the verdict says whether ours is better or "
        "worse."
    )
    header = ["Method", "Ours", "Published", "Difference", "Difference in SE", "Verdict"]
    return Table("reproduction", " ".join([caption, *departures(study)]), header, rows, data=cells)


def agreement_counts(cells: pd.DataFrame) -> list[str]:
    """The cells of a table's row under AGREEMENT_HEADER."""
    verdicts = [(cells["verdict"] == each).sum() for each in VERDICTS]
    return [str(count) for count in (len(cells), *verdicts, cells["within_published_std"].sum())]


def agreement_table(study: Study, cells: pd.DataFrame) -> Table:
    rows: list[Row] = []
    entries = cells["method"].map(study.entry).map(study.entry_label)
    for title, keys in (("By data set", cells["dataset"]), ("By learner or classifier", entries)):
        rows.append(Band(title))
        rows += [[name, *agreement_counts(part)] for name, part in cells.groupby(keys, sort=False)]
    rows += [Band("In all"), ["All", *agreement_counts(cells)]]
    start = (
        "Our scores against the published cells. A cell is one method's mean score on one data set and metric. The "
        f"two agree if their difference is within {AGREEMENT} standard errors. The last column counts the cells in "
        "which our mean lies within one published standard deviation (SD) of the published mean."
    )
    caption = " ".join(filter(None, [start, subset_note(study, cells), *departures(study)]))
    return Table("reproduction_counts", caption, ["Group", *AGREEMENT_HEADER], rows)


def subset_note(study: Study, cells: pd.DataFrame) -> str:
    """Empty if the study has every published cell."""
    if len(cells) == len(study.published):
        return ""
    ours, theirs = len(study.paper_datasets), study.published["dataset"].nunique()
    datasets = f"all {theirs} data sets but only" if ours == theirs else f"{ours} of its {theirs} data sets and"
    return (
        f"This study is a subset of the paper's, with {datasets} {len(cells)} of its {len(study.published)} published "
        "cells. The counts apply to that subset alone."
    )


def departures(study: Study) -> list[str]:
    """Where the study's tables show that it did not follow the paper's protocol."""
    found = []
    if study.folds != PUBLISHED_FOLDS or study.design.repeats > 1 or study.design.nested:
        found.append(
            f"This study scores the methods {protocol_text(study)}, whereas the paper uses a single "
            f"{PUBLISHED_FOLDS}-fold cross-validation."
        )
    tried = study.search[study.search["method"].isin(study.proposed)].groupby(["dataset", "method"]).size()
    if study.proposed and not (tried > 1).any():
        found.append("LSMM ran at fixed settings here, whereas the paper searches for them.")
    elif others := _other_lambdas(study):
        papers = ENTRIES[PROPOSED[0]].grid
        grids = [
            f"{_LAMBDAS[name]} takes {_values(values)} where the paper has {_values(papers[name])}"
            for name, values in others.items()
        ]
        found.append(f"This study's grid for LSMM is not the one in the paper's text: {'; '.join(grids)}.")
    return found


def _other_lambdas(study: Study) -> dict[str, list[float]]:
    """Each lambda's values, from the searches on the paper's data sets that tried other values than the paper's."""
    methods = [method for method, entry in study.entry.items() if entry.removesuffix(ABLATED) in PROPOSED]
    tried = pd.concat(table[["dataset", "method", "settings"]] for table in (study.search, study.fits))
    tried = tried[tried["method"].isin(methods) & tried["dataset"].isin(study.paper_datasets)]
    others: dict[str, set[float]] = {name: set() for name in _LAMBDAS}
    for (_, method), settings in tried.groupby(["dataset", "method"])["settings"]:
        points = pd.DataFrame(map(parsed, settings))
        for name, papers in ENTRIES[study.entry[method]].grid.items():
            if name in points and set(points[name]) != set(papers):
                others[name].update(points[name])
    return {name: sorted(values) for name, values in others.items() if values}


def _values(values: Iterable[object]) -> str:
    return "{" + ", ".join(f"{value:g}" for value in values) + "}"
