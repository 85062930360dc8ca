"""The workflow's 5 x 5 search on arts against 25 separate fits, scoring with both classifiers included."""

from dataclasses import replace

import numpy as np

from benchmarks.common import folds_of, show, task_for, timed
from lsmm import LSMM
from lsmm.registry import ENTRIES
from lsmm.study.planning.methods import grid_points
from lsmm.study.steps.searching import search


def main() -> None:
    entry, fold, runs = ENTRIES["LSMM-SE"], next(folds_of("arts", "holdout")), []
    entry = replace(entry, fixed={**entry.fixed, "verbose": False})
    LSMM(max_iter=1).fit(fold.X_test, fold.Y_test)  # loads the compiled code
    for each in (entry, replace(entry, path=None)):
        task = task_for(each, grid_points(entry), "arts", ["BR-KNN", "ML-KNN"])
        runs.append(timed(search, task, [fold], {}))
    (shared, shared_rows), (separate, separate_rows) = runs
    show(
        "The search on arts, against 25 separate fits",
        separate / shared,
        "times faster",
        f"{shared:.0f} s and {separate:.0f} s",
    )
    shared, separate = (seconds - sum(row["scoring_seconds"] for row in rows) for seconds, rows in runs)
    show(
        "Its fits alone, without the scoring", separate / shared, "times faster", f"{shared:.0f} s and {separate:.0f} s"
    )
    for classifier in task.classifiers:
        own, reference = (
            [row for row in rows if row["classifier"] == classifier] for rows in (shared_rows, separate_rows)
        )
        # Both choices are judged by the separate fits, since the folds are trained from a cold start.
        ours, theirs = (reference[np.argmax([row["chosen"] for row in rows])] for rows in (own, reference))
        scores = [row["metrics"]["average_precision"] for row in (ours, theirs)]
        detail = "; ".join(f"{row['settings']}, mean rank {row['mean_rank']:.1f}" for row in (ours, theirs))
        show(f"Its choice for {classifier} minus theirs", scores[0] - scores[1], "avg. precision", detail)
