"""A study's own tables, after the rows that it takes from the study that it extends."""

import warnings

import pandas as pd

from lsmm.errors import DataWarning
from lsmm.study.planning.manifest import Listing
from lsmm.study.results import open_table, read_provenance

_CELL = ["dataset", "method"]
_OF_DATASETS = ("datasets", "folds", "holdouts", "labels")
_FROM_PREDICTIONS = ("scores", "all_metrics", "label_counts", "bootstrap")
# Stored rows give way to new rows that agree with them in these columns.
_REPLACED_BY = {
    **dict.fromkeys(_OF_DATASETS, ("dataset",)),
    **dict.fromkeys(_FROM_PREDICTIONS, tuple(_CELL)),
    "methods": ("method",),
    "sweeps": (*_CELL, "setting"),
}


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


def after_stored(tables: dict[str, pd.DataFrame], listing: Listing, reported: list[str]) -> dict[str, pd.DataFrame]:
    folder, datasets = listing["config"]["extends"], [dataset["name"] for dataset in listing["datasets"]]
    cells = [(dataset["name"], method) for dataset in listing["datasets"] for method in dataset["kept"]]
    if outdated := [name for name in listing["outdated"] if name in (listing["config"]["show"] or listing["order"])]:
        warnings.warn(
            f"The results of {', '.join(outdated)} are taken from {folder}, where an earlier version of the method or "
            "other features gave them. List a method under `methods` to fit it anew.",
            DataWarning,
            stacklevel=2,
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
