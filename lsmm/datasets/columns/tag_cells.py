"""The tags in one cell: between separators, or in a list or an object."""

import math
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator

from lsmm.datasets.cells import MISSING_ANYWHERE, key, tag_key, tidy, without_surrogates
from lsmm.datasets.columns.labels import Meanings, label_value
from lsmm.datasets.messages import listed, notice, shown
from lsmm.datasets.structures import Value, parse
from lsmm.errors import InputError

# The first that occurs splits the column, together with its forms in Chinese, Japanese and Arabic.
SEPARATORS = (";\uff1b\u061b", "|\uff5c", "\n", ",\uff0c\u3001\u060c\uff1b\u061b\uff5c")
_FLAGS = {"true": 1.0, "yes": 1.0, "false": 0.0, "no": 0.0} | dict.fromkeys(("none", *MISSING_ANYWHERE), math.nan)
DECIMAL = re.compile(r"[-+]?(?:\d+\.?\d*|\.\d+)(?:e[-+]?\d+)?")
_ANGLED = re.compile(r"(?:<[^<>]+>\s*)+")
# The field of an object that names its tag or lists its tags, in order of preference.
_NAMING_FIELDS = ("name", "label", "tag", "choices", "labels", "tags", "value", "title", "term")
# These describe the tag itself, and say nothing of whether it applies. GitHub's labels have `default`.
_DESCRIBING_FIELDS = ("id", "default")


class TagSplitter:
    """Finds the tags of cells. `told` is the user's separator, and `trained` the one that a model's file had."""

    def __init__(self, told: str | None, known: set[str], trained: str | None, meanings: Meanings) -> None:
        self.told = told
        self.known = known
        self.trained = trained
        self.meanings = meanings
        self.answers: dict[str, dict[str, float]] = {}  # by tag, for each cell such as {"a": 1, "b": 0}
        self.keys = set(map(tag_key, known))
        self.separator: str | None = None  # the marks that were found
        self._most_parts: dict[str, int] = {}

    def tags_of(self, places: dict[str, str], whole: set[str], is_fasttext: bool) -> dict[str, list[str]]:
        """The cells come with their places, and those in `whole` are one tag. A null in a list is an empty tag."""
        tags = {cell: [cell] for cell in places if cell in self.known or cell in whole}
        lists = self._lists({cell: place for cell, place in places.items() if cell not in tags})
        plain = {cell: place for cell, place in places.items() if cell not in tags and cell not in lists}
        pattern = self._pattern(plain)
        for cell, found in lists.items():
            if is_fasttext:  # as in __label__a, __label__b
                found = [tag if tag in self.known else tag.rstrip(",;\uff0c\u3001") for tag in found]
            tags[cell] = [part for tag in found for part in self._split(pattern, tag) or [""]] if self.told else found
        tags |= {cell: self._split(pattern, cell) for cell in plain}
        return {cell: [tag.strip() if is_fasttext else _respaced(tag) for tag in row] for cell, row in tags.items()}

    def _lists(self, places: dict[str, str]) -> dict[str, list[str]]:
        """The tags of the cells that are lists or objects."""
        structures = {cell: structure for cell in places if (structure := parse(cell)) is not None}
        reader = _StructureReader(self.known, self.meanings, structures.values())
        lists = {}
        for cell, structure in structures.items():
            reader.answers = None
            lists[cell] = list(reader.tags_in(structure, places[cell]))
            if reader.answers is not None:
                self.answers[cell] = reader.answers
        reader.check_unread_fields()
        return lists

    def _pattern(self, places: dict[str, str]) -> str:
        if self.told:
            marks = re.escape(self.told.strip() or self.told)
            return re.escape(self.told) if marks.isalpha() else f"[{marks}]"
        if all(map(_ANGLED.fullmatch, places)):
            return "[<>]"
        first, *others = [marks for marks in SEPARATORS if any(marks[0] in cell for cell in places)] or SEPARATORS[-1:]
        tags = {tag: place for cell, place in places.items() for tag in self._split(f"[{first}]", cell)}
        keys = set(map(tag_key, tags))
        if self.trained in SEPARATORS and self.trained != first and not keys <= self.keys:
            # Another mark than in training separates only if that gives the model's own labels.
            first, others = self.trained, [marks for marks in (first, *others) if marks != self.trained]
            tags = {tag: place for cell, place in places.items() for tag in self._split(f"[{first}]", cell)}
            keys = set(map(tag_key, tags)) | self.keys
        # Another mark may stand inside a tag, unless it too seems to separate.
        rest = "".join(marks[0] for marks in others)
        for tag, place in tags.items() if rest else ():
            parts = self._split(f"[{rest}]", tag)
            if len(parts) > 1 and keys.intersection(map(tag_key, parts)):
                raise InputError(
                    f"{place}: {shown(tag.strip())} could be one tag or several. "
                    f"Set `tag_separator` to {first[0]!r} for one, or {first[0] + rest!r}."
                )
        if any(re.search(f"[{first}]", cell) for cell in places):
            self.separator = first
        return f"[{first}]{re.escape(self._rest_of_separator(first, places))}"

    def _rest_of_separator(self, marks: str, cells: Iterable[str]) -> str:
        """A mark that follows every separator, and starts no cell, is part of it, as in a;#b."""
        following = {found for cell in cells for found in re.findall(f"(?s)[{marks}](.?)", cell)}
        mark = following.pop() if len(following) == 1 else ""
        return mark if mark in ("#", "@", "*") and not any(t.startswith(mark) for t in (*cells, *self.known)) else ""

    def _split(self, pattern: str, text: str) -> list[str]:
        """At the pattern, but not inside a known label."""
        if pattern not in self._most_parts:
            self._most_parts[pattern] = max((len(re.split(f"({pattern})", name)) for name in self.known), default=1)
        parts, tags, start = re.split(f"({pattern})", text), [], 0  # the separators are at the odd places
        while start < len(parts):
            stops = range(min(len(parts), start + self._most_parts[pattern]), start + 1, -2)
            stop = next((stop for stop in stops if tag_key("".join(parts[start:stop])) in self.keys), start + 1)
            tags.append("".join(parts[start:stop]))
            start = stop + 1
        return [tag for tag in tags if tag.strip()]


def _respaced(tag: str) -> str:
    """An ideographic space is part of a name, where other odd spaces are accidents."""
    return re.sub(r"[^\S\u3000]+", " ", tag.strip())


class _StructureReader:
    """Finds the tags in lists and objects. Whether an object's other fields matter shows only in the whole column."""

    def __init__(self, known: set[str], meanings: Meanings, values: Iterable[Value]) -> None:
        self.known = known
        self.meanings = meanings
        self.answers: dict[str, float] | None = None  # those of the objects that were read since it was last reset
        self.lone_field = self._lone_field([each for value in values for each in _objects(value)])
        self.unread: dict[str, dict[str, str]] = defaultdict(dict)  # each field's values, with their first places
        self.wrappers: set[str] = set()  # the lone fields of objects such as {"accept": ["news"]}

    def tags_in(self, value: Value, place: str) -> Iterator[str]:
        if isinstance(value, dict):
            yield from self.tags_in(self._tags_of_object(value, place), place)
        elif isinstance(value, list):
            for item in value:
                if isinstance(item, list) and len(set(map(_is_score, item))) > 1:
                    raise InputError(f"{place}: the tags come with positions or scores. Give `tags` their names alone.")
                if isinstance(item, list) and sum(isinstance(step, str) for step in item) > 1 and not self._knows(item):
                    raise InputError(
                        f"{place}: {listed(map(str, item))} could be several tags, or one path through a hierarchy. "
                        "Give `tags` a plain list, with each path as one name such as 'Inside > Water'."
                    )
                yield from self.tags_in(item, place)
        else:
            yield "" if value is None else _plain(value)

    def _knows(self, items: list[Value]) -> bool:
        return all(str(item) in self.known for item in items)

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
        if self.lone_field in fields:
            return fields[self.lone_field]
        if self._are_flags(fields):
            answers = {_respaced(_plain(field)): self._flag(item) or 0.0 for field, item in fields.items()}
            self.answers = (self.answers or {}) | answers
            return [field for field, item in fields.items() if self._flag(item) == 1]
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

    def _flag(self, value: Value) -> float | None:
        """1, 0, NaN for a null, or what `label_values` says. None if the value is no answer."""
        text = "" if value is None else str(value)
        if (said := self.meanings.said(text)) is not None:
            return said
        is_bit = DECIMAL.fullmatch(key(text)) and label_value(text) in (0, 1)
        return label_value(text) if is_bit else _FLAGS.get(key(text))

    def _are_flags(self, fields: dict[str, Value]) -> bool:
        """As in {"news": true, "sport": false}, but not {"label": 1, "chosen": true}."""
        items = {field.lower(): item for field, item in fields.items()}
        if items and items.keys() <= {"id", *_NAMING_FIELDS}:
            return False
        has_name = any(field in items and not _is_boolean(items[field]) for field in ("name", "label", "tag"))
        return not has_name and all(self._flag(item) is not None for item in fields.values())

    def _lone_field(self, objects: list[dict[str, Value]]) -> str | None:
        """The one field that all the objects have, as in {"uri": ...}, unless it holds answers or scores."""
        fields = {field for each in objects for field in each}
        items = [item for each in objects for item in each.values() if self._flag(item) is None]
        are_scores = all(DECIMAL.fullmatch(str(item)) and abs(float(str(item))) <= 1 for item in items)
        return fields.pop() if len(fields) == 1 and not are_scores else None


def _objects(value: Value) -> Iterator[dict[str, Value]]:
    """The outermost ones."""
    if isinstance(value, dict):
        yield value
    elif isinstance(value, list):
        for item in value:
            yield from _objects(item)


def _plain(value: Value) -> str:
    return tidy(without_surrogates(str(value)))


def _is_boolean(value: Value) -> bool:
    return str(value).lower() in ("true", "false")


def _is_score(value: Value) -> bool:
    return _is_boolean(value) or bool(DECIMAL.fullmatch(str(value)))


def _unclear(place: str, fields: Iterable[str]) -> InputError:
    return InputError(
        f"{place}: it is not clear which field of an object says which tags apply ({listed(fields)}). "
        "Give `tags` a column that lists only the tags that apply or, if each field is a label, say in "
        "`label_values` what their values mean."
    )
