import numpy as np
import pytest
from scipy import sparse

from lsmm.preparation.moments import column_moments


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("store", [np.asarray, sparse.csr_matrix])
def test_moments_skip_missing_values_and_find_constants(store):
    X = np.random.default_rng(0).poisson(0.7, (30, 6)).astype(float)
    X[:, 0], X[:, 1], X[:, 2], X[::4, 2:4], X[:, 5] = 0.1, 0, 0.7, np.nan, np.nan
    mean, variance = column_moments(store(X))
    np.testing.assert_allclose(mean, [*np.nanmean(X[:, :5], axis=0), 0])
    np.testing.assert_allclose(variance, [0, 0, 0, *np.nanvar(X[:, 3:5], axis=0), 0], atol=0)
