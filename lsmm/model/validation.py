"""Labelled rows that a model is judged on and not trained on, brought into the form of its training rows."""

from dataclasses import asdict, replace

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from lsmm._support.arrays import Features
from lsmm.datasets.cells import key
from lsmm.datasets.dataset import Dataset
from lsmm.datasets.layout import ColumnLayout
from lsmm.datasets.loading import Source, load_labelled_rows
from lsmm.datasets.messages import listed, notice
from lsmm.datasets.options import Limits
from lsmm.errors import InputError
from lsmm.evaluation.together import copied_rows

# Of the training file's options, those that a second file of the same source needs too.
_SHARED_OPTIONS = ("header_row", "skip_rows", "trust_quotes", "keep_rows", *asdict(Limits()))
_WAY_OUT = "Give `validation` the file or the DataFrame itself, so that it is read as the training rows were."


def validation_rows(given: "Source | Dataset", training: Dataset) -> Dataset:
    """The rows with exactly the training set's features and labels."""
    if not isinstance(given, Dataset):
        options = {name: value for name, value in training.reading.options.items() if name in _SHARED_OPTIONS}
        given = load_labelled_rows(given, training.layout, training.label_names, **options)
    if not len(given) or not given.label_names:
        raise InputError("`validation` has no labelled rows. Give rows with their labels.")
    X = given.X if given.feature_names == training.feature_names else _features_as_trained(given, training)
    return replace(
        given,
        X=X,
        Y=_labels_as_trained(given, training),
        feature_names=training.feature_names,
        label_names=training.label_names,
        label_descriptions=training.label_descriptions,
        texts={name: given.texts[name] for name in training.texts if name in given.texts},
        layout=training.layout,
    )


def also_in(training: Dataset, validation: Dataset) -> NDArray[np.bool_]:
    """The training rows that the validation rows repeat, or nearly repeat."""
    parts = [training.X, validation.X]
    X = sparse.vstack(parts, "csr") if any(map(sparse.issparse, parts)) else np.vstack(parts)
    copies = copied_rows(Dataset(X, np.empty((X.shape[0], 0)), training.feature_names, [], layout=training.layout))
    return np.isin(copies[: len(training)], copies[len(training) :])


def _features_as_trained(given: Dataset, training: Dataset) -> Features:
    """A data set that was loaded by itself has the same columns, but words and categories of its own."""
    theirs = {column["name"]: _reading(column) for column in given.layout["columns"]}
    for column in training.layout["columns"]:
        if theirs.get(column["name"]) != _reading(column):
            raise InputError(f"`validation` lacks the column {column['name']!r}, or reads it otherwise. {_WAY_OUT}")
    exact = {name: place for place, name in enumerate(training.feature_names)}
    loose = {key(name): place for name, place in exact.items()}
    places = np.array([exact.get(name, loose.get(key(name), -1)) for name in given.feature_names])
    kept = np.flatnonzero(places >= 0)
    selection = sparse.csr_matrix((np.ones(len(kept)), (kept, places[kept])), (len(places), len(exact)))
    return given.X @ selection


def _reading(column: ColumnLayout) -> tuple[object, ...]:
    kind = "numeric" if column["kind"] == "binary" else column["kind"]
    return kind, column.get("unit", ""), column.get("numbers")


def _labels_as_trained(given: Dataset, training: Dataset) -> np.ndarray:
    """A tag that no row lists is absent from them all, but a label without a column is unknown."""
    are_tags = "labels" in given.layout and given.layout["labels"]["are_tags"]
    Y = np.full((len(given), len(training.label_names)), 0.0 if are_tags else np.nan)
    exact = {name: place for place, name in enumerate(training.label_names)}
    loose = {key(name): place for name, place in exact.items()}
    unseen = []
    for name, cells in zip(given.label_names, given.Y.T, strict=True):
        place = exact.get(name, loose.get(key(name)))
        if place is None:
            unseen.append(name)
        else:
            Y[:, place] = cells
    if len(unseen) == len(given.label_names):
        raise InputError(f"`validation` has none of the training rows' labels, but {listed(unseen)}. {_WAY_OUT}")
    if unseen:
        notice(f"Only `validation` has {listed(unseen)}. The figures cover the labels that the model can learn.")
    return Y
