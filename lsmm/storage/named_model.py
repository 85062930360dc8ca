"""The model of the command line: a classifier that knows its file's columns, labels and rows by name."""

import os
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import sparse
from sklearn.base import BaseEstimator

from lsmm._support.threads import blocks
from lsmm.datasets.columns.encoding import feature_names
from lsmm.datasets.dataset import Dataset
from lsmm.datasets.loading import load_new_rows
from lsmm.errors import InputError
from lsmm.evaluation.scoring import scores_and_predictions

# Sparse rows become dense when they are prepared, so no more than this many entries are at a time.
MOST_UNPACKED_ENTRIES = 2**26
_EXCERPT_LENGTH = 80


@dataclass(eq=False, repr=False)
class NamedModel:
    """What `lsmm fit` saves. `predict` and `predict_proba` give rows x `label_names`.

    They take the path of a file of new rows, whose columns are matched by name, or rows with the training
    set's `feature_names`: a Dataset, a DataFrame or a matrix.
    """

    method: str
    layout: dict[str, Any]
    label_names: list[str]
    preparation: BaseEstimator | None
    classifier: Any
    # How `lsmm explain` names the training rows.
    row_numbers: NDArray[np.int64] | None = None
    ids: list[str] | None = None
    excerpts: list[str] | None = None

    @classmethod
    def of(cls, data: Dataset, method: str, preparation: Any, classifier: Any) -> "NamedModel":
        ids = None if data.ids is None else list(map(str, data.ids))
        return cls(
            method, data.layout, data.label_names, preparation, classifier, data.row_numbers, ids, excerpts(data)
        )

    def __repr__(self) -> str:
        return f"NamedModel({self.method}, {len(self.layout['columns'])} columns, {len(self.label_names)} labels)"

    @property
    def feature_names(self) -> list[str]:
        return feature_names(self.layout["columns"])

    def predict_proba(self, rows: Any) -> NDArray[np.float64]:
        """Each label's score. For a method without probabilities, it is its decision function."""
        return self._scores_and_predictions(self._dataset(rows))[0]

    def predict(self, rows: Any) -> NDArray[np.int64]:
        return self._scores_and_predictions(self._dataset(rows))[1]

    def _scores_and_predictions(self, data: Dataset) -> tuple[NDArray[np.float64], NDArray[np.int64]]:
        if not len(data):
            raise InputError("There are no rows to predict.")
        parts = (self._features(data.take(block)) for block in blocks(len(data), self._rows_per_block))
        scores, predictions = zip(*(scores_and_predictions(self.classifier, X) for X in parts), strict=True)
        return np.vstack(scores), np.vstack(predictions)

    @property
    def _rows_per_block(self) -> int:
        return max(1, MOST_UNPACKED_ENTRIES // self.classifier.n_features_in_)

    def _features(self, data: Dataset) -> Any:
        """The rows as the classifier takes them."""
        if self.preparation is not None:
            return self.preparation.transform(data)
        if hasattr(self.classifier, "feature_names_in_"):
            import pandas as pd

            return pd.DataFrame(data.X.toarray() if sparse.issparse(data.X) else data.X, columns=data.feature_names)
        return data.X

    def _dataset(self, rows: Any) -> Dataset:
        if isinstance(rows, str | os.PathLike):
            return load_new_rows(rows, self.layout)
        names = self.feature_names
        if isinstance(rows, Dataset):
            if rows.feature_names == names:
                return rows
        elif hasattr(rows, "columns"):
            if set(names) <= set(rows.columns):
                return self._dataset(rows[names].to_numpy(np.float64, na_value=np.nan))
        elif np.shape(rows)[1:] == (len(names),):
            return Dataset(rows, np.empty((np.shape(rows)[0], 0)), names, [])
        raise InputError(
            f"These rows do not have the model's {len(names)} features (its feature_names). Pass the path of "
            "their file instead, so that it is read as the training file was."
        )


def excerpts(data: Dataset) -> list[str] | None:
    """The start of each row's text, if it has any."""
    if not data.texts:
        return None
    texts = (" ".join(" ".join(cells).split()) for cells in zip(*data.texts.values(), strict=True))
    return [text if len(text) <= _EXCERPT_LENGTH else text[: _EXCERPT_LENGTH - 3] + "..." for text in texts]
