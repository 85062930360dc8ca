import numpy as np
import pytest
from numpy.testing import assert_array_equal
from sklearn.ensemble import ExtraTreesClassifier
from sklearn.linear_model import RidgeClassifier
from sklearn.multiclass import OneVsRestClassifier

from lsmm.errors import InputError
from lsmm.evaluation.fold import scores_and_predictions
from lsmm.evaluation.splits import HELD_OUT, assign_folds

Y = (np.random.default_rng(0).random((300, 4)) < [0.5, 0.2, 0.1, 0.05]).astype(int)


@pytest.mark.parametrize("stratify", [False, True])
def test_sizes_and_seeds(stratify):
    state = np.random.get_state()[1].copy()
    folds = assign_folds(Y, 5, 0.1, stratify, seed=1)
    assert np.bincount(folds - HELD_OUT) == pytest.approx([30, 54, 54, 54, 54, 54], abs=3 if stratify else 0)
    assert_array_equal(folds, assign_folds(Y, 5, 0.1, stratify, seed=1))
    assert (folds != assign_folds(Y, 5, 0.1, stratify, seed=2)).any()
    assert_array_equal(np.random.get_state()[1], state)


def test_stratified_folds_share_out_a_rare_label():
    assert np.ptp(np.bincount(assign_folds(Y, 5, stratify=True), Y[:, 3])) <= 1


def test_groups_stay_together():
    groups = np.random.default_rng(1).integers(40, size=300).astype(str)
    folds = assign_folds(Y, 5, 0.1, groups=groups)
    assert len(set(zip(groups, folds, strict=True))) == len(set(groups))
    assert np.bincount(folds - HELD_OUT) == pytest.approx([30, 54, 54, 54, 54, 54], abs=6)


def test_too_little_to_split():
    with pytest.raises(InputError, match="4 rows cannot fill 5 folds"):
        assign_folds(Y[:4], 5)
    with pytest.raises(InputError, match="3 groups cannot fill 3 folds and a hold-out of 10%"):
        assign_folds(Y, 3, 0.1, groups=np.arange(300) % 3)


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("columns", [slice(None), slice(1)])
@pytest.mark.parametrize("classifier", [ExtraTreesClassifier(3), OneVsRestClassifier(RidgeClassifier())])
def test_scores_from_any_classifier(classifier, columns):
    labels = np.column_stack([Y, np.zeros(300, int), np.ones(300, int)])[:, columns]
    scores, predictions = scores_and_predictions(classifier.fit(Y, labels), Y)
    assert_array_equal(predictions, labels)
    assert_array_equal(scores > 0, labels)


@pytest.mark.parametrize("n_groups", [25, 60, 200])
def test_stratified_groups_stay_together_and_share_out_each_label(n_groups):
    groups = np.random.default_rng(1).integers(n_groups, size=300)
    folds = assign_folds(Y, 5, stratify=True, groups=groups)
    assert len(set(zip(groups, folds, strict=True))) == len(set(groups))
    spread, unstratified = (
        np.ptp(np.eye(5)[each].T @ Y, axis=0) for each in (folds, assign_folds(Y, 5, groups=groups))
    )
    assert spread.max() <= 4
    assert spread.sum() < unstratified.sum() / 2
    assert np.ptp(np.bincount(folds)) <= 10


def test_a_label_on_as_many_rows_as_folds_is_in_each_fold():
    labels = np.column_stack([Y, np.arange(300) % 60 == 0, np.full(300, np.nan)])
    assert sorted(assign_folds(labels, 5, stratify=True)[::60]) == [0, 1, 2, 3, 4]
