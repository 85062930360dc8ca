"""From a stored study of any released format to today's, as plain data. No other code knows of an old format.

The values here are those that held when a format was written, so they never follow a change of default. A record
keeps its `format_version`, and may pass through here again as part of a study that extends it.
"""

from collections.abc import Callable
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
_COLUMNS_OF_1 = {"search": {"fold": "-1", "near_tie": ""}, "fits": {"measured_in": ""}}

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


def migrated_provenance(provenance: Record) -> Record:
    """With that of the study that it extends, and so on."""
    for step in (_provenance_from_1, _provenance_from_2)[provenance["format_version"] - 1 :]:
        provenance = step(provenance)
    return provenance | {"extends": provenance["extends"] and migrated_provenance(provenance["extends"])}


def _with_columns(lines: Lines, cells: dict[str, str]) -> Lines:
    if not lines:
        return lines
    added = {column: cell for column, cell in cells.items() if column not in lines[0]}
    return [[*lines[0], *added], *([*line, *added.values()] for line in lines[1:])]


def _without_guessed_ties(search: Lines, all_metrics: Lines) -> Lines:
    """Format 2 wrote False for the searches that it took over from format 1, which have no `all_metrics` either."""
    recorded, tie = {tuple(line[:2]) for line in all_metrics}, search[0].index("near_tie")
    rest = (line if tuple(line[:2]) in recorded else [*line[:tie], "", *line[tie + 1 :]] for line in search[1:])
    return [search[0], *rest]


def migrated_table(name: str, provenance: Record, read: Callable[[str], Lines]) -> Lines:
    """`read` gives any of the study's tables as it was written."""
    version, lines = provenance["format_version"], read(name)
    if version == 1 and not lines and name in _TABLES_THAT_1_LACKS:
        lines = [_TABLES_THAT_1_LACKS[name].split()]
    if version == 1:
        lines = _with_columns(lines, _COLUMNS_OF_1.get(name, {}))
    if version == 2 and name == "search" and lines and provenance["extends"]:
        lines = _without_guessed_ties(lines, read("all_metrics"))
    if version <= 2:
        lines = _with_columns(lines, _COLUMNS_OF_2.get(name, {}))
    return lines
