"""Rows that say nothing to a model. Their nearest neighbours are merely the shortest rows, so they get no tag."""

from dataclasses import replace

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from lsmm._support.arrays import Floats, Indices, Matrix
from lsmm.datasets.dataset import Dataset
from lsmm.evaluation.groups import group_sums
from lsmm.preparation.features import FeaturePreparation
from lsmm.preparation.label_names import mentioned


def blank_rows(preparation: FeaturePreparation, data: Dataset, name_matches: Floats | None) -> NDArray[np.bool_]:
    blank = ~preparation.has_evidence(data)
    return blank if name_matches is None else blank & ~mentioned(name_matches)


def blank_if_new(
    preparation: FeaturePreparation, data: Dataset, groups: Indices | None, name_matches: Floats | None
) -> NDArray[np.bool_]:
    """The training rows that would be blank without the words that only their own group has."""
    if not data.texts or not sparse.issparse(data.X):
        return blank_rows(preparation, data, name_matches)
    X = data.X.copy()
    users = X > 0 if groups is None else group_sums(X > 0, groups) > 0
    private = np.zeros(X.shape[1], bool)
    for span in data.spans("text").values():
        private[span] = np.ravel(users[:, span].sum(axis=0)) < 2
    X.data[private[X.indices]] = 0
    return blank_rows(preparation, replace(data, X=X), name_matches)


def without_guesses(scores: Matrix, blank: NDArray[np.bool_], frequencies: Matrix) -> Matrix:
    """The scores, with the labels' frequencies on the blank rows."""
    return np.where(blank[:, None], frequencies, scores) if blank.any() else scores
