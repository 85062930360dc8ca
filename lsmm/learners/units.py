"""The unit in which a fit measures the features, so that its defaults mean the same however they are scaled."""

import numpy as np
from numpy.typing import DTypeLike

from lsmm._support.arrays import Matrix
from lsmm._support.validation import Allowed
from lsmm.preparation.moments import column_moments

AUTO = "auto"
PENALTY = Allowed(float, zero=True, choices=(AUTO,))
POSITIVE_OR_AUTO = Allowed(float, choices=(AUTO,))
# In multiples of the lower quartile of the variances. Features in far larger units would otherwise drown the others.
_LARGEST_VARIANCE = 100
# As a share of the largest variance. Less is what rounding leaves of a constant, as past the rank of a PCA.
_NEGLIGIBLE_VARIANCE = 1e-28


def spread(X: Matrix) -> float:
    """Return the sum of the features' variances, each capped at 100 times their lower quartile, or 1 if all are 0."""
    variances = column_moments(X)[1]
    variances = variances[variances > _NEGLIGIBLE_VARIANCE * variances.max()]
    if not len(variances):
        return 1.0
    cap = _LARGEST_VARIANCE * np.quantile(variances, 0.25, method="lower")
    return float(np.minimum(variances, cap).sum())


def unit_of(setting: float | str, X: Matrix, auto_spread: float) -> float:
    """Return the unit that a setting names. "auto" is the one in which the rows have that spread."""
    return float(np.sqrt(spread(X) / auto_spread) if setting == AUTO else setting)


def in_unit(X: Matrix, unit: float, precision: DTypeLike = np.float32) -> Matrix:
    """Return the rows in that unit, rounded to that precision, so that they have the same bits whatever unit X had.

    Otherwise ties between distances would fall differently, and an optimiser would magnify the last digits. The
    caller removes any large offset first.
    """
    return (X / unit).astype(precision, copy=False).astype(np.float64, copy=False)


def penalty_in_unit(setting: float | str, unit: float, auto: float) -> float:
    """Return the penalty on a map's squared entries, for rows in that unit. A number is meant for the rows as given."""
    return auto if setting == AUTO else float(setting) / unit**2
