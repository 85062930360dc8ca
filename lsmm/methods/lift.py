"""LIFT: multi-label learning with label-specific features (Zhang and Wu, IEEE TPAMI 2015)."""

import warnings
from typing import Annotated

import numpy as np
from numpy.typing import NDArray
from scipy.special import expit
from sklearn.cluster import KMeans
from sklearn.exceptions import ConvergenceWarning
from sklearn.utils import check_random_state
from threadpoolctl import ThreadpoolController

from lsmm._support.arrays import Indices, Labels, Matrix, MatrixLike, Seed
from lsmm._support.stored import Sizes, Stored, require
from lsmm._support.threads import blocks, task_map, thread_count
from lsmm._support.validation import check_number
from lsmm.classifiers.base import MultiLabelClassifier
from lsmm.classifiers.staged import Method, product
from lsmm.errors import InputError
from lsmm.methods.algebra import column_means, share_of
from lsmm.methods.svm import Hyperplane, fit_calibrated_svm


def cluster_centres(X: Matrix, count: int, random: np.random.RandomState) -> Matrix:
    if count == 1:
        return X.mean(axis=0, keepdims=True)
    return KMeans(count, n_init=1, max_iter=100, tol=0, random_state=random).fit(X).cluster_centers_


def distances_to(centres: Matrix, X: Matrix) -> Matrix:
    """Rows x centres, not squared."""
    squares = np.einsum("ij,ij->i", X, X)[:, None] - 2 * product(X, centres.T) + (centres**2).sum(axis=1)
    return np.sqrt(np.maximum(squares, 0))


class LIFT(MultiLabelClassifier, Method):
    """For each label, a calibrated linear SVM on the distances to k-means centres of its positives and negatives.

    A label that is constant in training keeps that value, with a score of 0 or 1.

    Parameters
    ----------
    ratio : float
        The paper's r. The positives and the negatives each get ceil(ratio x the smaller group's size) centres.
    n_jobs : int or None
        The number of threads, which does not affect the results. None uses as many as BLAS is allowed.
    random_state : int, RandomState or None
        Seeds k-means and the calibration folds.

    Attributes
    ----------
    mean_, centres_ : ndarray
        The training mean, and all labels' centres relative to it.
    label_of_centre_, coef_, intercept_ : ndarray
        Each centre's label, each centre's weight in that label's log-odds, and each label's intercept.
    stop_reason_ : str
        "converged", or "failed" if an SVM fell short of its tolerance, which also warns.

    Examples
    --------
    >>> from sklearn.datasets import make_multilabel_classification
    >>> from lsmm.methods import LIFT
    >>> X, Y = make_multilabel_classification(60, n_classes=3, random_state=0)
    >>> LIFT().fit(X[:50], Y[:50]).predict(X[50:]).shape
    (10, 3)
    """

    mean_: Annotated[Matrix, Stored("features")]
    centres_: Annotated[Matrix, Stored("centres? features")]
    label_of_centre_: Annotated[Indices, Stored("centres?", below="labels")]
    coef_: Annotated[Matrix, Stored("centres?")]
    intercept_: Annotated[Matrix, Stored("labels", -np.inf, np.inf)]  # a label that never varied has infinite odds

    def __init__(self, *, ratio: float = 0.1, n_jobs: int | None = None, random_state: Seed = 0) -> None:
        self.ratio = ratio
        self.n_jobs = n_jobs
        self.random_state = random_state

    def predict_proba(self, X: MatrixLike) -> Matrix:
        """Return the calibrated probabilities, rows x labels."""
        X = self._queries(X)
        odds = np.tile(self.intercept_, (len(X), 1))
        labels, starts = np.unique(self.label_of_centre_, return_index=True)
        for block in blocks(len(X) if len(labels) else 0, 512):
            terms = distances_to(self.centres_, X[block] - self.mean_) * self.coef_
            odds[block, labels] += np.add.reduceat(terms, starts, axis=1)
        return expit(odds)

    def predict(self, X: MatrixLike) -> NDArray[np.int64]:
        """Return the predicted labels as 0/1, rows x labels."""
        return self._decide(self.predict_proba(X)).astype(np.int64)

    def _decide(self, scores: Matrix) -> NDArray[np.bool_]:
        return scores > 0.5

    def _check_settings(self) -> None:
        check_number("ratio", self.ratio, zero_allowed=False)
        if self.ratio > 1:
            raise InputError(f"ratio={self.ratio!r} is not allowed. Use a number above 0 and at most 1.")

    def _check_stored(self, sizes: Sizes) -> None:
        require((np.diff(self.label_of_centre_) >= 0).all(), "label_of_centre_ is out of order")

    def _peak_bytes(self, n: int, d: int, q: int) -> int:
        most_centres = share_of(n, self.ratio) + 2
        return 8 * n * (d + min(q, thread_count(self.n_jobs)) * (3 * d + 7 * most_centres))

    def _solve(self, prepared: tuple[Matrix, Labels]) -> None:
        X, Y = prepared
        mean, openmp = column_means(X), ThreadpoolController().select(user_api="openmp")
        rows, seeds = X - mean, check_random_state(self.random_state).randint(2**31 - 1, size=Y.shape[1])

        def fit_label(label: int) -> tuple[Matrix, Hyperplane]:
            positive, random = Y[:, label] == 1, np.random.RandomState(seeds[label])
            count = share_of(min(positive.sum(), (~positive).sum()), self.ratio)
            if not count:
                return rows[:0], Hyperplane(np.empty(0), np.inf if positive.any() else -np.inf, True)
            with openmp.limit(limits=1):  # the sums of k-means depend on its number of threads
                centres = np.vstack([cluster_centres(rows[side], count, random) for side in (positive, ~positive)])
            return centres, fit_calibrated_svm(distances_to(centres, rows), positive, random)

        # The outer limit covers builds of OpenMP whose setting is not a thread's own.
        with warnings.catch_warnings(), openmp.limit(limits=1), task_map(thread_count(self.n_jobs)) as run:
            # Fewer distinct rows than clusters repeats a centre, which does no harm.
            warnings.simplefilter("ignore", ConvergenceWarning)
            centres, planes = zip(*run(fit_label, range(Y.shape[1])), strict=True)
        self.mean_, self.centres_ = mean, np.vstack(centres)
        self.label_of_centre_ = np.repeat(np.arange(Y.shape[1]), [len(each) for each in centres])
        self.coef_ = np.concatenate([plane.weights for plane in planes])
        self.intercept_ = np.array([plane.bias for plane in planes])
        self._require_finite(self.coef_)
        unfinished = [label for label, plane in enumerate(planes) if not plane.converged]
        self.stop_reason_ = "failed" if unfinished else "converged"
        if unfinished:
            warnings.warn(
                f"LIFT's SVMs fell short of their tolerance for the labels in columns {unfinished}. "
                "Rescale the features, as with StandardScaler.",
                ConvergenceWarning,
                stacklevel=3,
            )
