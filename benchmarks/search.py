"""The exact and the warm 5 x 5 search on arts against 25 separate fits, with and without the scoring."""

from dataclasses import replace

import numpy as np

from benchmarks.common import folds_of, show, task_for, timed
from lsmm import LSMM
from lsmm.registry import ENTRIES
from lsmm.study.planning.methods import grid_points
from lsmm.study.steps.fitting import search


def main() -> None:
    entry, fold = ENTRIES["LSMM-SE"], next(folds_of("arts", "holdout"))
    entry = replace(entry, fixed={**entry.fixed, "verbose": False})
    LSMM(max_iter=1).fit(fold.X_test, fold.Y_test)  # loads the compiled code
    whole, fitting, found = {}, {}, {}
    for kind, path in {"separate": None, "exact": entry.path, "warm": entry.warm_path}.items():
        task = task_for(replace(entry, path=path), grid_points(entry), "arts", ["BR-KNN", "ML-KNN"])
        whole[kind], found[kind] = timed(search, task, [fold], {})
        fitting[kind] = whole[kind] - sum(row["scoring_seconds"] for row in found[kind])
    for kind in ("exact", "warm"):
        for what, seconds in (("search", whole), ("search's fits alone", fitting)):
            detail = f"{seconds[kind]:.0f} s and {seconds['separate']:.0f} s"
            show(
                f"The {kind} {what}, against separate fits", seconds["separate"] / seconds[kind], "times faster", detail
            )
    for classifier in task.classifiers:
        own, reference = (
            [row for row in rows if row["classifier"] == classifier] for rows in (found["warm"], found["separate"])
        )
        # Both choices are judged by the separate fits, since the folds are trained from a cold start.
        ours, theirs = (reference[np.argmax([row["chosen"] for row in rows])] for rows in (own, reference))
        scores = [row["metrics"]["average_precision"] for row in (ours, theirs)]
        detail = "; ".join(f"{row['settings']}, mean rank {row['mean_rank']:.1f}" for row in (ours, theirs))
        show(f"The warm choice for {classifier} minus theirs", scores[0] - scores[1], "avg. precision", detail)
