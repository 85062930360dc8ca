"""A finished study that another one extends: its protocol, its folds, and the results that it holds."""

import csv
from collections import defaultdict
from collections.abc import Iterator
from functools import cached_property
from pathlib import Path

from lsmm._support.entries import Entry
from lsmm._support.files import REFERENCE, sha256
from lsmm.errors import InputError
from lsmm.evaluation.metric_names import BUILT_IN
from lsmm.registry import ENTRIES
from lsmm.study.planning.config import PROTOCOL_KEYS, part_of
from lsmm.study.planning.methods import method_names, own_entry
from lsmm.study.records import Config, DatasetItem, StoredFolds
from lsmm.study.results import ADDED_TABLES, PREDICTIONS, TABLES, Provenance, read_provenance


def stored_folder(folder: str) -> str:
    """Outside a checkout, results/reference and what lies in it mean the copies that ship with the package."""
    path, reference = Path(folder).expanduser(), Path("results", REFERENCE.name)
    if path.is_relative_to(reference) and not path.exists():
        return str(REFERENCE / path.relative_to(reference))
    return str(path)


class StoredStudy:
    def __init__(self, folder: str) -> None:
        self.folder = stored_folder(folder)
        self.provenance = read_provenance(self.folder)
        self.config = self.provenance["config"]
        added = ADDED_TABLES if self.provenance["format_version"] > 1 else ()
        self.files = [f"{self.folder}/{table}.csv" for table in (*TABLES, *added)]
        self.files.append(f"{self.folder}/provenance.json")
        if missing := [file for file in self.files if not Path(file).is_file()]:
            raise InputError(f"{missing[0]} is missing. Restore it: a study is extended from all of its CSV files.")
        self._folds = f"{self.folder}/folds.csv"
        if sha256(self._folds) != self.provenance["checksums"]["folds.csv"]:
            raise InputError(f"{self._folds} is not the file that {self.folder} was scored on. Restore it.")

    def inherited_by(self, given: Config) -> Config:
        """What a config that extends this study starts from."""
        inherited = part_of(self.config, ["datasets", "warm_search", *PROTOCOL_KEYS])
        # Such a config may date from the release of format 1, when leaving `methods` out asked for the default ones.
        if self.provenance["format_version"] == 1 and not given.keys() & {"show", "control", "metrics"}:
            return inherited
        return inherited | Config(methods=[])

    def item(self, dataset: str) -> DatasetItem | None:
        items = (item for item in self.config["datasets"] if isinstance(item, dict))
        return next((item for item in items if item["name"] == dataset), None)

    def folds(self, dataset: str) -> StoredFolds | None:
        if dataset not in self.provenance["contents"]:
            return None
        checksum, contents = self.provenance["checksums"]["folds.csv"], self.provenance["contents"][dataset]
        return StoredFolds(file=self._folds, checksum=checksum, contents=contents)

    @cached_property
    def _configs(self) -> list[Config]:
        """Its own, and those of the studies that it extends in turn."""
        configs = []
        provenance: Provenance | None = self.provenance
        while provenance:
            configs.append(provenance["config"])
            provenance = provenance["extends"]
        return configs

    @cached_property
    def own_entries(self) -> dict[str, Entry]:
        items = (item for config in reversed(self._configs) for item in config["methods"])
        return {item["name"]: own_entry(item) for item in items if isinstance(item, dict)}

    @cached_property
    def methods(self) -> dict[str, dict[str, str]]:
        """Each method's row of methods.csv."""
        return {row["method"]: row for row in self._rows("methods")}

    def origin(self, method: str) -> Config:
        """The config that gave the method its settings."""
        entries = ENTRIES | self.own_entries
        listing = (config for config in self._configs if method in method_names(config["methods"], entries))
        return next(listing, self._configs[-1])

    @cached_property
    def metrics(self) -> dict[tuple[str, str], set[str]]:
        """For each data set and method with results, the metrics that its tables hold."""
        held = defaultdict(set)
        for row in self._rows("scores"):
            held[row["dataset"], row["method"]].add(row["metric"])
        if self.provenance["format_version"] > 1:
            for row in self._rows("all_metrics"):
                held[row["dataset"], row["method"]].update(BUILT_IN)
        return dict(held)

    @property
    def predictions(self) -> str:
        return f"{self.folder}/{PREDICTIONS}"

    def has_predictions(self, dataset: str, method: str) -> bool:
        return method in self.provenance.get("predictions", {}).get(dataset, []) and Path(self.predictions).is_file()

    def _rows(self, table: str) -> Iterator[dict[str, str]]:
        """Without pandas, which would slow every dry run."""
        with Path(self.folder, f"{table}.csv").open(encoding="utf-8-sig", newline="") as file:
            for row in csv.DictReader(file):
                yield {column: cell.removeprefix("'") for column, cell in row.items()}
