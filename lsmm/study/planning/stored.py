"""Extending a finished study: its protocol and folds are taken over, and its scores are merged with the new ones."""

import json
from pathlib import Path
from typing import Any

from lsmm._support.files import PathLike, sha256
from lsmm._support.locations import REFERENCE
from lsmm.errors import InputError
from lsmm.study.planning.config import PROTOCOL_KEYS
from lsmm.study.planning.plan import RESULTS, StudyPlan
from lsmm.study.results import FORMAT_VERSION


def stored_folder(folder: str) -> str:
    """Outside a checkout, results/reference means the copy that ships with the package."""
    shipped = Path(folder) == Path(RESULTS, REFERENCE.name) and not Path(folder).exists()
    return str(REFERENCE) if shipped else folder


def stored_provenance(folder: PathLike) -> dict[str, Any]:
    path = Path(folder, "provenance.json")
    try:
        provenance = json.loads(path.read_text(encoding="utf-8"))
        version = provenance["format_version"]
    except (OSError, ValueError, KeyError, TypeError):
        raise InputError(f"{path} cannot be read. Name the folder of a finished study.") from None
    if version > FORMAT_VERSION:
        raise InputError(f"{path} has format {version}, and this lsmm reads up to {FORMAT_VERSION}. Upgrade.")
    return provenance


def inherited_config(given: dict[str, Any]) -> dict[str, Any]:
    if not given.get("extends"):
        return {}
    stored = stored_provenance(given["extends"])["config"]
    for key in PROTOCOL_KEYS:
        if given.get(key, stored[key]) != stored[key]:
            raise InputError(
                f"{key} is {given[key]!r}, but {given['extends']} was run with {stored[key]!r}. Remove {key}."
            )
    return {key: stored[key] for key in ("datasets", *PROTOCOL_KEYS)}


def adopt_folds(study: StudyPlan) -> StudyPlan:
    """Point the study's splits at the stored folds, if it extends another."""
    folder = study.config["extends"]
    if not folder:
        return study
    provenance, folds = stored_provenance(folder), Path(folder, "folds.csv")
    if Path(folder).resolve() == Path(RESULTS, study.name).resolve():
        raise InputError(f"The study {study.name!r} cannot extend itself. Give it another name with `study`.")
    if not folds.is_file() or sha256(folds) != provenance["checksums"]["folds.csv"]:
        raise InputError(f"{folds} is missing, or is not the file that {folder} was scored on. Restore it.")
    for data in study.data:
        name = data.source["name"]
        if name not in provenance["contents"]:
            raise InputError(f"{folder} has no folds for {name!r}. Choose from {', '.join(provenance['contents'])}.")
        data.split["stored"] = {"folds": str(folds), "contents": provenance["contents"][name]}
    return study
