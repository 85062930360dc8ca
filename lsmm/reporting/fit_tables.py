"""Tables about the fits themselves: their settings, their cost and the hubs under their distances."""

from collections.abc import Callable
from typing import Any

import pandas as pd

from lsmm.reporting.study import Study, parsed
from lsmm.reporting.table import MISSING, Band, Row, Table, number


def settings_table(study: Study) -> Table | None:
    chosen = study.search[study.search["chosen"].astype(bool)]
    tried = study.search.groupby(["dataset", "method"]).size()
    frame = pd.concat([chosen[["dataset", "method", "settings"]], study.fits[["dataset", "method", "settings"]]])
    frame = frame.drop_duplicates(["dataset", "method"])
    settings = {(dataset, method): parsed(text) for dataset, method, text in frame.itertuples(index=False)}
    rows: list[Row] = []
    for dataset in study.dataset_names:
        lines = [
            [study.label[method], settings_text(found), str(tried.get((dataset, method), MISSING))]
            for method in study.entry
            if (found := settings.get((dataset, method)))
        ]
        rows += [Band(dataset), *lines] if lines else []
    caption = (
        "The settings used on every fold, beyond each method's defaults. They were chosen on the hold-out rows "
        "from the number of candidates shown, or else fixed beforehand."
    )
    data = study.with_remarks(frame[[bool(each) for each in settings.values()]])
    return Table("settings", caption, ["Method", "Settings", "Candidates"], rows, 2, data) if rows else None


def time_table(study: Study) -> Table | None:
    caption = (
        "Seconds to train on one fold, the median over folds. The search for settings is not included, and other "
        "jobs may have shared the machine."
    )
    return _by_dataset(study, "training_time", caption, "fit_seconds", "median", lambda value: number(value, 2))


def hubness_table(study: Study) -> Table | None:
    caption = (
        "Hubness under each distance: the skewness of how often a training row is among the neighbours of others, "
        "averaged over labels and folds. A larger value means that a few rows are neighbours of many."
    )
    return _by_dataset(study, "hubness", caption, "skewness", "mean", lambda value: number(value, 2))


def settings_text(settings: dict[str, Any]) -> str:
    return ", ".join(f"{name} = {value_text(value)}" for name, value in settings.items())


def value_text(value: Any) -> str:
    return f"{value:g}" if isinstance(value, float) else str(value)


def _by_dataset(
    study: Study, name: str, caption: str, column: str, average: str, show: Callable[[float], str]
) -> Table | None:
    fits = study.fits.dropna(subset=column)
    if fits.empty:
        return None
    frame = fits.groupby(["dataset", "method"], sort=False)[column].agg(average).reset_index()
    wide = frame.pivot(index="method", columns="dataset", values=column).reindex(columns=study.dataset_names)
    rows = [[study.label[method], *map(show, wide.loc[method])] for method in study.entry if method in wide.index]
    return Table(name, caption, ["Method", *study.dataset_names], rows, data=study.with_remarks(frame))
