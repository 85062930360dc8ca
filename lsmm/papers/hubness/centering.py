"""Two studies on the same folds, without and with UnitCentering, compared by paired t-tests."""

from collections.abc import Sequence
from typing import NamedTuple

import pandas as pd

from lsmm._support.files import PathLike
from lsmm.errors import InputError
from lsmm.evaluation.metric_names import METRICS
from lsmm.evaluation.statistics import SIGNIFICANCE, outcome, paired_t_test
from lsmm.study.results import read_table

KEYS = ["dataset", "method", "metric"]
SKEWNESS = "skewness"


class Change(NamedTuple):
    """A row of the comparison. `difference` is centred - plain, and `outcome` is centring's win, tie or loss."""

    dataset: str
    method: str
    metric: str
    folds: int
    plain: float
    centered: float
    difference: float
    p_value: float
    outcome: str


def compare_studies(plain: Sequence[PathLike], centered: Sequence[PathLike]) -> pd.DataFrame:
    """For each data set, method and metric (the paper's six, and skewness): both means, and their paired test.

    Each study is given as its scores.csv and fits.csv.
    """
    values = {"plain": _values(*plain), "centered": _values(*centered)}
    if set(values["plain"].index) != set(values["centered"].index):
        raise InputError(
            f"{plain[0]} and {centered[0]} differ in data sets, methods or folds. Run both with one config."
        )
    paired = values["plain"].to_frame("plain").assign(centered=values["centered"])
    records = []
    for (dataset, method, metric), folds in paired.groupby(KEYS, sort=False):
        folds = folds.dropna()
        difference, p_value = paired_t_test((folds["centered"] - folds["plain"]).to_numpy())
        if metric == SKEWNESS and p_value < SIGNIFICANCE:
            result = "win" if difference < 0 else "loss"
        else:
            result = outcome(metric, difference, p_value)
        before, after = folds.mean()
        records.append(Change(dataset, method, metric, len(folds), before, after, difference, p_value, result))
    return pd.DataFrame(records)


def _values(scores_file: PathLike, fits_file: PathLike) -> pd.Series:
    scores = read_table(scores_file)
    scores = scores[scores["metric"].isin(METRICS)]
    fits = read_table(fits_file).dropna(subset=[SKEWNESS])
    skewness = fits.assign(metric=SKEWNESS, value=fits[SKEWNESS])
    both = [table[[*KEYS, "fold", "value"]] for table in (scores, skewness)]
    return pd.concat(both).set_index([*KEYS, "fold"])["value"].astype(float)
