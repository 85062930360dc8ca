"""The compiled products against BLAS on the same shapes, and what sparse factors and a second thread save a fit."""

from functools import partial

import numpy as np

from benchmarks.common import best_times, folds_of, show, timed
from lsmm import LSMM
from lsmm.compiled.lanes import TILE, WIDTH, aligned_zeros
from lsmm.compiled.products import back_project, project

# Training rows x features after PCA.
SHAPES = {"scene": (1950, 128), "enron": (1378, 353), "arts": (4050, 348), "slashdot": (3063, 790)}


def against_blas(name: str, dtype: str) -> None:
    n, d = SHAPES[name]
    X, W, Z, G, out = (
        aligned_zeros(shape, dtype) for shape in [(n, d), (d, WIDTH), (n, WIDTH), (n, WIDTH), (d, WIDTH)]
    )
    for array in (X, W, G):
        array[:] = np.random.default_rng(0).normal(size=array.shape)
    rows = np.arange(n, dtype=np.int32)
    for what, *actions in (
        ("X @ W", partial(project, X, rows, W, Z), partial(np.matmul, X, W, out=Z)),
        ("X.T @ G", partial(back_project, X, rows, G, out), partial(np.matmul, X.T, G, out=out)),
    ):
        ours, theirs = (2e-9 * n * d * WIDTH / seconds for seconds in best_times(*actions, repeats=40))
        show(
            f"{what} in {dtype}, as on {name}", ours / theirs, "of BLAS's rate", f"{ours:.0f} and {theirs:.0f} GFLOP/s"
        )


def main() -> None:
    print(f"Tiles of {TILE} rows")
    for dtype in ("float32", "float64"):
        for name in SHAPES:
            against_blas(name, dtype)
    fold, learner = next(folds_of("arts")), LSMM(max_iter=10, n_jobs=1, verbose=False)
    fit = partial(learner.fit, fold.X_train, fold.Y_train, pairs=learner.find_pairs(fold.X_train, fold.Y_train))
    factored, dense = best_times(partial(fit, factors=fold.factors), fit, repeats=3)
    show("Ten steps on arts with sparse factors, against without", factored / dense, "of the time", f"{factored:.2f} s")
    one, _ = timed(fit)
    learner.set_params(n_jobs=2)
    show("Ten steps on arts with 2 threads, against 1", one / timed(fit)[0], "times faster", "in wall time")
