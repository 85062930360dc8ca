"""The model of `lsmm fit` and `fit_model`: a classifier that knows its file's columns, labels and rows by name."""

import os
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import TYPE_CHECKING, Annotated, NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray
from scipy import sparse
from sklearn.base import BaseEstimator
from sklearn.pipeline import Pipeline
from sklearn.utils import get_tags

from lsmm._support.arrays import Features, Floats, Indices, Labels, Matrix, MatrixLike
from lsmm._support.files import PathLike
from lsmm._support.stored import Sizes, Stored, require
from lsmm._support.threads import blocks
from lsmm._support.validation import check_integer
from lsmm.datasets.cells import single_spaced
from lsmm.datasets.dataset import Dataset
from lsmm.datasets.layout import Layout, check_layout
from lsmm.datasets.loading import RowReader
from lsmm.datasets.messages import notice
from lsmm.errors import InputError
from lsmm.evaluation.fold import scores_and_predictions
from lsmm.evaluation.held_out import HeldOut
from lsmm.evaluation.thresholds import Decisions, Rule, find_thresholds, limited, needs_held_out, parse_rule
from lsmm.preparation.encoders import Encoder
from lsmm.preparation.features import FeaturePreparation
from lsmm.preparation.label_names import NameMatcher, mentioned
from lsmm.preparation.moments import label_frequencies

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
    labels: Annotated[Labels | Floats, Stored("scored labels", 0, 1, gaps=True)]


@dataclass(eq=False, repr=False)
class NamedModel:
    """A classifier that knows its columns and labels by name. `fit_model` returns one, and `lsmm fit` saves one.

    Pass new rows as the path of a file or as a DataFrame, whose columns are matched by name. A model with one text
    column also takes a list of strings. A Dataset or a matrix must have exactly the model's `feature_names`.
    A row that says nothing, as an empty text or one with no known word, scores the labels' frequencies and gets no tag.

    Attributes
    ----------
    label_names : list of str
        The labels' names, in the order of the columns of all scores and predictions.
    classifier : estimator
        The fitted classifier, which takes prepared features.
    threshold : str or None
        The threshold rule of the fit, which `predict` uses. None means the classifier's own rule.
    encoder : Encoder or None
        The name and the revision of the sentence encoder. `model.encoder = model.encoder.moved_to(folder)` finds it
        in another place.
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
    # The training rows that are held out together, and those that would say nothing if they were new.
    groups: Annotated[Indices | None, Stored("rows", below="rows")] = None
    blank: Annotated[NDArray[np.bool_] | None, Stored("rows")] = None
    # What a blank row scores. Without them it is left to the classifier.
    frequencies: Annotated[Matrix | None, Stored("labels", 0, 1)] = None
    encoder: Encoder | None = None
    matcher: NameMatcher | None = None

    def __repr__(self) -> str:
        return f"NamedModel({self.method}, {len(self.layout['columns'])} columns, {len(self.label_names)} labels)"

    @property
    def feature_names(self) -> list[str]:
        return list(self._reader.feature_names)

    @cached_property
    def _reader(self) -> RowReader:
        return RowReader(self.layout)

    @cached_property
    def _thresholds_by_rule(self) -> dict[str, Matrix]:
        return {}

    def predict_proba(self, rows: NewRows) -> Matrix:
        """Return the scores, rows x labels. A method without probabilities gives its decision function."""
        # By a number, as the classifier's own rule may be out of reach.
        return np.vstack([block.scores for block in predicted_blocks(self, _dataset(self, rows), 0.5)])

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
        if not hasattr(classifier, "held_out_scores"):
            raise InputError(
                f"This {self.method} model holds no held-out scores. {way_out}, or set `threshold` to a number."
            )
        if any(get_tags(step).target_tags.required for step in _steps(self.classifier)[:-1]):
            raise InputError(
                "A step of this Pipeline has seen the training rows' labels, so their held-out scores would be too "
                "good. Make that step the classifier's metric, or set `threshold` to a number."
            )
        held_out = classifier.held_out_scores(all_rows)
        if not can(classifier, "holds_out_in_fit"):
            notice(f"This {self.method} model lacks held-out scores, so it is cross-validated now. {way_out}.")
        if self.blank is None or not self.blank.any():
            return held_out
        # The frequencies that blank rows get must owe nothing to their own labels, or to their groups'.
        others = ~(self.blank if self.groups is None else np.isin(self.groups, self.groups[self.blank]))
        frequencies = label_frequencies(classifier.Y_train_[others], added=0)
        return held_out._replace(scores=np.where(self.blank[held_out.rows, None], frequencies, held_out.scores))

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
        require(self.matcher is None or self.matcher.names_ == self.label_names, "matcher has other labels")
        require((self.threshold is None) == (self.fitted_thresholds is None), "its rule does not fit its thresholds")
        require(self.frequencies is None or self.preparation is not None, "only a preparation can tell a blank row")
        if self.threshold is not None:
            parse_rule(self.threshold)


def unnamed_model(classifier: BaseEstimator) -> NamedModel:
    """A classifier that was fitted in Python, under the names that the readers give to bare matrices."""
    names = list(getattr(classifier, "feature_names_in_", (f"x{n + 1}" for n in range(classifier.n_features_in_))))
    labels = [f"label{number + 1}" for number in range(len(classifier.classes_))]
    layout = Dataset(np.empty((0, len(names))), np.empty((0, len(labels))), names, labels).layout
    return NamedModel(type(classifier).__name__, layout, labels, None, classifier)


class PreparedRows(NamedTuple):
    """Rows as the classifier takes them: `X`, and the further arguments of its methods."""

    X: Features
    named: dict[str, Floats]
    blank: NDArray[np.bool_]


class PredictedBlock(NamedTuple):
    scores: Matrix
    decisions: Decisions
    blank: NDArray[np.bool_]


class Record(NamedTuple):
    """How the held-out rows fared, as `find_thresholds` takes it."""

    scores: Matrix
    Y: Labels | Floats
    calibrated: bool
    groups: Indices | None


def can(classifier: BaseEstimator, capability: str) -> bool:
    """Whether it has that method, or that flag set: see MultiLabelClassifier."""
    return bool(getattr(last_step(classifier), capability, False))


def last_step(classifier: BaseEstimator) -> BaseEstimator:
    return _steps(classifier)[-1]


def _steps(classifier: BaseEstimator) -> list[BaseEstimator]:
    if not isinstance(classifier, Pipeline):
        return [classifier]
    return [inner for _, step in classifier.steps if step not in (None, "passthrough") for inner in _steps(step)]


def through_steps(classifier: BaseEstimator, X: MatrixLike) -> tuple[BaseEstimator, MatrixLike]:
    """The classifier at the end of a Pipeline, and the rows as it sees them."""
    *transformers, last = _steps(classifier)
    for step in transformers:
        X = step.transform(X)
    return last, X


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
    if not len(data):
        raise InputError("There are no rows to predict.")
    thresholds = model.fitted_thresholds
    if threshold is not None:
        thresholds = rule_thresholds(model, parse_rule(threshold, hasattr(model.classifier, "predict_proba")))
    elif top is not None:
        thresholds = np.full(len(model.label_names), -np.inf)
    size = rows_per_block(model)
    for block in blocks(len(data), size):
        part = embedded(model, data if len(data) <= size else data.take(block))
        found = decide(model, prepared(model, part), thresholds)
        # `top` alone asks for that many labels on every row, a blank one too.
        decisions = found.decisions | (top is not None and threshold is None)
        yield found._replace(decisions=limited(decisions, found.scores, top, at_least_one))


def decide(model: NamedModel, rows: PreparedRows, thresholds: Matrix | None) -> PredictedBlock:
    """By the thresholds or, without any, by the classifier's own rule."""
    classifier = model.classifier
    if thresholds is None:
        scores, predictions = scores_and_predictions(classifier, rows.X, **rows.named)
    else:
        score = classifier.predict_proba if hasattr(classifier, "predict_proba") else classifier.decision_function
        scores = score(rows.X, **rows.named)
        predictions = scores > thresholds
    found = PredictedBlock(scores, predictions == 1, rows.blank)
    return found if model.frequencies is None else without_guesses(found, model.frequencies)


def blank_rows(preparation: FeaturePreparation, data: Dataset, name_matches: Floats | None) -> NDArray[np.bool_]:
    """The rows that say nothing to the model. Their nearest neighbours are merely the shortest rows."""
    blank = ~preparation.has_evidence(data)
    return blank if name_matches is None else blank & ~mentioned(name_matches)


def without_guesses(found: PredictedBlock, frequencies: Matrix) -> PredictedBlock:
    blank = found.blank[:, None]
    return PredictedBlock(np.where(blank, frequencies, found.scores), found.decisions & ~blank, found.blank)


def rule_thresholds(model: NamedModel, rule: Rule) -> Matrix:
    """For each label, the score above which the rule predicts it."""
    if str(rule) not in model._thresholds_by_rule:
        calibrated, nothing = can(model.classifier, "calibrated"), np.empty((0, len(model.label_names)))
        if not needs_held_out(rule, calibrated):
            return find_thresholds(rule, nothing, nothing, calibrated)
        model._thresholds_by_rule[str(rule)] = find_thresholds(rule, *held_out_record(model))
    return model._thresholds_by_rule[str(rule)]


def held_out_record(model: NamedModel) -> Record:
    classifier, stored = last_step(model.classifier), model.cross_validation
    rows, scores = model.held_out_scores()
    if model.blank is not None:
        scores = np.where(model.blank[rows, None], -np.inf, scores)
    groups = getattr(classifier, "groups_", None) if model.groups is None else model.groups
    Y = stored.labels if stored else classifier.Y_train_[rows]
    return Record(scores, Y, can(classifier, "calibrated"), None if groups is None else groups[rows])


def rows_per_block(model: NamedModel) -> int:
    by_labels = max(1, _MOST_SCORES // len(model.label_names))
    if model.preparation is not None and model.preparation.stays_sparse_:
        return min(by_labels, _MOST_SPARSE_ROWS)
    return min(by_labels, max(1, MOST_UNPACKED_ENTRIES // model.classifier.n_features_in_))


def embedded(model: NamedModel, data: Dataset) -> Dataset:
    if model.encoder is None:
        return data
    return model.encoder.embed(replace(data, Y=data.Y[:, :0], label_names=[], label_descriptions=None))


def prepared(model: NamedModel, data: Dataset) -> PreparedRows:
    """`data` must have been embedded."""
    X, blank = data.X, np.zeros(len(data), bool)
    matches = None if model.matcher is None else model.matcher.transform(data)
    if model.preparation is not None:
        X = model.preparation.transform(data)
        blank = blank if model.frequencies is None else blank_rows(model.preparation, data, matches)
    elif hasattr(model.classifier, "feature_names_in_"):
        import pandas as pd

        X = pd.DataFrame(X.toarray() if sparse.issparse(X) else X, columns=data.feature_names)
    return PreparedRows(X, {} if matches is None else {"name_matches": matches}, blank)


def excerpts(data: Dataset) -> list[str] | None:
    """The start of each row's text, if it has any."""
    if not data.texts:
        return None
    texts = map(single_spaced, data.joined_texts())
    return [text if len(text) <= _EXCERPT_LENGTH else text[: _EXCERPT_LENGTH - 3] + "..." for text in texts]


def _dataset(model: NamedModel, rows: NewRows) -> Dataset:
    reader = model._reader
    names = reader.feature_names
    if isinstance(rows, str | os.PathLike):
        return reader.read(rows)
    if isinstance(rows, Dataset):
        if rows.feature_names == names:
            return rows
    elif hasattr(rows, "columns"):
        return _from_frame(model, rows)
    elif sparse.issparse(rows) or (cells := np.asarray(rows, None if hasattr(rows, "dtype") else object)).ndim == 2:
        if np.shape(rows)[1] == len(names):
            return Dataset(rows, np.empty((np.shape(rows)[0], 0)), names, [])
    elif cells.ndim == 1 and _are_texts(cells):
        return reader.read_texts(cells.tolist())
    raise InputError(
        f"These rows do not have the model's {len(names)} features (its feature_names). Pass their DataFrame or "
        "the path of their file instead, so that they are read as the training rows were."
    )


def _are_texts(cells: np.ndarray) -> bool:
    """A missing text is None or NaN."""
    is_missing = (cell is None or (isinstance(cell, float) and np.isnan(cell)) for cell in cells)
    return any(isinstance(cell, str) for cell in cells) or all(is_missing)


def _from_frame(model: NamedModel, frame: "pd.DataFrame") -> Dataset:
    """Its columns are those of the training file, or else the model's features themselves."""
    names = model._reader.feature_names
    are_columns = names == [column["name"] for column in model.layout["columns"]]
    if not are_columns and len(names) <= frame.shape[1] and set(names) <= set(frame.select_dtypes(["number", "bool"])):
        return _dataset(model, frame[names].to_numpy(np.float64, na_value=np.nan))
    return model._reader.read(frame)
