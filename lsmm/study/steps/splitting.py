"""Reading a study's data set and dealing its rows into folds."""

import csv
import hashlib
from pathlib import Path
from typing import Any

import numpy as np

from lsmm._support.entries import resolve
from lsmm._support.files import sha256
from lsmm.datasets.dataset import Dataset
from lsmm.datasets.loading import load_dataset
from lsmm.errors import InputError
from lsmm.evaluation.splits import HELD_OUT, assign_folds, derive_seed


def read_source(source: dict[str, Any]) -> Dataset:
    if "generator" in source:
        return resolve(source["generator"])()
    # A file that was put in place by hand has passed no download's check.
    for file, checksum in source.get("checksums", {}).items():
        if sha256(file) != checksum:
            raise InputError(f"{file} does not have the SHA-256 {checksum}. Delete it and run again.")
    return load_dataset(source["files"], **source["options"])


def _contents(data: Dataset) -> str:
    """A checksum of the values as read, which unlike a file's is the same for any way of saving them."""
    from scipy.sparse import csr_array

    X = csr_array(data.X, copy=True)
    X.eliminate_zeros()
    X.sort_indices()
    parts = (X.indptr, X.indices, X.data, data.Y)
    return hashlib.sha256(b"".join(np.asarray(part, "<f8").tobytes() for part in parts)).hexdigest()


def _stored_folds(stored: dict[str, str], name: str, contents: str) -> list[int]:
    if contents != stored["contents"]:
        raise InputError(f"{name} is not the data that {stored['folds']} was made for. Use the same file and options.")
    with Path(stored["folds"]).open(encoding="utf-8", newline="") as file:
        return [int(row["fold"]) for row in csv.DictReader(file) if row["dataset"].removeprefix("'") == name]


def split_dataset(source: dict[str, Any], split: dict[str, Any], files: list[str]) -> dict[str, Any]:
    """Each row's fold, the labels in use, and the facts about the data that the tables show."""
    data, name = read_source(source), source["name"]
    labels = np.flatnonzero(data.Y.any(axis=0))
    if not len(labels):
        raise InputError(f"{name}: no row has any label. Check which columns were read as labels.")
    Y, contents, seed = data.Y[:, labels], _contents(data), derive_seed(split["seed"], name)
    if "stored" in split:
        folds = _stored_folds(split["stored"], name, contents)
    else:
        try:
            stratify = split["split"] == "stratified"
            folds = assign_folds(Y, split["folds"], split["holdout"], stratify, seed, data.groups).tolist()
        except InputError as error:
            raise InputError(f"{name}: {error}") from None
    return {
        "folds": folds,
        "labels": labels.tolist(),
        "seed": seed,
        "contents": contents,
        "checksums": {Path(file).name: sha256(file) for file in files},
        "rows": len(Y),
        "held_out": folds.count(HELD_OUT),
        "features": data.X.shape[1],
        "cardinality": float(Y.sum(axis=1).mean()),
    }
