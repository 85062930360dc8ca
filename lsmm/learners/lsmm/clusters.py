"""The partition of LSMM-CL."""

import warnings

import numpy as np
from numpy.typing import ArrayLike, NDArray

from lsmm._support.arrays import Matrix, Seed
from lsmm._support.threads import serial_blas
from lsmm.errors import InputError

_RESTARTS = 10
# Of an even share of the rows.
_SMALLEST_CLUSTER = 0.1


def cluster_rows(X: Matrix, n_clusters: int, random_state: Seed) -> NDArray[np.int32]:
    """Each row's k-means cluster, from the restart with the least inertia that has no tiny cluster.

    Eq. 7 weighs all clusters alike, so one of a few outliers would rule the global map. If every restart has
    one, the most even wins. It runs on one thread, since its sums depend on the number of them.
    """
    from sklearn.cluster import KMeans
    from sklearn.exceptions import ConvergenceWarning
    from sklearn.utils import check_random_state
    from threadpoolctl import threadpool_limits

    if len(X) < n_clusters:
        raise InputError(
            f"n_clusters={n_clusters} needs at least that many rows, but n_samples={len(X)}. Lower n_clusters."
        )
    with serial_blas, threadpool_limits(1, user_api="openmp"), warnings.catch_warnings():
        # Fewer distinct rows than clusters leaves a part empty, which does no harm.
        warnings.simplefilter("ignore", ConvergenceWarning)
        seeds = check_random_state(random_state)
        runs = [KMeans(n_clusters, init="random", n_init=1, random_state=seeds).fit(X) for _ in range(_RESTARTS)]

    def badness(run: KMeans) -> tuple[float, float]:
        smallest = np.bincount(run.labels_, minlength=n_clusters).min()
        return max(0.0, _SMALLEST_CLUSTER * len(X) / n_clusters - smallest), run.inertia_

    return min(runs, key=badness).labels_.astype(np.int32)


def check_clusters(clusters: ArrayLike, n_rows: int, n_clusters: int) -> NDArray[np.int32]:
    clusters = np.asarray(clusters)
    if clusters.shape != (n_rows,) or not np.isin(clusters, np.arange(n_clusters)).all():
        raise InputError(
            f"clusters must give each of the {n_rows} rows an integer from 0 to {n_clusters - 1} "
            f"(its shape is {clusters.shape}). Recompute them for these rows, or change n_clusters."
        )
    return clusters.astype(np.int32)
