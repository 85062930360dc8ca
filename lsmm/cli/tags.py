"""A row's labels as one cell of a table."""

import json

import numpy as np
from numpy.typing import ArrayLike


class TagCells:
    """As in news;sport, or as a JSON list if any label's name holds a semicolon."""

    def __init__(self, label_names: list[str]) -> None:
        self.label_names, self.as_list = label_names, any(";" in label for label in label_names)

    def of(self, row: ArrayLike) -> str:
        labels = [self.label_names[label] for label in np.flatnonzero(row)]
        return json.dumps(labels, ensure_ascii=False) if self.as_list else ";".join(labels)
