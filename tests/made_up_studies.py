"""Made-up study files, for testing what reads them."""

import json
from itertools import product

import numpy as np
import pandas as pd

from lsmm._support.entries import Entry
from lsmm._support.files import write_text
from lsmm.evaluation.metric_names import METRICS
from lsmm.papers.reproduction import published
from lsmm.reporting.report import Report
from lsmm.reporting.study import read_study
from lsmm.study.results import write_table

AWKWARD_NAMES = ["=1+1", "NA", "_Café & thé <b>", "数据 $x$ 50% #1 | a", "[k]* \\end{ ~^ --", "007"]
PROVENANCE = {
    "format_version": 1,
    "study": "made <up>",
    "config": {"study": "made <up>", "split": "random", "datasets": [], "methods": AWKWARD_NAMES},
    "seeds": {"toy": 1234},
    "commit": "0123abc",
    "versions": {"lsmm": "0.1.0", "numpy": "2.0"},
    "checksums": {"folds.csv": "f" * 64},
    "processor": "Some processor",
    "job_seconds": 150.0,
    "extends": None,
}
GRID = [{"lambda1": one, "lambda2": two} for one, two in product([1, 10, 100], [0.01, 1])]


def made_up_study(folder, datasets, learners=(), classifiers=(), folds=3, score=None, grids=(), remarks=None, **config):
    """Write a study's files and read them back. `grids` may hold "search" and "sensitivity".

    `score(dataset, method, metric, fold, settings)` gives each value; the settings are empty in scores.csv. Further
    arguments go into the config. The files are of format 1, unless `add_tables` is called.
    """
    random = np.random.default_rng(0)
    score = score or (lambda *_: random.uniform(0.4, 0.6))
    entries = [Entry(name, "learner", None) for name in learners]
    entries += [Entry(name, "classifier", None) for name in classifiers]
    methods = pd.DataFrame(
        [
            (method, entry.name, on_top or "", (remarks or {}).get(entry.name, ""))
            for entry in entries
            for method, on_top in entry.methods().items()
            if on_top != "SoftKNN"
        ],
        columns=["method", "entry", "classifier", "remark"],
    )
    searched = [method for method in methods["method"] if method.endswith(("LSMM-SE", "LSMM-CL"))]

    def grid_rows(kind, folds):
        return [
            (dataset, method, fold, json.dumps(point), *(score(dataset, method, each, fold, point) for each in METRICS))
            for dataset, method, fold, point in product(datasets, searched, folds, GRID if kind in grids else [])
        ]

    grid_columns = ["dataset", "method", "fold", "settings", *METRICS]
    search = pd.DataFrame(grid_rows("search", [0]), columns=grid_columns).drop(columns="fold")
    scores = pd.DataFrame(
        [
            (dataset, method, fold, metric, score(dataset, method, metric, fold, {}))
            for dataset, method, fold, metric in product(datasets, methods["method"], range(folds), METRICS)
        ],
        columns=["dataset", "method", "fold", "metric", "value"],
    )
    fits = [
        _fit(dataset, method, fold, position, method in searched)
        for dataset, (position, method), fold in product(datasets, enumerate(methods["method"]), range(folds))
    ]
    facts = {"rows": 1200, "features": 40, "features_used": 12, "variance_kept": 0.953, "labels": 5, "cardinality": 1.5}
    tables = {
        "scores": scores,
        "methods": methods,
        "datasets": pd.DataFrame({"dataset": datasets, **facts, "domain": "text", "note": ""}),
        "search": search.assign(mean_rank=1.0, chosen=search["settings"] == json.dumps(GRID[2])),
        "sensitivity": pd.DataFrame(grid_rows("sensitivity", range(folds)), columns=grid_columns),
        "fits": pd.DataFrame(fits),
    }
    tables["datasets"]["published"] = tables["datasets"]["dataset"].isin(published()["dataset"])
    config = {**PROVENANCE["config"], "datasets": datasets, "folds": folds // config.get("repeats", 1), **config}
    write_text(folder / "provenance.json", json.dumps({**PROVENANCE, "study": config["study"], "config": config}))
    return add_tables(folder, **tables)


def add_tables(folder, provenance=None, **tables):
    """Add tables or entries of the provenance to a study's folder, or replace them, and read the study."""
    for name, table in tables.items():
        write_table(pd.DataFrame(table), folder / f"{name}.csv")
    path = folder / "provenance.json"
    path.write_text(json.dumps(json.loads(path.read_text()) | (provenance or {})))
    return read_study(folder)


def _fit(dataset, method, fold, position, is_lsmm):
    return {
        "dataset": dataset,
        "method": method,
        "fold": fold,
        "settings": json.dumps(GRID[2] if is_lsmm else {}),
        "fit_seconds": 0.1 * position**2 * (1 + fold),
        "predict_seconds": 0.01,
        "n_iter": 3 if is_lsmm else None,
        "stop_reason": "converged" if is_lsmm else "",
        "objective_curve": json.dumps([8.0 + position, 2.0, -1.0, -2.0]) if is_lsmm else "",
        "skewness": 1.5 if method.startswith("ML-KNN") else None,
    }


def study_tables(study):
    return Report(study).tables


def table_rows(table):
    """The texts of a table's cells by each row's first text, under the text of the band above."""
    found, band = {}, ""
    for row in table.rows:
        if hasattr(row, "text"):
            band = row.text
        else:
            first, *others = (getattr(cell, "text", cell) for cell in row)
            found[band, first] = others
    return found
