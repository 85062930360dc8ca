"""Every figure that a study supports. Each function yields its name, figure and caption, or nothing."""

import json

import numpy as np
from matplotlib.ticker import MaxNLocator
from numpy.typing import NDArray

from lsmm._support.files import PathLike
from lsmm.evaluation.metric_names import METRICS
from lsmm.evaluation.ranks import control_difference
from lsmm.evaluation.statistics import SIGNIFICANCE
from lsmm.reporting.canvas import COLORS, GREY, literal, panels, save, style
from lsmm.reporting.captions import file_stems, write_captions
from lsmm.reporting.fit_tables import FROM_ANOTHER_RUN, stored_times_note, training_times
from lsmm.reporting.label_figures import frequency_figures
from lsmm.reporting.looks import Dash, Drawn, Look, control_note, legend, looks, plain_log_ticks
from lsmm.reporting.rank_diagram import control_diagram, rank_diagram
from lsmm.reporting.reproduction import AGREEMENT, compare_cells, departures
from lsmm.reporting.setting_figures import sensitivity_figure, sweep_figures
from lsmm.reporting.study import PROPOSED, Study, listed

SHORTEST_TIME = 0.001  # seconds; a logarithmic axis has no zero
DASHES: list[Dash] = ["-", "--", ":", "-."]
FILLS = {"ML-KNN": ("none", "Hollow"), "SoftKNN": ("left", "Half-filled")}
NO_DIFFERENCE = " Friedman's test finds no difference among the methods, so none should be read from this diagram."
POINTS = Look(linestyle="")


def write_figures(study: Study, folder: PathLike) -> None:
    """Each figure as PDF and PNG, and their captions."""
    drawers = (
        *(sensitivity_figure, sweep_figures, reproduction_figure, rank_figures),
        *(frequency_figures, convergence_figure, time_figure),
    )
    captions = {}
    with style():
        for draw in drawers:
            for name, figure, caption in draw(study):
                save(figure, folder, name)
                captions[name] = caption
    write_captions(folder, captions)


def reproduction_figure(study: Study) -> Drawn:
    cells = compare_cells(study)
    if cells.empty or study.is_tailored:
        return
    by_dataset = {name: each | POINTS for name, each in looks(list(cells["dataset"].unique())).items()}
    metrics = [metric for metric in METRICS if (cells["metric"] == metric).any()]
    figure, all_axes = panels(len(metrics), size=(3.1, 3.0))
    for axes, metric in zip(all_axes, metrics, strict=True):
        part = cells[cells["metric"] == metric]
        for dataset, each in part.groupby("dataset", sort=False):
            agrees = each["verdict"] == "agrees"
            for points, fill in ((each[agrees], "full"), (each[~agrees], "none")):
                axes.plot(points["published_mean"], points["mean"], ms=4.5, fillstyle=fill, **by_dataset[dataset])
        limits = min(axes.get_xlim()[0], axes.get_ylim()[0]), max(axes.get_xlim()[1], axes.get_ylim()[1])
        axes.plot(limits, limits, color=GREY, linewidth=0.8, zorder=1)
        axes.set(title=METRICS[metric].heading, xlabel="Published", ylabel="Ours", xlim=limits, ylim=limits)
        axes.locator_params(nbins=5)
    legend(figure, by_dataset)
    caption = (
        "Our mean against the published mean, with one point per method and data set. The line marks equality. "
        f"A point is filled if the two agree within {AGREEMENT} standard errors."
    )
    yield "reproduction", figure, " ".join([caption, *departures(study)])


def rank_figures(study: Study) -> Drawn:
    """For each metric Nemenyi's diagram, and with a control that of the Bonferroni-Dunn test."""
    emphasised, stems = {study.label[method] for method in study.foreground}, file_stems(study.metrics)
    for metric, ranks in study.friedman.groupby("metric", sort=False):
        test, methods = ranks.iloc[0], list(ranks["method"])
        mean_ranks = ranks.set_index("method")["mean_rank"].rename(study.label)
        title = study.metrics[metric].title
        start = f"{title}: mean rank over {test['datasets']} data sets, with the best on the left."
        end = NO_DIFFERENCE if test["p_value"] >= SIGNIFICANCE else ""
        if study.control in methods:
            control, difference = study.label[study.control], control_difference(len(ranks), test["datasets"])
            caption = (
                f"{start} The blue bar reaches one critical difference to each side of {control}. A method beyond it "
                f"differs from the control by the Bonferroni-Dunn test at 0.05.{end}"
            )
            yield f"control_{stems[metric]}", control_diagram(mean_ranks, difference, control), caption
        caption = f"{start} A bar joins methods that Nemenyi's test cannot tell apart at 0.05."
        if blue := list(dict.fromkeys(study.entry[method] for method in study.foreground if method in methods)):
            caption += f" Blue marks {'the control' if study.control else listed(blue)}."
        yield f"ranks_{stems[metric]}", rank_diagram(mean_ranks, test["critical_difference"], emphasised), caption + end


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
        entry: each | Look(marker="", linestyle=DASHES[position // len(COLORS) % len(DASHES)])
        for position, (entry, each) in enumerate(_entry_looks(study).items())
        if any(entry in drawn for drawn in curves.values())
    }
    figure, all_axes = panels(len(curves))
    for axes, (dataset, drawn) in zip(all_axes, curves.items(), strict=True):
        for entry, values in drawn.items():
            axes.plot(values, **by_entry[entry])
        axes.set(title=literal(dataset), xlabel="Step", ylabel="Objective, scaled")
        axes.xaxis.set_major_locator(MaxNLocator(5, integer=True))
        axes.grid(axis="y")
    legend(figure, {study.entry_label[entry]: each for entry, each in by_entry.items()})
    caption = (
        "Each method's objective during training on the first fold. A metric learner is shown at the settings that "
        "were chosen for its first classifier. The objectives differ, so each is scaled to run from 1 at its highest "
        "to 0 at its lowest."
    )
    methods = [method for method, entry in study.entry.items() if entry in by_entry]
    yield "convergence", figure, caption + control_note(study, methods)


def time_figure(study: Study) -> Drawn:
    metric = study.metrics[study.main_metric]
    points = study.summary[study.summary["metric"] == study.main_metric].merge(training_times(study))
    points = points.dropna(subset="mean")
    methods = list(points["method"].unique())
    if len(methods) < 2:
        return
    drawn = {study.entry[method] for method in methods}
    by_entry = {entry: each | POINTS for entry, each in _entry_looks(study).items() if entry in drawn}
    datasets = [name for name in study.dataset_names if (points["dataset"] == name).any()]
    figure, all_axes = panels(len(datasets))
    for axes, dataset in zip(all_axes, datasets, strict=True):
        for point in points[points["dataset"] == dataset].itertuples():
            fill, _ = FILLS.get(study.classifier[point.method], ("full", ""))
            place = max(point.fit_seconds, SHORTEST_TIME), point.mean
            size = Look(markersize=10 if point.method == study.control else 6)
            axes.plot(*place, fillstyle=fill, **by_entry[study.entry[point.method]] | size)
            if point.measured_in:
                axes.annotate(FROM_ANOTHER_RUN, place, (4, 2), textcoords="offset points", size=7, color=GREY)
        axes.set(title=literal(dataset), xscale="log", xlabel="Seconds to train", ylabel=literal(metric.title))
        plain_log_ticks(axes.xaxis)
        axes.grid()
    legend(figure, {study.entry_label[entry]: each for entry, each in by_entry.items()})
    seconds = "the time to train" if study.design.given else "the median time to train on one fold"
    caption = f"{metric.title} against {seconds}, not counting the search for settings."
    caption += control_note(study, methods)
    for classifier, (_, word) in FILLS.items():
        if classifier in study.classifier.values():
            caption += f" {word} points are {classifier}."
    if (points["fit_seconds"] < SHORTEST_TIME).any():
        caption += f" Shorter times are drawn at {SHORTEST_TIME} s."
    if points["measured_in"].ne("").any():
        caption += f" {stored_times_note(study, points)}"
    yield "accuracy_and_time", figure, caption


def _entry_looks(study: Study) -> dict[str, Look]:
    """LSMM comes first, so that it has the same colours in every study without a control."""
    entries = sorted(study.entry_label, key=lambda entry: entry not in PROPOSED)
    return looks(entries, study.entry.get(study.control, ""))
