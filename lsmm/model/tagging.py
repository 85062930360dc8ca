"""The table of predictions, which `lsmm predict` writes and `NamedModel.tag` returns."""

import json
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import lru_cache
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import ArrayLike

from lsmm._support.arrays import Matrix
from lsmm.datasets.columns.tags import needs_list
from lsmm.datasets.dataset import Dataset
from lsmm.datasets.messages import notice
from lsmm.model.confidence import Confidence
from lsmm.model.decisions import Decider, best_labels

if TYPE_CHECKING:
    import pandas as pd

    from lsmm.model.named_model import NamedModel, Predicted

_DIGITS = 6
_MOST_LOOSE_COLUMNS = 64  # pandas warns of many more, and to join them takes time
_EXACT_POWER = 22  # up to which a power of ten is a float


class TagCells:
    """As in news;sport, or as a JSON list if any label's name would not read back that way."""

    def __init__(self, label_names: list[str]) -> None:
        self.label_names = label_names
        self.as_list = any(map(needs_list, label_names))

    def of(self, row: ArrayLike) -> str:
        labels = [self.label_names[label] for label in np.flatnonzero(np.equal(row, 1))]
        return json.dumps(labels, ensure_ascii=False) if self.as_list else ";".join(labels)


def row_names(data: Dataset) -> tuple[str, Sequence[str | int]]:
    """The heading and the cells of the column that tells rows apart."""
    if data.ids is None:
        return "row", data.row_numbers.tolist()
    return data.id_name or "id", data.ids.tolist()


@dataclass(frozen=True)
class Part:
    """Some rows of the table: its columns, and then any scores of all labels as one matrix."""

    columns: list[Sequence[object] | np.ndarray]
    scores: Matrix


class TagTable:
    def __init__(
        self, model: "NamedModel", data: Dataset, decider: Decider, review: bool = False, best: int | None = None
    ) -> None:
        self._model = model
        self._data = data
        self._decider = decider
        self._confidence: Confidence | None = model.confidence(decider) if review else None
        self._best = best and min(best, len(model.label_names))
        if review and model.familiarity is None:
            notice("This model cannot tell which rows are unfamiliar, so that column is empty. Fit it again.")
        heading, self._names = row_names(data)
        self._kept = {name: cells for name, cells in data.kept.items() if data.ids is None or name != data.id_name}
        own = ["labels", *(["confidence", "unfamiliar"] if review else []), *self._score_headings()]
        self.header = [*_apart_from(own, [heading, *self._kept]), *own]

    def parts(self) -> Iterator[Part]:
        start = 0
        for found in self._model.blocks(self._data, self._decider) if len(self._data) else ():
            rows = slice(start, start + len(found.scores))
            start = rows.stop
            columns = [self._names[rows], *(cells[rows] for cells in self._kept.values()), *self._decided(found)]
            yield Part(columns, rounded(found.scores[:, :0] if self._best else found.scores))

    def frame(self, index: "pd.Index | None" = None) -> "pd.DataFrame":
        import pandas as pd

        parts = list(self.parts())
        if not parts:
            return pd.DataFrame(columns=self.header).astype(dict(zip(self.header, self._types(), strict=True)))
        by_column = zip(*(part.columns for part in parts), strict=True)
        columns = [pieces[0] if len(pieces) == 1 else np.concatenate(list(map(_array, pieces))) for pieces in by_column]
        columns += list(np.vstack([part.scores for part in parts]).T)
        frame = pd.DataFrame(dict(enumerate(columns)), copy=len(columns) > _MOST_LOOSE_COLUMNS)
        frame.columns = _headings(tuple(self.header)).view()
        if index is not None and len(index) == len(frame):
            # pandas finds a name ambiguous that is both a column's and the index's.
            frame.index = index.set_names([None if name in self.header else name for name in index.names])
        return frame

    def _types(self) -> list[type]:
        """Those of the columns, which an empty table needs too, or it would spoil any that it is joined to."""
        named: list[type] = [int if self._data.ids is None else str, *[str] * len(self._kept), str]
        reviewed: list[type] = [] if self._confidence is None else [float, int]
        return named + reviewed + ([str, float] * self._best if self._best else [float] * len(self._model.label_names))

    def _score_headings(self) -> list[str]:
        if self._best:
            return [f"{kind}_{rank + 1}" for rank in range(self._best) for kind in ("label", "score")]
        return [f"score_{label}" for label in self._model.label_names]

    def _decided(self, found: "Predicted") -> Iterator[Sequence[object] | np.ndarray]:
        yield list(map(self._model.tag_cells.of, found.decisions))
        if self._confidence is not None:
            yield rounded(self._confidence.of(found.scores, found.decisions))
            yield [None] * len(found.scores) if self._model.familiarity is None else found.unfamiliar.astype(np.int64)
        if self._best:
            for labels in best_labels(found.scores, self._best).T:
                yield [self._model.label_names[label] for label in labels]
                yield rounded(found.scores[np.arange(len(labels)), labels])


def rounded(values: Matrix) -> Matrix:
    """To six significant digits."""
    with np.errstate(divide="ignore"):
        powers = np.clip(_DIGITS - 1 - np.floor(np.log10(np.abs(values))), 0, _EXACT_POWER)
    return np.round(values * 10**powers) / 10**powers


@lru_cache(maxsize=16)
def _headings(header: tuple[str, ...]) -> "pd.Index":
    """To make them anew would take a twentieth of the time for one text."""
    import pandas as pd

    return pd.Index(header)


def _array(cells: Sequence[object] | np.ndarray) -> np.ndarray:
    return np.array(cells, object if isinstance(cells[0], str) else None)


def _apart_from(own: list[str], theirs: list[str]) -> Iterator[str]:
    """The user's names for columns may be ours too."""
    taken = set(own)
    for name in theirs:
        while name in taken:
            name += "_"
        taken.add(name)
        yield name
