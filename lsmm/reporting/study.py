"""A finished study as the report sees it: its long tables, its tests, and the part that each method plays."""

import json
from dataclasses import dataclass
from functools import cached_property

import pandas as pd

from lsmm._support.entries import EUCLIDEAN
from lsmm._support.files import PathLike
from lsmm.evaluation.metric_names import Metric
from lsmm.evaluation.statistics import friedman_tests, pairwise_tests, summarize
from lsmm.registry import ENTRIES
from lsmm.study.records import Point, Setting
from lsmm.study.results import Design, Provenance, open_table, read_design, read_provenance

MAIN_METRIC = "average_precision"
PROPOSED = ["LSMM-SE", "LSMM-CL"]
# The methods that are this package's own design.
DESIGNED_HERE = ["AutoLSMM", "VoteLSMM"]
ABLATED = "-N"  # ends the name of a method's variant that lacks one part
MOST_COMPARED = 8  # methods side by side in a table or as lines in a figure
WIN_AND_LOSS_MARKS = {"win": "•", "loss": "◦"}
_TABLES = (
    *("scores", "datasets", "methods", "search", "sensitivity", "fits"),
    *("all_metrics", "bootstrap", "sweeps", "labels", "label_counts"),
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
    bootstrap: pd.DataFrame
    sweeps: pd.DataFrame
    labels: pd.DataFrame
    label_counts: pd.DataFrame
    # The plain t-test finds too many differences. It is only for setting results beside others' that used it.
    plain_test: bool = False

    @cached_property
    def summary(self) -> pd.DataFrame:
        return summarize(self.scores)

    @cached_property
    def dataset_names(self) -> list[str]:
        return list(self.datasets["dataset"])

    @cached_property
    def tests(self) -> pd.DataFrame:
        resamples = self.bootstrap if self.design.given else None
        return pairwise_tests(self.scores, self.design.metrics, self.design.repeats, resamples, plain=self.plain_test)

    @cached_property
    def friedman(self) -> pd.DataFrame:
        return friedman_tests(self.summary, self.design.metrics)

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


def read_study(folder: PathLike) -> Study:
    design = read_design(folder)
    return Study(design, read_provenance(folder), **{name: _shown(folder, name, design) for name in _TABLES})


def protocol_text(study: Study) -> str:
    """It follows "methods on data sets"."""
    design = study.design
    if design.given:
        return "on each data set's own test rows"
    scheme = f"{design.folds}-fold {'nested ' if design.nested else ''}cross-validation"
    return f"by {design.repeats} repeats of {scheme}" if design.repeats > 1 else f"by {scheme}"


def folds_text(study: Study) -> str:
    """What a mean is taken over."""
    if study.design.given:
        return "the test rows"
    folds = counted(study.design.folds, "fold")
    return f"{study.design.repeats} repeats of {folds}" if study.design.repeats > 1 else folds


def scores_text(study: Study) -> str:
    """What a cell of a score table holds."""
    return "scores on the test rows" if study.design.given else f"mean ± standard deviation over {folds_text(study)}"


def significance_text(study: Study, strict: bool = False) -> str:
    """The test behind the column `outcome`, or if `strict` behind `corrected_outcome`."""
    if study.design.given:
        test = "a paired bootstrap over the test rows"
    elif study.plain_test and study.design.repeats == 1 and not strict:
        test = "the paper's test, an uncorrected paired t-test over folds,"
    else:
        test = "the t-test corrected for overlapping training folds"
    return f"{test}, with Holm's adjustment, at the 0.05 level" if strict else f"{test} at the 0.05 level"


def control_note(study: Study, drawn: list[str]) -> str:
    """For the caption of a figure with those methods."""
    if study.control not in drawn:
        return ""
    return f" The control, {study.label[study.control]}, is drawn thicker and in dark blue."


def remarked(name: str, remark: str) -> str:
    return f"{name} ({remark})" if remark else name


def parsed(settings: str) -> Point:
    """A cell of a `settings` column, which may be empty."""
    return json.loads(settings or "{}")


def settings_text(settings: Point) -> str:
    return ", ".join(f"{name} = {value_text(value)}" for name, value in settings.items())


def value_text(value: Setting) -> str:
    return f"{value:g}" if isinstance(value, float) else str(value)


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def listed(names: list[str]) -> str:
    return " and ".join([", ".join(names[:-1]), names[-1]] if len(names) > 1 else names)
