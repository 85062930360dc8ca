"""Rows of features and labels, with their names."""

from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from lsmm._support.files import PUBLIC, Access
from lsmm.datasets.layout import Kind, Layout, feature_count, shown_labels
from lsmm.errors import InputError


@dataclass(frozen=True)
class Reading:
    """How a data set was read: its files, the reader's options that were given, and who may read all its inputs."""

    files: list[str] = field(default_factory=list)
    options: dict[str, Any] = field(default_factory=dict)
    access: Access = PUBLIC


@dataclass(eq=False, repr=False)
class Dataset:
    """A multi-label data set. Nothing in it was estimated from its rows, so any split of it is free of leaks.

    Attributes
    ----------
    X : float64 array or CSR matrix, rows x features
        Categories are one-hot, a text column is its word counts, and a missing value is NaN.
    Y : array of 0 and 1, rows x labels
        It is int64, or float64 with NaN where some cells are unknown. It has no columns for new rows that are yet to
        be predicted.
    feature_names, label_names : list of str
    ids, groups : object array of str, or None
    texts : dict
        The cells of each text column as they were written.
    row_numbers : int64 array
        Each row's place below the header, from 1. Empty rows and rows that were left out count too.
    layout : dict
        How the file's columns became features, as plain JSON data. `load_new_rows` takes it.
    label_descriptions : list of str, or None
        What each label means, in words, with "" for a label that has no description.
    embeddings, label_embeddings : float32 arrays, or None
        A sentence encoder's vectors of the rows' texts and of the labels, not centred, once they are attached.
    times : float64 array, or None
        Each row's time, in seconds since 1970 or as the `time` column numbers it. It is NaN where it is missing.

    Examples
    --------
    >>> data = Dataset([[0.5], [2.0], [3.5]], [[1], [0], [1]], feature_names=["size"], label_names=["ripe"])
    >>> data.take([0, 2])
    Dataset(2 rows, 1 features, 1 labels)
    """

    X: Any  # its type would load SciPy, which a CSV of numbers does not need
    Y: np.ndarray
    feature_names: list[str]
    label_names: list[str]
    ids: np.ndarray | None = None
    groups: np.ndarray | None = None
    texts: dict[str, np.ndarray] = field(default_factory=dict)
    row_numbers: np.ndarray = field(default_factory=lambda: np.empty(0, np.int64))
    layout: Layout = field(default_factory=lambda: Layout(columns=[]))
    label_descriptions: list[str] | None = None
    embeddings: np.ndarray | None = None
    label_embeddings: np.ndarray | None = None
    times: np.ndarray | None = None
    kept: dict[str, np.ndarray] = field(default_factory=dict)  # columns to carry beside the predictions
    reading: Reading = field(default_factory=Reading)

    def __post_init__(self) -> None:
        if hasattr(self.X, "tocsr"):
            self.X = self.X.tocsr().astype(np.float64, copy=False)
            if not self.X.has_canonical_format:  # SciPy would sort the caller's arrays, which may be read-only
                self.X = self.X.copy()
                self.X.sum_duplicates()
        else:
            self.X = np.asarray(self.X, dtype=np.float64)
        labels = np.asarray(self.Y.toarray() if hasattr(self.Y, "toarray") else self.Y)
        unknown = labels != labels
        if not ((labels == 0) | (labels == 1) | unknown).all():
            raise InputError("Y must hold only 0 and 1, and NaN where a label is unknown.")
        self.Y = labels.astype(np.float64 if unknown.any() else np.int64, copy=False)
        if not isinstance(self.feature_names, list):  # copying a vocabulary would cost more than reading a text
            self.feature_names = list(self.feature_names)
        self.label_names = list(self.label_names)
        rows = self.X.shape[0]
        for name, shape, names in (
            ("X", self.X.shape, self.feature_names),
            ("Y", self.Y.shape, self.label_names),
        ):
            if shape != (rows, len(names)):
                raise InputError(f"{name} has shape {shape}, but there are {rows} rows and {len(names)} names.")
        if self.label_descriptions is not None and len(self.label_descriptions) != len(self.label_names):
            raise InputError(f"There are {len(self.label_descriptions)} descriptions of {self.Y.shape[1]} labels.")
        if self.times is not None:
            self.times = np.asarray(self.times, dtype=np.float64)
            if self.times.shape != (rows,):
                raise InputError(f"times has shape {self.times.shape}, but there are {rows} rows.")
        if not len(self.row_numbers):
            self.row_numbers = np.arange(1, rows + 1)
        if not self.layout.get("columns"):
            self.layout = Layout(columns=[{"name": name, "kind": "numeric"} for name in self.feature_names])

    def __len__(self) -> int:
        return self.X.shape[0]

    def __repr__(self) -> str:
        return f"Dataset({len(self)} rows, {self.X.shape[1]} features, {self.Y.shape[1]} labels)"

    @property
    def id_name(self) -> str | None:
        """The name of the column that `ids` came from."""
        return self.layout.get("id")

    @property
    def shown_labels(self) -> list[str]:
        """For each label the name that people should see: its own, unless it is a code or a URI that a list names."""
        return shown_labels(self.layout, self.label_names)

    @property
    def text_spans(self) -> list[list[int]]:
        """For each text column, the start and stop of its word counts among the features."""
        return [[span.start, span.stop] for span in self.spans("text").values()]

    def joined_texts(self) -> list[str]:
        """Each row's text columns as one text, a line for each."""
        return ["\n".join(cells) for cells in zip(*self.texts.values(), strict=True)]

    def spans(self, kind: Kind) -> dict[str, slice]:
        """For each of the file's columns of that kind, where its features stand."""
        spans, start = {}, 0
        for column in self.layout["columns"]:
            stop = start + feature_count(column)
            if column["kind"] == kind:
                spans[column["name"]] = slice(start, stop)
            start = stop
        return spans

    def take(self, rows: ArrayLike | slice) -> "Dataset":
        """The chosen rows (indices, a mask or a slice), with every column kept."""
        index = np.atleast_1d(np.arange(len(self))[rows])  # type: ignore[index]
        return replace(
            self,
            X=self.X[index],
            Y=self.Y[index],
            ids=None if self.ids is None else np.asarray(self.ids)[index],
            groups=None if self.groups is None else np.asarray(self.groups)[index],
            texts={name: cells[index] for name, cells in self.texts.items()},
            kept={name: cells[index] for name, cells in self.kept.items()},
            row_numbers=self.row_numbers[index],
            embeddings=None if self.embeddings is None else self.embeddings[index],
            times=None if self.times is None else self.times[index],
        )
