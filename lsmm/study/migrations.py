"""From a stored study of any released format to today's, as plain data. No other code knows of an old format.

The values here are those that held when a format was written, so they never follow a change of default. A record
keeps its `format_version`, and may pass through here again as part of a study that extends it.
"""

import json
from typing import Any, TypeAlias

Record: TypeAlias = dict[str, Any]
# A CSV file's cells, with the header first. A file that does not exist has no lines.
Lines: TypeAlias = list[list[str]]

_CONFIG_OF_1 = {"metrics": [], "show": [], "control": "", "repeats": 1, "nested": False}
_TABLES_THAT_1_LACKS = {
    "all_metrics": "dataset method fold",
    "bootstrap": "dataset method resample",
    "sweeps": "dataset method fold setting setting_value",
    "labels": "dataset label name positives frequency",
    "label_counts": "dataset method label true_positives false_positives false_negatives true_negatives auc",
    "holdouts": "dataset fold row",
}
_COLUMNS_OF_1 = {"search": {"fold": "-1"}, "fits": {"measured_in": ""}}

_OWN_DATA_OF_2 = {
    "reduce": "auto",
    "max_components": 300,
    "standardize": False,
    "rich_text": False,
    "empty_labels": "absent",
}
_LSMM_OF_2 = ("LSMM-SE", "LSMM-CL", "LSMM-SE-N", "LSMM-CL-N")
# These names stood for BR-KNN and ML-KNN alone.
_METHODS_OF_2 = {"Euclidean": ["BR-KNN", "ML-KNN"]} | {
    learner: [f"BR-KNN-{learner}", f"ML-KNN-{learner}"]
    for learner in ("LM", "LJE", "COMMU", "LIMIC", "ILIA", *_LSMM_OF_2)
}
# Revision 1 of LSMM includes its warm-started search.
_COLUMNS_OF_2 = {"fits": {"clock": "wall", "revision": "1"}}

_CONFIG_OF_3 = {"select_by": "mean_rank", "threshold": ""}
_OWN_DATA_OF_3 = {"tag_blank_rows": True}
# The defaults that have since come to follow the features' units, for a config that names these classes itself.
_DEFAULTS_OF_3 = {
    "LSMM": {"lambda1": 10, "lambda2": 0.01},
    "LIMIC": {"lambda1": 1, "lambda2": 100},
    "WRAP": {"lambda1": 1, "lambda2": 1},
    "COMMU": {"C": 10},
    **{name: {"unit": 1} for name in ("LJE", "ILIA", "LIFT", "RELIAB")},
}
_PROVENANCE_OF_3 = {"criterion": ["Mean rank", False], "blas_kernel": "", "numba_target": ""}
_ALL_LABELS = {"slashdot": "22"}
_COLUMNS_OF_3 = {
    **{name: {"collapsed": ""} for name in ("search", "sensitivity", "sweeps")},
    "fits": {"refusal": ""},
    "jobs": {"blas_kernel": "", "numba_target": ""},
}


def _provenance_from_1(provenance: Record) -> Record:
    return {"metrics": {}, "predictions": {}, **provenance, "config": _CONFIG_OF_1 | provenance["config"]}


def _with_full_rank(settings: Record) -> Record:
    """LSMM took `n_components: null` for "full"."""
    if (rank := settings.get("n_components", [])) is None:
        return settings | {"n_components": "full"}
    if isinstance(rank, list) and None in rank:
        return settings | {"n_components": ["full" if each is None else each for each in rank]}
    return settings


def _settings_from_2(by_entry: Record) -> Record:
    return {name: _with_full_rank(each) if name in _LSMM_OF_2 else each for name, each in by_entry.items()}


def _dataset_from_2(item: Record) -> Record:
    if "settings" in item:
        item = item | {"settings": _settings_from_2(item["settings"])}
    return item | _OWN_DATA_OF_2 | item if "path" in item else item


def _methods_from_2(item: str | Record) -> list[str] | list[Record]:
    if isinstance(item, str):
        return _METHODS_OF_2.get(item, [item])
    if item.get("learner") == "lsmm.LSMM" and "settings" in item:
        return [item | {"settings": _with_full_rank(item["settings"])}]
    return [item]


def _sweep_from_2(item: str | Record) -> str | Record:
    if isinstance(item, str) or not item["method"].endswith(_LSMM_OF_2):
        return item
    return item | {"settings": _with_full_rank(item["settings"])}


def _provenance_from_2(provenance: Record) -> Record:
    config = {key: value for key, value in provenance["config"].items() if key != "warm_search"}
    config["settings"] = _settings_from_2(config.get("settings", {}))
    config["datasets"] = [item if isinstance(item, str) else _dataset_from_2(item) for item in config["datasets"]]
    config["methods"] = [method for item in config["methods"] for method in _methods_from_2(item)]
    config["sensitivity"] = [_sweep_from_2(item) for item in config.get("sensitivity", [])]
    return {"outdated": [], "encoders": {}, **provenance, "config": config}


def _dataset_from_3(item: Record) -> Record:
    return item | _OWN_DATA_OF_3 | item if "path" in item else item


def _method_from_3(item: Record) -> Record:
    module, _, name = (item.get("learner") or item["classifier"]).rpartition(".")
    if module.split(".")[0] != "lsmm" or name not in _DEFAULTS_OF_3:
        return item
    return item | {"settings": _DEFAULTS_OF_3[name] | item.get("settings", {})}


def _provenance_from_3(provenance: Record) -> Record:
    config = _CONFIG_OF_3 | provenance["config"]
    config["datasets"] = [item if isinstance(item, str) else _dataset_from_3(item) for item in config["datasets"]]
    config["methods"] = [item if isinstance(item, str) else _method_from_3(item) for item in config["methods"]]
    return {**_PROVENANCE_OF_3, **provenance, "config": config}


def migrated_provenance(provenance: Record) -> Record:
    """With that of the study that it extends, and so on."""
    for step in (_provenance_from_1, _provenance_from_2, _provenance_from_3)[provenance["format_version"] - 1 :]:
        provenance = step(provenance)
    return provenance | {"extends": provenance["extends"] and migrated_provenance(provenance["extends"])}


def _with_columns(lines: Lines, cells: dict[str, str]) -> Lines:
    if not lines:
        return lines
    added = {column: cell for column, cell in cells.items() if column not in lines[0]}
    return [[*lines[0], *added], *([*line, *added.values()] for line in lines[1:])]


def _margin(chosen: dict[str, str], grid: list[dict[str, str]]) -> str:
    others = [float(row["mean_rank"]) for row in grid if row is not chosen]
    return str(round(min(others) - float(chosen["mean_rank"]), 12)) if others else ""


def _edge(chosen: dict[str, str], grid: list[dict[str, str]]) -> str:
    points, names = [json.loads(row["settings"]) for row in grid], []
    for name, value in json.loads(chosen["settings"]).items():
        tried = {point[name] for point in points if type(point.get(name)) in (int, float)}
        if len(tried) > 1 and type(value) in (int, float) and value in (min(tried), max(tried)):
            names.append(name)
    return ", ".join(names)


def _with_margins(search: Lines) -> Lines:
    """Each choice's margin and edge follow from the rows of its search, which went by the mean rank."""
    grids: dict[tuple[str, str, str], list[dict[str, str]]] = {}
    rows = [dict(zip(search[0], line, strict=False)) for line in search[1:]]
    for row in rows:
        grids.setdefault((row["dataset"], row["method"], row["fold"]), []).append(row)
    for grid in grids.values():
        for row in grid:
            is_chosen = row["chosen"] == "True"
            row.setdefault("criterion", row["mean_rank"])
            row.setdefault("margin", _margin(row, grid) if is_chosen else "")
            row.setdefault("edge", _edge(row, grid) if is_chosen else "")
    columns = list(dict.fromkeys([*search[0], "criterion", "margin", "edge"]))
    return [columns, *([row[column] for column in columns] for row in rows)]


def _with_all_labels(datasets: Lines) -> Lines:
    """The labels that no row has were not counted. Of the LSMM paper's data sets, only slashdot has any."""
    if "all_labels" in datasets[0]:
        return datasets
    rows = (dict(zip(datasets[0], line, strict=False)) for line in datasets[1:])
    counts = ["" if row["published"] != "True" else _ALL_LABELS.get(row["dataset"], row["labels"]) for row in rows]
    return [[*line, count] for line, count in zip(datasets, ["all_labels", *counts], strict=True)]


def migrated_table(name: str, version: int, lines: Lines) -> Lines:
    """The table of that name, from its lines as that format wrote them."""
    if version == 1 and not lines and name in _TABLES_THAT_1_LACKS:
        lines = [_TABLES_THAT_1_LACKS[name].split()]
    if version == 1:
        lines = _with_columns(lines, _COLUMNS_OF_1.get(name, {}))
    if version <= 2:
        lines = _with_columns(lines, _COLUMNS_OF_2.get(name, {}))
    if version <= 3 and name == "search" and lines:
        lines = _with_margins(lines)
    if version <= 3 and name == "datasets" and lines:
        lines = _with_all_labels(lines)
    if version <= 3:
        lines = _with_columns(lines, _COLUMNS_OF_3.get(name, {}))
    return lines
