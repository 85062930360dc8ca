"""Reading a data set, dealing its rows into folds, and finding a fold's rows again."""

import hashlib
import warnings
from dataclasses import replace
from itertools import groupby
from operator import itemgetter
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from lsmm._support.entries import resolve
from lsmm._support.files import sha256
from lsmm.datasets.dataset import Dataset
from lsmm.datasets.loading import load_dataset, load_labelled_rows
from lsmm.errors import DataWarning, InputError
from lsmm.evaluation.groups import Groups
from lsmm.evaluation.splits import HELD_OUT, TRAINING, assign_folds, derive_seed, hold_out
from lsmm.study.batches import fold_number
from lsmm.study.records import HOLDOUT, Source, Split, SplitSpec, StoredFolds
from lsmm.study.results import open_rows

Mask = NDArray[np.bool_]


def read_source(source: Source) -> tuple[Dataset, int]:
    """All rows, and how many of the last came from a test file. That file has no say in what the features are."""
    if "generator" in source:
        return resolve(source["generator"])(), 0
    # A file that was put in place by hand has passed no download's check.
    for file, checksum in source.get("checksums", {}).items():
        if sha256(file) != checksum:
            raise InputError(f"{file} does not have the SHA-256 {checksum}. Delete it and run again.")
    training = load_dataset(source["files"], **source["options"])  # type: ignore[arg-type]
    if "test" not in source:
        return training, 0
    options = source["options"] | {"label_file": source.get("test_label_file"), "corrections": None}
    test = load_labelled_rows(source["test"], training.layout, training.label_names, **options)
    if "corrections" in source["options"]:
        _refuse_corrected_test_rows(source, training, test)
    return _stacked(training, test), len(test)


def _refuse_corrected_test_rows(source: Source, training: Dataset, test: Dataset) -> None:
    """A correction with a new identifier adds a training row, and a test row must not become one."""
    if training.ids is None or test.ids is None:
        return
    with warnings.catch_warnings(action="ignore", category=DataWarning):
        uncorrected = load_dataset(source["files"], **source["options"] | {"corrections": None})  # type: ignore[arg-type]
    if added := set(training.ids) & set(test.ids) - set(uncorrected.ids):  # type: ignore[arg-type]
        raise InputError(
            f"{source['name']}: `corrections` has the row {str(min(added))!r} of `test`, but under `split: given` it "
            "changes the training rows alone. Correct that row in the test file."
        )


def _stacked(training: Dataset, test: Dataset) -> Dataset:
    if sparse.issparse(training.X):
        X = sparse.vstack([training.X, sparse.csr_matrix(test.X)], format="csr")
    else:
        X = np.vstack([training.X, test.X.toarray() if sparse.issparse(test.X) else test.X])
    labels_only_in_test = test.Y.shape[1] - training.Y.shape[1]
    return replace(
        training,
        X=X,
        Y=np.vstack([np.pad(training.Y, ((0, 0), (0, labels_only_in_test))), test.Y]),
        label_names=test.label_names,
        label_descriptions=test.label_descriptions,
        ids=None,
        # Groups and times only keep training rows together, so each test row stands alone.
        groups=None
        if training.groups is None
        else np.append(training.groups, [f"test:{row}" for row in range(len(test))]),
        texts={name: np.append(cells, test.texts[name]) for name, cells in training.texts.items()},
        times=None if training.times is None else np.append(training.times, np.full(len(test), np.nan)),
        row_numbers=np.arange(1, X.shape[0] + 1),
    )


def contents(data: Dataset) -> str:
    """A checksum of the values as read, which unlike a file's is the same for any way of saving them."""
    X = sparse.csr_array(data.X, copy=True)
    X.eliminate_zeros()
    X.sort_indices()
    parts = (X.indptr, X.indices, X.data, data.Y)
    return hashlib.sha256(b"".join(np.asarray(part, "<f8").tobytes() for part in parts)).hexdigest()


def _stored_rows(stored: StoredFolds, table: str, name: str) -> list[tuple[int, int]]:
    lines = open_rows(stored["folder"], table)
    return [(int(line["fold"]), int(line["row"])) for line in lines if line["dataset"] == name]


def _stored_folds(stored: StoredFolds, name: str, spec: SplitSpec, n_rows: int) -> list[list[int]]:
    # The file names a row of the hold-out once, and any other once per repeat.
    folds = [[HELD_OUT] * n_rows for _ in range(spec["repeats"])]
    for fold, row in _stored_rows(stored, "folds", name):
        folds[max(fold, 0) // spec["folds"]][row] = fold
    return folds


def _stored_holdouts(stored: StoredFolds, name: str) -> list[list[int]]:
    by_fold = groupby(sorted(_stored_rows(stored, "holdouts", name)), key=itemgetter(0))
    return [[row for _, row in rows] for _, rows in by_fold]


def _new_folds(Y: NDArray[np.number], groups: Groups | None, spec: SplitSpec, seed: int) -> list[list[int]]:
    holdout, stratify = 0 if spec["nested"] else spec["holdout"], spec["split"] == "stratified"
    repeats = []
    for repeat in range(spec["repeats"]):
        folds = assign_folds(Y, spec["folds"], holdout, stratify, seed, groups, repeat)
        repeats.append(np.where(folds == HELD_OUT, HELD_OUT, folds + repeat * spec["folds"]).tolist())
    return repeats


def _outer_masks(folds: list[list[int]], number: int) -> tuple[Mask, Mask]:
    of_row = np.array(next(repeat for repeat in folds if number in repeat))
    return (of_row != number) & (of_row != HELD_OUT), of_row == number


def _inner_holdouts(
    Y: NDArray[np.number], groups: Groups | None, folds: list[list[int]], spec: SplitSpec, seed: int
) -> list[list[int]]:
    if not (spec["nested"] and spec["holdout"]):
        return []
    holdouts, stratify = [], spec["split"] == "stratified"
    for number in range(spec["folds"] * spec["repeats"]):
        train, _ = _outer_masks(folds, number)
        own_groups = None if groups is None else groups[np.flatnonzero(train)]  # a test file's rows have none
        held = hold_out(Y[train], spec["holdout"], stratify, derive_seed(seed, number), own_groups)
        holdouts.append(np.flatnonzero(train)[held].tolist())
    return holdouts


def split_dataset(source: Source, spec: SplitSpec, files: list[str]) -> Split:
    """Each row's fold, the labels in use, and the facts about the data that the tables show."""
    (data, n_test), name = read_source(source), source["name"]
    labels = np.flatnonzero((data.Y == 1).any(axis=0))
    if not len(labels):
        raise InputError(f"{name}: no row has any label. Check which columns were read as labels.")
    Y, checksum, seed = data.Y[:, labels], contents(data), derive_seed(spec["seed"], name)
    if (stored := spec.get("stored")) and checksum != stored["contents"]:
        raise InputError(
            f"{name} is not the data that {stored['folder']} was scored on. Use the same file and options. If they are "
            "the same, an earlier lsmm read them differently: run the whole study anew, without `extends`."
        )
    grouping = None
    if spec.get("join_copies"):
        from lsmm.study.steps.grouping import Grouping  # it loads scikit-learn, which the named data sets can spare

        grouping = Grouping(data, n_test, spec)
    groups = grouping.groups if grouping else None
    try:
        if stored:
            folds = _stored_folds(stored, name, spec, len(Y))
        elif spec["split"] == "given":
            folds = [[TRAINING] * (len(Y) - n_test) + [0] * n_test]
        else:
            folds = _new_folds(Y, groups, spec, seed)
        holdouts = _stored_holdouts(stored, name) if stored else _inner_holdouts(Y, groups, folds, spec, seed)
    except InputError as error:
        raise InputError(f"{name}: {error}") from None
    copies = None
    if grouping:
        is_parted = grouping.is_parted_by(folds)
        grouping.give_notice(name, is_parted)
        copies = None if is_parted else grouping.parted_copies
    return Split(
        copies=copies,
        folds=folds,
        holdouts=holdouts,
        labels=labels.tolist(),
        label_names=[data.label_names[label] for label in labels],
        positives=(Y == 1).sum(axis=0).tolist(),
        known=(~np.isnan(Y)).sum(axis=0).tolist(),
        all_labels=data.Y.shape[1],
        seed=seed,
        contents=checksum,
        checksums={Path(file).name: sha256(file) for file in files},
        rows=len(Y),
        features=data.X.shape[1],
        cells=int(data.X.size),
        cardinality=float((Y == 1).sum(axis=1).mean()),
    )


def _dealt_masks(split: Split, name: str) -> tuple[Mask, Mask]:
    if name == HOLDOUT:
        held = np.equal(split["folds"][0], HELD_OUT)
        return ~held, held
    train, test = _outer_masks(split["folds"], fold_number(name))
    if not name.startswith(HOLDOUT):
        return train, test
    held = np.isin(np.arange(len(train)), split["holdouts"][fold_number(name)])
    return train & ~held, held


def fold_masks(split: Split, name: str) -> tuple[Mask, Mask]:
    """The training rows and the test rows of the fold of that name."""
    train, test = _dealt_masks(split, name)
    if split["copies"] is not None:
        copies = np.array(split["copies"])
        train = train & ~np.isin(copies, copies[test])
    if not train.any():
        raise InputError(f"Each training row of fold {name} is a copy of a test row. Remove the copies, or `group`.")
    return train, test


def fewest_training_rows(split: Split) -> int:
    numbers = range(max(split["folds"][-1]) + 1)
    return min(int(fold_masks(split, str(number))[0].sum()) for number in numbers)


def subset(rows: Mask, size: int, seed: int) -> Mask:
    """That many of the rows. Under one seed, a smaller subset lies within a larger one."""
    chosen = np.random.default_rng(seed).permutation(np.flatnonzero(rows))[:size]
    return np.isin(np.arange(len(rows)), chosen)
