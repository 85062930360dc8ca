"""The data sets that a study can name, and the files behind them."""

import csv
from functools import cache

from lsmm._support.locations import ROOT


@cache
def _rows(table: str) -> list[dict[str, str]]:
    with (ROOT / "data" / table).open(encoding="utf-8", newline="") as file:
        return list(csv.DictReader(file))


def known_datasets() -> dict[str, dict[str, str]]:
    """Each multi-label set's reduce, domain, published, generator and note."""
    return {row["dataset"]: row for row in _rows("datasets.csv")}


def sources(dataset: str | None = None) -> dict[str, dict[str, str]]:
    """Each file's url and sha256 (empty where none can be pinned), for one data set or for all."""
    return {row["file"]: row for row in _rows("sources.csv") if dataset in (None, row["dataset"])}
