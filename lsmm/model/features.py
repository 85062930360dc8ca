"""How a data set's features are prepared for a method. `lsmm fit` and a study both go by this."""

import numpy as np

from lsmm.datasets.dataset import Dataset
from lsmm.errors import InputError
from lsmm.preparation.features import FeaturePreparation

# Sparse rows may become dense when they are prepared, so no more than this many entries are at a time.
MOST_UNPACKED_ENTRIES = 2**26


def preparation_for(
    data: Dataset,
    raw_features: bool,
    accepts_sparse: bool,
    standardize: bool | str,
    reduce: str,
    max_components: int | None = None,
    center: bool = False,
    *,
    seed: int,
) -> FeaturePreparation:
    """For a method that takes raw features, "auto" reduces only what it would have to unpack and cannot."""
    # Such a method scales features itself, but cannot weigh a number against a text's words.
    is_left_to_it = standardize == "auto" and raw_features and not data.texts
    preparation = FeaturePreparation(reduce, standardize=False if is_left_to_it else standardize, random_state=seed)
    if max_components is not None:
        if reduce in ("none", "pca"):
            raise InputError(f"`max_components` has no effect with `reduce={reduce}`. Use `reduce=svd`.")
        return preparation.set_params(max_components=max_components)
    if not raw_features or reduce not in ("auto", "none"):
        return preparation
    if accepts_sparse and not center:
        return preparation.set_params(reduce="none", keep_sparse=True, rich_text=True)
    if isinstance(data.X, np.ndarray) or len(data) * data.X.shape[1] <= MOST_UNPACKED_ENTRIES:
        return preparation.set_params(reduce="none")
    return preparation
