"""Kernels of the Laplacian L = D - A of the graph whose edges are the cosines A between all rows.

L has one block for each connected component, so each is solved alone, and entries between two are exactly 0.
Inside, beta=None stands for the commute-time kernel.
"""

from collections.abc import Iterable, Iterator
from functools import cached_property
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.linalg import lapack
from scipy.sparse.linalg import eigsh

from lsmm._support.arrays import Features, Matrix, MatrixLike
from lsmm._support.memory import require_memory
from lsmm._support.threads import blocks, serial_blas
from lsmm._support.validation import check_choice, check_number
from lsmm.errors import InputError
from lsmm.hubness.cosine import Cosine, check_rows
from lsmm.neighbors.search import smallest

# A cosine nearer to 0 than this is rounding, neither an edge nor negative.
_NO_EDGE = 1e-12
_ROWS_PER_BLOCK = 256
# Below any entry of a kernel.
_UNREACHABLE = -np.finfo(np.float64).max


class _Piece(NamedTuple):
    """A component's kernel is values + constant. At a large beta the constant would swamp the values' order."""

    values: Matrix
    constant: float


def laplacian_kernels(X: MatrixLike, betas: Iterable[float | None], *, relative_beta: bool = False) -> Iterator[Matrix]:
    """Compute several kernels of one graph, whose edge weights are the cosines between the rows.

    The time is cubic in the number of rows, and a size that cannot fit in memory is refused. So is a negative
    cosine, which gives no valid Laplacian. A row of zeros is a connected component of its own.

    Parameters
    ----------
    X : array-like or sparse matrix of shape (n_rows, n_features)
        The nodes of the graph.
    betas : iterable of float or None
        A number gives the regularised Laplacian kernel ``(I + beta L)^-1``, and None the commute-time kernel.
    relative_beta : bool, default=False
        Whether each beta is divided by the largest eigenvalue of L, which grows with the number of rows.

    Returns
    -------
    iterator of ndarray of shape (n_rows, n_rows)
        One kernel per beta, each computed when it is asked for.

    Examples
    --------
    >>> from lsmm.hubness import laplacian_kernels
    >>> regularized, commute_time = laplacian_kernels([[1, 0], [1, 0]], [1, None], relative_beta=True)
    >>> regularized.round(2).tolist()
    [[0.75, 0.25], [0.25, 0.75]]
    >>> commute_time.round(2).tolist()
    [[0.25, -0.25], [-0.25, 0.25]]
    """
    if not isinstance(betas, Iterable):
        raise InputError(f"betas={betas!r} is not a list. Use [{betas!r}], or similarity_matrix for one kernel.")
    betas = list(betas)
    for beta in betas:
        if beta is not None:
            check_beta(beta, relative_beta)
    # A loop over the kernels still holds the last one while the next is computed.
    graph = Graph(check_rows(X), spare_matrices=1 if len(betas) > 1 else 0)
    return (graph.kernel(beta, relative=relative_beta) for beta in betas)


def check_beta(beta: object, relative_beta: object) -> None:
    check_number("beta", beta, zero_allowed=True)
    check_choice("relative_beta", relative_beta, (False, True))


class Graph:
    """Each kernel is one Cholesky inverse.

    A shared eigendecomposition would not pay: it costs ten inverses, and forming a kernel from it nearly one more.
    """

    def __init__(self, X: Features, spare_matrices: int = 0) -> None:
        self.n_rows = X.shape[0]
        require_memory(
            8 * (3 + spare_matrices) * self.n_rows**2,
            f"A Laplacian kernel takes all {self.n_rows:,} rows at once, and",
            "Use fewer rows, or the similarity 'centered', which works in blocks.",
        )
        weights = _edge_weights(X)
        self.degrees = np.count_nonzero(weights, axis=1)
        self.weighted_degrees = weights.sum(axis=1)
        self.members = _components(weights)
        parts = [weights] if len(self.members) == 1 else [weights[np.ix_(rows, rows)] for rows in self.members]
        del weights
        self._components = [_Component(part) for part in parts]

    @cached_property
    def largest_eigenvalue(self) -> float:
        """Of the whole Laplacian, so that all components share one beta. It is 0 if there is no edge."""
        with serial_blas:
            return max(component.largest_eigenvalue() for component in self._components)

    def kernel(self, beta: float | None, *, relative: bool = False) -> Matrix:
        kernel = np.zeros((self.n_rows, self.n_rows))
        for rows, piece in self._pieces(beta, relative):
            for block in blocks(len(rows), _ROWS_PER_BLOCK):
                kernel[np.ix_(rows[block], rows)] = piece.values[block] + piece.constant
        return kernel

    def nearest(
        self, beta: float | None, k: int, n_reference: int | None = None, *, relative: bool = False
    ) -> NDArray[np.int32]:
        """Each row's k most similar others; or for the rows from `n_reference` on, among those before it.

        A row's own component comes first, as no walk leaves it, even where the commute-time kernel is negative.
        """
        found, first_query = np.empty((self.n_rows, k), np.int32), n_reference or 0
        for rows, piece in self._pieces(beta, relative):
            for block in blocks(len(rows), _ROWS_PER_BLOCK):
                queries = rows[block]
                if queries[-1] >= first_query:
                    values = np.full((len(queries), self.n_rows), _UNREACHABLE)
                    values[:, rows] = piece.values[block]
                    found[queries] = smallest(-values[:, :n_reference], k, None if n_reference else queries).rows
        return found[first_query:]

    def _pieces(self, beta: float | None, relative: bool) -> Iterator[tuple[NDArray[np.intp], _Piece]]:
        if beta and relative and self.largest_eigenvalue:
            beta = beta / self.largest_eigenvalue
        for rows, component in zip(self.members, self._components, strict=True):
            with serial_blas:
                piece = component.piece(beta)
            yield rows, piece


def _edge_weights(X: Features) -> Matrix:
    weights = Cosine(X).matrix()
    i, j = np.unravel_index(weights.argmin(), weights.shape)
    if weights[i, j] < -_NO_EDGE:
        raise InputError(
            f"Rows {i} and {j} have the cosine {weights[i, j]:.3g}, and a negative weight gives no valid Laplacian. "
            "Use features that are not negative (counts, tf-idf, MinMaxScaler), or the similarity 'centered'."
        )
    weights[weights < _NO_EDGE] = 0
    np.fill_diagonal(weights, 0)  # a loop cancels in D - A
    return weights


def _components(weights: Matrix) -> list[NDArray[np.intp]]:
    """SciPy's search would first copy the nearly full matrix into a sparse one."""
    unseen, found = np.ones(len(weights), bool), []
    for start in range(len(weights)):
        if unseen[start]:
            unseen[start], reached = False, [start]
            for row in reached:
                new = np.flatnonzero(unseen & (weights[row] > 0))
                unseen[new] = False
                reached.extend(new.tolist())
            found.append(np.sort(reached))
    return found


class _Component:
    """A connected graph, whose weights it overwrites with L."""

    def __init__(self, weights: Matrix) -> None:
        strengths = weights.sum(axis=1)
        self.size, self.laplacian = len(weights), np.negative(weights, out=weights)
        np.fill_diagonal(self.laplacian, strengths)
        # Adding lift / size to every entry moves the eigenvalue 0 of the constant vector to lift, above all others.
        self.lift = 3 * float(strengths.max()) or 1.0

    def largest_eigenvalue(self) -> float:
        if self.size == 1:
            return 0.0
        start = np.random.default_rng(0).random(self.size)  # fixed, so that every run gives the same digits
        return float(eigsh(self.laplacian, k=1, which="LA", v0=start, tol=1e-10, return_eigenvectors=False)[0])

    def piece(self, beta: float | None) -> _Piece:
        if beta is None:
            return _Piece(self._pseudo_inverse(0.0), 0.0)
        if beta * self.lift <= 1:
            return _Piece(_inverse(beta * self.laplacian, 1.0), 0.0)
        values = self._pseudo_inverse(1 / beta)
        values /= beta
        return _Piece(values, 1 / self.size)

    def _pseudo_inverse(self, ridge: float) -> Matrix:
        """(L + ridge I)^-1 without the part of the constant vector."""
        inverse = _inverse(self.laplacian + self.lift / self.size, ridge)
        inverse -= 1 / (self.size * (self.lift + ridge))
        return inverse


def _inverse(matrix: Matrix, ridge: float) -> Matrix:
    """(matrix + ridge I)^-1 in place, for a symmetric matrix."""
    matrix[np.diag_indices(len(matrix))] += ridge
    factor, failed = lapack.dpotrf(matrix.T, lower=True, overwrite_a=True)
    if failed:
        raise InputError(
            "Some rows are joined to the rest only by cosines too small to compute with. Round tiny features to 0."
        )
    upper = lapack.dpotri(factor, lower=True, overwrite_c=True)[0].T
    for block in blocks(len(upper), _ROWS_PER_BLOCK):
        upper[block.stop :, block] = upper[block, block.stop :].T
        upper[block, block] += np.triu(upper[block, block], 1).T
    return upper
