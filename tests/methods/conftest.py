import numpy as np
import pytest


@pytest.fixture
def data():
    """60 rows, 5 features and 4 labels that depend on them. Some rows have no label and some have all."""
    random = np.random.default_rng(0)
    X = random.normal(size=(60, 5))
    Y = X @ random.normal(size=(5, 4)) + random.normal(size=(60, 4)) / 2 > 0.4
    Y[0], Y[1] = False, True
    return X + 0.5, Y.astype(np.int8)


@pytest.fixture
def by_distance():
    def order(X, row, candidates):
        """The candidates other than the row, nearest first; ties go to the lower index."""
        return sorted((j for j in candidates if j != row), key=lambda j: (((X[row] - X[j]) ** 2).sum(), j))

    return order


@pytest.fixture
def numeric_gradient():
    def differences(function, point, step=1e-6):
        moves = step * np.eye(point.size).reshape(-1, *point.shape)
        return np.reshape([function(point + move) - function(point - move) for move in moves], point.shape) / (2 * step)

    return differences
