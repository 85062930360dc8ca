"""The files of a sentence encoder: which are needed, and which could run code."""

import json
from collections.abc import Collection, Iterable
from fnmatch import fnmatch
from pathlib import Path, PurePosixPath
from typing import Any

from lsmm.errors import InputError

MODULES = "modules.json"
_WEIGHTS = "model.safetensors"
_INDEX = "model.safetensors.index.json"
_SETTINGS = (
    *(MODULES, "config.json", "*_config.json", "config_sentence_transformers.json", "chat_template.jinja"),
    *("tokenizer.json", "special_tokens_map.json", "added_tokens.json", "vocab*.txt", "vocab.json", "merges.txt"),
    *("*.model", "*.codes"),
)
# As sentence-transformers names a router's folders, such as query_0_Transformer.
_ROUTE = "*_[0-9]_*"
_PICKLED = "it lacks weights in the safetensors format, and pickled ones can run code. Choose another."


def needed_files(listing: Collection[str], modules: Iterable[dict[str, Any]]) -> list[str]:
    """Of a repository's files, the settings and one set of weights for each module. The weights come last."""
    folders = {PurePosixPath(), *(PurePosixPath(module.get("path", "")) for module in modules)}
    settings, weights = [], []
    for file in map(PurePosixPath, listing):
        if file.parent not in folders and not (fnmatch(file.parent.name, _ROUTE) and file.parent.parent in folders):
            continue
        is_sharded = str(file.with_name(_INDEX)) in listing and str(file.with_name(_WEIGHTS)) not in listing
        if any(fnmatch(file.name, pattern) for pattern in _SETTINGS) or (is_sharded and file.name == _INDEX):
            settings.append(str(file))
        elif file.name == _WEIGHTS or (is_sharded and fnmatch(file.name, "*-of-*.safetensors")):
            weights.append(str(file))
    return [*settings, *sorted(weights, key=lambda name: -name.count("/"))]


def modules_in(folder: Path) -> list[dict[str, Any]]:
    return json.loads((folder / MODULES).read_bytes()) if (folder / MODULES).exists() else []


def has_weights(folder: Path) -> bool:
    """Whether the first module has all its weights, which a download brings last."""
    first = folder / next((module.get("path", "") for module in modules_in(folder)), "")
    if (first / _INDEX).exists():
        return all((first / shard).exists() for shard in _shards(first / _INDEX))
    return (first / _WEIGHTS).exists() or any(first.glob(f"{_ROUTE}/{_WEIGHTS}"))


def refuse_code(folder: Path) -> None:
    """Refuse all that would make the libraries import a model's own code, or unpickle a file."""
    modules = modules_in(folder)
    configs = [json.loads(file.read_bytes()) for file in folder.rglob("config.json")]
    # Without the code that `auto_map` names, a model may still load, and give wrong vectors.
    if any(not module["type"].startswith("sentence_transformers.") for module in modules) or any(
        "auto_map" in config for config in configs
    ):
        raise InputError("it needs code of its own, which lsmm never runs. Choose another.")
    paths = [PurePosixPath(module.get("path", "")) for module in modules]
    if any(path.is_absolute() or ".." in path.parts for path in paths) or any(folder.rglob("adapter_config.json")):
        raise InputError("it refers to files outside its folder. Choose another.")
    named = [shard for index in folder.rglob("*.safetensors.index.json") for shard in _shards(index)]
    named += [config["transformers_weights"] for config in configs if config.get("transformers_weights")]
    if not any(folder.rglob("*.safetensors")) or not all(name.endswith(".safetensors") for name in named):
        raise InputError(_PICKLED)
    # A transformer is told to load safetensors. The other modules take a pickle unless they find this very file.
    told = {folder / module.get("path", "") for module in modules if module["type"].endswith(".Transformer")}
    for pickled in folder.rglob("pytorch_model.bin"):
        if not (
            pickled.with_name(_WEIGHTS).is_file() or (pickled.parent in told and pickled.with_name(_INDEX).exists())
        ):
            raise InputError(_PICKLED)


def transformer_folders(folder: Path) -> dict[Path, str]:
    """The folders that hold a transformer's weights, each with its type of model."""
    places = {file.parent for name in (_WEIGHTS, _INDEX) for file in folder.rglob(name)}
    return {place: _config(place)["model_type"] for place in sorted(places) if _is_transformer(place)}


def _is_transformer(folder: Path) -> bool:
    return (folder / "config.json").exists() and "model_type" in _config(folder)


def _config(folder: Path) -> dict[str, Any]:
    return json.loads((folder / "config.json").read_bytes())


def _shards(index: Path) -> set[str]:
    return set(json.loads(index.read_bytes())["weight_map"].values())
