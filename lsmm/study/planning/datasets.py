"""From an item of `datasets` to its files, its split and the preparation of its features."""

from pathlib import Path
from typing import cast

from lsmm.datasets.catalog import known_datasets, sources
from lsmm.datasets.options import READER_OPTIONS, input_files
from lsmm.errors import InputError
from lsmm.registry import suggestion
from lsmm.study.planning.plan import DOWNLOADS, Data, Facts
from lsmm.study.planning.stored import StoredStudy
from lsmm.study.records import (
    Config,
    DatasetItem,
    FeatureSettings,
    PreparationSpec,
    ReaderOption,
    Reduction,
    Source,
    SplitSpec,
)

# Spelt out in every stored study, so that a change of default leaves it as it was.
_OWN_DEFAULTS = {"reduce": "auto", "max_components": 300, "standardize": False, "rich_text": False}


def completed(item: DatasetItem, stored: StoredStudy | None) -> DatasetItem:
    """A user's data set with its defaults, which for one that the stored study has are the values that held there."""
    if "path" not in item:
        return item
    before = (stored.item(item["name"]) if stored else None) or {}
    inherited = {key: value for key, value in before.items() if key in (*_OWN_DEFAULTS, "empty_labels")}
    return cast(DatasetItem, {**item, **_OWN_DEFAULTS, **inherited, **item})


def _split(config: Config) -> SplitSpec:
    """A given split is one fold with a search of its own."""
    given = config["split"] == "given"
    return SplitSpec(
        split=config["split"],
        folds=1 if given else config["folds"],
        repeats=config["repeats"],
        holdout=config["holdout"],
        nested=given or config["nested"],
        seed=config["seed"],
    )


def _from_files(name: str, files: list[str], test: list[str], options: dict[str, ReaderOption], given: bool) -> Source:
    """Under cross-validation, a test file's rows are simply more rows."""
    if given and test:
        return Source(name=name, files=files, test=test, options=options)
    return Source(name=name, files=files + test, options=options)


def _paths(paths: str | list[str]) -> list[str]:
    return [str(Path(path).expanduser()) for path in ([paths] if isinstance(paths, str) else paths)]


def plan_data(item: DatasetItem, config: Config) -> Data:
    name, given = item["name"], config["split"] == "given"
    options = {key: cast(ReaderOption, value) for key, value in item.items() if key in READER_OPTIONS}
    if "path" in item:
        files, test = _paths(item["path"]), _paths(item.get("test", []))
        source, facts = _from_files(name, files, test, options, given), Facts(domain="", published=False, note="")
        return Data(item, source, _split(config), input_files(files + test, options), facts)

    if name not in known_datasets():
        raise InputError(f"There is no data set {name!r}, and it has no `path`. {suggestion(name, known_datasets())}")
    if out_of_place := [key for key in item if key in options or key == "test"]:
        raise InputError(f"{name} is built in, so {out_of_place[0]!r} does not apply. Remove it, or give a `path`.")
    known = known_datasets()[name]
    facts = Facts(domain=known.domain, published=known.published, note=known.note)
    if known.generator:
        return Data(item, Source(name=name, generator=known.generator), _split(config), [], facts)
    files, test, companions = (
        [f"{DOWNLOADS}/{file}" for file in part] for part in (known.files, known.test, known.companions)
    )
    options = {
        key: f"{DOWNLOADS}/{value}" if value in known.companions else value for key, value in known.options.items()
    }
    source, inputs = _from_files(name, files, test, options, given), files + test + companions
    source["checksums"] = {file: sources(name)[Path(file).name]["sha256"] for file in inputs}
    return Data(item, source, _split(config), inputs, facts)


def plan_preparation(item: DatasetItem, config: Config, raw_features: bool) -> PreparationSpec:
    """Raw features skip every reduction but an SVD that the item asks for by name."""
    known = None if "path" in item else known_datasets()[item["name"]]
    reduce = item.get("reduce", cast(Reduction, known.reduce) if known else "auto")
    features = FeatureSettings(
        reduce="none" if raw_features and reduce != "svd" else reduce, standardize=item.get("standardize", False)
    )
    if "max_components" in item:
        features["max_components"] = item["max_components"]
    if features["reduce"] == "pca":
        features["variance"] = config["pca_variance"]
    if raw_features:
        features["keep_sparse"] = True
        features["rich_text"] = item.get("rich_text", bool(known and known.rich_text))
    return PreparationSpec(
        features=features,
        all_rows=config["pca_rows"] == "all" and features["reduce"] != "none",
        center=config["center"],
        drop_rare_labels=config["rare_labels"] == "drop",
    )
