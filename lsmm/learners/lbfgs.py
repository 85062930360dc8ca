"""L-BFGS in the precision of its variables.

SciPy's L-BFGS-B works in float64, and its own time and workspace would rival the objective's. And
BLAS rounds differently on each processor: a difference of 1e-7 at the tenth step grows to 1e-3 by the fiftieth.
"""

from collections import deque
from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np
from scipy import optimize

from lsmm._support.arrays import Floats, Matrix
from lsmm.compiled import algebra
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
    reason: str  # "converged", "max_iter" or "failed", which a learner may turn into "collapsed"


class _Step(NamedTuple):
    move: Floats
    change: Floats  # of the gradient
    curvature: float


def _dot(left: Floats, right: Floats) -> float:
    return algebra.dot(left.ravel(), right.ravel())


def _combine(out: Floats, a: float, left: Floats, b: float, right: Floats, other: Floats) -> float:
    """out = a * left + b * right. Returns its dot product with `other`."""
    return algebra.combine(out.ravel(), float(a), left.ravel(), float(b), right.ravel(), other.ravel())


def _direction(gradient: Floats, history: Sequence[_Step], scale: float, weights: Floats, out: Floats) -> float:
    """Write the direction into `out`, and return the slope along it.

    These are the usual two loops. The history is too large for any cache, so each sum yields the next dot product.
    """
    moves = [step.move for step in reversed(history)] + [out]
    changes = [step.change for step in history] + [gradient]
    product, shares = _combine(out, -1, gradient, 0, gradient, moves[0]), []
    for step, following in zip(reversed(history), moves[1:], strict=True):
        shares.append(product / step.curvature)
        product = _combine(out, 1, out, -shares[-1], step.change, following)
    out *= scale * weights
    product = _dot(out, changes[0])
    for step, following in zip(history, changes[1:], strict=True):
        product = _combine(out, 1, out, shares.pop() - product / step.curvature, step.move, following)
    return product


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
        _combine(trial, 1, point, length, direction, trial)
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
    point = np.ascontiguousarray(point)
    gradient, trial, trial_gradient, direction = (aligned_zeros(point.shape, point.dtype) for _ in range(4))
    history: deque[_Step] = deque()
    values, scale = [function(point, gradient)], 1.0
    with np.errstate(over="ignore", invalid="ignore"):
        while len(values) <= max_iter:
            slope = _direction(gradient, history, scale, weights, direction)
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
            # Each array whose content is spent takes on the next job, as fresh memory is slow to touch.
            move, change = point, gradient
            _combine(move, 1, trial, -1, point, move)
            curvature = _combine(change, 1, trial_gradient, -1, gradient, move)
            size = _dot(np.multiply(change, weights, out=direction), change)
            point, gradient = trial, trial_gradient
            if curvature > 0 and size > 0:
                history.append(_Step(move, change, curvature))
                scale = curvature / size
            if len(history) > HISTORY:
                trial, trial_gradient, _ = history.popleft()
            else:
                trial, trial_gradient = (aligned_zeros(point.shape, point.dtype) for _ in range(2))
            values.append(reached)
            on_step()
            if len(values) > _WINDOW and values[-1 - _WINDOW] - reached <= _WINDOW * tol * abs(reached):
                return Minimum(point, values, "converged")
    return Minimum(point, values, "max_iter")


def minimize_with_scipy(
    function: Callable[[Matrix], tuple[float, Matrix]],
    start: Matrix,
    max_iter: int,
    bounds: optimize.Bounds | None = None,
) -> Minimum:
    """SciPy's L-BFGS-B, for the compared methods. `function` returns the value and the gradient."""
    values = [function(start)[0]]

    def flat(point: Matrix) -> tuple[float, Matrix]:
        value, gradient = function(point.reshape(start.shape))
        return value, gradient.ravel()

    def record(intermediate_result: optimize.OptimizeResult) -> None:
        values.append(float(intermediate_result.fun))

    result = optimize.minimize(
        flat, start.ravel(), method="L-BFGS-B", jac=True, bounds=bounds, callback=record, options={"maxiter": max_iter}
    )
    return Minimum(result.x.reshape(start.shape), values, ("converged", "max_iter", "failed")[result.status])
