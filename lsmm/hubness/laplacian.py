"""Kernels of the Laplacian L = D - A of the graph whose edges are the cosines A between all rows.

L has one block for each connected component, so each is solved alone, and entries between two are exactly 0.
Inside, beta=None stands for the commute-time kernel.
"""

from collections.abc import Iterable, Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy import linalg
from scipy.linalg import lapack

from lsmm._support.memory import require_memory
from lsmm._support.threads import blocks, serial_blas
from lsmm._support.validation import check_number
from lsmm.errors import InputError
from lsmm.hubness.cosine import Cosine
from lsmm.neighbors.search import smallest
from lsmm.preparation.unit_length import check_rows

Matrix = NDArray[np.float64]

# A cosine nearer to 0 than this is rounding, neither an edge nor negative.
_NO_EDGE = 1e-12
_ROWS_PER_BLOCK = 256
# Below any entry of a kernel.
_UNREACHABLE = -np.finfo(np.float64).max


class _Piece(NamedTuple):
    """A component's kernel is values + constant. At a large beta the constant would swamp the values' order."""

    values: Matrix
    constant: float


def laplacian_kernels(X: Any, betas: Iterable[float | None]) -> Iterator[Matrix]:
    """Yield (I + beta L)^-1 for each beta, and the commute-time kernel for None, from one eigendecomposition.

    All rows are needed at once: time is cubic in their number, and a size that cannot fit in memory is refused.
    So is a negative cosine, which gives no valid Laplacian. A row of zeros is a component of its own.
    """
    if not isinstance(betas, Iterable):
        raise InputError(f"betas={betas!r} is not a list. Use [{betas!r}], or similarity_matrix for one kernel.")
    betas = list(betas)
    graph = Graph(check_rows(X), betas)
    return (graph.kernel(beta) for beta in betas)


class Graph:
    """The kernels of `betas`. Several share an eigendecomposition; for one, a Cholesky inverse is far cheaper."""

    def __init__(self, X: Any, betas: Sequence[float | None]) -> None:
        for beta in betas:
            if beta is not None:
                check_number("beta", beta, zero_allowed=True)
        self.n_rows, sweep = X.shape[0], len(betas) > 1
        require_memory(
            8 * (4 if sweep else 3) * self.n_rows**2,
            f"A Laplacian kernel takes all {self.n_rows:,} rows at once, and",
            "Use fewer rows, or the similarity 'centered', which works in blocks.",
        )
        weights = _edge_weights(X)
        self.degrees = np.count_nonzero(weights, axis=1)
        self.members = _components(weights)
        parts = [weights] if len(self.members) == 1 else [weights[np.ix_(rows, rows)] for rows in self.members]
        del weights
        with serial_blas:
            self._components = [(_Spectrum if sweep else _Component)(part) for part in parts]

    def kernel(self, beta: float | None) -> Matrix:
        kernel = np.zeros((self.n_rows, self.n_rows))
        for rows, piece in self._pieces(beta):
            for block in blocks(len(rows), _ROWS_PER_BLOCK):
                kernel[np.ix_(rows[block], rows)] = piece.values[block] + piece.constant
        return kernel

    def nearest(self, beta: float | None, k: int, n_reference: int | None = None) -> NDArray[np.int32]:
        """Each row's k most similar others; or for the rows from `n_reference` on, among those before it.

        A row's own component comes first, as no walk leaves it, even where the commute-time kernel is negative.
        """
        found, first_query = np.empty((self.n_rows, k), np.int32), n_reference or 0
        for rows, piece in self._pieces(beta):
            for block in blocks(len(rows), _ROWS_PER_BLOCK):
                queries = rows[block]
                if queries[-1] >= first_query:
                    values = np.full((len(queries), self.n_rows), _UNREACHABLE)
                    values[:, rows] = piece.values[block]
                    found[queries] = smallest(-values[:, :n_reference], k, None if n_reference else queries).rows
        return found[first_query:]

    def _pieces(self, beta: float | None) -> Iterator[tuple[NDArray[np.intp], _Piece]]:
        for rows, component in zip(self.members, self._components, strict=True):
            with serial_blas:
                piece = component.piece(beta)
            yield rows, piece


def _edge_weights(X: Any) -> Matrix:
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

    def piece(self, beta: float | None) -> _Piece:
        if beta is None:
            return _Piece(self._pseudo_inverse(0.0), 0.0)
        if beta * self.lift <= 1:
            return _Piece(self._near_identity(beta), 0.0)
        values = self._pseudo_inverse(1 / beta)
        values /= beta
        return _Piece(values, 1 / self.size)

    def _near_identity(self, beta: float) -> Matrix:
        """(I + beta L)^-1 for a small beta."""
        return _inverse(beta * self.laplacian, 1.0)

    def _pseudo_inverse(self, ridge: float) -> Matrix:
        """(L + ridge I)^-1 without the part of the constant vector."""
        inverse = _inverse(self.laplacian + self.lift / self.size, ridge)
        inverse -= 1 / (self.size * (self.lift + ridge))
        return inverse


class _Spectrum(_Component):
    def __init__(self, weights: Matrix) -> None:
        super().__init__(weights)
        self.laplacian += self.lift / self.size
        # The transpose is the same matrix in the order that LAPACK can overwrite.
        values, vectors = linalg.eigh(self.laplacian.T, driver="evd", overwrite_a=True, check_finite=False)
        del self.laplacian
        if values[0] <= 0:
            raise _barely_connected()
        self.values, self.vectors = values[:-1], vectors[:, :-1]

    def _near_identity(self, beta: float) -> Matrix:
        kernel = self._with_eigenvalues(beta * self.values / (1 + beta * self.values))
        np.negative(kernel, out=kernel)
        kernel[np.diag_indices(self.size)] += 1
        return kernel

    def _pseudo_inverse(self, ridge: float) -> Matrix:
        return self._with_eigenvalues(1 / (self.values + ridge))

    def _with_eigenvalues(self, values: Matrix) -> Matrix:
        scaled = self.vectors * np.sqrt(values)
        return scaled @ scaled.T  # NumPy sees the symmetry and does half of the work


def _inverse(matrix: Matrix, ridge: float) -> Matrix:
    """(matrix + ridge I)^-1 in place, for a symmetric matrix."""
    matrix[np.diag_indices(len(matrix))] += ridge
    factor, failed = lapack.dpotrf(matrix.T, lower=True, overwrite_a=True)
    if failed:
        raise _barely_connected()
    upper = lapack.dpotri(factor, lower=True, overwrite_c=True)[0].T
    for block in blocks(len(upper), _ROWS_PER_BLOCK):
        upper[block.stop :, block] = upper[block, block.stop :].T
        upper[block, block] += np.triu(upper[block, block], 1).T
    return upper


def _barely_connected() -> InputError:
    return InputError(
        "Some rows are joined to the rest only by cosines too small to compute with. Round tiny features to 0."
    )
