"""Fits that end with nothing learned, because their maps or weights have fallen to zero."""

import warnings

import numpy as np
from sklearn.exceptions import ConvergenceWarning

from lsmm.compiled.lanes import aligned_zeros
from lsmm.learners.lbfgs import Function, Minimum

COLLAPSED = "collapsed"
# Two objectives that differ by a smaller share are equal but for float32's rounding.
_ROUNDING = 1e-5


def zeroed_if_collapsed(objective: Function, found: Minimum) -> Minimum:
    """`found`, or maps of exactly 0 if it is no better than those.

    Maps that fall toward 0 never reach it, and what is left of them would rank the neighbours by noise. A fit that was
    cut short well above the objective of 0 has not collapsed: it is only unfinished.
    """
    zero = aligned_zeros(found.point.shape, found.point.dtype)
    at_zero = objective(zero, aligned_zeros(zero.shape, zero.dtype))
    gain = at_zero - found.values[-1]
    least_gain = -np.inf if found.reason == "converged" else -_ROUNDING * at_zero
    if least_gain <= gain <= _ROUNDING * at_zero:
        return Minimum(zero, found.values, COLLAPSED)
    return found


def warn_of_collapse(name: str, advice: str, outcome: str = "its distance is Euclidean") -> None:
    message = f"{name} collapsed: it learned nothing, so {outcome}. {advice}"
    warnings.warn(message, ConvergenceWarning, stacklevel=4)
