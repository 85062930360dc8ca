"""ILIA: implicit relative labeling-importance aware metric learning (Mao, Rui and Zhang, AAAI 2025)."""

from typing import Annotated

import numpy as np
from numpy.typing import NDArray
from scipy import sparse
from scipy.linalg import eigh, solve
from sklearn.base import TransformerMixin

from lsmm._support.arrays import Labels, Matrix, MatrixLike, Sparse
from lsmm._support.stored import TINY, Steps, Stored
from lsmm._support.threads import blocks, serial_blas
from lsmm._support.validation import check_choice, check_integer, check_number, check_settings
from lsmm.classifiers.staged import Method
from lsmm.learners.units import AUTO, POSITIVE_OR_AUTO, in_unit, unit_of
from lsmm.methods.algebra import EPSILON, column_means, distinct_rows
from lsmm.neighbors.search import nearest

_AUTO_SPREAD = 1


def quadratic_kernel(left: Matrix, right: Matrix) -> Matrix:
    """(0.1 x^T x' + 10)^2."""
    K = left @ right.T
    K *= 0.1
    K += 10
    with np.errstate(over="ignore"):
        return np.square(K, out=K)


def reconstruction_weights(X: Matrix, k: int) -> Sparse:
    """Sparse rows x rows: each row as an affine combination of its k nearest, or the mean of its duplicates."""
    found, n = nearest(X, None, k), len(X)
    weights = np.empty((n, k))
    for block in blocks(n, 64):
        differences = X[block, None] - X[found.rows[block]]
        gram = differences @ differences.transpose(0, 2, 1)
        sums = np.linalg.pinv(gram, k * EPSILON, hermitian=True).sum(axis=2)
        weights[block] = sums / (sums.sum(axis=1, keepdims=True) + 1e-10)
    coincide = found.distances == 0
    repeated = coincide.any(axis=1)
    weights[repeated] = coincide[repeated] / coincide[repeated].sum(axis=1, keepdims=True)
    return sparse.csr_array((weights.ravel(), found.rows.ravel(), np.arange(n + 1) * k), shape=(n, n))


def label_importance(X: Matrix, Y: Labels, k: int, mu: float) -> Matrix:
    """The F that minimises |F - S F|^2 / n + mu |F - Y|^2, with S the reconstruction weights."""
    identity = sparse.eye_array(len(X))
    residual = identity - reconstruction_weights(X, k)
    system = (residual.T @ residual / len(X) + mu * identity).toarray(order="F")
    return solve(system, mu * Y.astype(np.float64), assume_a="pos", overwrite_a=True, check_finite=False)


def distinct_neighbors(X: Matrix, k: int) -> NDArray[np.intp]:
    """Rows x at most k: the nearest rows of other values, the first of each group of duplicates standing for it."""
    first, group_of = distinct_rows(X)
    if len(first) == 1:
        return np.empty((len(X), 0), np.intp)
    return first[nearest(X[first], None, min(k, len(first) - 1)).rows[group_of]]


def _mean_outer_product(differences: Matrix) -> Matrix:
    rows = differences.reshape(-1, differences.shape[-1])
    return rows.T @ rows / max(1, len(rows))


def geometric_mean_metric(A: Matrix, B: Matrix) -> Matrix:
    """The positive definite M with M A M = B."""
    values, vectors = np.linalg.eigh(A)
    root, inverse_root = (vectors * values**power for power in (0.5, -0.5))
    inner_values, inner_vectors = np.linalg.eigh(root.T @ B @ root)
    factor = inverse_root @ inner_vectors * np.maximum(inner_values, 0) ** 0.25
    return factor @ factor.T


def reindexed_outputs(K: Matrix, theta: Matrix, neighbors: NDArray[np.intp]) -> Matrix:
    """Rows x k x labels: K[pi, pi] @ theta for each column pi of `neighbors`, with no copy of K."""
    (n, k), q = neighbors.shape, theta.shape[1]
    gathered, ranks = np.zeros((n, k, q)), np.arange(k)
    np.add.at(gathered, (neighbors, ranks), theta[:, None])
    return (K @ gathered.reshape(n, k * q)).reshape(n, k, q)[neighbors, ranks]


def leading_eigenpairs(K: Matrix) -> tuple[Matrix, Matrix]:
    """Those that survive the pseudo-inverse of K^T K, through which the authors' program solves."""
    values, vectors = eigh(K, driver="evd", check_finite=False)
    kept = values > values[-1] * np.sqrt(len(K) * EPSILON)
    return values[kept], vectors[:, kept]


class ILIA(TransformerMixin, Method):
    """Kernel regression onto real-valued label importances, alternating with a metric on its outputs.

    The kernel's constants are fixed, so it depends on `unit`.

    Parameters
    ----------
    n_neighbors : int
        The number of neighbours used for the importances and for the metric, the paper's k.
    mu : float
        How closely the importances follow the labels.
    eta, gamma : float
        The penalties on the regression and on the metric.
    reindex_kernel : bool
        True follows the authors' program, which re-indexes both arguments of the kernel for the outputs of a row's
        neighbours. False takes those neighbours' own outputs.
    max_iter, tol : int, float
        The fit stops after max_iter rounds, or once the metric moves by at most tol in Frobenius norm.
    unit : float or "auto"
        The features are divided by this. "auto" gives the training rows a spread of 1, as LSMM defines it, so that
        their units do not matter. 1 is the published method.

    Attributes
    ----------
    mean_, unit_, rows_ : ndarray, float, ndarray
        The training mean, the unit, and the centred training rows in that unit.
    dual_coef_ : ndarray
        The matrix, rows x labels, that maps kernel values to the embedding. It includes the metric.
    n_iter_, stop_reason_ : int, str
        The number of rounds, and "converged" or "max_iter".

    Examples
    --------
    >>> from sklearn.datasets import make_multilabel_classification
    >>> from lsmm import MLKNN
    >>> from lsmm.methods import ILIA
    >>> X, Y = make_multilabel_classification(60, n_classes=3, random_state=0)
    >>> model = MLKNN(metric=ILIA(max_iter=5)).fit(X[:50], Y[:50])
    >>> model.predict(X[50:]).shape
    (10, 3)
    """

    mean_: Annotated[Matrix, Stored("features")]
    unit_: Annotated[float, Stored(least=TINY)]
    rows_: Annotated[Matrix, Stored("rows features")]
    dual_coef_: Annotated[Matrix, Stored("rows labels")]
    n_iter_: Steps

    def __init__(
        self,
        *,
        n_neighbors: int = 20,
        mu: float = 1e-3,
        eta: float = 1e-2,
        gamma: float = 1e-2,
        reindex_kernel: bool = True,
        max_iter: int = 100,
        tol: float = 0.1,
        unit: float | str = AUTO,
    ) -> None:
        self.n_neighbors = n_neighbors
        self.mu = mu
        self.eta = eta
        self.gamma = gamma
        self.reindex_kernel = reindex_kernel
        self.max_iter = max_iter
        self.tol = tol
        self.unit = unit

    def transform(self, X: MatrixLike) -> Matrix:
        """Map the rows, to one column per label, so that their Euclidean distances are the learned distances."""
        X = self._queries(X)
        first, group_of = distinct_rows(X)  # BLAS would round equal rows differently
        with serial_blas:
            parts = [
                quadratic_kernel((X[first[block]] - self.mean_) / self.unit_, self.rows_) @ self.dual_coef_
                for block in blocks(len(first), 512)
            ]
        return np.concatenate(parts)[group_of]

    def _check_settings(self) -> None:
        for name in ("mu", "eta", "gamma", "tol"):
            check_number(name, getattr(self, name), zero_allowed=name == "tol")
        for name in ("n_neighbors", "max_iter"):
            check_integer(name, getattr(self, name), 1)
        check_choice("reindex_kernel", self.reindex_kernel, (True, False))
        check_settings(self, {"unit": POSITIVE_OR_AUTO})

    def _peak_bytes(self, n: int, d: int, q: int) -> int:
        return 8 * n * (4 * n + 3 * d + 4 * min(self.n_neighbors, n) * q)

    def _solve(self, prepared: tuple[Matrix, Labels]) -> None:
        X, Y = prepared
        (n, q), k, mean = Y.shape, min(self.n_neighbors, len(X) - 1), column_means(X)
        self.unit_ = unit_of(self.unit, X, _AUTO_SPREAD)
        rows = (X - mean) / self.unit_
        if self.unit != 1:
            X = in_unit(X - X.min(axis=0), self.unit_)
        K = quadratic_kernel(rows, rows)
        self._require_finite(K)
        F = label_importance(X, Y, k, self.mu)
        F -= F.mean(axis=0)
        near_in_X, near_in_F = distinct_neighbors(X, k), distinct_neighbors(F, k)
        values, vectors = leading_eigenpairs(K)
        targets, M, ridge = vectors.T @ F, np.eye(q), self.gamma * np.eye(q)
        self.n_iter_, self.stop_reason_ = 0, "max_iter"
        while self.n_iter_ < self.max_iter and self.stop_reason_ != "converged":
            # K theta M + n eta theta = F M, which is diagonal in the eigenvectors of K and of M.
            scales, axes = np.linalg.eigh(M)
            spectral = (targets @ axes * scales / (np.outer(values, scales) + n * self.eta)) @ axes.T
            theta, outputs = vectors @ spectral, vectors @ (values[:, None] * spectral)
            of_neighbors = reindexed_outputs(K, theta, near_in_X) if self.reindex_kernel else outputs[near_in_X]
            apart = _mean_outer_product(outputs[:, None] - F[near_in_F])
            apart += _mean_outer_product(F[:, None] - of_neighbors)
            previous, M = M, geometric_mean_metric(_mean_outer_product(outputs - F) + ridge, apart + ridge)
            self.n_iter_ += 1
            if np.linalg.norm(M - previous) <= self.tol:
                self.stop_reason_ = "converged"
        scales, axes = np.linalg.eigh(M)
        self.mean_, self.rows_, self.dual_coef_ = mean, rows, theta @ axes * np.sqrt(np.maximum(scales, 0))
