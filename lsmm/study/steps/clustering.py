"""k-means on each fold's training rows, once for all the fits of LSMM that partition them so."""

import time
from collections.abc import Iterable, Iterator

from lsmm._support.validation import dense
from lsmm.errors import InputError
from lsmm.evaluation.fold import Fold
from lsmm.evaluation.splits import derive_seed
from lsmm.learners.lsmm.clusters import cluster_rows
from lsmm.study.records import Clustering


def cluster_folds(folds: Iterable[Fold], n_clusters: int, study_seed: int, dataset: str) -> Iterator[Clustering]:
    """Each fold's clusters, under the seed that its estimators get."""
    for fold in folds:
        seed = derive_seed(study_seed, dataset, fold.name)
        started = time.process_time()
        try:
            clusters = cluster_rows(dense(fold.X_train), n_clusters, seed)
        except InputError as error:
            error.add_note(f"k-means on {dataset}, fold {fold.name}:")
            raise
        seconds = time.process_time() - started
        yield Clustering(fold=fold.name, n_clusters=n_clusters, seed=seed, seconds=seconds, clusters=clusters.tolist())
