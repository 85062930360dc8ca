"""From a config to the work that it asks for.

Work is filed under results/_shared/<data>/<features>/<fit>/, each level named by a hash of the settings that
it depends on. So studies share whatever they have in common, and a changed setting redoes only what lies below it.
"""

from dataclasses import asdict, dataclass, field, replace
from pathlib import Path
from typing import Any

from lsmm._support.entries import Entry
from lsmm.datasets.catalog import known_datasets, sources
from lsmm.datasets.options import READER_OPTIONS, companion_files
from lsmm.errors import InputError
from lsmm.registry import ENTRIES, suggestion
from lsmm.study.planning.methods import check_estimator, check_setting_names, chosen_methods, grid_points, known_entries
from lsmm.study.planning.names import folder_for, short_hash

RESULTS = "results"
SHARED = f"{RESULTS}/_shared"
DOWNLOADS = "data/downloads"
HOLDOUT = "holdout"
_SENSITIVITY_ENTRIES = ("LSMM-SE", "LSMM-CL")
_PAPER_CLUSTERS = 3


@dataclass
class Data:
    """A data set and how it is split."""

    source: dict[str, Any]  # name, and generator or files, checksums and options
    split: dict[str, Any]
    inputs: list[str]
    facts: dict[str, Any]  # domain, published and note

    @property
    def key(self) -> str:
        return folder_for(self.source["name"], [self.source, self.split])


@dataclass
class Fit:
    """One entry on one data set: its search, its training on each fold, and its scores."""

    data: Data
    preparation: dict[str, Any]
    entry: Entry
    points: list[dict[str, Any]]
    neighbors: int
    sensitivity: bool
    # The study's methods that come from this fit, with the neighbour classifier of each.
    methods: dict[str, str | None] = field(default_factory=dict)

    @property
    def features_folder(self) -> str:
        return f"{SHARED}/{self.data.key}/features-{short_hash(self.preparation)}"

    @property
    def task(self) -> dict[str, Any]:
        """All that its jobs are told."""
        entry = {key: asdict(self.entry)[key] for key in ("name", "kind", "estimator", "fixed", "path")}
        seeding = [self.data.split["seed"], self.data.source["name"]]
        return {"entry": entry, "points": self.points, "neighbors": self.neighbors, "seeding": seeding}

    @property
    def folder(self) -> str:
        return f"{self.features_folder}/{folder_for(self.entry.name, self.task)}"

    @property
    def n_clusters(self) -> int | None:
        """The size of the k-means partition, if every grid point takes the same one."""
        if self.entry.estimator != ENTRIES["LSMM-CL"].estimator:
            return None
        settings = [{"n_clusters": _PAPER_CLUSTERS, **self.entry.fixed, **point} for point in self.points]
        sizes = {each["n_clusters"] if each.get("partition") == "cluster" else None for each in settings}
        return sizes.pop() if len(sizes) == 1 else None


@dataclass
class StudyPlan:
    name: str
    config: dict[str, Any]
    items: list[dict[str, Any]]  # the config's `datasets`, each spelt out
    data: list[Data]
    fits: list[Fit]
    methods: dict[str, tuple[Entry, str | None]]

    @property
    def batches(self) -> list[str]:
        """Runs of folds that make one job each."""
        folds, size = self.config["folds"], self.config["folds_per_job"]
        return [f"{first}-{min(first + size, folds) - 1}" for first in range(0, folds, size)]

    def check(self) -> None:
        """The checks that touch files or import estimators."""
        for data in self.data:
            for file in data.inputs:
                if not file.startswith(DOWNLOADS) and not Path(file).is_file():
                    raise InputError(
                        f"{data.source['name']}: there is no file {Path(file).absolute()}. Mend its `path`."
                    )
        for fit in self.fits:
            if len(fit.points) > 1 and not self.config["holdout"]:
                raise InputError(
                    f"{fit.entry.name} has a grid to search, but holdout is 0. Raise it, or fix the `settings`."
                )
            if fit.entry.name not in ENTRIES or fit.points != grid_points(fit.entry):
                check_estimator(fit.entry, fit.points)


def _data(item: dict[str, Any], config: dict[str, Any]) -> Data:
    name, options = item["name"], {key: item[key] for key in READER_OPTIONS if key in item}
    split = {key: config[key] for key in ("holdout", "folds", "split", "seed")}
    if "path" in item:
        paths = [item["path"]] if isinstance(item["path"], str) else item["path"]
        files = [str(Path(path).expanduser()) for path in paths]
        inputs = [*files, *dict.fromkeys(str(side) for file in files for side in companion_files(file))]
        if str(options.get("labels")).lower().endswith(".xml"):
            inputs += [file for file in [options["labels"]] if Path(file).is_file() and file not in inputs]
        facts = {"domain": "", "published": False, "note": ""}
        return Data({"name": name, "files": files, "options": options}, split, inputs, facts)
    if name not in known_datasets():
        raise InputError(f"There is no data set {name!r}, and it has no `path`. {suggestion(name, known_datasets())}")
    if options:
        raise InputError(f"{name} is built in, so {next(iter(options))!r} does not apply. Remove it, or give a `path`.")
    row = known_datasets()[name]
    facts = {"domain": row["domain"], "published": row["published"] == "True", "note": row["note"]}
    if row["generator"]:
        return Data({"name": name, "generator": row["generator"]}, split, [], facts)
    checksums = {f"{DOWNLOADS}/{file}": source["sha256"] for file, source in sources(name).items()}
    files = [file for file in checksums if not file.endswith(".xml")]
    return Data({"name": name, "files": files, "options": {}, "checksums": checksums}, split, list(checksums), facts)


def _preparation(item: dict[str, Any], config: dict[str, Any], raw_features: bool) -> dict[str, Any]:
    reduce = item.get("reduce", "auto" if "path" in item else known_datasets()[item["name"]]["reduce"])
    features: dict[str, Any] = {key: item[key] for key in ("standardize", "max_components") if key in item}
    features["reduce"] = "none" if raw_features and reduce == "pca" else reduce
    if features["reduce"] == "pca":
        features["variance"] = config["pca_variance"]
    return {
        "features": features,
        "all_rows": config["pca_rows"] == "all" and features["reduce"] != "none",
        "center": config["center"],
        "drop_rare_labels": config["rare_labels"] == "drop",
    }


def plan_study(name: str, config: dict[str, Any], definitions: dict[str, list[Any]]) -> StudyPlan:
    """`definitions` holds further `datasets` and `methods` items that the config may choose by name."""
    entries = known_entries([*definitions["methods"], *config["methods"]])
    methods = chosen_methods(config["methods"], entries)
    defined = {item["name"]: item for item in definitions["datasets"] if isinstance(item, dict)}
    items = [item if isinstance(item, dict) else defined.get(item, {"name": item}) for item in config["datasets"]]
    names = [item["name"] for item in items]
    if twice := [each for each in names if names.count(each) > 1]:
        raise InputError(f"`datasets` lists {twice[0]!r} twice. Give each entry a name of its own.")
    for each in config["sensitivity"]:
        if each not in (known := [*names, *defined, *known_datasets()]):
            raise InputError(f"`sensitivity` names {each!r}, which is no data set. {suggestion(each, known)}")

    study = StudyPlan(name, config, items, [_data(item, config) for item in items], [], methods)
    for item, data in zip(items, study.data, strict=True):
        layers = [config["settings"], item.get("settings", {})]
        for layer in layers:
            check_setting_names(layer, entries)
        fits: dict[str, Fit] = {}
        for method, (entry, on_top) in methods.items():
            if entry.name not in fits:
                points = grid_points(entry, *layers)
                swept = item["name"] in config["sensitivity"] and entry.name in _SENSITIVITY_ENTRIES and len(points) > 1
                searched = entry if config["warm_search"] else replace(entry, path=None)
                preparation = _preparation(item, config, entry.raw_features)
                fits[entry.name] = Fit(data, preparation, searched, points, config["neighbors"], swept)
            fits[entry.name].methods[method] = on_top
        study.fits += fits.values()
    return study
