"""ML-KNN (Zhang and Zhou, 2007)."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from lsmm._support.validation import check_number
from lsmm.classifiers.base import NeighborClassifier
from lsmm.neighbors.index import Neighbors
from lsmm.neighbors.occurrence import occurrences, skewness
from lsmm.neighbors.spaces import Space


class MLKNN(NeighborClassifier):
    """A label's score is its posterior given how many neighbours have it; it is predicted above 0.5.

    The counts behind the posterior come from each training row's neighbours, itself left out, under that
    label's metric. They are kept as `posteriors_`, labels x (n_neighbors + 1). `skewness_` tells for each label
    how unevenly rows turn up in those lists: a large value means hubs.

    Parameters
    ----------
    n_neighbors : how many rows are counted. Among equal distances the lower row index comes first.
    metric : None for Euclidean, or a metric learner such as LSMM(). The fitted one is `metric_`.
    smoothing : added to every count.
    n_jobs : threads; None follows BLAS's limit. Results do not depend on it.
    """

    _spare_rows = 1

    def __init__(
        self, n_neighbors: int = 10, *, metric: Any = None, smoothing: float = 1, n_jobs: int | None = None
    ) -> None:
        self.n_neighbors = n_neighbors
        self.metric = metric
        self.smoothing = smoothing
        self.n_jobs = n_jobs

    def _check_settings(self) -> None:
        super()._check_settings()
        check_number("smoothing", self.smoothing, zero_allowed=False)

    def _fit_votes(self) -> None:
        (n, n_labels), outcomes = self.Y_train_.shape, self.n_neighbors + 1
        counts = np.zeros((n_labels, 2, outcomes))
        self.skewness_ = np.empty(n_labels)
        for _, space, found in self._search(None):
            self.skewness_[space.labels] = skewness(occurrences(found.rows, n))
            for label, positives in zip(space.labels, self._positives(space, found).T, strict=True):
                cells = positives + outcomes * self.Y_train_[:, label].astype(np.intp)
                counts[label] = np.bincount(cells, minlength=2 * outcomes).reshape(2, outcomes)
        sizes = counts.sum(axis=2, keepdims=True)
        prior = (self.smoothing + sizes) / (2 * self.smoothing + n)
        joint = prior * (self.smoothing + counts) / (outcomes * self.smoothing + sizes)
        self.posteriors_ = joint[:, 1] / joint.sum(axis=1)

    def _scores(self, space: Space, found: Neighbors) -> NDArray[np.float64]:
        return self.posteriors_[np.asarray(space.labels), self._positives(space, found)]

    def _decide(self, scores: NDArray[np.float64]) -> NDArray[np.bool_]:
        return scores > 0.5
