"""Every table that a study supports, and the files that hold them."""

from pathlib import Path

from lsmm._support.files import PathLike, write_text
from lsmm.reporting import fit_tables, reproduction, score_tables, significance_tables
from lsmm.reporting.claims import claim_table, judge_claims
from lsmm.reporting.study import Study
from lsmm.reporting.table import Table, latex_document


def study_tables(study: Study) -> dict[str, Table]:
    cells = reproduction.compare_cells(study)
    tables = [
        score_tables.dataset_table(study),
        *(score_tables.score_table(study, comparison) for comparison in score_tables.comparisons(study)),
        score_tables.overview_table(study) if len(study.entry) > 1 else None,
        *(significance_tables.win_tie_loss_table(study, column) for column in significance_tables.TESTS),
        significance_tables.friedman_table(study),
        claim_table(judge_claims(study)),
        *([] if cells.empty else [reproduction.agreement_table(study, cells), reproduction.cell_table(study, cells)]),
        fit_tables.settings_table(study),
        fit_tables.time_table(study),
        fit_tables.hubness_table(study),
    ]
    return {table.name: table for table in tables if table}


def write_tables(study: Study, folder: PathLike) -> None:
    """Each table in three formats, all.tex to compile them, and reproduction.md even if nothing is published."""
    tables = study_tables(study)
    for table in tables.values():
        table.write(folder)
    write_text(Path(folder) / "all.tex", latex_document(tables.values()))
    if "reproduction" in tables:
        # It is printed on a terminal, where the end stays in sight.
        text = "\n".join(tables[name].markdown() for name in ("reproduction", "reproduction_counts"))
    else:
        text = reproduction.NOTHING_PUBLISHED + "\n"
    write_text(Path(folder) / "reproduction.md", text)
