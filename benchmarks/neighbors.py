"""ML-KNN on arts against scikit-learn's search, and against the products that its search needs."""

import numpy as np
from sklearn.frozen import FrozenEstimator
from sklearn.neighbors import NearestNeighbors

from benchmarks.common import best_times, folds_of, show
from lsmm import LSMM, MLKNN
from lsmm._support.threads import blocks


def main() -> None:
    _, X, Y, queries, *_ = next(folds_of("arts"))

    def brute_force() -> None:
        search = NearestNeighbors(n_neighbors=10, algorithm="brute").fit(X)
        search.kneighbors(), search.kneighbors(queries)

    ours, theirs = best_times(lambda: MLKNN().fit(X, Y).predict(queries), brute_force)
    show("Euclidean ML-KNN on arts, against brute-force kneighbors", ours / theirs, "of its time", f"{ours:.2f} s")

    embedded = np.ones((len(X) + len(queries), 32), np.float32)
    reference, out = embedded[: len(X)].T.copy(), np.empty((256, len(X)), np.float32)

    def products() -> None:
        """One query-by-row product a label, in blocks that stay in cache. The projections are not counted."""
        for block in blocks(len(embedded), len(out)) * Y.shape[1]:
            np.matmul(embedded[block], reference, out=out[: block.stop - block.start])

    for name, partition in (("LSMM-SE", "semantic"), ("LSMM-CL", "cluster")):
        model = MLKNN(metric=FrozenEstimator(LSMM(partition, verbose=False).fit(X, Y)))
        ours, least = best_times(lambda model=model: model.fit(X, Y).predict(queries), products)  # type: ignore[misc]
        show(f"ML-KNN under {name} on arts, against its float32 products", ours / least, "times", f"{ours:.2f} s")
