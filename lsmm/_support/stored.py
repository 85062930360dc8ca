"""How a class states what a model file holds of it. Saving and checking follow from that.

A file holds the constructor's arguments, and each attribute that is annotated with `Stored`. A field whose type is a
dataclass, or a list of them, is held as a dict of that class's fields. Rules across fields go in a method
`_check_stored(self, sizes)`, which runs after `_check_settings`, if there is one. Any exception means damage.

>>> from lsmm._support.arrays import Matrix
>>> class Prior:
...     _shares_: Annotated[Matrix, Stored("labels", 0, 1, key="shares")]
>>> restore(Prior, {"shares": np.array([0.5, 2.0])})
Traceback (most recent call last):
ValueError: shares holds values that are not from 0 to 1
"""

import inspect
from collections.abc import Mapping
from dataclasses import KW_ONLY, dataclass, fields, is_dataclass, replace
from functools import cache
from numbers import Integral, Real
from types import UnionType
from typing import (
    Annotated,
    Any,
    Literal,
    NamedTuple,
    Union,
    get_args,
    get_origin,
    get_type_hints,
    is_typeddict,
)

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

TINY, HUGE = float(np.finfo(float).tiny), float(np.finfo(float).max)
_SQUARABLE = 1e150


@dataclass(frozen=True)
class Stored:
    """The axes and the range of a stored field. Its type, and whether it may be None, come from its annotation.

    `axes` is the shape of an array, the length of a list or the value of an int, as in "rows labels" or
    "features+1 2". A name has one size throughout an estimator and its records, but each item of a list has the
    names that it brings to itself. Only an axis written as "name?" may be empty.
    """

    axes: str = ""
    least: float | None = None  # by default 0 for whole numbers, and else as low as can be squared
    most: float = _SQUARABLE
    _: KW_ONLY
    below: str | None = None  # the values are places on this axis, which an earlier field has fixed
    ascending: bool = False
    gaps: bool = False  # NaN is allowed
    key: str | None = None  # its name in files, which a private or a renamed attribute must give


Width = Annotated[int, Stored("features")]
# What a fit reports about itself, and prediction does not read.
Steps = Annotated[int, Stored()]
StopReason = Annotated[str, Stored()]
Curve = Annotated[NDArray[np.floating], Stored("steps?", -np.inf, np.inf, gaps=True)]


class Field(NamedTuple):
    attribute: str
    hint: Any
    rule: Stored


def require(condition: object, fault: str) -> None:
    if not condition:
        raise ValueError(fault)


class Sizes(dict[str, int]):
    """The size of each axis, which its first use fixes."""

    def fit(self, name: str, shape: tuple[int, ...], axes: str) -> None:
        require(len(shape) == len(axes.split()), f"{name} has {len(shape)} dimensions, not {len(axes.split())}")
        expected = []
        for axis, size in zip(axes.split(), shape, strict=True):
            terms = axis.removesuffix("?").split("+")
            if len(terms) == 1 and not axis.isdigit():
                require(size or axis.endswith("?"), f"{name} has no {axis}")
                self.setdefault(terms[0], size)
            expected.append(sum(int(term) if term.isdigit() else self[term] for term in terms))
        require(list(shape) == expected, f"{name} has the shape {shape}, but the rest needs {tuple(expected)}")


@cache
def settings_of(kind: type) -> tuple[str, ...]:
    return () if is_dataclass(kind) else tuple(inspect.signature(kind).parameters)


@cache
def fields_of(kind: type) -> dict[str, Field]:
    """By their names in files, with those of a base class first."""
    if is_dataclass(kind):
        hints = {each.name: each.type for each in fields(kind) if each.init}
    else:
        annotations = (item for base in reversed(kind.__mro__) for item in inspect.get_annotations(base).items())
        hints = {name: hint for name, hint in annotations if get_origin(hint) is Annotated}
    found = {}
    for attribute, hint in hints.items():
        hint, rule = get_args(hint) if get_origin(hint) is Annotated else (hint, Stored())
        if attribute.startswith("_") and not rule.key:
            raise TypeError(f"{kind.__name__}.{attribute} is private, so it needs Stored(key=...).")
        found[rule.key or attribute] = Field(attribute, hint, rule)
    return found


def state_of(instance: object) -> dict[str, Any]:
    """What is stored of it, with its records as dicts. An estimator that is not fitted has only its settings."""
    kind: type = type(instance)
    present = {key: each.attribute for key, each in fields_of(kind).items() if hasattr(instance, each.attribute)}
    settings = {name: getattr(instance, name) for name in settings_of(kind)}
    return settings | {key: _plain(getattr(instance, attribute)) for key, attribute in present.items()}


def _plain(value: object) -> object:
    if type(value) is list:
        return [_plain(item) for item in value]
    return state_of(value) if is_dataclass(value) else value


def restore(kind: type, state: Mapping[str, Any], sizes: Sizes | None = None, place: str = "") -> Any:
    """The inverse of `state_of`, with every field checked. Nothing that is missing takes a default."""
    declared, settings, sizes = fields_of(kind), settings_of(kind), Sizes() if sizes is None else sizes
    is_fitted = is_dataclass(kind) or not declared.keys().isdisjoint(state)
    expected = {*settings, *(declared if is_fitted else ())}
    for key in sorted(expected ^ state.keys()):
        raise ValueError(f"{place}{key} is {'missing from' if key in expected else 'no field of'} {kind.__name__}")
    if not is_fitted:
        return kind(**state)
    values = {
        name: _checked(place + key, state[key], hint, rule, sizes) for key, (name, hint, rule) in declared.items()
    }
    if is_dataclass(kind):
        instance: Any = kind(**values)
    else:
        instance = kind(**{name: state[name] for name in settings})
        vars(instance).update(values)
    if hasattr(instance, "_check_settings"):
        instance._check_settings()
    if hasattr(instance, "_check_stored"):
        instance._check_stored(sizes)
    return instance


def _checked(name: str, value: Any, hint: Any, rule: Stored, sizes: Sizes) -> Any:
    """The value, with a record in the place of each dict that stands for one."""
    options = get_args(hint) if get_origin(hint) in (Union, UnionType) else [hint]
    hint = next((option for option in options if _is_a(value, option)), None)
    require(hint is not None, f"{name} has the wrong type or value")
    if hint is Any:
        return value
    if isinstance(hint, type) and is_dataclass(hint):
        return restore(hint, value, sizes, f"{name}.")
    if is_typeddict(hint):
        entries = get_type_hints(hint)
        require(hint.__required_keys__ <= value.keys() <= entries.keys(), f"{name} has the wrong entries")
        return {key: _checked(f"{name}.{key}", item, entries[key], Stored(), sizes) for key, item in value.items()}
    if get_origin(hint) is dict:
        keys, items = get_args(hint)
        require(all(_is_a(key, keys) for key in value), f"{name} has the wrong keys")
        return {key: _checked(f"{name}.{key}", item, items, rule, Sizes(sizes)) for key, item in value.items()}
    if get_origin(hint) is list:
        axis, _, rest = rule.axes.partition(" ")
        if axis:
            sizes.fit(name, (len(value),), axis)
        if get_args(hint) == (str,) and all(isinstance(item, str) for item in value):  # a vocabulary is long
            return value
        return [_checked(name, item, get_args(hint)[0], replace(rule, axes=rest), Sizes(sizes)) for item in value]
    if isinstance(value, np.ndarray) or sparse.issparse(value):
        sizes.fit(name, value.shape, rule.axes)
        _check_range(
            name, value if isinstance(value, np.ndarray) else value.data.astype(float, copy=False), rule, sizes
        )
    elif hint in (int, float):
        if rule.axes:
            sizes.fit(name, (int(value),), rule.axes)
        _check_range(name, np.array(value, np.int64 if hint is int else np.float64), rule, sizes)
    return value


def _is_a(value: object, hint: Any) -> bool:
    """By its outermost type alone."""
    if hint is Any:
        return True
    if get_origin(hint) is Literal:
        return isinstance(value, str) and value in get_args(hint)
    if get_origin(hint) is get_origin(NDArray[Any]):
        while get_args(hint):
            hint = get_args(hint)[-1]
        dtype = value.dtype if isinstance(value, np.ndarray) else np.dtype(object)
        if hint is np.bool_ or (hint is not Any and issubclass(hint, np.integer)):
            return dtype.kind in ("b" if hint is np.bool_ else "iu")
        return dtype in (np.float32, np.float64)
    if hint in (int, float):
        return isinstance(value, Integral if hint is int else Real) and not isinstance(value, bool)
    if is_dataclass(hint) or is_typeddict(hint):
        return isinstance(value, dict)
    return isinstance(value, bool | np.bool_ if hint is bool else get_origin(hint) or hint)


def _check_range(name: str, values: NDArray[Any], rule: Stored, sizes: Sizes) -> None:
    least = rule.least if rule.least is not None else -_SQUARABLE if values.dtype.kind == "f" else 0
    most = rule.most if rule.below is None else sizes[rule.below] - 1
    known = values[~np.isnan(values)] if rule.gaps else values
    is_inside = not known.size or (least <= float(known.min()) and float(known.max()) <= most)
    require(is_inside, f"{name} holds values that are not from {least:g} to {most:g}")
    require(not rule.ascending or (values[:-1] < values[1:]).all(), f"{name} is out of order")
