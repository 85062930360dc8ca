"""The six metrics of Zhang and Zhou (2014). One that no row or label defines is NaN."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from lsmm._support.validation import check_labels
from lsmm.errors import InputError


def _mean(values: NDArray[Any]) -> float:
    return float(values.mean()) if values.size else float("nan")


def _ranked(Y: NDArray[Any], scores: NDArray[Any]) -> tuple[NDArray[Any], NDArray[Any], NDArray[Any]]:
    """Each row from its highest score down: Y, and how many entries and positives score at least as high."""
    order = np.argsort(-scores, axis=1)
    Y, scores, width = np.take_along_axis(Y, order, 1), np.take_along_axis(scores, order, 1), Y.shape[1]
    ends_a_tie = np.ones(Y.shape, bool)
    ends_a_tie[:, :-1] = scores[:, :-1] != scores[:, 1:]
    ranks = np.minimum.accumulate(np.where(ends_a_tie, np.arange(1, width + 1), width)[:, ::-1], axis=1)[:, ::-1]
    return Y, ranks, np.take_along_axis(Y.cumsum(axis=1), ranks - 1, 1)


def _ranked_mixed_rows(Y: NDArray[Any], scores: NDArray[Any]) -> tuple[NDArray[Any], NDArray[Any], NDArray[Any]]:
    mixed = Y.any(axis=1) & ~Y.all(axis=1)
    return _ranked(Y[mixed], scores[mixed])


def _misordered_shares(Y: NDArray[Any], scores: NDArray[Any]) -> NDArray[Any]:
    Y, ranks, positives_above = _ranked_mixed_rows(Y, scores)
    return (Y * (ranks - positives_above)).sum(axis=1) / (Y.sum(axis=1) * (1 - Y).sum(axis=1))


def ranking_loss(Y: NDArray[Any], scores: NDArray[Any]) -> float:
    """The share of a row's (relevant, irrelevant) pairs in the wrong order; a tie is wrong.

    Rows with no label or all labels are left out, where scikit-learn counts them as 0.
    """
    return _mean(_misordered_shares(Y, scores))


def coverage(Y: NDArray[Any], scores: NDArray[Any]) -> float:
    """(The worst rank of a relevant label - 1) / labels; tied labels all take the worst rank.

    Rows with no label or all labels are left out. Scikit-learn keeps them, and neither subtracts nor divides.
    """
    Y, ranks, _ = _ranked_mixed_rows(Y, scores)
    return _mean(((Y * ranks).max(axis=1) - 1) / Y.shape[1])


def average_precision(Y: NDArray[Any], scores: NDArray[Any]) -> float:
    """The precision at each relevant label's rank, averaged within a row; tied labels take the worst rank.

    Rows with no label or all labels are left out, where scikit-learn counts them as 1.
    """
    Y, ranks, positives_above = _ranked_mixed_rows(Y, scores)
    return _mean((Y * positives_above / ranks).sum(axis=1) / Y.sum(axis=1))


def macro_f1(Y: NDArray[Any], predictions: NDArray[Any]) -> float:
    """Over the labels that are present or predicted at least once; scikit-learn's zero_division=nan."""
    size = Y.sum(axis=0) + predictions.sum(axis=0)
    return _mean(2 * (Y & predictions).sum(axis=0)[size > 0] / size[size > 0])


def macro_auc(Y: NDArray[Any], scores: NDArray[Any]) -> float:
    """Over the labels with a positive and a negative row; a tie counts half, as in scikit-learn."""
    wrong_or_tied, right_or_tied = _misordered_shares(Y.T, scores.T), _misordered_shares(Y.T, -scores.T)
    return _mean((1 - wrong_or_tied + right_or_tied) / 2)


def evaluate(Y: Any, scores: Any, predictions: Any) -> dict[str, float]:
    """The six metrics, from true labels, scores and predicted labels, all rows x labels.

    The keys are hamming_loss, ranking_loss, coverage, average_precision, macro_f1 and macro_auc.
    """
    Y, predictions = check_labels(Y), check_labels(predictions, "predictions")
    scores = np.asarray(scores.toarray() if hasattr(scores, "toarray") else scores, dtype=np.float64)
    for name, array in (("scores", scores), ("predictions", predictions)):
        if array.shape != Y.shape:
            raise InputError(f"Y has shape {Y.shape} but {name} has {array.shape}. Both must be rows x labels.")
    if not np.isfinite(scores).all():
        row, label = np.argwhere(~np.isfinite(scores))[0]
        shown = "NaN" if np.isnan(scores[row, label]) else "infinity"
        raise InputError(f"scores[{row}, {label}] is {shown}. Give every label of every row a finite score.")
    return {
        "hamming_loss": _mean(predictions != Y),
        "ranking_loss": ranking_loss(Y, scores),
        "coverage": coverage(Y, scores),
        "average_precision": average_precision(Y, scores),
        "macro_f1": macro_f1(Y, predictions),
        "macro_auc": macro_auc(Y, scores),
    }
