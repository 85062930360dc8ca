"""How often each row is a neighbour, and how unevenly."""

import numpy as np
from numpy.typing import NDArray

from lsmm._support.arrays import Indices


def occurrences(neighbor_rows: Indices, n_rows: int) -> NDArray[np.intp]:
    """N_k: the number of neighbour lists that each row is on."""
    return np.bincount(neighbor_rows.ravel(), minlength=n_rows)


def skewness(counts: NDArray[np.number]) -> float:
    """The third standardised moment; 0 where all counts are equal."""
    deviations = counts - counts.mean()
    variance = np.mean(deviations**2)
    return float(np.mean(deviations**3) / variance**1.5) if variance else 0.0
