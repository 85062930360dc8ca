"""The data sets that a study can name, and the files behind them."""

import csv
import json
from functools import cache
from typing import NamedTuple

from lsmm._support.files import ROOT


class NamedDataset(NamedTuple):
    """A row of data/datasets.csv. The rows come from `generator`, or from `files` and the `test` files."""

    reduce: str
    rich_text: bool
    domain: str
    published: bool  # in the LSMM paper
    size: list[int]  # rows, features, labels and cells a row; empty if a stored run has them
    generator: str
    files: list[str]
    test: list[str]
    companions: list[str]  # they name the labels
    options: dict[str, str | int | list[str]]  # of the readers
    note: str


@cache
def _rows(table: str) -> list[dict[str, str]]:
    with (ROOT / "data" / table).open(encoding="utf-8", newline="") as file:
        return list(csv.DictReader(file))


@cache
def known_datasets() -> dict[str, NamedDataset]:
    return {
        row["dataset"]: NamedDataset(
            reduce=row["reduce"],
            rich_text=row["rich_text"] == "True",
            domain=row["domain"],
            published=row["published"] == "True",
            size=list(map(int, row["size"].split())),
            generator=row["generator"],
            files=row["files"].split(),
            test=row["test"].split(),
            companions=row["companions"].split(),
            options=json.loads(row["options"] or "{}"),
            note=row["note"],
        )
        for row in _rows("datasets.csv")
    }


def sources(dataset: str | None = None) -> dict[str, dict[str, str]]:
    """Each file's url and sha256 (empty where none can be pinned), for one data set or for all."""
    return {row["file"]: row for row in _rows("sources.csv") if dataset in (None, row["dataset"])}
