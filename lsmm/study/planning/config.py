"""Reading a config from a file, from `--config` or from a parent Snakefile, and checking it against the schema."""

import codecs
import copy
import json
import re
from collections.abc import Hashable, Iterable, Mapping
from functools import cache
from pathlib import Path
from typing import Any, TypeAlias, cast

import yaml
from jsonschema import Draft202012Validator, ValidationError

from lsmm._support.files import ROOT
from lsmm._support.suggestions import suggestion
from lsmm.datasets.options import READER_OPTIONS
from lsmm.errors import InputError
from lsmm.study.records import Config

PROTOCOL_KEYS = (
    *("holdout", "folds", "repeats", "nested", "select_by", "threshold", "split", "seed"),
    *("neighbors", "pca_variance", "pca_rows", "center", "rare_labels"),
)
# These change no score. They apply to every study, and make no subset of one.
MACHINE_KEYS = ("mirror", "threads", "folds_per_job", "corpora")
_NUMBER = re.compile(r"[-+]?(\d+\.?\d*|\.\d+)([eE][-+]?\d+)?")
_TRUTH = {"true": True, "yes": True, "on": True, "false": False, "no": False, "off": False}
_TYPE_NAMES = {"array": "a list", "object": "keys with values", "integer": "a whole number", "string": "text"}
# A part of the JSON Schema, which has no fixed shape.
Rule: TypeAlias = dict[str, Any]


class _Loader(yaml.SafeLoader):
    """Leaves scalars as text for the schema to convert, since YAML would read a column called `no` as False."""

    def construct_mapping(self, node: yaml.MappingNode, deep: bool = False) -> dict[Hashable, object]:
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
def schema() -> Rule:
    whole = yaml.safe_load((ROOT / "workflow/schemas/config.yaml").read_text(encoding="utf-8"))
    whole["properties"]["datasets"]["items"]["properties"].update(READER_OPTIONS)
    return whole


def defaults() -> Config:
    return cast(Config, {key: copy.deepcopy(rule["default"]) for key, rule in schema()["properties"].items()})


def part_of(config: Config, keys: Iterable[str]) -> Config:
    """Those of the keys that it has."""
    wanted = set(keys)
    return cast(Config, {key: value for key, value in config.items() if key in wanted})


def _as_number(text: str) -> int | float | None:
    if not _NUMBER.fullmatch(text):
        return None
    return int(text) if text.lstrip("+-").isdigit() else float(text)


def _coerce(value: object, rule: Rule) -> object:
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
        return _TRUTH.get(text.lower(), text.lower() if "enum" in rule else text)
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


def checked(config: object, origin: object) -> Config:
    """The keys that were given, in their proper types."""
    config = _coerce(config, schema())
    problems = [_explain(error) for error in Draft202012Validator(schema()).iter_errors(config)]
    if problems:
        raise InputError(f"{origin}: {' Also, '.join(problems)}")
    return cast(Config, config)


def read_config(path: Path) -> Config:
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


def _merged(base: Mapping[str, object], overrides: Mapping[str, object]) -> dict[str, object]:
    whole = dict(base)
    for key, value in overrides.items():
        before = whole.get(key)
        whole[key] = _merged(before, value) if isinstance(before, dict) and isinstance(value, dict) else value
    return whole


def merged(base: Config, overrides: Config) -> Config:
    """Mappings merge, and anything else is replaced."""
    return cast(Config, _merged(base, overrides))


def as_typed(parsed: Mapping[str, object], arguments: Iterable[str]) -> dict[str, object]:
    """The values of `--config`, with text in place of Snakemake's numbers, which make 1.1 of the name 1.10.

    The schema converts those that are meant as numbers.
    """
    typed = {key: text.strip("'\"") for key, _, text in (argument.partition("=") for argument in arguments)}
    return {key: typed[key] if isinstance(value, int | float) else value for key, value in parsed.items()}


def module_config(given: Mapping[str, object], skip_unknown_keys: bool) -> Config:
    """The checked config. Without one it is the shipped file's, since a config.yaml nearby is the parent's."""
    foreign_keys = set(given) - set(defaults())
    own = {key: value for key, value in given.items() if not (skip_unknown_keys and key in foreign_keys)}
    if not own:
        return read_config(ROOT / "config.yaml")
    for key in ("study", "extends", "mirror"):
        if isinstance(own.get(key), int | float):
            raise InputError(
                f"the module's config: `{key}` names a folder, but arrived as {own[key]}, which is not text and "
                "may not be what was typed. Put it in quotes."
            )
    plain = json.loads(json.dumps(own, default=str))  # a Snakefile may well give paths and tuples
    try:
        return checked(plain, "the module's config")
    except InputError as error:
        if skip_unknown_keys or not foreign_keys:
            raise
        raise InputError(
            f'{error} To keep the parent\'s keys apart, give the module a section, as in `config: config["lsmm"]`, '
            "or add `skip_validation: True`."
        ) from None


def require_own_paths(folder: str, moved_to: str) -> None:
    """Jobs find one another's files by name, so those cannot be moved from outside."""
    if moved_to != folder:
        raise InputError(
            f"lsmm cannot move {folder} to {moved_to}. Remove the module's `prefix` or `replace_prefix`, and name "
            "the folder under results/ with the config key `study`."
        )
