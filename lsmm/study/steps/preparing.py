"""Each fold's features and labels, as its methods will see them."""

import warnings
from collections.abc import Iterator
from typing import Any

import numpy as np

from lsmm.errors import DataWarning, InputError
from lsmm.evaluation.splits import HELD_OUT, derive_seed
from lsmm.hubness.centering import UnitCentering
from lsmm.preparation.features import FeaturePreparation
from lsmm.study.steps.splitting import read_source
from lsmm.study.steps.store import Fold


def _fold_numbers(batch: str) -> dict[str, int]:
    if batch == "holdout":
        return {batch: HELD_OUT}
    first, last = map(int, batch.split("-"))
    return {str(number): number for number in range(first, last + 1)}


def prepare_folds(
    source: dict[str, Any], split: dict[str, Any], preparation: dict[str, Any], batch: str, widths: list[Any]
) -> Iterator[Fold]:
    """The folds of a batch. `widths` receives each one's number of features and the variance that they kept."""
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", DataWarning)  # the split has given these already
        data = read_source(source)
    folds, Y = np.array(split["folds"]), data.Y[:, split["labels"]].astype(np.int8)

    def fitted(rows: Any, name: str) -> FeaturePreparation:
        return FeaturePreparation(**preparation["features"], random_state=derive_seed(split["seed"], name)).fit(rows)

    on_all_rows = fitted(data, "all") if preparation["all_rows"] else None
    for name, number in _fold_numbers(batch).items():
        test, train = folds == number, (folds != number) & (folds != HELD_OUT)
        features = on_all_rows or fitted(data.take(train), name)
        X_train, X_test = features.transform(data.take(train)), features.transform(data.take(test))
        if preparation["center"]:
            centering = UnitCentering("rms").fit(X_train)
            X_train, X_test = centering.transform(X_train), centering.transform(X_test)
        kept = np.ones(Y.shape[1], bool)
        if preparation["drop_rare_labels"]:
            kept = np.minimum(Y[train].sum(axis=0), (1 - Y[train]).sum(axis=0)) >= 2
            if not kept.any():
                raise InputError(f"Every label is rare in fold {name} of {source['name']}. Set rare_labels to keep.")
        widths.append([features.n_features_out_, features.variance_kept_])
        yield Fold(name, X_train, Y[train][:, kept], X_test, Y[test][:, kept])
