"""A model as a JSON tree and a list of arrays, and back.

JSON's own values stand for themselves. Anything else is an object with one key, which names its kind.
"""

import math
from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from lsmm._support.arrays import Sparse
from lsmm._support.memory import require_memory
from lsmm._support.stored import require
from lsmm.storage.classes import CLASSES, put_together, stored_name, take_apart
from lsmm.storage.migrations import Instance, State, map_instances, migrate

_SPARSE = {kind.__name__: kind for kind in (sparse.csr_matrix, sparse.csr_array)}
_PLAIN_DTYPES = "biufU"


class UnlistedError(Exception):
    """A class outside the list, and where in the model it was met."""

    def __init__(self, name: str, place: str = "") -> None:
        super().__init__(name, place)
        self.name, self.place = name, place


class Encoder:
    def __init__(self) -> None:
        self.arrays: list[NDArray[Any]] = []
        self._numbers: dict[int, int] = {}

    def encode(self, value: Any, place: str = "model") -> Any:
        kind = type(value)
        if value is None or kind in (bool, int, str):
            return value
        if kind is float:
            return value if math.isfinite(value) else {"float": repr(value)}
        if kind in (list, tuple):
            items = [self.encode(item, f"{place}[{index}]") for index, item in enumerate(value)]
            return items if kind is list else {"tuple": items}
        if kind is dict:
            return {"dict": [[self.encode(k, place), self.encode(v, f"{place}[{k!r}]")] for k, v in value.items()]}
        if kind in (np.ndarray, np.memmap) and value.dtype.kind in _PLAIN_DTYPES:
            number = self._number(value)
            return {"array": number} if value.flags.forc else {"view": [number, list(value.strides)]}
        if kind is np.ndarray and value.dtype == object:
            return {"objects": [list(value.shape), self.encode(value.ravel().tolist(), place)]}
        if isinstance(value, np.generic) and value.dtype.kind in _PLAIN_DTYPES:
            return {"scalar": [value.dtype.str, self.encode(value.item(), place)]}
        if isinstance(value, np.dtype) and value.kind in _PLAIN_DTYPES + "O":
            return {"dtype": value.str}
        if kind in _SPARSE.values():
            parts = [self._number(part) for part in (value.data, value.indices, value.indptr)]
            return {"sparse": [kind.__name__, list(map(int, value.shape)), parts]}
        if kind is np.random.RandomState and (state := value.get_state(legacy=False))["bit_generator"] == "MT19937":
            return {"random_state": self.encode(state, place)}
        if name := stored_name(kind):
            state = {key: self.encode(item, f"{place}.{key}") for key, item in take_apart(name, value).items()}
            return {"instance": [name, state]}
        raise UnlistedError(kind.__name__, place)

    def _number(self, array: NDArray[Any]) -> int:
        """An array that the model holds twice, as a frozen metric's, is stored once."""
        if id(array) not in self._numbers:
            self._numbers[id(array)] = len(self.arrays)
            self.arrays.append(array)
        return self._numbers[id(array)]


class Decoder:
    """Builds what a tree of that format version describes, with each instance migrated and checked."""

    def __init__(self, array: Callable[[int], NDArray[Any]], version: int) -> None:
        self.array, self.version = array, version
        self.classes: set[str] = set()

    def model(self, tree: Any) -> Any:
        return map_instances(migrate(self.decode(tree), self.version), self._instance)

    def decode(self, node: Any) -> Any:
        """As plain data."""
        if isinstance(node, list):
            return [self.decode(item) for item in node]
        if not isinstance(node, dict):
            return node
        match list(node.items()):
            case [("float", text)]:
                return float(text)
            case [("tuple", items)]:
                return tuple(self.decode(items))
            case [("dict", pairs)]:
                return dict(self.decode(pairs))
            case [("array", number)]:
                return self.array(number)
            case [("view", [number, strides])]:
                return _laid_out(self.array(number), strides)
            case [("objects", [shape, items])]:
                return np.fromiter(self.decode(items), object).reshape(shape)
            case [("scalar", [dtype, item])]:
                return _plain_dtype(dtype).type(self.decode(item))
            case [("dtype", dtype)]:
                return np.dtype(object) if dtype == "|O" else _plain_dtype(dtype)
            case [("sparse", [kind, shape, parts])]:
                return _sparse_matrix(kind, shape, *map(self.array, parts))
            case [("random_state", state)]:
                return _random_state(**self.decode(state))
            case [("instance", [name, state])]:
                return Instance(name, {key: self.decode(item) for key, item in state.items()})
        raise ValueError(f"unknown entry {list(node)}")

    def _instance(self, instance: Instance) -> object:
        if instance.name not in CLASSES:
            raise UnlistedError(instance.name)
        self.classes.add(instance.name)
        return put_together(instance.name, instance.state)


def _plain_dtype(name: str) -> np.dtype:
    require(np.dtype(name).kind in _PLAIN_DTYPES, f"{name!r} is no plain type")
    return np.dtype(name)


def _sparse_matrix(kind: str, shape: list[int], data: NDArray, indices: NDArray, indptr: NDArray) -> Sparse:
    is_whole = len(shape) == 2 and data.dtype.kind in "biuf" and indices.dtype.kind == indptr.dtype.kind == "i"
    # SciPy tests the order of indptr only where its last entry is positive.
    require(is_whole and (indptr[:-1] <= indptr[1:]).all(), "a sparse matrix is malformed")
    matrix = _SPARSE[kind]((data, indices, indptr), shape=tuple(shape))
    matrix.check_format()
    return matrix


def _random_state(state: State, **rest: object) -> np.random.RandomState:
    # NumPy would read its key at any position.
    require(0 <= state["pos"] <= len(state["key"]) == 624, "a random state is malformed")
    generator = np.random.RandomState(0)
    generator.set_state({"state": state, **rest})
    return generator


def _laid_out(values: NDArray[Any], strides: list[int]) -> NDArray[Any]:
    """The values with those strides. The layout decides how a product rounds, and PCA keeps reversed views."""
    reaches = [(size - 1) * stride for size, stride in zip(values.shape, strides, strict=True)]
    span = sum(map(abs, reaches)) + values.itemsize
    require_memory(span, "One of its arrays", "Use a larger machine, or fit the model again.")
    buffer = np.zeros(span, np.uint8)
    view = np.ndarray(values.shape, values.dtype, buffer, -sum(reach for reach in reaches if reach < 0), strides)
    view[...] = values
    return view
