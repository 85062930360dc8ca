"""Texts that are near copies: the cosine of their sets of words, weighted by idf, is at least 0.7.

To compare all pairs would take quadratic time. So each text gets a signature of weighted MinHashes, of which two near
copies share half or more. The texts are sorted by several parts of it in turn, and only neighbours are compared.
"""

import numpy as np
from scipy import sparse

from lsmm._support.arrays import Features, Indices, Matrix
from lsmm._support.threads import blocks
from lsmm.evaluation.equal_rows import most_copies

# Texts from one template are no copies, since new texts will be as near to them. There, only nearer ones count.
_LEAST_COSINES = (0.7, 0.8, 0.9, 0.99)
_MOST_IN_SHEET_OF_TEMPLATES = 10
_HASHES = 32
_SORT_KEYS = 3
_LEAST_SHARED_HASHES = 8
_PAIRS_PER_BLOCK = 2**14
# A bare matrix is taken for word counts if it is this wide and this empty, but its rows have this many entries.
_FEWEST_WORDS, _MOST_FILLED, _FEWEST_PER_ROW = 200, 0.1, 5
# A column holds measurements if it has this many values. A copy shares several rare ones.
_FEWEST_VALUES = 30
_MOST_WITH_RARE_VALUE = 10
_FEWEST_RARE_VALUES = 3
_SAMPLED_COLUMNS = 24


def holds_word_counts(X: Features) -> bool:
    per_row = int(np.count_nonzero(X if isinstance(X, np.ndarray) else X.data)) / max(1, X.shape[0])
    return X.shape[1] >= _FEWEST_WORDS and _FEWEST_PER_ROW <= per_row <= _MOST_FILLED * X.shape[1]


def rare_values(X: Features) -> sparse.csr_array:
    """A table's measurements as words, one for each value of a column that few rows have, and so none by chance."""
    n_rows, n_columns = X.shape
    sample = X[:, :: max(1, n_columns // _SAMPLED_COLUMNS)]
    parts = [sparse.csr_array((n_rows, 1))]
    for column in (sample if isinstance(sample, np.ndarray) else sample.toarray()).T:
        _, words, counts = np.unique(column, return_inverse=True, return_counts=True)
        if len(counts) >= _FEWEST_VALUES:
            rows = np.flatnonzero((counts[words] <= _MOST_WITH_RARE_VALUE) & ~np.isnan(column))
            parts.append(sparse.csr_array((np.ones(len(rows)), (rows, words[rows])), (n_rows, len(counts))))
    values = sparse.hstack(parts, "csr")
    n_shared = values @ (values.sum(axis=0) > 1)
    values = sparse.csr_array(values.multiply(n_shared[:, None] >= _FEWEST_RARE_VALUES))
    values.eliminate_zeros()
    return values


def near_copies(counts: Features) -> Indices:
    """A number for each row of word counts, which its near copies and theirs share."""
    n_rows = counts.shape[0]
    present = sparse.csr_array(counts != 0)
    frequencies = np.bincount(present.indices, minlength=present.shape[1])
    weights = np.square(np.log((1 + n_rows) / np.maximum(frequencies, 1)))
    one, other = _candidates(present, weights)
    cosines = _cosines(present, weights, one, other)

    linked = cosines >= _LEAST_COSINES[0]
    groups = components(n_rows, one[linked], other[linked])
    is_of_templates = np.median(np.bincount(groups)[groups]) > _MOST_IN_SHEET_OF_TEMPLATES
    most = _MOST_IN_SHEET_OF_TEMPLATES if is_of_templates else most_copies(n_rows)
    for least in (*_LEAST_COSINES[1:], np.inf):
        in_template = np.bincount(groups)[groups] > most
        linked &= ~in_template[one] | (cosines >= least)
        groups = components(n_rows, one[linked], other[linked])
    return groups


def components(n_nodes: int, starts: Indices, ends: Indices) -> Indices:
    """Each node's connected part of the graph with those links, numbered in the order of their first nodes."""
    from scipy.sparse.csgraph import connected_components

    links = sparse.coo_array((np.ones(len(starts), bool), (starts, ends)), shape=(n_nodes, n_nodes))
    return connected_components(links, directed=False)[1].astype(np.intp)


def _candidates(present: sparse.csr_array, weights: Matrix) -> tuple[Indices, Indices]:
    """Pairs of rows whose signatures are much alike."""
    rows = np.flatnonzero(np.diff(present.indptr))
    if len(rows) < 2:
        return rows[:0], rows[:0]
    is_used = np.bincount(present.indices) > 0
    used = np.flatnonzero(is_used)
    words = (np.cumsum(is_used) - 1)[present.indices]
    generator = np.random.default_rng(0)
    signatures = np.empty((len(rows), _HASHES), np.uint16)
    for place in range(_HASHES):
        # A word wins this race with a chance in proportion to its weight.
        times = (generator.standard_exponential(len(used)) / weights[used]).astype(np.float32)
        winning = np.minimum.reduceat(times.take(words), present.indptr[rows])
        signatures[:, place] = winning.view(np.uint32)  # its last bits name the word well enough

    pairs = []
    for _ in range(2 * _HASHES):
        keys = generator.choice(_HASHES, _SORT_KEYS, replace=False)
        order = np.lexsort(signatures[:, keys].T)
        in_order = signatures.take(order, axis=0)
        alike = np.count_nonzero(in_order[1:] == in_order[:-1], axis=1) >= _LEAST_SHARED_HASHES
        pairs.append(order[:-1][alike] * len(rows) + order[1:][alike])
    found = np.sort(np.concatenate(pairs))
    one, other = np.divmod(found[np.diff(found, prepend=-1) > 0], len(rows))
    return rows[one], rows[other]


def _cosines(present: sparse.csr_array, weights: Matrix, one: Indices, other: Indices) -> Matrix:
    lengths = np.sqrt(present @ weights)
    products = np.empty(len(one))
    for block in blocks(len(one), _PAIRS_PER_BLOCK):
        products[block] = present[one[block]].multiply(present[other[block]]) @ weights
    return products / (lengths[one] * lengths[other])
