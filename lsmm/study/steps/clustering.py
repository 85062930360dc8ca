"""The k-means partition of each fold's training rows."""

from collections.abc import Iterable, Iterator

from lsmm._support.arrays import Indices
from lsmm._support.validation import dense
from lsmm.evaluation.fold import Fold
from lsmm.evaluation.splits import derive_seed
from lsmm.learners.lsmm.clusters import cluster_rows


def cluster_folds(folds: Iterable[Fold], n_clusters: int, seed: int, dataset: str) -> Iterator[tuple[str, Indices]]:
    for fold in folds:
        yield fold.name, cluster_rows(dense(fold.X_train), n_clusters, derive_seed(seed, dataset, fold.name))
