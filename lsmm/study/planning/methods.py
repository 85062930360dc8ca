"""The methods of a study: the registry's and the user's own, each with the settings to try."""

from collections.abc import Iterable
from itertools import product
from typing import NamedTuple, cast

from lsmm._support.entries import Entry
from lsmm._support.suggestions import suggestion
from lsmm.errors import InputError
from lsmm.registry import ENTRIES, find_method
from lsmm.study.records import ALONE, Grid, MethodItem, Point


class PlannedMethod(NamedTuple):
    entry: Entry
    classifier: str  # the neighbour classifier on top of the entry, or ALONE


def own_entry(item: MethodItem) -> Entry:
    if ("classifier" in item) == ("learner" in item):
        raise InputError(f"The method {item['name']!r} needs either `classifier` or `learner`, with an import path.")
    settings = item.get("settings", {})
    return Entry(
        item["name"],
        "learner" if "learner" in item else "classifier",
        item["learner"] if "learner" in item else item["classifier"],
        grid={name: [*value] if isinstance(value, list) else [value] for name, value in settings.items()},
        raw_features=item.get("raw_features", False),
        reads_names=item.get("raw_features", False),
    )


def own_item(entry: Entry) -> MethodItem:
    """The item from which `own_entry` makes this entry."""
    item = {"name": entry.name, entry.kind: entry.estimator, "settings": entry.grid, "raw_features": entry.raw_features}
    return cast(MethodItem, item)


def known_entries(items: Iterable[str | MethodItem]) -> dict[str, Entry]:
    """The registry, and the entries that `items` define."""
    entries = dict(ENTRIES)
    for entry in (own_entry(item) for item in items if isinstance(item, dict)):
        taken = {*entries, *(method for other in entries.values() for method in other.methods())}
        if entries.get(entry.name) != entry and taken & {entry.name, *entry.methods()}:
            raise InputError(f"There is already a method called {entry.name!r}. Give yours another name.")
        entries[entry.name] = entry
    return entries


def method_names(items: Iterable[str | MethodItem], entries: dict[str, Entry]) -> list[str]:
    """A learner's own name stands for its methods."""
    names: list[str] = []
    for name in (item["name"] if isinstance(item, dict) else item for item in items):
        names += entries[name].methods() if name in entries else [name]
    return list(dict.fromkeys(names))


def method_called(name: str, entries: dict[str, Entry]) -> PlannedMethod:
    entry, on_top = find_method(name, entries)
    return PlannedMethod(entry, on_top or ALONE)


def grid_points(entry: Entry, *layers: dict[str, Grid]) -> list[Point]:
    """Every combination of the entry's grid, each layer of settings replacing what it names."""
    settings = cast(Grid, dict(entry.grid))
    for layer in layers:
        settings.update(layer.get(entry.name, {}))
    names = sorted(settings)
    choices = [value if isinstance(value := settings[name], list) else [value] for name in names]
    return [dict(zip(names, values, strict=True)) for values in product(*choices)]


def check_setting_names(settings: dict[str, Grid], entries: dict[str, Entry]) -> None:
    tunable = [name for name, entry in entries.items() if entry.estimator]
    for name in settings:
        if name not in tunable:
            raise InputError(f"`settings` names {name!r}, which has no settings. {suggestion(name, tunable)}")
