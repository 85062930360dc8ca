"""The model of `lsmm fit` and `fit_model`: a classifier that knows its file's columns, labels and rows by name."""

import os
from collections.abc import Iterator, Sequence
from copy import copy
from dataclasses import dataclass
from typing import TYPE_CHECKING, Annotated, NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray
from scipy import sparse
from sklearn.base import BaseEstimator
from sklearn.frozen import FrozenEstimator
from sklearn.pipeline import Pipeline

from lsmm._support.arrays import Features, Indices, Labels, Matrix, MatrixLike
from lsmm._support.files import PathLike
from lsmm._support.stored import Sizes, Stored, require
from lsmm._support.threads import blocks
from lsmm._support.validation import check_integer
from lsmm.datasets.dataset import Dataset
from lsmm.datasets.layout import Layout, check_layout, feature_names
from lsmm.datasets.loading import load_new_rows, load_texts
from lsmm.datasets.messages import notice
from lsmm.errors import InputError
from lsmm.evaluation.held_out import HeldOut
from lsmm.evaluation.scoring import scores_and_predictions
from lsmm.evaluation.thresholds import Decisions, Rule, find_thresholds, limited, needs_held_out, parse_rule
from lsmm.preparation.features import FeaturePreparation

if TYPE_CHECKING:
    import pandas as pd

NewRows: TypeAlias = "PathLike | pd.DataFrame | Sequence[str] | Dataset | MatrixLike"

# Sparse rows may become dense when they are prepared, so no more than this many entries are at a time.
MOST_UNPACKED_ENTRIES = 2**26
_MOST_SCORES, _MOST_SPARSE_ROWS = 2**24, 2**15
_EXCERPT_LENGTH = 80


@dataclass(eq=False)
class CrossValidation:
    """Held-out scores from refits: `scores` and `labels` belong to the training rows `rows`."""

    rows: Annotated[Indices, Stored("scored", below="rows")]
    scores: Annotated[Matrix, Stored("scored labels")]
    labels: Annotated[Labels, Stored("scored labels", 0, 1)]


@dataclass(eq=False, repr=False)
class NamedModel:
    """A classifier that knows its columns and labels by name. `fit_model` returns one, and `lsmm fit` saves one.

    Pass new rows as the path of a file or as a DataFrame, whose columns are matched by name. A model with one text
    column also takes a list of strings. A Dataset or a matrix must have exactly the model's `feature_names`.

    Attributes
    ----------
    label_names : list of str
        The labels' names, in the order of the columns of all scores and predictions.
    classifier : estimator
        The fitted classifier, which takes prepared features.
    threshold : str or None
        The threshold rule that was given to the fit, which `predict` uses. None means the classifier's own rule.
    """

    method: str
    layout: Layout
    label_names: Annotated[list[str], Stored("labels")]
    preparation: FeaturePreparation | None
    classifier: BaseEstimator
    # How `lsmm explain` names the training rows.
    row_numbers: Annotated[NDArray[np.int64] | None, Stored("rows")] = None
    ids: Annotated[list[str] | None, Stored("rows")] = None
    excerpts: Annotated[list[str] | None, Stored("rows")] = None
    cross_validation: CrossValidation | None = None
    threshold: str | None = None
    fitted_thresholds: Annotated[Matrix | None, Stored("labels", -np.inf, np.inf)] = None

    def __repr__(self) -> str:
        return f"NamedModel({self.method}, {len(self.layout['columns'])} columns, {len(self.label_names)} labels)"

    @property
    def feature_names(self) -> list[str]:
        return feature_names(self.layout["columns"])

    def predict_proba(self, rows: NewRows) -> Matrix:
        """Return the scores, rows x labels. A method without probabilities gives its decision function."""
        return np.vstack([_scores(self, X) for X in _prepared_blocks(self, _dataset(self, rows))])

    def predict(
        self, rows: NewRows, *, threshold: str | float | None = None, top: int | None = None, at_least_one: bool = False
    ) -> NDArray[np.int64]:
        """Return the predicted labels as 0/1, rows x labels.

        Parameters
        ----------
        rows : path, DataFrame, list of str, Dataset or matrix
            The rows to predict.
        threshold : str or float, optional
            "hamming_loss", "macro_f1", "micro_f1", a number, or a target such as "precision=0.8" or "recall=0.9".
            A target that the held-out scores cannot support raises InputError.
        top : int, optional
            Predict this many highest-scoring labels per row. With `threshold`, predict at most this many.
        at_least_one : bool
            Predict the highest-scoring label for a row that would otherwise get none.
        """
        found = predicted_blocks(self, _dataset(self, rows), threshold, top, at_least_one)
        return np.vstack([block.decisions for block in found]).astype(np.int64)

    def held_out_scores(self, all_rows: bool = False) -> HeldOut:
        """Return the scores of training rows as if they were new.

        Parameters
        ----------
        all_rows : bool
            Whether to score every row. By default, only some thousands of the rows of a large training set are scored.

        Returns
        -------
        HeldOut
            The indices of the scored training rows as `rows`, and their `scores`.
        """
        stored, classifier = self.cross_validation, last_step(self.classifier)
        if stored and not (all_rows and self.row_numbers is not None and len(stored.rows) < len(self.row_numbers)):
            return HeldOut(stored.rows, stored.scores)
        way_out = "Fit it again with `folds=5` to store them"
        if not hasattr(classifier, "held_out_scores") or isinstance(getattr(classifier, "metric", 0), FrozenEstimator):
            raise InputError(
                f"This {self.method} model holds no held-out scores. {way_out}, or set `threshold` to a number."
            )
        if not is_auto(self):
            notice(f"This {self.method} model lacks held-out scores, so it is cross-validated now. {way_out}.")
        return classifier.held_out_scores(all_rows)

    def _check_stored(self, sizes: Sizes) -> None:
        require(hasattr(self.classifier, "predict"), "its classifier cannot predict")
        width, classifier = check_layout(self.layout), last_step(self.classifier)
        if self.preparation is not None:
            require(self.preparation.n_features_in_ == width, "preparation does not fit the layout")
            width = self.preparation.n_features_out_
        require(self.classifier.n_features_in_ == width, "classifier was fitted on other features")
        sizes.fit("classes_", classifier.classes_.shape, "labels 2")
        if hasattr(classifier, "Y_train_"):
            sizes.fit("Y_train_", classifier.Y_train_.shape, "rows labels")
        require((self.threshold is None) == (self.fitted_thresholds is None), "its rule does not fit its thresholds")
        if self.threshold is not None:
            parse_rule(self.threshold)


class PredictedBlock(NamedTuple):
    scores: Matrix
    decisions: Decisions


def predicted_blocks(
    model: NamedModel,
    data: Dataset,
    threshold: str | float | None = None,
    top: int | None = None,
    at_least_one: bool = False,
) -> Iterator[PredictedBlock]:
    """Scores and decisions for one block of rows after another. The options are those of `NamedModel.predict`."""
    if top is not None:
        check_integer("top", top, 1)
    thresholds = model.fitted_thresholds
    if threshold is not None:
        thresholds = rule_thresholds(model, parse_rule(threshold))
    elif top is not None:
        thresholds = np.full(len(model.label_names), -np.inf)
    for X in _prepared_blocks(model, data):
        scores, decisions = decide(model, X, thresholds)
        yield PredictedBlock(scores, limited(decisions, scores, top, at_least_one))


def decide(model: NamedModel, X: Features, thresholds: Matrix | None) -> PredictedBlock:
    """By the thresholds or, without any, by the classifier's own rule."""
    if thresholds is None:
        scores, predictions = scores_and_predictions(model.classifier, X)
        return PredictedBlock(scores, predictions == 1)
    scores = _scores(model, X)
    return PredictedBlock(scores, scores > thresholds)


def _scores(model: NamedModel, X: Features) -> Matrix:
    """The classifier's own rule is not asked, for it may be out of reach."""
    if hasattr(model.classifier, "predict_proba"):
        return model.classifier.predict_proba(X)
    return model.classifier.decision_function(X)


def rule_thresholds(model: NamedModel, rule: Rule) -> Matrix:
    """For each label, the score above which the rule predicts it."""
    classifier, n_labels = last_step(model.classifier), len(model.label_names)
    if not needs_held_out(rule, is_auto(model)):
        return find_thresholds(rule, np.empty((0, n_labels)), np.empty((0, n_labels), bool), is_auto(model))
    if is_auto(model) and not model.cross_validation:
        return copy(classifier).set_params(threshold=str(rule)).thresholds_
    scores, Y = held_out_and_labels(model)
    thresholds = find_thresholds(rule, scores, Y, is_auto(model))
    # Its expected F1 would have a label predicted that no training row has.
    return np.where(Y.any(axis=0), thresholds, 0.5) if is_auto(model) and rule.name == "macro_f1" else thresholds


def held_out_and_labels(model: NamedModel) -> tuple[Matrix, Labels]:
    if model.cross_validation:
        return model.cross_validation.scores, model.cross_validation.labels
    rows, scores = model.held_out_scores()
    return scores, last_step(model.classifier).Y_train_[rows]


def is_auto(model: NamedModel) -> bool:
    """AutoLSMM's scores are calibrated, and it has held-out scores of its own."""
    return hasattr(last_step(model.classifier), "explain_labels")


def last_step(classifier: BaseEstimator) -> BaseEstimator:
    return last_step(classifier[-1]) if isinstance(classifier, Pipeline) else classifier


def rows_per_block(model: NamedModel) -> int:
    by_labels = max(1, _MOST_SCORES // len(model.label_names))
    if model.preparation is not None and model.preparation.stays_sparse_:
        return min(by_labels, _MOST_SPARSE_ROWS)
    return min(by_labels, max(1, MOST_UNPACKED_ENTRIES // model.classifier.n_features_in_))


def _prepared_blocks(model: NamedModel, data: Dataset) -> Iterator[Features]:
    if not len(data):
        raise InputError("There are no rows to predict.")
    for block in blocks(len(data), rows_per_block(model)):
        yield prepared(model, data.take(block))


def prepared(model: NamedModel, data: Dataset) -> Features:
    """The rows as the classifier takes them."""
    if model.preparation is not None:
        return model.preparation.transform(data)
    if hasattr(model.classifier, "feature_names_in_"):
        import pandas as pd

        return pd.DataFrame(data.X.toarray() if sparse.issparse(data.X) else data.X, columns=data.feature_names)
    return data.X


def excerpts(data: Dataset) -> list[str] | None:
    """The start of each row's text, if it has any."""
    if not data.texts:
        return None
    texts = (" ".join(" ".join(cells).split()) for cells in zip(*data.texts.values(), strict=True))
    return [text if len(text) <= _EXCERPT_LENGTH else text[: _EXCERPT_LENGTH - 3] + "..." for text in texts]


def _dataset(model: NamedModel, rows: NewRows) -> Dataset:
    names = model.feature_names
    if isinstance(rows, str | os.PathLike):
        return load_new_rows(rows, model.layout)
    if isinstance(rows, Dataset):
        if rows.feature_names == names:
            return rows
    elif hasattr(rows, "columns"):
        return _from_frame(model, rows)
    elif sparse.issparse(rows) or np.ndim(cells := np.asarray(rows, object if isinstance(rows, list) else None)) == 2:
        if np.shape(rows)[1] == len(names):
            return Dataset(rows, np.empty((np.shape(rows)[0], 0)), names, [])
    elif cells.ndim == 1 and (not len(cells) or any(isinstance(cell, str) for cell in cells)):
        return load_texts(cells.tolist(), model.layout)
    raise InputError(
        f"These rows do not have the model's {len(names)} features (its feature_names). Pass their DataFrame or "
        "the path of their file instead, so that they are read as the training rows were."
    )


def _from_frame(model: NamedModel, frame: "pd.DataFrame") -> Dataset:
    """Its columns are those of the training file, or else the model's features themselves."""
    names = model.feature_names
    if set(names) <= set(frame.select_dtypes(["number", "bool"]).columns):
        return _dataset(model, frame[names].to_numpy(np.float64, na_value=np.nan))
    return load_new_rows(frame, model.layout)
