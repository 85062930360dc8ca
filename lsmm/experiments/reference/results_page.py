"""The manual's page of results, in Markdown."""

import pandas as pd
from jinja2 import Environment, StrictUndefined

from lsmm._support.locations import ROOT
from lsmm.evaluation.metric_names import METRICS
from lsmm.experiments.reference import auto_tables, time_tables
from lsmm.reporting.claims import claim_table
from lsmm.reporting.findings import findings
from lsmm.reporting.reproduction import agreement_table, compare_cells
from lsmm.reporting.score_tables import overview_table
from lsmm.reporting.study import Study
from lsmm.reporting.table import Band, Row, Table, number

TEMPLATE = ROOT / "workflow" / "report" / "results.md"
_MARKS = {"better": "▲ ", "worse": "▼ "}


def _lsmm_table(study: Study, cells: pd.DataFrame) -> Table:
    rows: list[Row] = []
    for metric, of_metric in cells[cells["method"].isin(study.proposed)].groupby("metric", sort=False):
        rows.append(Band(METRICS[metric].heading))
        for method, part in of_metric.groupby("method", sort=False):
            ours = [_MARKS.get(cell.verdict, "") + number(cell.mean) for cell in part.itertuples()]
            rows += [[method, *ours], ["published", *map(number, part["published_mean"])]]
    caption = (
        "Each row of ours above the published one. ▲ (▼) marks where ours is better (worse) by over two standard "
        "errors."
    )
    return Table("lsmm", caption, ["", *study.dataset_names], rows)


def results_page(study: Study, jobs: pd.DataFrame) -> str:
    cells = compare_cells(study)
    tables = [
        _lsmm_table(study, cells),
        agreement_table(study, cells),
        claim_table(study),
        overview_table(study),
        auto_tables.best_published_table(study),
        auto_tables.cells_reached_table(study),
        auto_tables.peer_means_table(study),
        auto_tables.peer_tests_table(study),
        time_tables.job_time_table(jobs),
    ]
    template = Environment(undefined=StrictUndefined, trim_blocks=True, keep_trailing_newline=True).from_string(
        TEMPLATE.read_text(encoding="utf-8")
    )
    texts = {table.name: table.markdown().rstrip() for table in tables if table}
    return template.render(tables=texts, findings=findings(study), provenance=study.provenance)
