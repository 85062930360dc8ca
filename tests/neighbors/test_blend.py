"""The blended search, the hub terms and the products under them, against plain NumPy."""

from dataclasses import replace

import numpy as np
import pytest
from scipy import sparse
from scipy.spatial.distance import cdist
from scipy.special import logsumexp

from lsmm.errors import InputError
from lsmm.neighbors.blend import Blend, Points, hub_terms, nearest_blended
from lsmm.neighbors.index import Index
from lsmm.neighbors.products import add_transposed, compacted, inner_products, times, transposed_times
from lsmm.neighbors.search import nearest, occurrences, skewness, smallest
from lsmm.neighbors.spaces import Space

FORMS = pytest.mark.parametrize("form", [np.asarray, sparse.csr_array])


def unit(Z):
    return Z / np.linalg.norm(Z, axis=1, keepdims=True)


def points(n, seed):
    generator = np.random.default_rng(seed)
    return unit(generator.normal(size=(n, 5))), generator.normal(size=(n, 40)) * (generator.random((n, 40)) < 0.05)


@FORMS
@pytest.mark.parametrize("width", [0, 1, 32, 70])
def test_products(form, width):
    A, generator = points(90, 0)[1], np.random.default_rng(1)
    M, G = generator.normal(size=(40, width)), generator.normal(size=(90, width))
    np.testing.assert_allclose(times(form(A), M), A @ M, atol=1e-12)
    np.testing.assert_allclose(transposed_times(sparse.csr_array(A), G), A.T @ G, atol=1e-12)
    np.testing.assert_allclose(inner_products(form(A), form(A[:width])), A @ A[:width].T, atol=1e-12)


def test_a_step_adds_in_place_and_compacting_keeps_the_values():
    A, G, target = points(9, 0)[1], np.random.default_rng(1).normal(size=(9, 32)), np.ones((40, 32))
    add_transposed(sparse.csr_array(A), G, target)
    np.testing.assert_allclose(target, 1 + A.T @ G)
    rows, kept = compacted(sparse.csr_array(A), 3)
    assert kept.tolist() == [column for column in range(40) if column < 3 or A[:, column].any()]
    assert np.array_equal(rows.toarray(), A[:, kept])


@FORMS
@pytest.mark.parametrize("leave_out", [False, True])
def test_the_search_is_exact(form, leave_out):
    (Z, X), hubs, blend = points(150, 0), np.random.default_rng(2).random(150), Blend(2, 3, 0.7)
    Zq, Xq = (Z, X) if leave_out else points(70, 1)
    distances = 2 * cdist(Zq, Z, "sqeuclidean") + 3 * cdist(Xq, X, "sqeuclidean") + 0.7 * hubs
    if leave_out:
        np.fill_diagonal(distances, np.inf)
    found = nearest_blended(Points.of(Z, form(X)), hubs, None if leave_out else Points.of(Zq, form(Xq)), 12, blend)
    assert np.array_equal(found.rows, np.argsort(distances, axis=1)[:, :12])
    np.testing.assert_allclose(found.distances, np.sort(distances, axis=1)[:, :12])


@FORMS
def test_equal_rows_tie_and_the_lower_index_wins(form):
    Z, X = (np.tile(each, (30, 1)) for each in points(3, 0))
    rows = Points.of(Z, form(X))
    found = nearest_blended(rows, np.zeros(90), rows, 4, Blend())
    assert np.array_equal(found.rows, np.arange(90)[:, None] % 3 + [0, 3, 6, 9])


@FORMS
@pytest.mark.parametrize("n_anchors", [100, 34])
def test_hub_terms(form, n_anchors):
    (Z, X), blend = points(100, 0), Blend(n_anchors=n_anchors)
    logits = -blend.hub_sharpness * (cdist(Z, Z, "sqeuclidean") + cdist(X, X, "sqeuclidean"))
    np.fill_diagonal(logits, -np.inf)
    terms = logsumexp(logits[:, :: 99 // (n_anchors - 1)], axis=1)
    expected = np.maximum(terms - np.quantile(terms, blend.least_hub_quantile), 0)
    np.testing.assert_allclose(hub_terms(Points.of(Z, form(X)), blend), expected, atol=1e-4)


def test_the_hub_term_lowers_skewness():
    X = np.random.default_rng(0).normal(size=(400, 100)) / 10
    rows, blend = Points.of(unit(X), X), Blend(learned=0.1)
    lists = (nearest_blended(rows, hub_terms(rows, blend), None, 10, replace(blend, hub=hub)).rows for hub in (0, 0.7))
    before, after = (skewness(occurrences(each, 400)) for each in lists)
    assert before > 2 and after < before / 2


X = np.arange(12.0).reshape(4, 3)
REFUSED = {
    "narrow queries": (lambda: nearest(X, X[:, :2], 1), "2 features, but the rows have 3"),
    "no neighbours": (lambda: nearest(X, X, 0), "k=0"),
    "half a neighbour": (lambda: smallest(X, 1.5), "k=1.5"),
    "too few left out": (lambda: smallest(X, 1, np.array([0])), "1 columns are left out for 4 rows"),
    "a part too high": (
        lambda: nearest(X, X, 1, Space([0], [np.abs], np.array([0, 0, 0, 1]))),
        "parts that do not fit",
    ),
    "too few parts": (lambda: Index(X, np.array([0, 0])), "parts that do not fit"),
    "parts of two widths": (
        lambda: nearest(X, X, 1, Space([0], [np.abs, lambda rows: rows[:, :1]], np.array([0, 0, 1, 1]))),
        "1 and 3 dimensions",
    ),
    "a width that follows the rows": (lambda: nearest(X, X[:2], 1, Space([0], [lambda A: A @ A.T])), "the rows need"),
    "a short matrix": (lambda: times(sparse.csr_array(X), np.ones((2, 32))), "3 columns"),
    "a short target": (lambda: add_transposed(sparse.csr_array(X), np.ones((4, 32)), np.ones((2, 32))), "do not fit"),
}


@pytest.mark.parametrize("case", REFUSED)
def test_what_the_compiled_loops_cannot_take_is_refused(case):
    action, message = REFUSED[case]
    with pytest.raises(InputError, match=message):
        action()
