"""Gathering the jobs' results, after those of a study that is extended, into long tables and their provenance."""

import json
import platform
import subprocess
from collections.abc import Iterator, Mapping
from contextlib import suppress
from importlib.metadata import PackageNotFoundError, distribution, version
from pathlib import Path
from typing import Generic, NamedTuple, TypeAlias, TypeVar

import numpy as np
import pandas as pd

from lsmm import __version__
from lsmm._support.files import ROOT, PathLike, sha256, write_text
from lsmm.datasets.messages import notice
from lsmm.evaluation.metric_names import BUILT_IN, MEAN_RANK, METRICS
from lsmm.evaluation.metrics import find_metric, find_metrics
from lsmm.evaluation.splits import HELD_OUT
from lsmm.study.batches import fold_number
from lsmm.study.planning.digest import library_versions
from lsmm.study.planning.manifest import DatasetListing, FileKind, Listing
from lsmm.study.predictions import Predicted, read_predictions, write_predictions
from lsmm.study.records import WHOLE_GRID, FitRow, Measured, SearchRow, Split, SweepRow, Width
from lsmm.study.results import FORMAT_VERSION, PREDICTIONS, Provenance, open_table, read_provenance, write_table
from lsmm.study.steps.jobs import usage_file
from lsmm.study.steps.store import read_json, read_rows

_CELL = ["dataset", "method"]
_OF_DATASETS = ("datasets", "folds", "holdouts", "labels")
_FROM_PREDICTIONS = ("scores", "all_metrics", "label_counts", "bootstrap")
# Stored rows give way to new rows that agree with them in these columns.
_REPLACED_BY = {
    **dict.fromkeys(_OF_DATASETS, ("dataset",)),
    **dict.fromkeys(_FROM_PREDICTIONS, tuple(_CELL)),
    "methods": ("method",),
    "sensitivity": tuple(_CELL),
    "sweeps": (*_CELL, "setting"),
}
# A table's name, and one of its rows but for the data set.
_Line: TypeAlias = tuple[str, Mapping[str, object]]
_Row = TypeVar("_Row", SearchRow, SweepRow, FitRow)


def _matches(table: pd.DataFrame, others: pd.DataFrame) -> pd.Series:
    """For each row, whether its cells in the columns of `others` form one of their rows."""
    keys = set(others.itertuples(index=False, name=None))
    found = [key in keys for key in table[others.columns].itertuples(index=False, name=None)]
    return pd.Series(found, index=table.index, dtype=bool)


def _stored_scores(folder: str, reported: list[str]) -> pd.DataFrame:
    """Of the metrics that this study reports, which the stored one may hold without having reported them."""
    names = [*_CELL, "fold"]
    built_in = open_table(folder, "all_metrics").melt(names, var_name="metric")
    parts = [part for part in (open_table(folder, "scores"), built_in) if len(part)]
    scores = pd.concat(parts, ignore_index=True).drop_duplicates([*names, "metric"])
    scores = scores[scores["metric"].isin(reported)]
    places = pd.DataFrame(
        {"fit": scores.groupby(names, sort=False).ngroup(), "metric": scores["metric"].map(reported.index)}
    )
    return scores.loc[places.sort_values(["fit", "metric"]).index]


def _after_stored(tables: dict[str, pd.DataFrame], listing: Listing, reported: list[str]) -> dict[str, pd.DataFrame]:
    folder, datasets = listing["config"]["extends"], [dataset["name"] for dataset in listing["datasets"]]
    cells = [(dataset["name"], method) for dataset in listing["datasets"] for method in dataset["kept"]]
    if outdated := [name for name in listing["outdated"] if name in (listing["config"]["show"] or listing["order"])]:
        notice(
            f"The results of {', '.join(outdated)} are taken from {folder}, where an earlier version of the method or "
            "other features gave them. List a method under `methods` to fit it anew."
        )
    merged = {}
    for name, new in tables.items():
        stored = _stored_scores(folder, reported) if name == "scores" else open_table(folder, name)
        if name == "fits":
            stored["measured_in"] = stored["measured_in"].replace("", read_provenance(folder)["study"])
        if name in _OF_DATASETS:
            stored = stored[stored["dataset"].isin(datasets)]
        elif name != "methods":
            stored = stored[_matches(stored, pd.DataFrame(cells, columns=_CELL))]
        if name in _REPLACED_BY:
            stored = stored[~_matches(stored, new[list(_REPLACED_BY[name])])]
        table = pd.concat([stored.reindex(columns=new.columns).astype(object), new.astype(object)], ignore_index=True)
        if name in _OF_DATASETS:
            table = table.sort_values("dataset", key=lambda column: column.map(datasets.index), kind="stable")
        merged[name] = table
    return merged


class _Result(NamedTuple, Generic[_Row]):
    names: dict[str, object]  # its method and its fold, and its settings as text
    row: _Row


def _columns(reported: list[str]) -> dict[str, list[str]]:
    return {
        "all_metrics": ["dataset", "method", "fold", *BUILT_IN],
        "bootstrap": ["dataset", "method", "resample", *dict.fromkeys([*BUILT_IN, *reported])],
        "sweeps": ["dataset", "method", "fold", "setting", "setting_value", *BUILT_IN, "collapsed"],
        "labels": ["dataset", "label", "name", "positives", "frequency"],
        "label_counts": [
            *("dataset", "method", "label"),
            *("true_positives", "false_positives", "false_negatives", "true_negatives", "auc"),
        ],
        "holdouts": ["dataset", "fold", "row"],
        "scores": ["dataset", "method", "fold", "metric", "value"],
        "search": [
            *("dataset", "method", "settings", *METRICS, "mean_rank", "chosen", "fold"),
            *("criterion", "margin", "edge", "collapsed"),
        ],
        "sensitivity": ["dataset", "method", "fold", "settings", *METRICS, "collapsed"],
        "fits": [
            *("dataset", "method", "fold", "settings", "fit_seconds", "predict_seconds"),
            *("n_iter", "stop_reason", "objective_curve", "skewness", "measured_in", "clock", "revision", "refusal"),
        ],
        "datasets": [
            *("dataset", "rows", "features", "features_used", "variance_kept", "all_labels", "labels", "cardinality"),
            *("domain", "published", "note"),
        ],
        "folds": ["dataset", "row", "fold"],
    }


def _results(dataset: DatasetListing, order: list[str], kind: FileKind, record: type[_Row]) -> Iterator[_Result[_Row]]:
    """The rows in the fits' files of that kind, by method. `record` is their type."""
    by_method: dict[str, list[_Row]] = {}
    for fit in dataset["fits"]:
        rows: list[_Row] = read_rows(fit["files"][kind])
        for method, classifier in (fit["swept"] if kind == "sweeps" else fit["methods"]).items():
            by_method[method] = [row for row in rows if row["classifier"] == classifier]
    for method in order:
        for row in by_method.get(method, []):
            names = {"method": method, "fold": fold_number(row["fold"]), "settings": json.dumps(row["settings"])}
            yield _Result(names, row)


def _fit_lines(dataset: DatasetListing, order: list[str]) -> Iterator[_Line]:
    revisions = {method: fit["revision"] for fit in dataset["fits"] for method in fit["methods"]}
    for names, fit in _results(dataset, order, "fits", FitRow):
        curve = json.dumps(fit["objective_curve"]) if fit["objective_curve"] else ""
        origin = {"measured_in": "", "clock": "cpu", "revision": revisions[str(names["method"])]}
        yield "fits", {**fit, **names, "objective_curve": curve, **origin}
    for names, searched in _results(dataset, order, "search", SearchRow):
        yield "search", {**searched, **names, **searched["metrics"]}
    for names, swept in _results(dataset, order, "sweeps", SweepRow):
        table = "sensitivity" if swept["setting"] == WHOLE_GRID else "sweeps"
        yield table, {**swept, **names, **swept["metrics"], "setting_value": json.dumps(swept["value"])}


def _metric_lines(measured: Measured, order: list[str], reported: list[str]) -> Iterator[_Line]:
    for row in sorted(measured["metrics"], key=lambda row: (order.index(row["method"]), row["fold"])):
        yield "all_metrics", {**row, **row["metrics"]}
        yield from (("scores", {**row, "metric": name, "value": row["metrics"][name]}) for name in reported)
    for label in sorted(measured["labels"], key=lambda row: order.index(row["method"])):
        yield "label_counts", label
    for method, by_metric in measured["bootstrap"].items():
        for resample, values in enumerate(zip(*by_metric.values(), strict=True)):
            yield "bootstrap", {"method": method, "resample": resample, **dict(zip(by_metric, values, strict=True))}


def _split_lines(split: Split) -> Iterator[_Line]:
    for repeat, folds in enumerate(split["folds"]):
        rows = [{"row": row, "fold": fold} for row, fold in enumerate(folds) if repeat == 0 or fold != HELD_OUT]
        yield from (("folds", row) for row in rows)
    for fold, held in enumerate(split["holdouts"]):
        yield from (("holdouts", {"fold": fold, "row": row}) for row in held)
    labels = split["labels"], split["label_names"], split["positives"], split["known"]
    for label, name, positives, known in zip(*labels, strict=True):
        yield "labels", {"label": label, "name": name, "positives": positives, "frequency": positives / known}


def _description(dataset: DatasetListing, split: Split, widths: list[Width]) -> Mapping[str, object]:
    width, variance = np.mean([(each["features"], each["variance_kept"]) for each in widths], axis=0)
    return {
        "rows": split["rows"],
        "features": split["features"],
        "features_used": round(width),
        "variance_kept": variance,
        "all_labels": split["all_labels"],
        "labels": len(split["labels"]),
        "cardinality": split["cardinality"],
        **dataset["facts"],
    }


def _lines(dataset: DatasetListing, order: list[str], reported: list[str]) -> Iterator[_Line]:
    yield from _fit_lines(dataset, order)
    for measured in map(read_json, dataset["files"]["measured"]):
        yield from _metric_lines(measured, order, reported)
    for split in map(read_json, dataset["files"]["split"]):
        yield from _split_lines(split)
        if widths := read_rows(dataset["files"]["widths"]):
            yield "datasets", _description(dataset, split, widths)


def _tables(listing: Listing) -> dict[str, pd.DataFrame]:
    reported = list(dict.fromkeys([*METRICS, *listing["config"]["metrics"]]))
    columns = _columns(reported)
    rows: dict[str, list[dict[str, object]]] = {name: [] for name in columns}
    for dataset in listing["datasets"]:
        for table, row in _lines(dataset, listing["order"], reported):
            rows[table].append({**row, "dataset": dataset["name"]})
    tables = {name: pd.DataFrame(rows[name], columns=columns[name]) for name in columns}
    tables["methods"] = pd.DataFrame(listing["methods"], columns=["method", "entry", "classifier", "remark"])
    if listing["config"]["extends"]:
        tables = _after_stored(tables, listing, reported)
    tables["fits"] = tables["fits"].astype({"n_iter": "Int64"})
    return tables | {"jobs": job_table(listing)}


def job_table(listing: Listing) -> pd.DataFrame:
    """What each job that left a record used."""
    columns = [
        *("dataset", "preparation", "entry", "rule", "batch"),
        *("seconds", "cpu_seconds", "peak_mb", "requested_mb", "requested_minutes"),
        *("processor", "blas_kernel", "numba_target"),
    ]
    rows = [
        {"dataset": dataset["name"], **job, **read_json(record)}
        for dataset in listing["datasets"]
        for job in dataset["jobs"]
        if (record := usage_file(job["log"])).is_file()
    ]
    return pd.DataFrame(rows, columns=columns).round(2)


def _all_predictions(listing: Listing) -> Iterator[Predicted]:
    for dataset in listing["datasets"]:
        for file in dataset["predictions"]:
            yield from read_predictions(file["path"], dataset["name"], file["methods"])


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


def _distinct(cells: pd.Series) -> str:
    return ", ".join(sorted(set(cells.dropna()) - {""}))


def _criterion(select_by: str) -> tuple[str, bool]:
    if select_by == MEAN_RANK:
        return "Mean rank", False
    metric = find_metric(select_by)
    return metric.title, metric.higher_is_better


def _provenance(listing: Listing, usage: pd.DataFrame, folds_file: PathLike) -> Provenance:
    config, datasets = listing["config"], listing["datasets"]
    stored = read_provenance(config["extends"]) if config["extends"] else None
    # What is known of a data set that was not read here comes from the stored study.
    seeds: dict[str, int] = {}
    contents: dict[str, str] = {}
    checksums: dict[str, str] = {}
    encoders = dict(stored["encoders"]) if stored else {}
    for dataset in datasets:
        name = dataset["name"]
        for file in dataset["files"]["encoder"]:
            encoders[name] = read_json(file)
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
        "criterion": _criterion(config["select_by"]),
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
        "encoders": encoders,
        "processor": _distinct(usage["processor"]),
        "blas_kernel": _distinct(usage["blas_kernel"]),
        "numba_target": _distinct(usage["numba_target"]),
        "job_seconds": round(float(usage["seconds"].sum()), 1),
        "extends": stored,
    }


def write_study(listing: Listing, folder: PathLike) -> None:
    tables = _tables(listing)
    for name, table in tables.items():
        write_table(table, Path(folder, f"{name}.csv"))
    write_predictions(Path(folder, PREDICTIONS), _all_predictions(listing))
    provenance = _provenance(listing, tables["jobs"], Path(folder, "folds.csv"))
    write_text(Path(folder, "provenance.json"), json.dumps(provenance, indent=2, ensure_ascii=False) + "\n")
