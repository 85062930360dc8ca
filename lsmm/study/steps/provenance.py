"""What a study's numbers came from."""

import json
import platform
import subprocess
from contextlib import suppress
from importlib.metadata import PackageNotFoundError, distribution, version
from pathlib import Path
from typing import Any

from lsmm import __version__
from lsmm._support.files import PathLike, sha256
from lsmm._support.locations import ROOT
from lsmm.study.results import FORMAT_VERSION
from lsmm.study.steps.store import read_json
from lsmm.study.steps.usage import job_table

_PACKAGES = ("numpy", "scipy", "scikit-learn", "numba", "pandas", "scikit-multilearn", "snakemake")


def _commit() -> str | None:
    if (ROOT / ".git").exists():
        with suppress(OSError, subprocess.CalledProcessError):
            command = ["git", "-C", str(ROOT), "describe", "--always", "--dirty", "--abbrev=40", "--exclude=*"]
            return subprocess.run(command, capture_output=True, text=True, check=True).stdout.strip()
    with suppress(PackageNotFoundError, KeyError):
        return json.loads(distribution("lsmm").read_text("direct_url.json") or "{}")["vcs_info"]["commit_id"]
    return None


def provenance(listing: dict[str, Any], folds_file: PathLike) -> dict[str, Any]:
    splits = {dataset["name"]: read_json(dataset["split"]) for dataset in listing["datasets"]}
    checksums = {name: checksum for split in splits.values() for name, checksum in split["checksums"].items()}
    usage, stored = job_table(listing), listing["config"]["extends"]
    return {
        "format_version": FORMAT_VERSION,
        "study": listing["config"]["study"],
        "config": listing["config"],
        "seeds": {name: split["seed"] for name, split in splits.items()},
        "commit": _commit(),
        "versions": {"lsmm": __version__, "python": platform.python_version()}
        | {name: version(name) for name in _PACKAGES},
        "checksums": {**checksums, "folds.csv": sha256(folds_file)},
        "contents": {name: split["contents"] for name, split in splits.items()},
        "processor": ", ".join(sorted(set(usage["processor"]))),
        "job_seconds": round(float(usage["seconds"].sum()), 1),
        "extends": read_json(Path(stored, "provenance.json")) if stored else None,
    }
