"""What the jobs behind a study used, whichever study first ran them."""

from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

import pandas as pd

from lsmm.study.planning.manifest import DatasetListing, FitListing, Listing
from lsmm.study.steps.jobs import usage_file
from lsmm.study.steps.store import read_json

_COLUMNS = [
    *("dataset", "preparation", "entry", "rule", "batch"),
    *("seconds", "cpu_seconds", "peak_mb", "requested_mb", "requested_minutes", "processor"),
]


class _Job(NamedTuple):
    log: Path
    preparation: str = ""
    entry: str = ""
    batch: str = ""


def _log_of(output: str) -> Path:
    return Path(output).parent / "logs" / Path(output).with_suffix(".log").name


def _fit_jobs(fit: FitListing, batches: list[str]) -> Iterator[_Job]:
    folder, files = Path(fit["folder"]), fit["files"]
    features = folder.parent
    for batch in fit["search_batches"] + batches:
        yield _Job(features / f"logs/pca-{batch}.log", features.name, "", batch)
        if fit["clusters"]:
            yield _Job(features / f"logs/kmeans-{fit['clusters']}-{batch}.log", features.name, "", batch)
        if batch in fit["search_batches"]:
            logs = [folder / f"logs/search-{batch}.log"]
        else:
            logs = [folder / f"logs/{step}-{batch}.log" for step in ("train", "evaluate") if fit["methods"]]
            logs += [
                _log_of(file) for file in files["sensitivity"] + files["sweeps"] if file.endswith(f"-{batch}.json")
            ]
        yield from (_Job(log, features.name, fit["entry"], batch) for log in logs)


def _jobs(dataset: DatasetListing, batches: list[str]) -> Iterator[_Job]:
    """The folders may also hold other studies' logs."""
    yield from (_Job(_log_of(file)) for file in dataset["files"]["split"])
    for fit in dataset["fits"]:
        yield from _fit_jobs(fit, batches)
    yield from (_Job(_log_of(file)) for file in dataset["files"]["measured"])


def job_table(listing: Listing) -> pd.DataFrame:
    """A row for each job that left a record, after those that it waits for."""
    rows = [
        {"dataset": dataset["name"], **job._asdict(), **read_json(record)}
        for dataset in listing["datasets"]
        for job in dict.fromkeys(_jobs(dataset, listing["batches"]))
        if (record := usage_file(str(job.log))).is_file()
    ]
    return pd.DataFrame(rows, columns=_COLUMNS).round(2)
