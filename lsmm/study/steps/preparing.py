"""Each fold's features and labels, as its methods will see them."""

import warnings
from collections.abc import Iterator

import numpy as np

from lsmm.errors import DataWarning, InputError
from lsmm.evaluation.fold import Fold, prepare_fold
from lsmm.evaluation.splits import derive_seed
from lsmm.preparation.features import FeaturePreparation
from lsmm.study.batches import fold_names, subset_size
from lsmm.study.records import PreparationSpec, Source, Split, Width
from lsmm.study.steps.splitting import fewest_training_rows, fold_masks, read_source, subset


def prepare_folds(
    source: Source, split: Split, spec: PreparationSpec, batch: str, widths: list[Width]
) -> Iterator[Fold]:
    """The folds of a batch. `widths` receives each one's number of features and the variance that they kept."""
    size = subset_size(batch)
    if size and size > (fewest := fewest_training_rows(split)):
        message = f"{source['name']} has a fold of only {fewest} training rows, so its sweep leaves out {size}."
        warnings.warn(message, DataWarning, stacklevel=2)
        return
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", DataWarning)  # the split has given these already
        data, _ = read_source(source)

    def unfitted(name: str) -> FeaturePreparation:
        return FeaturePreparation(**spec["features"], random_state=derive_seed(split["seed"], name))

    on_all_rows = unfitted("all").fit(data) if spec["all_rows"] else None
    for name in fold_names(batch):
        train, test = fold_masks(split, name)
        labels = np.array(split["labels"])
        if spec["drop_rare_labels"]:
            positives = data.Y[train][:, labels].sum(axis=0)
            labels = labels[np.minimum(positives, train.sum() - positives) >= 2]
            if not len(labels):
                raise InputError(f"Every label is rare in fold {name} of {source['name']}. Set rare_labels to keep.")
        if size:  # after the choice of labels, so that every size is scored on the same ones
            train = subset(train, size, derive_seed(split["seed"], name, "subset"))
        features = on_all_rows or unfitted(name)
        fold = prepare_fold(
            name, data, train, test, features, fitted=spec["all_rows"], center=spec["center"], labels=labels
        )
        widths.append(Width(features=features.n_features_out_, variance_kept=features.variance_kept_))
        yield fold
