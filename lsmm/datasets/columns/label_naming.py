"""What a list does for the data's labels: it names codes and columns, describes labels, and adds those of no row."""

import difflib
import re
from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

from lsmm.datasets.cells import name_key, tag_key
from lsmm.datasets.columns.label_lists import Entry, LabelIndex, LabelList, code_key, is_code
from lsmm.datasets.columns.labels import Labels, Trained
from lsmm.datasets.messages import counted, listed, notice, shown
from lsmm.errors import InputError

_LONGEST_SHOWN_NAME = 60
_MARKS = r"[,;|=:\t]"


class Naming(NamedTuple):
    """`names` are by code for tags, and by position for label columns. `order` has all the labels of the list."""

    names: dict[str, str]
    order: list[str]


def naming(source: str, labels: Labels, given: LabelList, trained: Trained) -> Naming:
    """What `label_names` makes of the labels."""
    entries = [entry._replace(name=entry.name or entry.description) for entry in given.entries]
    if all(code_key(entry.code).isdecimal() for entry in entries):
        entries.sort(key=lambda entry: int(code_key(entry.code)))
    counts = Counter(tag_key(entry.name) for entry in entries)
    for entry in entries:
        if not entry.name or counts[tag_key(entry.name)] > 1:
            raise InputError(f"{given.source}: the name {shown(entry.name)} is empty or repeated. Give each its own.")
    if not entries:
        raise InputError(f"{given.source} lists no labels. Give each a line.")
    given = given._replace(entries=entries)
    if labels.numbers is None:
        return _of_columns(source, labels.names, given)
    return _of_tags(source, labels.numbers, given, trained)


def renamed(tags: Sequence[str], names: dict[str, str]) -> list[str]:
    """Each tag's name, or the tag itself if it has none."""
    by_value = {code_key(code): name for code, name in names.items()}
    return [names.get(tag_key(tag)) or by_value.get(code_key(tag), tag) for tag in tags]


def _of_tags(source: str, tags: list[str], given: LabelList, trained: Trained) -> Naming:
    codes = {code_key(entry.code) for entry in given.entries if entry.code}
    index = LabelIndex([tag for tag in tags if code_key(tag) not in codes])
    used = _used([entry.name for entry in given.entries], index)
    order = [label or entry.name for label, entry in zip(used, given.entries, strict=True)]
    if codes:
        names = {tag_key(entry.code or name): name for entry, name in zip(given.entries, order, strict=True)}
    elif numbers := [tag for tag in index.names if code_key(tag).isdecimal() and tag not in used]:
        names = {str(position): name for position, name in enumerate(order)}
        if not (trained.layout and trained.layout["names"] == names):
            _check_positions(source, {int(code_key(tag)) for tag in numbers}, used, given)
    else:
        names = {}
    unnamed = [tag for tag, name in zip(tags, renamed(tags, names), strict=True) if name not in order]
    if unnamed and not trained.names:
        raise InputError(
            f"{source}: `label_names` has no name for the tags {listed(unnamed)}. It names {listed(order, 3)}. "
            "Add them, or correct their spelling. To name codes, give each name its code, as in a table with the "
            "header code,name."
        )
    _refuse_lists(given, [name for name in order if name not in tags], index)
    return Naming(names, order)


def _check_positions(source: str, numbers: set[int], used: list[str | None], given: LabelList) -> None:
    """A list that starts with a heading, or numbers that count from 1, would put every name on another label."""
    names = [entry.name for entry in given.entries]
    numbers = numbers | {position for position, label in enumerate(used) if label}
    may_have_heading = given.is_typed or re.fullmatch(r"(?i)(label|tag|name|topic|class)s?", names[0])
    if any(label and code_key(label).isdecimal() for label in used):
        doubt = "some of its names are numbers too"
    elif max(numbers) >= len(names):
        doubt = f"it has no name for the tags {listed(str(n) for n in sorted(numbers) if n >= len(names))}"
    elif 0 not in numbers:
        doubt = "no row has the tag 0, so they may count from 1"
    elif may_have_heading and max(numbers) < len(names) - 1:
        doubt = f"no row has the tag {len(names) - 1}, so {shown(names[0])} may be a heading"
    else:
        if given.heading:
            notice(f"{given.source}: {shown(given.heading)} was taken as a heading, so {shown(names[0])} names 0.")
        return
    heading = f" below the heading {shown(given.heading)}" if given.heading else ""
    raise InputError(
        f"{given.source} has {counted(len(names), 'name')}{heading} for the numbers in {source}, but {doubt}. "
        f"Give each name in `label_names` its number, as in the line '{min(numbers)},NAME' or in "
        f'{{"{min(numbers)}": "NAME"}}.'
    )


def _of_columns(source: str, columns: list[str], given: LabelList) -> Naming:
    entries = given.entries
    index = LabelIndex(columns)
    used = [index.exact(entry.name) for entry in entries]
    if set(used) >= set(columns):
        return Naming({}, [column or entry.name for column, entry in zip(used, entries, strict=True)])
    found = [index.find(entry.code) or index.find(entry.name) or _holding(entry.name, columns) for entry in entries]
    numbers = [int(match[1]) for column in columns if (match := re.search(r"(\d+)\D*$", column))]
    by_number = dict(zip(map(str, numbers), columns, strict=True)) if len(numbers) == len(columns) else {}
    if not any(found) and sorted(by_number) == sorted(code_key(entry.code) for entry in entries):
        found = [by_number[code_key(entry.code)] for entry in entries]
    elif not any(found) and len(entries) == len(columns) and _are_mere_places(columns, numbers, entries):
        found = list(columns)
    name_of = {column: entry.name for column, entry in zip(found, entries, strict=True) if found.count(column) == 1}
    if unnamed := [column for column in columns if column not in name_of]:
        spare = [entry.name for column, entry in zip(found, entries, strict=True) if column is None]
        close = difflib.get_close_matches(unnamed[0], spare, 1)
        raise InputError(
            f"{source} has {len(columns)} label columns, and the {len(entries)} names of `label_names` do not say "
            f"which is that of {listed(unnamed, 3)}. {f'Is {shown(close[0])} misspelt? ' if close else ''}Spell the "
            f'names as the columns do, or pair them, as in {{"{unnamed[0]}": "NAME"}} or a table with the header '
            "code,name."
        )
    names = [name_of[column] for column in columns]
    added = [entry.name for column, entry in zip(found, entries, strict=True) if column is None]
    return Naming({str(position): name for position, name in enumerate(names)}, names + added)


def _holding(name: str, columns: list[str]) -> str | None:
    """The one column whose heading ends with the name, as "Area (choice=brakes)" does."""
    ending = re.compile(rf"(?<!\w){re.escape(name_key(name))}\W*$")
    found = [column for column in columns if ending.search(name_key(column))]
    return found[0] if len(found) == 1 else None


def _are_mere_places(columns: list[str], numbers: list[int], entries: list[Entry]) -> bool:
    """Whether the headings are in order, and say nothing else, as q1 and q2 or a and b do."""
    codes = [code_key(entry.code) for entry in entries]
    if any(codes) and codes not in ([str(first + n) for n in range(len(codes))] for first in (0, 1)):
        return False
    if len(numbers) == len(columns) and len({re.sub(r"\d+", "", column) for column in columns}) == 1:
        return numbers == sorted(numbers)
    return all(len(column) == 1 for column in columns) and columns == sorted(columns)


class Described(NamedTuple):
    """By label: its description, and the name that people see for a code. `added` are the labels of no row."""

    descriptions: dict[str, str]
    shown: dict[str, str]
    added: list[str]


def described(given: LabelList, index: LabelIndex) -> Described:
    """What `label_descriptions` says of the labels. It renames none."""
    codes = _used([entry.code for entry in given.entries], index)
    names = _used([entry.name for entry in given.entries], index)
    by_code = sum(map(bool, codes)) > sum(map(bool, names))
    found = codes if by_code else names
    are_codes = all(map(is_code, index.names))
    # A list in a program may have new labels alone, but mere names would not say which code each belongs to.
    is_addition = given.source.startswith("`") and not all(name.isdecimal() for name in index.names)
    if index.names and not any(found) and not is_addition:
        raise InputError(
            f"{given.source} lists none of the data's labels, but "
            f"{listed((entry.name or entry.code for entry in given.entries), 3) or 'nothing'}. Write each label as the "
            f"data does ({listed(index.names, 3)}), on a line of its own, with any description after a colon. "
            "Names that stand for numbers belong in `label_names`."
        )
    if given.heading:
        notice(f"{given.source}: {shown(given.heading)} was taken as a heading. If it is a label, move it down a line.")
    keeps_brackets = any(name.startswith("<") for name in index.names)
    result = Described({}, {}, [])
    for label, entry in zip(found, given.entries, strict=True):
        word = entry.code if entry.code and (by_code or not entry.name) else entry.name
        if label is None:
            label = word if keeps_brackets or not is_code(word) else word.strip("<>")
            result.added.append(label)
        name = entry.name if word != entry.name else ""
        result.descriptions[label] = entry.description or name
        name = name or (entry.description if are_codes else "")
        if 0 < len(name) <= _LONGEST_SHOWN_NAME and (are_codes or by_code) and name != label:
            result.shown[label] = name
    _refuse_lists(given, result.added, index)
    counts = Counter(map(tag_key, [*result.shown.values(), *index.names]))
    result.shown.update({code: f"{name} ({code})" for code, name in result.shown.items() if counts[tag_key(name)] > 1})
    return result


def _used(words: list[str], index: LabelIndex) -> list[str | None]:
    """The label that each word stands for. A label goes to its own spelling first, and to one word at most."""
    found = [index.exact(word) for word in words]
    taken = set(found)
    for place, word in enumerate(words):
        if found[place] is None and (label := index.find(word)) not in taken:
            found[place] = label
            taken.add(label)
    return found


def _refuse_lists(given: LabelList, added: list[str], index: LabelIndex) -> None:
    """A line of another form, or with several labels, must not become a label."""
    listed_labels = {index.find(word) for entry in given.entries for word in entry[:2]}
    for name in added:
        parts = [index.find(part) for part in re.split(_MARKS, name) if part.strip()]
        if len(parts) > 1 and (all(parts) or (given.is_typed and parts[0] and parts[0] not in listed_labels)):
            raise InputError(
                f"{given.source}: {shown(name)} holds the label {shown(parts[0] or '')} and more. Put each label on a "
                "line of its own, with any description after a colon and a space."
            )
