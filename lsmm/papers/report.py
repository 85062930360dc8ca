"""The workflow's report: that of any study, with whatever has been published about its data sets."""

from dataclasses import replace
from functools import cached_property
from pathlib import Path

from lsmm._support.files import write_text
from lsmm.papers import claims, first_screen, links, reproduction, seeds
from lsmm.papers.comparison import Pairing, difference_table, pair_with_reference
from lsmm.papers.complexity import complexity_figure
from lsmm.papers.many_labels import published_table
from lsmm.papers.paper_tables import TITLES, paper_tables
from lsmm.papers.which_study import is_tailored, is_the_papers, paper_datasets, study_of
from lsmm.reporting.canvas import Drawn
from lsmm.reporting.page import Block, Bullets, Folded, Link, Verdict, headed
from lsmm.reporting.report import FIRST_PAGE, SECOND_PAGE, Report
from lsmm.reporting.scores import Comparison
from lsmm.reporting.statistics import with_statistics
from lsmm.reporting.study import DESIGNED_HERE, Study, listed
from lsmm.reporting.table import Table


def report_of(folder: Path, tested: bool = False) -> Report:
    """With `tested`, it takes its statistical tests from the folder's statistics/."""
    study = study_of(folder)
    if tested:
        study = with_statistics(study, folder)
    return PaperReport(study, folder) if is_the_papers(study) else OwnReport(study)


def _against_the_paper(study: Study) -> list[Table]:
    cells = reproduction.compare_cells(study)
    beside = [] if cells.empty else [reproduction.cell_table(study, cells), reproduction.agreement_table(study, cells)]
    return [table for table in (claims.claim_table(study), *beside) if table]


def _write_reproduction(folder: Path, tables: list[Table]) -> None:
    """Every study has this file. It is printed on a terminal, where the counts at its end stay in sight."""
    text = "\n".join(table.markdown() for table in tables if table.name.startswith("reproduction"))
    write_text(folder / "reproduction.md", text or "This study is compared with no published figure.\n")


class OwnReport(Report):
    """A user's study. It gets the comparison with the LSMM paper as files alone, for those who look for them."""

    @property
    def _is_compared(self) -> bool:
        return bool(paper_datasets(self.study)) and not is_tailored(self.study)

    def make_tables(self) -> list[Table | None]:
        return [*super().make_tables(), published_table(self.study)]

    def figures(self) -> Drawn:
        yield from super().figures()
        if self._is_compared:
            yield from reproduction.reproduction_figure(self.study)

    def sections(self) -> dict[str, list[Block]]:
        sections = super().sections()
        sections["Scores"] += headed("Beside published figures", self.table("published_precision"))
        return sections

    def write_tables(self, folder: Path) -> None:
        super().write_tables(folder)
        tables = _against_the_paper(replace(self.study, plain_test=True)) if self._is_compared else []
        for table in tables:
            table.write(folder)
        _write_reproduction(folder, tables)


class PaperReport(Report):
    """The LSMM paper's study, or a part of it. Its first page has what a reviewer has to check."""

    def __init__(self, study: Study, folder: Path) -> None:
        super().__init__(study)
        self._folder = folder

    @cached_property
    def pairing(self) -> Pairing:
        return pair_with_reference(self._folder)

    def make_tables(self) -> list[Table | None]:
        stored = seeds.seed_table(seeds.stored_claims(), "stored_claims") if self.study.proposed else None
        return [*paper_tables(self.study), *_against_the_paper(self.study), stored, *super().make_tables()]

    def comparisons(self) -> list[Comparison]:
        """The paper's own tables take the plain names."""
        usual = super().comparisons()
        return [replace(each, name=f"{each.name}_all_metrics") if each.name in TITLES else each for each in usual]

    def figures(self) -> Drawn:
        yield from super().figures()
        yield from reproduction.reproduction_figure(self.study)
        yield from first_screen.agreement_figure(self.study)
        if self.study.proposed:
            yield from complexity_figure()

    def findings(self) -> list[str]:
        study, found = self.study, super().findings()
        if names := [entry for entry in DESIGNED_HERE if entry in study.entry.values()]:
            found.append(
                f"This package's own methods ({listed(names)}) were designed on the paper's data sets, which favours "
                "them. They also take the features without PCA and rescale them, unlike LSMM and the baselines."
            )
        return [
            *found,
            *self._scope(),
            *reproduction.agreement_findings(study),
            *claims.claim_findings(study),
            self.pairing.verdict(),
        ]

    def pages(self) -> dict[str, dict[str, list[Block]]]:
        """The first page comes last, since the workflow takes it for the sign that both are written."""
        rest = self.sections()
        data = rest.pop("Data")
        figure = rest.pop("Sensitivity")
        onward = [Link("All other tables and figures", SECOND_PAGE), links.to_hubness(self._folder)]
        first: dict[str, list[Block]] = {
            "": [*first_screen.first_screen(self.study, self.figure("agreement")), *onward],
            "Table 1: the data sets": data,
            **{title: self.table(name) or ["This study has none of its methods."] for name, title in TITLES.items()},
            "Figure 1: sensitivity to the lambdas": figure or ["This study scores no grid of lambdas."],
            "Claims": [
                *claims.claim_findings(self.study),
                *self.table("claims"),
                *headed("Under each of our stored seeds", self.table("stored_claims")),
            ],
        }
        second: dict[str, list[Block]] = {
            "": [Link("The verdicts, and the paper's own tables", FIRST_PAGE)],
            "Agreement": self._agreement(),
            "Complexity": self.figure("complexity"),
            "Against the stored run": self._against_the_stored_run(),
            **rest,
        }
        return {SECOND_PAGE: second, FIRST_PAGE: first}

    def write_tables(self, folder: Path) -> None:
        super().write_tables(folder)
        _write_reproduction(folder, list(self.tables.values()))

    def _scope(self) -> list[str]:
        return [*reproduction.subset_note(self.study), *reproduction.departures(self.study)]

    def _agreement(self) -> list[Block]:
        by_dataset = [
            Folded(f"Every cell for {dataset}", [reproduction.cell_table(self.study, part)])
            for dataset, part in reproduction.compare_cells(self.study).groupby("dataset", sort=False)
        ]
        return [
            f"The LSMM paper is by {reproduction.PAPER}. Its folds are unknown, and it prints no numbers for Figure 1.",
            *reproduction.agreement_findings(self.study),
            *self.table("reproduction_counts"),
            *self.figure("reproduction"),
            *by_dataset,
        ]

    def _against_the_stored_run(self) -> list[Block]:
        pairing = self.pairing
        blocks: list[Block] = [
            Verdict(pairing.verdict(), "" if pairing.obstacle else "bad" if pairing.differs else "good")
        ]
        if len(pairing.searches):
            blocks.append(Folded("The searches that chose another point", [Bullets(pairing.search_lines())]))
        if len(pairing.changed):
            blocks.append(Folded("The cells that differ", [difference_table([pairing])]))
        return blocks
