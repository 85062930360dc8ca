"""AutoLSMM with each of its parts taken out in turn, on two folds of each of the nine sets. Nothing here is timed."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np
import pandas as pd

from benchmarks.auto_common import NINE, Split, raw_splits
from lsmm import evaluate
from lsmm._support.arrays import Matrix
from lsmm.auto.calibration import fit_calibration
from lsmm.auto.cross_fit import CrossFit
from lsmm.auto.selection import choose
from lsmm.auto.voters import Panel, Scores, Voters
from lsmm.preparation.scaling import fit_scaling, scaled_rows, working_form

WHOLE = "AutoLSMM"


def _without(scores: Scores, voter: str) -> Scores:
    """A label's rivals are read from the ridge's scores, so the vote takes their place."""
    return scores._replace(**{voter: scores.vote if voter == "ridge" else np.zeros_like(scores.vote)})


def _variants(split: Split) -> Iterator[tuple[str, Matrix]]:
    """Each variant's scores for the test rows. The first is what AutoLSMM() gives."""
    X, Y, order = working_form(split.X), split.Y, np.random.RandomState(0).permutation(len(split.Y))
    choice = choose(X, Y, order)
    scaling = fit_scaling(X, choice.scaling, choice.unit_length)
    rows, queries = scaled_rows(X, scaling).astype(np.float32), scaled_rows(split.X_test, scaling)
    fit = CrossFit(rows, Y, order, len(Y), choice)
    variance = fit.prior_variance()
    linear, metrics = fit.fit_linear(variance), fit.learn_metrics()
    voters = Voters(rows, Y.mean(0), choice.sharpness, fit.fit_regressions(metrics), fit.vote_rule, linear, variance)
    new, calibration = Panel(voters, Y).scores(queries), fit_calibration(fit.scores, Y, order)
    yield WHOLE, calibration.probabilities(new)
    yield "ridge voter alone, uncalibrated", new.ridge
    yield "no correction for each label", replace(calibration, own=0 * calibration.own).probabilities(new)
    for voter in Scores._fields:
        lesser = fit_calibration(_without(fit.scores, voter), Y, order)
        yield f"no {voter} voter", lesser.probabilities(_without(new, voter))
    if metrics:
        new = Panel(replace(voters, regressions=fit.fit_regressions([])), Y).scores(queries)
        calibration = fit_calibration(fit.scores, Y, order)
    yield "never a learned metric", calibration.probabilities(new)


def measure(name: str, split: Split) -> pd.DataFrame:
    figures = {variant: evaluate(split.Y_test, scores, scores > 0.5) for variant, scores in _variants(split)}
    return pd.DataFrame(figures).T.rename_axis("variant").assign(dataset=name)


def main() -> None:
    figures = pd.concat(measure(name, split) for name in NINE for split in raw_splits(name)[:2])
    means = figures.groupby(["variant", "dataset"], sort=False).mean()
    print(means.groupby("variant", sort=False).mean().round(4).to_string())
    table = means["average_precision"].unstack(sort=False)
    print("\nAverage precision: AutoLSMM's, then each variant's difference from it")
    print(pd.concat([table.loc[[WHOLE]], table.drop(WHOLE) - table.loc[WHOLE]]).round(4).to_string())
