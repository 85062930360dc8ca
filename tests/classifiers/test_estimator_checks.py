"""Scikit-learn's own checks. Most hand over class numbers, which the subclasses below turn into labels."""

import numpy as np
from sklearn.utils.estimator_checks import parametrize_with_checks

from lsmm import BRKNN, LSMM, MLKNN, SoftKNN, VoteLSMM
from lsmm.learners.vote.training import VoteRecipe

ONE_DIMENSIONAL = "it expects one class a row, in or out"
NOT_FOR_MULTI_LABEL = {
    "check_classifiers_classes": ONE_DIMENSIONAL,
    "check_classifiers_train": ONE_DIMENSIONAL,
    "check_classifiers_regression_target": ONE_DIMENSIONAL,
    "check_classifier_not_supporting_multiclass": ONE_DIMENSIONAL,
    "check_estimator_sparse_array": ONE_DIMENSIONAL,
    "check_estimator_sparse_matrix": ONE_DIMENSIONAL,
}


class ClassNumbersAsLabels:
    def fit(self, X, Y):
        if Y is not None and np.asarray(Y).ndim == 2:
            numbers = np.asarray(Y).astype(float)
            Y = numbers % 2 if np.isfinite(numbers).all() and numbers.max(initial=0) > 1 else Y
        return super().fit(X, Y)


class CheckedBRKNN(ClassNumbersAsLabels, BRKNN):
    pass


class CheckedMLKNN(ClassNumbersAsLabels, MLKNN):
    pass


class CheckedLSMM(ClassNumbersAsLabels, LSMM):
    pass


class CheckedSoftKNN(ClassNumbersAsLabels, SoftKNN):
    pass


class CheckedVoteLSMM(ClassNumbersAsLabels, VoteLSMM):
    def fit(self, X, Y):
        # The checks of transformers ignore the tag that asks for rows x labels.
        return super().fit(X, np.asarray(Y)[:, None] if Y is not None and np.asarray(Y).ndim == 1 else Y)

    def _recipe(self):
        return VoteRecipe(rank=4, n_epochs=1, least_steps=1)


def expected_failures(estimator):
    if isinstance(estimator, BRKNN):
        reason = "a unanimous vote scores exactly 0 or 1"
        return {**NOT_FOR_MULTI_LABEL, "check_classifiers_multilabel_output_format_predict_proba": reason}
    return NOT_FOR_MULTI_LABEL if isinstance(estimator, MLKNN | SoftKNN) else {}


@parametrize_with_checks(
    [
        CheckedBRKNN(5),
        CheckedMLKNN(5, metric=LSMM(max_iter=5)),
        CheckedSoftKNN(),
        CheckedVoteLSMM(),
        CheckedLSMM(max_iter=5),
        CheckedLSMM("cluster", max_iter=5),
    ],
    expected_failed_checks=expected_failures,
    xfail_strict=True,
)
def test_estimator_checks(estimator, check):
    check(estimator)
