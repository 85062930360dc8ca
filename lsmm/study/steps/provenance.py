"""What a study's numbers came from."""

import json
import platform
import subprocess
from contextlib import suppress
from importlib.metadata import PackageNotFoundError, distribution, version

from lsmm import __version__
from lsmm._support.files import ROOT, PathLike, sha256
from lsmm.evaluation.metrics import find_metrics
from lsmm.study.planning.digest import library_versions
from lsmm.study.planning.manifest import Listing
from lsmm.study.records import Split
from lsmm.study.results import FORMAT_VERSION, Provenance, read_provenance
from lsmm.study.steps.store import read_json
from lsmm.study.steps.usage import job_table


def _commit() -> str | None:
    if (ROOT / ".git").exists():
        with suppress(OSError, subprocess.CalledProcessError):
            command = ["git", "-C", str(ROOT), "describe", "--always", "--dirty", "--abbrev=40", "--exclude=*"]
            return subprocess.run(command, capture_output=True, text=True, check=True).stdout.strip()
    with suppress(PackageNotFoundError, KeyError):
        return json.loads(distribution("lsmm").read_text("direct_url.json") or "{}")["vcs_info"]["commit_id"]
    return None


def _versions() -> dict[str, str]:
    return {
        "lsmm": __version__,
        "python": platform.python_version(),
        **library_versions(),
        "snakemake": version("snakemake"),
    }


def provenance(listing: Listing, folds_file: PathLike) -> Provenance:
    config, datasets, usage = listing["config"], listing["datasets"], job_table(listing)
    stored = read_provenance(config["extends"]) if config["extends"] else None
    # What is known of a data set that was not read here comes from the stored study.
    seeds: dict[str, int] = {}
    contents: dict[str, str] = {}
    checksums: dict[str, str] = {}
    for dataset in datasets:
        name = dataset["name"]
        if dataset["files"]["split"]:
            split: Split = read_json(dataset["files"]["split"][0])
            seeds[name], contents[name] = split["seed"], split["contents"]
            checksums |= split["checksums"]
        elif stored:
            seeds[name], contents[name] = stored["seeds"][name], stored["contents"][name]
    return {
        "format_version": FORMAT_VERSION,
        "study": config["study"],
        "config": config,
        "metrics": {each.name: (each.title, each.higher_is_better) for each in find_metrics(config["metrics"])},
        "predictions": {
            dataset["name"]: list(dict.fromkeys(name for file in dataset["predictions"] for name in file["methods"]))
            for dataset in datasets
        },
        "outdated": listing["outdated"],
        "seeds": seeds,
        "commit": _commit(),
        "versions": _versions(),
        "checksums": {**checksums, "folds.csv": sha256(folds_file)},
        "contents": contents,
        "processor": ", ".join(sorted(set(usage["processor"]))),
        "job_seconds": round(float(usage["seconds"].sum()), 1),
        "extends": stored,
    }
