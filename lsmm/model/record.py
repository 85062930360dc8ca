"""What a model keeps about rows: those that it was trained on, and the one record of how it scores new ones."""

from dataclasses import dataclass
from typing import Annotated

import numpy as np
from numpy.typing import NDArray

from lsmm._support.arrays import Floats, Indices, Labels
from lsmm._support.stored import Sizes, Stored, require
from lsmm.datasets.cells import single_spaced
from lsmm.datasets.dataset import Dataset
from lsmm.evaluation.together import Together
from lsmm.model.fingerprints import Fingerprints, fingerprints
from lsmm.preparation.label_names import MatchedTexts

_EXCERPT_LENGTH = 80


@dataclass(frozen=True, eq=False)
class TrainingRows:
    """A field is None where the data had no such thing, or the model was not told of it."""

    # How `lsmm explain` names the rows, and how `lsmm score` knows them again.
    numbers: Annotated[NDArray[np.int64] | None, Stored("rows")] = None
    ids: Annotated[list[str] | None, Stored("rows")] = None
    excerpts: Annotated[list[str] | None, Stored("rows")] = None
    fingerprints: Annotated[Fingerprints | None, Stored("rows")] = None
    # How they are held out: see Together.
    groups: Annotated[Indices | None, Stored("rows", below="rows")] = None
    parted: Annotated[NDArray[np.bool_] | None, Stored("rows")] = None
    doubt: str | None = None
    # Those that would say nothing, and those that would be unfamiliar, if they were new.
    blank: Annotated[NDArray[np.bool_] | None, Stored("rows")] = None
    unfamiliar: Annotated[NDArray[np.bool_] | None, Stored("rows")] = None
    # Only where the fit matched the labels' names and scored a sample, so that the other rows can still be scored.
    gist: MatchedTexts | None = None

    @classmethod
    def of(
        cls, data: Dataset, together: Together, blank: NDArray[np.bool_], unfamiliar: NDArray[np.bool_]
    ) -> "TrainingRows":
        return cls(
            numbers=data.row_numbers,
            ids=None if data.ids is None else list(map(str, data.ids)),
            excerpts=excerpts(data),
            fingerprints=fingerprints(data),
            groups=together.groups,
            parted=together.parted,
            doubt=together.doubt,
            blank=blank,
            unfamiliar=unfamiliar,
        )

    def recognises(self, data: Dataset) -> NDArray[np.bool_] | None:
        """Which of these rows equal a training row. None if the model cannot tell."""
        if self.fingerprints is not None:
            return np.isin(fingerprints(data), self.fingerprints)
        if self.excerpts is not None and (own := excerpts(data)) is not None:
            trained = set(self.excerpts)
            return np.array([text in trained for text in own])
        return None


@dataclass(frozen=True, eq=False)
class ScoredRows:
    """Rows that were new to the fit that scored them: the training rows `rows`, or else the validation rows."""

    rows: Annotated[Indices | None, Stored("scored", below="rows")]
    scores: Annotated[Floats, Stored("scored labels")]
    labels: Annotated[Labels | Floats, Stored("scored labels", 0, 1, gaps=True)]
    # Only of validation rows. Those of training rows are in TrainingRows.
    groups: Annotated[Indices | None, Stored("scored", below="scored")] = None
    blank: Annotated[NDArray[np.bool_] | None, Stored("scored")] = None
    unfamiliar: Annotated[NDArray[np.bool_] | None, Stored("scored")] = None
    fingerprints: Annotated[Fingerprints | None, Stored("scored")] = None

    @property
    def is_validation(self) -> bool:
        return self.rows is None

    def _check_stored(self, sizes: Sizes) -> None:
        require(self.is_validation == (self.blank is not None), "the scored rows are of two kinds")


def excerpts(data: Dataset) -> list[str] | None:
    """The start of each row's text, if it has any."""
    if not data.texts:
        return None
    texts = map(single_spaced, data.joined_texts())
    return [text if len(text) <= _EXCERPT_LENGTH else text[: _EXCERPT_LENGTH - 3] + "..." for text in texts]
