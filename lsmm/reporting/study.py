"""A finished study as the report sees it: its long tables, its tests, and the part that each method plays."""

import json
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import pandas as pd

from lsmm._support.entries import EUCLIDEAN
from lsmm._support.files import PathLike
from lsmm._support.locations import ROOT
from lsmm.evaluation.metric_names import METRICS
from lsmm.evaluation.statistics import summarize
from lsmm.registry import ENTRIES
from lsmm.study.results import read_table

PUBLISHED = ROOT / "data" / "published.csv"
STUDY_TABLES = ["scores", "datasets", "methods", "search", "sensitivity", "fits"]
TEST_TABLES = ["tests", "friedman"]
MAIN_METRIC = "average_precision"
PROPOSED = ["LSMM-SE", "LSMM-CL"]
WITHOUT_GLOBAL_MAP = {entry: f"{entry}-N" for entry in PROPOSED}


@dataclass(frozen=True, eq=False)
class Study:
    """The tables are those of results/<study>/. `tests` and `friedman` come from `lsmm.evaluation`."""

    scores: pd.DataFrame
    datasets: pd.DataFrame
    methods: pd.DataFrame
    search: pd.DataFrame
    sensitivity: pd.DataFrame
    fits: pd.DataFrame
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
    def metrics(self) -> list[str]:
        """Those with a value somewhere."""
        defined = set(self.scores.dropna(subset="value")["metric"])
        return [metric for metric in METRICS if metric in defined]

    @cached_property
    def main_metric(self) -> str:
        return MAIN_METRIC if MAIN_METRIC in self.metrics else self.metrics[0]

    @cached_property
    def folds(self) -> int:
        return int(self.scores["fold"].nunique())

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
        """The methods that a reader comes for: the user's own, LSMM with its global map, and AutoLSMM."""
        automatic = [method for method, entry in self.entry.items() if entry == "AutoLSMM"]
        return list(dict.fromkeys(self.own + self.proposed + automatic))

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


def read_study(paths: Mapping[str, PathLike]) -> Study:
    """`paths` has a file for each of `STUDY_TABLES` and `TEST_TABLES`, as the rules' inputs do."""
    tables = {name: read_table(paths[name]) for name in STUDY_TABLES + TEST_TABLES}
    return Study(**tables, published=read_table(PUBLISHED))


def remarked(name: str, remark: str) -> str:
    return f"{name} ({remark})" if remark else name


def parsed(cell: str) -> Any:
    """A cell of JSON; an empty one gives an empty mapping."""
    return json.loads(cell or "{}")


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"
