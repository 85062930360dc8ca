import numba
import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse

from lsmm.compiled import algebra, lanes
from lsmm.compiled.lanes import WIDTH, store
from lsmm.neighbors.products import inner_products, squared_lengths, times, transposed_times


@pytest.mark.parametrize("dtype", ["float32", "float64"])
@pytest.mark.parametrize(("n", "d", "width"), [(1, 1, 1), (131, 7, 33), (13, 70, 32)])
def test_dense_products_equal_numpys(n, d, width, dtype):
    draw = np.random.default_rng(n)
    X, W, G = (draw.normal(size=shape).astype(dtype) for shape in ((n, d), (d, width), (n, width)))
    assert_allclose(times(X, W), X @ W, atol=300 * np.finfo(dtype).eps)
    assert_allclose(transposed_times(X, G), X.T @ G, atol=300 * np.finfo(dtype).eps)


@pytest.mark.parametrize("dtype", ["float32", "float64"])
@pytest.mark.parametrize(("tile", "bits"), [(8, 1024), (6, 512)], ids=["AVX-512", "AVX2"])
def test_each_processors_tile_gives_the_same_bits(tile, bits, dtype, monkeypatch):
    X, W = (np.random.default_rng(0).normal(size=shape).astype(dtype) for shape in ((tile, 45), (45, WIDTH)))
    expected, found = times(X, W), np.empty((tile, WIDTH), dtype)
    monkeypatch.setattr(lanes, "TILE", tile)
    monkeypatch.setattr(lanes, "_STRIP_BITS", bits)

    @numba.njit
    def one_tile(X, W, out):
        for t, row in enumerate(tile_product(X, (45, 1), (0, len(X)), (0, 45), W, 0)):
            store(out, t * WIDTH, row)

    # A new intrinsic, as numba remembers the types of the old one.
    tile_product = lanes.intrinsic(lanes.tile_product.__wrapped__)
    one_tile(X, W, found)
    assert_array_equal(found, expected)


@pytest.mark.parametrize("size", [5, 32, 2100])
def test_sums_of_vectors_equal_numpys(size):
    left, right, other = np.random.default_rng(size).normal(size=(3, size))
    assert algebra.dot(left, right) == pytest.approx(left @ right)
    expected = 2 * left - 3 * right
    assert algebra.combine(left, 2.0, left, -3.0, right, other) == pytest.approx(expected @ other)
    assert_allclose(left, expected, atol=1e-14)


def test_read_only_unsorted_rows_with_a_cell_given_twice():
    rows = sparse.csr_array(([1.0, 2, 3, 4, 5], [2, 0, 2, 1, 0], [0, 3, 5]), shape=(2, 4))
    for array in (rows.data, rows.indices, rows.indptr):
        array.flags.writeable = False
    X = np.array([[2.0, 0, 4, 0], [5, 4, 0, 0]])
    assert_array_equal(times(rows, X.T), X @ X.T)
    assert_array_equal(transposed_times(rows, X), X.T @ X)
    assert_array_equal(inner_products(rows, rows), X @ X.T)
    assert_array_equal(squared_lengths(rows), [20, 41])
