"""AutoLSMM with each of its parts taken out in turn, on the nine data sets. Nothing here is timed."""

from collections.abc import Iterator
from functools import cache
from typing import Any

import numpy as np
import pandas as pd

from benchmarks.auto_common import NINE, Split, raw_splits
from lsmm import evaluate
from lsmm.auto.calibration import calibrated, fit_calibration
from lsmm.auto.selection import Choice, choose
from lsmm.auto.voters import Panel, fit_voters
from lsmm.preparation.scaling import fit_scaling, scaled_rows

WHOLE = "AutoLSMM"


def _variants(split: Split) -> Iterator[tuple[str, Any]]:
    """Each variant's scores for the test rows. The first is what AutoLSMM() gives."""
    X, Y, X_test, _ = split
    order = np.random.RandomState(0).permutation(len(Y))

    @cache
    def voted(choice: Choice, **changes: Any) -> tuple[Any, Any, Any]:
        scaling = fit_scaling(X, choice.scaling, choice.unit_length)
        voters, scores, scored = fit_voters(scaled_rows(X, scaling), Y, order, choice, **changes)
        return scores, scored, Panel(voters, Y).scores(scaled_rows(X_test, scaling))

    def probabilities(choice: Choice, without: str = "", **changes: Any) -> Any:
        scores, scored, new = voted(choice, **changes)
        scores, new = ({name: each[name] for name in each if name != without} for each in (scores, new))
        calibration = fit_calibration(scores, Y, scored)
        if without == "own":
            calibration["own"][:] = 0
        return calibrated(new, calibration)

    choice = choose(X, Y, order)
    yield WHOLE, probabilities(choice)
    yield "no choice of scaling", probabilities(choose(X, Y, order, kinds=["none"]))
    yield (
        "never unit length",
        probabilities(choose(X, Y, order, unit_lengths=[False]) if choice.unit_length else choice),
    )
    yield "no learned metric", probabilities(choice, learned_share=0)
    yield "no cross-fitting", probabilities(choice, n_folds=1)
    for voter in ("ridge", "vote", "linear"):
        yield f"no {voter} voter", probabilities(choice, without=voter)
    yield "no correction for each label", probabilities(choice, without="own")
    yield "ridge voter, uncalibrated", voted(choice)[2]["ridge"]


def measure(name: str, split: Split) -> list[dict[str, Any]]:
    return [
        {"dataset": name, "variant": variant, "brier": np.mean((np.clip(scores, 0, 1) - split.Y_test) ** 2)}
        | evaluate(split.Y_test, scores, scores > 0.5)
        for variant, scores in _variants(split)
    ]


def report(rows: list[dict[str, Any]]) -> None:
    means = pd.DataFrame(rows).groupby(["variant", "dataset"], sort=False).mean()
    print(means.groupby("variant", sort=False).mean().round(4).to_string())
    for metric in ("average_precision", "brier"):
        table = means[metric].unstack(sort=False)
        print(f"\n{metric}: AutoLSMM's, then each variant's difference from it")
        print(pd.concat([table.loc[[WHOLE]], table.drop(WHOLE) - table.loc[WHOLE]]).round(4).to_string())


def main() -> None:
    report([row for name in NINE for split in raw_splits(name) for row in measure(name, split)])
