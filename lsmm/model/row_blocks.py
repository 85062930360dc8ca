"""Many new rows are predicted a block at a time, so that their number does not decide the memory."""

from collections.abc import Iterator
from itertools import pairwise

import numpy as np

from lsmm._support.progress import progress_bar
from lsmm.datasets.dataset import Dataset

_MOST_CHARACTERS = 2**19  # each gives several terms


def in_blocks(data: Dataset, most_rows: int) -> Iterator[Dataset]:
    """Blocks of bounded rows and characters, with a progress bar. A longer text is a block by itself."""
    characters = np.zeros(len(data), np.int64)
    for cells in data.texts.values():
        characters += np.fromiter(map(len, cells), np.int64)
    ends = np.cumsum(characters)
    starts = [0]
    while (start := starts[-1]) < len(data):
        fitting = int(np.searchsorted(ends, ends[start] - characters[start] + _MOST_CHARACTERS, "right"))
        starts.append(min(max(fitting, start + 1), start + most_rows))
    if len(starts) == 2:
        yield data
        return
    with progress_bar("Predicting", len(data), "row") as bar:
        for start, stop in pairwise(starts):
            yield data.take(slice(start, stop))
            bar.update(stop - start)
