"""Labels of which some cells may be unknown. Those are NaN, and count for nothing."""

import numpy as np
from numpy.typing import NDArray

from lsmm._support.arrays import Indices, Matrix
from lsmm.preparation.moments import label_frequencies
from lsmm.preparation.rows import Array


def known_cells(Y: Array) -> NDArray[np.bool_]:
    return ~np.isnan(Y) if Y.dtype.kind == "f" else np.ones(Y.shape, bool)


def known_priors(Y: Array) -> Matrix:
    """Frequencies that are neither 0 nor 1. A label that no row was asked about gets that of an unseen one."""
    return np.where(known_cells(Y).any(axis=0), label_frequencies(Y), 0.5 / (len(Y) + 1))


def centred(Y: Array) -> Array:
    """Each cell minus its label's frequency, or 0 if it is unknown, in float32."""
    return np.nan_to_num(Y - label_frequencies(Y, added=0).astype(np.float32), copy=False).astype(
        np.float32, copy=False
    )


def sample_of_labels(Y: Array, most: int) -> Indices:
    """Labels evenly spread from the commonest to the rarest, or all of them if they are few."""
    return np.sort(np.argsort(-np.count_nonzero(Y == 1, axis=0), kind="stable")[:: -(-Y.shape[1] // most)])
