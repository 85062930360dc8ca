"""Reading a config, and checking it against the schema."""

import codecs
import copy
import re
from functools import cache
from pathlib import Path
from typing import Any

import yaml
from jsonschema import Draft202012Validator, ValidationError

from lsmm._support.locations import ROOT
from lsmm.datasets.options import READER_OPTIONS
from lsmm.errors import InputError
from lsmm.registry import suggestion

PROTOCOL_KEYS = ("holdout", "folds", "split", "seed", "neighbors", "pca_variance", "pca_rows", "center", "rare_labels")
# These change no score. They apply to every study, and make no subset of one.
MACHINE_KEYS = ("mirror", "threads", "folds_per_job", "corpora")
_NUMBER = re.compile(r"[-+]?(\d+\.?\d*|\.\d+)([eE][-+]?\d+)?")
_TRUTH = {"true": True, "yes": True, "on": True, "false": False, "no": False, "off": False}
_TYPE_NAMES = {"array": "a list", "object": "keys with values", "integer": "a whole number", "string": "text"}


class _Loader(yaml.SafeLoader):
    """Leaves scalars as text for the schema to convert, since YAML would read a column called `no` as False."""

    def construct_mapping(self, node: Any, deep: bool = False) -> Any:
        seen = set()
        for key, _ in node.value:
            if isinstance(key.value, str) and key.value in seen:
                problem = f"{key.value!r} is given twice"
                raise yaml.MarkedYAMLError(problem=problem, problem_mark=key.start_mark)
            seen.add(str(key.value))
        return super().construct_mapping(node, deep)


for _tag in ("bool", "int", "float", "timestamp", "value"):
    _Loader.add_constructor(f"tag:yaml.org,2002:{_tag}", yaml.SafeLoader.construct_scalar)


@cache
def schema() -> dict[str, Any]:
    whole = yaml.safe_load((ROOT / "workflow/schemas/config.yaml").read_text(encoding="utf-8"))
    whole["properties"]["datasets"]["items"]["properties"].update(READER_OPTIONS)
    return whole


def defaults() -> dict[str, Any]:
    return {key: copy.deepcopy(rule["default"]) for key, rule in schema()["properties"].items()}


def _as_number(text: str) -> int | float | None:
    if not _NUMBER.fullmatch(text):
        return None
    return int(text) if text.lstrip("+-").isdigit() else float(text)


def _coerce(value: Any, rule: dict[str, Any]) -> Any:
    """Text as the type that the schema asks for. An estimator's settings have none, and go by their looks."""
    kinds = [rule["type"]] if isinstance(rule.get("type"), str) else rule.get("type", [])
    if isinstance(value, dict):
        known, other = rule.get("properties", {}), rule.get("additionalProperties") or {}
        return {str(key): _coerce(item, known.get(key, other)) for key, item in value.items()}
    if value is None and (kinds == ["object"] or rule.get("default") in ([], "")):  # its lines are commented out
        return copy.copy(rule.get("default", {}))
    if isinstance(value, list):
        return [_coerce(item, rule.get("items", {})) for item in value]
    if not isinstance(value, str | int | float):
        return value
    text = str(value).strip()
    if kinds == ["array"]:
        return _coerce(text.split(","), rule)
    number = _as_number(text)
    if number is not None and (not kinds or "number" in kinds):
        return number
    if number is not None and "integer" in kinds and number == int(number):
        return int(number)
    if "boolean" in kinds or (not kinds and text.lower() in ("true", "false")):
        return _TRUTH.get(text.lower(), text)
    if not kinds and text in ("null", "None"):
        return None
    return text.lower() if text.lower() in rule.get("enum", ()) else text or value


def _explain(error: ValidationError) -> str:
    place = "".join(f"[{step + 1}]" if isinstance(step, int) else f".{step}" for step in error.path).lstrip(".")
    rule: Any = error.schema
    found: Any = error.instance
    if error.validator == "additionalProperties":
        key = next(key for key in found if key not in rule["properties"])
        return f"unknown key {key!r}{f' in {place}' if place else ''}. {suggestion(key, rule['properties'])}"
    if error.validator == "type":
        kinds = [rule["type"]] if isinstance(rule["type"], str) else rule["type"]
        wanted = " or ".join(
            _TYPE_NAMES.get(kind, "true or false" if kind == "boolean" else "a number") for kind in kinds
        )
        return f"{place or 'the file'} must be {wanted}, not {'empty' if found is None else repr(found)}."
    return f"{place}: {error.message}."


def checked(config: Any, origin: object) -> dict[str, Any]:
    """The keys that were given, in their proper types."""
    config = _coerce(config, schema())
    problems = [_explain(error) for error in Draft202012Validator(schema()).iter_errors(config)]
    if problems:
        raise InputError(f"{origin}: {' Also, '.join(problems)}")
    return config


def read_config(path: Path) -> dict[str, Any]:
    raw = path.read_bytes()
    try:
        text = raw.decode("utf-16" if raw[:2] in (codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE) else "utf-8-sig")
    except UnicodeDecodeError:
        text = raw.decode("cp1252", errors="replace")
    try:
        config = yaml.load(text.replace("\N{NO-BREAK SPACE}", " "), _Loader)
    except yaml.MarkedYAMLError as error:
        line = f", line {error.problem_mark.line + 1}" if error.problem_mark else ""
        raise InputError(f"{path}{line}: {error.problem}. Mend the YAML there; indent with spaces.") from None
    except yaml.YAMLError:
        raise InputError(f"{path} is not YAML text. Save it as plain text in UTF-8.") from None
    if config is None:
        raise InputError(f"{path} is empty. Delete it, and `lsmm init` writes one to start from.")
    return checked(config, path)


def merged(base: dict[str, Any], overrides: dict[str, Any]) -> dict[str, Any]:
    """Mappings merge, and anything else is replaced."""
    both = {
        key: merged(base[key], overrides[key])
        for key in base
        if isinstance(base[key], dict) and isinstance(overrides.get(key), dict)
    }
    return {**base, **overrides, **both}
