"""A study's report: its tables and figures on one page, the most important first."""

from typing import Any

import yaml

from lsmm._support.files import PathLike
from lsmm.evaluation.metric_names import METRICS
from lsmm.reporting import reproduction
from lsmm.reporting.captions import read_pictures
from lsmm.reporting.findings import findings
from lsmm.reporting.page import Block, Bullets, Code, Folded, Heading, Picture, Section, write_page
from lsmm.reporting.score_tables import FEW_DATASETS, comparisons, score_table
from lsmm.reporting.study import Study, counted
from lsmm.reporting.study_tables import study_tables
from lsmm.reporting.table import Table

MANY_METHODS = 15  # beyond which the second table of counts is folded
HEADINGS = {
    "table2": "Distances (Table 2)",
    "table3": "Other classifiers (Table 3)",
    "table4": "The global map (Table 4)",
    "beyond_the_paper": "Beyond the paper",
}


class _Outputs:
    """A study's tables and figures by name. Asking for one that it lacks gives nothing."""

    def __init__(self, tables: dict[str, Table], pictures: dict[str, Picture]) -> None:
        self.tables, self.pictures = tables, pictures

    def table(self, *names: str) -> list[Block]:
        return [self.tables[name] for name in names if name in self.tables]

    def figure(self, *names: str) -> list[Block]:
        return [self.pictures[name] for name in names if name in self.pictures]


def write_report(study: Study, provenance: dict[str, Any], figures: PathLike, path: PathLike) -> None:
    outputs = _Outputs(study_tables(study), read_pictures(figures))
    opening = findings(study)
    sections = [
        Section("Summary", ([Bullets(opening)] if opening else []) + outputs.table("overview")),
        Section("Data (Table 1)", outputs.table("table1")),
        Section("Scores", _scores(study, outputs)),
        Section("Significance", _significance(study, outputs)),
        Section("Reproduction", _reproduction(study, outputs)),
        Section("Training", _training(outputs)),
        Section("Provenance", _provenance(provenance)),
    ]
    subtitle = (
        f"{counted(len(study.entry), 'multi-label method')} on {counted(len(study.dataset_names), 'data set')}, by "
        f"{study.folds}-fold cross-validation. Table and figure numbers follow the LSMM paper by {reproduction.PAPER}. "
        "All scores are this study's own unless marked as published."
    )
    write_page(path, f"Study: {provenance['study']}", subtitle, sections)


def _scores(study: Study, outputs: _Outputs) -> list[Block]:
    blocks: list[Block] = []
    for comparison in comparisons(study):
        blocks.append(Heading(HEADINGS[comparison.name]))
        if len(study.dataset_names) <= FEW_DATASETS:
            blocks.append(outputs.tables[comparison.name])
            continue
        blocks.append(score_table(study, comparison, [study.main_metric]))
        for metric in study.metrics:
            if metric != study.main_metric:
                blocks.append(Folded(METRICS[metric].title, [score_table(study, comparison, [metric])]))
    return blocks


def _significance(study: Study, outputs: _Outputs) -> list[Block]:
    other_ranks = outputs.figure(*(f"ranks_{metric}" for metric in study.metrics if metric != study.main_metric))
    across = outputs.figure(f"ranks_{study.main_metric}") + _folded("The other metrics' diagrams", other_ranks)
    counts = outputs.table("win_tie_loss_corrected")
    if len(study.entry) > MANY_METHODS:
        counts = _folded("The same with the corrected test", counts)
    if plain := outputs.table("win_tie_loss"):
        counts = ["A blue cell has wins in most cases, and an orange one losses.", *plain, *counts]
    return [
        *_headed("Over folds", counts),
        *_headed("Across data sets", outputs.table("friedman") + across),
    ]


def _reproduction(study: Study, outputs: _Outputs) -> list[Block]:
    cells = reproduction.compare_cells(study)
    by_dataset = [
        Folded(f"Every cell for {dataset}", [reproduction.cell_table(study, part)])
        for dataset, part in cells.groupby("dataset", sort=False)
    ]
    shown = outputs.table("reproduction_counts") + outputs.figure("reproduction")
    blocks = [*_headed("Published cells", [*shown, *by_dataset]), *_headed("Claims", outputs.table("claims"))]
    departures = reproduction.departures(study)
    return [" ".join(departures), *blocks] if blocks and departures else blocks


def _training(outputs: _Outputs) -> list[Block]:
    return [
        *_headed("Sensitivity (Figure 1)", outputs.figure("figure1")),
        *_headed("Time", outputs.figure("accuracy_and_time") + _folded("Times", outputs.table("training_time"))),
        *_headed("Convergence", outputs.figure("convergence")),
        *_headed("Hubness", outputs.table("hubness")),
        *_headed("Settings", _folded("Each method's settings", outputs.table("settings"))),
    ]


def _provenance(record: dict[str, Any]) -> list[Block]:
    facts = [
        ["Commit", record["commit"] or "unknown"],
        ["Processor", record["processor"]],
        ["Time of all jobs", _duration(record["job_seconds"])],
        ["Versions", _listed(record["versions"])],
        ["Seeds of the splits", _listed(record["seeds"])],
    ]
    checksums = Table("checksums", "The data and the folds.", ["File", "SHA-256"], list(record["checksums"].items()), 2)
    blocks: list[Block] = [
        Table("provenance", "What produced these numbers.", ["Item", "Value"], facts, text_columns=2),
        Folded("Checksums", [checksums]),
        Folded("Configuration", [_as_yaml(record["config"])]),
    ]
    if stored := record.get("extends"):
        blocks.append(f"Methods that this configuration does not list come from the stored study {stored['study']}.")
        blocks.append(Folded("Provenance of the stored study", [_as_yaml(stored)]))
    return blocks


def _as_yaml(value: Any) -> Code:
    return Code(yaml.safe_dump(value, allow_unicode=True, sort_keys=False, default_flow_style=None, width=110))


def _listed(values: dict[str, Any]) -> str:
    return ", ".join(f"{name} {value}" for name, value in values.items())


def _duration(seconds: float) -> str:
    return f"{seconds:.0f} s" if seconds < 120 else f"{seconds / 60:,.1f} min"


def _headed(title: str, blocks: list[Block]) -> list[Block]:
    return [Heading(title), *blocks] if blocks else []


def _folded(summary: str, blocks: list[Block]) -> list[Block]:
    return [Folded(summary, blocks)] if blocks else []
