"""LSMM's memory and time on many rows, labels and queries, on seeded data with the label density of arts."""

import multiprocessing
import tracemalloc

from benchmarks.common import peak_gigabytes, show, timed
from benchmarks.synthetic import arts_like
from lsmm import BRKNN, LSMM, MLKNN
from lsmm.learners.lsmm.objective import FitSize


def fit_and_predict(classifier: type[BRKNN | MLKNN], rows: int, features: int, labels: int) -> None:
    X, Y = arts_like(rows + rows // 10, features, labels)
    seconds, model = timed(classifier(metric=LSMM(verbose=False)).fit, X[:rows], Y[:rows])
    model.predict(X[rows:])
    estimate = sum(FitSize(rows, features, labels, 2, 32, 40, 4, 1).bytes_by_remedy().values()) / 1e9
    detail = f"the fit estimated {estimate:.2f} GB, and took {seconds:.0f} s for {model.metric_.n_iter_} steps"
    show(f"{classifier.__name__} with LSMM on {rows:,} rows, {labels:,} labels", peak_gigabytes(), "GB at peak", detail)


def many_queries() -> None:
    """A prediction's working memory is all that it allocates but its result."""
    X, Y = arts_like(205_000, 350, 26)
    model, working = MLKNN(metric=LSMM(max_iter=3)).fit(X[:5000], Y[:5000]), []
    for n_queries in (20_000, 200_000):
        tracemalloc.start()
        result = model.predict_proba(X[-n_queries:])
        working.append((tracemalloc.get_traced_memory()[1] - result.nbytes) / 1e6)
        tracemalloc.stop()
    show("Working memory of 200,000 queries, against 20,000", working[1] / working[0], "times", f"{working[1]:.0f} MB")


def main() -> None:
    # A new process for each, so that their peaks stay apart.
    with multiprocessing.get_context("spawn").Pool(1, maxtasksperchild=1) as pool:
        pool.apply(fit_and_predict, (MLKNN, 50_000, 350, 26))
        pool.apply(fit_and_predict, (BRKNN, 10_000, 300, 1000))
        pool.apply(many_queries)
