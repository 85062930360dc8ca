"""L-BFGS in the precision of its variables.

SciPy's L-BFGS-B works in float64, and its own time and workspace would rival the objective's
(see benchmarks/).
"""

from collections import deque
from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np
from scipy.linalg import get_blas_funcs

from lsmm._support.arrays import Floats
from lsmm.compiled.lanes import aligned_zeros

Function = Callable[[Floats, Floats], float]

HISTORY = 6
# Arrays of the variables' size that are alive at once.
WORKSPACE = 2 * HISTORY + 8
_WINDOW = 3
_TRIALS = 30
_SUFFICIENT_DECREASE, _CURVATURE = 1e-4, 0.9


class Minimum(NamedTuple):
    point: Floats
    values: list[float]  # at the start and after each step
    reason: str  # "converged", "max_iter" or "failed"


def _dot(left: Floats, right: Floats) -> float:
    return float(np.dot(left.ravel(), right.ravel()))


def _direction(
    gradient: Floats, history: Sequence[tuple[Floats, Floats, float]], scale: float, weights: Floats
) -> Floats:
    add_multiple, direction, shares = get_blas_funcs("axpy", [gradient]), -gradient, []
    for step, change, curvature in reversed(history):
        shares.append(_dot(step, direction) / curvature)
        add_multiple(change.ravel(), direction.ravel(), a=-shares[-1])
    direction *= scale * weights
    for step, change, curvature in history:
        add_multiple(step.ravel(), direction.ravel(), a=shares.pop() - _dot(change, direction) / curvature)
    return direction


def _line_search(
    function: Function,
    point: Floats,
    value: float,
    slope: float,
    direction: Floats,
    trial: Floats,
    gradient: Floats,
) -> float | None:
    """Leave a lower point in `trial` and return its value, or None. Aims at the weak Wolfe conditions."""
    length, shortened = 1.0, False
    for attempt in range(_TRIALS):
        np.multiply(direction, length, out=trial)
        trial += point
        reached = function(trial, gradient)
        if reached < value + _SUFFICIENT_DECREASE * length * slope:
            if shortened or attempt >= 5 or _dot(gradient, direction) >= _CURVATURE * slope:
                return reached
            length *= 4
        elif -slope * length <= np.finfo(point.dtype).eps * abs(value):
            return None
        else:
            parabola = -slope * length / (2 * (reached - value - slope * length))
            length, shortened = length * (min(parabola, 0.5) if parabola > 0.1 else 0.1), True
    return None


def minimize(
    function: Function,
    point: Floats,
    weights: Floats,
    max_iter: int,
    tol: float,
    on_step: Callable[[], object] = lambda: None,
) -> Minimum:
    """Minimise from `point`, which is overwritten. `weights` is a guess at the inverse Hessian's diagonal.

    It has converged when the last three steps lowered the value by less than `tol` of it on average, or when
    rounding hides any further decrease.
    """
    gradient, trial, trial_gradient = (aligned_zeros(point.shape, point.dtype) for _ in range(3))
    history: deque[tuple[Floats, Floats, float]] = deque(maxlen=HISTORY)
    values, scale = [function(point, gradient)], 1.0
    with np.errstate(over="ignore", invalid="ignore"):
        while len(values) <= max_iter:
            direction = _direction(gradient, history, scale, weights)
            slope = _dot(gradient, direction)
            if not np.isfinite([values[-1], slope]).all() and not history:
                return Minimum(point, values, "failed")
            reached = None
            if slope < 0:
                reached = _line_search(function, point, values[-1], slope, direction, trial, trial_gradient)
            if reached is None and history:
                history.clear()
                continue
            if reached is None:
                at_rest = -slope <= np.sqrt(np.finfo(point.dtype).eps) * abs(values[-1])
                return Minimum(point, values, "converged" if at_rest else "failed")
            step, change = np.subtract(trial, point, out=direction), trial_gradient - gradient
            curvature, size = _dot(step, change), _dot(change, weights * change)
            if curvature > 0 and size > 0:
                history.append((step, change, curvature))
                scale = curvature / size
            point, trial, gradient, trial_gradient = trial, point, trial_gradient, gradient
            values.append(reached)
            on_step()
            if len(values) > _WINDOW and values[-1 - _WINDOW] - reached <= _WINDOW * tol * abs(reached):
                return Minimum(point, values, "converged")
    return Minimum(point, values, "max_iter")
