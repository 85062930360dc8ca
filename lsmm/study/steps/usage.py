"""What the jobs behind a study used, whichever study first ran them."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

import pandas as pd

from lsmm.study.planning.plan import HOLDOUT
from lsmm.study.steps.jobs import usage_file
from lsmm.study.steps.store import read_json

_COLUMNS = [
    *("dataset", "preparation", "entry", "rule", "batch"),
    *("seconds", "cpu_seconds", "peak_mb", "requested_mb", "requested_minutes", "processor"),
]


def _logs(dataset: dict[str, Any], batches: list[str]) -> Iterator[tuple[Path, str, str, str]]:
    """Each job's log, with its folder of features, entry and batch. The folders may also hold other studies' logs."""
    yield Path(dataset["split"]).parent / "logs/split.log", "", "", ""
    for fit in dataset["fits"]:
        folder = Path(fit["folder"])
        features = folder.parent
        for batch in [HOLDOUT] * bool(fit["search"]) + batches:
            for step in ["pca"] + [f"kmeans-{fit['clusters']}"] * bool(fit["clusters"]):
                yield features / f"logs/{step}-{batch}.log", features.name, "", batch
            steps = ["train", "evaluate"] + ["sensitivity"] * bool(fit["sensitivity"])
            for log in ["search"] if batch == HOLDOUT else [f"{step}-{batch}" for step in steps]:
                yield folder / f"logs/{log}.log", features.name, fit["entry"], batch


def job_table(listing: dict[str, Any]) -> pd.DataFrame:
    """A row for each job that left a record, after those that it waits for."""
    rows = [
        {"dataset": dataset["name"], "preparation": features, "entry": entry, "batch": batch, **read_json(record)}
        for dataset in listing["datasets"]
        for log, features, entry, batch in dict.fromkeys(_logs(dataset, listing["batches"]))
        if (record := usage_file(str(log))).is_file()
    ]
    return pd.DataFrame(rows, columns=_COLUMNS).round(2)
