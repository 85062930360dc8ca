"""What the workflow takes from its caller: `--config`, or a parent Snakefile that uses it as a `module`."""

import json
from collections.abc import Iterable, Mapping

from lsmm._support.files import ROOT
from lsmm.errors import InputError
from lsmm.study.planning.config import checked, defaults, read_config
from lsmm.study.records import Config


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
