"""The four similarities by name."""

from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from lsmm._support.memory import require_memory
from lsmm._support.validation import check_choice, check_number
from lsmm.hubness.cosine import Cosine
from lsmm.hubness.laplacian import Graph
from lsmm.preparation.unit_length import check_rows

COSINES = ("cosine", "centered")
SIMILARITIES = (*COSINES, "regularized_laplacian", "commute_time")


def similarity_matrix(X: Any, measure: str = "cosine", *, beta: float = 1.0) -> NDArray[np.float64]:
    """Rows x rows. With A the cosines, L = diag(A 1) - A and Z = I - 1 1^T / n, `measure` is one of

    - "cosine": A, in which a row of zeros has 0 throughout;
    - "centered": Z A Z, not normalised again;
    - "regularized_laplacian": (I + beta L)^-1, the only one that uses `beta`;
    - "commute_time": the pseudo-inverse of L.

    Sparse features are never made dense. The last two refuse negative cosines, which give no valid Laplacian,
    and are 0 between rows that no path joins.
    """
    check_similarity("measure", measure, beta)
    X = check_rows(X)
    if measure not in COSINES:
        chosen = _graph_beta(measure, beta)
        return Graph(X, [chosen]).kernel(chosen)
    require_memory(
        8 * X.shape[0] ** 2,
        f"The similarity matrix of {X.shape[0]:,} rows",
        "measure_hubness and SimilarityKNN work in blocks and do without it.",
    )
    return Cosine(X, measure == "centered").matrix()


def most_similar(X: Any, queries: Any, k: int, measure: str, beta: float) -> NDArray[np.int32]:
    """The k rows of X most similar to each query; with queries=None, to each row of X, itself left out."""
    if measure in COSINES:
        return Cosine(X, measure == "centered").nearest(queries, k)
    chosen = _graph_beta(measure, beta)
    if queries is None:
        return Graph(X, [chosen]).nearest(chosen, k)
    if sparse.issparse(X) or sparse.issparse(queries):
        rows = sparse.vstack([sparse.csr_array(X), sparse.csr_array(queries)], format="csr")
    else:
        rows = np.vstack([X, queries])
    return Graph(rows, [chosen]).nearest(chosen, k, X.shape[0])


def check_similarity(name: str, measure: Any, beta: Any) -> None:
    check_choice(name, measure, SIMILARITIES)
    if measure == "regularized_laplacian":
        check_number("beta", beta, zero_allowed=True)


def _graph_beta(measure: str, beta: float) -> float | None:
    return None if measure == "commute_time" else beta
