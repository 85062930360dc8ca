"""How a file's columns became features and labels, as plain JSON data that a saved model keeps.

The version names the rules by which new rows are read: the words of `columns.words`, and the missing values,
yes and no, and numbers of `cells`. Those of version 1 are fixed for good. A new rule needs a new key here,
whose absence means the old rule.
"""

import types
from collections.abc import Sequence
from typing import Literal, NotRequired, TypedDict, get_args, get_origin, get_type_hints, is_typeddict

from lsmm.errors import InputError

LAYOUT_VERSION = 1
Kind = Literal["numeric", "binary", "nominal", "text"]
Unnamed = Literal["matrix", "libsvm", "fasttext"]


class ColumnLayout(TypedDict):
    name: str
    kind: Kind
    values: NotRequired[list[str]]  # the categories or words, a feature each
    numbers: NotRequired[list[int]]  # the start and stop of a wide matrix's features, named as in x1
    unit: NotRequired[str]
    blank_is_no: NotRequired[bool]  # a column of ticks
    exact: NotRequired[bool]  # letter case tells the categories apart


class PositionalLayout(TypedDict):
    """A training file that does not name its columns."""

    format: Unnamed
    width: int


class LabelLayout(TypedDict):
    columns: list[str]
    are_tags: bool
    empty_labels: str | None
    tag_separator: str | None
    names: dict[str, str]  # for numbered tags
    crosses_for_no: list[str]


class Layout(TypedDict):
    version: int
    columns: list[ColumnLayout]
    id: NotRequired[str]
    positional: NotRequired[PositionalLayout]
    labels: NotRequired[LabelLayout]


def feature_names(columns: Sequence[ColumnLayout]) -> list[str]:
    names: list[str] = []
    for column in columns:
        name = column["name"]
        if "values" in column:
            joint = ":" if column["kind"] == "text" else "="
            names += [f"{name}{joint}{value}" for value in column["values"]]
        elif "numbers" in column:
            names += [f"{name}{number}" for number in range(*column["numbers"])]
        else:
            names.append(name)
    return names


def feature_count(column: ColumnLayout) -> int:
    if "numbers" in column:
        return column["numbers"][1] - column["numbers"][0]
    return len(column["values"]) if "values" in column else 1


def check_layout(layout: Layout) -> int:
    """The number of features of a loaded layout. One that the reader could not have made raises InputError."""
    if isinstance(layout, dict) and layout.get("version") != LAYOUT_VERSION:
        raise InputError(f"The model's column layout has version {layout.get('version')}. Upgrade lsmm.")
    if not _all_fit([layout], Layout) or not layout["columns"]:
        raise InputError("The model's column layout is damaged. Fit the model again.")
    names: set[str] = set()
    for column in layout["columns"]:
        values, numbers = column.get("values", []), column.get("numbers", [0, 1])
        if (
            column["name"] in names
            or ("values" in column) != (column["kind"] in ("nominal", "text"))
            or len(set(values)) < len(values)
            or not (len(numbers) == 2 and 0 <= numbers[0] < numbers[1])
            or ("numbers" in column and ("values" in column or len(layout["columns"]) > 1))
        ):
            raise InputError(f"The model's layout of the column {column['name']!r} is damaged. Fit the model again.")
        names.add(column["name"])
    return sum(map(feature_count, layout["columns"]))


def _all_fit(values: list, hint: object) -> bool:
    """Whether each of the values has the annotated type."""
    origin, arguments = get_origin(hint), get_args(hint)
    if origin is Literal:
        return all(isinstance(value, str) and value in arguments for value in values)
    if origin is types.UnionType or hint in (str, int, bool):
        return all(isinstance(value, hint) for value in values)  # type: ignore[arg-type]
    if not all(isinstance(value, origin or dict) for value in values):
        return False
    if not is_typeddict(hint):
        items = [item for value in values for item in (value.values() if origin is dict else value)]
        return _all_fit(items, arguments[-1])
    fields = get_type_hints(hint)
    required = hint.__required_keys__  # type: ignore[attr-defined]
    return all(required <= value.keys() <= fields.keys() for value in values) and all(
        _all_fit([value[name] for value in values if name in value], field) for name, field in fields.items()
    )
