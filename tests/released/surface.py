"""The public surface as plain data. `python tests/released/surface.py` prints it, to be kept with a release."""

import inspect
import json
from importlib import import_module

import yaml

import lsmm
from lsmm._support.locations import ROOT
from lsmm.cli.arguments import build_parser
from lsmm.datasets.options import READER_OPTIONS
from lsmm.registry import ENTRIES, find_method


def resolve(path):
    module, _, name = path.rpartition(".")
    return getattr(import_module(module), name)


def parameters(function):
    return [
        {
            "name": each.name,
            "kind": each.kind.name,
            "default": None if each.default is each.empty else repr(each.default),
        }
        for each in inspect.signature(function).parameters.values()
    ]


def members(kind):
    """A class's own public methods with their parameters, and its properties and fields with None."""
    ours = [base for base in reversed(kind.__mro__) if base.__module__.startswith("lsmm.")]
    found = {name: member for base in ours for name, member in vars(base).items()}
    fields = [name for base in ours if not hasattr(kind, "fit") for name in inspect.get_annotations(base)]
    described = dict.fromkeys(fields)
    for name, member in found.items():
        if inspect.isfunction(member) or isinstance(member, property):
            # scikit-learn wraps transform, and the wrapper's signature follows the wrapped function's.
            described[name] = parameters(member) if inspect.isfunction(member) else None
    return {name: described[name] for name in sorted(described) if not name.startswith("_")}


def describe(path):
    thing = resolve(path)
    if isinstance(thing, type) and issubclass(thing, BaseException):
        return {"bases": [base.__name__ for base in thing.__mro__]}
    return {"parameters": parameters(thing), "members": members(thing) if isinstance(thing, type) else {}}


def public_paths():
    exported = [f"{module.__name__}.{name}" for module in (lsmm, lsmm.hubness) for name in module.__all__]
    errors = [f"lsmm.errors.{name}" for name in ("InputError", "TooLargeError", "DataWarning")]
    classes = [resolve(path) for path in exported if hasattr(resolve(path), "fit")]
    homes = [f"{kind.__module__}.{kind.__name__}" for kind in classes]
    return sorted({*exported, *errors, *homes, *(entry.estimator for entry in ENTRIES.values() if entry.estimator)})


def commands():
    """Each command's flags and positional arguments, with their choices."""
    return {
        name: {
            flag: sorted(action.choices or [])
            for action in parser._actions
            for flag in action.option_strings or [action.metavar]
        }
        for name, parser in build_parser()[1].items()
    }


def config_keys():
    """Each key by its dotted path, with its choices and its default."""
    found = {}

    def walk(schema, prefix):
        for key, entry in schema.get("properties", {}).items():
            found[prefix + key] = {"choices": entry.get("enum", []), "default": entry.get("default")}
            walk(entry.get("items", {}), f"{prefix}{key}.")

    walk(yaml.safe_load((ROOT / "workflow/schemas/config.yaml").read_text()), "")
    walk({"properties": READER_OPTIONS}, "datasets.")
    return found


def methods():
    names = [name for entry in ENTRIES.values() for name in entry.methods()]
    return {name: find_method(name)[0].estimator for name in names}


if __name__ == "__main__":
    python = {path: describe(path) for path in public_paths()}
    sections = {"python": python, "commands": commands(), "config": config_keys(), "methods": methods()}
    lines = {
        name: ",\n".join(f"  {json.dumps(k)}: {json.dumps(v)}" for k, v in each.items())
        for name, each in sections.items()
    }
    print("{" + ",\n".join(f'"{name}": {{\n{text}\n}}' for name, text in lines.items()) + "}")
