"""Choosing among settings by all six metrics at once."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from lsmm._support.arrays import Labels, Matrix
from lsmm.evaluation.bootstrap import resampled_scores
from lsmm.evaluation.metric_names import METRICS

# A lead of about one standard error holds in five resamples out of six.
_CLEAR_LEAD = 5 / 6
_RESAMPLES = 200


class Scored(NamedTuple):
    scores: Matrix
    predictions: NDArray[np.integer]


def mean_ranks(metrics: list[dict[str, float]]) -> list[float]:
    """Each candidate's rank, 1 the best, averaged over the six metrics. Ties share; an undefined value is last."""
    signs = [-1 if metric.higher_is_better else 1 for metric in METRICS.values()]
    losses = np.nan_to_num(np.array([[each[name] for name in METRICS] for each in metrics]) * signs, nan=np.inf)
    better, equal = (losses[None] < losses[:, None]).sum(axis=1), (losses[None] == losses[:, None]).sum(axis=1)
    return (better + (equal + 1) / 2).mean(axis=1).tolist()


def is_near_tie(Y: Labels, chosen: Scored, runner_up: Scored, seed: int) -> bool:
    """Whether other rows could well have reversed the choice.

    The chosen point leads on a resample of the rows if it is better on more of the six metrics than it is worse.
    """
    ours, theirs = (resampled_scores(Y, *each, METRICS, seed, _RESAMPLES) for each in (chosen, runner_up))
    votes = np.zeros(_RESAMPLES)
    for name, metric in METRICS.items():
        higher = np.sign(np.nan_to_num(ours[name] - theirs[name]))
        votes += higher if metric.higher_is_better else -higher
    return bool(np.mean(votes > 0) < _CLEAR_LEAD)
