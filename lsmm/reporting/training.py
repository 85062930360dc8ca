"""The fits themselves: their time, their objectives and the hubs under their distances."""

import json

import numpy as np
import pandas as pd
from matplotlib.ticker import MaxNLocator
from numpy.typing import NDArray

from lsmm.reporting.canvas import (
    COLORS,
    GREY,
    POINTS,
    Dash,
    Drawn,
    Fill,
    Look,
    legend,
    literal,
    look,
    looks,
    panels,
    plain_log_ticks,
)
from lsmm.reporting.study import MOST_COMPARED, PROPOSED, Study, control_note, listed
from lsmm.reporting.table import MISSING, Table, number

FROM_ANOTHER_RUN = "†"
SHORTEST_TIME = 0.001  # seconds; a logarithmic axis has no zero
MOST_MARKERS = 12  # methods that a reader can tell apart by their markers
DASHES: list[Dash] = ["-", "--", ":", "-."]
FILLS: dict[str, Fill] = {"ML-KNN": "none", "SoftKNN": "left"}
_CELL = ["dataset", "method"]


def _training_times(study: Study) -> pd.DataFrame:
    """Each method's median over the folds of a data set, its clock, and the stored study that measured it, if any."""
    fits = study.fits.dropna(subset="fit_seconds").groupby(_CELL, sort=False)
    return fits.agg({"fit_seconds": "median", "clock": "first", "measured_in": "first"}).reset_index()


def _unit(times: pd.DataFrame) -> str:
    clocks = set(times["clock"])
    return "CPU seconds" if clocks == {"cpu"} else "Wall-clock seconds" if clocks == {"wall"} else "Seconds"


def _times_note(study: Study, times: pd.DataFrame) -> str:
    """A caption's sentences about how the times were measured, and where."""
    note = " The search for settings is not included."
    if wall := [study.label[method] for method in times.loc[times["clock"] == "wall", "method"].unique()]:
        if (times["clock"] == "cpu").any():
            note += f" Times of {listed(wall)} are wall-clock times, and the others CPU times."
        note += " A wall-clock time depends on what else ran on the machine."
    if names := [name for name in times["measured_in"].unique() if name]:
        note += f" Times marked {FROM_ANOTHER_RUN} were measured earlier, in the stored study {listed(names)}."
        stored = study.provenance["extends"]
        if stored and stored["extends"]:
            note += (
                " They come from several runs, perhaps on different machines, so they may compare neither with each "
                "other nor with the unmarked times."
            )
        else:
            note += " That run may have used another machine, so they may not compare with the unmarked times."
    return note


def time_table(study: Study) -> Table | None:
    times = _training_times(study)
    folds = "" if study.design.given else " on one fold, as the median over the folds"
    caption = f"{_unit(times)} to train{folds}.{_times_note(study, times)}"
    marks = [f"{FROM_ANOTHER_RUN} " if name else "" for name in times["measured_in"]]
    texts = [mark + number(seconds, 2) for mark, seconds in zip(marks, times["fit_seconds"], strict=True)]
    return _by_dataset(study, "training_time", caption, times, texts)


def time_figure(study: Study) -> Drawn:
    metric = study.metrics[study.main_metric]
    points = study.summary[study.summary["metric"] == study.main_metric].merge(_training_times(study))
    points = points.dropna(subset="mean")
    methods = list(points["method"].unique())
    if len(methods) < 2:
        return
    if len(methods) > MOST_MARKERS:
        yield from _time_figure_in_rows(study, points)
        return
    by_entry = _entry_looks(study)
    by_method = {
        method: by_entry[study.entry[method]] | POINTS
        | Look(fillstyle=FILLS.get(study.classifier[method], "full"), markersize=10 if method == study.control else 6)
        for method in methods
    }  # fmt: skip
    datasets = [name for name in study.dataset_names if (points["dataset"] == name).any()]
    figure, all_axes = panels(len(datasets))
    for axes, dataset in zip(all_axes, datasets, strict=True):
        for point in points[points["dataset"] == dataset].itertuples():
            place = max(point.fit_seconds, SHORTEST_TIME), point.mean
            axes.plot(*place, **by_method[point.method])
            if point.measured_in:
                axes.annotate(FROM_ANOTHER_RUN, place, (4, 2), textcoords="offset points", size=7, color=GREY)
        axes.set(title=literal(dataset), xscale="log", xlabel=f"{_unit(points)} to train", ylabel=literal(metric.title))
        plain_log_ticks(axes.xaxis)
        axes.grid()
    shown = {study.label[method]: each for method, each in by_method.items()}
    if points["measured_in"].ne("").any():
        shown["Timed in a stored study"] = POINTS | Look(marker=r"$\dagger$", color=GREY, markersize=7)
    legend(figure, shown)
    seconds = "the time to train" if study.design.given else "the median time to train on one fold"
    caption = f"{metric.title} against {seconds}.{control_note(study, methods)}"
    if (points["fit_seconds"] < SHORTEST_TIME).any():
        caption += f" Shorter times are drawn at {SHORTEST_TIME} s."
    yield "accuracy_and_time", figure, caption + _times_note(study, points)


def _time_figure_in_rows(study: Study, points: pd.DataFrame) -> Drawn:
    """A named row for each method, the best first, in place of a legend of too many markers."""
    metric = study.metrics[study.main_metric]
    points = points.assign(fit_seconds=points["fit_seconds"].clip(lower=SHORTEST_TIME))
    overall = points.groupby("method").agg({"mean": "mean", "fit_seconds": "median", "measured_in": "max"})
    overall = overall.sort_values("mean", ascending=not metric.higher_is_better, kind="stable")
    rows = points["method"].map(overall.index.get_loc)
    colors = [COLORS[0] if method in study.foreground else "black" for method in overall.index]
    figure, (of_score, of_time) = panels(2, size=(3.5, 0.8 + 0.17 * len(overall)))
    for axes, column in ((of_score, "mean"), (of_time, "fit_seconds")):
        axes.scatter(points[column], rows, s=22, marker="|", color=GREY, linewidths=0.8)
        axes.scatter(overall[column], range(len(overall)), s=22, color=colors, zorder=3)
        axes.set(yticks=range(len(overall)), yticklabels=[], ylim=(len(overall) - 0.5, -0.5))
        axes.grid()
    marks = [f" {FROM_ANOTHER_RUN}" if name else "" for name in overall["measured_in"]]
    of_score.set_yticklabels(
        [literal(study.label[name]) + mark for name, mark in zip(overall.index, marks, strict=True)]
    )
    of_score.set_xlabel(literal(metric.title))
    of_time.set(xscale="log", xlabel=f"{_unit(points)} to train")
    plain_log_ticks(of_time.xaxis)
    caption = (
        f"{metric.title} and the time to train, which is drawn as at least {SHORTEST_TIME} s. A stroke is one data "
        "set, and a dot is the mean score or the median time over them."
    )
    if blue := list(dict.fromkeys(study.entry[method] for method in study.foreground)):
        caption += f" Blue marks {'the control' if study.control else listed(blue)}."
    yield "accuracy_and_time", figure, caption + _times_note(study, points)


def convergence_figure(study: Study) -> Drawn:
    first_folds = study.fits[study.fits["fold"] == study.fits["fold"].min()]
    fitted = {(fit.dataset, fit.method): fit.objective_curve for fit in first_folds.itertuples()}
    curves: dict[str, dict[str, NDArray[np.float64]]] = {}
    for dataset in study.dataset_names:
        for method, entry in study.entry.items():
            values = np.array(json.loads(fitted.get((dataset, method)) or "[]"), dtype=float)
            if len(values) > 1 and np.isfinite(values).all() and np.ptp(values) > 0:
                curves.setdefault(dataset, {}).setdefault(entry, (values - values.min()) / np.ptp(values))
    if not curves:
        return
    by_entry = {
        entry: _line_look(position, each)
        for position, (entry, each) in enumerate(_entry_looks(study).items())
        if any(entry in drawn for drawn in curves.values())
    }
    methods = [method for method, entry in study.entry.items() if entry in by_entry]
    note = control_note(study, methods)
    keys = {study.entry_label[entry]: each for entry, each in by_entry.items()}
    lines = {
        dataset: {study.entry_label[entry]: values for entry, values in drawn.items()}
        for dataset, drawn in curves.items()
    }
    if len(keys) > max(MOST_COMPARED, len(lines)):  # a panel for each method is then less crowded
        note = ""
        lines = {name: {dataset: each[name] for dataset, each in lines.items() if name in each} for name in keys}
        keys = {dataset: _line_look(position, look(position)) for position, dataset in enumerate(curves)}
    figure, all_axes = panels(len(lines), size=(3.3, 2.7) if len(lines) <= MOST_COMPARED else (2.3, 1.9))
    for axes, (title, named) in zip(all_axes, lines.items(), strict=True):
        for name, values in named.items():
            axes.plot(values, **keys[name])
        axes.set(title=literal(title), xlabel="Step", ylabel="Objective, scaled")
        axes.xaxis.set_major_locator(MaxNLocator(5, integer=True))
        axes.grid(axis="y")
    legend(figure, keys)
    caption = (
        "Each method's objective during training on the first fold. A metric learner is shown at the settings that "
        "were chosen for its first classifier. The objectives differ, so each is scaled to run from 1 at its highest "
        "to 0 at its lowest."
    )
    yield "convergence", figure, caption + note


def _line_look(position: int, colored: Look) -> Look:
    """Dashes tell apart the lines whose colours repeat."""
    return colored | Look(marker="", linestyle=DASHES[position // len(COLORS) % len(DASHES)])


def hubness_table(study: Study) -> Table | None:
    caption = (
        "Hubness under each distance: the skewness of how often a training row is among the neighbours of others, "
        "averaged over labels and folds. A larger value means that a few rows are neighbours of many."
    )
    frame = study.fits.dropna(subset="skewness").groupby(_CELL, sort=False)["skewness"].mean().reset_index()
    return _by_dataset(study, "hubness", caption, frame, [number(value, 2) for value in frame["skewness"]])


def _entry_looks(study: Study) -> dict[str, Look]:
    """LSMM comes first, so that it has the same colours in every study without a control."""
    entries = sorted(study.entry_label, key=lambda entry: entry not in PROPOSED)
    return looks(entries, study.entry.get(study.control, ""))


def _by_dataset(study: Study, name: str, caption: str, frame: pd.DataFrame, texts: list[str]) -> Table | None:
    """Methods x data sets, from a text for each row of the frame."""
    if frame.empty:
        return None
    wide = frame.assign(text=texts).pivot(index="method", columns="dataset", values="text")
    wide = wide.reindex(columns=study.dataset_names).astype(object).fillna(MISSING)
    rows = [[study.label[method], *wide.loc[method]] for method in study.entry if method in wide.index]
    return Table(name, caption, ["Method", *study.dataset_names], rows, data=study.with_remarks(frame))
