"""A whole default fit against the paper written out in plain NumPy."""

import time
from typing import Any

import numpy as np
from scipy.optimize import minimize
from sklearn.metrics import pairwise_distances

from benchmarks.common import best_times, folds_of, show
from lsmm import LSMM

_STEPS = 200


def plain_pairs(X: Any, Y: Any, count: int = 20) -> list[tuple[int, int, Any, int]]:
    """For each part with pairs: its label and class, rows of (anchor, partner, sign), and its size."""
    order = np.argsort(pairwise_distances(X) + np.diag(np.full(len(X), np.inf)), axis=1, kind="stable")[:, :-1]
    parts = []
    for label, y in enumerate(Y.T):
        for value in (0, 1) if min(y.sum(), len(y) - y.sum()) >= 2 else ():
            triples = [
                (i, j, sign)
                for i in np.flatnonzero(y == value)
                for sign, wanted in ((1, value), (-1, 1 - value))
                for j in order[i][y[order[i]] == wanted][:count]
            ]
            parts.append((label, value, np.array(triples), int((y == value).sum())))
    return parts


def plain_objective(flat: Any, X: Any, parts: list[Any], q: int, settings: LSMM) -> tuple[float, Any]:
    """Eq. 4 at full rank in float64, with the differences of the pairs formed."""
    maps = flat.reshape(1 + 2 * q, X.shape[1], -1)
    penalties = np.array([settings.lambda2_] + [settings.lambda1_ / (2 * q)] * 2 * q)[:, None, None]
    value, gradient = (penalties * maps**2).sum(), 2 * penalties * maps
    for label, part, triples, size in parts:
        slot, (anchors, partners, signs) = 1 + 2 * label + part, triples.T
        differences = X[anchors] - X[partners]
        projected = differences @ (maps[0] + maps[slot])
        shortfall = 1 - signs * (settings.gamma - settings.alpha * np.einsum("ij,ij->i", projected, projected))
        slope = np.clip(shortfall, 0, 1)
        value += (slope * (shortfall - slope / 2)).sum() / (size * q)
        change = differences.T @ (projected * (2 * settings.alpha * slope * signs / (size * q))[:, None])
        gradient[0] += change
        gradient[slot] += change
    return value, gradient.ravel()


def compare(name: str, timed_steps: int) -> None:
    _, X, Y, *_ = next(folds_of(name))
    metric, (d, q) = LSMM(verbose=False), (X.shape[1], Y.shape[1])
    (ours,) = best_times(lambda: metric.fit(X, Y), repeats=3)
    started = time.perf_counter()
    parts = plain_pairs(X, Y)
    mined, moments = time.perf_counter() - started, []
    start = np.concatenate([np.eye(d).ravel(), np.zeros(2 * q * d * d)])
    found = minimize(
        plain_objective,
        start,
        (X, parts, q, metric),
        "L-BFGS-B",
        jac=True,
        options={"maxiter": timed_steps},
        callback=lambda point: moments.append(time.perf_counter()),
    )
    plain, how = time.perf_counter() - started, f"{found.nit} steps to {found.fun:.2f}, ours to {metric.objective_:.2f}"
    if timed_steps < _STEPS:
        plain, how = mined + _STEPS * np.diff(moments).min(), f"the quickest of {timed_steps} steps, scaled to {_STEPS}"
    show(
        f"A default fit on {name}, against plain NumPy",
        plain / ours,
        "times faster",
        f"{ours:.2f} s; {plain:.0f} s, {how}",
    )


def main() -> None:
    compare("scene", _STEPS)
    compare("medical", 3)
