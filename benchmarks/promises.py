"""How often a target precision or recall is granted, and then met on new rows to within .03.

Each fit takes a random sample of a data set's rows, and is judged on a third that no fit sees. Copies of a row stay on
one side. To refuse every target, or to tag next to nothing, would pass too. So the share that was granted stands beside
the share that was met, and the recall beside the best that any threshold gives on the test rows, an upper bound.
"""

import warnings
from collections.abc import Iterator

import numpy as np
import pandas as pd
from sklearn.metrics import precision_recall_curve

from benchmarks.common import data_files
from lsmm import fit_model, load_dataset
from lsmm.datasets.catalog import known_datasets
from lsmm.datasets.dataset import Dataset
from lsmm.errors import DataWarning
from lsmm.evaluation.bounds import TOLERANCE
from lsmm.evaluation.expectations import rates
from lsmm.evaluation.rules import OutOfReachError, Rule
from lsmm.evaluation.splits import hold_out
from lsmm.evaluation.together import copied_rows
from lsmm.model.named_model import NamedModel, Predicted

TARGETS = [Rule(name, value) for name in ("precision", "recall") for value in (0.6, 0.8, 0.9)]
MOST_TEST_ROWS = 4000
# With fewer test decisions or positives, a label's own figure is mostly chance.
FEWEST_TO_JUDGE = 20
# How many fits of each size.
FITS = {
    "AutoLSMM": {200: 3, 500: 2, 1200: 1, 3000: 1},
    "ML-KNN": {200: 2, 1200: 1},
    "BR-KNN": {200: 2, 1200: 1},
}


def data_sets() -> Iterator[tuple[str, Dataset]]:
    for name in [*(name for name, row in known_datasets().items() if row.published), "bibtex", "delicious"]:
        yield name, load_dataset(data_files(name))
    yield "robotics", load_dataset(data_files("robotics"), text=["title", "content"], tags="tags")
    yield "r52", load_dataset(data_files("r52"), header_row=0, tags="column1", text="column2")
    yield "goemotions", load_dataset(data_files("goemotions")[0], header_row=0, text="column1", tags="column2")


def fits(data: Dataset, method: str, first_seed: int = 0) -> Iterator[tuple[int, NamedModel, Dataset]]:
    """Each with its size and its new rows. The rule was tuned on the seeds from 100 on."""
    groups = copied_rows(data)
    share = min(1 / 3, MOST_TEST_ROWS / len(data))
    for size, count in FITS[method].items():
        for seed in range(first_seed, first_seed + count):
            new = hold_out(data.Y, share, seed=size + seed, groups=groups)
            others = np.random.default_rng(seed).permutation(np.flatnonzero(~new))
            if size < len(others):
                yield size, fit_model(data.take(others[:size]), method, seed=seed), data.take(new)


def outcomes(model: NamedModel, new: Dataset) -> Iterator[dict[str, object]]:
    scores, _, blank, unfamiliar = Predicted.joined(model.blocks(new, model.decider()))
    precisions, recalls, _ = precision_recall_curve(new.Y.ravel(), scores.ravel())
    for rule in TARGETS:
        asked = {"kind": rule.name, "target": str(rule)}
        best = recalls[precisions >= rule.value].max() if rule.name == "precision" else np.nan
        try:
            found = rates(model.decider(str(rule)).decide(scores, None, blank, unfamiliar), new.Y)
        except OutOfReachError:
            yield asked | {"granted": False, "best recall": best}
        else:
            met = getattr(found, rule.name) >= rule.value - TOLERANCE  # to predict nothing is a miss
            yield asked | {"granted": True, "met": float(met), "best recall": best, **found._asdict()}

        decisions = model.decider(label_thresholds={"*": str(rule)}).decide(scores, None, blank, unfamiliar)
        hits = (decisions & (new.Y == 1)).sum(axis=0)
        trials = (decisions if rule.name == "precision" else new.Y * decisions.any(axis=0)).sum(axis=0)
        for label in np.flatnonzero(trials >= FEWEST_TO_JUDGE):
            met = hits[label] / trials[label] >= rule.value - TOLERANCE
            yield {"kind": f"one label's {rule.name}", "met": float(met)}


def report(table: pd.DataFrame) -> None:
    """Of single labels' targets, only those that were granted and can be judged are in the table."""
    table["granted"] = table["granted"].astype(float)
    table["best recall, if granted"] = table["best recall"].where(table["granted"] == 1)
    for by in (["kind"], ["target"], ["kind", "rows"]):
        cells = table.groupby(["method", *by], sort=False)
        means = cells[["granted", "precision", "recall", "best recall, if granted", "best recall"]].mean().round(3)
        counts = {"asked": cells.size(), "met": cells["met"].sum().astype(int), "of": cells["met"].count()}
        print(means.assign(**counts).to_string(), end="\n\n")


def main() -> None:
    warnings.simplefilter("ignore", DataWarning)
    report(
        pd.DataFrame(
            {"data": name, "method": method, "rows": size} | outcome
            for name, data in data_sets()
            for method in FITS
            for size, model, new in fits(data, method)
            for outcome in outcomes(model, new)
        )
    )
