"""The four similarities by name."""

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from lsmm._support.arrays import Features, Matrix, MatrixLike
from lsmm._support.memory import require_memory
from lsmm._support.validation import check_choice
from lsmm.hubness.cosine import Cosine, check_rows
from lsmm.hubness.laplacian import Graph, check_beta

COSINES = ("cosine", "centered")
SIMILARITIES = (*COSINES, "regularized_laplacian", "commute_time")


def similarity_matrix(
    X: MatrixLike, measure: str = "cosine", *, beta: float = 1.0, relative_beta: bool = False
) -> Matrix:
    """Compute the similarity of every pair of rows.

    Sparse features are never made dense. The two Laplacian kernels refuse negative cosines, which give no valid
    Laplacian, and are 0 between rows that no path joins.

    Parameters
    ----------
    X : array-like or sparse matrix of shape (n_rows, n_features)
        The rows to compare.
    measure : {"cosine", "centered", "regularized_laplacian", "commute_time"}, default="cosine"
        With A the cosines, ``L = diag(A 1) - A`` and ``Z = I - 1 1^T / n``:

        - "cosine" is A, in which a row of zeros has 0 throughout;
        - "centered" is ``Z A Z``, not normalised again;
        - "regularized_laplacian" is ``(I + beta L)^-1``;
        - "commute_time" is the pseudo-inverse of L.
    beta : float, default=1.0
        The parameter of the regularised Laplacian kernel. As it grows from 0, the kernel's ranking moves from
        that of cosine to that of commute time.
    relative_beta : bool, default=False
        Whether beta is divided by the largest eigenvalue of L. That grows with the number of rows, so a relative
        beta carries over better from one data set to another.

    Returns
    -------
    ndarray of shape (n_rows, n_rows)
        The symmetric matrix of similarities.

    Examples
    --------
    >>> from lsmm.hubness import similarity_matrix
    >>> X = [[1, 0], [3, 4]]
    >>> similarity_matrix(X).round(2).tolist()
    [[1.0, 0.6], [0.6, 1.0]]
    >>> similarity_matrix(X, "centered").round(2).tolist()
    [[0.2, -0.2], [-0.2, 0.2]]
    """
    check_similarity("measure", measure, beta, relative_beta)
    X = check_rows(X)
    if measure not in COSINES:
        return Graph(X).kernel(_graph_beta(measure, beta), relative=relative_beta)
    require_memory(
        8 * X.shape[0] ** 2,
        f"The similarity matrix of {X.shape[0]:,} rows",
        "measure_hubness and SimilarityKNN work in blocks and do without it.",
    )
    return Cosine(X, measure == "centered").matrix()


def most_similar(
    X: Features, queries: Features | None, k: int, measure: str, beta: float, relative_beta: bool = False
) -> NDArray[np.int32]:
    """The k rows of X most similar to each query; with queries=None, to each row of X, itself left out."""
    if measure in COSINES:
        return Cosine(X, measure == "centered").nearest(queries, k)
    chosen = _graph_beta(measure, beta)
    if queries is None:
        return Graph(X).nearest(chosen, k, relative=relative_beta)
    if sparse.issparse(X) or sparse.issparse(queries):
        rows = sparse.vstack([sparse.csr_array(X), sparse.csr_array(queries)], format="csr")
    else:
        rows = np.vstack([X, queries])
    return Graph(rows).nearest(chosen, k, X.shape[0], relative=relative_beta)


def check_similarity(name: str, measure: object, beta: object, relative_beta: object) -> None:
    check_choice(name, measure, SIMILARITIES)
    if measure == "regularized_laplacian":
        check_beta(beta, relative_beta)


def _graph_beta(measure: str, beta: float) -> float | None:
    return None if measure == "commute_time" else beta
