"""One evaluation of objective and gradient against its floor, and what the optimiser adds to a step."""

from collections.abc import Callable
from typing import Any

import numpy as np
import scipy.optimize

from benchmarks.common import best_times, folds_of, show, timed
from lsmm import LSMM
from lsmm.learners import lbfgs
from lsmm.learners.lsmm.objective import Constants, Objective, stack_maps

_RANK, _STEPS = 32, 15


def one_evaluation(X: Any, Y: Any, partition: str, n_steps: int = 5) -> Callable[[], float]:
    """An evaluation at the maps that a default fit has reached after `n_steps`."""
    metric = LSMM(partition, max_iter=n_steps, verbose=False)
    paired = metric.find_pairs(X, Y)
    metric.fit(X, Y, pairs=paired)
    n_labels, n_parts = metric.local_maps_.shape[:2]
    constants = Constants(metric.gamma, metric.alpha, metric.lambda2, metric.lambda1 / (n_labels * n_parts))
    objective = Objective(paired.rows, paired.pairs, metric.parts_, n_parts, constants)
    maps, gradient = (stack_maps(metric.global_map_, metric.local_maps_, np.float32) for _ in range(2))
    return lambda: objective(maps, gradient)


def floor(X: Any, n_labels: int) -> Callable[[], Any]:
    X, W = X.astype(np.float32), np.ones((X.shape[1], _RANK * n_labels), np.float32)
    return lambda: X.T @ (X @ W)


def optimiser_seconds(size: int) -> tuple[float, float]:
    """A step of ours and of SciPy's on a quadratic bowl, which itself costs next to nothing."""
    curvature = np.geomspace(1, 1000, size, dtype=np.float32)

    def bowl(point: Any, gradient: Any) -> float:
        return float(point @ np.multiply(curvature, point, out=gradient)) / 2

    ours = timed(lbfgs.minimize, bowl, np.ones(size, np.float32), np.full(1, 1e-3, np.float32), _STEPS, 0)[0]
    slope, options = np.empty(size), {"maxiter": _STEPS, "maxcor": lbfgs.HISTORY}
    theirs = timed(
        lambda: scipy.optimize.minimize(
            lambda point: (bowl(point, slope), slope), np.ones(size), jac=True, method="L-BFGS-B", options=options
        )
    )[0]
    return ours / _STEPS, theirs / _STEPS


def main() -> None:
    for name in ("slashdot", "arts"):
        _, X, Y, *_ = next(folds_of(name))
        actions = [floor(X, Y.shape[1]), one_evaluation(X, Y, "semantic"), one_evaluation(X, Y, "cluster")]
        least, *seconds = best_times(*actions, repeats=15)
        for learner, spent in zip(("LSMM-SE", "LSMM-CL"), seconds, strict=True):
            show(f"One evaluation of {learner} on {name}", spent / least, "floors", f"{spent:.3f} s")
    size = (1 + 2 * Y.shape[1]) * X.shape[1] * _RANK
    for optimiser, spent in zip(("Our L-BFGS", "SciPy's L-BFGS-B"), optimiser_seconds(size), strict=True):
        show(f"{optimiser}, a step at the size of arts", spent / least, "floors")
