"""The k-means partition of each fold's training rows."""

from collections.abc import Iterable, Iterator
from typing import Any

from lsmm.evaluation.splits import derive_seed
from lsmm.learners.clusters import cluster_rows
from lsmm.study.steps.store import Fold


def cluster_folds(folds: Iterable[Fold], n_clusters: int, seeding: list[Any]) -> Iterator[tuple[str, Any]]:
    for fold in folds:
        yield fold.name, cluster_rows(fold.X_train, n_clusters, derive_seed(*seeding, fold.name))
