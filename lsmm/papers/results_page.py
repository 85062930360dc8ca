"""The manual's page of results, in Markdown."""

from pathlib import Path

import pandas as pd
from jinja2 import Environment, StrictUndefined

from lsmm._support.files import ROOT
from lsmm.papers.reference import auto_tables, grid_tables, time_tables
from lsmm.papers.reference.upper_bound import upper_bound_table
from lsmm.reporting.claims import claim_table
from lsmm.reporting.findings import findings
from lsmm.reporting.reproduction import agreement_table, compare_cells
from lsmm.reporting.score_tables import overview_table
from lsmm.reporting.study import Study

TEMPLATE = ROOT / "workflow" / "report" / "results.md"


def results_page(study: Study, jobs: pd.DataFrame, authors_grid: Path, test_points: pd.DataFrame) -> str:
    """`authors_grid` is the folder of that study, and `test_points` holds the scores behind the upper bounds."""
    cells, lsmm_cells = compare_cells(study), grid_tables.cells_by_grid(study, authors_grid)
    tables = [
        grid_tables.lsmm_table(study, lsmm_cells),
        grid_tables.grid_agreement_table(lsmm_cells),
        upper_bound_table(study, test_points),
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
