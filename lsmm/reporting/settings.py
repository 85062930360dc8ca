"""The settings that a study chose, and its scores as they vary: LSMM's grid of lambdas, and any sweep."""

import json
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.patches import Rectangle

from lsmm.evaluation.metric_names import MEAN_RANK
from lsmm.reporting.anonymous import without_paths
from lsmm.reporting.canvas import (
    COLORS,
    GREY,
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
from lsmm.reporting.table import MISSING, Band, Row, Table, mean_std, number
from lsmm.study.records import TRAINING_ROWS, Setting

_CELL = ["dataset", "method"]
LAMBDAS = ["lambda1", "lambda2"]
AT_AUTO = -1.0  # stands for a lambda of "auto", which is also the default
COLLAPSE_MARK = "\N{MULTIPLICATION SIGN}"
_COLLAPSE_NOTE = (
    f" {COLLAPSE_MARK} marks where at least one fit collapsed: it learned nothing, and a learner's score is then "
    "that of the Euclidean distance."
)
_COLLAPSED = POINTS | Look(marker="x", markersize=11, color="black", zorder=4)
GRID_METHOD = "BR-KNN-LSMM-SE"
CAVEAT = (
    "The other settings stay as they were chosen. These are scores on test rows, so the best of them is an upper "
    "bound, and must not be used to choose the setting."
)
LEAST_COLOR_RANGE = 0.05  # so that a flat grid looks flat
CHARACTERS_PER_AXIS = 30  # beyond which the ticks' labels are slanted


def _settings_used(study: Study) -> pd.DataFrame:
    """A row for each distinct choice of a method on a data set, with the number of searches that made it."""
    search = study.search.astype({"collapsed": "boolean"})
    searches = search.groupby(_CELL).agg(searches=("fold", "nunique"), points=("fold", "size"))
    searches["collapsed"] = search.groupby(_CELL)["collapsed"].sum(min_count=1)
    choices = study.search[study.search["chosen"].astype(bool)]
    chosen = choices.groupby([*_CELL, "settings"], sort=False)
    searched = chosen.agg(chosen_in=("fold", "size"), margin=("margin", "median"), edge=("edge", "first"))
    searched = searched.reset_index().join(searches, _CELL)
    searched["candidates"] = searched.pop("points") // searched["searches"]
    fixed = study.fits[[*_CELL, "settings"]].drop_duplicates(_CELL)
    fixed = fixed[~fixed.set_index(_CELL).index.isin(searches.index)]
    frame = pd.concat([searched, fixed], ignore_index=True)
    frame = frame.astype(dict.fromkeys(["chosen_in", "searches", "candidates", "collapsed"], "Int64"))
    frame = frame.astype({"margin": float}).fillna({"edge": ""})
    frame["settings"] = [json.dumps(without_paths(parsed(text))) for text in frame["settings"]]
    return frame[frame["settings"] != "{}"]


def settings_table(study: Study) -> Table | None:
    frame = _settings_used(study)
    if frame.empty:
        return None
    per_fold = bool((frame["searches"] > 1).any())
    counted_columns = {"candidates": "Candidates"}
    if frame["collapsed"].any():
        counted_columns["collapsed"] = "Collapsed"
    if per_fold:
        counted_columns["chosen_in"] = "Folds that chose it"
    digits = 2 if study.design.select_by == MEAN_RANK else 4
    rows: list[Row] = []
    for dataset in study.dataset_names:
        choices = frame[frame["dataset"] == dataset].sort_values("chosen_in", ascending=False, kind="stable")
        rows += [] if choices.empty else [Band(dataset)]
        for method in study.entry:
            for choice in choices[choices["method"] == method].itertuples():
                texts = [study.label[method], settings_text(parsed(choice.settings)), choice.edge or MISSING]
                counts = [getattr(choice, column) for column in counted_columns]
                numbers = [MISSING if pd.isna(n) else str(n) for n in counts]
                rows.append([*texts, *numbers, number(choice.margin, digits)])
    source = "a hold-out of the training rows" if study.design.given or study.design.nested else "the hold-out rows"
    caption = (
        f"The settings used, apart from each method's defaults. They were chosen on {source} from the number of "
        "candidates shown, or else fixed beforehand. A setting on the grid's edge is at its lowest or highest value, "
        "so a better one may lie beyond. The margin is the lead over the runner-up in the search's criterion "
        f"({study.design.criterion.title}), and is 0 for a tie."
    )
    if per_fold:
        caption += " Each fold has a search of its own. The margin is their median, and collapsed fits are their sum."
    if "collapsed" in counted_columns:
        caption += " A collapsed fit learned nothing, and a search passes over it unless all its fits collapse."
    header = ["Method", "Settings", "On the grid's edge", *counted_columns.values(), "Margin"]
    return Table("settings", caption, header, rows, text_columns=3, data=study.with_remarks(frame))


@dataclass(frozen=True)
class Sensitivity:
    method: str
    on_folds: bool  # or else on the hold-out rows
    grids: dict[str, pd.DataFrame]  # for each data set the main metric, lambda1 x lambda2
    chosen: dict[str, tuple[float, float]]
    other_settings: bool  # whether more than the lambdas varied, and was averaged over
    collapsed: set[tuple[str, float, float]]  # data set and lambdas, where any fit collapsed
    collapse_recorded: bool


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
                marks = points["collapsed"].astype("boolean")
                collapsed = set(points.loc[marks, ["dataset", *LAMBDAS]].itertuples(index=False, name=None))
                on_folds = source is study.sensitivity
                return Sensitivity(method, on_folds, grids, chosen, bool(others), collapsed, marks.notna().all())
    return None


def _points(source: pd.DataFrame, method: str) -> pd.DataFrame:
    """The method's rows with a column for each lambda."""
    rows = source[source["method"] == method]
    settings = [parsed(text) for text in rows["settings"]]
    for name in LAMBDAS:
        values = [each.get(name, "auto") for each in settings]
        rows = rows.assign(**{name: np.array([AT_AUTO if value == "auto" else value for value in values], float)})
    return rows


def sensitivity_figure(study: Study) -> Drawn:
    found = find_sensitivity(study)
    if found is None:
        return
    metric = study.metrics[study.main_metric]
    rows, columns = np.max([grid.shape for grid in found.grids.values()], axis=0)
    figure, all_axes = panels(len(found.grids), size=(max(0.9 + 0.54 * columns, 2.6), 0.9 + 0.42 * rows))
    outlined = False
    for axes, (dataset, grid) in zip(all_axes, found.grids.items(), strict=True):
        merit = grid.to_numpy() * metric.sign
        mesh = axes.pcolormesh(merit, cmap="Blues", vmin=min(np.nanmin(merit), np.nanmax(merit) - LEAST_COLOR_RANGE))
        for (row, column), value in np.ndenumerate(grid.to_numpy()):
            if np.isnan(value):
                continue
            dark = np.mean(mesh.to_rgba(merit[row, column])[:3]) < 0.55
            ink = "white" if dark else "black"
            text = f"{value:.3f}"
            if (dataset, grid.index[row], grid.columns[column]) in found.collapsed:
                axes.add_patch(Rectangle((column, row), 1, 1, facecolor="#E5E7EB", edgecolor="white"))
                text = f"{COLLAPSE_MARK}\n{text}"
                ink = GREY
            axes.text(column + 0.5, row + 0.5, text, ha="center", va="center", size=8, color=ink)
            if (grid.index[row], grid.columns[column]) == found.chosen.get(dataset):
                axes.add_patch(
                    Rectangle((column, row), 1, 1, fill=False, color=COLORS[1], lw=2, clip_on=False, zorder=2)
                )
                outlined = True
        for axis, values in ((axes.xaxis, grid.columns), (axes.yaxis, grid.index)):
            labels = ["auto" if value == AT_AUTO else f"{value:g}" for value in values]
            axis.set_ticks(np.arange(len(values)) + 0.5, labels)
        axes.set(title=literal(dataset), xlabel="λ₂", ylabel="λ₁")
        axes.tick_params(length=0)
        axes.spines[:].set_visible(False)
    source = f"as the mean over {folds_text(study)}" if found.on_folds else "scored on the hold-out rows alone"
    caption = (
        f"{metric.title} of {study.label[found.method]} as the penalties λ₁ and λ₂ vary, {source}. "
        "Darker is better, and each panel has its own colour scale."
    )
    keys = {}
    if outlined:
        keys["Chosen by the search"] = POINTS | Look(marker="s", markersize=11, fillstyle="none", color=COLORS[1])
    if found.collapsed:
        keys["Collapsed"] = _COLLAPSED | Look(markersize=5, color=GREY)
        caption += _COLLAPSE_NOTE
    if not found.collapse_recorded:
        caption += (
            " These fits were stored before lsmm told collapsed ones apart, so none is marked. Under the largest "
            "penalties, a score may be that of neighbours ranked by rounding noise."
        )
    if keys:
        legend(figure, keys)
    yield "figure1", figure, caption + " Scores are averaged over the grid's other settings." * found.other_settings


class Sweep(NamedTuple):
    setting: str
    values: dict[str, Setting]  # by their JSON; numbers ascend, and other values keep the config's order
    summary: pd.DataFrame  # dataset, method, setting, setting_value, metric, mean, std, collapsed


def _find_sweeps(study: Study) -> list[Sweep]:
    """One for each setting, over all methods that sweep it."""
    keys = ["dataset", "method", "setting", "setting_value"]
    points = study.sweeps.melt([*keys, "collapsed"], [name for name in study.metrics if name in study.sweeps], "metric")
    sweeps = []
    for setting, part in points.groupby("setting", sort=False):
        values = {text: without_paths(json.loads(text)) for text in part["setting_value"].unique()}
        if all(isinstance(value, int | float) for value in values.values()):
            values = dict(sorted(values.items(), key=lambda item: item[1]))
        folds = part.astype({"collapsed": "boolean"}).groupby([*keys, "metric"], sort=False)
        summary = folds["value"].agg(["mean", "std"]).assign(collapsed=folds["collapsed"].any()).reset_index()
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
                    marks = [f"{COLLAPSE_MARK} " if each else "" for each in scores["collapsed"].fillna(False)]
                    texts = map(mean_std, scores["mean"], scores["std"])
                    rows.append([title, *(mark + text for mark, text in zip(marks, texts, strict=True))])
    caption = f"{study.metrics[study.main_metric].title} as one setting varies: {scores_text(study)}."
    if any(sweep.setting != TRAINING_ROWS for sweep in sweeps):
        caption += f" {CAVEAT}"
    data = pd.concat([sweep.summary for sweep in sweeps], ignore_index=True)
    if data["collapsed"].any():
        caption += _COLLAPSE_NOTE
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
                if len(collapsed := line[line["collapsed"]]):
                    axes.plot(collapsed["place"], collapsed["mean"], **_COLLAPSED)
            (_axis_of_rows if is_curve else _axis_of_values)(axes, sweep)
            axes.set(title=literal(dataset), ylabel=literal(metric.title))
            axes.grid(axis="y")
        keys = {study.label[method]: each for method, each in by_method.items()}
        legend(figure, keys | {"Collapsed": _COLLAPSED} if points["collapsed"].any() else keys)
        if is_curve:
            caption = (
                f"{metric.title} against the number of training rows: {scores_text(study)}. The test rows are the "
                "same at every size. So are the settings, and any search for them used all training rows."
            )
        else:
            caption = f"{metric.title} as {sweep.setting} varies: {scores_text(study)}. The values are evenly spaced."
            caption += f" {CAVEAT}"
        if points["collapsed"].any():
            caption += _COLLAPSE_NOTE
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
