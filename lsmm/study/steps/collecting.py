"""Gathering the jobs' results into a study's long tables."""

import json
from collections.abc import Iterator, Mapping
from typing import Generic, NamedTuple, TypeAlias, TypeVar

import numpy as np
import pandas as pd

from lsmm.evaluation.metric_names import BUILT_IN, METRICS
from lsmm.evaluation.splits import HELD_OUT
from lsmm.study.batches import fold_number
from lsmm.study.planning.manifest import DatasetListing, FileKind, Listing
from lsmm.study.predictions import Predicted, read_predictions
from lsmm.study.records import FitRow, Measured, PointRow, SearchRow, Split, SweepRow, Width
from lsmm.study.steps.merging import after_stored
from lsmm.study.steps.store import read_json, read_rows
from lsmm.study.steps.usage import job_table

# A table's name, and one of its rows but for the data set.
_Line: TypeAlias = tuple[str, Mapping[str, object]]
_Row = TypeVar("_Row", PointRow, SearchRow, SweepRow, FitRow)


class _Result(NamedTuple, Generic[_Row]):
    names: dict[str, object]  # its method and its fold, and its settings as text
    row: _Row


def _columns(reported: list[str]) -> dict[str, list[str]]:
    return {
        "all_metrics": ["dataset", "method", "fold", *BUILT_IN],
        "bootstrap": ["dataset", "method", "resample", *dict.fromkeys([*BUILT_IN, *reported])],
        "sweeps": ["dataset", "method", "fold", "setting", "setting_value", *BUILT_IN],
        "labels": ["dataset", "label", "name", "positives", "frequency"],
        "label_counts": [
            *("dataset", "method", "label"),
            *("true_positives", "false_positives", "false_negatives", "true_negatives", "auc"),
        ],
        "holdouts": ["dataset", "fold", "row"],
        "scores": ["dataset", "method", "fold", "metric", "value"],
        "search": ["dataset", "method", "settings", *METRICS, "mean_rank", "chosen", "fold", "near_tie"],
        "sensitivity": ["dataset", "method", "fold", "settings", *METRICS],
        "fits": [
            *("dataset", "method", "fold", "settings", "fit_seconds", "predict_seconds"),
            *("n_iter", "stop_reason", "objective_curve", "skewness", "measured_in", "clock", "revision"),
        ],
        "datasets": [
            *("dataset", "rows", "features", "features_used", "variance_kept", "labels", "cardinality"),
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
    for names, point in _results(dataset, order, "sensitivity", PointRow):
        yield "sensitivity", {**names, **point["metrics"]}
    for names, swept in _results(dataset, order, "sweeps", SweepRow):
        yield "sweeps", {**swept, **names, **swept["metrics"], "setting_value": json.dumps(swept["value"])}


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
    for label, name, positives in zip(split["labels"], split["label_names"], split["positives"], strict=True):
        yield "labels", {"label": label, "name": name, "positives": positives, "frequency": positives / split["rows"]}


def _description(dataset: DatasetListing, split: Split, widths: list[Width]) -> Mapping[str, object]:
    width, variance = np.mean([(each["features"], each["variance_kept"]) for each in widths], axis=0)
    return {
        "rows": split["rows"],
        "features": split["features"],
        "features_used": round(width),
        "variance_kept": variance,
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


def collect(listing: Listing) -> dict[str, pd.DataFrame]:
    reported = list(dict.fromkeys([*METRICS, *listing["config"]["metrics"]]))
    columns = _columns(reported)
    rows: dict[str, list[dict[str, object]]] = {name: [] for name in columns}
    for dataset in listing["datasets"]:
        for table, row in _lines(dataset, listing["order"], reported):
            rows[table].append({**row, "dataset": dataset["name"]})
    tables = {name: pd.DataFrame(rows[name], columns=columns[name]) for name in columns}
    tables["methods"] = pd.DataFrame(listing["methods"], columns=["method", "entry", "classifier", "remark"])
    if listing["config"]["extends"]:
        tables = after_stored(tables, listing, reported)
    tables["fits"] = tables["fits"].astype({"n_iter": "Int64"})
    return tables | {"jobs": job_table(listing)}


def all_predictions(listing: Listing) -> Iterator[Predicted]:
    for dataset in listing["datasets"]:
        for file in dataset["predictions"]:
            yield from read_predictions(file["path"], dataset["name"], file["methods"])
