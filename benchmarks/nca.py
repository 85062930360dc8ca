"""A whole default fit on scene against scikit-learn's NCA once a label, at the same rank."""

from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator
from sklearn.neighbors import NeighborhoodComponentsAnalysis

from benchmarks.common import average_precision, folds_of, show, timed
from lsmm import LSMM
from lsmm.neighbors.spaces import Space


class NCAForEachLabel(BaseEstimator):
    def fit(self, X: Any, Y: Any) -> Self:
        self.learners_ = [NeighborhoodComponentsAnalysis(32, random_state=0).fit(X, y) for y in Y.T]
        return self

    def spaces(self, X: Any, Y: Any) -> list[Space]:
        return [Space([label], [learner.transform]) for label, learner in enumerate(self.learners_)]


def main() -> None:
    folds, results = list(folds_of("scene", "0-2")), []
    LSMM(max_iter=1).fit(folds[0].X_train, folds[0].Y_train)  # loads the compiled code
    for learner in (LSMM(verbose=False), NCAForEachLabel()):
        runs = [(timed(learner.fit, fold.X_train, fold.Y_train)[0], average_precision(learner, fold)) for fold in folds]
        results.append(np.mean(runs, axis=0))
    (ours, our_score), (theirs, their_score) = results
    detail = f"{ours:.2f} s and {theirs:.1f} s; average precision {our_score:.3f} and {their_score:.3f} over 3 folds"
    show("A default fit on scene, against NCA once a label", theirs / ours, "times faster", detail)
