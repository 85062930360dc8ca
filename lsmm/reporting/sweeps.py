"""Scores as one setting of a method moves and the others stay as the search chose them."""

import json
from typing import NamedTuple

import pandas as pd

from lsmm.reporting.anonymous import without_paths
from lsmm.reporting.fit_tables import value_text
from lsmm.reporting.protocol import scores_text
from lsmm.reporting.study import Study
from lsmm.reporting.table import Band, Row, Table, mean_std
from lsmm.study.records import Setting

CAVEAT = (
    "The other settings stay as they were chosen. These are scores on test rows, so the best of them is an upper "
    "bound, and must not be used to choose the setting."
)


class Sweep(NamedTuple):
    setting: str
    values: dict[str, Setting]  # by their JSON; numbers ascend, and other values keep the config's order
    summary: pd.DataFrame  # dataset, method, setting, setting_value, metric, mean, std


def find_sweeps(study: Study) -> list[Sweep]:
    """One for each setting, over all methods that sweep it."""
    keys = ["dataset", "method", "setting", "setting_value"]
    points = study.sweeps.melt(keys, [name for name in study.metrics if name in study.sweeps], "metric")
    sweeps = []
    for setting, part in points.groupby("setting", sort=False):
        values = {text: without_paths(json.loads(text)) for text in part["setting_value"].unique()}
        if all(isinstance(value, int | float) for value in values.values()):
            values = dict(sorted(values.items(), key=lambda item: item[1]))
        summary = part.groupby([*keys, "metric"], sort=False)["value"].agg(["mean", "std"]).reset_index()
        sweeps.append(Sweep(setting, values, summary))
    return sweeps


def sweep_table(study: Study) -> Table | None:
    """The main metric. The CSV file has the others too."""
    sweeps = find_sweeps(study)
    if not sweeps:
        return None
    datasets = [name for name in study.dataset_names if name in set(study.sweeps["dataset"])]
    rows: list[Row] = []
    for sweep in sweeps:
        main = sweep.summary[sweep.summary["metric"] == study.main_metric]
        for method, part in main.groupby("method", sort=False):
            rows.append(Band(study.label[method]))
            for text, value in sweep.values.items():
                cells = part[part["setting_value"] == text].set_index("dataset")
                if not cells.empty:
                    scores = cells.reindex(datasets)
                    title = f"{sweep.setting} = {value_text(value)}"
                    rows.append([title, *map(mean_std, scores["mean"], scores["std"])])
    caption = f"{study.metrics[study.main_metric].title} as one setting varies: {scores_text(study)}. {CAVEAT}"
    data = pd.concat([sweep.summary for sweep in sweeps], ignore_index=True)
    data["setting_value"] = [json.dumps(without_paths(json.loads(text))) for text in data["setting_value"]]
    return Table("sweeps", caption, ["Setting", *datasets], rows, data=study.with_remarks(data))
