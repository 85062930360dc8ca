"""Rows that are ready for any method to be fitted on: checked, grouped and embedded once."""

import os
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from sklearn.base import BaseEstimator

from lsmm._support.arrays import Features
from lsmm.datasets.dataset import Dataset
from lsmm.datasets.loading import Source
from lsmm.datasets.messages import counted, notice
from lsmm.errors import InputError
from lsmm.evaluation.together import Together, held_together
from lsmm.model.origin import FROM_PROGRAM, Origin
from lsmm.model.recipe import Recipe
from lsmm.model.validation import also_in, validation_rows
from lsmm.preparation.encoders import Encoder, open_encoder
from lsmm.preparation.features import FeaturePreparation
from lsmm.preparation.label_names import has_label_list

# On fewer rows than these, no method can be fitted in earnest, and `held_together` has raised its doubt.
_FEWEST_WITHOUT_COPIES = 20


class Prepared(NamedTuple):
    preparation: FeaturePreparation
    X: Features
    learners: dict[tuple[str, bool], BaseEstimator]  # those fitted on X, by their names and whether X was centred


@dataclass(frozen=True, eq=False)
class TrainingSet:
    data: Dataset
    together: Together
    encoder: Encoder | None = None
    validation: Dataset | None = None
    # In a fold, a label that only the test rows have is unknown, unless the labels came from a list.
    has_label_list: bool = True
    # In a fold, the methods share their preparations and their learned metrics.
    shares_fits: bool = False
    _prepared: dict[str, Prepared] = field(default_factory=dict)

    def without(self, test: NDArray[np.bool_]) -> "TrainingSet":
        """The training rows of a fold, as if they were all there is. No copy of a test row is among them."""
        copies = self.together.copies
        others = ~np.isin(copies, copies[test])
        rows = self.data.take(others if others.sum() >= _FEWEST_WITHOUT_COPIES else ~test)
        is_listed = self.has_label_list and has_label_list(self.data)
        return TrainingSet(rows, held_together(rows), self.encoder, None, is_listed, shares_fits=True)

    def origin(self, recipe: Recipe) -> Origin:
        options = recipe.options()
        access = self.data.reading.access
        if self.encoder is not None:
            revision = self.encoder.revision
            options["encoder"] = f"{self.encoder.name}@{revision}" if revision else self.encoder.name
            if self.encoder.name_prompt is not None:
                options["encoder_prompt"] = self.encoder.name_prompt
        if self.validation is not None:
            options["validation"] = self.validation.reading.files or FROM_PROGRAM
            access &= self.validation.reading.access
        return Origin.now(self.data.reading, options, access)

    def prepared(self, recipe: Recipe) -> Prepared:
        preparation = recipe.preparation(self.data)
        key = repr(preparation.get_params())
        found = self._prepared.get(key) or Prepared(preparation, preparation.fit_transform(self.data), {})
        if self.shares_fits:
            self._prepared[key] = found
        return found


def training_set(
    data: Dataset,
    recipes: list[Recipe],
    encoder: str | os.PathLike[str] | None = None,
    encoder_prompt: str | None = None,
    validation: "Source | Dataset | None" = None,
) -> TrainingSet:
    if encoder_prompt is not None and (encoder is None or not isinstance(encoder_prompt, str)):
        raise InputError("`encoder_prompt` is a text that is put before what an encoder reads. Name one in `encoder`.")
    checked = None
    if validation is not None:
        if any(recipe.folds for recipe in recipes):
            raise InputError("With `validation`, no training row is held out. Leave out `folds`.")
        checked = validation_rows(validation, data)
        data = _apart_from(data, checked)
    for recipe in recipes:
        recipe.check_labels(data)
    together = held_together(data)
    for message in together.notices:
        notice(message)
    if together.doubt and checked is None:
        notice(f"The estimates may be too good, and no target can be promised: {together.doubt}")
    opened = None if encoder is None else open_encoder(encoder, encoder_prompt)
    return TrainingSet(opened.embed(data) if opened else data, together, opened, checked)


def _apart_from(data: Dataset, validation: Dataset) -> Dataset:
    shared = also_in(data, validation)
    if shared.all():
        raise InputError("`validation` holds every training row, or a copy of it. Give it other rows.")
    if not shared.any():
        return data
    notice(f"The model is not trained on {counted(shared.sum(), 'row')} that `validation` has too, or has a copy of.")
    return data.take(~shared)
