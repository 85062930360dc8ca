"""Gathering the jobs' results into a study's long tables."""

import json
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from lsmm.evaluation.metric_names import METRICS
from lsmm.study.results import read_table
from lsmm.study.steps.store import read_json
from lsmm.study.steps.usage import job_table

_COLUMNS = {
    "search": ["dataset", "method", "settings", *METRICS, "mean_rank", "chosen"],
    "sensitivity": ["dataset", "method", "fold", "settings", *METRICS],
    "fits": [
        *("dataset", "method", "fold", "settings", "fit_seconds", "predict_seconds"),
        *("n_iter", "stop_reason", "objective_curve", "skewness"),
    ],
}


def _rows(listing: dict[str, Any], kind: str) -> Iterator[dict[str, Any]]:
    for dataset in listing["datasets"]:
        by_method = {}
        for fit in dataset["fits"]:
            rows = [row for file in fit[kind] for row in read_json(file)]
            for method, on_top in fit["methods"].items():
                by_method[method] = [row for row in rows if row["classifier"] == (on_top or "")]
        for method in (each["method"] for each in listing["methods"]):
            for row in by_method[method]:
                curve = row.get("objective_curve")
                as_text = {
                    "settings": json.dumps(row["settings"]),
                    "objective_curve": json.dumps(curve) if curve else "",
                }
                yield {**row, **row["metrics"], **as_text, "dataset": dataset["name"], "method": method}


def _description(dataset: dict[str, Any], split: dict[str, Any]) -> dict[str, Any]:
    width, variance = np.mean([each for file in dataset["widths"] for each in read_json(file)], axis=0)
    return {
        "dataset": dataset["name"],
        "rows": split["rows"],
        "features": split["features"],
        "features_used": round(width),
        "variance_kept": variance,
        "labels": len(split["labels"]),
        "cardinality": split["cardinality"],
        **dataset["facts"],
    }


def _after_stored(table: pd.DataFrame, stored: pd.DataFrame, listing: dict[str, Any]) -> pd.DataFrame:
    """The stored rows for these data sets, but for methods that have been run anew, and then the new rows."""
    if "dataset" in stored:
        stored = stored[stored["dataset"].isin([dataset["name"] for dataset in listing["datasets"]])]
    stored = stored[~stored["method"].isin([each["method"] for each in listing["methods"]])]
    return pd.concat([stored.astype(object), table.astype(object)], ignore_index=True)


def collect(listing: dict[str, Any]) -> dict[str, pd.DataFrame]:
    scored = list(_rows(listing, "scores"))
    splits = {dataset["name"]: read_json(dataset["split"]) for dataset in listing["datasets"]}
    tables = {
        "scores": pd.DataFrame(
            [(row["dataset"], row["method"], row["fold"], name, row[name]) for row in scored for name in METRICS],
            columns=["dataset", "method", "fold", "metric", "value"],
        ),
        "fits": pd.DataFrame(scored, columns=_COLUMNS["fits"]).astype({"n_iter": "Int64"}),
        "methods": pd.DataFrame(listing["methods"]),
        **{kind: pd.DataFrame(_rows(listing, kind), columns=_COLUMNS[kind]) for kind in ("search", "sensitivity")},
    }
    if folder := listing["config"]["extends"]:
        tables = {
            name: _after_stored(table, read_table(Path(folder, f"{name}.csv")), listing)
            for name, table in tables.items()
        }
    tables["datasets"] = pd.DataFrame([_description(each, splits[each["name"]]) for each in listing["datasets"]])
    tables["folds"] = pd.DataFrame(
        [(name, row, fold) for name, split in splits.items() for row, fold in enumerate(split["folds"])],
        columns=["dataset", "row", "fold"],
    )
    tables["jobs"] = job_table(listing)
    return tables
