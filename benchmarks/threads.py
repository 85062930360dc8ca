"""A default fit on arts with two threads against one."""

import numpy as np
from sklearn.frozen import FrozenEstimator

from benchmarks.common import best_times, folds_of, show
from lsmm import LSMM, MLKNN


def main() -> None:
    _, X, Y, queries, *_ = next(folds_of("arts"))
    one, two = LSMM(n_jobs=1, verbose=False), LSMM(n_jobs=2, verbose=False)
    slow, fast = best_times(lambda: one.fit(X, Y), lambda: two.fit(X, Y))
    scores = [
        MLKNN(metric=FrozenEstimator(each), n_jobs=each.n_jobs).fit(X, Y).predict_proba(queries) for each in (one, two)
    ]
    same = "bit-identical scores" if np.array_equal(scores[0], scores[1]) else "THE SCORES DIFFER"
    show(
        "A fit on arts with 2 threads, against 1", slow / fast, "times faster", f"{fast:.2f} s and {slow:.2f} s; {same}"
    )
