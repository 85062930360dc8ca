"""How long a study's measured jobs would take on more cores."""

import heapq
from collections.abc import Iterator
from graphlib import TopologicalSorter
from typing import NamedTuple

import pandas as pd

from lsmm.study.planning.plan import HOLDOUT


class Job(NamedTuple):
    dataset: str
    preparation: str
    entry: str
    rule: str
    batch: str


def one_fold_a_job(jobs: pd.DataFrame) -> pd.DataFrame:
    """Each batch cut evenly into its folds. Every piece pays for a start, which the shortest job stands for."""
    start_up, rows = jobs["seconds"].min(), []
    for job in jobs.to_dict("records"):
        if job["batch"] in ("", HOLDOUT):
            rows.append(job)
            continue
        first, last = map(int, job["batch"].split("-"))
        seconds = start_up + (job["seconds"] - start_up) / (last - first + 1)
        rows += [{**job, "batch": f"{fold}-{fold}", "seconds": seconds} for fold in range(first, last + 1)]
    return pd.DataFrame(rows)


def _inputs(job: Job) -> Iterator[Job]:
    """All that it could wait for. A fit that needs no clusters is counted as waiting for them too."""
    if job.rule != "split":
        yield Job(job.dataset, "", "", "split", "")
    if job.rule not in ("split", "pca"):
        yield job._replace(entry="", rule="pca")
    if job.entry:
        yield job._replace(entry="", rule="kmeans")
    if job.rule == "train":
        yield job._replace(rule="search", batch=HOLDOUT)
    if job.rule == "evaluate":
        yield job._replace(rule="train")


def wall_seconds(jobs: pd.DataFrame, cores: int) -> float:
    """Replay jobs.csv: a free core takes the job that has been ready longest."""
    seconds = {Job(*key): value for key, value in jobs.groupby(list(Job._fields))["seconds"].sum().items()}
    order = TopologicalSorter({job: [each for each in _inputs(job) if each in seconds] for job in seconds})
    order.prepare()
    ready: list[Job] = []
    running: list[tuple[float, Job]] = []
    now = 0.0
    while order.is_active():
        ready += order.get_ready()
        while ready and len(running) < cores:
            job = ready.pop(0)
            heapq.heappush(running, (now + seconds[job], job))
        now, finished = heapq.heappop(running)
        order.done(finished)
    return now
