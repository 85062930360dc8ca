"""One entry on one data set, as a job is told of it."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager

from scipy import sparse
from sklearn.base import BaseEstimator
from sklearn.utils import get_tags

from lsmm._support.arrays import Indices
from lsmm._support.entries import Entry, build, neighbor_classifier
from lsmm._support.validation import dense
from lsmm.evaluation.fold import Fold, Outcome, run_fold
from lsmm.evaluation.splits import derive_seed
from lsmm.study.records import ALONE, Point, TaskSpec

# The k-means partition of each fold's training rows, by the fold's name. Empty for an entry that takes none.
Clusters = Mapping[str, Indices]


class Task:
    def __init__(self, spec: TaskSpec, threads: int) -> None:
        self.entry = Entry(**spec["entry"])
        self.points, self.classifiers, self.neighbors = spec["points"], spec["classifiers"], spec["neighbors"]
        self.seed, self.dataset, self.threads = spec["seed"], spec["dataset"], threads

    def method(self, classifier: str) -> str:
        return next(name for name, on_top in self.entry.methods().items() if (on_top or ALONE) == classifier)

    def estimator(self, point: Point, fold: Fold) -> BaseEstimator | None:
        """Unfitted; None for the Euclidean distance."""
        estimator = build(self.entry, point, derive_seed(self.seed, self.dataset, fold.name))
        if estimator is not None and "n_jobs" in estimator.get_params():
            # Others' results can depend on their threads, and a study's must not.
            estimator.set_params(n_jobs=self.threads if str(self.entry.estimator).startswith("lsmm.") else 1)
        return estimator

    def fitted(self, point: Point, fold: Fold, clusters: Clusters) -> BaseEstimator | None:
        estimator = self.estimator(point, fold)
        if estimator is not None:
            estimator.fit(fold.X_train, fold.Y_train, **cluster_argument(clusters, fold))
        return estimator

    def predict(self, fitted: BaseEstimator | None, classifier: str, fold: Fold, vote: Point | None = None) -> Outcome:
        """By the fitted entry, or by a neighbour classifier on top of it, whose settings `vote` may change."""
        if classifier == ALONE:
            return run_fold(fitted, fold, fitted=True)
        on_top = neighbor_classifier(classifier, None, self.neighbors).set_params(n_jobs=self.threads, **vote or {})
        return run_fold(on_top, fold, learner=fitted)

    @contextmanager
    def working_on(self, fold: Fold) -> Iterator[Fold]:
        """Gives the fold in a form that the entry accepts, and says in any error what was being done."""
        try:
            if sparse.issparse(fold.X_train) and not _accepts_sparse(self.estimator(self.points[0], fold)):
                fold = fold._replace(X_train=dense(fold.X_train), X_test=dense(fold.X_test))
            yield fold
        except Exception as error:
            error.add_note(f"{self.entry.name} on {self.dataset}, fold {fold.name}:")
            raise


def _accepts_sparse(estimator: BaseEstimator | None) -> bool:
    return hasattr(estimator, "__sklearn_tags__") and get_tags(estimator).input_tags.sparse


def cluster_argument(clusters: Clusters, fold: Fold) -> dict[str, Indices]:
    return {"clusters": clusters[fold.name]} if clusters else {}
