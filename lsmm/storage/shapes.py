"""The terms in which the checks of a loaded model say what they expect."""

from numbers import Integral, Real

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from lsmm._support.validation import LARGEST_FEATURE


def require(condition: object, fault: str) -> None:
    if not condition:
        raise ValueError(fault)


def count(name: str, value: object, least: int = 1) -> int:
    if isinstance(value, bool) or not isinstance(value, Integral) or int(value) < least:
        raise ValueError(f"{name} is not a whole number of at least {least}")
    return int(value)


def number(name: str, value: object, least: float = -LARGEST_FEATURE, most: float = LARGEST_FEATURE) -> None:
    is_number = isinstance(value, Real) and least <= float(value) <= most
    require(is_number, f"{name} is not a number from {least:g} to {most:g}")


def fitted_width(model: object) -> int | None:
    """How many features a fitted estimator takes, or None for one with no fitted attribute at all."""
    state = vars(model)
    if not any(name.endswith("_") for name in state):
        return None
    width = count("n_features_in_", state.get("n_features_in_"))
    if "feature_names_in_" in state:
        names = state["feature_names_in_"]
        one_each = isinstance(names, np.ndarray) and names.shape == (width,)
        require(one_each and all(isinstance(name, str) for name in names), "feature_names_in_ does not fit")
    return width


class Sizes(dict[str, int]):
    """Sizes by name. A shape is written as in "rows features" or "labels 2", and a name's first use fixes its size."""

    def shape(self, name: str, actual: tuple[int, ...], axes: str) -> None:
        wanted = axes.split()
        require(len(actual) == len(wanted), f"{name} has {len(actual)} dimensions, not {len(wanted)}")
        expected = [
            int(axis) if axis.isdigit() else self.setdefault(axis, size)
            for axis, size in zip(wanted, actual, strict=True)
        ]
        require(list(actual) == expected, f"{name} has the shape {actual}, but the rest needs {tuple(expected)}")

    def array(self, name: str, value: object, axes: str, kinds: str) -> NDArray:
        """`kinds` are NumPy's letters for the types allowed."""
        if not isinstance(value, np.ndarray) or value.dtype.kind not in kinds:
            raise ValueError(f"{name} is not an array of the right type")
        self.shape(name, value.shape, axes)
        return value

    def floats(
        self, name: str, value: object, axes: str, least: float = -LARGEST_FEATURE, most: float = LARGEST_FEATURE
    ) -> None:
        """By default, finite numbers whose squares are finite too."""
        values = self.array(name, value, axes, "f")
        require(values.dtype in (np.float32, np.float64), f"{name} is neither float32 nor float64")
        _within(name, values, least, most)

    def features(self, name: str, value: object, axes: str) -> None:
        """Finite numbers, dense or sparse."""
        if isinstance(value, sparse.csr_array | sparse.csr_matrix):
            self.shape(name, value.shape, axes)
            _within(name, value.data, -LARGEST_FEATURE, LARGEST_FEATURE)
        else:
            self.floats(name, value, axes)

    def indices(self, name: str, value: object, axes: str, below: int, least: int = 0) -> None:
        _within(name, self.array(name, value, axes, "iu"), least, below - 1)

    def flags(self, name: str, value: object, axes: str) -> None:
        self.array(name, value, axes, "b")

    def labels(self, name: str, value: object, axes: str = "rows labels") -> None:
        self.indices(name, value, axes, 2)


def classifier_sizes(model: object) -> Sizes | None:
    """The `features` and `labels` of a fitted multi-label classifier, or None if it is not fitted."""
    if (width := fitted_width(model)) is None:
        return None
    sizes = Sizes(features=width)
    sizes.indices("classes_", vars(model).get("classes_"), "labels 2", 2)
    count("the number of labels", sizes["labels"])
    return sizes


def _within(name: str, values: NDArray, least: float, most: float) -> None:
    inside = not values.size or (least <= float(values.min()) and float(values.max()) <= most)
    require(inside, f"{name} holds values that are not from {least:g} to {most:g}")
