"""Choosing the weights of VoteLSMM's distance, from a rehearsal on rows that the maps have not seen.

On their own training rows the maps look better than they are, and would be given all the weight.
"""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np
from scipy import sparse
from scipy.optimize import minimize

from lsmm._support.arrays import Indices, Matrix
from lsmm._support.threads import blocks
from lsmm.learners.vote.training import Maps
from lsmm.neighbors.blend import Blend, Points, hub_terms, nearest_blended
from lsmm.neighbors.products import FloatRows
from lsmm.neighbors.soft_vote import N_VOTERS, PRIOR_SHARE, leaned, soft_weights
from lsmm.preparation.moments import label_frequencies

_LEAST_ROWS = 20
_ENOUGH_QUERIES, _MOST_QUERIES = 600, 1500
_N_FOLDS = 5
# On the squared logarithm of each weight's change, against a sum of squared errors. It steadies small data sets.
_PULL = 0.25
_LOG_BOUNDS = [(-7, 7), (-7, 7), (-7, 3), (-7, 1)]


class Rehearsal(NamedTuple):
    """Held-out queries and their voters. A cell is a query with a label that one of its voters has."""

    terms: Matrix  # queries x voters x (learned, plain, hub)
    ballots: sparse.csr_array  # (queries x voters) x cells: 1 where that voter has the cell's label
    leanings: Matrix  # for each cell, as are the next two
    frequencies: Matrix
    truth: Matrix


def held_out_parts(order: Indices) -> list[Indices]:
    """Fifths of the shuffled rows, as many as give enough queries. Very few rows give none."""
    if len(order) < _LEAST_ROWS:
        return []
    size = min(len(order) // _N_FOLDS, _MOST_QUERIES)
    n_parts = min(_N_FOLDS, -(-_ENOUGH_QUERIES // size))
    return [order[part * size : (part + 1) * size] for part in range(n_parts)]


def rehearse(
    maps: Maps, rows: FloatRows, labels: sparse.csr_array, queries: FloatRows, query_labels: sparse.csr_array
) -> Rehearsal:
    """Find the queries' voters among the rows on which the maps were trained, under the default weights."""
    blend, n_labels = Blend(), labels.shape[1]
    known, asking = Points.of(maps.embed(rows), rows), Points.of(maps.embed(queries), queries)
    hubs = hub_terms(known, blend)
    voters, distances = nearest_blended(known, hubs, asking, min(N_VOTERS, known.n_rows), blend)
    cosines = [
        np.einsum("qvr,qr->qv", known.embedded[voters[block]], asking.embedded[block])
        for block in blocks(len(voters), 8)
    ]
    learned = 2 - 2 * np.vstack(cosines)
    plain = (distances - blend.learned * learned - blend.hub * hubs[voters]) / blend.plain

    cast = labels[voters.ravel()]
    query_of_ballot = np.repeat(np.arange(len(voters)), np.diff(cast.indptr[:: voters.shape[1]]))
    codes = query_of_ballot * n_labels + cast.indices
    is_cell = np.zeros(len(voters) * n_labels, bool)
    is_cell[codes] = True
    cell_query, cell_label = np.divmod(np.flatnonzero(is_cell), n_labels)
    cell_of_code = np.cumsum(is_cell, dtype=np.int32) - 1
    ballots = sparse.csr_array((np.ones(len(codes)), cell_of_code[codes], cast.indptr), (voters.size, len(cell_label)))
    leanings = np.zeros(query_labels.shape)
    leanings[:, maps.local_labels] = maps.lean(queries)
    return Rehearsal(
        np.stack([learned, plain, hubs[voters]], axis=-1),
        ballots,
        leanings[cell_query, cell_label],
        label_frequencies(labels)[cell_label],
        query_labels.toarray()[cell_query, cell_label],
    )


def squared_error(weights: Matrix, rehearsal: Rehearsal) -> tuple[float, Matrix]:
    """That of SoftKNN's scores under the weights (learned, plain, hub, local), and its gradient."""
    shares = soft_weights(rehearsal.terms @ weights[:3])
    votes = np.clip(rehearsal.ballots.T @ shares.ravel(), 1e-12, 1 - 1e-12)
    final = leaned(votes, weights[3] * rehearsal.leanings)
    errors = (1 - PRIOR_SHARE) * final + PRIOR_SHARE * rehearsal.frequencies - rehearsal.truth
    by_log_odds = 2 * (1 - PRIOR_SHARE) * errors * final * (1 - final)
    by_shares = (rehearsal.ballots @ (by_log_odds / (votes * (1 - votes)))).reshape(shares.shape)
    by_distances = shares * ((by_shares * shares).sum(axis=1, keepdims=True) - by_shares)
    by_terms = by_distances.ravel() @ rehearsal.terms.reshape(-1, 3)
    return float(errors @ errors), np.append(by_terms, by_log_odds @ rehearsal.leanings)


def choose_blend(rehearsals: Sequence[Rehearsal]) -> Blend:
    default = Blend()
    start = np.array([default.learned, default.plain, default.hub, default.local])

    def objective(changes: Matrix) -> tuple[float, Matrix]:
        weights = start * np.exp(changes)
        value, gradient = _PULL * changes @ changes, 2 * _PULL * changes
        for rehearsal in rehearsals:
            error, by_weights = squared_error(weights, rehearsal)
            value, gradient = value + error, gradient + by_weights * weights
        return float(value), gradient

    options = {"maxfun": 25, "ftol": 1e-5}
    changes = minimize(objective, np.zeros(4), jac=True, method="L-BFGS-B", bounds=_LOG_BOUNDS, options=options).x
    learned, plain, hub, local = map(float, start * np.exp(changes))
    return replace(default, learned=learned, plain=plain, hub=hub, local=local)
