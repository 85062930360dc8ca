"""How unevenly rows serve as neighbours, under any of the package's distances and similarities."""

from dataclasses import dataclass, field

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from lsmm._support.arrays import Features, Indices, Matrix, MatrixLike
from lsmm._support.threads import blocks, serial_blas, task_map, thread_count
from lsmm._support.validation import check_choice, check_integer, check_labels, dense
from lsmm.errors import InputError
from lsmm.hubness.classifier import encode_classes
from lsmm.hubness.cosine import Cosine, check_rows
from lsmm.hubness.similarities import SIMILARITIES, check_similarity, most_similar
from lsmm.neighbors.search import nearest, occurrences, skewness, smallest
from lsmm.neighbors.spaces import Learner, Space, spaces_of


@dataclass(frozen=True, eq=False)
class Hubness:
    """What `measure_hubness` finds.

    Attributes
    ----------
    k_occurrence : ndarray of shape (n_rows,)
        N_k: for each row, the number of other rows that have it among their k nearest.
    skewness : float
        The third standardised moment of N_k. It is near 0 without hubs.
    hubs : ndarray of int
        The indices of the rows with N_k above 2k, the largest first.
    antihubs : ndarray of int
        The indices of the rows with N_k = 0.
    centroid_similarity : ndarray of shape (n_rows,)
        The negative of each row's distance to the centroid. Under the measures of `similarity_matrix`, it is the
        row's mean cosine to all rows, because three of them give every row the same similarity to the centroid.
    centroid_correlation : float
        Spearman's correlation of N_k with `centroid_similarity`. It is NaN where either is constant.
    wrong_label_share : float
        The share of (row, neighbour) pairs that disagree in class or, averaged over the labels, in a label.
        It is NaN without y.

    Examples
    --------
    The centre of a cross is the nearest neighbour of all four ends.

    >>> from lsmm.hubness import measure_hubness
    >>> found = measure_hubness([[0, 0], [1, 0], [0, 1], [-1, 0], [0, -1]], k=1)
    >>> found.k_occurrence.tolist(), found.hubs.tolist(), found.antihubs.tolist()
    ([4, 1, 0, 0, 0], [0], [2, 3, 4])
    """

    k_occurrence: NDArray[np.intp] = field(repr=False)
    skewness: float
    hubs: NDArray[np.intp] = field(repr=False)
    antihubs: NDArray[np.intp] = field(repr=False)
    centroid_similarity: Matrix = field(repr=False)
    centroid_correlation: float
    wrong_label_share: float


def k_occurrence(S: MatrixLike, k: int = 10) -> NDArray[np.intp]:
    """Count how often each row is among the k most similar to another.

    A row is never its own neighbour, and among equal values the lower index comes first.

    Parameters
    ----------
    S : array-like or sparse matrix of shape (n_rows, n_rows)
        Row i holds the similarities to i. For distances D, pass ``-D``.
    k : int, default=10
        The number of neighbours per row.

    Returns
    -------
    ndarray of shape (n_rows,)
        N_k, whose mean is k.

    Examples
    --------
    >>> from lsmm.hubness import k_occurrence
    >>> k_occurrence([[1, 0.9, 0.8], [0.9, 1, 0.1], [0.8, 0.1, 1]], k=1).tolist()
    [2, 1, 0]
    """
    check_integer("k", k, 1)
    S = check_rows(S)
    n = S.shape[0]
    if S.shape[1] != n:
        raise InputError(f"S must be square, but its shape is {S.shape}. For features use measure_hubness.")
    found = [smallest(-dense(S[block]), k, np.arange(n)[block]).rows for block in blocks(n, 256)]
    return occurrences(np.concatenate(found), n)


def measure_hubness(
    X: MatrixLike,
    y: MatrixLike | None = None,
    *,
    k: int = 10,
    metric: str | Learner | None = None,
    beta: float = 1.0,
    relative_beta: bool = False,
    label: int | None = None,
) -> Hubness:
    """Measure the hubness of the rows of X among themselves.

    The search runs in blocks. Only the Laplacian kernels hold a rows x rows matrix.

    Parameters
    ----------
    X : array-like or sparse matrix of shape (n_rows, n_features)
        The rows to measure.
    y : array-like of shape (n_rows,) or (n_rows, n_labels), optional
        One class per row, or a matrix of 0/1 labels. LSMM needs the matrix.
    k : int, default=10
        The number of neighbours per row.
    metric : str or fitted learner, optional
        None or "euclidean", a name that `similarity_matrix` takes, or a fitted metric learner or transformer,
        such as a classifier's ``metric_``.
    beta : float, default=1.0
        The parameter of the regularised Laplacian kernel.
    relative_beta : bool, default=False
        Whether beta is divided by the Laplacian's largest eigenvalue.
    label : int, optional
        The column of y whose metric is used. It is needed where the metric differs from label to label.

    Returns
    -------
    Hubness
        The k-occurrences and their summaries.

    Examples
    --------
    >>> import numpy as np
    >>> from lsmm.hubness import measure_hubness
    >>> X = np.random.default_rng(0).random((200, 50))
    >>> measure_hubness(X, metric="cosine").skewness > 2 * measure_hubness(X, metric="centered").skewness
    True
    """
    check_integer("k", k, 1)
    rows = check_rows(X)
    if k >= rows.shape[0]:
        raise InputError(f"k={k} needs at least {k + 1} rows, but there are {rows.shape[0]}. Lower k.")
    targets = _check_targets(y, rows.shape[0], label)
    judged = targets if targets is None or label is None else targets[:, [label]]
    if isinstance(metric, str):
        check_choice("metric", metric, ("euclidean", *SIMILARITIES))
        if metric != "euclidean":
            check_similarity("metric", metric, beta, relative_beta)
            neighbors = most_similar(rows, None, k, metric, beta, relative_beta)
            return summarize(neighbors, Cosine(rows).to_centroid, judged)
        metric = None
    with serial_blas:
        space = _space(metric, X, rows, targets, label)
    with task_map(thread_count(None)) as run:
        return summarize(nearest(rows, None, k, space, run).rows, -_distance_to_centroid(rows, space), judged)


def summarize(neighbors: Indices, centroid_similarity: Matrix, targets: Indices | None = None) -> Hubness:
    """The measures from each row's neighbours (rows x k)."""
    n, k = neighbors.shape
    counts = occurrences(neighbors, n)
    wrong = np.nan if targets is None else np.mean([np.mean(targets[rank] != targets) for rank in neighbors.T])
    return Hubness(
        k_occurrence=counts,
        skewness=skewness(counts),
        hubs=np.argsort(-counts, kind="stable")[: np.count_nonzero(counts > 2 * k)],
        antihubs=np.flatnonzero(counts == 0),
        centroid_similarity=centroid_similarity,
        centroid_correlation=_rank_correlation(counts, centroid_similarity),
        wrong_label_share=float(wrong),
    )


def _check_targets(y: MatrixLike | None, n_rows: int, label: int | None) -> Indices | None:
    targets: Indices | None = None
    if y is not None:
        targets = check_labels(y, "y") if sparse.issparse(y) or np.ndim(y) != 1 else encode_classes(y)[1]
        if len(targets) != n_rows:
            raise InputError(f"X has {n_rows} rows but y has {len(targets)}. Give each row its class or labels.")
    if label is not None:
        check_integer("label", label, 0)
        if targets is None or targets.ndim == 1 or label >= targets.shape[1]:
            raise InputError(f"label={label} is not a column of y. Pass y as rows x labels, and count from 0.")
    return targets


def _space(
    metric: Learner | None, given: MatrixLike, rows: Features, targets: Indices | None, label: int | None
) -> Space:
    if metric is None:
        return Space(())
    if isinstance(metric, type) or not (hasattr(metric, "spaces") or hasattr(metric, "transform")):
        raise InputError(
            f"metric={metric!r} is not a fitted metric learner. Use None for Euclidean, the name of a similarity, "
            "a fitted transformer, or a fitted classifier's metric_."
        )
    if not hasattr(metric, "spaces"):
        embedded = metric.transform(given)  # as given, since it may have been fitted on named columns
        return Space((), [lambda _: embedded])
    if targets is None or targets.ndim == 1:
        raise InputError(f"{type(metric).__name__} measures distance by label. Pass y as rows x labels.")
    spaces = spaces_of(metric, rows, targets.astype(np.int8))
    spaces = [space for space in spaces if label is None or label in space.labels]
    if len(spaces) > 1:
        raise InputError(
            f"{type(metric).__name__} has a distance for each label. Choose one with label=0 to {targets.shape[1] - 1}."
        )
    return spaces[0]


def _distance_to_centroid(X: Features, space: Space) -> Matrix:
    """Each row is measured in its own part, as it is when the centroid is a query."""
    if not space.embeddings and sparse.issparse(X):
        X = sparse.csr_array(X, dtype=np.float64)
        mean = X.sum(axis=0) / X.shape[0]
        return np.sqrt(np.maximum(X.multiply(X).sum(axis=1) - 2 * (X @ mean) + mean @ mean, 0))
    distances = np.empty(X.shape[0])
    for part, embedding in enumerate(space.embeddings or [dense]):
        points = dense(embedding(X))
        members = slice(None) if space.parts is None else space.parts == part
        distances[members] = np.linalg.norm(points[members] - points.mean(axis=0), axis=1)
    return distances


def _rank_correlation(counts: NDArray[np.intp], values: Matrix) -> float:
    from scipy.stats import spearmanr

    if np.ptp(counts) == 0 or np.ptp(values) <= 1e-12 * np.abs(values).max():
        return np.nan
    return float(spearmanr(counts, values).statistic)
