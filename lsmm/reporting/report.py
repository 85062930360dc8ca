"""A study's report: its tables and figures on one page, the most important first."""

from collections.abc import Mapping

import yaml

from lsmm._support.files import PathLike
from lsmm.reporting import reproduction
from lsmm.reporting.anonymous import without_paths
from lsmm.reporting.captions import file_stems, read_pictures
from lsmm.reporting.findings import findings
from lsmm.reporting.label_tables import label_table
from lsmm.reporting.page import Block, Bullets, Code, Folded, Heading, Picture, Section, write_page
from lsmm.reporting.protocol import protocol_text
from lsmm.reporting.score_tables import comparisons, has_a_band_per_metric, score_table
from lsmm.reporting.study import Study, counted, listed
from lsmm.reporting.study_tables import study_tables
from lsmm.reporting.table import Table

MANY_METHODS = 15  # beyond which the second table of counts is folded
# For each output with a heading of its own: in any study, and in the LSMM paper's.
HEADINGS = {
    "table1": ("Data", "Data (Table 1)"),
    "scores": ("All methods", "All methods"),
    "table2": ("Distances", "Distances (Table 2)"),
    "table3": ("Stand-alone classifiers", "Other classifiers (Table 3)"),
    "table4": ("Ablation", "The global map (Table 4)"),
    "beyond_the_paper": ("General classifiers", "Beyond the paper"),
    "figure1": ("Sensitivity", "Sensitivity (Figure 1)"),
}


class _Outputs:
    """A study's tables and figures by name. Asking for one that it lacks gives nothing."""

    def __init__(self, tables: dict[str, Table], pictures: dict[str, Picture]) -> None:
        self.tables, self.pictures = tables, pictures

    def table(self, *names: str) -> list[Block]:
        return [self.tables[name] for name in names if name in self.tables]

    def figure(self, *names: str) -> list[Block]:
        return [self.pictures[name] for name in names if name in self.pictures]


def write_report(study: Study, figures: PathLike, path: PathLike) -> None:
    outputs = _Outputs(study_tables(study), read_pictures(figures))
    opening = findings(study)
    sections = [
        Section("Summary", ([Bullets(opening)] if opening else []) + outputs.table("overview")),
        Section(_heading(study, "table1"), outputs.table("table1")),
        Section("Scores", _scores(study, outputs)),
        Section("Significance", _significance(study, outputs)),
        Section("Reproduction", _reproduction(study, outputs) if study.of_the_paper else []),
        Section("Labels", _labels(study, outputs)),
        Section("Training", _training(study, outputs)),
        Section("Provenance", _provenance(study)),
    ]
    numbering = (
        f"Table and figure numbers follow the LSMM paper by {reproduction.PAPER}. " if study.of_the_paper else ""
    )
    subtitle = (
        f"{counted(len(study.entry), 'multi-label method')} on {counted(len(study.dataset_names), 'data set')}, scored "
        f"{protocol_text(study)}. {numbering}All scores were computed with lsmm, unless they are marked as published."
    )
    write_page(path, f"Study: {study.design.study}", subtitle, sections)


def _heading(study: Study, output: str) -> str:
    anywhere, in_the_paper = HEADINGS[output]
    return in_the_paper if study.of_the_paper else anywhere


def _scores(study: Study, outputs: _Outputs) -> list[Block]:
    blocks: list[Block] = []
    for comparison in comparisons(study):
        blocks.append(Heading(_heading(study, comparison.name)))
        if not has_a_band_per_metric(study):
            blocks.append(outputs.tables[comparison.name])
            continue
        blocks.append(score_table(study, comparison, [study.main_metric]))
        for name, metric in study.metrics.items():
            if name != study.main_metric:
                blocks.append(Folded(metric.title, [score_table(study, comparison, [name])]))
    return blocks + _headed("Beside published figures", outputs.table("published_precision"))


def _diagrams(study: Study, outputs: _Outputs, kind: str) -> list[Block]:
    names = {metric: f"{kind}_{stem}" for metric, stem in file_stems(study.metrics).items()}
    main = names.pop(study.main_metric)
    return outputs.figure(main) + _folded("The other metrics' diagrams", outputs.figure(*names.values()))


def _significance(study: Study, outputs: _Outputs) -> list[Block]:
    counts = outputs.table("win_tie_loss_corrected")
    if len(study.entry) > MANY_METHODS:
        counts = _folded("The same with the stricter test", counts)
    if plain := outputs.table("win_tie_loss"):
        counts = ["A cell is blue if most of its cases are wins, and orange if most are losses.", *plain, *counts]
    return [
        *_headed("Over test rows" if study.design.given else "Over folds", counts),
        *_headed("The control across data sets", _diagrams(study, outputs, "control") + outputs.table("control")),
        *_headed("Across data sets", outputs.table("friedman") + _diagrams(study, outputs, "ranks")),
    ]


def _labels(study: Study, outputs: _Outputs) -> list[Block]:
    blocks = outputs.figure("label_f1") + _folded("The same for AUC", outputs.figure("label_auc"))
    for dataset in study.dataset_names:
        if table := label_table(study, [dataset]):
            blocks.append(table if len(study.dataset_names) == 1 else Folded(f"The labels of {dataset}", [table]))
    return blocks


def _reproduction(study: Study, outputs: _Outputs) -> list[Block]:
    cells = reproduction.compare_cells(study)
    by_dataset = [
        Folded(f"Every cell for {dataset}", [reproduction.cell_table(study, part)])
        for dataset, part in cells.groupby("dataset", sort=False)
    ]
    shown = outputs.table("reproduction_counts") + outputs.figure("reproduction")
    return [*_headed("Published cells", [*shown, *by_dataset]), *_headed("Claims", outputs.table("claims"))]


def _training(study: Study, outputs: _Outputs) -> list[Block]:
    swept = outputs.figure("figure1", *(name for name in outputs.pictures if name.startswith("sweep_")))
    return [
        *_headed(_heading(study, "figure1"), swept + _folded("The sweeps as a table", outputs.table("sweeps"))),
        *_headed("Time", outputs.figure("accuracy_and_time") + _folded("Times", outputs.table("training_time"))),
        *_headed("Convergence", outputs.figure("convergence")),
        *_headed("Hubness", outputs.table("hubness")),
        *_headed("Settings", _folded("Each method's settings", outputs.table("settings"))),
    ]


def _provenance(study: Study) -> list[Block]:
    record = without_paths(study.provenance)
    facts = [
        ["Commit", record["commit"] or "unknown"],
        ["Processor", record["processor"] or "none, since no job ran"],
        ["Time of all jobs", _duration(record["job_seconds"])],
        ["Versions", _listed(record["versions"])],
        ["Seeds of the splits", _listed(record["seeds"])],
    ]
    checksums = Table(
        "checksums",
        "The checksums of the data files and of the folds.",
        ["File", "SHA-256"],
        list(record["checksums"].items()),
        2,
    )
    blocks: list[Block] = [
        Table("provenance", "What produced these numbers.", ["Item", "Value"], facts, text_columns=2),
        Folded("Checksums", [checksums]),
        Folded("Configuration", [_as_yaml(record["config"])]),
    ]
    if stored := record.get("extends"):
        kept = set(study.fits.loc[study.fits["measured_in"] != "", "method"])
        names = listed([study.label[method] for method in study.entry if method in kept]) or "no method"
        blocks.append(
            "The table above describes only the jobs that this study ran itself. It takes results for "
            f"{names} from the stored study {stored['study']}."
        )
        blocks.append(Folded("Provenance of the stored study", [_as_yaml(stored)]))
    return blocks


def _as_yaml(value: object) -> Code:
    return Code(yaml.safe_dump(value, allow_unicode=True, sort_keys=False, default_flow_style=None, width=110))


def _listed(values: Mapping[str, object]) -> str:
    return ", ".join(f"{name} {value}" for name, value in values.items())


def _duration(seconds: float) -> str:
    return f"{seconds:.0f} s" if seconds < 120 else f"{seconds / 60:,.1f} min"


def _headed(title: str, blocks: list[Block]) -> list[Block]:
    return [Heading(title), *blocks] if blocks else []


def _folded(summary: str, blocks: list[Block]) -> list[Block]:
    return [Folded(summary, blocks)] if blocks else []
