import pandas as pd
import pytest

from lsmm._support.files import REFERENCE, ROOT
from lsmm.evaluation.metric_names import METRICS
from lsmm.papers.costs import upper_bounds
from lsmm.registry import ENTRIES
from lsmm.reporting.study import parsed
from lsmm.study.planning.config import read_config
from lsmm.study.planning.methods import grid_points
from lsmm.study.results import read_table

AUTHORS = read_config(ROOT / "workflow/studies/paper-authors-grid.yaml")["settings"]
N_FOLDS = 3


def test_a_bound_is_the_best_mean_of_one_point():
    values = {(1, 0): 0.9, (1, 1): 0.1, (10, 0): 0.6, (10, 1): 0.6}
    names = {"dataset": "d", "method": "m", "grid": "paper", "lambda2": 1}
    rows = [names | {"lambda1": a, "fold": fold} | dict.fromkeys(METRICS, value) for (a, fold), value in values.items()]
    bounds = upper_bounds(pd.DataFrame(rows))
    assert bounds["m", "paper", "d"] == pytest.approx(0.6)


@pytest.mark.parametrize("name", ["LSMM-SE", "LSMM-CL"])
def test_the_authors_grid_is_forty_times_the_papers(name):
    for ours, theirs in zip(grid_points(ENTRIES[name]), grid_points(ENTRIES[name], AUTHORS), strict=True):
        assert theirs == pytest.approx({setting: 40 * value for setting, value in ours.items()})


@pytest.mark.parametrize(("grid", "folder"), [("paper", REFERENCE), ("authors", REFERENCE / "authors-grid")])
def test_the_points_behind_the_bounds_hold_the_studys_own_scores(grid, folder):
    points = read_table(REFERENCE / "upper_bound.csv").query("grid == @grid")
    assert points.groupby(["dataset", "method", "fold"]).size().tolist() == [25] * 6 * N_FOLDS
    fits = read_table(folder / "fits.csv")
    fits = fits.join(pd.DataFrame(list(fits["settings"].map(parsed)))[["lambda1", "lambda2"]])
    scores = read_table(folder / "scores.csv").query("metric == 'average_precision'")
    both = points.merge(fits.merge(scores), on=["dataset", "method", "fold", "lambda1", "lambda2"])
    assert len(both) == 6 * N_FOLDS
    assert both["average_precision"].tolist() == pytest.approx(both["value"].tolist(), abs=1e-9)
