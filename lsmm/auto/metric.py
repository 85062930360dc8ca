"""The learned part of the distance under which AutoLSMM's neighbours vote."""

from dataclasses import dataclass
from typing import Annotated

import numpy as np
from numpy.typing import DTypeLike
from scipy import sparse

from lsmm._support.arrays import Indices, Labels
from lsmm._support.stored import Stored
from lsmm._support.threads import blocks
from lsmm.learners.vote.training import VoteRecipe, train_maps
from lsmm.neighbors.soft_vote import sparse_labels
from lsmm.preparation.moments import unit_rows
from lsmm.preparation.rows import Array, Rows

_SHARE = 0.7
# These bound the learner's cost. The plain part of the distance still holds every feature.
_MOST_ROWS = 8000
_MOST_FEATURES = 4096
_LABELS_PER_BLOCK = 32
_RECIPE = VoteRecipe(n_epochs=10, most_local_maps=0)


@dataclass(frozen=True)
class LearnedMetric:
    columns: Annotated[Indices, Stored("columns", below="features")]
    map: Annotated[Array, Stored("columns rank")]
    unit_length: bool
    share: Annotated[float, Stored(least=0, most=1)]  # of the joined squared distance


def learn_metric(rows: Rows, Y: Labels, seed: int) -> LearnedMetric:
    """VoteLSMM's global map, on the features that vary most with the labels."""
    rows = rows[:_MOST_ROWS]
    Y = Y[:_MOST_ROWS]
    by_block = (rows.covariances(Y[:, labels]) for labels in blocks(Y.shape[1], _LABELS_PER_BLOCK))
    merits = np.sum([np.einsum("ij,ij->j", each, each) for each in by_block], axis=0)
    columns = np.sort(np.argsort(-merits, kind="stable")[:_MOST_FEATURES])
    split = rows.with_columns(columns).astype(np.float32)
    features = split.dense
    if len(others := np.setdiff1d(np.arange(len(columns)), split.dense_columns)):
        features = sparse.hstack([sparse.csr_array(split.dense), split.rest[:, others]], "csr")
        columns = np.concatenate([columns[split.dense_columns], columns[others]])
    maps = train_maps(features, sparse_labels(Y), _RECIPE, seed)
    return LearnedMetric(columns, maps.global_map, unit_length=True, share=_SHARE)


def embed(rows: Rows, metric: LearnedMetric, dtype: DTypeLike) -> Rows:
    embedded = rows.with_columns(metric.columns).astype(np.float64).times(metric.map)
    return Rows.of(unit_rows(embedded) if metric.unit_length else embedded).astype(dtype)


def joined_distances(plain: Array, learned: Array, share: float) -> Array:
    """A mix of the two squared distances, in the place of `learned`."""
    learned -= plain
    learned *= share
    learned += plain
    return learned
