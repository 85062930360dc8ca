"""MAT, NPY and NPZ files: matrices of features and labels, whole or in train and test parts."""

import io
import math
import re
import struct
import zlib
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import IO, NamedTuple, TypeAlias

import numpy as np
from scipy import sparse

from lsmm.datasets.cells import Exact
from lsmm.datasets.formats.sources import parsing
from lsmm.datasets.messages import listed, notice
from lsmm.datasets.options import Limits
from lsmm.datasets.table import CellTable, Column, Request, matrix_column, matrix_columns, stack
from lsmm.errors import InputError

Array: TypeAlias = np.ndarray | sparse.csr_matrix
Variables: TypeAlias = dict[str, Array]

FEATURE_VARIABLES = ("data", "x", "features", "feature", "fea", "inputs")
LABEL_VARIABLES = ("target", "targets", "y", "labels", "label", "gnd")
PARTS = {
    "whole": ("",),
    "train": ("train", "training", "tr"),
    "validation": ("val", "valid", "validation"),
    "test": ("test", "testing", "te", "ts", "t"),
}
# The elements of a MAT file.
_MATRIX, _COMPRESSED = 14, 15
_NUMBER_TYPES = {1, 2, 3, 4, 5, 6, 7, 9, 12, 13, 16, 17, 18}
# By class (4 is text, 5 sparse, then the numbers): how many elements hold its shape, name and real values.
_NUMBER_ELEMENTS = {4: 3, 5: 5, **dict.fromkeys(range(6, 16), 3)}
_HEADER_BYTES, _FLAG_BYTES, _COMPLEX = 128, 16, 0x800


class _Pair(NamedTuple):
    """The names of two variables with the same rows."""

    features: str
    labels: str | None


def mat_variables(path: Path, content: bytes, limits: Limits) -> Variables:
    from scipy.io import loadmat, whosmat

    if content.startswith((b"MATLAB 7.3", b"\x89HDF", b"# Created by Octave")):
        raise InputError(f"{path} is in a MAT format that is not read. Save it again with save(..., '-v7').")
    with parsing(path, "a MAT file"):
        _check_elements(path, content, limits)
        for name, shape, kind in whosmat(io.BytesIO(content)):
            _check_claim(f"{path}, {name!r}", shape, limits, is_dense=kind not in ("sparse", "logical"))
        variables = {name: value for name, value in loadmat(io.BytesIO(content)).items() if name[:2] != "__"}
        return {name: _sound(f"{path}, {name!r}", value, limits) for name, value in variables.items()}


def _check_claim(source: str, shape: tuple[int, ...], limits: Limits, is_dense: bool) -> None:
    """Rows may stand either way round, so the columns are checked once that is known."""
    if max(shape, default=0) > limits.max_rows:
        limits.check(source, rows=shape[0], columns=max(shape[1:], default=0))
    limits.check(source, cells=math.prod(shape) if is_dense else 0)


def _sound(source: str, value: Array, limits: Limits) -> Array:
    """SciPy trusts a sparse matrix's indices, and would write out of bounds."""
    if sparse.issparse(value):
        _check_claim(source, value.shape, limits, is_dense=False)
        if hasattr(value, "check_format"):
            value.check_format()
        return sparse.csr_matrix(value)
    return value


def npy_variables(path: Path, content: bytes, limits: Limits) -> Variables:
    with parsing(path, "an NPY file of numbers"):
        _check_header(str(path), io.BytesIO(content), limits)
        array = np.load(io.BytesIO(content), allow_pickle=False)
    if not _is_numeric(array):
        raise InputError(f"{path} holds {array.dtype} of the shape {array.shape}. Save numbers, rows x columns.")
    return {"data": array}


def _check_header(source: str, file: IO[bytes], limits: Limits) -> None:
    is_first = np.lib.format.read_magic(file) == (1, 0)
    shape, _, kind = (np.lib.format.read_array_header_1_0 if is_first else np.lib.format.read_array_header_2_0)(file)
    limits.check(source, size=math.prod(shape) * kind.itemsize, cells=math.prod(shape))


def npz_variables(path: Path, content: bytes, limits: Limits) -> Variables:
    """A sparse X is stored as X_data, X_indices, X_indptr and X_shape, or alone by SciPy's save_npz."""
    variables: Variables = {}
    with parsing(path, "an NPZ file"), np.load(io.BytesIO(content), allow_pickle=False) as archive:
        for member in archive.zip.namelist():
            if member.endswith(".npy"):
                with archive.zip.open(member) as file:
                    _check_header(f"{path}, {member!r}", file, limits)
        for name in archive:
            try:
                variables[name] = archive[name]
            except ValueError as error:
                if "allow_pickle" not in str(error):
                    raise
                notice(f"{path}: {name!r} was left out, as it is pickled. Save it as numbers or as str.")
        if {"format", "shape", "data"} <= set(variables):
            variables = {"data": sparse.load_npz(io.BytesIO(content))}
        for name in [name.removesuffix("_indptr") for name in variables if name.endswith("_indptr")]:
            *arrays, sides = (variables.pop(f"{name}_{part}") for part in ("data", "indices", "indptr", "shape"))
            variables[name] = sparse.csr_matrix(tuple(arrays), shape=tuple(sides))
        return {name: _sound(f"{path}, {name!r}", value, limits) for name, value in variables.items()}


def read_matrices(path: Path, variables: Variables, request: Request) -> CellTable:
    if request.only_labels or not request.options.label_file:  # or else the lines are those of the `label_file`
        request.refuse_skipping(str(path))
    option = request.options.labels
    label_variable = next((name for name in variables if option == [name] and _is_numeric(variables[name])), None)
    if request.only_labels:
        table = _label_table(path, variables, label_variable, request.options.limits)
    else:
        table = _paired_table(path, variables, label_variable, request)
    table.labels_settled = bool(label_variable)
    for role in "id", "group":
        cells = _strings(variables, f"{role}s")
        if cells is not None:
            if len(cells) != len(table):
                raise InputError(
                    f"{path}: {role}s has {len(cells)} entries for {len(table)} rows. Correct or remove it."
                )
            columns = [*table.columns, Column(f"{role}s", cells)]
            table = replace(table, columns=columns, roles={**table.roles, role: f"{role}s"})
    return table


def _paired_table(path: Path, variables: Variables, label_variable: str | None, request: Request) -> CellTable:
    with_labels = request.with_labels and not request.options.label_file
    pairs = _pairs(path, variables, label_variable, with_labels)
    tables, labels = [], []
    for pair in pairs:
        X, Y = _by_rows(path, variables, pair, _labels_first(variables, pairs), with_labels)
        tables.append(
            _feature_table(path, variables, X, f" of {pair.features}" * (len(pairs) > 1), request.options.limits)
        )
        labels.append(Y)
    widths = {Y.shape[1] for Y in labels if Y is not None}
    if len(widths) > 1 or len({len(table.numbers or table.columns) for table in tables}) > 1:
        raise InputError(
            f"{path}: its parts ({listed(name for name, _ in pairs)}) differ in their columns. Give them the same ones."
        )
    for table, Y in zip(tables, labels, strict=True) if widths else ():
        # A part without labels has missing ones, so `empty_labels` decides what becomes of its rows.
        Y = np.broadcast_to(np.nan, (len(table), *widths)) if Y is None else Y
        _add_labels(table, variables, Y, request.options.limits)
    return stack(tables)


def _label_table(path: Path, variables: Variables, label_variable: str | None, limits: Limits) -> CellTable:
    """A file of labels alone holds them as rows x labels."""
    matrices = [name for name, value in variables.items() if _is_numeric(value) and name not in ("ids", "groups")]
    name = label_variable or (matrices[0] if len(matrices) == 1 else _parts(variables, LABEL_VARIABLES).get("whole"))
    if name is None:
        raise InputError(f"{path} has the variables {listed(variables) or None}. Name one of them in `labels`.")
    Y = _as_matrix(variables[name])
    limits.check(path, rows=Y.shape[0])
    table = CellTable(str(path), [], [f"{path}, row {row + 1}" for row in range(Y.shape[0])], positional="matrix")
    _add_labels(table, variables, Y, limits)
    return table


def _pairs(path: Path, variables: Variables, label_variable: str | None, with_labels: bool) -> list[_Pair]:
    """The variables to read, for each part of the rows."""
    features = _parts(variables, FEATURE_VARIABLES)
    labels = {"whole": label_variable} if label_variable else _parts(variables, LABEL_VARIABLES)
    if not features:
        unclaimed = [name for name, value in variables.items() if _is_numeric(value) and name not in labels.values()]
        features = {"whole": unclaimed[0]} if len(unclaimed) == 1 else {}
    parts = list(features)
    if "whole" in features and "train" in features:
        # X and Y are then all the rows. Beside Xt and Yt alone, they are a training part.
        parts = [part for part in parts if (part == "whole") == ("whole" in labels or not with_labels)]
    if not parts or (with_labels and labels.keys().isdisjoint(parts)):
        if len(variables) == 1:
            raise InputError(
                f"{path} holds one matrix. Give the file of the features alone, and that of the labels in `label_file`."
            )
        raise InputError(
            f"{path} has the variables {listed(variables) or None}, but no features named data or X with labels "
            "named target or Y. Rename them, or name the labels' variable in `labels` or their file in `label_file`."
        )
    return [_Pair(features[part], labels.get(part)) for part in parts]


def _plain(name: str) -> str:
    return re.sub(r"[^a-z0-9]", "", name.lower())


def _is_numeric(value: Array) -> bool:
    return getattr(value, "ndim", 0) in (1, 2) and value.dtype.kind in "biuf"


def _parts(variables: Variables, stems: tuple[str, ...]) -> dict[str, str]:
    """For each part that the file has, the variable that holds it."""
    numeric = {_plain(name): name for name, value in variables.items() if _is_numeric(value)}
    found: dict[str, str] = {}
    for part, words in PARTS.items():
        for name in (name for stem in stems for word in words for name in (stem + word, word + stem)):
            if name in numeric:
                found.setdefault(part, numeric[name])
    return found


def _labels_first(variables: Variables, pairs: list[_Pair]) -> bool | None:
    """Whether the file stores labels x rows, as far as a part with more or fewer labels than rows shows."""
    for features, labels in pairs:
        shape: tuple[int, ...] = variables[labels].shape if labels else ()
        if len(set(shape)) == 2 and variables[features].shape[0] in shape:
            return shape[1] == variables[features].shape[0]
    return None


def _by_rows(
    path: Path, variables: Variables, pair: _Pair, labels_first: bool | None, with_labels: bool
) -> tuple[Array, Array | None]:
    """The features and any labels, both with a row for each row of data."""
    X = _as_matrix(variables[pair.features])
    Y = _as_matrix(variables[pair.labels]) if pair.labels else None
    if Y is not None and X.shape[0] not in Y.shape and X.shape[1] in Y.shape:
        notice(f"{path}: {pair.features!r} was read as features x rows, since only that fits {pair.labels!r}.")
        X = X.T
    if Y is None or not with_labels:
        return X, None
    if 0 in Y.shape:
        raise InputError(f"{path}: {pair.labels!r} is empty. Save the labels in it.")
    if X.shape[0] not in Y.shape:
        raise InputError(
            f"{path}: {pair.features!r} is {X.shape} and {pair.labels!r} is {Y.shape}: their rows differ. "
            "Save one row of labels for each row of features."
        )
    is_square = Y.shape[0] == Y.shape[1]
    if is_square and labels_first is None and (Y != Y.T).sum():
        raise InputError(
            f"{path}: {pair.labels!r} is square, so it could be rows x labels or labels x rows. "
            "Save it as rows x labels in a file of its own, and name that in `label_file`."
        )
    return X, Y.T if Y.shape[0] != X.shape[0] or (is_square and labels_first) else Y


def _feature_table(path: Path, variables: Variables, X: Array, part: str, limits: Limits) -> CellTable:
    limits.check(path, rows=X.shape[0], columns=X.shape[1])
    names = _names(path, variables, "feature_names", X.shape[1])
    places = [f"{path}, row {row + 1}{part}" for row in range(X.shape[0])]
    if sparse.issparse(X) and not names:
        columns = [matrix_column(X.astype(np.float64), first=1)]
    else:
        columns = matrix_columns(X.astype(np.float64), names or [f"x{n + 1}" for n in range(X.shape[1])])
    return CellTable(str(path), columns, places, positional=None if names else "matrix")


def _add_labels(table: CellTable, variables: Variables, Y: Array, limits: Limits) -> None:
    limits.check_dense(f"{table.source}, with its labels,", *Y.shape)
    numbered = [f"label{n + 1}" for n in range(Y.shape[1])]
    table.declared_labels = _names(table.source, variables, "label_names", Y.shape[1]) or numbered
    table.columns += matrix_columns(Y, table.declared_labels)


def _as_matrix(value: Array) -> Array:
    return value.reshape(-1, 1) if value.ndim == 1 else value


def _names(path: Path | str, variables: Variables, variable: str, count: int) -> list[str] | None:
    names = _strings(variables, variable)
    if names is not None and len(names) != count:
        raise InputError(f"{path}: {variable} has {len(names)} entries for {count} columns. Correct or remove it.")
    return names


def _strings(variables: Variables, variable: str) -> list[str] | None:
    """A vector, a character matrix or a cell array as text."""
    for name, value in variables.items():
        if _plain(name) == _plain(variable) and isinstance(value, np.ndarray):
            items = [next(iter(np.ravel(item).tolist()), "") for item in value.ravel()]
            items = [item.decode("utf-8", "replace") if isinstance(item, bytes) else item for item in items]
            return [Exact.of(item) if isinstance(item, float) else str(item).strip() for item in items]
    return None


def _check_elements(path: Path, content: bytes, limits: Limits) -> None:
    """SciPy trusts the types of a MAT file's elements, and a wrong one ends the process."""
    if 0 in content[:4]:  # version 4 has no elements
        return
    order, size = "<" if content[126:128] == b"IM" else ">", 0
    for kind, element in _elements(memoryview(content)[_HEADER_BYTES:], order, padding=1):
        if kind == _COMPRESSED:
            stream = zlib.decompressobj()
            _, length = struct.unpack(f"{order}II", stream.decompress(element, 8))
            limits.check(path, size=(size := size + length))
            element = memoryview(stream.decompress(stream.unconsumed_tail, length + 1))
        _check_matrix(element, order)


def _check_matrix(content: memoryview, order: str) -> None:
    (flags,) = struct.unpack_from(f"{order}I", content, 8)
    elements = list(_elements(content[_FLAG_BYTES:], order, padding=8))
    if needed := _NUMBER_ELEMENTS.get(flags & 0xFF):
        needed += bool(flags & _COMPLEX)
        if sum(kind in _NUMBER_TYPES for kind, _ in elements[:needed]) < needed:
            raise ValueError("a matrix has an element of an unknown type")
    for kind, element in elements:
        if kind == _MATRIX and element:
            _check_matrix(element, order)


def _elements(content: memoryview, order: str, padding: int) -> Iterator[tuple[int, memoryview]]:
    at = 0
    while at + 8 <= len(content):
        kind, length = struct.unpack_from(f"{order}II", content, at)
        length = 0 if kind >> 16 else length  # a short element lies within its tag
        if kind in _NUMBER_TYPES and at + 8 + length > len(content):
            raise ValueError(f"an element claims {length} bytes, which are not there")
        yield kind & 0xFFFF, content[at + 8 : at + 8 + length]
        at += 8 + length + -length % padding
