"""Where the time of the paper's study goes."""

import pandas as pd

from lsmm._support.entries import EUCLIDEAN
from lsmm.registry import ENTRIES
from lsmm.reporting.study import DESIGNED_HERE
from lsmm.reporting.table import Table, number


def _share(entry: str) -> str:
    if not entry:
        return "Splits, PCA, k-means and metrics"
    if entry == EUCLIDEAN or entry.startswith("LSMM"):
        return "Euclidean and LSMM, with search, ablation and sensitivity"
    if entry in DESIGNED_HERE:
        return "This package's own methods"
    return "General-purpose classifiers" if ENTRIES[entry].raw_features else "The paper's compared methods"


def job_time_table(jobs: pd.DataFrame) -> Table:
    rows = [
        [
            title,
            str(len(part)),
            number(part["seconds"].sum() / 60, 1),
            number(part["seconds"].max() / 60, 1),
            number(part["peak_mb"].max() / 1000, 1),
        ]
        for title, part in [*jobs.groupby(jobs["entry"].map(_share), sort=False), ("All", jobs)]
    ]
    caption = (
        f"Each job runs on one core. No job used more than {(jobs['peak_mb'] / jobs['requested_mb']).max():.0%} of the "
        f"memory that it would request on a cluster, or more than "
        f"{(jobs['seconds'] / 60 / jobs['requested_minutes']).max():.0%} of the time."
    )
    return Table("job_times", caption, ["Work", "Jobs", "Minutes", "Longest job, minutes", "Peak memory, GB"], rows)
