"""The arithmetic of a soft vote, on sparse labels."""

import numpy as np
from scipy import sparse

from lsmm._support.arrays import Indices, Labels, Matrix

PRIOR_SHARE = 0.02
N_VOTERS = 200
# Its exponential and the inverse of that are still finite and above 0.
_LARGEST_EXPONENT = 600


def sparse_labels(Y: Labels) -> sparse.csr_array:
    # Counting booleans is many times as fast as SciPy's way, which matters at 10^8 cells.
    rows, labels = np.divmod(np.flatnonzero(Y.astype(np.int8, copy=False).view(np.bool_)), Y.shape[1])
    return sparse.csr_array((np.ones(len(rows), np.float32), (rows, labels)), shape=Y.shape)


def soft_weights(distances: Matrix) -> Matrix:
    """Shares in proportion to exp(-distances), along the last axis."""
    weights = np.exp(distances.min(axis=-1, keepdims=True) - distances)
    return weights / weights.sum(axis=-1, keepdims=True)


def tally(voters: Indices, weights: Matrix, labels: sparse.csr_array) -> sparse.csr_array:
    """Queries x labels: the weight of the voters that have each label."""
    starts = np.arange(0, voters.size + 1, voters.shape[1])
    return sparse.csr_array((weights.ravel(), voters.ravel(), starts), shape=(len(voters), labels.shape[0])) @ labels


def leaned(votes: Matrix, leanings: Matrix) -> Matrix:
    """The votes once each positive voter weighs exp(leaning) times as much."""
    positive = votes * np.exp(np.clip(leanings, -_LARGEST_EXPONENT, _LARGEST_EXPONENT))
    return positive / (positive + np.maximum(1 - votes, 0))
