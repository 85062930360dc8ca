"""Every figure that a study supports. Each function yields its name, figure and caption, or nothing."""

from collections.abc import Iterator
from typing import Any

import numpy as np
from matplotlib.axis import Axis
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.patches import Rectangle
from matplotlib.ticker import FuncFormatter, LogLocator, MaxNLocator, NullLocator

from lsmm._support.files import PathLike
from lsmm.evaluation.metric_names import METRICS
from lsmm.evaluation.statistics import SIGNIFICANCE
from lsmm.reporting.canvas import COLORS, GREY, MARKERS, literal, panels, save, style
from lsmm.reporting.captions import write_captions
from lsmm.reporting.rank_diagram import rank_diagram
from lsmm.reporting.reproduction import AGREEMENT, compare_cells
from lsmm.reporting.sensitivity import AT_DEFAULT, find_sensitivity
from lsmm.reporting.study import PROPOSED, Study, counted, parsed

Drawn = Iterator[tuple[str, Figure, str]]
SHORTEST_TIME = 0.001  # seconds; a logarithmic axis has no zero
LEAST_COLOR_RANGE = 0.05  # so that a flat grid looks flat
DASHES = ["-", "--", ":", "-."]


def write_figures(study: Study, folder: PathLike) -> None:
    """Each figure as PDF and PNG, and their captions."""
    captions = {}
    with style():
        for draw in (sensitivity_figure, reproduction_figure, rank_figures, convergence_figure, time_figure):
            for name, figure, caption in draw(study):
                save(figure, folder, name)
                captions[name] = caption
    write_captions(folder, captions)


def sensitivity_figure(study: Study) -> Drawn:
    found = find_sensitivity(study)
    if found is None:
        return
    metric = METRICS[study.main_metric]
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
    source = (
        f"the mean over {counted(study.folds, 'fold')}" if found.on_folds else "on the search's hold-out rows alone"
    )
    caption = (
        f"{metric.title} of {study.label[found.method]} as the penalties λ₁ and λ₂ vary, {source}. "
        "Darker is better, on each panel's own scale."
    )
    caption += " The outline marks the choice of the search." * outlined
    yield "figure1", figure, caption + " Other settings of the grid are averaged over." * found.other_settings


def reproduction_figure(study: Study) -> Drawn:
    cells = compare_cells(study)
    if cells.empty:
        return
    looks = {name: _look(position) for position, name in enumerate(cells["dataset"].unique())}
    metrics = [metric for metric in METRICS if (cells["metric"] == metric).any()]
    figure, all_axes = panels(len(metrics), size=(3.1, 3.0))
    for axes, metric in zip(all_axes, metrics, strict=True):
        part = cells[cells["metric"] == metric]
        for dataset, each in part.groupby("dataset", sort=False):
            agrees = each["verdict"] == "agrees"
            for points, fill in ((each[agrees], "full"), (each[~agrees], "none")):
                axes.plot(points["published_mean"], points["mean"], ls="", ms=4.5, fillstyle=fill, **looks[dataset])
        limits = min(axes.get_xlim()[0], axes.get_ylim()[0]), max(axes.get_xlim()[1], axes.get_ylim()[1])
        axes.plot(limits, limits, color=GREY, linewidth=0.8, zorder=1)
        axes.set(title=METRICS[metric].heading, xlabel="Published", ylabel="Ours", xlim=limits, ylim=limits)
        axes.locator_params(nbins=5)
    _legend(figure, {name: {**look, "ls": ""} for name, look in looks.items()})
    caption = (
        "Our mean against the published one, a point for each method and data set. The line marks equality. "
        f"A filled point agrees within {AGREEMENT} standard errors."
    )
    yield "reproduction", figure, caption


def rank_figures(study: Study) -> Drawn:
    emphasised = {study.label[method] for method in study.foreground}
    for metric, ranks in study.friedman.groupby("metric", sort=False):
        test = ranks.iloc[0]
        mean_ranks = ranks.set_index("method")["mean_rank"].rename(study.label)
        caption = (
            f"{METRICS[metric].title}: mean rank over {test['datasets']} data sets, the best on the left. A bar joins "
            "methods that Nemenyi's test cannot tell apart at 0.05."
        )
        caption += " LSMM, AutoLSMM and any methods from outside the package are in blue." * bool(emphasised)
        if test["p_value"] >= SIGNIFICANCE:
            caption += " Friedman's test finds no difference among the methods."
        yield f"ranks_{metric}", rank_diagram(mean_ranks, test["critical_difference"], emphasised), caption


def convergence_figure(study: Study) -> Drawn:
    first_folds = study.fits[study.fits["fold"] == study.fits["fold"].min()]
    fitted = {(fit.dataset, fit.method): fit.objective_curve for fit in first_folds.itertuples()}
    curves: dict[str, dict[str, Any]] = {}
    for dataset in study.dataset_names:
        for method, entry in study.entry.items():
            values = np.array(parsed(fitted.get((dataset, method), "")) or [], dtype=float)
            if len(values) > 1 and np.isfinite(values).all() and np.ptp(values) > 0:
                curves.setdefault(dataset, {}).setdefault(entry, (values - values.min()) / np.ptp(values))
    if not curves:
        return
    looks: dict[str, dict[str, Any]] = {
        entry: {"color": COLORS[position % len(COLORS)], "ls": DASHES[position // len(COLORS) % len(DASHES)]}
        for position, entry in enumerate(_entries(study))
        if any(entry in each for each in curves.values())
    }
    figure, all_axes = panels(len(curves))
    for axes, (dataset, by_entry) in zip(all_axes, curves.items(), strict=True):
        for entry, values in by_entry.items():
            axes.plot(values, **looks[entry])
        axes.set(title=literal(dataset), xlabel="Step", ylabel="Objective, scaled")
        axes.xaxis.set_major_locator(MaxNLocator(5, integer=True))
        axes.grid(axis="y")
    _legend(figure, {study.entry_label[entry]: look for entry, look in looks.items()})
    caption = (
        "Each objective during training on the first fold, at the settings used (for a learner, those of its first "
        "classifier). The objectives differ, so each is scaled to run from 1 at its highest to 0 at its lowest."
    )
    yield "convergence", figure, caption


def time_figure(study: Study) -> Drawn:
    seconds = study.fits.groupby(["dataset", "method"])["fit_seconds"].median().reset_index()
    points = study.summary[study.summary["metric"] == study.main_metric].merge(seconds)
    points = points.dropna(subset=["mean", "fit_seconds"])
    if points["method"].nunique() < 2:
        return
    drawn = {study.entry[method] for method in points["method"]}
    looks = {entry: _look(position) for position, entry in enumerate(_entries(study)) if entry in drawn}
    datasets = [name for name in study.dataset_names if (points["dataset"] == name).any()]
    figure, all_axes = panels(len(datasets))
    for axes, dataset in zip(all_axes, datasets, strict=True):
        for point in points[points["dataset"] == dataset].itertuples():
            fill = "none" if study.classifier[point.method] == "ML-KNN" else "full"
            look = looks[study.entry[point.method]]
            axes.plot(max(point.fit_seconds, SHORTEST_TIME), point.mean, fillstyle=fill, ms=6, **look)
        axes.set(title=literal(dataset), xscale="log", xlabel="Seconds to train")
        axes.set_ylabel(METRICS[study.main_metric].heading)
        _plain_log_ticks(axes.xaxis)
        axes.grid()
    _legend(figure, {study.entry_label[entry]: {**look, "ls": ""} for entry, look in looks.items()})
    caption = f"{METRICS[study.main_metric].title} against the median time to train on one fold, without the search."
    caption += " Hollow points are ML-KNN." * ("ML-KNN" in study.classifier.values())
    caption += f" Shorter times are drawn at {SHORTEST_TIME} s." * bool((points["fit_seconds"] < SHORTEST_TIME).any())
    yield "accuracy_and_time", figure, caption


def _entries(study: Study) -> list[str]:
    """LSMM first, so that it has the same colours in every study."""
    return sorted(study.entry_label, key=lambda entry: entry not in PROPOSED)


def _look(position: int) -> dict[str, Any]:
    # The two lengths share no factor, so 56 positions look different.
    return {"color": COLORS[position % len(COLORS)], "marker": MARKERS[position % len(MARKERS)]}


def _legend(figure: Figure, looks: dict[str, dict[str, Any]]) -> None:
    """To the right of the panels; saving widens the figure to fit it."""
    handles = [Line2D([], [], **look) for look in looks.values()]
    columns = int(np.ceil(len(looks) / (4.5 * figure.get_figheight())))
    figure.legend(handles, list(map(literal, looks)), loc="center left", bbox_to_anchor=(1, 0.5), ncols=columns)


def _plain_log_ticks(axis: Axis) -> None:
    low, high = axis.get_view_interval()
    axis.set_major_locator(LogLocator(subs=(1.0,) if high / low > 50 else (1.0, 2.0, 5.0), numticks=7))
    axis.set_major_formatter(FuncFormatter(lambda value, _: f"{value:g}"))
    axis.set_minor_locator(NullLocator())
