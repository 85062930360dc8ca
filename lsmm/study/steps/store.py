"""The files that pass between a study's jobs. They are a cache: a change of code remakes them."""

import json
import pickle
import zipfile
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from lsmm._support.files import PathLike, atomic_path, write_text


class Fold(NamedTuple):
    name: str  # its number, or "holdout"
    X_train: NDArray[np.float64]
    Y_train: NDArray[np.int8]
    X_test: NDArray[np.float64]
    Y_test: NDArray[np.int8]


def read_json(path: PathLike) -> Any:
    return json.loads(Path(path).read_text(encoding="utf-8"))


def write_json(path: PathLike, content: Any) -> None:
    write_text(path, json.dumps(content))


def write_arrays(path: PathLike, arrays: Iterable[tuple[str, NDArray[Any]]]) -> None:
    """An .npz file written one array at a time. Only those that are mostly zeros repay compression."""
    with atomic_path(path) as scratch, zipfile.ZipFile(scratch, "w", compresslevel=1) as archive:
        for name, array in arrays:
            mostly_zeros = np.count_nonzero(array) < array.size / 4
            archive.compression = zipfile.ZIP_DEFLATED if mostly_zeros else zipfile.ZIP_STORED
            with archive.open(f"{name}.npy", "w", force_zip64=True) as member:
                np.lib.format.write_array(member, array)


def write_folds(path: PathLike, folds: Iterable[Fold]) -> None:
    write_arrays(path, ((f"{fold.name}/{part}", getattr(fold, part)) for fold in folds for part in Fold._fields[1:]))


def read_folds(path: PathLike) -> Iterator[Fold]:
    with np.load(path) as arrays:
        for name in dict.fromkeys(key.split("/")[0] for key in arrays):
            yield Fold(name, *(arrays[f"{name}/{part}"] for part in Fold._fields[1:]))


def read_clusters(paths: list[str]) -> dict[str, NDArray[Any]]:
    """Each fold's clusters; empty for a learner that has none."""
    return {name: clusters for path in paths for name, clusters in np.load(path).items()}


def write_models(path: PathLike, models: Iterable[Any]) -> None:
    """Pickled, because a user's own estimator may be anything. The next job reads and deletes them."""
    with atomic_path(path) as scratch, scratch.open("wb") as file:
        for model in models:
            pickle.dump(model, file, protocol=pickle.HIGHEST_PROTOCOL)


def read_models(paths: list[str]) -> Iterator[Any]:
    for path in paths:
        with Path(path).open("rb") as file:
            while file.peek(1):
                yield pickle.load(file)
