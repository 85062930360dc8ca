"""Which tags are most likely wrong or missing, judged by held-out scores and by the other tags of their row."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from scipy.special import expit, logit
from sklearn.linear_model import LogisticRegression

from lsmm._support.arrays import Indices, Labels, Matrix
from lsmm.classifiers.brknn import BRKNN
from lsmm.datasets.dataset import Dataset
from lsmm.datasets.messages import listed, notice
from lsmm.errors import InputError
from lsmm.model.named_model import NamedModel
from lsmm.model.pipelines import can, through_steps
from lsmm.preparation.moments import label_frequencies

_NEIGHBORS = 10
_LEAST_PROBABILITY = 1e-6
_MOST_FITTED_ENTRIES = 2**20
_RIDGE = 5.0


class Suspects(NamedTuple):
    """All rows, the most doubtful first, each with its most doubtful label and the odds against that entry."""

    rows: Indices
    labels: Indices
    odds: Matrix


class Finding(NamedTuple):
    """A row's most doubtful label. `against` are those of its `n_neighbors` nearest rows that differ from it there."""

    row: int
    label: int
    scores: Matrix
    best_absent: int | None
    against: Indices
    n_neighbors: int


def audit(model: NamedModel, data: Dataset, count: int) -> Iterator[Finding]:
    """The `count` most doubtful of the rows that the model was fitted on."""
    if lone := [name for name, n in zip(data.shown_labels, (data.Y == 1).sum(axis=0), strict=True) if n == 1]:
        notice(f"Only one row has {listed(lone)}, and a label cannot be audited from a single row. Check the spelling.")
    scores = model.held_out_scores(all_rows=True).scores
    suspects = find_suspects(scores, data.Y, can(model.classifier, "calibrated"))
    rows = suspects.rows[~np.isnan(data.Y[suspects.rows, suspects.labels])]
    if model.training.blank is not None:  # a row that says nothing says nothing against its tags
        rows = rows[np.argsort(model.training.blank[rows], kind="stable")]
    rows = rows[:count]
    labels = dict(zip(suspects.rows, suspects.labels, strict=True))
    for row, nearest in zip(rows, _nearest_rows(model, data, rows), strict=True):
        absent, answers = np.flatnonzero(data.Y[row] == 0), data.Y[:, labels[row]]
        others = nearest[(nearest != row) & ~np.isnan(answers[nearest])][:_NEIGHBORS]
        rival = absent[scores[row, absent].argmax()] if len(absent) else None
        yield Finding(row, labels[row], scores[row], rival, others[answers[others] != answers[row]], len(others))


def _nearest_rows(model: NamedModel, data: Dataset, rows: Indices) -> Indices:
    """With each row itself among them. A distance that is learned alone would draw a row toward its wrong tag."""
    if can(model.classifier, "explain_labels"):
        classifier, X = through_steps(model.classifier, model.prepared(data.take(rows)).X)
        return classifier.explain(X, _NEIGHBORS + 1).rows
    X, count = model.prepared(data).X, min(_NEIGHBORS + 1, len(data))
    return BRKNN(count).fit(X, data.Y).explain(X[rows], count, labels=[0]).rows[:, 0]


def find_suspects(scores: Matrix, Y: Labels, calibrated: bool) -> Suspects:
    """`scores` are the held-out scores of Y's rows. They are made probabilities unless they are `calibrated`.

    An absent label may be missing. A tag may be one too many, or stand in place of the likeliest absent label, so
    the odds of the two are added. A label that no two rows have is never doubted, as nothing could speak for it.
    Nor is an unknown one, which is NaN.
    """
    yes, no = Y == 1, Y == 0
    if not (yes.any() and no.any()):
        raise InputError("Every label is absent from all rows, or present in all. There are no tags to compare.")
    rarity = np.broadcast_to(logit(label_frequencies(Y)), Y.shape)
    alone = _bounded(scores) if calibrated else _probabilities([scores, rarity], Y)
    in_context = _probabilities([logit(alone), rarity, *_other_tags(alone, Y)], Y)
    rival = np.where(no, alone, 0).max(axis=1, keepdims=True)
    odds = np.where(yes, (1 - in_context) / in_context + rival / alone, alone / (1 - alone))
    odds[:, yes.sum(axis=0) < 2] = 0
    odds[~(yes | no)] = -1
    rows = np.argsort(-odds.max(axis=1), kind="stable")
    return Suspects(rows, odds.argmax(axis=1)[rows], odds.max(axis=1)[rows])


def _other_tags(probabilities: Matrix, Y: Labels) -> list[Matrix]:
    """For each entry: how many other tags its row has, how expected they are, and what they say of this label."""
    tags, surprise, shares = Y == 1, np.nan_to_num(Y - probabilities), label_frequencies(Y)
    # The sum of one regression of this label's surprise on each other label's, with the row itself left out.
    weighted = surprise / (np.square(surprise).sum(axis=0) + _RIDGE)
    slopes = weighted.T @ surprise
    np.fill_diagonal(slopes, 0)
    implied = surprise @ slopes - surprise * _rest_of_row(surprise * weighted)
    return [np.log1p(_rest_of_row(tags)), _rest_of_row(tags * probabilities), implied / np.sqrt(shares * (1 - shares))]


def _rest_of_row(values: np.ndarray) -> Matrix:
    return values.sum(axis=1, keepdims=True, dtype=np.float64) - values


def _probabilities(inputs: list[Matrix], Y: Labels) -> Matrix:
    """Of Y's entries, by one logistic regression for all labels. It has too few weights to learn any one entry."""
    rows = np.random.default_rng(0).permutation(len(Y))[: max(1, _MOST_FITTED_ENTRIES // Y.shape[1])]
    known = Y[rows] >= 0
    cases = np.column_stack([each[rows][known] for each in inputs])
    regression = LogisticRegression(solver="newton-cholesky").fit(cases, Y[rows][known])
    logits = sum(weight * each for weight, each in zip(regression.coef_[0], inputs, strict=True))
    return _bounded(expit(logits + regression.intercept_))


def _bounded(probabilities: Matrix) -> Matrix:
    return np.clip(probabilities.astype(np.float64), _LEAST_PROBABILITY, 1 - _LEAST_PROBABILITY)
