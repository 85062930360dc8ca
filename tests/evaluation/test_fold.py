"""One fold's run, against the same steps by hand."""

import numpy as np
import pytest
import slow_twins
from numpy.testing import assert_array_equal
from sklearn.decomposition import PCA
from sklearn.pipeline import make_pipeline

from lsmm import BRKNN
from lsmm.datasets.dataset import Dataset
from lsmm.errors import InputError
from lsmm.evaluation.fold import prepare_fold, run_fold
from lsmm.hubness import UnitCentering
from lsmm.preparation.features import FeaturePreparation

X, Y = slow_twins.random_problem(0, n=60, d=5)
DATA = Dataset(X, Y, list("abcde"), [f"label {number}" for number in range(Y.shape[1])])
TEST = np.arange(60) % 3 == 0


def plain_fold(**options):
    return prepare_fold("0", DATA, ~TEST, TEST, FeaturePreparation("none"), **options)


def test_a_fold_gives_what_a_pipeline_gives_on_the_chosen_labels():
    fold, classifier = plain_fold(center=True, labels=np.array([0, 2])), BRKNN(3)
    outcome = run_fold(classifier, fold)
    by_hand = make_pipeline(UnitCentering("rms"), BRKNN(3)).fit(X[~TEST], Y[~TEST][:, [0, 2]])
    assert_array_equal(outcome.scores, by_hand.predict_proba(X[TEST]))
    assert_array_equal(outcome.predictions, by_hand.predict(X[TEST]))
    assert_array_equal(fold.Y_test, Y[fold.test_rows][:, fold.labels])
    assert not hasattr(classifier, "classes_")


def test_a_shared_learner_is_not_fitted_again():
    learner = PCA(2).fit(X[:5])
    outcome = run_fold(BRKNN(3, metric=PCA(2)), plain_fold(), learner=learner)
    assert_array_equal(outcome.model.metric_.components_, learner.components_)


def test_scores_of_the_wrong_shape_are_refused():
    with pytest.raises(InputError, match=r"BRKNN gave scores of shape \(20, 2\).*here \(20, 3\)"):
        run_fold(BRKNN(3).fit(X, Y[:, :2]), plain_fold(), fitted=True)
