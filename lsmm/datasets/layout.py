"""How a file's columns became features and labels, as plain JSON data that a saved model keeps.

New rows are read by it and by the rules of `cells`, which are fixed for good. A new rule needs a key here, and a
migration that gives older models the value that they were trained with.
"""

from collections.abc import Sequence
from typing import Literal, NotRequired, TypedDict

from lsmm.datasets.options import Meaning
from lsmm.errors import InputError

Kind = Literal["numeric", "binary", "nominal", "text"]
Unnamed = Literal["matrix", "libsvm", "fasttext"]


class ColumnLayout(TypedDict):
    name: str
    kind: Kind
    values: NotRequired[list[str]]  # the categories or words, a feature each
    numbers: NotRequired[list[int]]  # the start and stop of a wide matrix's features, named as in x1
    unit: NotRequired[str]  # "" for bare numbers, and absent if that is not known, as for a Dataset made of arrays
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
    names: dict[str, str]  # by code for tags, and by position for label columns
    crosses_for_no: list[str]
    separator: NotRequired[str]  # the marks that were found between tags
    are_vectors: NotRequired[bool]  # [0, 1] is a no and a yes, and not two tags
    are_answers: NotRequired[bool]  # cells such as {"a": 1, "b": 0}. If this is absent, a key that one lacks is a no.
    values: NotRequired[dict[str, Meaning]]  # the option `label_values`
    rounded: NotRequired[bool]  # a sheet's number is the tag that its format rounds it to
    by_value: NotRequired[bool]  # the tag 01 is the label 1
    without_column: NotRequired[list[str]]  # labels that only a list had
    shown: NotRequired[dict[str, str]]  # the names that a list gives to labels that are codes or URIs


class Layout(TypedDict):
    columns: list[ColumnLayout]
    id: NotRequired[str]
    group: NotRequired[str]
    time: NotRequired[str]
    positional: NotRequired[PositionalLayout]
    labels: NotRequired[LabelLayout]
    decimal: NotRequired[Literal[".", ","]]
    encoding: NotRequired[str]  # of files that are not Unicode
    repeats_ids: NotRequired[bool]  # rows that share an identifier stay apart
    allows_blanks: NotRequired[bool]  # any number of blank tag cells mean no labels


def shown_labels(layout: Layout, label_names: Sequence[str]) -> list[str]:
    """For each label the name that people should see: its own, unless it is a code or a URI that a list names."""
    shown = layout["labels"].get("shown", {}) if "labels" in layout else {}
    return [shown.get(name, name) for name in label_names]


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
    """The number of features of a layout. One whose entries contradict each other raises InputError."""
    if not layout["columns"]:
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
