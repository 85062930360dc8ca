"""The partition of LSMM-CL."""

import warnings
from typing import Any

import numpy as np
from numpy.typing import NDArray

from lsmm.errors import InputError

_RESTARTS = 4


def cluster_rows(X: NDArray[np.float64], n_clusters: int, random_state: Any) -> NDArray[np.int32]:
    """Each row's k-means cluster. It runs on one thread, since its sums depend on the number of them."""
    from sklearn.cluster import KMeans
    from sklearn.exceptions import ConvergenceWarning
    from threadpoolctl import threadpool_limits

    from lsmm.threads import serial_blas

    if len(X) < n_clusters:
        raise InputError(f"n_clusters={n_clusters} needs as many rows, but n_samples={len(X)}. Lower n_clusters.")
    with serial_blas, threadpool_limits(1, user_api="openmp"), warnings.catch_warnings():
        # Fewer distinct rows than clusters leaves a part empty, which does no harm.
        warnings.simplefilter("ignore", ConvergenceWarning)
        return KMeans(n_clusters, n_init=_RESTARTS, random_state=random_state).fit_predict(X).astype(np.int32)


def check_clusters(clusters: Any, n_rows: int, n_clusters: int) -> NDArray[np.int32]:
    clusters = np.asarray(clusters)
    if clusters.shape != (n_rows,) or not np.isin(clusters, np.arange(n_clusters)).all():
        raise InputError(
            f"clusters must give each of the {n_rows} rows an integer from 0 to {n_clusters - 1} "
            f"(its shape is {clusters.shape}). Recompute them for these rows, or change n_clusters."
        )
    return clusters.astype(np.int32)
