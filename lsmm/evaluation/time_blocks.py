"""Blocks of time, for rows whose nearest rows are those near in time. New rows will have no such neighbours."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy import sparse
from scipy.stats import rankdata
from sklearn.feature_extraction.text import TfidfTransformer
from sklearn.metrics import euclidean_distances

from lsmm._support.arrays import Features, Indices, Matrix
from lsmm._support.threads import blocks
from lsmm.datasets.dataset import Dataset
from lsmm.preparation.moments import column_moments

_BLOCKS = 10
_FEWEST_BLOCKS = 3
_MOST_QUERIES = 1000
_DISTANCES_PER_BLOCK = 2**22
# Two rows are near in time if less than this share of all rows lies between them.
_WINDOW = 0.05
# This share more of the rows than chance would give must have their nearest row near in time, beyond doubt.
_LEAST_EXCESS = 0.1
_DEVIATIONS = 4


class TimeBlocks(NamedTuple):
    blocks: Indices
    leak: bool  # many rows still have their nearest row just across the edge of their block


def time_blocks(data: Dataset, groups: Indices, least_blocks: int = 0) -> TimeBlocks | None:
    """Blocks that keep each of the `groups` whole. None if the rows have no times, or those do not matter."""
    if data.times is None or np.isnan(data.times).all():
        return None
    X = _comparable(data, data.times)
    if X is None:
        return None
    is_dated = ~np.isnan(data.times)
    if not _near_in_time(X[is_dated], _places(data.times[is_dated]), groups[is_dated]):
        return None
    places = _places(_filled(data.times, X))
    middles = np.bincount(groups, places) / np.bincount(groups)
    found = np.unique((max(_BLOCKS, least_blocks) * middles[groups]).astype(np.intp), return_inverse=True)[1]
    if found.max() + 1 < _FEWEST_BLOCKS:
        return TimeBlocks(groups, leak=True)
    return TimeBlocks(found, _near_in_time(X, places, found))


def _places(times: Matrix) -> Matrix:
    """In the order of time, from 0 to 1."""
    return (rankdata(times) - 0.5) / len(times)


def _filled(times: Matrix, X: Features) -> Matrix:
    """A row without a time takes that of its nearest row with one, from which it must not be parted."""
    is_dated = ~np.isnan(times)
    dated = X[is_dated]
    undated = np.flatnonzero(~is_dated)
    filled = times.copy()
    for block in blocks(len(undated), max(1, _DISTANCES_PER_BLOCK // len(times))):
        rows = undated[block]
        filled[rows] = times[is_dated][euclidean_distances(X[rows], dated, squared=True).argmin(axis=1)]
    return filled


def _comparable(data: Dataset, times: Matrix) -> Features | None:
    """Words by their tf-idf, and other features standardised, without the column of the times."""
    is_word = np.zeros(data.X.shape[1], bool)
    for span in data.spans("text").values():
        is_word[span] = True
    is_other = ~is_word
    for kind in ("numeric", "nominal"):
        for span in data.spans(kind).values():
            is_other[span] = not _is_the_time(data.X[:, span], times, kind == "numeric")
    parts = []
    if is_word.any():
        parts.append(TfidfTransformer(sublinear_tf=True).fit_transform(data.X[:, np.flatnonzero(is_word)]))
    if is_other.any():
        values = data.X[:, np.flatnonzero(is_other)]
        means, variances = column_moments(values)
        scales = 1 / np.sqrt(np.where(variances > 0, variances, 1) * len(variances))
        if isinstance(values, np.ndarray):
            parts.append(np.nan_to_num(values - means) * scales)
        else:
            values.data = np.where(np.isnan(values.data), means[values.indices], values.data) * scales[values.indices]
            parts.append(values)
    if len(parts) < 2:
        return parts[0] if parts else None
    return sparse.hstack(parts, "csr")


def _is_the_time(column: Features, all_times: Matrix, is_numeric: bool) -> bool:
    """Whether a column orders the rows just as their times do, or has one category for each time."""
    if is_numeric and column.shape[1] > 1:
        return False
    values = np.ravel(column @ np.arange(1.0, column.shape[1] + 1))
    known = ~np.isnan(values) & ~np.isnan(all_times)
    times = all_times[known]
    own = values[known]
    if is_numeric:
        return np.array_equal(rankdata(own), rankdata(times))
    return len(np.unique([times, own], axis=1).T) == len(np.unique(own)) == len(np.unique(times))


def _near_in_time(X: Features, places: Matrix, groups: Indices) -> bool:
    """Whether the rows' nearest rows in other groups are near in time far more often than by chance."""
    generator = np.random.default_rng(0)
    queries = generator.permutation(len(places))[:_MOST_QUERIES]
    # In a shuffled order, so that a tie does not go to the earliest row.
    order = generator.permutation(len(places))
    references = X[order]
    found = []
    chances = []
    for block in blocks(len(queries), max(1, _DISTANCES_PER_BLOCK // len(places))):
        rows = queries[block]
        outside: NDArray[np.bool_] = groups[rows, None] != groups[order]
        near = outside & (np.abs(places[rows, None] - places[order]) < _WINDOW)
        nearest = np.where(outside, euclidean_distances(X[rows], references, squared=True), np.inf).argmin(axis=1)
        found.append(near[np.arange(len(rows)), nearest])
        chances.append(near.sum(axis=1) / np.maximum(outside.sum(axis=1), 1))
    chance = np.concatenate(chances)
    excess = np.concatenate(found).sum() - chance.sum()
    return bool(excess > max(_LEAST_EXCESS * len(queries), _DEVIATIONS * np.sqrt((chance * (1 - chance)).sum())))
