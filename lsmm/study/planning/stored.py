"""A finished study that another one extends: its protocol, its folds, and the results that it holds."""

from collections import defaultdict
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
from lsmm.study.results import PREDICTIONS, TABLES, Provenance, open_rows, read_provenance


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
        self.files = [f"{self.folder}/{name}" for name in (*(f"{table}.csv" for table in TABLES), "provenance.json")]
        for table in TABLES:
            if not Path(self.folder, f"{table}.csv").is_file():
                open_rows(self.folder, table)  # refuses, unless a migration supplies the table
        folds = f"{self.folder}/folds.csv"
        if sha256(folds) != self.provenance["checksums"]["folds.csv"]:
            raise InputError(f"{folds} is not the file that {self.folder} was scored on. Restore it.")

    @property
    def inherited(self) -> Config:
        """What a config that extends this study starts from."""
        return part_of(self.config, ["datasets", *PROTOCOL_KEYS]) | Config(methods=[])

    def item(self, dataset: str) -> DatasetItem | None:
        items = (item for item in self.config["datasets"] if isinstance(item, dict))
        return next((item for item in items if item["name"] == dataset), None)

    def folds(self, dataset: str) -> StoredFolds | None:
        if dataset not in self.provenance["contents"]:
            return None
        checksum, contents = self.provenance["checksums"]["folds.csv"], self.provenance["contents"][dataset]
        return StoredFolds(folder=self.folder, checksum=checksum, contents=contents)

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
        return {row["method"]: row for row in open_rows(self.folder, "methods")}

    def origin(self, method: str) -> Config:
        """The config that gave the method its settings."""
        entries = ENTRIES | self.own_entries
        listing = (config for config in self._configs if method in method_names(config["methods"], entries))
        return next(listing, self._configs[-1])

    @cached_property
    def metrics(self) -> dict[tuple[str, str], set[str]]:
        """For each data set and method with results, the metrics that its tables hold."""
        held = defaultdict(set)
        for row in open_rows(self.folder, "scores"):
            held[row["dataset"], row["method"]].add(row["metric"])
        for row in open_rows(self.folder, "all_metrics"):
            held[row["dataset"], row["method"]].update(BUILT_IN)
        return dict(held)

    @cached_property
    def revisions(self) -> dict[tuple[str, str], int]:
        """For each data set and method, the revision of the entry that fitted it."""
        return {(row["dataset"], row["method"]): int(row["revision"]) for row in open_rows(self.folder, "fits")}

    @property
    def predictions(self) -> str:
        return f"{self.folder}/{PREDICTIONS}"

    def has_predictions(self, dataset: str, method: str) -> bool:
        return method in self.provenance["predictions"].get(dataset, []) and Path(self.predictions).is_file()
