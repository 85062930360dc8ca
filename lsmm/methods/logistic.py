"""Logistic regression three ways: for each label, along a chain of labels, and over whole label sets."""

import numpy as np
from sklearn.linear_model import LogisticRegression

from lsmm._support.arrays import Seed
from lsmm._support.validation import check_number
from lsmm.classifiers.staged import Labels, Matrix
from lsmm.methods.general import ProbabilisticPeer
from lsmm.preparation.rows import Array


def logistic_regression(C: float, **settings: object) -> LogisticRegression:
    """Scikit-learn 1.10 replaced C by its inverse, alpha."""
    penalty = {"alpha": 1 / C} if "alpha" in LogisticRegression().get_params() else {"C": C}
    return LogisticRegression(**penalty, **settings)


class _LogisticPeer(ProbabilisticPeer):
    _solver_settings = ("C",)

    def __init__(self, C: float = 10, *, random_state: Seed = 0) -> None:
        self.C = C
        self.random_state = random_state

    def _check_settings(self) -> None:
        check_number("C", self.C, zero_allowed=False)

    def _peak_bytes(self, n: int, d: int, q: int) -> int:
        return 64 * n * (d + q)

    def _regression(self) -> LogisticRegression:
        return logistic_regression(self.C, max_iter=500)


class Logistic(_LogisticPeer):
    """One regression per label. `C` is the inverse penalty, on rows whose mean squared length is 1."""

    def _fit_rows(self, rows: Array, Y: Labels) -> None:
        self.models_ = [self._regression().fit(rows, y) for y in Y.T]

    def _score_rows(self, rows: Matrix) -> Array:
        return np.column_stack([model.predict_proba(rows)[:, 1] for model in self.models_])


class ClassifierChain(_LogisticPeer):
    """Scikit-multilearn's chain, in the labels' own order."""

    def _fit_rows(self, rows: Array, Y: Labels) -> None:
        from skmultilearn import problem_transform

        self.model_ = problem_transform.ClassifierChain(self._regression(), [True, True]).fit(rows, Y)

    def _score_rows(self, rows: Matrix) -> Array:
        return self.model_.predict_proba(rows).toarray()


class LabelPowerset(_LogisticPeer):
    """Scikit-multilearn's label powerset. A label's probability is the sum over the sets that hold it.

    It is predicted above 0.5, which suits Hamming loss better than predicting the likeliest set.
    """

    def _peak_bytes(self, n: int, d: int, q: int) -> int:
        return super()._peak_bytes(n, d, q) + min(n, 2**q) * (16 * n + 256 * d)

    def _fit_rows(self, rows: Array, Y: Labels) -> None:
        from skmultilearn import problem_transform

        self.model_ = problem_transform.LabelPowerset(self._regression(), [True, True]).fit(rows, Y)
        self.label_sets_ = np.zeros((len(self.model_.reverse_combinations_), Y.shape[1]))
        for label_set, labels in zip(self.label_sets_, self.model_.reverse_combinations_, strict=True):
            label_set[labels] = 1

    def _score_rows(self, rows: Matrix) -> Array:
        # The library's predict_proba adds up the same, an entry at a time.
        return self.model_.classifier.predict_proba(rows) @ self.label_sets_
