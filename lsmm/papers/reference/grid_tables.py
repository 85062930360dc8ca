"""LSMM beside its published cells, on the paper's grid and on that of the authors' code."""

from dataclasses import replace
from pathlib import Path

import pandas as pd

from lsmm.evaluation.metric_names import METRICS
from lsmm.reporting.fit_tables import NEAR_TIE
from lsmm.reporting.reproduction import AGREEMENT_HEADER, agreement_counts, compare_cells
from lsmm.reporting.study import PROPOSED, Study
from lsmm.reporting.table import Band, Row, Table, number
from lsmm.study.results import open_table

GRID_TITLES = {"paper": "The paper's grid", "authors": "The authors' grid"}
_MARKS = {"better": "▲ ", "worse": "▼ "}
_CHOICE = ["dataset", "method"]


def _lsmm_cells(study: Study) -> pd.DataFrame:
    cells = compare_cells(study)
    cells = cells[cells["method"].map(study.entry).str.startswith(tuple(PROPOSED))]
    return cells.merge(study.search.loc[study.search["chosen"], [*_CHOICE, "near_tie"]], on=_CHOICE)


def cells_by_grid(study: Study, authors_folder: Path) -> pd.DataFrame:
    """The published cells of LSMM and its ablations beside ours, once for each grid."""
    theirs = replace(study, scores=open_table(authors_folder, "scores"), search=open_table(authors_folder, "search"))
    return pd.concat([_lsmm_cells(study).assign(grid="paper"), _lsmm_cells(theirs).assign(grid="authors")])


def _marked(cells: pd.DataFrame) -> list[str]:
    return [
        _MARKS.get(cell.verdict, "") + number(cell.mean) + (f" {NEAR_TIE}" if cell.near_tie else "")
        for cell in cells.itertuples()
    ]


def lsmm_table(study: Study, cells: pd.DataFrame) -> Table:
    rows: list[Row] = []
    for metric, of_metric in cells.groupby("metric", sort=False):
        rows.append(Band(METRICS[metric].heading))
        for method, part in of_metric.groupby("method", sort=False):
            paper, authors = (part[part["grid"] == grid] for grid in GRID_TITLES)
            rows.append([method, *_marked(paper)])
            rows.append(["on the authors' grid", *_marked(authors)])
            rows.append(["published", *map(number, paper["published_mean"])])
    caption = (
        "Each method on the paper's grid, on the authors' grid, and as published. ▲ (▼) marks where ours is better "
        f"(worse) by over two standard errors. {NEAR_TIE} marks where a near tie on the hold-out decided the lambdas."
    )
    return Table("lsmm", caption, ["", *study.dataset_names], rows)


def grid_agreement_table(cells: pd.DataFrame) -> Table:
    rows = []
    for grid, part in cells.groupby("grid", sort=False):
        choices = part.drop_duplicates(_CHOICE)
        rows.append([GRID_TITLES[grid], *agreement_counts(part), f"{choices['near_tie'].sum()} of {len(choices)}"])
    caption = (
        "The published cells of LSMM and its ablations under each grid. A cell agrees if it is within two standard "
        "errors, and SD is the published standard deviation. The last column counts the searches that a near tie "
        "decided."
    )
    return Table("grid_agreement", caption, ["", *AGREEMENT_HEADER, "Near ties"], rows)
