"""Whether a finished study is identical to the stored reference, equivalent to it, or different."""

import shutil
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import pandas as pd

from lsmm._support.files import REFERENCE, write_text
from lsmm.errors import InputError
from lsmm.evaluation.metric_names import METRICS
from lsmm.reporting.anonymous import without_paths
from lsmm.reporting.study import counted, listed, parsed, settings_text
from lsmm.reporting.table import Band, Row, Table, number
from lsmm.study.planning.config import PROTOCOL_KEYS
from lsmm.study.planning.studies import REBUILT
from lsmm.study.records import Config, DatasetItem
from lsmm.study.results import Provenance, open_table, read_provenance

IDENTICAL, EQUIVALENT, DIFFERENT = "identical", "equivalent", "different"
TOLERANCE = 1e-6
# How far other machine code may move a mean over the folds. Between the stored seeds, which even change the folds,
# nine means in ten move less. Macro-F1 jumps with one decision on a rare label.
MOST_SHIFT = 0.015
MOST_SHIFT_OF_MACRO_F1 = 0.03
# Where a search chose another point, one metric can move by over 0.1, so the mean gain of the six is limited instead:
# on that data set to what the stored seeds reach, and over all of the method's data sets to less than a fault of 0.02.
MOST_GAIN_OF_ANOTHER_POINT = 0.07
MOST_GAIN_OF_A_METHOD = 0.02 - TOLERANCE
# The stored studies, by their folders within the reference. hubness/plain is a part of the first.
STORED = ("", "authors-grid", "many-labels", "hubness/centered", "seed-1", "seed-2")
_FOLD_KEYS = ("split", "folds", "repeats", "holdout", "seed")
_RESULT = ["dataset", "method"]
_DIRECTIONS = {name: metric.sign for name, metric in METRICS.items()}
_SUFFIXES = ("", "_reference")


@dataclass(frozen=True, eq=False)
class Pairing:
    """A study against the stored one that is most like it. Without `cells`, `obstacle` says why."""

    study: str
    cells: pd.DataFrame  # dataset, method, metric, mean, mean_reference, largest_difference, verdict
    searches: pd.DataFrame  # dataset, method, fold, settings, settings_reference, of those that chose another point
    obstacle: str = ""
    other_folds: Sequence[str] = ()  # data sets
    context: str = ""  # what might explain a difference, or that the study is a copy

    @property
    def changed(self) -> pd.DataFrame:
        return self.cells[self.cells["verdict"] != IDENTICAL]

    @property
    def differs(self) -> bool:
        return bool((self.cells["verdict"] == DIFFERENT).any() or self.other_folds)

    def verdict(self, subject: str = "This run") -> str:
        if self.obstacle:
            return f"{subject} cannot be compared with the stored reference, since {self.obstacle}."
        cells = f"{counted(len(self.cells), 'cell')} that they share"
        if self.differs:
            worst = self.cells[self.cells["verdict"] == DIFFERENT]
            start = f"{subject} is different from the stored reference, in {len(worst):,} of the {cells}."
        elif len(self.changed) or len(self.searches):
            worst = self.changed
            start = (
                f"{subject} is equivalent to the stored reference: {len(worst):,} of the {cells} moved, but no further "
                "than other machine code can move them."
            )
        else:
            return (
                f"{subject} is identical to the stored reference: in all {cells}, each fold's score is within "
                f"{TOLERANCE:g}, and no search chose another point. {self.context}"
            ).strip()
        sentences = [start, *_largest_move(worst)]
        if count := len(self.searches):
            sentences.append(f"{count:,} search{'es' * (count > 1)} chose another point.")
        if self.other_folds:
            sentences.append(f"The folds of {listed(list(self.other_folds))} hold other rows.")
        return " ".join([*sentences, self.context]).strip()

    def search_lines(self) -> list[str]:
        return [
            f"The search of {each.method} on {each.dataset}{f', fold {each.fold},' if each.fold >= 0 else ''} chose "
            f"{_point_text(each.settings)}, and the reference's chose {_point_text(each.settings_reference)}."
            for each in self.searches.itertuples()
        ]


def _largest_move(cells: pd.DataFrame) -> Iterator[str]:
    moves = (cells["mean"] - cells["mean_reference"]).abs().mask(np.isinf(cells["largest_difference"]), np.inf)
    if len(moves):
        cell = cells.loc[moves.idxmax()]
        what = "A score is missing on one side" if np.isinf(moves.max()) else f"A mean moved by {moves.max():.2g}"
        yield f"{what} ({cell['method']} on {cell['dataset']}, {cell['metric']})."


def pair_with_reference(folder: Path, reference: Path = REFERENCE) -> Pairing:
    """Over the named data sets and the methods that the study fitted itself, as far as the reference has them."""
    provenance = read_provenance(folder)
    config = provenance["config"]
    shared = {path: _shared_results(folder, path) for name in STORED if (path := reference / name).is_dir()}
    departures = {path: _departures(config, read_provenance(path)["config"]) for path in shared if len(shared[path])}
    if not departures:
        return _unpaired(folder, "it fitted none of the reference's methods on one of its data sets")
    stored = min(departures, key=lambda path: len(departures[path]))
    if keys := [key for key in departures[stored] if key in _FOLD_KEYS]:
        return _unpaired(folder, f"it has other folds (its config differs in {listed(keys)})")

    def both(name: str) -> list[pd.DataFrame]:
        return [open_table(each, name).merge(shared[stored]) for each in (folder, stored)]

    grids = both("search")
    searches = _other_choices(*grids)
    cells = _judged(_cells(*both("scores")), searches, *grids)
    other_folds = _other_folds(folder, stored, list(shared[stored]["dataset"].unique()))
    context = "It is a copy of the stored run, and not a new one." if provenance == read_provenance(stored) else ""
    pairing = Pairing(folder.name, cells, searches, "", other_folds, context)
    if not (pairing.differs or len(pairing.changed) or len(searches)):
        return pairing
    causes = [_causes(departures[stored], *both("fits")), _other_machine_code(provenance, read_provenance(stored))]
    return replace(pairing, context=" ".join(filter(None, causes)))


def _unpaired(folder: Path, obstacle: str) -> Pairing:
    return Pairing(folder.name, pd.DataFrame(columns=["verdict"]), pd.DataFrame(), obstacle)


def named_datasets(config: Config) -> dict[str, DatasetItem]:
    """The package's own copies; a user's file may merely share a name."""
    items = (DatasetItem(name=item) if isinstance(item, str) else item for item in config["datasets"])
    return {item["name"]: item for item in items if "path" not in item}


def _shared_results(folder: Path, stored: Path) -> pd.DataFrame:
    """Pairs of data set and method. Results that `extends` took over are copies, and would prove nothing."""
    fits = open_table(folder, "fits")
    own = fits[(fits["measured_in"] == "") & fits["dataset"].isin(named_datasets(read_provenance(folder)["config"]))]
    return own[_RESULT].drop_duplicates().merge(open_table(stored, "fits")[_RESULT].drop_duplicates())


def _departures(ours: Config, theirs: Config) -> list[str]:
    keys = [key for key in (*PROTOCOL_KEYS, "settings") if ours.get(key) != theirs.get(key)]
    items = named_datasets(theirs)
    return keys + ["datasets"] * any(items.get(name, item) != item for name, item in named_datasets(ours).items())


def _causes(config_keys: list[str], ours: pd.DataFrame, theirs: pd.DataFrame) -> str:
    """What the two studies' own records offer as the reason for a difference, from their tables of fits."""
    sentences = [f"Its config differs in {listed(config_keys)}."] if config_keys else []
    fits = ours.merge(theirs, on=[*_RESULT, "fold"], suffixes=_SUFFIXES)
    if revised := list(fits.loc[fits["revision"] != fits["revision_reference"], "method"].unique()):
        sentences.append(f"The reference was fitted by another revision of the code of {listed(revised)}.")
    return " ".join(sentences)


def _other_machine_code(ours: Provenance, theirs: Provenance) -> str:
    pairs = {
        "BLAS kernel": (ours["blas_kernel"], theirs["blas_kernel"]),
        "Numba target": (ours["numba_target"], theirs["numba_target"]),
    }
    other = {name: pair for name, pair in pairs.items() if all(pair) and pair[0] != pair[1]}
    return " ".join(f"Its {name} is {own}, and the reference's is {stored}." for name, (own, stored) in other.items())


def _cells(ours: pd.DataFrame, theirs: pd.DataFrame) -> pd.DataFrame:
    """A score that only one side has is infinitely far from the other's."""
    keys = [*_RESULT, "metric"]
    metrics = {*METRICS, *(set(ours["metric"]) & set(theirs["metric"]))}  # a config may add further ones
    folds = ours.merge(theirs, "outer", [*keys, "fold"], suffixes=_SUFFIXES)
    folds = folds[folds["metric"].isin(metrics)].dropna(subset=["value", "value_reference"], how="all")
    folds["gap"] = (folds["value"] - folds["value_reference"]).abs().fillna(np.inf)
    return folds.groupby(keys, as_index=False).agg(
        mean=("value", "mean"), mean_reference=("value_reference", "mean"), largest_difference=("gap", "max")
    )


def _most_shift(metric: str) -> float:
    return MOST_SHIFT_OF_MACRO_F1 if metric == "macro_f1" else MOST_SHIFT


def _judged(cells: pd.DataFrame, other_choices: pd.DataFrame, ours: pd.DataFrame, theirs: pd.DataFrame) -> pd.DataFrame:
    """The cells with their verdicts. `ours` and `theirs` are the two tables of searches."""
    shifts = cells["mean"] - cells["mean_reference"]
    is_near = shifts.abs() <= cells["metric"].map(_most_shift)
    gains = shifts * cells["metric"].map(_DIRECTIONS)  # NaN beyond the paper's six
    for dataset, method in other_choices[_RESULT].drop_duplicates().itertuples(index=False):
        own, *grids = ((each["dataset"] == dataset) & (each["method"] == method) for each in (cells, ours, theirs))
        is_near[own] = (
            abs(gains[own].mean()) <= MOST_GAIN_OF_ANOTHER_POINT
            and abs(gains[cells["method"] == method].mean()) < MOST_GAIN_OF_A_METHOD
            and _grids_agree(ours[grids[0]], theirs[grids[1]])
        )
    gaps = cells["largest_difference"]
    verdicts = np.select([gaps <= TOLERANCE, is_near & np.isfinite(gaps)], [IDENTICAL, EQUIVALENT], DIFFERENT)
    return cells.assign(verdict=verdicts)


def _grids_agree(ours: pd.DataFrame, theirs: pd.DataFrame) -> bool:
    """Whether two searches tried the same points, and on average scored them alike on the hold-out."""
    if set(ours["settings"]) != set(theirs["settings"]):
        return False
    return not any(abs(ours[name].mean() - theirs[name].mean()) > _most_shift(name) for name in METRICS)


def _other_choices(ours: pd.DataFrame, theirs: pd.DataFrame) -> pd.DataFrame:
    keys = [*_RESULT, "fold"]
    ours, theirs = (search.loc[search["chosen"].astype(bool), [*keys, "settings"]] for search in (ours, theirs))
    choices = ours.merge(theirs, "outer", keys, suffixes=_SUFFIXES).fillna("")
    return choices[choices["settings"].map(parsed) != choices["settings_reference"].map(parsed)]


def _other_folds(folder: Path, stored: Path, datasets: list[str]) -> list[str]:
    if not (stored / "folds.csv").is_file():  # the centring study is stored without them
        return []
    ours, theirs = (open_table(each, "folds").drop_duplicates() for each in (folder, stored))
    unmatched = set(pd.concat([ours, theirs]).drop_duplicates(keep=False)["dataset"])
    return [name for name in datasets if name in unmatched]


def _point_text(settings: str) -> str:
    return settings_text(without_paths(parsed(settings))) or "nothing"


def difference_table(pairings: list[Pairing]) -> Table:
    rows: list[Row] = []
    for pairing in (each for each in pairings if len(each.changed)):
        rows.append(Band(pairing.study))
        rows += [
            [
                *(cell.dataset, cell.method, cell.metric, cell.verdict),
                *(number(value, 6) for value in (cell.mean, cell.mean_reference, cell.largest_difference)),
            ]
            for cell in pairing.changed.itertuples()
        ]
    caption = (
        f"The cells in which some fold's score is over {TOLERANCE:g} from the stored reference's. A cell is one "
        "method's scores on one data set and metric. The CSV file has the identical cells too."
    )
    header = [
        "Data set",
        "Method",
        "Metric",
        "Verdict",
        "Mean",
        "Mean of the reference",
        "Largest difference on a fold",
    ]
    data = pd.concat({each.study: each.cells for each in pairings if not each.obstacle}, names=["study"])
    return Table("cells", caption, header, rows, text_columns=4, data=data.reset_index("study"))


def finished_studies(results: Path) -> list[Path]:
    folders = [file.parent for file in sorted(results.glob("*/provenance.json"))]
    return [each for each in folders if each.name not in (REFERENCE.name, REBUILT) and (each / "scores.csv").is_file()]


def compare_studies(folders: list[Path], tables: Path, reference: Path = REFERENCE) -> tuple[str, list[str]]:
    """Write cells.* and counts.md into `tables`. Return the verdicts, and the names of the different studies."""
    shutil.rmtree(tables, ignore_errors=True)  # an earlier verdict must not outlast a failure
    pairings = [pair_with_reference(folder, reference) for folder in folders]
    lines = [line for each in pairings for line in (each.verdict(f"The study {each.study}"), *each.search_lines())]
    if all(each.obstacle for each in pairings):
        raise InputError(" ".join([*lines, "There is nothing to compare. Run a study first, such as paper-quick."]))
    difference_table(pairings).write(tables)
    write_text(tables / "counts.md", "\n\n".join(lines) + "\n")
    return "\n".join(lines), [each.study for each in pairings if each.differs]
