"""The settings that a study chose, and its scores as they vary: LSMM's grid of lambdas, and any sweep."""

import json
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.patches import Rectangle

from lsmm.reporting.anonymous import without_paths
from lsmm.reporting.canvas import (
    COLORS,
    POINTS,
    Drawn,
    Look,
    file_stems,
    legend,
    literal,
    looks,
    panels,
    plain_log_ticks,
)
from lsmm.reporting.study import (
    Study,
    control_note,
    folds_text,
    parsed,
    scores_text,
    settings_text,
    value_text,
)
from lsmm.reporting.table import MISSING, Band, Row, Table, mean_std
from lsmm.study.records import TRAINING_ROWS, Setting

_CELL = ["dataset", "method"]
LAMBDAS = ["lambda1", "lambda2"]
AT_DEFAULT = -1.0  # stands for a lambda that the study does not set
GRID_METHOD = "BR-KNN-LSMM-SE"
CAVEAT = (
    "The other settings stay as they were chosen. These are scores on test rows, so the best of them is an upper "
    "bound, and must not be used to choose the setting."
)
LEAST_COLOR_RANGE = 0.05  # so that a flat grid looks flat
CHARACTERS_PER_AXIS = 30  # beyond which the ticks' labels are slanted


def _settings_used(study: Study) -> pd.DataFrame:
    """A row for each distinct choice of a method on a data set, with the number of searches that made it."""
    searches = study.search.groupby(_CELL).agg(searches=("fold", "nunique"), points=("fold", "size"))
    choices = study.search[study.search["chosen"].astype(bool)]
    chosen = choices.groupby([*_CELL, "settings"], sort=False)
    searched = chosen.agg(chosen_in=("fold", "size")).reset_index().join(searches, _CELL)
    searched["candidates"] = searched.pop("points") // searched["searches"]
    fixed = study.fits[[*_CELL, "settings"]].drop_duplicates(_CELL)
    fixed = fixed[~fixed.set_index(_CELL).index.isin(searches.index)]
    frame = pd.concat([searched, fixed], ignore_index=True)
    frame = frame.astype(dict.fromkeys(["chosen_in", "searches", "candidates"], "Int64"))
    frame["settings"] = [json.dumps(without_paths(parsed(text))) for text in frame["settings"]]
    return frame[frame["settings"] != "{}"]


def settings_table(study: Study) -> Table | None:
    frame = _settings_used(study)
    if frame.empty:
        return None
    per_fold = bool((frame["searches"] > 1).any())
    rows: list[Row] = []
    for dataset in study.dataset_names:
        choices = frame[frame["dataset"] == dataset].sort_values("chosen_in", ascending=False, kind="stable")
        rows += [] if choices.empty else [Band(dataset)]
        for method in study.entry:
            for choice in choices[choices["method"] == method].itertuples():
                text = settings_text(parsed(choice.settings))
                counts = [choice.candidates, choice.chosen_in] if per_fold else [choice.candidates]
                rows.append([study.label[method], text, *(MISSING if pd.isna(n) else str(n) for n in counts)])
    source = "a hold-out of the training rows" if study.design.given or study.design.nested else "the hold-out rows"
    caption = (
        f"The settings used, apart from each method's defaults. They were chosen on {source} from the number of "
        "candidates shown. A dash marks settings that were fixed beforehand."
    )
    if per_fold:
        caption += " Each fold has a search of its own."
    header = ["Method", "Settings", "Candidates", *(["Folds that chose it"] if per_fold else [])]
    return Table("settings", caption, header, rows, text_columns=2, data=study.with_remarks(frame))


@dataclass(frozen=True)
class Sensitivity:
    method: str
    on_folds: bool  # or else on the hold-out rows
    grids: dict[str, pd.DataFrame]  # for each data set the main metric, lambda1 x lambda2
    chosen: dict[str, tuple[float, float]]
    other_settings: bool  # whether more than the lambdas varied, and was averaged over


def find_sensitivity(study: Study) -> Sensitivity | None:
    """`GRID_METHOD` if it has a grid, or else the first of LSMM's that has; folds before the hold-out."""
    for source in (study.sensitivity, study.search):
        for method in sorted(study.proposed, key=lambda name: name != GRID_METHOD):
            points = _points(source, method).dropna(subset=study.main_metric)
            grids = {
                dataset: part.pivot_table(index="lambda1", columns="lambda2", values=study.main_metric)
                for dataset, part in points.groupby("dataset")
            }
            grids = {name: grids[name] for name in study.dataset_names if name in grids and grids[name].size > 1}
            if grids:
                searched = _points(study.search[study.search["chosen"].astype(bool)], method)
                # Searches inside the folds may disagree, and then there is no one choice to show.
                searched = searched.drop_duplicates(["dataset", *LAMBDAS]).drop_duplicates("dataset", keep=False)
                chosen = {row.dataset: (row.lambda1, row.lambda2) for row in searched.itertuples()}
                others = points.groupby(["dataset", *LAMBDAS])["settings"].nunique().max() > 1
                return Sensitivity(method, source is study.sensitivity, grids, chosen, bool(others))
    return None


def _points(source: pd.DataFrame, method: str) -> pd.DataFrame:
    """The method's rows with a column for each lambda."""
    rows = source[source["method"] == method]
    settings = [parsed(text) for text in rows["settings"]]
    return rows.assign(**{name: [each.get(name, AT_DEFAULT) for each in settings] for name in LAMBDAS}).astype(
        dict.fromkeys(LAMBDAS, float)
    )


def sensitivity_figure(study: Study) -> Drawn:
    found = find_sensitivity(study)
    if found is None:
        return
    metric = study.metrics[study.main_metric]
    rows, columns = np.max([grid.shape for grid in found.grids.values()], axis=0)
    figure, all_axes = panels(len(found.grids), size=(max(0.9 + 0.54 * columns, 2.6), 0.9 + 0.42 * rows))
    outlined = False
    for axes, (dataset, grid) in zip(all_axes, found.grids.items(), strict=True):
        merit = grid.to_numpy() * (1 if metric.higher_is_better else -1)
        mesh = axes.pcolormesh(merit, cmap="Blues", vmin=min(np.nanmin(merit), np.nanmax(merit) - LEAST_COLOR_RANGE))
        for (row, column), value in np.ndenumerate(grid.to_numpy()):
            if np.isnan(value):
                continue
            dark = np.mean(mesh.to_rgba(merit[row, column])[:3]) < 0.55
            ink = "white" if dark else "black"
            axes.text(column + 0.5, row + 0.5, f"{value:.3f}", ha="center", va="center", size=8, color=ink)
            if (grid.index[row], grid.columns[column]) == found.chosen.get(dataset):
                axes.add_patch(Rectangle((column, row), 1, 1, fill=False, color=COLORS[1], lw=2, clip_on=False))
                outlined = True
        for axis, values in ((axes.xaxis, grid.columns), (axes.yaxis, grid.index)):
            labels = ["default" if value == AT_DEFAULT else f"{value:g}" for value in values]
            axis.set_ticks(np.arange(len(values)) + 0.5, labels)
        axes.set(title=literal(dataset), xlabel="λ₂", ylabel="λ₁")
        axes.tick_params(length=0)
        axes.spines[:].set_visible(False)
    source = f"as the mean over {folds_text(study)}" if found.on_folds else "scored on the hold-out rows alone"
    caption = (
        f"{metric.title} of {study.label[found.method]} as the penalties λ₁ and λ₂ vary, {source}. "
        "Darker is better, and each panel has its own colour scale."
    )
    if outlined:
        outline = POINTS | Look(marker="s", markersize=11, fillstyle="none", color=COLORS[1])
        legend(figure, {"Chosen by the search": outline})
    yield "figure1", figure, caption + " Scores are averaged over the grid's other settings." * found.other_settings


class Sweep(NamedTuple):
    setting: str
    values: dict[str, Setting]  # by their JSON; numbers ascend, and other values keep the config's order
    summary: pd.DataFrame  # dataset, method, setting, setting_value, metric, mean, std


def _find_sweeps(study: Study) -> list[Sweep]:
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
    sweeps = _find_sweeps(study)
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
    caption = f"{study.metrics[study.main_metric].title} as one setting varies: {scores_text(study)}."
    if any(sweep.setting != TRAINING_ROWS for sweep in sweeps):
        caption += f" {CAVEAT}"
    data = pd.concat([sweep.summary for sweep in sweeps], ignore_index=True)
    data["setting_value"] = [json.dumps(without_paths(json.loads(text))) for text in data["setting_value"]]
    return Table("sweeps", caption, ["Setting", *datasets], rows, data=study.with_remarks(data))


def sweep_figures(study: Study) -> Drawn:
    """One for each setting, with a panel per data set and a line per method."""
    sweeps, metric = _find_sweeps(study), study.metrics[study.main_metric]
    stems = file_stems(sweep.setting for sweep in sweeps)
    for sweep in sweeps:
        points = sweep.summary[sweep.summary["metric"] == study.main_metric].dropna(subset="mean")
        if points.empty:
            continue
        is_curve = sweep.setting == TRAINING_ROWS
        places = {text: int(text) if is_curve else place for place, text in enumerate(sweep.values)}
        points = points.assign(place=points["setting_value"].map(places)).sort_values("place")
        methods = [method for method in study.entry if method in set(points["method"])]
        datasets = [name for name in study.dataset_names if name in set(points["dataset"])]
        by_method = looks(methods, study.control)
        figure, all_axes = panels(len(datasets))
        for axes, dataset in zip(all_axes, datasets, strict=True):
            for method, line in points[points["dataset"] == dataset].groupby("method"):
                axes.plot(line["place"], line["mean"], **by_method[method])
                low, high = line["mean"] - line["std"], line["mean"] + line["std"]
                axes.fill_between(line["place"], low, high, color=by_method[method]["color"], alpha=0.12, linewidth=0)
            (_axis_of_rows if is_curve else _axis_of_values)(axes, sweep)
            axes.set(title=literal(dataset), ylabel=literal(metric.title))
            axes.grid(axis="y")
        legend(figure, {study.label[method]: each for method, each in by_method.items()})
        if is_curve:
            caption = (
                f"{metric.title} against the number of training rows: {scores_text(study)}. The test rows are the "
                "same at every size. So are the settings, and any search for them used all training rows."
            )
        else:
            caption = f"{metric.title} as {sweep.setting} varies: {scores_text(study)}. The values are evenly spaced."
            caption += f" {CAVEAT}"
        yield f"sweep_{stems[sweep.setting]}", figure, caption + control_note(study, methods)


def _axis_of_rows(axes: Axes, sweep: Sweep) -> None:
    """Logarithmic where the sizes span a factor of ten."""
    sizes = [int(text) for text in sweep.values]
    axes.set_xlabel("Training rows")
    if max(sizes) >= 10 * min(sizes):
        axes.set_xscale("log")
        plain_log_ticks(axes.xaxis)
    else:
        axes.locator_params("x", nbins=5, integer=True)


def _axis_of_values(axes: Axes, sweep: Sweep) -> None:
    ticks = [literal(value_text(value)) for value in sweep.values.values()]
    axes.set_xlabel(literal(sweep.setting))
    axes.set_xticks(range(len(ticks)), ticks)
    if sum(map(len, ticks)) > CHARACTERS_PER_AXIS:
        axes.set_xticklabels(ticks, rotation=40, ha="right")
