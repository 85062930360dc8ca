"""Roughly how long a run will take and how much disk it needs.

A job is scaled from the same work in the stored runs, where the data sets of a similar size count most.
"""

import csv
import math
import os
import shutil
import statistics
import warnings
from collections import defaultdict
from collections.abc import Iterable, Mapping
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import NamedTuple

from lsmm._support.files import REFERENCE
from lsmm.datasets.catalog import known_datasets
from lsmm.registry import ENTRIES
from lsmm.study.batches import fold_names
from lsmm.study.planning.methods import grid_points
from lsmm.study.planning.plan import SHARED, Data, Fit
from lsmm.study.planning.resources import Size, reduced_size, split_size
from lsmm.study.planning.studies import Studies

_STORED_RUNS = (REFERENCE, REFERENCE / "many-labels")
# The jobs that belong to no data set, beyond their start.
_OTHER_SECONDS = {
    **{"statistics": 1, "tables": 2, "figures": 5, "report": 2},
    **{"hubness_documents": 200, "hubness_synthetic": 10, "hubness_terms": 10},
}
_QUICK_TO_READ = 20e6  # bytes
_WORDS_PER_CELL = 0.05
# For an encoder like all-MiniLM-L6-v2.
_ENCODER_SECONDS, _WORDS_PER_SECOND, _EMBEDDING_BYTES = 12, 1000, 384 * 4
_BYTES_PER_JOB = 1e5
# In the shared folder and again in the study's.
_BYTES_PER_SCORE = 2 * 6


class Cost(NamedTuple):
    seconds: float
    bytes: float


class _Timings(NamedTuple):
    sizes: dict[str, Size]
    # For an entry ("" for none) and a rule, the seconds that one fold and grid point took on each data set.
    seconds: dict[tuple[str, str], dict[str, float]]
    start_up: float


def _stored_rows(table: str) -> list[dict[str, str]]:
    return [row for run in _STORED_RUNS for row in csv.DictReader((run / table).read_text("utf-8").splitlines())]


@cache
def _timings() -> _Timings:
    sizes = {}
    for row in _stored_rows("datasets.csv"):
        rows, features, width, labels = (int(row[key]) for key in ("rows", "features", "features_used", "labels"))
        cells = math.ceil(features * _WORDS_PER_CELL) if row["domain"] == "text" else features
        sizes[row["dataset"]] = Size(rows, features, width, labels, cells)
    jobs = _stored_rows("jobs.csv")
    start_up = min(float(job["cpu_seconds"]) for job in jobs)
    rates: dict[tuple[str, str], dict[str, list[float]]] = defaultdict(lambda: defaultdict(list))
    for job in jobs:
        n_fits = len(fold_names(job["batch"])) if job["batch"] else 1
        if job["rule"] == "search" and job["entry"] in ENTRIES:
            n_fits *= len(grid_points(ENTRIES[job["entry"]]))
        rates[job["entry"], job["rule"]][job["dataset"]].append((float(job["cpu_seconds"]) - start_up) / n_fits)
    seconds = {key: {name: statistics.mean(each) for name, each in by_data.items()} for key, by_data in rates.items()}
    return _Timings(sizes, seconds, start_up)


def _size_by_reading(data: Data) -> Size | None:
    with suppress(Exception), warnings.catch_warnings(action="ignore"):  # the job that splits it will tell of these
        if sum(Path(file).stat().st_size for file in data.inputs) <= _QUICK_TO_READ:
            from lsmm.study.steps.splitting import read_source

            read, _ = read_source(data.source)
            rows, features = read.X.shape
            return Size(rows, features, features, read.Y.shape[1], math.ceil(read.X.size / rows))
    return None


def _size(data: Data) -> Size | None:
    if "path" in data.item:
        return known if (known := split_size(data)).rows else _size_by_reading(data)
    if listed := known_datasets()[data.name].size:
        rows, features, labels, cells_per_row = listed
        return Size(rows, features, features, labels, cells_per_row)
    return _timings().sizes.get(data.name)


def _scaled(seconds: Mapping[str, float], size: Size, raw_features: bool) -> float:
    """With a stored data set left out, four in five of its methods' times come within a factor of two."""

    def logarithms(size: Size) -> list[float]:
        width = size.features if raw_features else size.width
        return [math.log(max(each, 1)) for each in (size.rows, width, size.labels)]

    ours, estimates, weights = logarithms(size), [], []
    for name, taken in seconds.items():
        theirs = logarithms(_timings().sizes[name])
        rows, width, labels = (mine - other for mine, other in zip(ours, theirs, strict=True))
        estimates.append(math.log(max(taken, 1e-3)) + rows + width / 2 + labels / 2)
        weights.append(1 / (math.dist(ours, theirs) ** 2 + 1e-6))
    return math.exp(statistics.fmean(estimates, weights))


def _seconds_a_fit(fit: Fit, size: Size, rule: str) -> float:
    """A method that has no stored time counts as a middling one."""
    stored = _timings().seconds

    def of_entry(name: str) -> float:
        rules = ["search"] if rule == "search" and (name, "search") in stored else ["train", "evaluate"]
        timed = [stored[name, each] for each in rules if (name, each) in stored]
        return sum(_scaled(seconds, size, fit.entry.raw_features) for seconds in timed)

    return of_entry(fit.entry.name) or statistics.median(of_entry(name) for name, _ in stored if name)


def _work(studies: Studies, rule: str, wildcards: Mapping[str, str], size: Size) -> Cost:
    if rule == "embed":
        return Cost(_ENCODER_SECONDS + size.rows * size.cells_per_row / _WORDS_PER_SECOND, size.rows * _EMBEDDING_BYTES)
    n_folds = len(fold_names(wildcards["batch"])) if "batch" in wildcards else 1
    stored, features = _timings().seconds, f"{SHARED}/{wildcards['data']}/{wildcards.get('features')}"
    if "fit" in wildcards:
        fit = studies.fits[f"{features}/{wildcards['fit']}"]
        if rule in fit.rules[1:]:  # a fit's whole cost is counted with its first job
            return Cost(0, 0)
        seconds = n_folds * fit.fits_per_point * _seconds_a_fit(fit, reduced_size(size, fit, stays_sparse=False), rule)
        if rule == "search":
            return Cost(seconds * len(fit.points), 0)
        if rule == "sweep":
            return Cost(seconds * sum(len(each["values"]) for each in studies.sweeps[wildcards["sweeps"]]), 0)
        test_rows = size.rows * n_folds / max(fit.data.split["folds"], 2)
        return Cost(seconds, test_rows * size.labels * len(fit.classifiers) * _BYTES_PER_SCORE)
    seconds = n_folds * _scaled(stored["", rule], size, raw_features=True) if ("", rule) in stored else 0
    if rule != "pca":
        return Cost(seconds, 0)
    fit = studies.features[features]
    is_reduced = fit.preparation["features"]["reduce"] != "none"
    width = reduced_size(size, fit, stays_sparse=False).width if is_reduced else size.cells_per_row
    embedding = _EMBEDDING_BYTES if fit.data.embedding and not is_reduced else 0
    return Cost(seconds, n_folds * size.rows * (width * 8 + 2 * embedding))


def _two_digits(amount: float) -> str:
    return f"{max(2, float(f'{amount:.2g}')):,.0f}"


def _duration(seconds: float) -> str:
    if seconds < 100:
        return f"{_two_digits(seconds)} seconds"
    return f"{_two_digits(seconds / 60)} minutes" if seconds < 4 * 3600 else f"{_two_digits(seconds / 3600)} hours"


def _space(n_bytes: float) -> str:
    return f"{_two_digits(n_bytes / 1e6)} MB" if n_bytes < 1e9 else f"{n_bytes / 1e9:,.1f} GB"


def forecast(studies: Studies, jobs: Iterable[tuple[str, Mapping[str, str]]], cores: int | None) -> str:
    """For the jobs that are due, each as its rule and wildcards. `cores` is None on a cluster."""
    datasets = studies.data | studies.embedded
    sizes = cache(lambda key: _size(datasets[key]))
    costs, unknown = [], set()
    for rule, wildcards in jobs:
        key = wildcards.get("data") or wildcards.get("embedded")
        if key is None:
            costs.append(Cost(_OTHER_SECONDS.get(rule, 0), 0))
        elif size := sizes(key):
            costs.append(_work(studies, rule, wildcards, size))
        else:
            unknown.add(datasets[key].name)
    if unknown:
        names = " and ".join(sorted(unknown))
        return f"The time and disk depend on the size of {names}. After the target `splits`, a dry run gives them."
    seconds = [cost.seconds + _timings().start_up for cost in costs]
    needed, free = sum(cost.bytes + _BYTES_PER_JOB for cost in costs), shutil.disk_usage(".").free
    line = f"This needs roughly {_duration(sum(seconds))} of CPU time"
    if (cores := min(cores or 1, os.cpu_count() or 1)) > 1:
        line += f" ({_duration(max([sum(seconds) / cores, *seconds]))} on {cores} cores)"
    return f"{line} and {_space(needed)} of disk." + (f" Only {free / 1e6:,.0f} MB is free." if free < needed else "")
