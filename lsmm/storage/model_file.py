"""The model file: a ZIP archive of one JSON document and NumPy arrays. docs/model-files.md describes it."""

import io
import json
import math
import os
import zipfile
import zlib
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np
import sklearn
from numpy.typing import NDArray
from sklearn.exceptions import NotFittedError
from sklearn.pipeline import Pipeline
from sklearn.utils.validation import check_is_fitted

from lsmm import __version__
from lsmm._support.files import PUBLIC, PathLike, atomic_path
from lsmm._support.memory import require_memory
from lsmm._support.stored import require
from lsmm.datasets.messages import notice
from lsmm.errors import InputError, TooLargeError
from lsmm.model.named_model import NamedModel
from lsmm.storage.classes import CLASSES, stored_name
from lsmm.storage.migrations import FORMAT_VERSION
from lsmm.storage.tree import Decoder, Encoder, UnlistedError

MANIFEST = "lsmm-model.json"
_ZIP_MAGIC, _FIRST_NAME_OFFSET = b"PK\x03\x04", 30
# These only hold other estimators, so no release of scikit-learn changes what they predict.
_CONTAINERS = {"sklearn.Pipeline", "sklearn.FrozenEstimator"}
# The memory that a member takes while it is read, as a multiple of its size.
_BYTES_PER_JSON_BYTE, _BYTES_PER_ARRAY_BYTE = 30, 2


class _NewerFormatError(Exception):
    pass


def save_model(model: object, path: PathLike) -> None:
    """Write a fitted model to one file, which replaces `path` only once it is completely written.

    Most models hold their training rows, so share the file only as you would share the data.

    Parameters
    ----------
    model : estimator
        One of lsmm's fitted estimators, a Pipeline of those with scikit-learn's scalers, SimpleImputer, PCA and
        TruncatedSVD, or what `load_model` returned.
    path : str or path
        The file to write.

    Examples
    --------
    >>> from tempfile import TemporaryDirectory
    >>> from lsmm import BRKNN, load_model, save_model
    >>> model = BRKNN(1).fit([[0], [9]], [[1, 0], [0, 1]])
    >>> with TemporaryDirectory() as folder:
    ...     save_model(model, f"{folder}/model.lsmm")
    ...     load_model(f"{folder}/model.lsmm").predict([[8]])
    array([[0, 1]])
    """
    if not isinstance(path, str | os.PathLike):
        raise InputError(f"The path is a {type(path).__name__}. Call save_model(model, path), with a file's name.")
    target = Path(path).expanduser().resolve()
    if target.exists() and not target.is_file():
        raise InputError(f"{path} is a folder or a device. Name a file, such as model.lsmm.")
    encoder = Encoder()
    manifest = {
        "format_version": FORMAT_VERSION,
        "written_by": {"lsmm": __version__, "scikit-learn": sklearn.__version__},
        "model": _encode(model, encoder),
    }
    _check_fitted(model)
    _check_loadable(manifest["model"], encoder)
    origin = model.origin if isinstance(model, NamedModel) else None
    with atomic_path(target, PUBLIC if origin is None else origin.access) as scratch, scratch.open("wb") as file:
        with zipfile.ZipFile(file, "w") as archive:
            # Members carry no date, so that equal models give equal files.
            archive.writestr(zipfile.ZipInfo(MANIFEST), json.dumps(manifest, allow_nan=False), zipfile.ZIP_DEFLATED)
            for number, array in enumerate(encoder.arrays):
                _write_array(archive, number, array)
        file.flush()
        os.fsync(file.fileno())


def written_by(path: PathLike) -> str:
    """The version of lsmm that wrote a file which `load_model` has accepted."""
    with zipfile.ZipFile(Path(path).expanduser()) as archive:
        return str(json.loads(archive.read(MANIFEST))["written_by"].get("lsmm"))


def load_model(path: PathLike) -> Any:
    """Read a model that `save_model` or `lsmm fit` wrote. No code from the file is run.

    Parameters
    ----------
    path : str or path
        A model file of this or any earlier release.

    Returns
    -------
    estimator
        The fitted model. See `save_model` for an example.

    Raises
    ------
    InputError
        If the file is of another kind or of a newer format, or if its parts do not fit each other.
    """
    file = Path(path).expanduser()
    _check_is_model(file)
    try:
        with zipfile.ZipFile(file) as archive:
            manifest = json.loads(_read_member(archive, MANIFEST, _BYTES_PER_JSON_BYTE))
            version = manifest["format_version"]
            require(type(version) is int and version >= 1, "its format has no version")
            if version > FORMAT_VERSION:
                raise _NewerFormatError
            decoder = Decoder(cache(lambda number: _read_array(archive, number)), version)
            model = decoder.model(manifest["model"])
            written_with = str(manifest["written_by"]["scikit-learn"])
        require(stored_name(type(model)), "it holds no model")
        _check_fitted(model)
    except _NewerFormatError:
        raise InputError(
            f"{file} was written by a newer lsmm: its format has version {version}, and lsmm {__version__} "
            f"reads up to {FORMAT_VERSION}. Upgrade lsmm."
        ) from None
    except UnlistedError as error:
        raise InputError(
            f"{file} holds a {error.name!r}, which lsmm {__version__} does not load. If a newer lsmm wrote it, upgrade."
        ) from None
    except MemoryError as error:
        raise TooLargeError(f"{file} is too large to load. {error}") from None
    except Exception as error:  # damage shows as any kind of error, in zipfile, zlib, json, NumPy or a check
        raise InputError(f"{file} is cut short or damaged ({error}). Copy it again, or fit the model again.") from error
    borrowed = sorted(name for name in decoder.classes - _CONTAINERS if name.startswith("sklearn."))
    if borrowed and written_with.split(".")[:2] != sklearn.__version__.split(".")[:2]:
        notice(
            f"{file} holds {', '.join(borrowed)} from scikit-learn {written_with}, but this is "
            f"{sklearn.__version__}. Check its predictions, or install that version."
        )
    return model


def is_model_file(path: Path) -> bool:
    """By its first bytes, which a file that was cut short still has."""
    with path.open("rb") as file:
        start = file.read(_FIRST_NAME_OFFSET + len(MANIFEST))
    return start.startswith(_ZIP_MAGIC) and start[_FIRST_NAME_OFFSET:] == MANIFEST.encode()


def check_savable(model: object) -> None:
    """Refuse a model before time is spent on fitting it."""
    _encode(model, Encoder())


def _encode(model: object, encoder: Encoder) -> object:
    try:
        if not stored_name(type(model)):
            raise UnlistedError(type(model).__name__, "model")
        return encoder.encode(model)
    except UnlistedError as error:
        steps = ", ".join(name.removeprefix("sklearn.") for name in CLASSES if name.startswith("sklearn."))
        advice = f"Use lsmm's own estimators and scikit-learn's {steps}"
        advice = "Save its best_estimator_" if hasattr(model, "best_estimator_") else advice
        raise InputError(f"{error.place} has type {error.name}, which a model file cannot hold. {advice}.") from None


def _check_loadable(tree: object, encoder: Encoder) -> None:
    try:
        Decoder(encoder.arrays.__getitem__, FORMAT_VERSION).model(tree)
    except (ValueError, AttributeError, KeyError) as error:
        raise InputError(
            f"This model's parts do not fit each other ({error}). If it was changed after its fit, fit it again."
        ) from error


def _check_fitted(model: object) -> None:
    if isinstance(model, Pipeline):
        for _, step in model.steps:
            if step not in (None, "passthrough"):
                _check_fitted(step)
        return
    try:
        check_is_fitted(model.classifier if isinstance(model, NamedModel) else model)
    except NotFittedError:
        raise InputError(
            f"This {type(model).__name__} is not fitted. Call fit before save_model. "
            "A classifier's fitted metric is its metric_."
        ) from None


def _check_is_model(file: Path) -> None:
    if file.is_dir():
        raise InputError(f"{file} is a folder. Name a model file in it.")
    try:
        if is_model_file(file):
            return
        cause = "is empty or cut short" if file.stat().st_size < 2 * _FIRST_NAME_OFFSET else "is another kind of file"
    except FileNotFoundError:
        raise InputError(f"{file} does not exist. Check the name and the current folder.") from None
    except OSError as error:
        raise InputError(f"{file} cannot be read: {error.strerror}.") from None
    raise InputError(f"{file} is not an lsmm model: it {cause}. Give a file that `lsmm fit` or save_model wrote.")


def _write_array(archive: zipfile.ZipFile, number: int, array: NDArray[Any]) -> None:
    member = zipfile.ZipInfo(f"arrays/{number}.npy")
    # Labels and counts shrink tenfold; learned floats would cost seconds and not shrink.
    sample = array.flat[:8192].tobytes()
    if len(zlib.compress(sample, 1)) < len(sample) / 2:
        member.compress_type = zipfile.ZIP_DEFLATED
    with archive.open(member, "w", force_zip64=True) as stream:
        np.lib.format.write_array(stream, array, allow_pickle=False)


def _read_member(archive: zipfile.ZipFile, name: str, growth: int) -> bytes:
    """Whole, so that its checksum is tested before any of it is believed."""
    member = archive.getinfo(name)
    require(member.compress_type in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED), f"{name} is packed in another way")
    require_memory(growth * member.file_size, f"Its part {name}", "Use a larger machine, or fit the model again.")
    with archive.open(member) as stream:
        return stream.read(member.file_size + 1)


def _read_array(archive: zipfile.ZipFile, number: int) -> NDArray[Any]:
    content = _read_member(archive, f"arrays/{number}.npy", _BYTES_PER_ARRAY_BYTE)
    stream = io.BytesIO(content)
    require(np.lib.format.read_magic(stream) == (1, 0), f"array {number} has an unknown header")
    shape, _, dtype = np.lib.format.read_array_header_1_0(stream)
    require(math.prod(shape) * max(dtype.itemsize, 1) <= len(content), f"array {number} claims the shape {shape}")
    array = np.lib.format.read_array(io.BytesIO(content), allow_pickle=False)
    return array.astype(dtype.newbyteorder("="), copy=False)
