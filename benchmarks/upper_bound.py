"""The best that any search could have reached on the three data sets that fall short of the paper. Nothing is timed.

Every point of both grids is scored on the test rows, so this gives an upper bound and never a result. It uses BR-KNN,
the one classifier whose average precision the paper prints. Each part goes to results/upper-bound/ when it is done,
and a later run carries on from there. The manual's page of results has the summary.
"""

from itertools import product
from pathlib import Path

import pandas as pd

from benchmarks.authors_code import SHORT, Options, reference_folds
from benchmarks.common import scores_under
from lsmm._support.entries import build
from lsmm._support.files import ROOT
from lsmm._support.validation import dense
from lsmm.evaluation.splits import derive_seed
from lsmm.learners.lsmm.clusters import cluster_rows
from lsmm.learners.lsmm.estimator import fit_apart
from lsmm.registry import ENTRIES
from lsmm.study.planning.config import read_config
from lsmm.study.planning.methods import grid_points
from lsmm.study.results import read_table, write_table

FOLDER = ROOT / "results" / "upper-bound"
GRIDS = {"paper": {}, "authors": read_config(ROOT / "workflow/studies/paper-authors-grid.yaml")["settings"]}
PARTS = list(product(range(3), SHORT, ("LSMM-SE", "LSMM-CL")))


def part_file(number: int, name: str, learner: str) -> Path:
    """The scores of both grids on one fold, computed unless they are there."""
    file = FOLDER / f"{name}-{learner}-{number}.csv"
    if file.exists():
        return file
    entry, fold = ENTRIES[learner], next(reference_folds(name, f"{number}-{number}", Options()))
    unfitted = build(entry, {"verbose": False}, derive_seed(0, name, fold.name))
    assert unfitted is not None
    clusters = None
    if unfitted.partition == "cluster":
        clusters = cluster_rows(dense(fold.X_train), unfitted.n_clusters, unfitted.random_state)
    rows = []
    for grid, settings in GRIDS.items():
        points = grid_points(entry, settings)
        for position, metric in fit_apart(unfitted, fold.X_train, fold.Y_train, points, clusters):
            names = {"dataset": name, "method": f"BR-KNN-{learner}", "fold": number, "grid": grid}
            rows.append(names | points[position] | scores_under(metric, fold))
    FOLDER.mkdir(parents=True, exist_ok=True)
    write_table(pd.DataFrame(rows), file)
    return file


def main() -> None:
    write_table(pd.concat(read_table(part_file(*part)) for part in PARTS), FOLDER / "upper_bound.csv")
    print(f"Wrote {FOLDER / 'upper_bound.csv'}")
