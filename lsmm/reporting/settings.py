"""Figures of a score as settings vary: LSMM's grid of lambdas, and any sweep."""

import numpy as np
from matplotlib.patches import Rectangle

from lsmm.reporting.canvas import COLORS, literal, panels
from lsmm.reporting.captions import file_stems
from lsmm.reporting.fit_tables import value_text
from lsmm.reporting.looks import Drawn, control_note, legend, looks
from lsmm.reporting.protocol import folds_text, scores_text
from lsmm.reporting.sensitivity import AT_DEFAULT, find_sensitivity
from lsmm.reporting.study import Study
from lsmm.reporting.sweeps import CAVEAT, find_sweeps

LEAST_COLOR_RANGE = 0.05  # so that a flat grid looks flat
CHARACTERS_PER_AXIS = 30  # beyond which the ticks' labels are slanted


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
    caption += " The outline marks the point that the search chose." * outlined
    yield "figure1", figure, caption + " Scores are averaged over the grid's other settings." * found.other_settings


def sweep_figures(study: Study) -> Drawn:
    """One for each setting, with a panel per data set and a line per method."""
    sweeps, metric = find_sweeps(study), study.metrics[study.main_metric]
    stems = file_stems(sweep.setting for sweep in sweeps)
    for sweep in sweeps:
        points = sweep.summary[sweep.summary["metric"] == study.main_metric].dropna(subset="mean")
        if points.empty:
            continue
        places = {text: place for place, text in enumerate(sweep.values)}
        points = points.assign(place=points["setting_value"].map(places)).sort_values("place")
        methods = [method for method in study.entry if method in set(points["method"])]
        datasets = [name for name in study.dataset_names if name in set(points["dataset"])]
        by_method = looks(methods, study.control)
        ticks = [literal(value_text(value)) for value in sweep.values.values()]
        figure, all_axes = panels(len(datasets))
        for axes, dataset in zip(all_axes, datasets, strict=True):
            for method, line in points[points["dataset"] == dataset].groupby("method"):
                axes.plot(line["place"], line["mean"], **by_method[method])
                low, high = line["mean"] - line["std"], line["mean"] + line["std"]
                axes.fill_between(line["place"], low, high, color=by_method[method]["color"], alpha=0.12, linewidth=0)
            axes.set_xticks(range(len(ticks)), ticks)
            if sum(map(len, ticks)) > CHARACTERS_PER_AXIS:
                axes.set_xticklabels(ticks, rotation=40, ha="right")
            axes.set(title=literal(dataset), xlabel=literal(sweep.setting), ylabel=literal(metric.title))
            axes.grid(axis="y")
        legend(figure, {study.label[method]: each for method, each in by_method.items()})
        caption = f"{metric.title} as {sweep.setting} varies: {scores_text(study)}. The values are evenly spaced."
        yield f"sweep_{stems[sweep.setting]}", figure, f"{caption} {CAVEAT}{control_note(study, methods)}"
