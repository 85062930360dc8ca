"""Where the time of the paper's study goes."""

import pandas as pd

from lsmm._support.entries import EUCLIDEAN
from lsmm.registry import ENTRIES
from lsmm.reporting.table import Table, number


def _share(entry: str) -> str:
    if not entry:
        return "Splits, PCA and k-means"
    if entry == EUCLIDEAN or entry.startswith("LSMM"):
        return "Euclidean and LSMM, with search, ablation and sensitivity"
    return (
        "Methods on raw features: this package's own and their peers"
        if ENTRIES[entry].raw_features
        else "The compared methods"
    )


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
        f"The jobs, each on one core. The fullest used {(jobs['peak_mb'] / jobs['requested_mb']).max():.0%} of the "
        f"memory that it would ask a cluster for, and the slowest "
        f"{(jobs['seconds'] / 60 / jobs['requested_minutes']).max():.0%} of the time."
    )
    return Table("job_times", caption, ["Work", "Jobs", "Minutes", "Longest, minutes", "Highest peak, GB"], rows)
