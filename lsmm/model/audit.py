"""Which tags are most likely wrong or missing, judged by held-out scores and by the other tags of their row."""

from typing import NamedTuple

import numpy as np
from scipy.special import expit, logit
from sklearn.linear_model import LogisticRegression

from lsmm._support.arrays import Indices, Labels, Matrix
from lsmm.errors import InputError
from lsmm.preparation.moments import label_frequencies

_LEAST_PROBABILITY = 1e-6
_MOST_FITTED_ENTRIES = 2**20
_RIDGE = 5.0


class Suspects(NamedTuple):
    """All rows, the most doubtful first, each with its most doubtful label and the odds against that entry."""

    rows: Indices
    labels: Indices
    odds: Matrix


def find_suspects(scores: Matrix, Y: Labels, calibrated: bool) -> Suspects:
    """`scores` are the held-out scores of Y's rows. They are made probabilities unless they are `calibrated`.

    An absent label may be missing. A tag may be one too many, or stand in place of the likeliest absent label, so
    the odds of the two are added. A label that no two rows have is never doubted, as nothing could speak for it.
    """
    if not Y.any() or Y.all():
        raise InputError("Every label is absent from all rows, or present in all. There are no tags to compare.")
    rarity = np.broadcast_to(logit(label_frequencies(Y)), Y.shape)
    alone = _bounded(scores) if calibrated else _probabilities([scores, rarity], Y)
    in_context = _probabilities([logit(alone), rarity, *_other_tags(alone, Y)], Y)
    rival = np.where(Y, 0, alone).max(axis=1, keepdims=True)
    odds = np.where(Y, (1 - in_context) / in_context + rival / alone, alone / (1 - alone))
    odds[:, Y.sum(axis=0) < 2] = 0
    rows = np.argsort(-odds.max(axis=1), kind="stable")
    return Suspects(rows, odds.argmax(axis=1)[rows], odds.max(axis=1)[rows])


def _other_tags(probabilities: Matrix, Y: Labels) -> list[Matrix]:
    """For each entry: how many other tags its row has, how expected they are, and what they say of this label."""
    expected = Y * probabilities
    surprise = Y - probabilities
    # The sum of one regression of this label's surprise on each other label's, with the row itself left out.
    weighted = surprise / (np.square(surprise).sum(axis=0) + _RIDGE)
    slopes = weighted.T @ surprise
    np.fill_diagonal(slopes, 0)
    implied = surprise @ slopes - surprise * _rest_of_row(surprise * weighted)
    shares = label_frequencies(Y)
    return [np.log1p(_rest_of_row(Y)), _rest_of_row(expected), implied / np.sqrt(shares * (1 - shares))]


def _rest_of_row(values: Matrix | Labels) -> Matrix:
    return values.sum(axis=1, keepdims=True, dtype=np.float64) - values


def _probabilities(inputs: list[Matrix], Y: Labels) -> Matrix:
    """Of Y's entries, by one logistic regression for all labels. It has too few weights to learn any one entry."""
    rows = np.random.default_rng(0).permutation(len(Y))[: max(1, _MOST_FITTED_ENTRIES // Y.shape[1])]
    cases = np.column_stack([each[rows].ravel() for each in inputs])
    regression = LogisticRegression(solver="newton-cholesky").fit(cases, Y[rows].ravel())
    logits = sum(weight * each for weight, each in zip(regression.coef_[0], inputs, strict=True))
    return _bounded(expit(logits + regression.intercept_))


def _bounded(probabilities: Matrix) -> Matrix:
    return np.clip(probabilities.astype(np.float64), _LEAST_PROBABILITY, 1 - _LEAST_PROBABILITY)
