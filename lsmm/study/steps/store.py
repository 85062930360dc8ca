"""The files that pass between a study's jobs. They are a cache: a change of code remakes them."""

import json
import pickle
import zipfile
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Any

import cloudpickle
import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from lsmm._support.files import PathLike, atomic_path, write_text
from lsmm.errors import InputError

if TYPE_CHECKING:
    from lsmm.evaluation.fold import Fold

_CSR_PARTS = ("data", "indices", "indptr", "shape")


def read_json(path: PathLike) -> Any:
    return json.loads(Path(path).read_text(encoding="utf-8"))


def read_rows(paths: Iterable[str]) -> list[Any]:
    """The lists in several JSON files, joined."""
    return [row for path in paths for row in read_json(path)]


def write_json(path: PathLike, content: object) -> None:
    write_text(path, json.dumps(content))


def write_objects(path: PathLike, objects: Iterable[object]) -> None:
    """Fitted learners, one at a time. They are pickled, since a user's own can be of any class."""
    with atomic_path(path) as scratch, scratch.open("wb") as file:
        for each in objects:
            try:
                cloudpickle.dump(each, file)
            except (pickle.PicklingError, TypeError) as error:
                raise InputError(
                    f"A fitted learner passes from `train` to `evaluate` as a pickle, and this one fails: {error}. "
                    "Leave that attribute out in the learner's __getstate__."
                ) from error


def read_objects(*paths: PathLike) -> Iterator[Any]:
    for path in paths:
        with Path(path).open("rb") as file:
            while file.peek(1):
                yield pickle.load(file)


def write_arrays(path: PathLike, arrays: Iterable[tuple[str, NDArray[np.generic]]]) -> None:
    """An .npz file written one array at a time. Only those that are mostly zeros repay compression."""
    with atomic_path(path) as scratch, zipfile.ZipFile(scratch, "w", compresslevel=1) as archive:
        for name, array in arrays:
            mostly_zeros = np.count_nonzero(array) < array.size / 4
            archive.compression = zipfile.ZIP_DEFLATED if mostly_zeros else zipfile.ZIP_STORED
            with archive.open(f"{name}.npy", "w", force_zip64=True) as member:
                np.lib.format.write_array(member, array)


def _named_arrays(key: str, value: Any) -> Iterator[tuple[str, NDArray[np.generic]]]:
    if sparse.issparse(value):
        yield from ((f"{key}/{part}", np.asarray(getattr(value, part))) for part in _CSR_PARTS)
    elif isinstance(value, np.ndarray | str):
        yield key, np.asarray(value)
    elif isinstance(value, tuple):
        for field, part in zip(value._fields, value, strict=True):  # type: ignore[attr-defined]
            yield from _named_arrays(f"{key}/{field}", part)


def write_folds(path: PathLike, folds: Iterable["Fold"]) -> None:
    write_arrays(path, (array for fold in folds for array in _named_arrays(fold.name, fold)))


def _array(arrays: np.lib.npyio.NpzFile, key: str) -> Any:
    """Dense, sparse, a text, or None if there is none."""
    if f"{key}/indptr" not in arrays:
        array = arrays.get(key)
        return str(array) if array is not None and array.dtype.kind == "U" else array
    data, indices, indptr, shape = (arrays[f"{key}/{part}"] for part in _CSR_PARTS)
    return sparse.csr_matrix((data, indices, indptr), shape=tuple(shape))


def read_folds(*paths: PathLike) -> Iterator["Fold"]:
    # These load scikit-learn, which the jobs that read only JSON can spare.
    from lsmm.evaluation.fold import Fold
    from lsmm.preparation.reduction import Factors

    for path in paths:
        with np.load(path) as arrays:
            for name in dict.fromkeys(key.split("/")[0] for key in arrays):
                fold = Fold(name, *(_array(arrays, f"{name}/{field}") for field in Fold._fields[1:]))
                rows, directions = (_array(arrays, f"{name}/factors/{field}") for field in Factors._fields)
                yield fold if rows is None else fold._replace(factors=Factors(sparse.csr_array(rows), directions))
