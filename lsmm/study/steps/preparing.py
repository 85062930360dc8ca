"""Each fold's features and labels, as its methods will see them."""

import warnings
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import numpy as np

from lsmm._support.arrays import Indices
from lsmm.datasets.dataset import Dataset
from lsmm.datasets.messages import notice
from lsmm.errors import DataWarning, InputError
from lsmm.evaluation.fold import Fold, prepare_fold
from lsmm.evaluation.splits import derive_seed
from lsmm.evaluation.together import held_together
from lsmm.model.blank_rows import blank_if_new, blank_rows
from lsmm.model.features import preparation_for
from lsmm.preparation.encoders import open_encoder
from lsmm.preparation.familiarity import learn_familiarity
from lsmm.preparation.features import FeaturePreparation
from lsmm.study.batches import fold_names, subset_size
from lsmm.study.records import PreparationSpec, Source, Split, Width
from lsmm.study.steps.splitting import Mask, fewest_training_rows, fold_masks, read_source, subset


def _read_again(source: Source) -> Dataset:
    with warnings.catch_warnings(action="ignore", category=DataWarning):  # the split gives these
        return read_source(source)[0]


def embed(source: Source, encoder_folder: str) -> dict[str, Any]:
    """The vectors of the texts and of the labels' names. Each depends on its own text alone, so no fold leaks."""
    data = _read_again(source)
    try:
        embedded = open_encoder(encoder_folder).embed(data)
    except InputError as error:
        raise InputError(f"{source['name']}: {error}") from None
    return {"embeddings": embedded.embeddings, "label_embeddings": embedded.label_embeddings}


def _labels_in_use(data: Dataset, split: Split, spec: PreparationSpec, train: Mask) -> Indices:
    labels = np.array(split["labels"])
    if not spec["drop_rare_labels"]:
        return labels
    Y = data.Y[train][:, labels]
    return labels[np.minimum((Y == 1).sum(axis=0), (Y == 0).sum(axis=0)) >= 2]


def _preparation(data: Dataset, spec: PreparationSpec, seed: int) -> FeaturePreparation:
    """That of `lsmm fit`, with the further settings that a study has."""
    settings = spec["features"].copy()
    preparation = preparation_for(
        data,
        raw_features=settings.get("keep_sparse", False),
        accepts_sparse=spec.get("accepts_sparse", False),
        standardize=settings.pop("standardize", False),
        reduce=settings.pop("reduce"),
        center=spec["center"],
        seed=seed,
    )
    return preparation.set_params(**settings)


def _as_in_a_model(
    fold: Fold, training: Dataset, test: Dataset, features: FeaturePreparation, spec: PreparationSpec
) -> Fold:
    """With the groups, blank rows and unfamiliar rows that `lsmm fit` would find from the fold's training rows."""
    together = held_together(training)
    fold = fold._replace(groups=together.groups, parted=together.parted, doubt=together.doubt)
    if spec.get("mark_unfamiliar"):
        familiarity, unfamiliar = learn_familiarity(training, together.groups)
        fold = fold._replace(unfamiliar_train=unfamiliar, unfamiliar_test=familiarity.unfamiliar(test))
    if spec.get("tag_blank_rows"):
        return fold
    return fold._replace(
        blank_train=blank_if_new(features, training, together.groups, fold.names_train),
        blank_test=blank_rows(features, test, fold.names_test),
    )


def prepare_folds(
    source: Source, split: Split, spec: PreparationSpec, batch: str, widths: list[Width], embeddings: str | None = None
) -> Iterator[Fold]:
    """The folds of a batch. `widths` receives each one's number of features and the variance that they kept.

    `embeddings` is the file of what `embed` gave.
    """
    size = subset_size(batch)
    if size and size > (fewest := fewest_training_rows(split)):
        notice(f"{source['name']} has a fold of only {fewest} training rows, so its sweep leaves out {size}.")
        return
    data = _read_again(source)
    if embeddings:
        with np.load(embeddings) as vectors:
            data = replace(data, **vectors)

    def unfitted(name: str) -> FeaturePreparation:
        return _preparation(data, spec, derive_seed(split["seed"], name))

    names = spec.get("match_names", False) and bool(data.texts)
    on_all_rows = unfitted("all").fit(data) if spec["all_rows"] else None
    for name in fold_names(batch):
        train, test = fold_masks(split, name)
        if not len(labels := _labels_in_use(data, split, spec, train)):
            raise InputError(f"Every label is rare in fold {name} of {source['name']}. Set rare_labels to keep.")
        if size:  # after the choice of labels, so that every size is scored on the same ones
            train = subset(train, size, derive_seed(split["seed"], name, "subset"))
        features = on_all_rows or unfitted(name)
        fold = prepare_fold(
            name,
            data,
            train,
            test,
            features,
            fitted=spec["all_rows"],
            center=spec["center"],
            labels=labels,
            names=names,
        )
        if spec.get("is_own"):
            fold = _as_in_a_model(fold, data.take(train), data.take(test), features, spec)
        widths.append(Width(features=features.n_features_out_, variance_kept=features.variance_kept_))
        yield fold
