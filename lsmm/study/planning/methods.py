"""The methods of a study: the registry's and the user's own, each with the settings to try."""

import inspect
import sys
from itertools import product
from pathlib import Path
from typing import Any

from lsmm._support.entries import Entry, build, resolve
from lsmm.errors import InputError
from lsmm.registry import ENTRIES, find_method, suggestion


def own_entry(item: dict[str, Any]) -> Entry:
    kinds = [kind for kind in ("classifier", "learner") if kind in item]
    if len(kinds) != 1:
        raise InputError(f"The method {item['name']!r} needs either `classifier` or `learner`, with an import path.")
    return Entry(
        item["name"],
        kinds[0],
        item[kinds[0]],
        grid=item.get("settings", {}),
        raw_features=item.get("raw_features", False),
    )


def known_entries(items: list[Any]) -> dict[str, Entry]:
    """The registry, and the entries that `items` define."""
    entries = dict(ENTRIES)
    for entry in (own_entry(item) for item in items if isinstance(item, dict)):
        taken = {*entries, *(method for other in entries.values() for method in other.methods())}
        if entries.get(entry.name) != entry and taken & {entry.name, *entry.methods()}:
            raise InputError(f"There is already a method called {entry.name!r}. Give yours another name.")
        entries[entry.name] = entry
    return entries


def chosen_methods(items: list[Any], entries: dict[str, Entry]) -> dict[str, tuple[Entry, str | None]]:
    """Each method's entry and neighbour classifier. A learner's own name stands for both of its methods."""
    names: list[str] = []
    for name in (item["name"] if isinstance(item, dict) else item for item in items):
        names += entries[name].methods() if name in entries else [name]
    return {name: find_method(name, entries) for name in names}


def grid_points(entry: Entry, *layers: dict[str, Any]) -> list[dict[str, Any]]:
    """Every combination of the entry's grid, each layer of settings replacing what it names."""
    settings = dict(entry.grid)
    for layer in layers:
        settings.update(layer.get(entry.name, {}))
    names = sorted(settings)
    choices = [settings[name] if isinstance(settings[name], list) else [settings[name]] for name in names]
    return [dict(zip(names, values, strict=True)) for values in product(*choices)]


def check_setting_names(settings: dict[str, Any], entries: dict[str, Entry]) -> None:
    tunable = [name for name, entry in entries.items() if entry.estimator]
    for name in settings:
        if name not in tunable:
            raise InputError(f"`settings` names {name!r}, which has no settings. {suggestion(name, tunable)}")


def _import(entry: Entry) -> Any:
    if str(Path.cwd()) not in sys.path:
        sys.path.append(str(Path.cwd()))
    try:
        return resolve(str(entry.estimator))
    except Exception as error:  # a user's module can raise anything
        raise InputError(
            f"{entry.name}: {entry.estimator!r} cannot be imported ({type(error).__name__}: {error}). "
            "Write module.Class, with the module installed or in the working folder."
        ) from None


def check_estimator(entry: Entry, points: list[dict[str, Any]]) -> None:
    """Refuse now what would otherwise fail only once its jobs ran."""
    from lsmm.evaluation.scoring import gives_scores

    factory = _import(entry)
    if not callable(factory):
        raise InputError(f"{entry.name}: {entry.estimator} is not a class. Write module.Class.")
    parameters = inspect.signature(factory).parameters
    if not any(each.kind is each.VAR_KEYWORD for each in parameters.values()):
        for name in points[0]:
            if name.split("__")[0] not in parameters:
                raise InputError(f"{entry.name} has no setting {name!r}. {suggestion(name, parameters)}")
    for point in points:
        try:
            estimator = build(entry, point, seed=0)
            for check in (
                "_check_settings",
                "_validate_params" if hasattr(estimator, "_parameter_constraints") else "",
            ):
                getattr(estimator, check, lambda: None)()
        except (TypeError, ValueError, AttributeError) as error:
            raise InputError(f"{entry.name} is no scikit-learn estimator with the settings {point}: {error}") from None
        if entry.kind == "classifier" and not gives_scores(estimator):
            raise InputError(
                f"{entry.name} gives no scores, and four of the six metrics rank by them. "
                f"Give {entry.estimator} a predict_proba or a decision_function."
            )
        if entry.kind == "learner" and not any(hasattr(estimator, way) for way in ("transform", "spaces")):
            raise InputError(f"{entry.name} is listed as a learner, but {entry.estimator} has no transform. Add one.")
