"""One fold of a study: prepare the features, fit, and predict the test rows."""

import time
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy import sparse
from sklearn.base import BaseEstimator, clone
from sklearn.frozen import FrozenEstimator
from sklearn.utils.validation import has_fit_parameter

from lsmm._support.arrays import Features, Floats, Indices, Labels, Matrix, MatrixLike
from lsmm._support.validation import dense
from lsmm.datasets.dataset import Dataset
from lsmm.errors import InputError
from lsmm.evaluation.groups import group_numbers
from lsmm.hubness.centering import UnitCentering
from lsmm.preparation.features import FeaturePreparation
from lsmm.preparation.label_names import NameMatcher, has_label_list
from lsmm.preparation.reduction import Factors


class Fold(NamedTuple):
    name: str
    X_train: Features
    Y_train: Labels
    X_test: Features
    Y_test: Labels
    # Which of the data set's labels the columns of Y are, and which of its rows are tested, from 0.
    labels: Indices
    test_rows: Indices
    # The training rows' group numbers, how the labels' names match the rows, and X_train as a product, if at hand.
    groups: Indices | None = None
    names_train: Floats | None = None
    names_test: Floats | None = None
    factors: Factors | None = None
    # Only for a user's own file: the rows that say nothing, and what `held_together` found in the training rows.
    blank_train: NDArray[np.bool_] | None = None
    blank_test: NDArray[np.bool_] | None = None
    parted: NDArray[np.bool_] | None = None
    doubt: str | None = None
    # Only under a `threshold`: the rows that are unlike the training rows.
    unfamiliar_train: NDArray[np.bool_] | None = None
    unfamiliar_test: NDArray[np.bool_] | None = None


class Outcome(NamedTuple):
    """`scores` and `predictions` are test rows x labels. The seconds are CPU time."""

    model: BaseEstimator
    scores: Matrix
    predictions: NDArray[np.integer]
    fit_seconds: float
    predict_seconds: float


def prepare_fold(
    name: str,
    data: Dataset,
    train: NDArray[np.bool_],
    test: NDArray[np.bool_],
    preparation: FeaturePreparation,
    *,
    fitted: bool = False,
    center: bool = False,
    labels: Indices | None = None,
    names: bool = False,
) -> Fold:
    """The rows under the masks `train` and `test`, as a method will see them.

    `preparation` carries the reduction and its seed. It is fitted in place on the training rows, unless it is
    `fitted` already. `labels` are the columns to keep; by default all, also those that no row has.
    With `names`, the labels' names are matched against the text.
    """
    labels = np.arange(data.Y.shape[1]) if labels is None else labels
    training_rows, test_rows = data.take(train), data.take(test)
    X_train = preparation.transform(training_rows) if fitted else preparation.fit_transform(training_rows)
    X_test = preparation.transform(test_rows)
    if center:
        centering = UnitCentering("rms").fit(dense(X_train))
        X_train, X_test = centering.transform(dense(X_train)), centering.transform(dense(X_test))
    Y_train, Y_test = (narrowed(each.Y[:, labels]) for each in (training_rows, test_rows))
    matches: list[Floats | None] = [None, None]
    if names:
        matcher = NameMatcher().fit(training_rows, listed=has_label_list(data))
        matches = [matcher.transform(each) for each in (training_rows, test_rows)]
    names_train, names_test = (None if each is None else each[:, labels] for each in matches)
    factors = None if center or preparation.reduction_ == "none" else preparation.factors(training_rows)
    return Fold(
        name,
        X_train,
        Y_train,
        X_test,
        Y_test,
        labels,
        np.flatnonzero(test),
        names_train=names_train,
        names_test=names_test,
        factors=factors,
    )


def inner_fold(fold: Fold, held: NDArray[np.bool_]) -> Fold:
    """The fold's training rows as they were prepared, with those under the mask as test rows."""
    X, Y, names = fold.X_train, fold.Y_train, fold.names_train
    return Fold(
        f"{fold.name}, within its training rows",
        X[~held],
        Y[~held],
        X[held],
        Y[held],
        fold.labels,
        np.flatnonzero(held),
        groups=None if fold.groups is None else group_numbers(fold.groups[~held], int((~held).sum())),
        names_train=None if names is None else names[~held],
        names_test=None if names is None else names[held],
    )


def narrowed(Y: np.ndarray) -> np.ndarray:
    """A byte for each label, unless some are unknown."""
    return Y if Y.dtype.kind == "f" and np.isnan(Y).any() else Y.astype(np.int8)


def takes_names(estimator: BaseEstimator) -> bool:
    return has_fit_parameter(estimator, "name_matches")


def fit_arguments(estimator: BaseEstimator, fold: Fold) -> dict[str, object]:
    """What the fold has beyond rows and labels, as far as the estimator's `fit` takes it."""
    extras = {"groups": fold.groups, "name_matches": fold.names_train, "factors": fold.factors}
    return {name: each for name, each in extras.items() if each is not None and has_fit_parameter(estimator, name)}


def run_fold(
    classifier: BaseEstimator, fold: Fold, *, learner: BaseEstimator | None = None, fitted: bool = False
) -> Outcome:
    """Fit a copy of the classifier on the training rows, unless it is `fitted` on them, and predict the test rows.

    `learner` is a metric that was fitted on this fold. It replaces a neighbour classifier's own `metric`, so that
    several classifiers share one fit.
    """
    model, started = classifier, time.process_time()
    if not fitted:
        model = clone(classifier)
        if learner is not None:
            model.set_params(metric=FrozenEstimator(learner))
        model.fit(fold.X_train, fold.Y_train, **fit_arguments(model, fold))
    trained = time.process_time()
    named = {"name_matches": fold.names_test} if fold.names_test is not None and takes_names(model) else {}
    scores, predictions = scores_and_predictions(model, fold.X_test, **named)
    if scores.shape != fold.Y_test.shape or predictions.shape != fold.Y_test.shape:
        raise InputError(
            f"{type(model).__name__} gave scores of shape {scores.shape} and predictions of shape "
            f"{predictions.shape}. Both must be test rows x labels, here {fold.Y_test.shape}."
        )
    return Outcome(model, scores, predictions, trained - started, time.process_time() - trained)


def gives_scores(classifier: object) -> bool:
    return hasattr(classifier, "predict_proba") or hasattr(classifier, "decision_function")


def _as_matrix(values: MatrixLike) -> np.ndarray:
    array = np.asarray(sparse.csr_array(values).toarray() if sparse.issparse(values) else values)
    return array.reshape(len(array), -1)


def scores_and_predictions(
    classifier: BaseEstimator, X: Features, **named: object
) -> tuple[Matrix, NDArray[np.integer]]:
    """From any scikit-learn classifier, as rows x labels."""
    if hasattr(classifier, "_decide"):  # ours predict from their scores, which spares a second search
        scores = classifier.predict_proba(X, **named)
        return scores, classifier._decide(scores).astype(np.int64)
    predictions = _as_matrix(classifier.predict(X, **named))
    if not hasattr(classifier, "predict_proba"):
        return _as_matrix(classifier.decision_function(X, **named)), predictions
    scores = classifier.predict_proba(X, **named)
    classes = getattr(classifier, "classes_", [])
    if predictions.shape[1] == 1 and not isinstance(scores, list) and len(classes) and np.ndim(classes[0]) == 0:
        scores, classes = [scores], [classes]  # a single label is taken for a binary target
    if isinstance(scores, list):
        # One array per label, with a column for each class that the label showed in training.
        classes = classes if len(classes) else [[0, 1]] * len(scores)
        columns = [each[:, np.equal(seen, 1)].sum(axis=1) for each, seen in zip(scores, classes, strict=True)]
        scores = np.column_stack(columns)
    return _as_matrix(scores), predictions
