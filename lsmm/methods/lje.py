"""LJE: linear Jaccard embedding (Gouk, Pfahringer and Cree, ACML 2016)."""

import numpy as np
from sklearn.utils import check_random_state

from lsmm._support.arrays import Indices, Labels, Matrix, Seed
from lsmm._support.validation import check_integer, check_settings
from lsmm.classifiers.staged import LinearLearner
from lsmm.compiled.cache import kernel
from lsmm.learners.units import AUTO, POSITIVE_OR_AUTO, unit_of

_STEP, _FLOOR = 1e-4, 1e-8
_AUTO_SPREAD = 100


def jaccard_distances(left: Labels, right: Labels) -> Matrix:
    """Between the label sets in the same row; 0 for two empty sets."""
    return (left ^ right).sum(axis=1) / np.maximum((left | right).sum(axis=1), 1)


@kernel
def run_epoch(
    X: Matrix, partners: Indices, wanted: Matrix, G: Matrix, first_moments: Matrix, second_moments: Matrix
) -> float:
    """One step of Adam on G (dimensions x features) for each row and its partner. Returns the summed loss.

    As in the authors' program, the gradient is halved and the moments have no bias correction.
    """
    difference, loss = np.empty(X.shape[1]), 0.0
    for row in range(len(X)):
        here, there = X[row], X[partners[row]]
        for feature in range(len(difference)):
            difference[feature] = here[feature] - there[feature]
        projected = np.dot(G, difference)
        distance = np.dot(projected, projected)
        if wanted[row] < 1:
            loss += (distance - wanted[row]) ** 2
            slope = 2 * (distance - wanted[row])
        else:
            loss -= min(1.0, distance)
            slope = -1.0 if distance < 1 else 0.0
        for dimension in range(len(G)):
            force = slope * projected[dimension]
            entries, first, second = G[dimension], first_moments[dimension], second_moments[dimension]
            for feature in range(len(difference)):
                gradient = force * difference[feature]
                mean = 0.9 * first[feature] + 0.1 * gradient
                square = 0.999 * second[feature] + 0.001 * gradient * gradient
                first[feature], second[feature] = mean, square
                entries[feature] -= _STEP * mean / np.sqrt(square + _FLOOR)
    return loss


class LJE(LinearLearner):
    """A linear map under which squared distances estimate the Jaccard distances between label sets.

    Its initial map and step size are fixed, so it depends on `unit`.

    Parameters
    ----------
    n_components : int
        The dimension of the embedding, the paper's t. It may exceed the number of features.
    patience, max_iter : int
        The fit stops after `patience` epochs in a row without a new lowest loss, or after max_iter epochs.
    unit : float or "auto"
        The features are divided by this. "auto" gives the training rows a spread of 100, as LSMM defines it, so that
        their units do not matter. 1 is the published method.
    random_state : int, RandomState or None
        Seeds the initial map and the pairs.

    Attributes
    ----------
    map_ : ndarray
        The learned map, features x n_components.
    objective_curve_ : ndarray
        Each epoch's loss, on that epoch's random pairs.
    n_iter_, stop_reason_ : int, str
        The number of epochs, and "converged" or "max_iter".

    Examples
    --------
    >>> from sklearn.datasets import make_multilabel_classification
    >>> from lsmm import MLKNN
    >>> from lsmm.methods import LJE
    >>> X, Y = make_multilabel_classification(60, n_classes=3, random_state=0)
    >>> model = MLKNN(metric=LJE(max_iter=5)).fit(X[:50], Y[:50])
    >>> model.predict(X[50:]).shape
    (10, 3)
    """

    def __init__(
        self,
        *,
        n_components: int = 32,
        patience: int = 5,
        max_iter: int = 1000,
        unit: float | str = AUTO,
        random_state: Seed = 0,
    ) -> None:
        self.n_components = n_components
        self.patience = patience
        self.max_iter = max_iter
        self.unit = unit
        self.random_state = random_state

    def _check_settings(self) -> None:
        for name in ("n_components", "patience", "max_iter"):
            check_integer(name, getattr(self, name), 1)
        check_settings(self, {"unit": POSITIVE_OR_AUTO})

    def _peak_bytes(self, n: int, d: int, q: int) -> int:
        return 8 * d * (3 * n + 4 * self.n_components) + 3 * n * q

    def _solve(self, prepared: tuple[Matrix, Labels]) -> None:
        X, Y = prepared
        unit = unit_of(self.unit, X, _AUTO_SPREAD)
        X = X / unit
        (n, d), random = X.shape, check_random_state(self.random_state)
        G = random.normal(scale=1 / (d + self.n_components), size=(self.n_components, d))
        moments = np.zeros((2, *G.shape))
        losses: list[float] = []
        stale = 0
        while len(losses) < self.max_iter and stale < self.patience:
            partners = random.randint(n, size=n)
            losses.append(run_epoch(X, partners, jaccard_distances(Y, Y[partners]), G, *moments))
            self._require_finite(moments)
            stale = len(losses) - 1 - int(np.argmin(losses))
        self.map_ = G.T.copy() / unit
        self.objective_curve_, self.n_iter_ = np.array(losses), len(losses)
        self.stop_reason_ = "converged" if stale == self.patience else "max_iter"
