"""The report of any study: its tests, tables and figures as files, and on one page, the most important first."""

import textwrap
from collections.abc import Iterator, Mapping
from functools import cached_property
from pathlib import Path

import pandas as pd
import yaml

from lsmm._support.files import one_line, write_text
from lsmm.reporting import labels, scores, settings, significance, training
from lsmm.reporting.anonymous import without_paths
from lsmm.reporting.canvas import Drawn, file_stems, save, style
from lsmm.reporting.page import (
    Block,
    Bullets,
    Code,
    Folded,
    Heading,
    Picture,
    Section,
    folded,
    headed,
    write_captions,
    write_page,
    write_tables,
)
from lsmm.reporting.parts import read_cells, read_pictures, write_cells
from lsmm.reporting.scores import overall_means
from lsmm.reporting.statistics import write_statistics
from lsmm.reporting.study import Study, counted, listed, protocol_text, significance_text
from lsmm.reporting.table import Table, latex_document

FIRST_PAGE = "report.html"
SECOND_PAGE = "details.html"
TERMINAL_WIDTH = 100
MANY_METHODS = 15  # beyond which the second table of counts is folded


class Report:
    """A subclass adds to the tables, figures, findings and sections, for a study with more to say."""

    def __init__(self, study: Study) -> None:
        self.study = study
        self.pictures: dict[str, Picture] = {}

    @cached_property
    def tables(self) -> dict[str, Table]:
        return {table.name: table for table in self.make_tables() if table}

    def make_tables(self) -> list[Table | None]:
        study = self.study
        return [
            scores.dataset_table(study),
            *(scores.score_table(study, comparison) for comparison in self.comparisons()),
            scores.overview_table(study),
            significance.control_table(study),
            *(significance.win_tie_loss_table(study, column) for column in significance.TESTS),
            significance.friedman_table(study),
            labels.label_table(study),
            settings.sweep_table(study),
            settings.settings_table(study),
            training.time_table(study),
            training.hubness_table(study),
        ]

    def comparisons(self) -> list[scores.Comparison]:
        return scores.comparisons(self.study)

    def figures(self) -> Drawn:
        yield from settings.sensitivity_figure(self.study)
        yield from settings.sweep_figures(self.study)
        yield from significance.rank_figures(self.study)
        yield from labels.frequency_figures(self.study)
        yield from training.convergence_figure(self.study)
        yield from training.time_figure(self.study)

    def findings(self) -> list[str]:
        return findings(self.study)

    def sections(self) -> dict[str, list[Block]]:
        """By their titles. An empty one is left out."""
        opening = self.findings()
        return {
            "Summary": ([Bullets(opening)] if opening else []) + self.table("overview"),
            "Data": self.table("table1"),
            "Scores": self._scores(),
            "Significance": self._significance(),
            "Sensitivity": self.figure("figure1"),
            "Sweeps": self._sweeps(),
            "Labels": self._labels(),
            "Training": self._training(),
            "Provenance": _provenance(self.study),
        }

    def pages(self) -> dict[str, dict[str, list[Block]]]:
        """The sections of each file, in the order of writing."""
        return {FIRST_PAGE: self.sections()}

    def table(self, *names: str) -> list[Block]:
        """Those that the study has."""
        return [self.tables[name] for name in names if name in self.tables]

    def figure(self, *names: str) -> list[Block]:
        return [self.pictures[name] for name in names if name in self.pictures]

    def write(self, folder: Path) -> None:
        """statistics/, tables/, figures/ and report.html, of which the workflow writes each in a job of its own."""
        write_statistics(self.study, folder)
        self.write_tables(folder / "tables")
        self.write_figures(folder / "figures")
        self.write_page(folder)

    def write_figures(self, folder: Path) -> None:
        with style():
            pictures = {name: Picture(save(figure, folder, name), caption) for name, figure, caption in self.figures()}
        write_captions(folder, pictures)

    def write_page(self, folder: Path) -> None:
        """Write the pages, with the tables and the figures that have been written beside them."""
        study = self.study
        self.tables = read_cells(folder / "tables")
        self.pictures = read_pictures(folder / "figures")
        subtitle = (
            f"{counted(len(study.entry), 'multi-label method')} on {counted(len(study.dataset_names), 'data set')}, "
            f"scored {protocol_text(study)}. All scores were computed with lsmm, unless they are marked as published."
        )
        (folder / SECOND_PAGE).unlink(missing_ok=True)
        for file, by_title in self.pages().items():
            sections = [Section(title, blocks) for title, blocks in by_title.items()]
            write_page(folder / file, f"Study: {study.design.study}", subtitle, sections)

    def write_tables(self, folder: Path) -> None:
        """Each table in every format, all.tex to compile them, and summary.txt, which a run prints at its end."""
        write_tables(folder, self.tables.values())
        if "scores" not in self.tables:  # the page shows them by kind, but every study has this file
            everything = scores.Comparison("scores", "All methods", {"": list(self.study.entry)})
            write_tables(folder, [scores.score_table(self.study, everything)])
        write_cells(folder, self.tables.values())
        write_text(folder / "all.tex", latex_document(self.tables.values()))
        sentences = [textwrap.fill(one_line(finding), TERMINAL_WIDTH) for finding in self.findings()]
        lines = [f"{scores.means_text(self.study)}:", "", self.tables["overview"].text(), *sentences, ""]
        write_text(folder / "summary.txt", "\n".join(lines))

    def _scores(self) -> list[Block]:
        study = self.study
        blocks: list[Block] = []
        for comparison in self.comparisons():
            blocks.append(Heading(comparison.title))
            if not scores.has_a_band_per_metric(study):
                blocks.append(self.tables[comparison.name])
                continue
            blocks.append(scores.score_table(study, comparison, [study.main_metric]))
            for name, metric in study.metrics.items():
                if name != study.main_metric:
                    blocks.append(Folded(metric.title, [scores.score_table(study, comparison, [name])]))
        return blocks

    def _diagrams(self, kind: str) -> list[Block]:
        names = {metric: f"{kind}_{stem}" for metric, stem in file_stems(self.study.metrics).items()}
        main = names.pop(self.study.main_metric)
        return self.figure(main) + folded("The other metrics' diagrams", self.figure(*names.values()))

    def _significance(self) -> list[Block]:
        counts = self.table("win_tie_loss_corrected")
        if len(self.study.entry) > MANY_METHODS:
            counts = folded("The same with the stricter test", counts)
        if main := self.table("win_tie_loss"):
            counts = ["A cell is blue if most of its cases are wins, and orange if most are losses.", *main, *counts]
        return [
            *headed("Over test rows" if self.study.design.given else "Over folds", counts),
            *headed("The control across data sets", self._diagrams("control") + self.table("control")),
            *headed("Across data sets", self.table("friedman") + self._diagrams("ranks")),
        ]

    def _sweeps(self) -> list[Block]:
        swept = self.figure(*(name for name in self.pictures if name.startswith("sweep_")))
        return swept + folded("The sweeps as a table", self.table("sweeps"))

    def _labels(self) -> list[Block]:
        names = self.study.dataset_names
        blocks = self.figure("label_f1") + folded("The same for AUC", self.figure("label_auc"))
        for dataset in names:
            if table := labels.label_table(self.study, [dataset]):
                blocks.append(table if len(names) == 1 else Folded(f"The labels of {dataset}", [table]))
        return blocks

    def _training(self) -> list[Block]:
        return [
            *headed("Time", self.figure("accuracy_and_time") + folded("Times", self.table("training_time"))),
            *headed("Convergence", self.figure("convergence")),
            *headed("Hubness", self.table("hubness")),
            *headed("Settings", folded("Each method's settings", self.table("settings"))),
        ]


def _provenance(study: Study) -> list[Block]:
    record = without_paths(study.provenance)
    facts = [
        ["Commit", record["commit"] or "unknown"],
        ["Processor", record["processor"] or "none, since no job ran"],
        ["BLAS kernel", record["blas_kernel"] or "not recorded"],
        ["Numba's target", record["numba_target"] or "not recorded"],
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


def findings(study: Study) -> list[str]:
    """The few sentences that open a report. Each restates numbers from the tables below it."""
    against = _control(study) if study.control else _against_euclidean(study)
    return [*_scope(study), *_best(study), *against, *_failures(study)]


def _scope(study: Study) -> Iterator[str]:
    if study.design.show:
        shown = counted(len(study.entry), "method")
        yield f"Only the {shown} listed under the config key show take part in the ranks and tests."
    if outdated := [study.label[method] for method in study.design.outdated if method in study.label]:
        yield (
            f"The results of {listed(outdated)} come from a stored study. This version of lsmm, or this config, would "
            "fit them differently."
        )


def _control(study: Study) -> Iterator[str]:
    tests = study.outcomes([study.control], list(study.entry))
    if not tests.empty:
        main, strict = (tests[column].value_counts() for column in ("outcome", "corrected_outcome"))
        yield (
            f"{study.label[study.control]} is significantly better than another method in {main.get('win', 0)} of "
            f"{counted(len(tests), 'case')} and worse in {main.get('loss', 0)}, by {significance_text(study)}. By "
            f"the stricter test with Holm's adjustment, it is better in {strict.get('win', 0)} and worse in "
            f"{strict.get('loss', 0)}. A case is a comparison with one other method on one data set and metric."
        )


def _best(study: Study) -> Iterator[str]:
    means = overall_means(study).dropna(subset="mean_rank")
    best = means[means["mean_rank"] == means["mean_rank"].min()]
    if len(means) > 1 and len(best) == len(means):
        yield "All methods have the same mean rank."
    elif len(means) > 1:
        names = " and ".join(study.label[method] for method in best.index)
        yield f"{names} {'has' if len(best) == 1 else 'share'} the best mean rank of the {len(means)} methods."
    elif len(means) == 1 and len(study.dataset_names) == 1:
        score = f"{means[study.main_metric].iloc[0]:.3f}"
        yield f"{study.metrics[study.main_metric].title} of {study.label[means.index[0]]} is {score}."


def _against_euclidean(study: Study) -> Iterator[str]:
    explanation = f" These counts are by {significance_text(study)}. A case is a data set, a metric and a classifier."
    stricter = "By the corrected test with" if study.plain_test else "With"
    for entry in dict.fromkeys(study.entry[method] for method in study.foreground):
        pairs = [(method, study.baseline(method)) for method in study.entry if study.entry[method] == entry]
        tests = [study.outcomes([method], [baseline]) for method, baseline in pairs if baseline]
        if cases := sum(map(len, tests)):
            main, strict = (pd.concat(tests)[column].value_counts() for column in ("outcome", "corrected_outcome"))
            yield (
                f"{study.entry_label[entry]} is significantly better than the Euclidean distance in "
                f"{main.get('win', 0)} of {counted(cases, 'case')} and worse in {main.get('loss', 0)}.{explanation} "
                f"{stricter} Holm's adjustment, it is better in {strict.get('win', 0)} and worse in "
                f"{strict.get('loss', 0)}."
            )
            explanation = ""


def _failures(study: Study) -> Iterator[str]:
    failed = study.fits[study.fits["stop_reason"] == "failed"]
    for method, fits in failed.groupby("method", sort=False):
        datasets = ", ".join(fits["dataset"].unique())
        yield f"The optimiser of {study.label[method]} failed in {counted(len(fits), 'fit')}, on {datasets}."
    for method, fits in study.fits[study.fits["stop_reason"] == "collapsed"].groupby("method", sort=False):
        datasets = ", ".join(fits["dataset"].unique())
        outcome = "are those of the Euclidean distance" if study.classifier[method] else "are the same for all rows"
        yield f"{study.label[method]} collapsed in {counted(len(fits), 'fit')}, on {datasets}. Their scores {outcome}."
    for method, fits in study.fits[study.fits["refusal"] != ""].groupby("method", sort=False):
        yield (
            f"{study.label[method]} could not promise {study.provenance['config']['threshold']} in "
            f"{counted(len(fits), 'fold')} of {listed(list(fits['dataset'].unique()))}, and predicts no label there."
        )
    if undefined := [metric.title for name, metric in study.design.metrics.items() if name not in study.metrics]:
        yield f"These metrics are not defined on any fold, and are left out: {', '.join(undefined)}."
