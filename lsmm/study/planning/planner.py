"""From a config to a plan. Every shipped study is planned on each call, so the costlier checks are apart."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple, cast

from lsmm._support.entries import NEIGHBOR_CLASSIFIERS, SOFT_KNN, Entry
from lsmm._support.suggestions import suggestion
from lsmm.datasets.catalog import known_datasets, sources
from lsmm.datasets.options import READER_OPTIONS, input_files
from lsmm.errors import InputError
from lsmm.registry import ENTRIES
from lsmm.study.planning.config import defaults
from lsmm.study.planning.methods import (
    PlannedMethod,
    check_setting_names,
    grid_points,
    known_entries,
    method_called,
    method_names,
)
from lsmm.study.planning.plan import DOWNLOADS, Data, Facts, Fit, StudyPlan
from lsmm.study.planning.stored import StoredStudy
from lsmm.study.records import (
    WHOLE_GRID,
    Config,
    DatasetItem,
    FeatureSettings,
    Point,
    PreparationSpec,
    ReaderOption,
    Reduction,
    Source,
    SplitSpec,
    SweepSpec,
)

# Spelt out in every stored study, so that a change of default leaves it as it was.
_OWN_DEFAULTS = {
    "reduce": "auto",
    "max_components": 300,
    "standardize": "auto",
    "rich_text": "auto",
    "tag_blank_rows": False,
}
_ONLY_FOR_OWN = ("test", "test_label_file", "tag_blank_rows")
_FIGURE_1_METHOD, _FIGURE_1_ENTRIES = "BR-KNN-LSMM-SE", ("LSMM-SE", "LSMM-CL")


def _completed(item: DatasetItem, stored: StoredStudy | None) -> DatasetItem:
    """A user's data set with its defaults, which for one that the stored study has are the values that held there."""
    if "path" not in item:
        return item
    before = (stored.item(item["name"]) if stored else None) or item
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


def _plan_data(item: DatasetItem, config: Config) -> Data:
    name, given = item["name"], config["split"] == "given"
    options = {key: cast(ReaderOption, value) for key, value in item.items() if key in READER_OPTIONS}
    if "path" in item:
        files, test = _paths(item["path"]), _paths(item.get("test", []))
        source, facts = _from_files(name, files, test, options, given), Facts(domain="", published=False, note="")
        split, inputs = _split(config), input_files(files + test, options)
        split["join_copies"] = True
        if "test_label_file" in item:
            source["test_label_file"] = str(Path(item["test_label_file"]).expanduser())
            inputs.append(source["test_label_file"])
        return Data(item, source, split, inputs, facts)

    if name not in known_datasets():
        raise InputError(f"There is no data set {name!r}, and it has no `path`. {suggestion(name, known_datasets())}")
    if out_of_place := [key for key in item if key in {*options, *_ONLY_FOR_OWN} - {"label_descriptions"}]:
        raise InputError(f"{name} is built in, so {out_of_place[0]!r} does not apply. Remove it, or give a `path`.")
    known = known_datasets()[name]
    facts = Facts(domain=known.domain, published=known.published, note=known.note)
    if "text" not in known.options and (of_text := [key for key in ("encoder", *options) if key in item]):
        raise InputError(f"{name} holds no raw text, so {of_text[0]!r} does not apply. Remove it.")
    if known.generator:
        return Data(item, Source(name=name, generator=known.generator), _split(config), [], facts)
    files, test, companions = (
        [f"{DOWNLOADS}/{file}" for file in part] for part in (known.files, known.test, known.companions)
    )
    own_files = input_files([], options)
    for key, value in known.options.items():
        options[key] = f"{DOWNLOADS}/{value}" if value in known.companions else value
    source, inputs = _from_files(name, files, test, options, given), files + test + companions
    source["checksums"] = {file: sources(name)[Path(file).name]["sha256"] for file in inputs}
    return Data(item, source, _split(config), inputs + own_files, facts)


def _plan_preparation(item: DatasetItem, config: Config, entry: Entry) -> PreparationSpec:
    """Raw features skip every reduction but an SVD that the item asks for by name."""
    known = None if "path" in item else known_datasets()[item["name"]]
    reduce = item.get("reduce", cast(Reduction, known.reduce) if known else "auto")
    features = FeatureSettings(
        reduce="none" if entry.raw_features and reduce != "svd" else reduce, standardize=item.get("standardize", False)
    )
    if "max_components" in item:
        features["max_components"] = item["max_components"]
    if features["reduce"] == "pca":
        features["variance"] = config["pca_variance"]
    if entry.raw_features:
        features["keep_sparse"] = True
        rich_text = item.get("rich_text", "auto")
        if rich_text != "auto":
            features["rich_text"] = rich_text
        elif known:
            features["rich_text"] = known.rich_text
    spec = PreparationSpec(
        features=features,
        all_rows=config["pca_rows"] == "all" and features["reduce"] != "none",
        center=config["center"],
        drop_rare_labels=config["rare_labels"] == "drop",
    )
    if known is None:
        spec["is_own"] = True
        spec["accepts_sparse"] = entry.accepts_sparse
        spec["mark_unfamiliar"] = config["threshold"] != ""
        spec["tag_blank_rows"] = item["tag_blank_rows"]
    if "encoder" in item:
        spec["encoder"] = item["encoder"]
    if entry.reads_names and (known is None or "text" in known.options):
        spec["match_names"] = True
    return spec


class _Recipe(NamedTuple):
    """What is fitted for a method on one data set."""

    entry: Entry
    points: list[Point]


def _recipe(entry: Entry, config: Config, item: DatasetItem) -> _Recipe:
    points = grid_points(entry, config["settings"], item.get("settings", {}))
    return _Recipe(replace(entry, path=entry.path if len(points) > 1 else None), points)


def _items(config: Config, definitions: Sequence[Config]) -> list[DatasetItem]:
    defined = {
        item["name"]: item for each in definitions for item in each.get("datasets", []) if isinstance(item, dict)
    }
    items = [
        item if isinstance(item, dict) else defined.get(item, DatasetItem(name=item)) for item in config["datasets"]
    ]
    names = [item["name"] for item in items]
    if twice := [each for each in names if names.count(each) > 1]:
        raise InputError(f"`datasets` lists {twice[0]!r} twice. Give each entry a name of its own.")
    # A name that is defined but not chosen is allowed, so that a subset of a study runs as it is.
    known = [*names, *defined, *known_datasets()]
    for each in config["sensitivity"]:
        for name in [each] if isinstance(each, str) else each.get("datasets", []):
            if name not in known:
                raise InputError(f"`sensitivity` names {name!r}, which is no data set. {suggestion(name, known)}")
    return items


def _stored_method(row: dict[str, str], entries: dict[str, Entry]) -> PlannedMethod:
    """One whose definition is lost can still be shown. The checks refuse to fit it."""
    lost = Entry(row["entry"], "learner" if row["classifier"] else "classifier", estimator="")
    return PlannedMethod(entries.get(row["entry"], lost), row["classifier"])


def _classifiers(study: StudyPlan, entry: Entry, classifier: str) -> list[str]:
    """Those that one fit serves, chosen so that studies share their fits.

    A learner on the paper's features serves both of the paper's, and an ablation only those that are asked for. The
    Euclidean distance has no training that SoftKNN could share.
    """
    if entry.estimator is None:
        return [SOFT_KNN] if classifier == SOFT_KNN else list(NEIGHBOR_CLASSIFIERS)
    wanted = sorted({each.classifier for each in study.methods.values() if each.entry.name == entry.name})
    serves_both = entry.kind == "learner" and not (entry.raw_features or entry.ablation)
    return list(dict.fromkeys([*(NEIGHBOR_CLASSIFIERS if serves_both else ()), *wanted]))


def _sweeps(study: StudyPlan, data: Data, method: str) -> Iterator[SweepSpec]:
    classifier = study.methods[method].classifier
    for item in study.config["sensitivity"]:
        if isinstance(item, str) or data.name not in item.get("datasets", [data.name]):
            continue
        if method in study.methods_called(item["method"]):
            for setting, values in item["settings"].items():
                yield SweepSpec(classifier=classifier, setting=setting, values=values)
    if data.name in study.config["sensitivity"]:
        drawn, points = _of_figure_1(study, data)
        if method == drawn:
            yield SweepSpec(classifier=classifier, setting=WHOLE_GRID, values=[*points])


def _of_figure_1(study: StudyPlan, data: Data) -> tuple[str | None, list[Point]]:
    """The one method whose grid is drawn, and that grid: the paper's, or else the first of LSMM's that has one."""
    for method in sorted(study.shown, key=lambda name: name != _FIGURE_1_METHOD):
        entry = study.methods[method].entry
        points = _recipe(entry, study.config, data.item).points
        if method in study.listed and entry.name in _FIGURE_1_ENTRIES and len(points) > 1:
            return method, points
    return None, []


def _is_outdated(study: StudyPlan, stored: StoredStudy, data: Data, method: str) -> bool:
    """Whether the stored result came from other code, or from other features, than this study would use."""
    entry = study.methods[method].entry
    items = (stored.item(data.name) or data.item, data.item)
    before, now = ((_plan_preparation(item, study.config, entry), item.get("label_descriptions")) for item in items)
    is_revised = stored.revisions.get((data.name, method)) != entry.revision
    return is_revised or before != now or method in stored.provenance["outdated"]


def _is_kept(study: StudyPlan, data: Data, method: str, recipe: _Recipe, defined_here: bool) -> bool:
    """Whether the stored result stands. A listed method's does only if fitting it anew would give nothing new."""
    stored = study.stored
    if stored is None or (data.name, method) not in stored.metrics:
        return False
    if method not in study.listed:
        return True
    # The code behind a method that the config defines may have changed.
    if defined_here or stored.item(data.name) != data.item or _is_outdated(study, stored, data, method):
        return False
    lacking = set(study.config["metrics"]) - stored.metrics[data.name, method]
    has_metrics = not lacking or stored.has_predictions(data.name, method)
    return has_metrics and recipe == _recipe(study.methods[method].entry, stored.origin(method), data.item)


def _plan_fits(study: StudyPlan, data: Data, defined_here: set[str]) -> list[Fit]:
    stored, wanted = study.stored, {*study.listed, *study.shown}
    fits: dict[str, Fit] = {}
    for method, (entry, classifier) in study.methods.items():
        config = stored.origin(method) if stored and method not in study.listed else study.config
        recipe, sweeps = _recipe(entry, config, data.item), list(_sweeps(study, data, method))
        kept = _is_kept(study, data, method, recipe, entry.name in defined_here)
        if kept:
            data.kept.append(method)
            if stored and _is_outdated(study, stored, data, method):
                data.outdated.append(method)
            if stored and study.unusual_metrics and stored.has_predictions(data.name, method):
                data.remeasured.append(method)
        is_fitted = not kept and method in wanted
        if not (is_fitted or sweeps):
            continue
        preparation = _plan_preparation(data.item, study.config, entry)
        classifiers = _classifiers(study, entry, classifier)
        fit = Fit(
            data,
            preparation,
            recipe.entry,
            recipe.points,
            classifiers,
            neighbors=study.config["neighbors"],
            select_by=study.config["select_by"],
            threshold=str(study.config["threshold"]),
        )
        fit = fits.setdefault(fit.folder, fit)
        fit.sweeps += sweeps
        if is_fitted:
            fit.methods[method] = classifier
    return list(fits.values())


def plan_study(given: Config, definitions: Sequence[Config] = ()) -> StudyPlan:
    """`definitions` are further configs, whose `datasets` and `methods` items this one may choose by name."""
    stored = StoredStudy(given["extends"]) if given.get("extends") else None
    inherited = stored.inherited if stored else Config()
    config = defaults() | inherited | given | Config(extends=stored.folder if stored else "")

    known = known_entries(item for each in (*definitions, config) for item in each.get("methods", []))
    entries = (stored.own_entries if stored else {}) | known
    listed = method_names(config["methods"], entries)
    methods = {name: method_called(name, entries) for name in listed}
    for name, row in stored.methods.items() if stored else ():
        methods.setdefault(name, _stored_method(row, entries))

    items = [_completed(item, stored) for item in _items(config, [inherited, *definitions])]
    for settings in (config["settings"], *(item.get("settings", {}) for item in items)):
        check_setting_names(settings, entries)
    study = StudyPlan(config["study"], config, [_plan_data(item, config) for item in items], methods, listed, stored)
    for data in study.data:
        if stored and (folds := stored.folds(data.name)):
            data.split["stored"] = folds
        study.fits += _plan_fits(study, data, set(known) - set(ENTRIES))
    return study
