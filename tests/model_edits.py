"""Editing a model file as a program could, so that its checksums stay valid."""

import io
import json
import zipfile

import numpy as np

from lsmm.storage.model_file import MANIFEST

VALUES = [
    None,
    True,
    -1,
    0,
    1,
    2,
    10**6,
    2**70,
    0.5,
    "",
    "cluster",
    [],
    [1],
    {"float": "nan"},
    {"array": 0},
    {"dict": []},
]


def members_of(path):
    with zipfile.ZipFile(path) as archive:
        return {name: archive.read(name) for name in archive.namelist()}


def write_members(path, members):
    with zipfile.ZipFile(path, "w") as archive:
        for name, content in members.items():
            archive.writestr(name, content)


def places(node):
    """Every container in a JSON tree with each of its keys. Of a long list, only the ends."""
    if isinstance(node, dict | list):
        keys = list(node) if isinstance(node, dict) else list(range(len(node)))
        for key in keys if isinstance(node, dict) or len(keys) < 20 else [keys[0], keys[-1]]:
            yield node, key
            yield from places(node[key])


def with_attribute(members, name, value):
    """With that attribute set in the outermost instance that has it."""
    manifest = json.loads(members[MANIFEST])
    holder = next(node for node, key in places(manifest) if key == name)
    holder[name] = value
    return members | {MANIFEST: json.dumps(manifest)}


def with_array(members, name, change):
    stream = io.BytesIO()
    np.save(stream, change(np.load(io.BytesIO(members[name]))))
    return members | {name: stream.getvalue()}


def with_entry(value):
    def change(array):
        edited = array.astype(np.result_type(array, np.array(value)) if array.dtype.kind in "biuf" else float)
        edited.flat[:1] = value
        return edited

    return change


ARRAY_EDITS = {
    "shorter": lambda array: np.atleast_1d(array)[:-1],
    "narrower": lambda array: np.atleast_1d(array)[..., :-1],
    "longer": lambda array: np.concatenate([np.atleast_1d(array)] * 2),
    "empty": lambda array: np.atleast_1d(array)[:0],
    "deeper": lambda array: array[..., None],
    "turned": lambda array: array.T,
    "text": lambda array: array.astype("U3"),
    "zero": np.zeros_like,
    "negative": with_entry(-7),
    "large": with_entry(10**9),
    "nan": with_entry(np.nan),
}


def random_edit(members, pick):
    """One edit and its description. `pick(n)` gives a number below n."""
    arrays = [name for name in members if name != MANIFEST]
    if not pick(3):
        name, kind = arrays[pick(len(arrays))], list(ARRAY_EDITS)[pick(len(ARRAY_EDITS))]
        return with_array(members, name, ARRAY_EDITS[kind]), f"{name} {kind}"
    manifest = json.loads(members[MANIFEST])
    spots = list(places(manifest["model"]))
    node, key = spots[pick(len(spots))]
    before, choice = str(node)[:60], pick(len(VALUES) + 3)
    if choice < len(VALUES):
        node[key] = VALUES[choice]
    elif choice == len(VALUES) or type(node[key]) is not int:
        del node[key]
    else:
        node[key] += 1 if choice % 2 else -1
    return members | {MANIFEST: json.dumps(manifest)}, f"{key} in {before} by edit {choice}"
