"""Why LSMM wins less often here than in the paper: its published scores and ours, against the rivals' of either side.

The paper prints only the means and deviations of two metrics, so these tests are unpaired, and only a guide.
"""

from itertools import product
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy.stats import ttest_ind_from_stats

from lsmm.evaluation.statistics import SIGNIFICANCE
from lsmm.papers.claims import PUBLISHED_WINS, RECONSTRUCTED, RIVAL_CLASSIFIERS, RIVAL_LEARNERS
from lsmm.papers.reproduction import PUBLISHED_FOLDS, compare_cells, published
from lsmm.reporting.study import PROPOSED, Study

_LOSSES = ["hamming_loss", "ranking_loss"]
LEARNERS = [name for name in RIVAL_LEARNERS if name not in RECONSTRUCTED]


class WinShares(NamedTuple):
    """The share of its cases that LSMM wins against `LEARNERS`, by whose scores are taken."""

    published: float
    with_our_lsmm: float
    with_our_rivals: float
    ours: float


def _outcomes(ones: pd.DataFrame, others: pd.DataFrame, pairs: list[tuple[str, str]]) -> np.ndarray:
    """For each pair of methods, data set and loss: 1 if the first is significantly better, -1 if worse, and else 0."""
    cases = pd.DataFrame(pairs, columns=["method", "rival"]).merge(ones[ones["metric"].isin(_LOSSES)])
    cases = cases.merge(others.rename(columns={"method": "rival"}), on=["rival", "dataset", "metric"])
    means_and_deviations = [cases[column].to_numpy() for column in ("mean_x", "std_x", "mean_y", "std_y")]
    one_mean, one_std, other_mean, other_std = means_and_deviations
    with np.errstate(divide="ignore", invalid="ignore"):
        test = ttest_ind_from_stats(one_mean, one_std, PUBLISHED_FOLDS, other_mean, other_std, PUBLISHED_FOLDS)
    return np.sign(other_mean - one_mean) * (test.pvalue < SIGNIFICANCE)


def win_shares(study: Study) -> WinShares | None:
    """Return the shares over the published cells that the study covers, or None if it has no such pair of methods."""
    cells = compare_cells(study)
    keys = ["dataset", "method", "metric"]
    ours = cells[[*keys, "mean", "std"]]
    theirs = cells[keys].assign(mean=cells["published_mean"], std=cells["published_std"])
    pairs = [(f"{on}-{entry}", f"{on}-{rival}") for on, entry, rival in product(PUBLISHED_WINS, PROPOSED, LEARNERS)]
    sides = [(theirs, theirs), (ours, theirs), (theirs, ours), (ours, ours)]
    outcomes = [_outcomes(lsmm, rivals, pairs) for lsmm, rivals in sides]
    return WinShares(*(float(np.mean(each > 0)) for each in outcomes)) if len(outcomes[0]) else None


def published_loss_share() -> float:
    """Return the share of cases that BR-KNN with LSMM loses to the stand-alone classifiers in the paper's Table 3."""
    rivals = [name for name in RIVAL_CLASSIFIERS if name not in RECONSTRUCTED]
    pairs = [(f"BR-KNN-{entry}", rival) for entry, rival in product(PROPOSED, rivals)]
    cells = published().drop(columns="table")
    return float(np.mean(_outcomes(cells, cells, pairs) < 0))
