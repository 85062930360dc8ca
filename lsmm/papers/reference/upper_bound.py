"""The best grid point by the test rows, which bounds what any search could have reached and is never a result."""

import pandas as pd

from lsmm.evaluation.metric_names import METRICS
from lsmm.papers.reference.grid_tables import GRID_TITLES
from lsmm.reporting.study import Study
from lsmm.reporting.table import Band, Row, Table, number

_CELL = ["method", "metric", "dataset"]


def upper_bounds(points: pd.DataFrame) -> pd.Series:
    """By method, metric, data set and grid: the best mean over the folds that any one point has."""
    means = points.groupby(["method", "dataset", "grid", "lambda1", "lambda2"])[list(METRICS)].mean()
    by_grid = means.groupby(["method", "dataset", "grid"])
    best = by_grid.agg({name: "max" if metric.higher_is_better else "min" for name, metric in METRICS.items()})
    return best.rename_axis(columns="metric").stack().reorder_levels([*_CELL, "grid"])


def upper_bound_table(study: Study, points: pd.DataFrame) -> Table:
    """`points` holds the scores of every grid point on some of the study's folds."""
    names, bounds = list(points["dataset"].unique()), upper_bounds(points)
    searched = study.scores[study.scores["fold"].isin(points["fold"])].groupby(_CELL)["value"].mean()
    published = study.published.set_index(_CELL)["mean"]
    rows: list[Row] = []
    for metric in (name for name in METRICS if name in set(study.published["metric"])):
        rows.append(Band(METRICS[metric].heading))
        for method in points["method"].unique():
            cells = [(method, metric, name) for name in names]
            rows.append([f"{method}, as searched", *(number(searched[cell]) for cell in cells)])
            for grid, title in GRID_TITLES.items():
                rows.append([f"bound on {title.lower()}", *(number(bounds[(*cell, grid)]) for cell in cells)])
            rows.append(["published", *(number(published[cell]) for cell in cells)])
    caption = (
        f"Upper bounds, not results. Each bound is the best mean of any one grid point on the test rows of the first "
        f"{points['fold'].nunique()} folds, chosen for each metric apart. The searched rows are our results on the "
        "paper's grid and the same folds, and the published rows are over the paper's own ten folds."
    )
    return Table("upper_bound", caption, ["", *names], rows)
