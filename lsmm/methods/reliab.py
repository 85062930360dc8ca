"""RELIAB in its global mode: relative labeling-importance aware learning (Zhang et al., IEEE TKDE 2021)."""

from typing import Annotated, NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.linalg import solve
from scipy.special import log_softmax, softmax

from lsmm._support.arrays import Labels, Matrix, MatrixLike
from lsmm._support.stored import Curve, Steps, Stored
from lsmm._support.threads import blocks
from lsmm._support.validation import check_integer, check_number, check_settings
from lsmm.classifiers.base import MultiLabelClassifier
from lsmm.classifiers.staged import Method, product
from lsmm.learners.lbfgs import minimize_with_scipy
from lsmm.learners.units import AUTO, POSITIVE_OR_AUTO, in_unit, unit_of
from lsmm.methods.algebra import column_means, squared_distances

_AUTO_SPREAD = 1
_PROPAGATED_SHARE = 0.5
# Smaller weights change nothing, and their products would be slow subnormal numbers.
_NEGLIGIBLE = 1e-40


def propagate(X: Matrix, Y: Labels) -> Matrix:
    """(1 - a) (I - a P)^-1 [1, Y], with P the symmetrically normalised Gaussian graph of width 1. O(n^3)."""
    # P_ij is the geometric mean of W_ij's shares of rows i and j. Those exist even where all of a row underflows.
    roots = squared_distances(X)
    np.fill_diagonal(roots, np.inf)
    for block in blocks(len(X), 64):
        shares = softmax(roots[block] / -2, axis=1)
        roots[block] = np.sqrt(np.where(shares > _NEGLIGIBLE, shares, 0))
    system = roots * roots.T
    del roots
    system *= -_PROPAGATED_SHARE
    np.fill_diagonal(system, 1)
    sources = (1 - _PROPAGATED_SHARE) * np.column_stack([np.ones(len(Y)), Y])
    return solve(system.T, sources, assume_a="pos", overwrite_a=True, check_finite=False)


def ranking_costs(Y: Labels) -> Matrix:
    """Rows x (1 + labels): what a unit of each label's score adds to the ranking term. Column 0 is the threshold."""
    relevant = Y.sum(axis=1, keepdims=True)
    irrelevant = Y.shape[1] - relevant
    return np.hstack([relevant * (irrelevant == 0), np.where(Y == 1, -1, relevant / np.maximum(irrelevant, 1))])


def softmax_objective(theta: Matrix, design: Matrix, importance: Matrix, costs: Matrix) -> tuple[float, Matrix]:
    """The softmax's cross-entropy with the importances plus its expected costs, and the gradient. O(n d q)."""
    logs = log_softmax(design @ theta, axis=1)
    scores = np.exp(logs)
    expected = (costs * scores).sum(axis=1, keepdims=True)
    residuals = scores * (1 + costs - expected) - importance
    return float(expected.sum() - np.vdot(importance, logs)), (residuals.T @ design).T


class _Prepared(NamedTuple):
    mean: Matrix
    inverse_scale: Matrix
    design: Matrix  # standardised features and a column of ones
    propagated: Matrix
    costs: Matrix


class RELIAB(MultiLabelClassifier, Method):
    """A softmax over the labels and a virtual threshold label, fitted to importances from label propagation.

    Parameters
    ----------
    tau : float
        The threshold label's importance before propagation, where a relevant label has 1.
    ranking_weight : float
        The paper's lambda. It weighs the term that ranks relevant labels above the threshold, and others below it.
    max_iter : int
        The maximum number of steps of L-BFGS. There is no penalty, so this limit also regularises the fit.
    unit : float or "auto"
        The features are divided by this. "auto" gives the training rows a spread of 1, as LSMM defines it, so that
        their units do not matter. 1 is the published method.

    Attributes
    ----------
    coef_, intercept_ : ndarray
        The weights, (1 + labels) x features, and the 1 + labels intercepts. The threshold label comes first.
    objective_curve_, n_iter_, stop_reason_ : ndarray, int, str
        The objective at the start and after each step, the number of steps, and why the fit stopped, as in LSMM.

    Examples
    --------
    >>> from sklearn.datasets import make_multilabel_classification
    >>> from lsmm.methods import RELIAB
    >>> X, Y = make_multilabel_classification(60, n_classes=3, random_state=0)
    >>> RELIAB().fit(X[:50], Y[:50]).predict(X[50:]).shape
    (10, 3)
    """

    coef_: Annotated[Matrix, Stored("labels+1 features")]
    intercept_: Annotated[Matrix, Stored("labels+1")]
    objective_curve_: Curve
    n_iter_: Steps

    _solver_settings = ("tau", "ranking_weight", "max_iter")

    def __init__(
        self, *, tau: float = 0.3, ranking_weight: float = 0.1, max_iter: int = 100, unit: float | str = AUTO
    ) -> None:
        self.tau = tau
        self.ranking_weight = ranking_weight
        self.max_iter = max_iter
        self.unit = unit

    def predict_proba(self, X: MatrixLike) -> Matrix:
        """Return each label's share of the row's importance, rows x labels. The threshold label has the rest."""
        return softmax(self._logits(X), axis=1)[:, 1:]

    def predict(self, X: MatrixLike) -> NDArray[np.int64]:
        """Return 0/1, rows x labels. A label is predicted if its share is above the threshold label's."""
        logits = self._logits(X)
        return (logits[:, 1:] > logits[:, :1]).astype(np.int64)

    def _logits(self, X: MatrixLike) -> Matrix:
        return product(self._queries(X), self.coef_.T) + self.intercept_

    def _check_settings(self) -> None:
        check_number("tau", self.tau, zero_allowed=False)
        check_number("ranking_weight", self.ranking_weight, zero_allowed=True)
        check_integer("max_iter", self.max_iter, 1)
        check_settings(self, {"unit": POSITIVE_OR_AUTO})

    def _peak_bytes(self, n: int, d: int, q: int) -> int:
        return 8 * (n * (2 * n + 3 * d + 8 * q) + 30 * d * q)

    def _prepare(self, X: Matrix, Y: Labels) -> _Prepared:
        mean = column_means(X)
        unit = unit_of(self.unit, X, _AUTO_SPREAD)
        rows = X - mean if self.unit == 1 else in_unit(X - mean, unit)
        deviation = rows.std(axis=0)
        inverse_scale = np.divide(1, deviation, out=np.zeros_like(deviation), where=deviation > 0)
        design = np.column_stack([rows * inverse_scale, np.ones(len(X))])
        propagated = propagate(X if self.unit == 1 else rows, Y)
        return _Prepared(mean, inverse_scale / unit, design, propagated, ranking_costs(Y))

    def _solve(self, prepared: _Prepared) -> None:
        importance, costs = prepared.propagated.copy(), self.ranking_weight * prepared.costs
        importance[:, 0] *= self.tau
        importance /= importance.sum(axis=1, keepdims=True)
        theta, values, self.stop_reason_ = minimize_with_scipy(
            lambda theta: softmax_objective(theta, prepared.design, importance, costs),
            np.zeros((prepared.design.shape[1], importance.shape[1])),
            self.max_iter,
        )
        self.coef_ = theta[:-1].T * prepared.inverse_scale
        self.intercept_ = theta[-1] - self.coef_ @ prepared.mean
        self.objective_curve_, self.n_iter_ = np.array(values), len(values) - 1
