"""The working memory of a prediction against 5,000 training rows: all that it allocates but its result."""

import tracemalloc

from benchmarks.common import show
from benchmarks.synthetic import arts_like
from lsmm import LSMM, MLKNN


def main() -> None:
    X, Y = arts_like(205_000, 350, 26)
    model, working = MLKNN(metric=LSMM(max_iter=3)).fit(X[:5000], Y[:5000]), []
    for n_queries in (20_000, 200_000):
        tracemalloc.start()
        result = model.predict_proba(X[-n_queries:])
        working.append((tracemalloc.get_traced_memory()[1] - result.nbytes) / 1e6)
        tracemalloc.stop()
    show("Working memory of 200,000 queries, against 20,000", working[1] / working[0], "times", f"{working[1]:.0f} MB")
