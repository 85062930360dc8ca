"""BR-KNN: a vote of the nearest rows on each label."""

import numpy as np
from numpy.typing import NDArray

from lsmm._support.arrays import Matrix
from lsmm._support.validation import check_choice
from lsmm.classifiers.base import NeighborClassifier
from lsmm.neighbors.index import Neighbors
from lsmm.neighbors.spaces import Learner, Space


class BRKNN(NeighborClassifier):
    """Binary relevance k-nearest neighbours: a separate vote of the nearest rows on each label.

    A label's score is the share of the vote held by the neighbours that have the label. The label is predicted if
    its score is at least 0.5.

    Parameters
    ----------
    n_neighbors : int
        How many rows vote. Among equal distances the lower row index comes first.
    metric : metric learner or None
        None for the Euclidean distance, or a learner such as LSMM(). Its fitted copy is `metric_`.
    weights : {"distance", "uniform"}
        "distance" weighs a neighbour at squared distance D by 1 - D / sum(D), as the LSMM authors' code does. The
        weights are equal if all distances are 0, or if there is one neighbour. "uniform" always weighs equally.
    n_jobs : int or None
        The number of threads, which does not affect the results. None uses as many as BLAS is allowed.

    Examples
    --------
    >>> from lsmm import BRKNN
    >>> X, Y = [[0], [1], [8], [9]], [[1, 0], [1, 1], [0, 1], [0, 1]]
    >>> model = BRKNN(n_neighbors=2, weights="uniform").fit(X, Y)
    >>> model.predict_proba([[0.2]])
    array([[1. , 0.5]])
    >>> model.explain([[0.2]], labels=[1]).has_label
    array([[[0, 1]]], dtype=int8)
    """

    def __init__(
        self,
        n_neighbors: int = 10,
        *,
        metric: Learner | None = None,
        weights: str = "distance",
        n_jobs: int | None = None,
    ) -> None:
        self.n_neighbors = n_neighbors
        self.metric = metric
        self.weights = weights
        self.n_jobs = n_jobs

    def _check_settings(self) -> None:
        super()._check_settings()
        check_choice("weights", self.weights, ("distance", "uniform"))

    def _vote_weights(self, distances: Matrix) -> Matrix:
        """Not yet normalised. Equal distances give exactly 1, so that an even split scores exactly 0.5."""
        if self.weights == "uniform":
            return np.ones_like(distances)
        weights = distances.sum(axis=1, keepdims=True) - distances
        largest = weights[:, :1]
        return np.divide(weights, largest, out=np.ones_like(weights), where=largest > 0)

    def _scores(self, space: Space, found: Neighbors) -> Matrix:
        weights = self._vote_weights(found.distances)
        # Added in the same order as the positives, so that a unanimous vote is exactly 1.
        return self._positives(space, found, weights) / weights.cumsum(axis=1)[:, -1:]

    def _decide(self, scores: Matrix) -> NDArray[np.bool_]:
        return scores >= 0.5
