"""SciPy's L-BFGS-B with its default tolerances, reporting as `lsmm.learners.lbfgs` does."""

from collections.abc import Callable

from scipy.optimize import Bounds, OptimizeResult, minimize

from lsmm._support.arrays import Matrix
from lsmm.learners.lbfgs import Minimum


def minimize_with_scipy(
    function: Callable[[Matrix], tuple[float, Matrix]], start: Matrix, max_iter: int, bounds: Bounds | None = None
) -> Minimum:
    """`function` returns the value and the gradient at a point of the start's shape."""
    values = [function(start)[0]]

    def flat(point: Matrix) -> tuple[float, Matrix]:
        value, gradient = function(point.reshape(start.shape))
        return value, gradient.ravel()

    def record(intermediate_result: OptimizeResult) -> None:
        values.append(float(intermediate_result.fun))

    result = minimize(
        flat, start.ravel(), method="L-BFGS-B", jac=True, bounds=bounds, callback=record, options={"maxiter": max_iter}
    )
    return Minimum(result.x.reshape(start.shape), values, ("converged", "max_iter", "failed")[result.status])
