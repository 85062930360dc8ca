"""SoftKNN: a vote of many neighbours, whose weights fall with their distance."""

from collections.abc import Iterator
from typing import Annotated

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from lsmm._support.arrays import Features, Indices, Matrix, MatrixLike
from lsmm._support.stored import HUGE, Stored
from lsmm._support.threads import blocks
from lsmm._support.validation import check_number
from lsmm.classifiers.base import NeighborClassifier, Voters
from lsmm.neighbors.blend import BlendedSpace
from lsmm.neighbors.index import Neighbors
from lsmm.neighbors.soft_vote import N_VOTERS, PRIOR_SHARE, leaned, soft_weights, sparse_labels, tally
from lsmm.neighbors.spaces import Learner, Space
from lsmm.preparation.moments import label_frequencies

_TRIAL_ROWS = 1000
# The sharpnesses tried, over a space's usual gap between the nearest voter and the furthest.
_TRIAL_SHARPNESSES = 2.0 ** np.arange(-1, 10.1, 0.5)
_QUERIES_PER_TALLY = 512


class SoftKNN(NeighborClassifier):
    """A vote of many neighbours on each label, with weights that fall with their distance.

    A neighbour's weight is proportional to exp(-sharpness x its squared distance). A label's score is
    ``(1 - prior_share) * vote + prior_share * frequency``, where the vote is the share of the weight held by the
    neighbours that have the label. The label is predicted if its score is at least 0.5.

    Parameters
    ----------
    n_neighbors : int
        How many rows vote, or all of them if there are fewer. Among equal distances the lower row index comes first.
    metric : learner, optional
        None for the Euclidean distance, or a learner such as VoteLSMM(). Its fitted copy is `metric_`.
    sharpness : float or "auto"
        How fast the weights fall. "auto" minimises the leave-one-out squared error on up to 1,000 training rows.
        VoteLSMM's distances are already scaled for the vote, so with VoteLSMM "auto" means 1.
    prior_share : float
        The share of the label's frequency in its score, from 0 to 1.
    n_jobs : int, optional
        The number of threads, which does not affect the results. None uses as many as BLAS is allowed.

    Attributes
    ----------
    sharpness_ : ndarray of float
        The sharpness used for each label.
    frequencies_ : ndarray of float
        Each label's smoothed frequency: (its positives + 0.5) / (the training rows + 1).

    Examples
    --------
    >>> from lsmm import SoftKNN
    >>> model = SoftKNN(sharpness=1, prior_share=0).fit([[0], [1], [5]], [[1, 0], [1, 1], [0, 1]])
    >>> model.predict_proba([[0.5]]).round(2)
    array([[1. , 0.5]])
    """

    sharpness_: Annotated[Matrix, Stored("labels", 0, HUGE)]
    frequencies_: Annotated[Matrix, Stored("labels", 0, 1)]

    def __init__(
        self,
        n_neighbors: int = N_VOTERS,
        *,
        metric: Learner | None = None,
        sharpness: float | str = "auto",
        prior_share: float = PRIOR_SHARE,
        n_jobs: int | None = None,
    ) -> None:
        self.n_neighbors = n_neighbors
        self.metric = metric
        self.sharpness = sharpness
        self.prior_share = prior_share
        self.n_jobs = n_jobs

    def predict_proba(self, X: MatrixLike) -> Matrix:
        """Return the scores, from 0 to 1, rows x labels."""
        X = self._queries(X)
        scores, labels = np.empty((X.shape[0], len(self.classes_))), sparse_labels(self.Y_train_)
        for block, space, found in self._search(X):
            own_labels, rows = labels[:, np.asarray(space.labels)], scores[block]
            local, leanings = _leanings(space, X[block])
            for part in blocks(len(rows), _QUERIES_PER_TALLY):
                weights = soft_weights(self.sharpness_[space.labels[0]] * found.distances[part])
                votes = tally(found.rows[part], weights, own_labels).toarray()
                votes[:, local] = leaned(votes[:, local], self.sharpness_[local] * leanings[part])
                rows[part, space.labels] = np.minimum(votes, 1)
        scores *= 1 - self.prior_share
        scores += self.prior_share * self.frequencies_
        return scores

    def _voters(self, space: Space, found: Neighbors, queries: Features, labels: Indices) -> Iterator[Voters]:
        local, leanings = _leanings(space, queries)
        leaning_of = dict(zip(local, leanings.T, strict=True))
        for label in labels:
            squares = found.distances
            if label in leaning_of:
                sides = np.where(self.Y_train_[found.rows, label], -1, 1)
                squares = squares + np.maximum(sides * leaning_of[label][:, None], 0)
            order = np.argsort(squares, axis=1, kind="stable")
            shares = np.take_along_axis(soft_weights(self.sharpness_[label] * squares), order, 1)
            yield Voters(np.take_along_axis(found.rows, order, 1), np.take_along_axis(squares, order, 1), shares)

    def _check_settings(self) -> None:
        super()._check_settings()
        if not (isinstance(self.sharpness, str) and self.sharpness == "auto"):
            check_number("sharpness", self.sharpness, zero_allowed=True)
        check_number("prior_share", self.prior_share, zero_allowed=True, most=1)

    def _rows_needed(self) -> int:
        return 1

    def _fit_votes(self) -> None:
        labels = sparse_labels(self.Y_train_)
        self.frequencies_ = label_frequencies(labels)
        if not isinstance(self.sharpness, str):
            self.sharpness_ = np.full(labels.shape[1], float(self.sharpness))
        elif getattr(self.metric_, "_scaled_for_votes", False) or self._n_voters() < 3:
            self.sharpness_ = np.ones(labels.shape[1])
        else:
            self.sharpness_ = self._best_sharpness(labels)

    def _best_sharpness(self, labels: sparse.csr_array) -> Matrix:
        """One choice serves all the spaces, each on its own scale, as a rare label is too little to choose from."""
        n, n_labels = labels.shape
        sample = np.linspace(0, n - 1, min(n, _TRIAL_ROWS)).round().astype(np.intp)
        gaps, errors = np.ones(n_labels), np.zeros(len(_TRIAL_SHARPNESSES))
        for space, found in self._left_out(sample):
            own_labels = labels[:, np.asarray(space.labels)]
            spreads = found.distances[:, -1] - found.distances[:, 0]
            gaps[space.labels] = gap = np.median(spreads[spreads > 1e-300]) if (spreads > 1e-300).any() else 1
            for place, sharpness in enumerate(_TRIAL_SHARPNESSES):
                votes = tally(found.rows, soft_weights(found.distances / gap * sharpness), own_labels)
                errors[place] += (votes - own_labels[sample]).power(2).sum()
        return _TRIAL_SHARPNESSES[errors.argmin()] / gaps

    def _left_out(self, sample: Indices) -> Iterator[tuple[Space, Neighbors]]:
        """The voters of some training rows, each without itself, or else without its furthest."""
        for _, space, found in self._search(self.X_train_[sample]):
            others = np.argsort(found.rows == sample[:, None], axis=1, kind="stable")[:, :-1]
            rows, distances = np.take_along_axis(found.rows, others, 1), np.take_along_axis(found.distances, others, 1)
            yield space, Neighbors(rows, distances)

    def _decide(self, scores: Matrix) -> NDArray[np.bool_]:
        return scores >= 0.5


def _leanings(space: Space, queries: Features) -> tuple[Indices, Matrix]:
    """The labels that have a local map, and queries x those labels."""
    if isinstance(space, BlendedSpace):
        return space.local_labels, space.leanings(queries)
    return np.empty(0, np.intp), np.empty((queries.shape[0], 0))
