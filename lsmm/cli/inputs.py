"""Reading the files that a command names."""

import sys
from argparse import Namespace
from collections.abc import Iterable, Sequence
from pathlib import Path

import numpy as np
from sklearn.base import BaseEstimator

from lsmm.cli.failures import LOADING, READING, step
from lsmm.datasets.dataset import Dataset
from lsmm.datasets.loading import load_dataset, load_labelled_rows, load_new_rows
from lsmm.datasets.options import LABELLED_ROW_OPTIONS, NEW_ROW_OPTIONS, READER_OPTIONS
from lsmm.errors import InputError
from lsmm.evaluation.metrics import FoundMetric, check_metric
from lsmm.model.named_model import NamedModel
from lsmm.storage.model_file import is_model_file, load_model


def training_rows(arguments: Namespace) -> Dataset:
    _refuse_models(arguments.files, "Give a data file.")
    with step(READING):
        return load_dataset(arguments.files, **{name: getattr(arguments, name) for name in READER_OPTIONS})


def model_and_new_rows(arguments: Namespace, labelled: bool = False) -> tuple[NamedModel, Dataset]:
    """`labelled` rows have the model's labels first, and then those that it has never seen."""
    _refuse_models(arguments.files, f"Give the model first: lsmm {arguments.command} MODEL FILE.")
    with step(LOADING):
        loaded = load_model(arguments.model)
    model = loaded if isinstance(loaded, NamedModel) else _named(loaded, arguments.model)
    options = {name: getattr(arguments, name) for name in (LABELLED_ROW_OPTIONS if labelled else NEW_ROW_OPTIONS)}
    try:
        with step(READING):
            if labelled:
                return model, load_labelled_rows(arguments.files, model.layout, model.label_names, **options)
            return model, load_new_rows(arguments.files, model.layout, **options)
    except InputError as error:
        if model is loaded or hasattr(loaded, "feature_names_in_"):
            raise
        raise InputError(
            f"{error} {arguments.model} was fitted in Python on an array, so its columns are x1, x2 and so on. "
            "To use column names, fit on a DataFrame or with `lsmm fit`."
        ) from None


def chosen_metrics(arguments: Namespace, default: Iterable[str]) -> list[FoundMetric]:
    """A user's own function is tried now, so that it does not fail after the fits."""
    names = split_names(arguments.metrics or default)
    if any("." in name for name in names):
        sys.path.append(str(Path.cwd()))
    return list(map(check_metric, names))


def row_names(data: Dataset) -> tuple[str, Sequence[str | int]]:
    """The heading and the cells of the column that tells rows apart."""
    if data.ids is None:
        return "row", data.row_numbers.tolist()
    return data.id_name or "id", data.ids.tolist()


def split_names(entries: Iterable[str], whole: Iterable[str] = ()) -> list[str]:
    """Repeated flags and lists with commas as one list. A name in `whole` keeps its commas."""
    known = set(whole)
    names = (name for entry in entries for name in ([entry] if entry in known else entry.split(",")))
    return list(dict.fromkeys(name.strip() for name in names))


def _refuse_models(files: list[str], way_out: str) -> None:
    for file in files:
        path = Path(file).expanduser()
        if path.is_file() and is_model_file(path):
            raise InputError(f"{file} is a model, not data. {way_out}")


def _named(classifier: BaseEstimator, path: str) -> NamedModel:
    """A model that was saved from Python, under the names that the readers give to bare matrices."""
    if not hasattr(classifier, "predict"):
        raise InputError(f"{path} holds a {type(classifier).__name__} that cannot predict. Save a classifier.")
    names = getattr(classifier, "feature_names_in_", None)
    if names is None:
        names = [f"x{number + 1}" for number in range(classifier.n_features_in_)]
    labels = [f"label{number + 1}" for number in range(len(classifier.classes_))]
    layout = Dataset(np.empty((0, len(names))), np.empty((0, len(labels))), list(names), labels).layout
    return NamedModel(type(classifier).__name__, layout, labels, None, classifier)
