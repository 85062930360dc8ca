"""The one model behind every command. It goes from a data set to decisions, and knows columns and labels by name."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from types import MappingProxyType
from typing import TYPE_CHECKING, Annotated, NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy import sparse
from sklearn.base import BaseEstimator

from lsmm._support.arrays import Features, Floats, Matrix
from lsmm._support.stored import Sizes, Stored, require
from lsmm._support.validation import check_integer
from lsmm.classifiers.base import MultiLabelClassifier
from lsmm.datasets.dataset import Dataset
from lsmm.datasets.layout import Layout, check_layout, shown_labels
from lsmm.datasets.loading import RowReader
from lsmm.datasets.messages import listed, notice
from lsmm.errors import InputError
from lsmm.evaluation.fold import scores_and_predictions
from lsmm.evaluation.held_out import HeldOut
from lsmm.evaluation.rules import ALL_OTHERS, LabelThresholds, Rules, Threshold, parse_label_rules, parse_rule
from lsmm.evaluation.thresholds import Decisions, Evidence
from lsmm.model.blank_rows import blank_rows, without_guesses
from lsmm.model.confidence import Confidence
from lsmm.model.decisions import Decider, SavedRule
from lsmm.model.features import MOST_UNPACKED_ENTRIES
from lsmm.model.held_out import held_out_scores
from lsmm.model.new_rows import NewRows, as_dataset, no_rows
from lsmm.model.origin import Origin
from lsmm.model.pipelines import last_step, own_rule
from lsmm.model.record import ScoredRows, TrainingRows
from lsmm.model.row_blocks import in_blocks
from lsmm.model.tagging import TagCells, TagTable
from lsmm.model.workspace import workspace
from lsmm.preparation.encoders import Encoder
from lsmm.preparation.familiarity import Familiarity, notice_many
from lsmm.preparation.features import FeaturePreparation
from lsmm.preparation.label_names import NameMatcher

if TYPE_CHECKING:
    import pandas as pd

_MOST_SCORES = 2**19
_MOST_SPARSE_ROWS = 2**13


class PreparedRows(NamedTuple):
    """Rows as the classifier takes them: `X`, and the further arguments of its methods."""

    X: Features
    named: dict[str, Floats]
    blank: NDArray[np.bool_]
    unfamiliar: NDArray[np.bool_]


class Predicted(NamedTuple):
    scores: Matrix
    decisions: Decisions
    blank: NDArray[np.bool_]
    unfamiliar: NDArray[np.bool_]

    @classmethod
    def joined(cls, parts: Iterable["Predicted"]) -> "Predicted":
        return cls(*map(np.concatenate, zip(*parts, strict=True)))


@dataclass(eq=False, repr=False)
class NamedModel:
    """A classifier that knows its columns and labels by name. `fit_model` returns one, and `lsmm fit` saves one.

    Pass new rows as the path of a file, a DataFrame or a list of dicts, whose columns are matched by name. A model
    with one text column also takes a list of strings. A Dataset or a matrix must have exactly its `feature_names`.
    A blank row, such as an empty text or one of stop words, scores the labels' frequencies and gets no tag.

    Attributes
    ----------
    label_names : list of str
        The labels' names, in the order of the columns of all scores and predictions.
    classifier : estimator
        The fitted classifier, which takes prepared features.
    threshold : str or None
        The rule by which `predict` decides. None means the classifier's own rule. Setting it finds new thresholds.
    label_thresholds : dict
        The labels that have rules of their own, with those rules. It can be set too.
    encoder : Encoder or None
        The name and the revision of the sentence encoder. `model.encoder = model.encoder.moved_to(folder)` finds it
        in another place.
    """

    method: str
    layout: Layout
    label_names: Annotated[list[str], Stored("labels")]
    preparation: FeaturePreparation | None
    classifier: BaseEstimator
    rule: SavedRule
    training: TrainingRows = field(default_factory=TrainingRows)
    record: ScoredRows | None = None
    # What a blank row scores. Without them it is left to the classifier.
    frequencies: Annotated[Matrix | None, Stored("labels", 0, 1)] = None
    encoder: Encoder | None = None
    matcher: NameMatcher | None = None
    familiarity: Familiarity | None = None
    origin: Origin | None = None

    def __repr__(self) -> str:
        return f"NamedModel({self.method}, {len(self.layout['columns'])} columns, {len(self.label_names)} labels)"

    @property
    def feature_names(self) -> list[str]:
        return list(self.reader.feature_names)

    @property
    def shown_labels(self) -> list[str]:
        return shown_labels(self.layout, self.label_names)

    @property
    def threshold(self) -> str | None:
        return self.rule.threshold

    @threshold.setter
    def threshold(self, rule: Threshold | None) -> None:
        rules = Rules(None, self.rule.rules.by_label) if rule is None else self._rules(rule, None)
        self.adopt(rules, is_default=not rules.all())

    @property
    def label_thresholds(self) -> Mapping[str, str]:
        return MappingProxyType(self.rule.label_thresholds)  # to change one entry would find no threshold

    @label_thresholds.setter
    def label_thresholds(self, given: LabelThresholds | None) -> None:
        by_label = parse_label_rules(given or {}, self.label_names, self.shown_labels, self.gives_probabilities)
        self.adopt(Rules(self.rule.rules.pooled, by_label), self.rule.is_default and not by_label)

    def predict_proba(self, rows: NewRows) -> Matrix:
        """Return the scores, rows x labels. A method without probabilities gives its decision function."""
        decider = Decider.without_rule(len(self.label_names))
        return np.vstack([block.scores for block in self.blocks(as_dataset(self.reader, rows), decider)])

    def predict(
        self,
        rows: NewRows,
        *,
        threshold: Threshold | None = None,
        label_thresholds: LabelThresholds | None = None,
        top: int | None = None,
        at_least_one: bool = False,
    ) -> NDArray[np.int64]:
        """Return the predicted labels as 0/1, rows x labels.

        Parameters
        ----------
        rows : path, DataFrame, list of dicts, list of str, Dataset or matrix
            The rows to predict.
        threshold : str or float, optional
            "hamming_loss", "macro_f1", "micro_f1", a number, or a target such as "precision=0.8" or "recall=0.9",
            for the labels that have no rule of their own. A target that cannot be supported raises InputError.
        label_thresholds : dict, optional
            Such rules for single labels, as in ``{"refund": "precision=0.9", "spam": 0.7}``. "*" gives its rule to
            each label that is not named. They are added to the model's own, and an empty dict drops those.
        top : int, optional
            Predict at most this many labels per row. Where nobody has chosen a rule, predict exactly the best ones.
        at_least_one : bool
            Predict the highest-scoring label for a row that would otherwise get none, unless it is blank.
        """
        data = as_dataset(self.reader, rows)
        found = self.blocks(data, self.decider(threshold, label_thresholds, top, at_least_one))
        return np.vstack([block.decisions for block in found]).astype(np.int64)

    def tag(
        self,
        rows: NewRows,
        review: bool = False,
        *,
        keep: str | Sequence[str] = (),
        best: int | None = None,
        threshold: Threshold | None = None,
        label_thresholds: LabelThresholds | None = None,
        top: int | None = None,
        at_least_one: bool = False,
    ) -> "pd.DataFrame":
        """Return the table that `lsmm predict` writes. Many threads may call this at once, and it never refits.

        Parameters
        ----------
        rows : path, DataFrame, list of dicts, list of str, Dataset or matrix
            The rows to tag, of which there may be none.
        review : bool
            Add the columns `confidence`, the probability that the row's whole set of tags is right, and `unfamiliar`,
            which is 1 for a row that is less like the training rows than 99 in 100 of them are.
        keep : str or list of str
            Columns of the rows to carry into the table.
        best : int, optional
            Give only each row's highest scores, with their labels.
        threshold, label_thresholds, top, at_least_one
            As for `predict`.

        Returns
        -------
        DataFrame
            The identifier or `row`, the kept columns, `labels` as in "news;sport", and `score_NAME` for each label.
            It has the index of a DataFrame or Series, so that its columns can be assigned to that.
        """
        if best is not None:
            check_integer("best", best, 1)
        keep = [keep] if isinstance(keep, str) else list(keep)
        if isinstance(rows, Iterator):  # such as a csv.DictReader, which may turn out to be empty
            rows = list(rows)
        data = no_rows(self.reader, rows, keep)
        if data is None:
            data = as_dataset(self.reader, rows, keep)
        decider = self.decider(threshold, label_thresholds, top, at_least_one, refit=False)
        index = getattr(rows, "index", None) if hasattr(rows, "iloc") else None
        return TagTable(self, data, decider, review, best).frame(index)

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
        return held_out_scores(self, all_rows)

    @property
    def has_evidence(self) -> bool:
        """Whether `evidence` is at hand, without any further fit."""
        return self.record is not None or getattr(last_step(self.classifier), "held_out_", None) is not None

    def evidence(self) -> Evidence:
        """What the thresholds, the promises and the table of expectations rest on."""
        return workspace(self).evidence(self)

    def confidence(self, decider: Decider) -> Confidence:
        return workspace(self).confidence(self, decider)

    def adopt(self, rules: Rules, is_default: bool) -> None:
        """Make these the model's own rules. A refusal leaves it as it was."""
        self.rule = SavedRule.of(rules, workspace(self).thresholds(self, rules), is_default)

    def decider(
        self,
        threshold: Threshold | None = None,
        label_thresholds: LabelThresholds | None = None,
        top: int | None = None,
        at_least_one: bool = False,
        refit: bool = True,
    ) -> Decider:
        """How to decide under the options of `predict`. Without `refit`, a rule that needs more fits is refused."""
        if top is not None:
            check_integer("top", top, 1)
        is_as_saved = threshold is None and label_thresholds is None
        if is_as_saved and top is not None and self.rule.is_default:
            return Decider.without_rule(len(self.label_names), top)
        rules = self._rules(threshold, label_thresholds)
        if threshold is not None and label_thresholds is None and rules.by_label:
            notice(f"`threshold` does not apply to {listed(rules.by_label)}, for which the model has other rules.")
        thresholds = self.rule.thresholds if is_as_saved else workspace(self).thresholds(self, rules, refit)
        if (top is not None or at_least_one) and (targets := [rule for rule in rules.all() if rule.is_target]):
            notice(f"With `{'top' if top else 'at_least_one'}`, the target {targets[0]} is no longer promised.")
        return Decider(rules, thresholds, np.array(rules.promise_precision(self.label_names)), top, at_least_one)

    def blocks(self, data: Dataset, decider: Decider) -> Iterator[Predicted]:
        """Scores and decisions for one block of rows after another."""
        if not len(data):
            raise InputError("There are no rows to predict.")
        n_unfamiliar = 0
        for part in in_blocks(data, self.rows_per_block):
            found = self.predicted(self.prepared(self.embedded(part)), decider)
            n_unfamiliar += int(found.unfamiliar.sum())
            yield found
        notice_many(n_unfamiliar, len(data), are_withheld=bool(decider.promises_precision.any()))

    def embedded(self, data: Dataset) -> Dataset:
        if self.encoder is None or data.embeddings is not None:
            return data
        return self.encoder.embed(replace(data, Y=data.Y[:, :0], label_names=[], label_descriptions=None))

    def prepared(self, data: Dataset) -> PreparedRows:
        """`data` must have been embedded."""
        X = data.X
        blank = np.zeros(len(data), bool)
        matches = None if self.matcher is None else self.matcher.transform(data)
        if self.preparation is not None:
            X = self.preparation.transform(data)
            if self.frequencies is not None:
                blank = blank_rows(self.preparation, data, matches)
        elif hasattr(self.classifier, "feature_names_in_"):
            import pandas as pd

            X = pd.DataFrame(X.toarray() if sparse.issparse(X) else X, columns=data.feature_names)
        unfamiliar = np.zeros(len(data), bool) if self.familiarity is None else self.familiarity.unfamiliar(data)
        return PreparedRows(X, {} if matches is None else {"name_matches": matches}, blank, unfamiliar)

    def predicted(self, rows: PreparedRows, decider: Decider) -> Predicted:
        classifier = self.classifier
        by_classifier = None
        if decider.asks_classifier or not isinstance(last_step(classifier), MultiLabelClassifier):
            scores, predictions = scores_and_predictions(classifier, rows.X, **rows.named)
            by_classifier = predictions == 1
        elif self.gives_probabilities:
            scores = classifier.predict_proba(rows.X, **rows.named)
        else:
            scores = classifier.decision_function(rows.X, **rows.named)
        if self.frequencies is not None:
            scores = without_guesses(scores, rows.blank, self.frequencies)
        decisions = decider.decide(scores, by_classifier, rows.blank, rows.unfamiliar)
        return Predicted(scores, decisions, rows.blank, rows.unfamiliar)

    @property
    def rows_per_block(self) -> int:
        by_labels = max(1, _MOST_SCORES // len(self.label_names))
        if self.preparation is not None and self.preparation.stays_sparse_:
            return min(by_labels, _MOST_SPARSE_ROWS)
        width = self.classifier.n_features_in_ if self.preparation is None else self.preparation.n_features_out_
        return min(by_labels, max(1, MOST_UNPACKED_ENTRIES // width))

    @property
    def reader(self) -> RowReader:
        return workspace(self).reader

    @property
    def tag_cells(self) -> TagCells:
        return workspace(self).tag_cells

    @property
    def gives_probabilities(self) -> bool:
        return hasattr(self.classifier, "predict_proba")

    def _rules(self, threshold: Threshold | None, label_thresholds: LabelThresholds | None) -> Rules:
        """The saved rules, with those that are given in their places."""
        saved = self.rule.rules
        pooled, by_label = saved.pooled, dict(saved.by_label)
        if threshold is not None:
            pooled = parse_rule(threshold, self.gives_probabilities)
            by_label.pop(ALL_OTHERS, None)
        if label_thresholds is not None:
            given = parse_label_rules(label_thresholds, self.label_names, self.shown_labels, self.gives_probabilities)
            by_label = by_label | given if given else {}
        return Rules(pooled, by_label)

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
        require(self.matcher is None or self.matcher.names_ == self.shown_labels, "matcher has other labels")
        require(self.frequencies is None or self.preparation is not None, "only a preparation can tell a blank row")
        require(self.familiarity is None or sizes["features"] == check_layout(self.layout), "familiarity does not fit")
        self.rule.check_against(self.label_names)


def unnamed_model(classifier: BaseEstimator) -> NamedModel:
    """A classifier that was fitted in Python, under the names that the readers give to bare matrices."""
    names = list(getattr(classifier, "feature_names_in_", (f"x{n + 1}" for n in range(classifier.n_features_in_))))
    labels = [f"label{number + 1}" for number in range(len(classifier.classes_))]
    layout = Dataset(np.empty((0, len(names))), np.empty((0, len(labels))), names, labels).layout
    rule = replace(SavedRule.classifiers_own(len(labels)), is_default=own_rule(classifier) is None)
    return NamedModel(type(classifier).__name__, layout, labels, None, classifier, rule)
