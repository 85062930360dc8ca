"""The best that any search could have reached on the three data sets that fall short of the paper. Nothing is timed.

Every point of both grids is scored on the test rows, so this gives an upper bound and never a result. It uses BR-KNN,
the one classifier whose average precision the paper prints. Each part goes to results/upper-bound/ when it is done,
and a later run carries on from there. The manual's page of results has the summary.
"""

from itertools import product
from pathlib import Path

import pandas as pd

from benchmarks.common import prepared_folds, scores_under
from lsmm._support.entries import build
from lsmm._support.files import REFERENCE, ROOT
from lsmm.evaluation.splits import derive_seed
from lsmm.learners.lsmm.estimator import fit_apart
from lsmm.registry import ENTRIES
from lsmm.study.planning.config import read_config
from lsmm.study.planning.methods import grid_points
from lsmm.study.results import read_provenance, read_table, write_table

FOLDER = ROOT / "results" / "upper-bound"
GRIDS = {"paper": {}, "authors": read_config(ROOT / "workflow/studies/paper-authors-grid.yaml")["settings"]}
PARTS = list(product(range(3), ("slashdot", "arts", "education"), ("LSMM-SE", "LSMM-CL")))


def part_file(number: int, name: str, learner: str) -> Path:
    """The scores of both grids on one fold, computed unless they are there."""
    file = FOLDER / f"{name}-{learner}-{number}.csv"
    if file.exists():
        return file
    numbers = read_table(REFERENCE / "folds.csv").query("dataset == @name")["fold"].to_numpy()
    fold = next(prepared_folds(name, numbers, read_provenance(REFERENCE)["seeds"][name], f"{number}-{number}"))
    entry = ENTRIES[learner]
    unfitted = build(entry, {"verbose": False}, derive_seed(0, name, fold.name))
    assert unfitted is not None
    rows = []
    for grid, settings in GRIDS.items():
        points = grid_points(entry, settings)
        for position, metric in fit_apart(unfitted, fold.X_train, fold.Y_train, points, factors=fold.factors):
            names = {"dataset": name, "method": f"BR-KNN-{learner}", "fold": number, "grid": grid}
            rows.append(names | points[position] | scores_under(metric, fold))
    FOLDER.mkdir(parents=True, exist_ok=True)
    write_table(pd.DataFrame(rows), file)
    return file


def main() -> None:
    write_table(pd.concat(read_table(part_file(*part)) for part in PARTS), FOLDER / "upper_bound.csv")
    print(f"Wrote {FOLDER / 'upper_bound.csv'}")
