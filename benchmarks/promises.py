"""How often a target precision or recall that was granted is met on new rows, to within .03.

Each fit takes a random sample of a data set's rows, and is judged on a third that no fit sees. Copies of a row stay
on one side. To refuse every target would pass too, so the share that was granted stands beside the share that was met.
"""

import warnings
from collections.abc import Iterator

import numpy as np
import pandas as pd

from benchmarks.common import data_files
from lsmm import fit_model, load_dataset
from lsmm.datasets.catalog import known_datasets
from lsmm.datasets.dataset import Dataset
from lsmm.errors import DataWarning
from lsmm.evaluation.expectations import rates
from lsmm.evaluation.rules import OutOfReachError, parse_rule
from lsmm.evaluation.splits import hold_out
from lsmm.evaluation.together import copied_rows
from lsmm.model.named_model import NamedModel, Predicted

TARGETS = [f"{name}={value}" for name in ("precision", "recall") for value in (0.6, 0.8, 0.9)]
TOLERANCE, MOST_TEST_ROWS = 0.03, 4000
# How many fits of each size. None stands for all the rows that are not tested.
FITS: dict[str, dict[int | None, int]] = {
    "AutoLSMM": {200: 4, 500: 2, 1200: 1, None: 1},
    "ML-KNN": {200: 2, 1200: 1},
    "BR-KNN": {200: 2, 1200: 1},
}


def data_sets() -> Iterator[tuple[str, Dataset]]:
    for name in [*(name for name, row in known_datasets().items() if row.published), "bibtex", "delicious"]:
        yield name, load_dataset(data_files(name))
    yield "robotics", load_dataset(data_files("robotics"), text=["title", "content"], tags="tags")
    yield "r52", load_dataset(data_files("r52"), header_row=0, tags="column1", text="column2")
    yield "goemotions", load_dataset(data_files("goemotions")[0], header_row=0, text="column1", tags="column2")


def fits(data: Dataset, method: str) -> Iterator[tuple[int | None, NamedModel, Dataset]]:
    """Each with its size and its new rows."""
    groups, share = copied_rows(data), min(1 / 3, MOST_TEST_ROWS / len(data))
    for size, count in FITS[method].items():
        for seed in range(count):
            new = hold_out(data.Y, share, seed=(size or 0) + seed, groups=groups)
            others = np.random.default_rng(seed).permutation(np.flatnonzero(~new))
            if (size or 0) < len(others):
                yield size, fit_model(data.take(others[:size]), method, seed=seed), data.take(new)


def outcomes(model: NamedModel, new: Dataset) -> Iterator[dict[str, object]]:
    scores, _, blank, unfamiliar = Predicted.joined(model.blocks(new, model.decider()))
    for rule in map(parse_rule, TARGETS):
        try:
            found = rates(model.decider(str(rule)).decide(scores, None, blank, unfamiliar), new.Y)
        except OutOfReachError:
            yield {"target": str(rule), "granted": False}
            continue
        met = getattr(found, rule.name) >= rule.value - TOLERANCE  # to predict nothing is a miss
        yield {"target": str(rule), "granted": True, "met": float(met), **found._asdict()}


def main() -> None:
    with warnings.catch_warnings(action="ignore", category=DataWarning):
        table = pd.DataFrame(
            {"data": name, "method": method, "rows": str(size or "all")} | outcome
            for name, data in data_sets()
            for method in FITS
            for size, model, new in fits(data, method)
            for outcome in outcomes(model, new)
        )
    for by in ([], ["target"], ["rows"], ["data"]):
        cells = table.groupby(["method", *by], sort=False)
        means = cells[["granted", "met", "precision", "recall"]].mean()
        print(means.assign(asked=cells.size()).round(3).to_string(), end="\n\n")
