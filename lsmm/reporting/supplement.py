"""One archive of a finished study, to hand in with a paper."""

import getpass
import json
import re
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from zipfile import ZIP_DEFLATED, ZipFile, ZipInfo

import pandas as pd
import yaml

from lsmm._support.files import PathLike, atomic_path
from lsmm.datasets.messages import notice
from lsmm.reporting.anonymous import without_own_folders, without_paths
from lsmm.study.planning.digest import own_sources
from lsmm.study.results import TABLES, Provenance, read_provenance

_OUTPUTS = (
    "report.html",
    "details.html",
    "statistics/*.csv",
    "tables/*.csv",
    "tables/*.md",
    "tables/*.tex",
    "figures/*.*",
)
_JSON_COLUMNS = ("settings", "setting_value")
_README = """This is the supplement of the study "{study}", made with lsmm {version}.

- config.yaml is the study's whole configuration.
- results/{study}/report.html shows the results.
- results/{study}/ also holds the folds, the scores, the tables, the figures and the provenance.
- Any Python files are the methods and metrics that are not part of lsmm.

Data files and predictions are not included. provenance.json has the checksum of each data file, and the versions of
the libraries. A path that led out of the working folder is cut down to its last part. To run the study again, install
lsmm, put the data files where config.yaml names them, and run `lsmm run` in this folder.
"""


def write_supplement(folder: PathLike, path: PathLike) -> None:
    """The same study gives the same bytes: the archive holds no date and no owner."""
    with atomic_path(path) as scratch, ZipFile(scratch, "w") as archive:
        for name, content in _members(Path(folder)):
            member = ZipInfo(name)
            member.external_attr = 0o644 << 16
            archive.writestr(member, content, ZIP_DEFLATED)


def _members(folder: Path) -> Iterator[tuple[str, str | bytes]]:
    provenance = read_provenance(folder)
    public, study = without_paths(provenance), provenance["study"]
    yield "README.txt", _README.format(study=study, version=provenance["versions"]["lsmm"])
    yield "config.yaml", yaml.safe_dump(public["config"], allow_unicode=True, sort_keys=False)
    yield f"results/{study}/provenance.json", json.dumps(public, indent=2, ensure_ascii=False) + "\n"
    for table in (folder / f"{name}.csv" for name in TABLES):
        if table.exists():
            yield f"results/{study}/{table.name}", _table_without_paths(table)
    for file in (file for pattern in _OUTPUTS for file in sorted(folder.glob(pattern))):
        if not file.name.startswith("."):
            yield f"results/{study}/{file.relative_to(folder).as_posix()}", file.read_bytes()
    for source in sorted(own_sources(*_modules(provenance))):
        name = source.relative_to(Path.cwd()).as_posix()
        yield name, _source_without_paths(source, name)


def _modules(provenance: Provenance) -> list[str]:
    """Those that the config names, or that of a study which it extends."""
    config = provenance["config"]
    methods = [item for item in config["methods"] if not isinstance(item, str)]
    paths = [*(item.get("classifier") or item["learner"] for item in methods), *config["metrics"], config["select_by"]]
    inherited = _modules(provenance["extends"]) if provenance["extends"] else []
    return [path.rpartition(".")[0] for path in paths if "." in path] + inherited


def _table_without_paths(path: Path) -> str | bytes:
    """A method's setting can be a path. Any other table goes in byte for byte, and keeps its checksum."""
    columns = [name for name in pd.read_csv(path, nrows=0) if name in _JSON_COLUMNS]
    if not columns:
        return path.read_bytes()
    table = pd.read_csv(path, dtype=str, keep_default_na=False)
    table[columns] = table[columns].map(lambda text: text and json.dumps(without_paths(json.loads(text))))
    return table.to_csv(index=False, lineterminator="\n")


def _source_without_paths(source: Path, name: str) -> bytes:
    original = source.read_bytes().decode(errors="surrogateescape")
    text = without_own_folders(original)
    if text != original:
        notice(f"{name} names your home or working folder. The supplement's copy has ~ or . there.")
    with suppress(KeyError, OSError):  # a container's user may have no name
        if re.search(rf"\b{re.escape(getpass.getuser())}\b", text, re.IGNORECASE):
            notice(f"{name} holds your user name as a word. Read it before you hand the supplement in.")
    return text.encode(errors="surrogateescape")
