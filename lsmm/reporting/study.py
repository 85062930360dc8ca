"""A finished study as the report sees it: its long tables, its tests, and the part that each method plays."""

import json
import re
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import pandas as pd

from lsmm._support.entries import EUCLIDEAN
from lsmm._support.files import ROOT, PathLike
from lsmm.evaluation.metric_names import Metric
from lsmm.evaluation.ranks import friedman_tests
from lsmm.evaluation.statistics import pairwise_tests, summarize
from lsmm.registry import ENTRIES
from lsmm.study.records import Point
from lsmm.study.results import Design, Provenance, open_table, read_design, read_provenance, read_table, write_table

PUBLISHED = ROOT / "data" / "published.csv"
TEST_FILES = {"tests": "statistics/paired_tests.csv", "friedman": "statistics/friedman.csv"}
MAIN_METRIC = "average_precision"
PROPOSED = ["LSMM-SE", "LSMM-CL"]
# The package's methods from beyond the paper that are its own design.
DESIGNED_HERE = ["AutoLSMM", "VoteLSMM"]
ABLATED = "-N"  # ends the name of a method's variant that lacks one part
MOST_COMPARED = 8  # methods side by side in a table or as lines in a figure
_TABLES = (
    *("scores", "datasets", "methods", "search", "sensitivity", "fits"),
    *("all_metrics", "sweeps", "labels", "label_counts"),
)


@dataclass(frozen=True, eq=False)
class Study:
    """The tables are those of results/<study>/, cut down to the methods that are shown."""

    design: Design
    provenance: Provenance
    scores: pd.DataFrame
    datasets: pd.DataFrame
    methods: pd.DataFrame
    search: pd.DataFrame
    sensitivity: pd.DataFrame
    fits: pd.DataFrame
    all_metrics: pd.DataFrame
    sweeps: pd.DataFrame
    labels: pd.DataFrame
    label_counts: pd.DataFrame
    tests: pd.DataFrame
    friedman: pd.DataFrame
    published: pd.DataFrame

    @cached_property
    def summary(self) -> pd.DataFrame:
        return summarize(self.scores)

    @cached_property
    def dataset_names(self) -> list[str]:
        return list(self.datasets["dataset"])

    @cached_property
    def paper_datasets(self) -> list[str]:
        """Those that may be set beside published figures; a user's file may merely share a name."""
        return list(self.datasets.loc[self.datasets["published"].astype(bool), "dataset"])

    @cached_property
    def metrics(self) -> dict[str, Metric]:
        """Those with a value somewhere."""
        defined = set(self.scores.dropna(subset="value")["metric"])
        return {name: metric for name, metric in self.design.metrics.items() if name in defined}

    @cached_property
    def main_metric(self) -> str:
        return MAIN_METRIC if MAIN_METRIC in self.metrics else next(iter(self.metrics))

    @cached_property
    def folds(self) -> int:
        """Over all repeats."""
        return int(self.scores["fold"].nunique())

    @property
    def control(self) -> str:
        return self.design.control

    @property
    def is_tailored(self) -> bool:
        """Whether the config has chosen what the report is about."""
        return bool(self.control or self.design.show)

    @cached_property
    def of_the_paper(self) -> bool:
        """Whether this is the LSMM paper's own study, or a part of it."""
        return bool(re.match(r"paper($|-)", self.design.study)) and not (self.is_tailored or self.own)

    @cached_property
    def entry(self) -> dict[str, str]:
        """Each method's learner or stand-alone classifier, in the study's order."""
        return self._by_method("entry")

    @cached_property
    def classifier(self) -> dict[str, str]:
        """Each method's neighbour classifier, or "" if it stands alone."""
        return self._by_method("classifier")

    @cached_property
    def remark(self) -> dict[str, str]:
        return self._by_method("remark")

    @cached_property
    def label(self) -> dict[str, str]:
        """Each method's name as it is shown, with its remark."""
        return {method: remarked(method, remark) for method, remark in self.remark.items()}

    @cached_property
    def entry_label(self) -> dict[str, str]:
        return {entry: remarked(entry, self.remark[method]) for method, entry in self.entry.items()}

    @cached_property
    def own(self) -> list[str]:
        """The methods that the user brought."""
        return [method for method, entry in self.entry.items() if entry not in ENTRIES]

    @cached_property
    def proposed(self) -> list[str]:
        return [method for method, entry in self.entry.items() if entry in PROPOSED]

    @cached_property
    def foreground(self) -> list[str]:
        """The methods that a reader comes for: the control, or else the user's own and the package's."""
        designed_here = [method for method, entry in self.entry.items() if entry in DESIGNED_HERE]
        return [self.control] if self.control else list(dict.fromkeys(self.own + self.proposed + designed_here))

    @cached_property
    def full_method(self) -> dict[str, str]:
        """For each -N variant that stands beside its full method, that method."""
        variants = {self.method(entry + ABLATED, self.classifier[name]): name for name, entry in self.entry.items()}
        return {variant: full for variant, full in variants.items() if variant}

    def few(self, methods: list[str]) -> list[str]:
        """As many of `methods` as fit side by side: first the foreground, each with its baseline."""
        paired = [each for method in self.foreground for each in (method, self.baseline(method))]
        preferred = [each for each in dict.fromkeys([*paired, *methods]) if each in methods]
        return [method for method in methods if method in preferred[:MOST_COMPARED]]

    def method(self, entry: str, classifier: str = "") -> str | None:
        found = (name for name in self.entry if (self.entry[name], self.classifier[name]) == (entry, classifier))
        return next(found, None)

    def baseline(self, method: str) -> str | None:
        """The same neighbour classifier with Euclidean distance."""
        return self.method(EUCLIDEAN, self.classifier[method])

    def outcomes(self, methods: list[str], against: list[str]) -> pd.DataFrame:
        """The tests, where defined, of any of `methods` against any of `against`."""
        tests = self.tests[self.tests["method"].isin(methods)]
        return tests[tests["against"].isin(against) & (tests["outcome"] != "undefined")]

    def with_remarks(self, frame: pd.DataFrame) -> pd.DataFrame:
        return frame.assign(remark=frame["method"].map(self.remark))

    def _by_method(self, column: str) -> dict[str, str]:
        return dict(zip(self.methods["method"], self.methods[column], strict=True))


def _shown(folder: PathLike, name: str, design: Design) -> pd.DataFrame:
    """A table with only the methods that are shown, in the order of `show` within each data set."""
    table = open_table(folder, name)
    if not design.show or "method" not in table:
        return table
    table = table[table["method"].isin(design.show)]
    orders = {"dataset": list(table["dataset"].unique())} if "dataset" in table else {}
    orders["method"] = design.show
    return table.sort_values(list(orders), key=lambda column: column.map(orders[column.name].index), kind="stable")


def write_statistics(folder: PathLike) -> None:
    """The tests among the methods that are shown, into the study's folder."""
    design = read_design(folder)
    scores = _shown(folder, "scores", design)
    resamples = open_table(folder, "bootstrap") if design.given else None
    write_table(pairwise_tests(scores, design.metrics, design.repeats, resamples), Path(folder, TEST_FILES["tests"]))
    write_table(friedman_tests(summarize(scores), design.metrics), Path(folder, TEST_FILES["friedman"]))


def read_study(folder: PathLike) -> Study:
    """A study of any format, once `write_statistics` has run."""
    design = read_design(folder)
    tables = {name: _shown(folder, name, design) for name in _TABLES}
    tables |= {name: read_table(Path(folder, file)) for name, file in TEST_FILES.items()}
    return Study(design, read_provenance(folder), **tables, published=read_table(PUBLISHED))


def remarked(name: str, remark: str) -> str:
    return f"{name} ({remark})" if remark else name


def parsed(settings: str) -> Point:
    """A cell of a `settings` column, which may be empty."""
    return json.loads(settings or "{}")


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def listed(names: list[str]) -> str:
    return " and ".join([", ".join(names[:-1]), names[-1]] if len(names) > 1 else names)
