"""What our departures from the LSMM paper cost, and how far a better search could go, by the stored measurements."""

from functools import cache

import pandas as pd

from lsmm._support.files import REFERENCE
from lsmm.papers.reproduction import published
from lsmm.reporting.settings import GRID_METHOD, LAMBDAS
from lsmm.reporting.study import MAIN_METRIC, parsed
from lsmm.study.results import open_table, read_table

DEPARTURES = REFERENCE / "departures.csv"
UPPER_BOUND = REFERENCE / "upper_bound.csv"
DATASETS = ["arts", "slashdot"]
_CELL = ["method", "dataset"]


def upper_bounds(points: pd.DataFrame) -> pd.Series:
    """By method, grid and data set: the best mean average precision over the folds that any one point has."""
    keys = ["method", "grid", "dataset"]
    return points.groupby([*keys, *LAMBDAS])[MAIN_METRIC].mean().groupby(keys).max()


def within_reach() -> pd.Series:
    """By method and data set: whether some point of either grid reaches the published score on the test rows."""
    bounds = upper_bounds(read_table(UPPER_BOUND)).groupby(_CELL).max()
    return bounds >= published().set_index(["metric", *_CELL])["mean"][MAIN_METRIC][bounds.index]


def _gain_of_choosing_by_precision(dataset: str) -> float:
    """On the folds for which every grid point's test scores are stored."""
    of_method = f"dataset == '{dataset}' and method == '{GRID_METHOD}'"
    search = open_table(REFERENCE, "search").query(of_method)
    tested = read_table(UPPER_BOUND).query(f"{of_method} and grid == 'paper'").groupby(LAMBDAS)[MAIN_METRIC].mean()

    def on_test_rows(position: int) -> float:
        settings = parsed(search.loc[position, "settings"])
        return tested[tuple(settings[name] for name in LAMBDAS)]

    return on_test_rows(search[MAIN_METRIC].idxmax()) - on_test_rows(search["chosen"].idxmax())


@cache
def gains() -> pd.DataFrame:
    """By departure and data set: what undoing it adds to the average precision of BR-KNN with LSMM-SE."""
    fits = read_table(DEPARTURES).query("undone != 'protocol'")
    scores = fits.pivot(index="undone", columns="dataset", values=MAIN_METRIC)[DATASETS]
    found = scores.drop("none") - scores.loc["none"]
    found.loc["criterion"] = [_gain_of_choosing_by_precision(dataset) for dataset in DATASETS]
    return found


@cache
def slashdot_losses() -> pd.DataFrame:
    """By method: the Hamming loss on slashdot under our protocol, under the authors', and as published."""
    theirs = read_table(DEPARTURES).query("undone == 'protocol'").groupby("method")["hamming_loss"].mean()
    cell = "dataset == 'slashdot' and metric == 'hamming_loss'"
    columns = {
        "ours": open_table(REFERENCE, "scores").query(cell).groupby("method")["value"].mean(),
        "authors": theirs,
        "published": published().query(cell).set_index("method")["mean"],
    }
    return pd.DataFrame(columns).loc[theirs.index]
