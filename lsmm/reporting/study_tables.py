"""Every table that a study supports, and the files that hold them."""

import textwrap
from pathlib import Path

from lsmm._support.files import PathLike, one_line, write_text
from lsmm.reporting import fit_tables, reproduction, score_tables, significance_tables
from lsmm.reporting.captions import write_table_pages
from lsmm.reporting.claims import claim_table
from lsmm.reporting.findings import findings
from lsmm.reporting.label_tables import label_table
from lsmm.reporting.many_labels import published_table
from lsmm.reporting.study import Study
from lsmm.reporting.sweeps import sweep_table
from lsmm.reporting.table import Table, latex_document

TERMINAL_WIDTH = 100


def _by_name(*tables: Table | None) -> dict[str, Table]:
    return {table.name: table for table in tables if table}


def _against_the_paper(study: Study) -> dict[str, Table]:
    cells = reproduction.compare_cells(study)
    beside = [] if cells.empty else [reproduction.agreement_table(study, cells), reproduction.cell_table(study, cells)]
    return _by_name(claim_table(study), *beside)


def study_tables(study: Study) -> dict[str, Table]:
    """Those of the report."""
    return _by_name(
        score_tables.dataset_table(study),
        *(score_tables.score_table(study, comparison) for comparison in score_tables.comparisons(study)),
        score_tables.overview_table(study),
        published_table(study),
        significance_tables.control_table(study),
        *(significance_tables.win_tie_loss_table(study, column) for column in significance_tables.TESTS),
        significance_tables.friedman_table(study),
        *(_against_the_paper(study).values() if study.of_the_paper else []),
        label_table(study),
        sweep_table(study),
        fit_tables.settings_table(study),
        fit_tables.time_table(study),
        fit_tables.hubness_table(study),
    )


def _summary(study: Study, overview: Table) -> str:
    """What a run prints at its end."""
    sentences = [textwrap.fill(one_line(finding), TERMINAL_WIDTH) for finding in findings(study)]
    return "\n".join([f"{score_tables.means_text(study)}:", "", overview.text(), *sentences, ""])


def write_tables(study: Study, folder: PathLike) -> None:
    """Each table in every format, all.tex to compile them, and reproduction.md even if nothing is published."""
    tables = study_tables(study)
    write_text(Path(folder) / "all.tex", latex_document(tables.values()))
    write_table_pages(folder, tables.values())
    write_text(Path(folder) / "summary.txt", _summary(study, tables["overview"]))
    if not (study.of_the_paper or study.is_tailored):
        tables |= _against_the_paper(study)  # as files alone, for those who look for them
    for table in tables.values():
        table.write(folder)
    if "reproduction" in tables:
        # It is printed on a terminal, where the end stays in sight.
        text = "\n".join(tables[name].markdown() for name in ("reproduction", "reproduction_counts"))
    else:
        text = reproduction.NOTHING_PUBLISHED + "\n"
    write_text(Path(folder) / "reproduction.md", text)
