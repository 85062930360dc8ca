"""What the workflow takes from a parent Snakefile that uses it as a `module`."""

import json
from collections.abc import Mapping

from lsmm._support.files import ROOT
from lsmm.errors import InputError
from lsmm.study.planning.config import checked, defaults, read_config
from lsmm.study.records import Config


def module_config(given: Mapping[str, object], skip_unknown_keys: bool) -> Config:
    """The checked config. Without one it is the shipped file's, since a config.yaml nearby is the parent's."""
    foreign_keys = set(given) - set(defaults())
    own = {key: value for key, value in given.items() if not (skip_unknown_keys and key in foreign_keys)}
    if not own:
        return read_config(ROOT / "config.yaml")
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
