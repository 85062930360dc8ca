"""Choosing among settings by all six metrics at once."""

import numpy as np

from lsmm.evaluation.metric_names import METRICS


def mean_ranks(metrics: list[dict[str, float]]) -> list[float]:
    """Each candidate's rank, 1 the best, averaged over the six metrics. Ties share; an undefined value is last."""
    signs = [-1 if metric.higher_is_better else 1 for metric in METRICS.values()]
    losses = np.nan_to_num(np.array([[each[name] for name in METRICS] for each in metrics]) * signs, nan=np.inf)
    better, equal = (losses[None] < losses[:, None]).sum(axis=1), (losses[None] == losses[:, None]).sum(axis=1)
    return (better + (equal + 1) / 2).mean(axis=1).tolist()
