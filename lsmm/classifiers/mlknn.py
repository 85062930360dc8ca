"""ML-KNN (Zhang and Zhou, 2007)."""

from typing import Annotated

import numpy as np
from numpy.typing import NDArray

from lsmm._support.arrays import Matrix
from lsmm._support.stored import Sizes, Stored, require
from lsmm._support.validation import check_number
from lsmm.classifiers.base import NeighborClassifier
from lsmm.neighbors.index import Neighbors
from lsmm.neighbors.search import occurrences, skewness
from lsmm.neighbors.spaces import Learner, Space


class MLKNN(NeighborClassifier):
    """Multi-label k-nearest neighbours (Zhang and Zhou, 2007).

    A label's score is its posterior probability, given how many neighbours have the label. The label is predicted
    if its score is above 0.5. The posteriors are estimated from the training rows' leave-one-out neighbours, under
    that label's metric.

    Parameters
    ----------
    n_neighbors : int
        How many neighbours are counted. Among equal distances the lower row index comes first.
    metric : metric learner or None
        None for the Euclidean distance, or a learner such as LSMM(). Its fitted copy is `metric_`.
    smoothing : float
        The Laplace smoothing, which is added to every count.
    n_jobs : int or None
        The number of threads, which does not affect the results. None uses as many as BLAS is allowed.

    Attributes
    ----------
    posteriors_ : ndarray of shape (n_labels, n_neighbors + 1)
        Each label's posterior probability, for each number of neighbours that have it.
    skewness_ : ndarray of shape (n_labels,)
        The skewness of how often each training row is a neighbour, per label. A large value indicates hubs.

    Examples
    --------
    >>> from lsmm import MLKNN
    >>> X, Y = [[0], [1], [2], [7], [8], [9]], [[1, 0]] * 3 + [[0, 1]] * 3
    >>> MLKNN(n_neighbors=2).fit(X, Y).predict_proba([[1.5]])
    array([[0.8, 0.2]])
    """

    posteriors_: Annotated[Matrix, Stored("labels counts", 0, 1)]
    skewness_: Annotated[Matrix, Stored("labels", gaps=True)]

    _spare_rows = 1

    def __init__(
        self, n_neighbors: int = 10, *, metric: Learner | None = None, smoothing: float = 1, n_jobs: int | None = None
    ) -> None:
        self.n_neighbors = n_neighbors
        self.metric = metric
        self.smoothing = smoothing
        self.n_jobs = n_jobs

    def _check_settings(self) -> None:
        super()._check_settings()
        check_number("smoothing", self.smoothing, zero_allowed=False)

    def _check_stored(self, sizes: Sizes) -> None:
        super()._check_stored(sizes)
        require(sizes["counts"] == self.n_neighbors + 1, "posteriors_ does not fit n_neighbors")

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

    def _scores(self, space: Space, found: Neighbors) -> Matrix:
        return self.posteriors_[np.asarray(space.labels), self._positives(space, found)]

    def _decide(self, scores: Matrix) -> NDArray[np.bool_]:
        return scores > 0.5
