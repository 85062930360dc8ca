"""How unevenly rows serve as neighbours, under any of the package's distances and similarities."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from lsmm._support.threads import blocks, serial_blas, task_map, thread_count
from lsmm._support.validation import check_choice, check_integer, check_labels, dense
from lsmm.errors import InputError
from lsmm.hubness.cosine import Cosine
from lsmm.hubness.similarities import SIMILARITIES, check_similarity, most_similar
from lsmm.hubness.votes import encode_classes
from lsmm.neighbors.occurrence import occurrences, skewness
from lsmm.neighbors.search import nearest, smallest
from lsmm.neighbors.spaces import Space, spaces_of
from lsmm.preparation.unit_length import check_rows


@dataclass(frozen=True, eq=False)
class Hubness:
    """What `measure_hubness` finds.

    Attributes
    ----------
    k_occurrence : N_k, for each row the number of other rows that have it among their k nearest.
    skewness : of N_k. Near 0 without hubs.
    hubs, antihubs : the indices of the rows with N_k above 2k (the largest first), and with N_k = 0.
    centroid_similarity : for each row, minus its distance to the centroid; under the four similarities its mean
        cosine to all rows, since three of them make their own similarity to the centroid equal for all.
    centroid_correlation : Spearman's, of N_k with that. NaN where either is constant.
    wrong_label_share : the share of (row, neighbour) pairs that disagree in class, or, averaged over the labels,
        in a label. NaN without y.
    """

    k_occurrence: NDArray[np.intp] = field(repr=False)
    skewness: float
    hubs: NDArray[np.intp] = field(repr=False)
    antihubs: NDArray[np.intp] = field(repr=False)
    centroid_similarity: NDArray[np.float64] = field(repr=False)
    centroid_correlation: float
    wrong_label_share: float


def k_occurrence(S: Any, k: int = 10) -> NDArray[np.intp]:
    """N_k from a square matrix whose row i holds the similarities to i. For distances D pass -D.

    A row is never its own neighbour, and among equal values the lower index comes first.
    """
    check_integer("k", k, 1)
    S = check_rows(S)
    n = S.shape[0]
    if S.shape[1] != n:
        raise InputError(f"S must be square, but its shape is {S.shape}. For features use measure_hubness.")
    found = [smallest(-dense(S[block]), k, np.arange(n)[block]).rows for block in blocks(n, 256)]
    return occurrences(np.concatenate(found), n)


def measure_hubness(
    X: Any, y: Any = None, *, k: int = 10, metric: Any = None, beta: float = 1.0, label: int | None = None
) -> Hubness:
    """The hubness of the rows of X among themselves. Only the Laplacian kernels hold a rows x rows matrix.

    Parameters
    ----------
    y : a class for each row, or rows x labels in 0/1. LSMM needs the latter.
    metric : None or "euclidean"; a name that `similarity_matrix` takes, with its `beta`; or a fitted metric
        learner or transformer, such as a classifier's `metric_`.
    label : the one column of y to measure for. Needed where the metric differs from label to label.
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
            check_similarity("metric", metric, beta)
            return summarize(most_similar(rows, None, k, metric, beta), Cosine(rows).to_centroid, judged)
        metric = None
    with serial_blas:
        space = _space(metric, X, rows, targets, label)
    with task_map(thread_count(None)) as run:
        return summarize(nearest(rows, None, k, space, run).rows, -_distance_to_centroid(rows, space), judged)


def summarize(neighbors: NDArray[Any], centroid_similarity: NDArray[np.float64], targets: Any = None) -> Hubness:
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


def _check_targets(y: Any, n_rows: int, label: int | None) -> NDArray[Any] | None:
    targets = None
    if y is not None:
        targets = check_labels(y, "y") if sparse.issparse(y) or np.ndim(y) != 1 else encode_classes(y)[1]
        if len(targets) != n_rows:
            raise InputError(f"X has {n_rows} rows but y has {len(targets)}. Give each row its class or labels.")
    if label is not None:
        check_integer("label", label, 0)
        if targets is None or targets.ndim == 1 or label >= targets.shape[1]:
            raise InputError(f"label={label} is not a column of y. Pass y as rows x labels, and count from 0.")
    return targets


def _space(metric: Any, given: Any, rows: Any, targets: NDArray[Any] | None, label: int | None) -> Space:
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
    spaces = [space for space in spaces_of(metric, rows, targets) if label is None or label in space.labels]
    if len(spaces) > 1:
        raise InputError(
            f"{type(metric).__name__} has a distance for each label. Choose one with label=0 to {targets.shape[1] - 1}."
        )
    return spaces[0]


def _distance_to_centroid(X: Any, space: Space) -> NDArray[np.float64]:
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


def _rank_correlation(counts: NDArray[np.intp], values: NDArray[np.float64]) -> float:
    from scipy.stats import spearmanr

    if np.ptp(counts) == 0 or np.ptp(values) <= 1e-12 * np.abs(values).max():
        return np.nan
    return float(spearmanr(counts, values).statistic)
