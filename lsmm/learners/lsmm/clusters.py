"""The partition of LSMM-CL."""

import numpy as np
from numpy.typing import ArrayLike, NDArray
from sklearn.utils import check_random_state

from lsmm._support.arrays import Indices, Matrix, Seed
from lsmm.errors import InputError
from lsmm.neighbors.products import times, transposed_times

_RESTARTS, _MOST_STEPS = 10, 300
# The squared moves of the centres at which a run is at rest, as a share of a feature's mean variance.
_TOLERANCE = 1e-4
# Of an even share of the rows.
_SMALLEST_CLUSTER = 0.1


def _lloyd(X: Matrix, centres: Matrix) -> tuple[Indices, Matrix]:
    """k-means from each start in `centres` (runs x clusters x features), all in one pass over X for each step.

    Returns the clusters, rows x runs, and each run's inertia less a constant. scikit-learn's KMeans would break near
    ties differently on each processor.
    """
    n_runs, n_clusters, d = centres.shape
    centres, at_rest = centres.reshape(-1, d), _TOLERANCE * np.einsum("ij,ij->", X, X) / X.size
    sums, members = np.zeros_like(centres), np.zeros((len(X), len(centres)), np.int8)
    for _ in range(_MOST_STEPS):
        distances = ((centres**2).sum(axis=1) - 2 * times(X, centres.T)).reshape(len(X), n_runs, n_clusters)
        clusters = distances.argmin(axis=2)
        moves = np.eye(n_clusters, dtype=np.int8).take(clusters, axis=0).reshape(members.shape) - members
        moved = moves.any(axis=1)
        sums += transposed_times(X[moved], moves[moved].astype(np.float64)).T
        members += moves
        sizes, before = members.sum(axis=0)[:, None], centres
        centres = np.divide(sums, sizes, out=before.copy(), where=sizes > 0)
        if ((centres - before) ** 2).reshape(n_runs, -1).sum(axis=1).max() <= at_rest:
            break
    return clusters, distances.min(axis=2).sum(axis=0)


def cluster_rows(X: Matrix, n_clusters: int, random_state: Seed) -> NDArray[np.int32]:
    """Each row's k-means cluster, from the restart with the least inertia that has no tiny cluster.

    Eq. 7 weighs all clusters alike, so one of a few outliers would rule the global map. If every restart has
    one, the most even wins. Fewer distinct rows than clusters leave a part empty, which does no harm.
    """
    if len(X) < n_clusters:
        raise InputError(
            f"n_clusters={n_clusters} needs at least that many rows, but n_samples={len(X)}. Lower n_clusters."
        )
    X, seeds = X - X.mean(axis=0), check_random_state(random_state)
    even = np.full(len(X), 1 / len(X))
    starts = [seeds.choice(len(X), n_clusters, replace=False, p=even) for _ in range(_RESTARTS)]
    clusters, inertias = _lloyd(X, X[np.array(starts)])

    def badness(run: int) -> tuple[float, float]:
        smallest = np.bincount(clusters[:, run], minlength=n_clusters).min()
        return max(0.0, _SMALLEST_CLUSTER * len(X) / n_clusters - smallest), inertias[run]

    return clusters[:, min(range(_RESTARTS), key=badness)].astype(np.int32)


def check_clusters(clusters: ArrayLike, n_rows: int, n_clusters: int) -> NDArray[np.int32]:
    clusters = np.asarray(clusters)
    if clusters.shape != (n_rows,) or not np.isin(clusters, np.arange(n_clusters)).all():
        raise InputError(
            f"clusters must give each of the {n_rows} rows an integer from 0 to {n_clusters - 1} "
            f"(its shape is {clusters.shape}). Recompute them for these rows, or change n_clusters."
        )
    return clusters.astype(np.int32)
