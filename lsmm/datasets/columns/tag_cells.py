"""From cells to the tags that they list, by a separator or as a structure."""

import math
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence

from lsmm.datasets.cells import key, single_spaced, tag_key, tidy, without_surrogates
from lsmm.datasets.columns.labels import label_value
from lsmm.datasets.messages import listed, notice, shown
from lsmm.datasets.structures import Value, parse
from lsmm.errors import InputError

# The first that occurs splits the column, together with its forms in Chinese, Japanese and Arabic.
SEPARATORS = (";\uff1b\u061b", "|\uff5c", "\n", ",\uff0c\u3001\u060c\uff1b\u061b\uff5c")
_FLAGS = {"1": 1.0, "true": 1.0, "yes": 1.0, "0": 0.0, "false": 0.0, "no": 0.0, "none": 0.0, "": 0.0}
_DECIMAL = re.compile(r"[-+]?(?:\d+\.?\d*|\.\d+)(?:e[-+]?\d+)?")
_ANGLED = re.compile(r"(?:<[^<>]+>\s*)+")
# The field of an object that names its tag or lists its tags, in order of preference.
_NAMING_FIELDS = ("name", "label", "tag", "choices", "labels", "tags", "value", "title", "term")
# These describe the tag itself, and say nothing of whether it applies. GitHub's labels have `default`.
_DESCRIBING_FIELDS = ("id", "default")


def split_cells(places: dict[str, str], separator: str | None, known: Sequence[str]) -> dict[str, list[str]]:
    """The tags of each of the cells, which come with their places. A null in a list is an empty tag."""
    whole = set(known)
    tags = {cell: [cell] for cell in places if cell in whole}
    structures = _StructureReader()
    for cell, place in places.items():
        if cell not in whole and (structure := parse(cell)) is not None:
            tags[cell] = list(structures.tags_in(structure, place))
    structures.check_unread_fields()
    plain = {cell: place for cell, place in places.items() if cell not in tags}
    if separator:
        marks = re.escape(separator.strip() or separator)
        pattern = re.escape(separator) if marks.isalpha() else f"[{marks}]"
    elif all(map(_ANGLED.fullmatch, plain)):
        pattern = "[<>]"
    else:
        pattern = f"[{_separator(plain)}]"
    for cell in places:
        if cell in plain:
            tags[cell] = _split(pattern, cell)
        elif separator and len(tags[cell]) == 1 and not re.search("['\"]", cell):  # as in [a b]
            tags[cell] = _split(pattern, tags[cell][0])
    return {cell: list(map(single_spaced, found)) for cell, found in tags.items()}


def _split(pattern: str, text: str) -> list[str]:
    return [tag for tag in re.split(pattern, text) if tag.strip()]


def _separator(places: dict[str, str]) -> str:
    """The first separator that occurs. Another may stand inside a tag, unless it too seems to separate."""
    first, *others = [marks for marks in SEPARATORS if any(marks[0] in cell for cell in places)] or SEPARATORS[-1:]
    if not others:
        return first
    tags = {tag: place for cell, place in places.items() for tag in re.split(f"[{first}]", cell)}
    keys, rest = set(map(tag_key, tags)) - {""}, "".join(marks[0] for marks in others)
    for tag, place in tags.items():
        pieces = re.split(f"[{rest}]", tag)
        if len(pieces) > 1 and keys.intersection(map(tag_key, pieces)):
            raise InputError(
                f"{place}: {shown(tag.strip())} could be one tag or several. "
                f"Set `tag_separator` to {first[0]!r} for one, or {first[0] + rest!r}."
            )
    return first


class _StructureReader:
    """Finds the tags in lists and objects. Whether an object's other fields matter shows only in the whole column."""

    def __init__(self) -> None:
        self.unread: dict[str, dict[str, str]] = defaultdict(dict)  # each field's values, with their first places
        self.wrappers: set[str] = set()  # the lone fields of objects such as {"accept": ["news"]}

    def tags_in(self, value: Value, place: str) -> Iterator[str]:
        if isinstance(value, dict):
            yield from self.tags_in(self._tags_of_object(value, place), place)
        elif isinstance(value, list):
            for item in value:
                if isinstance(item, list) and len(set(map(_is_score, item))) > 1:
                    raise InputError(f"{place}: the tags come with positions or scores. Give `tags` their names alone.")
                yield from self.tags_in(item, place)
        else:
            yield "" if value is None else tidy(without_surrogates(str(value)))

    def check_unread_fields(self) -> None:
        """A field of yes and no, or of scores, may say that a tag does not apply."""
        for field, places in self.unread.items():
            known = [value for value in map(label_value, places) if not math.isnan(value)]
            doubtful = [place for text, place in places.items() if label_value(text) != 1]
            if known and max(map(abs, known)) <= 1 and doubtful:
                raise _unclear(doubtful[0], [field])
        if self.unread:
            place = next(place for places in self.unread.values() for place in places.values())
            notice(
                f"{place}: every tag that an object names was read as applying, whatever its other fields say "
                f"({listed(self.unread)}). If that is wrong, give `tags` a column that lists only the tags that apply."
            )

    def _tags_of_object(self, fields: dict[str, Value], place: str) -> Value:
        if _are_flags(fields):
            return [field for field, item in fields.items() if _FLAGS[key(str(item))]]
        items = {field.lower(): item for field, item in fields.items()}
        naming = next((field for field in _NAMING_FIELDS if field in items), None)
        if naming is None:
            naming = next(iter(items))
            self.wrappers.update(items)
            if len(self.wrappers) > 1 or not isinstance(items[naming], list | dict):
                raise _unclear(place, sorted(self.wrappers))
        for field, item in items.items():
            if field not in (naming, *_DESCRIBING_FIELDS):
                self._leave_unread(field, item, place)
        return items[naming]

    def _leave_unread(self, field: str, value: Value, place: str) -> None:
        if isinstance(value, dict):
            for inner, item in value.items():
                self._leave_unread(f"{field}.{inner}", item, place)
        elif isinstance(value, list):
            for item in value:
                self._leave_unread(field, item, place)
        else:
            self.unread[field].setdefault("" if value is None else str(value), place)


def _are_flags(fields: dict[str, Value]) -> bool:
    """As in {"news": true, "sport": false}, but not {"label": 1, "chosen": true}."""
    items = {field.lower(): item for field, item in fields.items()}
    if items and items.keys() <= {"id", *_NAMING_FIELDS}:
        return False
    has_name = any(field in items and not _is_boolean(items[field]) for field in ("name", "label", "tag"))
    return not has_name and all(key(str(item)) in _FLAGS for item in fields.values())


def _is_boolean(value: Value) -> bool:
    return str(value).lower() in ("true", "false")


def _is_score(value: Value) -> bool:
    return _is_boolean(value) or bool(_DECIMAL.fullmatch(str(value)))


def _unclear(place: str, fields: Iterable[str]) -> InputError:
    return InputError(
        f"{place}: it is not clear which field of an object says which tags apply ({listed(fields)}). "
        "Give `tags` a column that lists only the tags that apply."
    )
