"""A model's held-out scores, and the evidence that its thresholds, promises and estimates rest on."""

from typing import TYPE_CHECKING

import numpy as np
from sklearn.utils import get_tags

from lsmm._support.arrays import Matrix
from lsmm.datasets.columns.encoding import word_counter
from lsmm.datasets.messages import notice
from lsmm.errors import InputError
from lsmm.evaluation.fold import narrowed
from lsmm.evaluation.groups import chained
from lsmm.evaluation.held_out import HeldOut
from lsmm.evaluation.near_copies import near_copies
from lsmm.evaluation.thresholds import Evidence
from lsmm.model.blank_rows import without_guesses
from lsmm.model.pipelines import can, last_step, steps
from lsmm.model.record import ScoredRows, TrainingRows
from lsmm.preparation.moments import label_frequencies

if TYPE_CHECKING:
    from lsmm.model.named_model import NamedModel

_WAY_OUT = "Fit it again with `folds=5` to store them"
# So few parted near copies move no estimate by much.
_HARMLESS_SHARE = 0.02


def held_out_scores(model: "NamedModel", all_rows: bool) -> HeldOut:
    record = model.record
    n_rows = 0 if model.training.numbers is None else len(model.training.numbers)
    if record is None or record.rows is None or (all_rows and len(record.rows) < n_rows):
        record = scored_by_classifier(model, all_rows)
    assert record.rows is not None
    return HeldOut(record.rows.copy(), _with_blank_rows(model, record))


def scored_by_classifier(model: "NamedModel", all_rows: bool = False) -> ScoredRows:
    """The classifier's own held-out scores. Unless its fit left them, it is cross-validated for this."""
    classifier = last_step(model.classifier)
    if not hasattr(classifier, "held_out_scores"):
        raise InputError(
            f"This {model.method} model holds no held-out scores. {_WAY_OUT}, or set `threshold` to a number."
        )
    if any(get_tags(step).target_tags.required for step in steps(model.classifier)[:-1]):
        raise InputError(
            "A step of this Pipeline has seen the training rows' labels, so their held-out scores would be too "
            "good. Make that step the classifier's metric, or set `threshold` to a number."
        )
    kept = None if all_rows else getattr(classifier, "held_out_", None)
    if kept is None and model.matcher is not None and model.training.gist is not None:
        kept = classifier.held_out_scores(all_rows, model.matcher.matches(model.training.gist))
    rows, scores = kept or classifier.held_out_scores(all_rows)
    if not can(classifier, "holds_out_in_fit"):
        notice(f"This {model.method} model lacks held-out scores, so it is cross-validated now. {_WAY_OUT}.")
    return ScoredRows(rows, scores, narrowed(classifier.Y_train_[rows]))


def evidence_of(model: "NamedModel", record: ScoredRows) -> Evidence:
    calibrated = can(model.classifier, "calibrated")
    if record.rows is None:
        per_row = record.groups, record.blank, record.unfamiliar
        return Evidence(record.scores, record.labels, calibrated, *per_row, model.shown_labels).without_idle_rows()
    training, rows = model.training, record.rows
    groups = getattr(last_step(model.classifier), "groups_", None) if training.groups is None else training.groups
    evidence = Evidence(
        record.scores,
        record.labels,
        calibrated,
        groups=None if groups is None else groups[rows],
        blank=None if training.blank is None else training.blank[rows],
        unfamiliar=None if training.unfamiliar is None else training.unfamiliar[rows],
        label_names=model.shown_labels,
        doubt=training.doubt or _parted_near_copies(training),
    )
    return evidence.without_idle_rows(None if training.parted is None else training.parted[rows])


def _with_blank_rows(model: "NamedModel", record: ScoredRows) -> Matrix:
    """The frequencies that blank rows get must owe nothing to their own labels, or to their groups'."""
    blank, groups = model.training.blank, model.training.groups
    scores = record.scores.astype(np.float64)
    if blank is None or not blank[record.rows].any():
        return scores
    others = ~(blank if groups is None else np.isin(groups, groups[blank]))
    frequencies = label_frequencies(record.labels[others[record.rows]], added=0)
    return without_guesses(scores, blank[record.rows], frequencies)


def _parted_near_copies(training: TrainingRows) -> str | None:
    """The doubt about a model that was fitted before near copies were held together, as far as its excerpts tell."""
    if training.parted is not None or not training.excerpts:
        return None
    counter = word_counter()
    counts = counter.fit_transform([f"{text} 00" for text in training.excerpts])  # it refuses to find no word
    words = [not any(map(str.isdigit, word)) for word in counter.get_feature_names_out()]
    groups = np.arange(len(training.excerpts)) if training.groups is None else training.groups
    n_joined = groups.max() - chained(groups, near_copies(counts[:, words])).max()
    if n_joined <= _HARMLESS_SHARE * len(groups):
        return None
    return "this model's held-out scores are from a fit that parted near copies of its texts. Fit it again."
